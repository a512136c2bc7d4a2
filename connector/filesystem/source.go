package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

const (
	// parallelChecks is how many files are compared with their stored positions at once.
	parallelChecks = 16
	// settleTime is how long a watched file must rest before a last line with no ending is taken to
	// be whole, in a format that cannot tell.
	settleTime = time.Minute
)

type source struct {
	env    connector.Env
	folder folder
	// interval is the time between listings, or 0 if there is only one.
	interval time.Duration
	shape    shape
	// stored is the ROW type that is read from the records.
	stored types.Type
	// Either openFile is set, or newDecoder with one of framing and framer.
	openFile   format.OpenFile
	newDecoder func() format.Decoder
	framing    format.LineDecoder
	framer     format.Framer

	// life governs reads, which outlast the Claim that starts them.
	life context.Context
	end  context.CancelFunc

	files map[string]*file
	// queue holds the files that have something to report. The first is open if cutter is not nil.
	queue    []*file
	cutter   cutter
	lastList time.Time
}

// A file is one that has been listed, or that has a stored position.
type file struct {
	listed
	at position
	// spent is set if the file, as listed, is known to have no more records.
	spent bool
	// waiting is set if its last record is unfinished.
	waiting   bool
	constants []*vec.Vector
}

func (s *source) Subject() string { return s.folder.subject() }
func (s *source) Bounded() bool   { return s.interval == 0 }

func (s *source) Start(ctx context.Context) (connector.Positions, error) {
	// A file that has no position is read from its start.
	_, err := s.folder.list(ctx)
	return connector.Positions{}, err
}

func (s *source) Open(ctx context.Context, from connector.Positions) (connector.Positions, error) {
	for name, stream := range from {
		at, err := parsePosition(stream)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		s.files[name] = &file{listed: listed{name: name}, at: at}
	}
	if err := s.list(ctx); err != nil {
		return nil, err
	}
	positions := from.Clone()
	checks, checksCtx := errgroup.WithContext(ctx)
	checks.SetLimit(parallelChecks)
	for _, f := range s.queue {
		positions.Advance(connector.Split{Stream: f.name}, "", 0)
		if f.at.offset > 0 {
			checks.Go(func() error { return f.blame(s.check(checksCtx, f)) })
		}
	}
	err := checks.Wait()
	for _, name := range slices.Sorted(maps.Keys(from)) {
		if f := s.files[name]; f.Location == "" {
			// It is not listed any more, and its split must not be waited for.
			f.spent, s.queue = true, append(s.queue, f)
		}
	}
	return positions, err
}

// list queues the files that are new or have changed.
func (s *source) list(ctx context.Context) error {
	found, err := s.folder.list(ctx)
	if err != nil {
		return err
	}
	s.lastList = time.Now()
	present := make(map[string]bool, len(found))
	for _, entry := range found {
		present[entry.name] = true
		f := s.files[entry.name]
		if f == nil {
			f = &file{at: position{endSize: notEnded}}
			s.files[entry.name] = f
		}
		if f.Location == "" || f.Size != entry.Size || !f.Modified.Equal(entry.Modified) || f.waiting && s.settled(f) {
			f.listed, f.spent, s.queue = entry, false, append(s.queue, f)
		}
	}
	for name, f := range s.files {
		if !present[name] && f.partlyRead() {
			return f.blame(errGone)
		}
	}
	return nil
}

func (s *source) settled(f *file) bool { return s.framer != nil && time.Since(f.Modified) > settleTime }

func (f *file) partlyRead() bool { return f.at.offset > 0 && f.at.endSize == notEnded }

// blame names the file in an error.
func (f *file) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.name, err)
}

// check compares a file with its position before anything is read.
func (s *source) check(ctx context.Context, f *file) error {
	f.spent = f.at.endSize == f.Size
	if s.openFile != nil {
		file, _, err := openContainer(ctx, s.env.Storage, f.Location, f.at)
		if err != nil {
			return err
		}
		return file.Close()
	}
	t, err := s.openText(ctx, f.Location)
	if err != nil {
		return err
	}
	// Reaching the end of a compressed file takes all the work of reading it again.
	_, err = resume(ctx, s.env.Storage, f.listed, t, f.at, f.spent && !t.verbatim)
	return errors.Join(err, t.Close())
}

// claim cuts the next block.
func (s *source) claim(ctx context.Context, old block) (*file, block, error) {
	if err := s.await(ctx); err != nil {
		return nil, block{}, err
	}
	f := s.queue[0]
	if s.cutter == nil && !f.spent {
		if err := s.open(f); err != nil {
			return nil, block{}, f.blame(err)
		}
	}
	if s.cutter == nil {
		s.queue = s.queue[1:]
		return f, block{data: old.data[:0], start: f.at, end: f.at, last: true}, nil
	}
	b, err := s.cutter.next(old)
	if err != nil {
		return nil, b, f.blame(err)
	}
	if f.at = b.end; b.last {
		if f.waiting = s.cutter.waiting(); f.waiting {
			s.env.Log.Info("the last line of a file is unfinished; waiting for the rest", "file", f.name, "line", f.at.lines+1)
		}
		s.queue, err = s.queue[1:], s.closeFile()
	}
	return f, b, f.blame(err)
}

// await returns once a file is queued.
func (s *source) await(ctx context.Context) error {
	for ctx.Err() == nil && len(s.queue) == 0 {
		if s.Bounded() {
			return io.EOF
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Until(s.lastList.Add(s.interval))):
			if err := s.list(ctx); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// open sets the cutter, unless a watched file turns out to have nothing to read.
func (s *source) open(f *file) (err error) {
	if f.constants, err = s.shape.constants(f.listed); err != nil {
		return err
	}
	if s.openFile != nil {
		s.cutter, err = s.newContainerCutter(f)
	} else {
		s.cutter, err = s.newTextCutter(f)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist) && f.at.offset > 0:
		return errGone
	case (errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.ErrUnexpectedEOF)) && !s.Bounded() && f.at.offset == 0:
		// It has been renamed since the listing, or its header is not written yet.
		f.Location = ""
		return nil
	}
	return err
}

func (s *source) newTextCutter(f *file) (cutter, error) {
	t, err := s.openText(s.life, f.Location)
	if err != nil {
		return nil, err
	}
	c := textCutter{text: t, size: f.Size, growing: !s.Bounded() && !s.settled(f), limit: max(s.env.BatchSize, 1)}
	if c.progress, err = resume(s.life, s.env.Storage, f.listed, t, f.at, false); err == nil {
		c.ahead, err = s.readFragment(s.life, f.Location, f.at)
	}
	switch {
	case err != nil:
		return nil, errors.Join(err, t.Close())
	case s.framer == nil:
		return &lineCutter{textCutter: c, framing: s.framing, want: blockSize}, nil
	}
	fragment := format.NewDecoded(s.stored)
	if len(c.ahead) > 0 {
		s.framer.Decode([][]byte{c.ahead}, fragment)
	}
	return &frameCutter{textCutter: c, framer: s.framer, fragmentGaveRow: fragment.Rows.Len > 0}, nil
}

func (s *source) closeFile() error {
	if s.cutter == nil {
		return nil
	}
	c := s.cutter
	s.cutter = nil
	return c.Close()
}

func (s *source) Close() error {
	s.end()
	return s.closeFile()
}
