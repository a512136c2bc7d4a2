package json

import (
	"errors"
	"math"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var errNullKey = errors.New("a map has a NULL key, which JSON cannot hold; set 'map-null-key.mode' to 'DROP' or 'LITERAL'")

type encoder struct {
	settings
	row      types.Type
	repeats  rowwise.Repeats
	literal  []byte
	spelling scalar.Spelling
}

func newEncoder(s settings, row types.Type) *encoder {
	spelling := scalar.Spelling{ISO: s.iso, PlainDecimals: s.plainDecimals, WholeTimes: !s.strict}
	return &encoder{settings: s, row: row, spelling: spelling, literal: []byte(s.nullKeyLiteral)}
}

// Append implements format.Encoder.
func (e *encoder) Append(dst []byte, b *vec.Batch, row int) ([]byte, error) {
	return e.appendRow(dst, e.row.Fields, b.Columns, row)
}

func (e *encoder) appendRow(dst []byte, fields []types.Field, columns []*vec.Vector, row int) (_ []byte, err error) {
	dst = append(dst, '{')
	for i := 0; i < len(fields) && err == nil; i++ {
		if e.omitNulls && columns[i].IsNull(row) {
			continue
		}
		dst = append(appendQuoted(dst, []byte(fields[i].Name), true), ':')
		dst, err = e.appendValue(dst, &fields[i].Type, columns[i], row)
		dst = append(dst, ',')
	}
	return CloseWith(dst, '}'), err
}

// CloseWith ends an object or array whose items each have a comma after them.
func CloseWith(dst []byte, closer byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, closer)
}

func (e *encoder) appendValue(dst []byte, t *types.Type, v *vec.Vector, row int) (_ []byte, err error) {
	switch {
	case v.IsNull(row) || t.Kind == types.Null:
		return append(dst, "null"...), nil
	case t.Kind == types.Row:
		return e.appendRow(dst, t.Fields, v.Children, row)
	case t.Kind == types.Array:
		dst = append(dst, '[')
		for i, end := v.Span(row); i < end && err == nil; i++ {
			dst, err = e.appendValue(dst, &t.Fields[0].Type, v.Children[0], i)
			dst = append(dst, ',')
		}
		return CloseWith(dst, ']'), err
	case t.IsCollection():
		return e.appendMap(dst, t, v, row)
	}
	return e.appendScalar(dst, v, row), nil
}

func (e *encoder) appendMap(dst []byte, t *types.Type, v *vec.Vector, row int) (_ []byte, err error) {
	keys := v.Children[0]
	first, end := v.Span(row)
	keyAt := func(n int) []byte {
		if keys.IsNull(first + n) {
			return e.literal
		}
		return keys.Bytes(first + n)
	}
	count := end - first
	var kept []int
	if e.nullKeyMode == "LITERAL" && first < len(keys.Nulls) {
		// The literal may equal a real key.
		if kept = e.repeats.LastOfEach(count, keyAt); kept != nil {
			count = len(kept)
		}
	}
	dst = append(dst, '{')
	for i := 0; i < count && err == nil; i++ {
		n := i
		if kept != nil {
			n = kept[i]
		}
		if keys.IsNull(first+n) && e.nullKeyMode == "FAIL" {
			return dst, errNullKey
		} else if keys.IsNull(first+n) && e.nullKeyMode == "DROP" {
			continue
		}
		dst = append(appendQuoted(dst, keyAt(n), true), ':')
		dst, err = e.appendValue(dst, &t.Fields[1].Type, v.Children[1], first+n)
		dst = append(dst, ',')
	}
	return CloseWith(dst, '}'), err
}

func (e *encoder) appendScalar(dst []byte, v *vec.Vector, row int) []byte {
	switch v.Type.Kind {
	case types.Char, types.VarChar:
		return appendQuoted(dst, v.Bytes(row), true)
	case types.Float:
		return appendFloating(dst, vec.Values[float32](v)[row], value.AppendFloat)
	case types.Double:
		return appendFloating(dst, vec.Values[float64](v)[row], value.AppendDouble)
	case types.Binary, types.VarBinary, types.Date, types.Time, types.Timestamp, types.TimestampLTZ:
		return append(e.spelling.Append(append(dst, '"'), v, row), '"')
	default:
		return e.spelling.Append(dst, v, row)
	}
}

// appendFloating quotes NaN and the infinities, which JSON has no number for.
func appendFloating[T float32 | float64](dst []byte, f T, spell func([]byte, T) []byte) []byte {
	if math.IsNaN(float64(f)) || math.IsInf(float64(f), 0) {
		return append(spell(append(dst, '"'), f), '"')
	}
	return spell(dst, f)
}

// escapes gives the letter that follows a backslash for an ASCII byte, or 0.
var escapes = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// appendQuoted writes a JSON string. With pairs, a character beyond U+FFFF becomes two escapes, as
// in the records that Flink writes.
func appendQuoted(dst, text []byte, pairs bool) []byte {
	dst = append(dst, '"')
	done := 0
	for i := 0; i < len(text); {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(text[i:])
		}
		invalid := r == utf8.RuneError && size == 1
		if r >= ' ' && r != '"' && r != '\\' && (r <= math.MaxUint16 || !pairs) && !invalid {
			i += size
			continue
		}
		switch dst = append(dst, text[done:i]...); {
		case invalid:
			dst = utf8.AppendRune(dst, r)
		case r > math.MaxUint16:
			high, low := utf16.EncodeRune(r)
			dst = appendCodeUnit(appendCodeUnit(dst, high), low)
		case escapes[r] != 0:
			dst = append(dst, '\\', escapes[r])
		default:
			dst = appendCodeUnit(dst, r)
		}
		i += size
		done = i
	}
	return append(append(dst, text[done:]...), '"')
}

func appendCodeUnit(dst []byte, r rune) []byte {
	const hex = "0123456789ABCDEF"
	return append(dst, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}
