package plan

import (
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// Limits on the plan of one statement, counting a view or common table once for each use.
// A plan is also at most sql.MaxDepth operators deep.
const (
	MaxOperators = 50_000
	MaxParts     = 4_000_000 // of expressions and of the columns' types
)

type cost struct{ operators, parts, height int }

// A meter holds a plan to the limits as it grows, so that one that doubles at
// each level is refused before anything walks it.
type meter struct {
	costs map[Node]cost // of each node with all below it
	made  cost          // of all nodes, once each, whether or not the plan uses them
}

// check returns n, or an error at span if n or the work so far is over a limit.
func (m *meter) check(span diag.Span, n Node) (Node, error) {
	const hint = "a view or common table counts once for each use; store a step in a table"
	switch c := m.measure(n); {
	case c.height > sql.MaxDepth:
		return nil, tooDeep(span)
	case max(c.operators, m.made.operators) > MaxOperators:
		return nil, diag.Errorf(span, "the query has more than the limit of %d operators", MaxOperators).Hintf(hint)
	case max(c.parts, m.made.parts) > MaxParts:
		return nil, tooManyParts(span).Hintf(hint)
	}
	return n, nil
}

func tooDeep(span diag.Span) error {
	return diag.Errorf(span, "the query and its views are nested deeper than the limit of %d levels", sql.MaxDepth)
}

func tooManyParts(span diag.Span) *diag.Error {
	return diag.Errorf(span, "the query's expressions and columns have more than the limit of %d parts", MaxParts)
}

func (m *meter) measure(n Node) cost {
	c, done := m.costs[n]
	if done {
		return c
	}
	c = cost{operators: 1, parts: typeParts(n.Type(), MaxParts), height: 1}
	switch n := n.(type) {
	case *Scan:
		c.parts += size(n.Rowtime, n.Watermark)
	case *Values:
		c.parts += size(slices.Concat(n.Rows...)...)
	case *Join:
		c.parts += size(n.Condition)
	case *Calc:
		c.parts += size(n.Filter) + size(n.Exprs...)
	}
	m.made.operators, m.made.parts = m.made.operators+1, m.made.parts+c.parts
	for _, input := range n.Inputs() {
		in := m.measure(input)
		c = cost{c.operators + in.operators, c.parts + in.parts, max(c.height, in.height+1)}
	}
	m.costs[n] = c
	return c
}

// typeParts counts t and the types inside it. It gives up once there are more than most.
func typeParts(t types.Type, most int) int {
	n := 1
	for _, f := range t.Fields {
		if n > most {
			break
		}
		n += typeParts(f.Type, most-n)
	}
	return n
}

// size counts the parts of exprs, any of which may be nil.
func size(exprs ...*expr.Expr) (n int) {
	for _, e := range exprs {
		if e != nil {
			n += e.Size()
		}
	}
	return n
}
