package iceberg

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
)

const (
	formatProperty = "write.format.default"
	upsertProperty = "write.upsert.enabled"
)

// knownProperties are the table properties that Iceberg's engines commonly read. A property need
// not be here to be stored: the list is for catching misspellings.
var knownProperties = strings.Fields(`
	format-version comment gc.enabled engine.hive.enabled engine.hive.lock-enabled encryption.key-id
	schema.name-mapping.default compatibility.snapshot-id-inheritance.enabled flink.max-continuous-empty-commits
	commit.manifest-merge.enabled commit.manifest.min-count-to-merge commit.manifest.target-size-bytes
	commit.retry.num-retries commit.retry.min-wait-ms commit.retry.max-wait-ms commit.retry.total-timeout-ms
	commit.status-check.num-retries commit.status-check.min-wait-ms commit.status-check.max-wait-ms
	commit.status-check.total-timeout-ms
	history.expire.max-snapshot-age-ms history.expire.min-snapshots-to-keep history.expire.max-ref-age-ms
	read.split.target-size read.split.metadata-target-size read.split.planning-lookback read.split.open-file-cost
	read.parquet.vectorization.enabled read.parquet.vectorization.batch-size
	write.format.default write.delete.format.default write.upsert.enabled write.wap.enabled
	write.target-file-size-bytes write.delete.target-file-size-bytes write.summary.partition-limit
	write.distribution-mode write.delete.distribution-mode write.update.distribution-mode write.merge.distribution-mode
	write.delete.mode write.update.mode write.merge.mode write.delete.granularity
	write.delete.isolation-level write.update.isolation-level write.merge.isolation-level
	write.data.path write.metadata.path write.object-storage.enabled write.object-storage.partitioned-paths
	write.metadata.compression-codec write.metadata.delete-after-commit.enabled write.metadata.previous-versions-max
	write.metadata.metrics.default write.metadata.metrics.max-inferred-column-defaults
	write.parquet.compression-codec write.parquet.compression-level write.parquet.row-group-size-bytes
	write.parquet.row-group-limit write.parquet.page-size-bytes write.parquet.page-row-limit write.parquet.dict-size-bytes
	write.parquet.bloom-filter-max-bytes
	write.avro.compression-codec write.avro.compression-level write.orc.compression-codec write.orc.compression-strategy
	frazil.parquet.delta-encoding`)

// propertyNamespaces start the keys that are table properties even on a connector table.
var propertyNamespaces = []string{"write.", "read.", "commit.", "history.", "engine.", "schema.", "compatibility.", "gc."}

// IsKnownProperty reports whether a key is one of Iceberg's own, none of which holds a secret.
func IsKnownProperty(key string) bool {
	return slices.Contains(knownProperties, key) || inNamespace(key)
}

func inNamespace(key string) bool {
	return slices.ContainsFunc(propertyNamespaces, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

var connectionOption = regexp.MustCompile(
	`(?i)^(catalog-(name|type|impl|database|table)|warehouse|io-impl)$|^(s3|fs|client|rest)\.|(password|secret|token|credential|(access|secret|api)[._-]?key)$`)

func isConnectionOption(key string) bool {
	return catalog.IsConnectionKey(key) || connectionOption.MatchString(key)
}

// readProperties returns the known properties, and the other unasked keys that free allows. It
// leaves a near miss of any known key unasked, so that Check suggests the right one.
func readProperties(options connector.Options, free func(key string) bool) map[string]string {
	properties := map[string]string{}
	for _, key := range knownProperties {
		if value, ok := options.Lookup(key); ok {
			checkProperty(options, key, key)
			properties[key] = value
		}
	}
	known := options.Known()
	for _, key := range options.Unasked() {
		if !free(key) || slices.ContainsFunc(known, func(other string) bool { return veryNear(key, other) }) {
			continue
		}
		if properties[key], _ = options.Lookup(key); strings.HasPrefix(key, "flink-maintenance.") || strings.HasPrefix(key, "frazil.") {
			options.Fail(key, "is not supported")
		}
	}
	return properties
}

// veryNear allows one slip for each eight characters, and two at most.
func veryNear(key, known string) bool {
	slips := min(len(known)/8, 2)
	return len(key) <= len(known)+slips && levenshtein.ComputeDistance(strings.ToLower(key), known) <= slips
}

// checkProperty checks the value of the option key, which sets a property.
func checkProperty(options connector.Options, key, property string) {
	value := options.String(key, "")
	switch {
	case property == formatProperty && !strings.EqualFold(value, "parquet"):
		options.Fail(key, "asks for %s files, which are not supported; only Parquet is", value)
	case property == "encryption.key-id":
		options.Fail(key, "asks for encryption, which is not supported")
	case property == "format-version":
		options.Choice(key, "", "1", "2", "3")
	case property == "write.metadata.compression-codec":
		options.Choice(key, "", "none", "gzip")
	case strings.HasSuffix(property, "distribution-mode"):
		options.Choice(key, "", "none", "hash", "range")
	case strings.HasSuffix(property, "enabled"):
		options.Bool(key, false)
	case wholeNumberProperty.MatchString(property) && options.Int(key, 0) < 0:
		options.Fail(key, "must not be negative")
	}
}

var wholeNumberProperty = regexp.MustCompile(`-(bytes|ms|max|retries|limit|to-merge|to-keep)$`)
