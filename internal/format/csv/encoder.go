package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// maxUnquoted is the length of the longest text that Flink writes without quotes, in UTF-16 units.
const maxUnquoted = 24

var (
	errNeedsQuotes = errors.New("the value holds the delimiter or a line ending, and 'csv.disable-quote-character' leaves no way to write it; " +
		"allow quotes, or set 'csv.escape-character'")
	errInElement = errors.New("an element holds the 'csv.array-element-delimiter', and would be read as two; choose another delimiter")
)

type encoder struct {
	settings
	row      types.Type
	spelling scalar.Spelling
	// Flink quotes text that has the special character, or any below leastSafe.
	special, leastSafe rune
	text               []byte
}

func newEncoder(s settings, row types.Type) *encoder {
	first := func(character []byte) rune { return bytes.Runes(append(slices.Clip(character), '\\'))[0] }
	return &encoder{
		settings: s, row: row, spelling: scalar.Spelling{PlainDecimals: s.plainDecimals},
		special: first(s.escape), leastSafe: max(first(s.delimiter), first(s.quote), '\r') + 1,
	}
}

// Append implements format.Encoder.
func (e *encoder) Append(dst []byte, b *vec.Batch, row int) (_ []byte, err error) {
	start := len(dst)
	for i, v := range b.Columns {
		if i > 0 {
			dst = append(dst, e.delimiter...)
		}
		if dst, err = e.appendField(dst, v, row, i == 0); err != nil {
			return dst, fmt.Errorf("column %s: %w", types.QuoteName(e.row.Fields[i].Name), err)
		}
	}
	if len(dst) == start && e.strict {
		dst = append(append(dst, e.quote...), e.quote...) // a blank line would be skipped
	}
	return dst, nil
}

func (e *encoder) appendField(dst []byte, v *vec.Vector, row int, first bool) (_ []byte, err error) {
	var text []byte
	switch kind := v.Type.Kind; {
	case v.IsNull(row) || kind == types.Null:
		return append(dst, e.nullLiteral...), nil
	case v.Type.IsString():
		text = v.Bytes(row)
	case kind >= types.Array:
		if text, err = e.joinParts(v, row); err != nil {
			return dst, err
		}
	default:
		e.text = e.spelling.Append(e.text[:0], v, row)
		if text = e.text; (kind <= types.Decimal || v.Type.IsInterval()) && !bytes.Contains(text, e.delimiter) {
			return append(dst, text...), nil
		}
	}
	comment := first && e.comments && len(text) > 0 && (text[0] == '#' || text[0] == ' ')
	switch {
	case len(e.quote) > 0 && (comment || e.needsQuotes(text)):
		return e.appendQuoted(dst, text), nil
	case len(e.quote) == 0 && e.strict:
		return e.appendEscaped(dst, text, comment)
	}
	return append(dst, text...), nil
}

// joinParts returns the text of an array or row, which is good until the next field.
func (e *encoder) joinParts(v *vec.Vector, row int) ([]byte, error) {
	from, to := 0, len(v.Children)
	if v.Type.Kind == types.Array {
		from, to = v.Span(row)
	}
	e.text = e.text[:0]
	for i := from; i < to; i++ {
		if i > from {
			e.text = append(e.text, e.elementDelimiter...)
		}
		part, at, start := v.Children[0], i, len(e.text)
		if v.Type.Kind == types.Row {
			part, at = v.Children[i], row
		}
		if part.IsNull(at) || part.Type.Kind == types.Null {
			e.text = append(e.text, e.nullLiteral...)
		} else if e.text = e.spelling.Append(e.text, part, at); e.strict && bytes.Contains(e.text[start:], e.elementDelimiter) {
			return nil, errInElement
		}
	}
	return e.text, nil
}

func (e *encoder) needsQuotes(text []byte) bool {
	for units := 0; len(text) > 0; {
		r, size := utf8.DecodeRune(text)
		if units += utf16.RuneLen(r); r < e.leastSafe || r == e.special || units > maxUnquoted {
			return true
		}
		text = text[size:]
	}
	return false
}

func (e *encoder) appendQuoted(dst, text []byte) []byte {
	dst = append(dst, e.quote...)
	quotes, escapes, done := newFinder(e.quote, text), newFinder(e.escape, text), 0
	for {
		at, doubled := quotes.next(text, done), e.quote
		if escape := escapes.next(text, done); escape < at {
			at, doubled = escape, e.escape
		}
		if dst = append(dst, text[done:at]...); at == len(text) {
			return append(dst, e.quote...)
		}
		dst, done = append(append(dst, doubled...), doubled...), at+len(doubled)
	}
}

// appendEscaped writes text where there are no quotes, so that it reads back as one field.
func (e *encoder) appendEscaped(dst, text []byte, comment bool) ([]byte, error) {
	for i, c := range text {
		if c == '\n' || c == '\r' || startsWith(text[i:], e.delimiter) || startsWith(text[i:], e.escape) || comment && i == 0 {
			if dst = append(dst, e.escape...); len(e.escape) == 0 {
				return dst, errNeedsQuotes
			}
			if letter := bytes.IndexByte(escapedBytes, c); letter >= 0 {
				c = escapeLetters[letter]
			}
		}
		dst = append(dst, c)
	}
	return dst, nil
}
