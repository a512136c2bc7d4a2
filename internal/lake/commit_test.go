package lake_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/laketest"
	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var idAndKind = types.RowOf(types.Field{Name: "id", Type: types.Of(types.BigInt)}, types.Field{Name: "kind", Type: types.Of(types.Int)})

func create(t testing.TB, row types.Type, properties map[string]string, partitionedBy ...string) *lake.Table {
	stored := must(schema.ToIceberg(row, nil))
	// The spec is built as another engine would, with no refusals of ours.
	var fields []iceberg.PartitionOption
	for i, column := range partitionedBy {
		source := stored.Field(row.FieldIndex(column))
		fields = append(fields, iceberg.AddPartitionFieldBySourceID(source.ID, column, iceberg.IdentityTransform{}, stored, new(iceberg.PartitionDataIDStart+i)))
	}
	definition := lake.Definition{Schema: stored, Spec: must(iceberg.NewPartitionSpecOpts(fields...)), Properties: properties}
	return must(laketest.Embedded(t).CreateTable(t.Context(), lake.Name{Database: "db", Table: "t"}, definition))
}

// commit passes the files through their pending form, as a pipeline does.
func commit(t testing.TB, to *lake.Table, files ...iceberg.DataFile) *lake.Table {
	files = must(lake.DecodeFiles(must(to.EncodeFiles(files))))
	return must(must(laketest.Reload(t, to).Draft("")).Commit(t.Context(), lake.Append{Files: files}))
}

func row(id int) string { return fmt.Sprintf(`{"id":%d,"kind":%d}`, id, id%2) }

func wantRows(t *testing.T, of *lake.Table, want ...string) {
	t.Helper()
	if got := laketest.Rows(t, of); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got rows %v, want %v", got, want)
	}
}

func manifests(t testing.TB, of *lake.Table) []iceberg.ManifestFile {
	return must(of.Manifests(t.Context(), of.Head("")))
}

func TestAppendsSurviveMergingInEveryVersion(t *testing.T) {
	for _, version := range []string{"1", "2", "3"} {
		t.Run(version, func(t *testing.T) {
			events := commit(t, create(t, idAndKind, map[string]string{"format-version": version, "commit.manifest.min-count-to-merge": "3"}, "kind"))
			var want []string
			for i := 0; i < 24; i += 2 {
				want = append(want, row(i), row(i+1))
				events = commit(t, events, laketest.WriteFiles(t, events, row(i), row(i+1))...)
			}
			wantRows(t, events, want...)
			summary := events.Head("").Summary.Properties
			got := fmt.Sprint(summary["added-records"], summary["total-records"], summary["total-data-files"], summary["changed-partition-count"], summary["total-delete-files"])
			if got != "2"+"24"+"24"+"2"+"0" || len(manifests(t, events)) > 6 {
				t.Errorf("%d manifests, summary %v", len(manifests(t, events)), summary)
			}
		})
	}
}

func TestMergingKeepsRowLineageAndDeletes(t *testing.T) {
	for _, version := range []string{"2", "3"} {
		t.Run(version, func(t *testing.T) {
			events := create(t, idAndKind, map[string]string{"format-version": version, "commit.manifest.min-count-to-merge": "2"})
			var want []string
			for i := 0; i < 6; i += 2 {
				commit(t, events, laketest.WriteFiles(t, events, row(i), row(i+1))...)
				events = laketest.Delete(t, events, iceberg.EqualTo(iceberg.Reference("id"), int64(i)))
				want = append(want, row(i+1))
			}
			var options []table.ScanOption
			if version == "3" {
				options = append(options, table.WithRowLineage())
			}
			before, count := laketest.Rows(t, events, options...), len(manifests(t, events))
			for range 4 {
				events = commit(t, events)
			}
			wantRows(t, events, want...)
			if after := laketest.Rows(t, events, options...); !slices.Equal(before, after) || len(manifests(t, events)) >= count {
				t.Errorf("%d manifests became %d, and %v became %v", count, len(manifests(t, events)), before, after)
			}
			if version == "3" && !strings.Contains(before[0], `"_row_id":1,`) {
				t.Errorf("no row ids in %v", before)
			}
		})
	}
}

func TestEveryPartitionType(t *testing.T) {
	values := map[string]string{}
	var fields []types.Field
	for name, column := range map[string]struct {
		of    types.Type
		value string
	}{
		"a b": {types.Of(types.VarChar), `"x/y"`}, "1st": {types.Of(types.Boolean), `true`}, "día": {types.Of(types.Date), `"1969-12-31"`},
		"d1": {types.DecimalOf(5, 2), `"-1.5"`}, "f": {types.Of(types.Double), `0.5`},
		"b1": {types.Sized(types.Binary, 2), `"YWI="`}, "b2": {types.Sized(types.Binary, 2), `"Y2Q="`}, "none": {types.Of(types.BigInt), `null`},
		"ts": {types.Of(types.TimestampLTZ), `"1969-01-02T03:04:05.000006Z"`}, "ns": {types.Sized(types.Timestamp, 9), `"2020-01-02T03:04:05.000000006"`},
		"t":   {types.Of(types.Time), `"01:02:03"`},
		"a-b": {types.Of(types.Int), `1`}, "user.id": {types.Of(types.BigInt), `2`},
	} {
		fields, values[name] = append(fields, types.Field{Name: name, Type: column.of}), column.value
	}
	var pairs []string
	for name, value := range values {
		pairs = append(pairs, fmt.Sprintf("%q:%s", name, value))
	}
	all := types.RowOf(fields...)
	events := create(t, all, map[string]string{"format-version": "3", "commit.manifest.min-count-to-merge": "2"}, all.FieldNames()...)
	var want string
	for range 3 {
		files := laketest.WriteFiles(t, events, "{"+strings.Join(pairs, ",")+"}")
		events, want = commit(t, events, files...), fmt.Sprint(files[0].Partition())
	}
	tasks := must(laketest.Native(events).Scan().PlanFiles(t.Context()))
	if len(tasks) != 3 || slices.ContainsFunc(tasks, func(task table.FileScanTask) bool { return fmt.Sprint(task.File.Partition()) != want }) {
		t.Errorf("%d files, with partition %v, want %v", len(tasks), tasks[0].File.Partition(), want)
	}
}

func TestPendingFilesOutliveEvolution(t *testing.T) {
	events := create(t, idAndKind, nil, "kind")
	first := must(events.EncodeFiles(laketest.WriteFiles(t, events, row(1))))
	second := must(events.EncodeFiles(laketest.WriteFiles(t, events, row(2))))
	events = laketest.Change(t, events, func(tx *table.Transaction) error {
		long := iceberg.Optional[iceberg.Type]{Valid: true, Val: iceberg.Int64Type{}}
		return tx.UpdateSchema(true, false).UpdateColumn([]string{"kind"}, table.ColumnUpdate{FieldType: long}).Commit()
	})
	events = laketest.Change(t, events, func(tx *table.Transaction) error {
		return tx.UpdateSpec(true).RemoveField("kind").AddIdentity("id").Commit()
	})
	events = commit(t, events, append(must(lake.DecodeFiles(first)), laketest.WriteFiles(t, events, row(3))...)...)
	var partitions []string
	for _, task := range must(laketest.Native(events).Scan().PlanFiles(t.Context())) {
		partitions = append(partitions, fmt.Sprintf("%d %v", task.File.SpecID(), slices.Collect(maps.Values(task.File.Partition()))))
	}
	if slices.Sort(partitions); fmt.Sprint(partitions) != "[0 [1] 1 [3]]" {
		t.Errorf("partitions %v", partitions)
	}
	events = laketest.Change(t, events, func(tx *table.Transaction) error {
		return tx.UpdateSchema(true, false).DeleteColumn([]string{"kind"}).Commit()
	})
	wantRows(t, commit(t, events, must(lake.DecodeFiles(second))...), `{"id":1}`, `{"id":2}`, `{"id":3}`)
}

func TestPendingFilesOfTheFirstFormatStayReadable(t *testing.T) {
	encoded := must(os.ReadFile("testdata/pending-1.bin"))
	files := must(lake.DecodeFiles(encoded))
	got := fmt.Sprintf("%d %s %v %d %x", len(files), files[1].FilePath(), files[1].Partition(), files[1].Count(), files[1].LowerBoundValues()[2])
	if got != "2 s3://bucket/0/1.parquet map[1000:1] 100 00000000" {
		t.Error(got)
	}
	for size := 2; size < len(encoded); size += 97 {
		if _, err := lake.DecodeFiles(encoded[:size]); err == nil {
			t.Errorf("%d bytes were taken for a whole list", size)
		}
	}
}

func TestVerifyFiles(t *testing.T) {
	events := create(t, idAndKind, nil, "kind")
	files := laketest.WriteFiles(t, events, row(1), row(2))
	intact := events.VerifyFiles(t.Context(), files)
	damage := errors.Join(events.Store.Delete(t.Context(), files[0].FilePath()), events.Store.Put(t.Context(), files[1].FilePath(), nil))
	if intact != nil || damage != nil {
		t.Fatal(intact, damage)
	}
	for i := range files {
		if err := events.VerifyFiles(t.Context(), files[i:i+1]); !errors.Is(err, lake.ErrFileLost) {
			t.Errorf("file %d: %v", i, err)
		}
	}
}

func TestBranchesAndProperties(t *testing.T) {
	ctx := t.Context()
	events := laketest.Append(t, create(t, idAndKind, map[string]string{"old": "x"}), row(1))
	base := events.Head("").SnapshotID
	draft := must(events.Draft("audit"))
	events = must(draft.Commit(ctx, lake.Append{
		Files: laketest.WriteFiles(t, events, row(2)), Summary: map[string]string{"note": "n"},
		Properties: lake.PropertyChanges{Set: map[string]string{"mark": "m"}, Remove: []string{"old"}},
	}))
	head, properties := events.Head("audit"), events.Metadata.Properties()
	if head.SnapshotID != draft.SnapshotID || head.SequenceNumber != 2 || head.Summary.Properties["note"] != "n" || properties["mark"]+properties["old"] != "m" {
		t.Errorf("snapshot %v, properties %v", head, properties)
	}
	wantRows(t, events, row(1))
	if got := laketest.Rows(t, events, table.WithSnapshotID(head.SnapshotID)); len(got) != 2 {
		t.Errorf("the branch holds %v", got)
	}
	events = must(events.Catalog.Commit(ctx, events, nil, []table.Update{
		table.NewSetSnapshotRefUpdate("v1", base, table.TagRef, 0, 0, 0), table.NewSetSnapshotRefUpdate("main", base, table.BranchRef, 0, 0, 7),
	}))
	if _, err := events.Draft("v1"); err == nil {
		t.Error("a tag can be written")
	}
	if ref, _ := commit(t, events).Ref("main"); ref.MinSnapshotsToKeep == nil {
		t.Error("the branch lost its retention")
	}
	if _, err := events.CommitProperties(ctx, "", lake.PropertyChanges{Remove: []string{"mark"}}); !errors.Is(err, lake.ErrConflict) {
		t.Errorf("from a stale table: %v", err)
	}
}

func TestAppendAfterAnotherEngine(t *testing.T) {
	events := create(t, idAndKind, nil, "kind")
	first := commit(t, events, laketest.WriteFiles(t, events, row(1))...).Head("").SnapshotID
	commit(t, events, laketest.WriteFiles(t, events, row(2))...)
	laketest.RollBack(t, events, first)
	commit(t, events, laketest.WriteFiles(t, events, row(3))...)
	laketest.Rewrite(t, events)
	laketest.ExpireAllButNewest(t, events)
	laketest.Change(t, events, func(tx *table.Transaction) error { return tx.UpgradeFormatVersion(3) })
	events = commit(t, events, laketest.WriteFiles(t, events, row(4))...)
	wantRows(t, events, row(1), row(3), row(4))
	if m := events.Metadata; len(m.Snapshots()) != 2 || m.NextRowID() != 3 || m.CurrentSnapshot().Summary.Properties["total-data-files"] != "2" {
		t.Errorf("next row id %d, snapshots %v", m.NextRowID(), m.Snapshots())
	}
}

func TestEncryptedTableIsRefused(t *testing.T) {
	events := must(create(t, idAndKind, nil).CommitProperties(t.Context(), "", lake.PropertyChanges{Set: map[string]string{"encryption.key-id": "k"}}))
	if _, err := events.Draft(""); err == nil || !strings.Contains(err.Error(), "encrypted") {
		t.Errorf("got %v", err)
	}
}

// describeFiles makes entries for files that do not exist.
func describeFiles(of *lake.Table, round, count int) []iceberg.DataFile {
	files := make([]iceberg.DataFile, count)
	for i := range files {
		counts, bounds := map[int]int64{1: 100, 2: 100}, map[int][]byte{1: make([]byte, 8), 2: make([]byte, 4)}
		files[i] = must(iceberg.NewDataFileBuilder(of.Metadata.PartitionSpec(), iceberg.EntryContentData, fmt.Sprintf("s3://bucket/%d/%d.parquet", round, i),
			iceberg.ParquetFile, map[int]any{1000: int32(i)}, nil, nil, 100, 1000)).
			ValueCounts(counts).NullValueCounts(counts).ColumnSizes(counts).LowerBoundValues(bounds).UpperBoundValues(bounds).Build()
	}
	return files
}

// BenchmarkCommit keeps 20 snapshots, so that it measures manifests and not the table's history.
func BenchmarkCommit(b *testing.B) {
	for _, count := range []int{1, 1000} {
		b.Run(fmt.Sprint(count, "files"), func(b *testing.B) {
			events := create(b, idAndKind, nil, "kind")
			for round := 0; b.Loop(); round++ {
				events = commit(b, events, describeFiles(events, round, count)...)
				if snapshots := events.Metadata.Snapshots(); len(snapshots) == 40 {
					var old []int64
					for _, snapshot := range snapshots[:20] {
						old = append(old, snapshot.SnapshotID)
					}
					must(events.Catalog.Commit(b.Context(), events, nil, []table.Update{table.NewRemoveSnapshotsUpdate(old, false)}))
				}
			}
			b.ReportMetric(float64(len(manifests(b, events))), "manifests")
		})
	}
}
