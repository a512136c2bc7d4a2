package csv

import (
	"bytes"
	stdcsv "encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/formattest"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

type options = map[string]string

var (
	text, integer, double = types.Of(types.VarChar), types.Of(types.Int), types.Of(types.Double)
	date, timestamp       = types.Of(types.Date), types.Sized(types.Timestamp, 3)
)

func codecs(t testing.TB, schema format.Schema, set options) (*decoder, *encoder) {
	t.Helper()
	s, err := readSettings(option.NewSet(set), schema)
	if err != nil {
		t.Fatal(err)
	}
	return newDecoder(s, schema), newEncoder(s, schema.Row)
}

func frame(d *decoder, data []byte) (records [][]byte) {
	start := int32(0)
	for _, span := range d.Frame(nil, data, len(data), true) {
		if span.End != format.Skipped {
			records = append(records, data[start:span.End])
		}
		start = span.Next
	}
	return records
}

func readFile(t testing.TB, schema format.Schema, set options, content string) string {
	schema.InFile = true
	d, _ := codecs(t, schema, set)
	skip, err := d.Preamble([]byte(content), true)
	if err != nil {
		return "error: " + err.Error()
	}
	out := format.NewDecoded(schema.Read)
	d.Decode(frame(d, []byte(content[skip:])), out)
	return formattest.Outcome(out)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const row, clean = "1,x,2.5,2024-01-31 10:00:00\n", "1|x|2.5|2024-01-31 10:00:00.000"
	for _, c := range []struct {
		content, want string
		set           options
	}{
		{"a,b,c,d\n" + row, clean, nil},
		{"\ufeff\r\n\"A\",B ,c,D,\r\n\r\n  \r\n\"1\",\"x\",\" 2.5\",2024-01-31T10:00Z", clean, nil},
		{"sep=,\na,b,c,d\r1.0,x,25e-1,2024-01-31 10:00\r", clean, nil},
		{row + "a,b,c,d\n" + row, clean + "\n" + clean, nil},
		{"# note\na,b,c,d\n" + row, clean, options{"allow-comments": "true"}},
		{"a, b, c, d\n1, \"x\" , 2.5, 2024-01-31 10:00:00\n", clean, options{"trim-spaces": "true"}},
		{"a, b, c, d\n1, x,,\n", "1| x|NULL|NULL", options{"trim-spaces": "false"}},
		{"a, b, c, d\n" + row, "!trim-spaces", nil},
		{"c,b,a,d\n" + row, "!`c` as field 1", nil},
		{"c,b,a,d\n" + row, "!`c` as field 1", options{"ignore-parse-errors": "true"}},
		{"a,name,c,d\n" + row, "!another name than `b`", nil},
		{"a,b,c\n" + row, "!header has 3 fields", nil},
		{"w,x,y,z\n" + row, "!if this is a header", nil},
		{"Report,,,\n\na,b,c,d\n" + row, "!header is on line 3", nil},
		{"a;b;c;d\n1;x;2,5;2024-01-31 10:00:00\n", "!'csv.field-delimiter' to ';'", nil},
		{row + "\"1\"\t\"x\"\t\"2\"\t\"\"\n", `!'csv.field-delimiter' to '\t'`, nil},
		{row + "1,x\n", "!has 2 fields, but the table has 4", nil},
		{row + "# note\n", "!allow-comments", nil},
		{row + ",,,\n", "!every field is empty", nil},
		{",,,\n", "NULL|NULL|NULL|NULL", options{"null-literal": ""}},
		{"1,x,2,5,2024-01-31 10:00:00\n", "!decimal comma", nil},
		{"1,x,\"2,5\",\n", "!decimal comma", nil},
		{"1,x,2d,\n", "!a unit", nil},
		{"1,x,NA,\n", "!csv.null-literal", nil},
		{"1,x,2,01/02/2024 10:00\n", "!ambiguous", nil},
		{"1,x,2,2024-02-30 10:00\n", "!no such day", nil},
		{"1.5,x,2,\n", "!fraction", nil},
		{"1,caf\xe9,2,\n", "!iconv", nil},
		{"1,\"x,2,\n" + row, "!no closing quote", nil},
		{strings.Repeat(",", 1<<20), "!or more", nil},
	} {
		if got := readFile(t, formattest.Schema(integer, text, double, timestamp), c.set, c.content); !formattest.Matches(got, c.want) {
			t.Errorf("%.80q gave %q, want %q", c.content, got, c.want)
		}
	}
}

func TestMessages(t *testing.T) {
	for _, c := range []struct{ message, strict, flink string }{
		{"\ufeffx,y\r\n", "x|y", "x|y"},
		{"\"x\ny\",z,", "x\ny|z", "x\ny|z"},
		{"x,y\nz,w", "!several lines", "x|y"},
		{"", "", "!no row"},
		{"x", "!1 field", "!1 field"},
		{strings.Repeat("x", format.MaxRecordSize+1), "!larger than", "!larger than"},
	} {
		for strict, want := range map[bool]string{true: c.strict, false: c.flink} {
			schema := formattest.Schema(text, text)
			schema.Strict = strict
			d, _ := codecs(t, schema, nil)
			out := format.NewDecoded(schema.Read)
			d.Decode([][]byte{nil, []byte(c.message)}, out)
			if got := formattest.Outcome(out); !formattest.Matches(got, want) || out.Rows.Len > 0 && out.Rows.Origin(0) != 1 {
				t.Errorf("%.40q, strict %t: got %q, want %q", c.message, strict, got, want)
			}
		}
	}
}

// Each record is what Flink wrote, so reading and writing it must give it back.
func TestWritesAsFlinkDoes(t *testing.T) {
	point := formattest.Schema(integer, types.DecimalOf(10, 2), text).Row
	wide := []types.Type{
		types.Of(types.Boolean), integer, double, types.DecimalOf(10, 2), types.DecimalOf(38, 10), date, types.Of(types.Time),
		timestamp, types.Sized(types.TimestampLTZ, 3), types.Of(types.VarBinary), types.ArrayOf(text), point, types.ArrayOf(integer),
	}
	for _, c := range []struct {
		columns []types.Type
		set     options
		record  string
	}{
		{wide, nil, `true,-1,1.0E10,1E+5,1E-8,2024-01-05,10:20:00,"2024-01-05 10:20:00.12","1970-01-01 00:00:00Z","+/8=","a b;;c",";1E+2;q",-1;2`},
		{wide, options{"field-delimiter": "|", "null-literal": "N"}, `N|1|NaN|0|-1.5|"2024-01-05"|"10:20:00"|N|N|N|"a b;N"|N|"-1;2"`},
		{slices.Repeat([]types.Type{text}, 8), nil, `,a;b,"a""b","a\b","a#",é,abcdefghijklmnopqrstuvwx,"abcdefghijklmnopqrstuvwxy"`},
		{[]types.Type{text, text}, options{"escape-character": `\`}, `"a\\b","a""b"`},
	} {
		schema := formattest.Schema(c.columns...)
		schema.InFile = true
		d, e := codecs(t, schema, c.set)
		out := format.NewDecoded(schema.Read)
		if d.Decode([][]byte{[]byte(c.record)}, out); out.Rows.Len != 1 {
			t.Fatalf("%s: %s", c.record, formattest.Outcome(out))
		}
		if got, err := e.Append(nil, out.Rows, 0); err != nil || string(got) != c.record {
			t.Errorf("got  %s, %v\nwant %s", got, err, c.record)
		}
	}
}

func TestRefusesWhatCannotBeReadBack(t *testing.T) {
	for _, c := range []struct {
		column types.Type
		set    options
		want   string
	}{
		{text, options{"disable-quote-character": "true", "field-delimiter": ";"}, "no way to write"},
		{types.ArrayOf(text), nil, "read as two"},
	} {
		schema := formattest.Schema(c.column)
		d, _ := codecs(t, schema, options{"array-element-delimiter": "|"})
		_, e := codecs(t, schema, c.set)
		out := format.NewDecoded(schema.Read)
		d.Decode([][]byte{[]byte("x;y")}, out)
		if _, err := e.Append(nil, out.Rows, 0); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.column, err, c.want)
		}
	}
}

var dialects = []options{
	nil,
	{"escape-character": `\`, "allow-comments": "true"},
	{"field-delimiter": "§", "quote-character": "´", "escape-character": "¬"},
	{"field-delimiter": `\t`, "disable-quote-character": "true", "escape-character": `\`, "allow-comments": "true"},
	{"trim-spaces": "true", "null-literal": "N", "ignore-parse-errors": "true"},
}

func TestRandomTextSurvivesAFile(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("xn,\"\\\n\r\t #§´¬¢")
	schema := formattest.Schema(text, text)
	schema.InFile = true
	for i, set := range dialects {
		_, e := codecs(t, schema, set)
		rows := vec.NewBatch(schema.Row)
		var file []byte
		for ; rows.Len < 2000; rows.Len++ {
			for _, column := range rows.Columns {
				var value []rune
				for range random.IntN(6) {
					value = append(value, alphabet[random.IntN(len(alphabet))])
				}
				column.AppendString(string(value))
			}
			var err error
			if file, err = e.Append(file, rows, rows.Len); err != nil {
				t.Fatal(err)
			}
			file = append(file, '\n')
		}
		if readFile(t, schema, set, string(file)) != strings.Join(formattest.Rows(rows), "\n") {
			t.Errorf("dialect %d changed the rows", i)
		}
	}
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	schema := formattest.Schema(double)
	d, _ := codecs(t, schema, nil)
	out := format.NewDecoded(schema.Read)
	for range 20000 {
		number := strconv.FormatFloat(random.NormFloat64()*1e5, 'f', random.IntN(14), 64)
		d.Decode([][]byte{[]byte(number)}, out)
		if want, _ := strconv.ParseFloat(number, 64); vec.Values[float64](out.Rows.Columns[0])[0] != want {
			t.Fatalf("%s gave %s", number, formattest.Outcome(out))
		}
	}
}

func FuzzDecode(f *testing.F) {
	for i, seed := range []string{"a,b,c,d\n1,\"x\"\"\ny\",1;2,3;z\r\n", "1,\\,,,\n#\"\n", "1§´x´´´§¬§§", "\"a\" ,\r\"", " \"x\" , y"} {
		f.Add([]byte(seed), uint8(i))
	}
	f.Fuzz(func(t *testing.T, data []byte, variant uint8) {
		schema := formattest.Schema(timestamp, text, types.ArrayOf(types.DecimalOf(5, 2)), formattest.Schema(date, text).Row)
		schema.Strict, schema.InFile = variant&0x80 == 0, variant&0x40 == 0
		d, _ := codecs(t, schema, dialects[int(variant&7)%len(dialects)])
		if skip, err := d.Preamble(data, true); err == nil && skip > len(data) {
			t.Fatal("the preamble is longer than the file")
		}
		whole, half := d.Frame(nil, data, len(data), true), d.Frame(nil, data[:len(data)/2], len(data), false)
		if len(half) > len(whole) || !slices.Equal(half, whole[:len(half)]) {
			t.Fatalf("half of the text has the records %v, and all of it %v", half, whole)
		}
		records, out := frame(d, data), format.NewDecoded(schema.Read)
		d.Decode(records, out)
		if out.Rows.Len+len(out.Bad)+out.Ignored < len(records) || len(formattest.Rows(out.Rows)) != out.Rows.Columns[3].Len() {
			t.Fatalf("%d records gave %s", len(records), formattest.Outcome(out))
		}
		if variant&0xc7 != 0 || bytes.ContainsAny(data, "\r \t") {
			return
		}
		standard := stdcsv.NewReader(bytes.NewReader(data))
		standard.FieldsPerRecord = -1
		want, err := standard.ReadAll()
		for i := 0; err == nil && i < len(want) && len(want[i]) < spareFields; i++ {
			if err := d.split(records[i]); err != nil || fmt.Sprintf("%q", d.fields) != fmt.Sprintf("%q", want[i]) {
				t.Fatalf("got %q, %v; encoding/csv gives %q", d.fields, err, want[i])
			}
		}
	})
}

// sample returns a file of events of about 110 bytes.
func sample(rows int) (format.Schema, []byte) {
	schema := formattest.Schema(types.Of(types.BigInt), text, text, double, types.DecimalOf(10, 2), integer, types.Of(types.Boolean), timestamp, text)
	schema.InFile = true
	random := rand.New(rand.NewPCG(5, 6))
	var file []byte
	for i := range rows {
		file = fmt.Appendf(file, "%d,user-%d,/products/%d/reviews,%.3f,%.2f,%d,%t,2024-01-%02d 10:20:%02d.123,\"Oslo, Norway\"\n", 1e9+i, random.IntN(1e5),
			random.IntN(1e4), random.Float64()*1e3, random.Float64()*1e4, random.IntN(500), i%3 == 0, 1+i%28, i%60)
	}
	return schema, file
}

func TestNoAllocationPerRow(t *testing.T) {
	schema, file := sample(500)
	d, e := codecs(t, schema, nil)
	records, out := frame(d, file), format.NewDecoded(schema.Read)
	var written []byte
	if n := testing.AllocsPerRun(3, func() {
		d.Decode(records, out)
		for row := range out.Rows.Len {
			written, _ = e.Append(written[:0], out.Rows, row)
		}
	}); n > 0 || out.Rows.Len != 500 {
		t.Errorf("%v allocations for %d rows", n, out.Rows.Len)
	}
}

func BenchmarkCSV(b *testing.B) {
	const rows = 1024
	schema, file := sample(rows)
	run := func(name string, step func()) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				step()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
	d, e := codecs(b, schema, nil)
	records, out := frame(d, file), format.NewDecoded(schema.Read)
	var spans []format.Span
	run("frame", func() { spans = d.Frame(spans[:0], file, rows, true) })
	run("decode", func() { d.Decode(records, out) })
	var written []byte
	d.Decode(records, out)
	run("encode", func() {
		for row := range rows {
			written, _ = e.Append(written[:0], out.Rows, row)
		}
	})
	schema.Read = types.RowOf(schema.Row.Fields[:2]...)
	d, _ = codecs(b, schema, nil)
	out = format.NewDecoded(schema.Read)
	run("decode two columns", func() { d.Decode(records, out) })
}
