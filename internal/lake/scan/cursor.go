package scan

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/datafile"
	"github.com/frazil-dev/frazil/vec"
)

// A Part is the unit of parallel reading: one row group of a file, or all of a file of which no
// column is read.
type Part struct {
	File     *File
	from, to int // row groups
}

// Parts cuts files into the parts for reading some fields.
func Parts(files []*File, fields []iceberg.NestedField) []Part {
	var parts []Part
	for _, file := range files {
		last := 0
		for ; len(fields) > 0 && last < file.RowGroups-1; last++ {
			parts = append(parts, Part{file, last, last + 1})
		}
		// The last part is open-ended, so that no row is lost if the manifest counts too few groups.
		parts = append(parts, Part{file, last, math.MaxInt32})
	}
	return parts
}

// A Cursor reads the rows of a part that are not deleted. One goroutine uses it at a time.
type Cursor struct {
	file   *File
	reader *datafile.Reader // nil if no column is read

	batch *vec.Batch
	// batch holds the file's rows from start up to end, and next is the first that is still wanted.
	start, end, next int64
}

// Open starts to read fields of a part, at the file's row from if the part starts before that.
// With no fields, it opens nothing.
func Open(ctx context.Context, t *lake.Table, part Part, fields []iceberg.NestedField, from int64) (*Cursor, error) {
	c := &Cursor{file: part.File, next: from}
	if len(fields) == 0 {
		c.batch, c.end = &vec.Batch{}, part.File.Rows
		return c, nil
	}
	projection := datafile.Projection{Fields: fields, NameMapping: t.Metadata.NameMapping(), Constants: part.File.constants}
	var err error
	if c.reader, err = datafile.Open(ctx, t.Store, part.File.Location, projection); err != nil {
		return nil, fmt.Errorf("table %s: %w", t.Name, err)
	}
	c.reader.SetRowGroups(part.from, part.to)
	return c, nil
}

// A Run says which rows of a file one call of Next has read.
type Run struct {
	// From and To bound the rows.
	From, To int64
	// Kept lists the rows that were not deleted, counting from From. Nil means all.
	Kept []int32
}

// Position returns the position in the file of the i'th row that was kept.
func (r Run) Position(i int) int64 {
	if r.Kept != nil {
		i = int(r.Kept[i])
	}
	return r.From + int64(i)
}

// Next replaces the content of dst with up to limit rows, or returns io.EOF.
func (c *Cursor) Next(dst *vec.Batch, limit int) (Run, error) {
	dst.Reset()
	for c.next >= c.end {
		if c.reader == nil {
			return Run{}, io.EOF
		}
		batch, start, err := c.reader.Next()
		if err != nil {
			return Run{}, err
		}
		c.batch, c.start, c.end, c.next = batch, start, start+int64(batch.Len), max(c.next, start)
	}
	run := Run{From: c.next, To: min(c.end, c.next+int64(limit))}
	c.next, dst.Len = run.To, int(run.To-run.From)
	first := int(run.From - c.start)
	if c.file.deleted == nil {
		for i, column := range dst.Columns {
			column.AppendRange(c.batch.Columns[i], first, first+dst.Len)
		}
		return run, nil
	}
	run.Kept = make([]int32, 0, dst.Len)
	for row := range dst.Len {
		if !c.file.deleted.Contains(uint64(run.From) + uint64(row)) {
			run.Kept = append(run.Kept, int32(first+row))
		}
	}
	for i, column := range dst.Columns {
		column.AppendRows(c.batch.Columns[i], run.Kept)
	}
	for i := range run.Kept {
		run.Kept[i] -= int32(first)
	}
	dst.Len = len(run.Kept)
	return run, nil
}

// Close closes the file.
func (c *Cursor) Close() error {
	if c.reader == nil {
		return nil
	}
	return c.reader.Close()
}
