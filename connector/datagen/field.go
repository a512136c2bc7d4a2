package datagen

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A generator makes the values of a field. Workers share it.
type generator struct {
	// fill puts a run's values in an empty vector, whose type may lack some of the nested fields.
	fill func(dst *vec.Vector, r run)
	// bytes is the most that one value takes.
	bytes float64
}

// A field is a column or a part of one. A fault in its options is recorded there.
type field struct {
	options connector.Options
	path    string
	typ     types.Type
}

func (f field) part(name string, t types.Type) field {
	return field{f.options.Under(name + "."), f.path + "." + name, t}
}

// number returns an option that is a finite number, or fallback.
func (f field) number(key string, fallback float64) float64 {
	text, ok := f.options.Lookup(key)
	if !ok {
		return fallback
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		f.options.Fail(key, "must be a number, not '%s'", text)
		return fallback
	}
	return x
}

// integer returns an option that is a whole number from least to most, or fallback.
func (f field) integer(key string, fallback, least, most int64) int64 {
	n := f.options.Int(key, fallback)
	if n < least || n > most {
		f.options.Fail(key, "must be from %d to %d for %s", least, most, f.typ.Nullable())
		return fallback
	}
	return n
}

// wholeRange returns the whole numbers that the field's type holds exactly.
func (f field) wholeRange() (least, most int64) {
	switch t := f.typ; {
	case t.Kind == types.Float:
		most = 1 << 24
	case t.Kind == types.Double:
		most = 1 << 53
	case t.Kind == types.Decimal && t.Precision-t.Scale <= types.MaxShortDecimalPrecision:
		most = value.Pow10[t.Precision-t.Scale] - 1
	case t.IsString() && t.Precision <= types.MaxShortDecimalPrecision:
		return 1 - value.Pow10[t.Precision-1], value.Pow10[t.Precision] - 1
	case t.IsInteger() || t.IsInterval():
		most = math.MaxInt64 >> (64 - 8*vec.Width(t))
		return -most - 1, most
	default:
		return math.MinInt64, math.MaxInt64
	}
	return -most, most
}

// sequence returns the generator of start, start+1, ..., and how many values it has.
func (f field) sequence() (g generator, start, count int64) {
	t := f.typ
	if !t.IsNumeric() && !t.IsString() && (!t.IsBinary() || t.Precision < 8) {
		f.options.Fail("kind", "cannot be 'sequence' for %s; a sequence is of numbers, strings or 8 bytes", t.Nullable())
	}
	least, most := f.wholeRange()
	f.options.Required("start")
	f.options.Required("end")
	start = f.integer("start", 0, least, most)
	end := f.integer("end", start, start, most)
	count = int64(min(uint64(end-start), endless-1)) + 1
	return generator{bytes: 24, fill: func(dst *vec.Vector, r run) {
		for i := range r.n {
			appendWhole(dst, start+r.Offset(i))
		}
	}}, start, count
}

// appendWhole adds a whole number that dst's type can hold.
func appendWhole(dst *vec.Vector, n int64) {
	switch t := &dst.Type; t.Kind {
	case types.TinyInt:
		vec.Append(dst, int8(n))
	case types.SmallInt:
		vec.Append(dst, int16(n))
	case types.Int:
		vec.Append(dst, int32(n))
	case types.Float:
		vec.Append(dst, float32(n))
	case types.Double:
		vec.Append(dst, float64(n))
	case types.Decimal:
		unscaled, _ := value.Rescale(value.Widen(n), 0, t.Precision, t.Scale)
		value.AddDecimalRow(dst, unscaled)
	case types.Char, types.VarChar:
		dst.Data = strconv.AppendInt(dst.Data, n, 10)
		dst.EndBytes()
	case types.Binary, types.VarBinary:
		dst.Data = binary.BigEndian.AppendUint64(dst.Data, uint64(n))
		dst.EndBytes()
	default:
		vec.Append(dst, n)
	}
}
