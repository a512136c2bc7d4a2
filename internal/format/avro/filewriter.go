package avro

import (
	"io"

	"github.com/twmb/avro/ocf"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/vec"
)

// blockBytes is the size at which a block is ended.
const blockBytes = 64 << 10

// fileSettings reads the options of container files.
func fileSettings(options option.Set, table format.Schema) settings {
	s := readSettings(options, table)
	if s.json {
		options.Fail("encoding", "must be 'binary' for files, as Avro container files have no other encoding")
	}
	return s
}

func fileWriters(options option.Set, table format.Schema) (format.CreateFile, error) {
	s := fileSettings(options, table)
	if s.codec == "bzip2" {
		options.Fail("codec", "is 'bzip2', which can be read but not written; use null, deflate, snappy, xz or zstandard")
	}
	if err := options.Err(); err != nil {
		return nil, err
	}
	derived, err := deriver{legacy: s.legacy}.derive(table.Row)
	if err != nil {
		return nil, err
	}
	write, err := s.compileWriter(derived.root, table.Row, "")
	return func(destination io.Writer) (_ format.FileWriter, err error) {
		w := &fileWriter{encoder: encoder{write: write}, file: meter{Writer: destination}}
		w.container, err = ocf.NewWriter(&w.file, derived.parsed, ocf.WithCodec(codecNamed(s.codec)), ocf.WithBlockBytes(blockBytes))
		return w, err
	}, err
}

type fileWriter struct {
	encoder   encoder
	record    []byte
	container *ocf.Writer
	file      meter
}

// A meter counts the bytes that are written, and holds the count of those in the open block.
type meter struct {
	io.Writer
	written, pending int64
}

func (m *meter) Write(p []byte) (int, error) {
	m.written, m.pending = m.written+int64(len(p)), 0
	return m.Writer.Write(p)
}

// Write implements format.FileWriter.
func (w *fileWriter) Write(b *vec.Batch, rows []int32) (err error) {
	for _, row := range rows {
		if w.record, err = w.encoder.Append(w.record[:0], b, int(row)); err != nil {
			return err
		}
		w.file.pending += int64(len(w.record))
		if _, err := w.container.Write(w.record); err != nil {
			return err
		}
	}
	return nil
}

// Size implements format.FileWriter.
func (w *fileWriter) Size() int64 { return w.file.written + w.file.pending }

// Close implements format.FileWriter.
func (w *fileWriter) Close() error { return w.container.Close() }
