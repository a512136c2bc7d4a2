package iceberg

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/types"
)

// Settings are the parts of a WITH list that are not about the catalog.
type Settings struct {
	// Location and Properties are for a table that has to be created.
	Location   string
	Properties map[string]string
	Hints
}

// Hints say how one statement reads or writes a table.
type Hints struct {
	// Branch is the branch to read or write. Empty means main.
	Branch string
	// Tag, SnapshotID and AsOf, in milliseconds since 1970, each choose a snapshot to read.
	Tag        string
	SnapshotID *int64
	AsOf       *int64
	// Pipeline is the identity of the pipeline that reads, if one does. When it resumes, it also gets
	// the rows that others have appended.
	Pipeline string
	// overrides holds the table properties that write options replace.
	overrides map[string]string
}

// Define describes the table to create for some columns. It refuses what Iceberg cannot store.
func (s Settings) Define(row types.Type, primaryKey []string, partitions []schema.Partition) (lake.Definition, error) {
	stored, err := schema.ToIceberg(row, primaryKey)
	if err != nil {
		return lake.Definition{}, err
	}
	spec, err := schema.ToSpec(stored, partitions)
	if err != nil {
		return lake.Definition{}, err
	}
	definition := lake.Definition{Schema: stored, Spec: spec, Location: s.Location, Properties: s.Properties}
	return definition, catalog.CheckDefinition(definition)
}

// writeOptions gives the table property that each of Flink's write options overrides.
var writeOptions = map[string]string{
	"write-format":           formatProperty,
	"target-file-size-bytes": "write.target-file-size-bytes",
	"upsert-enabled":         upsertProperty,
	"distribution-mode":      "write.distribution-mode",
	"compression-codec":      "write.parquet.compression-codec",
	"compression-level":      "write.parquet.compression-level",
}

// WriteProperties returns a table's properties as a writer should see them, with the write options
// laid over them. It refuses a way of writing that is not supported.
func (h Hints) WriteProperties(properties map[string]string) (map[string]string, error) {
	merged := map[string]string{}
	maps.Copy(merged, properties)
	maps.Copy(merged, h.overrides)
	if format := cmp.Or(merged[formatProperty], "parquet"); !strings.EqualFold(format, "parquet") {
		return nil, fmt.Errorf("the table's '%s' is '%s', and only Parquet files can be written; add the hint 'write-format' = 'parquet'", formatProperty, format)
	}
	if upsert, _ := strconv.ParseBool(strings.ToLower(merged[upsertProperty])); upsert {
		return nil, fmt.Errorf("upserts ('%s' or 'upsert-enabled') are not supported", upsertProperty)
	}
	return merged, nil
}

// ReadHints reads the OPTIONS hint on a stored table.
func ReadHints(options connector.Options) (Hints, error) {
	h := Hints{Branch: options.String("branch", ""), Tag: options.String("tag", ""), overrides: readWriteOptions(options)}
	if options.Has("snapshot-id") {
		h.SnapshotID = new(options.Int("snapshot-id", 0))
	}
	if options.Has("as-of-timestamp") {
		h.AsOf = new(options.Int("as-of-timestamp", 0))
	}
	chosen := ""
	for _, key := range []string{"snapshot-id", "as-of-timestamp", "branch", "tag"} {
		if options.Has(key) {
			if chosen != "" {
				options.Fail(key, "cannot be combined with '%s'", chosen)
			}
			chosen = key
		}
	}
	refuseIfTrue(options, "streaming", "a streaming read of an Iceberg table")
	refuseIfTrue(options, "overwrite-enabled", "overwriting")
	for _, key := range []string{"start-snapshot-id", "start-snapshot-timestamp", "start-tag", "end-snapshot-id", "end-tag", "starting-strategy"} {
		if options.Has(key) {
			options.Fail(key, "asks for an incremental read of an Iceberg table, which is not supported")
		}
	}
	if options.Has("watermark-column") {
		options.Fail("watermark-column", "is not supported")
	}
	if options.Int("limit", -1) >= 0 {
		options.Fail("limit", "is not supported; use LIMIT")
	}
	// These tune Flink's own tasks, and change no result.
	options.Accept("write-parallelism", "uid-suffix", "table-refresh-interval", "compression-strategy",
		"range-distribution-statistics-type", "range-distribution-sort-key-base-weight",
		"split-size", "split-lookback", "split-file-open-cost", "include-column-stats", "case-sensitive",
		"monitor-interval", "max-planning-snapshot-count", "max-allowed-planning-failures", "watermark-column-time-unit")
	return h, options.Err()
}

func readWriteOptions(options connector.Options) map[string]string {
	overrides := map[string]string{}
	for key, property := range writeOptions {
		if value, ok := options.Lookup(key); ok {
			checkProperty(options, key, property)
			overrides[property] = value
		}
	}
	return overrides
}

// aliasSettings leaves unasked, for Check to report, every key outside Iceberg's namespaces.
func aliasSettings(options connector.Options) Settings {
	hints, _ := ReadHints(options) // The options keep the error.
	s := Settings{Hints: hints, Location: options.String("location", "")}
	s.Properties = readProperties(options, inNamespace)
	return s
}

// StoredSettings reads the WITH list of a table in an Iceberg catalog, which may hold properties
// of the user's own. Write options become the properties that they stand for.
func StoredSettings(options connector.Options) (Settings, error) {
	for _, key := range options.Unasked() {
		if isConnectionOption(key) {
			options.Accept(key)
			options.Fail(key, "is a connection option, and would be stored for all readers to see; give it to CREATE CATALOG")
		}
	}
	for _, key := range []string{"branch", "tag", "snapshot-id", "as-of-timestamp", "streaming", "overwrite-enabled"} {
		if options.Has(key) {
			options.Fail(key, "belongs to a statement; give it in an OPTIONS hint")
		}
	}
	s := Settings{Location: options.String("location", "")}
	overrides := readWriteOptions(options)
	s.Properties = readProperties(options, func(string) bool { return true })
	maps.Copy(s.Properties, overrides)
	return s, options.Err()
}
