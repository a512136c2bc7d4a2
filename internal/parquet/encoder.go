package parquet

import (
	"bytes"
	"cmp"
	"io"
	"sync"

	"github.com/klauspost/compress/huff0"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/frazil-dev/frazil/vec"
)

// Options say how files are written. The zero value gives the defaults.
type Options struct {
	// Codec is zstd (the default), snappy, gzip, lz4_raw, brotli or uncompressed.
	Codec string
	// Level is the codec's compression level. Zero means its fastest.
	Level int
	// PageSize, PageRows and DictionarySize are upper limits. A wide schema gets smaller pages
	// and fewer large dictionaries, so that an Encoder's buffers stay small.
	PageSize, PageRows, DictionarySize int
	// NoDictionary rules out dictionary encoding. Delta allows DELTA_BINARY_PACKED, which some
	// readers refuse.
	NoDictionary, Delta bool
	// BloomFilters and NoBounds, which keeps minimum and maximum out of the footer, are by field id.
	BloomFilters map[int]BloomFilter
	NoBounds     map[int]bool
	// Metadata goes in the footer.
	Metadata map[string]string
}

const (
	// stepRows is how many rows are shredded at a time. A page ends only between two steps.
	stepRows = 2048
	// pageAllowance and dictionaryAllowance are shared among the columns of an Encoder.
	pageAllowance       = 4 << 20
	dictionaryAllowance = 4 << 20
)

// A Layout is a schema and options, ready for writing. It is safe for concurrent use.
type Layout struct {
	*schema
	options Options
	codec   format.CompressionCodec
	scratch sync.Pool
}

// NewLayout checks that the fields and options can be written.
func NewLayout(fields []Field, options Options) (*Layout, error) {
	s, err := newSchema(fields)
	if err != nil {
		return nil, err
	}
	codec, err := parseCodec(options.Codec)
	if err != nil {
		return nil, err
	}
	options.PageSize = min(cmp.Or(options.PageSize, 32<<10), max(16<<10, pageAllowance/len(s.leaves)))
	options.PageRows = cmp.Or(options.PageRows, 1<<16)
	options.DictionarySize = cmp.Or(options.DictionarySize, 2<<20)
	l := &Layout{schema: s, options: options, codec: codec}
	first, err := l.borrow()
	if err != nil {
		return nil, err
	}
	l.scratch.Put(first)
	return l, nil
}

// scratch is what encoding needs only during a call, so that idle encoders need not hold it.
type scratch struct {
	compress                         compressor
	huffman                          huff0.Scratch
	page, encoded, delta, compressed []byte
	indexes                          []int32
	header                           bytes.Buffer
	headers                          *thrift.Encoder
	depths                           []*shredBuffers
}

func (l *Layout) borrow() (*scratch, error) {
	if s, ok := l.scratch.Get().(*scratch); ok {
		return s, nil
	}
	compress, err := newCompressor(l.codec, l.options.Level)
	s := &scratch{compress: compress}
	s.headers = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&s.header))
	return s, err
}

// An Encoder builds row groups in memory, one after another. It keeps its buffers, and what it has
// learnt about the columns, from one to the next. After an error it is of no more use.
type Encoder struct {
	layout       *Layout
	columns      []column
	pages        arena
	rows         int64
	dictionaries int // their memory in this row group
}

// NewEncoder returns an empty Encoder.
func (l *Layout) NewEncoder() *Encoder {
	e := &Encoder{layout: l, columns: make([]column, len(l.leaves))}
	for i := range e.columns {
		e.columns[i] = newColumn(&l.leaves[i], e)
	}
	return e
}

// Append adds the selected rows of a batch, whose vectors have the layout's types.
func (e *Encoder) Append(b *vec.Batch) error { return e.AppendRows(b.Columns, b.Rows()) }

// AppendRows adds the given rows, which must ascend.
func (e *Encoder) AppendRows(columns []*vec.Vector, rows []int32) error {
	s, err := e.layout.borrow()
	if err != nil {
		return err
	}
	defer e.layout.scratch.Put(s)
	for len(rows) > 0 {
		step := rows[:min(len(rows), stepRows, e.layout.options.PageRows)]
		rows = rows[len(step):]
		for i := range e.layout.roots {
			root := &e.layout.roots[i]
			if err := e.shred(s, root, columns[root.index], slots{rows: step, count: len(step)}, 0); err != nil {
				return err
			}
		}
		e.rows += int64(len(step))
		for i := range e.columns {
			if err := e.columns[i].endStep(s, len(step)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Rows returns the number of rows in the row group.
func (e *Encoder) Rows() int64 { return e.rows }

// Size estimates the bytes that the row group will take in a file.
func (e *Encoder) Size() int64 {
	size := e.pages.size
	for i := range e.columns {
		size += e.columns[i].unwritten()
	}
	return int64(size)
}

// Memory returns the bytes that the Encoder holds.
func (e *Encoder) Memory() int64 {
	size := len(e.pages.blocks) * arenaBlockSize
	for i := range e.columns {
		size += e.columns[i].memory()
	}
	return int64(size)
}

// Finish encodes what is left of the row group, after which only Flush may be called. Flush would
// do it too, but Finish can be called before taking a lock on the destination.
func (e *Encoder) Finish() error {
	s, err := e.layout.borrow()
	if err != nil {
		return err
	}
	defer e.layout.scratch.Put(s)
	for i := range e.columns {
		if err := e.columns[i].finish(s); err != nil {
			return err
		}
	}
	return nil
}

// A RowGroup describes pages that an Encoder has flushed.
type RowGroup struct {
	Rows, Size int64
	chunks     []chunk
}

// Flush writes the pages of the row group, and begins the next.
func (e *Encoder) Flush(w io.Writer) (RowGroup, error) {
	if err := e.Finish(); err != nil {
		return RowGroup{}, err
	}
	group := RowGroup{Rows: e.rows, Size: int64(e.pages.size), chunks: make([]chunk, len(e.columns))}
	var pages, filters [][]byte
	for i := range e.columns {
		c := &e.columns[i]
		group.chunks[i], pages, filters = c.chunk, append(pages, c.pieces...), append(filters, c.filterPieces...)
		c.reset()
	}
	for _, piece := range append(pages, filters...) {
		if _, err := w.Write(piece); err != nil {
			return RowGroup{}, err
		}
	}
	e.pages.release()
	e.rows, e.dictionaries = 0, 0
	return group, nil
}

const arenaBlockSize = 128 << 10

var arenaBlocks = sync.Pool{New: func() any { return new([arenaBlockSize]byte) }}

// An arena holds the finished pages of all columns in pooled blocks, so that none is copied to grow.
type arena struct {
	blocks []*[arenaBlockSize]byte
	size   int
}

// add copies data, and appends the pieces of the copy to a list.
func (a *arena) add(pieces [][]byte, data []byte) [][]byte {
	for len(data) > 0 {
		used := a.size % arenaBlockSize
		if used == 0 {
			a.blocks = append(a.blocks, arenaBlocks.Get().(*[arenaBlockSize]byte))
		}
		free := a.blocks[len(a.blocks)-1][used:]
		n := copy(free, data)
		pieces, data, a.size = append(pieces, free[:n]), data[n:], a.size+n
	}
	return pieces
}

func (a *arena) release() {
	for _, block := range a.blocks {
		arenaBlocks.Put(block)
	}
	clear(a.blocks)
	a.blocks, a.size = a.blocks[:0], 0
}
