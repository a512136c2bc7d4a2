package fn

import (
	"encoding/hex"
	"math"
	"strconv"

	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register("Arithmetic", Function{
		Name: "ABS", Syntax: "ABS(x)", Doc: "Returns a number or an interval without its sign.",
		Examples:  []Example{{"ABS(-2.50)", "2.50"}},
		Overloads: []Overload{{Params: []Param{aSigned}, Bind: bindSigned(absolute)}},
	}, Function{
		Name: "SIGN", Syntax: "SIGN(x)", Doc: "Returns -1, 0 or 1 in the type of x, as x is negative, zero or positive.",
		Examples:  []Example{{"SIGN(-7)", "-1"}},
		Overloads: []Overload{{Params: []Param{ANumber}, Bind: bindSigned(signum)}},
	}, Function{
		Name: "POWER", Syntax: "POWER(x, y)", Doc: "Returns x raised to the power y.",
		Examples: []Example{{"POWER(2, 10)", "1024.0"}}, Overloads: ofDoubles(power),
	}, Function{
		Name: "LOG", Syntax: "LOG([base,] x)", Doc: "Returns the logarithm of x to a base, by default e.",
		Examples:  []Example{{"LOG(2, 8)", "3.0"}, {"LOG(1)", "0.0"}},
		Overloads: append(ofDouble(math.Log), ofDoubles(func(base, x float64) float64 { return math.Log(x) / math.Log(base) })...),
	}, Function{
		Name: "ATAN2", Syntax: "ATAN2(y, x)", Doc: "Returns the angle of the point (x, y), in radians.",
		Examples: []Example{{"DEGREES(ATAN2(1, 1))", "45.0"}}, Overloads: ofDoubles(math.Atan2),
	},
		realFunction("SQRT", "the square root of x", func(x float64) float64 { return math.Pow(x, 0.5) }, "9", "3.0"),
		realFunction("EXP", "e raised to the power x", math.Exp, "0", "1.0"),
		realFunction("LN", "the natural logarithm of x", math.Log, "0", "-Infinity"),
		realFunction("LOG2", "the logarithm of x to base 2", func(x float64) float64 { return math.Log(x) / math.Ln2 }, "8", "3.0"),
		realFunction("LOG10", "the logarithm of x to base 10", log10, "1000", "3.0"),
		realFunction("SIN", "the sine of x radians", math.Sin, "PI() / 2", "1.0"),
		realFunction("COS", "the cosine of x radians", math.Cos, "PI()", "-1.0"),
		realFunction("TAN", "the tangent of x radians", math.Tan, "0", "0.0"),
		realFunction("COT", "the cotangent of x radians", func(x float64) float64 { return 1 / math.Tan(x) }, "0", "Infinity"),
		realFunction("ASIN", "the arc sine of x", math.Asin, "2", "NaN"),
		realFunction("ACOS", "the arc cosine of x", math.Acos, "1", "0.0"),
		realFunction("ATAN", "the arc tangent of x", math.Atan, "0", "0.0"),
		realFunction("SINH", "the hyperbolic sine of x", math.Sinh, "0", "0.0"),
		realFunction("COSH", "the hyperbolic cosine of x", math.Cosh, "0", "1.0"),
		realFunction("TANH", "the hyperbolic tangent of x", math.Tanh, "100", "1.0"),
		realFunction("DEGREES", "x radians in degrees", func(x float64) float64 { return x * (180 / math.Pi) }, "PI()", "180.0"),
		realFunction("RADIANS", "x degrees in radians", func(x float64) float64 { return x * (math.Pi / 180) }, "180", "3.141592653589793"),
		realConstant("PI", "π", math.Pi, "3.141592653589793"),
		realConstant("E", "e", math.E, "2.718281828459045"),
		Function{
			Name: "BIN", Syntax: "BIN(n)", Doc: "Returns an integer in base 2. A negative one has 64 digits.",
			Examples: []Example{{"BIN(12)", "1100"}},
			Overloads: []Overload{{Params: []Param{AsBigInt}, Result: stringType, Kernel: ToBytes(func(dst []byte, n int64) []byte {
				return strconv.AppendUint(dst, uint64(n), 2)
			})}},
		}, Function{
			Name: "HEX", Syntax: "HEX(x)", Doc: "Returns an integer, or the bytes of a string, in hexadecimal.",
			Examples: []Example{{"HEX(255)", "FF"}, {"HEX('aé')", "61C3A9"}},
			Overloads: []Overload{
				{Params: []Param{AsBigInt}, Result: stringType, Kernel: ToBytes(func(dst []byte, n int64) []byte {
					return upperHexFrom(strconv.AppendUint(dst, uint64(n), 16), len(dst))
				})},
				{Params: []Param{AString}, Result: stringType, Kernel: BytesToBytes(func(dst, s []byte) []byte {
					return upperHexFrom(hex.AppendEncode(dst, s), len(dst))
				})},
			},
		})
}

func ofDouble(op func(float64) float64) []Overload {
	return []Overload{{Params: []Param{AsDouble}, Result: doubleType, Kernel: Unary(op)}}
}

func ofDoubles(op func(x, y float64) float64) []Overload {
	return []Overload{{Params: []Param{AsDouble, AsDouble}, Result: doubleType, Kernel: Binary(op)}}
}

func realFunction(name, result string, op func(float64) float64, example, want string) Function {
	return Function{
		Name: name, Syntax: name + "(x)", Doc: "Returns " + result + ".",
		Examples: []Example{{name + "(" + example + ")", want}}, Overloads: ofDouble(op),
	}
}

func realConstant(name, symbol string, x float64, want string) Function {
	constant := vec.New(doubleType.Required())
	vec.Append(constant, x)
	return Function{
		Name: name, Syntax: name + "()", Doc: "Returns the DOUBLE nearest to " + symbol + ".", Examples: []Example{{name + "()", want}},
		Overloads: []Overload{{Result: doubleType, Bind: func(c *Call) error {
			c.Constant = constant
			return nil
		}}},
	}
}

// log10 is exact for the powers of ten, as Java's is, so that FLOOR(LOG10(n)) counts digits.
func log10(x float64) float64 {
	const (
		log2    = math.Ln2 / math.Ln10
		roughly = 0x4d104d427dp-40 // log2, in few enough bits that a multiple of it is exact
	)
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction, exponent = fraction*2, exponent-1
	}
	estimate := float64(exponent)*roughly + (float64(exponent)*(log2-roughly) + math.Log(fraction)/math.Ln10)
	if whole := math.Round(estimate); math.Abs(whole) <= 308 && math.Pow10(int(whole)) == x {
		return whole
	}
	return estimate
}

// power is Java's pow. math.Pow loses a little at each of its multiplications, so the whole part
// of the exponent is worked in twice the precision.
func power(x, y float64) float64 {
	if math.IsNaN(y) || math.Abs(x) == 1 && math.IsInf(y, 0) {
		return math.NaN()
	}
	estimate, whole := math.Pow(x, y), math.Round(y)
	if size := math.Abs(estimate); !(size > 1e-200 && size < 1e200) || math.Abs(y) <= 0.5 || math.Abs(y) > 1<<53 {
		return estimate
	}
	result, base := twofold{high: 1}, twofold{high: x}
	if whole < 0 {
		base = twofold{1 / x, math.FMA(-x, 1/x, 1) / x}
	}
	for n := uint64(math.Abs(whole)); n > 0; n, base = n>>1, base.times(base) {
		if n&1 == 1 {
			result = result.times(base)
		}
	}
	if exact := result.times(twofold{high: math.Pow(x, y-whole)}).high; math.Abs(exact/estimate-1) < 0.5 {
		return exact
	}
	return estimate // a step overflowed
}

// A twofold is the sum of a float64 and its rounding error.
type twofold struct{ high, low float64 }

func (a twofold) times(b twofold) twofold {
	high := float64(a.high * b.high)
	low := math.FMA(a.high, b.high, -high) + a.high*b.low + a.low*b.high
	sum := high + low
	return twofold{sum, low - (sum - high)}
}

func upperHexFrom(digits []byte, start int) []byte {
	for i := start; i < len(digits); i++ {
		if digits[i] >= 'a' {
			digits[i] -= 'a' - 'A'
		}
	}
	return digits
}
