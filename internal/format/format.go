// Package format defines how the bytes of records become batches, and batches become records.
// Each format is a package below this one.
package format

import (
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// MaxRecordSize is the most bytes that one record may have.
const MaxRecordSize = 64 << 20

// A Format is one value of the 'format' option. Its functions read their options, already cut
// to the format's prefix, and return a constructor that is called once for each worker. They
// do no I/O beyond local files that the options name. Any may be nil.
type Format struct {
	Name string
	// Changes is set if a record may take a row away, which its decoders say in Rows.Kinds.
	Changes  bool
	Decoders func(options option.Set, schema Schema) (func() Decoder, error)
	Encoders func(options option.Set, schema Schema) (func() Encoder, error)
	// FileReaders and FileWriters are for a format whose files are not lines. Where they are set,
	// files use them and not Decoders and Encoders. What they return is safe for concurrent use.
	FileReaders func(options option.Set, schema Schema) (OpenFile, error)
	FileWriters func(options option.Set, schema Schema) (CreateFile, error)
}

// A Schema says what records hold and how to understand them.
type Schema struct {
	// Row is the ROW type of a whole record.
	Row types.Type
	// Read is the part of Row that a decoder produces: the same fields in the same order, less
	// those at any depth that the query never reads. An encoder ignores it.
	Read types.Type
	// Strict makes a bad record of a value that Flink would make up, and reads unambiguous input
	// that Flink refuses.
	Strict bool
	// Zone is the session's time zone.
	Zone *value.TimeZone
	// InFile is set if the records are parts of a file, and not messages.
	InFile bool
}

// A Decoder turns records into rows. One goroutine uses it.
type Decoder interface {
	// Decode replaces the content of out with what records give. It keeps no part of records.
	Decode(records [][]byte, out *Decoded)
}

// Decoded is the outcome of decoding some records.
type Decoded struct {
	// Rows has the columns of Schema.Read, and no selection. A record may give any number of
	// rows; Origins says which came from which.
	Rows *vec.Batch
	// Bad lists the records that could not be read, by their index, ascending. They give no rows.
	// An error names the field and the cause, and holds no part of the record's values.
	Bad []vec.RowError
	// Ignored counts the records skipped and the fields made NULL under ignore-parse-errors.
	Ignored int
	// Fatal is a failure that is no record's fault, such as a schema registry that is down. The
	// rest of the outcome is then incomplete, and the job must stop.
	Fatal error
}

// NewDecoded returns an empty outcome for a decoder that produces the ROW type read.
func NewDecoded(read types.Type) *Decoded { return &Decoded{Rows: vec.NewBatch(read)} }

// Reset empties d and keeps its buffers.
func (d *Decoded) Reset() {
	d.Rows.Reset()
	d.Bad, d.Ignored, d.Fatal = d.Bad[:0], 0, nil
}

// An Encoder turns rows into records. One goroutine uses it.
type Encoder interface {
	// Append adds the record for one row of b to dst, with no line ending.
	Append(dst []byte, b *vec.Batch, row int) ([]byte, error)
}
