package raw

import (
	"testing"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/formattest"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func newTestCodec(t testing.TB, schema format.Schema, key, value string) *codec {
	c, err := newCodec(option.NewSet(map[string]string{key: value}), schema)
	if err != nil {
		t.Fatal(err)
	}
	return c.forWorker()
}

func TestReadsAndWrites(t *testing.T) {
	for _, c := range []struct {
		kind                     types.Kind
		key, value, record, want string
	}{
		{types.VarChar, "charset", "utf-8", "é\n", "é\n"},
		{types.VarChar, "charset", "utf-8", "", ""},
		{types.VarChar, "charset", "utf-8", "\xe9", "!raw.charset"},
		{types.VarChar, "charset", "ISO-8859-1", "\xe9", "é"},
		{types.VarChar, "charset", "US-ASCII", "\xe9", "!raw.charset"},
		{types.VarChar, "charset", "UTF-16", "\xfe\xff\x00\xe9", "é"},
		{types.VarChar, "charset", "UTF-16LE", "\xe9\x00", "é"},
		{types.SmallInt, "endianness", "big-endian", "\xff\xfe", "-2"},
		{types.Int, "endianness", "little-endian", "\x01\x01\x00\x00", "257"},
		{types.Float, "endianness", "big-endian", "\x3f\xc0\x00\x00", "1.5"},
		{types.Boolean, "endianness", "big-endian", "\x01", "TRUE"},
		{types.BigInt, "endianness", "big-endian", "12", "!has 2 bytes"},
	} {
		schema := formattest.Schema(types.Of(c.kind))
		codec, out := newTestCodec(t, schema, c.key, c.value), format.NewDecoded(schema.Read)
		codec.Decode([][]byte{append([]byte{}, c.record...)}, out)
		if got := formattest.Outcome(out); !formattest.Matches(got, c.want) {
			t.Errorf("%q as %s in %s: got %q, want %q", c.record, c.kind, c.value, got, c.want)
		} else if out.Rows.Len > 0 {
			if back, err := codec.Append(nil, out.Rows, 0); err != nil || back == nil || string(back) != c.record {
				t.Errorf("%q was written back as %q, %v", c.record, back, err)
			}
		}
		if codec.Decode([][]byte{nil}, out); formattest.Outcome(out) != "NULL" {
			t.Errorf("no value gave %q", formattest.Outcome(out))
		}
	}
}

func TestCharacterOutsideTheCharset(t *testing.T) {
	schema := formattest.Schema(types.Of(types.VarChar))
	rows := vec.NewBatch(schema.Row)
	rows.Columns[0].AppendString("a東é")
	if _, err := newTestCodec(t, schema, "charset", "ISO-8859-1").Append(nil, rows, 0); err == nil {
		t.Error("a character was lost in silence")
	}
	schema.Strict = false
	if got, err := newTestCodec(t, schema, "charset", "ISO-8859-1").Append(nil, rows, 0); err != nil || string(got) != "a?\xe9" {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xfe\xff\x00a"), uint8(1))
	f.Fuzz(func(t *testing.T, record []byte, variant uint8) {
		schema := formattest.Schema(types.Of([]types.Kind{types.VarChar, types.Int}[variant>>7]))
		out := format.NewDecoded(schema.Read)
		newTestCodec(t, schema, "charset", []string{"UTF-8", "UTF-16", "Shift_JIS"}[variant%3]).Decode([][]byte{record}, out)
		if out.Rows.Len+len(out.Bad) != 1 || out.Rows.Columns[0].Len() != out.Rows.Len {
			t.Fatalf("one record gave %q", formattest.Outcome(out))
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	schema := formattest.Schema(types.Of(types.VarChar))
	codec, out := newTestCodec(b, schema, "charset", "UTF-8"), format.NewDecoded(schema.Read)
	records := make([][]byte, 1024)
	for i := range records {
		records[i] = []byte("2024-01-31 13:45:00 INFO GET /products/1234/reviews took=12ms")
	}
	b.ReportAllocs()
	for b.Loop() {
		codec.Decode(records, out)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(records)), "ns/row")
}
