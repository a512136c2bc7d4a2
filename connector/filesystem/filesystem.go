// Package filesystem reads and writes the files under a folder, in any storage.Store.
//
// To the source, each file is a stream whose offsets count the bytes of its text, after any
// decompression, or the records of a file that is not text. Files are read one after another, a
// block of whole records at a time, and the blocks are decoded in parallel. Only a cutter knows how
// a file divides into records.
//
// The sink writes files under hidden names, and ledger.go shows them exactly once.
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
	NewSink:   newSink,
}

const monitorKey, patternKey = "source.monitor-interval", "source.path.regex-pattern"

// sourceOptions and sinkOptions are Flink's options for each use of a table, which may have both.
var sourceOptions = []string{monitorKey, patternKey, "source.report-statistics"}

var sinkOptions = []string{
	"auto-compaction", "compaction.file-size", "compaction.parallelism",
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
	options := table.Options
	options.Accept(sourceOptions...)
	options.Accept(sinkOptions...)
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
	s.stored = withoutFields(read.Row, table.PartitionKeys)
	if err := s.useFormat(found, formatOptions, fileSchema(env, table, s.stored)); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, options.Err()
}

func (s *source) useFormat(found format.Format, options connector.Options, schema format.Schema) (err error) {
	if found.FileReaders != nil {
		s.openFile, err = found.FileReaders(options, schema)
		return err
	}
	if found.Decoders != nil {
		if s.newDecoder, err = found.Decoders(options, schema); err != nil {
			return err
		}
		switch decoder := s.newDecoder().(type) {
		case format.Framer:
			s.framer = decoder
			return nil
		case format.LineDecoder:
			s.framing = decoder
			return nil
		}
	}
	return fmt.Errorf("the format '%s' cannot be read from files", found.Name)
}

// fileSchema describes the records in a table's files, which lack its partition columns.
func fileSchema(env connector.Env, table connector.Table, read types.Type) format.Schema {
	schema := env.Schema(withoutFields(table.Row, table.PartitionKeys), read)
	schema.InFile = true
	return schema
}

func withoutFields(row types.Type, names []string) types.Type {
	return types.RowOf(slices.DeleteFunc(slices.Clone(row.Fields), func(f types.Field) bool {
		return slices.Contains(names, f.Name)
	})...)
}
