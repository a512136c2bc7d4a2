package fn

import (
	"errors"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

func init() {
	dated := OfKind(types.Timestamp, types.TimestampLTZ, types.Date)
	register(timeCategory, Function{
		Name: "TIMESTAMPADD", Syntax: "TIMESTAMPADD(unit, n, x)",
		Doc: "Moves a date, time or timestamp by n units, from MILLISECOND to YEAR. A step in months stops at the end of a shorter month.",
		Examples: []Example{
			{"TIMESTAMPADD(MONTH, 1, DATE '2024-01-31')", "2024-02-29"}, {"TIMESTAMPADD(MINUTE, -5, TIME '00:02:00')", "23:57:00"},
		},
		Overloads: []Overload{{Params: []Param{ASymbol(), AsBigInt, aTemporal}, Bind: bindTimestampAdd}},
	}, Function{
		Name: "TIMESTAMPDIFF", Syntax: "TIMESTAMPDIFF(unit, from, to)",
		Doc: "Counts the whole units, from MICROSECOND to YEAR, between two dates or timestamps.",
		Examples: []Example{
			{"TIMESTAMPDIFF(DAY, TIMESTAMP '2024-03-01 10:00:00', TIMESTAMP '2024-03-03 09:00:00')", "1"},
			{"TIMESTAMPDIFF(MONTH, DATE '2024-05-15', DATE '2024-03-01')", "-2"},
		},
		Overloads: []Overload{{Params: []Param{ASymbol(), dated, dated}, Result: intType, Bind: bindTimestampDiff}},
	}, Function{
		Name: "OVERLAPS", Syntax: "(start, end) OVERLAPS (start, end)",
		Doc:       "Tests whether two periods share a moment, ends included. An interval may stand in for an end.",
		Examples:  []Example{{"(TIME '02:55:00', INTERVAL '1' HOUR) OVERLAPS (TIME '03:30:00', TIME '05:00:00')", "TRUE"}},
		Overloads: []Overload{{Params: []Param{aTemporal, hasFields, aTemporal, hasFields}, Bind: bindOverlaps}},
	})
}

// millisIn returns the length of a unit from MILLISECOND to WEEK, or 0.
func millisIn(unit string) int64 {
	switch unit {
	case "WEEK":
		return 7 * millisPerDay
	case "DAY":
		return millisPerDay
	}
	return clockUnits[unit].nanos / 1e6
}

func bindTimestampAdd(c *Call) error {
	unit, t := c.Args[0].Symbol, c.Args[2].Type
	months, millis := monthsIn[unit], millisIn(unit)
	switch {
	case months+millis == 0:
		return errUnit(c, unit, t)
	case t.Kind == types.Date && millis%millisPerDay != 0:
		t = types.Of(types.Timestamp)
	case unit == "MILLISECOND" && t.IsTimestamp():
		t.Precision = max(t.Precision, 3)
	}
	c.CastArg(2, t)
	c.Result = t
	read := momentReader(t, value.UTC)
	move := func(args []Input, row int) (moment, error) {
		const farthest = 1 << 50 // milliseconds: tens of thousands of years
		m, n := read(args[2], row), args[1].Int(row)
		if limit := farthest / (millis + months*31*millisPerDay); n > limit || n < -limit {
			return m, value.ErrRange
		}
		if months > 0 {
			return m.plusMonths(n * months), nil
		}
		return m.plusMillis(n * millis), nil
	}
	if t.Kind == types.Date {
		c.Kernel = FixedRows(func(args []Input, row int) (int32, error) {
			m, err := move(args, row)
			return dateOf(m), err
		})
		return nil
	}
	c.Kernel = momentRows(t, move)
	return nil
}

var errDiffOverflow = errors.New("the difference does not fit an INT: use a larger unit")

func (m moment) millis() int64 { return m.seconds*1e3 + m.nanos/1e6 }

func bindTimestampDiff(c *Call) error {
	unit, from, to := c.Args[0].Symbol, c.Args[1].Type, c.Args[2].Type
	months, millis := monthsIn[unit], millisIn(unit)
	perMilli := int64(1)
	if unit == "MICROSECOND" {
		millis, perMilli = 1, 1e3
	}
	if months+millis == 0 {
		return errUnit(c, unit, from)
	}
	if (from.Kind == types.TimestampLTZ) != (to.Kind == types.TimestampLTZ) {
		return ErrNoMatch
	}
	readFrom, readTo := momentReader(from, value.UTC), momentReader(to, value.UTC)
	strict, wrapped := c.Strict, c.madeUp(errDiffOverflow)
	c.Kernel = FixedRows(func(args []Input, row int) (int32, error) {
		a, b := readFrom(args[1], row), readTo(args[2], row)
		elapsed := b.millis() - a.millis()
		switch {
		case months > 0 && strict && elapsed < 0:
			return narrow[int32](-monthsBetween(b, a)/months, wrapped)
		case months > 0:
			return narrow[int32](monthsBetween(a, b)/months, wrapped)
		case !strict: // Flink counts whole seconds first
			elapsed -= elapsed % 1e3
		case perMilli > 1:
			return narrow[int32]((b.seconds-a.seconds)*1e6+b.nanos/1e3-a.nanos/1e3, wrapped)
		}
		return narrow[int32](elapsed/millis*perMilli, wrapped)
	})
	return nil
}

// monthsBetween counts whole months as Flink does, which going backwards can be one too many.
func monthsBetween(from, to moment) int64 {
	start, end := int(dateOf(from)), int(dateOf(to))
	early, late := min(start, end), max(start, end)
	n := (yearOf(late)-yearOf(early))*12 + monthOf(late) - monthOf(early)
	if value.AddMonths(early, n) > late {
		n--
	}
	if end < start {
		n = -n
	}
	if value.AddMonths(start, n) == end && to.nanoOfDay()/1e6 < from.nanoOfDay()/1e6 {
		n--
	}
	return int64(n)
}

func bindOverlaps(c *Call) error {
	period := func(i int) (start, end *Term) {
		a, b := ArgTerm(i), ArgTerm(i+1)
		if c.Args[i+1].Type.IsInterval() {
			b = Apply("+", a, b)
		}
		ordered := Apply("<=", a, b)
		return Apply("CASE", ordered, a, b), Apply("CASE", ordered, b, a)
	}
	start, end := period(0)
	otherStart, otherEnd := period(2)
	c.Rewrite = Apply("AND", Apply(">=", end, otherStart), Apply(">=", otherEnd, start))
	return nil
}
