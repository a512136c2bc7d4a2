package avro

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/internal/format/rowwise/rowtest"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// wire encodes whole numbers and strings as Avro does, and copies bytes.
func wire(parts ...any) []byte {
	var out []byte
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			out = binary.AppendVarint(out, int64(part))
		case string:
			out = append(binary.AppendVarint(out, int64(len(part))), part...)
		case []byte:
			out = append(out, part...)
		}
	}
	return out
}

// datum returns a value as the library holds it with no logical types, with the fields of t.
func datum(v *vec.Vector, row int, t types.Type) any {
	switch {
	case v.IsNull(row):
		return nil
	case t.Kind == types.Row:
		fields := map[string]any{}
		for _, f := range t.Fields {
			fields[f.Name] = datum(v.Children[v.Type.FieldIndex(f.Name)], row, f.Type)
		}
		return fields
	case t.IsCollection():
		items, entries := []any{}, map[string]any{}
		for i, to := v.Span(row); i < to; i++ {
			if t.Kind == types.Array {
				items = append(items, datum(v.Children[0], i, t.Element()))
			} else {
				entries[string(v.Children[0].Bytes(i))] = datum(v.Children[1], i, t.Value())
			}
		}
		if t.Kind == types.Array {
			return items
		}
		return entries
	case t.IsString():
		return string(v.Bytes(row))
	case t.IsBinary():
		return v.Bytes(row)
	case t.Kind == types.Decimal:
		n := value.DecimalAt(v, row).BigInt()
		size := 1 + max(n.BitLen()*max(0, n.Sign()), new(big.Int).Not(n).BitLen()*max(0, -n.Sign()))/8
		return n.Mod(n, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(make([]byte, size))
	case t.Kind == types.Boolean:
		return vec.Values[bool](v)[row]
	case t.Kind == types.Float:
		return vec.Values[float32](v)[row]
	case t.Kind == types.Double:
		return vec.Values[float64](v)[row]
	case t.Kind == types.Time && t.Precision <= 3:
		return int32(vec.Values[int64](v)[row] / 1000)
	case vec.Width(t) == 8:
		return vec.Values[int64](v)[row]
	}
	return int32(rowwise.IntegerAt(v, row))
}

func rowDatum(b *vec.Batch, stored types.Type, row int, t types.Type) any {
	return datum(&vec.Vector{Type: stored, Children: b.Columns}, row, t)
}

// supported changes a random type into one that bare records can hold.
func supported(t types.Type) types.Type {
	if t.Kind == types.Map {
		t = types.MapOf(types.Of(types.VarChar).Required(), t.Value()).WithNotNull(t.NotNull)
	} else if t.IsTimestamp() {
		t.Precision = 6
	}
	for i, f := range t.Fields {
		t.Fields[i].Type = supported(f.Type)
	}
	return t
}

func TestRandomSchemasAgainstTheLibrary(t *testing.T) {
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		row := supported(parquettest.RandomRow(r, 3))
		table := format.Schema{Row: row, Read: rowtest.Project(r, row), Strict: true}
		encoding := []string{"binary", "binary", "json"}[seed%3]
		options := rowtest.Options("timestamp_mapping.legacy", "false", "encoding", encoding)
		library := rowtest.Must(jsonSchema(rowtest.Must(deriver{}.derive(row))))
		batch, encoder := parquettest.RandomBatch(r, row, 12), rowtest.Must(encoders(options, table))()
		var records [][]byte
		for i := range batch.Len {
			want, ours := rowDatum(batch, row, i, row), rowtest.Must(encoder.Append(nil, batch, i))
			var got any
			var err error
			theirs := ours
			if encoding == "json" {
				err = library.DecodeJSON(ours, &got)
			} else {
				_, err = library.Decode(ours, &got)
				theirs = rowtest.Must(library.Encode(want))
			}
			if err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("seed %d: the library read %v (%v), want %v", seed, got, err, want)
			}
			// Each good record follows a bad one, which must leave nothing behind.
			records = append(records, theirs[:len(theirs)-1], []byte{}, []([]byte){ours, theirs}[i%2])
		}
		out := rowtest.Decode(t, rowtest.Must(decoders(options, table))(), table.Read, records...)
		for i := range batch.Len {
			if out.Rows.Len != batch.Len || out.Rows.Origin(int32(i)) != int32(3*i+2) {
				t.Fatalf("seed %d: %s", seed, rowtest.Outcome(out))
			}
			if got, want := rowDatum(out.Rows, table.Read, i, table.Read), rowDatum(batch, row, i, table.Read); fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("seed %d: read %v, want %v", seed, got, want)
			}
		}
	}
}

func TestDerivedSchemaIsFlinks(t *testing.T) {
	derived := rowtest.Must(deriver{legacy: true}.derive(rowtest.Table("a DECIMAL(5, 0) NOT NULL, r ROW<t TIMESTAMP(3) NOT NULL>").Row))
	rowtest.Want(t, derived.text, `{"type":"record","name":"record","namespace":"org.apache.flink.avro.generated","fields":[`+
		`{"name":"a","type":{"type":"bytes","logicalType":"decimal","precision":5,"scale":0}},{"name":"r","type":["null",`+
		`{"type":"record","name":"record_r","fields":[{"name":"t","type":{"type":"long","logicalType":"timestamp-millis"}}]}],"default":null}]}`)
	for columns, want := range map[string]string{
		"t TIMESTAMP(6)": "'timestamp_mapping.legacy' = 'false'", "t TIMESTAMP_LTZ(3)": "legacy", "t TIMESTAMP(9)": "does not support",
		"m MAP<INT, INT>": "keys of an Avro map", "`a b` INT": "ASCII letters",
	} {
		_, err := decoders(rowtest.Options(), rowtest.Table(columns))
		rowtest.Want(t, err, want)
	}
}

func TestBareRecords(t *testing.T) {
	for _, c := range []struct {
		columns     string
		record      []byte
		strict, lax string
	}{
		{"a INT", wire(1, 7, 9), "bytes follow", "(7)"},
		{"a TINYINT", wire(1, 300), "field `a`: the number is out of", "(44)"},
		{"a INT", wire(1, 1<<40), "too long", "too long"},
		{"a INT", wire(2), "no such branch", "no such branch"},
		{"a STRING", wire(1, "a\xff"), "not valid UTF-8", "(\"a\ufffd\")"},
		{"a STRING", wire(1, math.MaxInt64), "runs past the end", "runs past the end"},
		{"a BOOLEAN", wire(1, 1), "neither 0 nor 1", "(false)"},
		{"a DECIMAL(2, 0)", wire(1, "\x7f"), "out of the column's range", "(NULL)"},
		{"a TIMESTAMP(3)", wire(1, -1), "(-1000)", "(-1000)"},
		{"a TIMESTAMP(3)", wire(1, 1700000000123456), "is its unit", "(1700000000123456000)"},
		{"a TIME(3)", wire(1, -1), "within a day", "within a day"},
		{"a ARRAY<INT>", wire(1, 1<<60), "runs past the end", "runs past the end"},
		{"a ARRAY<INT>", wire(1, math.MinInt64, 0), "runs past the end", "runs past the end"},
		{"a ARRAY<INT NOT NULL>", wire(1, -2, 2, 5, 6, 1, 7, 0), "([5 6 7])", "([5 6 7])"},
		{"a ARRAY<ROW<b INT>>", wire(1, 1, 1, 1), "field `a`[].`b`: the data ends", "the data ends"},
		{"a MAP<STRING, INT NOT NULL>", wire(1, 3, "k", 1, "l", 2, "k", 3, 0), `([("k" 3) ("l" 2)])`, `("k" 3)`},
		{"a MULTISET<STRING>", wire(1, 1, "k", 1, 4, 0), `([("k" 4)])`, `("k" 4)`},
		{"a INT", []byte{0, 0, 0, 0, 1, 2, 2}, "the format is 'avro-confluent'", "(NULL)"},
		{"a INT", []byte("Obj\x01"), "container file", "container file"},
	} {
		table := rowtest.Table(c.columns)
		for _, want := range []string{c.strict, c.lax} {
			rowtest.Want(t, rowtest.Outcome(rowtest.Decode(t, rowtest.Must(decoders(rowtest.Options(), table))(), table.Read, c.record)), want)
			table.Strict = false
		}
	}
}

func TestJSONEncoding(t *testing.T) {
	table, options := rowtest.Table("a STRING, b INT NOT NULL"), rowtest.Options("encoding", "json")
	const record = `{"a":{"string":"x"},"b":1}`
	out := rowtest.Decode(t, rowtest.Must(decoders(options, table))(), table.Read, []byte(record), []byte(`{"a":null,"b":"private"}`))
	if rowtest.Want(t, rowtest.Outcome(out), `("x" 1) #1`); strings.Contains(rowtest.Outcome(out), "private") {
		t.Error(rowtest.Outcome(out))
	}
	rowtest.Want(t, string(rowtest.Must(rowtest.Must(encoders(options, table))().Append(nil, out.Rows, 0))), record)
}

func recordOf(fields string) string { return `{"type":"record","name":"R","fields":[` + fields + `]}` }

func oneField(avroType string) string { return recordOf(`{"name":"a","type":` + avroType + `}`) }

func logical(base, name string) string {
	return oneField(fmt.Sprintf(`{"type":%q,"logicalType":%q}`, base, name))
}

const linkedList = `{"name":"next","type":["null","R"]},{"name":"a","type":"int"}`

func TestLongTimestampsAreWrittenOnlyIfTheyFit(t *testing.T) {
	v := vec.New(types.Sized(types.Timestamp, 9))
	for _, seconds := range []int64{-62135596800, 1709209845, 253402300799} { // the years 1, 2024 and 9999
		value.AddTimeRow(v, seconds, 123456789)
	}
	for _, c := range []struct {
		perSecond int64
		row       int
		want      []byte
	}{
		{1e6, 0, wire(-62135596799876544)}, {1e6, 2, wire(253402300799123456)},
		{1e9, 0, nil}, {1e9, 1, wire(1709209845123456789)}, {1e9, 2, nil},
	} {
		var e encoder
		if timeWriter(v.Type, c.perSecond, "")(&e, v, c.row); (e.err != nil) != (c.want == nil) || e.err == nil && !bytes.Equal(e.out, c.want) {
			t.Errorf("row %d at %d a second: got %x, %v; want %x", c.row, c.perSecond, e.out, e.err, c.want)
		}
	}
}

func TestResolution(t *testing.T) {
	const enum = `{"type":"enum","name":"E","symbols":`
	doubling := `{"type":"record","name":"D0","fields":[]}`
	for i := range 60 {
		doubling = fmt.Sprintf(`{"type":"record","name":"D%d","fields":[{"name":"x","type":%s},{"name":"y","type":"D%d"}]}`, i+1, doubling, i)
	}
	for _, c := range []struct {
		writer, reader, columns string
		record                  []byte
		want                    string
	}{
		{recordOf(`{"name":"old","type":{"type":"map","values":"string"}},{"name":"b","type":"int"},{"name":"a","type":"int"}`), "",
			"a BIGINT, b DOUBLE, c STRING", wire(1, "k", "v", 0, 2, 1), "(1 2 NULL)"},
		{oneField(`"int"`), "", "b INT NOT NULL", wire(1), "field `b`: the writer's schema has no such field"},
		{oneField(`"long"`), "", "a INT", wire(1 << 40), "out of the column's range"},
		{oneField(`"double"`), "", "a FLOAT", make([]byte, 8), "double cannot be read as FLOAT"},
		{oneField(`["int","null","string"]`), "", "a STRING", wire(2, "x"), `("x")`},
		{oneField(`["int","null","string"]`), "", "a STRING", wire(0, 1), "int cannot be read as STRING"},
		{oneField(`["int","null"]`), "", "a INT NOT NULL", wire(1), "NOT NULL"},
		{recordOf(`{"name":"a","type":"string","default":null}`), "", "a BYTES", wire("x"), `("x")`},
		{recordOf(`{"name":"b","aliases":["a"],"type":"int"}`), "", "a INT", wire(4), "(4)"},
		{oneField(`"int"`), recordOf(`{"name":"b","aliases":["a"],"type":"long"},{"name":"s","type":"string","default":"d"},
			{"name":"l","type":{"type":"array","items":"int"},"default":[1,2]},{"name":"u","type":["null","int"],"default":null},
			{"name":"d","type":{"type":"bytes","logicalType":"decimal","precision":4,"scale":2},"default":"\u00ff"},
			{"name":"t","type":{"type":"long","logicalType":"timestamp-millis"},"default":5}`),
			"b BIGINT, s STRING, l ARRAY<INT>, u INT, d DECIMAL(4, 2), t TIMESTAMP(3)", wire(3), `(3 "d" [1 2] NULL -1 5000)`},
		{oneField(enum + `["X","Y"]}`), "", "a STRING", wire(1), `("Y")`},
		{oneField(enum + `["X","Y"]}`), "", "a STRING", wire(2), "no such symbol"},
		{oneField(enum + `["X","Y"]}`), oneField(`["null",` + enum + `["X","Z"],"default":"Z"}]`), "a STRING", wire(1), `("Z")`},
		{oneField(enum + `["X","Y"]}`), oneField(enum + `["X"]}`), "a STRING", wire(1), "has no default"},
		{logical("long", "timestamp-micros"), "", "a TIMESTAMP(6)", wire(1700000000123456), "(1700000000123456)"},
		{logical("long", "timestamp-micros"), "", "a TIMESTAMP_LTZ(3)", wire(-1), "(-1000)"},
		{logical("long", "local-timestamp-nanos"), "", "a TIMESTAMP(6)", wire(-1001), "(-2)"},
		{logical("long", "timestamp-micros"), "", "a TIMESTAMP(9)", wire(-62135596799999999), "(-62135596799999999000)"},
		{logical("long", "timestamp-micros"), "", "a TIMESTAMP(9)", wire(253402300799999999), "(253402300799999999000)"},
		{logical("long", "timestamp-nanos"), "", "a TIMESTAMP_LTZ(8)", wire(1709209845123456789), "(1709209845123456780)"},
		{logical("long", "timestamp-millis"), "", "a TIMESTAMP(9)", wire(1 << 50), "out of the column's range"},
		{logical("long", "local-timestamp-millis"), "", "a TIMESTAMP_LTZ(3)", wire(1), "cannot be read as"},
		{logical("int", "date"), "", "a TIMESTAMP(3)", wire(1), "int (date) cannot be read as"},
		{logical("int", "date"), "", "a DATE", wire(19675), "(19675)"},
		{logical("long", "time-micros"), "", "a TIME(6)", wire(1234567), "(1234567)"},
		{oneField(`{"type":"long","connect.name":"io.debezium.time.MicroTimestamp"}`), "", "a TIMESTAMP(6)", wire(7), "(7)"},
		{oneField(`{"type":"fixed","name":"F","size":20,"logicalType":"decimal","precision":9,"scale":1}`), "",
			"a DECIMAL(10, 3)", bytes.Repeat([]byte{0xff}, 20), "(-100)"},
		{`["null",` + oneField(`"int"`) + `]`, "", "a INT", wire(1, 5), "(5)"},
		{`"string"`, "", "a STRING", wire("x"), "not a record"},
		{recordOf(linkedList), "", "`next` ROW<a INT>", wire(1, 1, 0, 3, 2, 1), "((2))"},
		{recordOf(linkedList), "", "a INT", bytes.Repeat(wire(1), 1<<20), "nests more than"},
		{oneField(`{"type":"array","items":"null"}`), "", "a ARRAY<INT>", wire(2, 0), "([NULL NULL])"},
		{oneField(`{"type":"array","items":"null"}`), "", "a ARRAY<INT>", wire(1<<62, 0), "take no bytes"},
		{oneField(`{"type":"array","items":"null"}`), "", "b INT", wire(1<<62, 0), "(NULL)"},
		{recordOf(`{"name":"z","type":` + doubling + `},{"name":"a","type":"int"}`), "", "a INT", wire(1), "(1)"},
	} {
		table := rowtest.Table(c.columns)
		var reader *node
		if c.reader != "" {
			reader = rowtest.Must(new(parser).parse(c.reader)).root
		}
		p := resolve(rowtest.Must(new(parser).parseWriter(c.writer)).root, reader, table.Read, rules{strict: true, legacy: true})
		rowtest.Want(t, rowtest.Outcome(rowtest.Decode(t, &decoder{program: p}, table.Read, c.record)), c.want)
	}
}

const eventColumns = `id BIGINT, ts TIMESTAMP(3), name STRING, country STRING, url STRING, amount DECIMAL(10, 2),
	score DOUBLE, ok BOOLEAN, device ROW<os STRING, version INT>, tags ARRAY<STRING>`

func events(n int) (records [][]byte) {
	for i := range n {
		records = append(records, wire(1, i*7919, 1, 1700000000000+i, 1, fmt.Sprint("user-", i), 1, "DE", 1, "https://example.com/products/"+strings.Repeat("x", i%40),
			1, "\x12\x34", 1, make([]byte, 8), 1, []byte{1}, 1, 1, "android", 1, i%15, 1, 2, 1, "new", 1, "sale", 0))
	}
	return records
}

func TestNoAllocations(t *testing.T) {
	table, records := rowtest.Table(eventColumns), events(100)
	d, e := rowtest.Must(decoders(rowtest.Options(), table))(), rowtest.Must(encoders(rowtest.Options(), table))()
	out, record := rowtest.Decode(t, d, table.Read, records...), make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(5, func() {
		d.Decode(records, out)
		record = rowtest.Must(e.Append(record[:0], out.Rows, 99))
	}); n != 0 || !bytes.Equal(record, records[99]) {
		t.Errorf("%v allocations, and the record %q", n, record)
	}
}

func FuzzDecode(f *testing.F) {
	table := rowtest.Table(eventColumns + ", m MAP<STRING, ARRAY<DECIMAL(30, 2)>>")
	good := wire(events(1)[0], 1, 2, "k", 0, "k", 1, 1, 1, "\x01", 0, 0)
	f.Add(good, uint64(0))
	f.Fuzz(func(t *testing.T, record []byte, seed uint64) {
		table := format.Schema{Row: table.Row, Read: rowtest.Project(rand.New(rand.NewPCG(seed, 0)), table.Row), Strict: seed%2 == 0}
		out := rowtest.Decode(t, rowtest.Must(decoders(rowtest.Options(), table))(), table.Read, good, record, good)
		if rows := parquettest.Rows(out.Rows); len(rows) < 2 || rows[0] != rows[len(rows)-1] {
			t.Fatalf("a record changed its neighbors: %v", rows)
		}
	})
}

func BenchmarkEvents(b *testing.B) {
	table, records := rowtest.Table(eventColumns), events(1024)
	d := rowtest.Must(decoders(rowtest.Options(), table))()
	out := rowtest.Decode(b, d, table.Read, records...)
	b.Run("decode", func(b *testing.B) { rowtest.PerRow(b, len(records), func() { d.Decode(records, out) }) })
	b.Run("encode", func(b *testing.B) {
		e, record := rowtest.Must(encoders(rowtest.Options(), table))(), []byte{}
		rowtest.PerRow(b, len(records), func() {
			for i := range records {
				record = rowtest.Must(e.Append(record[:0], out.Rows, i))
			}
		})
	})
	b.Run("decode two columns", func(b *testing.B) {
		table.Read = types.RowOf(table.Row.Fields[:2]...)
		d, out := rowtest.Must(decoders(rowtest.Options(), table))(), format.NewDecoded(table.Read)
		rowtest.PerRow(b, len(records), func() { d.Decode(records, out) })
	})
}
