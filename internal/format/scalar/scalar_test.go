package scalar

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func TestTimestampsAgreeWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	parser := NewParser(types.Sized(types.TimestampLTZ, 6), Rules{Strict: true})
	for range 50_000 {
		zone := time.FixedZone("", (r.IntN(100)-50)*15*60)
		text := []byte(time.Unix(r.Int64N(3e11)-6e10, r.Int64N(1e9)).In(zone).Format(time.RFC3339Nano))
		if r.IntN(2) == 0 {
			text[r.IntN(len("2006-01-02T15:04:05"))] = "0139-:/x"[r.IntN(8)]
		}
		want, wantErr := time.Parse(time.RFC3339Nano, string(text))
		seconds, nanos, err := parser.Timestamp(text)
		got := seconds*1e6 + nanos/1e3
		if (err == nil) != (wantErr == nil) || err == nil && got != want.UnixMicro() {
			t.Fatalf("%s: got %d, %v; want %v, %v", text, got, err, want, wantErr)
		}
	}
}

func TestAppend(t *testing.T) {
	v := vec.New(types.DecimalOf(3, 1))
	parser := NewParser(v.Type, Rules{})
	for _, text := range []string{"1.25", "100", "x", " -2 "} {
		if err := parser.Append(v, []byte(text)); (err != nil) != (text == "x") {
			t.Errorf("%q: %v", text, err)
		}
	}
	if values := vec.Values[int64](v); v.Len() != 3 || values[0] != 13 || v.IsNull(0) || !v.IsNull(1) || values[2] != -20 || v.IsNull(2) {
		t.Errorf("got %v with NULLs %v", values, v.Nulls)
	}
}
