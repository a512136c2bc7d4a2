package op

import (
	"slices"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// CountOptions describes a global count.
type CountOptions struct {
	// Arguments lists, for each count, the columns that must all have a value. COUNT(*) has none.
	Arguments [][]int
	// Running emits the change after each step, and not only the result at the end.
	Running bool
	// EmptyGivesRow emits zeros for no input, as batch mode does.
	EmptyGivesRow bool
}

type count struct {
	CountOptions
	counts, emitted []int64
	seen            bool
}

// NewCount returns an operator that counts the rows of its whole input, which has only inserts.
func NewCount(options CountOptions) Operator {
	return &count{CountOptions: options, counts: make([]int64, len(options.Arguments))}
}

func (c *count) Push(b *vec.Batch, _ Emitter) error {
	c.seen = true
	for i, columns := range c.Arguments {
		if len(columns) == 0 {
			c.counts[i] += int64(b.Count())
			continue
		}
		for _, row := range b.Rows() {
			if !slices.ContainsFunc(columns, func(column int) bool { return b.Columns[column].IsNull(int(row)) }) {
				c.counts[i]++
			}
		}
	}
	return nil
}

func (c *count) Flush(end bool, out Emitter) error {
	due := c.seen && (end || c.Running) || end && c.EmptyGivesRow
	if !due || c.emitted != nil && slices.Equal(c.counts, c.emitted) {
		return nil
	}
	b := &vec.Batch{Len: 1}
	if c.emitted != nil {
		b.Len, b.Kinds = 2, []vec.RowKind{vec.UpdateBefore, vec.UpdateAfter}
	}
	for i, n := range c.counts {
		column := vec.New(types.Of(types.BigInt).Required())
		if c.emitted != nil {
			vec.Append(column, c.emitted[i])
		}
		vec.Append(column, n)
		b.Columns = append(b.Columns, column)
	}
	c.emitted = append([]int64{}, c.counts...)
	return out.Emit(b)
}
