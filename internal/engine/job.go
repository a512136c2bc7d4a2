// Package engine runs jobs.
//
// A job advances in steps. During a step, workers take chunks from the sources in the order in
// which they were claimed, and push each through every branch of its source. A step ends when
// every chunk taken is done, so between steps each split has been processed up to one offset and
// nothing is in flight. That is when a checkpoint is captured; it is made durable and committed
// beside the next step.
package engine

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/op"
)

// A Job is a graph from sources to sinks, and runs once.
type Job struct {
	Sources []*Source
	// Gathers are listed upstream first.
	Gathers []*Gather
	Sinks   []*Sink
	Workers int
	// Interval is the length of a step. A job with a Protocol.Pipeline commits after each one, and
	// any other job only at the end of its input.
	Interval time.Duration
	// Protocol is completed with the sinks by Job.Checkpoints.
	Protocol checkpoint.Config
	Clock    Clock
	Log      *slog.Logger

	// Progress may be read while the job runs.
	Progress Progress
}

// Progress counts what one run of a job has done.
type Progress struct {
	// Read counts source records, and Written the rows given to sinks.
	Read, Written atomic.Int64
	// Committed is the part of Written that checkpoints have committed.
	Committed atomic.Int64
	Rejected  atomic.Int64
	Ignored   atomic.Int64
	Late      atomic.Int64
	// Started is set once the sources are open.
	Started atomic.Bool
}

// A Clock tells the time, and paces steps.
type Clock interface {
	Now() time.Time
	// Tick returns a channel that fires every interval, and a function that stops it.
	Tick(interval time.Duration) (<-chan time.Time, func())
}

// SystemClock is the real Clock.
type SystemClock struct{}

// Now implements Clock.
func (SystemClock) Now() time.Time { return time.Now() }

// Tick implements Clock. The first tick comes after half an interval, which leaves the other half
// to write out a backlog. Flink too takes its first checkpoint early, at a random time.
func (SystemClock) Tick(interval time.Duration) (<-chan time.Time, func()) {
	ticks := make(chan time.Time, 1)
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		ticker := time.NewTicker((interval + 1) / 2)
		defer ticker.Stop()
		for first := true; ; first = false {
			select {
			case <-ctx.Done():
				return
			case now := <-ticker.C:
				if first {
					ticker.Reset(interval)
				}
				select {
				case ticks <- now:
				default:
				}
			}
		}
	}()
	return ticks, stop
}

// A Source is one read of a table, shared by its branches.
type Source struct {
	Name string
	// New returns the connector's source, not yet opened. It may be called more than once.
	New func() (connector.Source, error)
	// NewEventTimer is nil if the table has no watermark.
	NewEventTimer func() *op.EventTimer
	Branches      []Branch
	// Consumer may be nil if the source has its upstream's record of progress to itself.
	Consumer *Consumer
}

// A Branch is a chain of stateless operators, of which each worker has its own.
type Branch struct {
	NewChain func() []op.Operator
	Into     Outlet
	Policy   Policy
}

// A Gather is a chain of operators that exists once, and sees rows in their source's order.
type Gather struct {
	Chain []op.Operator
	// Timed is set if the chain's first operator is an op.Timed. Each source above it has a watermark.
	Timed bool
	Into  Outlet
}

// An Outlet is where a chain's rows go: to Gather if that is set, and in the end to Sink.
type Outlet struct {
	Gather *Gather
	Sink   *Sink
}

// A Sink is the target of one or more branches.
type Sink struct {
	Name       string
	Sink       connector.Sink
	Definition connector.Definition
	// Rejects takes the sink's bad records as rows of RejectRow, and is also a connector.Ledger.
	// It is nil if none are kept.
	Rejects connector.Sink
	// RejectsAt is the location of Rejects, and RejectsName the name by which a query reads it.
	RejectsAt, RejectsName string
}

// A Policy says what a bad record does to a job.
type Policy uint8

const (
	// Fail stops the job.
	Fail Policy = iota
	// RejectSome sets the record aside, but stops the job if nearly every record is bad.
	RejectSome
	// RejectAll always sets the record aside.
	RejectAll
)

// Checkpoints returns the job as the checkpoint protocol sees it.
func (j *Job) Checkpoints() checkpoint.Config {
	config := j.Protocol
	config.Log = j.Log
	for _, sink := range j.Sinks {
		if ledger, ok := sink.Rejects.(connector.Ledger); ok {
			config.Sinks = append(config.Sinks, checkpoint.Sink{
				Name: sink.Name + "$rejects", Ledger: ledger, Definition: sink.Definition, RejectsOf: sink.Name,
			})
		}
		ledger, _ := sink.Sink.(connector.Ledger)
		config.Sinks = append(config.Sinks, checkpoint.Sink{
			Name: sink.Name, Ledger: ledger, Definition: sink.Definition, Rejects: sink.RejectsAt,
		})
	}
	return config
}
