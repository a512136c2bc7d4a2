package expr

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/vec"
)

// A Program filters batches and computes columns from them. One goroutine uses it.
type Program struct {
	conditions []step
	outputs    []step
	repeated   []*vec.Vector // for each output that is a constant, its copies

	in        *vec.Batch
	out       vec.Batch
	rows      []int32
	errs      []vec.RowError
	scratch   fn.Scratch
	spareRows [][]int32
}

// A step computes an expression for some rows of the program's batch.
type step func(rows []int32) fn.Input

// Run evaluates a batch. The result has the same Len, Kinds and Origins, with a column for each
// expression; it selects the rows that in selects, that pass the filter, and that have no error.
// Errors are ascending, one for a row. Both results last until the next Run, and may share in's memory.
func (p *Program) Run(in *vec.Batch) (*vec.Batch, []vec.RowError) {
	p.in, p.errs = in, p.errs[:0]
	rows := in.Rows()
	p.rows = room(p.rows, len(rows))
	for _, condition := range p.conditions {
		rows = keepTrue(p.rows, rows, condition(rows)) // even for no rows, as later steps reuse its parts
	}
	for i, output := range p.outputs {
		result := output(rows)
		if p.out.Columns[i] = result.Vector; result.IsConstant() {
			fn.Repeat(p.repeated[i], result.Vector, in.Len)
			p.out.Columns[i] = p.repeated[i]
		}
	}
	if len(p.errs) > 0 {
		rows = p.dropFailed(rows)
	}
	p.out.Len, p.out.Selection, p.out.Kinds, p.out.Origins = in.Len, rows, in.Kinds, in.Origins
	if len(rows) == in.Len {
		p.out.Selection = nil
	}
	return &p.out, p.errs
}

// dropFailed keeps each row's first error, and takes those rows out.
func (p *Program) dropFailed(rows []int32) []int32 {
	slices.SortStableFunc(p.errs, func(a, b vec.RowError) int { return cmp.Compare(a.Row, b.Row) })
	p.errs = slices.CompactFunc(p.errs, func(a, b vec.RowError) bool { return a.Row == b.Row })
	kept, errs := p.rows[:0], p.errs
	for _, row := range rows {
		for len(errs) > 0 && errs[0].Row < row {
			errs = errs[1:]
		}
		if len(errs) == 0 || errs[0].Row != row {
			kept = append(kept, row)
		}
	}
	return kept
}

// room returns a slice of n elements, never nil, reusing s if it can.
func room[T any](s []T, n int) []T { return slices.Grow(s[:0], max(n, 1))[:n] }

func bit(b bool) int { return int(*(*uint8)(unsafe.Pointer(&b))) }

// keepTrue writes to dst, which may be rows itself, the rows where a condition is TRUE.
func keepTrue(dst, rows []int32, condition fn.Input) []int32 {
	values, n := fn.ValuesOf[bool](condition), 0
	if len(condition.Vector.Nulls) == 0 {
		for _, row := range rows {
			dst[n] = row
			n += bit(values.At(int(row)))
		}
		return dst[:n]
	}
	for _, row := range rows {
		dst[n] = row
		n += bit(values.At(int(row))) &^ bit(condition.IsNull(int(row)))
	}
	return dst[:n]
}

// kernelStep runs a function that evaluates all of its arguments.
func (p *Program) kernelStep(e *Expr, args []step, out *vec.Vector) step {
	frame := fn.NewFrame(e.binding, len(args), out, &p.scratch)
	var varying []int
	frame.Sources = make([]string, len(args))
	for i, arg := range e.args {
		if arg.kind == KindCall {
			frame.Sources[i] = arg.name
		}
		if arg.kind == KindLiteral {
			frame.Args[i] = fn.Constant(arg.value)
		} else {
			varying = append(varying, i)
		}
	}
	var cause, described error
	return func(rows []int32) fn.Input {
		for _, i := range varying {
			frame.Args[i] = args[i](rows)
		}
		result, errs := frame.Run(p.in.Len, rows)
		for _, failure := range errs {
			if failure.Err != cause { //nolint:errorlint // only saves describing the same error again
				cause, described = failure.Err, diag.Errorf(e.span, "%s: %w", operation(e), failure.Err)
			}
			p.errs = append(p.errs, vec.RowError{Row: failure.Row, Err: described})
		}
		return fn.Varying(result)
	}
}

// operation names what a node does, without any value.
func operation(e *Expr) string {
	switch {
	case e.kind == KindCast:
		return fmt.Sprintf("CAST from %s to %s", e.args[0].typ.Nullable(), e.typ.Nullable())
	case e.name[0] < 'A' || e.name[0] > 'Z':
		return fmt.Sprintf("operator %s giving %s", e.name, e.typ.Nullable())
	}
	return e.name
}
