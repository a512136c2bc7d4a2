package main

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const rowsPerTable = 8

// A table is the input of one job.
type table struct {
	zone string
	// setup sets the zone and defines t over the file t.jsonl, which holds rows.
	setup, rows string
	// columns holds the names of the columns of each class.
	columns map[string][]string
}

var (
	zones = []string{"UTC", "UTC", "Asia/Shanghai", "America/New_York", "Europe/Berlin", "Asia/Kolkata"}
	texts = []string{"", " ", "a", "b", "ab", "abc", "ABC", "banana", "Hello World", "  padded  ", "a,b,,c", "a=1,b=2", "é", "Straße",
		"東京 tower", "a😀b", "50%", "a.b", "x+y%20z", "tab\there", "two\nlines", `quo"te\`, "true", "0", "42", "ÀÉÎ õü", "aa bb"}
	numberTexts = []string{"0", "1", "-1", "+5", "007", " 12 ", "127", "128", "-32769", "2147483648", "9223372036854775808", "1.5", "-0.05", ".5",
		"5.", "1e3", "1E-2", "12345678901234567890.123456789", "NaN", "Infinity", "1f", "0x1F", "1,000", "", "-", "abc", "TRUE", "no", "cafe"}
	timeTexts = []string{"2024-02-29", "2024-02-29 13:45:10", "2024-02-29 13:45:10.123", "2023-12-31 23:59:59.999999", "2024-3-5 1:2:3",
		"2024-03-10 02:30:00", "2024-11-03 01:30:00", "2023-02-30 00:00:00", "2024-13-01", "1969-12-31 23:59:59", "2024-03-05T14:07:09",
		"2024-03-05 14:07", "13:45:10", "2024", "20240305", " 2024-03-05 ", "", "soon"}
	documents = []string{`{"a":1,"b":[1,2,3],"c":{"d":"x"}}`, `{"a":-7,"b":[],"c":null}`, `{"a":null,"b":[{"d":1.50},"é"]}`, `{"b":"text","a":2}`,
		`{ "c": {"d": [true, null]}, "b": 1e2 }`, `[1,[2,3],{"d":4}]`, `[]`, `{}`, `"quoted\n"`, `12.5`, `true`, `null`, `{"a":`, ``, `plain`}
	urls = []string{"https://example.com/a/b?a=1&b=two#top", "http://user:pw@example.org:8080/?ab=%20&a=", "ftp://example.net", "https://example.com?b",
		"file:///tmp/x", "example.com/a", ""}
	floats = []string{"0.0", "-0.0", "1.0", "-1.0", "0.5", "-2.5", "0.1", "2.675", "100.0", "1e7", "0.001", "1e-5", "16777217", "3e9", "1e19", "3.4e38",
		`"NaN"`, `"Infinity"`, `"-Infinity"`}
	moments = []string{"1970-01-01 00:00:00", "1969-12-31 23:59:59", "2000-02-29 12:00:00", "2024-01-31 23:59:59", "2024-03-10 02:30:00", "2024-03-31 01:15:00",
		"2024-11-03 05:30:00", "2024-12-30 00:00:00", "2021-01-03 18:00:00", "2038-01-19 03:14:08", "2100-03-01 00:00:01"}
)

func quote(text string) string {
	quoted, _ := json.Marshal(text) //nolint:errchkjson // a string always marshals
	return string(quoted)
}

func (r random) oneOf(choices []string) func() string {
	return func() string { return quote(pick(r, choices...)) }
}

func (r random) integer(bits int) func() string {
	return func() string {
		highest := int64(1)<<(bits-1) - 1
		small := r.Int64N(25) - 5
		return strconv.FormatInt(pick(r, small, small, small, small, r.Int64N(highest), -r.Int64N(highest)>>r.IntN(bits), highest, -highest-1), 10)
	}
}

func (r random) float() string {
	return pick(r, pick(r, floats...), pick(r, floats...), r.decimal(8, 3), fmt.Sprint(r.NormFloat64()))
}

// moment returns a date and time with some digits of a fraction.
func (r random) moment(precision int) string {
	text := pick(r, pick(r, moments...), time.Unix(r.Int64N(2e9), 0).UTC().Format(time.DateTime))
	if precision > 0 {
		text += "." + fmt.Sprintf("%09d", pick(r, 0, 5e8, 999999999, r.IntN(1e9)))[:precision]
	}
	return text
}

func (r random) nullable(value func() string) string {
	if r.IntN(7) == 0 {
		return "null"
	}
	return value()
}

func (r random) array(element func() string) func() string {
	return func() string {
		elements := make([]string, r.IntN(5))
		for i := range elements {
			elements[i] = r.nullable(element)
		}
		return "[" + strings.Join(elements, ",") + "]"
	}
}

// newTable makes a table with columns of every class, whose sizes and precisions are random.
func newTable(r random) *table {
	t := &table{zone: pick(r, zones...), columns: map[string][]string{}}
	var definitions []string
	rows := make([][]string, rowsPerTable)
	add := func(class, name, sqlType string, value func() string) {
		t.columns[class] = append(t.columns[class], name)
		required := class != "row" && r.IntN(6) == 0
		if required {
			sqlType += " NOT NULL"
		}
		definitions = append(definitions, name+" "+sqlType)
		for i := range rows {
			text := value()
			if !required {
				text = r.nullable(value)
			}
			rows[i] = append(rows[i], quote(name)+":"+text)
		}
	}
	small := func() string { return strconv.Itoa(r.IntN(10) - 2) }
	for _, name := range []string{"b1", "b2"} {
		add("bool", name, "BOOLEAN", func() string { return pick(r, "true", "false") })
	}
	for i, sqlType := range []string{"TINYINT", "SMALLINT", "INT", "BIGINT"} {
		add("int", fmt.Sprint("i", 8<<i), sqlType, r.integer(8<<i))
	}
	add("int", "n", "INT", small)
	add("int", "epoch_s", "BIGINT", func() string { return fmt.Sprint(r.Int64N(3e9) - 1e8) })
	for i := range 6 {
		precision, scale := r.decimalShape()
		add("dec", fmt.Sprint("d", i), fmt.Sprintf("DECIMAL(%d, %d)", precision, scale), func() string { return r.decimal(precision, scale) })
	}
	add("flt", "f32", "FLOAT", r.float)
	add("flt", "f64", "DOUBLE", r.float)
	add("flt", "g64", "DOUBLE", r.float)
	add("str", "s1", "STRING", r.oneOf(texts))
	add("str", "s2", "STRING", r.oneOf(texts))
	add("str", "v20", "VARCHAR(20)", r.oneOf(texts))
	add("str", "c3", "CHAR(3)", r.oneOf([]string{"abc", "ab ", "a  ", "ABC", "é東京", "007"}))
	add("numtext", "nt", "STRING", r.oneOf(numberTexts))
	add("timetext", "tt", "STRING", r.oneOf(timeTexts))
	add("json", "doc", "STRING", r.oneOf(documents))
	add("url", "url", "STRING", r.oneOf(urls))
	add("bin", "y", "BYTES", r.oneOf([]string{"", "AA==", "YQ==", "YWJj", "w6k=", "/v8AYQ==", "gA=="}))
	for i := range 2 {
		local, instant := pick(r, 0, 3, 3, 6, 9), pick(r, 0, 3, 3, 6, 9)
		add("date", fmt.Sprint("dt", i), "DATE", func() string { return quote(r.moment(0)[:10]) })
		add("time", fmt.Sprint("tm", i), "TIME", func() string { return quote(r.moment(0)[11:]) })
		add("ts", fmt.Sprint("ts", i), fmt.Sprintf("TIMESTAMP(%d)", local), func() string { return quote(r.moment(local)) })
		add("ltz", fmt.Sprint("lz", i), fmt.Sprintf("TIMESTAMP_LTZ(%d)", instant), func() string { return quote(r.moment(instant) + "Z") })
	}
	add("ints", "ai", "ARRAY<INT>", r.array(small))
	add("ints", "al", "ARRAY<BIGINT>", r.array(r.integer(64)))
	add("strs", "aw", "ARRAY<STRING>", r.array(r.oneOf(texts[:8])))
	precision, scale := r.decimalShape()
	add("decs", "ad", fmt.Sprintf("ARRAY<DECIMAL(%d, %d)>", precision, scale), r.array(func() string { return r.decimal(precision, scale) }))
	add("map", "m", "MAP<STRING, INT>", func() string {
		return pick(r, `{}`, `{"a":`+small()+`}`, `{"a":`+r.nullable(small)+`,"b":`+small()+`}`, `{"é":`+small()+`}`)
	})
	add("row", "r", "ROW<x INT, y STRING>", func() string { return `{"x":` + r.nullable(small) + `,"y":` + r.nullable(r.oneOf(texts)) + `}` })

	t.setup = fmt.Sprintf("SET 'table.local-time-zone' = '%s';\nCREATE TABLE t (%s)\nWITH ('connector' = 'filesystem', 'path' = 't.jsonl', 'format' = 'json');\n",
		t.zone, strings.Join(definitions, ", "))
	for _, row := range rows {
		t.rows += "{" + strings.Join(row, ",") + "}\n"
	}
	return t
}
