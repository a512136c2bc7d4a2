package op

import (
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

type calc struct{ program *expr.Program }

// NewCalc returns an operator that keeps the rows that pass a filter (or nil), and computes columns.
func NewCalc(filter *expr.Expr, columns []*expr.Expr) Operator {
	return calc{expr.Compile(filter, columns)}
}

func (c calc) Push(b *vec.Batch, out Emitter) error {
	result, faults := c.program.Run(b)
	if len(faults) > 0 {
		if err := out.Fail(b, faults); err != nil {
			return err
		}
	}
	return out.Emit(result)
}

type values struct {
	row  types.Type
	rows [][]*expr.Expr
}

// NewValues returns an operator that answers a batch of one row with rows of the ROW type row.
func NewValues(row types.Type, rows [][]*expr.Expr) Operator { return values{row, rows} }

func (v values) Push(b *vec.Batch, out Emitter) error {
	result := vec.NewBatch(v.row)
	for _, row := range v.rows {
		one, faults := expr.Compile(nil, row).Run(b)
		if len(faults) > 0 {
			return faults[0].Err
		}
		result.AppendSelected(one)
	}
	result.Origins = make([]int32, result.Len)
	return out.Emit(result)
}
