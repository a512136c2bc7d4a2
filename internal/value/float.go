package value

import (
	"bytes"
	"math"
	"math/big"
	"strconv"
	"unsafe"
)

// view returns bytes as a string that must not outlive them.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AppendFloat appends a FLOAT as Java 17's Float.toString does.
func AppendFloat(dst []byte, f float32) []byte { return appendFloating(dst, float64(f), 32) }

// AppendDouble appends a DOUBLE as Java 17's Double.toString does: 1.0, 1.0E7, NaN, -Infinity.
func AppendDouble(dst []byte, f float64) []byte { return appendFloating(dst, f, 64) }

func appendFloating(dst []byte, f float64, size int) []byte {
	if math.IsNaN(f) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	if math.IsInf(f, 0) {
		return append(dst, "Infinity"...)
	}
	n, exponent := javaDigits(f, size)
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, 10)
	point := len(digits) + exponent
	digits = bytes.TrimRight(digits, "0")
	switch {
	case point > 7 || point < -2:
		dst = append(appendAfterPoint(append(dst, digits[0]), digits[1:]), 'E')
		return strconv.AppendInt(dst, int64(point-1), 10)
	case point <= 0:
		return append(append(dst, "0.00"[:2-point]...), digits...)
	default:
		whole := min(point, len(digits))
		dst = append(append(dst, digits[:whole]...), zeros[:point-whole]...)
		return appendAfterPoint(dst, digits[whole:])
	}
}

func appendAfterPoint(dst, digits []byte) []byte {
	if len(digits) == 0 {
		return append(dst, ".0"...)
	}
	return append(append(dst, '.'), digits...)
}

// javaDigits returns the number n * 10^exponent that Java 17 prints for a finite f that is not
// negative. It is the shortest that reads back as f, except for large integers and in a few corners.
func javaDigits(f float64, size int) (n uint64, exponent int) {
	significand, smallestNormal := 53, 0x1p-1022
	if size == 32 {
		significand, smallestNormal = 24, 0x1p-126
	}
	fraction, power := math.Frexp(f)
	switch {
	case f < 0x1p63 && f == math.Trunc(f):
		// Of an integer, only digits worth less than a quarter of the gap to its neighbour go.
		if noise := power - significand - 2; noise > 0 {
			exponent = noise * 30103 / 100000
		}
		return uint64(DivRound(int64(f), Pow10[exponent], HalfUp)), exponent
	case f >= 0x1p63 || f < smallestNormal || fraction == 0.5 && power < -8:
		ulp := math.Ldexp(1, power-significand)
		if f < smallestNormal {
			ulp = math.Ldexp(smallestNormal, 1-significand)
		}
		return digitByDigit(f, ulp, fraction == 0.5)
	}
	var buffer [32]byte
	mantissa, power10, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], f, 'e', -1, size), []byte("e"))
	exponent, _ = strconv.Atoi(view(power10)) // always valid
	for _, c := range mantissa {
		if c != '.' {
			n, exponent = n*10+uint64(c-'0'), exponent-1
		}
	}
	return n, exponent + 1
}

// digitByDigit is Steele and White's method as Java 17 applies it: it gives two digits at least,
// and for a power of two it halves the margin on both sides.
func digitByDigit(f, ulp float64, powerOfTwo bool) (n uint64, exponent int) {
	exact, margin := new(big.Rat).SetFloat64(f), new(big.Rat).SetFloat64(ulp)
	margin.Quo(margin, big.NewRat(2, 1))
	if powerOfTwo {
		margin.Quo(margin, big.NewRat(2, 1))
	}
	fraction, power := math.Frexp(f)
	exponent = int(math.Floor(math.Log10(fraction) + float64(power)*math.Log10(2) + 1e-9))
	unit, _ := new(big.Rat).SetString("1e" + strconv.Itoa(exponent))
	exact.Quo(exact, unit)
	margin.Quo(margin, unit)
	one := new(big.Int).Mul(exact.Denom(), margin.Denom())
	rest := new(big.Int).Mul(exact.Num(), margin.Denom())
	slack := new(big.Int).Mul(margin.Num(), exact.Denom())
	digit, sum, ten := new(big.Int), new(big.Int), big.NewInt(10)
	for first := true; ; first, exponent = false, exponent-1 {
		digit.QuoRem(rest, one, rest)
		n = n*10 + digit.Uint64()
		low, high := rest.Cmp(slack) < 0, sum.Add(rest, slack).Cmp(one) >= 0
		if f >= 0x1p63 && f < 1e26 && sum.Cmp(one) == 0 {
			high = false
		}
		if !first && (low || high) {
			if side := sum.Lsh(rest, 1).Cmp(one); high && (!low || side > 0 || side == 0 && n%2 == 1) {
				n++
			}
			return n, exponent
		}
		rest.Mul(rest, ten)
		slack.Mul(slack, ten)
	}
}
