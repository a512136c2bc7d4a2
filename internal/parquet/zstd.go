package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/huff0"
)

// Searching for matches is most of what zstd costs, and on many columns it finds nothing useful.
// A column chunk has one codec for all its pages, so such pages still become zstd frames
// (RFC 8878), made of blocks that are stored or only Huffman-coded.

// An effort is how hard a page is compressed.
type effort uint8

const (
	fullEffort effort = iota
	huffmanOnly
	stored
)

const (
	zstdMagic           = 0xFD2FB528
	singleSegmentHeader = 2<<6 | 1<<5 // followed by the content size, in four bytes
	zstdBlockSize       = 64 << 10
	rawBlock            = 0
	compressedBlock     = 2

	// The outcome of a trial of the efforts holds for some pages, and for more each time it recurs.
	minPagesPerTrial, maxPagesPerTrial = 16, 128
	// minCompressed is the size below which a page has too little to pay for any code table.
	minCompressed = 96
)

// An effortChooser learns the least effort that does about as well as zstd on a column's pages.
type effortChooser struct {
	effort           effort
	pages, pagesLeft int
	trialSize        int
}

// compress puts the frame for a page in s.compressed.
func (c *effortChooser) compress(s *scratch, page []byte) (err error) {
	if len(page) < minCompressed {
		s.compressed = appendFrame(s.compressed[:0], page, nil)
		return nil
	}
	if c.pagesLeft--; c.pagesLeft < 0 || len(page) > 4*c.trialSize {
		return c.trial(s, page)
	}
	switch c.effort {
	case stored:
		s.compressed = appendFrame(s.compressed[:0], page, nil)
	case huffmanOnly:
		s.compressed = appendFrame(s.compressed[:0], page, &s.huffman)
	default:
		s.compressed, err = s.compress(s.compressed, page)
	}
	return err
}

func (c *effortChooser) trial(s *scratch, page []byte) (err error) {
	s.compressed = appendFrame(s.compressed[:0], page, &s.huffman)
	huffmanSize := len(s.compressed)
	s.compressed, err = s.compress(s.compressed, page)
	acceptable := len(s.compressed) + len(s.compressed)/16
	previous := *c
	*c = effortChooser{pages: minPagesPerTrial, trialSize: len(page)}
	switch {
	case len(page) <= acceptable:
		c.effort = stored
	case huffmanSize <= acceptable:
		c.effort = huffmanOnly
	}
	if c.effort == previous.effort {
		c.pages = min(max(c.pages, 2*previous.pages), maxPagesPerTrial)
	}
	c.pagesLeft = c.pages
	return err
}

// appendFrame appends src as a zstd frame without matches. With a nil coder it is only stored.
func appendFrame(dst, src []byte, coder *huff0.Scratch) []byte {
	dst = slices.Grow(dst, len(src)+32)
	dst = append(binary.LittleEndian.AppendUint32(dst, zstdMagic), singleSegmentHeader)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	for {
		block := src[:min(len(src), zstdBlockSize)]
		src = src[len(block):]
		if coded := huffmanCode(block, coder); coded != nil {
			// The literals header: compressed, in four streams, with two sizes of 18 bits.
			header := 2 | 3<<2 | uint64(len(block))<<4 | uint64(len(coded))<<22
			dst = appendBlockHeader(dst, compressedBlock, 5+len(coded)+1, len(src) == 0)
			dst = append(binary.LittleEndian.AppendUint32(dst, uint32(header)), byte(header>>32))
			dst = append(append(dst, coded...), 0) // no sequences follow
		} else {
			dst = append(appendBlockHeader(dst, rawBlock, len(block), len(src) == 0), block...)
		}
		if len(src) == 0 {
			return dst
		}
	}
}

// huffmanCode returns the code table and the coded block, or nil if they save nothing.
func huffmanCode(block []byte, coder *huff0.Scratch) []byte {
	if coder == nil || len(block) < minCompressed {
		return nil
	}
	coder.Reuse = huff0.ReusePolicyNone
	coded, _, err := huff0.Compress4X(block, coder)
	if err != nil || len(coded)+6 >= len(block) {
		return nil
	}
	return coded
}

func appendBlockHeader(dst []byte, kind, size int, last bool) []byte {
	header := kind<<1 | size<<3
	if last {
		header |= 1
	}
	return append(dst, byte(header), byte(header>>8), byte(header>>16))
}
