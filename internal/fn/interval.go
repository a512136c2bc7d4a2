package fn

import (
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

const millisPerDay = value.SecondsPerDay * 1000

var aTemporal = OfKind(types.Timestamp, types.TimestampLTZ, types.Date, types.Time)

// bindShift moves a date, time or timestamp by an interval, forwards if sign is 1 and back if -1.
func bindShift(sign int64) func(*Call) error {
	return func(c *Call) error {
		t, byMonths := c.Args[0].Type, c.Args[1].Type.Kind == types.IntervalYearMonth
		c.Result = t
		switch {
		case t.Kind == types.Date && byMonths:
			c.Kernel = TryBinary(func(days, months int32) (int32, error) {
				return narrow[int32](int64(value.AddMonths(int(days), int(sign)*int(months))), value.ErrRange)
			})
		case t.Kind == types.Date:
			c.Kernel = TryBinary(func(days int32, millis int64) (int32, error) {
				return narrow[int32](int64(days)+sign*(millis/millisPerDay), value.ErrRange)
			})
		case t.Kind == types.Time && byMonths:
			c.Rewrite = ArgTerm(0)
		case t.Kind == types.Time:
			c.Kernel = Binary(func(micros, millis int64) int64 {
				return value.FloorMod(micros+sign*(millis%millisPerDay)*1000, millisPerDay*1000)
			})
		case t.IsLongTimestamp():
			c.Kernel = shiftLong(t, sign, byMonths)
		case byMonths:
			c.Kernel = TryBinary(func(micros int64, months int32) (int64, error) {
				days := value.FloorDiv(micros, millisPerDay*1000)
				moved := int64(value.AddMonths(int(days), int(sign)*int(months)))
				return addScaled(micros, moved-days, millisPerDay*1000)
			})
		default:
			perMilli := sign * 1000
			c.Kernel = TryBinary(func(micros, millis int64) (int64, error) { return addScaled(micros, millis, perMilli) })
		}
		return nil
	}
}

// shiftLong is bindShift's kernel for a timestamp of precision 7 to 9.
func shiftLong(t types.Type, sign int64, byMonths bool) Kernel {
	read := momentReader(t, value.UTC)
	return momentRows(t, func(args []Input, row int) (moment, error) {
		m, n := read(args[0], row), args[1].Int(row)
		if byMonths {
			return m.plusMonths(sign * n), nil
		}
		m.seconds += sign * (n / 1e3)
		return m.plusMillis(sign * (n % 1e3)), nil
	})
}

func (m moment) plusMonths(months int64) moment {
	days := int(dateOf(m))
	return moment{m.seconds + int64(value.AddMonths(days, int(months))-days)*value.SecondsPerDay, m.nanos}
}

func (m moment) plusMillis(millis int64) moment {
	nanos := m.nanos + value.FloorMod(millis, 1e3)*1e6
	return moment{m.seconds + value.FloorDiv(millis, 1e3) + nanos/1e9, nanos % 1e9}
}

// addScaled returns micros + n*unit, if that fits.
func addScaled(micros, n, unit int64) (int64, error) {
	if sum, ok := value.Narrow(value.MulWide(n, unit).Add(value.Widen(micros))); ok {
		return sum, nil
	}
	return 0, value.ErrRange
}

func bindIntervalSum(op operator) func(*Call) error {
	return func(c *Call) error {
		t, ok := CommonType(c.Args[0].Type, c.Args[1].Type)
		if !ok {
			return ErrNoMatch
		}
		c.Result, c.Kernel = t, arithmetic(c.Env, op, t)
		return nil
	}
}

// bindIntervalScale multiplies or divides an interval by a number, dropping any fraction.
func bindIntervalScale(op operator) func(*Call) error {
	return func(c *Call) error {
		c.Result = c.Args[0].Type
		if c.Result.Kind == types.IntervalYearMonth {
			c.Kernel = scaleInterval[int32](c, op)
		} else {
			c.Kernel = scaleInterval[int64](c, op)
		}
		return nil
	}
}

func scaleInterval[T int32 | int64](c *Call, op operator) Kernel {
	if c.Args[1].Type.IsInteger() {
		c.CastArg(1, types.Of(heldAs(c.Result)))
		return integerArithmetic[T](c.Env, op)
	}
	c.CastArg(1, doubleType)
	wrapped := c.madeUp(errOverflow)
	return TryBinary(func(interval T, factor float64) (T, error) {
		switch {
		case op == '*':
			return truncateFloat[T](float64(interval)*factor, wrapped)
		case factor == 0:
			return 0, errDivisionByZero
		}
		return truncateFloat[T](float64(interval)/factor, wrapped)
	})
}
