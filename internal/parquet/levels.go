package parquet

import (
	"bytes"
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/rle"
)

// levelStretch is how many levels are gathered before they are encoded.
const levelStretch = 2048

// A levelBuffer holds the definition or repetition levels of a page. Encoded runs can be joined, so
// it encodes as it goes, and stays small however many NULLs the page has.
type levelBuffer struct {
	max              uint8
	pending, encoded []byte
	// The encoded levels are followed by runLength times runLevel, and then by the pending ones.
	runLevel  uint8
	runLength int
}

// add appends count levels. If levels is nil, they are all at the maximum.
func (b *levelBuffer) add(s *scratch, levels []byte, count int) error {
	switch {
	case b.max == 0:
		return nil
	case levels == nil && len(b.pending) == 0:
		b.addRun(b.max, count)
		return nil
	case levels == nil:
		var added []byte
		b.pending, added = extend(b.pending, count)
		fill(added, b.max)
	default:
		b.pending = append(b.pending, levels...)
	}
	if len(b.pending) < levelStretch {
		return nil
	}
	return b.encode(s, len(b.pending)&^7)
}

func (b *levelBuffer) addRun(level uint8, count int) {
	if level != b.runLevel {
		b.endRun()
	}
	b.runLevel, b.runLength = level, b.runLength+count
}

func (b *levelBuffer) endRun() {
	if b.runLength > 0 {
		b.encoded = append(binary.AppendUvarint(b.encoded, uint64(b.runLength)<<1), b.runLevel)
		b.runLength = 0
	}
}

// encode takes the first n pending levels. Only at the end of a page may n not be a multiple of 8.
func (b *levelBuffer) encode(s *scratch, n int) (err error) {
	switch levels := b.pending[:n]; {
	case n == 0:
	case bytes.Count(levels, levels[:1]) == n:
		b.addRun(levels[0], n)
	case b.max == 1: // looking for short runs among flags costs more than the compressor does
		b.endRun()
		b.encoded = appendPackedFlags(binary.AppendUvarint(b.encoded, uint64(n+7)/8<<1|1), levels)
	default:
		b.endRun()
		s.encoded, err = (&rle.Encoding{BitWidth: levelWidth(b.max)}).EncodeLevels(s.encoded, levels)
		b.encoded = append(b.encoded, s.encoded...)
	}
	b.pending = append(b.pending[:0], b.pending[n:]...)
	return err
}

// moveToPage appends the levels to s.page, after their length.
func (b *levelBuffer) moveToPage(s *scratch) error {
	if b.max == 0 {
		return nil
	}
	err := b.encode(s, len(b.pending))
	b.endRun()
	s.page = append(binary.LittleEndian.AppendUint32(s.page, uint32(len(b.encoded))), b.encoded...)
	b.encoded = b.encoded[:0]
	return err
}

func (b *levelBuffer) memory() int { return cap(b.pending) + cap(b.encoded) }
