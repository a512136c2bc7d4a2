package parquet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/frazil-dev/frazil/vec"
)

const (
	// sampleValues is how many values may show that a dictionary is hopeless.
	sampleValues = 2048
	// hopelessChunks is how many chunks then go without trying one.
	hopelessChunks = 15
)

// A chunk describes one column of one row group.
type chunk struct {
	Stats
	uncompressed   int64
	dictionarySize int64                           // of the dictionary page, which comes first
	pages          [format.RLEDictionary + 1]int32 // data pages, by encoding
}

// A column gathers a page of levels and PLAIN values, and chooses their encoding when it is full.
type column struct {
	*leaf
	encoder *Encoder

	// The page being gathered.
	defs, reps, values   []byte
	rows, entries, count int

	// The chunk so far. Pages refer to the first dictionaryCount entries of the dictionary.
	chunk                            chunk
	pieces                           [][]byte
	dictionary                       dictionary // nil if the column never has one
	dictionaryCount, dictionaryBytes int
	dictionaryClosed                 bool

	// What earlier chunks have taught.
	skipDictionary int
	previousCount  int64
	efforts        [format.RLEDictionary + 1]effortChooser
}

func newColumn(l *leaf, e *Encoder) column {
	c := column{leaf: l, encoder: e}
	switch {
	case e.layout.options.NoDictionary || l.physical == format.Boolean || l.physical == format.FixedLenByteArray:
	case l.width == 4:
		c.dictionary = new(numberDictionary[uint32])
	case l.width == 8:
		c.dictionary = new(numberDictionary[uint64])
	default:
		c.dictionary = new(stringDictionary)
	}
	c.reset()
	return c
}

// reset begins a chunk.
func (c *column) reset() {
	clear(c.pieces)
	c.previousCount = c.chunk.Values - c.chunk.Nulls
	c.chunk, c.pieces, c.dictionaryCount, c.dictionaryBytes = chunk{}, c.pieces[:0], 0, 0
	c.dictionaryClosed = c.dictionary == nil || c.skipDictionary > 0
	c.skipDictionary = max(0, c.skipDictionary-1)
	if !c.dictionaryClosed {
		c.dictionary.reset()
	}
}

func (c *column) unwritten() int { return len(c.values) + c.dictionaryBytes }

func (c *column) memory() int {
	size := cap(c.defs) + cap(c.reps) + cap(c.values)
	if c.dictionary != nil {
		size += c.dictionary.memory()
	}
	return size
}

func (c *column) append(v *vec.Vector, in slots) (err error) {
	if in.defs != nil {
		c.defs = append(c.defs, in.defs...)
	} else if c.maxDef > 0 {
		var added []byte
		c.defs, added = extend(c.defs, in.count)
		fill(added, c.maxDef)
	}
	c.reps = append(c.reps, in.reps...)
	c.entries, c.count = c.entries+in.count, c.count+len(in.rows)
	if len(in.rows) > 0 {
		c.values, err = c.appendPlain(c.values, v, in.rows)
	}
	return err
}

// endStep ends the page if it is full, or if another such step would take it past the row limit.
func (c *column) endStep(s *scratch, rows int) error {
	options := &c.encoder.layout.options
	c.rows += rows
	if c.rows+min(stepRows, options.PageRows) > options.PageRows || max(len(c.values), c.entries) >= options.PageSize {
		return c.writeDataPage(s, false)
	}
	return nil
}

// finish writes the last data page, and puts the dictionary page in front.
func (c *column) finish(s *scratch) error {
	if c.entries > 0 {
		if err := c.writeDataPage(s, true); err != nil {
			return err
		}
	}
	if c.dictionaryCount == 0 || c.chunk.dictionarySize > 0 {
		return nil
	}
	_, plain := c.dictionary.entries()
	plain = plain[:c.dictionaryBytes]
	c.observeBounds(&c.chunk.Stats, plain)
	header := pageHeader{Type: format.DictionaryPage}
	header.Dictionary.Set(format.DictionaryPageHeader{NumValues: int32(c.dictionaryCount), Encoding: format.Plain})
	size, dataPieces := c.chunk.Size, len(c.pieces)
	err := c.writePage(s, &header, plain, format.PlainDictionary)
	c.chunk.dictionarySize = c.chunk.Size - size
	slices.Reverse(c.pieces[:dataPieces])
	slices.Reverse(c.pieces[dataPieces:])
	slices.Reverse(c.pieces)
	return err
}

func (c *column) writeDataPage(s *scratch, last bool) (err error) {
	s.page = s.page[:0]
	if err = s.appendLevels(c.reps, c.maxRep); err != nil {
		return err
	}
	if err = s.appendLevels(c.defs, c.maxDef); err != nil {
		return err
	}
	encoding, err := c.appendValues(s, last)
	if err != nil {
		return err
	}
	if encoding != format.RLEDictionary {
		c.observeBounds(&c.chunk.Stats, c.values)
	}
	c.chunk.Values += int64(c.entries)
	c.chunk.Nulls += int64(c.entries - c.count)
	c.chunk.NaNs += c.countNaNs(c.values)
	c.chunk.pages[encoding]++
	header := pageHeader{Type: format.DataPage}
	header.Data.Set(dataPageHeader{NumValues: int32(c.entries), Encoding: encoding, Definitions: format.RLE, Repetitions: format.RLE})
	c.defs, c.reps, c.values, c.rows, c.entries, c.count = c.defs[:0], c.reps[:0], c.values[:0], 0, 0, 0
	return c.writePage(s, &header, s.page, encoding)
}

func (s *scratch) appendLevels(levels []byte, maxLevel uint8) (err error) {
	if maxLevel == 0 {
		return nil
	}
	s.encoded, err = (&rle.Encoding{BitWidth: levelWidth(maxLevel)}).EncodeLevels(s.encoded, levels)
	s.page = append(binary.LittleEndian.AppendUint32(s.page, uint32(len(s.encoded))), s.encoded...)
	return err
}

// appendValues adds the values to the page, in the encoding that suits them. As with other
// writers, no dictionary-encoded page follows a page of another kind in its chunk.
func (c *column) appendValues(s *scratch, last bool) (encoding format.Encoding, err error) {
	if c.physical == format.Boolean {
		s.page = appendPackedFlags(s.page, c.values)
		return format.Plain, nil
	}
	encoding, encoded := format.Plain, c.values
	if c.dictionaryClosed || c.dictionaryCount == 0 {
		if encoding, encoded, err = c.encodeDirectly(s); err != nil {
			return 0, err
		}
	}
	if !c.dictionaryClosed {
		if c.lookUpValues(s, len(encoded), last) {
			width := indexWidth(c.dictionaryCount)
			s.encoded, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(s.encoded, s.indexes)
			s.page = append(append(s.page, byte(width)), s.encoded...)
			return format.RLEDictionary, err
		}
		c.dictionaryClosed = true
		return c.appendValues(s, last)
	}
	s.page = append(s.page, encoded...)
	return encoding, nil
}

// encodeDirectly returns the smaller encoding of those that need no dictionary.
func (c *column) encodeDirectly(s *scratch) (encoding format.Encoding, encoded []byte, err error) {
	var packer delta.BinaryPackedEncoding
	switch {
	case c.encoder.layout.options.NoDelta || c.count == 0:
		return format.Plain, c.values, nil
	case c.physical == format.Int32:
		s.delta, err = packer.EncodeInt32(s.delta, unsafecast.Slice[int32](c.values))
	case c.physical == format.Int64:
		s.delta, err = packer.EncodeInt64(s.delta, unsafecast.Slice[int64](c.values))
	default:
		return format.Plain, c.values, nil
	}
	// Wide deltas gain little, and hide from the compressor what whole values share.
	if len(s.delta) > len(c.values)*3/4 {
		return format.Plain, c.values, err
	}
	return format.DeltaBinaryPacked, s.delta, err
}

// lookUpValues puts the page's dictionary indexes in s, and reports whether they are worth using
// in place of an encoding of the given size.
func (c *column) lookUpValues(s *scratch, directSize int, last bool) bool {
	first := c.dictionaryCount == 0
	if first && c.count == 0 {
		return false
	}
	s.indexes = resize(s.indexes, c.count)
	sample := min(c.count, sampleValues)
	rest := c.dictionary.lookUp(s.indexes[:sample], c.values)
	if distinct, _ := c.dictionary.entries(); first && sample >= 64 && sample-distinct <= sample/256 {
		if sample == sampleValues || last {
			c.skipDictionary = hopelessChunks
		}
		return false
	}
	c.dictionary.lookUp(s.indexes[sample:], rest)
	distinct, plain := c.dictionary.entries()
	limit := c.encoder.layout.options.DictionarySize
	if len(plain) > limit {
		return false
	}
	if first {
		indexSize, entriesSize := c.count*indexWidth(distinct)/8, len(plain)
		if !last && distinct < c.count {
			// Later pages share the entries. The repeats so far tell how many there will be.
			expected := max(distinct, c.count*distinct/(2*(c.count-distinct)))
			pages := max(1, int(c.previousCount)/c.count)
			if size := len(plain) / distinct * expected; size <= limit && size/pages < entriesSize {
				indexSize, entriesSize = c.count*indexWidth(expected)/8, size/pages
			}
		}
		if indexSize+entriesSize >= directSize {
			return false
		}
	}
	c.dictionaryCount, c.dictionaryBytes = distinct, len(plain)
	return true
}

func indexWidth(entries int) int { return max(1, bits.Len(uint(entries-1))) }

// pageHeader is format.PageHeader without statistics, where that would claim a count of no NULLs.
type pageHeader struct {
	Type         format.PageType                          `thrift:"1,required"`
	Uncompressed int32                                    `thrift:"2,required"`
	Compressed   int32                                    `thrift:"3,required"`
	CRC          int32                                    `thrift:"4,required"`
	Data         thrift.Null[dataPageHeader]              `thrift:"5,optional"`
	Dictionary   thrift.Null[format.DictionaryPageHeader] `thrift:"7,optional"`
}

type dataPageHeader struct {
	NumValues   int32           `thrift:"1,required"`
	Encoding    format.Encoding `thrift:"2,required"`
	Definitions format.Encoding `thrift:"3,required"`
	Repetitions format.Encoding `thrift:"4,required"`
}

// writePage compresses a page into the arena. Pages of one kind are taken to compress alike.
func (c *column) writePage(s *scratch, header *pageHeader, page []byte, kind format.Encoding) (err error) {
	if len(page) > math.MaxInt32/2 {
		return fmt.Errorf("column %s: a page of %d bytes is too large", strings.Join(c.path, "."), len(page))
	}
	if layout := c.encoder.layout; layout.codec == format.Zstd && layout.options.Level <= 1 {
		err = c.efforts[kind].compress(s, page)
	} else {
		s.compressed, err = s.compress(s.compressed, page)
	}
	if err != nil {
		return err
	}
	header.Uncompressed, header.Compressed = int32(len(page)), int32(len(s.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(s.compressed))
	s.header.Reset()
	if err := s.headers.Encode(header); err != nil {
		return err
	}
	c.pieces = c.encoder.pages.add(c.encoder.pages.add(c.pieces, s.header.Bytes()), s.compressed)
	c.chunk.Size += int64(s.header.Len() + len(s.compressed))
	c.chunk.uncompressed += int64(s.header.Len() + len(page))
	return nil
}
