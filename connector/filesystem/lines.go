package filesystem

import (
	"bytes"
	"fmt"

	"github.com/frazil-dev/frazil/internal/format"
)

var lineFeed = []byte("\n")

// A lineCutter cuts the text of a file into blocks of whole lines.
type lineCutter struct {
	textCutter
	framing format.LineDecoder
	// want is the bytes that are likely to hold a full block.
	want int
}

func (c *lineCutter) next(old block) (block, error) {
	b := block{start: c.progress.position}
	var lines, fragment int
	var err error
	if b.data, lines, b.last, err = c.cut(old.data); err != nil {
		return b, err
	}
	if tail := b.data[bytes.LastIndexByte(b.data, '\n')+1:]; c.unfinished(tail) {
		fragment = len(tail)
	}
	b.end = c.pass(b, lines, fragment)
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
		var err error
		if data, err = c.read(data, step); err != nil {
			return nil, err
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

// splitLines finds the values of a block of lines: those that are not blank.
func (r *records) splitLines() {
	values, starts, rest := r.values[:0], r.starts[:0], r.data
	if r.start.offset == 0 {
		rest = bytes.TrimPrefix(rest, []byte(format.ByteOrderMark))
	}
	for first := true; len(rest) > 0; first = false {
		start, value := int32(len(r.data)-len(rest)), rest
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
		if !first || len(value) > int(r.start.fragment) {
			values, starts = append(values, value), append(starts, start)
		}
	}
	r.values, r.starts = values, starts
}
