// Package rowtest helps to test formats whose records give one row each.
package rowtest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Must returns value, or panics with err.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Table returns the strict schema that reads all of some columns, as CREATE TABLE lists them.
func Table(columns string) format.Schema {
	row := Must(sql.ParseType(&diag.Source{Text: "ROW<" + columns + ">"}))
	return format.Schema{Row: row, Read: row, Strict: true}
}

// Options returns the set of some keys and values, which alternate. Later ones win.
func Options(pairs ...string) option.Set {
	values := map[string]string{}
	for i := 0; i < len(pairs); i += 2 {
		values[pairs[i]] = pairs[i+1]
	}
	return option.NewSet(values)
}

// Project drops fields of t's rows at random, at any depth.
func Project(r *rand.Rand, t types.Type) types.Type {
	var kept []types.Field
	for _, field := range t.Fields {
		if t.Kind != types.Row || r.IntN(4) > 0 {
			kept = append(kept, types.Field{Name: field.Name, Type: Project(r, field.Type)})
		}
	}
	t.Fields = kept
	return t
}

// Decode decodes records, and checks that the outcome is well formed.
func Decode(t testing.TB, d format.Decoder, read types.Type, records ...[]byte) *format.Decoded {
	t.Helper()
	out := format.NewDecoded(read)
	d.Decode(records, out)
	Check(t, out, len(records))
	return out
}

// Check fails unless each record is accounted for, and every vector has the right length.
func Check(t testing.TB, out *format.Decoded, records int) {
	t.Helper()
	if out.Fatal != nil || out.Rows.Len+len(out.Bad)+out.Ignored != records {
		t.Fatalf("%d records gave %d rows, %d bad, %d ignored and the failure %v", records, out.Rows.Len, len(out.Bad), out.Ignored, out.Fatal)
	}
	for _, column := range out.Rows.Columns {
		checkLength(t, column, out.Rows.Len)
	}
}

func checkLength(t testing.TB, v *vec.Vector, n int) {
	t.Helper()
	size := n * vec.Width(v.Type)
	if v.Len() != n || len(v.Nulls) > n || v.Offsets != nil && len(v.Offsets) != n+1 {
		t.Fatalf("a vector of %s has %d rows, want %d", v.Type, v.Len(), n)
	} else if v.Offsets != nil {
		size, n = int(v.Offsets[n]), int(v.Offsets[n])
	}
	if v.Type.Kind < types.Array && len(v.Data) != size {
		t.Fatalf("a vector of %s has %d bytes, want %d", v.Type, len(v.Data), size)
	}
	for _, child := range v.Children {
		checkLength(t, child, n)
	}
}

// Outcome spells the rows, and then the faults.
func Outcome(out *format.Decoded) string {
	parts := parquettest.Rows(out.Rows)
	for _, bad := range out.Bad {
		parts = append(parts, fmt.Sprintf("#%d %v", bad.Row, bad.Err))
	}
	return strings.Join(parts, " ")
}

// Want fails unless the text of got holds want.
func Want(t testing.TB, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

// PerRow runs a benchmark whose work handles some rows, and reports the time for each.
func PerRow(b *testing.B, rows int, work func()) {
	b.ReportAllocs()
	for b.Loop() {
		work()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}
