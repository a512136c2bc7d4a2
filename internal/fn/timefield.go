package fn

import (
	"fmt"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

const timeCategory = "Dates and times"

func init() {
	register(timeCategory, Function{
		Name: "EXTRACT", Syntax: "EXTRACT(unit FROM x)",
		Doc: "Returns a field of a date, time, timestamp or interval: MILLENNIUM, CENTURY, DECADE, YEAR, ISOYEAR, " +
			"QUARTER, MONTH, WEEK, DAY, DOY, DOW, ISODOW, HOUR, MINUTE, SECOND, MILLISECOND, MICROSECOND, NANOSECOND " +
			"or EPOCH. A TIMESTAMP_LTZ is read in the session's zone.",
		Examples: []Example{
			{"EXTRACT(DAY FROM DATE '2024-03-05')", "5"}, {"EXTRACT(HOUR FROM TIMESTAMP '1969-12-31 22:00:00')", "22"},
			{"EXTRACT(MONTH FROM INTERVAL '1-05' YEAR TO MONTH)", "5"},
		},
		Overloads: []Overload{{Params: []Param{ASymbol(), hasFields}, Result: bigintType, Bind: func(c *Call) error {
			return bindExtract(c, c.Args[0].Symbol, 1)
		}}},
	},
		shortExtract("YEAR", "YEAR", "the year", "2024"),
		shortExtract("QUARTER", "QUARTER", "the quarter, from 1 to 4", "1"),
		shortExtract("MONTH", "MONTH", "the month, from 1 to 12", "3"),
		shortExtract("WEEK", "WEEK", "the ISO week, from 1 to 53", "10"),
		shortExtract("DAYOFYEAR", "DOY", "the day of the year, from 1 to 366", "65"),
		shortExtract("DAYOFMONTH", "DAY", "the day of the month, from 1 to 31", "5"),
		shortExtract("DAYOFWEEK", "DOW", "the day of the week, from 1 for Sunday to 7", "3"),
		shortExtract("HOUR", "HOUR", "the hour, from 0 to 23", "14"),
		shortExtract("MINUTE", "MINUTE", "the minute, from 0 to 59", "7"),
		shortExtract("SECOND", "SECOND", "the second, from 0 to 59", "9"),
	)
}

var hasFields = OfKind(types.Timestamp, types.TimestampLTZ, types.Date, types.Time, types.IntervalDayTime, types.IntervalYearMonth)

func shortExtract(name, unit, meaning, want string) Function {
	return Function{
		Name: name, Syntax: name + "(x)", Doc: "Returns " + meaning + ".",
		Examples:  []Example{{name + "(TIMESTAMP '2024-03-05 14:07:09')", want}},
		Overloads: []Overload{{Params: []Param{hasFields}, Result: bigintType, Bind: func(c *Call) error { return bindExtract(c, unit, 0) }}},
	}
}

// A clockUnit has a fixed length, and starts again after a number of them.
type clockUnit struct{ nanos, cycle int64 }

const nanosPerDay = value.SecondsPerDay * 1e9

var clockUnits = map[string]clockUnit{
	"HOUR": {3600e9, 24}, "MINUTE": {60e9, 60}, "SECOND": {1e9, 60},
	"MILLISECOND": {1e6, 1e3}, "MICROSECOND": {1e3, 1e6}, "NANOSECOND": {1, 1e9},
}

// monthsIn gives the length of the units that are whole months.
var monthsIn = map[string]int64{"MONTH": 1, "QUARTER": 3, "YEAR": 12, "DECADE": 120, "CENTURY": 1200, "MILLENNIUM": 12000}

func yearOf(days int) int { year, _, _ := value.Civil(days); return year }

func monthOf(days int) int { _, month, _ := value.Civil(days); return month }

func dayOfYear(days int) int { return days - value.Days(yearOf(days), 1, 1) + 1 }

// daysAfter counts from the last such day of the week, where Sunday is 0.
func daysAfter(weekday, days int) int { return int(value.FloorMod(int64(days+4-weekday), 7)) }

// thursdayOf returns the day that decides the year of an ISO week.
func thursdayOf(days int) int { return days - daysAfter(1, days) + 3 }

var dateFields = map[string]func(days int) int{
	"MILLENNIUM": func(days int) int { return (yearOf(days) + 999) / 1000 },
	"CENTURY":    func(days int) int { return (yearOf(days) + 99) / 100 },
	"DECADE":     func(days int) int { return yearOf(days) / 10 },
	"YEAR":       yearOf,
	"ISOYEAR":    func(days int) int { return yearOf(thursdayOf(days)) },
	"QUARTER":    func(days int) int { return (monthOf(days) + 2) / 3 },
	"MONTH":      monthOf,
	"WEEK":       func(days int) int { return (dayOfYear(thursdayOf(days)) + 6) / 7 },
	"DAY":        func(days int) int { _, _, day := value.Civil(days); return day },
	"DOY":        dayOfYear,
	"DOW":        func(days int) int { return daysAfter(0, days) + 1 },
	"ISODOW":     func(days int) int { return daysAfter(1, days) + 1 },
}

// momentReader returns what reads a row of a date, time or timestamp. A TIMESTAMP_LTZ gives its
// wall clock in zone.
func momentReader(t types.Type, zone *value.TimeZone) func(in Input, row int) moment {
	if t.Kind == types.Date {
		return func(in Input, row int) moment {
			return moment{seconds: int64(ValuesOf[int32](in).At(row)) * value.SecondsPerDay}
		}
	}
	local := t.Kind == types.TimestampLTZ
	if t.IsLongTimestamp() {
		return func(in Input, row int) (m moment) {
			if m.seconds, m.nanos = value.TimeAt(in.Vector, in.Index(row)); local {
				m.seconds = zone.Wall(m.seconds)
			}
			return m
		}
	}
	return func(in Input, row int) (m moment) {
		if m.seconds, m.nanos = value.SplitMicros(ValuesOf[int64](in).At(row)); local {
			m.seconds = zone.Wall(m.seconds)
		}
		return m
	}
}

func (m moment) nanoOfDay() int64 {
	return value.FloorMod(m.seconds, value.SecondsPerDay)*1e9 + m.nanos
}

func errUnit(c *Call, unit string, t types.Type) error {
	return fmt.Errorf("%s does not take the unit %s for %s", c.Name, unit, t.Nullable())
}

func bindExtract(c *Call, unit string, arg int) error {
	t, zone := c.Args[arg].Type, c.Zone
	if t.IsInterval() {
		field := intervalField(unit, t)
		if field == nil {
			return errUnit(c, unit, t)
		}
		c.Kernel = FixedRows(func(args []Input, row int) (int64, error) { return field(args[arg].Int(row)), nil })
		return nil
	}
	var field func(moment) int64
	switch clock, ofDate := clockUnits[unit], dateFields[unit]; {
	case clock.nanos > 0:
		field = func(m moment) int64 { return m.nanoOfDay() / clock.nanos % clock.cycle }
	case t.Kind == types.Time:
		return errUnit(c, unit, t)
	case unit == "EPOCH":
		if c.Strict { // Flink adds the zone's offset
			zone = value.UTC
		}
		field = func(m moment) int64 {
			if m.seconds < 0 && m.nanos >= 1e6 {
				return m.seconds + 1
			}
			return m.seconds
		}
	default:
		field = func(m moment) int64 { return int64(ofDate(int(dateOf(m)))) }
	}
	read := momentReader(t, zone)
	c.Kernel = FixedRows(func(args []Input, row int) (int64, error) { return field(read(args[arg], row)), nil })
	return nil
}

// intervalField returns nil if an interval of this type has no such field.
func intervalField(unit string, t types.Type) func(int64) int64 {
	clock, months := clockUnits[unit], monthsIn[unit]
	switch byMonths := t.Kind == types.IntervalYearMonth; {
	case byMonths && unit == "MONTH":
		return func(n int64) int64 { return n % 12 }
	case byMonths && unit == "QUARTER":
		return func(n int64) int64 { return (n%12-1)/3 + 1 }
	case byMonths && months > 0:
		return func(n int64) int64 { return n / months }
	case byMonths:
		return nil
	case unit == "DAY":
		return func(millis int64) int64 { return millis / millisPerDay }
	case unit == "EPOCH":
		return func(millis int64) int64 { return millis / 1e3 }
	case clock.nanos > 0:
		return func(millis int64) int64 { return millis % millisPerDay * 1e6 / clock.nanos % clock.cycle }
	}
	return nil
}
