package value

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// TrimControls drops spaces and control characters from both ends, as Java's trim does.
func TrimControls(text []byte) []byte {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// ParseBoolean reads text as CAST does: t, true, y, yes, 1, or their opposites, in any case.
func ParseBoolean(text []byte) (bool, error) {
	for i, word := range [...]string{"true", "false", "1", "0", "t", "f", "yes", "no", "y", "n"} {
		if len(word) == len(text) && bytes.EqualFold(text, []byte(word)) {
			return i%2 == 0, nil
		}
	}
	return false, ErrSyntax
}

// ParseInteger reads text as CAST does: it allows spaces around the number, and drops a fraction.
func ParseInteger(text []byte) (int64, error) {
	if len(text) > 0 && (text[0] == ' ' || text[len(text)-1] == ' ') {
		text = bytes.Trim(text, " ")
	}
	text, negative := cutSign(text)
	if len(text) == 0 {
		return 0, ErrSyntax
	}
	var n uint64
	for i, c := range text {
		switch {
		case c-'0' <= 9 && n <= math.MaxInt64/10:
			n = n*10 + uint64(c-'0')
			continue
		case c-'0' <= 9:
			return 0, ErrRange
		case c != '.' || len(bytes.TrimLeft(text[i+1:], "0123456789")) > 0:
			return 0, ErrSyntax
		}
		break
	}
	switch {
	case negative && n <= 1<<63:
		return -int64(n), nil
	case n < 1<<63:
		return int64(n), nil
	}
	return 0, ErrRange
}

// ParseFloating reads a number of 32 or 64 bits as Java's parseDouble does. One that is too large
// gives an infinity and ErrRange.
func ParseFloating(text []byte, size int) (float64, error) {
	text, negative := cutSign(TrimControls(text))
	sign := 1.0
	if negative {
		sign = -1
	}
	switch {
	case string(text) == "NaN":
		return math.NaN(), nil
	case string(text) == "Infinity":
		return math.Inf(int(sign)), nil
	case len(text) == 0 || text[0]-'0' > 9 && text[0] != '.':
		return 0, ErrSyntax
	}
	if suffix := text[len(text)-1] | 0x20; suffix == 'd' || suffix == 'f' {
		text = text[:len(text)-1]
	}
	if slices.ContainsFunc(text, foreignToNumbers) { // strconv would allocate its error
		return 0, ErrSyntax
	}
	f, err := strconv.ParseFloat(view(text), size)
	switch {
	case err == nil:
		return sign * f, nil
	case errors.Is(err, strconv.ErrRange):
		return sign * f, ErrRange
	}
	return 0, ErrSyntax
}

func foreignToNumbers(c byte) bool {
	return c-'0' > 9 && c != '.' && strings.IndexByte("+-eExXpPaAbBcCdDfF", c) < 0
}

// A scanner reads the fields of a date or time, and remembers whether one was wrong.
type scanner struct {
	rest []byte
	bad  bool
}

func (s *scanner) skip(c byte) bool {
	if len(s.rest) == 0 || s.rest[0] != c {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

func (s *scanner) expect(c byte) *scanner {
	s.bad = !s.skip(c) || s.bad
	return s
}

// number reads between least and most digits.
func (s *scanner) number(least, most int) (n int) {
	i := 0
	for ; i < most && i < len(s.rest) && s.rest[i]-'0' <= 9; i++ {
		n = n*10 + int(s.rest[i]-'0')
	}
	s.rest, s.bad = s.rest[i:], s.bad || i < least
	return n
}

// fraction reads a point and up to nine digits, if they are there.
func (s *scanner) fraction() (nanos int64) {
	if !s.skip('.') {
		return 0
	}
	before := len(s.rest)
	n := s.number(0, 9)
	return int64(n) * Pow10[9-before+len(s.rest)]
}

func (s *scanner) finish(valid bool) error {
	switch {
	case s.bad || len(s.rest) > 0:
		return ErrSyntax
	case !valid:
		return ErrRange
	}
	return nil
}

// ParseDate reads y-m-d, y-m or y as CAST does, and ignores what follows a space.
func ParseDate(text []byte) (days int, err error) {
	if i := bytes.IndexByte(text, ' '); i > 0 {
		text = text[:i]
	}
	s := scanner{rest: TrimControls(text)}
	year, month, day := s.number(1, 9), 1, 1
	if s.skip('-') {
		if month = s.number(1, 9); s.skip('-') {
			day = s.number(1, 9)
		}
	}
	return Days(year, month, day), s.finish(year <= 9999 && ValidDate(year, month, day))
}

// ParseTime reads h:m:s.f as CAST does. The later fields may be left out.
func ParseTime(text []byte) (seconds, nanos int64, err error) {
	s := scanner{rest: TrimControls(text)}
	hour, minute, second := s.number(1, 2), 0, 0
	if s.skip(':') {
		if minute = s.number(1, 2); s.skip(':') {
			second, nanos = s.number(1, 2), s.fraction()
		}
	}
	return int64(hour*3600 + minute*60 + second), nanos, s.finish(hour < 24 && minute < 60 && second < 60)
}

// A Timestamp is a reading of a wall clock, with the clock's offset from UTC if that was given.
type Timestamp struct {
	Seconds, Nanos int64
	Offset         int64
	HasOffset      bool
}

// ParseTimestamp reads yyyy-M-d with an optional H:m:s.f, as CAST does. Flink moves a day such as
// 30 February back to the month's end. Strict mode refuses it, and also reads ISO 8601: a T, no
// seconds, and Z or an offset.
func ParseTimestamp(text []byte, strict bool) (t Timestamp, err error) {
	s := scanner{rest: text}
	year, month, day := s.number(4, 4), s.expect('-').number(1, 2), s.expect('-').number(1, 2)
	if !strict && day <= 31 {
		day = min(day, DaysInMonth(year, month))
	}
	valid := ValidDate(year, month, day)
	t.Seconds = int64(Days(year, month, day)) * SecondsPerDay
	if s.skip(' ') || strict && s.skip('T') {
		hour, minute, second := s.number(1, 2), s.expect(':').number(1, 2), 0
		if s.skip(':') {
			second, t.Nanos = s.number(1, 2), s.fraction()
		} else if !strict {
			s.bad = true
		}
		clock := int64(hour*3600 + minute*60 + second)
		valid = valid && minute < 60 && second < 60 && clock*1e9+t.Nanos <= SecondsPerDay*1e9
		t.Seconds += clock
		if strict && len(s.rest) > 0 {
			t.Offset, t.HasOffset = s.offset(), true
		}
	}
	return t, s.finish(valid)
}

// offset reads Z, +hh, +hhmm or +hh:mm.
func (s *scanner) offset() (seconds int64) {
	if s.skip('Z') {
		return 0
	}
	sign := -1
	if !s.skip('-') {
		sign = 1
		s.expect('+')
	}
	hours, minutes := s.number(2, 2), 0
	if s.skip(':') || len(s.rest) > 0 {
		minutes = s.number(2, 2)
	}
	s.bad = s.bad || hours > 18 || minutes > 59
	return int64(sign * (hours*3600 + minutes*60))
}
