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
		perSecond := t.TicksPerSecond()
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
		case byMonths:
			c.Kernel = TryBinary(func(ticks int64, months int32) (int64, error) {
				days := value.FloorDiv(ticks, perSecond*value.SecondsPerDay)
				moved := int64(value.AddMonths(int(days), int(sign)*int(months)))
				return addScaled(ticks, moved-days, perSecond*value.SecondsPerDay)
			})
		default:
			perMilli := sign * perSecond / 1000
			c.Kernel = TryBinary(func(ticks, millis int64) (int64, error) { return addScaled(ticks, millis, perMilli) })
		}
		return nil
	}
}

// addScaled returns ticks + n*unit, if that fits.
func addScaled(ticks, n, unit int64) (int64, error) {
	if sum, ok := value.Narrow(value.MulWide(n, unit).Add(value.Widen(ticks))); ok {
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
