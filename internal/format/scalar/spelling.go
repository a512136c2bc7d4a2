package scalar

import (
	"bytes"
	"encoding/base64"
	"strconv"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A Spelling says how values are written as text. The zero value is Flink's default.
type Spelling struct {
	// ISO puts a T in timestamps.
	ISO bool
	// PlainDecimals writes 100.00 and not 1E+2.
	PlainDecimals bool
	// WholeTimes drops the fraction of a second from a TIME.
	WholeTimes bool
}

// Append adds the text of a value that is neither NULL nor nested, with no quotes or escapes.
func (s Spelling) Append(dst []byte, v *vec.Vector, row int) []byte {
	switch t := &v.Type; t.Kind {
	case types.Boolean:
		return strconv.AppendBool(dst, vec.Values[bool](v)[row])
	case types.Float:
		return value.AppendFloat(dst, vec.Values[float32](v)[row])
	case types.Double:
		return value.AppendDouble(dst, vec.Values[float64](v)[row])
	case types.Decimal:
		if s.PlainDecimals {
			return value.AppendDecimal(dst, value.DecimalAt(v, row), t.Scale)
		}
		return appendShortest(dst, value.DecimalAt(v, row), t.Scale)
	case types.Char, types.VarChar:
		return append(dst, v.Bytes(row)...)
	case types.Binary, types.VarBinary:
		return base64.StdEncoding.AppendEncode(dst, v.Bytes(row))
	case types.Date:
		return value.AppendDate(dst, int(vec.Values[int32](v)[row]))
	case types.Time, types.Timestamp, types.TimestampLTZ:
		return s.appendTime(dst, v, row)
	default:
		return strconv.AppendInt(dst, value.IntAt(v, row), 10)
	}
}

func (s Spelling) appendTime(dst []byte, v *vec.Vector, row int) []byte {
	t := &v.Type
	seconds, nanos := value.TimeAt(v, row)
	switch {
	case t.Kind == types.Time && s.WholeTimes:
		return value.AppendTime(dst, int(seconds))
	case t.Kind == types.Time:
		dst = value.AppendTime(dst, int(seconds))
	case s.ISO:
		dst = value.AppendTimestamp(dst, seconds, 'T')
	default:
		dst = value.AppendTimestamp(dst, seconds, ' ')
	}
	if dst = value.AppendFraction(dst, nanos, 0); t.Kind == types.TimestampLTZ {
		dst = append(dst, 'Z')
	}
	return dst
}

// appendShortest writes a decimal without trailing zeros, as Java's BigDecimal does: 1.5, 1.2E+2, 1E-7.
func appendShortest(dst []byte, unscaled vec.Int128, scale int) []byte {
	if unscaled.Sign() == 0 {
		return append(dst, '0')
	}
	digits := value.AppendDecimal(dst, unscaled, 0)[len(dst):]
	zeros := len(digits) - len(bytes.TrimRight(digits, "0"))
	unscaled, _ = value.Rescale(unscaled, zeros, types.MaxDecimalPrecision, 0)
	return value.AppendScientific(dst, unscaled, scale-zeros)
}
