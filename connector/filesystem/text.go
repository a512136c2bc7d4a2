package filesystem

import (
	"bufio"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/frazil-dev/frazil/internal/storage"
)

// decompressors holds the file extensions that Flink knows.
var decompressors = map[string]func(io.Reader) (io.Reader, error){
	".gz":      gunzip,
	".gzip":    gunzip,
	".deflate": func(r io.Reader) (io.Reader, error) { return zlib.NewReader(r) },
	".bz2":     func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
	// With a concurrency of 1 it starts no goroutine, and needs no Close.
	".zst": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	".xz": func(io.Reader) (io.Reader, error) {
		return nil, errors.New("xz compression is not supported; use gzip or zstd")
	},
}

func gunzip(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }

// A text is the content of a file, decompressed and as UTF-8.
type text struct {
	io.Reader
	raw io.ReadCloser
	// verbatim is set if the text is the file's own bytes, so that its offsets are the file's.
	verbatim bool
}

func (s *source) openText(ctx context.Context, location string) (*text, error) {
	raw, err := s.env.Storage.Stream(ctx, location, 0)
	if err != nil {
		return nil, err
	}
	t := &text{Reader: raw, raw: raw, verbatim: true}
	if err := t.decode(location, s.framer == nil || s.framer.WantsUTF8()); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, raw.Close())
	}
	return t, nil
}

// decode adds the readers that the file needs. It returns io.EOF if the file is too short to need any.
func (t *text) decode(location string, toUTF8 bool) error {
	if decompress := decompressors[strings.ToLower(path.Ext(location))]; decompress != nil {
		plain, err := decompress(bufio.NewReaderSize(t.Reader, 64<<10))
		if err != nil {
			return err
		}
		t.Reader, t.verbatim = plain, false
	}
	if !toUTF8 {
		return nil
	}
	// Large reads bypass this small buffer.
	start := bufio.NewReaderSize(t.Reader, 16)
	t.Reader = start
	mark, err := start.Peek(2)
	if string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		t.Reader, t.verbatim = transform.NewReader(start, unicode.BOMOverride(transform.Nop)), false
	}
	return err
}

// skip moves on from one offset to another.
func (t *text) skip(ctx context.Context, store storage.Store, location string, from, to int64) error {
	if !t.verbatim || from == to {
		_, err := io.CopyN(io.Discard, t, to-from)
		return err
	}
	raw, err := store.Stream(ctx, location, to)
	if err != nil {
		return err
	}
	old := t.raw
	t.Reader, t.raw = raw, raw
	return old.Close()
}

func (t *text) Close() error { return t.raw.Close() }
