package fn

import (
	"math"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

type (
	integer  interface{ int8 | int16 | int32 | int64 }
	floating interface{ float32 | float64 }
	number   interface{ integer | floating }
)

// madeUp returns err in strict mode, and otherwise nil, so that the value Flink makes up stands.
func (e Env) madeUp(err error) error {
	if e.Strict {
		return err
	}
	return nil
}

// decimalOverflow returns the outcome of a decimal that does not fit: in Flink, NULL.
func (e Env) decimalOverflow() error {
	if e.Strict {
		return value.ErrRange
	}
	return ErrNull
}

func toBoolean(from types.Type) Kernel {
	switch {
	case from.IsString():
		return FromBytes(value.ParseBoolean)
	case from.Kind == types.Float:
		return Unary(func(x float32) bool { return x != 0 })
	case from.Kind == types.Double:
		return Unary(func(x float64) bool { return x != 0 })
	case from.IsLongDecimal():
		return Unary(func(x vec.Int128) bool { return x != vec.Int128{} })
	}
	return FixedRows(func(args []Input, row int) (bool, error) { return args[0].Int(row) != 0, nil })
}

// heldAs returns the integer kind that holds a BOOLEAN or an interval, and any other kind as it is.
func heldAs(t types.Type) types.Kind {
	switch t.Kind {
	case types.Boolean:
		return types.TinyInt
	case types.IntervalYearMonth:
		return types.Int
	case types.IntervalDayTime:
		return types.BigInt
	default:
		return t.Kind
	}
}

func (c caster) toNumber(from, to types.Type) Kernel {
	switch to.Kind {
	case types.TinyInt:
		return toInteger[int8](c.Env, from)
	case types.SmallInt:
		return toInteger[int16](c.Env, from)
	case types.Int:
		return toInteger[int32](c.Env, from)
	case types.BigInt:
		return toInteger[int64](c.Env, from)
	case types.Float:
		return toFloating[float32](c.Env, from, 32)
	case types.Double:
		return toFloating[float64](c.Env, from, 64)
	default:
		return c.toDecimal(from, to)
	}
}

// convert is Go's conversion, over every row.
func convert[A, R number](f *Frame) {
	a, out := ValuesOf[A](f.Args[0]), vec.Extend[R](f.Out, f.Len)
	for i := range out {
		out[i] = R(a.At(i))
	}
}

func fromInteger[R number](from types.Type) Kernel {
	switch heldAs(from) {
	case types.TinyInt:
		return convert[int8, R]
	case types.SmallInt:
		return convert[int16, R]
	case types.Int:
		return convert[int32, R]
	default:
		return convert[int64, R]
	}
}

// narrow keeps the low bits of n, and gives wrapped if they are not all of it.
func narrow[R integer](n int64, wrapped error) (R, error) {
	if int64(R(n)) != n {
		return R(n), wrapped
	}
	return R(n), nil
}

func narrowWide[R integer](wide vec.Int128, wrapped error) (R, error) {
	n, ok := value.Narrow(wide)
	if !ok {
		return R(n), wrapped
	}
	return narrow[R](n, wrapped)
}

func toInteger[R integer](env Env, from types.Type) Kernel {
	wrapped := env.madeUp(value.ErrRange)
	switch {
	case from.IsString():
		return FromBytes(func(s []byte) (R, error) {
			n, err := value.ParseInteger(s)
			if err != nil {
				return 0, err
			}
			return narrow[R](n, value.ErrRange)
		})
	case from.Kind == types.Float:
		return TryUnary(func(x float32) (R, error) { return truncateFloat[R](float64(x), wrapped) })
	case from.Kind == types.Double:
		return TryUnary(func(x float64) (R, error) { return truncateFloat[R](x, wrapped) })
	case from.IsLongDecimal():
		return FixedRows(func(args []Input, row int) (R, error) {
			whole, _ := args[0].Decimal(row).Fit(types.MaxDecimalPrecision, 0, value.Down)
			return narrowWide[R](whole, wrapped)
		})
	case from.Kind == types.Decimal:
		return TryUnary(func(n int64) (R, error) { return narrow[R](n/value.Pow10[from.Scale], wrapped) })
	case env.Strict && vec.Width(from) > sizeOf[R]():
		return FixedRows(func(args []Input, row int) (R, error) { return narrow[R](args[0].Int(row), wrapped) })
	}
	return fromInteger[R](from)
}

// truncateFloat converts as Java does: NaN is 0, and the rest saturates at 32 or 64 bits.
func truncateFloat[R integer](x float64, wrapped error) (R, error) {
	low, high := int64(math.MinInt32), int64(math.MaxInt32)
	if sizeOf[R]() == 8 {
		low, high = math.MinInt64, math.MaxInt64
	}
	switch x = math.Trunc(x); {
	case math.IsNaN(x):
		return 0, wrapped
	case x < float64(low):
		return R(low), wrapped
	case x >= -float64(low):
		return R(high), wrapped
	}
	return narrow[R](int64(x), wrapped)
}

func toFloating[R floating](env Env, from types.Type, size int) Kernel {
	switch {
	case from.IsString():
		return FromBytes(func(s []byte) (R, error) {
			x, err := value.ParseFloating(s, size)
			if err != nil && math.IsInf(x, 0) {
				err = env.madeUp(err)
			}
			return R(x), err
		})
	case from.Kind == types.Float:
		return convert[float32, R]
	case from.Kind == types.Double:
		return TryUnary(func(x float64) (R, error) {
			if math.IsInf(float64(R(x)), 0) && !math.IsInf(x, 0) {
				return R(x), env.madeUp(value.ErrRange)
			}
			return R(x), nil
		})
	case from.IsLongDecimal():
		return Unary(func(n vec.Int128) R { return R(value.DecimalToFloat(n, from.Scale)) })
	case from.Kind == types.Decimal:
		unit := float64(value.Pow10[from.Scale])
		return Unary(func(n int64) R { return R(float64(n) / unit) })
	}
	return fromInteger[R](from)
}

// decimalRows adapts a function that gives an unscaled value of type t, or an error.
//
//go:noinline
func decimalRows(t types.Type, op func(args []Input, row int) (vec.Int128, error)) Kernel {
	if t.IsLongDecimal() {
		return FixedRows(op)
	}
	return FixedRows(func(args []Input, row int) (int64, error) {
		n, err := op(args, row)
		return int64(n.LowBits()), err
	})
}

// fitter returns the function that rounds an exact result to a DECIMAL type.
func (e Env) fitter(t types.Type) func(value.Decimal) (vec.Int128, error) {
	overflow, precision, scale := e.decimalOverflow(), t.Precision, t.Scale
	return func(d value.Decimal) (vec.Int128, error) {
		if n, ok := d.Fit(precision, scale, value.HalfUp); ok {
			return n, nil
		}
		return vec.Int128{}, overflow
	}
}

func (c caster) toDecimal(from, to types.Type) Kernel {
	fit, overflow := c.fitter(to), c.decimalOverflow()
	fromFloat := func(x float64) (vec.Int128, error) {
		if d, ok := value.FloatToDecimal(x); ok {
			return fit(d)
		}
		return vec.Int128{}, errNotFinite
	}
	switch {
	case from.IsString():
		return decimalRows(to, func(args []Input, row int) (vec.Int128, error) {
			n, err := value.ParseDecimal(value.TrimControls(args[0].Bytes(row)), to.Precision, to.Scale)
			if err == value.ErrRange { //nolint:errorlint // never wrapped
				err = overflow
			}
			return n, err
		})
	case from.Kind == types.Float:
		return decimalRows(to, func(args []Input, row int) (vec.Int128, error) {
			return fromFloat(float64(ValuesOf[float32](args[0]).At(row)))
		})
	case from.Kind == types.Double:
		return decimalRows(to, func(args []Input, row int) (vec.Int128, error) {
			return fromFloat(ValuesOf[float64](args[0]).At(row))
		})
	case from.IsLongDecimal():
		return decimalRows(to, func(args []Input, row int) (vec.Int128, error) { return fit(args[0].Decimal(row)) })
	}
	switch heldAs(from) {
	case types.TinyInt:
		return rescale[int8](c.Env, from, to)
	case types.SmallInt:
		return rescale[int16](c.Env, from, to)
	case types.Int:
		return rescale[int32](c.Env, from, to)
	default:
		return rescale[int64](c.Env, from, to)
	}
}

// rescale casts an integer or a short decimal to a decimal.
func rescale[A integer](env Env, from, to types.Type) Kernel {
	shift, overflow := to.Scale-from.Scale, env.decimalOverflow()
	widens := shift >= 0 && shift < len(value.Pow10) && max(AsDecimal(from).Precision, 1)+shift <= to.Precision
	switch {
	case widens && to.IsLongDecimal():
		return Unary(func(n A) vec.Int128 { return value.MulWide(int64(n), value.Pow10[shift]) })
	case widens:
		return func(f *Frame) {
			a, out, unit := ValuesOf[A](f.Args[0]), vec.Extend[int64](f.Out, f.Len), value.Pow10[shift]
			for i := range out {
				out[i] = int64(a.At(i)) * unit
			}
		}
	case to.IsLongDecimal():
		fit := env.fitter(to)
		return TryUnary(func(n A) (vec.Int128, error) { return fit(value.DecimalOf(value.Widen(int64(n)), from.Scale)) })
	}
	return TryUnary(func(n A) (int64, error) {
		if scaled, ok := value.RescaleShort(int64(n), from.Scale, to.Precision, to.Scale); ok {
			return scaled, nil
		}
		return 0, overflow
	})
}
