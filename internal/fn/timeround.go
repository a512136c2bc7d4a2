package fn

import (
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

func init() {
	register(timeCategory, Function{
		Name: "FLOOR", Syntax: "FLOOR(x TO unit)",
		Doc: "Rounds a date, time or timestamp down to a unit from MILLISECOND to MILLENNIUM. A WEEK starts on " +
			"Sunday. A TIMESTAMP_LTZ is rounded in the session's zone.",
		Examples:  []Example{{"FLOOR(TIME '12:44:31' TO MINUTE)", "12:44:00"}, {"FLOOR(DATE '2024-05-17' TO QUARTER)", "2024-04-01"}},
		Overloads: []Overload{{Params: []Param{aTemporal, ASymbol()}, Bind: bindTimeRounding(false)}},
	}, Function{
		Name: "CEIL", Aliases: []string{"CEILING"}, Syntax: "CEIL(x TO unit)",
		Doc:       "Rounds a date, time or timestamp up, to the same units as FLOOR.",
		Examples:  []Example{{"CEIL(TIMESTAMP '2024-05-17 12:44:31' TO DAY)", "2024-05-18 00:00:00"}},
		Overloads: []Overload{{Params: []Param{aTemporal, ASymbol()}, Bind: bindTimeRounding(true)}},
	})
}

func bindTimeRounding(up bool) func(*Call) error {
	return func(c *Call) error {
		t, unit := c.Args[0].Type, c.Args[1].Symbol
		var round func(moment) moment
		switch step := clockUnits[unit].nanos; {
		case step >= 1e6:
			round = clockRounding(step, up, c.Strict)
		case unit == "DAY" && t.IsTimestamp():
			round = clockRounding(nanosPerDay, up, c.Strict)
		case t.Kind != types.Time && (unit == "DAY" || unit == "WEEK" || monthsIn[unit] > 0):
			round = calendarRounding(unit, up, c.Strict)
		default:
			return errUnit(c, unit, t)
		}
		c.Result = t
		read, zone := momentReader(t, c.Zone), c.Zone
		switch t.Kind {
		case types.Date:
			c.Kernel = FixedRows(func(args []Input, row int) (int32, error) { return dateOf(round(read(args[0], row))), nil })
		case types.TimestampLTZ:
			instant, withinDay := momentReader(t, value.UTC), clockUnits[unit].nanos > 0
			c.Kernel = momentRows(t, func(args []Input, row int) (moment, error) {
				m := instant(args[0], row)
				offset := zone.Offset(m.seconds)
				m = round(moment{m.seconds + offset, m.nanos})
				// Keeping the offset tells the two passes of a repeated hour apart.
				if zone.Offset(m.seconds-offset) == offset || withinDay {
					m.seconds -= offset
				} else {
					m.seconds = zone.Instant(m.seconds)
				}
				return m, nil
			})
		default:
			c.Kernel = momentRows(t, func(args []Input, row int) (moment, error) { return round(read(args[0], row)), nil })
		}
		return nil
	}
}

// clockRounding rounds to a step, in nanoseconds, that divides a day.
func clockRounding(step int64, up, strict bool) func(moment) moment {
	return func(m moment) moment {
		if !strict && step > 1e6 { // Flink overlooks parts of a millisecond
			m.nanos -= m.nanos % 1e6
		}
		nanos := m.nanoOfDay()
		if up {
			nanos += step - 1
		}
		nanos -= nanos % step
		return moment{int64(dateOf(m))*value.SecondsPerDay + nanos/1e9, nanos % 1e9}
	}
}

func calendarRounding(unit string, up, strict bool) func(moment) moment {
	months := monthsIn[unit]
	// bounds returns the first day of the period that holds a day, and of the next period.
	bounds := func(days int) (start, next int) {
		switch unit {
		case "DAY":
			return days, days + 1
		case "WEEK":
			start = days - daysAfter(0, days)
			return start, start + 7
		}
		year, month, day := value.Civil(days)
		if months > monthsIn["DECADE"] { // centuries count from the year 1
			year--
		}
		start = value.AddMonths(days-day+1, -int(value.FloorMod(int64(year*12+month-1), months)))
		return start, value.AddMonths(start, int(months))
	}
	// Flink's CEIL overlooks the time of day, and moves on from some first days of a period.
	flinkStays := func(days int) bool {
		return unit == "WEEK" || unit == "MONTH" || (unit == "QUARTER" || unit == "YEAR") && monthOf(days) == 1
	}
	return func(m moment) moment {
		days := int(dateOf(m))
		start, next := bounds(days)
		if up && (days > start || strict && m.nanoOfDay() > 0 || !strict && !flinkStays(days)) {
			start = next
		}
		return moment{seconds: int64(start) * value.SecondsPerDay}
	}
}
