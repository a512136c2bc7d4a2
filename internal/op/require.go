package op

import (
	"errors"
	"fmt"
	"slices"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errNull       = errors.New("is NOT NULL, but the value is NULL")
	errNanosRange = errors.New("counts nanoseconds, which Iceberg holds only from 1677-09-21 to 2262-04-11, " +
		"but the value is outside that range; a column of precision 6 holds any year")
)

type require struct {
	table  string
	fields []types.Field
	drop   bool
	// exact is set if values must fit Iceberg's types.
	exact bool

	suspects []int
	good     vec.Batch
	kept     []int32
	faults   []vec.RowError
}

// NewRequire returns an operator that fails, or drops, each row that has a NULL at any depth where
// a table's ROW type says NOT NULL. With exact set, it also fails what Iceberg cannot hold: a
// BINARY(n) of another length, and a timestamp of precision 7 to 9 outside the range of timestamp_ns.
func NewRequire(table string, row types.Type, drop, exact bool) Operator {
	return &require{table: table, fields: row.Fields, drop: drop, exact: exact}
}

func (r *require) Push(b *vec.Batch, out Emitter) error {
	r.suspects = r.suspects[:0]
	for i, field := range r.fields {
		if r.mayViolate(b.Columns[i], field.Type) {
			r.suspects = append(r.suspects, i)
		}
	}
	if len(r.suspects) == 0 {
		return out.Emit(b)
	}
	r.good, r.faults = *b, r.faults[:0]
	r.good.Selection = keep(&r.kept, b.Rows(), func(row int32) bool {
		for _, i := range r.suspects {
			path, fault := r.violation(b.Columns[i], r.fields[i].Type, int(row))
			if fault == nil {
				continue
			}
			if !r.drop || !errors.Is(fault, errNull) {
				r.faults = append(r.faults, vec.RowError{Row: row, Err: fmt.Errorf("column %s%s of %s %w", r.fields[i].Name, path, r.table, fault)})
			}
			return false
		}
		return true
	})
	if len(r.faults) > 0 {
		if err := out.Fail(b, r.faults); err != nil {
			return err
		}
	}
	return out.Emit(&r.good)
}

func (r *require) mayViolate(v *vec.Vector, t types.Type) bool {
	if t.NotNull && slices.Contains(v.Nulls, true) || r.exact && (t.Kind == types.Binary || t.IsLongTimestamp()) {
		return true
	}
	for i, child := range v.Children {
		if r.mayViolate(child, t.Fields[i].Type) {
			return true
		}
	}
	return false
}

// violation returns what t forbids in one row of v, if anything, and the path to it.
func (r *require) violation(v *vec.Vector, t types.Type, row int) (path string, fault error) {
	switch {
	case v.IsNull(row) && t.NotNull:
		return "", errNull
	case v.IsNull(row):
		return "", nil
	case r.exact && t.Kind == types.Binary && len(v.Bytes(row)) != t.Precision:
		return "", fmt.Errorf("is %s, but the value has another length", t.Nullable())
	case r.exact && t.IsLongTimestamp():
		if _, fits := value.CountAt(v, row, 1e9); !fits {
			return "", errNanosRange
		}
	}
	from, to := row, row+1
	if t.IsCollection() {
		from, to = v.Span(row)
	}
	for i, child := range v.Children {
		for at := from; at < to; at++ {
			if path, fault := r.violation(child, t.Fields[i].Type, at); fault != nil {
				return "." + t.Fields[i].Name + path, fault
			}
		}
	}
	return "", nil
}
