package avro

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"
	"github.com/ulikunitz/xz"
)

// MaxBlockSize is the most bytes that a block of a container file may have, before or after
// decompression.
const MaxBlockSize = 128 << 20

var (
	errBlockSize = fmt.Errorf("it is larger than %d MiB", MaxBlockSize>>20)
	errChecksum  = errors.New("its Snappy checksum is missing or wrong")
)

// A decompressor expands a block, perhaps into spare, which it may grow. It is safe for concurrent use.
type decompressor func(block []byte, spare *[]byte) ([]byte, error)

var sharedZstd = sync.OnceValue(func() ocf.Codec {
	return ocf.NopCloser(ocf.MustZstdCodec(
		[]zstd.EOption{zstd.WithEncoderConcurrency(0)}, []zstd.DOption{zstd.WithDecoderConcurrency(0)}))
})

// codecNamed returns the codec that compresses as name says, or nil if there is none.
func codecNamed(name string) ocf.Codec {
	switch name {
	case "deflate":
		return ocf.DeflateCodec(flate.DefaultCompression)
	case "snappy":
		return ocf.SnappyCodec()
	case "zstandard":
		return sharedZstd()
	case "xz":
		return xzCodec{}
	}
	return nil
}

func decompressorNamed(name string) (decompressor, error) {
	switch name {
	case "", "null":
		return func(block []byte, _ *[]byte) ([]byte, error) { return block, nil }, nil
	case "snappy":
		return expandSnappy, nil
	case "bzip2":
		return func(block []byte, _ *[]byte) ([]byte, error) {
			return readBlock(bzip2.NewReader(bytes.NewReader(block)))
		}, nil
	case "xz":
		return func(block []byte, _ *[]byte) ([]byte, error) { return xzCodec{}.Decompress(block) }, nil
	}
	codec, ok := codecNamed(name).(ocf.BoundedDecompressor)
	if !ok {
		return nil, fmt.Errorf("the Avro codec %.40q is not supported", name)
	}
	return func(block []byte, _ *[]byte) ([]byte, error) { return codec.DecompressBounded(block, MaxBlockSize) }, nil
}

// expandSnappy stands in for ocf's codec, which allocates for every block.
func expandSnappy(block []byte, spare *[]byte) ([]byte, error) {
	end := len(block) - crc32.Size
	if end < 0 {
		return nil, errChecksum
	}
	size, err := snappy.DecodedLen(block[:end])
	if err != nil {
		return nil, err
	}
	if size > MaxBlockSize {
		return nil, errBlockSize
	}
	*spare = slices.Grow((*spare)[:0], size)[:size]
	data, err := snappy.Decode(*spare, block[:end])
	if err == nil && crc32.ChecksumIEEE(data) != binary.BigEndian.Uint32(block[end:]) {
		return nil, errChecksum
	}
	return data, err
}

func readBlock(r io.Reader) ([]byte, error) {
	block, err := io.ReadAll(io.LimitReader(r, MaxBlockSize+1))
	if len(block) > MaxBlockSize {
		return nil, errBlockSize
	}
	return block, err
}

type xzCodec struct{}

func (xzCodec) Name() string { return "xz" }

func (xzCodec) Close() error { return nil }

func (xzCodec) Compress(block []byte) ([]byte, error) {
	var out bytes.Buffer
	w, err := xz.WriterConfig{DictCap: blockBytes}.NewWriter(&out)
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(block); err != nil {
		return nil, err
	}
	err = w.Close()
	return out.Bytes(), err
}

func (xzCodec) Decompress(block []byte) ([]byte, error) {
	r, err := xz.ReaderConfig{DictCap: blockBytes}.NewReader(bytes.NewReader(block))
	if err != nil {
		return nil, err
	}
	return readBlock(r)
}
