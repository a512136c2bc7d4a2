package fn

import (
	"bytes"
	"errors"
	"strconv"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	// These take a type for an argument, so BindCast binds them.
	register("Conversion", Function{
		Name: "CAST", Syntax: "CAST(x AS type)",
		Doc: "Converts x to a type. A value that cannot be converted is an error.",
		Examples: []Example{
			{"CAST('42' AS INT)", "42"}, {"CAST(2.675 AS DECIMAL(3, 2))", "2.68"},
			{"CAST(ARRAY[1, 2] AS ARRAY<DOUBLE>)", "[1.0, 2.0]"},
		},
	}, Function{
		Name: "TRY_CAST", Syntax: "TRY_CAST(x AS type)",
		Doc:      "Converts x to a type, or returns NULL where CAST would fail.",
		Examples: []Example{{"TRY_CAST('many' AS INT)", "NULL"}},
	}, Function{
		Name: "TYPEOF", Syntax: "TYPEOF(x [, force_serializable])", Doc: "Returns the type of x as text.",
		Examples: []Example{{"TYPEOF(1.50)", "DECIMAL(3, 2) NOT NULL"}},
		Overloads: []Overload{{Params: []Param{Anything, ABoolean}, Optional: 1, Result: stringType, Nulls: Handled,
			Bind: func(c *Call) error {
				c.Constant = vec.New(stringType)
				c.Constant.AppendString(c.Args[0].Type.String())
				return nil
			}}},
	})
}

// CastMode says who asked for a cast.
type CastMode uint8

const (
	// Explicit is CAST.
	Explicit CastMode = iota
	// Try is TRY_CAST.
	Try
	// Assignment is the cast into a table's column. In strict mode it does not cut a string short.
	Assignment
)

// BindCast resolves a cast. The result is nullable if from is, or if the mode is Try.
func BindCast(env Env, from, to types.Type, mode CastMode) (*Binding, error) {
	if mode == Assignment && !CanAssign(from, to) {
		err := diag.Newf("cannot use %s as %s", from.Nullable(), to.Nullable())
		if CanCast(from, to) {
			return nil, err.Hintf("convert it with CAST(... AS %s)", to.Nullable())
		}
		return nil, err
	}
	if !CanCast(from, to) {
		err := diag.Newf("cannot cast %s to %s", from.Nullable(), to.Nullable())
		switch {
		case from.IsNumeric() && to.IsTimestamp():
			return nil, err.Hintf("use TO_TIMESTAMP_LTZ(n, 0) for seconds, or TO_TIMESTAMP_LTZ(n, 3) for milliseconds")
		case from.IsTimestamp() && to.IsNumeric():
			return nil, err.Hintf("use UNIX_TIMESTAMP(CAST(t AS STRING))")
		}
		return nil, err
	}
	b := caster{env.withDefaults(), mode}.bind(from, to.WithNotNull(from.NotNull && mode != Try))
	if mode == Try {
		plain := *b
		b.Name, b.NewKernel = "TRY_CAST", func() Kernel { return errorsToNulls(plain.newKernel()) }
	}
	return b, nil
}

func errorsToNulls(kernel Kernel) Kernel {
	return func(f *Frame) {
		kernel(f)
		for _, e := range f.errs {
			f.result.SetNull(int(e.Row))
		}
		f.errs = f.errs[:0]
	}
}

type caster struct {
	Env
	mode CastMode
}

func (c caster) bind(from, to types.Type) *Binding {
	b := &Binding{Name: "CAST", Result: to}
	switch {
	case from.Kind == types.Null:
		b.Kernel = func(f *Frame) { f.Each(func(int) error { return ErrNull }) }
	case sameValues(from, to):
		b.Borrows, b.NewKernel = true, func() Kernel { return relabel(to) }
	case to.Kind >= types.Array:
		b.Borrows, b.NewKernel = true, func() Kernel { return c.nested(from, to) }
	case to.IsString() || to.IsBinary():
		b.Kernel = c.toBytes(from, to)
	case to.Kind == types.Boolean:
		b.Kernel = toBoolean(from)
	case to.IsNumeric():
		b.Kernel = c.toNumber(from, to)
	default:
		b.Kernel = c.toTemporal(from, to)
	}
	return b
}

// sameValues reports whether a cast between types that are not nested changes no byte.
func sameValues(from, to types.Type) bool {
	switch {
	case to.Kind >= types.Array:
		return false
	case from.IsString() && to.IsString(), from.IsBinary() && to.IsBinary():
		return !isPadded(to) && to.Precision >= from.Precision || from.Kind == to.Kind && from.Precision == to.Precision
	case from.IsString():
		return to.Kind == types.VarBinary && to.Precision == types.MaxLength
	}
	return from.Kind == to.Kind && from.Scale == to.Scale && (from.Precision <= to.Precision || from.IsInterval()) &&
		vec.Width(from) == vec.Width(to)
}

// A borrower presents an input's memory as a vector with its own type and NULL flags.
type borrower struct {
	header   vec.Vector
	repeated *vec.Vector
}

// column returns an input as a vector of n rows.
func (b *borrower) column(in Input, n int) *vec.Vector {
	if !in.IsConstant() {
		return in.Vector
	}
	if b.repeated == nil {
		b.repeated = vec.New(in.Vector.Type)
	}
	Repeat(b.repeated, in.Vector, n)
	return b.repeated
}

// borrow returns src's values with no NULL flags, which Frame.Run then propagates.
func (b *borrower) borrow(src *vec.Vector, t types.Type) *vec.Vector {
	nulls := b.header.Nulls[:0]
	b.header = *src
	b.header.Type, b.header.Nulls = t, nulls
	return &b.header
}

func relabel(to types.Type) Kernel {
	var b borrower
	return func(f *Frame) { f.Return(b.borrow(b.column(f.Args[0], f.Len), to)) }
}

// nested casts each child vector whole, and charges an element's error to the row that holds it.
func (c caster) nested(from, to types.Type) Kernel {
	var (
		b                borrower
		elements, owners []int32
		scratch          Scratch
	)
	frames, children := make([]*Frame, len(to.Fields)), make([]*vec.Vector, len(to.Fields))
	for i, field := range to.Fields {
		frames[i] = NewFrame(c.bind(from.Fields[i].Type, field.Type), 1, vec.New(field.Type), &scratch)
	}
	return func(f *Frame) {
		src := b.column(f.Args[0], f.Len)
		out, rows := b.borrow(src, to), f.Rows()
		out.Children = children
		f.Return(out)
		if to.IsCollection() {
			elements, owners = elements[:0], append(owners[:0], make([]int32, src.Children[0].Len())...)
			for _, row := range rows {
				for i := src.Offsets[row]; i < src.Offsets[row+1]; i++ {
					elements, owners[i] = append(elements, i), row
				}
			}
			rows = elements
		}
		for i, frame := range frames {
			var errs []vec.RowError
			frame.Args[0] = Varying(src.Children[i])
			children[i], errs = frame.Run(src.Children[i].Len(), rows)
			for _, e := range errs {
				if to.IsCollection() {
					e.Row = owners[e.Row]
				}
				f.Fail(int(e.Row), e.Err)
			}
		}
	}
}

var (
	errNotUTF8 = errors.New("the bytes are not UTF-8")
	errTooLong = errors.New("the value is longer than the type allows")
)

//go:noinline
func (c caster) toBytes(from, to types.Type) Kernel {
	if from.IsInteger() && to.Kind == types.VarChar && to.Precision == types.MaxLength {
		return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
			return strconv.AppendInt(dst, args[0].Int(row), 10), nil
		})
	}
	decode := from.IsBinary() && to.IsString()
	return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
		start := len(dst)
		dst = value.AppendText(dst, args[0].Vector, args[0].Index(row), c.Zone)
		if decode && !utf8.Valid(dst[start:]) {
			if c.Strict {
				return nil, errNotUTF8
			}
			dst = append(dst[:start], string(bytes.Runes(dst[start:]))...)
		}
		if len(dst)-start <= to.Precision && !isPadded(to) {
			return dst, nil
		}
		size, length, pad := min(len(dst)-start, to.Precision), min(len(dst)-start, to.Precision), byte(0)
		if to.IsString() {
			size, length = firstRunes(dst[start:], to.Precision)
			pad = ' '
		}
		if start+size < len(dst) && c.Strict && c.mode == Assignment {
			return nil, errTooLong
		}
		for dst = dst[:start+size]; isPadded(to) && length < to.Precision; length++ {
			dst = append(dst, pad)
		}
		return dst, nil
	})
}

// firstRunes measures the first n characters of s, or all of them if there are fewer.
func firstRunes(s []byte, n int) (size, count int) {
	for i, c := range s {
		if utf8.RuneStart(c) {
			if count == n {
				return i, n
			}
			count++
		}
	}
	return len(s), count
}
