package avro

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errBoolean   = errors.New("a boolean is neither 0 nor 1; the record was written with another schema")
	errSymbol    = errors.New("the enum has no such symbol")
	errNewSymbol = errors.New("the symbol is not in the enum of the table's schema, which has no default")
	errTime      = errors.New("the time is not within a day")
	errTimestamp = errors.New("the timestamp is out of the column's range; is its unit the one that the schema states?")
	errDate      = errors.New("the date is not within the years 0 to 9999")
	errNoDigits  = errors.New("the decimal has no bytes")
)

// SQL's years 0 to 9999, in days since 1970.
const (
	firstDay   = -719528
	endDay     = 2932897
	daySeconds = 24 * 60 * 60
)

// scalar returns the step that reads w as t, or nil if it cannot be.
func (r rules) scalar(w *node, t types.Type) step {
	isText := w.Type == "string" || w.Type == "bytes"
	switch {
	case t.Kind == types.Boolean && w.Type == "boolean":
		return readBoolean(r.strict)
	case t.Kind == types.BigInt && w.Type == "long":
		return func(c *cursor, v *vec.Vector) { vec.Append(v, c.long()) }
	case t.IsInteger() && w.isInteger():
		return readInteger(w.Type == "long", r.strict)
	case t.Kind == types.Float && w.Type != "double":
		return readFloating[float32](w)
	case t.Kind == types.Double:
		return readFloating[float64](w)
	case t.IsString() && isText && (w.LogicalType != "decimal" || !r.strict):
		return readText(!r.strict)
	case t.IsBinary() && isText:
		return func(c *cursor, v *vec.Vector) { v.AppendBytes(c.bytes()) }
	case t.IsBinary() && w.Type == "fixed":
		return func(c *cursor, v *vec.Vector) { v.AppendBytes(c.take(w.Size)) }
	case t.Kind == types.Decimal && w.holdsDecimal():
		return r.readDecimal(w, t)
	case t.Kind == types.Date && w.holdsDate():
		return readDate(r.strict)
	case t.Kind == types.Time && w.perSecond("time") > 0:
		return readTime(w.perSecond("time"), t)
	case t.IsTimestamp() && r.timestampUnit(w, t) > 0:
		return readTimestamp(r.timestampUnit(w, t), t, r.strict)
	}
	return nil
}

func (n *node) isPlainString() bool { return n.Type == "string" && n.LogicalType != "decimal" }

func (n *node) holdsDecimal() bool {
	return (n.Type == "bytes" || n.Type == "fixed") && (n.LogicalType == "decimal" || n.LogicalType == "")
}

func (n *node) holdsDate() bool {
	return n.Type == "int" && (n.logical() == "date" || n.logical() == "")
}

// timestampUnit returns the units in a second of a timestamp that is stored as n, or 0 if it cannot be.
func (r rules) timestampUnit(n *node, t types.Type) int64 {
	unit := n.perSecond("timestamp")
	switch {
	case t.Kind == types.TimestampLTZ && strings.HasPrefix(n.logical(), "local-"):
		return 0
	case unit > 0 && !r.strict && (!r.legacy || t.Kind == types.Timestamp && t.Precision <= 3):
		// Where Flink takes the column at all, it counts milliseconds whatever the schema says.
		return 1e3
	}
	return unit
}

func readBoolean(strict bool) step {
	return func(c *cursor, v *vec.Vector) {
		if b := c.take(1); b == nil || b[0] > 1 && strict {
			c.fail(errBoolean)
		} else {
			vec.Append(v, b[0] == 1)
		}
	}
}

func readInteger(long, strict bool) step {
	return func(c *cursor, v *vec.Vector) {
		n := c.long()
		if !long && int64(int32(n)) != n {
			c.fail(errVarint)
		} else if !rowwise.AppendInteger(v, n) && (strict || long) {
			c.fail(rowwise.ErrRange)
		}
	}
}

func readFloating[T float32 | float64](w *node) step {
	switch w.Type {
	case "int", "long":
		return func(c *cursor, v *vec.Vector) { vec.Append(v, T(c.long())) }
	case "float":
		return func(c *cursor, v *vec.Vector) {
			if b := c.take(4); b != nil {
				vec.Append(v, T(math.Float32frombits(binary.LittleEndian.Uint32(b))))
			}
		}
	case "double":
		return func(c *cursor, v *vec.Vector) {
			if b := c.take(8); b != nil {
				vec.Append(v, T(math.Float64frombits(binary.LittleEndian.Uint64(b))))
			}
		}
	}
	return nil
}

func readText(repair bool) step {
	return func(c *cursor, v *vec.Vector) {
		if !rowwise.AppendText(v, c.bytes(), repair) {
			c.fail(rowwise.ErrUTF8)
		}
	}
}

func readEnum(w, reader *node) step {
	// A symbol is "" if the reader has nothing for it.
	symbols := slices.Clone(w.Symbols)
	for i, symbol := range symbols {
		if reader != nil && !slices.Contains(reader.Symbols, symbol) {
			symbols[i] = reader.EnumDefault
		}
	}
	return func(c *cursor, v *vec.Vector) {
		switch index := c.long(); {
		case uint64(index) >= uint64(len(symbols)):
			c.fail(errSymbol)
		case symbols[index] == "":
			c.fail(errNewSymbol)
		case !c.rows.Spend(len(symbols[index])):
			c.fail(rowwise.ErrNoRoom)
		default:
			v.AppendString(symbols[index])
		}
	}
}

func (r rules) readDecimal(w *node, t types.Type) step {
	// Flink takes the digits at the column's scale, whatever the writer's.
	scale, fixed, short := t.Scale, w.Type == "fixed", !t.IsLongDecimal()
	if r.strict && w.LogicalType == "decimal" {
		scale = w.Scale
	}
	if scale > types.MaxDecimalPrecision {
		return nil
	}
	return func(c *cursor, v *vec.Vector) {
		var digits []byte
		if fixed {
			digits = c.take(w.Size)
		} else {
			digits = c.bytes()
		}
		if len(digits) == 0 {
			c.fail(errNoDigits)
			return
		}
		n, ok := twosComplement(digits)
		if small := int64(n.LowBits()); short && scale == t.Scale && len(digits) <= 8 &&
			small < value.Pow10[t.Precision] && small > -value.Pow10[t.Precision] {
			vec.Append(v, small)
			return
		}
		switch n, fits := value.Rescale(n, scale, t.Precision, t.Scale); {
		case ok && fits:
			value.AddDecimalRow(v, n)
		case r.strict || t.NotNull:
			c.fail(rowwise.ErrRange)
		default:
			v.AppendNull()
		}
	}
}

// twosComplement reads a big-endian number, and reports whether it fits.
func twosComplement(digits []byte) (vec.Int128, bool) {
	high := int64(int8(digits[0])) >> 7
	low := uint64(high)
	for _, b := range digits {
		if high>>55 != high>>63 {
			return vec.Int128{}, false
		}
		high, low = high<<8|int64(low>>56), low<<8|uint64(b)
	}
	return decimal128.New(high, low), true
}

func readDate(strict bool) step {
	return func(c *cursor, v *vec.Vector) {
		days := c.int()
		if strict && (days < firstDay || days >= endDay) {
			c.fail(errDate)
		}
		vec.Append(v, int32(days))
	}
}

// microsOf returns the function that turns a count of some unit into microseconds. It drops the
// digits past t's precision but, as Flink does, never milliseconds.
func microsOf(perSecond int64, t types.Type) func(int64) int64 {
	kept := min(perSecond, 1e6, value.Pow10[max(3, t.Precision)])
	divisor, factor := perSecond/kept, 1e6/kept
	if divisor == 1 {
		return func(n int64) int64 { return n * factor }
	}
	return func(n int64) int64 { return value.FloorDiv(n, divisor) * factor }
}

func readTime(perSecond int64, t types.Type) step {
	return readMicros(microsOf(perSecond, t), 0, daySeconds*perSecond-1, errTime)
}

func readTimestamp(perSecond int64, t types.Type, strict bool) step {
	most := math.MaxInt64 / max(1, 1e6/perSecond)
	// Rounding down must not pass the least number that there is.
	least := -most + perSecond
	if t.IsLongTimestamp() && perSecond == 1e9 {
		least = math.MinInt64
	}
	if strict && perSecond < 1e9 {
		least, most = max(least, firstDay*daySeconds*perSecond), min(most, endDay*daySeconds*perSecond-1)
	}
	if !t.IsLongTimestamp() {
		return readMicros(microsOf(perSecond, t), least, most, errTimestamp)
	}
	return func(c *cursor, v *vec.Vector) {
		if n := c.long(); n < least || n > most {
			c.fail(errTimestamp)
		} else {
			nanos := value.FloorMod(n, perSecond) * (1e9 / perSecond)
			value.AddTimeRow(v, value.FloorDiv(n, perSecond), value.TruncateNanos(nanos, t.Precision))
		}
	}
}

func readMicros(micros func(int64) int64, least, most int64, outside error) step {
	return func(c *cursor, v *vec.Vector) {
		if n := c.long(); n < least || n > most {
			c.fail(outside)
		} else {
			vec.Append(v, micros(n))
		}
	}
}
