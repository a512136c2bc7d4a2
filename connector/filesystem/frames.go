package filesystem

import (
	"fmt"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
)

var errExtended = fmt.Errorf("%w: the last line had no line ending when it was read as a row, and has since been extended",
	connector.ErrPositionLost)

// A frameCutter cuts a text where its format says that records end.
type frameCutter struct {
	textCutter
	framer format.Framer
	// fragmentGaveRow is set if the fragment that reading resumes with has been taken for a whole record.
	fragmentGaveRow bool
}

func (c *frameCutter) next(old block) (block, error) {
	b := block{start: c.progress.position, spans: old.spans[:0]}
	for want := blockSize; ; want = min(2*len(c.ahead), format.MaxRecordSize+blockSize) {
		if err := c.frame(&b, want); err != nil {
			return b, err
		}
		if len(b.spans) > 0 || c.exhausted {
			break
		}
		if len(c.ahead) >= format.MaxRecordSize+blockSize {
			return b, fmt.Errorf("the record on line %d is longer than %d MiB, the limit; it may have a quote that is never closed",
				b.start.lines+1, format.MaxRecordSize>>20)
		}
	}
	end, fragment := b.skip, 0
	if n := len(b.spans); n > 0 {
		end += int(b.spans[n-1].Next)
		fragment = lastFragment(c.ahead[b.skip:end], b.spans)
		if err := c.skipOldFragment(&b); err != nil {
			return b, err
		}
	} else if c.growing {
		b.skip, end = 0, 0 // what follows a byte order mark may yet turn out to be a header
	}
	if rest := c.ahead[end:]; len(rest) < end && cap(c.ahead) == cap(c.spare) {
		// The block takes the buffer, since the rest is less to copy.
		b.data, c.spare = c.ahead[:end], append(old.data[:0], rest...)
		c.ahead = c.spare
	} else {
		b.data, c.ahead = append(old.data[:0], c.ahead[:end]...), rest
	}
	b.last = c.exhausted && (len(b.spans) < c.limit || len(c.ahead) == 0)
	b.end = c.pass(b, countLines(b.data), fragment)
	return b, nil
}

// frame finds the records among at least want bytes of the text ahead.
func (c *frameCutter) frame(b *block, want int) (err error) {
	if len(c.ahead) < want && !c.exhausted {
		if c.spare, err = c.read(append(c.spare[:0], c.ahead...), want+blockSize-len(c.ahead)); err != nil {
			return err
		}
		c.ahead = c.spare
	}
	text, final := c.ahead, c.exhausted && !c.growing
	if !c.exhausted {
		// Some text always stays ahead, so that the end of the file is known along with its last block.
		text = text[:len(text)-1]
	}
	if b.start.offset == 0 {
		if b.skip, err = c.framer.Preamble(text, final); err != nil {
			return err
		}
	}
	b.spans = c.framer.Frame(b.spans, text[b.skip:], c.limit, final)
	return nil
}

// skipOldFragment keeps a last line that had no ending from being read twice.
func (c *frameCutter) skipOldFragment(b *block) error {
	switch first := &b.spans[0]; {
	case b.start.fragment == 0:
	case int64(first.End) <= b.start.fragment:
		first.End = format.Skipped
	case c.fragmentGaveRow:
		return errExtended
	}
	return nil
}

// lastFragment returns the length of the last of some spans if it has no line ending, and otherwise 0.
func lastFragment(text []byte, spans []format.Span) int {
	last, lastByte := spans[len(spans)-1], text[len(text)-1]
	switch {
	case last.End != last.Next && (lastByte == '\n' || lastByte == '\r'):
		return 0
	case len(spans) == 1:
		return len(text)
	}
	return len(text) - int(spans[len(spans)-2].Next)
}

// splitSpans finds the values of a block that has spans.
func (r *records) splitSpans() {
	values, starts, text, start := r.values[:0], r.starts[:0], r.data[r.skip:], int32(0)
	for _, span := range r.spans {
		if span.End != format.Skipped {
			values, starts = append(values, text[start:span.End]), append(starts, int32(r.skip)+start)
		}
		start = span.Next
	}
	r.values, r.starts = values, starts
}
