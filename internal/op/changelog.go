package op

import (
	"bytes"

	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/internal/state"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

type materializer struct {
	rows    state.Index
	counts  []int64
	writer  *rowWriter
	encoded []byte
}

// NewMaterialize returns an operator that applies changes, and at their end inserts the rows that are left.
func NewMaterialize(row types.Type) Operator { return &materializer{writer: newRowWriter(row)} }

func (m *materializer) Push(b *vec.Batch, _ Emitter) error {
	for _, row := range b.Rows() {
		m.encoded = key.AppendRow(m.encoded[:0], b.Columns, int(row))
		slot, _ := m.rows.Add(m.encoded)
		count := state.At(&m.counts, slot)
		if !b.Kind(row).Retracts() {
			*count++
		} else if *count = max(0, *count-1); *count == 0 {
			m.rows.Delete(slot)
		}
	}
	return nil
}

func (m *materializer) Flush(end bool, out Emitter) error {
	if !end {
		return nil
	}
	for slot, count := range m.counts {
		for range count {
			m.writer.write(out, vec.Insert, m.rows.Key(int32(slot)), nil)
		}
	}
	return m.writer.flush(out)
}

type normalizer struct {
	keyColumns []int
	keys       state.Index
	rows       [][]byte
	writer     *rowWriter

	key, encoded []byte
}

// NewNormalize returns an operator that turns changes by key, which may be repeated or lack the
// old row, into a changelog in which each retraction matches the row that it takes away.
func NewNormalize(row types.Type, keyColumns []int) Operator {
	return &normalizer{keyColumns: keyColumns, writer: newRowWriter(row)}
}

func (n *normalizer) Push(b *vec.Batch, out Emitter) error {
	rows := b.Rows()
	for i, row := range rows {
		n.key = n.appendKey(n.key[:0], b, row)
		kind := b.Kind(row)
		// The first half of an update that keeps its key says nothing that the second does not.
		if kind == vec.UpdateBefore && i+1 < len(rows) && b.Kind(rows[i+1]) == vec.UpdateAfter {
			if n.encoded = n.appendKey(n.encoded[:0], b, rows[i+1]); bytes.Equal(n.key, n.encoded) {
				continue
			}
		}
		slot, added := n.keys.Add(n.key)
		old := state.At(&n.rows, slot)
		if kind.Retracts() {
			if !added {
				n.writer.write(out, vec.Delete, *old, nil)
			}
			n.keys.Delete(slot)
			continue
		}
		n.encoded = key.AppendRow(n.encoded[:0], b.Columns, int(row))
		if added {
			n.writer.write(out, vec.Insert, n.encoded, nil)
		} else if !bytes.Equal(*old, n.encoded) {
			n.writer.write(out, vec.UpdateBefore, *old, nil)
			n.writer.write(out, vec.UpdateAfter, n.encoded, nil)
		}
		*old = remember(*old, n.encoded)
	}
	return n.writer.flush(out)
}

func (n *normalizer) appendKey(dst []byte, b *vec.Batch, row int32) []byte {
	for _, column := range n.keyColumns {
		dst = key.Append(dst, b.Columns[column], int(row), key.Order{})
	}
	return dst
}
