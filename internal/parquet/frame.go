package parquet

import (
	"encoding/binary"

	"github.com/klauspost/compress/huff0"
)

// The zstd library has no way to skip its search for matches, so this puts bytes that are stored,
// or coded by its own Huffman coder, into the headers of RFC 8878.

const (
	zstdMagic           = 0xFD2FB528
	singleSegmentHeader = 2<<6 | 1<<5 // followed by the content size, in four bytes
	zstdBlockSize       = 128 << 10
	rawBlock            = 0
	compressedBlock     = 2
	literalsHeaderSize  = 5
)

// frameWithoutMatches overwrites dst with src as a zstd frame. With a nil coder, it is only stored.
func frameWithoutMatches(dst, src []byte, coder *huff0.Scratch) []byte {
	dst = append(binary.LittleEndian.AppendUint32(dst[:0], zstdMagic), singleSegmentHeader)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	for last := false; !last; {
		block := src[:min(len(src), zstdBlockSize)]
		src = src[len(block):]
		last = len(src) == 0
		coded := huffmanCode(block, coder)
		if coded == nil {
			dst = append(appendBlockHeader(dst, rawBlock, len(block), last), block...)
			continue
		}
		// The literals are compressed, in four streams, with two sizes of 18 bits. No sequences follow.
		header := 2 | 3<<2 | uint64(len(block))<<4 | uint64(len(coded))<<22
		dst = appendBlockHeader(dst, compressedBlock, literalsHeaderSize+len(coded)+1, last)
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(header)), byte(header>>32))
		dst = append(append(dst, coded...), 0)
	}
	return dst
}

// huffmanCode returns the code table and the coded block, or nil if they save little.
func huffmanCode(block []byte, coder *huff0.Scratch) []byte {
	if coder == nil || len(block) < minCompressed {
		return nil
	}
	coder.Reuse, coder.WantLogLess = huff0.ReusePolicyNone, 6
	coded, _, err := huff0.Compress4X(block, coder)
	if err != nil || literalsHeaderSize+len(coded)+1 >= len(block) {
		return nil
	}
	return coded
}

func appendBlockHeader(dst []byte, kind, size int, last bool) []byte {
	header := int(oneIf(last)) | kind<<1 | size<<3
	return append(dst, byte(header), byte(header>>8), byte(header>>16))
}
