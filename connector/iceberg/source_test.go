package iceberg_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	icebergo "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/connector/iceberg"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/laketest"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

func got[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// rowType takes names and types in turn.
func rowType(pairs ...any) types.Type {
	var fields []types.Field
	for i := 0; i < len(pairs); i += 2 {
		fields = append(fields, types.Field{Name: pairs[i].(string), Type: pairs[i+1].(types.Type)})
	}
	return types.RowOf(fields...)
}

var onlyID = rowType("id", types.Of(types.BigInt))

func storedTable(t *testing.T, row types.Type, properties map[string]string) *lake.Table {
	definition := got(iceberg.Settings{Properties: properties}.Define(row, nil, nil))
	return got(iceberg.LoadOrCreate(t.Context(), laketest.Embedded(t), lake.Name{Database: "db", Table: "t"}, definition))
}

func appendIDs(t *testing.T, to *lake.Table, from, upTo int) *lake.Table {
	var rows []string
	for id := from; id < upTo; id++ {
		rows = append(rows, fmt.Sprintf(`{"id":%d}`, id))
	}
	return laketest.Append(t, to, rows...)
}

// A reading is a read of a table's newest version, by several workers.
type reading struct {
	row     types.Type
	hints   map[string]string
	from    connector.Positions
	workers int
	chunks  int // to stop after; 0 for all
}

// run returns the rows in the order of their claims, and the positions that were reached.
func (r reading) run(t *testing.T, of *lake.Table) ([]string, connector.Positions, error) {
	env := connector.Env{BatchSize: 7, Strict: true}
	source := iceberg.NewSource(env, of.Catalog, of.Name, got(iceberg.ReadHints(option.NewSet(r.hints))), r.row)
	defer source.Close()
	var err error
	if r.from == nil {
		if r.from, err = source.Start(t.Context()); err != nil {
			return nil, nil, err
		}
	}
	positions, err := source.Open(t.Context(), r.from)
	if err != nil {
		return nil, nil, err
	}
	var claiming, recording sync.Mutex
	var claims []*[]string
	var group sync.WaitGroup
	for range max(1, r.workers) {
		reader := source.NewReader()
		group.Go(func() {
			for {
				var rows []string
				claiming.Lock()
				ended := len(claims) == r.chunks && r.chunks > 0 || errors.Is(reader.Claim(t.Context()), io.EOF)
				claims = append(claims, &rows)
				claiming.Unlock()
				if ended {
					return
				}
				chunk := got(reader.Decode())
				rows = spell(t, chunk)
				recording.Lock()
				positions.Advance(chunk.Split, chunk.StreamID, chunk.Next)
				recording.Unlock()
			}
		})
	}
	group.Wait()
	var all []string
	for _, rows := range claims {
		all = append(all, *rows...)
	}
	return all, positions, nil
}

func spell(t *testing.T, chunk *connector.Chunk) []string {
	var rows []string
	for _, row := range chunk.Rows.Rows() {
		var values []string
		for _, column := range chunk.Rows.Columns {
			values = append(values, string(value.AppendDisplay(nil, column, int(row), got(value.Zone("UTC")))))
		}
		rows = append(rows, strings.Join(values, "|"))
		if chunk.Records.Offset(int(row)) >= chunk.Next {
			t.Errorf("%s is not before its chunk's end", chunk.Records.Where(int(row)))
		}
	}
	for _, bad := range chunk.Bad {
		rows = append(rows, fmt.Sprint(bad.Row, ": ", bad.Err))
	}
	return rows
}

func (r reading) rows(t *testing.T, of *lake.Table) []string {
	t.Helper()
	rows, _, err := r.run(t, of)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func sameAsIcebergGo(t *testing.T, ids []string, of *lake.Table) {
	t.Helper()
	var rows []string
	for _, id := range ids {
		rows = append(rows, `{"id":`+id+`}`)
	}
	if slices.Sort(rows); !slices.Equal(rows, laketest.Rows(t, of)) {
		t.Errorf("read %v", ids)
	}
}

func TestSourceAppliesDeletesInAStableOrder(t *testing.T) {
	for _, version := range []string{"2", "3"} {
		events := storedTable(t, onlyID, map[string]string{"format-version": version, "write.parquet.row-group-limit": "10"})
		if rows := (reading{row: onlyID}).rows(t, events); len(rows) > 0 {
			t.Errorf("an empty table has %v", rows)
		}
		appendIDs(t, events, 0, 95)
		laketest.Delete(t, events, icebergo.IsIn(icebergo.Reference("id"), int64(0), 9, 10, 57, 94))
		appendIDs(t, events, 95, 130)
		laketest.Delete(t, events, icebergo.NewAnd(icebergo.GreaterThan(icebergo.Reference("id"), int64(78)), icebergo.LessThan(icebergo.Reference("id"), int64(99))))
		rows := reading{row: onlyID}.rows(t, events)
		sameAsIcebergGo(t, rows, events)
		if many := (reading{row: onlyID, workers: 12}).rows(t, events); !slices.Equal(rows, many) {
			t.Errorf("one worker read %v, and many %v", rows, many)
		}
		for _, task := range got(laketest.Native(laketest.Reload(t, events)).Scan().PlanFiles(t.Context())) {
			got(0, events.Store.Delete(t.Context(), task.File.FilePath()))
		}
		if count := len(reading{row: types.RowOf()}.rows(t, events)); count != len(rows) {
			t.Errorf("counted %d rows of %d, without data files", count, len(rows))
		}
	}
}

func TestSourceResumesInItsSnapshot(t *testing.T) {
	events := appendIDs(t, storedTable(t, onlyID, map[string]string{"write.parquet.row-group-limit": "10"}), 0, 100)
	want := slices.Sorted(slices.Values(reading{row: onlyID}.rows(t, events)))
	var stops []connector.Positions
	var heads [][]string
	for chunks := 1; chunks < 30; chunks += 4 {
		rows, positions, _ := reading{row: onlyID, chunks: chunks}.run(t, events)
		heads, stops = append(heads, rows), append(stops, positions)
	}
	newer := appendIDs(t, events, 100, 101)
	for i, stop := range stops {
		if rows := append(heads[i], (reading{row: onlyID, from: stop, workers: 3}).rows(t, events)...); !slices.Equal(slices.Sorted(slices.Values(rows)), want) {
			t.Errorf("from %v: %v", stop, rows)
		}
	}
	wantLost := func(r reading, reason string) {
		t.Helper()
		r.from = stops[0]
		if _, _, err := r.run(t, events); !errors.Is(err, connector.ErrPositionLost) || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %s", err, reason)
		}
	}
	wantLost(reading{row: onlyID, hints: map[string]string{"snapshot-id": fmt.Sprint(newer.Head("").SnapshotID)}}, "another snapshot")
	laketest.ExpireAllButNewest(t, events)
	wantLost(reading{row: onlyID}, "no longer has snapshot")
	got(0, events.Catalog.DropTable(t.Context(), events.Name))
	got(events.Catalog.CreateTable(t.Context(), events.Name, got(iceberg.Settings{}.Define(onlyID, nil, nil))))
	wantLost(reading{row: onlyID}, "created anew")
}

func TestSourceTravelsInTime(t *testing.T) {
	events := appendIDs(t, storedTable(t, onlyID, nil), 1, 2)
	first := events.Head("")
	events = got(events.Catalog.Commit(t.Context(), events, nil, []table.Update{table.NewSetSnapshotRefUpdate("v1", first.SnapshotID, table.TagRef, 0, 0, 0)}))
	got(got(events.Draft("side")).Commit(t.Context(), lake.Append{Files: laketest.WriteFiles(t, events, `{"id":9}`)}))
	appendIDs(t, events, 2, 3)
	for _, test := range [][3]string{
		{"snapshot-id", fmt.Sprint(first.SnapshotID), "[1]"}, {"as-of-timestamp", fmt.Sprint(first.TimestampMs), "[1]"},
		{"tag", "v1", "[1]"}, {"branch", "side", "[1 9]"}, {"branch", "main", "[1 2]"},
		{"branch", "none", "has no branch none"}, {"snapshot-id", "5", "has no snapshot 5"}, {"as-of-timestamp", "5", "has no snapshot as of 5"},
	} {
		rows, _, err := reading{row: onlyID, hints: map[string]string{test[0]: test[1]}}.run(t, events)
		if result := fmt.Sprint(rows, err); !strings.Contains(result, test[2]) {
			t.Errorf("%v: %s", test, result)
		}
	}
}

func TestSourceGivesDeclaredTypes(t *testing.T) {
	of := types.Of
	events := storedTable(t, rowType(
		"n", of(types.Int), "ts", of(types.Timestamp), "price", types.DecimalOf(5, 2), "list", types.ArrayOf(of(types.Int)),
		"user", rowType("name", of(types.VarChar), "age", of(types.Int)),
	), nil)
	laketest.Append(t, events,
		`{"n":1,"ts":"1969-12-31T23:59:59.123456","price":"1.5","list":[1,2],"user":{"name":"a","age":3}}`,
		`{"n":300,"list":[],"user":null}`,
		`{"list":[3,null,70000],"user":{"name":"c"}}`)
	for want, row := range map[string]types.Type{
		"[1 NULL 1: column n is out of range for TINYINT]":                rowType("n", of(types.TinyInt)),
		"[1.50|1 NULL|300 NULL|NULL]":                                     rowType("price", types.DecimalOf(30, 2), "n", of(types.BigInt)),
		"[1969-12-31 23:59:59.123 NULL NULL]":                             rowType("ts", types.Sized(types.Timestamp, 3)),
		"[1969-12-31 23:59:59.123456000 NULL NULL]":                       rowType("ts", types.Sized(types.Timestamp, 9)),
		"[[1, 2] [] 2: column list.element is out of range for SMALLINT]": rowType("list", types.ArrayOf(of(types.SmallInt))),
		"[(3) NULL 2: column user.age is NULL, but is declared NOT NULL]": rowType("user", rowType("age", of(types.Int).Required())),
		"[() NULL ()]": rowType("user", rowType()),
		"column n is declared as STRING, but is stored as INT": rowType("n", of(types.VarChar)),
		"the stored table has no column user.title":            rowType("user", rowType("title", of(types.VarChar))),
	} {
		rows, _, err := reading{row: row}.run(t, events)
		if result := fmt.Sprint(rows, err); !strings.Contains(result, want) {
			t.Errorf("%s: got %s, want %s", row, result, want)
		}
	}
}

func TestSourceRefusesEqualityDeletes(t *testing.T) {
	events := appendIDs(t, storedTable(t, onlyID, nil), 0, 2)
	laketest.Change(t, events, func(tx *table.Transaction) error {
		columns := got(table.SchemaToArrowSchema(events.Metadata.CurrentSchema(), nil, true, false))
		keys, _, err := array.RecordFromJSON(memory.DefaultAllocator, columns, strings.NewReader(`[{"id":1}]`))
		files := got(tx.WriteEqualityDeletes(t.Context(), []int{1}, func(yield func(arrow.RecordBatch, error) bool) { yield(keys, err) }))
		return tx.NewRowDelta(nil).AddDeletes(files...).Commit(t.Context())
	})
	if _, _, err := (reading{row: types.RowOf()}).run(t, events); err == nil || !strings.Contains(err.Error(), "equality deletes") {
		t.Errorf("got %v", err)
	}
}
