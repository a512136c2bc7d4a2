package fn

import (
	"errors"
	"math"
	"unsafe"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errDivisionByZero = errors.New("division by zero")
	errOverflow       = errors.New("the result overflows its integer type")
	errNotFinite      = errors.New("the value is NaN or infinite")
)

type operator byte

func init() {
	register("Arithmetic", Function{
		Name: "+", Syntax: "a + b", Doc: "Adds numbers or intervals, or an interval to a date, time or timestamp.",
		Examples: []Example{{"1 + 2.50", "3.50"}, {"DATE '2024-01-31' + INTERVAL '1' MONTH", "2024-02-29"}, {"+7", "7"}},
		Overloads: append(numeric('+'),
			Overload{Params: []Param{aTemporal, AnInterval}, Bind: bindShift(1)},
			Overload{Params: []Param{AnInterval, AnInterval}, Bind: bindIntervalSum('+')},
			Rewritten(Apply("+", ArgTerm(1), ArgTerm(0)), AnInterval, aTemporal)[0],
			Rewritten(ArgTerm(0), aSigned)[0]),
	}, Function{
		Name: "-", Syntax: "a - b, -a", Doc: "Subtracts or negates numbers or intervals, or takes an interval from a date, time or timestamp.",
		Examples: []Example{{"1 - 2.5e0", "-1.5"}, {"TIME '00:30:00' - INTERVAL '1' HOUR", "23:30:00"}, {"-(1 + 2)", "-3"}},
		Overloads: append(numeric('-'),
			Overload{Params: []Param{aTemporal, AnInterval}, Bind: bindShift(-1)},
			Overload{Params: []Param{AnInterval, AnInterval}, Bind: bindIntervalSum('-')},
			Overload{Params: []Param{aSigned}, Bind: bindSigned(negative)}),
	}, Function{
		Name: "*", Syntax: "a * b", Doc: "Multiplies numbers, or an interval by a number.",
		Examples: []Example{{"1.5 * 1.5", "2.25"}, {"3 * INTERVAL '10' HOUR", "+1 06:00:00.000"}},
		Overloads: append(numeric('*'),
			Overload{Params: []Param{AnInterval, ANumber}, Bind: bindIntervalScale('*')},
			Rewritten(Apply("*", ArgTerm(1), ArgTerm(0)), ANumber, AnInterval)[0]),
	}, Function{
		Name: "/", Syntax: "a / b",
		Doc:       "Divides numbers, or an interval by a number. Integers divide towards zero. Division by zero is an error, except in FLOAT and DOUBLE.",
		Examples:  []Example{{"-7 / 2", "-3"}, {"7 / 2.0", "3.500000"}, {"1e0 / 0", "Infinity"}},
		Overloads: append(numeric('/'), Overload{Params: []Param{AnInterval, ANumber}, Bind: bindIntervalScale('/')}),
	}, Function{
		Name: "MOD", Aliases: []string{"%"}, Syntax: "MOD(a, b), a % b",
		Doc:      "Returns the remainder of a / b, with the sign of a.",
		Examples: []Example{{"MOD(-7, 2)", "-1"}, {"5.5 % 2.0", "1.5"}}, Overloads: numeric('%'),
	})
}

var aSigned = OfKind(types.Int, types.TinyInt, types.SmallInt, types.BigInt, types.Float, types.Double, types.Decimal,
	types.IntervalDayTime, types.IntervalYearMonth)

func numeric(op operator) []Overload {
	return []Overload{{Params: []Param{ANumber, ANumber}, Bind: func(c *Call) error {
		divisor := c.Args[1].Type
		t, _ := CommonType(c.Args[0].Type, divisor)
		switch {
		case op == '%' && divisor.IsInteger() && !t.IsFloating() && c.Args[0].Type.Scale == 0:
			bindRemainder(c, divisor)
		case t.Kind == types.Decimal:
			bindDecimal(c, op)
		default:
			c.CastArg(0, t)
			c.CastArg(1, t)
			c.Result, c.Kernel = t, arithmetic(c.Env, op, t)
		}
		return nil
	}}}
}

// bindRemainder gives the remainder of whole numbers its divisor's type, which it always fits.
func bindRemainder(c *Call, divisor types.Type) {
	c.Result = divisor
	kernel := [...]func(types.Type) Kernel{remainder[int8], remainder[int16], remainder[int32], remainder[int64]}[divisor.Kind-types.TinyInt]
	if c.Args[0].Type.IsInteger() {
		c.CastArg(0, bigintType)
	}
	c.Kernel = kernel(c.Args[0].Type)
}

func remainder[T integer](dividend types.Type) Kernel {
	if dividend.IsLongDecimal() {
		return TryBinary(func(a vec.Int128, b T) (T, error) {
			if b == 0 {
				return 0, errDivisionByZero
			}
			rest, _ := value.DecimalOf(a, 0).Mod(value.DecimalOf(value.Widen(int64(b)), 0)).Fit(types.MaxDecimalPrecision, 0, value.Down)
			return T(rest.LowBits()), nil
		})
	}
	return TryBinary(func(a int64, b T) (T, error) {
		if b == 0 {
			return 0, errDivisionByZero
		}
		return T(a % int64(b)), nil
	})
}

// arithmetic returns an operator's kernel for two integers, floats or intervals of type t.
func arithmetic(env Env, op operator, t types.Type) Kernel {
	switch heldAs(t) {
	case types.TinyInt:
		return integerArithmetic[int8](env, op)
	case types.SmallInt:
		return integerArithmetic[int16](env, op)
	case types.Int:
		return integerArithmetic[int32](env, op)
	case types.BigInt:
		return integerArithmetic[int64](env, op)
	case types.Float:
		return floatArithmetic[float32](op)
	default:
		return floatArithmetic[float64](op)
	}
}

func floatArithmetic[T floating](op operator) Kernel {
	if op == '%' {
		return Binary(func(a, b T) T { return T(math.Mod(float64(a), float64(b))) })
	}
	return unchecked[T](op)
}

// unchecked is Go's + - * or / over every row.
//
//go:noinline
func unchecked[T number](op operator) Kernel {
	return func(f *Frame) {
		a, b, out := ValuesOf[T](f.Args[0]), ValuesOf[T](f.Args[1]), vec.Extend[T](f.Out, f.Len)
		switch op {
		case '+':
			for i := range out {
				out[i] = a.At(i) + b.At(i)
			}
		case '-':
			for i := range out {
				out[i] = a.At(i) - b.At(i)
			}
		case '*':
			for i := range out {
				out[i] = a.At(i) * b.At(i)
			}
		default:
			for i := range out {
				out[i] = a.At(i) / b.At(i)
			}
		}
	}
}

func sizeOf[T number]() int { return int(unsafe.Sizeof(T(0))) }

func integerArithmetic[T integer](env Env, op operator) Kernel {
	switch {
	case op == '/':
		wrapped := env.madeUp(errOverflow)
		return TryBinary(func(a, b T) (T, error) {
			switch {
			case b == 0:
				return 0, errDivisionByZero
			case b == -1 && a < 0 && -a < 0:
				return a, wrapped
			}
			return a / b, nil
		})
	case env.Strict:
		return checked[T](op)
	}
	return unchecked[T](op)
}

// checked is + - or * that fails the rows which overflow.
//
//go:noinline
func checked[T integer](op operator) Kernel {
	return func(f *Frame) {
		a, b, out := ValuesOf[T](f.Args[0]), ValuesOf[T](f.Args[1]), vec.Extend[T](f.Out, f.Len)
		for _, row := range f.Rows() {
			x, y := a.At(int(row)), b.At(int(row))
			var result T
			var fits bool
			switch {
			case op == '+':
				result = x + y
				fits = (x^result)&(y^result) >= 0
			case op == '-':
				result = x - y
				fits = (x^y)&(x^result) >= 0
			case unsafe.Sizeof(x) < 8:
				result = x * y
				fits = int64(result) == int64(x)*int64(y)
			default:
				result = x * y
				_, fits = value.Narrow(value.MulWide(int64(x), int64(y)))
			}
			if out[row] = result; !fits {
				f.Fail(int(row), errOverflow)
			}
		}
	}
}

// A signChange is an operation that gives a number's own type: negation, ABS or SIGN.
type signChange uint8

const (
	negative signChange = iota
	absolute
	signum
)

func bindSigned(change signChange) func(*Call) error {
	return func(c *Call) error {
		t := c.Args[0].Type
		c.Result = t
		switch kind := heldAs(t); {
		case kind == types.Decimal && change == signum:
			fit := c.fitter(t)
			c.Kernel = decimalRows(t, func(args []Input, row int) (vec.Int128, error) {
				sign := value.DecimalAt(args[0].Vector, args[0].Index(row)).Sign()
				return fit(value.DecimalOf(value.Widen(int64(sign)), 0))
			})
		case t.IsLongDecimal():
			c.Kernel = Unary([...]func(vec.Int128) vec.Int128{vec.Int128.Negate, vec.Int128.Abs}[change])
		case kind == types.TinyInt:
			c.Kernel = changeSign[int8](c.Env, change)
		case kind == types.SmallInt:
			c.Kernel = changeSign[int16](c.Env, change)
		case kind == types.Int:
			c.Kernel = changeSign[int32](c.Env, change)
		case kind == types.Float:
			c.Kernel = changeSign[float32](c.Env, change)
		case kind == types.Double:
			c.Kernel = changeSign[float64](c.Env, change)
		default:
			c.Kernel = changeSign[int64](c.Env, change)
		}
		return nil
	}
}

//go:noinline
func changeSign[T number](env Env, change signChange) Kernel {
	wrapped := env.madeUp(errOverflow)
	return TryUnary(func(x T) (T, error) {
		switch {
		case change == signum:
			if x > 0 {
				return 1, nil
			} else if x < 0 {
				return -1, nil
			}
			return x, nil
		case x < 0 && -x < 0:
			return x, wrapped
		case change == absolute:
			return max(x, -x), nil
		}
		return -x, nil
	})
}
