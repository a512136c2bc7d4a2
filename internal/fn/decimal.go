package fn

import (
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// DecimalResult returns the type of a + - * / or % between two decimals or integers.
func DecimalResult(op byte, a, b types.Type) types.Type {
	a, b = AsDecimal(a), AsDecimal(b)
	aWhole, bWhole, scale := a.Precision-a.Scale, b.Precision-b.Scale, max(a.Scale, b.Scale)
	var whole int
	switch op {
	case '*':
		whole, scale = aWhole+bWhole+1, a.Scale+b.Scale
	case '/':
		whole, scale = aWhole+b.Scale, max(6, a.Scale+b.Precision+1)
	case '%':
		whole = min(aWhole, bWhole)
	default:
		whole = max(aWhole, bWhole) + 1
	}
	// Past 38 digits the scale gives way, but not below 6.
	scale = min(scale, max(types.MaxDecimalPrecision-whole, 6))
	return types.DecimalOf(min(whole+scale, types.MaxDecimalPrecision), scale)
}

func bindDecimal(c *Call, op operator) {
	a, b := AsDecimal(c.Args[0].Type), AsDecimal(c.Args[1].Type)
	t := DecimalResult(byte(op), a, b)
	if op == '%' && a.Scale == 0 && b.Scale == 0 {
		t = b
	}
	c.Result = t
	switch {
	case (op == '+' || op == '-') && t.Scale == max(a.Scale, b.Scale) && t.Precision < types.MaxDecimalPrecision:
		// The result type holds both sides and their sum.
		a, b, c.Kernel = t, t, unchecked[int64](op)
		if t.IsLongDecimal() {
			c.Kernel = Binary(map[operator]func(a, b vec.Int128) vec.Int128{'+': vec.Int128.Add, '-': vec.Int128.Sub}[op])
		}
	case op == '*' && !t.IsLongDecimal():
		c.Kernel = unchecked[int64](op)
	case op == '*' && !a.IsLongDecimal() && !b.IsLongDecimal():
		c.Kernel = Binary(value.MulWide)
	case op == '/' && !a.IsLongDecimal() && !b.IsLongDecimal() && t.Scale+b.Scale-a.Scale < len(value.Pow10):
		c.Kernel = divideShort(t, value.Pow10[t.Scale+b.Scale-a.Scale])
	default:
		c.Kernel = exactDecimal(c.Env, op, t)
	}
	c.CastArg(0, a)
	c.CastArg(1, b)
}

//go:noinline
func exactDecimal(env Env, op operator, t types.Type) Kernel {
	overflow := env.decimalOverflow()
	return decimalRows(t, func(args []Input, row int) (n vec.Int128, err error) {
		a, b, ok := args[0].Decimal(row), args[1].Decimal(row), false
		switch {
		case op == '+':
			n, ok = a.Add(b).Fit(t.Precision, t.Scale, value.HalfUp)
		case op == '-':
			n, ok = a.Sub(b).Fit(t.Precision, t.Scale, value.HalfUp)
		case op == '*':
			n, ok = a.Mul(b).Fit(t.Precision, t.Scale, value.HalfUp)
		case b.IsZero():
			return n, errDivisionByZero
		case op == '/':
			n, ok = a.Div(b, t.Precision, t.Scale)
		default:
			n, ok = a.Mod(b).Fit(t.Precision, t.Scale, value.HalfUp)
		}
		if !ok {
			return n, overflow
		}
		return n, nil
	})
}

// divideShort divides decimals of up to 18 digits, where unit brings the quotient to t's scale.
// The quotient has too few digits to overflow, or for Flink's rounding to 38 digits to show.
func divideShort(t types.Type, unit int64) Kernel {
	return decimalRows(t, func(args []Input, row int) (vec.Int128, error) {
		divisor := ValuesOf[int64](args[1]).At(row)
		if divisor == 0 {
			return vec.Int128{}, errDivisionByZero
		}
		return value.DivWide(value.MulWide(ValuesOf[int64](args[0]).At(row), unit), divisor), nil
	})
}
