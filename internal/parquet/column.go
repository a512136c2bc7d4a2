package parquet

import (
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/frazil-dev/frazil/vec"
)

const (
	// sampleValues is how many values may show that a dictionary is hopeless.
	sampleValues = 2048
	// hopelessChunks is how many chunks then go without trying one, unless they offer a larger sample.
	hopelessChunks = 15
	// guessedPages is how many pages a column's first chunk is taken to have, once it has filled one.
	guessedPages = 32
	// keptDictionary is the memory that a dictionary may keep for the next chunk without using it.
	keptDictionary = 32 << 10
	// smallDictionary is the size up to which one is allowed, whatever other columns have taken.
	smallDictionary = 16 << 10
	// worthwhileShare is how far a larger one must shrink a column, to be worth its time and memory.
	worthwhileShare = 0.85
)

// A chunk describes one column of one row group.
type chunk struct {
	Stats
	uncompressed   int64
	filterSize     int64                           // of the Bloom filter, which follows all the chunks of the row group
	dictionarySize int64                           // of the dictionary page, which comes first
	pages          [format.RLEDictionary + 1]int32 // data pages, by encoding
}

// A column gathers a page of levels and PLAIN values, and chooses their encoding when it is full.
type column struct {
	*leaf
	encoder *Encoder

	// The page being gathered.
	defs, reps           levelBuffer
	values               []byte
	rows, entries, count int

	// The chunk so far. Pages refer to the first dictionaryCount entries of the dictionary.
	chunk                            chunk
	pieces, filterPieces             [][]byte
	filter                           *filterBuilder
	dictionary                       dictionary // nil if the column never has one
	dictionaryCount, dictionaryBytes int
	dictionaryClosed                 bool
	expectedEntries                  int // as guessed from the first page
	// indexed counts the values in dictionary-encoded pages, and indexedSize is the size of those.
	indexed, indexedSize int64

	// What earlier chunks have taught.
	skipDictionary, hopelessSample int
	previousCount                  int64
	efforts                        [format.RLEDictionary + 1]effortChooser // for data pages, by encoding
	dictionaryEffort               effortChooser
}

func newColumn(l *leaf, e *Encoder) column {
	c := column{leaf: l, encoder: e, defs: levelBuffer{max: l.maxDef}, reps: levelBuffer{max: l.maxRep}}
	if filter, ok := e.layout.options.BloomFilters[l.ID]; ok && l.physical != format.Boolean {
		c.filter = &filterBuilder{BloomFilter: filter}
	}
	c.dictionary = c.newDictionary()
	c.reset()
	return c
}

func (c *column) newDictionary() dictionary {
	switch {
	case c.encoder.layout.options.NoDictionary || c.physical == format.Boolean || c.physical == format.FixedLenByteArray || c.Int96:
		return nil
	case c.width == 4:
		return new(numberDictionary[uint32])
	case c.width == 8:
		return new(numberDictionary[uint64])
	default:
		return new(stringDictionary)
	}
}

// reset begins a chunk.
func (c *column) reset() {
	clear(c.pieces)
	if c.skipDictionary > 0 {
		c.dictionaryCount, c.dictionaryBytes = 0, 0
	}
	c.trimDictionary()
	c.previousCount = c.chunk.Values - c.chunk.Nulls
	c.chunk, c.pieces, c.filterPieces = chunk{}, c.pieces[:0], nil
	c.dictionaryCount, c.dictionaryBytes, c.dictionaryClosed = 0, 0, c.dictionary == nil
	c.indexed, c.indexedSize = 0, 0
}

// trimDictionary drops a dictionary that is far larger than its entries in this chunk need.
func (c *column) trimDictionary() {
	if c.dictionary != nil && c.dictionary.memory() > keptDictionary+3*c.dictionaryMemory(c.dictionaryCount, c.dictionaryBytes) {
		c.dictionary = c.newDictionary()
	}
}

// unwritten guesses what the page being gathered and the dictionary will take once compressed.
func (c *column) unwritten() int { return (len(c.values)+c.dictionaryBytes)/2 + len(c.defs.encoded) }

func (c *column) memory() int {
	size := c.defs.memory() + c.reps.memory() + cap(c.values)
	if c.dictionary != nil {
		size += c.dictionary.memory()
	}
	if c.filter != nil {
		size += cap(c.filter.blocks) * bloom.BlockSize
	}
	return size
}

func (c *column) append(s *scratch, v *vec.Vector, in slots) (err error) {
	if err = c.defs.add(s, in.defs, in.count); err != nil {
		return err
	}
	if err = c.reps.add(s, in.reps, in.count); err != nil {
		return err
	}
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
	if c.rows+min(stepRows, options.PageRows) > options.PageRows || len(c.values)+len(c.defs.encoded) >= options.PageSize {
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
	if c.filter != nil && len(c.filter.blocks) > 0 {
		if err := c.filter.finish(s, c.distinctAtMost()); err != nil {
			return err
		}
		c.filterPieces, c.chunk.filterSize = c.encoder.pages.add(nil, s.header.Bytes()), int64(s.header.Len())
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
	err := c.writePage(s, &header, plain, &c.dictionaryEffort)
	c.chunk.dictionarySize = c.chunk.Size - size
	c.judgeDictionary()
	slices.Reverse(c.pieces[:dataPieces])
	slices.Reverse(c.pieces[dataPieces:])
	slices.Reverse(c.pieces)
	return err
}

// judgeDictionary spares the next chunks a large dictionary that saved little in this one. A value
// would otherwise cost what it did after the dictionary was full, or else what an entry did.
func (c *column) judgeDictionary() {
	spent := c.chunk.dictionarySize + c.indexedSize
	otherwise := float64(c.chunk.dictionarySize) / float64(c.dictionaryCount)
	if direct := c.chunk.Values - c.chunk.Nulls - c.indexed; direct >= sampleValues {
		otherwise = float64(c.chunk.Size-spent) / float64(direct)
	}
	if c.dictionaryBytes > smallDictionary && float64(spent) > otherwise*float64(c.indexed)*worthwhileShare {
		c.skipDictionary, c.hopelessSample = hopelessChunks, sampleValues
	}
}

func (c *column) writeDataPage(s *scratch, last bool) (err error) {
	s.page = s.page[:0]
	if err = c.reps.moveToPage(s); err != nil {
		return err
	}
	if err = c.defs.moveToPage(s); err != nil {
		return err
	}
	encoding, err := c.appendValues(s, last)
	if err != nil {
		return err
	}
	if encoding != format.RLEDictionary {
		c.observeBounds(&c.chunk.Stats, c.values)
	}
	if c.filter != nil {
		c.filter.add(c.values, c.width)
	}
	c.chunk.Values += int64(c.entries)
	c.chunk.Nulls += int64(c.entries - c.count)
	c.chunk.NaNs += c.countNaNs(c.values)
	c.chunk.pages[encoding]++
	header := pageHeader{Type: format.DataPage}
	header.Data.Set(dataPageHeader{NumValues: int32(c.entries), Encoding: encoding, Definitions: format.RLE, Repetitions: format.RLE})
	err = c.writePage(s, &header, s.page, &c.efforts[encoding])
	if encoding == format.RLEDictionary {
		c.indexed, c.indexedSize = c.indexed+int64(c.count), c.chunk.Size
	}
	c.values, c.rows, c.entries, c.count = c.values[:0], 0, 0, 0
	return err
}

func (c *column) distinctAtMost() int64 {
	if c.dictionaryClosed {
		return c.chunk.Values - c.chunk.Nulls
	}
	return int64(c.dictionaryCount)
}

// appendValues adds the values to the page, in the encoding that suits them. As with other
// writers, no dictionary-encoded page follows a page of another kind in its chunk.
func (c *column) appendValues(s *scratch, last bool) (encoding format.Encoding, err error) {
	if c.physical == format.Boolean {
		s.page = appendPackedFlags(s.page, c.values)
		return format.Plain, nil
	}
	var direct []byte
	first := c.dictionaryCount == 0
	if first {
		if encoding, direct, err = c.encodeDirectly(s); err != nil {
			return 0, err
		}
	}
	if !c.dictionaryClosed && (first && c.startDictionary(s, len(direct), last) || !first && c.continueDictionary(s)) {
		width := indexWidth(c.dictionaryCount)
		s.encoded, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(s.encoded, s.indexes)
		s.page = append(append(s.page, byte(width)), s.encoded...)
		return format.RLEDictionary, err
	}
	if c.dictionaryClosed = true; first {
		c.trimDictionary()
	} else {
		encoding, direct, err = c.encodeDirectly(s)
	}
	s.page = append(s.page, direct...)
	return encoding, err
}

// encodeDirectly returns the smaller encoding of those that need no dictionary.
func (c *column) encodeDirectly(s *scratch) (encoding format.Encoding, encoded []byte, err error) {
	var packer delta.BinaryPackedEncoding
	switch {
	case !c.encoder.layout.options.Delta || c.count == 0:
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

// startDictionary puts the indexes for a chunk's first page in s, and reports whether they are
// worth using in place of an encoding of the given size.
func (c *column) startDictionary(s *scratch, directSize int, last bool) bool {
	sample := min(c.count, sampleValues)
	if c.skipDictionary--; sample == 0 || c.skipDictionary >= 0 && sample <= 2*c.hopelessSample {
		return false
	}
	c.dictionary.reset()
	s.indexes = resize(s.indexes, c.count)
	rest := c.dictionary.lookUp(s.indexes[:sample], c.values)
	if distinct, _ := c.dictionary.entries(); sample-distinct <= sample/256 {
		c.skipDictionary, c.hopelessSample = hopelessChunks, sample
		return false
	}
	c.dictionary.lookUp(s.indexes[sample:], rest)
	distinct, plain := c.dictionary.entries()
	indexSize, entriesSize := c.count*indexWidth(distinct)/8, len(plain)
	if c.expectedEntries = distinct; !last {
		// Later pages share the entries. The repeats so far tell how many there will be.
		expected, pages := max(distinct, c.count*distinct/(2*(c.count-distinct))), max(1, int(c.previousCount)/c.count)
		if c.previousCount == 0 {
			pages = guessedPages
		}
		c.expectedEntries = expected
		if size := len(plain) / distinct * expected; c.fits(expected, size) && size/pages < entriesSize {
			indexSize, entriesSize = c.count*indexWidth(expected)/8, size/pages
		}
	}
	share := c.compressedShare(sample)
	limit := min(float64(directSize), float64(len(c.values))*share)
	if len(plain) > smallDictionary {
		limit *= worthwhileShare
	}
	if float64(indexSize)+float64(entriesSize)*share >= limit {
		c.skipDictionary, c.hopelessSample = hopelessChunks/4, sample
		return false
	}
	return c.keepEntries()
}

// compressedShare guesses from a sample what part of PLAIN values is left after compression. Numbers
// lose the high bytes that they share, in a dictionary or not, while indexes lose nothing.
func (c *column) compressedShare(sample int) float64 {
	if c.width == 0 || c.encoder.layout.codec == format.Uncompressed {
		return 1
	}
	left := c.width
	for at := c.width; at < sample*c.width; at += c.width {
		differing := c.width
		for differing > 0 && c.values[at+differing-1] == c.values[at+differing-1-c.width] {
			differing--
		}
		// Saying what is shared takes about two bytes, unless all of it is.
		left += min(c.width, differing+2*int(oneIf(differing > 0)))
	}
	return float64(left) / float64(sample*c.width)
}

// continueDictionary puts the indexes for a later page in s, unless the dictionary is full, or is
// large and growing fast well past what was expected, as when only recent values recur.
func (c *column) continueDictionary(s *scratch) bool {
	s.indexes = resize(s.indexes, c.count)
	c.dictionary.lookUp(s.indexes, c.values)
	count, _ := c.dictionary.entries()
	runaway := c.dictionaryBytes > smallDictionary && count > 2*c.expectedEntries && count-c.dictionaryCount > c.count/3
	return !runaway && c.keepEntries()
}

// keepEntries makes the dictionary's new entries part of the chunk, if they fit.
func (c *column) keepEntries() bool {
	count, plain := c.dictionary.entries()
	if !c.fits(count, len(plain)) {
		return false
	}
	c.encoder.dictionaries += c.growthTo(count, len(plain))
	c.dictionaryCount, c.dictionaryBytes = count, len(plain)
	return true
}

func (c *column) fits(entries, size int) bool {
	growth := c.growthTo(entries, size)
	return size <= c.encoder.layout.options.DictionarySize &&
		(growth == 0 || size <= smallDictionary || c.encoder.dictionaries+growth <= dictionaryAllowance)
}

func (c *column) growthTo(entries, size int) int {
	return c.dictionaryMemory(entries-c.dictionaryCount, size-c.dictionaryBytes)
}

func (c *column) dictionaryMemory(entries, size int) int {
	return size + entries*c.dictionary.entryOverhead()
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

// writePage compresses a page into the arena.
func (c *column) writePage(s *scratch, header *pageHeader, page []byte, effort *effortChooser) (err error) {
	if len(page) > math.MaxInt32/2 {
		return fmt.Errorf("column %s: a page of %d bytes is too large", strings.Join(c.path, "."), len(page))
	}
	if layout := c.encoder.layout; layout.codec == format.Zstd && layout.options.Level <= 1 {
		err = effort.compress(s, page)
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
