package datafile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"os"

	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/frazil-dev/frazil/vec"
)

// A spill is a worker's temporary file. It has no name, so that not even a crash leaves it behind.
type spill struct {
	file *os.File
	out  *bufio.Writer
	size int64
}

func newSpill(folder string) (*spill, error) {
	if folder != "" {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, fmt.Errorf("spilling rows: %w", err)
		}
	}
	file, err := os.CreateTemp(folder, "frazil-spill-")
	if err != nil {
		return nil, fmt.Errorf("spilling rows: %w", err)
	}
	_ = os.Remove(file.Name()) // where an open file cannot be removed, close does it
	return &spill{file: file, out: bufio.NewWriterSize(file, 256<<10)}, nil
}

func (s *spill) Write(data []byte) (int, error) {
	n, err := s.out.Write(data)
	s.size += int64(n)
	return n, err
}

func (s *spill) close() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

// A run is a stretch of the spill. It holds rows of one partition, or a list of its earlier runs.
type run struct {
	offset int64
	size   uint32
	isList uint32
}

// maxRuns is the length at which a list of runs is itself spilled, so that memory stays flat.
const maxRuns = 32

// add writes serialized rows, and adds them to a partition's runs.
func (s *spill) add(runs []run, rows []byte) ([]run, error) {
	if len(runs) == maxRuns {
		list, offset := unsafecast.Slice[byte](runs), s.size
		if _, err := s.Write(list); err != nil {
			return nil, err
		}
		runs = append(runs[:0], run{offset: offset, size: uint32(len(list)), isList: 1})
	}
	runs = append(runs, run{offset: s.size, size: uint32(len(rows))})
	_, err := s.Write(rows)
	return runs, err
}

// replay reads runs into a buffer, oldest first. Several goroutines may call it once out is flushed.
func (s *spill) replay(runs []run, buffer *[]byte, visit func(rows []byte) error) error {
	for _, r := range runs {
		var err error
		if r.isList == 1 {
			earlier := make([]run, maxRuns)
			if _, err = s.file.ReadAt(unsafecast.Slice[byte](earlier), r.offset); err == nil {
				err = s.replay(earlier, buffer, visit)
			}
		} else {
			*buffer = resize(*buffer, int(r.size))
			if _, err = s.file.ReadAt(*buffer, r.offset); err == nil {
				err = visit(*buffer)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *spill) section(offset, size int64) io.Reader {
	return io.NewSectionReader(s.file, offset, size)
}

// appendVectors appends the buffers of some vectors as they are in memory.
func appendVectors(dst []byte, vectors []*vec.Vector) []byte {
	for _, v := range vectors {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(v.Len()))
		dst = appendSlice(appendSlice(appendSlice(dst, v.Nulls), v.Data), v.Offsets)
		dst = appendVectors(dst, v.Children)
	}
	return dst
}

func appendSlice[T bool | byte | int32](dst []byte, values []T) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(values))), unsafecast.Slice[byte](values)...)
}

// readVectors fills empty vectors from what appendVectors wrote, and returns the bytes after that.
func readVectors(src []byte, vectors []*vec.Vector) []byte {
	for _, v := range vectors {
		v.EndRows(int(binary.LittleEndian.Uint32(src)))
		src = readSlice(readSlice(readSlice(src[4:], &v.Nulls), &v.Data), &v.Offsets)
		src = readVectors(src, v.Children)
	}
	return src
}

func readSlice[T bool | byte | int32](src []byte, values *[]T) []byte {
	*values = resize(*values, int(binary.LittleEndian.Uint32(src)))
	return src[4+copy(unsafecast.Slice[byte](*values), src[4:]):]
}
