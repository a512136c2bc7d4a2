// Package scalar reads SQL values from the text in records, for every text format.
//
// Without Rules.Strict it accepts what Flink's formats accept, and makes up the values that they
// make up. No error quotes the text.
package scalar

import (
	"bytes"
	"errors"
	"unicode/utf8"
	"unsafe"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// ErrNull is no fault: it says that the text stands for NULL, as a decimal that overflows does in Flink.
var ErrNull = errors.New("the value does not fit, and becomes NULL")

// Faults that a format may also find without a Parser.
var (
	ErrRange = errors.New("the value is out of range for the type")
	ErrUTF8  = errors.New("the text is not valid UTF-8; convert it, such as with: iconv -f WINDOWS-1252 -t UTF-8")
)

var (
	errBoolean = errors.New("the value is neither true nor false; for other spellings, declare the column as STRING and CAST it")
	errType    = errors.New("the type cannot be read from text")
)

// Rules say how text is understood.
type Rules struct {
	// Strict is format.Schema.Strict.
	Strict bool
	// ISO selects ISO 8601 timestamps over SQL's. With Strict both are read.
	ISO bool
	// Zone is the session's time zone. Nil means UTC.
	Zone *value.TimeZone
}

// A Parser reads values of one type. It is safe for concurrent use.
type Parser struct {
	rules Rules
	typ   types.Type
}

// NewParser returns a parser for values of t.
func NewParser(t types.Type, rules Rules) *Parser {
	return &Parser{rules: rules, typ: t}
}

// Append adds the value of text to v, or adds nothing and fails. Strings and bytes are taken as they are.
func (p *Parser) Append(v *vec.Vector, text []byte) error {
	if p.typ.IsString() && !utf8.Valid(text) {
		return ErrUTF8
	}
	if p.typ.IsString() || p.typ.IsBinary() {
		v.AppendBytes(text)
		return nil
	}
	row := v.Len()
	v.AppendNull()
	err := p.Store(v.Data, row, text)
	switch {
	case err == nil:
		v.Nulls = v.Nulls[:row]
	case errors.Is(err, ErrNull) && !p.typ.NotNull:
		return nil
	default:
		v.Truncate(row)
	}
	return err
}

// Store sets one row of data, the Data of a fixed-width vector, to the value of text.
func (p *Parser) Store(data []byte, row int, text []byte) (err error) {
	switch p.typ.Kind {
	case types.Null:
		return ErrNull
	case types.Boolean:
		*Slot[bool](data, row), err = p.boolean(value.TrimControls(text))
	case types.TinyInt:
		*Slot[int8](data, row), err = integer[int8](value.TrimControls(text), p.rules.Strict)
	case types.SmallInt:
		*Slot[int16](data, row), err = integer[int16](value.TrimControls(text), p.rules.Strict)
	case types.Int, types.IntervalYearMonth:
		*Slot[int32](data, row), err = integer[int32](value.TrimControls(text), p.rules.Strict)
	case types.BigInt, types.IntervalDayTime:
		*Slot[int64](data, row), err = integer[int64](value.TrimControls(text), p.rules.Strict)
	case types.Float:
		*Slot[float32](data, row), err = float[float32](text, p.rules.Strict)
	case types.Double:
		*Slot[float64](data, row), err = float[float64](text, p.rules.Strict)
	case types.Decimal:
		return p.decimal(data, row, value.TrimControls(text))
	case types.Date:
		*Slot[int32](data, row), err = p.Date(text)
	case types.Time:
		*Slot[int64](data, row), err = p.time(text)
	case types.Timestamp, types.TimestampLTZ:
		seconds, nanos, err := p.Timestamp(text)
		if p.typ.IsLongTimestamp() {
			*Slot[vec.Int128](data, row) = value.JoinLong(seconds, nanos)
		} else {
			*Slot[int64](data, row) = value.JoinMicros(seconds, nanos)
		}
		return err
	default:
		return errType
	}
	return err
}

// Slot returns the place of a row in the Data of a fixed-width vector.
func Slot[T vec.Fixed](data []byte, row int) *T {
	var zero T
	return (*T)(unsafe.Pointer(&data[row*int(unsafe.Sizeof(zero))]))
}

func (p *Parser) boolean(text []byte) (bool, error) {
	isTrue := bytes.EqualFold(text, []byte("true"))
	if p.rules.Strict && !isTrue && !bytes.EqualFold(text, []byte("false")) {
		return false, errBoolean
	}
	return isTrue, nil
}
