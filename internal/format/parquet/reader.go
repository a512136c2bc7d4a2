package parquet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A row group is too large for one block, and can only be decoded from its start. So several are
// decoded ahead, each into a queue of blocks with these bounds.
const (
	maxGroupsAhead = 8
	queueBlocks    = 1024
	queueBytes     = 32 << 20
	// headBytes bounds the queue of a group that waits for no other, so that its blocks stay in the cache.
	headBytes = 2 << 20
)

// A source opens the files of one table.
type source struct {
	settings
	row     types.Type
	batches sync.Pool
}

type reader struct {
	*source
	file      *parquet.File
	batchSize int
	// nextGroup is the first that has not been started, and skip its rows that were read before.
	nextGroup int
	skip      int64
	queues    []*queue

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
}

// A queue holds the blocks of a row group. err is set before blocks is closed.
type queue struct {
	blocks chan *block
	size   int64
	room   *semaphore.Weighted
	err    error
}

func (s *source) open(data io.ReaderAt, size, from int64, batchSize int) (format.FileReader, error) {
	file, err := parquet.Open(data, size)
	if err != nil {
		return nil, err
	}
	r := &reader{source: s, file: file, batchSize: batchSize, skip: from}
	for ; r.skip > 0 && r.nextGroup < file.RowGroups() && r.skip >= file.RowGroupRows(r.nextGroup); r.nextGroup++ {
		r.skip -= file.RowGroupRows(r.nextGroup)
	}
	r.ctx, r.stop = context.WithCancel(context.Background())
	return r, nil
}

func (r *reader) Next() (format.Block, error) {
	for r.startGroups(); len(r.queues) > 0; r.startGroups() {
		q := r.queues[0]
		if b, ok := <-q.blocks; ok {
			q.room.Release(b.weight)
			return b, nil
		} else if !errors.Is(q.err, io.EOF) {
			return nil, q.err
		}
		r.queues = r.queues[1:]
	}
	return nil, io.EOF
}

func (r *reader) startGroups() {
	for ; r.nextGroup < r.file.RowGroups() && len(r.queues) < min(runtime.GOMAXPROCS(0), maxGroupsAhead); r.nextGroup++ {
		size := int64(queueBytes)
		if len(r.queues) == 0 {
			size = headBytes
		}
		q := &queue{blocks: make(chan *block, queueBlocks), size: size, room: semaphore.NewWeighted(size)}
		group, skip := r.nextGroup, r.skip
		r.queues, r.skip = append(r.queues, q), 0
		r.running.Go(func() {
			defer close(q.blocks)
			q.err = r.fill(q, group, skip)
		})
	}
}

// fill decodes a row group, less its first rows, and returns io.EOF at its end.
func (r *reader) fill(q *queue, group int, skip int64) error {
	rows, err := r.file.NewReader(parquet.FieldsOf(r.row), parquet.ByName)
	if err == nil {
		rows.LimitBatches(r.batchSize)
		err = rows.Start(group)
	}
	for err == nil {
		var batch *vec.Batch
		if batch, err = rows.Next(); err != nil {
			break
		}
		from := int(min(skip, int64(batch.Len)))
		for skip -= int64(from); from < batch.Len && err == nil; from += r.batchSize {
			b := r.newBlock(batch, from, min(from+r.batchSize, batch.Len))
			b.weight = min(b.weight, q.size)
			if err = q.room.Acquire(r.ctx, b.weight); err == nil {
				q.blocks <- b
			}
		}
	}
	return err
}

func (r *reader) Close() {
	r.stop()
	r.running.Wait()
}

type block struct {
	*source
	rows *vec.Batch
	len  int
	// weight is its share of a queue's room, which is enough to keep the queue's channel from filling.
	weight int64
}

// newBlock may take the buffers of a batch whose rows it takes all of.
func (s *source) newBlock(batch *vec.Batch, from, to int) *block {
	rows := s.batches.Get().(*vec.Batch)
	rows.Reset()
	for i, column := range rows.Columns {
		if decoded := batch.Columns[i]; to-from == batch.Len && decoded.Children == nil {
			*column, *decoded = *decoded, *column
			if size := len(column.Data); cap(decoded.Data) < size {
				decoded.Data = make([]byte, 0, size+size/8) // or it would grow in many steps
			}
		} else {
			column.AppendRange(decoded, from, to)
		}
	}
	return &block{s, rows, to - from, max(int64(rows.Size()), queueBytes/queueBlocks)}
}

func (b *block) Len() int { return b.len }

func (b *block) Decode(out *format.Decoded) error {
	out.Reset()
	out.Rows.Columns, b.rows.Columns, out.Rows.Len = b.rows.Columns, out.Rows.Columns, b.len
	b.batches.Put(b.rows)
	for i, v := range out.Rows.Columns {
		if v.Type.NotNull && slices.Contains(v.Nulls, true) {
			return fmt.Errorf("column %s is NOT NULL, but the file has a NULL in it", types.QuoteName(b.row.Fields[i].Name))
		}
	}
	eachVector(out.Rows.Columns, func(v *vec.Vector) {
		if b.zone != nil {
			shift(v, b.zone.Wall)
		}
		truncate(v)
	})
	return nil
}

// truncate drops the digits past the precision, if v holds times or timestamps.
func truncate(v *vec.Vector) {
	if !v.Type.IsTimestamp() && v.Type.Kind != types.Time {
		return
	}
	if v.Type.IsLongTimestamp() {
		values := vec.Values[vec.Int128](v)
		for i, long := range values {
			seconds, nanos := value.SplitLong(long)
			values[i] = value.JoinLong(seconds, value.TruncateNanos(nanos, v.Type.Precision))
		}
	} else if v.Type.Precision == 3 { // the usual one needs no slow division
		values := vec.Values[int64](v)
		for i, micros := range values {
			values[i] -= value.FloorMod(micros, 1e3)
		}
	} else if digit := 1e6 / value.Pow10[v.Type.Precision]; digit > 1 {
		values := vec.Values[int64](v)
		for i, micros := range values {
			values[i] -= value.FloorMod(micros, digit)
		}
	}
}
