package op

import (
	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

const (
	// outputRows and outputBytes bound the batches that an operator makes.
	outputRows  = 4096
	outputBytes = 4 << 20
)

// A rowWriter turns encoded rows into batches. After an error it drops them, until flush returns it.
type rowWriter struct {
	batch *vec.Batch
	bytes int
	err   error
}

func newRowWriter(row types.Type) *rowWriter { return &rowWriter{batch: vec.NewBatch(row)} }

// write adds the row whose first columns are encoded in head, and the rest in tail.
func (w *rowWriter) write(out Emitter, kind vec.RowKind, head, tail []byte) {
	w.bytes += len(head) + len(tail)
	for _, column := range w.batch.Columns {
		if len(head) == 0 {
			head, tail = tail, nil
		}
		head = key.Decode(head, column)
	}
	w.batch.Kinds = append(w.batch.Kinds, kind)
	if w.batch.Len++; w.batch.Len >= outputRows || w.bytes >= outputBytes {
		w.err = w.flush(out)
	}
}

func (w *rowWriter) flush(out Emitter) (err error) {
	if err, w.err = w.err, nil; err == nil && w.batch.Len > 0 {
		err = out.Emit(w.batch)
	}
	w.batch.Reset()
	w.bytes = 0
	return err
}
