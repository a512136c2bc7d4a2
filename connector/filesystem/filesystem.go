// Package filesystem is the source that reads a file, or the files under a folder, from any
// storage.Store.
//
// Each file is a stream whose offsets count the bytes of its text, after any decompression. Files
// are read one after another, a block of whole records at a time, and the blocks are decoded in
// parallel. How a file divides into records is known only to lines.go.
package filesystem

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/types"
)

// Connector is 'connector' = 'filesystem'.
var Connector = connector.Connector{
	Name: "filesystem",
	Metadata: []types.Field{
		{Name: "file.path", Type: types.Of(types.VarChar).Required()},
		{Name: "file.name", Type: types.Of(types.VarChar).Required()},
		{Name: "file.size", Type: types.Of(types.BigInt).Required()},
		{Name: "file.modification-time", Type: types.Sized(types.TimestampLTZ, 3).Required()},
	},
	NewSource: newSource,
}

// otherOptions are Flink's options for planning and for writing, which a table that is read may have.
var otherOptions = []string{
	"source.report-statistics", "auto-compaction", "compaction.file-size", "compaction.parallelism",
	"partition.time-extractor.kind", "partition.time-extractor.class",
	"partition.time-extractor.timestamp-formatter", "partition.time-extractor.timestamp-pattern",
	"sink.parallelism", "sink.shuffle-by-partition.enable",
	"sink.rolling-policy.file-size", "sink.rolling-policy.rollover-interval",
	"sink.rolling-policy.inactivity-interval", "sink.rolling-policy.check-interval",
	"sink.partition-commit.trigger", "sink.partition-commit.delay", "sink.partition-commit.watermark-time-zone",
	"sink.partition-commit.policy.kind", "sink.partition-commit.policy.class",
	"sink.partition-commit.policy.class.parameters", "sink.partition-commit.success-file.name",
}

func newSource(env connector.Env, table connector.Table, read connector.Projection) (connector.Source, error) {
	const monitorKey, patternKey = "source.monitor-interval", "source.path.regex-pattern"
	options := table.Options
	options.Accept(otherOptions...)
	s := &source{
		env:      env,
		folder:   folder{store: env.Storage, path: options.Required("path")},
		interval: options.Duration(monitorKey, 0),
		shape:    newShape(env, table, read),
		files:    map[string]*file{},
	}
	if options.Has(monitorKey) && s.interval == 0 {
		options.Fail(monitorKey, "must be more than zero")
	}
	if pattern, ok := options.Lookup(patternKey); ok {
		var err error
		if s.folder.pattern, err = regexp.Compile(pattern); err != nil {
			options.Fail(patternKey, "is not a regular expression in RE2's syntax: %v", err)
		} else {
			s.folder.pattern.Longest()
		}
	}
	found, formatOptions, err := env.Format(options, "format")
	if err != nil {
		return nil, err
	}
	if found.Decoders == nil {
		return nil, fmt.Errorf("the format '%s' cannot be read", found.Name)
	}
	s.stored = withoutFields(read.Row, table.PartitionKeys)
	schema := env.Schema(withoutFields(table.Row, table.PartitionKeys), s.stored)
	if s.newDecoder, err = found.Decoders(formatOptions, schema); err != nil {
		return nil, err
	}
	var ok bool
	if s.framing, ok = s.newDecoder().(format.LineDecoder); !ok {
		return nil, fmt.Errorf("the format '%s' cannot be read from files", found.Name)
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, options.Err()
}

func withoutFields(row types.Type, names []string) types.Type {
	return types.RowOf(slices.DeleteFunc(slices.Clone(row.Fields), func(f types.Field) bool {
		return slices.Contains(names, f.Name)
	})...)
}
