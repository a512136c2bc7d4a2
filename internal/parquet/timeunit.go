package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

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
	values, perSecond := vec.Values[int64](v), l.Type.TicksPerSecond()
	tick, unit := 1e9/perSecond, int64(l.Unit)
	for _, row := range rows {
		switch ticks := values[row]; {
		case l.Int96:
			days := floorDiv(ticks, 86400*perSecond)
			dst = binary.LittleEndian.AppendUint64(dst, uint64((ticks-days*86400*perSecond)*tick))
			dst = binary.LittleEndian.AppendUint32(dst, uint32(days+julianEpoch))
		case l.width == 4:
			dst = binary.LittleEndian.AppendUint32(dst, uint32(ticks/(unit/tick)))
		case unit >= tick:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(floorDiv(ticks, unit/tick)))
		case max(ticks, -ticks) > math.MaxInt64/tick:
			return dst, fmt.Errorf("column %s counts nanoseconds, but a value is outside the years 1677 to 2262", strings.Join(l.path, "."))
		default:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(ticks*tick))
		}
	}
	return dst, nil
}
