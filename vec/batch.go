package vec

import "github.com/frazil-dev/frazil/types"

// RowKind says what change a row is.
type RowKind uint8

// The kinds of change, as in Flink.
const (
	Insert RowKind = iota
	UpdateBefore
	UpdateAfter
	Delete
)

// String returns Flink's short form, such as +I.
func (k RowKind) String() string { return [...]string{"+I", "-U", "+U", "-D"}[k] }

// Retracts reports whether the change takes a row away.
func (k RowKind) Retracts() bool { return k == UpdateBefore || k == Delete }

// A Batch is a run of rows, in order. Whoever is handed one may not change it, nor keep any part
// of it after returning.
type Batch struct {
	// Columns are all Len long. There may be none.
	Columns []*Vector
	Len     int
	// Selection lists the rows that count, ascending. Nil means all; empty but not nil means none.
	Selection []int32
	// Kinds gives each row's kind. Empty means that all are inserts.
	Kinds []RowKind
	// Origins gives the index of the source record that each row came from, never descending.
	// Empty means that row i came from record i.
	Origins []int32
	// Watermarks gives, where an operator needs it, the watermark as each row arrived, in
	// milliseconds since 1970.
	Watermarks []int64
}

// A RowError is a fault in one row or record, which leaves the others good.
type RowError struct {
	Row int32
	Err error
}

// NewBatch returns an empty batch with a column for each field of a ROW type.
func NewBatch(row types.Type) *Batch { return &Batch{Columns: New(row).Children} }

// Reset empties the batch and keeps its buffers.
func (b *Batch) Reset() {
	for _, column := range b.Columns {
		column.Reset()
	}
	b.Len, b.Selection, b.Kinds, b.Origins = 0, nil, b.Kinds[:0], b.Origins[:0]
}

// Count returns the number of selected rows.
func (b *Batch) Count() int {
	if b.Selection != nil {
		return len(b.Selection)
	}
	return b.Len
}

// Rows returns the selected rows. The result is read-only.
func (b *Batch) Rows() []int32 {
	if b.Selection != nil {
		return b.Selection
	}
	return FirstRows(b.Len)
}

// Kind returns the kind of a row.
func (b *Batch) Kind(row int32) RowKind {
	if len(b.Kinds) == 0 {
		return Insert
	}
	return b.Kinds[row]
}

// Origin returns the index of the source record that a row came from.
func (b *Batch) Origin(row int32) int32 {
	if len(b.Origins) == 0 {
		return row
	}
	return b.Origins[row]
}

// AppendSelected adds the values of src's selected rows, without their kinds and origins.
func (b *Batch) AppendSelected(src *Batch) {
	for i, column := range b.Columns {
		if src.Selection == nil {
			column.AppendRange(src.Columns[i], 0, src.Len)
		} else {
			column.AppendRows(src.Columns[i], src.Selection)
		}
	}
	b.Len += src.Count()
}

// Size returns the bytes that the rows take.
func (b *Batch) Size() int {
	size := 0
	for _, column := range b.Columns {
		size += column.Size()
	}
	return size
}

var commonRows = countTo(1 << 14)

// FirstRows returns 0, 1, ..., n-1. The result is read-only, and never nil.
func FirstRows(n int) []int32 {
	if n <= len(commonRows) {
		return commonRows[:n:n]
	}
	return countTo(n)
}

func countTo(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
