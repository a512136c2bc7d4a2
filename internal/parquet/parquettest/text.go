package parquettest

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Rows spells each selected row of a batch.
func Rows(b *vec.Batch) []string {
	var rows []string
	for _, row := range b.Rows() {
		rows = append(rows, join("()", 0, len(b.Columns), func(i int) string { return Text(b.Columns[i], int(row)) }))
	}
	return rows
}

func join(brackets string, from, to int, text func(int) string) string {
	var parts []string
	for i := from; i < to; i++ {
		parts = append(parts, text(i))
	}
	return brackets[:1] + strings.Join(parts, " ") + brackets[1:]
}

// Text spells a value. Decimals, dates and times are spelt as the integers that hold them.
func Text(v *vec.Vector, row int) string {
	switch t := v.Type; {
	case v.IsNull(row):
		return "NULL"
	case t.Kind == types.Row:
		return join("()", 0, len(v.Children), func(i int) string { return Text(v.Children[i], row) })
	case t.IsCollection():
		from, to := v.Span(row)
		return join("[]", from, to, func(i int) string {
			if t.Kind == types.Array {
				return Text(v.Children[0], i)
			}
			return "(" + Text(v.Children[0], i) + " " + Text(v.Children[1], i) + ")"
		})
	case t.IsLongTimestamp():
		seconds, nanos := value.TimeAt(v, row)
		return value.MulWide(seconds, 1e9).Add(value.Widen(nanos)).BigInt().String()
	case t.Kind == types.Boolean:
		return fmt.Sprint(vec.Values[bool](v)[row])
	case t.Kind == types.Float:
		return fmt.Sprint(float64(vec.Values[float32](v)[row]))
	case t.Kind == types.Double:
		return fmt.Sprint(vec.Values[float64](v)[row])
	}
	switch vec.Width(v.Type) {
	case 0:
		return fmt.Sprintf("%q", v.Bytes(row))
	case 1:
		return fmt.Sprint(vec.Values[int8](v)[row])
	case 2:
		return fmt.Sprint(vec.Values[int16](v)[row])
	case 4:
		return fmt.Sprint(vec.Values[int32](v)[row])
	case 8:
		return fmt.Sprint(vec.Values[int64](v)[row])
	default:
		return vec.Values[vec.Int128](v)[row].BigInt().String()
	}
}

// ReadArrow reads a file with arrow-go.
func ReadArrow(t testing.TB, file []byte) arrow.Table {
	t.Helper()
	table, err := pqarrow.ReadTable(context.Background(), bytes.NewReader(file), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		t.Fatalf("arrow-go cannot read the file: %v", err)
	}
	return table
}

// ArrowRows spells a table's rows as Rows does.
func ArrowRows(table arrow.Table) []string {
	var rows []string
	for reader := array.NewTableReader(table, 0); reader.Next(); {
		b := reader.RecordBatch()
		for row := range int(b.NumRows()) {
			rows = append(rows, join("()", 0, int(b.NumCols()), func(i int) string { return arrowText(b.Column(i), row) }))
		}
	}
	return rows
}

func arrowText(values arrow.Array, row int) string {
	if values.IsNull(row) {
		return "NULL"
	}
	switch a := values.(type) {
	case array.ExtensionArray:
		return arrowText(a.Storage(), row)
	case *array.Struct:
		return join("()", 0, a.NumField(), func(i int) string { return arrowText(a.Field(i), row) })
	case array.ListLike:
		from, to := a.ValueOffsets(row)
		return join("[]", int(from), int(to), func(i int) string { return arrowText(a.ListValues(), i) })
	case *array.Float32:
		return fmt.Sprint(float64(a.Value(row)))
	case *array.Float64:
		return fmt.Sprint(a.Value(row))
	case *array.Decimal128:
		return a.Value(row).BigInt().String()
	case *array.Date32:
		return fmt.Sprint(int32(a.Value(row)))
	case *array.Time64:
		return fmt.Sprint(int64(a.Value(row)))
	case *array.Timestamp:
		return fmt.Sprint(int64(a.Value(row)))
	case interface{ Value(int) string }:
		return fmt.Sprintf("%q", a.Value(row))
	case interface{ Value(int) []byte }:
		return fmt.Sprintf("%q", a.Value(row))
	default:
		return values.ValueStr(row)
	}
}

// Equal fails a test at the first row that differs.
func Equal(t testing.TB, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d:\n got %s\nwant %s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}
