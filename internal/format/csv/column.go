package csv

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errNull     = errors.New("the value is empty or the null literal, but the column is NOT NULL")
	errBase64   = errors.New("the value is not in Base64")
	errPadded   = errors.New("the value has spaces around it")
	errJavaDate = errors.New("the value is not a date such as 2024-01-31")
)

// A column is a field that the query reads, or a part of one.
type column struct {
	name string
	typ  types.Type
	// position is the field's place in its record or row, and arity the parts that a ROW is declared with.
	position, arity int
	parser          *scalar.Parser
	minute          scalar.Minute
	children        []*column
}

// newColumns returns the fields of read, which is a part of the nested type declared.
func newColumns(declared, read types.Type, rules scalar.Rules) (columns []*column) {
	for _, field := range read.Fields {
		position := max(declared.FieldIndex(field.Name), 0)
		whole, ownRules := declared.Fields[position].Type, rules
		if field.Type.Kind == types.Time {
			ownRules.Strict = true // Flink's csv reads a time without seconds, unlike its json
		}
		columns = append(columns, &column{
			name: field.Name, typ: field.Type, position: position, arity: len(whole.Fields),
			parser: scalar.NewParser(field.Type, ownRules), children: newColumns(whole, field.Type, rules),
		})
	}
	return columns
}

// appendValue adds a field's value to v. After an error, v may hold a part of it.
func (d *decoder) appendValue(c *column, v *vec.Vector, text []byte) error {
	if d.hasNullLiteral && string(text) == d.nullLiteral && d.takesNullLiteral(c) {
		return d.appendNull(c, v)
	}
	if d.appendUsual(c, v, text) {
		return nil
	}
	row := v.Len()
	err := d.appendOther(c, v, text)
	if err != nil && d.ignoreErrors && (!c.typ.NotNull || !d.strict) {
		v.Truncate(row)
		v.AppendNull()
		d.ignored++
		return nil
	}
	return err
}

// takesNullLiteral reports whether the literal stands for a whole value. Flink looks for it only
// among the parts of an array or row.
func (d *decoder) takesNullLiteral(c *column) bool {
	return c.typ.Kind < types.Array || d.strict && c.typ.Kind == types.Row && c.arity > 1
}

func (d *decoder) appendNull(c *column, v *vec.Vector) error {
	if c.typ.NotNull && d.strict {
		return errNull
	}
	v.AppendNull()
	return nil
}

func (d *decoder) appendMissing(c *column, v *vec.Vector) error {
	if d.ignoreErrors {
		d.ignored++
	}
	return d.appendNull(c, v)
}

// appendUsual adds a value that has its type's usual spelling, and reports whether it has.
func (d *decoder) appendUsual(c *column, v *vec.Vector, text []byte) bool {
	switch c.typ.Kind {
	case types.Char, types.VarChar:
		if d.validText {
			v.AppendBytes(text)
		}
		return d.validText
	case types.Boolean:
		isTrue := string(text) == "true"
		return appendIf(v, isTrue, isTrue || string(text) == "false")
	case types.Int:
		n, scale, ok := plainNumber(text)
		return appendIf(v, int32(n), ok && scale == 0 && int64(int32(n)) == n)
	case types.BigInt:
		n, scale, ok := plainNumber(text)
		return appendIf(v, n, ok && scale == 0)
	case types.Double:
		// Both numbers are exact as doubles, so the division rounds once.
		n, scale, ok := plainNumber(text)
		return appendIf(v, float64(n)/float64(value.Pow10[scale]), ok && max(n, -n) < 1<<53 && (n != 0 || text[0] != '-'))
	case types.Decimal:
		n, scale, ok := plainNumber(text)
		if !ok || c.typ.Precision > types.MaxShortDecimalPrecision {
			return false
		}
		n, ok = value.RescaleShort(n, scale, c.typ.Precision, c.typ.Scale)
		return appendIf(v, n, ok)
	case types.Date:
		days, err := c.parser.Date(text)
		return appendIf(v, days, err == nil && (d.strict || days >= 0 && len(text) == len(time.DateOnly)))
	case types.Timestamp, types.TimestampLTZ:
		seconds, nanos, err := c.parser.Timestamp(text)
		if c.typ.Precision > types.MaxShortTimestampPrecision {
			return appendIf(v, value.JoinLong(seconds, nanos), err == nil)
		}
		return appendIf(v, value.JoinMicros(seconds, nanos), err == nil)
	default:
		return false
	}
}

func appendIf[T vec.Fixed](v *vec.Vector, value T, ok bool) bool {
	if ok {
		vec.Append(v, value)
	}
	return ok
}

// plainNumber reads up to 18 digits, with an optional minus and a point among them, as n / 10^scale.
func plainNumber(text []byte) (n int64, scale int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 18 {
		return 0, 0, false
	}
	for i, c := range text {
		if c-'0' <= 9 {
			n = n*10 + int64(c-'0')
		} else if c == '.' && scale == 0 && i+1 < len(text) {
			scale = len(text) - i - 1
		} else {
			return 0, 0, false
		}
	}
	if negative {
		n = -n
	}
	return n, scale, true
}

func (d *decoder) appendOther(c *column, v *vec.Vector, text []byte) error {
	trimmed := value.TrimControls(text)
	switch kind := c.typ.Kind; {
	case c.typ.IsString():
	case c.typ.IsBinary():
		return d.appendBase64(v, trimmed)
	case kind == types.Array:
		return d.appendArray(c, v, text, len(trimmed) == 0)
	case len(trimmed) == 0 && (d.strict || kind == types.Row):
		return d.appendNull(c, v)
	case kind == types.Row:
		return d.appendRow(c, v, text)
	case kind == types.Date:
		return d.appendDate(c, v, text)
	case d.strict:
	case c.typ.IsTimestamp():
		text = trimmed
	case len(trimmed) < len(text) && (kind == types.Decimal || kind == types.Time):
		return errPadded
	}
	err := c.parser.Append(v, text)
	if err == nil && !d.strict && c.typ.Kind == types.Time {
		micros := &vec.Values[int64](v)[v.Len()-1]
		*micros -= *micros % 1e6 // Flink drops the fraction
	}
	return err
}

func (d *decoder) appendBase64(v *vec.Vector, text []byte) error {
	encoding := base64.StdEncoding
	if d.strict && len(text)%4 != 0 {
		encoding = base64.RawStdEncoding
	}
	data, err := encoding.AppendDecode(v.Data, text)
	if err != nil {
		return errBase64
	}
	v.Data = data
	v.EndBytes()
	return nil
}

func (d *decoder) appendArray(c *column, v *vec.Vector, text []byte, empty bool) error {
	for more := !empty; more; {
		var element []byte
		element, text, more = bytes.Cut(text, d.elementDelimiter)
		if err := d.appendValue(c.children[0], v.Children[0], element); err != nil {
			return fmt.Errorf("in an element: %w", err)
		}
	}
	v.EndCollection()
	return nil
}

func (d *decoder) appendRow(c *column, v *vec.Vector, text []byte) (err error) {
	count := bytes.Count(text, d.elementDelimiter) + 1
	if !d.ignoreErrors && (count < c.arity || count > c.arity && d.strict) {
		return fmt.Errorf("the value has %d parts between the 'csv.array-element-delimiter' %q, but the type has %d", count, d.elementDelimiter, c.arity)
	}
	position := 0
	for i, child := range c.children {
		var part []byte
		for ; position <= child.position; position++ {
			part, text, _ = bytes.Cut(text, d.elementDelimiter)
		}
		if child.position < count {
			err = d.appendValue(child, v.Children[i], part)
		} else {
			err = d.appendMissing(child, v.Children[i])
		}
		if err != nil {
			return fmt.Errorf("in %s: %w", types.QuoteName(child.name), err)
		}
	}
	v.EndRows(1)
	return nil
}

// appendDate reads yyyy-M-d as java.sql.Date does. Unless strict, a day that does not exist runs on.
func (d *decoder) appendDate(c *column, v *vec.Vector, text []byte) error {
	yearText, rest, _ := strings.Cut(string(text), "-")
	monthText, dayText, _ := strings.Cut(rest, "-")
	year, yearErr := strconv.Atoi(yearText)
	month, _ := strconv.Atoi(monthText)
	day, _ := strconv.Atoi(dayText)
	read := yearErr == nil && len(yearText) == 4 && len(monthText) <= 2 && len(dayText) <= 2 && month >= 1 && month <= 12 && day >= 1 && day <= 31
	switch {
	case d.strict && (!read || !value.ValidDate(year, month, day)):
		return c.parser.Append(v, text)
	case d.strict:
	case !read, year < 1582 && year%4 == 0 && month == 2 && day == 29 && !value.ValidDate(year, month, day): // a Julian leap day
		return errJavaDate
	case year == 1582 && month == int(time.October) && day > 4 && day < 15:
		day += 10 // the days that the Gregorian calendar skipped
	case year == 0:
		year = 1
	}
	vec.Append(v, int32(value.Days(year, month, day)))
	return nil
}
