package json

import "github.com/frazil-dev/frazil/internal/value"

// Where things are in 2006-01-02 15:04:05.000.
const (
	atHour     = 11
	atSeconds  = 17
	atFraction = 20
)

// A minute remembers a timestamp that was parsed in full. In a stream the next is likely to differ
// only in its seconds and their fraction.
type minute struct {
	// head is the text up to the minutes, and start what that stands for, in microseconds.
	head  [2]uint64
	start int64
	// digits is the length of the fraction, and zulu is 1 if a Z follows it.
	digits, zulu int
}

// secondsAt reads :ss or :ss.fff of the text at i, as microseconds. The end is failed for anything else.
func (in input) secondsAt(i int) (micros int64, digits, end int) {
	tens, ones := in.at(i+atSeconds)-'0', in.at(i+atSeconds+1)-'0'
	if in.at(i+atSeconds-1) != ':' || tens > 5 || ones > 9 {
		return 0, 0, failed
	}
	if micros = int64(tens*10+ones) * 1e6; in.at(i+atFraction-1) != '.' {
		return micros, 0, i + atFraction - 1
	}
	fraction, end := in.digits(i+atFraction, 0)
	if digits = end - i - atFraction; digits == 0 || digits > 6 {
		return 0, 0, failed
	}
	return micros + int64(fraction)*value.Pow10[6-digits], digits, end
}

// read returns the time whose text starts at i, and the end of its string, or failed.
func (m *minute) read(in input, i int) (micros int64, end int) {
	if in.word(i) != m.head[0] || in.word(i+8) != m.head[1] || m.head[0] == 0 {
		return 0, failed
	}
	micros, digits, end := in.secondsAt(i)
	if end == failed || digits != m.digits || m.zulu == 1 && in.at(end) != 'Z' || in.at(end+m.zulu) != '"' {
		return 0, failed
	}
	return m.start + micros, end + m.zulu + 1
}

// learn takes text that stands for micros, unless digits were dropped or a zone had a say.
func (m *minute) learn(in input, from, to int, micros int64, precision int, zoned bool) {
	if to-from <= atSeconds || in.at(from+4) != '-' || string(in.bytes(from+atHour, from+atHour+2)) == "24" {
		return
	}
	seconds, digits, end := in.secondsAt(from)
	if zulu := bit(in.at(to-1) == 'Z'); end+zulu == to && digits <= precision && (zulu == 1 || !zoned) {
		*m = minute{[2]uint64{in.word(from), in.word(from + 8)}, micros - seconds, digits, zulu}
	}
}
