package protobuf

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise/rowtest"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/vec"
)

func save(t testing.TB, path, content string) string {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// optionsFor returns the options for a message with some body, in which the enum E is known.
func optionsFor(t testing.TB, syntax, body string, pairs ...string) option.Set {
	text := fmt.Sprintf("syntax = %q; enum E { X = 0; Y = 1; Z = -500; } message Top { %s }", syntax, body)
	return rowtest.Options(append(pairs, "descriptor-file", save(t, filepath.Join(t.TempDir(), "a.proto"), text), "message-class-name", "A$Top")...)
}

// wire encodes pairs of a field number and a varint or a string.
func wire(pairs ...any) string {
	var out []byte
	for i := 0; i < len(pairs); i += 2 {
		switch number := protowire.Number(pairs[i].(int)); value := pairs[i+1].(type) {
		case int:
			out = protowire.AppendVarint(protowire.AppendTag(out, number, protowire.VarintType), uint64(value))
		case string:
			out = protowire.AppendString(protowire.AppendTag(out, number, protowire.BytesType), value)
		}
	}
	return string(out)
}

func TestRecords(t *testing.T) {
	for _, c := range []struct{ syntax, body, columns, record, strict, lax string }{
		{"proto3", "optional int32 a = 1; string b = 2; repeated int32 c = 3; Top d = 4;", "a INT, b STRING, c ARRAY<INT>, d ROW<a INT>", "", `(0 "" NULL NULL)`, ""},
		{"proto2", "optional int32 a = 1 [default = 5];", "a INT", wire(9, "unknown"), "(NULL)", ""},
		{"proto2", "optional int32 a = 1;", "a INT NOT NULL", "", "NOT NULL", ""},
		{"proto2", "optional int32 a = 1; required int32 b = 2;", "a INT", wire(1, 1), "field `b`: the field is required", ""},
		{"proto2", "optional group G = 1 { optional int32 a = 2; }", "g ROW<a INT>", "\x0b" + wire(2, 7) + "\x0c", "((7))", ""},
		{"proto3", "repeated int32 a = 1;", "a ARRAY<INT>", wire(1, 1, 1, "\x02\x03", 1, 4), "([1 2 3 4])", ""},
		{"proto3", "uint32 a = 1;", "a INT", wire(1, 1<<32-1), "declare a uint32 as BIGINT", "(-1)"},
		{"proto3", "uint64 a = 1;", "a BIGINT", wire(1, -1), "DECIMAL(20, 0)", "(-1)"},
		{"proto3", "int32 a = 1;", "a INT", wire(1, 1<<32+2), "range of its protobuf type", "(2)"},
		{"proto3", "int32 a = 1;", "a INT", wire(1, "x"), "field `a`: it is stored as another type", "(0)"},
		{"proto3", "E a = 1;", "a STRING", wire(1, 9), "no name for the number", `("UNRECOGNIZED")`},
		{"proto3", "E a = 1;", "a INT", wire(1, 9), "(9)", ""},
		{"proto2", "optional E a = 1;", "a STRING", wire(1, 9), "no name for the number", "(NULL)"},
		{"proto2", "optional string a = 1;", "a STRING", wire(1, "\xff"), "UTF-8", "(\"\ufffd\")"},
		{"proto3", "repeated Top a = 1; string b = 2;", "a ARRAY<ROW<b STRING>>", wire(1, wire(2, "\xff")), "field `a`[].`b`: the text", ""},
		{"proto3", "map<string, Top> a = 1; int32 b = 2;", "a MAP<STRING, ROW<b INT>>", wire(1, ""), `([("" (0))])`, ""},
		{"proto3", "int32 a = 1;", "a INT", "\x00\x00\x00\x00\x01\x00" + wire(1, 1), "schema registry's header", ""},
		{"proto3", "string a = 1;", "a STRING", "\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "field `a`: the data is not protobuf", ""},
		{"proto3", "int32 a = 1;", "a INT", strings.Repeat("\x13", 1<<20), "not protobuf", ""},
	} {
		table, options := rowtest.Table(c.columns), optionsFor(t, c.syntax, c.body)
		for _, want := range []string{c.strict, cmp.Or(c.lax, c.strict)} {
			rowtest.Want(t, rowtest.Outcome(rowtest.Decode(t, rowtest.Must(Format.Decoders(options, table))(), table.Read, []byte(c.record))), want)
			table.Strict = false
		}
	}
}

func TestDefaultsAndIgnoredRecords(t *testing.T) {
	table := rowtest.Table("a INT, b STRING, c STRING, d ARRAY<INT>, e ROW<a INT>")
	options := optionsFor(t, "proto2", `optional sint32 a = 1 [default = -5]; optional string b = 2 [default = "x"];
		optional E c = 3 [default = Z]; repeated int32 d = 4; optional Top e = 5;`, "read-default-values", "true", "ignore-parse-errors", "true")
	out := rowtest.Decode(t, rowtest.Must(Format.Decoders(options, table))(), table.Read, nil, []byte{0xff}, []byte{})
	rowtest.Want(t, fmt.Sprint(rowtest.Outcome(out), out.Ignored, out.Rows.Origins), `(-5 "x" "Z" [] (-5))2 [2]`)
}

func TestWriting(t *testing.T) {
	table := rowtest.Table("s ARRAY<STRING>, b INT, a INT, e STRING")
	options := optionsFor(t, "proto3", "repeated string s = 1; oneof o { int32 a = 2; int32 b = 3; } E e = 4;", "write-null-string-literal", "none")
	rows := vec.NewBatch(table.Row)
	for _, symbol := range []string{"Y", "other"} {
		rows.Columns[0].Children[0].AppendNull()
		rows.Columns[0].EndCollection()
		vec.Append(rows.Columns[1], int32(1))
		vec.Append(rows.Columns[2], int32(2))
		rows.Columns[3].AppendString(symbol)
	}
	e := rowtest.Must(Format.Encoders(options, table))()
	if got := string(rowtest.Must(e.Append(nil, rows, 0))); got != wire(1, "none", 2, 2, 4, 1) {
		t.Errorf("wrote %q", got)
	}
	_, err := e.Append(nil, rows, 1)
	rowtest.Want(t, err, "field `e`: the enum has no such value")
}

func TestFindingTheMessage(t *testing.T) {
	root := t.TempDir()
	save(t, root+"/shop/common/money.proto", `syntax = "proto3"; package common; option java_multiple_files = true; option java_package = "com.c"; message Money { int64 cents = 1; }`)
	source := save(t, root+"/shop/v1/order_line.proto", "\ufeff"+`syntax = "proto3"; package shop; option java_package = "com.s";
		import "shop/common/money.proto"; import "google/protobuf/timestamp.proto";
		message OrderLine { common.Money price = 1; google.protobuf.Timestamp made = 2; message Note {} }`)
	line := rowtest.Must(loadFiles(source, nil))[0]
	set := &descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{protodesc.ToFileDescriptorProto(line)}}
	partial := save(t, root+"/partial.desc", string(rowtest.Must(proto.Marshal(set))))
	set.File = append(set.File, protodesc.ToFileDescriptorProto(line.Imports().Get(0)))
	for _, file := range []string{source, save(t, root+"/all.desc", string(rowtest.Must(proto.Marshal(set))))} {
		for class, want := range map[string]string{
			"com.s.OrderLineOuterClass$OrderLine": "shop.OrderLine", "com.s.OrderLineOuterClass.OrderLine.Note": "shop.OrderLine.Note",
			"shop.OrderLine": "shop.OrderLine", "com.c.Money": "common.Money", "com.google.protobuf.Timestamp": "google.protobuf.Timestamp",
		} {
			options := rowtest.Options("descriptor-file", file, "message-class-name", class)
			if found := readMessage(options); found == nil || string(found.FullName()) != want {
				t.Errorf("%s in %s: %v", class, file, options.Err())
			}
		}
	}
	for _, c := range []struct{ file, class, columns, want string }{
		{source, "shop.OrderLine", "made ROW<seconds BIGINT, nanos INT>", "<nil>"},
		{source, "shop.OrderLine", "made TIMESTAMP(3)", "google.protobuf.Timestamp must be declared as a ROW"},
		{source, "shop.OrderLine", "price ROW<cents INT>", "field `price`.`cents`: the protobuf type int64 must be declared as BIGINT"},
		{source, "shop.OrderLine", "prise INT", "has no such field"},
		{source, "com.c.Mony", "a INT", "did you mean 'com.c.Money'"},
		{partial, "shop.OrderLine", "a INT", "--include_imports"},
		{save(t, root+"/a.jar", "PK"), "A", "a INT", "not a descriptor set"},
		{save(t, root+"/b.proto", `syntax = "proto3"; import "absent/file.proto";`), "A", "a INT", "import-paths"},
		{"", "A", "a INT", "Java classes cannot be loaded"},
	} {
		_, err := Format.Decoders(rowtest.Options("descriptor-file", c.file, "message-class-name", c.class), rowtest.Table(c.columns))
		rowtest.Want(t, err, c.want)
	}
}

const (
	eventBody = `int64 id = 1; int64 ts = 2; string name = 3; string country = 4; string url = 5; sint64 amount = 6; E kind = 7; bool ok = 8;
		message Device { string os = 1; int32 version = 2; } Device device = 9; repeated string tags = 10;
		map<int32, Device> m = 11; oneof o { Device x = 12; bytes y = 13; } repeated float z = 14;`
	eventColumns = `id BIGINT, ts BIGINT, name STRING, country STRING, url STRING, amount BIGINT, kind STRING, ok BOOLEAN,
		device ROW<os STRING, version INT>, tags ARRAY<STRING>`
)

func events(n int) (records [][]byte) {
	for i := range n {
		records = append(records, []byte(wire(1, 1+i*7919, 2, 1700000000000+i, 3, fmt.Sprint("user-", i), 4, "DE",
			5, "https://example.com/products/"+strings.Repeat("x", i%40), 6, 4660, 7, 1, 8, 1, 9, wire(1, "android", 2, 1+i%15), 10, "new", 10, "sale")))
	}
	return records
}

func TestNoAllocations(t *testing.T) {
	table, options, records := rowtest.Table(eventColumns), optionsFor(t, "proto3", eventBody), events(100)
	d, e := rowtest.Must(Format.Decoders(options, table))(), rowtest.Must(Format.Encoders(options, table))()
	out, record := rowtest.Decode(t, d, table.Read, records...), make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(5, func() {
		d.Decode(records, out)
		record = rowtest.Must(e.Append(record[:0], out.Rows, 99))
	}); n != 0 || !bytes.Equal(record, records[99]) {
		t.Errorf("%v allocations, and the record %q", n, record)
	}
}

func FuzzDecode(f *testing.F) {
	table := rowtest.Table(eventColumns + ", m MAP<INT, ROW<os STRING>>, x ROW<os STRING>, y BYTES, z ARRAY<FLOAT>")
	s := rowtest.Must(readSettings(optionsFor(f, "proto3", eventBody), table))
	good := append(events(1)[0], wire(11, wire(1, 1, 2, wire(1, "a")), 11, wire(1, 1), 12, wire(1, "b"), 13, "c", 14, "abcd")...)
	f.Add(good, uint64(0))
	f.Fuzz(func(t *testing.T, record []byte, seed uint64) {
		read := rowtest.Project(rand.New(rand.NewPCG(seed, 0)), table.Row)
		s.strict = seed%2 == 0
		out := rowtest.Decode(t, newDecoder(s, read), read, good, record, good)
		if rows := parquettest.Rows(out.Rows); len(rows) < 2 || rows[0] != rows[len(rows)-1] {
			t.Fatalf("a record changed its neighbors: %v", rows)
		}
		if !s.strict && len(out.Bad) > 0 && proto.Unmarshal(record, dynamicpb.NewMessage(s.message)) == nil {
			t.Fatalf("the library reads what gave %v", out.Bad)
		}
	})
}

func BenchmarkEvents(b *testing.B) {
	table, options, records := rowtest.Table(eventColumns), optionsFor(b, "proto3", eventBody), events(1024)
	d, e := rowtest.Must(Format.Decoders(options, table))(), rowtest.Must(Format.Encoders(options, table))()
	out, record := format.NewDecoded(table.Read), []byte{}
	d.Decode(records, out)
	b.Run("decode", func(b *testing.B) { rowtest.PerRow(b, len(records), func() { d.Decode(records, out) }) })
	b.Run("encode", func(b *testing.B) {
		rowtest.PerRow(b, len(records), func() {
			for i := range records {
				record = rowtest.Must(e.Append(record[:0], out.Rows, i))
			}
		})
	})
}
