package parquet_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// write makes a file with a row group for each list of batches.
func write(row types.Type, options parquet.Options, groups ...[]*vec.Batch) []byte {
	layout := must(parquet.NewLayout(parquet.FieldsOf(row), options))
	var file bytes.Buffer
	w, encoder := layout.NewWriter(&file), layout.NewEncoder()
	for _, batches := range groups {
		for _, b := range batches {
			check(encoder.Append(b))
		}
		check(w.Write(encoder))
	}
	must(w.Close())
	return file.Bytes()
}

func scan(file []byte, row types.Type, visit func(*vec.Batch)) error {
	f, err := parquet.Open(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	r, err := f.NewReader(parquet.FieldsOf(row), parquet.ByName)
	for group := 0; err == nil && group < f.RowGroups(); group++ {
		for err = r.Start(group); err == nil; {
			var b *vec.Batch
			if b, err = r.Next(); err == nil {
				visit(b)
			}
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
	}
	return err
}

func read(file []byte, row types.Type) (rows []string, err error) {
	err = scan(file, row, func(b *vec.Batch) { rows = append(rows, parquettest.Rows(b)...) })
	return rows, err
}

func rewrite(table arrow.Table, options []arrowparquet.WriterProperty, arrowOptions ...pqarrow.WriterOption) []byte {
	var file bytes.Buffer
	check(pqarrow.WriteTable(table, &file, 1<<30, arrowparquet.NewWriterProperties(options...), pqarrow.NewArrowWriterProperties(arrowOptions...)))
	return file.Bytes()
}

func TestRoundTrip(t *testing.T) {
	for seed := range uint64(80) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			row := parquettest.RandomRow(r, 3)
			options := parquet.Options{
				Codec:    []string{"", "", "", "snappy", "gzip", "lz4_raw", "brotli", "uncompressed"}[r.IntN(8)],
				PageRows: []int{0, 7, 300}[r.IntN(3)], DictionarySize: []int{0, 500}[r.IntN(2)],
				NoDictionary: r.IntN(5) == 0, Delta: r.IntN(5) == 0,
			}
			var want []string
			groups := make([][]*vec.Batch, 1+r.IntN(3))
			for i := range groups {
				for range 1 + r.IntN(3) {
					b := parquettest.RandomBatch(r, row, 1+r.IntN([]int{5, 200, 200, 3000}[r.IntN(4)]))
					groups[i], want = append(groups[i], b), append(want, parquettest.Rows(b)...)
				}
			}
			t.Log(row, options)
			file := write(row, options, groups...)
			parquettest.Equal(t, must(read(file, row)), want)
			table := parquettest.ReadArrow(t, file)
			parquettest.Equal(t, parquettest.ArrowRows(table), want)

			version := []arrowparquet.DataPageVersion{arrowparquet.DataPageV1, arrowparquet.DataPageV2}[r.IntN(2)]
			foreign := rewrite(table, []arrowparquet.WriterProperty{
				arrowparquet.WithDataPageVersion(version), arrowparquet.WithDictionaryDefault(r.IntN(2) == 0),
				arrowparquet.WithDataPageSize(1000), arrowparquet.WithCompression(compress.Codecs.Snappy),
			})
			parquettest.Equal(t, must(read(foreign, row)), want)
		})
	}
}

// Large pages bring out what small ones do not: frames of several blocks, and dictionaries that fill.
func TestRealisticRows(t *testing.T) {
	for _, shape := range []parquettest.Shape{parquettest.Events, parquettest.Nested} {
		batches := shape.Batches(45000)
		var want []string
		for _, b := range batches {
			want = append(want, parquettest.Rows(b)...)
		}
		file := write(shape.Row, parquet.Options{}, batches[:20], batches[20:])
		parquettest.Equal(t, must(read(file, shape.Row)), want)
		parquettest.Equal(t, parquettest.ArrowRows(parquettest.ReadArrow(t, file)), want)
	}
}

func column(t types.Type) types.Type { return types.RowOf(types.Field{Name: "c", Type: t}) }

func TestReadsEveryEncoding(t *testing.T) {
	e := arrowparquet.Encodings
	for encoding, kinds := range map[arrowparquet.Encoding][]types.Type{
		e.RLE:                  {types.Of(types.Boolean)},
		e.DeltaBinaryPacked:    {types.Of(types.Int), types.Of(types.BigInt)},
		e.DeltaLengthByteArray: {types.Of(types.VarChar)},
		e.DeltaByteArray:       {types.Of(types.VarChar)},
		e.ByteStreamSplit:      {types.Of(types.Float), types.Of(types.Double), types.Of(types.Int), types.DecimalOf(22, 4)},
	} {
		for _, kind := range kinds {
			for seed := range uint64(6) {
				b := parquettest.RandomBatch(rand.New(rand.NewPCG(seed, 2)), column(kind), 1500)
				table := parquettest.ReadArrow(t, write(column(kind), parquet.Options{}, []*vec.Batch{b}))
				file := rewrite(table, []arrowparquet.WriterProperty{
					arrowparquet.WithDataPageVersion(arrowparquet.DataPageV2), arrowparquet.WithDictionaryDefault(false), arrowparquet.WithEncoding(encoding),
				})
				parquettest.Equal(t, must(read(file, column(kind))), parquettest.Rows(b))
			}
		}
	}
}

func single[T vec.Fixed](t types.Type, value T) []byte {
	b := vec.NewBatch(column(t))
	vec.Append(b.Columns[0], value)
	b.Len = 1
	return write(column(t), parquet.Options{}, []*vec.Batch{b})
}

func TestConversions(t *testing.T) {
	micros, nanos := types.Of(types.Timestamp), types.Sized(types.Timestamp, 9)
	table := parquettest.ReadArrow(t, single(micros, int64(1700000000123000)))
	for _, test := range []struct {
		file []byte
		as   types.Type
		want string
	}{
		{single(types.Of(types.Int), int32(-5)), types.Of(types.BigInt), "(-5)"},
		{single(types.Of(types.TinyInt), int8(-5)), types.Of(types.SmallInt), "(-5)"},
		{single(types.Of(types.Int), int32(300)), types.Of(types.TinyInt), "out of the range"},
		{single(types.Of(types.Float), float32(1.5)), types.Of(types.Double), "(1.5)"},
		{single(types.Of(types.Double), 1.5), types.Of(types.Float), "cannot be read as FLOAT"},
		{single(types.DecimalOf(5, 2), int64(-150)), types.DecimalOf(30, 2), "(-150)"},
		{single(types.DecimalOf(5, 2), int64(-150)), types.DecimalOf(10, 3), "(-1500)"},
		{single(types.DecimalOf(5, 2), int64(-150)), types.Of(types.Int), "cannot be read as INT"},
		{single(types.Of(types.Date), int32(-1)), micros, "(-86400000000)"},
		{single(nanos, value.JoinLong(value.SplitNanos(-1))), micros, "(-1)"},
		{single(micros, int64(1e17)), nanos, "(100000000000000000000)"},
		{single(types.Of(types.Date), int32(-1)), nanos, "(-86400000000000)"},
		{single(types.Of(types.Date), int32(1<<30)), nanos, "out of the range"},
		{rewrite(table, nil, pqarrow.WithCoerceTimestamps(arrow.Millisecond)), micros, "(1700000000123000)"},
		{rewrite(parquettest.ReadArrow(t, single(nanos, value.JoinLong(1700000000, 123456789))), nil, pqarrow.WithDeprecatedInt96Timestamps(true)), micros, "(1700000000123456)"},
	} {
		if got := fmt.Sprint(read(test.file, column(test.as))); !strings.Contains(got, test.want) {
			t.Errorf("as %s: got %s, want %s", test.as, got, test.want)
		}
	}
}

// project picks, reorders and adds fields at random, in a type and in a vector alike.
func project(r *rand.Rand, v *vec.Vector) *vec.Vector {
	out := *v
	out.Children, out.Type.Fields = nil, nil
	add := func(name string, child *vec.Vector) {
		out.Children, out.Type.Fields = append(out.Children, child), append(out.Type.Fields, types.Field{Name: name, Type: child.Type})
	}
	if v.Type.Kind != types.Row {
		for i, child := range v.Children {
			add(v.Type.Fields[i].Name, project(r, child))
		}
		return &out
	}
	for _, i := range r.Perm(len(v.Children))[:r.IntN(len(v.Children)+1)] {
		add(strings.ToUpper(v.Type.Fields[i].Name), project(r, v.Children[i]))
	}
	missing := vec.New(types.ArrayOf(types.Of(types.Int)))
	missing.AppendRepeated(nil, v.Len())
	add("missing", missing)
	return &out
}

func TestProjection(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 3))
		row := parquettest.RandomRow(r, 4)
		b := parquettest.RandomBatch(r, row, 40)
		whole := vec.New(row)
		whole.Children = b.Columns
		whole.EndRows(b.Len)
		part := project(r, whole)
		file := write(row, parquet.Options{PageRows: 9}, []*vec.Batch{b})
		parquettest.Equal(t, must(read(file, part.Type)), parquettest.Rows(&vec.Batch{Columns: part.Children, Len: b.Len, Selection: b.Selection}))
	}
}

func TestNullInRequiredFieldIsRefused(t *testing.T) {
	row := column(types.ArrayOf(types.Of(types.Int).Required()))
	b := vec.NewBatch(row)
	b.Columns[0].Children[0].AppendNull()
	b.Columns[0].EndCollection()
	b.Len = 1
	err := must(parquet.NewLayout(parquet.FieldsOf(row), parquet.Options{})).NewEncoder().Append(b)
	if err == nil || !strings.Contains(err.Error(), "c.list.element is required") {
		t.Fatal(err)
	}
}

func TestDamageIsAnErrorOrHarmless(t *testing.T) {
	shape := parquettest.Nested
	file := write(shape.Row, parquet.Options{}, shape.Batches(100))
	f := must(parquet.Open(bytes.NewReader(file), int64(len(file))))
	if f.HasIDs() || f.RowGroupRows(0) != 100 {
		t.Fatal("the footer is wrong")
	}
	refused := 0
	for at := range file {
		damaged := bytes.Clone(file)
		damaged[at] ^= 0x04
		if scan(damaged, shape.Row, func(*vec.Batch) {}) != nil {
			refused++
		}
	}
	if refused < len(file)/2 {
		t.Errorf("only %d of %d damaged files were refused", refused, len(file))
	}
}

func TestHugeListInFooterIsRefused(t *testing.T) {
	footer := "\x49\xfc\xff\xff\xff\xff\x07" // field 4 is a list of 2^31-1 structs
	_, err := read([]byte("PAR1"+footer+"\x07\x00\x00\x00PAR1"), parquettest.Narrow.Row)
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatal(err)
	}
}
