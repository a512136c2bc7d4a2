package parquet

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/format"
)

// BloomFilter asks for a Bloom filter in each chunk of a column.
type BloomFilter struct {
	MaxSize        int
	FalsePositives float64
}

// A filterBuilder fills a filter of the largest size, since the number of values is not yet known.
type filterBuilder struct {
	BloomFilter
	blocks bloom.SplitBlockFilter
}

func (f *filterBuilder) add(values []byte, width int) {
	if len(f.blocks) == 0 {
		f.blocks = resize(f.blocks, 1<<(bits.Len(uint(max(1, f.MaxSize/bloom.BlockSize)))-1))
		f.blocks.Reset()
	}
	for len(values) > 0 {
		length := width
		if width == 0 {
			length, values = int(binary.LittleEndian.Uint32(values)), values[4:]
		}
		f.blocks.Insert(bloom.XXH64{}.Sum64(values[:length]))
		values = values[length:]
	}
}

// finish halves the filter for as long as it stays large enough for so many values, and puts it
// after its header in s.header. The high bits of a hash choose its block, so neighbours merge.
func (f *filterBuilder) finish(s *scratch, values int64) error {
	needed := -float64(values) / math.Log(1-math.Pow(f.FalsePositives, 1.0/8))
	for len(f.blocks) > 1 && float64(len(f.blocks)/2*bloom.BlockSize) >= needed {
		half := f.blocks[:0]
		for pair := range slices.Chunk(f.blocks, 2) {
			for i := range pair[0] {
				pair[0][i] |= pair[1][i]
			}
			half = append(half, pair[0])
		}
		f.blocks = half
	}
	s.header.Reset()
	err := s.headers.Encode(&format.BloomFilterHeader{
		NumBytes:    int32(len(f.blocks.Bytes())),
		Algorithm:   format.BloomFilterAlgorithm{Value: &format.SplitBlockAlgorithm{}},
		Hash:        format.BloomFilterHash{Value: &format.XxHash{}},
		Compression: format.BloomFilterCompression{Value: &format.BloomFilterUncompressed{}},
	})
	s.header.Write(f.blocks.Bytes())
	f.blocks = f.blocks[:0]
	return err
}
