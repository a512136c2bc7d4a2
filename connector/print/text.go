package print

import (
	"strconv"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Flink's print sink shows the Java objects that stand for values, which are not always spelt as
// CAST to STRING spells them.

func appendRow(dst []byte, kind vec.RowKind, columns []*vec.Vector, row int) []byte {
	return appendList(append(dst, kind.String()...), "[]", 0, len(columns), func(dst []byte, i int) []byte {
		return appendValue(dst, columns[i], row)
	})
}

func appendList(dst []byte, brackets string, from, to int, item func([]byte, int) []byte) []byte {
	dst = append(dst, brackets[0])
	for i := from; i < to; i++ {
		if i > from {
			dst = append(dst, ", "...)
		}
		dst = item(dst, i)
	}
	return append(dst, brackets[1])
}

func appendValue(dst []byte, v *vec.Vector, row int) []byte {
	if v.IsNull(row) || v.Type.Kind == types.Null {
		return append(dst, "null"...)
	}
	switch v.Type.Kind {
	case types.Boolean:
		return strconv.AppendBool(dst, vec.Values[bool](v)[row])
	case types.Binary, types.VarBinary:
		data := v.Bytes(row)
		return appendList(dst, "[]", 0, len(data), func(dst []byte, i int) []byte {
			return strconv.AppendInt(dst, int64(int8(data[i])), 10)
		})
	case types.Decimal:
		return value.AppendScientific(dst, value.DecimalAt(v, row), v.Type.Scale)
	case types.Time, types.Timestamp, types.TimestampLTZ:
		return appendTime(dst, v, row)
	case types.IntervalYearMonth:
		return appendPeriod(dst, value.IntAt(v, row))
	case types.IntervalDayTime:
		return appendDuration(dst, value.IntAt(v, row))
	case types.Array:
		from, to := v.Span(row)
		return appendList(dst, "[]", from, to, func(dst []byte, i int) []byte { return appendValue(dst, v.Children[0], i) })
	case types.Map, types.Multiset:
		from, to := v.Span(row)
		return appendList(dst, "{}", from, to, func(dst []byte, i int) []byte {
			return appendValue(append(appendValue(dst, v.Children[0], i), '='), v.Children[1], i)
		})
	case types.Row:
		return appendRow(dst, vec.Insert, v.Children, row)
	default:
		return value.AppendText(dst, v, row, value.UTC)
	}
}

// appendTime spells a LocalTime, LocalDateTime or Instant. Only the last shows seconds that are zero.
func appendTime(dst []byte, v *vec.Vector, row int) []byte {
	t := &v.Type
	seconds, nanos := value.TimeAt(v, row)
	if t.Kind == types.Time {
		dst = value.AppendTime(dst, int(seconds))
	} else {
		dst = value.AppendTimestamp(dst, seconds, 'T')
	}
	digits := 0
	for value.TruncateNanos(nanos, digits) != nanos {
		digits += 3
	}
	switch dst = value.AppendFraction(dst, nanos, digits); {
	case t.Kind == types.TimestampLTZ:
		return append(dst, 'Z')
	case seconds%60 == 0 && nanos == 0:
		return dst[:len(dst)-len(":00")]
	}
	return dst
}

func appendPeriod(dst []byte, months int64) []byte {
	if months == 0 {
		return append(dst, "P0D"...)
	}
	return appendPart(append(dst, 'P'), months, 'M')
}

func appendDuration(dst []byte, millis int64) []byte {
	dst = appendPart(appendPart(append(dst, "PT"...), millis/3_600_000, 'H'), millis/60_000%60, 'M')
	rest := millis % 60_000
	if rest == 0 && millis != 0 {
		return dst
	}
	if rest < 0 {
		dst, rest = append(dst, '-'), -rest
	}
	return append(value.AppendFraction(strconv.AppendInt(dst, rest/1000, 10), rest%1000*1e6, 0), 'S')
}

func appendPart(dst []byte, n int64, unit byte) []byte {
	if n == 0 {
		return dst
	}
	return append(strconv.AppendInt(dst, n, 10), unit)
}
