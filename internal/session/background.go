package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/internal/storage"
)

// startPoll is how often a statement looks to see whether its job has started.
const startPoll = 10 * time.Millisecond

var errNotInteractive = errors.New("jobs are listed and stopped only in the shell; a signal stops those of a script")

// A backgroundJob is an unbounded INSERT that outlives the Run that started it.
type backgroundJob struct {
	id, name string
	began    time.Time
	progress atomic.Pointer[engine.Progress]
	// stop makes the job commit and end, and abandon ends it at once.
	stop, abandon context.CancelFunc
	// done is closed once err is set.
	done chan struct{}
	err  error
}

func (j *backgroundJob) running() bool {
	select {
	case <-j.done:
		return false
	default:
		return true
	}
}

func (j *backgroundJob) started() bool {
	progress := j.progress.Load()
	return progress != nil && progress.Started.Load()
}

// finish stops the job and waits for it. Ending ctx abandons it.
func (j *backgroundJob) finish(ctx context.Context) {
	defer context.AfterFunc(ctx, j.abandon)()
	j.stop()
	<-j.done
}

func (s *Session) interactive() bool { return s.config.JobFailed != nil }

func (s *Session) jobNamed(id string) *backgroundJob {
	if i := slices.IndexFunc(s.jobs, func(j *backgroundJob) bool { return j.id == id }); i >= 0 {
		return s.jobs[i]
	}
	return nil
}

// StopJobs makes the background jobs commit and end, and reports whether all of them did so
// without failing. Ending ctx abandons them.
func (s *Session) StopJobs(ctx context.Context) (ok bool) {
	running := slices.DeleteFunc(slices.Clone(s.jobs), func(j *backgroundJob) bool { return !j.running() })
	for _, j := range running {
		j.stop()
	}
	ok = true
	for _, j := range running {
		j.finish(ctx)
		ok = ok && j.err == nil
	}
	return ok
}

// step runs the current statement. In an interactive session, an unbounded job is left running.
func (p *pass) step() (err error) {
	defer diag.Recover(&err)
	statement, pipeline := p.statements[p.at], p.pipelines[p.at]
	if p.pretend != nil || pipeline == nil || !p.interactive() {
		return p.execute(statement)
	}
	id := pipeline.Protocol.Pipeline
	if earlier := p.jobNamed(id); earlier != nil && earlier.running() {
		return diag.Newf("job %s is already running an INSERT between these tables", id).
			Hintf("STOP JOB %s first, or SET another 'pipeline.name' to run both", sql.QuoteString(id))
	}
	if !pipeline.compiler.Mode.Unbounded || p.settings.waitForInsert {
		return p.execute(statement)
	}
	return p.startJob(statement, &backgroundJob{id: id, name: cmp.Or(pipeline.name, "insert-into_"+pipeline.Sinks[0].Name)})
}

// startJob returns once the job's sources are open, so that a failure to start is the statement's.
func (p *pass) startJob(statement sql.Statement, j *backgroundJob) error {
	own := *p
	own.background = &errgroup.Group{}
	own.ctx, j.abandon = context.WithCancel(context.WithoutCancel(p.ctx))
	defer context.AfterFunc(p.ctx, j.abandon)()
	stopped, stop := context.WithCancel(own.ctx)
	own.stop, j.stop = stopped.Done(), stop
	j.began, j.done = p.config.Clock.Now(), make(chan struct{})

	watch := p.config.Watch
	p.config.Watch = func(progress *engine.Progress) func() {
		j.progress.Store(progress)
		return func() {}
	}
	err := own.execute(statement)
	p.config.Watch = watch

	failed := p.config.JobFailed
	go func() {
		defer j.abandon()
		defer close(j.done)
		if j.err = errors.Join(err, own.background.Wait()); j.err != nil && j.started() {
			failed(j.id, j.err)
		}
	}()
	for !j.started() && j.running() {
		select {
		case <-p.stop:
			j.finish(p.ctx)
		case <-time.After(startPoll):
		}
	}
	if !j.started() {
		return j.err
	}
	p.jobs = append(slices.DeleteFunc(p.jobs, func(earlier *backgroundJob) bool { return earlier.id == j.id }), j)
	if !j.running() {
		return nil
	}
	_, err = fmt.Fprintf(p.config.Stdout, "The job runs in the background; see SHOW JOBS. To commit and stop it:\n  STOP JOB %s;\n",
		sql.QuoteString(j.id))
	return err
}

func (p *pass) showJobs() error {
	if !p.interactive() {
		return errNotInteractive
	}
	var rows [][]any
	for _, j := range p.jobs {
		status, cause := "RUNNING", ""
		if !j.running() {
			if status = "FINISHED"; j.err != nil {
				status, cause = "FAILED", diag.HideKeys(j.err.Error())
			}
		}
		progress := j.progress.Load()
		rows = append(rows, []any{j.id, j.name, status, j.began.Format(time.DateTime),
			fmt.Sprint(progress.Read.Load()), fmt.Sprint(progress.Committed.Load()), cause})
	}
	return p.printRows([]string{"job id", "job name", "status", "start time", "read", "committed", "error"}, rows)
}

func (p *pass) stopJob(s *sql.StopJob) error {
	if !p.interactive() {
		return errNotInteractive
	}
	j := p.jobNamed(s.ID)
	switch {
	case j != nil && p.pretend == nil:
		j.finish(p.ctx)
	case j == nil && (p.pretend == nil || len(p.pipelines) == 0): // A rehearsal has yet to name its own jobs.
		return diag.Newf("there is no job %s", s.ID).Hintf("SHOW JOBS lists them")
	}
	return nil
}

// shareName settles the identity of a named job that was typed on its own. A script shows at once
// that several INSERTs share a pipeline.name; here only the checkpoints can. The job keeps the bare
// name, unless that belongs to other tables: then it is called what a script would call it.
func shareName(ctx context.Context, j *job, checkpoints string) error {
	id := j.name + "." + j.derivedID()
	store := checkpoint.Store{Storage: j.Protocol.Store.Storage, Folder: storage.Join(checkpoints, folderName(id))}
	own, err := store.Definitions(ctx)
	if err != nil {
		return err
	}
	bare, err := j.Protocol.Store.Definitions(ctx)
	continuesBare := len(bare) == 0
	for _, sink := range j.Sinks {
		for source := range sink.Definition.Sources {
			if _, ok := bare[sink.Name].Sources[source]; ok {
				continuesBare = true
			}
		}
	}
	if len(own) > 0 || !continuesBare {
		j.Protocol.Pipeline, j.Protocol.Store = id, store
	}
	return err
}
