package checkpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"path"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/storage"
)

// ErrFenced means that another process runs the pipeline, or has reset it.
var ErrFenced = errors.New("another process has taken over this pipeline")

const (
	formatVersion = 1
	nameFormat    = "manifest-%012d.json"
)

// envelope is a manifest's file.
type envelope struct {
	Version  int             `json:"version"`
	CRC32    uint32          `json:"crc32"`
	Manifest json.RawMessage `json:"manifest"`
}

// A Store holds the manifests of one pipeline, in a folder of their own.
type Store struct {
	Storage storage.Store
	Folder  string
}

func (s Store) location(number int64) string {
	return storage.Join(s.Folder, fmt.Sprintf(nameFormat, number))
}

// numbers lists the manifests, ascending.
func (s Store) numbers(ctx context.Context) ([]int64, error) {
	entries, err := s.Storage.List(ctx, s.Folder)
	if err != nil {
		return nil, fmt.Errorf("list the checkpoints in %s: %w", s.Folder, err)
	}
	var numbers []int64
	for _, entry := range entries {
		var number int64
		_, err := fmt.Sscanf(path.Base(entry.Location), nameFormat, &number)
		if err == nil && entry.Location == s.location(number) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// newest returns the manifest with the highest number, or nil if there is none.
func (s Store) newest(ctx context.Context) (*Manifest, error) {
	numbers, err := s.numbers(ctx)
	if len(numbers) == 0 {
		return nil, err
	}
	location := s.location(numbers[len(numbers)-1])
	data, err := s.Storage.Get(ctx, location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s was replaced while being read", ErrFenced, location)
	} else if err != nil {
		return nil, fmt.Errorf("read the checkpoint %s: %w", location, err)
	}

	var file envelope
	var manifest Manifest
	err = json.Unmarshal(data, &file)
	if err == nil && file.Version > formatVersion {
		return nil, diag.Newf("the checkpoint %s has format version %d", location, file.Version).
			Hintf("run it with the newer release of Frazil that wrote it")
	}
	if err != nil || crc32.ChecksumIEEE(file.Manifest) != file.CRC32 || json.Unmarshal(file.Manifest, &manifest) != nil {
		return nil, diag.Newf("the checkpoint %s is damaged", location).
			Hintf("delete that file, and the pipeline goes on from the positions in its tables")
	}
	return &manifest, nil
}

// write stores a manifest as the newest, or fails with ErrFenced. It may be called again after
// another error. It returns the numbers of the older manifests.
func (s Store) write(ctx context.Context, manifest *Manifest) (older []int64, err error) {
	body, err := json.Marshal(manifest)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal(envelope{formatVersion, crc32.ChecksumIEEE(body), body})
	if err != nil {
		return nil, err
	}
	location := s.location(manifest.Number)
	err = s.Storage.PutIfAbsent(ctx, location, data)
	if errors.Is(err, fs.ErrExist) {
		var stored []byte
		if stored, err = s.Storage.Get(ctx, location); err == nil && !bytes.Equal(stored, data) {
			return nil, fmt.Errorf("%w: it wrote checkpoint %d", ErrFenced, manifest.Number)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("write the checkpoint %s: %w", location, err)
	}
	// The number may have been free only because its manifest was long since deleted.
	return s.checkNewest(ctx, manifest.Number)
}

// checkNewest fails with ErrFenced if a manifest is above number, and lists those below it.
func (s Store) checkNewest(ctx context.Context, number int64) (older []int64, err error) {
	numbers, err := s.numbers(ctx)
	if len(numbers) > 0 && slices.Max(numbers) > number {
		return nil, fmt.Errorf("%w: it wrote checkpoint %d", ErrFenced, slices.Max(numbers))
	}
	return slices.DeleteFunc(numbers, func(n int64) bool { return n == number }), err
}
