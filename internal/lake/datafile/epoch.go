package datafile

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/vec"
)

const (
	// maxEarlyFiles is how many files may be open before a Seal. On an object store each holds a
	// part of its upload in memory.
	maxEarlyFiles = 4
	// maxClosing is how many files are made durable at once, which is mostly waiting.
	maxClosing     = 16
	cleanupTimeout = 30 * time.Second
)

// An epoch holds the rows between two Seals.
type epoch struct {
	*table
	// ctx is that of its files, which are begun before anybody gives one.
	ctx    context.Context
	cancel context.CancelFunc
	shards []*shard // by worker; nil until it writes

	mu         sync.Mutex
	partitions map[string]*partition
	earlyFiles int
	files      []iceberg.DataFile
}

func (t *table) newEpoch() *epoch {
	e := &epoch{table: t, shards: make([]*shard, t.Workers), partitions: map[string]*partition{}}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	return e
}

func (e *epoch) partitionOf(levels []level, values [][]byte) (*partition, error) {
	var key []byte
	for _, value := range values {
		length := int64(len(value))
		if value == nil {
			length = -1
		}
		key = append(binary.AppendVarint(key, length), value...)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if p, ok := e.partitions[string(key)]; ok {
		return p, nil
	}
	p, err := newPartition(levels, values)
	if err == nil {
		e.partitions[string(key)] = p
	}
	return p, err
}

// claimSlot reports whether a partition may have a file open before the Seal.
func (e *epoch) claimSlot(p *partition) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !p.holdsSlot && e.earlyFiles < maxEarlyFiles {
		p.holdsSlot = true
		e.earlyFiles++
	}
	return p.holdsSlot
}

// encode adds rows to an encoder, and calls flush whenever its row group is full or over a limit.
func (e *epoch) encode(encoder *parquet.Encoder, columns []*vec.Vector, rows []int32, limit int64, flush func() error) error {
	step := min(4096, max(16, e.rowGroupSize/256))
	for len(rows) > 0 {
		n := min(int64(len(rows)), step, e.rowGroupRows-encoder.Rows())
		if err := encoder.AppendRows(columns, rows[:n]); err != nil {
			return err
		}
		rows = rows[n:]
		if size := encoder.Size(); size >= e.rowGroupSize || encoder.Rows() == e.rowGroupRows || e.mustEmpty(size, limit) {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush puts an encoder's row group in a partition's file.
func (e *epoch) flush(p *partition, encoder *parquet.Encoder) error {
	if encoder.Rows() == 0 {
		return nil
	}
	if err := encoder.Finish(); err != nil {
		return err
	}
	return e.addRowGroup(p, func(w *parquet.Writer) error { return w.Write(encoder) })
}

// A source is one worker's part of a partition.
type source struct {
	shard *shard
	*part
}

// vacateBuffers frees the workers' buffers for the next epoch, so that sealing does not double them.
func (e *epoch) vacateBuffers() error {
	var group errgroup.Group
	for _, s := range e.shards {
		if s != nil {
			group.Go(s.vacateBuffer)
		}
	}
	return group.Wait()
}

// finish writes the files of all partitions, or leaves none.
func (e *epoch) finish(ctx context.Context) ([]iceberg.DataFile, error) {
	defer e.release()
	defer context.AfterFunc(ctx, e.cancel)()
	if err := e.writePartitions(ctx); err != nil {
		e.removeFiles()
		return nil, err
	}
	slices.SortStableFunc(e.files, func(a, b iceberg.DataFile) int { return strings.Compare(folderOf(a), folderOf(b)) })
	return e.files, nil
}

func folderOf(f iceberg.DataFile) string {
	return f.FilePath()[:strings.LastIndexByte(f.FilePath(), '/')]
}

func (e *epoch) writePartitions(ctx context.Context) error {
	sources := make(map[*partition][]source, len(e.partitions))
	var partitions []*partition
	for _, s := range e.shards {
		if s == nil {
			continue
		}
		if s.spill != nil {
			if err := s.spill.out.Flush(); err != nil {
				return err
			}
		}
		s.sort()
		for i := range s.parts {
			p := &s.parts[i]
			if sources[p.partition] == nil {
				partitions = append(partitions, p.partition)
			}
			sources[p.partition] = append(sources[p.partition], source{s, p})
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(e.Workers + maxClosing)
	var taken atomic.Int64
	for range min(e.Workers, len(partitions)) {
		group.Go(func() error {
			m := merger{epoch: e, encoder: e.encoders.Get().(*parquet.Encoder), rows: vec.NewBatch(e.row)}
			for i := taken.Add(1); i <= int64(len(partitions)); i = taken.Add(1) {
				p := partitions[i-1]
				if err := m.merge(ctx, p, sources[p]); err != nil {
					return err
				}
				group.Go(func() error { return e.closeFile(p) })
			}
			e.encoders.Put(m.encoder)
			return nil
		})
	}
	return group.Wait()
}

// A merger writes one partition after another.
type merger struct {
	*epoch
	encoder    *parquet.Encoder
	rows       *vec.Batch
	serialized []byte
}

func (m *merger) merge(ctx context.Context, p *partition, sources []source) error {
	// Loose rows join the last stream's row group, and do not make a small one of their own.
	encoder := m.encoder
	for _, s := range sources {
		for _, g := range s.rowGroups {
			pages := s.shard.spill.section(g.offset, g.Size)
			if err := m.addRowGroup(p, func(w *parquet.Writer) error { return w.Copy(g.RowGroup, pages) }); err != nil {
				return err
			}
		}
		if s.stream != nil {
			if err := m.flush(p, encoder); err != nil {
				return err
			}
			encoder = s.stream
		}
	}
	flush := func() error { return m.flush(p, encoder) }
	add := func(columns []*vec.Vector, rows []int32) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return m.encode(encoder, columns, rows, m.share/2, flush)
	}
	for _, s := range sources {
		err := s.shard.spill.replay(s.runs, &m.serialized, func(serialized []byte) error {
			m.rows.Reset()
			readVectors(serialized, m.rows.Columns)
			return add(m.rows.Columns, vec.FirstRows(m.rows.Columns[0].Len()))
		})
		if err == nil {
			err = add(s.shard.buffer.rows.Columns, s.buffered)
		}
		if err != nil {
			return err
		}
	}
	if err := flush(); err != nil {
		return err
	}
	for _, s := range sources {
		if s.stream != nil {
			m.encoders.Put(s.stream)
		}
	}
	return nil
}

func (e *epoch) release() {
	e.cancel()
	for _, s := range e.shards {
		if s != nil {
			s.release()
		}
	}
	e.shards, e.partitions = nil, nil
}
