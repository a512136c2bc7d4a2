package op

import (
	"fmt"
	"slices"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

type require struct {
	table  string
	fields []types.Field
	drop   bool

	suspects []int
	good     vec.Batch
	kept     []int32
	faults   []vec.RowError
}

// NewRequire returns an operator that fails, or drops, each row that has a NULL at any depth where
// a table's ROW type says NOT NULL.
func NewRequire(table string, row types.Type, drop bool) Operator {
	return &require{table: table, fields: row.Fields, drop: drop}
}

func (r *require) Push(b *vec.Batch, out Emitter) error {
	r.suspects = r.suspects[:0]
	for i, field := range r.fields {
		if mayViolate(b.Columns[i], field.Type) {
			r.suspects = append(r.suspects, i)
		}
	}
	if len(r.suspects) == 0 {
		return out.Emit(b)
	}
	r.good, r.faults = *b, r.faults[:0]
	r.good.Selection = keep(&r.kept, b.Rows(), func(row int32) bool {
		for _, i := range r.suspects {
			if path, found := violation(b.Columns[i], r.fields[i].Type, int(row)); found {
				r.faults = append(r.faults, vec.RowError{Row: row,
					Err: fmt.Errorf("column %s%s of %s is NOT NULL, but the value is NULL", r.fields[i].Name, path, r.table)})
				return false
			}
		}
		return true
	})
	if len(r.faults) > 0 && !r.drop {
		if err := out.Fail(b, r.faults); err != nil {
			return err
		}
	}
	return out.Emit(&r.good)
}

func mayViolate(v *vec.Vector, t types.Type) bool {
	if t.NotNull && slices.Contains(v.Nulls, true) {
		return true
	}
	for i, child := range v.Children {
		if mayViolate(child, t.Fields[i].Type) {
			return true
		}
	}
	return false
}

// violation returns the path from v to a NULL that t forbids, in one row.
func violation(v *vec.Vector, t types.Type, row int) (path string, found bool) {
	if v.IsNull(row) {
		return "", t.NotNull
	}
	from, to := row, row+1
	if t.IsCollection() {
		from, to = v.Span(row)
	}
	for i, child := range v.Children {
		for at := from; at < to; at++ {
			if path, found := violation(child, t.Fields[i].Type, at); found {
				return "." + t.Fields[i].Name + path, true
			}
		}
	}
	return "", false
}
