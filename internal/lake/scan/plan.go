// Package scan reads the rows of one snapshot of an Iceberg table.
package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/dv"
	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/datafile"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/vec"
)

// A File is a data file of a snapshot, with the rows that are deleted from it.
type File struct {
	Location string
	Rows     int64
	// RowGroups is what the manifest says, and 1 if it does not.
	RowGroups int

	sequence  int64
	constants map[int]any
	deleted   *dv.RoaringPositionBitmap // nil for none
	hasVector bool
}

// Plan returns the data files of a snapshot, which may be nil. Their order depends on the snapshot
// alone: by commit, and then as in the manifests. It opens no data file.
func Plan(ctx context.Context, t *lake.Table, snapshot *table.Snapshot) ([]*File, error) {
	if err := t.CheckSupported(); err != nil {
		return nil, err
	}
	manifests, err := t.Manifests(ctx, snapshot)
	if err != nil {
		return nil, err
	}
	slices.Reverse(manifests)
	files, deletes := make([][]*File, len(manifests)), make([][]iceberg.ManifestEntry, len(manifests))
	group, inner := errgroup.WithContext(ctx)
	group.SetLimit(storage.Fanout)
	for i, manifest := range manifests {
		group.Go(func() (err error) {
			files[i], deletes[i], err = readManifest(inner, t, manifest, false)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	all := slices.Concat(files...)
	slices.SortStableFunc(all, func(a, b *File) int { return cmp.Compare(a.sequence, b.sequence) })
	return all, applyDeletes(ctx, t, all, slices.Concat(deletes...))
}

// Added returns the data files that an append added, in an order that depends on the snapshot alone.
func Added(ctx context.Context, t *lake.Table, snapshot *table.Snapshot) (added []*File, err error) {
	manifests, err := t.Manifests(ctx, snapshot)
	for _, manifest := range manifests {
		if manifest.SnapshotID() == snapshot.SnapshotID && manifest.HasAddedFiles() {
			files, _, err := readManifest(ctx, t, manifest, true)
			if err != nil {
				return nil, err
			}
			added = append(added, files...)
		}
	}
	return added, err
}

func readManifest(ctx context.Context, t *lake.Table, manifest iceberg.ManifestFile, onlyAdded bool) (files []*File, deletes []iceberg.ManifestEntry, err error) {
	spec := t.Metadata.PartitionSpecByID(int(manifest.PartitionSpecID()))
	if spec == nil {
		return nil, nil, fmt.Errorf("%s uses partition spec %d, which the table lacks", manifest.FilePath(), manifest.PartitionSpecID())
	}
	data, err := t.Store.Get(ctx, manifest.FilePath())
	if err != nil {
		return nil, nil, err
	}
	for entry, err := range lake.LiveEntries(manifest, data, false) {
		if err != nil {
			return nil, nil, err
		}
		switch file := entry.DataFile(); {
		case onlyAdded && entry.Status() != iceberg.EntryStatusADDED:
		case !hasFormat(file, iceberg.ParquetFile) && !hasFormat(file, iceberg.PuffinFile):
			return nil, nil, fmt.Errorf("table %s has %s files, which are not supported; only Parquet is", t.Name, file.FileFormat())
		case file.ContentType() != iceberg.EntryContentData:
			deletes = append(deletes, entry)
		default:
			files = append(files, &File{
				Location: file.FilePath(), Rows: file.Count(), RowGroups: max(1, len(file.SplitOffsets())),
				sequence: entry.SequenceNum(), constants: datafile.Constants(*spec, file),
			})
		}
	}
	return files, deletes, nil
}

func hasFormat(file iceberg.DataFile, format iceberg.FileFormat) bool {
	actual, _ := iceberg.FileFormatFromString(string(file.FileFormat()))
	return actual == format
}

// A deleter reads each delete file once, into the compressed bitmaps of the files that it names.
type deleter struct {
	store storage.Store
	files map[string][]*File // A careless writer can add one file twice.
	mu    sync.Mutex
}

// applyDeletes needs files in order of their sequence numbers.
func applyDeletes(ctx context.Context, t *lake.Table, files []*File, deletes []iceberg.ManifestEntry) error {
	if len(files) == 0 || len(deletes) == 0 {
		return nil
	}
	d := &deleter{store: t.Store, files: map[string][]*File{}}
	for _, file := range files {
		d.files[file.Location] = append(d.files[file.Location], file)
	}
	var jobs []func(context.Context) error
	for _, entry := range deletes {
		file, target := entry.DataFile(), entry.DataFile().ReferencedDataFile()
		switch {
		case file.ContentType() == iceberg.EntryContentEqDeletes:
			if entry.SequenceNum() > files[0].sequence {
				return fmt.Errorf("table %s has equality deletes, which are not supported; compact it with the engine that wrote them", t.Name)
			}
		case target != nil && len(d.targets(*target, entry)) == 0:
		case !hasFormat(file, iceberg.PuffinFile):
			jobs = append(jobs, func(ctx context.Context) error { return d.readPositions(ctx, entry) })
		case target == nil || file.ContentOffset() == nil || file.ContentSizeInBytes() == nil:
			return fmt.Errorf("the deletion vector in %s does not say where it is, or what it deletes from", file.FilePath())
		default:
			for _, data := range d.targets(*target, entry) {
				data.hasVector = true
			}
			jobs = append(jobs, func(ctx context.Context) error { return d.readVector(ctx, entry) })
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(storage.Fanout, 2*runtime.GOMAXPROCS(0)))
	for _, job := range jobs {
		group.Go(func() error { return job(ctx) })
	}
	return group.Wait()
}

// targets returns the data files at a location that are no newer than a delete.
func (d *deleter) targets(location string, by iceberg.ManifestEntry) []*File {
	files := d.files[location]
	if newer := slices.IndexFunc(files, func(f *File) bool { return f.sequence > by.SequenceNum() }); newer >= 0 {
		return files[:newer]
	}
	return files
}

func (d *deleter) add(to *File, rows *dv.RoaringPositionBitmap) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if to.deleted == nil {
		to.deleted = dv.NewRoaringPositionBitmap()
	}
	to.deleted.Or(rows)
}

func (d *deleter) readVector(ctx context.Context, entry iceberg.ManifestEntry) error {
	file := entry.DataFile()
	object, err := d.store.Open(ctx, file.FilePath())
	if err != nil {
		return err
	}
	defer object.Close()
	blob := make([]byte, max(0, min(*file.ContentSizeInBytes(), object.Size())))
	if _, err := object.ReadAt(blob, *file.ContentOffset()); err != nil {
		return fmt.Errorf("read %s: %w", file.FilePath(), err)
	}
	rows, err := dv.DeserializeDV(blob, file.Count())
	if err != nil {
		return fmt.Errorf("read %s: %w", file.FilePath(), err)
	}
	for _, target := range d.targets(*file.ReferencedDataFile(), entry) {
		d.add(target, rows)
	}
	return nil
}

func (d *deleter) readPositions(ctx context.Context, entry iceberg.ManifestEntry) error {
	columns := iceberg.PositionalDeleteSchema
	reader, err := datafile.Open(ctx, d.store, entry.DataFile().FilePath(), datafile.Projection{Fields: columns.Fields(), NameMapping: columns.NameMapping()})
	if err != nil {
		return err
	}
	defer reader.Close()
	byLocation := map[string]*dv.RoaringPositionBitmap{}
	for {
		batch, _, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		for i, position := range vec.Values[int64](batch.Columns[1]) {
			location := batch.Columns[0].Bytes(i)
			rows := byLocation[string(location)]
			if rows == nil {
				rows = dv.NewRoaringPositionBitmap()
				byLocation[string(location)] = rows
			}
			rows.Set(uint64(position))
		}
	}
	for location, rows := range byLocation {
		for _, target := range d.targets(location, entry) {
			if !target.hasVector { // A vector takes the place of all position deletes.
				d.add(target, rows)
			}
		}
	}
	return nil
}
