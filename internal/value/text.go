package value

import (
	"encoding/hex"
	"strconv"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// AppendText appends a row of any vector as CAST to STRING spells it, and a NULL as NULL.
// A TIMESTAMP_LTZ is shown in the given zone.
func AppendText(dst []byte, v *vec.Vector, row int, zone *TimeZone) []byte {
	return speller{zone: zone}.append(dst, v, row)
}

// AppendDisplay is AppendText for people, as Flink's shell prints: binary values appear as x'cafe'.
func AppendDisplay(dst []byte, v *vec.Vector, row int, zone *TimeZone) []byte {
	return speller{zone: zone, hexBinary: true}.append(dst, v, row)
}

type speller struct {
	zone      *TimeZone
	hexBinary bool
}

func (s speller) append(dst []byte, v *vec.Vector, row int) []byte {
	if v.IsNull(row) {
		return append(dst, "NULL"...)
	}
	switch t := &v.Type; t.Kind {
	case types.Null:
		return append(dst, "NULL"...)
	case types.Boolean:
		if vec.Values[bool](v)[row] {
			return append(dst, "TRUE"...)
		}
		return append(dst, "FALSE"...)
	case types.TinyInt, types.SmallInt, types.Int, types.BigInt:
		return strconv.AppendInt(dst, IntAt(v, row), 10)
	case types.Float:
		return AppendFloat(dst, vec.Values[float32](v)[row])
	case types.Double:
		return AppendDouble(dst, vec.Values[float64](v)[row])
	case types.Decimal:
		return AppendDecimal(dst, DecimalAt(v, row), t.Scale)
	case types.Char, types.VarChar, types.Binary, types.VarBinary:
		if s.hexBinary && t.IsBinary() {
			return append(hex.AppendEncode(append(dst, "x'"...), v.Bytes(row)), '\'')
		}
		return append(dst, v.Bytes(row)...)
	case types.Date:
		return AppendDate(dst, int(vec.Values[int32](v)[row]))
	case types.Time:
		seconds, nanos := TimeAt(v, row)
		return AppendFraction(AppendTime(dst, int(seconds)), TruncateNanos(nanos, t.Precision), 0)
	case types.Timestamp, types.TimestampLTZ:
		seconds, nanos := TimeAt(v, row)
		if t.Kind == types.TimestampLTZ {
			seconds = s.zone.Wall(seconds)
		}
		return AppendFraction(AppendTimestamp(dst, seconds, ' '), nanos, t.Precision)
	case types.IntervalYearMonth:
		return appendMonths(dst, vec.Values[int32](v)[row])
	case types.IntervalDayTime:
		return appendDuration(dst, vec.Values[int64](v)[row])
	case types.Row:
		dst = append(dst, '(')
		for i, field := range v.Children {
			dst = s.append(appendComma(dst, i > 0), field, row)
		}
		return append(dst, ')')
	default:
		return s.appendCollection(dst, v, row)
	}
}

func (s speller) appendCollection(dst []byte, v *vec.Vector, row int) []byte {
	brackets := "{}"
	if v.Type.Kind == types.Array {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	from, to := v.Span(row)
	for i := from; i < to; i++ {
		dst = s.append(appendComma(dst, i > from), v.Children[0], i)
		if v.Type.Kind != types.Array {
			dst = s.append(append(dst, '='), v.Children[1], i)
		}
	}
	return append(dst, brackets[1])
}

func appendComma(dst []byte, wanted bool) []byte {
	if wanted {
		return append(dst, ", "...)
	}
	return dst
}

// IntAt returns a row of a vector that is held as integers of up to 64 bits.
func IntAt(v *vec.Vector, row int) int64 {
	switch v.Type.Kind {
	case types.TinyInt:
		return int64(vec.Values[int8](v)[row])
	case types.SmallInt:
		return int64(vec.Values[int16](v)[row])
	case types.Int, types.Date, types.IntervalYearMonth:
		return int64(vec.Values[int32](v)[row])
	default:
		return vec.Values[int64](v)[row]
	}
}
