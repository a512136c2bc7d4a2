package json

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// A shape is a schema, and a maker of records for it.
type shape struct {
	name, fields string
	record       func(*rand.Rand) string
}

const eventFields = "event_id STRING, user_id BIGINT, event_type STRING, ts TIMESTAMP(3), amount DECIMAL(10,2), " +
	"score DOUBLE, is_new BOOLEAN, page ROW<url STRING, referrer STRING>, " +
	"device ROW<os STRING, version INT>, geo ROW<country STRING, city STRING>, tags ARRAY<STRING>"

func timestamp(r *rand.Rand) string {
	return time.UnixMilli(1.7e12 + r.Int64N(1e10)).UTC().Format("2006-01-02 15:04:05.000")
}

func event(r *rand.Rand) string {
	return fmt.Sprintf(`{"event_id":"%016x%08x","user_id":%d,"event_type":"%s","ts":"%s","amount":%.2f,"score":%.4f,"is_new":%t,`+
		`"page":{"url":"https://example.com/p/%d","referrer":"%s"},"device":{"os":"%s","version":%d},`+
		`"geo":{"country":"%s","city":"%s"},"tags":[%s]}`,
		r.Uint64(), r.Uint32(), r.IntN(1e7), pick(r, "view", "click", "add_to_cart", "purchase"), timestamp(r),
		r.Float64()*500, r.Float64(), r.IntN(2) == 0, r.IntN(1e5), pick(r, "direct", "https://search.example/?q=ice", "newsletter"),
		pick(r, "ios", "android", "linux"), r.IntN(20), pick(r, "NO", "JP", "BR"), pick(r, "Oslo", "Yokohama", "Belo Horizonte"),
		repeat(r, 3, ",", func() string { return pick(r, `"sale"`, `"returning"`, `"mobile"`) }))
}

// wide has 100 columns, of which a share is missing from each record.
func wide(name string, missing float64, shuffled bool) shape {
	var fields []string
	for i := range 100 {
		fields = append(fields, fmt.Sprintf("column_%d %s", i, [...]string{"BIGINT", "STRING", "DOUBLE", "BOOLEAN"}[i%4]))
	}
	return shape{name, strings.Join(fields, ","), func(r *rand.Rand) string {
		var members []string
		for i := range 100 {
			values := [...]any{r.IntN(1e6), pick(r, `"red"`, `"turquoise"`, `"green"`), float64(r.IntN(1e5)) / 100, r.IntN(2) == 0}
			if r.Float64() >= missing {
				members = append(members, fmt.Sprintf(`"column_%d":%v`, i, values[i%4]))
			}
		}
		if shuffled {
			r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		}
		return "{" + strings.Join(members, ",") + "}"
	}}
}

// four has four columns of one type.
func four(name, typ string, value func(*rand.Rand) string) shape {
	return shape{name, fmt.Sprintf("a %[1]s, b %[1]s, c %[1]s, d %[1]s", typ), func(r *rand.Rand) string {
		return fmt.Sprintf(`{"a":%s,"b":%s,"c":%s,"d":%s}`, value(r), value(r), value(r), value(r))
	}}
}

func words(choices ...string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		return `"` + repeat(r, 60, " ", func() string { return pick(r, choices...) }) + `"`
	}
}

var shapes = []shape{
	{"event", eventFields, event},
	{"event-spaced", eventFields, func(r *rand.Rand) string { return strings.NewReplacer(`":`, `": `, `,"`, `, "`).Replace(event(r)) }},
	{"event-2-read", "user_id BIGINT, ts TIMESTAMP(3)", event},
	{"narrow", "id BIGINT, name STRING, ts TIMESTAMP(3)", func(r *rand.Rand) string {
		return fmt.Sprintf(`{"id":%d,"name":"user%d","ts":"%s"}`, r.IntN(1e9), r.IntN(1e4), timestamp(r))
	}},
	wide("wide", 0, false), wide("wide-missing", 0.2, false), wide("wide-shuffled", 0.2, true),
	four("long", "STRING", words("frazil", "ice", "forms", "turbulent")),
	four("escaped", "STRING", words("frazil", "ice", `\"forms\"`, `water\n`, `caf\u00e9`)),
	four("non-ascii", "STRING", words("лёд", "氷晶", "café", "ice", "вода")),
	four("double", "DOUBLE", func(r *rand.Rand) string { return fmt.Sprint(r.NormFloat64() * 100) }),
	four("exponent", "DOUBLE", func(r *rand.Rand) string { return fmt.Sprintf("%.6e", r.NormFloat64()) }),
	four("decimal", "DECIMAL(38,10)", func(r *rand.Rand) string { return fmt.Sprintf("%.4f", r.Float64()*1e6) }),
	four("instant", "TIMESTAMP_LTZ(3)", func(r *rand.Rand) string { return `"` + timestamp(r) + `+02:00"` }),
	four("date", "DATE", func(r *rand.Rand) string { return `"` + timestamp(r)[:10] + `"` }),
	four("map", "MAP<STRING,STRING>", func(r *rand.Rand) string { return `{"source":"web","lang":"` + pick(r, "en", "no") + `","ab":"b"}` }),
	four("as-text", "STRING", func(r *rand.Rand) string { return fmt.Sprintf(`{"id":%d,"tags":["a","b"],"x":1.5}`, r.IntN(1e6)) }),
}

// batches returns enough records that the processor cannot learn their branches, and their mean size.
func (s shape) batches(count int) (batches [][][]byte, size int) {
	r, records := rand.New(rand.NewPCG(5, 5)), 0
	for range count {
		var batch [][]byte
		for limit := size + 256<<10; size < limit; records++ {
			batch = append(batch, []byte(s.record(r)))
			size += len(batch[len(batch)-1])
		}
		batches = append(batches, batch)
	}
	return batches, size / records
}

// BenchmarkDecode reports the time for one record.
func BenchmarkDecode(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			c := newCodec(b, "s", s.fields)
			batches, size := s.batches(16)
			b.SetBytes(int64(size))
			b.ResetTimer()
			for i, left := 0, b.N; left > 0; i++ {
				batch := batches[i%len(batches)]
				c.Decode(batch[:min(left, len(batch))], c.out)
				left -= len(batch)
			}
		})
	}
}

func TestDecodingDoesNotAllocate(t *testing.T) {
	for _, s := range shapes {
		c := newCodec(t, "s", s.fields)
		batches, _ := s.batches(1)
		allocations := testing.AllocsPerRun(2, func() { c.Decode(batches[0], c.out) })
		// Predictions that are still being learned may take a few.
		if allocations > 20 || c.out.Rows.Len != len(batches[0]) {
			t.Errorf("%s: %v allocations, %d rows, bad records %v", s.name, allocations, c.out.Rows.Len, len(c.out.Bad))
		}
	}
}
