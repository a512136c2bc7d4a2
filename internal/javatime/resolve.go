package javatime

import (
	"math/bits"
	"strings"

	"github.com/frazil-dev/frazil/internal/value"
)

// Parsed is what a text says.
type Parsed struct {
	value.Timestamp
	// Exact says that the result agrees with all of the text. It is false where Java moves 30
	// February, drops an hour that has no AM or PM, or overlooks an offset after the time.
	Exact bool
}

// Parse reads a text, and reports whether Java does. Fields that the pattern lacks are those of
// 1970-01-01 00:00. In the Simple dialect, a year of two digits is at most 80 before thisYear.
func (p *Pattern) Parse(text string, thisYear int) (t Parsed, ok bool) {
	r := reader{pattern: p, rest: text, thisYear: int64(thisYear)}
	r.values[year], r.values[month], r.values[day], r.values[weekOfYear] = 1970, 1, 1, 1
	if !r.read(p.elements) || p.dialect == Formatter && (r.rest != "" || !r.inRange()) {
		return t, false
	}
	days, complete := r.date()
	var extraDay int64
	if r.values[hour] == 24 && r.values[minute]|r.values[second]|r.values[nano] == 0 {
		r.values[hour], extraDay = 0, 1
	}
	seconds, nanos := r.time()
	t.Seconds, t.Nanos = days*value.SecondsPerDay+seconds+value.FloorDiv(nanos, 1e9), value.FloorMod(nanos, 1e9)

	c := clockAt(t.Seconds, t.Nanos)
	t.Exact = r.given>>halfDay == 0 || strings.TrimLeft(r.rest, "0123456789:., \t") == ""
	for given := r.given; given != 0; given &= given - 1 {
		f := field(bits.TrailingZeros32(given))
		if c.get(f) == r.values[f] {
			continue
		}
		if conflicts := f < halfDay && f != day && complete || f >= halfDay && r.has(hour); conflicts && p.dialect == Formatter {
			return t, false
		}
		t.Exact = false
	}
	t.Seconds += extraDay * value.SecondsPerDay
	if t.Offset, t.HasOffset = r.offset, r.hasOffset; r.zone != nil {
		t.Offset = t.Seconds - r.zone.Instant(t.Seconds)
	}
	return t, true
}

// limits gives the values that the Formatter dialect accepts, for the fields that decide a result.
var limits = [fieldCount]struct{ least, most int64 }{
	year: {-999_999_999, 999_999_999}, yearOfEra: {1, 999_999_999}, weekYear: {0, 999_999_999}, month: {1, 12},
	weekOfYear: {1, 53}, dayOfYear: {1, 366}, day: {1, 31}, weekday: {1, 7}, julianDay: {0, 999_999_999},
	hour: {0, 24}, hourFromOne: {0, 24}, halfDayHour: {0, 11}, clockHour: {0, 12}, minute: {0, 59}, second: {0, 59},
	nano: {0, 1e9 - 1}, milliOfDay: {0, value.SecondsPerDay*1e3 - 1}, nanoOfDay: {0, value.SecondsPerDay*1e9 - 1},
}

func (r *reader) inRange() bool {
	for given := r.given; given != 0; given &= given - 1 {
		f := bits.TrailingZeros32(given)
		if limit := limits[f]; limit.most > 0 && (r.values[f] < limit.least || r.values[f] > limit.most) {
			return false
		}
	}
	return true
}

// date returns the days since 1970, and whether the text settles them alone.
func (r *reader) date() (days int64, complete bool) {
	v, simple := &r.values, r.pattern.dialect == Simple
	y, hasYear := v[year], r.has(year) || r.has(yearOfEra)
	if r.has(yearOfEra) {
		if y = v[yearOfEra]; r.has(era) && v[era] == 0 {
			y = 1 - y
		}
	}
	hasWeekday := r.has(weekday) || r.has(isoWeekday)
	afterSunday := max(v[weekday]-1, v[isoWeekday]%7)
	switch {
	case r.has(julianDay):
		return v[julianDay] - julianEpoch, true
	case !hasYear && r.has(weekYear) && (simple || r.has(weekOfYear) && hasWeekday):
		return sundayOf(newYear(v[weekYear])) + (v[weekOfYear]-1)*7 + afterSunday, true
	case r.has(day):
	case r.has(dayOfYear) && (simple || hasYear):
		return newYear(y) + v[dayOfYear] - 1, true
	case r.has(weekOfYear) && simple:
		return sundayOf(newYear(y)) + (v[weekOfYear]-1)*7 + afterSunday, true
	}
	y, m, d := y+value.FloorDiv(v[month]-1, 12), int(value.FloorMod(v[month]-1, 12))+1, int(v[day])
	if !simple {
		d = min(d, value.DaysInMonth(int(y), m))
	}
	days = int64(value.Days(int(y), m, d))
	if simple && hasWeekday && !r.has(day) { // the first such day of the month
		days += value.FloorMod(sundayOf(days)+afterSunday-days, 7)
	}
	return days, hasYear && r.has(month) && r.has(day)
}

// time returns the time of day. In the Simple dialect either part may overflow.
func (r *reader) time() (seconds, nanos int64) {
	v := &r.values
	h := v[hour]
	switch {
	case r.has(nanoOfDay), r.has(milliOfDay):
		return 0, max(v[nanoOfDay], v[milliOfDay]*1e6)
	case r.has(hour):
	case r.has(hourFromOne):
		h = v[hourFromOne] % 24
	case r.has(halfDay) && (r.has(clockHour) || r.has(halfDayHour)), r.pattern.dialect == Simple:
		if h = v[halfDayHour] + v[halfDay]*12; v[clockHour] != 12 {
			h += v[clockHour]
		}
	}
	return h*3600 + v[minute]*60 + v[second], v[nano] + v[milli]*1e6
}
