package value

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/frazil-dev/frazil/vec"
)

func TestCalendarAgreesWithPackageTime(t *testing.T) {
	for days := -719528; days < 2932897; days += 37 {
		want := time.Unix(int64(days)*SecondsPerDay+int64(days&0xffff), 0).UTC()
		year, month, day := Civil(days)
		text := AppendTimestamp(nil, want.Unix(), ' ')
		parsed, err := ParseTimestamp(text, true)
		if string(text) != want.Format(time.DateTime) || Days(year, month, day) != days || err != nil || parsed.Seconds != want.Unix() {
			t.Fatalf("%s: wrote %s, read %v, %v", want, text, parsed, err)
		}
		if last := time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day(); DaysInMonth(year, month) != last {
			t.Fatalf("%s: the month has %d days, not %d", want, last, DaysInMonth(year, month))
		}
	}
}

func TestZones(t *testing.T) {
	for _, name := range []string{"America/New_York", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Apia", "Asia/Kolkata", "UTC"} {
		zone, err := Zone(name)
		if err != nil {
			t.Fatal(err)
		}
		for instant := int64(-1e9); instant < 5e9; instant += 400_003 {
			if _, want := time.Unix(instant, 0).In(zone.Location()).Zone(); zone.Offset(instant) != int64(want) {
				t.Fatalf("%s at %d: offset %d, want %d", name, instant, zone.Offset(instant), want)
			}
			if back := zone.Instant(zone.Wall(instant)); back > instant || zone.Wall(back) != zone.Wall(instant) {
				t.Fatalf("%s: %d came back as %d", name, instant, back)
			}
		}
	}
	for name, want := range map[string]int64{"GMT+08:00": 28800, "UTC-3": -10800, "+0530": 19800, "Z": 0} {
		if zone, err := Zone(name); err != nil || zone.Offset(0) != want {
			t.Errorf("%s: got %v, %v", name, zone, err)
		}
	}
	for _, name := range []string{"", "Local", "Mars/Olympus", "GMT+19:00", "../UTC"} {
		if _, err := Zone(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

// The wanted texts are Java 17's.
func TestFloatsPrintAsInJava(t *testing.T) {
	for x, want := range map[float64]string{
		0: "0.0", 100: "100.0", 0.001: "0.001", 0.0005: "5.0E-4", 9999999.5: "9999999.5", 1e7: "1.0E7", -1.25: "-1.25",
		2e23: "1.9999999999999998E23", 0x1p63: "9.223372036854776E18", 5e-324: "4.9E-324", 0x1p-44: "5.6843418860808015E-14",
		math.MaxFloat64: "1.7976931348623157E308", math.Inf(-1): "-Infinity",
	} {
		if got := string(AppendDouble(nil, x)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for x, want := range map[float32]string{0.1: "0.1", 0x1p31: "2.14748365E9", 3e10: "3.0000001E10", 1e-45: "1.4E-45"} {
		if got := string(AppendFloat(nil, x)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFloatsReadBack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20000 {
		x := math.Float64frombits(r.Uint64())
		text := AppendDouble(nil, x)
		if back, err := ParseFloating(text, 64); err != nil || back != x && !math.IsNaN(x) {
			t.Fatalf("%v was written %s and read %v, %v", x, text, back, err)
		}
	}
}

func randomDecimal(r *rand.Rand) (Decimal, *big.Rat) {
	digits := make([]byte, 1+r.IntN(38))
	for i := range digits {
		digits[i] = "0123456789099455"[r.IntN(16)]
	}
	n, _ := new(big.Int).SetString([]string{"", "-"}[r.IntN(2)]+string(digits), 10)
	scale := r.IntN(39)
	exact, _ := new(big.Rat).SetString(n.String() + "e-" + strconv.Itoa(scale))
	return DecimalOf(decimal128.FromBigInt(n), scale), exact
}

// fitted spells an exact number as a DECIMAL(precision, scale), or gives "" if it does not fit.
func fitted(exact *big.Rat, precision, scale int) string {
	text := exact.FloatString(scale) // rounds half away from zero
	digits := strings.TrimLeft(strings.NewReplacer("-", "", ".", "").Replace(text), "0")
	switch {
	case len(digits) > precision:
		return ""
	case digits == "":
		return strings.TrimPrefix(text, "-")
	}
	return text
}

func spell(n vec.Int128, ok bool, scale int) string {
	if !ok {
		return ""
	}
	return string(AppendDecimal(nil, n, scale))
}

// to38Digits rounds to 38 significant digits.
func to38Digits(x *big.Rat) *big.Rat {
	_, power, _ := strings.Cut(new(big.Float).SetPrec(1000).SetRat(x).Text('e', 150), "e")
	exponent, _ := strconv.Atoi(power)
	rounded, _ := new(big.Rat).SetString(x.FloatString(max(37-exponent, 0)))
	return rounded
}

func TestDecimalArithmeticIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 10000 {
		a, x := randomDecimal(r)
		b, y := randomDecimal(r)
		precision := 38 - r.IntN(2)*r.IntN(38)
		scale := r.IntN(precision + 1)
		check := func(op string, n vec.Int128, ok bool, exact *big.Rat) {
			if got, want := spell(n, ok, scale), fitted(exact, precision, scale); got != want {
				t.Fatalf("%s %s %s as (%d, %d): got %q, want %q", x, op, y, precision, scale, got, want)
			}
		}
		fit := func(op string, d Decimal, exact *big.Rat) {
			n, ok := d.Fit(precision, scale, HalfUp)
			check(op, n, ok, exact)
		}
		fit("+", a.Add(b), new(big.Rat).Add(x, y))
		fit("-", a.Sub(b), new(big.Rat).Sub(x, y))
		fit("*", a.Mul(b), new(big.Rat).Mul(x, y))
		if a.Compare(b) != x.Cmp(y) {
			t.Fatalf("%s against %s: got %d", x, y, a.Compare(b))
		}
		if !b.IsZero() {
			quotient := new(big.Rat).Quo(x, y)
			n, ok := a.Div(b, precision, scale)
			check("/", n, ok, to38Digits(quotient))
			whole := new(big.Rat).SetInt(new(big.Int).Quo(quotient.Num(), quotient.Denom()))
			fit("%", a.Mod(b), whole.Sub(x, whole.Mul(whole, y)))
		}
	}
}

func FuzzParseDecimal(f *testing.F) {
	for _, text := range []string{
		"0", "-.5", "+1.", "12.345", "1e3", "9999999999999999.995", "1E-40", "1e", ".", "-", "1.2.3",
		"0.00499999999999999999999999999999999999999999999", "123456789012345678901234567890123456789012345e-20",
	} {
		f.Add(text, uint8(17), uint8(2))
		f.Add(text, uint8(37), uint8(10))
	}
	f.Fuzz(func(t *testing.T, text string, p, s uint8) {
		precision := int(p)%38 + 1
		scale := int(s) % (precision + 1)
		n, err := ParseDecimal([]byte(text), precision, scale)
		if precision <= 18 {
			if short, shortErr := ParseShortDecimal([]byte(text), precision, scale); Widen(short) != n || !errors.Is(shortErr, err) {
				t.Fatalf("short gave %d, %v; long gave %v, %v", short, shortErr, n, err)
			}
		}
		if at := strings.IndexAny(text, "eE"); at >= 0 && len(text)-at > 5 {
			return // too costly for the reference
		}
		exact, ok := new(big.Rat).SetString(text)
		if valid := ok && strings.Trim(text, "0123456789+-.eE") == ""; valid == errors.Is(err, ErrSyntax) {
			t.Fatalf("valid is %v, but got %v", valid, err)
		} else if got := spell(n, err == nil, scale); valid && got != fitted(exact, precision, scale) {
			t.Fatalf("got %q, want %q", got, fitted(exact, precision, scale))
		}
	})
}

func FuzzParseText(f *testing.F) {
	for _, text := range []string{"-9223372036854775808", "9223372036854775808", "2024-02-29T01:02:03.5+05:30", "2024-2-30", "1:2:3.4", "1e3f"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		n, err := ParseInteger([]byte(text))
		if want, wantErr := strconv.ParseInt(text, 10, 64); wantErr == nil && (err != nil || n != want) || errors.Is(wantErr, strconv.ErrRange) && err == nil {
			t.Fatalf("got %d, %v", n, err)
		}
		if x, err := ParseFloating([]byte(text), 64); err == nil && math.IsInf(x, 0) && !strings.Contains(text, "Infinity") {
			t.Fatal("a finite number was read as infinite")
		}
		if ts, err := ParseTimestamp([]byte(text), true); err == nil {
			if want, err := time.Parse(time.RFC3339Nano, text); err == nil && !want.Equal(time.Unix(ts.Seconds-ts.Offset, ts.Nanos)) {
				t.Fatalf("got %v, want %v", ts, want)
			}
		}
		if days, err := ParseDate([]byte(text)); err == nil && (days < Days(0, 1, 1) || days > Days(9999, 12, 31)) {
			t.Fatalf("got day %d", days)
		}
		if seconds, nanos, err := ParseTime([]byte(text)); err == nil && (seconds >= SecondsPerDay || nanos >= 1e9) {
			t.Fatalf("got %d s, %d ns", seconds, nanos)
		}
	})
}

func TestOrdinaryValuesAllocateNothing(t *testing.T) {
	dst, decimal, stamp := make([]byte, 0, 256), []byte("12345678901234567890.12345"), []byte("2024-02-29 01:02:03.456")
	allocations := testing.AllocsPerRun(10, func() {
		n, _ := ParseDecimal(decimal, 38, 10)
		quotient, _ := DecimalOf(n, 10).Div(DecimalOf(Widen(7), 1), 38, 6)
		ts, _ := ParseTimestamp(stamp, false)
		x, _ := ParseFloating(decimal, 64)
		out := AppendDecimal(AppendDecimal(dst, quotient, 6), Widen(5), 4)
		out = AppendDouble(AppendDouble(out, x/1e15), DecimalToFloat(n, 20))
		dst = AppendFraction(AppendTimestamp(out, ts.Seconds, ' '), ts.Nanos, 3)[:0]
	})
	if allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
