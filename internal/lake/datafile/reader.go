package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/vec"
)

// A Projection says what to read from a data file, or from a Parquet file of deletes.
type Projection struct {
	// Fields are fields of the table's schema in any order. A struct may list only some of its own.
	Fields []iceberg.NestedField
	// NameMapping gives ids to the columns of a file that has none.
	NameMapping iceberg.NameMapping
	// Constants are the values, by field id, of columns that the file may lack. See Constants.
	Constants map[int]any
}

// Constants returns what a file's identity partitions say about their source columns.
func Constants(spec iceberg.PartitionSpec, file iceberg.DataFile) map[int]any {
	constants, values := map[int]any{}, file.Partition()
	for _, field := range spec.Fields() {
		if _, identity := field.Transform.(iceberg.IdentityTransform); identity {
			if value, ok := values[field.FieldID]; ok {
				constants[field.SourceID()] = value
			}
		}
	}
	return constants
}

// A Reader reads a file in order: all its row groups, or those chosen with SetRowGroups. Its vectors
// have the types that schema.TypeOf gives. One goroutine uses it.
type Reader struct {
	location string
	object   storage.File
	file     *parquet.File
	rows     *parquet.Reader

	next, end int // row groups
	started   bool
	position  int64
}

// Open reads a file's footer.
func Open(ctx context.Context, store storage.Store, location string, projection Projection) (*Reader, error) {
	object, err := store.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	r := &Reader{location: location, object: object}
	if err := r.plan(projection); err != nil {
		_ = object.Close()
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return r, nil
}

func (r *Reader) plan(p Projection) error {
	fields, err := parquetFields(p.Fields, func(f iceberg.NestedField) any {
		if value, ok := p.Constants[f.ID]; ok {
			return value
		}
		return f.InitialDefault
	})
	if err != nil {
		return err
	}
	if r.file, err = parquet.Open(r.object, r.object.Size()); err != nil {
		return err
	}
	if !r.file.HasIDs() {
		if len(p.NameMapping) == 0 {
			return errors.New("the file has no field ids, and the table has no schema.name-mapping.default")
		}
		r.file.AssignIDs(func(path []string) int { return mappedID(p.NameMapping, path) })
	}
	r.end = r.file.RowGroups()
	r.rows, err = r.file.NewReader(fields, parquet.ByID)
	return err
}

func mappedID(fields []iceberg.MappedField, path []string) int {
	i := slices.IndexFunc(fields, func(f iceberg.MappedField) bool { return slices.Contains(f.Names, path[0]) })
	switch {
	case i >= 0 && len(path) > 1:
		return mappedID(fields[i].Fields, path[1:])
	case i >= 0 && fields[i].FieldID != nil:
		return *fields[i].FieldID
	default:
		return 0
	}
}

// RowGroups returns the number of row groups in the file.
func (r *Reader) RowGroups() int { return r.file.RowGroups() }

// SetRowGroups moves to the start of row group from, and makes Next stop before row group to.
func (r *Reader) SetRowGroups(from, to int) {
	r.next, r.end, r.started, r.position = from, min(to, r.RowGroups()), false, 0
	for group := range min(from, r.RowGroups()) {
		r.position += r.file.RowGroupRows(group)
	}
}

// Next returns some rows and the position of the first in the file, or io.EOF. They are good until
// the next call.
func (r *Reader) Next() (b *vec.Batch, position int64, err error) {
	for {
		if !r.started {
			if r.next >= r.end {
				return nil, r.position, io.EOF
			}
			if err := r.rows.Start(r.next); err != nil {
				return nil, 0, fmt.Errorf("%s: %w", r.location, err)
			}
			r.next, r.started = r.next+1, true
		}
		switch b, err = r.rows.Next(); {
		case err == nil:
			r.position += int64(b.Len)
			return b, r.position - int64(b.Len), nil
		case errors.Is(err, io.EOF):
			r.started = false
		default:
			return nil, 0, fmt.Errorf("%s: %w", r.location, err)
		}
	}
}

// Close closes the file.
func (r *Reader) Close() error { return r.object.Close() }
