package datafile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/codec"

	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// literalAt returns a value as iceberg-go has it.
func literalAt(stored iceberg.Type, v *vec.Vector, row int) iceberg.Literal {
	switch width := vec.Width(v.Type); {
	case v.Type.Kind == types.Decimal:
		return iceberg.DecimalLiteral{Val: decimalAt(v, int32(row)), Scale: v.Type.Scale}
	case v.Type.IsLongTimestamp():
		nanos := must(strconv.ParseInt(parquettest.Text(v, row), 10, 64))
		return iceberg.TimestampNsLiteral(nanos)
	case width == 0:
		return must(iceberg.LiteralFromBytes(stored, append([]byte{}, v.Bytes(row)...)))
	default:
		return must(iceberg.LiteralFromBytes(stored, v.Data[row*width:][:width]))
	}
}

// spell gives one text to the several Go types that iceberg-go has for a partition value.
func spell(result iceberg.Type, value any) string {
	if value == nil {
		return "NULL"
	}
	field := parquet.Field{Type: must(schema.TypeOf(iceberg.NestedField{Type: result}))}
	return parquettest.Text(must(constant(field, result, value)), 0)
}

func throughManifest(c Config, files []iceberg.DataFile) (read []iceberg.DataFile) {
	var entries []iceberg.ManifestEntry
	for _, f := range files {
		decoded := must(codec.DecodeDataFile(must(codec.EncodeDataFile(f, c.Spec, c.Schema, 2)), c.Spec, c.Schema, 2))
		entries = append(entries, iceberg.NewManifestEntry(iceberg.EntryStatusADDED, new(int64(1)), nil, nil, decoded))
	}
	var file bytes.Buffer
	manifest := must(iceberg.WriteManifest("manifest.avro", &file, 2, c.Spec, c.Schema, 1, entries))
	for _, entry := range must(iceberg.ReadManifest(manifest, &file, false)) {
		read = append(read, entry.DataFile())
	}
	return read
}

func TestTransformsAgreeWithIcebergGo(t *testing.T) {
	for i, primitive := range append(parquettest.Primitives, types.Sized(types.Binary, 16)) {
		for _, name := range []string{"identity", "bucket[7]", "truncate[3]", "year", "month", "day", "hour", "void"} {
			row := types.RowOf(types.Field{Name: "s", Type: types.RowOf(types.Field{Name: "v", Type: primitive})})
			c, _ := configFor(t, row)
			if primitive.Kind == types.Binary && primitive.Precision == 16 {
				inner := &iceberg.StructType{FieldList: []iceberg.NestedField{{ID: 2, Name: "v", Type: iceberg.UUIDType{}}}}
				c.Schema = iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "s", Type: inner})
			}
			stored, _ := c.Schema.FindTypeByID(2)
			transform := must(iceberg.ParseTransform(name))
			if !transform.CanTransform(stored) {
				continue
			}
			t.Run(fmt.Sprint(name, stored), func(t *testing.T) {
				c.Spec = iceberg.NewPartitionSpec(iceberg.PartitionField{SourceIDs: []int{2}, FieldID: 1000, Name: "p", Transform: transform})
				r := rand.New(rand.NewPCG(uint64(i), 5))
				var batches []*vec.Batch
				for range 16 {
					batches = append(batches, parquettest.RandomBatch(r, row, 12))
				}
				files := throughManifest(c, writeFiles(t, c, batches...))
				result, seen := transform.ResultType(stored), map[string]bool{}
				for _, f := range files {
					got := spell(result, f.Partition()[1000])
					if seen[got] {
						t.Errorf("partition %s has two files", got)
					}
					seen[got] = true
					scanFile(t, c, f.FilePath(), Projection{Fields: c.Schema.Fields()}, func(b *vec.Batch) {
						v := b.Columns[0].Children[0]
						for row := range b.Len {
							var want any
							if !v.IsNull(row) {
								if out := transform.Apply(iceberg.Optional[iceberg.Literal]{Valid: true, Val: literalAt(stored, v, row)}); out.Valid {
									want = out.Val
								}
							}
							if got != spell(result, want) {
								t.Fatalf("%s is in partition %s, want %s", parquettest.Text(v, row), got, spell(result, want))
							}
						}
					})
				}
				parquettest.Equal(t, sorted(readRows(t, c, files...)), sorted(rowsOf(batches...)))
			})
		}
	}
}

// The values and hashes are those of Appendix B of Iceberg's specification.
func TestSpecifiedHashes(t *testing.T) {
	p := iceberg.PrimitiveTypes
	for _, test := range []struct {
		stored iceberg.Type
		value  string
		hash   int32
	}{
		{p.Int32, "34", 2017239379}, {p.Int64, "34", 2017239379}, {iceberg.DecimalTypeOf(9, 2), "14.20", -500754589},
		{p.Date, "2017-11-16", -653330422}, {p.Time, "22:31:08", -662762989},
		{p.Timestamp, "2017-11-16T22:31:08", -2047944441}, {p.TimestampTz, "2017-11-16T14:31:08.000001-08:00", -1207196810},
		{p.TimestampNs, "2017-11-16T22:31:08.000001001", -1207196810}, {p.String, "iceberg", 1210000089},
		{p.UUID, "f79c3e09-677c-4bbd-a479-3f349cb785e7", 1488055340},
		{iceberg.FixedTypeOf(4), "00010203", -188683207}, {p.Binary, "00010203", -188683207},
	} {
		const buckets = 1<<31 - 1
		field := must(fieldsToWrite(iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "v", Type: test.stored, WriteDefault: test.value})))[0]
		codes := make([]int64, 1)
		new(transformer).bucket(field.Type, buckets)(codes, field.Default, []int32{0})
		if want := int64(test.hash & buckets); codes[0] != want {
			t.Errorf("%s: got %d, want %d", test.stored, codes[0], want)
		}
	}
}

func TestPartitionValuesStayInTheFolder(t *testing.T) {
	row := types.RowOf()
	var partitions []schema.Partition
	for _, name := range []string{"../a", "b c", "c", "d", "e", "f"} {
		row.Fields, partitions = append(row.Fields, types.Field{Name: name, Type: types.Of(types.VarChar)}), append(partitions, schema.Partition{Column: name})
	}
	c, _ := configFor(t, row, partitions...)
	b := vec.NewBatch(row)
	for _, value := range []string{"", "null", "..", "../../x", "/", "a\x00b", "%2F?#\\", strings.Repeat("é", 5000), strings.Repeat("é", 5001)} {
		for _, column := range b.Columns {
			column.AppendString(value)
		}
		b.Len++
	}
	files := writeFiles(t, c, b)
	for _, f := range files {
		path, inside := strings.CutPrefix(f.FilePath(), c.Folder+"/")
		for name := range strings.SplitSeq(path, "/") {
			if !inside || name == "" || name == ".." || len(name) > 255 || len(path) > 600 || strings.ContainsAny(name, "\x00?#\\") {
				t.Errorf("bad path %q", f.FilePath())
			}
		}
		if values := f.Partition(); values[1000] == nil || values[1000] != values[1001] || values[1000] != values[1005] {
			t.Errorf("wrong values: %.100q", fmt.Sprint(values))
		}
	}
	if len(files) != b.Len {
		t.Errorf("got %d files", len(files))
	}
}
