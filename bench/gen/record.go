package main

import (
	"math/rand/v2"
	"strconv"
	"time"
)

// A record builds one JSON object after another from seeded random values.
// Its methods append to buf and return the record, so that calls chain.
type record struct {
	buf  []byte
	rand *rand.Rand
	row  int64
	now  time.Time
}

func newRecord() *record {
	return &record{
		buf:  make([]byte, 0, 8<<10),
		rand: rand.New(rand.NewPCG(1, 2)),
		now:  time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC),
	}
}

// next starts an empty record, a little later than the last.
func (r *record) next() {
	r.buf = r.buf[:0]
	r.row++
	r.now = r.now.Add(time.Duration(r.rand.IntN(4000)) * time.Microsecond)
}

func (r *record) chance(percent int) bool { return r.rand.IntN(100) < percent }

// skewed returns a number below n, small ones far more often than large.
func (r *record) skewed(n int) int {
	f := r.rand.Float64()
	return int(f * f * f * float64(n))
}

func (r *record) text(s string) *record {
	r.buf = append(r.buf, s...)
	return r
}

func (r *record) pick(words []string) *record { return r.text(words[r.skewed(len(words))]) }

func (r *record) number(n int) *record {
	r.buf = strconv.AppendInt(r.buf, int64(n), 10)
	return r
}

// amount appends a number with two decimals, up to a thousand.
func (r *record) amount() *record {
	cents := r.skewed(100_000)
	return r.number(cents / 100).text(".").number(cents / 10 % 10).number(cents % 10)
}

func (r *record) hex(digits int) *record {
	for bits := r.rand.Uint64(); digits > 0; digits, bits = digits-1, bits>>4 {
		r.buf = append(r.buf, "0123456789abcdef"[bits&15])
	}
	return r
}

func (r *record) uuid() *record {
	return r.hex(8).text("-").hex(4).text("-4").hex(3).text("-a").hex(3).text("-").hex(12)
}

// timestamp appends a time up to two seconds out of order.
func (r *record) timestamp() *record {
	at := r.now.Add(-time.Duration(r.skewed(2000)) * time.Millisecond)
	r.buf = at.AppendFormat(r.buf, "2006-01-02 15:04:05.000")
	return r
}

// list appends n items with commas between them.
func (r *record) list(n int, item func(i int)) *record {
	for i := range n {
		if i > 0 {
			r.text(",")
		}
		item(i)
	}
	return r
}
