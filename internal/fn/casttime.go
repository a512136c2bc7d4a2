package fn

import (
	"errors"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

var errHasOffset = errors.New("the text has a time zone offset, so it must be cast to TIMESTAMP_LTZ")

// A moment is seconds since 1970 and a fraction. It is an instant for TIMESTAMP_LTZ, and
// otherwise a reading of a wall clock.
type moment struct{ seconds, nanos int64 }

// ticksOf returns m as a TIME, TIMESTAMP or TIMESTAMP_LTZ, cut to the type's precision.
func ticksOf(m moment, t *types.Type) (int64, error) {
	if t.Kind == types.Time {
		m.seconds = value.FloorMod(m.seconds, value.SecondsPerDay)
	}
	if ticks, ok := value.JoinTicks(m.seconds, value.TruncateNanos(m.nanos, t.Precision), t.TicksPerSecond()); ok {
		return ticks, nil
	}
	return 0, value.ErrRange
}

func dateOf(m moment) int32 { return int32(value.FloorDiv(m.seconds, value.SecondsPerDay)) }

func (c caster) toTemporal(from, to types.Type) Kernel {
	if from.IsString() {
		return c.parseTemporal(to)
	}
	perSecond := from.TicksPerSecond()
	read := func(in Input, row int) (m moment) {
		if from.Kind == types.Date {
			m.seconds = in.Int(row) * value.SecondsPerDay
		} else {
			m.seconds, m.nanos = value.SplitTicks(in.Int(row), perSecond)
		}
		switch {
		case from.Kind == to.Kind:
		case from.Kind == types.TimestampLTZ:
			m.seconds = c.Zone.Wall(m.seconds)
		case to.Kind == types.TimestampLTZ:
			m.seconds = c.Zone.Instant(m.seconds)
		}
		return m
	}
	if to.Kind == types.Date {
		return FixedRows(func(args []Input, row int) (int32, error) { return dateOf(read(args[0], row)), nil })
	}
	return FixedRows(func(args []Input, row int) (int64, error) { return ticksOf(read(args[0], row), &to) })
}

func (c caster) parseTemporal(to types.Type) Kernel {
	switch to.Kind {
	case types.Date:
		return FromBytes(func(s []byte) (int32, error) {
			days, err := value.ParseDate(s)
			if err != nil && c.Strict {
				t, err := value.ParseTimestamp(s, true)
				return dateOf(moment{seconds: t.Seconds}), err
			}
			return int32(days), err
		})
	case types.Time:
		return FromBytes(func(s []byte) (int64, error) {
			seconds, nanos, err := value.ParseTime(s)
			if err != nil {
				return 0, err
			}
			return ticksOf(moment{seconds, nanos}, &to)
		})
	default:
		return FromBytes(func(s []byte) (int64, error) {
			t, err := value.ParseTimestamp(s, c.Strict)
			switch {
			case err != nil:
				return 0, err
			case t.HasOffset && to.Kind != types.TimestampLTZ:
				return 0, errHasOffset
			case t.HasOffset:
				t.Seconds -= t.Offset
			case to.Kind == types.TimestampLTZ:
				t.Seconds = c.Zone.Instant(t.Seconds)
			}
			return ticksOf(moment{t.Seconds, t.Nanos}, &to)
		})
	}
}
