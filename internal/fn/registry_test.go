package fn_test

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/vec"
)

const exampleRows = 512

var literal = regexp.MustCompile(`(?:\b(?:DATE|TIME|TIMESTAMP) |\bx)?'(?:[^']|'')*'|\b\d+(?:\.\d+)?(?:e\d+)?\b|\b(?:TRUE|FALSE)\b`)

// selectList plans a query of one row, and returns its expressions.
func selectList(query string) ([]*expr.Expr, error) {
	statements, err := sql.Parse(&diag.Source{Name: "q.sql", Text: query})
	if err != nil {
		return nil, err
	}
	planner := plan.Planner{Exprs: expr.Builder{Env: fn.Env{Strict: true}}}
	node, err := planner.Query(statements[0].(sql.Query))
	if err != nil {
		return nil, err
	}
	return node.(*plan.Calc).Exprs, nil
}

// overColumns returns what runs an expression over a batch whose columns c0, c1... repeat some
// literals, or nil if the expression is refused or fails.
func overColumns(text string, literals []string) func() {
	names, row := make([]string, len(literals)), strings.Join(literals, ", ")
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	exprs, err := selectList(fmt.Sprintf("SELECT %s FROM (VALUES (%s)) AS t (%s)", text, row, strings.Join(names, ", ")))
	constants, constantsErr := selectList("SELECT " + row)
	if err != nil || constantsErr != nil {
		return nil
	}
	batch := &vec.Batch{Len: exampleRows}
	for _, constant := range constants {
		column := vec.New(constant.Type())
		column.AppendRepeated(constant.Value(), exampleRows)
		batch.Columns = append(batch.Columns, column)
	}
	program := expr.Compile(nil, exprs)
	if _, errs := program.Run(batch); len(errs) > 0 {
		return nil
	}
	return func() { program.Run(batch) }
}

// withColumns returns what runs an example with each literal that can be one turned into a column.
func withColumns(example string) func() {
	literals := []string{"0"} // so that the table has a column
	run := overColumns(example, literals)
	for _, at := range slices.Backward(literal.FindAllStringIndex(example, -1)) {
		text := fmt.Sprint(example[:at[0]], "c", len(literals), example[at[1]:])
		more := append(slices.Clip(literals), example[at[0]:at[1]])
		if better := overColumns(text, more); better != nil {
			example, literals, run = text, more, better
		}
	}
	return run
}

func TestNoFunctionAllocatesForARow(t *testing.T) {
	for _, f := range fn.All() {
		// STR_TO_MAP splits by regular expressions.
		if f.Category == "Regular expressions" || f.Category == "JSON" || f.Name == "STR_TO_MAP" {
			continue
		}
		for _, example := range f.Examples {
			if allocations := testing.AllocsPerRun(3, withColumns(example.SQL)); allocations > exampleRows/100 {
				t.Errorf("%s allocates %.2f times a row", example.SQL, allocations/exampleRows)
			}
		}
	}
}

// BenchmarkRegistry runs the first example of every function. Try -benchtime 100x.
func BenchmarkRegistry(b *testing.B) {
	for _, f := range fn.All() {
		b.Run(cmp.Or(map[string]string{"/": "divide"}[f.Name], f.Name), func(b *testing.B) {
			run := withColumns(f.Examples[0].SQL)
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*exampleRows), "ns/row")
			b.ReportMetric(testing.AllocsPerRun(3, run)/exampleRows, "allocs/row")
		})
	}
}
