package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// julianEpoch is the Julian day number of 1 January 1970.
const julianEpoch = 2440588

// rescaled reports whether a time or timestamp is stored in another way than its vector holds it.
func (l *leaf) rescaled() bool { return l.Int96 || l.Unit != 0 }

// describeRescaled is describe for a rescaled field.
func (l *leaf) describeRescaled(e *format.SchemaElement) {
	millis := format.TimeUnit{Value: &format.MilliSeconds{}}
	logical := &format.TimestampType{IsAdjustedToUTC: l.Type.Kind == types.TimestampLTZ, Unit: millis}
	switch l.physical, l.width = format.Int64, 8; {
	case l.Int96:
		l.physical, l.width = format.Int96, 12
	case l.Type.Kind == types.Time:
		l.physical, l.width = format.Int32, 4
		annotate(e, &format.TimeType{Unit: millis}, deprecated.TimeMillis)
	case l.Unit == time.Millisecond:
		annotate(e, logical, deprecated.TimestampMillis)
	case l.Unit == time.Microsecond:
		logical.Unit.Value = &format.MicroSeconds{}
		annotate(e, logical, deprecated.TimestampMicros)
	default:
		logical.Unit.Value = &format.NanoSeconds{}
		e.LogicalType.Value = logical
	}
	e.Type.Set(l.physical)
}

// appendRescaled is appendPlain for a rescaled field.
func (l *leaf) appendRescaled(dst []byte, v *vec.Vector, rows []int32) ([]byte, error) {
	const tick = int64(time.Microsecond)
	values, unit := vec.Values[int64](v), int64(l.Unit)
	for _, row := range rows {
		switch ticks := values[row]; {
		case l.Int96:
			seconds, nanos := value.SplitMicros(ticks)
			dst = appendInt96(dst, seconds, nanos)
		case l.width == 4:
			dst = binary.LittleEndian.AppendUint32(dst, uint32(ticks/(unit/tick)))
		case unit >= tick:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(floorDiv(ticks, unit/tick)))
		case max(ticks, -ticks) > math.MaxInt64/tick:
			return dst, l.errNanosRange()
		default:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(ticks*tick))
		}
	}
	return dst, nil
}

// appendLongTimestamps is appendPlain for precision 7 to 9, which counts nanoseconds unless rescaled.
func (l *leaf) appendLongTimestamps(dst []byte, v *vec.Vector, rows []int32) ([]byte, error) {
	perSecond := int64(time.Second / max(l.Unit, time.Nanosecond))
	for _, row := range rows {
		if l.Int96 {
			seconds, nanos := value.TimeAt(v, int(row))
			dst = appendInt96(dst, seconds, nanos)
		} else if count, fits := value.CountAt(v, int(row), perSecond); fits {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(count))
		} else {
			return dst, l.errNanosRange()
		}
	}
	return dst, nil
}

func appendInt96(dst []byte, seconds, nanos int64) []byte {
	days := floorDiv(seconds, value.SecondsPerDay)
	dst = binary.LittleEndian.AppendUint64(dst, uint64((seconds-days*value.SecondsPerDay)*1e9+nanos))
	return binary.LittleEndian.AppendUint32(dst, uint32(days+julianEpoch))
}

func (l *leaf) errNanosRange() error {
	return fmt.Errorf("column %s counts nanoseconds, but a value is outside the years 1677 to 2262", strings.Join(l.path, "."))
}

// longTimestampConverter is unitConverter for precision 7 to 9.
func longTimestampConverter(unit time.Duration) converter {
	perSecond, perUnit := int64(max(1, time.Second/unit)), int64(max(1, unit/time.Second))
	return func(dst *vec.Vector, src physicalValues) error {
		out := vec.Extend[vec.Int128](dst, src.count)
		for i := range out {
			count := int64(int32At(src.at(i)))
			if src.width == 8 {
				count = int64At(src.at(i))
			}
			seconds, fits := value.Narrow(value.MulWide(floorDiv(count, perSecond), perUnit))
			if !fits || !value.TimeFits(seconds) {
				return errOutOfRange
			}
			out[i] = value.JoinLong(seconds, value.FloorMod(count, perSecond)*int64(unit))
		}
		return nil
	}
}

func convertLongInt96(dst *vec.Vector, src physicalValues) error {
	out := vec.Extend[vec.Int128](dst, src.count)
	for i := range out {
		days, ofDay := splitInt96(src.at(i))
		seconds, nanos := value.SplitNanos(ofDay)
		if seconds += days * value.SecondsPerDay; !value.TimeFits(seconds) {
			return errOutOfRange
		}
		out[i] = value.JoinLong(seconds, nanos)
	}
	return nil
}
