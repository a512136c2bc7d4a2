package changelog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/sql"
)

// A table decodes records, and spells the rows as JSON.
type table struct {
	format.Decoder
	encoder format.Encoder
	out     *format.Decoded
}

// newTable takes options as words such as key=value. The word lax turns strict off.
func newTable(t testing.TB, f format.Format, options, fields string) table {
	t.Helper()
	row, err := sql.ParseType(&diag.Source{Text: "ROW<" + fields + ">"})
	if err != nil {
		t.Fatal(err)
	}
	schema, values := format.Schema{Row: row, Read: row, Strict: true}, map[string]string{}
	for word := range strings.FieldsSeq(options) {
		if key, value, ok := strings.Cut(word, "="); ok {
			values[key] = value
		} else {
			schema.Strict = false
		}
	}
	decoders, err := f.Decoders(option.NewSet(values), schema)
	if err != nil {
		t.Fatal(err)
	}
	encoders, err := json.Format.Encoders(option.NewSet(map[string]string{"encode.decimal-as-plain-number": "true"}), schema)
	if err != nil {
		t.Fatal(err)
	}
	return table{decoders(), encoders(), format.NewDecoded(row)}
}

// run returns, for each record, its changes, or "error: " and the cause.
func (tb table) run(t testing.TB, records ...string) []string {
	t.Helper()
	var input [][]byte
	for _, record := range records {
		input = append(input, []byte(record))
	}
	tb.Decode(input, tb.out)
	rows, results := tb.out.Rows, make([]string, len(records))
	if len(rows.Kinds) != 0 && len(rows.Kinds) != rows.Len {
		t.Fatalf("%d kinds for %d rows", len(rows.Kinds), rows.Len)
	}
	for _, row := range rows.Rows() {
		text, err := tb.encoder.Append(nil, rows, int(row))
		if err != nil {
			t.Fatal(err)
		}
		results[rows.Origin(row)] += rows.Kind(row).String() + string(text)
	}
	for _, bad := range tb.out.Bad {
		results[bad.Row] += "error: " + bad.Err.Error()
	}
	return results
}

const (
	idAndV = "id INT NOT NULL, v STRING"
	ignore = " ignore-parse-errors=true"
)

func created(value string) string { return `{"after":{"v":` + value + `},"op":"c"}` }

// An example wants some changes, or after "error: " a part of the message.
type example struct{ options, fields, record, want string }

var examples = map[*format.Format][]example{
	&Debezium: {
		{"", idAndV, `{"before":null,"after":{"id":1,"v":"a"},"op":"r"}`, `+I{"id":1,"v":"a"}`},
		{"", idAndV, `{"before":{"id":1,"v":"a"},"after":{"id":2},"op":"u"}`, `-U{"id":1,"v":"a"}+U{"id":2,"v":null}`},
		{"", idAndV, `{"op":"u","after":{"id":2},"before":{"id":1,"v":"a"}}`, `-U{"id":1,"v":"a"}+U{"id":2,"v":null}`},
		{"", idAndV, "\ufeff" + `{"before":{"id":1,"v":"a"},"after":{"id":2},"op":"d"}`, `-D{"id":1,"v":"a"}`},
		{"", idAndV, `{"before":{"v":"unused"},"after":{"id":2},"op":"c"}`, `+I{"id":2,"v":null}`},
		{"", idAndV, ``, ``},
		{"", idAndV, `null`, ``},
		{"", idAndV, `{"schema":null,"payload":null}`, ``},
		{"lax", idAndV, ``, ``},
		{"lax", idAndV, `null`, `error: not a JSON object`},
		{"", idAndV, `{"schema":{},"payload":{"after":{"id":1},"op":"c"}}`, `+I{"id":1,"v":null}`},
		{"lax", idAndV, `{"schema":{},"payload":{"after":{"id":1},"op":"c"}}`, `error: schema-include' to 'true'`},
		{"schema-include=true", idAndV, `{"after":{"id":1},"op":"c"}`, `+I{"id":1,"v":null}`},
		{"schema-include=true lax", idAndV, `{"after":{"id":1},"op":"c"}`, `error: schema-include' to 'false'`},
		{"", idAndV, `{"payload":{"after":{"id":2},"op":"c"},"after":{"id":1},"op":"c"}`, `+I{"id":1,"v":null}`},
		{"schema-include=true", idAndV, `{"after":{"id":1},"op":"c","payload":{"after":{"id":2},"op":"c"}}`, `+I{"id":2,"v":null}`},
		{"", idAndV, `{"before":null,"after":{"id":1},"op":"u"}`, `error: REPLICA IDENTITY FULL`},
		{"", idAndV, `{"op":"d"}`, `error: REPLICA IDENTITY FULL`},
		{"", idAndV, `{"before":{"id":1},"op":"u"}`, "error: no row in `after`"},
		{"", idAndV, `{"before":{"id":"x"},"after":{"id":1},"op":"u"}`, "error: in `before`: field `id` (INT)"},
		{"", idAndV, `{"after":[],"op":"c"}`, "error: in `after`: the value is not a JSON object"},
		{"", idAndV, `{"op":"t"}`, `error: skipped.operations=t`},
		{"", idAndV, `{"op":"m"}`, `error: message.prefix.exclude.list`},
		{"", idAndV, `{"op":"x"}`, `error: none of c, r, u and d`},
		{"", idAndV, `{"id":1,"payload":null}`, `error: ExtractNewRecordState`},
		{"", idAndV, `{"after":{"id":"x","v":"a`, `error: cut short`},
		{"", idAndV, `{"after":{"id":1,},"op":"c"}`, `error: invalid JSON at byte 18`},
		{"", idAndV, `{"after":{"id":1},"op":"c"}{}`, `error: text follows`},
		{"", idAndV, `{"source":` + strings.Repeat("[", 2000), `error: nest more than`},

		{"", "v DECIMAL(10,2)", created(`"AeI="`), `error: decimal.handling.mode=string`},
		{"lax", "v DECIMAL(10,2)", created(`"AeI="`), `error: decimal.handling.mode=string`},
		{"", "v DOUBLE", created(`{"scale":2,"value":"AeI="}`), `error: decimal.handling.mode=string`},
		{"", "v ARRAY<BIGINT>", created(`["AJiW"]`), `error: decimal.handling.mode=string`},
		{"", "v DECIMAL(10,2)", created(`"1234"`), `+I{"v":1234.00}`},
		{"", "v DECIMAL(3,2)", created(`"1234"`), `error: more digits`},
		{"", "v DECIMAL(10,2)", `{"payload":` + created(`"1234"`) + `,"schema":{"name":"org.apache.kafka.connect.data.Decimal"}}`,
			`error: decimal.handling.mode=string`},
		{"", "v DATE", created(`19000`), `error: time.precision.mode=isostring`},
		{"", "v TIME", created(`3600000000`), `error: time.precision.mode=isostring`},
		{"", "v TIMESTAMP_LTZ(3)", created(`-1`), `error: time.precision.mode=isostring`},
		{"", "v ROW<d DATE, t TIME, ts TIMESTAMP(3)>", created(`{"d":"2024-05-01Z","t":"10:00:01Z","ts":"2024-05-01T10:00:01.5Z"}`),
			`+I{"v":{"d":"2024-05-01","t":"10:00:01","ts":"2024-05-01 10:00:01.5"}}`},
		{"", "v STRING", created(unavailableText), "error: field `v` (STRING): the value is Debezium's placeholder"},
		{"lax", "v STRING", created(unavailableText), `+I{"v":` + unavailableText + `}`},
		{"", "id INT", created(unavailableText), `+I{"id":null}`},
		{"", "v STRING", created(`"not ` + unavailable + `"`), `+I{"v":"not ` + unavailable + `"}`},
		{"", "v BYTES", created(unavailableBase64), `error: TOAST`},
		{"", "v STRING", created(`[` + unavailableUUID + `]`), `error: TOAST`},
		{"", "v ARRAY<STRING>", created(`[` + unavailableText + `]`), `error: TOAST`},
		{"", "v MAP<STRING,STRING>", created(`{` + unavailableText + `:` + unavailableText + `}`), `error: TOAST`},
		{"", "v ARRAY<INT>", created(strings.ReplaceAll(fmt.Sprintf("%d", []byte(unavailable)), " ", ",")), `error: TOAST`},
		{"", "v ARRAY<DOUBLE>", created(strings.ReplaceAll(fmt.Sprintf("%d", []byte(unavailable)), " ", ".0, ")), `error: TOAST`},
	},
	&Canal: {
		{"", idAndV, `{"data":[{"id":"1"},{"id":"2"}],"type":"DELETE"}`, `-D{"id":1,"v":null}-D{"id":2,"v":null}`},
		{"", idAndV, `{"data":[{"id":1,"v":"b"},{"id":3,"v":"c"}],"old":[{"v":"a"},{"id":2}],"type":"UPDATE"}`,
			`-U{"id":1,"v":"a"}+U{"id":1,"v":"b"}-U{"id":2,"v":"c"}+U{"id":3,"v":"c"}`},
		{"lax", idAndV, `{"data":[{"id":1,"v":"b"},{"id":3,"v":"c"}],"old":[{"v":"a"},{"id":2}],"type":"UPDATE"}`,
			`-U{"id":1,"v":"a"}+U{"id":1,"v":"b"}-U{"id":2,"v":null}+U{"id":3,"v":"c"}`},
		{"", idAndV, `{"data":[{"id":1},{"id":"x"},{"id":3}],"type":"INSERT"}`, "error: in `data`: field `id`"},
		{ignore, idAndV, `{"data":[{"id":1},null],"type":"INSERT"}`, ``},
		{"lax" + ignore, idAndV, `{"data":[{"id":1},null],"type":"INSERT"}`, `+I{"id":1,"v":null}`},
		{"lax" + ignore, idAndV, `{"data":[{"id":1},{"id":2}],"old":[{},5],"type":"UPDATE"}`, `-U{"id":1,"v":null}+U{"id":1,"v":null}`},
		{"", idAndV, `{"data":[{"id":1}],"old":[],"type":"UPDATE"}`, `error: binlog_row_image`},
		{"", idAndV, `{"data":[{"id":1}],"data":null,"type":"INSERT"}`, `error: not an array of rows`},
		{"", idAndV, `{"data":null,"type":"CREATE"}`, ``},
		{"", idAndV, `{"data":null,"type":"TRUNCATE"}`, `error: of type TRUNCATE`},
		{"", idAndV, `{"id":1}`, `error: no Canal change event`},
		{"table.include=a|ab", idAndV, `{"data":[{"id":1}],"table":"ab","type":"INSERT"}`, `+I{"id":1,"v":null}`},
		{"table.include=a|ab", idAndV, `{"data":[{"id":"x"}],"table":"abc","type":"INSERT"}`, ``},
		{"database.include=(?!tmp).*", idAndV, `{"data":[{"id":1}],"database":"tmp1","type":"INSERT"}`, ``},
		{"database.include=.*", idAndV, `{"data":[{"id":1}],"type":"INSERT"}`, "error: no `database`"},
	},
	&Maxwell: {
		{"", idAndV, `{"type":"update","data":{"id":1,"v":"b"},"old":{"v":null}}`, `-U{"id":1,"v":null}+U{"id":1,"v":"b"}`},
		{"", "a ARRAY<STRING>, r ROW<x INT, y INT>", `{"type":"update","data":{"a":["p","q"],"r":{"x":1,"y":2}},"old":{"r":{"y":3},"a":["o"]}}`,
			`-U{"a":["o"],"r":{"x":null,"y":3}}+U{"a":["p","q"],"r":{"x":1,"y":2}}`},
		{"", idAndV, `{"type":"update","data":{"id":1,"v":"b"},"old":{"doc":{"v":1}}}`, `-U{"id":1,"v":"b"}+U{"id":1,"v":"b"}`},
		{"lax", idAndV, `{"type":"update","data":{"id":1,"v":"b"},"old":{"doc":[{"v":1}]}}`, `-U{"id":1,"v":null}+U{"id":1,"v":"b"}`},
		{"", idAndV, `{"type":"update","data":{"id":1},"old":{"id":null}}`, "error: in `old`: field `id`"},
		{"", idAndV, `{"type":"delete","data":{"id":1}}`, `-D{"id":1,"v":null}`},
		{"", idAndV, `{"type":"bootstrap-insert","data":{"id":1}}`, `error: bootstrapping`},
		{"", idAndV, `{"type":"table-alter"}`, `error: output_ddl`},
	},
}

func TestExamples(t *testing.T) {
	for f, list := range examples {
		for _, e := range list {
			// The repeats meet learned predictions, and whatever a bad record has left behind.
			for _, got := range newTable(t, *f, e.options, e.fields).run(t, e.record, e.record, e.record) {
				part, wantsError := strings.CutPrefix(e.want, "error: ")
				if wantsError && strings.HasPrefix(got, "error: ") && strings.Contains(got, part) || got == e.want {
					continue
				}
				t.Errorf("%s %s: %.200s\n got %s\nwant %s", f.Name, e.options, e.record, got, e.want)
			}
		}
	}
}

func TestIgnoredCountsOnlyFaults(t *testing.T) {
	tb := newTable(t, Debezium, ignore, "v INT")
	got := tb.run(t, ``, `junk`, created(`"x"`), `{"before":{"v":"unused"},"after":{"v":1},"op":"c"}`, `{"op":"t"}`)
	if want := `[  +I{"v":null} +I{"v":1} ]`; fmt.Sprint(got) != want || tb.out.Ignored != 3 {
		t.Errorf("got %v with %d ignored, want %s with 3", got, tb.out.Ignored, want)
	}
}

func TestBadPatternIsRefused(t *testing.T) {
	_, err := Canal.Decoders(option.NewSet(map[string]string{"table.include": "a)(b"}), format.Schema{})
	if err == nil || !strings.Contains(err.Error(), "'table.include' is not a regular expression") {
		t.Errorf("got %v", err)
	}
}

// FuzzDecode checks that a record gives the same outcome alone as after another, and that the two
// rows of an update stay together.
func FuzzDecode(f *testing.F) {
	for _, list := range examples {
		for i, e := range list {
			f.Add(e.record, list[(i+1)%len(list)].record)
		}
	}
	const fields = idAndV + ", a ARRAY<STRING>, r ROW<x INT, y DECIMAL(5,2)>, doc MAP<STRING,DATE>"
	var tables []table
	for changes := range examples {
		for _, options := range []string{"", "lax", ignore, "lax" + ignore} {
			tables = append(tables, newTable(f, *changes, options, fields))
		}
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, tb := range tables {
			alone := []string{tb.run(t, a)[0], tb.run(t, b)[0]}
			for i, got := range tb.run(t, a, b, a, b) {
				if got != alone[i%2] {
					t.Fatalf("record %d gives %s, but alone %s", i, got, alone[i%2])
				}
			}
			if kinds := fmt.Sprintf("%v", tb.out.Rows.Kinds); strings.Contains(strings.ReplaceAll(kinds, "-U +U", ""), "U") {
				t.Fatalf("half an update in %s", kinds)
			}
		}
	})
}
