package fn

import (
	"errors"
	"math"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

// Epoch numbers must fall in the years 0 to 9999.
const firstEpochMilli, lastEpochMilli = -62167219200_000, 253402300799_999

var (
	errEpochRange     = errors.New("the epoch number is outside the years 0 to 9999: check whether it counts seconds or milliseconds")
	errEpochPrecision = errors.New("the precision of TO_TIMESTAMP_LTZ must be 0 for seconds or 3 for milliseconds")
)

// bindEpochInstant binds TO_TIMESTAMP_LTZ of a number.
func bindEpochInstant(c *Call) error {
	if len(c.Args) > 1 {
		if precision, ok := c.Args[1].Int(); ok && precision != 0 && precision != 3 {
			return errEpochPrecision
		}
	}
	millis, outside := epochMillis(c.Args[0].Type, c.Strict), c.unreadable(errEpochRange)
	if c.Args[0].Type.Kind == types.Float {
		c.CastArg(0, doubleType)
	}
	c.Kernel = FixedRows(func(args []Input, row int) (int64, error) {
		perUnit := int64(1)
		if len(args) > 1 {
			switch args[1].Int(row) {
			case 0:
				perUnit = 1e3
			case 3:
			default:
				return 0, errEpochPrecision
			}
		}
		n, ok := millis(args[0], row, perUnit)
		if !ok || n < firstEpochMilli || n > lastEpochMilli {
			return 0, outside
		}
		return n * 1e3, nil
	})
	return nil
}

// epochMillis returns what multiplies a number by perUnit, which is 1 or 1000, and drops the fraction.
func epochMillis(t types.Type, strict bool) func(in Input, row int, perUnit int64) (int64, bool) {
	switch {
	case t.IsInteger():
		return func(in Input, row int, perUnit int64) (int64, bool) {
			return value.Narrow(value.MulWide(in.Int(row), perUnit))
		}
	case t.IsFloating():
		return func(in Input, row int, perUnit int64) (int64, bool) {
			n := ValuesOf[float64](in).At(row) * float64(perUnit)
			if math.IsNaN(n) {
				return 0, !strict // Java's cast makes it 0
			}
			return int64(n), n >= firstEpochMilli && n <= lastEpochMilli+1
		}
	}
	return func(in Input, row int, perUnit int64) (int64, bool) {
		n, ok := in.Decimal(row).Mul(value.DecimalOf(value.Widen(perUnit), 0)).Fit(types.MaxShortDecimalPrecision, 0, value.Down)
		millis, _ := value.Narrow(n)
		return millis, ok
	}
}
