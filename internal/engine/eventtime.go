package engine

import (
	"math"
	"slices"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/vec"
)

// splitTime is how far event time has got in one split.
type splitTime struct {
	watermark int64
	// last is set once this run gets no more of the split, and endless if a later run may.
	last, endless bool
}

func (f *feed) timeOf(split connector.Split) splitTime {
	if t, ok := f.times[split]; ok {
		return t
	}
	return splitTime{watermark: op.NoWatermark}
}

// publishedWatermark returns the lowest watermark of the splits that may ever have more records.
// When none may, it is the highest that any reached: the end of the input is not a time.
func (f *feed) publishedWatermark() int64 {
	lowestOpen, highest := int64(math.MaxInt64), int64(op.NoWatermark)
	for split := range f.positions.Splits {
		t := f.timeOf(split)
		if highest = max(highest, t.watermark); !t.last || t.endless {
			lowestOpen = min(lowestOpen, t.watermark)
		}
	}
	return min(lowestOpen, highest)
}

// watermark returns the lowest watermark of the splits that this run still reads, other than own.
// With no own split, it stops as publishedWatermark does at the highest that any has reached.
func (f *feed) watermark(own *connector.Split) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	lowestOpen, highest := int64(math.MaxInt64), int64(op.NoWatermark)
	for split := range f.positions.Splits {
		t := f.timeOf(split)
		if highest = max(highest, t.watermark); !t.last && (own == nil || split != *own) {
			lowestOpen = min(lowestOpen, t.watermark)
		}
	}
	if own != nil {
		return lowestOpen
	}
	return min(lowestOpen, highest)
}

// connectTime finds the feeds whose watermarks each timed gather follows.
func (r *run) connectTime() {
	for _, f := range r.feeds {
		for _, branch := range f.Branches {
			for gather := branch.Into.Gather; gather != nil; gather = gather.Into.Gather {
				if live := r.gathers[gather]; gather.Timed && !slices.Contains(live.feeds, f) {
					live.feeds, f.timed = append(live.feeds, f), true
				}
			}
		}
	}
}

// watermark returns the lowest watermark of the gather's feeds, leaving out one split of one of them.
func (g *liveGather) watermark(without *feed, split connector.Split) int64 {
	lowest := int64(math.MaxInt64)
	for _, f := range g.feeds {
		if f == without {
			lowest = min(lowest, f.watermark(&split))
		} else {
			lowest = min(lowest, f.watermark(nil))
		}
	}
	return lowest
}

// stamp returns b with the watermark as each row arrived. It advances record by record, so that the
// size of chunks never decides which rows are late. The worker must be in its turn.
func (w *worker) stamp(b *vec.Batch, gather *liveGather) *vec.Batch {
	f, split := w.claim.feed, w.chunk.Split
	others, before := gather.watermark(f, split), w.timers[f].Before(w.chunk.Records.Len())
	f.mu.Lock()
	own := f.timeOf(split).watermark
	f.mu.Unlock()

	watermarks := slices.Grow(w.stamped.Watermarks[:0], b.Len)[:b.Len]
	for _, row := range b.Rows() {
		watermarks[row] = min(others, max(own, before[b.Origin(row)]))
	}
	w.stamped = *b
	w.stamped.Watermarks = watermarks
	return &w.stamped
}

// advanceTime gives each timed gather its watermark. The caller holds serial.
func (r *run) advanceTime() error {
	for _, gather := range r.Gathers {
		if live := r.gathers[gather]; gather.Timed {
			if err := op.AdvanceChain(live.chain, live.watermark(nil, connector.Split{})); err != nil {
				return err
			}
		}
	}
	return nil
}
