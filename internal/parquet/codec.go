package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/lz4"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/format"
	lz4block "github.com/pierrec/lz4/v4"
)

// A compressor overwrites dst with the compressed form of src. One goroutine uses it at a time.
type compressor func(dst, src []byte) ([]byte, error)

func parseCodec(name string) (format.CompressionCodec, error) {
	switch strings.ToLower(name) {
	case "", "zstd":
		return format.Zstd, nil
	case "snappy":
		return format.Snappy, nil
	case "gzip":
		return format.Gzip, nil
	case "lz4_raw", "lz4":
		return format.Lz4Raw, nil
	case "brotli":
		return format.Brotli, nil
	case "uncompressed", "none":
		return format.Uncompressed, nil
	default:
		return 0, fmt.Errorf("unknown Parquet codec %q: use zstd, snappy, gzip, lz4_raw, brotli or uncompressed", name)
	}
}

func newCompressor(codec format.CompressionCodec, level int) (compressor, error) {
	switch codec {
	case format.Zstd:
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<19), zstd.WithLowerEncoderMem(true),
			zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true), zstd.WithAllLitEntropyCompression(true))
		return func(dst, src []byte) ([]byte, error) { return encoder.EncodeAll(src, dst[:0]), nil }, err
	case format.Snappy:
		return new(snappy.Codec).Encode, nil
	case format.Gzip:
		if level < gzip.DefaultCompression || level > gzip.BestCompression {
			return nil, fmt.Errorf("gzip has no compression level %d: use 1 to 9", level)
		}
		return (&gzip.Codec{Level: cmp.Or(level, gzip.BestSpeed)}).Encode, nil
	case format.Lz4Raw:
		return (&lz4.Codec{Level: lz4.Fastest}).Encode, nil
	case format.Brotli:
		return (&brotli.Codec{Quality: level}).Encode, nil
	default:
		return func(dst, src []byte) ([]byte, error) { return append(dst[:0], src...), nil }, nil
	}
}

var (
	gzipCodec   gzip.Codec
	brotliCodec brotli.Codec
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
)

// decompress overwrites dst with the size bytes that src stands for.
func decompress(codec format.CompressionCodec, dst, src []byte, size int) (out []byte, err error) {
	const slack = 64 // lets decoders use their wide loads and stores
	dst = slices.Grow(dst[:0], size+slack)
	if size == 0 {
		return dst, nil
	}
	switch codec {
	case format.Uncompressed:
		out = append(dst, src...)
	case format.Zstd:
		var decoder *zstd.Decoder
		if decoder, err = zstdDecoder(); err == nil {
			out, err = decoder.DecodeAll(src, dst)
		}
	case format.Snappy:
		out, err = new(snappy.Codec).Decode(dst, src)
	case format.Gzip:
		out, err = gzipCodec.Decode(dst, src)
	case format.Brotli:
		out, err = brotliCodec.Decode(dst, src)
	case format.Lz4Raw:
		var n int
		n, err = lz4block.UncompressBlock(src, dst[:size])
		out = dst[:n]
	case format.Lz4:
		out, err = decodeHadoopLZ4(dst[:size], src)
	default:
		err = fmt.Errorf("the %s codec is not supported", codec)
	}
	if err == nil && len(out) != size {
		err = fmt.Errorf("a page holds %d bytes, but its header says %d", len(out), size)
	}
	return out, err
}

// decodeHadoopLZ4 reads groups of blocks. Each group starts with its size when decoded, and each
// block with its own size.
func decodeHadoopLZ4(dst, src []byte) ([]byte, error) {
	done, groupEnd := 0, 0
	for len(src) >= 4 {
		size := int(binary.BigEndian.Uint32(src))
		src = src[4:]
		if done >= groupEnd {
			groupEnd = done + size
			continue
		}
		if size > len(src) {
			return nil, errors.New("an LZ4 block is cut short")
		}
		n, err := lz4block.UncompressBlock(src[:size], dst[done:])
		if err != nil {
			return nil, err
		}
		done, src = done+n, src[size:]
	}
	return dst[:done], nil
}
