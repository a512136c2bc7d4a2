package laketest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/storage"
)

// Every helper here loads the table afresh, so any earlier version of it will do as an argument.

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Reload returns a table's newest version.
func Reload(t testing.TB, of *lake.Table) *lake.Table {
	t.Helper()
	loaded, err := of.Reload(t.Context())
	check(t, err)
	return loaded
}

// Embedded returns an embedded catalog in a temporary folder.
func Embedded(t testing.TB) lake.Catalog {
	t.Helper()
	return open(t, func() (lake.Catalog, error) { return catalog.Embedded(storage.New(storage.Config{}), t.TempDir()) })
}

func open(t testing.TB, create func() (lake.Catalog, error)) lake.Catalog {
	t.Helper()
	opened, err := create()
	check(t, err)
	t.Cleanup(func() { check(t, opened.Close()) })
	return opened
}

// Rows reads a table with iceberg-go's scan. It returns a JSON object for each row, with its
// keys sorted and no spaces, in sorted order.
func Rows(t testing.TB, of *lake.Table, options ...table.ScanOption) []string {
	t.Helper()
	_, records, err := Native(Reload(t, of)).Scan(options...).ToArrowRecords(t.Context())
	check(t, err)
	var text bytes.Buffer
	for record, err := range records {
		check(t, err)
		check(t, array.RecordToJSON(record, &text))
		record.Release()
	}
	var rows []string
	for decoder := json.NewDecoder(&text); decoder.More(); {
		var row map[string]json.RawMessage
		check(t, decoder.Decode(&row))
		line, err := json.Marshal(row)
		check(t, err)
		rows = append(rows, string(line))
	}
	slices.Sort(rows)
	return rows
}

// WriteFiles writes rows, each a JSON object, as data files that are not committed.
func WriteFiles(t testing.TB, to *lake.Table, rows ...string) []iceberg.DataFile {
	t.Helper()
	native := Native(Reload(t, to))
	schema, err := table.SchemaToArrowSchema(native.Schema(), nil, true, false)
	check(t, err)
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+strings.Join(rows, ",")+"]"))
	check(t, err)
	var files []iceberg.DataFile
	for file, err := range table.WriteRecords(t.Context(), native, schema, func(yield func(arrow.RecordBatch, error) bool) { yield(record, nil) }) {
		check(t, err)
		files = append(files, file)
	}
	return files
}

// Change commits what change does in one of iceberg-go's transactions.
func Change(t testing.TB, of *lake.Table, change func(*table.Transaction) error) *lake.Table {
	t.Helper()
	transaction := Native(Reload(t, of)).NewTransaction()
	check(t, change(transaction))
	_, err := transaction.Commit(t.Context())
	check(t, err)
	return Reload(t, of)
}

// Append commits rows, each a JSON object.
func Append(t testing.TB, to *lake.Table, rows ...string) *lake.Table {
	t.Helper()
	files := WriteFiles(t, to, rows...)
	return Change(t, to, func(tx *table.Transaction) error { return tx.NewRowDelta(nil).AddRows(files...).Commit(t.Context()) })
}

// Delete removes the rows that match, by position deletes in format version 2 and by deletion
// vectors in version 3.
func Delete(t testing.TB, from *lake.Table, filter iceberg.BooleanExpression) *lake.Table {
	t.Helper()
	Change(t, from, func(tx *table.Transaction) error {
		return tx.SetProperties(iceberg.Properties{table.WriteDeleteModeKey: table.WriteModeMergeOnRead})
	})
	return Change(t, from, func(tx *table.Transaction) error { return tx.Delete(t.Context(), filter, nil) })
}

// RollBack sets main back to an earlier snapshot.
func RollBack(t testing.TB, of *lake.Table, snapshotID int64) *lake.Table {
	t.Helper()
	return Change(t, of, func(tx *table.Transaction) error { return tx.RollbackToSnapshot(snapshotID) })
}

// ExpireAllButNewest keeps only main's snapshot, and deletes the files that only others used.
func ExpireAllButNewest(t testing.TB, of *lake.Table) *lake.Table {
	t.Helper()
	current := Reload(t, of).Metadata
	var expired []int64
	for _, snapshot := range current.Snapshots() {
		if snapshot.SnapshotID != current.CurrentSnapshot().SnapshotID {
			expired = append(expired, snapshot.SnapshotID)
		}
	}
	update := table.NewRemoveSnapshotsUpdate(expired, true)
	before := Reload(t, of)
	after, err := of.Catalog.Commit(t.Context(), before, nil, []table.Update{update})
	check(t, err)
	check(t, update.PostCommit(t.Context(), Native(before), Native(after)))
	return after
}

// Rewrite compacts each partition's files, in one snapshot.
func Rewrite(t testing.TB, of *lake.Table) *lake.Table {
	t.Helper()
	tasks, err := Native(Reload(t, of)).Scan().PlanFiles(t.Context())
	check(t, err)
	var groups []table.CompactionTaskGroup
	for _, task := range tasks {
		key := fmt.Sprint(task.File.SpecID(), task.File.Partition())
		i := slices.IndexFunc(groups, func(g table.CompactionTaskGroup) bool { return g.PartitionKey == key })
		if i < 0 {
			i, groups = len(groups), append(groups, table.CompactionTaskGroup{PartitionKey: key})
		}
		groups[i].Tasks = append(groups[i].Tasks, task)
		groups[i].TotalSizeBytes += task.Length
	}
	return Change(t, of, func(tx *table.Transaction) error {
		_, err := tx.RewriteDataFiles(t.Context(), groups, table.RewriteDataFilesOptions{})
		return err
	})
}
