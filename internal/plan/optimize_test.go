package plan

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/types"
)

// TestOptimizeKeepsRows runs random jobs, row by row, before and after Optimize.
func TestOptimizeKeepsRows(t *testing.T) {
	s := newSession()
	s.mustRun(t, `CREATE TABLE t (unused INT, r ROW<p INT, q ROW<x INT, y INT>>, a INT, b AS a + r.p, xs ARRAY<INT>);
		VALUES (0, ROW(1, ROW(2, 3)), 4, ARRAY[5, 6]), (0, ROW(0, ROW(7, NULL)), 0, NULL), (0, NULL, NULL, ARRAY[0]), (0, ROW(2, NULL), 1, ARRAY[1, 2, 3])`)
	table := s.objects[Path{"c", "d", "t"}].(*Table)
	in := interpreter{t: t, table: table, data: s.plans[0].(*Values).Rows}
	random, rows := rand.New(rand.NewPCG(1, 2)), 0
	for range 150 {
		var queries []string
		var plans []Node
		for range 2 {
			query := fmt.Sprintf("SELECT %s FROM (%s)", pick(random, "*", "a", "r.q, b", "r.q.y", "COUNT(b), COUNT(*)"), randomQuery(random, 4))
			s.mustRun(t, query)
			queries, plans = append(queries, query), append(plans, s.plans...)
		}
		for i, optimized := range Optimize(plans...) {
			want, got := in.run(plans[i]), in.run(optimized)
			if rows += len(want); fmt.Sprint(got) != fmt.Sprint(want) || !optimized.Type().Equal(plans[i].Type()) {
				t.Fatalf("%s\n%s\ngot  %v\nwant %v", queries[i], Explain(optimized), got, want)
			}
		}
	}
	if rows < 500 {
		t.Errorf("only %d rows were compared", rows)
	}
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// randomQuery returns a query with the columns a, b, r and xs.
func randomQuery(random *rand.Rand, depth int) string {
	if depth == 0 {
		return "SELECT a, b, r, xs FROM t"
	}
	var query strings.Builder
	for i, part := range strings.Split(pick(random,
		"SELECT # AS a, # AS b, r, xs FROM (@)",
		"SELECT a, b, CASE WHEN # > 1 THEN r END AS r, xs FROM (@) WHERE # IS NOT NULL",
		"SELECT a, 12 / a AS b, r, xs FROM (SELECT * FROM (@) WHERE a <> 0 AND b < 99) WHERE 12 / a > 0",
		"(@) UNION ALL (@)",
		"SELECT x AS a, # AS b, r, xs FROM (@), UNNEST(xs) AS u (x)",
		"SELECT # AS a, n AS b, r, xs FROM (@) LEFT JOIN UNNEST(xs) WITH ORDINALITY AS u (x, n) ON TRUE",
		"SELECT * FROM (@) ORDER BY # LIMIT 5 OFFSET 1",
	), "@") {
		if i > 0 {
			query.WriteString(randomQuery(random, depth-1))
		}
		for strings.Contains(part, "#") {
			part = strings.Replace(part, "#", pick(random, "a", "b", "a + b", "r.p", "r.q.x", "r.q.y - a", "2 + 1"), 1)
		}
		query.WriteString(part)
	}
	return query.String()
}

// An interpreter runs a plan over rows of literals. It fails the test on any row's error.
type interpreter struct {
	t     *testing.T
	table *Table
	data  [][]*expr.Expr
}

func (in interpreter) must(e *expr.Expr, err error) *expr.Expr {
	if err != nil {
		in.t.Fatal(err)
	}
	return e
}

func (in interpreter) eval(e *expr.Expr, row []*expr.Expr) *expr.Expr {
	expr.Walk(e, func(e *expr.Expr) bool {
		if e.Kind() == expr.KindColumn && len(e.Type().Fields) != len(row[e.Index()].Type().Fields) {
			in.t.Fatalf("a reference of type %s reads a column of type %s", e.Type(), row[e.Index()].Type())
		}
		return true
	})
	v, err := expr.Evaluate(expr.Substitute(e, row))
	if err != nil {
		in.t.Fatal(err)
	}
	return expr.Literal(diag.Span{}, v)
}

// pruned returns the fields of values, a ROW of type full, that read has.
func (in interpreter) pruned(values []*expr.Expr, full, read types.Type) []*expr.Expr {
	return mapped(read.Fields, func(f types.Field) *expr.Expr {
		i := full.FieldIndex(f.Name)
		value := values[i]
		if value.IsNull() {
			return expr.Null(diag.Span{}, f.Type)
		}
		if f.Type.Kind == types.Row {
			var fields []*expr.Expr
			for j := range value.Type().Fields {
				fields = append(fields, expr.FieldAt(diag.Span{}, value, j))
			}
			value = in.must(expr.Builder{}.Call(diag.Span{}, "ROW", in.pruned(fields, full.Fields[i].Type, f.Type)...))
		}
		return in.must(expr.Builder{}.Cast(diag.Span{}, value, f.Type))
	})
}

func (in interpreter) run(n Node) (out [][]*expr.Expr) {
	rows, intType := slices.Concat(mapped(n.Inputs(), in.run)...), types.Of(types.Int)
	switch n := n.(type) {
	case *Scan:
		return mapped(in.data, func(row []*expr.Expr) []*expr.Expr { return in.pruned(row, in.table.Row(), n.Read) })
	case *Calc:
		for _, row := range rows {
			if !slices.ContainsFunc(expr.Conjuncts(n.Filter), func(e *expr.Expr) bool { return !in.eval(e, row).IsTrue() }) {
				out = append(out, mapped(n.Exprs, func(e *expr.Expr) *expr.Expr { return in.eval(e, row) }))
			}
		}
		return out
	case *Unnest:
		for _, row := range rows {
			kept, array, width := slices.Clip(row[:len(row)-1]), row[len(row)-1], len(n.Type().Fields)
			if null := expr.Null(diag.Span{}, intType); array.IsNull() && n.Left {
				out = append(out, append(kept, null, null)[:width])
			}
			for i := int32(1); !array.IsNull() && i <= array.Value().Offsets[1]; i++ {
				position := expr.Fixed(diag.Span{}, intType, i)
				out = append(out, append(kept, in.must(expr.Builder{}.Call(diag.Span{}, "ITEM", array, position)), position)[:width])
			}
		}
		return out
	case *Aggregate: // only counts, with no keys
		return append(out, mapped(n.Calls, func(call op.AggregateCall) *expr.Expr {
			counted := slices.DeleteFunc(slices.Clone(rows), func(row []*expr.Expr) bool { return call.Values >= 0 && row[call.Values].IsNull() })
			return expr.Fixed(diag.Span{}, types.Of(types.BigInt), int64(len(counted)))
		}))
	case *Sort: // any order will do, if it depends on the key alone
		key := n.Keys[0].Column
		slices.SortStableFunc(rows, func(a, b []*expr.Expr) int { return cmp.Compare(a[key].String(), b[key].String()) })
	case *Limit:
		return rows[min(int(n.Offset), len(rows)):min(int(n.Offset+n.Count), len(rows))]
	}
	return rows
}
