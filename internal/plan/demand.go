package plan

import (
	"fmt"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/types"
)

// isPath reports whether e is a column, or a field of one at any depth.
func isPath(e *expr.Expr) bool { return baseOf(e).Kind() == expr.KindColumn }

// baseOf returns e without the field accesses around it.
func baseOf(e *expr.Expr) *expr.Expr {
	for e.Kind() == expr.KindField {
		e = e.Args()[0]
	}
	return e
}

// stepsOf returns the index of a path's column, and then of each of its fields.
func stepsOf(path *expr.Expr) []int {
	steps := []int{path.Index()}
	for path.Kind() == expr.KindField {
		path = path.Args()[0]
		steps = append(steps, path.Index())
	}
	slices.Reverse(steps)
	return steps
}

// A demand collects the paths that expressions read from a row. Each becomes a column of the projection.
type demand struct {
	projection
	from    types.Type
	names   []string
	whole   func(column int) bool // if set, says which columns cannot be supplied field by field
	columns map[string]int        // by the path's steps
}

func newDemand(n Node, whole func(column int) bool) *demand {
	from := n.Type()
	return &demand{from: from, names: from.FieldNames(), whole: whole, columns: map[string]int{}}
}

// rewrite returns c as it reads from the projection.
func (d *demand) rewrite(c *Calc) *Calc {
	return c.mapExprs(func(e *expr.Expr) *expr.Expr { return expr.Replace(e, d.swap) })
}

func (d *demand) swap(e *expr.Expr) *expr.Expr {
	if !isPath(e) || e.Kind() == expr.KindField && d.whole != nil && d.whole(baseOf(e).Index()) {
		return nil
	}
	key := fmt.Sprint(stepsOf(e))
	i, ok := d.columns[key]
	if !ok {
		i = d.add(e.Format(d.names), e)
		d.columns[key] = i
	}
	return expr.Column(e.Span(), i, e.Type())
}

// column demands all of a column, and returns its new index.
func (d *demand) column(i int) int {
	return d.swap(expr.Column(diag.Span{}, i, d.from.Fields[i].Type)).Index()
}
