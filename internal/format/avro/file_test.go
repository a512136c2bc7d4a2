package avro

import (
	"bytes"
	"compress/flate"
	"errors"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise/rowtest"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
)

// readFile returns the rows and faults of a file from some record on, and the length of each run.
func readFile(t testing.TB, table format.Schema, file []byte, from int64) (rows []string, lengths []int, _ error) {
	r, err := rowtest.Must(fileReaders(rowtest.Options(), table))(bytes.NewReader(file), int64(len(file)), from, 100)
	for out := format.NewDecoded(table.Read); err == nil; {
		var next format.Block
		if next, err = r.Next(); errors.Is(err, io.EOF) {
			return rows, lengths, nil
		} else if err != nil {
			break
		}
		if err = next.Decode(out); err == nil {
			rowtest.Check(t, out, next.Len())
			rows, lengths = append(rows, parquettest.Rows(out.Rows)...), append(lengths, next.Len())
			for _, bad := range out.Bad {
				rows = append(rows, bad.Err.Error())
			}
		}
	}
	return rows, lengths, err
}

func TestFilesRoundTripAndResume(t *testing.T) {
	table := rowtest.Table("a BIGINT NOT NULL, s STRING NOT NULL, b BYTES NOT NULL, t TIMESTAMP_LTZ(6), n TIME(6), l ARRAY<DECIMAL(30, 2)>")
	batch := parquettest.RandomBatch(rand.New(rand.NewPCG(1, 0)), table.Row, 6000)
	want := parquettest.Rows(batch)
	for _, codec := range []string{"null", "deflate", "snappy", "zstandard", "xz"} {
		var file bytes.Buffer
		w := rowtest.Must(rowtest.Must(fileWriters(rowtest.Options("codec", codec), table))(&file))
		if err := errors.Join(w.Write(batch, batch.Rows()), w.Close()); err != nil || w.Size() != int64(file.Len()) {
			t.Fatalf("%s: %v, size %d of %d", codec, err, w.Size(), file.Len())
		}
		rows, lengths, err := readFile(t, table, file.Bytes(), 0)
		if err != nil || len(lengths) < 3 {
			t.Fatalf("%s: %v, runs %v", codec, err, lengths)
		}
		parquettest.Equal(t, rows, want)
		from := lengths[0] + lengths[1]
		rows, _, _ = readFile(t, table, file.Bytes(), int64(from))
		parquettest.Equal(t, rows, want[from:])
		_, _, err = readFile(t, table, file.Bytes(), int64(from+1))
		rowtest.Want(t, err, "has changed")
	}
	_, err := fileWriters(rowtest.Options("codec", "bzip2"), table)
	rowtest.Want(t, err, "not written")
}

var marker = bytes.Repeat([]byte{7}, 16)

func container(schema, codec string, count int, data []byte) []byte {
	return wire(magic, 2, "avro.schema", schema, "avro.codec", codec, 0, marker, count, string(data), marker)
}

func libraryFile() []byte {
	var file bytes.Buffer
	w := rowtest.Must(ocf.NewWriter(&file, avro.MustParse(recordOf(`{"name":"x","type":"string"},{"name":"a","type":"long"}`)), ocf.WithBlockCount(2)))
	for _, a := range []int64{1, 1 << 40, 3} {
		if err := w.Encode(map[string]any{"x": "unread", "a": a}); err != nil {
			panic(err)
		}
	}
	if err := w.Close(); err != nil {
		panic(err)
	}
	return file.Bytes()
}

func TestForeignAndDamagedFiles(t *testing.T) {
	var bomb bytes.Buffer
	w := rowtest.Must(flate.NewWriter(&bomb, flate.BestSpeed))
	for range MaxBlockSize>>20 + 1 {
		rowtest.Must(w.Write(make([]byte, 1<<20)))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	good, ints := libraryFile(), oneField(`"int"`)
	for want, file := range map[string][]byte{
		"[(1) (3) field `a`: the number is out of": good,
		"[] <nil>":              nil,
		"ends too soon":         good[:len(good)-3],
		"sync marker":           wire(good[:len(good)-1], []byte{^good[len(good)-1]}),
		"not an Avro container": []byte(`{"a":1}`),
		"header cannot be read": wire(magic, 1<<60, 1<<60),
		"header is not valid":   container("{", "null", 1, wire(1)),
		`codec "lz4"`:           container(ints, "lz4", 1, wire(1)),
		"bytes follow":          container(ints, "null", 1, wire(1, 2)),
		"the data ends":         container(ints, "null", 2, wire(1000)),
		"negative or too large": container(ints, "null", 1<<20, wire(1)),
		"a count or length":     container(recordOf(""), "null", 1<<40, nil),
		"exceeds":               container(ints, "deflate", 1, bomb.Bytes()),
	} {
		rows, _, err := readFile(t, rowtest.Table("a INT"), file, 0)
		rowtest.Want(t, []any{rows, err}, want)
	}
}

func FuzzFile(f *testing.F) {
	table := rowtest.Table("a INT, `next` ROW<a BIGINT>, x STRING")
	f.Add(libraryFile())
	f.Add(container(recordOf(linkedList), "null", 1, wire(1, 0, 1, 2)))
	f.Fuzz(func(t *testing.T, file []byte) {
		if rows, lengths, _ := readFile(t, table, file, 0); len(rows) > 0 && len(lengths) == 0 {
			t.Fatal("rows came from no block")
		}
	})
}
