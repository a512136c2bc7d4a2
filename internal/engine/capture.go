package engine

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/op"
)

// acknowledgeTimeout keeps an upstream that is down from holding back commits.
const acknowledgeTimeout = 5 * time.Second

// capture takes a checkpoint between two steps, and returns the slow part: making it durable,
// committing it, and acknowledging it upstream.
func (r *run) capture(final bool) func() error {
	capture := checkpoint.Capture{Positions: checkpoint.Positions{}, Final: final}
	for _, f := range r.feeds {
		capture.Positions[f.Name] = f.positions.Clone()
		for split, t := range f.times {
			if t.watermark != op.NoWatermark {
				capture.Watermarks = append(capture.Watermarks, checkpoint.SplitWatermark{
					Source: f.Name, Stream: split.Stream, Partition: split.Partition, Millis: t.watermark,
				})
			}
		}
	}
	var prepares []connector.Prepare
	for _, sink := range r.Sinks {
		out := r.outputs[sink]
		for _, target := range out.targets() {
			prepares = append(prepares, target.Seal())
			capture.Sinks = append(capture.Sinks, checkpoint.SinkCapture{})
		}
		taken := &capture.Sinks[out.slot]
		taken.Counts, taken.Watermark = out.takeCounts(), r.watermarkOf(sink)
	}
	written := r.Progress.Written.Load()

	return func() (err error) {
		defer diag.Recover(&err)
		preparing, ctx := errgroup.WithContext(r.ctx)
		for i, prepare := range prepares {
			preparing.Go(func() (err error) {
				defer diag.Recover(&err)
				capture.Sinks[i].Pending, err = prepare(ctx)
				return err
			})
		}
		if err := preparing.Wait(); err != nil {
			return fmt.Errorf("finish writing: %w", err)
		}
		if err := r.pipeline.Checkpoint(r.ctx, capture); err != nil {
			return err
		}
		r.Progress.Committed.Store(written)
		if r.keepsProgress() {
			r.acknowledge()
		}
		return nil
	}
}

func (r *run) acknowledge() {
	ctx, cancel := context.WithTimeout(r.ctx, acknowledgeTimeout)
	defer cancel()
	marks := r.pipeline.Acknowledged()
	for _, f := range r.feeds {
		upstream, ok := f.source.(connector.Acknowledger)
		done := f.Consumer.report(f.Source, marks[f.Name])
		if !ok || done.Equal(f.acknowledged) {
			continue
		}
		if err := upstream.Acknowledge(ctx, done); err != nil {
			r.Log.Warn("could not report progress upstream; the table is not affected", "source", f.Name, "cause", err)
		} else {
			f.acknowledged = done
		}
	}
}

// watermarkOf returns the lowest watermark among a sink's sources, or nil if one has none.
func (r *run) watermarkOf(sink *Sink) *int64 {
	var lowest *int64
	for _, f := range r.feeds {
		if _, reads := sink.Definition.Sources[f.Name]; !reads {
			continue
		}
		watermark := f.publishedWatermark()
		if watermark == op.NoWatermark {
			return nil
		}
		if lowest == nil || watermark < *lowest {
			lowest = &watermark
		}
	}
	return lowest
}
