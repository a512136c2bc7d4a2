package value

import (
	"strconv"

	"github.com/frazil-dev/frazil/vec"
)

// AppendScientific appends a decimal as Java's BigDecimal.toString does: with an exponent if the
// scale is negative or the number is below 0.000001, as in 1.2E+2 and 1.0E-7.
func AppendScientific(dst []byte, unscaled vec.Int128, scale int) []byte {
	start := len(dst)
	dst = AppendDecimal(dst, unscaled, 0)
	first := start
	if unscaled.Sign() < 0 {
		first++
	}
	exponent := len(dst) - first - 1 - scale
	if scale >= 0 && exponent >= -6 {
		return AppendDecimal(dst[:start], unscaled, scale)
	}
	if dst = append(AppendDecimal(dst[:start], unscaled, len(dst)-first-1), 'E'); exponent > 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, int64(exponent), 10)
}
