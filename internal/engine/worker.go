package engine

import (
	"errors"
	"sort"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/vec"
)

// A worker processes one chunk at a time.
type worker struct {
	*run
	number int
	chains map[*liveBranch]op.Emitter
	timers map[*feed]*op.EventTimer

	claim   claim
	chunk   *connector.Chunk
	stamped vec.Batch
	inTurn  bool // whether every earlier chunk of the claim's source is known to be done
	last    bool // whether the claim gave the last rows that the job needs
	// faults lists the bad records of the current chunk and route, by index.
	faults     []vec.RowError
	rejectRows *vec.Batch
}

func newWorker(r *run, number int) *worker {
	w := &worker{run: r, number: number, rejectRows: vec.NewBatch(RejectRow),
		chains: map[*liveBranch]op.Emitter{}, timers: map[*feed]*op.EventTimer{}}
	for _, f := range r.feeds {
		if f.NewEventTimer != nil {
			w.timers[f] = f.NewEventTimer()
		}
		for _, rt := range f.routes {
			for _, branch := range rt.branches {
				serial := branch.Into.Gather != nil || rt.out.ordered
				w.chains[branch] = op.Chain(branch.NewChain(), branchEnd{w, branch.Into, serial})
			}
		}
	}
	return w
}

// work processes the worker's claim. An error ends the job.
func (w *worker) work() {
	w.inTurn, w.last = false, false
	if err := w.process(); err != nil {
		// The earliest fault is the one to report, and one past a satisfied LIMIT is none.
		if w.awaitTurn(); w.last || w.wanted.Load() > 0 {
			w.fail(err)
		}
	}
	w.claim.feed.turns.pass(w.claim.turn)
}

func (w *worker) awaitTurn() {
	if !w.inTurn {
		w.claim.feed.turns.await(w.claim.turn)
		w.inTurn = true
	}
}

func (w *worker) process() (err error) {
	defer diag.Recover(&err)
	f := w.claim.feed
	if w.claim.err != nil {
		return f.explain(w.claim.err)
	}
	chunk, err := w.claim.reader.Decode()
	if err != nil {
		return f.explain(err)
	}
	w.chunk = chunk
	w.Progress.Read.Add(int64(chunk.Records.Len()))

	rows, watermark, untimed := chunk.Rows, int64(op.NoWatermark), []vec.RowError(nil)
	if timer := w.timers[f]; timer != nil && rows.Count() > 0 {
		watermark, rows, untimed = timer.Observe(rows)
	}
	for _, rt := range f.routes {
		w.faults = append(w.faults[:0], chunk.Bad...)
		w.addFaults(chunk.Rows, untimed)
		if err := w.follow(rt, chunk, rows); err != nil {
			return err
		}
	}
	if !f.timed {
		f.advance(chunk, watermark)
		return nil
	}
	return w.serially(func() error {
		f.advance(chunk, watermark)
		return ignoreSatisfied(w.advanceTime())
	})
}

// serially runs f in the chunk's turn, while no other worker runs a Gather or an ordered sink.
func (w *worker) serially(f func() error) error {
	w.awaitTurn()
	w.serial.Lock()
	defer w.serial.Unlock()
	if err := w.ctx.Err(); err != nil {
		return err
	}
	w.serialWorker = w.number
	return f()
}

// ignoreSatisfied is for output that no branch's rows have caused, and so no branch can be stopped for.
func ignoreSatisfied(err error) error {
	if errors.Is(err, op.ErrSatisfied) {
		return nil
	}
	return err
}

// follow pushes down a route those of a chunk's rows that its sink does not have yet.
func (w *worker) follow(rt *route, chunk *connector.Chunk, rows *vec.Batch) error {
	first := firstNew(chunk, rt.out.held[w.claim.feed.Name])
	if first > 0 {
		if int(first) == chunk.Records.Len() {
			return nil
		}
		rest, selected := *rows, rows.Rows()
		rest.Selection = selected[sort.Search(len(selected), func(i int) bool { return rows.Origin(selected[i]) >= first }):]
		rows = &rest
	}
	for _, branch := range rt.branches {
		if branch.satisfied.Load() {
			continue
		}
		switch err := w.chains[branch].Emit(rows); {
		case !errors.Is(err, op.ErrSatisfied):
			if err != nil {
				return err
			}
		case !branch.satisfied.Swap(true) && w.wanted.Add(-1) == 0:
			w.last = true
			w.pause()
		}
	}
	return w.settleFaults(rt, chunk, first)
}

// firstNew returns the index of a chunk's first record at or past the held position.
func firstNew(chunk *connector.Chunk, held connector.Positions) int32 {
	offset, ok := held.Offset(chunk.Split)
	records := chunk.Records
	if !ok || records.Len() == 0 || records.Offset(0) >= offset {
		return 0
	}
	return int32(sort.Search(records.Len(), func(i int) bool { return records.Offset(i) >= offset }))
}

func (w *worker) addFaults(b *vec.Batch, faults []vec.RowError) {
	for _, fault := range faults {
		w.faults = append(w.faults, vec.RowError{Row: b.Origin(fault.Row), Err: fault.Err})
	}
}

// branchEnd ends one worker's chain for a branch.
type branchEnd struct {
	w      *worker
	into   Outlet
	serial bool
}

func (e branchEnd) Emit(b *vec.Batch) error {
	if !e.serial {
		return e.w.deliver(e.into, e.w.number, b)
	}
	return e.w.serially(func() error {
		if gather := e.into.Gather; gather != nil && gather.Timed && b.Count() > 0 {
			b = e.w.stamp(b, e.w.gathers[gather])
		}
		return e.w.deliver(e.into, e.w.number, b)
	})
}

// Late is never called: a branch has no operator that waits for a watermark.
func (branchEnd) Late(int) {}

func (e branchEnd) Fail(b *vec.Batch, faults []vec.RowError) error {
	e.w.addFaults(b, faults)
	return nil
}
