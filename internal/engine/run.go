package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/op"
)

// ErrInterrupted is returned by a job that commits only at its end, if it is stopped before then.
var ErrInterrupted = errors.New("stopped before the end of its input; nothing was committed")

// A run is the state of a running job.
type run struct {
	*Job
	ctx  context.Context
	fail context.CancelCauseFunc

	pipeline *checkpoint.Pipeline
	feeds    []*feed
	outputs  map[*Sink]*output
	idle     chan *worker

	// serial is held by whoever runs a Gather or an ordered sink.
	serial       sync.Mutex
	serialWorker int // the worker that holds it, or held it last
	gathers      map[*Gather]*liveGather
	// wanted counts the branches that still need input.
	wanted atomic.Int64
	// pause ends the current step.
	pause context.CancelFunc
}

// Run runs the job to the end of its input, or until stop is closed; a job that keeps progress then
// commits what it has read. Ending ctx abandons the job as a crash would.
func (j *Job) Run(ctx context.Context, stop <-chan struct{}) (err error) {
	r := &run{Job: j, outputs: map[*Sink]*output{}, gathers: map[*Gather]*liveGather{}}
	r.ctx, r.fail = context.WithCancelCause(ctx)
	defer func() {
		r.fail(err)
		err = errors.Join(err, r.close())
	}()
	defer diag.Recover(&err)

	// Nothing has been read yet, so a stop need not wait for a slow service.
	release := OnStop(stop, func() { r.fail(ErrInterrupted) })
	err = r.open()
	release()
	if cause := context.Cause(r.ctx); errors.Is(cause, ErrInterrupted) {
		return r.interrupted()
	} else if err != nil {
		return err
	}
	j.Progress.Started.Store(true)
	return r.steps(stop)
}

// OnStop calls f if stop is closed. Once release has returned, f has either run or never will.
func OnStop(stop <-chan struct{}, f func()) (release func()) {
	released := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		select {
		case <-stop:
			f()
		case <-released:
		}
	})
	return func() {
		close(released)
		watching.Wait()
	}
}

func (r *run) keepsProgress() bool { return r.Protocol.Pipeline != "" }

func (r *run) interrupted() error {
	if r.keepsProgress() {
		return nil
	}
	return ErrInterrupted
}

func (r *run) open() (err error) {
	for _, source := range r.Sources {
		f, err := newFeed(source)
		if err != nil {
			return err
		}
		r.feeds = append(r.feeds, f)
	}
	if r.pipeline, err = checkpoint.Recover(r.ctx, r.Checkpoints(), sourceProbe(r.feeds)); err != nil {
		return err
	}
	for _, f := range r.feeds {
		if err := f.open(r.ctx, r.pipeline, r.Workers); err != nil {
			return err
		}
		if r.pipeline.Resumed {
			r.Log.Info("resuming", "source", f.Name, "from", describePositions(r.pipeline.From[f.Name]))
		}
	}
	slot := 0
	for _, sink := range r.Sinks {
		out := newOutput(r, sink, &slot)
		r.outputs[sink] = out
		for _, target := range out.targets() {
			if err := target.Open(r.ctx); err != nil {
				return fmt.Errorf("table %s: %w", sink.Name, err)
			}
		}
	}
	for i := len(r.Gathers) - 1; i >= 0; i-- {
		gather := r.Gathers[i]
		r.gathers[gather] = &liveGather{chain: op.Chain(gather.Chain, gatherEnd{r, gather.Into})}
	}
	for _, f := range r.feeds {
		f.connect(r)
	}
	r.connectTime()
	r.idle = make(chan *worker, r.Workers)
	for i := range r.Workers {
		r.idle <- newWorker(r, i)
	}
	return nil
}

func (r *run) close() (err error) {
	for _, f := range r.feeds {
		err = errors.Join(err, f.source.Close())
	}
	for _, out := range r.outputs {
		for _, target := range out.targets() {
			err = errors.Join(err, target.Close())
		}
	}
	return err
}

// steps runs step after step. At most one checkpoint is in flight: while it is, the step goes on.
func (r *run) steps(stop <-chan struct{}) error {
	ticks, stopTicking := r.Clock.Tick(r.Interval)
	defer stopTicking()
	committed := make(chan struct{})
	close(committed)
	defer func() { <-committed }()

	for {
		ended, stopped := r.step(ticks, committed, stop)
		if err := context.Cause(r.ctx); err != nil {
			return err
		}
		for _, gather := range r.Gathers {
			if err := ignoreSatisfied(op.FlushChain(r.gathers[gather].chain, ended)); err != nil {
				return err
			}
		}
		switch {
		case ended || stopped && r.keepsProgress():
			<-committed
			if err := context.Cause(r.ctx); err != nil {
				return err
			}
			return r.capture(true)()
		case stopped:
			return ErrInterrupted
		case r.keepsProgress():
			commit, done := r.capture(false), make(chan struct{})
			committed = done
			go func() {
				defer close(done)
				if err := commit(); err != nil {
					r.fail(err)
				}
			}()
		}
	}
}

// step runs the workers until the next checkpoint is due, and reports whether the input ended or
// the job was stopped instead.
func (r *run) step(ticks <-chan time.Time, committed, stop <-chan struct{}) (ended, stopped bool) {
	var ctx context.Context
	ctx, r.pause = context.WithCancel(r.ctx)
	paused := make(chan struct{})
	var working sync.WaitGroup
	for _, f := range r.feeds {
		for _, reader := range f.readers {
			working.Go(func() { f.pull(ctx, reader, r.idle) })
		}
	}
	go func() {
		working.Wait()
		close(paused)
	}()

	var due <-chan struct{}
	for waiting := true; waiting; {
		waiting = false
		select {
		case <-ticks:
			waiting, due = true, committed
		case <-due:
		case <-stop:
			stopped = true
		case <-paused:
		}
	}
	r.pause()
	<-paused
	return r.wanted.Load() == 0 || !slices.ContainsFunc(r.feeds, func(f *feed) bool { return !f.ended }), stopped
}
