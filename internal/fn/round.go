package fn

import (
	"math"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register("Arithmetic", Function{
		Name: "ROUND", Syntax: "ROUND(x [, digits])",
		Doc:       "Rounds x to some digits after the point, by default none. A half goes away from zero.",
		Examples:  []Example{{"ROUND(-2.5)", "-3"}, {"ROUND(2.675e0, 2)", "2.68"}, {"ROUND(1250, -2)", "1300"}},
		Overloads: toDigits(value.HalfUp),
	}, Function{
		Name: "TRUNCATE", Syntax: "TRUNCATE(x [, digits])", Doc: "Cuts x to some digits after the point, by default none.",
		Examples: []Example{{"TRUNCATE(-2.789, 1)", "-2.7"}}, Overloads: toDigits(value.Down),
	}, Function{
		Name: "FLOOR", Syntax: "FLOOR(x)", Doc: "Rounds x down to a whole number.",
		Examples: []Example{{"FLOOR(-2.5)", "-3"}}, Overloads: toWhole(value.Floor, math.Floor),
	}, Function{
		Name: "CEIL", Aliases: []string{"CEILING"}, Syntax: "CEIL(x)", Doc: "Rounds x up to a whole number.",
		Examples: []Example{{"CEIL(2.1e0)", "3.0"}}, Overloads: toWhole(value.Ceiling, math.Ceil),
	})
}

func toWhole(mode value.Rounding, round func(float64) float64) []Overload {
	return []Overload{{Params: []Param{ANumber}, Bind: func(c *Call) error {
		t := c.Args[0].Type
		c.Result = types.Sized(t.Kind, t.Precision)
		switch {
		case t.IsInteger():
			c.Rewrite = ArgTerm(0)
		case t.Kind == types.Float:
			c.Kernel = Unary(func(x float32) float32 { return float32(round(float64(x))) })
		case t.Kind == types.Double:
			c.Kernel = Unary(round)
		default:
			c.Kernel = roundDecimal(c, mode, 0, true)
		}
		return nil
	}}}
}

func toDigits(mode value.Rounding) []Overload {
	return []Overload{{Params: []Param{ANumber, AnInteger}, Optional: 1, Bind: func(c *Call) error {
		t := c.Args[0].Type
		c.Result = t
		switch t.Kind {
		case types.TinyInt:
			c.Kernel = roundInteger[int8](c.Env, mode)
		case types.SmallInt:
			c.Kernel = roundInteger[int16](c.Env, mode)
		case types.Int:
			c.Kernel = roundInteger[int32](c.Env, mode)
		case types.BigInt:
			c.Kernel = roundInteger[int64](c.Env, mode)
		case types.Float:
			c.Kernel = roundFloating[float32](mode)
		case types.Double:
			c.Kernel = roundFloating[float64](mode)
		default:
			digits, known := int64(0), true
			if len(c.Args) > 1 {
				digits, known = c.Args[1].Int()
			}
			if known && digits < int64(t.Scale) {
				scale := int(max(digits, 0)) // one more whole digit takes a carry
				c.Result = types.DecimalOf(min(t.Precision-t.Scale+1+scale, types.MaxDecimalPrecision), scale)
			}
			c.Kernel = roundDecimal(c, mode, digits, known)
		}
		return nil
	}}}
}

// digitsWanted reads the optional second argument, within bounds past which no result changes.
func digitsWanted(args []Input, row int) int {
	if len(args) == 1 {
		return 0
	}
	return int(min(max(args[1].Int(row), -400), 400))
}

func roundDecimal(c *Call, mode value.Rounding, digits int64, known bool) Kernel {
	from, to := c.Args[0].Type, c.Result
	if known && digits >= 0 && !from.IsLongDecimal() {
		divisor := value.Pow10[from.Scale-to.Scale]
		return Unary(func(n int64) int64 { return value.DivRound(n, divisor, mode) })
	}
	fit := c.fitter(to)
	return decimalRows(to, func(args []Input, row int) (vec.Int128, error) {
		return fit(args[0].Decimal(row).Round(digitsWanted(args, row), mode))
	})
}

func roundInteger[T integer](env Env, mode value.Rounding) Kernel {
	wrapped := env.madeUp(errOverflow)
	return FixedRows(func(args []Input, row int) (T, error) {
		exact := value.DecimalOf(value.Widen(args[0].Int(row)), 0).Round(digitsWanted(args, row), mode)
		rounded, _ := exact.Fit(types.MaxDecimalPrecision, 0, mode) // at most 20 digits
		return narrowWide[T](rounded, wrapped)
	})
}

// roundFloating rounds the decimal number that a value prints as.
//
//go:noinline
func roundFloating[T floating](mode value.Rounding) Kernel {
	return FixedRows(func(args []Input, row int) (T, error) {
		x, digits := float64(ValuesOf[T](args[0]).At(row)), digitsWanted(args, row)
		if rounded, ok := roundQuickly(x, digits, mode); ok {
			return T(rounded), nil
		}
		exact, ok := value.FloatToDecimal(x)
		if !ok {
			return 0, errNotFinite
		}
		return T(exact.Round(digits, mode).Float()), nil
	})
}

// roundQuickly works in binary, unless x is so near a boundary that its printed digits decide.
func roundQuickly(x float64, digits int, mode value.Rounding) (float64, bool) {
	if digits < 0 || digits >= len(value.Pow10) {
		return 0, false
	}
	unit := float64(value.Pow10[digits])
	scaled := math.Abs(x) * unit
	if mode == value.HalfUp {
		scaled += 0.5
	}
	whole := math.Floor(scaled)
	if rest := scaled - whole; !(scaled < 1e12 && rest > 1e-3 && rest < 1-1e-3) {
		return 0, false
	}
	if x < 0 && whole > 0 {
		whole = -whole
	}
	return whole / unit, true
}
