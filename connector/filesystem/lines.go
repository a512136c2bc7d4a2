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

var (
	lineFeed      = []byte("\n")
	byteOrderMark = []byte("\ufeff")
)

// A block is a run of whole records from one file.
type block struct {
	// data begins with the fragment of the start position, if that has one.
	data       []byte
	start, end position
	// last is set if the file has no more records for now.
	last bool
}

// A lineCutter cuts the text of a file into blocks of whole lines.
type lineCutter struct {
	text     *text
	progress progress
	framing  format.LineDecoder
	// size is the file's size as listed. growing is set if more may yet be written to it.
	size    int64
	growing bool
	// limit is the most lines in a block, and want the bytes that are likely to hold that many.
	limit, want int
	// ahead is the text that has been read past the last block. spare is its buffer.
	ahead, spare []byte
	// exhausted is set once the text has no more to give, and torn if it stopped short of its proper end.
	exhausted, torn bool
}

// next cuts a block, in buffer if that is large enough.
func (c *lineCutter) next(buffer []byte) (block, error) {
	p := &c.progress
	b := block{start: p.position}
	var lines int
	var err error
	if b.data, lines, b.last, err = c.cut(buffer); err != nil {
		return b, err
	}
	if len(b.data) > 0 {
		_, _ = p.Write(b.data[p.fragment:])
		p.lines, p.fragment = p.lines+int64(lines), 0
	}
	if p.endSize = notEnded; b.last && len(c.ahead) == 0 && !c.torn {
		p.endSize = c.size
	}
	if tail := b.data[bytes.LastIndexByte(b.data, '\n')+1:]; c.unfinished(tail) {
		p.fragment = int64(len(tail))
	}
	b.end = p.position
	return b, nil
}

// cut takes whole lines from the text, and at its end also a last one that has no line feed.
func (c *lineCutter) cut(buffer []byte) (data []byte, lines int, last bool, err error) {
	end, lines := cutLines(c.ahead, c.limit)
	if lines == c.limit && end < len(c.ahead) {
		data, c.ahead = append(buffer[:0], c.ahead[:end]...), c.ahead[end:]
		return data, lines, false, nil
	}
	if data, err = c.fill(append(buffer[:0], c.ahead...)); err != nil {
		return nil, 0, false, err
	}
	end, lines = cutLines(data, c.limit)
	last = c.exhausted && (lines < c.limit || end == len(data))
	switch {
	case last && (!c.growing || !c.unfinished(data[end:])):
		end = len(data)
	case !last && end == len(data):
		// Some text always stays ahead, so that the end of the file is known along with its last block.
		end, lines = bytes.LastIndexByte(data[:end-1], '\n')+1, lines-1
	}
	c.spare = append(c.spare[:0], data[end:]...)
	c.ahead = c.spare
	if lines > 0 {
		c.want = int(min(blockSize, int64(end/lines+1)*int64(c.limit)))
	}
	return data[:end], lines, last, nil
}

// unfinished reports whether text that has no line feed may be only the start of a record.
func (c *lineCutter) unfinished(text []byte) bool {
	return len(bytes.TrimSpace(text)) > 0 && !c.framing.Whole(text)
}

// fill reads on until data holds a line and something after it, or the text ends.
func (c *lineCutter) fill(data []byte) ([]byte, error) {
	first := c.progress.offset == 0 && len(data) == 0
	for step, searched := max(c.want-len(data), 512), 0; !c.exhausted; step = min(len(data), blockSize) {
		data = slices.Grow(data, step)
		for end := len(data) + step; len(data) < end && !c.exhausted; {
			n, err := c.text.Read(data[len(data):end])
			data = data[:len(data)+n]
			// A compressed file that is still being written stops in mid-stream.
			c.torn = c.growing && !c.text.verbatim && errors.Is(err, io.ErrUnexpectedEOF)
			if c.exhausted = errors.Is(err, io.EOF) || c.torn; err != nil && !c.exhausted {
				return nil, err
			}
		}
		if c.exhausted || bytes.IndexByte(data[searched:len(data)-1], '\n') >= 0 {
			break
		}
		if searched = len(data) - 1; searched > format.MaxRecordSize+len("\r\n") {
			return nil, fmt.Errorf("line %d is longer than %d MiB, the limit for a record; a file holds one record on each line",
				c.progress.lines+1, format.MaxRecordSize>>20)
		}
	}
	if first {
		return data, c.framing.CheckLayout(data, c.exhausted && !c.growing)
	}
	return data, nil
}

// cutLines returns the end of the last whole line in data, taking at most limit, and their count.
func cutLines(data []byte, limit int) (end, lines int) {
	const stride = 4 << 10
	for ; end < len(data); end += stride {
		count := bytes.Count(data[end:min(end+stride, len(data))], lineFeed)
		if lines+count >= limit {
			for ; lines < limit; lines++ {
				end += bytes.IndexByte(data[end:], '\n') + 1
			}
			return end, lines
		}
		lines += count
	}
	return bytes.LastIndexByte(data, '\n') + 1, lines
}

// lineRecords are the lines of a block that are not blank. It implements connector.Records.
type lineRecords struct {
	name   string
	start  position
	values [][]byte
	places []linePlace
}

// A linePlace counts the bytes and the lines of a block before a record.
type linePlace struct{ offset, line int32 }

func (r *lineRecords) split(name string, b block) {
	r.name, r.start = name, b.start
	values, places, rest := r.values[:0], r.places[:0], b.data
	if b.start.offset == 0 {
		rest = bytes.TrimPrefix(rest, byteOrderMark)
	}
	for line := int32(0); len(rest) > 0; line++ {
		offset, value := int32(len(b.data)-len(rest)), rest
		if end := bytes.IndexByte(rest, '\n'); end >= 0 {
			value, rest = rest[:end], rest[end+1:]
		} else {
			rest = nil
		}
		if len(value) == 0 || value[0] <= ' ' && len(bytes.TrimSpace(value)) == 0 {
			continue
		}
		if value[len(value)-1] == '\r' {
			value = value[:len(value)-1]
		}
		// A fragment that nothing was added to has been reported already.
		if line > 0 || len(value) > int(b.start.fragment) {
			values, places = append(values, value), append(places, linePlace{max(offset-int32(b.start.fragment), 0), line})
		}
	}
	r.values, r.places = values, places
}

func (r *lineRecords) Len() int                        { return len(r.values) }
func (r *lineRecords) Offset(i int) int64              { return r.start.offset + int64(r.places[i].offset) }
func (r *lineRecords) Bytes(i int) (key, value []byte) { return nil, r.values[i] }

func (r *lineRecords) Where(i int) string {
	return fmt.Sprintf("%s line %d", r.name, r.start.lines+int64(r.places[i].line)+1)
}
