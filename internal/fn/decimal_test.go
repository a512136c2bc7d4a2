package fn_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/fn"
)

// Each pair of types picks its own kernel, so this tries many.
func TestDecimalOperatorsAreExactForAllTypes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	operand := func() (string, *big.Rat) {
		precision := 1 + r.IntN([]int{9, 18, 38}[r.IntN(3)])
		scale, digits := r.IntN(precision+1), make([]byte, precision)
		for i := range digits {
			digits[i] = "123456789999"[r.IntN(12)]
		}
		text := fmt.Sprintf("%s%se-%d", "-"[:r.IntN(2)], digits, scale)
		exact, _ := new(big.Rat).SetString(text)
		return fmt.Sprintf("CAST('%s' AS DECIMAL(%d, %d))", text, precision, scale), exact
	}
	for range 1500 {
		a, x := operand()
		b, y := operand()
		for op, apply := range map[string]func(z, x, y *big.Rat) *big.Rat{
			"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul, "/": (*big.Rat).Quo,
		} {
			typ, got, err := evaluate(fn.Env{}, a+" "+op+" "+b)
			want := apply(new(big.Rat), x, y).FloatString(typ.Scale)
			switch digits := len(strings.TrimLeft(strings.Replace(want, ".", "", 1), "-0")); {
			case digits > typ.Precision:
				want = "NULL"
			case digits == 0:
				want = strings.TrimPrefix(want, "-")
			case op == "/" && digits > 33:
				continue // Flink rounds twice, which package value's tests cover
			}
			if err != nil || got != want {
				t.Fatalf("%s %s %s gave %s, %v; want %s", a, op, b, got, err, want)
			}
		}
		if _, got, err := evaluate(fn.Env{}, a+" < "+b); err != nil || (got == "TRUE") != (x.Cmp(y) < 0) {
			t.Fatalf("%s < %s gave %s, %v", a, b, got, err)
		}
	}
}
