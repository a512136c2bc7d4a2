package json

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/frazil-dev/frazil/internal/value"
)

// readAsText reads a value that is no string into a string column, as JSON text.
func (d *decoder) readAsText(c *column, row, i int) int {
	end := d.skip(i, c.depth)
	if end == failed {
		return failed
	}
	data, text := c.data[:c.size], d.in.bytes(i, end)
	switch {
	case text[0] == '{' || text[0] == '[':
		data, end = d.respell(data, c, i)
	case d.tree && text[0] <= '9':
		data = d.respellNumber(data, text, "")
	default:
		data = append(data, text...)
	}
	c.endBytes(row, data)
	return end
}

// respell adds the well-formed value at i to dst as Flink writes it back: without white space,
// with the last of any repeated key, and with its own escapes and numbers.
func (d *decoder) respell(dst []byte, c *column, i int) ([]byte, int) {
	switch first := d.in.at(i); {
	case first == '{':
		return d.respellObject(dst, c, i)
	case first == '[':
		dst = append(dst, '[')
		i, more := d.enter(i, ']')
		for more {
			dst, i = d.respell(dst, c, i)
			if i, more = d.next(i, ']'); more {
				dst = append(dst, ',')
			}
		}
		return append(dst, ']'), i
	case first == '"':
		if end := d.in.plainEnd(i + 1); d.in.at(end) == '"' && !hasControl(d.in.bytes(i, end)) {
			return append(dst, d.in.bytes(i, end+1)...), end + 1
		}
		text, end := d.textAt(c, i)
		return appendQuoted(dst, text, false), end
	case first <= '9':
		end := d.skipNumber(i)
		return d.respellNumber(dst, d.in.bytes(i, end), `"`), end
	}
	end := d.skip(i, 0)
	return append(dst, d.in.bytes(i, end)...), end
}

func (d *decoder) respellObject(dst []byte, c *column, i int) ([]byte, int) {
	dst = append(dst, '{')
	// Each member leaves three marks in dst: its start, the end of its key, and its end.
	start, base := len(dst), len(d.marks)
	i, more := d.enter(i, '}')
	for more {
		member := len(dst)
		dst, i = d.respell(dst, c, i)
		keyEnd := len(dst)
		if i = d.pastColon(i); i != failed {
			dst, i = d.respell(append(dst, ':'), c, i)
		}
		d.marks = append(d.marks, member, keyEnd, len(dst))
		if i, more = d.next(i, '}'); more {
			dst = append(dst, ',')
		}
	}
	marks := d.marks[base:]
	d.marks = d.marks[:base]
	kept := d.repeats.LastOfEach(len(marks)/3, func(n int) []byte { return dst[marks[3*n]:marks[3*n+1]] })
	if kept != nil {
		members := slices.Clone(dst[start:])
		dst = dst[:start]
		for _, n := range kept {
			dst = append(append(dst, members[marks[3*n]-start:marks[3*n+2]-start]...), ',')
		}
		dst = dst[:len(dst)-1]
	}
	return append(dst, '}'), i
}

// respellNumber keeps an integer, and passes any other number through a double. If strict, it also
// keeps a number that the double would change.
func (d *decoder) respellNumber(dst, text []byte, quote string) []byte {
	if isInteger(text) {
		if string(text) == "-0" {
			return append(dst, '0')
		}
		return append(dst, text...)
	}
	if d.bigDecimals {
		return appendStripped(dst, text)
	}
	f, err := strconv.ParseFloat(string(text), 64)
	switch {
	case d.strict && (err != nil || len(text) > 17 && significantDigits(text) > 17 || f == 0 && significantDigits(text) > 0):
		return append(dst, text...)
	case math.IsInf(f, 0):
		return append(value.AppendDouble(append(dst, quote...), f), quote...)
	}
	return value.AppendDouble(dst, f)
}

// appendStripped adds a JSON number as Java spells a BigDecimal without trailing zeros: 100.0 is
// 1E+2. A number of more than 38 digits is kept as it is.
func appendStripped(dst, text []byte) []byte {
	mantissa, exponent := text, int64(0)
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		mantissa = text[:at]
		exponent, _ = strconv.ParseInt(string(text[at+1:]), 10, 32)
	}
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	start := len(dst)
	dst = append(append(dst, whole...), fraction...)
	digits := bytes.TrimRight(dst[start:], "0")
	if len(bytes.Trim(digits, "-")) == 0 {
		return append(dst[:start], '0')
	}
	unscaled, err := value.ParseDecimal(digits, 38, 0)
	if err != nil {
		return append(dst[:start], text...)
	}
	return value.AppendScientific(dst[:start], unscaled, len(digits)-len(whole)-int(exponent))
}

func hasControl(text []byte) bool {
	return slices.ContainsFunc(text, func(c byte) bool { return c < ' ' })
}

// isInteger reports whether a JSON number has neither point nor exponent.
func isInteger(number []byte) bool {
	return !slices.ContainsFunc(number, func(c byte) bool { return c == '.' || c > '9' })
}

func significantDigits(number []byte) int {
	if exponent := bytes.IndexAny(number, "eE"); exponent >= 0 {
		number = number[:exponent]
	}
	number = bytes.Trim(number, "-0.")
	return len(number) - bytes.Count(number, []byte("."))
}
