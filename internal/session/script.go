package session

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/memory"
	"github.com/frazil-dev/frazil/internal/sql"
)

// A pass is one walk through a script: a rehearsal, or the real thing.
type pass struct {
	*Session
	*scope
	ctx  context.Context
	stop <-chan struct{}
	// pretend holds what a rehearsal has done to the catalogs. It is nil in the real pass.
	pretend *pretence
	// budget is shared by the jobs that run at once.
	budget *memory.Budget

	statements []sql.Statement
	at         int // the index of the current statement
	// resumesAt is the index of the last streaming job that has progress, or 0.
	resumesAt int
	// pipelines holds the streaming jobs that a rehearsal has planned, by their statements' indexes.
	pipelines map[int]*job
	// background runs the unbounded jobs.
	background *errgroup.Group
}

// Run runs scripts as one, and waits for their jobs. Closing stop ends the streaming jobs, which
// commit first, and skips the statements that are left. Ending ctx abandons everything.
func (s *Session) Run(ctx context.Context, stop <-chan struct{}, scripts ...*diag.Source) error {
	// A stop need not wait for a slow catalog while nothing has been written.
	planning, abandon := context.WithCancel(ctx)
	defer abandon()
	release := engine.OnStop(stop, abandon)
	p, err := s.plan(planning, scripts)
	release()
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		return nil
	} else if err != nil {
		return err
	}
	p.ctx = ctx

	// A job that fails stops the others in good order.
	stopped, fail := context.WithCancel(ctx)
	defer fail()
	go func() {
		select {
		case <-stop:
			fail()
		case <-stopped.Done():
		}
	}()
	background, failed := errgroup.WithContext(stopped)
	p.background = background
	p.stop = failed.Done()
	if err = p.walk(); err != nil {
		fail()
	}
	return errors.Join(p.background.Wait(), err)
}

// plan rehearses scripts, finds out which of their jobs resume, and returns the real pass.
func (s *Session) plan(ctx context.Context, scripts []*diag.Source) (*pass, error) {
	rehearsal, err := s.rehearse(ctx, scripts)
	if err != nil {
		return nil, err
	}
	for at, job := range rehearsal.pipelines {
		resumes, err := checkpoint.HasProgress(ctx, job.Checkpoints())
		if err != nil {
			return nil, diag.At(job.span, err)
		}
		if resumes {
			rehearsal.resumesAt = max(rehearsal.resumesAt, at)
		}
	}
	p := &pass{Session: s, scope: &s.scope, ctx: ctx, statements: rehearsal.statements,
		resumesAt: rehearsal.resumesAt, pipelines: rehearsal.pipelines}
	if p.resumesAt > 0 {
		// With the DROPs skipped, later statements meet other tables than they did.
		if err := p.rehearsal().walk(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Reset forgets the progress of the scripts' pipelines, and returns those that had any.
func (s *Session) Reset(ctx context.Context, scripts ...*diag.Source) (reset []string, err error) {
	rehearsal, err := s.rehearse(ctx, scripts)
	if err != nil {
		return nil, err
	}
	for at := range rehearsal.statements {
		job := rehearsal.pipelines[at]
		if job == nil {
			continue
		}
		if err := job.attachRejects(ctx, false); err != nil {
			return reset, err
		}
		had, err := checkpoint.Reset(ctx, job.Checkpoints())
		if err != nil {
			return reset, fmt.Errorf("reset pipeline %s: %w", job.Protocol.Pipeline, err)
		}
		if had {
			reset = append(reset, job.Protocol.Pipeline)
		}
	}
	return reset, nil
}

// rehearse parses and checks scripts as if none of their jobs had progress.
func (s *Session) rehearse(ctx context.Context, scripts []*diag.Source) (*pass, error) {
	p := (&pass{Session: s, scope: &s.scope, ctx: ctx}).rehearsal()
	for _, script := range scripts {
		statements, err := sql.Parse(script)
		if err != nil {
			return nil, err
		}
		p.statements = append(p.statements, statements...)
	}
	if err := p.walk(); err != nil {
		return nil, err
	}
	checkpoints := map[*job]string{}
	for _, j := range p.pipelines {
		checkpoints[j] = j.Protocol.Store.Folder
	}
	identify(p.pipelines)
	for j, folder := range checkpoints {
		if s.interactive() && j.Protocol.Pipeline == j.name {
			if err := shareName(ctx, j, folder); err != nil {
				return nil, diag.At(j.span, err)
			}
		}
	}
	return p, nil
}

// rehearsal returns a pass over the same statements that changes nothing.
func (p *pass) rehearsal() *pass {
	copied := p.clone()
	return &pass{Session: p.Session, scope: &copied, ctx: p.ctx, pretend: newPretence(),
		statements: p.statements, resumesAt: p.resumesAt, pipelines: map[int]*job{}}
}

func (p *pass) walk() error {
	for p.at = range p.statements {
		select {
		case <-p.stop:
			return nil
		default:
		}
		if err := p.step(); err != nil {
			return diag.At(p.statements[p.at].Pos(), err)
		}
	}
	return nil
}

// alreadyDone reports whether the current statement, a DROP or a batch INSERT, ran before a job
// that now resumes.
func (p *pass) alreadyDone() bool {
	done := p.at < p.resumesAt
	if done && p.pretend == nil {
		p.config.Log.Info("not repeating a statement that comes before a pipeline that resumes",
			"at", p.statements[p.at].Pos().String())
	}
	return done
}

func (p *pass) execute(statement sql.Statement) error {
	switch s := statement.(type) {
	case *sql.Set:
		return p.set(s)
	case *sql.Reset:
		return p.reset(s)
	case *sql.CreateCatalog:
		return p.createCatalog(s)
	case *sql.CreateDatabase:
		return p.createDatabase(s)
	case *sql.Use:
		return p.use(s)
	case *sql.CreateTable:
		return p.createTable(s)
	case *sql.CreateView:
		return p.createView(s)
	case *sql.AlterTable:
		return p.alterTable(s)
	case *sql.AlterView:
		return p.alterView(s)
	case *sql.ShowJobs:
		return p.showJobs()
	case *sql.StopJob:
		return p.stopJob(s)
	case *sql.Drop:
		return p.drop(s)
	case *sql.Show:
		return p.show(s)
	case *sql.ShowCreate:
		return p.showCreate(s)
	case *sql.Describe:
		return p.describe(s)
	case *sql.Explain:
		return p.explain(s)
	case *sql.Insert:
		return p.insert(s)
	case *sql.StatementSet:
		return p.insert(s.Inserts...)
	case sql.Query:
		return p.query(s)
	default:
		return errors.New("this statement is not supported")
	}
}
