package iceberg

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/datafile"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// ErrKeyed refuses to append to a table that promises one row for each key.
var ErrKeyed = errors.New("writing to a table with a PRIMARY KEY, which means upserts, is not supported")

// A Sink appends rows to a table. It is a connector.Sink and a connector.Ledger.
type Sink struct {
	env     connector.Env
	catalog lake.Catalog
	name    lake.Name
	hints   Hints
	row     types.Type

	table  *lake.Table // as it was at Open
	writer *datafile.Writer
}

// NewSink returns a sink for rows of the ROW type row. The table must exist by the time it is opened.
func NewSink(env connector.Env, in lake.Catalog, name lake.Name, hints Hints, row types.Type) *Sink {
	return &Sink{env: env, catalog: in, name: name, hints: hints, row: row}
}

// Check reports whether the sink could write to a table with this schema and these properties.
func (s *Sink) Check(schema *iceberg.Schema, properties map[string]string) error {
	if s.hints.namesSnapshot() {
		return errors.New("a tag or a past snapshot cannot be written to; name a branch")
	}
	if len(schema.IdentifierFieldIDs) > 0 {
		return ErrKeyed
	}
	if _, err := s.hints.WriteProperties(properties); err != nil {
		return err
	}
	return datafile.Check(schema, s.row)
}

// Load implements connector.Ledger. A missing table has no target and no marks.
func (s *Sink) Load(ctx context.Context, pipeline string) (connector.View, error) {
	loaded := &view{branch: s.hints.Branch, pipeline: pipeline}
	t, err := s.catalog.LoadTable(ctx, s.name)
	if errors.Is(err, lake.ErrNoTable) {
		return loaded, nil
	} else if err != nil {
		return nil, err
	}
	loaded.table = t
	loaded.state, err = readState(t, s.hints.Branch, pipeline)
	return loaded, err
}

// Open implements connector.Sink.
func (s *Sink) Open(ctx context.Context) (err error) {
	if s.table, err = s.catalog.LoadTable(ctx, s.name); err != nil {
		return err
	}
	metadata := s.table.Metadata
	// A draft refuses a table or a branch that no commit could go to.
	if _, err := s.table.Draft(s.hints.Branch); err != nil {
		return err
	}
	if err := s.Check(metadata.CurrentSchema(), metadata.Properties()); err != nil {
		return err
	}
	properties, err := s.hints.WriteProperties(metadata.Properties())
	if err != nil {
		return err
	}
	s.writer, err = datafile.NewWriter(datafile.Config{
		Store:  s.table.Store,
		Folder: strings.TrimRight(cmp.Or(properties["write.data.path"], storage.Join(metadata.Location(), "data")), "/"),
		Schema: metadata.CurrentSchema(), Spec: metadata.PartitionSpec(), FormatVersion: metadata.Version(),
		Properties: properties, Row: s.row, Workers: s.env.Workers, Budget: s.env.Memory, TempDir: s.env.TempDir,
	})
	return err
}

// Ordered implements connector.Sink.
func (*Sink) Ordered() bool { return false }

// Write implements connector.Sink.
func (s *Sink) Write(worker int, b *vec.Batch) error { return s.writer.Write(worker, b) }

// Seal implements connector.Sink.
func (s *Sink) Seal() connector.Prepare {
	finish := s.writer.Seal()
	return func(ctx context.Context) ([]byte, error) {
		files, err := finish(ctx)
		if err != nil || len(files) == 0 {
			return nil, err
		}
		return s.table.EncodeFiles(files)
	}
}

// Close implements connector.Sink.
func (s *Sink) Close() error {
	if s.writer != nil {
		s.writer.Close()
	}
	return nil
}

// Constrain returns a declared nested type with NOT NULL wherever the stored fields, matched by
// name, require a value.
func Constrain(declared types.Type, stored []iceberg.NestedField) types.Type {
	declared.Fields = slices.Clone(declared.Fields)
	for i := range declared.Fields {
		part := &declared.Fields[i]
		at := slices.IndexFunc(stored, func(f iceberg.NestedField) bool { return f.Name == part.Name })
		if at < 0 {
			continue
		}
		if nested, ok := stored[at].Type.(iceberg.NestedType); ok {
			part.Type = Constrain(part.Type, nested.Fields())
		}
		part.Type.NotNull = part.Type.NotNull || stored[at].Required
	}
	return declared
}
