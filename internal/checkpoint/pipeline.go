package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/frazil-dev/frazil/connector"
)

const (
	// idleCheckpoints is how many checkpoints pass between the empty commits that move the mark of
	// a sink that gets no rows.
	idleCheckpoints = 10
	// attempts bounds the tries of one call: about a minute's worth at the default delay.
	attempts = 20
	// refusedAttempts bounds the tries that end in a refusal. The later ones find out whether the
	// first landed after all, and outlast a token that had just expired.
	refusedAttempts = 3
)

// A Pipeline is the protocol's state in the process that owns a pipeline. One goroutine at a time
// uses it, and none after an error.
type Pipeline struct {
	// From is where the sources are to be opened.
	From Positions
	// Watermarks are those that the splits had at From, where known.
	Watermarks []SplitWatermark
	// Resumed is set if the pipeline had progress.
	Resumed bool

	config Config
	number int64 // of the newest manifest
	sinks  []sinkState
}

type sinkState struct {
	Sink
	target string
	stored *connector.Mark // the mark in the sink itself
	held   connector.Mark  // ahead of stored by records that gave this sink no rows
	idle   int             // checkpoints since the last commit
}

// A Capture is what a pipeline has done up to a moment between two steps.
type Capture struct {
	Positions  Positions
	Watermarks []SplitWatermark
	// Sinks matches Config.Sinks.
	Sinks []SinkCapture
	// Final is set when the job ends, so that no mark is left behind.
	Final bool
}

// A SinkCapture is what a sink has taken since the last checkpoint. Its files are durable.
type SinkCapture struct {
	Pending   []byte
	Counts    connector.Counts
	Watermark *int64
}

// Held returns the positions before which sink i has every record.
func (p *Pipeline) Held(i int) Positions { return p.sinks[i].held.Positions }

// Number returns the number of the newest checkpoint.
func (p *Pipeline) Number() int64 { return p.number }

// Acknowledged returns the lowest marks, before which the upstream may forget its records.
func (p *Pipeline) Acknowledged() Positions {
	return p.lowestOf(func(s *sinkState) Positions {
		if s.stored == nil || s.RejectsOf != "" {
			return s.held.Positions
		}
		return s.stored.Positions
	})
}

// Checkpoint makes a capture durable, and commits it to each sink that has something new.
func (p *Pipeline) Checkpoint(ctx context.Context, capture Capture) error {
	manifest := p.newManifest(capture.Watermarks)
	changed := false
	for i := range p.sinks {
		sink, taken := &p.sinks[i], capture.Sinks[i]
		positions := highest(sink.held.Positions, sink.own(capture.Positions))
		changed = changed || !samePositions(positions, sink.held.Positions)
		sink.held.Positions = positions
		if w := taken.Watermark; w != nil && (sink.held.Watermark == nil || *w > *sink.held.Watermark) {
			sink.held.Watermark = w
		}
		sink.idle++

		entry := sink.entry(manifest)
		entry.Pending, entry.Counts = taken.Pending, taken.Counts
		entry.Commit = sink.Ledger != nil && (taken.Pending != nil || taken.Counts != connector.Counts{} ||
			sink.lags() && (capture.Final || sink.idle >= idleCheckpoints))
		changed = changed || entry.Commit
		manifest.Sinks = append(manifest.Sinks, entry)
	}
	if !changed && p.config.Pipeline != "" {
		return p.retry(ctx, func() error {
			_, err := p.config.Store.checkNewest(ctx, p.number)
			return err
		})
	}
	return p.publish(ctx, manifest, func(i int, entry *Entry) error {
		if !entry.Commit {
			return nil
		}
		if p.sinks[i].RejectsOf != "" {
			// A process with another home shares only the next sink with this one. If it has taken
			// over, these bad records are its to keep.
			if err := p.try(ctx, i+1, &manifest.Sinks[i+1], false, func(connector.View) error { return nil }); err != nil {
				return err
			}
		}
		return p.commit(ctx, i, entry)
	})
}

func (p *Pipeline) newManifest(watermarks []SplitWatermark) *Manifest {
	return &Manifest{ID: rand.Text(), Number: p.number + 1, Watermarks: watermarks}
}

// publish writes a manifest, applies each of its entries, and only then deletes the older ones.
func (p *Pipeline) publish(ctx context.Context, manifest *Manifest, apply func(i int, entry *Entry) error) error {
	var older []int64
	if p.config.Pipeline != "" {
		err := p.retry(ctx, func() (err error) {
			older, err = p.config.Store.write(ctx, manifest)
			return err
		})
		if err != nil {
			return err
		}
	}
	p.number = manifest.Number
	for i := range manifest.Sinks {
		if err := apply(i, &manifest.Sinks[i]); err != nil {
			return err
		}
	}
	for _, number := range older {
		if err := p.config.Store.Storage.Delete(ctx, p.config.Store.location(number)); err != nil {
			p.config.Log.Warn("could not delete an old checkpoint", "cause", err)
		}
	}
	return nil
}

func (p *Pipeline) commit(ctx context.Context, i int, entry *Entry) error {
	return p.change(ctx, i, entry, false, func(view connector.View) error {
		return view.Commit(ctx, entry.Mark, entry.Pending, entry.Counts)
	})
}

// change moves sink i from the entry's preceding mark to its own.
func (p *Pipeline) change(ctx context.Context, i int, entry *Entry, repairsRollback bool, attempt func(connector.View) error) error {
	if err := p.try(ctx, i, entry, repairsRollback, attempt); err != nil {
		return err
	}
	if p.sinks[i].idle = 0; p.config.Pipeline != "" {
		p.sinks[i].stored = &entry.Mark
	}
	return nil
}

// try makes attempts while sink i has the entry's preceding mark. Each reloads the sink first,
// because an earlier one, ours or a dead process's, may have landed since.
func (p *Pipeline) try(ctx context.Context, i int, entry *Entry, repairsRollback bool, attempt func(connector.View) error) error {
	sink := &p.sinks[i]
	err := p.retry(ctx, func() error {
		view, err := sink.Ledger.Load(ctx, p.config.Pipeline)
		if err != nil {
			return err
		}
		switch state := view.State(); {
		case state.Target != entry.Target:
			return backoff.Permanent(errRecreated(sink.Name))
		case state.Rollback != nil && !repairsRollback:
			return backoff.Permanent(errRolledBack(sink.Name))
		case markID(state.Mark) == entry.Mark.ID, p.config.Pipeline == "" && view.Holds(entry.Mark.ID):
			return nil
		case markID(state.Mark) != entry.Preceding:
			return fmt.Errorf("%w: the table has another mark than the one that this process left", ErrFenced)
		}
		return attempt(view)
	})
	if err != nil {
		return fmt.Errorf("commit checkpoint %d to %s: %w", entry.Mark.Number, sink.Name, err)
	}
	return nil
}

func (p *Pipeline) retry(ctx context.Context, attempt func() error) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.MaxInterval = p.config.RetryDelay, 100*p.config.RetryDelay
	failures, refusals := 0, 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := attempt()
		if isRefusal(err) {
			refusals++
		}
		if errors.Is(err, ErrFenced) || refusals == refusedAttempts {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(attempts), backoff.WithNotify(func(err error, _ time.Duration) {
		// One failure is an ordinary conflict with another writer.
		if failures++; failures > 1 {
			p.config.Log.Warn("trying again", "attempt", failures+1, "cause", err)
		}
	}))
	return err
}

// isRefusal reports whether an error needs a person, and will not pass by itself.
func isRefusal(err error) bool {
	var reply interface{ HTTPStatusCode() int }
	if errors.As(err, &reply) {
		return slices.Contains([]int{http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden}, reply.HTTPStatusCode())
	}
	return slices.ContainsFunc([]error{fs.ErrPermission, syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS},
		func(target error) bool { return errors.Is(err, target) })
}

// lowestOf returns, for each source, the lowest positions among the sinks that read it.
func (p *Pipeline) lowestOf(positionsOf func(*sinkState) Positions) Positions {
	result := Positions{}
	for i := range p.sinks {
		positions := positionsOf(&p.sinks[i])
		for source := range p.sinks[i].Definition.Sources {
			if low, ok := result[source]; ok {
				result[source] = Lowest(low, positions[source])
			} else {
				result[source] = positions[source].Clone()
			}
		}
	}
	return result
}

func (s *sinkState) reads(source string) bool {
	_, ok := s.Definition.Sources[source]
	return ok
}

// own returns the positions of the sources that the sink reads.
func (s *sinkState) own(all Positions) Positions {
	own := Positions{}
	for source := range s.Definition.Sources {
		own[source] = all[source]
	}
	return own
}

// lags reports whether an empty commit would move the sink's mark.
func (s *sinkState) lags() bool {
	return s.RejectsOf == "" && s.stored != nil && !samePositions(s.stored.Positions, s.held.Positions)
}

func (s *sinkState) entry(manifest *Manifest) Entry {
	mark := s.held
	mark.ID, mark.Number = manifest.ID, manifest.Number
	return Entry{Sink: s.Name, Target: s.target, Preceding: markID(s.stored), Mark: mark}
}
