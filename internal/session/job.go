package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/compile"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// queryStep is how often a query over an unbounded source shows a running count.
const queryStep = 250 * time.Millisecond

// A job is an engine job with what the session knows about it.
type job struct {
	*engine.Job
	span     diag.Span
	env      connector.Env
	compiler compile.Compiler
	subjects map[*plan.Scan]string
	// consumers holds the name of each source that acknowledges.
	consumers map[*engine.Source]string
	sinks     []*sink
	rejects   rejectsHome
	// name is the pipeline.name in force.
	name string
}

// newJob returns a job with the sources of some optimised plans, and no sinks yet.
func (p *pass) newJob(plans ...plan.Node) (*job, error) {
	j := &job{
		Job: &engine.Job{
			Workers: p.settings.workers, Interval: queryStep, Clock: p.config.Clock, Log: p.config.Log,
			Protocol: checkpoint.Config{AfterRollback: p.settings.afterRollback, RetryDelay: p.config.RetryDelay},
		},
		span: p.statements[p.at].Pos(), env: p.env(), subjects: map[*plan.Scan]string{}, name: p.settings.pipelineName,
		consumers: map[*engine.Source]string{},
	}
	j.compiler = compile.Compiler{Job: j.Job, Sources: map[*plan.Scan]*engine.Source{}, Stored: map[*engine.Sink]types.Type{}}
	mode := &j.compiler.Mode
	for _, scan := range compile.Scans(plans...) {
		source, bounded, err := p.addSource(j, scan)
		if err != nil {
			return nil, diag.At(scan.Span, err)
		}
		if !bounded && p.settings.mode == batchMode {
			return nil, diag.Errorf(scan.Span, "table %s is unbounded, so it cannot be read in batch mode", source.Name).
				Hintf("give it an end, as with 'scan.bounded.mode', or SET 'execution.runtime-mode' = 'streaming'")
		}
		mode.Unbounded = mode.Unbounded || !bounded
	}
	mode.Batch = p.settings.mode != streamingMode && !mode.Unbounded
	mode.DropNulls = p.settings.dropNulls
	return j, nil
}

func (p *pass) addSource(j *job, scan *plan.Scan) (source *engine.Source, bounded bool, err error) {
	source = &engine.Source{Name: shortName(scan.Table.Path)}
	// Hints can make two reads of one table.
	for n := 2; slices.ContainsFunc(j.Sources, func(s *engine.Source) bool { return s.Name == source.Name }); n++ {
		source.Name = fmt.Sprintf("%s#%d", shortName(scan.Table.Path), n)
	}
	if source.New, err = p.sourceMaker(j, scan); err != nil {
		return nil, false, err
	}
	if scan.Watermark != nil && p.settings.mode != batchMode {
		source.NewEventTimer = func() *op.EventTimer {
			return op.NewEventTimer(scan.Table.Watermark.Column, scan.Rowtime, scan.Watermark)
		}
	}
	probe, err := source.New()
	if err != nil {
		return nil, false, err
	}
	j.Sources, j.compiler.Sources[scan], j.subjects[scan] = append(j.Sources, source), source, probe.Subject()
	if upstream, ok := probe.(connector.Acknowledger); ok {
		j.consumers[source] = upstream.Consumer()
	}
	return source, probe.Bounded(), probe.Close()
}

// add compiles a plan into a sink of the job. policy is errors.policy, short of a source's own.
func (j *job) add(root plan.Node, into *sink, policy string) error {
	for _, scan := range compile.Scans(root) {
		into.Definition.Sources[j.compiler.Sources[scan].Name] = j.subjects[scan]
	}
	j.compiler.Policy = func(scan *plan.Scan, _ *engine.Sink) engine.Policy {
		switch chosen := cmp.Or(errorOptionsOf(scan.Options).policy, policy); {
		case scan.Changes && chosen == "":
			return engine.Fail // A change that was skipped would leave a wrong row.
		case chosen == policyReject:
			into.keepsRejects = true
			return engine.RejectAll
		case chosen == "" && j.compiler.Mode.Resumable:
			into.keepsRejects = true
			return engine.RejectSome
		default:
			return engine.Fail
		}
	}
	return j.compiler.Add(j.span, root, into.Sink, into.takesChanges)
}

func (p *pass) query(q sql.Query) error {
	root, err := p.planner().Query(q)
	if err != nil {
		return err
	}
	return p.runQuery(root)
}

func (p *pass) runQuery(root plan.Node) error {
	row := root.Type()
	root = plan.Optimize(root)[0]
	j, err := p.newJob(root)
	if err != nil {
		return err
	}
	mode := &j.compiler.Mode
	changes := p.config.Changelog || mode.Unbounded
	printer, err := p.config.Results(j.env, row, changes)
	if err != nil {
		return err
	}
	result := j.addSink("the result", printer)
	result.takesChanges = changes
	if err := j.add(root, result, p.settings.errorsPolicy); err != nil || p.pretend != nil {
		return err
	}
	err = j.Run(p.ctx, p.stop)
	j.warnOfSkipped()
	if errors.Is(err, engine.ErrInterrupted) {
		if mode.Unbounded {
			return nil
		}
		return errors.New("the query was stopped before its end")
	}
	return err
}

func (j *job) addSink(name string, target connector.Sink) *sink {
	added := &sink{Sink: &engine.Sink{Name: name, Sink: target,
		Definition: connector.Definition{Name: j.name, Sources: map[string]string{}}}}
	j.sinks, j.Sinks = append(j.sinks, added), append(j.Sinks, added.Sink)
	return added
}

func (j *job) warnOfSkipped() {
	if ignored := j.Progress.Ignored.Load(); ignored > 0 {
		j.Log.Warn("records were skipped or fields made NULL, as tombstones or under ignore-parse-errors", "count", ignored)
	}
	if late := j.Progress.Late.Load(); late > 0 {
		j.Log.Warn("late rows were left out of windows that had closed", "count", late)
	}
	if rejected := j.Progress.Rejected.Load(); rejected > 0 {
		j.Log.Warn("bad records were left out", "count", rejected)
	}
}
