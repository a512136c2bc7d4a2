package filesystem

import (
	"fmt"
	"io"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/vec"
)

// A partFile is one that is being written.
type partFile struct {
	format.FileWriter
	out storage.Writer
	move
}

// fileCreator returns the way to write files in a format.
func fileCreator(found format.Format, options connector.Options, schema format.Schema) (format.CreateFile, error) {
	if found.FileWriters != nil {
		return found.FileWriters(options, schema)
	}
	errUnwritable := fmt.Errorf("the format '%s' cannot be written to files", found.Name)
	if found.Encoders == nil {
		return nil, errUnwritable
	}
	newEncoder, err := found.Encoders(options, schema)
	if err != nil {
		return nil, err
	}
	// Records that could not be read back as lines are not written as lines.
	if new(source).useFormat(found, options, schema) != nil {
		return nil, errUnwritable
	}
	return func(w io.Writer) (format.FileWriter, error) { return &lineWriter{out: w, encoder: newEncoder()}, nil }, nil
}

// A lineWriter writes a record on each line.
type lineWriter struct {
	out     io.Writer
	encoder format.Encoder
	buffer  []byte
	written int64
}

func (w *lineWriter) Write(b *vec.Batch, rows []int32) (err error) {
	for _, row := range rows {
		if w.buffer, err = w.encoder.Append(w.buffer, b, int(row)); err != nil {
			return err
		}
		if w.buffer = append(w.buffer, '\n'); len(w.buffer) >= blockSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *lineWriter) flush() error {
	n, err := w.out.Write(w.buffer)
	w.buffer, w.written = w.buffer[:0], w.written+int64(n)
	return err
}

func (w *lineWriter) Size() int64  { return w.written + int64(len(w.buffer)) }
func (w *lineWriter) Close() error { return w.flush() }
