package json

import (
	"encoding/binary"
	"errors"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

var errSurrogate = errors.New("the string has half of a UTF-16 surrogate pair, which is no character")

// unescaped gives the byte that a backslash and one letter stand for, or 0.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// hexValues gives the value of a hexadecimal digit, or -1.
var hexValues = func() (values [256]int8) {
	for c := range values {
		values[c] = -1
	}
	for n := range 16 {
		values["0123456789abcdef"[n]], values["0123456789ABCDEF"[n]] = int8(n), int8(n)
	}
	return values
}()

// codeUnit returns the value of the \uXXXX at i, or a negative number if that is not there.
func (in input) codeUnit(i int) rune {
	word := in.word(i)
	if uint16(word) != '\\'|'u'<<8 {
		return -1
	}
	return rune(hexValues[byte(word>>16)])<<12 | rune(hexValues[byte(word>>24)])<<8 |
		rune(hexValues[byte(word>>32)])<<4 | rune(hexValues[byte(word>>40)])
}

// badEscape records a fault in the escape at i. It is placed at the escape's last byte, which shows
// whether the record was cut short.
func (d *decoder) badEscape(i int) int {
	if d.in.at(i+1) == 'u' {
		return d.malformed(i+5, errEscape)
	}
	return d.malformed(i+1, errEscape)
}

// skipString checks the string that opens at start, and returns its end. As in Flink, a string may
// hold raw control characters.
func (d *decoder) skipString(start int) int {
	in, i := d.in, start+1
	var seen uint64
	for {
		word := in.word(i)
		flags := delimiters(word)
		if flags == 0 {
			seen |= word
			i += 8
			continue
		}
		seen |= word & (flags - 1)
		switch i += firstFlag(flags); {
		case in.at(i) == '"':
			if seen&highBits != 0 && !validUTF8(in.bytes(start+1, i)) {
				if _, ok := repairUTF8(nil, in.bytes(start+1, i)); d.strict || !ok {
					return d.malformed(start, errUTF8)
				}
			}
			return i + 1
		case unescaped[in.at(i+1)] != 0:
			i += 2
		case in.codeUnit(i) >= 0:
			i += 6
		default:
			return d.badEscape(i)
		}
	}
}

// appendString adds the text of the string that opens at start to dst, and returns the string's end.
// A fault in the text is blamed on c.
func (d *decoder) appendString(dst []byte, c *column, start int) ([]byte, int) {
	in, i := d.in, start+1
	first, n := len(dst), len(dst)
	dst = dst[:cap(dst)]
	var seen uint64
	for {
		if n+16 > len(dst) {
			dst = grow(dst, n)
		}
		word := in.word(i)
		binary.LittleEndian.PutUint64(dst[n:n+8], word)
		flags := delimiters(word)
		if flags == 0 {
			seen |= word
			i, n = i+8, n+8
			continue
		}
		seen |= word & (flags - 1)
		i, n = i+firstFlag(flags), n+firstFlag(flags)
		if in.at(i) == '"' {
			break
		}
		if dst[n] = unescaped[in.at(i+1)]; dst[n] != 0 {
			i, n = i+2, n+1
			continue
		}
		r := in.codeUnit(i)
		if r < 0 {
			return dst[:first], d.badEscape(i)
		}
		if i += 6; utf16.IsSurrogate(r) {
			switch r = utf16.DecodeRune(r, in.codeUnit(i)); {
			case r != utf8.RuneError:
				i += 6
			case d.strict && c.wanted:
				return dst[:first], d.refuse(c, errSurrogate)
			default:
				r = '?'
			}
		}
		n += utf8.EncodeRune(dst[n:], r)
	}
	if seen&highBits != 0 && !validUTF8(in.bytes(start+1, i)) {
		repaired, ok := repairUTF8(dst[:first], slices.Clone(dst[first:n]))
		if d.strict || !ok {
			return dst[:first], d.malformed(start, errUTF8)
		}
		return repaired, i + 1
	}
	return dst[:n], i + 1
}

// grow returns a buffer with the first n bytes of b and room for more, at its full length.
func grow(b []byte, n int) []byte {
	b = slices.Grow(b[:n], max(n/2, 256))
	return b[:cap(b)]
}

// textAt returns the text of the string that opens at i, valid until the next call, and its end.
func (d *decoder) textAt(c *column, i int) ([]byte, int) {
	if end := d.in.plainEnd(i + 1); d.in.at(end) == '"' {
		return d.in.bytes(i+1, end), end + 1
	}
	d.text, i = d.appendString(d.text[:0], c, i)
	return d.text, i
}

// readString copies a string two words at a time, for as long as it is plain ASCII.
func readString(d *decoder, c *column, row, start int) int {
	in := d.in
	if in.at(start) != '"' {
		return readOther(d, c, row, start)
	}
	out := unsafe.Pointer(unsafe.SliceData(c.data))
	for i, n := start+1, c.size; n+16 <= len(c.data); i, n = i+16, n+16 {
		*(*[16]byte)(unsafe.Add(out, n)) = *(*[16]byte)(unsafe.Add(in.base, i))
		if first, second := specials(in.word(i)), specials(in.word(i+8)); first|second != 0 {
			length := firstOfTwo(first, second)
			if in.at(i+length) != '"' {
				break
			}
			c.endRow(row, n+length)
			return i + length + 1
		}
	}
	data, end := d.appendString(c.data[:c.size], c, start)
	c.endBytes(row, data)
	return end
}
