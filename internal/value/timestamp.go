package value

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Times and timestamps pass through here as seconds, and nanoseconds from 0 to 999,999,999.

// TimeFits reports whether a timestamp can hold a second. Every precision has the same range: that
// of microseconds in an int64, some 292,000 years either side of 1970.
func TimeFits(seconds int64) bool {
	const limit = math.MaxInt64 / 1_000_000
	return seconds > -limit && seconds < limit
}

// TruncateNanos keeps the first digits of a fraction of a second.
func TruncateNanos(nanos int64, digits int) int64 { return nanos - nanos%Pow10[9-digits] }

// JoinMicros returns a time, or a timestamp of precision 0 to 6, as a vector holds it.
func JoinMicros(seconds, nanos int64) int64 { return seconds*1e6 + nanos/1e3 }

// SplitMicros is the inverse of JoinMicros.
func SplitMicros(micros int64) (seconds, nanos int64) {
	return FloorDiv(micros, 1e6), FloorMod(micros, 1e6) * 1e3
}

// JoinLong returns a timestamp of precision 7 to 9 as a vector holds it.
func JoinLong(seconds, nanos int64) vec.Int128 { return decimal128.New(seconds, uint64(nanos)) }

// SplitLong is the inverse of JoinLong.
func SplitLong(n vec.Int128) (seconds, nanos int64) { return n.HighBits(), int64(n.LowBits()) }

// SplitNanos is SplitMicros for a count of nanoseconds, as files hold.
func SplitNanos(n int64) (seconds, nanos int64) { return FloorDiv(n, 1e9), FloorMod(n, 1e9) }

// isLong is IsLongTimestamp for a vector of times or timestamps. It spares each row a copy of the type.
func isLong(v *vec.Vector) bool {
	return v.Type.Precision > types.MaxShortTimestampPrecision && v.Type.Kind != types.Time
}

// TimeAt returns a row of a vector of times or timestamps of any precision.
func TimeAt(v *vec.Vector, row int) (seconds, nanos int64) {
	if isLong(v) {
		return SplitLong(vec.Values[vec.Int128](v)[row])
	}
	return SplitMicros(vec.Values[int64](v)[row])
}

// MillisAt is TimeAt in milliseconds, rounded down.
func MillisAt(v *vec.Vector, row int) int64 {
	if isLong(v) {
		seconds, nanos := SplitLong(vec.Values[vec.Int128](v)[row])
		return seconds*1e3 + nanos/1e6
	}
	return FloorDiv(vec.Values[int64](v)[row], 1e3)
}

// CountAt is TimeAt as a count of some unit, rounded down, as files hold. It reports whether that
// fits: nanoseconds do from September 1677 to April 2262.
func CountAt(v *vec.Vector, row int, perSecond int64) (int64, bool) {
	seconds, nanos := TimeAt(v, row)
	return Narrow(MulWide(seconds, perSecond).Add(Widen(nanos * perSecond / 1e9)))
}

// AddTimeRow adds a value that fits its range and precision to a vector of times or timestamps.
func AddTimeRow(v *vec.Vector, seconds, nanos int64) {
	if isLong(v) {
		vec.Append(v, JoinLong(seconds, nanos))
	} else {
		vec.Append(v, JoinMicros(seconds, nanos))
	}
}
