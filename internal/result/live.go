package result

import (
	"container/list"
	"context"
	"fmt"
	"hash/maphash"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/rivo/uniseg"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

const (
	redrawEvery = 250 * time.Millisecond
	// keptRows bounds a live view's memory. Rows beyond the screen are kept to take deleted ones' places.
	keptRows = 2000
	// frameLines counts the rules, header and status of a frame, and the line of the next prompt.
	frameLines = 6
	// narrowestColumn is as far as a column shrinks to fit the screen.
	narrowestColumn = 6
)

// A Screen shows lines that can be replaced.
type Screen interface {
	Size() (width, height int)
	SetStatus(lines string)
}

// Live returns a sink that applies changes to a table on the screen, which shows the newest rows
// that fit. When the query ends, the table is written to env.Stdout.
func Live(env connector.Env, row types.Type, screen Screen) connector.Sink {
	return &liveView{out: env.Stdout, screen: screen, row: row, zone: env.Zone, places: map[uint64][]*list.Element{}}
}

type liveView struct {
	out     io.Writer
	screen  Screen
	row     types.Type
	zone    *value.TimeZone
	stop    context.CancelFunc
	drawing sync.WaitGroup

	mu sync.Mutex
	// rows holds *liveRow, oldest first, and places finds them by their digests.
	rows   list.List
	places map[uint64][]*list.Element
	// vacated is the row that a -U has just taken back. A +U takes its place.
	vacated        *list.Element
	count, changes int64
	hash           maphash.Hash
	cell           []byte
}

type liveRow struct {
	digest uint64
	cells  []string
}

func (v *liveView) Ordered() bool { return true }

func (v *liveView) Seal() connector.Prepare {
	return func(context.Context) ([]byte, error) { return nil, nil }
}

func (v *liveView) Open(ctx context.Context) error {
	ctx, v.stop = context.WithCancel(ctx)
	v.drawing.Go(func() {
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				v.screen.SetStatus(v.frame() + ". Ctrl-C stops the query.")
			}
		}
	})
	return nil
}

func (v *liveView) Close() error {
	if v.stop == nil {
		return nil
	}
	v.stop()
	v.stop = nil
	v.drawing.Wait()
	v.screen.SetStatus("")
	_, err := fmt.Fprintln(v.out, v.frame())
	return err
}

func (v *liveView) Write(_ int, b *vec.Batch) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, i := range b.Rows() {
		v.apply(b.Kind(i), v.read(b, int(i)))
	}
	return nil
}

func (v *liveView) read(b *vec.Batch, i int) *liveRow {
	row := &liveRow{cells: make([]string, len(b.Columns))}
	v.hash.Reset()
	for c, column := range b.Columns {
		v.cell = value.AppendDisplay(v.cell[:0], column, i, v.zone)
		maphash.WriteComparable(&v.hash, len(v.cell))
		_, _ = v.hash.Write(v.cell) // It never fails.
		// No character that takes room is longer than four bytes.
		row.cells[c] = string(v.cell[:min(len(v.cell), 4*(widestColumn+1))])
	}
	row.digest = v.hash.Sum64()
	return row
}

func (v *liveView) apply(kind vec.RowKind, row *liveRow) {
	v.changes++
	place := v.vacated
	if v.vacated = nil; place != nil && kind != vec.UpdateAfter {
		v.rows.Remove(place)
		place = nil
	}
	if kind == vec.UpdateBefore || kind == vec.Delete {
		v.count--
		v.vacated = v.take(row.digest)
		return
	}
	v.count++
	if place == nil {
		place = v.rows.PushBack(nil)
	}
	place.Value = row
	v.places[row.digest] = append(v.places[row.digest], place)
	if v.rows.Len() > keptRows {
		oldest := v.rows.Front()
		v.forget(oldest)
		v.rows.Remove(oldest)
	}
}

// take returns the place of a row and forgets it, or returns nil if the row is no longer kept.
func (v *liveView) take(digest uint64) *list.Element {
	places := v.places[digest]
	if len(places) == 0 {
		return nil
	}
	place := places[0]
	v.forget(place)
	return place
}

func (v *liveView) forget(place *list.Element) {
	digest := place.Value.(*liveRow).digest
	places := v.places[digest]
	// The first is nearly always the one, and dropping it copies nothing.
	places[slices.Index(places, place)] = places[0]
	if v.places[digest] = places[1:]; len(places) == 1 {
		delete(v.places, digest)
	}
}

// frame returns the table as it fits the screen, and a line about it.
func (v *liveView) frame() string {
	width, height := v.screen.Size()
	g := newGrid(v.row, v.zone)
	v.mu.Lock()
	for place := v.rows.Back(); place != nil && len(g.held) <= max(1, height-frameLines); place = place.Prev() {
		if place != v.vacated {
			g.held = append(g.held, slices.Clone(place.Value.(*liveRow).cells))
		}
	}
	count, changes := v.count, v.changes
	v.mu.Unlock()
	slices.Reverse(g.held[1:])
	shown := len(g.held) - 1
	fit(g.held, width-1)

	text := g.release(nil)
	if shown > 0 {
		text = g.appendRule(text)
	}
	if int64(shown) < count {
		text = fmt.Appendf(text, "the newest %d of ", shown)
	}
	text = appendCount(text, count)
	if changes > count {
		text = fmt.Appendf(text, ", after %d changes", changes)
	}
	return string(text)
}

// fit makes cells printable, and shortens those of the widest columns until a grid's lines fit.
func fit(lines [][]string, width int) {
	widths := make([]int, len(lines[0]))
	for _, cells := range lines {
		for i := range cells {
			cells[i] = printable(cells[i])
			widths[i] = max(widths[i], min(uniseg.StringWidth(cells[i]), widestColumn))
		}
	}
	limit := widestColumn
	for ; limit > narrowestColumn; limit-- {
		total := len("|")
		for _, column := range widths {
			total += min(column, limit) + len("  |")
		}
		if total <= width {
			break
		}
	}
	for _, cells := range lines {
		for i := range cells {
			cells[i] = Shorten(cells[i], limit)
		}
	}
}

// Shorten cuts text to a width on the screen, and marks the cut.
func Shorten(text string, width int) string {
	if uniseg.StringWidth(text) <= width {
		return text
	}
	end := 0
	for characters := uniseg.NewGraphemes(text); characters.Next(); {
		if width -= characters.Width(); width < 1 {
			break
		}
		_, end = characters.Positions()
	}
	return text[:end] + "…"
}
