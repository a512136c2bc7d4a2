package engine

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/vec"
)

// An output is a running Sink.
type output struct {
	*Sink
	run     *run
	ordered bool
	// slot is the sink's index in the checkpoint protocol; its rejects have the one before.
	slot int
	// held and rejectsHeld say which records the two had before this run.
	held, rejectsHeld checkpoint.Positions

	mu         sync.Mutex
	counts     connector.Counts
	lastWarned time.Time
}

func newOutput(r *run, sink *Sink, slot *int) *output {
	out := &output{Sink: sink, run: r, ordered: sink.Sink.Ordered()}
	if sink.Rejects != nil {
		out.rejectsHeld = r.pipeline.Held(*slot)
		*slot++
	}
	out.slot, out.held = *slot, r.pipeline.Held(*slot)
	*slot++
	return out
}

// targets returns the connector sinks, in the order of Job.Checkpoints.
func (o *output) targets() []connector.Sink {
	if o.Rejects == nil {
		return []connector.Sink{o.Sink.Sink}
	}
	return []connector.Sink{o.Rejects, o.Sink.Sink}
}

func (o *output) write(worker int, b *vec.Batch) error {
	if b.Count() == 0 {
		return nil
	}
	o.run.Progress.Written.Add(int64(b.Count()))
	if err := o.Sink.Sink.Write(worker, b); err != nil {
		return fmt.Errorf("write to %s: %w", o.Name, err)
	}
	return nil
}

func (o *output) count(more connector.Counts) {
	o.run.Progress.Rejected.Add(more.Rejected)
	o.run.Progress.Ignored.Add(more.Ignored)
	o.run.Progress.Late.Add(more.Late)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.counts.Rejected += more.Rejected
	o.counts.Ignored += more.Ignored
	o.counts.Late += more.Late
}

func (o *output) takeCounts() connector.Counts {
	counts := o.counts
	o.counts = connector.Counts{}
	return counts
}

// A route is all the branches from one source to one sink. A record is bad once for each route.
type route struct {
	out      *output
	policy   Policy
	branches []*liveBranch
	streak   streak
}

type liveBranch struct {
	Branch
	satisfied atomic.Bool
}

// connect groups the feed's branches into routes.
func (f *feed) connect(r *run) {
	for _, branch := range f.Branches {
		out := r.outputs[branch.Into.Sink]
		i := slices.IndexFunc(f.routes, func(rt *route) bool { return rt.out == out })
		if i < 0 {
			i, f.routes = len(f.routes), append(f.routes, &route{out: out, policy: branch.Policy})
		}
		f.routes[i].branches = append(f.routes[i].branches, &liveBranch{Branch: branch})
		r.wanted.Add(1)
	}
}

// deliver sends rows to an outlet. If that is a Gather or is ordered, the caller has it to itself.
func (r *run) deliver(into Outlet, worker int, b *vec.Batch) error {
	if into.Gather != nil {
		return r.gathers[into.Gather].chain.Emit(b)
	}
	return r.outputs[into.Sink].write(worker, b)
}

// A liveGather is a running Gather.
type liveGather struct {
	chain op.Emitter
	// feeds are those whose watermarks it follows.
	feeds []*feed
}

// gatherEnd ends a Gather's chain, where rows no longer belong to a source record.
type gatherEnd struct {
	run  *run
	into Outlet
}

func (g gatherEnd) Emit(b *vec.Batch) error { return g.run.deliver(g.into, g.run.serialWorker, b) }

func (g gatherEnd) Late(rows int) {
	g.run.outputs[g.into.Sink].count(connector.Counts{Late: int64(rows)})
}

func (g gatherEnd) Fail(_ *vec.Batch, faults []vec.RowError) error { return faults[0].Err }
