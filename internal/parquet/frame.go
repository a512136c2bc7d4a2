package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/huff0"
)

const (
	zstdMagic           = 0xFD2FB528
	singleSegmentHeader = 2<<6 | 1<<5 // followed by the content size, in four bytes
	zstdBlockSize       = 128 << 10
	blockHeaderSize     = 3
	rawBlock            = 0
	compressedBlock     = 2
	minMatch            = 3
)

// A match says that some bytes of a page repeat those at a distance before them.
type match struct{ from, to, distance int32 }

// A sequence is some literals and then a match, as zstd's three codes and their extra bits.
type sequence struct {
	literalsCode, lengthCode, offsetCode uint8
	// lengthsWidth is the size of lengthsExtra, which has the extra bits of both lengths.
	lengthsWidth              uint8
	lengthsExtra, offsetExtra uint32
}

// A framer writes zstd frames (RFC 8878) from matches that its caller has found. No library takes those.
type framer struct {
	huffman                         huff0.Scratch
	literals                        []byte
	sequences                       []sequence
	literalCounts, lengths, offsets fseTable
}

// frame overwrites dst with src as a frame. The matches ascend and do not overlap. Unless coded is
// set, the blocks are only stored.
func (f *framer) frame(dst, src []byte, matches []match, coded bool) []byte {
	dst = append(binary.LittleEndian.AppendUint32(dst[:0], zstdMagic), singleSegmentHeader)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	for from, last := 0, false; !last; from += zstdBlockSize {
		to := min(len(src), from+zstdBlockSize)
		last = to == len(src)
		body, kind := len(dst)+blockHeaderSize, compressedBlock
		dst = append(dst, make([]byte, blockHeaderSize)...)
		if coded {
			literals := src[from:to]
			if f.sequences = f.sequences[:0]; len(matches) > 0 {
				matches = f.split(src, int32(from), int32(to), matches)
				literals = f.literals
			}
			dst = f.appendSequences(f.appendLiterals(dst, literals))
		}
		if !coded || len(dst)-body >= to-from {
			dst, kind = append(dst[:body], src[from:to]...), rawBlock
		}
		header := int(oneIf(last)) | kind<<1 | (len(dst)-body)<<3
		dst[body-3], dst[body-2], dst[body-1] = byte(header), byte(header>>8), byte(header>>16)
	}
	return dst
}

// split makes the literals and sequences of a block, and returns the matches that end after it.
func (f *framer) split(src []byte, at, end int32, matches []match) []match {
	const slack = 16
	literals, sequences := resize(f.literals, int(end-at)+slack), resize(f.sequences, len(matches))
	clear(f.literalCounts.counts[:])
	clear(f.lengths.counts[:])
	clear(f.offsets.counts[:])
	size, count, done, distance := 0, 0, 0, int32(0)
	for _, m := range matches {
		from, to := max(m.from, at), min(m.to, end)
		if to-from >= minMatch {
			if from-at <= slack && int(at)+slack <= len(src) {
				*(*[slack]byte)(literals[size:]) = [slack]byte(src[at:])
			} else {
				copy(literals[size:], src[at:from])
			}
			s := &sequences[count]
			*s = sequence{literalsCode: uint8(from - at), lengthCode: uint8(to - from - minMatch)}
			if from-at >= 16 || to-from >= 32+minMatch {
				s.setLengths(uint32(from-at), uint32(to-from-minMatch))
			}
			// Offset code 0 repeats the last distance, but only after some literals.
			if m.distance != distance || from == at {
				s.offsetCode = uint8(bits.Len32(uint32(m.distance+3)) - 1)
				s.offsetExtra = uint32(m.distance+3) - 1<<s.offsetCode
			}
			f.literalCounts.counts[s.literalsCode%fseSymbols]++
			f.lengths.counts[s.lengthCode%fseSymbols]++
			f.offsets.counts[s.offsetCode%fseSymbols]++
			size, count, at, distance = size+int(from-at), count+1, to, m.distance
		}
		if m.to > end {
			break
		}
		done++
	}
	f.literals, f.sequences = append(literals[:size], src[at:end]...), sequences[:count]
	return matches[done:]
}

// A lengthCoding has the extra bits of each code for a length, and from those the least length of each.
type lengthCoding struct {
	widths []uint8
	bases  []uint32
	short  [128]uint8 // the codes of the shortest lengths
}

var (
	literalsCoding = newLengthCoding(16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
	matchCoding    = newLengthCoding(32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
)

func newLengthCoding(exact int, widths ...uint8) *lengthCoding {
	c, base := &lengthCoding{widths: append(make([]uint8, exact), widths...)}, uint32(0)
	for code, width := range c.widths {
		c.bases = append(c.bases, base)
		fill(c.short[min(int(base), len(c.short)):], uint8(code))
		base += 1 << width
	}
	return c
}

func (c *lengthCoding) code(length uint32) uint8 {
	if int(length) < len(c.short) {
		return c.short[length]
	}
	return uint8(len(c.widths) - bits.Len32(zstdBlockSize) + bits.Len32(length))
}

func (s *sequence) setLengths(literals, length uint32) {
	s.literalsCode, s.lengthCode = literalsCoding.code(literals), matchCoding.code(length)
	width := literalsCoding.widths[s.literalsCode]
	s.lengthsExtra = literals - literalsCoding.bases[s.literalsCode] | (length-matchCoding.bases[s.lengthCode])<<width
	s.lengthsWidth = width + matchCoding.widths[s.lengthCode]
}

func (f *framer) appendLiterals(dst, literals []byte) []byte {
	if len(literals) >= minCompressed {
		f.huffman.Reuse, f.huffman.WantLogLess = huff0.ReusePolicyNone, 6
		if coded, _, err := huff0.Compress4X(literals, &f.huffman); err == nil {
			// Compressed, in four streams, with two sizes of 18 bits.
			header := 2 | 3<<2 | uint64(len(literals))<<4 | uint64(len(coded))<<22
			return append(append(binary.LittleEndian.AppendUint32(dst, uint32(header)), byte(header>>32)), coded...)
		}
	}
	header := 3<<2 | len(literals)<<4 // raw, with a size of 20 bits
	return append(append(dst, byte(header), byte(header>>8), byte(header>>16)), literals...)
}

func (f *framer) appendSequences(dst []byte) []byte {
	count := len(f.sequences)
	switch {
	case count == 0:
		return append(dst, 0)
	case count < 0x80:
		dst = append(dst, byte(count))
	case count < 0x7F00:
		dst = binary.BigEndian.AppendUint16(dst, uint16(0x8000|count))
	default:
		dst = binary.LittleEndian.AppendUint16(append(dst, 0xFF), uint16(count-0x7F00))
	}
	modesAt := len(dst)
	dst = append(dst, 0)
	for i, t := range [...]*fseTable{&f.literalCounts, &f.offsets, &f.lengths} {
		var mode byte
		dst, mode = t.build(dst, count)
		dst[modesAt] |= mode << (6 - 2*i)
	}

	// The stream is read backwards, so the last sequence comes first.
	w, s := bitWriter{out: slices.Grow(dst, 2*count)}, &f.sequences[count-1]
	literals, length, offset := f.literalCounts.start(s.literalsCode), f.lengths.start(s.lengthCode), f.offsets.start(s.offsetCode)
	for i := count - 2; ; i-- {
		if s.lengthsWidth|s.offsetCode != 0 {
			w.add(s.lengthsExtra, s.lengthsWidth)
			w.flush()
			w.add(s.offsetExtra, s.offsetCode)
			w.flush()
		}
		if i < 0 {
			break
		}
		s = &f.sequences[i]
		var value uint32
		var width uint8
		offset, value, width = f.offsets.step(offset, s.offsetCode)
		w.add(value, width)
		length, value, width = f.lengths.step(length, s.lengthCode)
		w.add(value, width)
		literals, value, width = f.literalCounts.step(literals, s.literalsCode)
		w.add(value, width)
		w.flush()
	}
	w.add(length%fseSize, f.lengths.log)
	w.add(offset%fseSize, f.offsets.log)
	w.add(literals%fseSize, f.literalCounts.log)
	w.add(1, 1)
	return w.finish()
}
