package json

import (
	"bytes"
	stdjson "encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/vec"
)

const fuzzFields = "i BIGINT, f DOUBLE, b BOOLEAN, s STRING, l ARRAY<STRING>, m MAP<STRING, ARRAY<BIGINT>>, " +
	"r ROW<s STRING, a_name_that_is_quite_long BIGINT, l ARRAY<ROW<i BIGINT, s STRING>>>"

func parse(t *testing.T, text string) (tree any) {
	decoder := stdjson.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return tree
}

// agree reports whether a decoded value is the one that encoding/json found, wherever the two are
// of the same kind.
func agree(got, want any) bool {
	if got == nil || want == nil {
		return got == want
	}
	if reflect.TypeOf(got) != reflect.TypeOf(want) {
		return true
	}
	switch got := got.(type) {
	case map[string]any:
		for key, value := range got {
			if !agree(value, want.(map[string]any)[key]) {
				return false
			}
		}
		return true
	case []any:
		for i, value := range want.([]any) {
			if i >= len(got) || !agree(got[i], value) {
				return false
			}
		}
		return len(got) == len(want.([]any))
	case stdjson.Number:
		a, _ := got.Float64()
		b, _ := want.(stdjson.Number).Float64()
		return a == b && (got == want || a == 0 || strings.ContainsAny(string(got+want.(stdjson.Number)), ".eE"))
	}
	return got == want
}

// compare checks a record against encoding/json, and that its neighbours do not change its result.
func compare(t *testing.T, c codec, record string) {
	const good = `{"i":1,"f":2.0,"b":true,"s":"x","l":["y"],"m":{"k":[1]},"r":{"s":"z","a_name_that_is_quite_long":3,"l":[{"i":4,"s":"w"}]}}`
	got := c.run(t, record, good, record, record, record, record, record, good)
	if got[1] != good || got[7] != good || got[0] != got[2] || got[0] != got[6] {
		t.Fatalf("%q disturbs its batch: %q", record, got)
	}
	// Unlike encoding/json we take raw control characters in strings, and a byte order mark.
	trimmed := strings.Trim(record, " ")
	if trimmed == "" || strings.ContainsFunc(record, func(r rune) bool { return r < ' ' || r == '\ufeff' }) ||
		strings.Count(record, "[")+strings.Count(record, "{") > MaxDepth {
		return
	}
	refused, valid := matches(got[0], "!"), stdjson.Valid([]byte(record)) && utf8.ValidString(record)
	switch {
	case !valid && !refused:
		t.Fatalf("%q is not JSON, but gave %s", record, got[0])
	case valid && refused && trimmed[0] == '{' && !matches(got[0], "!field `"):
		t.Fatalf("%q is JSON, but gave %s", record, got[0])
	case !refused && trimmed[0] == '{':
		ours, theirs := parse(t, got[0]).(map[string]any), parse(t, record).(map[string]any)
		if m, ok := theirs["m"].(map[string]any); !agree(ours, theirs) || ok && len(m) != len(ours["m"].(map[string]any)) {
			t.Fatalf("%q gave %s", record, got[0])
		}
	}
}

func FuzzDecode(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20 {
		f.Add(randomObject(r, 0))
	}
	f.Add(`[{"i":1},{"l":[1,{"a":1e5}]}]`)
	f.Fuzz(func(t *testing.T, record string) {
		compare(t, newCodec(t, "s", fuzzFields), record)
		for _, letters := range []string{"", "i", "ti"} {
			newCodec(t, letters, "i INT, f DECIMAL(20,2), b BYTES, s TIMESTAMP_LTZ, l ARRAY<STRING>, r ROW<s TIME NOT NULL>").run(t, record, record)
		}
	})
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func repeat(r *rand.Rand, most int, separator string, item func() string) string {
	items := make([]string, r.IntN(most+1))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, separator)
}

func randomObject(r *rand.Rand, depth int) string {
	text := func() string {
		return `"` + repeat(r, 9, "", func() string {
			return pick(r, "a", "bcdef", "é", "中", "😀", `\n`, `\"`, `\\`, `\u00e9`, `\ud83d\ude00`)
		}) + `"`
	}
	integer := func() string { return strconv.FormatInt(int64(r.Uint64())>>r.IntN(64), 10) }
	return "{" + repeat(r, 8>>depth, pick(r, ",", ", ", " , "), func() string {
		key := pick(r, "i", "f", "b", "s", "l", "m", "r", "a_name_that_is_quite_long", "a_name_that_is_quite_lung", `\u0069`)
		value := integer()
		switch {
		case r.IntN(8) == 0:
			value = "null"
		case key == "f":
			value = fmt.Sprint(r.NormFloat64() * math.Pow10(r.IntN(30)-15))
		case key == "b":
			value = pick(r, "true", "false")
		case key == "s":
			value = text()
		case key == "l":
			value = "[" + repeat(r, 3, ",", func() string { return randomObject(r, depth+1) }) + "]"
		case key == "m":
			value = "{" + repeat(r, 4, ",", func() string { return pick(r, `"a"`, `"b"`, text()) + ":[" + repeat(r, 3, ",", integer) + "]" }) + "}"
		case key == "r":
			value = randomObject(r, depth+1)
		}
		return `"` + key + `"` + pick(r, ":", ":", ": ", " :  ") + value
	}) + "}"
}

func TestRandomRecords(t *testing.T) {
	r, c := rand.New(rand.NewPCG(2, 2)), newCodec(t, "s", fuzzFields)
	for range 2000 {
		record := randomObject(r, 0)
		if got := c.run(t, record)[0]; matches(got, "!") {
			t.Fatalf("%s gave %s", record, got)
		}
		compare(t, c, record)
		at := r.IntN(len(record))
		compare(t, c, record[:at])
		compare(t, c, record[:at]+pick(r, "", `"`, `\`, ",", "}", "0", ".", "e", "\x80", "\x00")+record[at+1:])
	}
}

func TestFloatsAreNearest(t *testing.T) {
	r, c := rand.New(rand.NewPCG(3, 3)), newCodec(t, "", "d DOUBLE, f FLOAT")
	for range 100_000 {
		// Numbers next to a power of two, or with few bits set, lie on or near the ties.
		digits := fmt.Sprintf("%020d", [...]uint64{r.Uint64() >> r.IntN(64), 1<<r.IntN(64) + 1<<r.IntN(64) + r.Uint64N(2)}[r.IntN(2)])
		point := r.IntN(len(digits) + 1)
		text := strings.TrimSuffix(strings.TrimLeft(digits[:point], "0")+"."+digits[point:], ".")
		if text == "" || text[0] == '.' {
			text = "0" + text
		}
		text = pick(r, "", "-") + text + pick(r, "", fmt.Sprintf("e%+d", r.IntN(60)-30))
		c.Decode([][]byte{[]byte(`{"d":` + text + `,"f":` + text + `}`)}, c.out)
		double, _ := strconv.ParseFloat(text, 64)
		float, _ := strconv.ParseFloat(text, 32)
		d, f := vec.Values[float64](c.out.Rows.Columns[0]), vec.Values[float32](c.out.Rows.Columns[1])
		if len(d) != 1 || d[0] != double || f[0] != float32(float) {
			t.Fatalf("%s gave %v and %v", text, d, f)
		}
	}
}

func TestValidUTF8(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	edges := []byte("a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xee\xef\xf0\xf1\xf4\xf5\xff")
	for range 200_000 {
		text := bytes.Repeat([]byte(pick(r, "a", "é")), r.IntN(12))
		for range r.IntN(5) {
			text = append(text, edges[r.IntN(len(edges))])
		}
		text = append(text, strings.Repeat("a", r.IntN(2)*r.IntN(20))...)
		if validUTF8(text) != utf8.Valid(text) {
			t.Fatalf("%q", text)
		}
	}
}
