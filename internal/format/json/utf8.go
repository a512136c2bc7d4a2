package json

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// The states of a machine that checks UTF-8. Each is the position of a six-bit field in utf8Steps.
const (
	broken = 6 * iota
	between
	needOne
	needTwo
	needThree
	afterE0
	afterED
	afterF0
	afterF4
)

// utf8Steps gives, for each byte, the next state from every state, so that a step is one shift.
// The ranges are those of table 3-7 in the Unicode standard.
var utf8Steps = func() (steps [256]uint64) {
	for _, rule := range []struct{ from, low, high, to int }{
		{between, 0x00, 0x7f, between}, {between, 0xc2, 0xdf, needOne},
		{between, 0xe0, 0xe0, afterE0}, {between, 0xe1, 0xec, needTwo},
		{between, 0xed, 0xed, afterED}, {between, 0xee, 0xef, needTwo},
		{between, 0xf0, 0xf0, afterF0}, {between, 0xf1, 0xf3, needThree}, {between, 0xf4, 0xf4, afterF4},
		{needOne, 0x80, 0xbf, between}, {needTwo, 0x80, 0xbf, needOne}, {needThree, 0x80, 0xbf, needTwo},
		{afterE0, 0xa0, 0xbf, needOne}, {afterED, 0x80, 0x9f, needOne},
		{afterF0, 0x90, 0xbf, needTwo}, {afterF4, 0x80, 0x8f, needTwo},
	} {
		for c := rule.low; c <= rule.high; c++ {
			steps[c] |= uint64(rule.to) << rule.from
		}
	}
	return steps
}()

// validUTF8 is utf8.Valid without a branch for each character, which makes it several times faster
// on text that mixes scripts with spaces.
func validUTF8(text []byte) bool {
	state := uint64(between)
	for ; len(text) >= 8; text = text[8:] {
		if binary.LittleEndian.Uint64(text)&highBits|(state&63^between) == 0 {
			continue
		}
		state = utf8Steps[text[0]] >> (state & 63)
		state = utf8Steps[text[1]] >> (state & 63)
		state = utf8Steps[text[2]] >> (state & 63)
		state = utf8Steps[text[3]] >> (state & 63)
		state = utf8Steps[text[4]] >> (state & 63)
		state = utf8Steps[text[5]] >> (state & 63)
		state = utf8Steps[text[6]] >> (state & 63)
		state = utf8Steps[text[7]] >> (state & 63)
	}
	for _, c := range text {
		state = utf8Steps[c] >> (state & 63)
	}
	return state&63 == between
}

// repairUTF8 adds text to dst as Flink reads it. Flink checks only the shape of each sequence, so
// it takes overlong forms and encoded surrogates; a surrogate without its partner becomes '?'.
func repairUTF8(dst, text []byte) (_ []byte, ok bool) {
	for len(text) > 0 {
		r, size := looseRune(text)
		if size == 0 {
			return dst, false
		}
		if text = text[size:]; !utf8.ValidRune(r) {
			low, size := looseRune(text)
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				r, size = '?', 0
			}
			text = text[size:]
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, true
}

// looseRune decodes a sequence that has the shape of UTF-8. The size is 0 if there is none.
func looseRune(text []byte) (r rune, size int) {
	if len(text) == 0 {
		return 0, 0
	}
	switch size = bits.LeadingZeros8(^text[0]); {
	case size == 0:
		return rune(text[0]), 1
	case size == 1 || size > 4 || size > len(text):
		return 0, 0
	}
	r = rune(text[0] & (0x7f >> size))
	for _, c := range text[1:size] {
		if c&0xc0 != 0x80 {
			return 0, 0
		}
		r = r<<6 | rune(c&0x3f)
	}
	return r, size
}
