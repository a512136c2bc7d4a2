package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/format"

	"github.com/frazil-dev/frazil/types"
)

// Stats describe the values of a column.
type Stats struct {
	// Size is the bytes that the column takes in the file.
	Size int64
	// Values includes the NULLs, and Nulls includes the empty and NULL collections above the column.
	Values, Nulls, NaNs int64
	// Min and Max are in PLAIN encoding, a string without its length. They leave NaN out, put -0
	// below +0, and are nil if no value is left. A string is cut to LongestBound bytes, so a Max of
	// that length is only the start of the greatest value.
	Min, Max []byte
}

// LongestBound keeps a writer from holding two large values for each row group of its file.
const LongestBound = 4096

// maxFooterBound is the size of the longest bound that is put in a footer.
const maxFooterBound = 1024

func (l *leaf) merge(into *Stats, s Stats) {
	into.Size, into.Values = into.Size+s.Size, into.Values+s.Values
	into.Nulls, into.NaNs = into.Nulls+s.Nulls, into.NaNs+s.NaNs
	if s.Min != nil {
		l.include(into, s.Min, s.Max)
	}
}

// include widens the bounds to take in a range.
func (l *leaf) include(s *Stats, low, high []byte) {
	if s.Min == nil || l.compare(low, s.Min) < 0 {
		s.Min = append([]byte{}, low...)
	}
	if s.Max == nil || l.compare(high, s.Max) > 0 {
		s.Max = append([]byte{}, high...)
	}
}

func (l *leaf) compare(a, b []byte) int {
	switch l.physical {
	case format.Int32:
		return cmp.Compare(int32At(a), int32At(b))
	case format.Int64:
		return cmp.Compare(int64At(a), int64At(b))
	case format.Float:
		return cmp.Compare(floatOrder(int32At(a), math.MaxInt32), floatOrder(int32At(b), math.MaxInt32))
	case format.Double:
		return cmp.Compare(floatOrder(int64At(a), math.MaxInt64), floatOrder(int64At(b), math.MaxInt64))
	default:
		if l.Type.Kind == types.Decimal && a[0] != b[0] {
			return cmp.Compare(int8(a[0]), int8(b[0]))
		}
		return bytes.Compare(a, b)
	}
}

func int32At(b []byte) int32 { return int32(binary.LittleEndian.Uint32(b)) }
func int64At(b []byte) int64 { return int64(binary.LittleEndian.Uint64(b)) }

// floatOrder maps the bits of a float to an integer that sorts as the float does, and back.
func floatOrder[T int32 | int64](bits, magnitude T) T { return bits ^ T(int64(bits)>>63)&magnitude }

const (
	floatInfinity  = 0x7F800000
	doubleInfinity = 0x7FF0000000000000
)

// observeBounds widens the bounds to take in some PLAIN values.
func (l *leaf) observeBounds(s *Stats, values []byte) {
	if len(values) == 0 {
		return
	}
	var low, high []byte
	switch l.physical {
	case format.Boolean:
		low, high = []byte{oneIf(bytes.IndexByte(values, 0) < 0)}, []byte{oneIf(bytes.IndexByte(values, 1) >= 0)}
	case format.Int32:
		low, high = integerBounds(unsafecast.Slice[int32](values))
	case format.Int64:
		low, high = integerBounds(unsafecast.Slice[int64](values))
	case format.Float:
		low, high = floatBounds(unsafecast.Slice[int32](values), math.MaxInt32, floatInfinity)
	case format.Double:
		low, high = floatBounds(unsafecast.Slice[int64](values), math.MaxInt64, doubleInfinity)
	case format.ByteArray:
		low, high = stringBounds(values)
		low, high = low[:min(len(low), LongestBound)], high[:min(len(high), LongestBound)]
	default:
		for value := range slices.Chunk(values, l.width) {
			l.include(s, value, value)
		}
	}
	if low != nil {
		l.include(s, low, high)
	}
}

func boundBytes[T int32 | int64](low, high T) (lowBytes, highBytes []byte) {
	both := []T{low, high}
	return unsafecast.Slice[byte](both[:1]), unsafecast.Slice[byte](both[1:])
}

func integerBounds[T int32 | int64](values []T) (lowBytes, highBytes []byte) {
	low, high := values[0], values[0]
	for _, value := range values {
		low, high = min(low, value), max(high, value)
	}
	return boundBytes(low, high)
}

func floatBounds[T int32 | int64](values []T, magnitude, infinity T) (lowBytes, highBytes []byte) {
	low, high := magnitude, ^magnitude
	for _, value := range values {
		if value&magnitude <= infinity {
			order := floatOrder(value, magnitude)
			low, high = min(low, order), max(high, order)
		}
	}
	if low > high {
		return nil, nil
	}
	return boundBytes(floatOrder(low, magnitude), floatOrder(high, magnitude))
}

// stringBounds compares whole strings only when their first eight bytes do not settle it.
func stringBounds(values []byte) (low, high []byte) {
	lowHead, highHead, padded := uint64(math.MaxUint64), uint64(0), values[:cap(values)]
	for at := 0; at < len(values); {
		start := (*[12]byte)(padded[at:])
		length := int(binary.LittleEndian.Uint32(start[:]))
		head := binary.BigEndian.Uint64(start[4:]) &^ (math.MaxUint64 >> (8 * uint(min(length, 8))))
		at += 4 + length
		if head > lowHead && head < highHead {
			continue
		}
		value := padded[at-length : at]
		if low == nil || head <= lowHead && bytes.Compare(value, low) < 0 {
			low, lowHead = value, head
		}
		if high == nil || head >= highHead && bytes.Compare(value, high) > 0 {
			high, highHead = value, head
		}
	}
	return low, high
}

func (l *leaf) countNaNs(values []byte) int64 {
	switch l.physical {
	case format.Float:
		return countAbove(unsafecast.Slice[int32](values), math.MaxInt32, floatInfinity)
	case format.Double:
		return countAbove(unsafecast.Slice[int64](values), math.MaxInt64, doubleInfinity)
	default:
		return 0
	}
}

func countAbove[T int32 | int64](values []T, mask, limit T) (count int64) {
	for _, value := range values {
		count += int64(oneIf(value&mask > limit))
	}
	return count
}

// footerStatistics leaves out bounds that are long, or that would let a reader skip a NaN, which
// SQL engines sort above every number.
func (l *leaf) footerStatistics(s Stats) format.Statistics {
	out := format.Statistics{NullCount: s.Nulls}
	if s.Min == nil || s.NaNs > 0 || l.Int96 || max(len(s.Min), len(s.Max)) > maxFooterBound {
		return out
	}
	out.MinValue, out.MaxValue = s.Min, s.Max
	if l.Type.IsFloating() { // the format wants a zero written as -0 below and as +0 above
		zero, negativeZero := make([]byte, l.width), make([]byte, l.width)
		negativeZero[l.width-1] = 0x80
		if bytes.Equal(s.Min, zero) {
			out.MinValue = negativeZero
		}
		if bytes.Equal(s.Max, negativeZero) {
			out.MaxValue = zero
		}
	}
	return out
}
