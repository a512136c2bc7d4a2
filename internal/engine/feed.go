package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/diag"
)

// A feed is a running Source.
type feed struct {
	*Source
	source connector.Source
	// timed is set if an operator follows the feed's watermark.
	timed   bool
	routes  []*route
	readers []connector.Reader // one for each worker
	turns   turnstile

	// claiming is held from a Claim until the chunk has a worker, so that workers go to chunks in order.
	claiming sync.Mutex
	claimed  int64
	ended    bool

	mu        sync.Mutex
	positions connector.Positions
	times     map[connector.Split]splitTime

	acknowledged connector.Positions
}

// A claim is a chunk that is yet to be decoded, or the error that took its place.
type claim struct {
	feed   *feed
	reader connector.Reader
	turn   int64
	err    error
}

func newFeed(source *Source) (*feed, error) {
	opened, err := source.New()
	f := &feed{Source: source, source: opened, times: map[connector.Split]splitTime{}}
	f.turns.init()
	return f, err
}

func (f *feed) open(ctx context.Context, pipeline *checkpoint.Pipeline, workers int) error {
	positions, err := f.source.Open(ctx, pipeline.From[f.Name].Clone())
	f.positions = positions.Clone()
	for _, w := range pipeline.Watermarks {
		if w.Source == f.Name {
			f.times[connector.Split{Stream: w.Stream, Partition: w.Partition}] = splitTime{watermark: w.Millis}
		}
	}
	for i := 0; i < workers && err == nil; i++ {
		f.readers = append(f.readers, f.source.NewReader())
	}
	return f.explain(err)
}

// explain names the source in one of its errors.
func (f *feed) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, connector.ErrPositionLost):
		return checkpoint.ExplainLost(f.Name, err)
	default:
		return fmt.Errorf("source %s: %w", f.Name, err)
	}
}

// pull claims chunks with one reader and processes each, until the source or ctx ends. Every
// chunk that it claims is done when it returns. Sources share the workers, and one that waits for
// records holds none.
func (f *feed) pull(ctx context.Context, reader connector.Reader, idle chan *worker) {
	for w := f.claim(ctx, reader, idle); w != nil; w = f.claim(ctx, reader, idle) {
		w.work()
		idle <- w
	}
}

// claim returns a worker that holds the next chunk, or nil if there is none for this step.
func (f *feed) claim(ctx context.Context, reader connector.Reader, idle chan *worker) *worker {
	f.claiming.Lock()
	defer f.claiming.Unlock()
	if f.ended || ctx.Err() != nil {
		return nil
	}
	err := func() (err error) {
		defer diag.Recover(&err)
		return reader.Claim(ctx)
	}()
	if err != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	if f.ended = err != nil; errors.Is(err, io.EOF) {
		return nil
	}
	w := <-idle
	w.claim = claim{f, reader, f.claimed, err}
	f.claimed++
	return w
}

// advance records that a chunk is done.
func (f *feed) advance(chunk *connector.Chunk, watermark int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.positions.Advance(chunk.Split, chunk.StreamID, chunk.Next)
	t := f.timeOf(chunk.Split)
	f.times[chunk.Split] = splitTime{max(t.watermark, watermark), t.last || chunk.Last, chunk.Endless}
}

// sourceProbe implements checkpoint.Sources.
type sourceProbe []*feed

func (p sourceProbe) named(name string) *feed {
	return p[slices.IndexFunc(p, func(f *feed) bool { return f.Name == name })]
}

func (p sourceProbe) Start(ctx context.Context, name string) (connector.Positions, error) {
	f := p.named(name)
	positions, err := f.source.Start(ctx)
	return positions, f.explain(err)
}

func (p sourceProbe) Check(ctx context.Context, name string, from connector.Positions) error {
	f := p.named(name)
	probe, err := f.New()
	if err != nil {
		return err
	}
	_, err = probe.Open(ctx, from.Clone())
	return f.explain(errors.Join(err, probe.Close()))
}

// describePositions spells the first few positions for a log line.
func describePositions(positions connector.Positions) string {
	const shown = 8
	var splits []connector.Split
	for split := range positions.Splits {
		splits = append(splits, split)
	}
	slices.SortFunc(splits, func(a, b connector.Split) int {
		return cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Partition, b.Partition))
	})
	var parts []string
	for _, split := range splits[:min(shown, len(splits))] {
		offset, _ := positions.Offset(split)
		parts = append(parts, fmt.Sprintf("%s[%d]@%d", split.Stream, split.Partition, offset))
	}
	if len(splits) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(splits)-shown))
	}
	return cmp.Or(strings.Join(parts, " "), "the start")
}
