package fn

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/vec"
)

// A Kernel computes a function over a batch. It gets an empty f.Out and leaves f.Len rows in it,
// of which only f.Rows() matter; the arguments' other rows hold anything, but are safe to read.
// A kernel's errors reach logs, so they never hold a row's values.
type Kernel func(f *Frame)

// ErrNull is what a row function returns to make its result NULL. It is not a failure.
var ErrNull = errors.New("the result is NULL")

// An Input is an argument: a column, or a constant that stands for every row.
type Input struct {
	Vector *vec.Vector
	mask   int
}

// Varying returns the input that has a value for each row.
func Varying(v *vec.Vector) Input { return Input{v, -1} }

// Constant returns the input whose every row is the first row of v.
func Constant(v *vec.Vector) Input { return Input{v, 0} }

// IsConstant reports whether the input is a constant.
func (in Input) IsConstant() bool { return in.mask == 0 }

// Index returns where a row is in in.Vector.
func (in Input) Index(row int) int { return row & in.mask }

// IsNull reports whether a row is NULL.
func (in Input) IsNull(row int) bool { return in.Vector.IsNull(row & in.mask) }

// Bytes returns a row of a string or binary input, in place.
func (in Input) Bytes(row int) []byte {
	bounds := in.Vector.Offsets[row&in.mask:][:2]
	return in.Vector.Data[bounds[0]:bounds[1]:bounds[1]]
}

// Text is Bytes as a string, which must not be kept.
func (in Input) Text(row int) string { return view(in.Bytes(row)) }

// Int returns a row of an input that is held as integers of up to 64 bits.
func (in Input) Int(row int) int64 { return value.IntAt(in.Vector, row&in.mask) }

// Decimal returns a row of a DECIMAL input.
func (in Input) Decimal(row int) value.Decimal {
	return value.DecimalOf(value.DecimalAt(in.Vector, row&in.mask), in.Vector.Type.Scale)
}

// Span returns the rows of in.Vector.Children that a row of a collection holds.
func (in Input) Span(row int) (from, to int) { return in.Vector.Span(row & in.mask) }

// AppendTo adds a row to dst, which must be held in the same way.
func (in Input) AppendTo(dst *vec.Vector, row int) {
	dst.AppendRange(in.Vector, row&in.mask, row&in.mask+1)
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Values reads a fixed-width input.
type Values[T vec.Fixed] struct {
	values []T
	mask   int
}

// ValuesOf returns the values of an input whose Go type is T.
func ValuesOf[T vec.Fixed](in Input) Values[T] { return Values[T]{vec.Values[T](in.Vector), in.mask} }

// At returns a row's value.
func (v Values[T]) At(row int) T { return v.values[row&v.mask] }

// Repeat makes dst n copies of a constant's row, keeping the copies that it already holds.
func Repeat(dst, constant *vec.Vector, n int) {
	if dst.Len() > n {
		dst.Truncate(n)
	}
	for dst.Len() < n {
		dst.AppendRange(constant, 0, 1)
	}
}

// A Frame is one worker's instance of a Binding that has a kernel.
type Frame struct {
	Args []Input
	Out  *vec.Vector
	Len  int
	// Sources may name, for each argument, the function that computes it, if any does.
	Sources []string

	binding  *Binding
	kernel   Kernel
	selected []int32
	rows     []int32 // selected, less the rows that are NULL by propagation; nil until asked for
	nulls    []bool  // the rows that are NULL by propagation
	result   *vec.Vector
	errs     []vec.RowError
	scratch  *Scratch
}

// Scratch is memory that frames which never run at the same time can share.
type Scratch struct {
	rows  []int32
	nulls []bool
}

// NewFrame returns a frame that writes its results to out. Set its Args, then Run it.
func NewFrame(b *Binding, args int, out *vec.Vector, scratch *Scratch) *Frame {
	return &Frame{Args: make([]Input, args), Out: out, binding: b, kernel: b.newKernel(), scratch: scratch}
}

func (b *Binding) newKernel() Kernel {
	if b.NewKernel != nil {
		return b.NewKernel()
	}
	return b.Kernel
}

// Run computes the selected rows of n. A row that fails is NULL, and has an error. The results
// last until the next Run.
func (f *Frame) Run(n int, selected []int32) (*vec.Vector, []vec.RowError) {
	f.Len, f.selected, f.rows, f.nulls, f.result, f.errs = n, selected, nil, nil, f.Out, f.errs[:0]
	if f.binding.Nulls != Handled {
		f.findNulls()
	}
	f.Out.Reset()
	f.kernel(f)
	f.result.Nulls = mergeNulls(f.result.Nulls, f.nulls)
	for _, e := range f.errs {
		f.result.SetNull(int(e.Row))
	}
	return f.result, f.errs
}

func (f *Frame) findNulls() {
	nulls := f.scratch.nulls[:0]
	for _, arg := range f.Args {
		if !arg.IsConstant() {
			nulls = mergeNulls(nulls, arg.Vector.Nulls)
		} else if arg.IsNull(0) {
			nulls = slices.Grow(nulls[:0], f.Len)[:f.Len]
			for i := range nulls {
				nulls[i] = true
			}
		}
	}
	f.nulls, f.scratch.nulls = nulls, nulls
}

// mergeNulls flags in dst the rows that src flags.
func mergeNulls(dst, src []bool) []bool {
	both := min(len(dst), len(src))
	to, from := flagBytes(dst[:both]), flagBytes(src[:both])
	for i, flag := range from {
		to[i] |= flag
	}
	return append(dst, src[both:]...)
}

// flagBytes views flags as 0 and 1, for loops without branches.
func flagBytes(flags []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(flags))), len(flags))
}

// Rows returns the rows to compute, ascending: those selected, less those that a NULL argument
// has already decided.
func (f *Frame) Rows() []int32 {
	if len(f.nulls) == 0 {
		return f.selected
	}
	if f.rows == nil {
		rows := slices.Grow(f.scratch.rows[:0], len(f.selected))[:len(f.selected)]
		nulls, n := flagBytes(f.nulls), 0
		for _, row := range f.selected {
			rows[n] = row
			if n++; int(row) < len(nulls) {
				n -= int(nulls[row])
			}
		}
		f.rows, f.scratch.rows = rows[:n], rows
	}
	return f.rows
}

// Fail gives a row an error, or with ErrNull just makes it NULL.
func (f *Frame) Fail(row int, err error) {
	if err == ErrNull { //nolint:errorlint // never wrapped, and this runs for each NULL
		f.result.SetNull(row)
	} else {
		f.errs = append(f.errs, vec.RowError{Row: int32(row), Err: err})
	}
}

// Return makes v the result in place of f.Out. The kernel must own v and v.Nulls.
func (f *Frame) Return(v *vec.Vector) { f.result = v }

// Each builds a result of any type row by row: add appends one row to f.Out, or returns an error.
func (f *Frame) Each(add func(row int) error) {
	for _, row := range f.Rows() {
		f.padTo(int(row))
		err := add(int(row))
		if err == nil && len(f.Out.Data) > math.MaxInt32 {
			err = errTooLarge
		}
		if err != nil {
			f.Out.Truncate(int(row))
			f.Out.AppendNull()
			f.Fail(int(row), err)
		}
	}
	f.padTo(f.Len)
}

var errTooLarge = errors.New("the results of one batch exceed 2 GiB")

// padTo fills f.Out with rows that do not matter.
func (f *Frame) padTo(n int) {
	for out := f.Out; out.Len() < n; {
		if out.Offsets != nil && out.Children == nil {
			out.EndBytes()
		} else {
			out.AppendNull()
		}
	}
}
