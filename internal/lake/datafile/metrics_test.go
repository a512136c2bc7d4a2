package datafile

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

type cell struct {
	v   *vec.Vector
	row int
}

// tally gathers each leaf's values. A nil vector stands for a NULL, or an empty collection, above.
type tally map[int]*leafTally

type leafTally struct {
	nulls, nans int64
	repeated    bool
	values      []cell
}

func (t tally) add(f iceberg.NestedField, v *vec.Vector, row int, repeated bool) {
	absent := v == nil || v.IsNull(row)
	if nested, ok := f.Type.(iceberg.NestedType); ok {
		_, isStruct := f.Type.(*iceberg.StructType)
		from, to := row, row+1
		if !absent && !isStruct {
			from, to = v.Span(row)
		}
		for i, child := range nested.Fields() {
			if absent || from == to {
				t.add(child, nil, 0, repeated || !isStruct)
				continue
			}
			for row := from; row < to; row++ {
				t.add(child, v.Children[i], row, repeated || !isStruct)
			}
		}
		return
	}
	t[f.ID] = cmp.Or(t[f.ID], &leafTally{repeated: repeated})
	switch leaf := t[f.ID]; {
	case absent:
		leaf.nulls++
	case parquettest.Text(v, row) == "NaN":
		leaf.nans++
	default:
		leaf.values = append(leaf.values, cell{v, row})
	}
}

func compareCells(a, b cell) int {
	x, y := parquettest.Text(a.v, a.row), parquettest.Text(b.v, b.row)
	switch t := a.v.Type; {
	case vec.Width(t) == 0:
		return bytes.Compare(a.v.Bytes(a.row), b.v.Bytes(b.row))
	case t.Kind == types.Boolean:
		return cmp.Compare(x, y)
	case t.Kind == types.Decimal:
		return decimalAt(a.v, int32(a.row)).Cmp(decimalAt(b.v, int32(b.row)))
	case t.IsFloating():
		x, y := must(strconv.ParseFloat(x, 64)), must(strconv.ParseFloat(y, 64))
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(math.Copysign(1, x), math.Copysign(1, y)))
	default:
		return cmp.Compare(must(strconv.Atoi(x)), must(strconv.Atoi(y)))
	}
}

func TestMetricsAgreeWithBruteForce(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 6))
		row := parquettest.RandomRow(r, 2)
		c, _ := configFor(t, row)
		c.Properties = map[string]string{defaultMetricsProperty: "full", "write.parquet.row-group-limit": "90", "write.parquet.page-row-limit": "40"}
		batches, leaves := []*vec.Batch{parquettest.RandomBatch(r, row, 100), parquettest.RandomBatch(r, row, 100)}, tally{}
		for _, b := range batches {
			for _, row := range b.Rows() {
				for i, f := range c.Schema.Fields() {
					leaves.add(f, b.Columns[i], int(row), false)
				}
			}
		}
		file := writeFiles(t, c, batches...)[0]
		for id, leaf := range leaves {
			var lower, upper []byte
			if stored, _ := c.Schema.FindTypeByID(id); len(leaf.values) > 0 && !leaf.repeated {
				low, high := slices.MinFunc(leaf.values, compareCells), slices.MaxFunc(leaf.values, compareCells)
				lower, upper = must(literalAt(stored, low.v, low.row).MarshalBinary()), must(literalAt(stored, high.v, high.row).MarshalBinary())
			}
			const layout = "%d values, %d NULLs, %d NaNs, from %x to %x, sized %t"
			want := fmt.Sprintf(layout, int64(len(leaf.values))+leaf.nulls+leaf.nans, leaf.nulls, leaf.nans, lower, upper, true)
			got := fmt.Sprintf(layout, file.ValueCounts()[id], file.NullValueCounts()[id], file.NaNValueCounts()[id],
				file.LowerBoundValues()[id], file.UpperBoundValues()[id], file.ColumnSizes()[id] > 0)
			if got != want {
				t.Fatalf("seed %d, field %d of %s:\n got %s\nwant %s", seed, id, c.Schema, got, want)
			}
		}
	}
}

func TestTruncatedBounds(t *testing.T) {
	for _, test := range []struct {
		kind                types.Kind
		value, lower, upper string
	}{
		{types.VarChar, "abc", "abc", "abc"},
		{types.VarChar, "éééé", "ééé", "ééê"},
		{types.VarChar, "ab\ud7ffx", "ab\ud7ff", "ab\ue000"},
		{types.VarChar, "ab\U0010FFFFx", "ab\U0010FFFF", "ac"},
		{types.VarChar, "\U0010FFFF\U0010FFFF\U0010FFFFx", "\U0010FFFF\U0010FFFF\U0010FFFF", ""},
		{types.VarChar, "a\xff", "a", "b"},
		{types.VarBinary, "a\xff\xffx", "a\xff\xff", "b"},
		{types.VarBinary, "\xff\xff\xffx", "\xff\xff\xff", ""},
	} {
		c := measuredColumn{boundLength: 3}
		c.Type = types.Of(test.kind)
		if lower, upper := c.bounds([]byte(test.value), []byte(test.value)); string(lower) != test.lower || string(upper) != test.upper {
			t.Errorf("%q: got %q and %q", test.value, lower, upper)
		}
	}
}

func TestMetricsModes(t *testing.T) {
	c, _ := configFor(t, parquettest.Events.Row)
	c.Properties = map[string]string{columnMetricsProperty + "id": "none", columnMetricsProperty + "ts": "Counts"}
	file := writeFiles(t, c, parquettest.Events.Batches(10)...)[0]
	if len(file.ValueCounts()) != 8 || len(file.LowerBoundValues()) != 7 || string(file.UpperBoundValues()[8]) != "https://shop.exb" {
		t.Errorf("counts %v, upper bounds %v", file.ValueCounts(), file.UpperBoundValues())
	}
}

func TestFooterHasBoundsAndBloomFilters(t *testing.T) {
	c, store := configFor(t, parquettest.Events.Row)
	c.Workers, c.Properties = 1, map[string]string{
		"write.parquet.bloom-filter-enabled.column.id": "true", "write.parquet.bloom-filter-enabled.column.kind": "TRUE",
		"write.parquet.stats-enabled.column.ts": "false", "write.parquet.row-group-limit": "1000",
	}
	batches := parquettest.Events.Batches(2000)
	data := store.objects[writeFiles(t, c, batches...)[0].FilePath()].data
	parquettest.Equal(t, parquettest.ArrowRows(parquettest.ReadArrow(t, data)), rowsOf(batches...))

	reader := must(file.NewParquetReader(bytes.NewReader(data)))
	stats := func(column int) metadata.TypedStatistics {
		return must(must(reader.MetaData().RowGroup(1).ColumnChunk(column)).Statistics())
	}
	if ids := stats(0).(*metadata.Int64Statistics); ids.Min() != 1000 || ids.Max() != 1999 || stats(1).HasMinMax() || string(stats(2).EncodeMax()) != "view" {
		t.Error("the footer's bounds are wrong")
	}
	filters := must(reader.GetBloomFilterReader().RowGroup(1))
	ids, falsePositives := metadata.TypedBloomFilter[int64]{BloomFilter: must(filters.GetColumnBloomFilter(0))}, 0
	for id := range int64(1000) {
		if !ids.Check(1000 + id) {
			t.Fatalf("the filter lacks %d", 1000+id)
		}
		if ids.Check(id) {
			falsePositives++
		}
	}
	kinds := metadata.TypedBloomFilter[parquet.ByteArray]{BloomFilter: must(filters.GetColumnBloomFilter(2))}
	if falsePositives > 20 || ids.Size() > 4096 || !kinds.Check([]byte("click")) || kinds.Check([]byte("other")) {
		t.Errorf("%d false positives in %d bytes, or the strings' filter is wrong", falsePositives, ids.Size())
	}
}

func TestLongValuesGetShortBoundsThatHold(t *testing.T) {
	row := types.RowOf(types.Field{Name: "s", Type: types.Of(types.VarChar)}, types.Field{Name: "b", Type: types.Of(types.VarBinary)})
	for _, unit := range []string{"a", "€", "😀"} {
		c, _ := configFor(t, row)
		c.Properties = map[string]string{defaultMetricsProperty: "full"}
		b, value := vec.NewBatch(row), bytes.Repeat([]byte(unit), 10000)
		b.Columns[0].AppendBytes(value)
		b.Columns[1].AppendBytes(value)
		b.Len++
		file := writeFiles(t, c, b)[0]
		for _, f := range c.Schema.Fields() {
			lower, upper := file.LowerBoundValues()[f.ID], file.UpperBoundValues()[f.ID]
			if len(lower) == 0 || len(upper) > 4096 || bytes.Compare(lower, value) > 0 || bytes.Compare(upper, value) < 0 {
				t.Errorf("%s of %q has bounds of %d and %d bytes that do not hold it", f.Name, unit, len(lower), len(upper))
			}
		}
	}
}
