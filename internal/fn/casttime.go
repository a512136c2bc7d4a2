package fn

import (
	"errors"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var errHasOffset = errors.New("the text has a time zone offset, so it must be cast to TIMESTAMP_LTZ")

// A moment is seconds since 1970 and a fraction. It is an instant for TIMESTAMP_LTZ, and
// otherwise a reading of a wall clock.
type moment struct{ seconds, nanos int64 }

// microsOf returns m as a TIME or a timestamp of precision 0 to 6, cut to the type's precision.
func microsOf(m moment, t *types.Type) (int64, error) {
	if t.Kind == types.Time {
		m.seconds = value.FloorMod(m.seconds, value.SecondsPerDay)
	}
	if !value.TimeFits(m.seconds) {
		return 0, value.ErrRange
	}
	return value.JoinMicros(m.seconds, value.TruncateNanos(m.nanos, t.Precision)), nil
}

// momentRows adapts a function that gives a time or timestamp of type t, and cuts it to t's precision.
//
//go:noinline
func momentRows(t types.Type, op func(args []Input, row int) (moment, error)) Kernel {
	if t.IsLongTimestamp() {
		return FixedRows(func(args []Input, row int) (vec.Int128, error) {
			m, err := op(args, row)
			if err == nil && !value.TimeFits(m.seconds) {
				return vec.Int128{}, value.ErrRange
			}
			return value.JoinLong(m.seconds, value.TruncateNanos(m.nanos, t.Precision)), err
		})
	}
	return func(f *Frame) {
		out := vec.Extend[int64](f.Out, f.Len)
		for _, row := range f.Rows() {
			m, err := op(f.Args, int(row))
			if err == nil {
				out[row], err = microsOf(m, &t)
			}
			if err != nil {
				f.Fail(int(row), err)
			}
		}
	}
}

func dateOf(m moment) int32 { return int32(value.FloorDiv(m.seconds, value.SecondsPerDay)) }

func (c caster) toTemporal(from, to types.Type) Kernel {
	if from.IsString() {
		return c.parseTemporal(to)
	}
	read := func(in Input, row int) (m moment) {
		if from.Kind == types.Date {
			m.seconds = in.Int(row) * value.SecondsPerDay
		} else {
			m.seconds, m.nanos = value.TimeAt(in.Vector, in.Index(row))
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
	return momentRows(to, func(args []Input, row int) (moment, error) { return read(args[0], row), nil })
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
			return microsOf(moment{seconds, nanos}, &to)
		})
	default:
		return momentRows(to, func(args []Input, row int) (moment, error) {
			t, err := value.ParseTimestamp(args[0].Bytes(row), c.Strict)
			switch {
			case err != nil:
				return moment{}, err
			case t.HasOffset && to.Kind != types.TimestampLTZ:
				return moment{}, errHasOffset
			case t.HasOffset:
				t.Seconds -= t.Offset
			case to.Kind == types.TimestampLTZ:
				t.Seconds = c.Zone.Instant(t.Seconds)
			}
			return moment{t.Seconds, t.Nanos}, nil
		})
	}
}
