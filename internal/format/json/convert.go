package json

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math"
	"strconv"

	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errNull      = errors.New("the value is null, but the column is NOT NULL")
	errBase64    = errors.New("the value is not a string in Base64")
	errNotObject = errors.New("the value is not a JSON object")
	errNotArray  = errors.New("the value is not a JSON array")
	errNested    = errors.New("the value is a JSON object or array; declare the column as ROW, MAP, ARRAY or STRING")
)

// refuse records that well-formed JSON is no value for c.
func (d *decoder) refuse(c *column, cause error) int {
	d.fault = fault{cause: cause, column: c}
	return failed
}

// forgive follows the failure of a reader that began at i. Under ignore-parse-errors it leaves
// NULL in place of a value that was refused, and returns the value's end.
func (d *decoder) forgive(c *column, row, i int) int {
	if !d.ignoreErrors || d.fault.column == nil || c.typ.NotNull {
		return failed
	}
	c.discard(row, row)
	d.ignored++
	return d.skip(i, c.depth)
}

func readBoolean(d *decoder, c *column, row, i int) int {
	// No branch depends on which of the two it is: false has an odd second letter, and true an even one.
	word := d.in.word(i)
	isFalse := word >> 8 & 1
	if word&(1<<((32+8*isFalse)&63)-1) != wordTrue+isFalse*(wordFalse-wordTrue) {
		return readOther(d, c, row, i)
	}
	c.data[row], c.nulls[row] = byte(isFalse^1), false
	return i + 4 + int(isFalse)
}

func readTimestamp(d *decoder, c *column, row, i int) int {
	if in := d.in; in.at(i) == '"' {
		if micros, length, ok := c.minute.Read(in.window(i + 1)); ok && in.at(i+1+length) == '"' {
			*scalar.Slot[int64](c.data, row), c.nulls[row] = micros, false
			return i + length + 2
		}
		end := in.plainEnd(i + 1)
		if seconds, nanos, err := c.parser.Timestamp(in.bytes(i+1, end)); err == nil && in.at(end) == '"' {
			if c.nulls[row] = false; c.width == 8 {
				micros := value.JoinMicros(seconds, nanos)
				*scalar.Slot[int64](c.data, row) = micros
				c.minute.Learn(in.window(i+1), end-i-1, micros, &c.typ)
			} else {
				*scalar.Slot[vec.Int128](c.data, row) = value.JoinLong(seconds, nanos)
			}
			return end + 1
		}
	}
	return readOther(d, c, row, i)
}

func readDate(d *decoder, c *column, row, i int) int {
	// A date that parses has no quote or backslash, so this is all of the string.
	if in, end := d.in, i+len(`"2006-01-02`); in.at(i) == '"' && in.at(end) == '"' {
		if days, err := c.parser.Date(in.bytes(i+1, end)); err == nil {
			*scalar.Slot[int32](c.data, row), c.nulls[row] = days, false
			return end + 1
		}
	}
	return readOther(d, c, row, i)
}

// readOther is the reader for whatever a column's own reader does not expect: null, white space,
// a value of another kind, or a fault.
func readOther(d *decoder, c *column, row, i int) int {
	in := d.in
	switch {
	case in.isNull(i):
		return d.leaveNull(c, i+4, errNull)
	case isSpace(in.at(i)):
		return c.read(d, c, row, in.pastSpace(i))
	case c.typ.IsString():
		return d.readAsText(c, row, i)
	}
	var text []byte
	var end int
	quoted := in.at(i) == '"'
	if quoted {
		text, end = d.textAt(c, i)
	} else if end = d.skip(i, c.depth); end != failed {
		text = in.bytes(i, end)
	}
	if end == failed {
		return failed
	}
	err := d.convert(c, row, text, quoted)
	switch {
	case err == nil:
		c.nulls[row] = false
		return end
	case errors.Is(err, scalar.ErrNull):
		return d.leaveNull(c, end, scalar.ErrRange)
	}
	return d.refuse(c, err)
}

func (d *decoder) leaveNull(c *column, end int, otherwise error) int {
	if c.typ.NotNull {
		return d.refuse(c, otherwise)
	}
	return end
}

// convert stores the text of a string, or else a whole JSON value, in a column that is no string.
func (d *decoder) convert(c *column, row int, text []byte, quoted bool) error {
	lenientTree := d.tree && !d.strict
	switch kind := c.typ.Kind; {
	case kind == types.Array:
		return errNotArray
	case c.typ.IsCollection() && lenientTree:
		c.endRow(row, c.size)
		return nil
	case kind > types.Array:
		return errNotObject
	case c.typ.IsBinary() && quoted:
		return d.storeBase64(c, row, text)
	case c.typ.IsBinary() && lenientTree:
		return scalar.ErrNull
	case c.typ.IsBinary():
		return errBase64
	case quoted && d.strict && (kind == types.Date || kind == types.Time):
		text = bytes.TrimSuffix(text, []byte("Z"))
	case quoted || kind == types.Null:
	case text[0] == '{' || text[0] == '[':
		if d.strict || kind != types.Boolean {
			return errNested
		}
	case !d.strict && text[0] <= '9' && !isInteger(text):
		if kind == types.Int || kind == types.BigInt || c.typ.IsInterval() {
			return storeTruncated(c, row, text)
		}
	}
	return c.parser.Store(c.data, row, text)
}

// storeTruncated makes a 32- or 64-bit integer of a fraction as Flink does, by way of a double.
func storeTruncated(c *column, row int, text []byte) error {
	f, err := strconv.ParseFloat(string(text), 64)
	switch {
	case err != nil || math.Abs(f) > 1<<63 || c.width == 4 && (f < math.MinInt32 || f > math.MaxInt32):
		return scalar.ErrRange
	case c.width == 4:
		*scalar.Slot[int32](c.data, row) = int32(f)
	case f == 1<<63:
		*scalar.Slot[int64](c.data, row) = math.MaxInt64
	default:
		*scalar.Slot[int64](c.data, row) = int64(f)
	}
	return nil
}

// storeBase64 also takes white space between groups of four letters, and padding in any group, as
// Flink does. If strict, the last group needs no padding.
func (d *decoder) storeBase64(c *column, row int, text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(c.data[:c.size], text)
	if err != nil {
		data, err = c.data[:c.size], nil
		for text = bytes.TrimSpace(text); len(text) > 0 && err == nil; {
			encoding, size := base64.StdEncoding, min(len(text), 4)
			if size < 4 && d.strict {
				encoding = base64.RawStdEncoding
			}
			data, err = encoding.AppendDecode(data, text[:size])
			text = bytes.TrimSpace(text[size:])
		}
	}
	if err != nil {
		return errBase64
	}
	c.endBytes(row, data)
	return nil
}
