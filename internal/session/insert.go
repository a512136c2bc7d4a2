package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/connector/iceberg"
	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/compile"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/internal/storage"
)

// A sink is an engine sink with what the session knows about it.
type sink struct {
	*engine.Sink
	table   *plan.Table
	options plan.Options
	filters []string
	// iceberg is nil for other connectors. missing defines its table, if that has yet to be created.
	iceberg *icebergTarget
	missing *lake.Definition

	takesChanges, keepsRejects, publish bool
}

func (p *pass) insert(statements ...*sql.Insert) error {
	inserts, err := p.planInserts(statements)
	if err != nil {
		return err
	}
	return p.runInserts(inserts...)
}

func (p *pass) planInserts(statements []*sql.Insert) (inserts []*plan.Insert, err error) {
	inserts = make([]*plan.Insert, len(statements))
	planner := p.planner()
	for i, statement := range statements {
		if inserts[i], err = planner.Insert(statement); err != nil {
			return nil, err
		}
	}
	return inserts, nil
}

func optimize(inserts []*plan.Insert) []plan.Node {
	roots := make([]plan.Node, len(inserts))
	for i, insert := range inserts {
		roots[i] = insert
	}
	return plan.Optimize(roots...)
}

// streams reports whether an INSERT is surely a streaming job, which resumes instead of running anew.
func (p *pass) streams(insert *plan.Insert) bool {
	return p.settings.mode == streamingMode && len(compile.Scans(insert)) > 0
}

// runInserts runs INSERTs as one job: in the background if it is unbounded, and otherwise to its end.
func (p *pass) runInserts(inserts ...*plan.Insert) error {
	j, err := p.newInsertJob(inserts)
	if err != nil {
		return err
	}
	mode := j.compiler.Mode
	switch {
	case !mode.Resumable && p.alreadyDone():
		return nil
	case p.pretend != nil:
		if mode.Resumable {
			p.pipelines[p.at] = j
		}
		return nil
	case mode.Resumable:
		rehearsed := p.pipelines[p.at]
		if rehearsed == nil || len(rehearsed.Sources) != len(j.Sources) {
			return fmt.Errorf("the tables have changed since the script was checked; run it again")
		}
		j.Protocol = rehearsed.Protocol
		for i, source := range j.Sources {
			source.Consumer = rehearsed.Sources[i].Consumer
		}
	}
	if err := j.createTables(p.ctx); err != nil {
		return err
	}
	ctx, stop, watch := p.ctx, p.stop, p.config.Watch
	run := func() error {
		if watch != nil {
			defer watch(&j.Progress)()
		}
		return j.runInsert(ctx, stop)
	}
	if !mode.Unbounded || p.settings.waitForInsert {
		return run()
	}
	p.background.Go(run)
	return nil
}

func (p *pass) newInsertJob(inserts []*plan.Insert) (*job, error) {
	roots := optimize(inserts)
	j, err := p.newJob(roots...)
	if err != nil {
		return nil, err
	}
	j.Interval = p.settings.interval
	j.compiler.Mode.Resumable = !j.compiler.Mode.Batch && len(j.Sources) > 0
	if j.rejects, err = p.rejectsHome(); err != nil {
		return nil, err
	}
	folder := p.settings.checkpointDir
	if folder == "" {
		folder = storage.Join(p.config.Home, "checkpoints")
	}
	if folder, err = storage.Absolute(folder); err != nil {
		return nil, fmt.Errorf("'execution.checkpointing.dir': %w", err)
	}
	j.Protocol.Store = checkpoint.Store{Storage: j.rejects.store, Folder: folder}

	for i, insert := range inserts {
		into, err := p.sinkFor(j, insert)
		if err != nil {
			return nil, diag.At(insert.Span, err)
		}
		policy := errorOptionsOf(insert.Options).policy
		if policy == "" {
			policy = p.settings.errorsPolicy
		}
		if err := j.add(roots[i], into, policy); err != nil {
			return nil, err
		}
		into.filters = append(into.filters, plan.Filters(insert))
	}
	for _, into := range j.sinks {
		// A digest, since a filter's literals may be as private as the records.
		slices.Sort(into.filters)
		into.Definition.Filter = fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", into.filters)))
	}
	return j, nil
}

// sinkFor returns the job's sink for the target of an INSERT, which it adds if need be.
func (p *pass) sinkFor(j *job, insert *plan.Insert) (*sink, error) {
	t, name := insert.Table, shortName(insert.Table.Path)
	switch i := slices.IndexFunc(j.sinks, func(s *sink) bool { return s.Name == name }); {
	case insert.Overwrite:
		return nil, fmt.Errorf("INSERT OVERWRITE is not supported")
	case isRejects(t):
		return nil, fmt.Errorf("%s cannot be written to", name)
	case i >= 0 && !maps.Equal(j.sinks[i].options.Values(), insert.Options.Values()):
		return nil, fmt.Errorf("the INSERTs of a statement set must give table %s the same hints", name)
	case i >= 0:
		return j.sinks[i], nil
	}
	added := j.addSink(name, nil)
	added.table, added.options = t, insert.Options
	var err error
	if isIceberg(t) {
		err = p.connectIceberg(j, added, insert.Span)
	} else {
		added.Sink.Sink, added.takesChanges, err = p.newConnectorSink(insert)
	}
	added.publish = errorOptionsOf(insert.Options).publish
	return added, err
}

// connectIceberg makes s write to its Iceberg table, once it has checked that the rows fit.
func (p *pass) connectIceberg(j *job, s *sink, span diag.Span) error {
	target, err := p.openIceberg(span, s.table, s.options)
	if err != nil {
		return err
	}
	var definition lake.Definition
	if target.settings == nil {
		stored, err := p.loadStored(s.table.Path)
		if stored == nil {
			return fmt.Errorf("load table %s: %w", s.Name, cmp.Or(err, lake.ErrNoTable))
		}
		definition = stored.Definition
	} else if existing, err := target.load(p.ctx); err != nil {
		return err
	} else if existing != nil {
		definition = definitionOf(existing)
	} else if definition, err = target.settings.Define(s.table.Row(), s.table.PrimaryKey, partitionsOf(s.table)); err != nil {
		return diag.At(s.table.Span, err)
	} else {
		s.missing = &definition
	}
	writer := iceberg.NewSink(j.env, target.catalog, target.name, target.hints, s.table.Row())
	s.iceberg, s.Sink.Sink = &target, writer
	if len(s.table.PrimaryKey) > 0 {
		return iceberg.ErrKeyed
	}
	j.compiler.Stored[s.Sink] = iceberg.Constrain(s.table.Row(), definition.Schema.Fields())
	return writer.Check(definition.Schema, definition.Properties)
}

// createTables creates the tables that the job writes to and that are missing.
func (j *job) createTables(ctx context.Context) error {
	for _, s := range j.sinks {
		if s.iceberg == nil {
			continue
		}
		var t *lake.Table
		var err error
		if s.missing != nil {
			t, err = iceberg.LoadOrCreate(ctx, s.iceberg.catalog, s.iceberg.name, *s.missing)
		} else {
			t, err = s.iceberg.catalog.LoadTable(ctx, s.iceberg.name)
		}
		if err != nil {
			return fmt.Errorf("table %s: %w", s.Name, err)
		}
		if location, _ := storage.Absolute(t.Metadata.Location()); strings.HasPrefix(j.Protocol.Store.Folder+"/", location+"/") {
			return diag.Newf("the checkpoint folder is inside table %s, where any engine's clean-up would delete it", s.Name).
				Hintf("set 'execution.checkpointing.dir' to a folder outside the table")
		}
	}
	return j.attachRejects(ctx, true)
}

func (j *job) runInsert(ctx context.Context, stop <-chan struct{}) error {
	if id := j.Protocol.Pipeline; id != "" {
		j.Log = j.Log.With("pipeline", id)
		j.Log.Info("starting", "commit-every", j.Interval)
	}
	began := j.Clock.Now()
	if err := j.Run(ctx, stop); err != nil {
		return diag.At(j.span, err)
	}
	j.warnOfSkipped()
	j.Log.Info("finished", "records-read", j.Progress.Read.Load(), "rows-committed", j.Progress.Committed.Load(),
		"took", j.Clock.Now().Sub(began).Round(time.Millisecond))
	return nil
}
