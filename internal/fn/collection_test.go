package fn_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func TestCollectionsAndJSONInEachMode(t *testing.T) {
	deep := strings.Repeat("[", 1001) + strings.Repeat("]", 1001)
	for text, want := range map[string][2]string{ // as Flink, and strict
		`ARRAY_CONTAINS(ARRAY['a', 'b'], 'ab')`:                 {"TRUE", "FALSE"},
		`ARRAY_REMOVE(ARRAY[1.50, 2.00], 1.504)`:                {"[2.00]", "[1.50, 2.00]"},
		`ARRAY_POSITION(ARRAY['a'], CAST('ab' AS STRING))`:      {"0", "0"},
		`ARRAY_APPEND(ARRAY['a'], 'secret')`:                    {"[a, s]", "longer than the type allows"},
		`MAP_FROM_ARRAYS(ARRAY[1, 2, 1], ARRAY[3, 4, 5])`:       {"{1=3, 2=4, 1=5}", "{1=5, 2=4}"},
		`'1 secret' IS JSON`:                                    {"TRUE", "FALSE"},
		`JSON_VALUE('1 secret', '$')`:                           {"1", "more text follows"},
		`JSON_VALUE('1 secret', '$.a')`:                         {"NULL", "NULL"},
		`JSON_VALUE('"secret\ud800"', '$')`:                     {"secret?", "half of a UTF-16 surrogate pair"},
		`JSON_VALUE('{}', '$.[')`:                               {"NULL", "the JSON path is malformed"},
		`JSON_QUERY('` + deep + `', '$')`:                       {"NULL", "nest more than 1000 deep"},
		`JSON_VALUE('[1]', '$[0]' RETURNING DOUBLE)`:            {"1.0", "1.0"},
		`JSON_VALUE('[1]', '$[1]' RETURNING INT NULL ON ERROR)`: {"NULL", "NULL"},
		`JSON_VALUE('["secret"]', '$[0]' RETURNING INT)`:        {"does not fit", "does not fit"},
		`JSON_VALUE('[1]', '$.sum()')`:                          {"sum() is not supported", "sum() is not supported"},
		`JSON_ARRAY('[1]', JSON_ARRAY(1))`:                      {`["[1]",[1]]`, `["[1]",[1]]`},
		`JSON_QUOTE('😀')`:                                       {`"\ud83d\ude00"`, `"\ud83d\ude00"`},
		`PARSE_JSON('1')`:                                       {"needs the VARIANT type", "needs the VARIANT type"},
	} {
		for i, want := range want {
			_, got, err := evaluate(fn.Env{Strict: i == 1}, text)
			if err == nil && got != want || err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret")) {
				t.Errorf("%.60s, strict %v, gave %q, %v; want %q", text, i == 1, got, err, want)
			}
		}
	}
}

// overCollections compiles an expression over the columns that collectionBatch makes.
func overCollections(tb testing.TB, text string) *expr.Program {
	tb.Helper()
	statements, err := sql.Parse(&diag.Source{Name: "q.sql", Text: "SELECT " + text + ` FROM (VALUES (
		CAST(NULL AS ARRAY<INT>), CAST(NULL AS ARRAY<INT>), CAST(NULL AS MAP<STRING, INT>), CAST(NULL AS STRING))) AS t (a, b, m, j)`})
	if err != nil {
		tb.Fatal(err)
	}
	planner := plan.Planner{Exprs: expr.Builder{Env: fn.Env{Strict: true}}}
	node, err := planner.Query(statements[0].(sql.Query))
	if err != nil {
		tb.Fatal(err)
	}
	return expr.Compile(nil, node.(*plan.Calc).Exprs)
}

// collectionBatch has two arrays and a map of the given length in each row, and a JSON document.
func collectionBatch(rows, length int) *vec.Batch {
	number, text, random := types.Of(types.Int), types.Of(types.VarChar), rand.New(rand.NewPCG(1, 2))
	a, b, m, j := vec.New(types.ArrayOf(number)), vec.New(types.ArrayOf(number)), vec.New(types.MapOf(text, number)), vec.New(text)
	for row := range rows {
		for i := range length {
			for _, v := range []*vec.Vector{a.Children[0], b.Children[0], m.Children[1]} {
				vec.Append(v, random.Int32N(int32(length)))
			}
			m.Children[0].AppendString(fmt.Sprint("k", i))
		}
		a.EndCollection()
		b.EndCollection()
		m.EndCollection()
		j.AppendString(fmt.Sprintf(`{"id":%d,"user":{"name":"Zoë","age":31},"price":12.50,"items":[{"sku":"x","n":1},{"sku":"y","n":2}]}`, row))
	}
	return &vec.Batch{Columns: []*vec.Vector{a, b, m, j}, Len: rows}
}

var collectionCalls = []string{
	"CARDINALITY(a)", "ARRAY_APPEND(a, 1)", "ARRAY_CONCAT(a, b)", "ARRAY_SLICE(a, 2)", "ARRAY_REVERSE(a)", "ARRAY_SORT(a)",
	"ARRAY_MAX(a)", "ARRAY_CONTAINS(a, 3)", "ARRAY_REMOVE(a, 3)", "ARRAY_DISTINCT(a)", "ARRAY_UNION(a, b)", "ARRAY_EXCEPT(a, b)",
	"ARRAY_INTERSECT(a, b)", "ARRAY_JOIN(MAP_KEYS(m), ',')", "MAP_ENTRIES(m)", "MAP_FROM_ARRAYS(a, b)", "MAP_UNION(m, m)",
	"j IS JSON", "JSON_VALUE(j, '$.user.age')", "JSON_QUERY(j, '$.user')", "JSON_QUERY(j, '$.items[?(@.n > 1)].sku')",
	"JSON_OBJECT('m' VALUE m, 'a' VALUE a)",
}

func TestCollectionFunctionsDoNotAllocatePerRow(t *testing.T) {
	batch := collectionBatch(200, 12)
	for _, text := range collectionCalls {
		program := overCollections(t, text)
		if n := testing.AllocsPerRun(3, func() { program.Run(batch) }); n > 4 {
			t.Errorf("%s allocates %v times for a batch", text, n)
		}
	}
}

// A quadratic function would not finish the longest of these.
func TestSetFunctionsAgainstGoMaps(t *testing.T) {
	program := overCollections(t, "ARRAY_UNION(a, b), ARRAY_EXCEPT(a, b), ARRAY_INTERSECT(a, b), MAP_KEYS(MAP_FROM_ARRAYS(a, b))")
	for _, length := range []int{0, 1, 4, 5, 9, 100, 100_000} {
		batch := collectionBatch(2, length)
		out, errs := program.Run(batch)
		if len(errs) > 0 {
			t.Fatal(errs[0].Err)
		}
		second := func(v *vec.Vector) []int32 { return vec.Values[int32](v.Children[0])[v.Offsets[1]:v.Offsets[2]] }
		a, b, inB := second(batch.Columns[0]), second(batch.Columns[1]), map[int32]bool{}
		for _, x := range b {
			inB[x] = true
		}
		distinct := func(all []int32, keep func(int32) bool) (kept []int32) {
			seen := map[int32]bool{}
			for _, x := range all {
				if !seen[x] && keep(x) {
					seen[x], kept = true, append(kept, x)
				}
			}
			return kept
		}
		always := func(int32) bool { return true }
		for i, want := range [][]int32{
			distinct(slices.Concat(a, b), always), distinct(a, func(x int32) bool { return !inB[x] }),
			distinct(a, func(x int32) bool { return inB[x] }), distinct(a, always),
		} {
			if !slices.Equal(second(out.Columns[i]), want) {
				t.Errorf("column %d differs at length %d", i, length)
			}
		}
	}
}

func BenchmarkCollections(b *testing.B) {
	batch := collectionBatch(1024, 8)
	for _, text := range collectionCalls {
		b.Run(text, func(b *testing.B) {
			program := overCollections(b, text)
			for b.Loop() {
				program.Run(batch)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batch.Len), "ns/row")
		})
	}
}
