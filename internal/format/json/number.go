package json

import (
	"math"
	"math/bits"

	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/vec"
)

// maxDigits is the most decimal digits that always fit an int64.
const maxDigits = 18

// digits adds the run of digits at i to the end of n, and returns the run's end. n may overflow.
func (in input) digits(i int, n uint64) (uint64, int) {
	for {
		word := in.word(i)
		count := firstFlag(scalar.NonDigits(word))
		n = n*uint64(value.Pow10[count]) + scalar.JoinDigits(word, count)
		if count < 8 {
			return n, i + count
		}
		i += 8
	}
}

// plainNumber reads a number whose digits fit a uint64 and whose exponent has at most two, as
// n / 10^scale. The end is failed for anything else.
func (in input) plainNumber(start int) (n uint64, scale int, negative bool, end int) {
	negative = in.at(start) == '-'
	start += bit(negative)
	n, end = in.digits(start, 0)
	count := end - start
	if count == 0 || in.at(start) == '0' && count > 1 {
		return 0, 0, false, failed
	}
	if point := end; in.at(point) == '.' {
		if in.at(start) == '0' {
			count = 0
		}
		if n, end = in.digits(point+1, n); end == point+1 {
			return 0, 0, false, failed
		}
		scale = end - point - 1
	}
	if count+scale > maxDigits+1 {
		return 0, 0, false, failed
	}
	if in.at(end)|0x20 == 'e' {
		sign, from := 1, end+1
		if c := in.at(from); c == '+' || c == '-' {
			sign, from = ','-int(c), from+1 // a comma lies between the two signs
		}
		var exponent uint64
		if exponent, end = in.digits(from, 0); end == from || end > from+2 {
			return 0, 0, false, failed
		}
		scale -= sign * int(exponent)
	}
	return n, scale, negative, end
}

// bit and signed have no branch, as signs are hard to predict.
func bit(b bool) (n int) {
	if b {
		n = 1
	}
	return n
}

func signed(n uint64, negative bool) int64 { return int64(n) * int64(1-2*bit(negative)) }

func readInteger[T int8 | int16 | int32 | int64](d *decoder, c *column, row, i int) int {
	in := d.in
	negative := in.at(i) == '-'
	start := i + bit(negative)
	magnitude, end := in.digits(start, 0)
	n, count := signed(magnitude, negative), end-start
	if count == 0 || count > maxDigits+1 || int64(magnitude) < 0 || int64(T(n)) != n ||
		count > 1 && in.at(start) == '0' || in.at(end) == '.' || in.at(end)|0x20 == 'e' {
		return readOther(d, c, row, i)
	}
	*scalar.Slot[T](c.data, row), c.nulls[row] = T(n), false
	return end
}

func readDecimal(d *decoder, c *column, row, i int) int {
	in, quotes := d.in, 0
	if in.at(i) == '"' {
		quotes = 1
	}
	n, scale, negative, end := in.plainNumber(i + quotes)
	if end == failed || int64(n) < 0 || quotes == 1 && in.at(end) != '"' || scale < 0 || scale > maxDigits {
		return readOther(d, c, row, i)
	}
	unscaled, fits := signed(n, negative), false
	switch up := c.typ.Scale - scale; {
	case c.width == 8:
		*scalar.Slot[int64](c.data, row), fits = value.RescaleShort(unscaled, scale, c.typ.Precision, c.typ.Scale)
	case up >= 0 && up <= maxDigits:
		*scalar.Slot[vec.Int128](c.data, row) = value.MulWide(unscaled, value.Pow10[up])
		fits = int64(n) < value.Pow10[min(c.typ.Precision-up, maxDigits)]
	default:
		*scalar.Slot[vec.Int128](c.data, row), fits = value.Rescale(value.Widen(unscaled), scale, c.typ.Precision, c.typ.Scale)
	}
	if !fits {
		return readOther(d, c, row, i)
	}
	c.nulls[row] = false
	return end + quotes
}

// readFloating gives the value nearest to the text, as strconv does. exact is the bound below which
// T holds every whole number.
func readFloating[T float32 | float64](d *decoder, c *column, row, i int, exact uint64) int {
	n, scale, negative, end := d.in.plainNumber(i)
	if end == failed || max(scale, -scale) >= len(powersOfFive) {
		return readOther(d, c, row, i)
	}
	// The value is f * 2^twos. Each way to f rounds once: a wide result is cut to 62 bits or more,
	// of which the last records whether anything was cut.
	var f T
	twos := -scale
	switch fives := powersOfFive[max(scale, -scale)]; {
	case scale >= 0 && n < exact && fives < exact:
		f = T(int64(n)) / T(int64(fives))
	case scale >= 0:
		up, down := bits.LeadingZeros64(n), bits.LeadingZeros64(fives)
		n <<= up
		quotient, remainder := bits.Div64(n>>2, n<<62, fives<<down)
		f, twos = T(int64(quotient|min(remainder, 1))), twos+down-up-62
	default:
		high, low := bits.Mul64(n, fives)
		cut := bits.Len64(high) + 1
		f, twos = T(int64(high<<(64-cut)|low>>cut|min(low<<(64-cut), 1))), twos+cut
		if high == 0 && int64(low) >= 0 {
			f, twos = T(int64(low)), -scale
		}
	}
	f = T(float64(f) * math.Float64frombits(uint64(bit(negative))<<63|uint64(1023+twos)<<52))
	if scale < 0 && math.IsInf(float64(f), 0) {
		return readOther(d, c, row, i)
	}
	*scalar.Slot[T](c.data, row), c.nulls[row] = f, false
	return end
}

// powersOfFive holds those that fit an int64.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

func readFloat(d *decoder, c *column, row, i int) int {
	return readFloating[float32](d, c, row, i, 1<<24)
}

func readDouble(d *decoder, c *column, row, i int) int {
	return readFloating[float64](d, c, row, i, 1<<53)
}
