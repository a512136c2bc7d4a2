package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/formattest"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(rows int) (format.Schema, *vec.Batch) {
	schema := formattest.Schema(types.Of(types.BigInt), types.Of(types.VarChar), types.Sized(types.Timestamp, 3),
		types.ArrayOf(types.Sized(types.TimestampLTZ, 9)), types.Sized(types.Time, 3))
	b := vec.NewBatch(schema.Row)
	for ; b.Len < rows; b.Len++ {
		n := int64(b.Len)
		vec.Append(b.Columns[0], n)
		b.Columns[1].AppendString(fmt.Sprint("user-", n%100))
		vec.Append(b.Columns[2], (n-50)*3_600_001_000)
		vec.Append(b.Columns[3].Children[0], value.JoinLong(value.SplitNanos((n-50)*1e6)))
		b.Columns[3].EndCollection()
		if vec.Append(b.Columns[4], n*1000); n%7 == 0 {
			b.Columns[2].SetNull(b.Len)
		}
	}
	return schema, b
}

func write(schema format.Schema, options map[string]string, b *vec.Batch) []byte {
	var file bytes.Buffer
	w := must(must(Format.FileWriters(option.NewSet(options), schema))(&file))
	for rows := range slices.Chunk(b.Rows(), 500) {
		must(0, w.Write(b, rows))
	}
	must(0, w.Close())
	return file.Bytes()
}

func scan(schema format.Schema, file []byte, from int64, visit func(*vec.Batch)) error {
	r, err := must(Format.FileReaders(option.NewSet(nil), schema))(bytes.NewReader(file), int64(len(file)), from, 300)
	if err != nil {
		return err
	}
	defer r.Close()
	for out := format.NewDecoded(schema.Read); ; visit(out.Rows) {
		block, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if err := block.Decode(out); err != nil {
			return err
		}
	}
}

func read(schema format.Schema, file []byte, from int64) (rows []string, err error) {
	err = scan(schema, file, from, func(b *vec.Batch) { rows = append(rows, formattest.Rows(b)...) })
	return rows, err
}

func TestRowsSurviveEachOption(t *testing.T) {
	schema, b := sample(3000)
	want := formattest.Rows(b)
	for _, options := range []map[string]string{
		nil,
		{"block.size": "1kb", "compression": "ZSTD"},
		{"write.int64.timestamp": "true", "compression": "UNCOMPRESSED"},
		{"write.int64.timestamp": "true", "timestamp.time.unit": "millis", "compression": "gzip"},
		{"write.int64.timestamp": "true", "timestamp.time.unit": "nanos", "enable.dictionary": "false"},
	} {
		file := write(schema, options, b)
		for _, from := range []int{0, 500, 1234, 3000} {
			if got, err := read(schema, file, int64(from)); err != nil || !slices.Equal(got, want[from:]) {
				t.Errorf("%v from %d: %d rows, %v", options, from, len(got), err)
			}
		}
	}
}

func TestReadsByName(t *testing.T) {
	schema, b := sample(2)
	file := write(schema, nil, b)
	schema.Read = types.RowOf(
		types.Field{Name: "c", Type: types.Sized(types.Timestamp, 0)}, types.Field{Name: "absent", Type: types.Of(types.Int)},
		types.Field{Name: "A", Type: types.Of(types.Int)})
	if got, err := read(schema, file, 0); err != nil || !slices.Equal(got, []string{"NULL|NULL|0", "1969-12-29 22:59:59|NULL|1"}) {
		t.Errorf("got %q, %v", got, err)
	}
	schema.Read = types.RowOf()
	if got, err := read(schema, file, 0); err != nil || len(got) != 2 {
		t.Errorf("with no columns: %q, %v", got, err)
	}
	for _, field := range []types.Field{{Name: "b", Type: types.Of(types.Int)}, {Name: "c", Type: types.Of(types.Timestamp).Required()}} {
		schema.Read = types.RowOf(field)
		if _, err := read(schema, file, 0); err == nil {
			t.Errorf("%v was read", field)
		}
	}
}

func TestLocalTimestampsAreStoredAsInstants(t *testing.T) {
	_, b := sample(51)
	zone, v := must(value.Zone("+02:00")), b.Columns[2]
	if shift(v, zone.Instant); vec.Values[int64](v)[50] != -7200e6 {
		t.Errorf("midnight became %d", vec.Values[int64](v)[50])
	}
}

func FuzzRead(f *testing.F) {
	schema, b := sample(20)
	f.Add(write(schema, nil, b))
	f.Add(write(schema, map[string]string{"compression": "uncompressed", "write.int64.timestamp": "true"}, b))
	f.Fuzz(func(t *testing.T, file []byte) {
		// An error is as good as rows, so long as those that do come are whole.
		_ = scan(schema, file, 0, func(b *vec.Batch) {
			if rows := formattest.Rows(b); len(rows) != b.Count() {
				t.Errorf("%d rows in a batch of %d", len(rows), b.Count())
			}
		})
	})
}

func BenchmarkRead(b *testing.B) {
	schema, rows := sample(100_000)
	file := write(schema, nil, rows)
	b.ReportAllocs()
	for b.Loop() {
		must(0, scan(schema, file, 0, func(*vec.Batch) {}))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows.Len), "ns/row")
}
