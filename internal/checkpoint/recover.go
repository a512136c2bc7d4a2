package checkpoint

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/frazil-dev/frazil/connector"
)

// takeoverAttempts bounds the races with a process that is still writing checkpoints.
const takeoverAttempts = 5

// Recover takes the pipeline over. It finishes an interrupted commit, and records where each sink
// stands in a new manifest, which fences any other process. With no progress, that is manifest 0.
func Recover(ctx context.Context, config Config, sources Sources) (p *Pipeline, err error) {
	for range takeoverAttempts {
		p = &Pipeline{config: config}
		if err = p.recover(ctx, sources); !errors.Is(err, ErrFenced) {
			break
		}
	}
	return p, err
}

// HasProgress reports whether Recover would resume, and fails where it would refuse. It writes nothing.
func HasProgress(ctx context.Context, config Config) (bool, error) {
	found, err := survey(ctx, config)
	if err != nil {
		return false, err
	}
	standings, err := decide(config, found.manifest, found.states, false)
	return resumes(config, standings), err
}

func resumes(config Config, standings []standing) bool {
	for i, s := range standings {
		if s.held != nil && config.Sinks[i].RejectsOf == "" {
			return true
		}
	}
	return false
}

// findings is all that is stored about a pipeline.
type findings struct {
	manifest *Manifest
	views    []connector.View
	states   []connector.State
}

func survey(ctx context.Context, config Config) (found findings, err error) {
	if config.Pipeline != "" {
		if found.manifest, err = config.Store.newest(ctx); err != nil {
			return found, err
		}
	}
	found.views = make([]connector.View, len(config.Sinks))
	found.states = make([]connector.State, len(config.Sinks))
	for i, sink := range config.Sinks {
		if sink.Ledger != nil {
			if found.views[i], err = sink.Ledger.Load(ctx, config.Pipeline); err != nil {
				return found, fmt.Errorf("table %s: %w", sink.Name, err)
			}
			found.states[i] = found.views[i].State()
		}
		// The second commit of a checkpoint to one table would be taken for a repeat of the first.
		target := found.states[i].Target
		if same := slices.IndexFunc(found.states[:i], func(s connector.State) bool { return s.Target == target }); same >= 0 && target != "" {
			return found, fmt.Errorf("%s and %s are one table; a statement set must call it by one name", config.Sinks[same].Name, sink.Name)
		}
	}
	return found, nil
}

func (p *Pipeline) recover(ctx context.Context, sources Sources) error {
	found, err := survey(ctx, p.config)
	if err != nil {
		return err
	}
	for i, sink := range p.config.Sinks {
		if sink.Ledger != nil && found.states[i].Target == "" {
			return fmt.Errorf("table %s does not exist", sink.Name)
		}
	}
	p.number = -1
	if found.manifest != nil {
		p.number = found.manifest.Number
	}
	for i, state := range found.states {
		p.sinks = append(p.sinks, sinkState{Sink: p.config.Sinks[i], target: state.Target, stored: state.Mark})
		if state.Mark != nil {
			p.number = max(p.number, state.Mark.Number)
		}
	}
	standings := make([]standing, len(p.sinks))
	if p.config.Pipeline != "" {
		if standings, err = p.finishInterrupted(ctx, found); err != nil {
			return err
		}
	}
	p.Resumed = resumes(p.config, standings)
	if err := p.resolveStart(ctx, standings, sources); err != nil || p.config.Pipeline == "" {
		return err
	}
	// After a replay, the stored watermarks would be ahead of the records.
	if m := found.manifest; m != nil && !slices.ContainsFunc(p.sinks, func(s sinkState) bool {
		entry := m.entry(s.Name)
		return entry == nil || !samePositions(entry.Mark.Positions, s.held.Positions)
	}) {
		p.Watermarks = m.Watermarks
	}

	manifest := p.newManifest(p.Watermarks)
	for i := range p.sinks {
		manifest.Sinks = append(manifest.Sinks, p.sinks[i].entry(manifest))
	}
	return p.publish(ctx, manifest, func(i int, entry *Entry) error {
		if !standings[i].remark {
			return nil
		}
		// With its start in the table, a pipeline that begins at the latest offset skips nothing
		// even if its checkpoints are lost before the first commit.
		return p.change(ctx, i, entry, true, func(view connector.View) error { return view.SetMark(ctx, &entry.Mark) })
	})
}

// finishInterrupted does step 3 of the newest manifest, if all of its files are still there.
func (p *Pipeline) finishInterrupted(ctx context.Context, found findings) ([]standing, error) {
	standings, err := decide(p.config, found.manifest, found.states, false)
	if err != nil {
		return nil, err
	}
	for i, s := range standings {
		if s.unfinished == nil {
			continue
		}
		if err := found.views[i].Verify(ctx, s.unfinished.Pending); errors.Is(err, connector.ErrFilesMissing) {
			p.config.Log.Warn("replaying from the table's positions", "table", p.sinks[i].Name, "cause", err)
			return decide(p.config, found.manifest, found.states, true)
		} else if err != nil {
			return nil, fmt.Errorf("table %s: %w", p.sinks[i].Name, err)
		}
	}
	for i, s := range standings {
		if s.unfinished != nil {
			if err := p.commit(ctx, i, s.unfinished); err != nil {
				return nil, err
			}
		}
	}
	return standings, nil
}

// resolveStart sets what each sink holds, with the configured start for each source that is new
// to it, and From as the lowest of those.
func (p *Pipeline) resolveStart(ctx context.Context, standings []standing, sources Sources) error {
	started := Positions{}
	for i := range p.sinks {
		sink := &p.sinks[i]
		sink.held = connector.Mark{Pipeline: p.config.Pipeline, Definition: sink.Definition}
		var old connector.Mark
		if standings[i].held != nil {
			old = *standings[i].held
			sink.held.Watermark, sink.held.Definition.Name = old.Watermark, old.Definition.Name
		}
		if sink.held.Rejects = old.Rejects; sink.Rejects != "" && !slices.Contains(old.Rejects, sink.Rejects) {
			sink.held.Rejects = append(slices.Clip(old.Rejects), sink.Rejects)
		}
		sink.held.Positions = followRenames(old.Positions, old.Definition, sink.Definition)
		sink.held.Origin = followRenames(old.Origin, old.Definition, sink.Definition)
		for _, source := range slices.Sorted(maps.Keys(sink.Definition.Sources)) {
			if sink.held.Positions[source] != nil || sink.RejectsOf != "" {
				continue
			}
			if started[source] == nil {
				start, err := sources.Start(ctx, source)
				if err != nil {
					return err
				}
				started[source] = start.Clone()
			}
			sink.held.Positions[source], sink.held.Origin[source] = started[source], started[source]
		}
	}
	for i := range p.sinks {
		if of := slices.IndexFunc(p.sinks, func(s sinkState) bool { return s.Name == p.sinks[i].RejectsOf }); of >= 0 {
			p.sinks[i].held.Positions = highest(p.sinks[i].held.Positions, p.sinks[of].held.Positions)
		}
	}
	p.From = p.lowestOf(func(s *sinkState) Positions { return s.held.Positions })
	if p.config.Pipeline == "" {
		return nil
	}
	return p.checkPositions(ctx, started, sources)
}

// checkPositions tries the positions that opening the sources at From would try too late or not at
// all: a start that is about to be recorded, and those of a sink that is ahead.
func (p *Pipeline) checkPositions(ctx context.Context, started Positions, sources Sources) error {
	for source, from := range p.From {
		if started[source] != nil {
			if err := sources.Check(ctx, source, from); err != nil {
				return err
			}
		}
		for _, sink := range p.sinks {
			if held := sink.held.Positions[source]; sink.reads(source) && !held.Equal(from) {
				if err := sources.Check(ctx, source, held); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// Reset forgets a pipeline's progress, and reports whether it had any. A process that still runs
// the pipeline is fenced.
func Reset(ctx context.Context, config Config) (had bool, err error) {
	numbers, err := config.Store.numbers(ctx)
	if err != nil {
		return false, err
	}
	p := &Pipeline{config: config}
	if len(numbers) > 0 {
		previous, unreadable := config.Store.newest(ctx)
		had = unreadable != nil || previous != nil && len(previous.Sinks) > 0
		if err := p.publish(ctx, &Manifest{ID: rand.Text(), Number: slices.Max(numbers) + 1}, nil); err != nil {
			return false, err
		}
	}
	for _, sink := range config.Sinks {
		if sink.Ledger == nil {
			continue
		}
		err := p.retry(ctx, func() error {
			view, err := sink.Ledger.Load(ctx, config.Pipeline)
			if err != nil || view.State().Mark == nil {
				return err
			}
			had = true
			return view.SetMark(ctx, nil)
		})
		if err != nil {
			return had, fmt.Errorf("table %s: %w", sink.Name, err)
		}
	}
	return had, nil
}
