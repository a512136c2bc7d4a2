package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A shape is a table's columns, in Flink SQL, and the way to write one of its records.
type shape struct {
	columns string
	write   func(*record)
}

var shapes = map[string]shape{
	"narrow": {"id STRING, event_time TIMESTAMP(3), data STRING", writeNarrow},
	"events": {
		"event_id STRING, session STRING, event_type STRING, event_time TIMESTAMP(3), " +
			"account ROW<id BIGINT, country STRING, premium BOOLEAN>, " +
			"page ROW<url STRING, referrer STRING, load_ms INT>, " +
			"amount DECIMAL(10, 2), tags ARRAY<STRING>, labels MAP<STRING, STRING>",
		writeEvent,
	},
	"wide":       wide(),
	"partitions": {"id BIGINT, tenant INT, event_time TIMESTAMP(3), kind STRING, amount DOUBLE", writeTenant},
}

var (
	kinds     = strings.Fields("page_view click scroll search add_to_cart checkout purchase login logout refund")
	countries = strings.Fields("US IN BR DE GB JP FR MX CA ES IT NG KR AU NL SE PL TR AR NO")
	systems   = strings.Fields("android ios windows macos linux")
	referrers = strings.Fields("search.example.com news.example.org mail.example.net social.example.com")
	words     = strings.Fields(`shoes phone garden coffee books lamp jacket camera kitchen travel sale new
		gift outdoor audio bicycle desk winter toys watch café größe 東京 12\"`)
)

func writeNarrow(r *record) {
	r.text(`{"id":"`).uuid().text(`","event_time":"`).timestamp()
	r.text(`","data":"`).pick(kinds).text(" ").pick(words).text(" ").number(r.skewed(100_000)).text(`"}`)
}

func writeEvent(r *record) {
	account := r.skewed(2_000_000)
	r.text(`{"event_id":"`).uuid().text(`","session":"`)
	r.buf = fmt.Appendf(r.buf, "%016x", uint64(account+1)*0x9e3779b97f4a7c15)
	r.text(`","event_type":"`).pick(kinds).text(`","event_time":"`).timestamp()
	r.text(`","account":{"id":`).number(account).text(`,"country":"`).text(countries[account%len(countries)])
	r.text(`","premium":`).text(boolean(account%7 == 0))
	r.text(`},"page":{"url":"/shop/`).pick(words).text("/").number(r.skewed(50_000)).text(`","referrer":`)
	if r.chance(60) {
		r.text(`"`).pick(referrers).text(`"`)
	} else {
		r.text("null")
	}
	r.text(`,"load_ms":`).number(20 + r.skewed(5000)).text(`},"amount":`).amount()
	r.text(`,"tags":[`).list(r.rand.IntN(4), func(int) { r.text(`"`).pick(words).text(`"`) })
	r.text(`],"labels":{"os":"`).pick(systems).text(`","app":"4.`).number(r.skewed(20)).text(`"}}`)
}

func writeTenant(r *record) {
	r.text(`{"id":`).number(int(r.row)).text(`,"tenant":`).number(r.rand.IntN(1000))
	r.text(`,"event_time":"`).timestamp().text(`","kind":"`).pick(kinds).text(`","amount":`).amount().text("}")
}

func boolean(b bool) string {
	if b {
		return "true"
	}
	return "false"
}

// wideFields are the kinds of column that the wide shape cycles through.
var wideFields = []struct {
	name, sqlType string
	write         func(*record)
}{
	{"id", "BIGINT", func(r *record) { r.number(r.skewed(1_000_000_000)) }},
	{"state", "STRING", func(r *record) { r.text(`"`).pick(kinds).text(`"`) }},
	{"count", "INT", func(r *record) { r.number(r.skewed(500)) }},
	{"score", "DOUBLE", func(r *record) { r.amount() }},
	{"flag", "BOOLEAN", func(r *record) { r.text(boolean(r.chance(20))) }},
	{"note", "STRING", func(r *record) { r.text(`"`).pick(words).text(" ").pick(words).text(`"`) }},
	{"price", "DECIMAL(12, 2)", func(r *record) { r.amount() }},
	{"region", "STRING", func(r *record) { r.text(`"`).pick(countries).text(`"`) }},
	{"token", "STRING", func(r *record) { r.text(`"`).hex(8).text(`"`) }},
	{"seen", "TIMESTAMP(3)", func(r *record) { r.text(`"`).timestamp().text(`"`) }},
}

// wide has 100 columns. Each record comes from one of eight producers, which each
// order the fields their own way, and lacks a fifth of its fields.
func wide() shape {
	const width, producers = 100, 8
	keys, columns := make([]string, width), make([]string, width)
	for i := range width {
		field := wideFields[i%len(wideFields)]
		name := fmt.Sprintf("%s_%02d", field.name, i)
		keys[i], columns[i] = `"`+name+`":`, name+" "+field.sqlType
	}
	var orders [producers][]int
	for i := range orders {
		orders[i] = rand.New(rand.NewPCG(3, uint64(i))).Perm(width)
	}
	return shape{strings.Join(columns, ", "), func(r *record) {
		r.text("{")
		separator := ""
		for _, i := range orders[r.rand.IntN(producers)] {
			if r.chance(80) {
				wideFields[i%len(wideFields)].write(r.text(separator).text(keys[i]))
				separator = ","
			}
		}
		r.text("}")
	}}
}
