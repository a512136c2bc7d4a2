package value

import (
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/holiman/uint256"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// ParseDecimal reads text such as -12.5, .5 or 1e3 as an unscaled DECIMAL(precision, scale),
// rounding half up. It fails with ErrSyntax or ErrRange.
func ParseDecimal(text []byte, precision, scale int) (vec.Int128, error) {
	d, err := parseExact(text)
	if err != nil {
		return vec.Int128{}, err
	}
	n, ok := d.Fit(precision, scale, HalfUp)
	if !ok {
		return vec.Int128{}, ErrRange
	}
	return n, nil
}

// ParseShortDecimal is ParseDecimal for a precision of at most 18.
func ParseShortDecimal(text []byte, precision, scale int) (int64, error) {
	digits, negative := cutSign(text)
	if n, fraction, ok := parsePlain(digits); ok {
		if n, ok = RescaleShort(n, fraction, precision, scale); !ok {
			return 0, ErrRange
		}
		if negative {
			return -n, nil
		}
		return n, nil
	}
	n, err := ParseDecimal(text, precision, scale)
	return int64(n.LowBits()), err
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// parsePlain reads the usual case: a few digits with at most one point.
func parsePlain(text []byte) (n int64, scale int, ok bool) {
	if len(text) > types.MaxShortDecimalPrecision {
		return 0, 0, false
	}
	points := 0
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			n = n*10 + int64(c-'0')
		case c == '.':
			points, scale = points+1, len(text)-i-1
		default:
			return 0, 0, false
		}
	}
	return n, scale, points <= 1 && len(text) > points
}

// parseExact keeps more digits than any DECIMAL has; the rest cannot affect rounding half up.
func parseExact(text []byte) (d Decimal, err error) {
	text, d.negative = cutSign(text)
	if n, scale, ok := parsePlain(text); ok {
		d.magnitude[0], d.scale = uint64(n), scale
		return d, nil
	}
	point, digits := false, false
	for i, c := range text {
		switch {
		case c-'0' <= 9:
			digits = true
			if d.magnitude.Lt(&widePow10[types.MaxDecimalPrecision+1]) {
				d.magnitude.Mul(&d.magnitude, &uint256.Int{10}).AddUint64(&d.magnitude, uint64(c-'0'))
			} else {
				d.scale--
			}
			if point {
				d.scale++
			}
		case c == '.' && !point:
			point = true
		case c|0x20 == 'e' && digits:
			exponent, err := strconv.ParseInt(string(text[i+1:]), 10, 32)
			if err != nil {
				return d, ErrSyntax
			}
			d.scale -= int(exponent)
			return d, nil
		default:
			return d, ErrSyntax
		}
	}
	if !digits {
		return d, ErrSyntax
	}
	return d, nil
}

// AppendDecimal appends a decimal with exactly scale digits after the point, and no exponent.
func AppendDecimal(dst []byte, unscaled vec.Int128, scale int) []byte {
	if unscaled.HighBits() < 0 {
		dst, unscaled = append(dst, '-'), unscaled.Negate()
	}
	start := len(dst)
	if hi, lo := uint64(unscaled.HighBits()), unscaled.LowBits(); hi == 0 {
		dst = strconv.AppendUint(dst, lo, 10)
	} else {
		upper, lower := bits.Div64(hi, lo, 1e19)
		dst = append(strconv.AppendUint(dst, upper, 10), byte('0'+lower/1e18))
		dst = AppendPadded(dst, int64(lower%1e18), 18)
	}
	if scale == 0 {
		return dst
	}
	if missing := scale + 1 - (len(dst) - start); missing > 0 {
		dst = slices.Insert(dst, start, []byte(zeros)[:missing]...)
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

const zeros = "0000000000000000000000000000000000000000"

// DecimalToFloat returns the DOUBLE nearest to a decimal.
func DecimalToFloat(unscaled vec.Int128, scale int) float64 {
	if n, ok := Narrow(unscaled); ok && n < 1<<53 && n > -1<<53 && scale < len(Pow10) {
		return float64(n) / float64(Pow10[scale])
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(view(AppendDecimal(buffer[:0], unscaled, scale)), 64) // always valid
	return f
}

// FloatToDecimal returns the number that a DOUBLE prints as, and false for NaN or an infinity.
func FloatToDecimal(f float64) (Decimal, bool) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return Decimal{}, false
	}
	digits, exponent := javaDigits(math.Abs(f), 64)
	return Decimal{uint256.Int{digits}, -exponent, f < 0}, true
}

// Float returns the DOUBLE nearest to a result of FloatToDecimal or its Round.
func (d Decimal) Float() float64 {
	if d.magnitude.IsZero() {
		return 0
	}
	var buffer [48]byte
	text := append(strconv.AppendUint(buffer[:0], d.magnitude[0], 10), 'e')
	f, _ := strconv.ParseFloat(view(strconv.AppendInt(text, int64(-d.scale), 10)), 64) // at worst infinite
	if d.negative {
		return -f
	}
	return f
}
