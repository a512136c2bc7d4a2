package connector

import (
	"context"

	"github.com/frazil-dev/frazil/vec"
)

// A Sink takes the rows of an INSERT.
type Sink interface {
	// Open prepares for writing. ctx lasts until Close.
	Open(ctx context.Context) error
	// Ordered reports whether the sink needs rows in their source's order. If so, Write is called
	// by one worker at a time; if not, by all at once.
	Ordered() bool
	// Write takes the selected rows of b from a worker, numbered below Env.Workers.
	Write(worker int, b *vec.Batch) error
	// Seal ends a checkpoint. It is called while no Write runs, and must be quick. The function
	// that it returns runs beside later Writes, and ends before the next Seal.
	Seal() Prepare
	// Close frees everything, and discards what was written since the last Seal.
	Close() error
}

// Prepare makes the rows of one checkpoint durable, and returns what a commit needs in order to
// show them. That is nil if there are no rows, or if the sink has no commit.
type Prepare func(ctx context.Context) (pending []byte, err error)
