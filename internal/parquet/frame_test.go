package parquet

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/huff0"
	"github.com/parquet-go/parquet-go/format"
)

func TestFramesWithoutMatchesDecode(t *testing.T) {
	random, coder := rand.New(rand.NewPCG(1, 2)), new(huff0.Scratch)
	for _, size := range []int{1, minCompressed - 1, minCompressed, 5000, zstdBlockSize, zstdBlockSize + 1, 3*zstdBlockSize + 500} {
		for _, alphabet := range []int{1, 2, 16, 250, 256} {
			src := make([]byte, size)
			for i := range src {
				src[i] = byte(random.IntN(alphabet))
			}
			for _, with := range []*huff0.Scratch{nil, coder} {
				frame := frameWithoutMatches(nil, src, with)
				if got, err := decompress(format.Zstd, nil, frame, size); err != nil || !bytes.Equal(got, src) {
					t.Fatalf("%d bytes of %d symbols did not come back: %v", size, alphabet, err)
				}
				if with != nil && alphabet == 16 && size >= 5000 && len(frame) > size*6/10 {
					t.Errorf("%d bytes of 16 symbols took %d", size, len(frame))
				}
			}
		}
	}
}
