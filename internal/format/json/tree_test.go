package json

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"math/big"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzParser(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,{"a":"\u00e9"}],"b":null,"a":[0,-1.50e-9]}`, `{"\u0061":[true,"x\ud800"]}`, "\"a\tb\"", "[1,\n2] x", `"`, `{"a`, `{"a":[1,`, "-0.0",
	} {
		f.Add([]byte(seed))
	}
	var p Parser
	f.Fuzz(func(t *testing.T, text []byte) {
		whole, err := p.Parse(text, nil)
		if valid := err == nil && !p.Trailing; valid != stdjson.Valid(text) && utf8.Valid(text) && !errors.Is(err, ErrTooDeep) {
			t.Fatalf("valid is %v: %v", valid, err)
		}
		var want []byte
		if a := whole.Member("a"); whole.Kind == Object && a != nil && a.Kind == Array && len(a.Items) > 1 {
			want = AppendSorted(nil, &a.Items[1])
		}
		if written := AppendSorted(nil, &whole); err == nil && !stdjson.Valid(written) {
			t.Fatalf("wrote %s", written)
		}
		part, seekErr := p.Parse(text, []Step{{Key: "a", Index: -1}, {Index: 1}})
		if got := AppendSorted(nil, &part); !errors.Is(seekErr, err) || !bytes.Equal(got, want) {
			t.Fatalf("the scan gave %s, %v; the tree gave %s, %v", got, seekErr, want, err)
		}
	})
}

func TestParserLimitsNesting(t *testing.T) {
	var p Parser
	for _, steps := range [][]Step{nil, Nowhere} {
		for depth, want := range map[int]error{MaxDepth: nil, MaxDepth + 1: ErrTooDeep, 1 << 20: ErrTooDeep} {
			if _, err := p.Parse([]byte(strings.Repeat("[", depth)+strings.Repeat("]", depth)), steps); !errors.Is(err, want) {
				t.Errorf("depth %d gave %v", depth, err)
			}
		}
	}
}

func TestNumbersCompareExactly(t *testing.T) {
	numbers := strings.Fields("0 -0.0 0e5 1 1.0 10e-1 0.99999999999999999999 -1 -1.5 -15e-1 1e2 99 100.01 0.001 1e-3 -1e30")
	for _, a := range numbers {
		for _, b := range numbers {
			x, _ := new(big.Rat).SetString(a)
			y, _ := new(big.Rat).SetString(b)
			if got := CompareNumbers([]byte(a), AppendNumber(nil, []byte(b))); got != x.Cmp(y) {
				t.Errorf("%s against %s gave %d", a, b, got)
			}
		}
	}
}
