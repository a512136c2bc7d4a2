package csv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"
)

var (
	errOpenQuote  = errors.New("a quoted field has no closing quote; if quotes are plain text here, set 'csv.disable-quote-character' to 'true'")
	errAfterQuote = errors.New("text follows the closing quote of a field; a quote inside a field is doubled, " +
		"or follows the 'csv.escape-character'")
	errLastEscape = errors.New("the record ends with the escape character")
)

// A splitter cuts records into fields.
type splitter struct {
	settings
	// fields are good until the next split. There are at most maxFields.
	fields    [][]byte
	maxFields int
	// text holds the fields that had escapes or doubled quotes.
	text []byte
}

const eachByte = 0x0101010101010101

// zeroBytes flags the bytes of a word that are zero. Only the first flag is exact.
func zeroBytes(word uint64) uint64 { return (word - eachByte) &^ word & (0x80 * eachByte) }

// indexFrom returns the first place of c in text from i on, or the text's length. Most fields are
// short, so the first words are searched here, which is quicker than a call.
func indexFrom(text []byte, i int, c byte) int {
	for stop := i + 24; i < stop && i+8 <= cap(text); i += 8 {
		word := binary.LittleEndian.Uint64(text[i:i+8]) ^ uint64(c)*eachByte
		if found := zeroBytes(word); found != 0 || i+8 >= len(text) {
			return min(i+bits.TrailingZeros64(found)/8, len(text))
		}
	}
	if at := bytes.IndexByte(text[i:], c); at >= 0 {
		return i + at
	}
	return len(text)
}

// split sets the fields to those of a record.
func (s *splitter) split(record []byte) (err error) {
	if s.comments {
		record = s.unindent(record)
	}
	escapes := len(s.escape) > 0 && bytes.Contains(record, s.escape)
	simple := !escapes && len(s.delimiter) == 1 && !s.trim
	fields, delimiter := s.fields[:0], s.delimiter[0]
	s.text = slices.Grow(s.text[:0], len(record))
	for i := 0; i <= len(record) && len(fields) < s.maxFields && err == nil; i += len(s.delimiter) {
		var field []byte
		if s.trim {
			i = len(record) - len(s.unindent(record[i:]))
		}
		switch start := i; {
		case startsWith(record[i:], s.quote):
			if field, i, err = s.quoted(record, i+len(s.quote), escapes); err == nil && i < len(record) && (!simple || record[i] != delimiter) {
				i, err = s.pastPadding(record, i)
			}
		case simple:
			i = indexFrom(record, i, delimiter)
			field = record[start:i]
		default:
			if field, i, err = s.copyUntil(record, i, s.delimiter); s.trim {
				field = bytes.TrimRight(field, " ")
			}
		}
		fields = append(fields, field)
	}
	s.fields = fields
	return err
}

// quoted returns a quoted field whose text starts at i, and the place after its closing quote.
func (s *splitter) quoted(record []byte, i int, escapes bool) (field []byte, end int, err error) {
	if !escapes && len(s.quote) == 1 {
		if end = indexFrom(record, i, s.quote[0]); end < len(record) && !startsWith(record[end+1:], s.quote) {
			return record[i:end], end + 1, nil
		}
	}
	for start := len(s.text); ; i += len(s.quote) {
		if _, i, err = s.copyUntil(record, i, s.quote); err != nil || i == len(record) {
			return nil, i, errOpenQuote
		}
		if i += len(s.quote); !startsWith(record[i:], s.quote) {
			return s.text[start:], i, nil
		}
		s.text = append(s.text, s.quote...)
	}
}

// copyUntil unescapes a record from i up to a character or the end, and returns that place too.
func (s *splitter) copyUntil(record []byte, i int, stop []byte) (field []byte, end int, err error) {
	start := len(s.text)
	for ; i < len(record) && !startsWith(record[i:], stop); i++ {
		c := record[i]
		if startsWith(record[i:], s.escape) {
			if i += len(s.escape); i == len(record) {
				return nil, i, errLastEscape
			}
			c = record[i]
			if letter := bytes.IndexByte(escapeLetters, c); letter >= 0 {
				c = escapedBytes[letter]
			}
		}
		s.text = append(s.text, c)
	}
	return s.text[start:], i, nil
}

// After the escape character, each of escapeLetters stands for its match in escapedBytes.
var escapeLetters, escapedBytes = []byte("0nrt"), []byte("\x00\n\r\t")

// pastPadding skips the white space between a closing quote and the delimiter.
func (s *splitter) pastPadding(record []byte, i int) (int, error) {
	for ; i < len(record) && !startsWith(record[i:], s.delimiter); i++ {
		if record[i] > ' ' {
			return i, errAfterQuote
		}
	}
	return i, nil
}
