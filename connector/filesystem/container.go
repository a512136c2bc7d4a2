package filesystem

import (
	"context"
	"errors"
	"hash/crc32"
	"io"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/storage"
)

// A containerCutter hands out the blocks of a file that frames itself, such as Parquet. Its offsets
// count records, and the file may not change once any has been read.
type containerCutter struct {
	file   storage.File
	reader format.FileReader
	at     position
	// upcoming is the next block, or nil at the end.
	upcoming format.Block
}

// openContainer opens a file, checks that it is the one that a position was taken in, and returns
// that position with the file's fingerprint.
func openContainer(ctx context.Context, store storage.Store, location string, at position) (storage.File, position, error) {
	file, err := store.Open(ctx, location)
	if err != nil {
		return nil, at, err
	}
	size := file.Size()
	sum := func(offset int64) uint32 {
		hash := crc32.New(castagnoli)
		_, copyErr := io.Copy(hash, io.NewSectionReader(file, offset, min(size, tailSize)))
		err = errors.Join(err, copyErr)
		return hash.Sum32()
	}
	now := position{offset: at.offset, head: sum(0), tail: sum(max(size-tailSize, 0)), endSize: at.endSize}
	if err == nil && at.offset > 0 && (now != at || at.endSize != notEnded && at.endSize != size) {
		err = errReplaced
	}
	if err != nil {
		return nil, at, errors.Join(err, file.Close())
	}
	return file, now, nil
}

func (s *source) newContainerCutter(f *file) (cutter, error) {
	file, at, err := openContainer(s.life, s.env.Storage, f.Location, f.at)
	if err != nil {
		return nil, err
	}
	c := &containerCutter{file: file, at: at}
	if c.reader, err = s.openFile(file, file.Size(), at.offset, max(s.env.BatchSize, 1)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	if err := c.lookAhead(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *containerCutter) lookAhead() (err error) {
	if c.upcoming, err = c.reader.Next(); errors.Is(err, io.EOF) {
		c.upcoming, c.at.endSize = nil, c.file.Size()
		return nil
	}
	return err
}

func (c *containerCutter) next(block) (b block, err error) {
	if b.start, b.content = c.at, c.upcoming; b.content != nil {
		c.at.offset += int64(b.content.Len())
		err = c.lookAhead()
	}
	b.end, b.last = c.at, c.upcoming == nil
	return b, err
}

func (c *containerCutter) waiting() bool { return false }

func (c *containerCutter) Close() error {
	c.reader.Close()
	return c.file.Close()
}
