// Package value holds the scalar routines that formats, casts and functions share: calendar and
// time zone arithmetic, decimal arithmetic, and values to and from text as Flink spells them.
//
// Functions named Append add to dst and return it. Ordinary values cost no allocation, and
// everything is safe for concurrent use.
package value

import "errors"

// The ways in which text can fail to be a value. Neither quotes the text.
var (
	ErrSyntax = errors.New("the text is not a valid value")
	ErrRange  = errors.New("the value is out of range")
)

// SecondsPerDay is the length of a day on a wall clock.
const SecondsPerDay = 86400

// The calendar repeats every 400 years. Counting years from March puts the leap day last.
const (
	daysPerEra   = 146097
	daysToEpoch  = 719468 // from 0000-03-01
	monthsInYear = 12
)

// FloorDiv divides by a positive number, rounding down.
func FloorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// FloorMod returns the remainder of FloorDiv, which is never negative.
func FloorMod(a, b int64) int64 {
	if a%b < 0 {
		return a%b + b
	}
	return a % b
}

// Days returns the days from 1970-01-01 to a Gregorian date. The month is 1 to 12; a day past the
// month's end runs on into the next.
func Days(year, month, day int) int {
	if month -= 3; month < 0 {
		year, month = year-1, month+monthsInYear
	}
	era := int(FloorDiv(int64(year), 400))
	y := year - era*400
	return era*daysPerEra + y*365 + y/4 - y/100 + (153*month+2)/5 + day - 1 - daysToEpoch
}

// Civil is the inverse of Days.
func Civil(days int) (year, month, day int) {
	era := int(FloorDiv(int64(days+daysToEpoch), daysPerEra))
	d := uint32(days + daysToEpoch - era*daysPerEra)
	y := (d - d/1460 + d/36524 - d/146096) / 365
	d -= y*365 + y/4 - y/100
	m := (5*d + 2) / 153
	year, month, day = era*400+int(y), int(m)+3, int(d-(153*m+2)/5)+1
	if month > monthsInYear {
		return year + 1, month - monthsInYear, day
	}
	return year, month, day
}

// DaysInMonth returns the length of a month, which is 1 to 12.
func DaysInMonth(year, month int) int {
	if month != 2 {
		return 30 + (month+month>>3)&1
	}
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return 28
}

// ValidDate reports whether the calendar has such a day.
func ValidDate(year, month, day int) bool {
	return month >= 1 && month <= monthsInYear && day >= 1 && day <= DaysInMonth(year, month)
}

// AddMonths moves a date by whole months, stopping at the end of a shorter month.
func AddMonths(days, months int) int {
	year, month, day := Civil(days)
	total := int64(year*monthsInYear + month - 1 + months)
	year, month = int(FloorDiv(total, monthsInYear)), int(FloorMod(total, monthsInYear))+1
	return Days(year, month, min(day, DaysInMonth(year, month)))
}
