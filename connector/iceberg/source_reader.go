package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/lake/scan"
	"github.com/frazil-dev/frazil/vec"
)

// A lane reads some parts one after another. Whoever has taken the token in free owns the rest.
type lane struct {
	split connector.Split
	parts []scan.Part
	free  chan struct{}

	next   int64 // offset
	cursor *scan.Cursor
	done   bool
}

// read fills dst with the lane's next rows. At the lane's end it gives none, and sets done.
func (l *lane) read(s *source, dst *vec.Batch) (records, error) {
	for {
		index := l.next >> rowBits
		if l.done = index >= int64(len(l.parts)); l.done {
			dst.Reset()
			return records{}, nil
		}
		part, base := l.parts[index], index<<rowBits
		if l.cursor == nil {
			var err error
			if l.cursor, err = scan.Open(s.ctx, s.table, part, s.fields, l.next-base); err != nil {
				return records{}, err
			}
		}
		run, err := l.cursor.Next(dst, cmp.Or(s.env.BatchSize, defaultBatchSize))
		if !errors.Is(err, io.EOF) {
			l.next = max(l.next, base+run.To)
			return records{part.File.Location, base, run, dst.Len}, err
		}
		if err := l.closePart(); err != nil {
			return records{}, err
		}
		l.next = base + 1<<rowBits
	}
}

const defaultBatchSize = 4096

func (l *lane) closePart() error {
	cursor := l.cursor
	if l.cursor = nil; cursor == nil {
		return nil
	}
	return cursor.Close()
}

type reader struct {
	source *source
	lane   *lane

	stored    *vec.Vector // a ROW of the columns
	conformer *conformer
	rows      vec.Batch
	records   records
	chunk     connector.Chunk
}

func (s *source) NewReader() connector.Reader {
	return &reader{source: s, stored: vec.New(s.stored), conformer: newConformer(s.read, "", s.env.Strict)}
}

func (r *reader) Claim(ctx context.Context) error {
	for s := r.source; len(s.turns) > 0; {
		if err := ctx.Err(); err != nil {
			return err
		}
		next := s.turns[0]
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-next.free:
		}
		if s.turns = slices.Delete(s.turns, 0, 1); !next.done {
			r.lane, s.turns = next, append(s.turns, next)
			return nil
		}
	}
	return io.EOF
}

func (r *reader) Decode() (*connector.Chunk, error) {
	l, batch := r.lane, vec.Batch{Columns: r.stored.Children}
	r.stored.Reset()
	var err error
	r.records, err = l.read(r.source, &batch)
	r.chunk = connector.Chunk{
		Split: l.split, StreamID: r.source.id, Next: l.next, Last: l.done,
		Rows: &r.rows, Records: &r.records, Bad: r.chunk.Bad[:0],
	}
	l.done = l.done || err != nil
	l.free <- struct{}{}
	if err != nil {
		return nil, err
	}
	r.stored.EndRows(batch.Len)
	declared := r.conformer.conform(r.stored, func(row int, err error) {
		r.chunk.Bad = append(r.chunk.Bad, vec.RowError{Row: int32(row), Err: err})
	})
	r.rows = vec.Batch{Columns: declared.Children, Len: batch.Len}
	if len(r.chunk.Bad) > 0 {
		r.excludeBad()
	}
	return &r.chunk, nil
}

// excludeBad keeps the first fault of each row, and selects the other rows.
func (r *reader) excludeBad() {
	slices.SortStableFunc(r.chunk.Bad, func(a, b vec.RowError) int { return cmp.Compare(a.Row, b.Row) })
	r.chunk.Bad = slices.CompactFunc(r.chunk.Bad, func(a, b vec.RowError) bool { return a.Row == b.Row })
	r.rows.Selection = make([]int32, 0, r.rows.Len)
	bad := r.chunk.Bad
	for row := range int32(r.rows.Len) {
		if len(bad) > 0 && bad[0].Row == row {
			bad = bad[1:]
		} else {
			r.rows.Selection = append(r.rows.Selection, row)
		}
	}
}

// records describes the rows of a chunk. Deleted rows are gaps in the offsets.
type records struct {
	location string
	base     int64
	run      scan.Run
	count    int
}

func (r *records) Len() int                      { return r.count }
func (r *records) Offset(i int) int64            { return r.base + r.run.Position(i) }
func (r *records) Bytes(int) (key, value []byte) { return nil, nil }
func (r *records) Where(i int) string {
	return fmt.Sprintf("%s row %d", r.location, r.run.Position(i)+1)
}
