package expr

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	nowhere = diag.Span{}
	strict  = Builder{fn.Env{Strict: true}}

	intType, stringType, boolType = types.Of(types.Int), types.Of(types.VarChar), types.Of(types.Boolean)

	inputType = types.RowOf(types.Field{Type: intType}, types.Field{Type: intType}, types.Field{Type: stringType})
	colA      = Column(nowhere, 0, intType)
	colB      = Column(nowhere, 1, intType)
	colS      = Column(nowhere, 2, stringType)
)

func must(e *Expr, err error) *Expr {
	if err != nil {
		panic(err)
	}
	return e
}

func call(name string, args ...*Expr) *Expr { return must(strict.Call(nowhere, name, args...)) }
func cast(e *Expr, t types.Type) *Expr      { return must(strict.Cast(nowhere, e, t)) }
func number(n int) *Expr                    { return Fixed(nowhere, intType, int32(n)) }
func text(s string) *Expr                   { return String(nowhere, s) }

// A row holds int32, string or nil values.
type row []any

func batchOf(rows []row) *vec.Batch {
	b := vec.NewBatch(inputType)
	for _, r := range rows {
		for i, x := range r {
			switch x := x.(type) {
			case int32:
				vec.Append(b.Columns[i], x)
			case string:
				b.Columns[i].AppendString(x)
			default:
				b.Columns[i].AppendNull()
			}
		}
	}
	b.Len = len(rows)
	return b
}

// A model is an expression with a plain account of what it gives for one row. It panics to fail.
type model struct {
	*Expr
	eval func(row) any
}

var errRow = errors.New("the row fails")

// eager models a function that evaluates both arguments, and is NULL if either is.
func eager(name string, a, b model, op func(x, y any) any) model {
	return model{call(name, a.Expr, b.Expr), func(r row) any {
		if x, y := a.eval(r), b.eval(r); x != nil && y != nil {
			return op(x, y)
		}
		return nil
	}}
}

func converted(e *Expr, a model, op func(x any) any) model {
	return model{e, func(r row) any {
		if x := a.eval(r); x != nil {
			return op(x)
		}
		return nil
	}}
}

// A generator makes random expressions, and often repeats one so that they share parts.
type generator struct {
	*rand.Rand
	made map[types.Kind][]model
}

func (g generator) any(t types.Type, depth int) model {
	if made := g.made[t.Kind]; len(made) > 0 && g.IntN(4) == 0 {
		return made[g.IntN(len(made))]
	}
	var m model
	switch choice := g.IntN(9); {
	case depth <= 0:
		m = g.leaf(t)
	case choice < 4:
		m = g.conditional(t, choice, depth-1)
	case t.Kind == types.Int:
		m = g.integer(depth - 1)
	case t.Kind == types.Boolean:
		m = g.condition(depth - 1)
	case choice < 7:
		m = eager("||", g.any(t, depth-1), g.any(t, depth-1), func(x, y any) any { return x.(string) + y.(string) })
	default:
		a := g.any(intType, depth-1)
		m = converted(cast(a.Expr, t), a, func(x any) any { return fmt.Sprint(x) })
	}
	g.made[t.Kind] = append(g.made[t.Kind], m)
	return m
}

func (g generator) leaf(t types.Type) model {
	switch n := g.IntN(8); {
	case n == 7:
		return model{Null(nowhere, t), func(row) any { return nil }}
	case t.Kind == types.Boolean:
		return g.condition(0)
	case t.Kind == types.Int && n < 3:
		return model{number(n), func(row) any { return int32(n) }}
	case t.Kind == types.Int:
		return model{Column(nowhere, n%2, t), func(r row) any { return r[n%2] }}
	case n < 3:
		return model{text("1x"[:n]), func(row) any { return "1x"[:n] }}
	}
	return model{colS, func(r row) any { return r[2] }}
}

func (g generator) conditional(t types.Type, choice, depth int) model {
	a, b := g.any(t, depth), g.any(t, depth)
	switch choice {
	case 0:
		return model{call("COALESCE", a.Expr, b.Expr), func(r row) any {
			if x := a.eval(r); x != nil {
				return x
			}
			return b.eval(r)
		}}
	case 1:
		e := FieldAt(nowhere, call("ROW", a.Expr, call("ARRAY", b.Expr)), 1)
		return model{call("ITEM", cast(e, types.ArrayOf(t)), number(1)), func(r row) any {
			a.eval(r)
			return b.eval(r)
		}}
	}
	args := []model{g.any(boolType, depth), a, g.any(boolType, depth), b, g.any(t, depth)}[:choice+2]
	var exprs []*Expr
	for _, arg := range args {
		exprs = append(exprs, arg.Expr)
	}
	return model{call("CASE", exprs...), func(r row) any {
		for i := 0; i < len(args); i += 2 {
			if i == len(args)-1 {
				return args[i].eval(r)
			} else if args[i].eval(r) == true {
				return args[i+1].eval(r)
			}
		}
		return nil
	}}
}

func (g generator) integer(depth int) model {
	if g.IntN(4) == 0 {
		a := g.any(stringType, depth)
		return converted(cast(a.Expr, intType), a, func(x any) any {
			n, err := strconv.ParseInt(x.(string), 10, 32)
			if err != nil {
				panic(errRow)
			}
			return int32(n)
		})
	}
	op := []string{"-", "*", "/"}[g.IntN(3)]
	return eager(op, g.any(intType, depth), g.any(intType, depth), func(x, y any) any {
		a, b := int64(x.(int32)), int64(y.(int32))
		n := a - b
		if op == "*" {
			n = a * b
		} else if op == "/" && b != 0 {
			n = a / b
		}
		if n != int64(int32(n)) || op == "/" && b == 0 {
			panic(errRow)
		}
		return int32(n)
	})
}

func (g generator) condition(depth int) model {
	switch choice := g.IntN(3 + 3*min(depth, 1)); choice {
	case 0:
		return eager(">", g.any(intType, depth), g.any(intType, depth), func(x, y any) any { return x.(int32) > y.(int32) })
	case 1:
		return eager("=", g.any(stringType, depth), g.any(stringType, depth), func(x, y any) any { return x == y })
	case 2:
		a := g.any(intType, depth)
		return converted(call("IN", a.Expr, number(0), number(2)), a, func(x any) any { return x == int32(0) || x == int32(2) })
	}
	// AND goes under NOT, since a filter's own conjuncts stop at NULL too.
	isOr := g.IntN(2) == 0
	args := []model{g.any(boolType, depth), g.any(boolType, depth), g.any(boolType, depth)}
	e := call("OR", args[0].Expr, args[1].Expr, args[2].Expr)
	if !isOr {
		e = call("NOT", call("AND", args[0].Expr, args[1].Expr, args[2].Expr))
	}
	return model{e, func(r row) any {
		var result any = false
		for _, arg := range args {
			if x := arg.eval(r); x == isOr {
				return true
			} else if x == nil {
				result = nil
			}
		}
		return result
	}}
}

func (g generator) rows() []row {
	rows := make([]row, g.IntN(40))
	values := []any{int32(0), int32(1), int32(2), int32(-3), int32(70000), nil}[:5+g.IntN(2)]
	for i := range rows {
		rows[i] = row{values[g.IntN(len(values))], values[g.IntN(len(values))], []any{"1", "2", "", "x", nil}[g.IntN(5)]}
	}
	return rows
}

// expected gives a row's results as text, "error", or "" if the filter drops it.
func expected(filter model, outputs []model, r row) (result string) {
	defer func() {
		if recover() != nil {
			result = "error"
		}
	}()
	if filter.eval(r) != true {
		return ""
	}
	for _, output := range outputs {
		result += strings.NewReplacer("<nil>", "NULL", "true", "TRUE", "false", "FALSE").Replace(fmt.Sprint(output.eval(r))) + "|"
	}
	return result
}

func TestProgramsAgreeWithRowByRowEvaluation(t *testing.T) {
	for seed := range uint64(1500) {
		g := generator{rand.New(rand.NewPCG(seed, 0)), map[types.Kind][]model{}}
		filter := model{nil, func(row) any { return true }}
		if seed%2 == 0 {
			filter = g.any(boolType, 2)
		}
		outputs := []model{g.any(intType, 3), g.any(stringType, 3), g.any(boolType, 2)}
		program := Compile(filter.Expr, []*Expr{outputs[0].Expr, outputs[1].Expr, outputs[2].Expr})
		for round := range 4 {
			rows := g.rows()
			in, want, got := batchOf(rows), make([]string, len(rows)), make([]string, len(rows))
			if round%2 == 1 {
				in.Selection = slices.DeleteFunc(append([]int32{}, in.Rows()...), func(int32) bool { return g.IntN(3) == 0 })
			}
			for _, i := range in.Rows() {
				want[i] = expected(filter, outputs, rows[i])
			}
			out, errs := program.Run(in)
			for _, e := range errs {
				got[e.Row] += "error"
			}
			for _, column := range out.Columns {
				if column.Len() != in.Len {
					t.Fatalf("seed %d: a column has %d rows of %d", seed, column.Len(), in.Len)
				}
				for _, i := range out.Rows() {
					got[i] += string(value.AppendText(nil, column, int(i), value.UTC)) + "|"
				}
			}
			if !slices.Equal(got, want) || !slices.IsSortedFunc(errs, func(a, b vec.RowError) int { return int(a.Row - b.Row) }) {
				t.Fatalf("seed %d: %v WHERE %v\nrows %v\ngot  %q\nwant %q", seed, outputs, filter.Expr, rows, got, want)
			}
		}
	}
}

func countingBatch(n int) *vec.Batch {
	r, rows := rand.New(rand.NewPCG(1, 1)), make([]row, n)
	for i := range rows {
		rows[i] = row{int32(i), r.Int32N(1000) + 1, []string{"purchase", "page_view", "click", "add_to_cart"}[r.IntN(4)]}
	}
	return batchOf(rows)
}

func TestLongFlatChains(t *testing.T) {
	const n = 100_000
	items, equal, unequal := []*Expr{colA}, make([]*Expr, n), make([]*Expr, n)
	for i := range n {
		items = append(items, number(2*i))
		equal[i], unequal[i] = call("=", colA, items[i+1]), call("<>", colA, items[i+1])
	}
	chains := []*Expr{call("IN", items...), call("OR", equal...), call("AND", unequal...)}
	for i, want := range [][]int32{{0, 2, 4}, {0, 2, 4}, {1, 3}} {
		if out, _ := Compile(chains[i], nil).Run(countingBatch(5)); !slices.Equal(out.Rows(), want) {
			t.Errorf("%s selected %v", chains[i].Name(), out.Rows())
		}
	}
}

func TestLimits(t *testing.T) {
	for want, grow := range map[string]func(*Expr) []*Expr{
		"nested more than": func(e *Expr) []*Expr { return []*Expr{e, colB} },
		"parts":            func(e *Expr) []*Expr { return []*Expr{e, e} },
	} {
		e, err := colA, error(nil)
		for err == nil {
			e, err = strict.Call(nowhere, "+", grow(e)...)
		}
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v", err)
		}
	}
}

func TestColumnsAndFieldsAreNotCopied(t *testing.T) {
	in := countingBatch(3)
	out, _ := Compile(nil, []*Expr{colS, FieldAt(nowhere, call("ROW", colA, colS), 1)}).Run(in)
	if out.Columns[0] != in.Columns[2] || &out.Columns[1].Data[0] != &in.Columns[2].Data[0] {
		t.Error("the strings were copied")
	}
}

func TestRepeatsAreSharedUnlessVolatile(t *testing.T) {
	out, _ := Compile(nil, []*Expr{call("UPPER", colS), call("UPPER", colS), call("UUID"), call("UUID")}).Run(countingBatch(1))
	if out.Columns[0] != out.Columns[1] || slices.Equal(out.Columns[2].Data, out.Columns[3].Data) {
		t.Errorf("got %v", out.Columns)
	}
}

func TestTheClockIsInjected(t *testing.T) {
	b := Builder{fn.Env{Now: func() time.Time { return time.UnixMicro(5_000_999) }, QueryStart: time.Unix(1, 0)}}
	for name, want := range map[string]int64{"PROCTIME": 5_000_000, "NOW": 1_000_000} {
		if v, err := Evaluate(must(b.Call(nowhere, name))); err != nil || value.IntAt(v, 0) != want {
			t.Errorf("%s gave %v, %v", name, v, err)
		}
	}
}

func TestAnElementsErrorBelongsToItsRow(t *testing.T) {
	e := cast(call("ARRAY", text("7"), colS), types.ArrayOf(intType))
	out, errs := Compile(nil, []*Expr{e}).Run(batchOf([]row{{nil, nil, "1"}, {nil, nil, "secret"}, {nil, nil, nil}}))
	if !slices.Equal(out.Rows(), []int32{0, 2}) || len(errs) != 1 || errs[0].Row != 1 || strings.Contains(errs[0].Err.Error(), "secret") {
		t.Errorf("got rows %v and errors %v", out.Rows(), errs)
	}
}

func TestRewriting(t *testing.T) {
	e := call("AND", call(">", call("+", colA, number(1)), colB), call("IS NULL", colS))
	if got := e.Format([]string{"a", "b", "s"}); got != "(((a + 1) > b) AND (s IS NULL))" {
		t.Errorf("got %s", got)
	}
	moved := Renumber(e, func(i int) int { return i + 3 })
	if !slices.Equal(Columns(moved), []int{3, 4, 5}) || Equal(e, moved) || !Equal(e, Renumber(moved, func(i int) int { return i - 3 })) {
		t.Errorf("got %s", moved)
	}
	if got := Conjuncts(Substitute(e, []*Expr{number(2), number(1), colS})); len(got) != 1 || !got[0].IsCall("IS NULL") {
		t.Errorf("got %s", got)
	}
}

func workloads() map[string]*Expr {
	price := cast(colB, types.DecimalOf(10, 2))
	return map[string]*Expr{
		"compare":          call(">", colB, number(500)),
		"add":              call("+", colA, colB),
		"and":              call("AND", call(">", colB, number(500)), call("<", colA, number(900))),
		"equal strings":    call("=", colS, text("click")),
		"in strings":       call("IN", colS, text("click"), text("purchase")),
		"like":             call("LIKE", colS, text("%a_e%")),
		"like prefix":      call("LIKE", colS, text("page%")),
		"upper":            call("UPPER", colS),
		"concat":           call("||", colS, text("!")),
		"case":             call("CASE", call(">", colB, number(500)), text("high"), colS),
		"coalesce":         call("COALESCE", colA, number(0)),
		"decimal multiply": call("*", price, must(Number(nowhere, "0.908"))),
		"decimal divide":   call("/", price, number(7)),
		"round double":     call("ROUND", call("/", cast(colB, types.Of(types.Double)), number(7)), number(2)),
		"int to string":    cast(colB, stringType),
	}
}

func TestRunningAllocatesNothing(t *testing.T) {
	in := countingBatch(100)
	for name, e := range workloads() {
		program := Compile(call(">", colB, number(100)), []*Expr{e, text("constant")})
		if n := testing.AllocsPerRun(3, func() { program.Run(in) }); n > 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	in := countingBatch(4096)
	for name, e := range workloads() {
		b.Run(name, func(b *testing.B) {
			program := Compile(nil, []*Expr{e})
			for b.Loop() {
				program.Run(in)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*in.Len), "ns/row")
		})
	}
}
