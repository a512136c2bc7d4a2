package checkpoint

import (
	"context"
	"log/slog"
	"time"

	"github.com/frazil-dev/frazil/connector"
)

// RollbackSetting is the setting that says how to go on after a table was rolled back.
const RollbackSetting = "frazil.after-rollback"

// The values of RollbackSetting.
const (
	RollbackStop     = "stop"
	RollbackReplay   = "replay"
	RollbackContinue = "continue"
)

// Config describes a pipeline to the protocol.
type Config struct {
	// Pipeline is the pipeline's identity. It is empty for a batch job, which stores no progress.
	Pipeline string
	// Named is set if the script names the pipeline, which lets its Definition change.
	Named bool
	// Siblings are the other pipelines of the same script.
	Siblings []string
	Store    Store
	// Sinks are in the order of their commits.
	Sinks []Sink
	// AfterRollback is the value of RollbackSetting.
	AfterRollback string
	// RetryDelay is the first wait after a failed call. Later waits grow to a hundred times that.
	RetryDelay time.Duration
	Log        *slog.Logger
}

// A Sink is one target of a pipeline.
type Sink struct {
	Name string
	// Ledger is nil for a sink that has no commit.
	Ledger     connector.Ledger
	Definition connector.Definition
	// RejectsOf names the sink whose rejected records this one keeps. It comes just before that
	// sink, so whatever that sink's mark covers is here too, and its own mark need not move when idle.
	RejectsOf string
	// Rejects, unless empty, is added to Mark.Rejects.
	Rejects string
}

// Sources answers the protocol's questions about a pipeline's sources, by name.
type Sources interface {
	// Start is connector.Source.Start.
	Start(ctx context.Context, source string) (connector.Positions, error)
	// Check fails if the source could not be read from these positions.
	Check(ctx context.Context, source string, from connector.Positions) error
}
