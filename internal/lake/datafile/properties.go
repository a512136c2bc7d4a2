package datafile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/parquet"
)

// DeltaEncodingProperty can be set to true on a table, to allow DELTA_BINARY_PACKED in its files.
// Spark's vectorised reader refuses that before Iceberg 1.10.
const DeltaEncodingProperty = "frazil.parquet.delta-encoding"

// settings are what a table's properties say about its files.
type settings struct {
	parquet                              parquet.Options
	fileSize, rowGroupSize, rowGroupRows int64
	objectStorage, partitionedPaths      bool
}

// propertyReader keeps the errors of several reads.
type propertyReader struct {
	properties map[string]string
	err        error
}

func (r *propertyReader) number(key string, fallback, least int64) int64 {
	text, ok := r.properties[key]
	if !ok {
		return fallback
	}
	value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || value < least {
		r.err = errors.Join(r.err, fmt.Errorf("table property %s is %q, but must be a whole number, %d or more", key, text, least))
	}
	return value
}

func (r *propertyReader) flag(key string, fallback bool) bool {
	text, ok := r.properties[key]
	if !ok {
		return fallback
	}
	value, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(text)))
	if err != nil {
		r.err = errors.Join(r.err, fmt.Errorf("table property %s is %q, but must be true or false", key, text))
	}
	return value
}

func (r *propertyReader) probability(key string, fallback float64) float64 {
	text, ok := r.properties[key]
	if !ok {
		return fallback
	}
	if value, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil && value > 0 && value < 1 {
		return value
	}
	r.err = errors.Join(r.err, fmt.Errorf("table property %s is %q, but must be between 0 and 1", key, text))
	return fallback
}

func readSettings(table *iceberg.Schema, properties map[string]string) (settings, error) {
	schemaJSON, err := json.Marshal(table)
	r := propertyReader{properties: properties, err: err}
	s := settings{
		fileSize:         r.number("write.target-file-size-bytes", 512<<20, 1),
		rowGroupSize:     r.number("write.parquet.row-group-size-bytes", 128<<20, 1),
		rowGroupRows:     r.number("write.parquet.row-group-limit", math.MaxInt32, 1),
		objectStorage:    r.flag("write.object-storage.enabled", false),
		partitionedPaths: r.flag("write.object-storage.partitioned-paths", true),
		parquet: parquet.Options{
			Codec:          strings.TrimSpace(properties["write.parquet.compression-codec"]),
			Level:          int(r.number("write.parquet.compression-level", 0, -7)),
			PageSize:       int(r.number("write.parquet.page-size-bytes", 0, 1)),
			PageRows:       int(r.number("write.parquet.page-row-limit", 0, 1)),
			DictionarySize: int(r.number("write.parquet.dict-size-bytes", 0, 1)),
			NoDictionary:   !r.flag("parquet.enable.dictionary", true),
			Delta:          r.flag(DeltaEncodingProperty, false),
			Metadata:       map[string]string{"iceberg.schema": string(schemaJSON)},
		},
	}
	for _, key := range []string{"write.location-provider.impl", "write.object-storage.path", "write.folder-storage.path"} {
		if _, ok := properties[key]; ok {
			r.err = errors.Join(r.err, fmt.Errorf("table property %s is not supported; write.data.path says where data files go", key))
		}
	}
	s.parquet.BloomFilters, s.parquet.NoBounds = map[int]parquet.BloomFilter{}, map[int]bool{}
	for _, id := range table.FieldIDs() {
		name, _ := table.FindColumnName(id)
		s.parquet.NoBounds[id] = !r.flag("write.parquet.stats-enabled.column."+name, true)
		if r.flag("write.parquet.bloom-filter-enabled.column."+name, false) {
			s.parquet.BloomFilters[id] = parquet.BloomFilter{
				MaxSize:        int(min(128<<20, r.number("write.parquet.bloom-filter-max-bytes", 1<<20, 1))),
				FalsePositives: r.probability("write.parquet.bloom-filter-fpp.column."+name, 0.01),
			}
		}
	}
	// A file ends only with a row group, so it takes several to land near its target.
	s.rowGroupSize = min(s.rowGroupSize, max(1, s.fileSize/4))
	return s, r.err
}
