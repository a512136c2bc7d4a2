package json

import (
	"bytes"
	"cmp"
	"math"
	"strconv"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A decimal is a JSON number of any length, as digits / 10^scale. Zero has no digits.
type decimal struct {
	sign   int
	digits []byte
	scale  int
}

// decimalOf takes a well-formed number apart, appending its digits to buffer.
func decimalOf(buffer, number []byte) decimal {
	d := decimal{sign: 1}
	if number[0] == '-' {
		d.sign, number = -1, number[1:]
	}
	if e := bytes.IndexAny(number, "eE"); e >= 0 {
		exponent, _ := strconv.ParseInt(string(number[e+1:]), 10, 48) // saturates
		d.scale, number = -int(exponent), number[:e]
	}
	whole, fraction, _ := bytes.Cut(number, []byte("."))
	d.scale += len(fraction)
	if d.digits = bytes.TrimLeft(append(append(buffer, whole...), fraction...), "0"); len(d.digits) == 0 {
		d.sign = 0
	}
	return d
}

// CompareNumbers orders two JSON numbers exactly.
func CompareNumbers(a, b []byte) int {
	var first, second [40]byte
	x, y := decimalOf(first[:0], a), decimalOf(second[:0], b)
	if x.sign != y.sign {
		return cmp.Compare(x.sign, y.sign)
	}
	return x.sign * cmp.Or(cmp.Compare(len(x.digits)-x.scale, len(y.digits)-y.scale),
		bytes.Compare(bytes.TrimRight(x.digits, "0"), bytes.TrimRight(y.digits, "0")))
}

// AppendNumber writes a JSON number with all its digits, as Java's BigDecimal spells it.
func AppendNumber(dst, number []byte) []byte {
	if first := number[0]; first > '0' && !bytes.ContainsAny(number, "eE") {
		return append(dst, number...)
	}
	var buffer [40]byte
	d := decimalOf(buffer[:0], number)
	switch d.sign {
	case 0:
		d.digits = append(buffer[:0], '0')
	case -1:
		dst = append(dst, '-')
	}
	switch whole := len(d.digits) - d.scale; {
	case d.scale == 0:
		return append(dst, d.digits...)
	case d.scale > 0 && whole > 0:
		return append(append(append(dst, d.digits[:whole]...), '.'), d.digits[whole:]...)
	case d.scale > 0 && whole > -6:
		return append(append(dst, "0.00000"[:2-whole]...), d.digits...)
	default:
		if dst = append(dst, d.digits[0]); len(d.digits) > 1 {
			dst = append(append(dst, '.'), d.digits[1:]...)
		}
		if dst = append(dst, 'E'); whole > 1 {
			dst = append(dst, '+')
		}
		return strconv.AppendInt(dst, int64(whole-1), 10)
	}
}

var isoEncoder = newEncoder(settings{iso: true}, types.Type{})

// AppendScalar writes a row that is neither NULL nor nested, as Flink's SQL functions spell it.
func AppendScalar(dst []byte, v *vec.Vector, row int) []byte {
	switch v.Type.Kind {
	case types.Char, types.VarChar:
		return AppendString(dst, v.Bytes(row))
	case types.Decimal:
		return value.AppendScientific(dst, value.DecimalAt(v, row), v.Type.Scale)
	case types.Float:
		return appendDouble(dst, float64(vec.Values[float32](v)[row]))
	case types.Double:
		return appendDouble(dst, vec.Values[float64](v)[row])
	default:
		return isoEncoder.appendScalar(dst, v, row)
	}
}

func appendDouble(dst []byte, f float64) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return appendFloating(dst, f, value.AppendDouble)
	}
	var buffer [32]byte
	return AppendNumber(dst, value.AppendDouble(buffer[:0], f))
}
