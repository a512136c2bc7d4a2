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
		count := firstFlag(nonDigits(word))
		// Move the digits to the top, then join them in pairs, fours and all eight.
		word = word << (64 - 8*uint(count)) & (0x0f * eachByte)
		word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
		word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
		n = n*uint64(value.Pow10[count]) + word*(10000<<32+1)>>32
		if count < 8 {
			return n, i + count
		}
		i += 8
	}
}

// plainNumber reads a number with no exponent whose digits fit a uint64, as n / 10^scale.
// The end is failed for anything else. Like all scans it leaves what follows to the caller.
func (in input) plainNumber(start int) (n uint64, scale int, negative bool, end int) {
	if negative = in.at(start) == '-'; negative {
		start++
	}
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
	if count+scale > maxDigits+1 || in.at(end)|0x20 == 'e' {
		return 0, 0, false, failed
	}
	return n, scale, negative, end
}

func readInteger[T int8 | int16 | int32 | int64](d *decoder, c *column, row, i int) int {
	in, start, sign := d.in, i, int64(1)
	if in.at(i) == '-' {
		start, sign = i+1, -1
	}
	magnitude, end := in.digits(start, 0)
	n, count := sign*int64(magnitude), end-start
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
	if end == failed || int64(n) < 0 || quotes == 1 && in.at(end) != '"' || max(scale, c.typ.Scale) > maxDigits {
		return readOther(d, c, row, i)
	}
	unscaled, fits := int64(n), false
	if negative {
		unscaled = -unscaled
	}
	if c.width == 8 {
		*scalar.Slot[int64](c.data, row), fits = value.RescaleShort(unscaled, scale, c.typ.Precision, c.typ.Scale)
	} else {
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
	if end == failed {
		return readOther(d, c, row, i)
	}
	var f T
	if divisor := powersOfTen[scale]; n < exact && divisor < exact {
		f = T(int64(n)) / T(int64(divisor))
	} else {
		// Divide to 62 bits or more, and mark a remainder in the last, so that only the conversion rounds.
		up, down := bits.LeadingZeros64(n), bits.LeadingZeros64(divisor)
		n <<= up
		quotient, remainder := bits.Div64(n>>2, n<<62, divisor<<down)
		f = T(int64(quotient|min(remainder, 1))) * T(math.Float64frombits(uint64(1023+down-up-62)<<52))
	}
	if negative {
		f = -f
	}
	*scalar.Slot[T](c.data, row), c.nulls[row] = f, false
	return end
}

var powersOfTen = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

func readFloat(d *decoder, c *column, row, i int) int {
	return readFloating[float32](d, c, row, i, 1<<24)
}

func readDouble(d *decoder, c *column, row, i int) int {
	return readFloating[float64](d, c, row, i, 1<<53)
}
