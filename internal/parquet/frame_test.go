package parquet

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/parquet-go/parquet-go/format"
)

func checkFrame(t *testing.T, f *framer, src []byte, matches []match) int {
	t.Helper()
	frame := f.frame(nil, src, matches, true)
	if got, err := decompress(format.Zstd, nil, frame, len(src)); err != nil || !bytes.Equal(got, src) {
		t.Fatalf("%d bytes with %d matches did not come back: %v", len(src), len(matches), err)
	}
	return len(frame)
}

func TestFramesOfAnyMatchesDecode(t *testing.T) {
	random, f := rand.New(rand.NewPCG(1, 2)), new(framer)
	for range 400 {
		// Each frame has its own ranges, so that some have one code of a kind and others have all.
		upTo := func(bits int) func() int {
			most := random.IntN(bits + 1)
			return func() int { return random.IntN(1 << random.IntN(most+1)) }
		}
		literals, length, distance, alphabet := upTo(18), upTo(18), upTo(19), 1<<random.IntN(9)
		src, size := []byte{0}, 1<<random.IntN(20)
		var matches []match
		for len(src) < size {
			for range literals() {
				src = append(src, byte(random.IntN(alphabet)))
			}
			from, back := len(src), min(1+distance(), len(src))
			for range minMatch + length() {
				src = append(src, src[len(src)-back])
			}
			matches = append(matches, match{int32(from), int32(len(src)), int32(back)})
		}
		checkFrame(t, f, src, matches)
	}
}

func TestMatchesBetweenValuesAreTrue(t *testing.T) {
	random, f := rand.New(rand.NewPCG(3, 4)), new(framer)
	for range 600 {
		page := pageBody{data: make([]byte, random.IntN(9)), width: []int{0, 0, 1, 4, 8, 9, 16}[random.IntN(7)]}
		levels, value, changes := len(page.data), make([]byte, 300), 1+random.IntN(8)
		longest := 1 << random.IntN(9)
		for range 1 + random.IntN(1<<random.IntN(14)) {
			size := page.width
			if size == 0 {
				size = longest - random.IntN(min(changes, longest+1))
				page.data = binary.LittleEndian.AppendUint32(page.data, uint32(size))
			}
			for range random.IntN(changes) {
				value[random.IntN(size+1)] = byte(random.IntN(4))
			}
			page.data = append(page.data, value[:size]...)
		}
		page.plain = len(page.data) - levels
		checkFrame(t, f, page.data, page.neighbourMatches(nil))
		if page.suits(starts) {
			checkFrame(t, f, page.data, new(startTable).matches(nil, page))
		}
	}
}

func TestNearbyTimesLoseTheirHighBytes(t *testing.T) {
	const count = 8000
	random, page := rand.New(rand.NewPCG(5, 6)), pageBody{plain: 8 * count, width: 8}
	for range count {
		page.data = binary.LittleEndian.AppendUint64(page.data, 1_772_323_200_000_000+random.Uint64N(2_000_000))
	}
	if size := checkFrame(t, new(framer), page.data, page.neighbourMatches(nil)); size > count*13/4 {
		t.Errorf("%d times within two seconds took %d bytes", count, size)
	}
}
