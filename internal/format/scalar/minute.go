package scalar

import (
	"encoding/binary"
	"math/bits"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

// Where things are in 2006-01-02 15:04:05.000.
const (
	atHour     = 11
	atSeconds  = 17
	atFraction = 20
)

// WindowSize is the length of a Window.
const WindowSize = 32

// A Window is a timestamp's text and whatever follows it.
type Window = [WindowSize]byte

// A Minute remembers a timestamp that was parsed in full. In a stream the next is likely to differ
// only in its seconds and their fraction.
type Minute struct {
	// head is the text up to the minutes, and start what that stands for, in microseconds.
	head  [16]byte
	start int64
	// precision is the most digits in a fraction, and zulu is 1 if a Z follows it.
	precision, zulu int
}

// secondsOf reads :ss or :ss.fff as microseconds. The end is 0 for anything else.
func secondsOf(text *Window, precision int) (micros int64, end int) {
	tens, ones := text[atSeconds]-'0', text[atSeconds+1]-'0'
	if text[atSeconds-1] != ':' || tens > 5 || ones > 9 {
		return 0, 0
	}
	if micros = int64(tens*10+ones) * 1e6; text[atFraction-1] != '.' {
		return micros, atFraction - 1
	}
	word := binary.LittleEndian.Uint64(text[atFraction:])
	digits := bits.TrailingZeros64(NonDigits(word)) >> 3
	if digits == 0 || digits > precision {
		return 0, 0
	}
	return micros + int64(JoinDigits(word, digits))*value.Pow10[6-digits], atFraction + digits
}

// Read returns the time that text starts with, and its length. The caller checks that the value ends there.
func (m *Minute) Read(text *Window) (micros int64, length int, ok bool) {
	if [16]byte(text[:]) != m.head || m.head[0] == 0 {
		return 0, 0, false
	}
	micros, end := secondsOf(text, m.precision)
	return m.start + micros, end + m.zulu, end > 0 && (m.zulu == 0 || text[end] == 'Z')
}

// Learn takes text of some length that stands for micros in t, unless digits were dropped or a zone had a say.
func (m *Minute) Learn(text *Window, length int, micros int64, t *types.Type) {
	if length <= atSeconds || text[4] != '-' || string(text[atHour:atHour+2]) == "24" {
		return
	}
	precision, zulu := min(t.Precision, 6), 0
	seconds, end := secondsOf(text, precision)
	if text[end] == 'Z' {
		zulu = 1
	}
	if end+zulu == length && (zulu == 1 || t.Kind != types.TimestampLTZ) {
		*m = Minute{[16]byte(text[:]), micros - seconds, precision, zulu}
	}
}
