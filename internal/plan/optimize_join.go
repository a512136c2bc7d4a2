package plan

import (
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// join turns a join's equalities into keys, moves conditions on one input of an inner join to that
// input, and keeps only the columns that are used.
func (o *optimizer) join(c *Calc, in *Join) Node {
	conditions, inner := expr.Conjuncts(in.Condition), in.Outer == [2]bool{}
	if inner && c.Filter != nil && c.Filter.Deterministic() {
		conditions, c = append(conditions, expr.Conjuncts(c.Filter)...), &Calc{c.Input, nil, c.Exprs, c.Row}
	}
	inputs := [2]Node{in.Left, in.Right}
	rows := [2]types.Type{in.Left.Type(), in.Right.Type()}
	names := [2][]string{rows[0].FieldNames(), rows[1].FieldNames()}
	offsets := [2]int{0, len(rows[0].Fields)}
	// sideOf returns the one input that e reads, or -1.
	sideOf := func(e *expr.Expr) int {
		switch columns := expr.Columns(e); {
		case len(columns) == 0 || !e.Deterministic():
			return -1
		case columns[0] >= offsets[1]:
			return 1
		case columns[len(columns)-1] < offsets[1]:
			return 0
		}
		return -1
	}
	within := func(side int, e *expr.Expr) *expr.Expr {
		return expr.Renumber(e, func(column int) int { return column - offsets[side] })
	}

	var below [2]projection
	var filters [2][]*expr.Expr
	var rest []*expr.Expr
	for _, condition := range conditions {
		operands := keyOperands(condition)
		if side := sideOf(condition); side >= 0 && inner {
			filters[side] = append(filters[side], within(side, condition))
		} else if operands != nil && sideOf(operands[0])+sideOf(operands[1]) == 1 {
			for _, operand := range operands {
				side := sideOf(operand)
				key := within(side, operand)
				below[side].add(key.Format(names[side]), key)
			}
		} else {
			rest = append(rest, condition)
		}
	}

	joined := &Join{Span: in.Span, Outer: in.Outer, Keys: len(below[0].exprs)}
	used := expr.Columns(append(c.allExprs(), rest...)...)
	for _, column := range used {
		side := 0
		if column >= offsets[1] {
			side = 1
		}
		field := rows[side].Fields[column-offsets[side]]
		below[side].add(field.Name, expr.Column(diag.Span{}, column-offsets[side], field.Type))
	}
	for side := range inputs {
		inputs[side] = o.compute(below[side].over(inputs[side], conjunction(filters[side])))
	}
	renumber := func(e *expr.Expr) *expr.Expr {
		return expr.Renumber(e, func(column int) int {
			at, _ := slices.BinarySearch(used, column)
			return at
		})
	}
	joined.Left, joined.Right, joined.Condition = inputs[0], inputs[1], renumber(conjunction(rest))
	return c.mapExprs(renumber).on(joined)
}

// keyOperands returns the two sides of an equality, if they are equal just when their encodings are.
func keyOperands(e *expr.Expr) []*expr.Expr {
	if e.IsCall("=") {
		return encodedAlike(e.Args())
	}
	if !e.IsCall("IS NOT DISTINCT FROM") {
		return nil
	}
	// A key that is NULL has no partner, but a ROW that holds NULL has.
	operands := encodedAlike(e.Args())
	for i, operand := range operands {
		var err error
		if operands[i], err = (expr.Builder{}).Call(operand.Span(), "ROW", operand); err != nil {
			return nil
		}
	}
	return operands
}

// encodedAlike returns two values in types that give equal values one encoding, or nil if there are none.
func encodedAlike(values []*expr.Expr) []*expr.Expr {
	operands := slices.Clone(values)
	a, b := operands[0].Type(), operands[1].Type()
	switch {
	case a.Fields != nil:
		return nil
	case a.IsInteger() && b.IsInteger(), a.IsString() && b.IsString(), a.IsBinary() && b.IsBinary(),
		a.Kind == b.Kind && a.Scale == b.Scale && vec.Width(a) == vec.Width(b):
		return operands
	}
	// A common decimal type loses no digits, unless it had to be cut to the most that there are.
	common, ok := fn.CommonType(a, b)
	if !ok || common.Kind != types.Decimal || common.Precision == types.MaxDecimalPrecision {
		return nil
	}
	for i, operand := range operands {
		var err error
		if operands[i], err = (expr.Builder{}).Cast(operand.Span(), operand, common); err != nil {
			return nil
		}
	}
	return operands
}
