package datafile

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func named(name string, t types.Type) types.Field { return types.Field{Name: name, Type: t} }

func TestNarrowerRowsAreWidened(t *testing.T) {
	integer, long := types.Of(types.Int), types.Of(types.BigInt)
	c, _ := configFor(t, types.RowOf(
		named("absent", long), named("price", types.DecimalOf(30, 2)), named("counts", types.MapOf(types.Of(types.VarChar), long)),
		named("items", types.ArrayOf(types.RowOf(named("absent", integer), named("n", integer)))),
	), schema.Partition{Column: "price"})
	c.Row = types.RowOf(
		named("items", types.ArrayOf(types.RowOf(named("n", types.Of(types.TinyInt))))),
		named("counts", types.MultisetOf(types.Of(types.Char))), named("price", types.DecimalOf(5, 2)),
	)
	b := vec.NewBatch(c.Row)
	items, counts := b.Columns[0], b.Columns[1]
	vec.Append(items.Children[0].Children[0], int8(-3))
	items.Children[0].EndRows(1)
	items.Children[0].AppendNull()
	items.EndCollection()
	counts.Children[0].AppendString("x")
	vec.Append(counts.Children[1], int32(2))
	counts.EndCollection()
	vec.Append(b.Columns[2], int64(-150))
	for _, column := range b.Columns {
		column.AppendNull()
	}
	b.Len, c.Workers = 2, 1
	first, second := `(NULL -150 [("x" 2)] [(NULL -3) NULL])`, "(NULL NULL NULL NULL)"
	parquettest.Equal(t, readRows(t, c, writeFiles(t, c, b, b)...), []string{first, first, second, second})
}

func TestCheck(t *testing.T) {
	id := named("id", types.Of(types.Int).Required())
	table := must(schema.ToIceberg(types.RowOf(id, named("s", types.RowOf(named("ts", types.Of(types.Timestamp))))), nil))
	for want, row := range map[string]types.Type{
		"<nil>":                                 types.RowOf(named("id", types.Of(types.SmallInt)), named("s", types.Of(types.Null))),
		"the table requires column id":          types.RowOf(),
		"the table has no column s.x":           types.RowOf(id, named("s", types.RowOf(named("x", id.Type)))),
		"id is INT in the table":                types.RowOf(named("id", types.Of(types.BigInt))),
		"s.ts is TIMESTAMP(6) in the table":     types.RowOf(id, named("s", types.RowOf(named("ts", types.Sized(types.Timestamp, 9))))),
		"which cannot hold ARRAY<INT NOT NULL>": types.RowOf(id, named("s", types.ArrayOf(id.Type))),
	} {
		if got := fmt.Sprint(Check(table, row)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestReadsAFileOfAnEarlierSchema(t *testing.T) {
	row := types.RowOf(named("old", types.ArrayOf(types.Of(types.Int))))
	c, store := configFor(t, row)
	b := vec.NewBatch(row)
	vec.Append(b.Columns[0].Children[0], int32(7))
	b.Columns[0].EndCollection()
	b.Len = 1

	layout := must(parquet.NewLayout(parquet.FieldsOf(row), parquet.Options{}))
	w, encoder := layout.NewWriter(must(store.Create(t.Context(), "without-ids"))), layout.NewEncoder()
	check(encoder.Append(b))
	check(w.Write(encoder))
	must(w.Close())

	p := Projection{Constants: map[int]any{3: iceberg.Date(5)}}
	check(json.Unmarshal([]byte(`[
		{"id": 3, "name": "day", "required": true, "type": "date"},
		{"id": 1, "name": "new", "required": false, "type": {"type": "list", "element-id": 2, "element": "long", "element-required": false}},
		{"id": 4, "name": "old", "required": false, "type": "string"},
		{"id": 5, "name": "n", "required": true, "type": "int", "initial-default": -9},
		{"id": 6, "name": "price", "required": true, "type": "decimal(9, 2)", "initial-default": "1.50"}]`), &p.Fields))
	if _, err := Open(t.Context(), store, "without-ids", p); err == nil || !strings.Contains(err.Error(), "no field ids") {
		t.Errorf("without a name mapping: %v", err)
	}
	p.NameMapping = c.Schema.NameMapping()
	for _, location := range []string{"without-ids", writeFiles(t, c, b)[0].FilePath()} {
		var got []string
		scanFile(t, c, location, p, func(b *vec.Batch) { got = parquettest.Rows(b) })
		parquettest.Equal(t, got, []string{"(5 [7] NULL -9 150)"})
	}
}

func TestChosenRowGroups(t *testing.T) {
	c, _ := configFor(t, parquettest.Narrow.Row)
	c.Properties["write.parquet.row-group-limit"] = "10"
	file := writeFiles(t, c, parquettest.Narrow.Batches(35)...)[0]
	r := must(Open(t.Context(), c.Store, file.FilePath(), Projection{Fields: c.Schema.Fields()}))
	defer r.Close()
	r.SetRowGroups(2, 3)
	b, position, err := r.Next()
	if err != nil || position != 20 || b.Len != 10 || vec.Values[int64](b.Columns[0])[0] != 20 || r.RowGroups() != 4 {
		t.Fatal(b, position, err)
	}
	if _, _, err := r.Next(); err == nil {
		t.Error("it read on")
	}
}
