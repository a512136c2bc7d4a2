package lake

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/storage"
)

// PropertyChanges are changes to a table's properties. A key may not be both set and removed.
type PropertyChanges struct {
	Set    map[string]string
	Remove []string
}

func (c PropertyChanges) updates() []table.Update {
	var updates []table.Update
	if len(c.Remove) > 0 {
		updates = append(updates, table.NewRemovePropertiesUpdate(c.Remove))
	}
	if len(c.Set) > 0 {
		updates = append(updates, table.NewSetPropertiesUpdate(c.Set))
	}
	return updates
}

// CommitProperties makes one attempt to change properties alone, provided that the table and the
// branch ("" is main) are as they were loaded. It does not move the branch, so it fences nobody.
func (t *Table) CommitProperties(ctx context.Context, branch string, changes PropertyChanges) (*Table, error) {
	return t.Catalog.Commit(ctx, t, t.unchanged(cmp.Or(branch, table.MainBranch)), changes.updates())
}

// unchanged requires the same table, with a branch at the same snapshot or still missing.
func (t *Table) unchanged(branch string) []table.Requirement {
	var head *int64
	if ref, ok := t.Ref(branch); ok {
		head = &ref.SnapshotID
	}
	return []table.Requirement{table.AssertTableUUID(t.Metadata.TableUUID()), table.AssertRefSnapshotID(branch, head)}
}

// A Draft is the next snapshot of a branch. It serves one attempt to commit.
type Draft struct {
	SnapshotID int64
	// SequenceNumber is always 0 in format version 1.
	SequenceNumber int64

	table  *Table
	branch string
	parent *table.Snapshot
}

// Draft starts the next snapshot of a branch ("" is main). It writes nothing.
func (t *Table) Draft(branch string) (*Draft, error) {
	if err := cmp.Or(t.CheckSupported(), schema.CheckSpec(t.Metadata.CurrentSchema(), t.Metadata.PartitionSpec())); err != nil {
		return nil, err
	}
	if ref, ok := t.Ref(branch); ok && ref.SnapshotRefType != table.BranchRef {
		return nil, fmt.Errorf("%s of table %s is a tag, and only a branch can be written", branch, t.Name)
	}
	d := &Draft{SnapshotID: 1 + rand.Int64N(math.MaxInt64), table: t, branch: cmp.Or(branch, table.MainBranch), parent: t.Head(branch)}
	if t.Metadata.Version() > 1 {
		d.SequenceNumber = t.Metadata.LastSequenceNumber() + 1
	}
	return d, nil
}

// An Append is the content of a snapshot that adds rows.
type Append struct {
	// Files are durable data files, of any of the table's partition specs. There may be none.
	Files []iceberg.DataFile
	// Summary is added to Iceberg's own counters, which win a clash.
	Summary    map[string]string
	Properties PropertyChanges
}

// Commit writes the snapshot's manifests and makes one attempt to commit it, provided that the
// table and the branch are as they were loaded. It returns the table's new version.
func (d *Draft) Commit(ctx context.Context, change Append) (*Table, error) {
	t := d.table
	manifests, err := t.Manifests(ctx, d.parent)
	if err != nil {
		return nil, err
	}
	manifests = slices.DeleteFunc(manifests, func(m iceberg.ManifestFile) bool { return !m.HasAddedFiles() && !m.HasExistingFiles() })
	if manifests, err = d.merge(ctx, manifests); err != nil {
		return nil, fmt.Errorf("merge the manifests of table %s: %w", t.Name, err)
	}
	for _, files := range bySpec(change.Files) {
		added, err := d.writeManifest(ctx, files[0].SpecID(), iceberg.ManifestContentData, addAll(files))
		if err != nil {
			return nil, err
		}
		manifests = slices.Insert(manifests, 0, added)
	}
	snapshot := &table.Snapshot{
		SnapshotID:     d.SnapshotID,
		SequenceNumber: d.SequenceNumber,
		// Iceberg refuses a history that runs backwards, whatever another writer's clock said.
		TimestampMs: max(time.Now().UnixMilli(), t.Metadata.LastUpdatedMillis()),
		Summary:     appendSummary(d.parent, change),
		SchemaID:    new(t.Metadata.CurrentSchema().ID),
	}
	if d.parent != nil {
		snapshot.ParentSnapshotID = &d.parent.SnapshotID
	}
	if err := d.writeManifestList(ctx, snapshot, manifests); err != nil {
		return nil, err
	}
	ref, _ := t.Ref(d.branch)
	updates := []table.Update{
		table.NewAddSnapshotUpdate(snapshot),
		table.NewSetSnapshotRefUpdate(d.branch, d.SnapshotID, table.BranchRef,
			orZero(ref.MaxRefAgeMs), orZero(ref.MaxSnapshotAgeMs), orZero(ref.MinSnapshotsToKeep)),
	}
	return t.Catalog.Commit(ctx, t, t.unchanged(d.branch), append(updates, change.Properties.updates()...))
}

func orZero[T any](pointer *T) T { return *cmp.Or(pointer, new(T)) }

func (d *Draft) writeManifest(ctx context.Context, specID int32, content iceberg.ManifestContent, fill manifestFiller) (iceberg.ManifestFile, error) {
	t := d.table
	data, writer, err := t.encodeManifest(t.Metadata.Version(), d.SnapshotID, specID, content, fill)
	if err != nil {
		return nil, err
	}
	location := storage.Join(MetadataFolder(t.Metadata), uuid.NewString()+"-m0.avro")
	if err := t.Store.Put(ctx, location, data); err != nil {
		return nil, err
	}
	return writer.ToManifestFile(location, int64(len(data)))
}

// writeManifestList completes the snapshot with its list and, from version 3, its row ids.
func (d *Draft) writeManifestList(ctx context.Context, snapshot *table.Snapshot, manifests []iceberg.ManifestFile) error {
	metadata := d.table.Metadata
	var data bytes.Buffer
	var writer *iceberg.ManifestListWriter
	var err error
	switch metadata.Version() {
	case 1:
		writer, err = iceberg.NewManifestListWriterV1(&data, d.SnapshotID, snapshot.ParentSnapshotID)
	case 2:
		writer, err = iceberg.NewManifestListWriterV2(&data, d.SnapshotID, d.SequenceNumber, snapshot.ParentSnapshotID)
	default:
		writer, err = iceberg.NewManifestListWriterV3(&data, d.SnapshotID, d.SequenceNumber, metadata.NextRowID(), snapshot.ParentSnapshotID)
	}
	if err == nil {
		err = cmp.Or(writer.AddManifests(manifests), writer.Close())
	}
	if err != nil {
		return fmt.Errorf("encode a manifest list of table %s: %w", d.table.Name, err)
	}
	if next := writer.NextRowID(); next != nil {
		snapshot.FirstRowID, snapshot.AddedRows = new(metadata.NextRowID()), new(*next-metadata.NextRowID())
	}
	snapshot.ManifestList = storage.Join(MetadataFolder(metadata), fmt.Sprintf("snap-%d-1-%s.avro", d.SnapshotID, uuid.NewString()))
	return d.table.Store.Put(ctx, snapshot.ManifestList, data.Bytes())
}
