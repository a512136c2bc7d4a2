package csv

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/frazil-dev/frazil/internal/format"
)

// A finder finds a character in a text, from places that never go back. It searches each byte once.
type finder struct {
	character []byte
	// at is the last place found, which is the text's length if there are no more.
	at int
}

func newFinder(character, text []byte) finder {
	if len(character) == 0 {
		return finder{at: len(text)}
	}
	return finder{character, -1}
}

func (f *finder) next(text []byte, from int) int {
	if f.at < from {
		f.search(text, from)
	}
	return f.at
}

func (f *finder) search(text []byte, from int) {
	if len(f.character) == 1 {
		f.at = indexFrom(text, from, f.character[0])
	} else if i := bytes.Index(text[from:], f.character); i >= 0 {
		f.at = from + i
	} else {
		f.at = len(text)
	}
}

var lineFeed, carriageReturn = []byte("\n"), []byte("\r")

// A scanner finds the ends of the records in a text.
type scanner struct {
	*settings
	text                            []byte
	feeds, returns, quotes, escapes finder
}

// Frame implements format.Framer.
func (s *settings) Frame(spans []format.Span, data []byte, limit int, final bool) []format.Span {
	scan := scanner{
		s, data, newFinder(lineFeed, data), newFinder(carriageReturn, data), newFinder(s.quote, data), newFinder(s.escape, data),
	}
	for start := 0; start < len(data) && len(spans) < limit; {
		end, skipped := scan.record(start)
		next := end + 1
		switch {
		case next < len(data) && data[end] == '\r' && data[next] == '\n':
			next++
		case !final && (end == len(data) || next == len(data) && data[end] == '\r'):
			return spans
		}
		if start = min(next, len(data)); skipped {
			end = format.Skipped
		}
		spans = append(spans, format.Span{End: int32(end), Next: int32(start)})
	}
	return spans
}

// WantsUTF8 implements format.Framer.
func (*settings) WantsUTF8() bool { return true }

func (s *scanner) lineEnd(from int) int {
	if s.feeds.at < from { // lines are too long to gain by indexFrom
		if s.feeds.at = from + bytes.IndexByte(s.text[from:], '\n'); s.feeds.at < from {
			s.feeds.at = len(s.text)
		}
	}
	return min(s.feeds.at, s.returns.next(s.text, from))
}

// record returns the end of the record at start, and whether it is a comment or blank.
func (s *scanner) record(start int) (end int, skipped bool) {
	text := s.text
	end = s.lineEnd(start)
	if s.comments {
		if start = end - len(s.unindent(text[start:end])); start == end || text[start] == '#' {
			return end, true
		}
	}
	if s.strict && text[start] <= ' ' && len(bytes.Trim(text[start:end], " \t")) == 0 && !bytes.Contains(text[start:end], s.delimiter) {
		return end, true
	}
	if s.escapes.next(text, start) >= end && (s.quotes.next(text, start) >= end || s.endsUnquoted(text[start:end])) {
		return end, false
	}
	// plain is where the text begins that holds no escaped character.
	for i, plain := start, start; ; end = s.lineEnd(i) {
		quote, escape := s.quotes.next(text, i), s.escapes.next(text, i)
		switch {
		case end <= min(quote, escape):
			return end, false
		case escape < quote:
			i = min(escape+len(s.escape)+1, len(text))
			plain = i
		case s.startsField(text[plain:quote], plain == start):
			i = s.pastQuoted(quote + len(s.quote))
		default:
			i = quote + len(s.quote)
		}
	}
}

// endsUnquoted reports whether a line without escapes certainly ends outside quotes. It does if its
// last quote follows plain text, since that quote then either closes a field or is plain text too.
func (s *scanner) endsUnquoted(line []byte) bool {
	if len(s.quote) != 1 {
		return false
	}
	quote, last := s.quote[0], -1
	for end := len(line); end >= 8; end -= 8 {
		// In this byte order, the first flag is that of the last quote.
		if flags := zeroBytes(binary.BigEndian.Uint64(line[end-8:end]) ^ uint64(quote)*eachByte); flags != 0 {
			last = end - 1 - bits.TrailingZeros64(flags)>>3
			break
		}
	}
	return last > 0 && line[last-1] != quote && line[last-1] != ' ' && line[last-1] != s.delimiter[len(s.delimiter)-1]
}

// startsField reports whether a field starts after some text, which may be the first of its record.
func (s *scanner) startsField(before []byte, first bool) bool {
	if s.trim && s.delimiter[0] != ' ' {
		before = bytes.TrimRight(before, " ")
	}
	return first && len(before) == 0 || endsWith(before, s.delimiter)
}

// pastQuoted returns the place after the quote that closes a field, or the end of the text.
func (s *scanner) pastQuoted(i int) int {
	for text := s.text; i < len(text); {
		quote, escape := s.quotes.next(text, i), s.escapes.next(text, i)
		if escape < quote {
			i = escape + len(s.escape) + 1
		} else if i = min(quote+len(s.quote), len(text)); startsWith(text[i:], s.quote) {
			i += len(s.quote)
		} else {
			return i
		}
	}
	return len(s.text)
}

// unindent drops the spaces that start a line, as Flink does where comments are allowed.
func (s *settings) unindent(line []byte) []byte {
	if (s.strict || s.trim) && s.delimiter[0] == ' ' {
		return line
	}
	return bytes.TrimLeft(line, " ")
}

// startsWith reports whether text starts with a character. No text starts with the empty one.
func startsWith(text, character []byte) bool {
	return len(text) > 0 && len(character) > 0 && text[0] == character[0] && (len(character) == 1 || bytes.HasPrefix(text, character))
}

func endsWith(text, character []byte) bool {
	return len(text) >= len(character) && startsWith(text[len(text)-len(character):], character)
}
