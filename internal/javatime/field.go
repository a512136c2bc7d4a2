package javatime

import (
	"strings"

	"github.com/frazil-dev/frazil/internal/value"
)

// A field is a number that follows from a date and time.
type field uint8

const (
	none field = iota
	era
	year
	yearOfEra
	weekYear
	quarter
	month
	weekOfYear
	weekOfMonth
	alignedWeek // of the month, counting from its first day
	dayOfAlignedWeek
	dayOfYear
	day
	weekday    // from Sunday, which is 1
	isoWeekday // from Monday, which is 1
	julianDay
	halfDay
	hour
	hourFromOne
	halfDayHour
	clockHour
	minute
	second
	milli
	nano
	milliOfDay
	nanoOfDay
	fieldCount
)

// fieldNames holds a field's short, full and narrow names, each indexed by the field's value.
var fieldNames = map[field][3][]string{
	era:        {{"BC", "AD"}, {"Before Christ", "Anno Domini"}, {"B", "A"}},
	halfDay:    {{"AM", "PM"}, {"AM", "PM"}},
	quarter:    {{"", "Q1", "Q2", "Q3", "Q4"}, {"", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}, {"", "1", "2", "3", "4"}},
	month:      abbreviate("January February March April May June July August September October November December"),
	weekday:    abbreviate("Sunday Monday Tuesday Wednesday Thursday Friday Saturday"),
	isoWeekday: abbreviate("Monday Tuesday Wednesday Thursday Friday Saturday Sunday"),
}

func abbreviate(words string) [3][]string {
	styles := [3][]string{{""}, {""}, {""}}
	for word := range strings.FieldsSeq(words) {
		for style, size := range [...]int{3, len(word), 1} {
			styles[style] = append(styles[style], word[:size])
		}
	}
	return styles
}

// A clock is a reading of a wall clock, taken apart.
type clock struct{ days, year, month, day, seconds, nanos int64 }

func clockAt(wall, nanos int64) clock {
	days := value.FloorDiv(wall, value.SecondsPerDay)
	y, m, d := value.Civil(int(days))
	return clock{days, int64(y), int64(m), int64(d), wall - days*value.SecondsPerDay, nanos}
}

func newYear(year int64) int64 { return int64(value.Days(int(year), 1, 1)) }

// sundayOf returns the start of a day's week. In the US, week 1 is the one that has 1 January.
func sundayOf(days int64) int64 { return days - value.FloorMod(days+4, 7) }

func (c *clock) get(f field) int64 {
	switch f {
	case era:
		return min(max(c.year, 0), 1)
	case year:
		return c.year
	case yearOfEra:
		return max(c.year, 1-c.year)
	case weekYear:
		if sundayOf(c.days)+6 >= newYear(c.year+1) {
			return c.year + 1
		}
		return c.year
	case quarter:
		return (c.month + 2) / 3
	case month:
		return c.month
	case weekOfYear:
		return (c.days-sundayOf(newYear(c.get(weekYear))))/7 + 1
	case weekOfMonth:
		return (c.days-sundayOf(c.days-c.day+1))/7 + 1
	case alignedWeek:
		return (c.day-1)/7 + 1
	case dayOfAlignedWeek:
		return (c.day-1)%7 + 1
	case dayOfYear:
		return c.days - newYear(c.year) + 1
	case day:
		return c.day
	case weekday:
		return c.days - sundayOf(c.days) + 1
	case isoWeekday:
		return value.FloorMod(c.days+3, 7) + 1
	case julianDay:
		return c.days + julianEpoch
	case halfDay:
		return c.seconds / (12 * 3600)
	case hour:
		return c.seconds / 3600
	case hourFromOne:
		return (c.seconds/3600+23)%24 + 1
	case halfDayHour:
		return c.seconds / 3600 % 12
	case clockHour:
		return (c.seconds/3600+11)%12 + 1
	case minute:
		return c.seconds / 60 % 60
	case second:
		return c.seconds % 60
	case milli:
		return c.nanos / 1e6
	case nano:
		return c.nanos
	case milliOfDay:
		return c.seconds*1e3 + c.nanos/1e6
	default:
		return c.seconds*1e9 + c.nanos
	}
}

// julianEpoch is the modified Julian day of 1970-01-01.
const julianEpoch = 40587
