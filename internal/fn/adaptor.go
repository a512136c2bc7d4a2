package fn

import (
	"math"

	"github.com/frazil-dev/frazil/vec"
)

// The adaptors make a Kernel from a Go function of one row. That function may return ErrNull for
// a NULL. For any other shape, use FixedRows or BytesRows, or Frame.Each for a nested result.
//
// Functions that return a hot closure are marked noinline. Inlining one copies the closure, and
// the compiler inlines no calls in the copy, which makes its loop several times slower.

// Unary adapts a function of one fixed-width value.
//
//go:noinline
func Unary[A, R vec.Fixed](op func(A) R) Kernel {
	return func(f *Frame) {
		a, out := ValuesOf[A](f.Args[0]), vec.Extend[R](f.Out, f.Len)
		for _, row := range f.Rows() {
			out[row] = op(a.At(int(row)))
		}
	}
}

// Binary adapts a function of two fixed-width values.
//
//go:noinline
func Binary[A, B, R vec.Fixed](op func(A, B) R) Kernel {
	return func(f *Frame) {
		a, b, out := ValuesOf[A](f.Args[0]), ValuesOf[B](f.Args[1]), vec.Extend[R](f.Out, f.Len)
		for _, row := range f.Rows() {
			out[row] = op(a.At(int(row)), b.At(int(row)))
		}
	}
}

// TryUnary is Unary for a function that can fail.
//
//go:noinline
func TryUnary[A, R vec.Fixed](op func(A) (R, error)) Kernel {
	return func(f *Frame) {
		a, out := ValuesOf[A](f.Args[0]), vec.Extend[R](f.Out, f.Len)
		for _, row := range f.Rows() {
			var err error
			if out[row], err = op(a.At(int(row))); err != nil {
				f.Fail(int(row), err)
			}
		}
	}
}

// TryBinary is Binary for a function that can fail.
//
//go:noinline
func TryBinary[A, B, R vec.Fixed](op func(A, B) (R, error)) Kernel {
	return func(f *Frame) {
		a, b, out := ValuesOf[A](f.Args[0]), ValuesOf[B](f.Args[1]), vec.Extend[R](f.Out, f.Len)
		for _, row := range f.Rows() {
			var err error
			if out[row], err = op(a.At(int(row)), b.At(int(row))); err != nil {
				f.Fail(int(row), err)
			}
		}
	}
}

// FixedRows adapts a function of any arguments that gives a fixed-width value.
//
//go:noinline
func FixedRows[R vec.Fixed](op func(args []Input, row int) (R, error)) Kernel {
	return func(f *Frame) {
		out := vec.Extend[R](f.Out, f.Len)
		for _, row := range f.Rows() {
			var err error
			if out[row], err = op(f.Args, int(row)); err != nil {
				f.Fail(int(row), err)
			}
		}
	}
}

// BytesRows adapts a function of any arguments that appends a string or binary value to dst.
//
//go:noinline
func BytesRows(op func(dst []byte, args []Input, row int) ([]byte, error)) Kernel {
	return func(f *Frame) {
		out := f.Out
		for _, row := range f.Rows() {
			for out.Len() < int(row) {
				out.EndBytes()
			}
			data, err := op(out.Data, f.Args, int(row))
			switch {
			case err != nil:
				f.Fail(int(row), err)
			case len(data) > math.MaxInt32:
				f.Fail(int(row), errTooLarge)
			default:
				out.Data = data
			}
			out.EndBytes()
		}
		f.padTo(f.Len)
	}
}

// FromBytes adapts a function of one string or binary value that gives a fixed-width value.
//
//go:noinline
func FromBytes[R vec.Fixed](op func(s []byte) (R, error)) Kernel {
	return FixedRows(func(args []Input, row int) (R, error) { return op(args[0].Bytes(row)) })
}

// ToBytes adapts a function that appends a string or binary value for one fixed-width value.
//
//go:noinline
func ToBytes[A vec.Fixed](op func(dst []byte, a A) []byte) Kernel {
	return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
		return op(dst, ValuesOf[A](args[0]).At(row)), nil
	})
}

// BytesToBytes adapts a function that appends a string or binary value for another.
//
//go:noinline
func BytesToBytes(op func(dst, s []byte) []byte) Kernel {
	return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
		return op(dst, args[0].Bytes(row)), nil
	})
}
