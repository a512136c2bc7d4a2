// Package catalog implements lake.Catalog three ways: embedded in SQLite, as Hadoop's folder
// layout, and as a client of Iceberg's REST protocol.
package catalog

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/storage"
)

// about names what one of lake's errors is about.
func about(err error, name any) error { return fmt.Errorf("%w: %s", err, name) }

// CheckDefinition returns the error that any catalog would give for a definition.
func CheckDefinition(definition lake.Definition) error {
	_, err := newMetadata(definition, "nowhere")
	return err
}

// newProperties checks a definition, and returns its properties over the defaults for new tables.
func newProperties(definition lake.Definition) (iceberg.Properties, error) {
	properties := iceberg.Properties{
		table.PropertyFormatVersion:               "2",
		table.ParquetCompressionKey:               "zstd",
		table.MetadataDeleteAfterCommitEnabledKey: "true",
	}
	maps.Copy(properties, definition.Properties)
	version := properties[table.PropertyFormatVersion]
	if !slices.Contains([]string{"1", "2", "3"}, version) {
		return nil, fmt.Errorf("'format-version' must be 1, 2 or 3, not '%s'", version)
	}
	if column, found := schema.NeedsVersion3(definition.Schema); found && version != "3" {
		return nil, diag.Newf("column %s has nanosecond precision, which Iceberg stores only from format version 3", column).
			Hintf("set 'format-version' = '3', or use a precision of 6 or less")
	}
	for key := range properties {
		if IsConnectionKey(key) {
			return nil, fmt.Errorf("'%s' is a connection option, and is never stored in a table", key)
		}
	}
	return properties, nil
}

// IsConnectionKey reports whether a key says how to reach a catalog or storage.
func IsConnectionKey(key string) bool {
	return slices.Contains(storage.PropertyKeys(), key) || slices.Contains([]string{"uri", "token", "credential"}, key) ||
		strings.HasPrefix(key, "header.")
}

func newMetadata(definition lake.Definition, location string) (table.Metadata, error) {
	properties, err := newProperties(definition)
	if err != nil {
		return nil, err
	}
	return table.NewMetadata(definition.Schema, &definition.Spec, table.UnsortedSortOrder, location, properties)
}

// apply returns the metadata that follows current, for the catalogs that commit on the client.
func apply(current *lake.Table, requirements []table.Requirement, updates []table.Update) (table.Metadata, error) {
	for _, requirement := range requirements {
		if err := requirement.Validate(current.Metadata); err != nil {
			return nil, fmt.Errorf("%w: %s: %w", lake.ErrConflict, current.Name, err)
		}
	}
	next, err := table.UpdateTableMetadata(current.Metadata, updates, current.MetadataLocation)
	if err != nil {
		return nil, fmt.Errorf("update table %s: %w", current.Name, err)
	}
	// iceberg-go lets the first snapshot of a branch set the sequence number back.
	if next.LastSequenceNumber() < current.Metadata.LastSequenceNumber() {
		return nil, about(lake.ErrConflict, current.Name)
	}
	return next, nil
}

// superseded returns, oldest first, the metadata files that the table asks to have deleted now.
func superseded(before, after table.Metadata) []string {
	if !after.Properties().GetBool(table.MetadataDeleteAfterCommitEnabledKey, false) {
		return nil
	}
	kept := map[string]bool{}
	for entry := range after.PreviousFiles() {
		kept[entry.MetadataFile] = true
	}
	var locations []string
	for entry := range before.PreviousFiles() {
		if !kept[entry.MetadataFile] {
			locations = append(locations, entry.MetadataFile)
		}
	}
	return locations
}

// The endings of metadata files' names. The last is an old one that is only read.
const (
	plainSuffix   = ".metadata.json"
	gzipSuffix    = ".gz.metadata.json"
	oldGzipSuffix = ".metadata.json.gz"
)

func suffixFor(metadata table.Metadata) string {
	if strings.EqualFold(metadata.Properties()[table.MetadataCompressionKey], "gzip") {
		return gzipSuffix
	}
	return plainSuffix
}

// metadataFiles reads and writes metadata files. Parsing is most of the cost of a load, so it
// remembers the last file of each table, by content: a Hadoop table's file names can recur.
type metadataFiles struct {
	store storage.Store
	last  sync.Map // lake.Name to metadataFile
}

type metadataFile struct {
	data     []byte
	metadata table.Metadata
}

func (f *metadataFiles) read(ctx context.Context, name lake.Name, location string) (table.Metadata, error) {
	data, err := f.store.Get(ctx, location)
	if err != nil {
		return nil, err
	}
	if last, ok := f.last.Load(name); ok && bytes.Equal(last.(metadataFile).data, data) {
		return last.(metadataFile).metadata, nil
	}
	metadata, err := decodeMetadata(location, data)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", location, err)
	}
	f.last.Store(name, metadataFile{data, metadata})
	return metadata, nil
}

func decodeMetadata(location string, data []byte) (table.Metadata, error) {
	if strings.HasSuffix(location, gzipSuffix) || strings.HasSuffix(location, oldGzipSuffix) {
		unzipped, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(unzipped)
		}
		if err != nil {
			return nil, err
		}
	}
	return table.ParseMetadataBytes(data)
}

// encode returns the content for a file whose name ends in suffix.
func (f *metadataFiles) encode(name lake.Name, metadata table.Metadata, suffix string) ([]byte, error) {
	data, err := json.Marshal(metadata)
	if err != nil {
		return nil, err
	}
	if suffix == gzipSuffix {
		var zipped bytes.Buffer
		writer := gzip.NewWriter(&zipped)
		_, _ = writer.Write(data) // Close reports any error.
		if err := writer.Close(); err != nil {
			return nil, err
		}
		data = zipped.Bytes()
	}
	f.last.Store(name, metadataFile{data, metadata})
	return data, nil
}
