package javatime

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/frazil-dev/frazil/internal/value"
)

func mustCompile(t *testing.T, pattern string, dialect Dialect) *Pattern {
	t.Helper()
	p, err := Compile(pattern, dialect)
	if err != nil {
		t.Fatalf("%s: %v", pattern, err)
	}
	return p
}

func TestAgreesWithPackageTime(t *testing.T) {
	zone, err := value.Zone("America/St_Johns")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for pattern, layout := range map[string]string{
		"yyyy-MM-dd'T'HH:mm:ss.SSSXXX":           "2006-01-02T15:04:05.000Z07:00",
		"yyyyMMddHHmmssZ":                        "20060102150405-0700",
		"EEEE, d MMMM yyyy (DDD) h:mm:ss a XX":   "Monday, 2 January 2006 (002) 3:04:05 PM Z0700",
		"EEE MMM dd hh:mm:ss a 'o''clock' Z yyy": "Mon Jan 02 03:04:05 PM o'clock -0700 2006",
	} {
		for _, dialect := range []Dialect{Formatter, Simple} {
			p := mustCompile(t, pattern, dialect)
			for range 500 {
				at := time.UnixMilli(random.Int64N(6e12) - 1e12).In(zone.Location())
				text := string(p.Append(nil, at.Unix(), int64(at.Nanosecond()), zone))
				if want := at.Format(layout); text != want {
					t.Fatalf("%s gave %s, want %s", pattern, text, want)
				}
				if got, ok := p.Parse(text, 2025); !ok || !got.Exact || got.Seconds-got.Offset != at.Unix() {
					t.Fatalf("%s read %s as %+v, %v", pattern, text, got, ok)
				}
			}
		}
	}
}

func TestParseSaysWhenJavaGuesses(t *testing.T) {
	for _, c := range []struct {
		dialect             Dialect
		pattern, text, want string
		exact               bool
	}{
		{Formatter, "yyyy-MM-dd", "2023-02-30", "2023-02-28 00:00:00", false},
		{Simple, "yyyy-MM-dd", "2023-02-30", "2023-03-02 00:00:00", false},
		{Formatter, "hh:mm", "02:07", "1970-01-01 00:07:00", false},
		{Formatter, "YYYY-MM-dd", "2024-03-05", "1970-03-05 00:00:00", false},
		{Simple, "YYYY-MM-dd", "2024-03-05", "2023-12-31 00:00:00", false},
		{Simple, "HH:mm", "14:07:09+02:00", "1970-01-01 14:07:00", false},
		{Simple, "HH:mm", "14:07:09.5", "1970-01-01 14:07:00", true},
		{Simple, "yy", "69", "1969-01-01 00:00:00", true},
		{Formatter, "yy", "69", "2069-01-01 00:00:00", true},
		{Formatter, "yyyy-MM-dd[ HH]", "2024-02-29 24", "2024-03-01 00:00:00", true},
		{Formatter, "yyyy-MM-dd", "2024-3-5", "", false},
		{Formatter, "EEE yyyy-MM-dd", "Mon 2024-03-05", "", false},
		{Formatter, "HH:mm", "24:01", "", false},
	} {
		parsed, ok := mustCompile(t, c.pattern, c.dialect).Parse(c.text, 2025)
		got := ""
		if ok {
			got = string(value.AppendTimestamp(nil, parsed.Seconds, ' '))
		}
		if got != c.want || ok && parsed.Exact != c.exact {
			t.Errorf("%s read %s as %q, exact %v", c.pattern, c.text, got, parsed.Exact)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	for _, pattern := range []string{"yyyy-MM-ddTHH", "'open", "ddd", "]", "#", "zzzz", string(make([]byte, maxPattern+1))} {
		if _, err := Compile(pattern, Formatter); err == nil {
			t.Errorf("%q compiled", pattern)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add("yyyy-MM-dd[ HH:mm:ss.SSS][XXX]", "2024-03-05 14:07:09.123+02:00", int64(0))
	f.Add("G y YY ww EEE MMMM a h k z", "AD 1 24 53 Tue May PM 1 24 CET", int64(-1e11))
	f.Fuzz(func(t *testing.T, pattern, text string, seconds int64) {
		for _, dialect := range []Dialect{Formatter, Simple} {
			p, err := Compile(pattern, dialect)
			if err != nil {
				continue
			}
			for _, s := range []string{text, string(p.Append(nil, seconds/1e3, 0, value.UTC))} {
				if got, ok := p.Parse(s, 2025); ok && (got.Nanos < 0 || got.Nanos >= 1e9) {
					t.Errorf("%q has the fraction %d", s, got.Nanos)
				}
			}
		}
	})
}
