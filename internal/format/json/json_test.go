package json

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// optionLetters spells options briefly. Besides these, s turns strict on.
var optionLetters = map[rune][2]string{
	'm': {"fail-on-missing-field", "true"},
	'i': {"ignore-parse-errors", "true"},
	'I': {"timestamp-format.standard", "ISO-8601"},
	't': {"decode.json-parser.enabled", "false"},
	'e': {"encode.decimal-as-plain-number", "false"},
	'n': {"encode.ignore-null-fields", "true"},
	'D': {"map-null-key.mode", "DROP"},
	'L': {"map-null-key.mode", "LITERAL"},
}

func rowType(t testing.TB, fields string) types.Type {
	t.Helper()
	row, err := sql.ParseType(&diag.Source{Text: "ROW<" + fields + ">"})
	if err != nil {
		t.Fatal(err)
	}
	return row
}

// A codec decodes records and encodes the rows again.
type codec struct {
	format.LineDecoder
	encoder format.Encoder
	out     *format.Decoded
}

func newCodec(t testing.TB, letters, fields string) codec {
	t.Helper()
	values := map[string]string{"encode.decimal-as-plain-number": "true"}
	for _, letter := range letters {
		values[optionLetters[letter][0]] = optionLetters[letter][1]
	}
	row := rowType(t, fields)
	zone, _ := value.Zone("+01:00")
	schema := format.Schema{Row: row, Read: row, Strict: strings.Contains(letters, "s"), Zone: zone}
	decoders, err := Format.Decoders(option.NewSet(values), schema)
	if err != nil {
		t.Fatal(err)
	}
	encoders, err := Format.Encoders(option.NewSet(values), schema)
	if err != nil {
		t.Fatal(err)
	}
	return codec{decoders().(format.LineDecoder), encoders(), format.NewDecoded(row)}
}

// run returns, for each record, its rows as JSON, or "error: " and the cause.
func (c codec) run(t testing.TB, records ...string) []string {
	t.Helper()
	var input [][]byte
	for _, record := range records {
		input = append(input, []byte(record))
	}
	c.Decode(input, c.out)
	for _, column := range c.out.Rows.Columns {
		checkVector(t, column, c.out.Rows.Len)
	}
	results := make([]string, len(records))
	for _, row := range c.out.Rows.Rows() {
		text, err := c.encoder.Append(nil, c.out.Rows, int(row))
		if err != nil {
			t.Fatal(err)
		}
		results[c.out.Rows.Origin(row)] += string(text)
	}
	for _, bad := range c.out.Bad {
		results[bad.Row] += "error: " + bad.Err.Error()
	}
	return results
}

func checkVector(t testing.TB, v *vec.Vector, n int) {
	t.Helper()
	ok, size := v.Len() == n && len(v.Nulls) <= n, n*vec.Width(v.Type)
	if v.Offsets != nil {
		ok, n = ok && len(v.Offsets) == n+1 && v.Offsets[0] == 0 && slices.IsSorted(v.Offsets), int(v.Offsets[n])
		if v.Children == nil {
			size = n
		}
	}
	if !ok || len(v.Data) != size {
		t.Fatalf("a vector of %s is malformed: %+v", v.Type, v)
	}
	for _, child := range v.Children {
		checkVector(t, child, n)
	}
}

func TestAgreesWithFlink(t *testing.T) {
	recorded, err := os.ReadFile("testdata/flink.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		if line[0] == '#' {
			continue
		}
		parts := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		record, err := url.PathUnescape(parts[2])
		if err != nil {
			t.Fatal(err)
		}
		got := newCodec(t, parts[0], parts[1]).run(t, record)[0]
		if got == "" {
			got = "none"
		}
		if kind, _, _ := strings.Cut(got, ": "); got != parts[3] && kind != parts[3] {
			t.Errorf("%sgot %s", line, got)
		}
	}
}

// matches compares a result with rows, or with "!" and part of an error.
func matches(got, want string) bool {
	if cause, ok := strings.CutPrefix(want, "!"); ok {
		return strings.HasPrefix(got, "error: ") && strings.Contains(got, cause)
	}
	return got == want
}

func TestStrictValues(t *testing.T) {
	for typ, cases := range map[string][]string{
		"BOOLEAN":  {`true`, `true`, `false`, `false`, `" False"`, `false`, `"yes"`, `!neither`, `1`, `!neither`, `{}`, `!object or array`},
		"TINYINT":  {`-128`, `-128`, `128`, `!range`, `1.0`, `1`},
		"SMALLINT": {`32767`, `32767`, `-32769`, `!range`},
		"INT": {`3.0`, `3`, `1e2`, `100`, `120e-1`, `12`, `0.0`, `0`, `"7"`, `7`, `1.5`, `!fraction`, `125e-1`, `!fraction`,
			`1e-9999`, `!fraction`, `2147483648`, `!range`, `""`, `!empty`, `01`, `!invalid JSON`},
		"BIGINT": {`9007199254740993.0`, `9007199254740993`, `-9223372036854775808`, `-9223372036854775808`,
			`9223372036854775808`, `!range`, `18446744073709551617`, `!range`},
		"FLOAT":          {`0.1`, `0.1`, `1e39`, `!range`},
		"DOUBLE":         {`-0`, `-0.0`, `0.00000000000000000`, `0.0`, `"NaN"`, `"NaN"`, `1e999`, `!range`, `true`, `!not a number`},
		"DECIMAL(5,2)":   {`1.005`, `1.01`, `"-1.005"`, `-1.01`, `999.995`, `!more digits`, `12345`, `!more digits`, `"1x"`, `!a unit`, `"1,5"`, `!decimal comma`, `"n/a"`, `!missing value`, `NaN`, `!no NaN`, `1,`, `!no comma`},
		"DECIMAL(38,20)": {`1.5`, `1.50000000000000000000`},
		"DECIMAL(38,2)":  {`-1.555`, `-1.56`, `123456789012345678901234567890123456`, `123456789012345678901234567890123456.00`},
		"STRING": {`"\ud83d"`, `!surrogate`, "\"\xc0\x80\"", `!UTF-8`, `"\ufffd"`, "\"\ufffd\"", `[2.50, 1e999]`, `"[2.5,1e999]"`,
			`[0.12345678901234567890]`, `"[0.12345678901234567890]"`, `{"a":"\ud83d","b":{"c":1}}`, `!surrogate`},
		"BYTES":        {`"aGk"`, `"aGk="`, `"a"`, `!Base64`},
		"DATE":         {`"2024-02-29"`, `"2024-02-29"`, `"2023-02-29"`, `!no such day`, `19000`, `!bare number`},
		"TIME(3)":      {`"12:30"`, `"12:30:00"`, `"12:30:01.2349"`, `"12:30:01.234"`, `"24:00:00"`, `!not a time`, `"12:60:00"`, `!not a time`},
		"TIMESTAMP(9)": {`"9999-12-31 23:59:59.999999999"`, `"9999-12-31 23:59:59.999999999"`, `"+999999-01-01 00:00:00"`, `!range`},
		"TIMESTAMP(1)": {`"1969-12-31 23:59:59.99"`, `"1969-12-31 23:59:59.9"`},
		"TIMESTAMP(3)": {
			`"2024-01-02T03:04:05.6789Z"`, `"2024-01-02 03:04:05.678"`, `"2024-01-02 03:04"`, `"2024-01-02 03:04:00"`,
			`"2024-01-02"`, `"2024-01-02 00:00:00"`, `"2024-01-02T03:04:05+00:00"`, `"2024-01-02 03:04:05"`,
			`"2024-01-02T03\u003a04:05"`, `"2024-01-02 03:04:05"`, `"2024-01-02T03:04:05+01:00"`, `!TIMESTAMP_LTZ`,
			`"2024-02-30 00:00:00"`, `!no such day`, `1700000000`, `!TO_TIMESTAMP_LTZ`, `"1700000000000"`, `!bare number`,
			`"02/01/2024 03:04"`, `!ambiguous`, `"2024-01-02 03-04:05"`, `!not a timestamp`, `"2024-01-02 03;04:05"`, `!not a timestamp`,
		},
		"TIMESTAMP_LTZ(3)": {
			`"2024-01-02T03:04:05.1-05:30"`, `"2024-01-02 08:34:05.1Z"`, `"2024-01-02 03:04+0100"`, `"2024-01-02 02:04:00Z"`,
			`"2024-01-02 03:04:05 UTC"`, `"2024-01-02 03:04:05Z"`, `"2024-01-02 03:04:05"`, `!could be UTC or local`,
		},
		"INT NOT NULL":           {`null`, `!NOT NULL`},
		"ARRAY<INT NOT NULL>":    {`[ 1 , 2 ]`, `[1,2]`, `[1,null]`, "!field `a`[] (INT)", `{}`, `!not a JSON array`},
		"ROW<b ROW<c INT>>":      {`{"b":{"c":"x"}}`, "!field `a`.`b`.`c` (INT)", `{"b":{"c":1},"b":{}}`, `{"b":{"c":null}}`},
		"ROW<b STRING NOT NULL>": {`null`, `null`, `{}`, `!missing`},
		"MAP<STRING,ARRAY<INT>>": {`{"k":[1],"j":[2],"\u006b":[3,4]}`, `{"k":[3,4],"j":[2]}`, `[]`, `!not a JSON object`},
	} {
		var records []string
		for pair := range slices.Chunk(cases, 2) {
			records = append(records, `{"a":`+pair[0]+`}`)
		}
		for i, got := range newCodec(t, "s", "a "+typ).run(t, records...) {
			if want := cases[2*i+1]; !matches(got, want) && got != `{"a":`+want+`}` {
				t.Errorf("%s from %s: got %s, want %s", typ, cases[2*i], got, want)
			}
		}
	}
}

func TestRecords(t *testing.T) {
	deep := func(n int) string { return `{"x":` + strings.Repeat("[", n) + strings.Repeat("]", n) + `}` }
	for _, c := range []struct {
		options, record, want string
		ignored               int
	}{
		{"s", "\ufeff {\"a\" : 1 }\r\n", `{"a":1,"b":null}`, 0},
		{"s", `{"a":1,"a":2,"b":["x"],"b":["y"]}`, `{"a":2,"b":["y"]}`, 0},
		{"s", `[{"a":1},{"b":[]}]`, `{"a":1,"b":null}{"a":null,"b":[]}`, 0},
		{"s", `[{"b":["x"]},{"a":"x"}]`, "!field `a`", 0},
		{"s", `{"a":1} x`, "!text follows", 0},
		{"s", `{"a":"12`, "!cut short", 0},
		{"s", `{"b":["x\`, "!cut short", 0},
		{"s", `{"x":tru,"a":1}`, "!at byte 6", 0},
		{"s", `null`, "!not a JSON object", 0},
		{"s", ``, "", 1},
		{"s", ` `, "", 1},
		{"s", deep(MaxDepth - 1), `{"a":null,"b":null}`, 0},
		{"s", deep(MaxDepth), "!nest more than 1000", 0},
		{"s", strings.Repeat(" ", format.MaxRecordSize+1), "!larger than 64 MiB", 0},
		{"sm", `{"a":1,"a":2}`, "!field `b`", 0},
		{"si", `{"a":1.5,"b":["x","\ud800"]}`, `{"a":null,"b":["x",null]}`, 2},
		{"i", `{"a":{"b":[1]},"b":["x"]}`, `{"a":null,"b":["x"]}`, 1},
		{"i", `{"a":"x","b":[`, ``, 1},
		{"i", `[{"a":1},5,{"a":2}]`, `{"a":1,"b":null}{"a":2,"b":null}`, 1},
		{"", `{"b":["\ud83d"]}`, `{"a":null,"b":["?"]}`, 0},
	} {
		const good = `{"a":7,"b":["good"]}`
		codec := newCodec(t, c.options, "a INT, b ARRAY<STRING>")
		got := codec.run(t, good, c.record, good)
		if got[0] != good || !matches(got[1], c.want) || got[2] != good || codec.out.Ignored != c.ignored {
			t.Errorf("%.50s: got %q with %d ignored, want %s with %d", c.record, got, codec.out.Ignored, c.want, c.ignored)
		}
	}
}

func TestErrorsHoldNoValues(t *testing.T) {
	for _, typ := range []string{"BOOLEAN", "INT", "DOUBLE", "DECIMAL", "BYTES", "DATE", "TIME", "TIMESTAMP", "MAP<STRING,INT>"} {
		for _, got := range newCodec(t, "s", "a "+typ).run(t, `{"a":"secret!"}`, `{"a":{"secret":"secret"}}`, `{"a":secret}`, `secret`) {
			if !matches(got, "!") || strings.Contains(got, "secret") {
				t.Errorf("%s: %s", typ, got)
			}
		}
	}
}

func TestNoColumnsAreRead(t *testing.T) {
	out := format.NewDecoded(types.RowOf())
	newDecoder(settings{}, format.Schema{Read: types.RowOf()}).Decode([][]byte{[]byte(`{"a":1}`), nil, []byte(`{"a":}`), []byte(`{}`)}, out)
	if !slices.Equal(out.Rows.Origins, []int32{0, 3}) || out.Rows.Len != 2 || len(out.Bad) != 1 || out.Ignored != 1 {
		t.Errorf("got %+v and %+v", out, out.Rows)
	}
}

func TestManyKeys(t *testing.T) {
	var record bytes.Buffer
	for i := range 3 * maxUnwanted {
		fmt.Fprintf(&record, `"%s%d":%d,`, strings.Repeat("k", i%80), i, i)
	}
	members := record.String()
	for _, got := range newCodec(t, "s", "k1 INT, m MAP<STRING,INT>").run(t, slices.Repeat([]string{`{` + members + `"m":{` + members + `"z":0}}`}, 6)...) {
		if got != `{"k1":1,"m":{`+members+`"z":0}}` {
			t.Fatalf("got %.100s", got)
		}
	}
}

func TestLayout(t *testing.T) {
	c := newCodec(t, "s", "a INT")
	for text, spans := range map[string]bool{
		"{\n  \"a\": 1\n}\n": true, "\n[\n{\"a\":1},\n{\"a\":2}\n]": true, "[{\"a\":1},\n{\"a\":2}]": true,
		"{\"a\":1}\n{\"a\":2}\n": false, "{\"a\":\n{\"a\":2}\n": false, "{\"a\":\n{\"a\":2}\n{\"a\":3}\n": false,
		"{\"a\":\"x\n{\"a\":2}\n": false, "": false, "junk\n": false,
	} {
		if err := c.CheckLayout([]byte(text), true); (err != nil) != spans {
			t.Errorf("%q: got %v", text, err)
		}
	}
	if c.CheckLayout([]byte("[\n{\"a\":1},\n{\"a\":2},\n{\"a\":tr"), false) == nil {
		t.Error("the start of a long array passed")
	}
	for line, whole := range map[string]bool{`{"a":1} `: true, `[{}]`: true, `{"a":1`: false, `{"a":"}`: false, `1`: false} {
		if c.Whole([]byte(line)) != whole {
			t.Errorf("Whole(%q) is not %v", line, whole)
		}
	}
}

func TestNullMapKeys(t *testing.T) {
	for letters, want := range map[string]string{"": "", "D": `{"m":{"null":1}}`, "L": `{"m":{"null":2}}`} {
		c := newCodec(t, "s"+letters, "m MAP<STRING,INT>")
		c.run(t, `{"m":{"null":1,"k":2}}`)
		c.out.Rows.Columns[0].Children[0].SetNull(1)
		if got, err := c.encoder.Append(nil, c.out.Rows, 0); (err != nil) != (want == "") || err == nil && string(got) != want {
			t.Errorf("%q: got %s, %v", letters, got, err)
		}
	}
}

func TestRefusedSettings(t *testing.T) {
	row := rowType(t, "a ARRAY<MAP<INT,INT>>")
	if _, err := Format.Decoders(option.NewSet(nil), format.Schema{Row: row, Read: row}); err == nil {
		t.Error("integer keys were accepted")
	}
	both := option.NewSet(map[string]string{"fail-on-missing-field": "true", "ignore-parse-errors": "true"})
	if _, err := Format.Decoders(both, format.Schema{}); err == nil {
		t.Error("contradictory options were accepted")
	}
}
