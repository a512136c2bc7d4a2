package op

import (
	"bytes"
	"errors"
	"slices"

	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// maxSortBytes keeps a sort, which is done in memory, inside a vector's 32-bit offsets.
const maxSortBytes = 1 << 30

var errSortTooLarge = errors.New("ORDER BY can sort at most 1 GB of rows; add a LIMIT or a filter")

// A SortKey is one column of an ordering.
type SortKey struct {
	Column int
	key.Order
}

type sorter struct {
	row   types.Type
	order []SortKey
	top   int64
	// rows holds the input's columns, and then each row's encoded key.
	rows *vec.Batch
	// cutoff is the key of the last of the top rows so far, once there have been that many.
	cutoff []byte
	kept   []int32
}

// NewSort returns an operator that emits its whole input, of the ROW type row, in order. Only the
// first top rows are needed, which bounds its memory.
func NewSort(row types.Type, order []SortKey, top int64) Operator {
	row = types.RowOf(append(slices.Clone(row.Fields), types.Field{Type: types.Of(types.VarBinary)})...)
	return &sorter{row: row, order: order, top: top, rows: vec.NewBatch(row)}
}

func (s *sorter) keys() *vec.Vector { return s.rows.Columns[len(s.rows.Columns)-1] }

func (s *sorter) Push(b *vec.Batch, _ Emitter) error {
	keys := s.keys()
	rows := keep(&s.kept, b.Rows(), func(row int32) bool {
		start := len(keys.Data)
		for _, by := range s.order {
			keys.Data = key.Append(keys.Data, b.Columns[by.Column], int(row), by.Order)
		}
		if s.cutoff != nil && bytes.Compare(keys.Data[start:], s.cutoff) >= 0 {
			keys.Data = keys.Data[:start]
			return false
		}
		keys.EndBytes()
		return true
	})
	for i, column := range b.Columns {
		s.rows.Columns[i].AppendRows(column, rows)
	}
	s.rows.Len += len(rows)
	if int64(s.rows.Len-outputRows)/2 > s.top {
		if s.rows = s.take(s.sorted()); s.rows.Len > 0 {
			s.cutoff = bytes.Clone(s.keys().Bytes(s.rows.Len - 1))
		}
	}
	if s.rows.Size() > maxSortBytes {
		return errSortTooLarge
	}
	return nil
}

// sorted returns the first top rows in order. Ties keep the order in which they came.
func (s *sorter) sorted() []int32 {
	keys, order := s.keys(), slices.Clone(s.rows.Rows())
	slices.SortFunc(order, func(a, b int32) int {
		if c := bytes.Compare(keys.Bytes(int(a)), keys.Bytes(int(b))); c != 0 {
			return c
		}
		return int(a - b)
	})
	return order[:min(int64(len(order)), s.top)]
}

func (s *sorter) take(rows []int32) *vec.Batch {
	taken := vec.NewBatch(s.row)
	for i, column := range taken.Columns {
		column.AppendRows(s.rows.Columns[i], rows)
	}
	taken.Len = len(rows)
	return taken
}

func (s *sorter) Flush(end bool, out Emitter) error {
	if !end {
		return nil
	}
	for rows := range slices.Chunk(s.sorted(), outputRows) {
		b := s.take(rows)
		b.Columns = b.Columns[:len(b.Columns)-1]
		if err := out.Emit(b); err != nil {
			return err
		}
	}
	return nil
}
