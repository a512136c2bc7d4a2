package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/frazil-dev/frazil/vec"
)

// A cursor reads one column, a page at a time.
type cursor struct {
	file    *File
	name    string
	stored  *storedField
	target  *target   // nil if only the levels are wanted
	shapes  []*target // the nested vectors above, that take their shape from this column
	convert converter

	// The chunk: bytes in hand, then the range of the file that is still to be read.
	codec               format.CompressionCodec
	unread, window      []byte
	next, end, readSize int64
	entriesLeft         int64

	// The page. Both vectors end with a spare row, which NULLs are copied from.
	page, defs, reps   []byte
	entry, value       int
	dictionary, values *vec.Vector
	indexed            bool
	indexes, picks     []int32
	decoder            valueDecoder
}

// legacyDictionary is PLAIN_DICTIONARY, the old name of RLE_DICTIONARY, which parquet-mr still writes.
const legacyDictionary format.Encoding = 2

var errCutShort = errors.New("damaged Parquet file: the column is cut short")

func newCursor(file *File, name string, stored *storedField, t *target, convert converter) *cursor {
	c := &cursor{file: file, name: name, stored: stored, target: t, convert: convert}
	if t != nil {
		c.dictionary, c.values = vec.New(t.vector.Type), vec.New(t.vector.Type)
	}
	return c
}

func (c *cursor) start(chunk *format.ColumnChunk) error {
	m := &chunk.MetaData
	c.next = m.DataPageOffset
	if m.DictionaryPageOffset > 0 && m.DictionaryPageOffset < c.next {
		c.next = m.DictionaryPageOffset
	}
	if chunk.FilePath != "" || c.next < 0 || m.TotalCompressedSize < 0 || m.TotalCompressedSize > c.file.size-c.next {
		return errors.New("its pages lie outside the file")
	}
	c.codec, c.end, c.entriesLeft = m.Codec, c.next+m.TotalCompressedSize, m.NumValues
	c.unread, c.defs, c.entry = nil, c.defs[:0], 0
	if c.target != nil {
		c.dictionary.Reset()
	}
	return nil
}

// read adds some whole rows to the vectors. A row of a repeated column may span pages.
func (c *cursor) read(rows int) error {
	repeated := c.stored.rep > 0
	for rows > 0 || repeated {
		if c.entry == len(c.defs) {
			if c.entriesLeft <= 0 {
				break
			}
			if err := c.readPage(); err != nil {
				return err
			}
			continue
		}
		end := c.entry
		if repeated {
			for ; end < len(c.reps) && (rows > 0 || c.reps[end] > 0); end++ {
				rows -= int(oneIf(c.reps[end] == 0))
			}
		} else {
			end = min(end+rows, len(c.defs))
			rows -= end - c.entry
		}
		if end == c.entry {
			break
		}
		if err := c.emit(end); err != nil {
			return err
		}
	}
	if rows > 0 {
		return errCutShort
	}
	return nil
}

// emit adds the page's entries up to end to the vectors.
func (c *cursor) emit(end int) error {
	defs, reps := c.defs[c.entry:end], []byte(nil)
	if c.stored.rep > 0 {
		reps = c.reps[c.entry:end]
	}
	c.entry = end
	for _, t := range c.shapes {
		t.appendShape(defs, reps)
	}
	if c.target == nil {
		return nil
	}
	v, from := c.target.vector, c.value
	c.value += bytes.Count(defs, []byte{c.stored.def})
	switch {
	case c.value-from < len(defs):
		c.emitWithNulls(defs, from)
	case c.indexed:
		v.AppendRows(c.dictionary, c.indexes[from:c.value])
	default:
		v.AppendRange(c.values, from, c.value)
	}
	if len(v.Data) > math.MaxInt32 {
		return errors.New("the values of one batch take more than 2 GB")
	}
	return nil
}

func (c *cursor) emitWithNulls(defs []byte, next int) {
	v, source := c.target.vector, c.values
	if c.indexed {
		source = c.dictionary
	}
	v.Nulls = append(v.Nulls, make([]bool, v.Len()+len(defs)-len(v.Nulls))...)
	c.picks = resize(c.picks, len(defs))
	nulls, picks, rows := v.Nulls[v.Len():], c.picks, 0
	def, slotDef, spare := c.stored.def, c.target.slotDef, int32(source.Len()-1)
	for _, d := range defs {
		pick := int32(next)
		if c.indexed {
			pick = c.indexes[next]
		}
		if d != def {
			pick = spare
		}
		picks[rows], nulls[rows] = pick, d != def
		rows, next = rows+int(oneIf(d >= slotDef)), next+int(oneIf(d == def))
	}
	v.Nulls = v.Nulls[:v.Len()+rows]
	v.AppendRows(source, picks[:rows])
}

// fetch reads until n bytes are in hand, or the chunk has no more.
func (c *cursor) fetch(n int) error {
	if len(c.unread) >= n || c.next == c.end {
		return nil
	}
	size := min(c.end-c.next, max(c.readSize, int64(n))-int64(len(c.unread)))
	var added []byte
	c.window, added = extend(append(c.window[:0], c.unread...), int(size))
	c.unread, c.next = c.window, c.next+size
	return c.file.readAt(added, c.next-size)
}

func (c *cursor) readHeader() (header format.PageHeader, err error) {
	for size := 1 << 10; ; size = 4 * len(c.unread) {
		if err := c.fetch(size); err != nil {
			return header, err
		}
		reader := new(thrift.CompactProtocol).NewReaderFromBytes(c.unread)
		if err = thrift.NewDecoder(reader).Decode(&header); err == nil {
			c.unread = c.unread[reader.BytesRead():]
			return header, nil
		}
		if c.next == c.end || !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
			return header, fmt.Errorf("damaged page header: %w", err)
		}
	}
}

func (c *cursor) readPage() error {
	header, err := c.readHeader()
	if err != nil {
		return err
	}
	size := int(header.CompressedPageSize)
	if err := c.fetch(size); err != nil {
		return err
	}
	if size > len(c.unread) {
		return errCutShort
	}
	body := c.unread[:size]
	c.unread = c.unread[size:]
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(body) {
		return errors.New("damaged Parquet file: a page does not match its checksum")
	}
	switch size := int(header.UncompressedPageSize); header.Type {
	case format.DictionaryPage:
		if c.page, err = decompress(c.codec, c.page, body, size); err != nil || c.target == nil {
			return err
		}
		return c.decodeInto(c.dictionary, format.Plain, c.page, int(header.DictionaryPageHeader.V.NumValues))
	case format.DataPage:
		return c.readPageV1(&header.DataPageHeader.V, body, size)
	case format.DataPageV2:
		return c.readPageV2(&header.DataPageHeaderV2.V, body, size)
	default:
		return nil
	}
}

func (c *cursor) readPageV1(header *format.DataPageHeader, body []byte, size int) (err error) {
	if c.page, err = decompress(c.codec, c.page, body, size); err != nil {
		return err
	}
	rest := c.page
	take := func(maxLevel uint8, encoding format.Encoding) (levels []byte) {
		if maxLevel > 0 && encoding != format.RLE {
			err = fmt.Errorf("levels in %s encoding are not supported", encoding)
		} else if maxLevel > 0 {
			end := 4 + int(binary.LittleEndian.Uint32(rest))
			levels, rest = rest[4:end], rest[end:]
		}
		return levels
	}
	reps := take(c.stored.rep, header.RepetitionLevelEncoding)
	defs := take(c.stored.def, header.DefinitionLevelEncoding)
	if err != nil {
		return err
	}
	return c.decodePage(int(header.NumValues), reps, defs, header.Encoding, rest)
}

func (c *cursor) readPageV2(header *format.DataPageHeaderV2, body []byte, size int) (err error) {
	repsEnd := int(header.RepetitionLevelsByteLength)
	defsEnd := repsEnd + int(header.DefinitionLevelsByteLength)
	codec := c.codec
	if header.IsCompressed.Valid && !header.IsCompressed.V {
		codec = format.Uncompressed
	}
	if c.page, err = decompress(codec, c.page, body[defsEnd:], size-defsEnd); err != nil {
		return err
	}
	return c.decodePage(int(header.NumValues), body[:repsEnd], body[repsEnd:defsEnd], header.Encoding, c.page)
}

func (c *cursor) decodePage(entries int, reps, defs []byte, encoding format.Encoding, data []byte) (err error) {
	if entries < 0 || int64(entries) > c.entriesLeft {
		return errors.New("damaged Parquet file: a page has more values than its column")
	}
	c.entry, c.value, c.entriesLeft = 0, 0, c.entriesLeft-int64(entries)
	if c.reps, err = decodeLevels(c.reps, reps, c.stored.rep, entries); err != nil {
		return err
	}
	if c.defs, err = decodeLevels(c.defs, defs, c.stored.def, entries); err != nil || c.target == nil {
		return err
	}
	count := bytes.Count(c.defs, []byte{c.stored.def})
	c.indexed = count > 0 && (encoding == format.RLEDictionary || encoding == legacyDictionary)
	if !c.indexed {
		return c.decodeInto(c.values, encoding, data, count)
	}
	if c.indexes, err = new(rle.DictionaryEncoding).DecodeInt32(c.indexes, data); err != nil {
		return err
	}
	if len(c.indexes) < count {
		return errCutShort
	}
	highest := uint32(0)
	for _, index := range c.indexes[:count] {
		highest = max(highest, uint32(index))
	}
	if int(highest) >= c.dictionary.Len()-1 {
		return errors.New("damaged Parquet file: an index lies outside the dictionary")
	}
	c.indexes = append(c.indexes[:count], 0) // NULLs at the end look at one more
	return nil
}

func decodeLevels(dst, src []byte, maxLevel uint8, entries int) (levels []byte, err error) {
	if maxLevel == 0 {
		dst = resize(dst, entries)
		clear(dst)
		return dst, nil
	}
	if dst, err = (&rle.Encoding{BitWidth: levelWidth(maxLevel)}).DecodeLevels(dst, src); err != nil {
		return nil, err
	}
	if len(dst) < entries {
		return nil, errCutShort
	}
	return dst[:entries], nil
}

// decodeInto replaces a vector's rows with count values and the spare row.
func (c *cursor) decodeInto(v *vec.Vector, encoding format.Encoding, data []byte, count int) error {
	v.Reset()
	if count > 0 {
		values, err := c.decoder.decode(c.stored.element, encoding, data, count)
		if err != nil {
			return err
		}
		if values.offsets != nil && v.Offsets != nil {
			// Strings need no conversion, so the vector trades buffers with the decoder.
			v.Data, c.decoder.data, values.data = values.data, v.Data, nil
		}
		if err := c.convert(v, values); err != nil {
			return err
		}
	}
	v.AppendNull()
	v.Nulls = v.Nulls[:0]
	return nil
}
