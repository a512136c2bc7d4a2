package lake

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
)

// A manifestFiller writes the entries of a manifest.
type manifestFiller func(*iceberg.ManifestWriter) error

// addAll adds files that will inherit their sequence numbers and row ids from the manifest list.
func addAll(files []iceberg.DataFile) manifestFiller {
	return func(w *iceberg.ManifestWriter) error {
		for _, file := range files {
			if err := w.Add(iceberg.NewManifestEntry(iceberg.EntryStatusADDED, nil, nil, nil, file)); err != nil {
				return err
			}
		}
		return nil
	}
}

// bySpec groups files by partition spec, since a manifest holds files of one.
func bySpec(files []iceberg.DataFile) [][]iceberg.DataFile {
	groups := map[int32][]iceberg.DataFile{}
	for _, file := range files {
		groups[file.SpecID()] = append(groups[file.SpecID()], file)
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b []iceberg.DataFile) int { return cmp.Compare(a[0].SpecID(), b[0].SpecID()) })
}

// encodeManifest returns a manifest's bytes, and the closed writer that can describe it.
func (t *Table) encodeManifest(version int, snapshotID int64, specID int32, content iceberg.ManifestContent, fill manifestFiller) ([]byte, *iceberg.ManifestWriter, error) {
	spec := t.Metadata.PartitionSpecByID(int(specID))
	if spec == nil {
		return nil, nil, fmt.Errorf("table %s no longer has partition spec %d, which files were written for", t.Name, specID)
	}
	var data bytes.Buffer
	writer, err := iceberg.NewManifestWriter(version, &data, withAvroNames(spec), t.schemaFor(spec), snapshotID, iceberg.WithManifestWriterContent(content))
	if err == nil {
		err = cmp.Or(fill(writer), writer.Close())
	}
	if err != nil {
		return nil, nil, fmt.Errorf("encode a manifest of table %s: %w", t.Name, err)
	}
	return data.Bytes(), writer, nil
}

// schemaFor returns the newest schema that still has all of a spec's source columns.
func (t *Table) schemaFor(spec *iceberg.PartitionSpec) *iceberg.Schema {
	covers := func(schema *iceberg.Schema) bool {
		for _, field := range spec.Fields() {
			if _, ok := schema.FindTypeByID(field.SourceID()); !ok {
				return false
			}
		}
		return true
	}
	current := t.Metadata.CurrentSchema()
	if !covers(current) {
		for _, schema := range slices.Backward(t.Metadata.Schemas()) {
			if covers(schema) {
				return schema
			}
		}
	}
	return current
}

// withAvroNames respells the field names that Avro does not allow, such as user.id, in Java's way.
// Readers match partition fields by id.
func withAvroNames(spec *iceberg.PartitionSpec) iceberg.PartitionSpec {
	var fields []iceberg.PartitionField
	for _, field := range spec.Fields() {
		var name strings.Builder
		for i, c := range field.Name {
			switch digit := c >= '0' && c <= '9'; {
			case digit && i == 0:
				name.WriteString("_" + string(c))
			case digit || c == '_' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z':
				name.WriteRune(c)
			default:
				fmt.Fprintf(&name, "_x%X", c)
			}
		}
		field.Name = name.String()
		fields = append(fields, field)
	}
	return iceberg.NewPartitionSpecID(spec.ID(), fields...)
}
