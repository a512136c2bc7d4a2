package filesystem

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/storage"
)

// A fingerprint covers this much of the start and the end of what was read, which bounds the
// reading that it takes to resume in a large file.
const (
	headSize = 16 << 20
	tailSize = 4 << 10
)

// notEnded is the endSize of a file that has not been read to its end.
const notEnded = -1

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A position says how much of a file's text has been read, and what that text was. All but the
// offset is stored as the stream's ID.
type position struct {
	offset int64
	// lines counts the line feeds before the offset.
	lines      int64
	head, tail uint32
	// endSize is the size of the file when it was read to its end, or notEnded.
	endSize int64
	// fragment counts the bytes before the offset that were a last line not known to be
	// whole. If the file grows, that line is read again from its start.
	fragment int64
}

const idLayout = "%08x-%08x/%d/%d/%d"

func (p position) id() string {
	if p.offset == 0 {
		return ""
	}
	return fmt.Sprintf(idLayout, p.head, p.tail, p.lines, p.endSize, p.fragment)
}

func parsePosition(stream connector.Stream) (position, error) {
	p := position{offset: stream.Offsets[0], endSize: notEnded}
	if p.offset == 0 {
		return p, nil
	}
	if _, err := fmt.Sscanf(stream.ID, idLayout, &p.head, &p.tail, &p.lines, &p.endSize, &p.fragment); err != nil ||
		p.fragment < 0 || p.fragment > p.offset {
		return p, fmt.Errorf("%w: it was not stored for a file", connector.ErrPositionLost)
	}
	return p, nil
}

// progress keeps a position up to date with the text that is written to it, as far as its offset and
// fingerprint go.
type progress struct {
	position
	recent []byte
}

// Write implements io.Writer.
func (p *progress) Write(data []byte) (int, error) {
	if p.offset < headSize {
		p.head = crc32.Update(p.head, castagnoli, data[:min(int64(len(data)), headSize-p.offset)])
	}
	p.offset += int64(len(data))
	fresh := data[max(len(data)-tailSize, 0):]
	kept := p.recent[max(len(p.recent)+len(fresh)-tailSize, 0):]
	p.recent = append(append(p.recent[:0], kept...), fresh...)
	p.tail = crc32.Checksum(p.recent, castagnoli)
	return len(data), nil
}

// resume reads a freshly opened text up to a position, and checks that it is the text that was read
// before. With headOnly it stops, and checks no further, after headSize bytes.
func resume(ctx context.Context, store storage.Store, file listed, t *text, at position, headOnly bool) (progress, error) {
	var p progress
	if t.verbatim && file.Size < at.offset {
		return p, errShortened
	}
	_, err := io.CopyN(&p, t, min(at.offset, headSize))
	if err == nil && !headOnly && at.offset > headSize {
		from := max(headSize, at.offset-tailSize)
		if err = t.skip(ctx, store, file.Location, p.offset, from); err == nil {
			p.offset = from
			_, err = io.CopyN(&p, t, at.offset-from)
		}
	}
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) && !t.verbatim:
		return p, errShortened
	case err != nil:
		return p, err
	case p.head != at.head || p.offset == at.offset && p.tail != at.tail:
		return p, errReplaced
	}
	p.position = at
	return p, nil
}

// readFragment returns the unfinished line that ends at a position.
func (s *source) readFragment(ctx context.Context, location string, at position) ([]byte, error) {
	if at.fragment == 0 {
		return nil, nil
	}
	t, err := s.openText(ctx, location)
	if err != nil {
		return nil, err
	}
	fragment := make([]byte, at.fragment)
	if err = t.skip(ctx, s.env.Storage, location, 0, at.offset-at.fragment); err == nil {
		_, err = io.ReadFull(t, fragment)
	}
	return fragment, errors.Join(err, t.Close())
}

var (
	errShortened = fmt.Errorf("%w: the file is now shorter than the part that was read", connector.ErrPositionLost)
	errReplaced  = fmt.Errorf("%w: the file has been replaced by other content since it was read", connector.ErrPositionLost)
	errGone      = fmt.Errorf("%w: the file was partly read, and is gone", connector.ErrPositionLost)
)
