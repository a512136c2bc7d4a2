package filesystem

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/frazil-dev/frazil/internal/format"
)

// blockSize is the most that is read at once, so that a block is still in the cache when it is decoded.
const blockSize = 256 << 10

// A cutter divides an open file into blocks.
type cutter interface {
	// next cuts a block, in the buffers of an old one if they are large enough.
	next(old block) (block, error)
	// waiting reports whether the last block left an unfinished record behind.
	waiting() bool
	io.Closer
}

// A block is a run of whole records from one file.
type block struct {
	// data is a text's records. It begins with the fragment of the start position, if that has one.
	data []byte
	// spans divides data, after its first skip bytes, if the format is a format.Framer.
	spans []format.Span
	skip  int
	// content is set instead if the file is not text.
	content format.Block

	start, end position
	// last is set if the file has no more records for now.
	last bool
}

// A textCutter is what the cutters of text have in common.
type textCutter struct {
	*text
	progress progress
	// size is the file's size as listed. growing is set if more may yet be written to it.
	size    int64
	growing bool
	// limit is the most records in a block.
	limit int
	// ahead is the text that has been read past the last block. spare is its buffer.
	ahead, spare []byte
	// exhausted is set once the text has no more to give, and torn if it stopped short of its proper end.
	exhausted, torn bool
}

func (c *textCutter) waiting() bool { return len(c.ahead) > 0 }

// read adds n bytes of the text to data, or as many as are left.
func (c *textCutter) read(data []byte, n int) ([]byte, error) {
	data = slices.Grow(data, n)
	for end := len(data) + n; len(data) < end && !c.exhausted; {
		n, err := c.Read(data[len(data):end])
		data = data[:len(data)+n]
		// A compressed file that is still being written stops in mid-stream.
		c.torn = c.growing && !c.verbatim && errors.Is(err, io.ErrUnexpectedEOF)
		if c.exhausted = errors.Is(err, io.EOF) || c.torn; err != nil && !c.exhausted {
			return nil, err
		}
	}
	return data, nil
}

// pass moves the progress over a block that has some lines and ends in a fragment, and returns it.
func (c *textCutter) pass(b block, lines, fragment int) position {
	p := &c.progress
	if len(b.data) > 0 {
		_, _ = p.Write(b.data[p.fragment:])
		p.lines, p.fragment = p.lines+int64(lines), int64(fragment)
	}
	if p.endSize = notEnded; b.last && len(c.ahead) == 0 && !c.torn {
		p.endSize = c.size
	}
	return p.position
}

// countLines counts the line feeds in text, or the carriage returns if those alone end its lines.
func countLines(text []byte) int {
	if count := bytes.Count(text, lineFeed); count > 0 {
		return count
	}
	return bytes.Count(text, []byte("\r"))
}

// records describes those of a block. It implements connector.Records.
type records struct {
	name string
	block
	// values and starts are the records of a text, and their places in its data.
	values [][]byte
	starts []int32
}

func (r *records) Len() int {
	if r.content != nil {
		return int(r.end.offset - r.start.offset)
	}
	return len(r.values)
}

func (r *records) Offset(i int) int64 {
	if r.content != nil {
		return r.start.offset + int64(i)
	}
	return r.start.offset + max(int64(r.starts[i])-r.start.fragment, 0)
}

func (r *records) Bytes(i int) (key, value []byte) {
	if r.content != nil {
		return nil, nil
	}
	return nil, r.values[i]
}

func (r *records) Where(i int) string {
	if r.content != nil {
		return fmt.Sprintf("%s record %d", r.name, r.Offset(i)+1)
	}
	return fmt.Sprintf("%s line %d", r.name, r.start.lines+int64(countLines(r.data[:r.starts[i]]))+1)
}
