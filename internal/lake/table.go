// Package lake reads and changes Iceberg tables, with no knowledge of SQL.
//
// iceberg-go supplies the metadata model and the manifest encoding. Snapshots are assembled here,
// and all file I/O goes through a storage.Store. Nothing here retries a commit or deletes a file
// after an error: whatever the error, the outcome is unknown until the table is loaded again.
package lake

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/storage"
)

// A Table is one version of a table, as it was loaded. It never changes.
type Table struct {
	Name             Name
	Metadata         table.Metadata
	MetadataLocation string
	// Store reaches the table's files, with any keys that the catalog gave for them.
	Store   storage.Store
	Catalog Catalog
}

// Reload returns the table's newest version.
func (t *Table) Reload(ctx context.Context) (*Table, error) { return t.Catalog.LoadTable(ctx, t.Name) }

// Ref returns the branch or tag of a name, if there is one.
func (t *Table) Ref(name string) (table.SnapshotRef, bool) {
	for other, ref := range t.Metadata.Refs() {
		if other == name {
			return ref, true
		}
	}
	return table.SnapshotRef{}, false
}

// Head returns the snapshot that a commit to a branch builds on, or nil if there is none. The
// branch "" is main, and, as in Java, one that does not exist yet starts from main.
func (t *Table) Head(branch string) *table.Snapshot {
	return cmp.Or(t.Metadata.SnapshotByName(branch), t.Metadata.CurrentSnapshot())
}

// encryptionKey is the property that turns on table encryption.
const encryptionKey = "encryption.key-id"

// CheckSupported returns an error if the table's files can be neither read nor written here.
func (t *Table) CheckSupported() error {
	encrypted := t.Metadata.Properties()[encryptionKey] != ""
	for range t.Metadata.EncryptionKeys() {
		encrypted = true
	}
	if encrypted {
		return fmt.Errorf("table %s is encrypted, which is not supported", t.Name)
	}
	return nil
}

// Manifests returns a snapshot's manifests, the newest first. A nil snapshot has none.
func (t *Table) Manifests(ctx context.Context, snapshot *table.Snapshot) ([]iceberg.ManifestFile, error) {
	if snapshot == nil {
		return nil, nil
	}
	if snapshot.ManifestList == "" {
		return nil, fmt.Errorf("snapshot %d of table %s has no manifest list, which is not supported", snapshot.SnapshotID, t.Name)
	}
	data, err := t.Store.Get(ctx, snapshot.ManifestList)
	if err != nil {
		return nil, err
	}
	manifests, err := iceberg.ReadManifestList(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", snapshot.ManifestList, err)
	}
	return manifests, nil
}

// LiveEntries yields the entries of a manifest that are not deleted, given its bytes. Without
// statistics they take far less memory, but cannot be written again.
func LiveEntries(manifest iceberg.ManifestFile, data []byte, statistics bool) iter.Seq2[iceberg.ManifestEntry, error] {
	return func(yield func(iceberg.ManifestEntry, error) bool) {
		var reader *iceberg.ManifestReader
		var err error
		if statistics {
			reader, err = iceberg.NewManifestReader(manifest, bytes.NewReader(data))
		} else {
			reader, err = iceberg.NewManifestReaderWithProjection(manifest, bytes.NewReader(data), iceberg.ManifestEntryProjection{})
		}
		if err != nil {
			yield(nil, fmt.Errorf("read %s: %w", manifest.FilePath(), err))
			return
		}
		defer reader.Close()
		for {
			entry, err := reader.ReadEntry()
			switch {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(nil, fmt.Errorf("read %s: %w", manifest.FilePath(), err))
				return
			case entry.Status() != iceberg.EntryStatusDELETED && !yield(entry, nil):
				return
			}
		}
	}
}

// MetadataFolder returns where a table's metadata files and manifests go.
func MetadataFolder(metadata table.Metadata) string {
	return cmp.Or(metadata.Properties()[table.WriteMetadataPathKey], storage.Join(metadata.Location(), "metadata"))
}
