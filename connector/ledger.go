package connector

import (
	"context"
	"errors"
)

// ErrFilesMissing marks pending files that are gone, so that their rows must be read again.
var ErrFilesMissing = errors.New("files of an unfinished commit are missing")

// A Ledger is a Sink whose rows appear only by a commit, which stores the pipeline's Mark
// atomically with them. That is what makes it exactly once.
type Ledger interface {
	// Load reads the target afresh, as it stands for one pipeline. It needs no Open.
	Load(ctx context.Context, pipeline string) (View, error)
}

// A View is a ledger's target at one moment. A change through it is one attempt, and fails if
// the target's rows have changed since. After any error, the outcome is unknown until the next Load.
type View interface {
	State() State
	// Holds reports whether a commit of the checkpoint with this id is in the target's history.
	Holds(checkpointID string) bool
	// Verify checks that pending rows can still be committed, or fails with ErrFilesMissing.
	Verify(ctx context.Context, pending []byte) error
	// Commit shows the pending rows, which may be none, and stores the mark. A mark with no
	// Pipeline belongs to a batch job: it is only noted for Holds.
	Commit(ctx context.Context, mark Mark, pending []byte, counts Counts) error
	// SetMark stores a mark for the rows as they are, or removes the pipeline's mark if nil.
	SetMark(ctx context.Context, mark *Mark) error
}

// State is what a target says about the pipelines that write to it.
type State struct {
	// Target tells the target from a namesake, such as by its UUID. It is empty if there is none.
	Target string
	// Mark is the pipeline's, or nil if it has none.
	Mark *Mark
	// Others are the marks of other pipelines.
	Others []Mark
	// Rollback is set if the rows that Mark stands for have been rolled back.
	Rollback *Rollback
}

// A Rollback describes what is left of a pipeline's rows in a target that was rolled back.
type Rollback struct {
	// Restored holds the positions of the rows that are left, or nil if history no longer says.
	Restored map[string]Positions
}

// A Mark says which source records a target holds. Its JSON form is stored.
type Mark struct {
	Pipeline string `json:"pipeline"`
	// ID and Number name the checkpoint. Only ID is unique: numbers repeat when checkpoints are lost.
	ID     string `json:"id"`
	Number int64  `json:"number"`
	// Positions says, for each source, that the target has every record before them.
	Positions map[string]Positions `json:"positions"`
	// Origin is where the pipeline began, for a replay from before its first commit.
	Origin map[string]Positions `json:"origin,omitempty"`
	// Watermark is in milliseconds since 1970, or nil if there is none yet.
	Watermark  *int64     `json:"watermark,omitempty"`
	Definition Definition `json:"definition"`
	// Rejects are the locations of the tables that keep the rejected records: one for each home or
	// checkpoint folder with which the pipeline has run.
	Rejects []string `json:"rejects,omitempty"`
}

// A Definition is the part of a pipeline's script that decides which records reach a sink.
type Definition struct {
	// Name is the pipeline.name under which the pipeline began, if any.
	Name string `json:"name,omitempty"`
	// Sources holds each source's Subject, by its name.
	Sources map[string]string `json:"sources"`
	// Filter is a digest of the filters.
	Filter string `json:"filter,omitempty"`
}

// Counts says what became of the records of one commit that gave no row.
type Counts struct {
	Rejected int64 `json:"rejected,omitempty"`
	Late     int64 `json:"late,omitempty"`
	Ignored  int64 `json:"ignored,omitempty"`
}
