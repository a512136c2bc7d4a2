package avro

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
)

const (
	// maxHeaderSize bounds a file's schema and other metadata.
	maxHeaderSize = 16 << 20
	// maxEmptyRecords bounds a block of records that take no bytes.
	maxEmptyRecords = 1 << 20
	// A run of blocks ends after runBytes of the file, and may expand to maxRunSize.
	runBytes   = 256 << 10
	maxRunSize = 8 * MaxBlockSize
)

var (
	magic = []byte("Obj\x01")

	errNotContainer = errors.New("it is not an Avro container file, which starts with 'Obj'")
	errFileCutShort = errors.New("the file ends too soon; it was cut short, or is still being written")
	errFraming      = errors.New("a count or length is negative or too large")
	errMarker       = errors.New("it does not end in the file's sync marker")
	errLeftOver     = errors.New("bytes follow its last record")
)

func fileReaders(options option.Set, table format.Schema) (format.OpenFile, error) {
	s := fileSettings(options, table)
	if err := options.Err(); err != nil {
		return nil, err
	}
	return func(file io.ReaderAt, size, from int64, batchSize int) (format.FileReader, error) {
		r := &fileReader{file: io.NewSectionReader(file, 0, size), batchSize: batchSize}
		r.in = bufio.NewReaderSize(r.file, 64<<10)
		if size > 0 {
			if err := r.readHeader(table, s.rules); err != nil {
				return nil, err
			}
		}
		return r, r.pass(from)
	}, checkColumns(table.Read, "")
}

// A fileReader cuts a container file into runs of blocks, and leaves them compressed.
type fileReader struct {
	file *io.SectionReader
	in   *bufio.Reader
	// at is the position in the file of in's next byte.
	at        int64
	batchSize int

	marker     []byte
	program    *program
	decompress decompressor
}

// ReadByte implements io.ByteReader.
func (r *fileReader) ReadByte() (byte, error) {
	r.at++
	return r.in.ReadByte()
}

func cutShort(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errFileCutShort
	}
	return err
}

func (r *fileReader) long() (int64, error) {
	n, err := binary.ReadVarint(r)
	return n, cutShort(err)
}

// count reads a number from 0 to most.
func (r *fileReader) count(most int64) (int64, error) {
	n, err := r.long()
	if err == nil && (n < 0 || n > most) {
		return 0, errFraming
	}
	return n, err
}

func (r *fileReader) take(n int64) ([]byte, error) { return r.takeInto(new([]byte), n) }

// takeInto appends the next n bytes to buffer, and returns them.
func (r *fileReader) takeInto(buffer *[]byte, n int64) ([]byte, error) {
	if r.at += n; r.at > r.file.Size() {
		return nil, errFileCutShort
	}
	from := len(*buffer)
	*buffer = slices.Grow(*buffer, int(n))[:from+int(n)]
	data := (*buffer)[from:]
	_, err := io.ReadFull(r.in, data)
	return data, cutShort(err)
}

func (r *fileReader) readHeader(table format.Schema, rules rules) error {
	start, err := r.take(min(int64(len(magic)), r.file.Size()))
	if err != nil {
		return err
	}
	if !bytes.Equal(start, magic) {
		return errNotContainer
	}
	metadata, err := r.readMetadata()
	if err == nil {
		r.marker, err = r.take(16)
	}
	if err != nil {
		return fmt.Errorf("the Avro header cannot be read: %w", err)
	}
	writer, err := new(parser).parseWriter(metadata["avro.schema"])
	if err != nil {
		return fmt.Errorf("the schema in the Avro header is not valid: %w", err)
	}
	r.program = resolve(writer.root, nil, table.Read, rules)
	r.decompress, err = decompressorNamed(metadata["avro.codec"])
	return err
}

func (r *fileReader) readMetadata() (map[string]string, error) {
	metadata := map[string]string{}
	for {
		entries, err := r.long()
		if entries < 0 && err == nil {
			entries = -entries
			_, err = r.count(maxHeaderSize - r.at)
		}
		if entries == 0 || err != nil {
			return metadata, err
		}
		for range entries {
			var entry [2][]byte
			for i := range entry {
				size, err := r.count(maxHeaderSize - r.at)
				if err == nil {
					entry[i], err = r.take(size)
				}
				if err != nil {
					return nil, err
				}
			}
			metadata[string(entry[0])] = string(entry[1])
		}
	}
}

// A block is one of the file's own blocks.
type block struct {
	at, count int64
	data      []byte
}

func (b block) damaged(cause error) error {
	return fmt.Errorf("the Avro block at byte %d cannot be read: %w", b.at, cause)
}

// nextBlock reads a block into buffer or, if that is nil, only its framing.
func (r *fileReader) nextBlock(buffer *[]byte) (b block, err error) {
	b.at = r.at
	defer func() {
		if err != nil {
			err = b.damaged(err)
		}
	}()
	most := int64(MaxBlockSize)
	if r.program.empty {
		most = maxEmptyRecords
	}
	if b.count, err = r.count(most); err != nil {
		return b, err
	}
	size, err := r.count(MaxBlockSize)
	switch {
	case err != nil:
	case buffer != nil:
		b.data, err = r.takeInto(buffer, size)
	case size <= int64(r.in.Buffered()):
		_, err = r.take(size)
	default:
		r.at, err = r.file.Seek(r.at+size, io.SeekStart)
		r.in.Reset(r.file)
	}
	if err != nil {
		return b, err
	}
	marker, err := r.take(int64(len(r.marker)))
	if err == nil && !bytes.Equal(marker, r.marker) {
		err = errMarker
	}
	return b, err
}

// pass moves past the blocks that hold the first records.
func (r *fileReader) pass(records int64) error {
	left := records
	for left > 0 && r.at < r.file.Size() {
		b, err := r.nextBlock(nil)
		if err != nil {
			return err
		}
		left -= b.count
	}
	if left != 0 {
		return fmt.Errorf("no Avro block ends after record %d, so the file has changed since it was last read", records)
	}
	return nil
}

// Next implements format.FileReader.
func (r *fileReader) Next() (format.Block, error) {
	next := &run{program: r.program, decompress: r.decompress, stored: borrow(&storedBuffers)}
	for start := r.at; r.at < r.file.Size() && (next.count == 0 || next.count < r.batchSize && r.at-start < runBytes); {
		b, err := r.nextBlock(next.stored)
		if err != nil {
			return nil, err
		}
		if b.count > 0 {
			next.blocks, next.count = append(next.blocks, b), next.count+int(b.count)
		}
	}
	if next.count == 0 {
		return nil, io.EOF
	}
	return next, nil
}

// Close implements format.FileReader.
func (r *fileReader) Close() {}

// The buffers for blocks as they are stored, and as they expand.
var storedBuffers, expandedBuffers sync.Pool

func borrow(pool *sync.Pool) *[]byte {
	if buffer, ok := pool.Get().(*[]byte); ok {
		*buffer = (*buffer)[:0]
		return buffer
	}
	return new([]byte)
}

// A run is some consecutive blocks, which are decoded as one batch.
type run struct {
	program    *program
	decompress decompressor
	blocks     []block
	count      int
	// stored holds the data of the blocks, until they are decoded.
	stored *[]byte
}

// Len implements format.Block.
func (r *run) Len() int { return r.count }

// Decode implements format.Block.
func (r *run) Decode(out *format.Decoded) error {
	spare := borrow(&expandedBuffers)
	defer expandedBuffers.Put(spare)
	defer storedBuffers.Put(r.stored)
	var c cursor
	c.rows.Begin(out)
	size := 0
	for _, b := range r.blocks {
		data, err := r.decompress(b.data, spare)
		switch size += len(data) + int(b.count)*r.program.weight; {
		case err != nil:
		case size > maxRunSize:
			err = fmt.Errorf("with the few before it, it expands to more than %d MiB", maxRunSize>>20)
		case b.count > int64(len(data)) && !r.program.empty:
			err = errFraming
		default:
			err = r.decodeBlock(&c, data, int(b.count))
		}
		if err != nil {
			return b.damaged(err)
		}
	}
	return nil
}

func (r *run) decodeBlock(c *cursor, data []byte, count int) error {
	at := 0
	for range count {
		c.start(data, at)
		r.program.read(c, &c.rows.Root)
		err := c.err()
		if err != nil {
			// Records are not delimited, so the next can be found only if this one is well formed.
			c.start(data, at)
			if r.program.skip(c, nil); c.cause != nil {
				return c.cause
			}
		}
		at = c.at
		c.end(err)
	}
	if at < len(data) {
		return errLeftOver
	}
	return nil
}
