package lake

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"

	"github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/internal/storage"
)

// A list of pending files is the byte pendingFormat and then, for each partition spec, its id and
// a length (four bytes each, big-endian) and a version 2 Iceberg manifest of that length. A
// manifest carries its own schema, so it is read without the table.
const (
	pendingFormat          = 1
	pendingHeaderSize      = 8
	pendingManifestVersion = 2
)

// EncodeFiles returns a lasting form of data files that are written but not yet committed.
func (t *Table) EncodeFiles(files []iceberg.DataFile) ([]byte, error) {
	encoded := []byte{pendingFormat}
	for _, group := range bySpec(files) {
		specID := group[0].SpecID()
		manifest, _, err := t.encodeManifest(pendingManifestVersion, 0, specID, iceberg.ManifestContentData, addAll(group))
		if err != nil {
			return nil, err
		}
		encoded = binary.BigEndian.AppendUint32(encoded, uint32(specID))
		encoded = binary.BigEndian.AppendUint32(encoded, uint32(len(manifest)))
		encoded = append(encoded, manifest...)
	}
	return encoded, nil
}

// DecodeFiles undoes EncodeFiles. No bytes are no files.
func DecodeFiles(encoded []byte) ([]iceberg.DataFile, error) {
	if len(encoded) == 0 {
		return nil, nil
	}
	if encoded[0] != pendingFormat {
		return nil, fmt.Errorf("the list of pending files has format %d, which this release does not know", encoded[0])
	}
	var files []iceberg.DataFile
	for rest := encoded[1:]; len(rest) > 0; {
		if len(rest) < pendingHeaderSize || int64(binary.BigEndian.Uint32(rest[4:])) > int64(len(rest)-pendingHeaderSize) {
			return nil, errors.New("the list of pending files is cut short")
		}
		specID, size := int32(binary.BigEndian.Uint32(rest)), int64(binary.BigEndian.Uint32(rest[4:]))
		rest = rest[pendingHeaderSize:]
		manifest := iceberg.NewManifestFile(pendingManifestVersion, "the list of pending files", size, specID, 0).Build()
		for entry, err := range LiveEntries(manifest, rest[:size], true) {
			if err != nil {
				return nil, err
			}
			files = append(files, entry.DataFile())
		}
		rest = rest[size:]
	}
	return files, nil
}

// ErrFileLost marks a pending file that is gone, or is not the size that was written.
var ErrFileLost = errors.New("a data file was lost before its commit")

// VerifyFiles checks that files exist with their sizes. Any error but ErrFileLost proves nothing.
func (t *Table) VerifyFiles(ctx context.Context, files []iceberg.DataFile) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(storage.Fanout)
	for _, file := range files {
		group.Go(func() error {
			entry, err := t.Store.Stat(ctx, file.FilePath())
			switch {
			case errors.Is(err, fs.ErrNotExist):
				return fmt.Errorf("%w: %s is missing", ErrFileLost, file.FilePath())
			case err == nil && entry.Size != file.FileSizeBytes():
				return fmt.Errorf("%w: %s has %d bytes, not %d", ErrFileLost, file.FilePath(), entry.Size, file.FileSizeBytes())
			}
			return err
		})
	}
	return group.Wait()
}
