package value

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/holiman/uint256"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Pow10 holds the powers of ten that fit an int64.
var Pow10 = [...]int64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
}

var widePow10 = func() (powers [2*types.MaxDecimalPrecision + 1]uint256.Int) {
	powers[0].SetOne()
	for i := 1; i < len(powers); i++ {
		powers[i].Mul(&powers[i-1], uint256.NewInt(10))
	}
	return powers
}()

// Rounding says where a value goes when it loses digits.
type Rounding uint8

// The ways to round, named as in Java. Down is towards zero; HalfUp takes a tie away from it.
const (
	HalfUp Rounding = iota
	Down
	Floor
	Ceiling
)

// away reports whether a value that lost some non-zero digits moves away from zero.
func (r Rounding) away(negative, halfOrMore bool) bool {
	return r == HalfUp && halfOrMore || r == Floor && negative || r == Ceiling && !negative
}

// Widen returns an int64 in 128 bits.
func Widen(n int64) vec.Int128 { return decimal128.New(n>>63, uint64(n)) }

// Narrow returns the low 64 bits of n, and whether they are all of it.
func Narrow(n vec.Int128) (int64, bool) {
	return int64(n.LowBits()), n.HighBits() == int64(n.LowBits())>>63
}

// DecimalAt returns the unscaled value in a row of a DECIMAL vector of any precision.
func DecimalAt(v *vec.Vector, row int) vec.Int128 {
	if v.Type.IsLongDecimal() {
		return vec.Values[vec.Int128](v)[row]
	}
	return Widen(vec.Values[int64](v)[row])
}

// AddDecimalRow adds an unscaled value that fits its precision to a DECIMAL vector.
func AddDecimalRow(v *vec.Vector, n vec.Int128) {
	if v.Type.IsLongDecimal() {
		vec.Append(v, n)
	} else {
		vec.Append(v, int64(n.LowBits()))
	}
}

// A Decimal is an exact number, with room for the sum or product of any two DECIMAL values.
// Compute one, then Fit it to a type:
//
//	sum, ok := value.DecimalOf(a, 2).Add(value.DecimalOf(b, 4)).Fit(13, 4, value.HalfUp)
type Decimal struct {
	magnitude uint256.Int
	scale     int
	negative  bool
}

// DecimalOf returns unscaled / 10^scale.
func DecimalOf(unscaled vec.Int128, scale int) Decimal {
	abs := unscaled.Abs()
	return Decimal{uint256.Int{abs.LowBits(), uint64(abs.HighBits())}, scale, unscaled.HighBits() < 0}
}

// align gives two decimals the larger of their scales.
func align(a, b *Decimal) {
	if a.scale > b.scale {
		a, b = b, a
	}
	if a.scale < b.scale {
		a.magnitude.Mul(&a.magnitude, &widePow10[b.scale-a.scale])
		a.scale = b.scale
	}
}

// Add returns d + other.
func (d Decimal) Add(other Decimal) Decimal {
	align(&d, &other)
	switch {
	case d.negative == other.negative:
		d.magnitude.Add(&d.magnitude, &other.magnitude)
	case d.magnitude.Lt(&other.magnitude):
		d.magnitude.Sub(&other.magnitude, &d.magnitude)
		d.negative = other.negative
	default:
		d.magnitude.Sub(&d.magnitude, &other.magnitude)
	}
	return d
}

// Sub returns d - other.
func (d Decimal) Sub(other Decimal) Decimal {
	other.negative = !other.negative
	return d.Add(other)
}

// Mul returns d * other.
func (d Decimal) Mul(other Decimal) Decimal {
	d.magnitude.Mul(&d.magnitude, &other.magnitude)
	d.scale, d.negative = d.scale+other.scale, d.negative != other.negative
	return d
}

// Mod returns the remainder of d / other, which has the sign of d. other must not be zero.
func (d Decimal) Mod(other Decimal) Decimal {
	align(&d, &other)
	d.magnitude.Mod(&d.magnitude, &other.magnitude)
	return d
}

// Compare returns -1, 0 or 1 as d is less than, equal to or greater than other.
func (d Decimal) Compare(other Decimal) int {
	switch difference := d.Sub(other); {
	case difference.magnitude.IsZero():
		return 0
	case difference.negative:
		return -1
	default:
		return 1
	}
}

// Div returns d / other as an unscaled DECIMAL(precision, scale), and whether it fits. Like
// Flink it rounds half up twice: to 38 digits, then to the scale. other must not be zero.
func (d Decimal) Div(other Decimal, precision, scale int) (vec.Int128, bool) {
	divisor := &other.magnitude
	if shift := scale + other.scale - d.scale; shift < 0 {
		divisor.Mul(divisor, &widePow10[-shift])
	} else if _, overflow := d.magnitude.MulOverflow(&d.magnitude, &widePow10[shift]); overflow {
		return vec.Int128{}, false
	}
	var rest uint256.Int
	d.magnitude.DivMod(&d.magnitude, divisor, &rest)
	up := !rest.Lsh(&rest, 1).Lt(divisor)
	// The first rounding lifts a fraction of .499...95 to a half, which needs 38 digits in all.
	if !up && d.magnitude.BitLen()+divisor.BitLen() > 120 {
		spare := types.MaxDecimalPrecision - 1 - int(d.magnitude.Log10())
		if d.magnitude.IsZero() {
			spare++
		}
		if spare > 0 {
			_, overflow := rest.MulOverflow(rest.Sub(divisor, &rest), &widePow10[spare])
			up = !overflow && !rest.Gt(divisor)
		}
	}
	if up {
		d.magnitude.AddUint64(&d.magnitude, 1)
	}
	d.scale, d.negative = scale, d.negative != other.negative
	return d.Fit(precision, scale, HalfUp)
}

// Round drops the digits after a scale, which may be negative.
func (d Decimal) Round(scale int, mode Rounding) Decimal {
	if scale >= d.scale {
		return d
	}
	var rest uint256.Int
	half := false
	if drop := d.scale - scale; drop < len(widePow10) {
		d.magnitude.DivMod(&d.magnitude, &widePow10[drop], &rest)
		half = !rest.Lsh(&rest, 1).Lt(&widePow10[drop])
	} else {
		rest, d.magnitude = d.magnitude, rest
	}
	if !rest.IsZero() && mode.away(d.negative, half) {
		d.magnitude.AddUint64(&d.magnitude, 1)
	}
	d.scale = scale
	return d
}

// Fit returns d as an unscaled DECIMAL(precision, scale), and whether it fits.
func (d Decimal) Fit(precision, scale int, mode Rounding) (vec.Int128, bool) {
	if d.scale > scale {
		d = d.Round(scale, mode)
	}
	shift := scale - d.scale
	if shift > precision || !d.magnitude.Lt(&widePow10[precision-shift]) {
		return vec.Int128{}, d.magnitude.IsZero()
	}
	if shift > 0 {
		d.magnitude.Mul(&d.magnitude, &widePow10[shift])
	}
	n := decimal128.New(int64(d.magnitude[1]), d.magnitude[0])
	if d.negative {
		return n.Negate(), true
	}
	return n, true
}

// Rescale turns an unscaled value of scale from into a DECIMAL(precision, scale), rounding half
// up, and reports whether it fits.
func Rescale(n vec.Int128, from, precision, scale int) (vec.Int128, bool) {
	return DecimalOf(n, from).Fit(precision, scale, HalfUp)
}

// RescaleShort is Rescale for scales and a precision of at most 18.
func RescaleShort(n int64, from, precision, scale int) (int64, bool) {
	if from > scale {
		n, from = DivRound(n, Pow10[from-scale], HalfUp), scale
	}
	limit := Pow10[max(precision-(scale-from), 0)]
	return n * Pow10[scale-from], n < limit && n > -limit
}

// DivRound divides by a positive number.
func DivRound(n, divisor int64, mode Rounding) int64 {
	quotient, rest := n/divisor, max(n%divisor, -(n%divisor))
	if rest != 0 && mode.away(n < 0, rest >= divisor-rest) {
		return quotient + (n>>63 | 1)
	}
	return quotient
}

// MulWide returns the exact product of two int64 values.
func MulWide(a, b int64) vec.Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return decimal128.New(int64(hi)-(a>>63&b)-(b>>63&a), lo)
}

// IsZero reports whether d is zero.
func (d Decimal) IsZero() bool { return d.magnitude.IsZero() }

// DivWide divides by a number that is not zero, rounding half up.
func DivWide(n vec.Int128, divisor int64) vec.Int128 {
	abs, by := n.Abs(), uint64(max(divisor, -divisor))
	hi, rest := bits.Div64(0, uint64(abs.HighBits()), by)
	lo, rest := bits.Div64(rest, abs.LowBits(), by)
	quotient := decimal128.New(int64(hi), lo)
	if rest >= by-rest {
		quotient = quotient.Add(Widen(1))
	}
	if n.HighBits()^divisor < 0 {
		return quotient.Negate()
	}
	return quotient
}
