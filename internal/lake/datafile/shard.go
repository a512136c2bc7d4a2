package datafile

import (
	"slices"

	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/vec"
)

const (
	// maxStreams is the most partitions that a worker encodes as their rows arrive.
	maxStreams = 4
	// streamMemory is the part of a worker's share that each of them needs.
	streamMemory = 8 << 20
	// hotBytes of rows earn a partition a stream. Fewer are better merged with other workers' rows.
	hotBytes = 1 << 20
	// maxBuffer bounds the buffer, since sorting a larger one only misses the cache more.
	maxBuffer = 32 << 20
	// runBytes is about the most that is spilled, and later read, at once.
	runBytes = 256 << 10
)

// A shard holds what one worker has written in an epoch.
type shard struct {
	*epoch
	router  router
	parts   []part // by the router's numbers
	streams []int32
	buffer  *rowBuffer
	spill   *spill
	held    int64 // as told to the budget

	// The partition that the latest batches all belonged to, and the buffer's size before them.
	streakPart int32
	streakFrom int
}

// A part is a worker's rows of one partition, wherever they are.
type part struct {
	*partition
	stream    *parquet.Encoder
	fed       bool // the stream has had rows since the buffer was last drained
	rowGroups []spilledRowGroup
	runs      []run
	buffered  []int32 // set by sort
}

type spilledRowGroup struct {
	parquet.RowGroup
	offset int64
}

// A rowBuffer holds rows of any partitions, and what it takes to sort them.
type rowBuffer struct {
	rows, gathered *vec.Batch
	parts, sorted  []int32
	serialized     []byte
	touched        byte // keeps the loads of prefetch from being optimised away
}

func (b *rowBuffer) size() int { return b.rows.Size() + 8*b.rows.Len }

func (b *rowBuffer) rowSize() int { return max(1, b.size()/max(1, b.rows.Len)) }

func (b *rowBuffer) reset() {
	b.rows.Reset()
	b.parts = b.parts[:0]
}

func (s *shard) write(b *vec.Batch) error {
	rows := b.Rows()
	parts := s.router.route(b.Columns, rows)
	for len(s.parts) < s.router.count() {
		p, err := s.partitionOf(s.router.levels, s.router.values(int32(len(s.parts))))
		if err != nil {
			return err
		}
		s.parts = append(s.parts, part{partition: p})
	}
	first := parts[0]
	uniform := !slices.ContainsFunc(parts, func(part int32) bool { return part != first })
	defer s.account()
	if !uniform || first != s.streakPart {
		s.streakPart, s.streakFrom = first, s.buffer.size()
	}
	if p := &s.parts[first]; uniform {
		// The buffer is drained first, so that its rows are not overtaken.
		streaming := p.stream != nil && s.buffer.rows.Len == 0
		if !streaming && s.buffer.size()-s.streakFrom+b.Size()/b.Len*len(rows) >= hotBytes {
			if err := s.drain(first); err != nil {
				return err
			}
			streaming = true
		}
		if streaming {
			return s.feed(p, b.Columns, rows)
		}
	}
	s.buffer.rows.AppendSelected(b)
	s.buffer.parts = append(s.buffer.parts, parts...)
	s.account()
	if s.mustEmpty(int64(s.buffer.size()), s.bufferLimit()) {
		return s.drain(-1)
	}
	return nil
}

func (s *shard) bufferLimit() int64 { return min(maxBuffer, s.share/2) }

// vacateBuffer moves a few rows to a buffer of the shard's own, and spills many.
func (s *shard) vacateBuffer() error {
	defer s.account()
	b := s.buffer
	if int64(b.size()) > s.bufferLimit()/4 {
		s.sort()
		for i := range s.parts {
			if err := s.spillRows(&s.parts[i], max(1, runBytes/b.rowSize())); err != nil {
				return err
			}
		}
		b.reset()
	}
	s.buffer = &rowBuffer{rows: vec.NewBatch(s.row), parts: slices.Clone(b.parts)}
	s.buffer.rows.AppendSelected(b.rows)
	b.reset()
	return nil
}

func (s *shard) account() {
	held := int64(s.buffer.size())
	for _, i := range s.streams {
		held += s.parts[i].stream.Memory()
	}
	s.Budget.Add(held - s.held)
	s.held = held
}

// feed encodes rows of a partition that has a stream.
func (s *shard) feed(p *part, columns []*vec.Vector, rows []int32) error {
	p.fed = true
	// The rest of the share is for the encoder's own buffers, and for the rows being sealed.
	limit := s.share / int64(len(s.streams)) / 3
	return s.encode(p.stream, columns, rows, limit, func() error {
		if s.claimSlot(p.partition) {
			return s.flush(p.partition, p.stream)
		}
		return s.spillRowGroup(p)
	})
}

func (s *shard) spillRowGroup(p *part) error {
	if p.stream.Rows() == 0 {
		return nil
	}
	if err := s.openSpill(); err != nil {
		return err
	}
	offset := s.spill.size
	group, err := p.stream.Flush(s.spill)
	p.rowGroups = append(p.rowGroups, spilledRowGroup{RowGroup: group, offset: offset})
	return err
}

func (s *shard) openSpill() (err error) {
	if s.spill == nil {
		s.spill, err = newSpill(s.TempDir)
	}
	return err
}

// sort gives each part the list of its rows in the buffer, with a counting sort.
func (s *shard) sort() {
	b := s.buffer
	next := make([]int32, len(s.parts))
	for _, part := range b.parts {
		next[part]++
	}
	b.sorted = resize(b.sorted, len(b.parts))
	start := int32(0)
	for i, count := range next {
		s.parts[i].buffered, next[i] = b.sorted[start:start+count], start
		start += count
	}
	for row, part := range b.parts {
		b.sorted[next[part]] = int32(row)
		next[part]++
	}
}

// drain empties the buffer into streams and the spill. The part favoured, unless -1, gets a stream.
func (s *shard) drain(favoured int32) error {
	s.sort()
	if err := s.endStreams(func(p *part) bool { return !p.fed && len(p.buffered) == 0 }); err != nil {
		return err
	}
	b := s.buffer
	rowSize := b.rowSize()
	limit := max(1, min(maxStreams, int(s.share/streamMemory)))
	if favoured >= 0 && s.parts[favoured].stream == nil {
		if len(s.streams) == limit {
			oldest := &s.parts[s.streams[0]]
			if err := s.endStreams(func(p *part) bool { return p == oldest }); err != nil {
				return err
			}
		}
		s.startStream(favoured)
	}
	hot := hotBytes
	if favoured < 0 { // a full buffer may be smaller than that
		hot = min(hot, b.size()/2)
	}
	for i := range s.parts {
		p := &s.parts[i]
		if p.stream == nil && len(s.streams) < limit && len(p.buffered)*rowSize >= hot {
			s.startStream(int32(i))
		}
		var err error
		if p.stream != nil {
			err = s.feed(p, b.rows.Columns, p.buffered)
		} else {
			err = s.spillRows(p, max(1, runBytes/rowSize))
		}
		if err != nil {
			return err
		}
		p.buffered, p.fed = nil, false
	}
	b.reset()
	s.streakPart = -1
	return nil
}

func (s *shard) startStream(part int32) {
	s.parts[part].stream, s.streams = s.encoders.Get().(*parquet.Encoder), append(s.streams, part)
}

// endStreams spills the row groups of some streams, and frees their encoders.
func (s *shard) endStreams(ends func(*part) bool) error {
	for i := len(s.streams) - 1; i >= 0; i-- {
		if p := &s.parts[s.streams[i]]; ends(p) {
			if err := s.spillRowGroup(p); err != nil {
				return err
			}
			s.encoders.Put(p.stream)
			p.stream, s.streams = nil, slices.Delete(s.streams, i, i+1)
		}
	}
	return nil
}

func (s *shard) spillRows(p *part, runRows int) (err error) {
	b := s.buffer
	for rows := range slices.Chunk(p.buffered, runRows) {
		if err := s.openSpill(); err != nil {
			return err
		}
		b.gathered.Reset()
		b.touched += prefetch(b.rows.Columns, rows)
		b.gathered.AppendSelected(&vec.Batch{Columns: b.rows.Columns, Len: b.rows.Len, Selection: rows})
		b.serialized = appendVectors(b.serialized[:0], b.gathered.Columns)
		if p.runs, err = s.spill.add(p.runs, b.serialized); err != nil {
			return err
		}
	}
	return nil
}

// prefetch loads the ends of some rows' strings. Copying them one by one would wait for each cache
// miss in turn, while these loads overlap.
func prefetch(vectors []*vec.Vector, rows []int32) (sum byte) {
	for _, v := range vectors {
		if v.Offsets == nil {
			sum += prefetch(v.Children, rows)
		} else if data, last := v.Data, int32(len(v.Data)-1); last >= 0 {
			for _, row := range rows {
				sum += data[min(v.Offsets[row], last)] + data[min(v.Offsets[row+1], last)]
			}
		}
	}
	return sum
}

// release gives back the shard's memory and its spill.
func (s *shard) release() {
	if s.spill != nil {
		s.spill.close()
	}
	s.Budget.Add(-s.held)
}
