// Package rowwise helps the decoders that append one record at a time to the vectors of a batch.
package rowwise

import (
	"errors"
	"fmt"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A few bytes can stand for many NULLs, defaults or enum names. These bound what they may become,
// and keep a batch within the range of its offsets.
const (
	recordRoom = 256 << 20
	batchRoom  = 1 << 30
)

// The causes that the binary formats share.
var (
	ErrTooLarge = fmt.Errorf("the record is larger than %d MiB", format.MaxRecordSize>>20)
	ErrNoRoom   = fmt.Errorf("the record's collections would take more than %d MiB, or those of its batch more than %d GiB", recordRoom>>20, batchRoom>>30)
	ErrRange    = errors.New("the number is out of the column's range; declare a wider type")
	ErrNull     = errors.New("there is no value, but the column is NOT NULL")
	ErrUTF8     = errors.New("the text is not valid UTF-8; declare the column as BYTES")
)

// A Builder accounts for the records of a batch, in order. Each gives one row or none.
type Builder struct {
	// Root is the ROW vector whose children are the batch's columns.
	Root vec.Vector

	out    *format.Decoded
	record int32
	// used is what the current record has spent, and left is what it and later records may.
	used, left int
}

// Begin empties out, and makes it the destination.
func (b *Builder) Begin(out *format.Decoded) {
	out.Reset()
	*b = Builder{Root: vec.Vector{Children: out.Rows.Columns}, out: out, left: batchRoom}
}

// Spend charges the current record for bytes of columns, and reports whether it may have them.
func (b *Builder) Spend(bytes int) bool {
	b.used += bytes
	return b.used <= min(recordRoom, b.left)
}

// Keep ends a record that has added a row to every column.
func (b *Builder) Keep() {
	rows := b.out.Rows
	if int(b.record) != rows.Len {
		if len(rows.Origins) == 0 {
			rows.Origins = append(rows.Origins, vec.FirstRows(rows.Len)...)
		}
		rows.Origins = append(rows.Origins, b.record)
	}
	rows.Len++
	b.record++
	b.used, b.left = 0, b.left-b.used
}

// Ignore ends a record that gives no row and is no fault, and drops what it has added.
func (b *Builder) Ignore() {
	b.out.Ignored++
	b.rollBack()
}

// Reject ends a bad record, and drops what it has added.
func (b *Builder) Reject(err error) {
	b.out.Bad = append(b.out.Bad, vec.RowError{Row: b.record, Err: err})
	b.rollBack()
}

func (b *Builder) rollBack() {
	for _, column := range b.Root.Children {
		column.Truncate(b.out.Rows.Len)
	}
	b.record++
	b.used = 0
}

// Weight returns the bytes that a row of t takes, short of its text and its elements.
func Weight(t types.Type) int {
	weight := 1 + max(4, vec.Width(t))
	if t.Kind == types.Row {
		for _, field := range t.Fields {
			weight += Weight(field.Type)
		}
	}
	return weight
}

// A Path names a field in messages, such as `order`.`items`[]. That of a whole record is empty.
type Path string

// Field returns the path of a field of a row.
func (p Path) Field(name string) Path {
	if p == "" {
		return Path(types.QuoteName(name))
	}
	return p + "." + Path(types.QuoteName(name))
}

// Element returns the path of what a collection holds.
func (p Path) Element() Path { return p + "[]" }

// Wrap returns cause as a fault of the field.
func (p Path) Wrap(cause error) error {
	if p == "" {
		return cause
	}
	return fmt.Errorf("field %s: %w", p, cause)
}
