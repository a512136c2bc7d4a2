package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A converter puts decoded values in an empty vector.
type converter func(dst *vec.Vector, src physicalValues) error

var errOutOfRange = errors.New("a value is out of the range of the type that it is read as")

func describeElement(e *format.SchemaElement) string {
	if logical := logicalType(e); logical != nil {
		return fmt.Sprintf("%s (%s)", e.Type.V, logical)
	}
	return e.Type.V.String()
}

// newConverter allows the conversions that keep a value's meaning.
func newConverter(e *format.SchemaElement, t types.Type) (converter, error) {
	physical := e.Type.V
	isInteger := physical == format.Int32 || physical == format.Int64
	isBytes := physical == format.ByteArray || physical == format.FixedLenByteArray
	switch logical := logicalType(e).(type) {
	case *format.NullType:
		return func(*vec.Vector, physicalValues) error { return errOutOfRange }, nil
	case *format.DecimalType:
		extraScale := t.Scale - int(logical.Scale)
		if t.Kind == types.Decimal && extraScale >= 0 && int(logical.Precision)+extraScale <= t.Precision && (isInteger || isBytes) {
			return decimalConverter(isInteger, extraScale), nil
		}
	case *format.DateType:
		if t.Kind == types.Date && isInteger {
			return convertIntegers, nil
		}
		if t.Kind == types.Timestamp && isInteger {
			return unitConverter(24*time.Hour, t), nil
		}
	case *format.TimeType:
		if t.Kind == types.Time && isInteger && logical.Unit.Value != nil {
			return unitConverter(logical.Unit.Value.Duration(), t), nil
		}
	case *format.TimestampType:
		if t.IsTimestamp() && isInteger && logical.Unit.Value != nil {
			return unitConverter(logical.Unit.Value.Duration(), t), nil
		}
	case *format.Float16Type:
	default:
		width, annotated := logical.(*format.IntType)
		switch {
		case isInteger && t.IsInteger() && annotated && !width.IsSigned:
			return convertUnsigned, nil
		case isInteger && t.IsInteger():
			return convertIntegers, nil
		case physical == format.Int64 && t.Kind == types.Time && logical == nil:
			return convertIntegers, nil
		case isBytes && (t.IsString() && physical == format.ByteArray || t.IsBinary()):
			return convertBytes, nil
		case physical == format.Int96 && t.IsLongTimestamp():
			return convertLongInt96, nil
		case physical == format.Int96 && t.IsTimestamp():
			return convertInt96, nil
		case physical == format.Boolean && t.Kind == types.Boolean, physical == format.Float && t.Kind == types.Float,
			physical == format.Double && t.Kind == types.Double:
			return copyValues, nil
		case physical == format.Float && t.Kind == types.Double:
			return widenFloats, nil
		}
	}
	return nil, fmt.Errorf("the file holds %s, which cannot be read as %s", describeElement(e), t)
}

func copyValues(dst *vec.Vector, src physicalValues) error {
	dst.Data = append(dst.Data, src.data...)
	dst.EndRows(src.count)
	return nil
}

func widenFloats(dst *vec.Vector, src physicalValues) error {
	out := vec.Extend[float64](dst, src.count)
	for i, value := range unsafecast.Slice[float32](src.data) {
		out[i] = float64(value)
	}
	return nil
}

func convertBytes(dst *vec.Vector, src physicalValues) error {
	if src.offsets != nil {
		dst.Offsets = append(dst.Offsets, unsafecast.Slice[int32](src.offsets[1:])...)
	} else {
		for i := range src.count {
			dst.Offsets = append(dst.Offsets, int32((i+1)*src.width))
		}
	}
	return copyValues(dst, src)
}

func convertIntegers(dst *vec.Vector, src physicalValues) error {
	switch src.width {
	case vec.Width(dst.Type):
		return copyValues(dst, src)
	case 4:
		return resizeIntegers(dst, unsafecast.Slice[int32](src.data))
	default:
		return resizeIntegers(dst, unsafecast.Slice[int64](src.data))
	}
}

func convertUnsigned(dst *vec.Vector, src physicalValues) error {
	if src.width == 4 {
		return resizeIntegers(dst, unsafecast.Slice[uint32](src.data))
	}
	return resizeIntegers(dst, unsafecast.Slice[uint64](src.data))
}

type storedInteger interface {
	int32 | int64 | uint32 | uint64
}

func resizeIntegers[From storedInteger](dst *vec.Vector, src []From) error {
	switch vec.Width(dst.Type) {
	case 1:
		return castIntegers(vec.Extend[int8](dst, len(src)), src)
	case 2:
		return castIntegers(vec.Extend[int16](dst, len(src)), src)
	case 4:
		return castIntegers(vec.Extend[int32](dst, len(src)), src)
	default:
		return castIntegers(vec.Extend[int64](dst, len(src)), src)
	}
}

func castIntegers[To integer, From storedInteger](dst []To, src []From) error {
	for i, value := range src {
		if dst[i] = To(value); From(dst[i]) != value || dst[i] < 0 != (value < 0) {
			return errOutOfRange
		}
	}
	return nil
}

// unitConverter turns counts of a unit into values of t, rounding down.
func unitConverter(unit time.Duration, t types.Type) converter {
	if t.IsLongTimestamp() {
		return longTimestampConverter(unit)
	}
	const tick = time.Microsecond
	return func(dst *vec.Vector, src physicalValues) error {
		if err := convertIntegers(dst, src); err != nil || unit == tick {
			return err
		}
		values := vec.Values[int64](dst)
		if unit > tick {
			return multiply(values, int64(unit/tick))
		}
		for i, value := range values {
			values[i] = floorDiv(value, int64(tick/unit))
		}
		return nil
	}
}

func floorDiv(a, b int64) int64 { return a/b - int64(oneIf(a%b < 0)) }

func multiply(values []int64, factor int64) error {
	limit := math.MaxInt64 / factor
	for i, value := range values {
		if value > limit || value < -limit {
			return errOutOfRange
		}
		values[i] = value * factor
	}
	return nil
}

func convertInt96(dst *vec.Vector, src physicalValues) error {
	const microsPerDay = 86400_000_000
	out := vec.Extend[int64](dst, src.count)
	for i := range out {
		days, nanos := splitInt96(src.at(i))
		if max(days, -days) >= math.MaxInt64/microsPerDay {
			return errOutOfRange
		}
		out[i] = days*microsPerDay + floorDiv(nanos, 1e3)
	}
	return nil
}

func decimalConverter(isInteger bool, extraScale int) converter {
	return func(dst *vec.Vector, src physicalValues) error {
		long := dst.Type.IsLongDecimal()
		if isInteger && !long && extraScale == 0 {
			return convertIntegers(dst, src)
		}
		for i := range src.count {
			var value vec.Int128
			switch stored := src.at(i); {
			case !isInteger:
				value = Int128FromBytes(stored)
			case src.width == 4:
				value = decimal128.FromI64(int64(int32At(stored)))
			default:
				value = decimal128.FromI64(int64At(stored))
			}
			if extraScale > 0 {
				value = value.IncreaseScaleBy(int32(extraScale))
			}
			if long {
				vec.Append(dst, value)
			} else {
				vec.Append(dst, int64(value.LowBits()))
			}
		}
		return nil
	}
}

// Int128FromBytes reads a big-endian two's complement integer that fits 128 bits.
func Int128FromBytes(value []byte) vec.Int128 {
	var wide [16]byte
	if len(value) > 0 && value[0] >= 0x80 {
		wide = [16]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}
	}
	value = value[max(0, len(value)-16):]
	copy(wide[16-len(value):], value)
	return decimal128.New(int64(binary.BigEndian.Uint64(wide[:])), binary.BigEndian.Uint64(wide[8:]))
}
