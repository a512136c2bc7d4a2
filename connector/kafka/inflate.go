package kafka

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/frazil-dev/frazil/internal/format"
)

const (
	// maxBatchBytes is the most that one batch may decompress to.
	maxBatchBytes = 2 * format.MaxRecordSize
	// maxKeptBytes is the size of the largest buffer that is kept for reuse.
	maxKeptBytes = 8 << 20
)

// An inflater decompresses batches into reused buffers. It is safe for concurrent use.
type inflater struct {
	kgo.Decompressor
	free chan []byte
}

var _ kgo.PoolDecompressBytes = (*inflater)(nil)

func (f *inflater) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte {
	select {
	case buffer := <-f.free:
		return buffer
	default:
		return nil
	}
}

func (f *inflater) PutDecompressBytes(buffer []byte) {
	if cap(buffer) > maxKeptBytes {
		return
	}
	select {
	case f.free <- buffer:
	default:
	}
}

// body returns the records of a batch. If it is compressed, they are in a buffer to put back.
func (f *inflater) body(b batch) ([]byte, error) {
	body, err := f.Decompress(b[headerBytes:b.size()], b.codec())
	if errors.Is(err, kgo.ErrMaxDecompress) {
		return nil, fmt.Errorf("the record batch at offset %d decompresses to more than the limit of %d MiB", b.first(), maxBatchBytes>>20)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", b.corrupt(), err)
	}
	return body, nil
}

// A largeBatch is too large for one run. Its parts are decoded in parallel, and the first worker to
// need it decompresses it and finds where they start.
type largeBatch struct {
	batch batch
	// step is the number of records in each part but the last.
	step, parts int
	unread      atomic.Int32

	once sync.Once
	body []byte
	// starts has the place in body of each part, then the end. firsts has each part's first offset.
	starts []int
	firsts []int64
	err    error
}

func newLargeBatch(b batch, parts int) *largeBatch {
	l := &largeBatch{batch: b, step: ceilDiv(b.count(), parts)}
	l.parts = ceilDiv(b.count(), l.step)
	l.unread.Store(int32(l.parts))
	return l
}

func (l *largeBatch) index(inflate *inflater) (err error) {
	if l.body, err = inflate.body(l.batch); err != nil {
		return err
	}
	body, at := l.body, 0
	for left := l.batch.count(); left > 0; left -= l.step {
		_, fields := varint(body, at)
		_, fields = varint(body, fields+1)
		offsetDelta, _ := varint(body, fields)
		l.starts, l.firsts = append(l.starts, at), append(l.firsts, l.batch.first()+offsetDelta)
		for range min(left, l.step) {
			length, fields := varint(body, at)
			if length < 0 || length > int64(len(body)-fields) {
				return l.batch.corrupt()
			}
			at = fields + int(length)
		}
	}
	l.starts = append(l.starts, len(body))
	return nil
}
