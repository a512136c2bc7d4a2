package format

import (
	"io"

	"github.com/frazil-dev/frazil/vec"
)

// OpenFile starts to read a file that frames its own records, such as Parquet or an Avro container.
// It passes over the first from records: 0, or the sum of the lengths of some leading blocks as an
// earlier FileReader gave them. A block should hold about batchSize records.
type OpenFile func(file io.ReaderAt, size, from int64, batchSize int) (FileReader, error)

// A FileReader divides a file into blocks, in order. One goroutine at a time uses it.
type FileReader interface {
	// Next returns the next block, or io.EOF. It should leave the heavy work to the block.
	Next() (Block, error)
	// Close ends all use of the file, and does not close it.
	Close()
}

// A Block is a run of records that no longer needs its file. Blocks are decoded in parallel.
type Block interface {
	// Len returns the number of records.
	Len() int
	// Decode replaces the content of out, as a Decoder does, and is called once. An error means
	// that the file is damaged.
	Decode(out *Decoded) error
}

// CreateFile starts a file that frames its own records.
type CreateFile func(w io.Writer) (FileWriter, error)

// A FileWriter writes one file. One goroutine at a time uses it.
type FileWriter interface {
	// Write adds the given rows of b, which ascend.
	Write(b *vec.Batch, rows []int32) error
	// Size estimates the bytes of the file so far, with those that are not yet written.
	Size() int64
	// Close writes the rest of the file, and does not close the destination.
	Close() error
}
