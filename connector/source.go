package connector

import (
	"context"
	"errors"

	"github.com/frazil-dev/frazil/vec"
)

// ErrPositionLost marks stored positions that the source can no longer honour: the stream was
// recreated or replaced, or the records at a position are gone. A source never skips instead.
var ErrPositionLost = errors.New("the stored position cannot be resumed")

// A Source hands out the records of a table in chunks, to any number of workers. Chunks of one
// split are claimed in order and decoded in parallel, so one split can keep every core busy.
type Source interface {
	// Subject says what is read, such as the topics or the path. It holds no address, secret, or
	// startup or bounded mode, and a change in it means that the source is another one.
	Subject() string
	// Bounded reports whether the source ends.
	Bounded() bool
	// Start resolves the positions at which a pipeline with no progress begins. It reads no records.
	Start(ctx context.Context) (Positions, error)
	// Open prepares to read from the given positions, and returns them with every other split that
	// it finds added, at its earliest offset. Positions of streams that it does not read are kept.
	Open(ctx context.Context, from Positions) (Positions, error)
	// NewReader returns a reader for one worker, after Open.
	NewReader() Reader
	// Close frees everything, whether or not Open was called or succeeded.
	Close() error
}

// An Acknowledger is a Source that tells its upstream how far it has got.
type Acknowledger interface {
	// Consumer is equal for two sources if each one's Acknowledge overwrites the other's. It is
	// never stored or shown.
	Consumer() string
	// Acknowledge reports that everything before the positions is in every sink. It runs beside
	// the readers. An error is logged, and the pipeline goes on.
	Acknowledge(ctx context.Context, done Positions) error
}

// A Reader is one worker's access to a source.
type Reader interface {
	// Claim takes the next records of some split, waiting until there are any. It returns io.EOF
	// at the end of a bounded source. If ctx ends first, it returns ctx's error with nothing taken
	// or lost, and is called again later: ctx must not cancel any I/O that outlives the call.
	// Only one Claim of a source runs at a time, so it should leave the heavy work to Decode.
	Claim(ctx context.Context) error
	// Decode returns the chunk for what was claimed. It is valid until this reader's next Claim.
	Decode() (*Chunk, error)
}

// A Chunk is a run of consecutive records of one split. It may have none, and only move the position.
type Chunk struct {
	Split Split
	// StreamID is the value for Stream.ID once this chunk is read.
	StreamID string
	// Next is the offset at which reading goes on after this chunk.
	Next int64
	// Last is set if this source gives no more records of the split.
	Last bool
	// Endless is set if the split goes on past any bound of this source, as a topic's partition does.
	Endless bool

	// Rows are what the records gave. Rows.Origin indexes the records.
	Rows *vec.Batch
	// Bad lists the records that could not be decoded, by their index, ascending.
	Bad []vec.RowError
	// Ignored counts what ignore-parse-errors has skipped or made NULL.
	Ignored int
	// Records describes the records.
	Records Records
}

// Records describes the records of a chunk, by index. Only Len is on the fast path.
type Records interface {
	Len() int
	// Offset returns the record's offset in its split: at least the previous chunk's Next, and
	// less than this one's.
	Offset(i int) int64
	// Bytes returns the record's key and value as they were read. Either may be nil.
	Bytes(i int) (key, value []byte)
	// Where names the record for a person, such as "orders.json line 7".
	Where(i int) string
}
