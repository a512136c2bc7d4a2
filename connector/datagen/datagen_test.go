package datagen

import (
	"context"
	"errors"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

var (
	intType    = types.Of(types.Int)
	stringType = types.Of(types.VarChar)
)

func only(t types.Type) types.Type { return types.RowOf(types.Field{Name: "c", Type: t}) }

// create takes options as "key=value key=value", where # stands for fields.c.
func create(row, read types.Type, batchSize int, options string) (connector.Source, error) {
	values := map[string]string{}
	for pair := range strings.FieldsSeq(strings.ReplaceAll(options, "#", "fields.c")) {
		key, text, _ := strings.Cut(pair, "=")
		values[key] = text
	}
	set := option.NewSet(values)
	s, err := newSource(connector.Env{BatchSize: batchSize, Zone: value.UTC}, connector.Table{Row: row, Options: set}, connector.Projection{Row: read})
	return s, errors.Join(err, set.Check())
}

func open(tb testing.TB, row, read types.Type, batchSize int, options string, offset int64) connector.Reader {
	tb.Helper()
	s, err := create(row, read, batchSize, options)
	if err != nil {
		tb.Fatal(err)
	}
	if _, err := s.Open(tb.Context(), connector.Positions{split.Stream: {ID: "5eed", Offsets: map[int32]int64{0: offset}}}); err != nil {
		tb.Fatal(err)
	}
	return s.NewReader()
}

// drain returns the text of the first column's values.
func drain(t *testing.T, r connector.Reader) (values []string) {
	t.Helper()
	for last := false; !last; {
		if err := r.Claim(t.Context()); err != nil {
			t.Fatal(err)
		}
		chunk, err := r.Decode()
		if err != nil {
			t.Fatal(err)
		}
		for row := range chunk.Rows.Len {
			values = append(values, string(value.AppendText(nil, chunk.Rows.Columns[0], row, value.UTC)))
		}
		last = chunk.Last
	}
	if err := r.Claim(t.Context()); !errors.Is(err, io.EOF) {
		t.Fatalf("after the last chunk: %v", err)
	}
	return values
}

func TestValuesOfEachType(t *testing.T) {
	for _, c := range []struct {
		typ           types.Type
		options, want string
		distinct      int
	}{
		{types.Of(types.Boolean), "", "TRUE|FALSE", 2},
		{types.Of(types.TinyInt), "#.min=-1 #.max=1", "-1|0|1", 3},
		{types.Of(types.SmallInt), "#.min=32766", "3276[67]", 2},
		{intType, "#.min=7 #.max=7 #.null-rate=0.5", "7|NULL", 2},
		{types.Of(types.BigInt), "", `-?\d+`, 300},
		{types.Of(types.Float), "#.min=1 #.max=2", `1\.\d+`, 300},
		{types.Of(types.Double), "#.min=-1.7e308", `-?\d\.\d+E30\d`, 300},
		{types.DecimalOf(3, 2), "#.min=-0.015 #.max=0.01", `-0.01|0.00|0.01`, 3},
		{types.DecimalOf(2, 1), "#.min=9.8 #.max=500", `9\.[89]`, 2},
		{types.DecimalOf(38, 2), "#.min=-1e99", `-?\d{30,36}\.\d\d`, 300},
		{types.DecimalOf(30, 0), "#.min=5 #.max=6", `5|6`, 2},
		{stringType, "", "[0-9a-f]{100}", 300},
		{types.Sized(types.Char, 1), "", "[0-9a-f]", 16},
		{stringType, "#.length=2 #.var-len=true", "[0-9a-f]{1,2}", 0},
		{types.Sized(types.Binary, 3), "", "(?s).{1,3}", 0},
		{types.Of(types.Date), "", "2000-01-01", 1},
		{types.Of(types.Time), "", "00:00:00", 1},
		{types.Sized(types.Timestamp, 0), "#.max-past=2s", "1999-12-31 23:59:5[89]|2000-01-01 00:00:00", 0},
		{types.Sized(types.TimestampLTZ, 9), "", `2000-01-01 00:00:00\.0{9}`, 1},
		{types.Of(types.IntervalYearMonth), "#.max=1", `\+0-0[01]`, 2},
		{types.ArrayOf(intType), "#.length=2 #.element.min=0 #.element.max=1", `\[[01], [01]\]`, 4},
		{types.MapOf(intType, stringType), "#.key.min=1 #.key.max=1 #.value.length=1", `\{1=[0-9a-f]\}`, 16},
		{types.MultisetOf(types.Of(types.Boolean)), "#.length=1", `\{(TRUE|FALSE)=\d+\}`, 20},
		{only(intType), "#.c.min=1 #.c.max=1 #.null-rate=0.3", `\(1\)|NULL`, 2},
		{types.DecimalOf(20, 1), "#.kind=sequence #.start=-1 #.end=1", `-1\.0|[01]\.0`, 3},
		{types.Of(types.BigInt), "#.kind=sequence #.start=9223372036854775806 #.end=9223372036854775807", `922337203685477580[67]`, 2},
	} {
		synctest.Test(t, func(t *testing.T) { // its clock stands at the start of 2000
			values := drain(t, open(t, only(c.typ), only(c.typ), 64, "number-of-rows=300 "+c.options, 0))
			want := regexp.MustCompile("^(" + c.want + ")$")
			if i := slices.IndexFunc(values, func(v string) bool { return !want.MatchString(v) }); i >= 0 {
				t.Errorf("%s with %s gave %s", c.typ, c.options, values[i])
			}
			if n := len(slices.Compact(slices.Sorted(slices.Values(values)))); c.distinct > 0 && n != c.distinct {
				t.Errorf("%s with %s gave %d distinct values", c.typ, c.options, n)
			}
		})
	}
}

func TestRowsDependOnlyOnOffsetAndSeed(t *testing.T) {
	kept := types.Field{Name: "kept", Type: types.MapOf(stringType, types.ArrayOf(intType))}
	row, narrow := only(types.RowOf(types.Field{Name: "dropped", Type: intType}, kept)), only(types.RowOf(kept))
	const options = "number-of-rows=100 #.kept.null-rate=0.2 #.kept.key.length=1"
	all := drain(t, open(t, row, narrow, 1000, options, 0))
	for _, offset := range []int64{37, 100, 200} {
		if rest := drain(t, open(t, row, narrow, 7, options, offset)); !slices.Equal(rest, all[min(offset, 100):]) {
			t.Errorf("the rows from %d differ", offset)
		}
	}
	for i, full := range drain(t, open(t, row, row, 9, options, 0)) {
		if !strings.HasSuffix(full, all[i][1:]) {
			t.Errorf("%s is %s when a field is not read", full, all[i])
		}
	}
}

func TestRateIsKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, start := open(t, only(intType), only(intType), 1000, "rows-per-second=10 number-of-rows=35", 0), time.Now()
		if err := r.Claim(t.Context()); err != nil {
			t.Fatal(err)
		}
		brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if err := r.Claim(brief); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("a claim past the quota gave %v", err)
		}
		if n := len(drain(t, r)); n != 25 || time.Since(start) != 3*time.Second {
			t.Errorf("%d more rows took %v", n, time.Since(start))
		}
	})
}

func TestBadOptions(t *testing.T) {
	for _, c := range []struct {
		typ           types.Type
		options, want string
	}{
		{intType, "rows-per-second=0", "must be at least 1"},
		{intType, "#.min=2 #.max=1", "leaves no INT value"},
		{types.DecimalOf(2, 1), "#.min=10", "leaves no DECIMAL(2, 1) value"},
		{types.Of(types.TinyInt), "#.max=300", "must be from -128 to 127"},
		{intType, "#.kind=sequence #.start=1", "'fields.c.end' is required"},
		{intType, "#.kind=sequence #.start=2 #.end=1", "must be from 2"},
		{types.Of(types.Date), "#.kind=sequence #.start=1 #.end=2", "cannot be 'sequence'"},
		{intType.Required(), "#.null-rate=0.1", "is NOT NULL"},
		{types.Sized(types.Char, 2), "#.length=1", "whose length is fixed"},
		{types.Sized(types.VarChar, 2), "#.length=3", "must be from 1 to 2"},
		{types.ArrayOf(types.ArrayOf(intType)), "#.length=100000 #.element.length=100000", "limit of 16 MiB"},
		{intType, "#.length=3", "unknown option 'fields.c.length'"},
	} {
		if _, err := create(only(c.typ), only(c.typ), 1, c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s gave %v", c.typ, c.options, err)
		}
	}
}

func BenchmarkRows(b *testing.B) {
	row := types.RowOf(types.Field{Name: "c", Type: stringType}, types.Field{Name: "n", Type: types.Of(types.BigInt)},
		types.Field{Name: "price", Type: types.DecimalOf(8, 2)}, types.Field{Name: "at", Type: types.Sized(types.Timestamp, 3)})
	r := open(b, row, row, 1024, "#.length=16", 0)
	r.(*reader).source.perSecond = math.MaxInt64
	for b.Loop() {
		if err := r.Claim(b.Context()); err != nil {
			b.Fatal(err)
		}
		if _, err := r.Decode(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*1024), "ns/row")
}
