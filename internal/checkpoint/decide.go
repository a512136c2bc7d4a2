package checkpoint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/diag"
)

// resetHint ends each error that only forgetting the pipeline's progress can clear.
const resetHint = "to forget the pipeline's progress and start afresh, run `frazil reset` on the script"

// A standing is what recovery has decided about one sink.
type standing struct {
	// held says what the sink holds, once any unfinished commit is done. Nil means nothing.
	held *connector.Mark
	// unfinished is the commit that a crash interrupted.
	unfinished *Entry
	// remark is set if the sink's own mark is wrong or missing, and must be set before any commit.
	remark bool
}

// decide says where each sink stands, from the newest manifest (or nil) and the sinks' states. With
// replay set, no unfinished commit is to be finished. It does no I/O.
func decide(config Config, manifest *Manifest, states []connector.State, replay bool) ([]standing, error) {
	replay = replay || !canFinish(config, manifest, states)
	standings := make([]standing, len(config.Sinks))
	for i, sink := range config.Sinks {
		var err error
		if standings[i], err = decideSink(config, sink, manifest.entry(sink.Name), states[i], replay); err != nil {
			return nil, err
		}
		if sink.RejectsOf == "" {
			if err := checkDefinition(config, sink, standings[i].held, states[i].Others); err != nil {
				return nil, err
			}
		}
	}
	return standings, nil
}

// canFinish reports whether all of a manifest's commits can still be made. To make only some could
// part a sink's rows from its bad records. manifest may be nil.
func canFinish(config Config, manifest *Manifest, states []connector.State) bool {
	return manifest == nil || !slices.ContainsFunc(manifest.Sinks, func(entry Entry) bool {
		i := slices.IndexFunc(config.Sinks, func(sink Sink) bool { return sink.Name == entry.Sink })
		switch {
		case !entry.Commit:
			return false
		case i < 0 || entry.Target != states[i].Target:
			return true // An edit has taken the sink away, or a table of rejects has been deleted.
		default:
			id := markID(states[i].Mark)
			return id != entry.Preceding && id != entry.Mark.ID // A process with other checkpoints has gone on.
		}
	})
}

func decideSink(config Config, sink Sink, entry *Entry, state connector.State, replay bool) (standing, error) {
	if entry != nil && entry.Target != state.Target {
		if sink.RejectsOf == "" {
			return standing{}, errRecreated(sink.Name)
		}
		entry = nil
	}
	if state.Rollback != nil {
		return decideRollback(config, sink, state)
	}
	unmarked := sink.Ledger != nil && state.Mark == nil && sink.RejectsOf == ""
	switch {
	case entry == nil:
	case unmarked && entry.Preceding != "":
		return standing{}, diag.Newf("table %s no longer has the mark of pipeline %s, which says what it holds",
			sink.Name, config.Pipeline).Hintf(resetHint)
	case markID(state.Mark) != entry.Preceding:
		// The commit is done, or the manifest is stale. Either way, the mark says what is held.
	case !entry.Commit:
		return standing{held: &entry.Mark, remark: unmarked}, nil
	case !replay:
		return standing{held: &entry.Mark, unfinished: entry}, nil
	}
	return standing{held: state.Mark, remark: unmarked}, nil
}

func decideRollback(config Config, sink Sink, state connector.State) (standing, error) {
	held := *state.Mark
	switch {
	case config.AfterRollback == RollbackContinue:
	case config.AfterRollback != RollbackReplay:
		return standing{}, errRolledBack(sink.Name)
	case state.Rollback.Restored == nil:
		return standing{}, diag.Newf("table %s was rolled back to a snapshot whose source positions have been expired", sink.Name).
			Hintf("use --set %s=%s to carry on without the rows that were rolled back; or, %s",
				RollbackSetting, RollbackContinue, resetHint)
	default:
		held.Positions, held.Watermark = state.Rollback.Restored, nil
	}
	return standing{held: &held, remark: true}, nil
}

// checkDefinition stops an edited script from silently skipping or repeating records.
func checkDefinition(config Config, sink Sink, held *connector.Mark, others []connector.Mark) error {
	now := sink.Definition
	if held == nil {
		return checkNewcomer(config, sink, others)
	}
	switch {
	case config.Named || held.Definition.Sources == nil:
	case !maps.Equal(held.Definition.Sources, now.Sources):
		return errEdited(config.Pipeline, "the sources of table %s have changed from %s to %s",
			sink.Name, describeSources(held.Definition), describeSources(now))
	case held.Definition.Filter != now.Filter:
		return errEdited(config.Pipeline, "the filter on the rows for table %s has changed since pipeline %s last ran",
			sink.Name, config.Pipeline)
	}
	return nil
}

// checkNewcomer stops a pipeline with no progress that may be another one, edited.
func checkNewcomer(config Config, sink Sink, others []connector.Mark) error {
	now := sink.Definition
	var edited error
	for _, other := range others {
		was := other.Definition
		switch {
		case slices.Contains(config.Siblings, other.Pipeline) || config.Named && was.Name != now.Name:
		case maps.Equal(was.Sources, now.Sources) && was.Filter == now.Filter:
			return errEdited(other.Pipeline, "table %s already gets these records from pipeline %s, and this script's name, tables or INSERTs differ",
				sink.Name, other.Pipeline)
		case was.Name == now.Name && sharesSource(was, now):
			edited = errEdited(other.Pipeline, "table %s is written by pipeline %s, from %s, and this script has other sources, sinks or INSERTs",
				sink.Name, other.Pipeline, describeSources(was))
		}
	}
	return edited
}

func sharesSource(a, b connector.Definition) bool {
	for name, subject := range a.Sources {
		if _, ok := b.Sources[name]; ok || sourceWithSubject(b, subject) != "" {
			return true
		}
	}
	return false
}

func sourceWithSubject(definition connector.Definition, subject string) string {
	for _, name := range slices.Sorted(maps.Keys(definition.Sources)) {
		if definition.Sources[name] == subject {
			return name
		}
	}
	return ""
}

// followRenames returns positions that were stored under one definition, by another's names.
func followRenames(positions Positions, from, to connector.Definition) Positions {
	renamed := Positions{}
	maps.Copy(renamed, positions)
	for name, subject := range to.Sources {
		old := sourceWithSubject(from, subject)
		_, stillThere := to.Sources[old]
		if _, known := positions[name]; !known && !stillThere && positions[old] != nil {
			renamed[name] = positions[old]
			delete(renamed, old)
		}
	}
	return renamed
}

func describeSources(definition connector.Definition) string {
	var sources []string
	for _, name := range slices.Sorted(maps.Keys(definition.Sources)) {
		sources = append(sources, fmt.Sprintf("%s (%s)", name, definition.Sources[name]))
	}
	return strings.Join(sources, ", ")
}

func errEdited(pipeline, format string, args ...any) error {
	return diag.Newf(format, args...).Hintf("to continue that pipeline from its positions, SET 'pipeline.name' = '%s' for this INSERT alone; "+
		"to start another, which reads its sources afresh, set a new name", strings.ReplaceAll(pipeline, "'", "''"))
}

func errRecreated(sink string) error {
	return diag.Newf("table %s is not the one that this pipeline wrote: it was dropped or recreated, or is a namesake in another catalog", sink).
		Hintf(resetHint)
}

func errRolledBack(sink string) error {
	return diag.Newf("table %s was rolled back, and no longer has rows that this pipeline committed", sink).
		Hintf("run once with --set %[1]s=%[2]s to replay from the restored snapshot, or with --set %[1]s=%[3]s to carry on without those rows",
			RollbackSetting, RollbackReplay, RollbackContinue)
}

// ExplainLost adds the way out to an error that wraps connector.ErrPositionLost.
func ExplainLost(source string, err error) error {
	return diag.Newf("source %s: %w", source, err).Hintf(resetHint)
}
