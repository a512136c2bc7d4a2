// Package datagen is Flink's datagen connector: a source of random rows and sequences.
//
// A value depends only on its field's name, its row's offset, and a seed that the stream's ID
// keeps. So rows are made in parallel, and again after a restart. Only times follow the clock.
package datagen

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/vec"
)

// Connector is 'connector' = 'datagen'.
var Connector = connector.Connector{Name: "datagen", NewSource: newSource}

const (
	endless = math.MaxInt64
	// maxRowBytes is the most that one row may take, and chunkBytes is about what a chunk of many does.
	maxRowBytes = 16 << 20
	chunkBytes  = 4 << 20
)

var split = connector.Split{Stream: "datagen"}

type source struct {
	read      connector.Projection
	columns   []generator
	sequences []string
	rows      int64
	perSecond int64
	chunkRows int64
	zone      *time.Location

	seed     uint64
	streamID string
	next     int64
	ended    bool
	// quota is how many more rows may be made in the second that began at window.
	quota  int64
	window time.Time
}

func newSource(env connector.Env, table connector.Table, read connector.Projection) (connector.Source, error) {
	options := table.Options
	options.Accept("scan.parallelism")
	s := &source{
		read: read, zone: env.Zone.Location(), columns: make([]generator, len(read.Row.Fields)),
		rows: options.Int("number-of-rows", endless), perSecond: options.Int("rows-per-second", 10_000),
	}
	if s.rows < 0 {
		options.Fail("number-of-rows", "must not be negative")
	}
	if s.perSecond < 1 {
		options.Fail("rows-per-second", "must be at least 1")
	}
	rowBytes := 1.0
	for _, column := range table.Row.Fields {
		f := field{options.Under("fields." + column.Name + "."), column.Name, column.Type}
		var g generator
		if f.options.Choice("kind", "random", "random", "sequence") == "random" {
			g = f.random()
		} else {
			var start, count int64
			g, start, count = f.sequence()
			s.rows, s.sequences = min(s.rows, count), append(s.sequences, fmt.Sprintf(", %s from %d", column.Name, start))
		}
		if rowBytes += g.bytes; rowBytes > maxRowBytes {
			f.options.Fail("length", "makes a row larger than the limit of %d MiB", maxRowBytes>>20)
		}
		if i := read.Row.FieldIndex(column.Name); i >= 0 {
			s.columns[i] = g
		}
	}
	s.chunkRows = max(1, min(int64(env.BatchSize), int64(chunkBytes/rowBytes)))
	return s, options.Err()
}

// Subject names the start of each sequence, since offsets count from there.
func (s *source) Subject() string { return "generated rows" + strings.Join(s.sequences, "") }
func (s *source) Bounded() bool   { return s.rows != endless }
func (s *source) Close() error    { return nil }

func (s *source) Start(context.Context) (connector.Positions, error) {
	positions := connector.Positions{}
	positions.Advance(split, newSeed(), 0)
	return positions, nil
}

func newSeed() string { return strconv.FormatUint(rand.Uint64(), 16) }

func (s *source) Open(_ context.Context, from connector.Positions) (_ connector.Positions, err error) {
	positions := from.Clone()
	positions.Advance(split, newSeed(), 0)
	s.streamID = positions[split.Stream].ID
	s.next, _ = positions.Offset(split)
	if s.seed, err = strconv.ParseUint(s.streamID, 16, 64); err != nil {
		return nil, fmt.Errorf("%w: it holds no seed", connector.ErrPositionLost)
	}
	return positions, nil
}

func (s *source) NewReader() connector.Reader {
	return &reader{source: s, chunk: connector.Chunk{Split: split, StreamID: s.streamID, Rows: vec.NewBatch(s.read.Row)}}
}

// awaitQuota waits until more rows may be made. As in Flink, each second's rows come at its
// start, and a slow second is not made up for.
func (s *source) awaitQuota(ctx context.Context) error {
	if wait := time.Second - time.Since(s.window); wait <= 0 {
		s.window, s.quota = time.Now(), s.perSecond
	} else if s.quota == 0 {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
			s.window, s.quota = s.window.Add(time.Second), s.perSecond
		}
	}
	return nil
}

type reader struct {
	source *source
	claim  run
	chunk  connector.Chunk
}

func (r *reader) Claim(ctx context.Context) error {
	s := r.source
	if s.ended {
		return io.EOF
	}
	left := max(s.rows-s.next, 0)
	if left > 0 {
		if err := s.awaitQuota(ctx); err != nil {
			return err
		}
	}
	n := min(left, s.quota, s.chunkRows)
	r.claim = run{seed: s.seed, first: uint64(s.next), n: int(n), now: time.Now().In(s.zone)}
	s.next, s.quota, s.ended = s.next+n, s.quota-n, n == left
	r.chunk.Next, r.chunk.Last, r.chunk.Records = s.next, s.ended, &r.claim
	return nil
}

func (r *reader) Decode() (*connector.Chunk, error) {
	rows := r.chunk.Rows
	rows.Reset()
	for i, column := range r.source.columns {
		column.fill(rows.Columns[i], r.claim)
	}
	rows.Len = r.claim.n
	return &r.chunk, nil
}

// A run is n consecutive values of a field: its rows, or the elements of those rows.
type run struct {
	seed  uint64
	first uint64
	n     int
	now   time.Time
}

func (r *run) Len() int                      { return r.n }
func (r *run) Offset(i int) int64            { return int64(r.first) + int64(i) }
func (r *run) Bytes(int) (key, value []byte) { return nil, nil }
func (r *run) Where(i int) string            { return fmt.Sprintf("generated row %d", r.Offset(i)+1) }
