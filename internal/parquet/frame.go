package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"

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

// frame overwrites dst with src as a frame. The matches ascend, do not overlap, and but for the last
// have at least minMatch bytes. Unless coded is set, the blocks are only stored.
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
			var inside []match
			if inside, matches = cut(matches, int32(from), int32(to)); len(inside) > 0 {
				f.literals = gatherLiterals(f.literals, src[:to], from, inside)
				literals = f.literals
			}
			f.setSequences(int32(from), inside)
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

// cut returns the matches of the block from at to end, and those after it. It changes them in place.
func cut(matches []match, at, end int32) (inside, after []match) {
	count := sort.Search(len(matches), func(i int) bool { return matches[i].from >= end })
	inside, after = matches[:count], matches[count:]
	if count == 0 {
		return nil, after
	}
	if inside[0].from = max(inside[0].from, at); inside[count-1].to > end {
		// A match across the end is in both blocks, so this one gets a copy.
		inside, after = slices.Clone(inside), matches[count-1:]
		inside[count-1].to = end
	}
	if inside[0].to-inside[0].from < minMatch {
		inside = inside[1:]
	}
	if last := len(inside) - 1; last >= 0 && inside[last].to-inside[last].from < minMatch {
		inside = inside[:last]
	}
	return inside, after
}

// gatherLiterals overwrites dst with what the matches leave of src, from at on.
func gatherLiterals(dst, src []byte, at int, matches []match) []byte {
	const step = 16
	dst, src = resize(dst, len(src)-at+step), slices.Grow(src, step)
	size := 0
	for _, m := range matches {
		// A call of copy would cost the loop its registers.
		for from, to := at, size; ; from, to = from+step, to+step {
			piece := [step]byte(src[from : from+step])
			if *(*[step]byte)(dst[to : to+step : to+step]) = piece; from+step >= int(m.from) {
				break
			}
		}
		size, at = size+int(m.from)-at, int(m.to)
	}
	return append(dst[:size], src[at:]...)
}

// setSequences codes the matches of a block that starts at at, and counts the codes.
func (f *framer) setSequences(at int32, matches []match) {
	clear(f.literalCounts.counts[:])
	clear(f.lengths.counts[:])
	clear(f.offsets.counts[:])
	sequences, distance := resize(f.sequences, len(matches)), int32(0)
	for i, m := range matches {
		literal, length := literalsCoding.code(uint32(m.from-at)), matchCoding.code(uint32(m.to-m.from-minMatch))
		offset := uint32(m.distance + 3)
		if m.distance == distance && m.from > at {
			offset = 1 // repeats the last distance, but only after some literals
		}
		code := uint8(bits.Len32(offset|1) - 1)
		s := &sequences[i]
		s.literalsCode, s.lengthCode, s.offsetCode, s.lengthsWidth = literal.code, length.code, code, literal.width+length.width
		s.lengthsExtra, s.offsetExtra = uint32(literal.extra)|uint32(length.extra)<<(literal.width&31), offset&^(1<<(code&31))
		f.literalCounts.counts[literal.code%fseSymbols]++
		f.lengths.counts[length.code%fseSymbols]++
		f.offsets.counts[code%fseSymbols]++
		at, distance = m.to, m.distance
	}
	f.sequences = sequences
}

// A lengthCode is a length as a code and some extra bits.
type lengthCode struct {
	code, width uint8
	extra       uint16
}

// A lengthCoding lists the codes of the shortest lengths. Each later code covers a power of two.
type lengthCoding [128]lengthCode

var (
	literalsCoding = newLengthCoding(16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6)
	matchCoding    = newLengthCoding(32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5)
)

// newLengthCoding takes the number of codes that have no extra bits, and the widths of those after.
func newLengthCoding(exact int, widths ...uint8) lengthCoding {
	var codes []lengthCode
	for code, width := range append(make([]uint8, exact), widths...) {
		for extra := range uint16(1) << width {
			codes = append(codes, lengthCode{uint8(code), width, extra})
		}
	}
	return lengthCoding(codes)
}

func (c *lengthCoding) code(length uint32) lengthCode {
	if length < uint32(len(c)) {
		return c[length]
	}
	width := uint8(bits.Len32(length) - 1)
	return lengthCode{c[len(c)-1].code + width - 6, width, uint16(length - 1<<width)}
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

	return f.appendStream(dst)
}

// appendStream codes the sequences. It is read backwards, so the last comes first.
func (f *framer) appendStream(dst []byte) []byte {
	const mostBytes = 12 // of one sequence
	count := len(f.sequences)
	size, s := len(dst), &f.sequences[count-1]
	dst, _ = extend(dst, mostBytes*(count+1))
	var w bitBuffer
	literals, length, offset := f.literalCounts.start(s.literalsCode), f.lengths.start(s.lengthCode), f.offsets.start(s.offsetCode)
	for i := count - 2; ; i-- {
		if s.lengthsWidth+s.offsetCode > 32 { // too much beside the states' 24 bits
			w, size = w.add(s.lengthsExtra, s.lengthsWidth).flush(dst, size)
		} else {
			w = w.add(s.lengthsExtra, s.lengthsWidth)
		}
		if w, size = w.add(s.offsetExtra, s.offsetCode).flush(dst, size); i < 0 {
			break
		}
		s = &f.sequences[i]
		if f.offsets.log != 0 {
			offset, w = f.offsets.step(offset, s.offsetCode, w)
		}
		length, w = f.lengths.step(length, s.lengthCode, w)
		literals, w = f.literalCounts.step(literals, s.literalsCode, w)
	}
	w = w.add(length%fseSize, f.lengths.log).add(offset%fseSize, f.offsets.log).add(literals%fseSize, f.literalCounts.log)
	return w.add(1, 1).finish(dst, size)
}
