package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/twmb/avro/ocf"
)

func TestSnappyBlocksAreChecked(t *testing.T) {
	var spare []byte
	for _, size := range []int{1000, 0, 10, 5000} {
		want := bytes.Repeat([]byte{byte(size)}, size)
		block, err := ocf.SnappyCodec().Compress(want)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := expandSnappy(block, &spare); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes: got %d, and %v", size, len(got), err)
		}
		block[len(block)-1]++
		if _, err := expandSnappy(block, &spare); !errors.Is(err, errChecksum) {
			t.Errorf("%d bytes with a wrong checksum: got %v", size, err)
		}
	}
	if _, err := expandSnappy([]byte{0, 0, 0}, &spare); !errors.Is(err, errChecksum) {
		t.Errorf("no checksum: got %v", err)
	}
	if _, err := expandSnappy(append(binary.AppendUvarint(nil, MaxBlockSize+1), 0, 0, 0, 0), &spare); !errors.Is(err, errBlockSize) {
		t.Errorf("past the limit: got %v", err)
	}
}
