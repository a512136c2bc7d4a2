package storage

import (
	"context"
	"io"
	"os"
	"strings"
)

// SameLocal reports whether two local locations are one file or folder, as they may be through a link.
func SameLocal(a, b string) bool {
	stat := func(location string) os.FileInfo {
		path, _ := LocalPath(location)
		info, _ := os.Stat(path) // SameFile is false for what is missing.
		return info
	}
	return os.SameFile(stat(a), stat(b))
}

// Moved returns a store that finds under the folder to each object that it is asked for under from.
// Listings are not redirected.
func Moved(store Store, from, to string) Store { return moved{store, Join(from), Join(to)} }

type moved struct {
	Store
	from, to string
}

func (m moved) find(location string) string {
	if rest, ok := strings.CutPrefix(location, m.from); ok {
		return m.to + rest
	}
	return location
}

func (m moved) Get(ctx context.Context, location string) ([]byte, error) {
	return m.Store.Get(ctx, m.find(location))
}

func (m moved) Stream(ctx context.Context, location string, offset int64) (io.ReadCloser, error) {
	return m.Store.Stream(ctx, m.find(location), offset)
}

func (m moved) Open(ctx context.Context, location string) (File, error) {
	return m.Store.Open(ctx, m.find(location))
}

func (m moved) Stat(ctx context.Context, location string) (Entry, error) {
	return m.Store.Stat(ctx, m.find(location))
}

func (m moved) Create(ctx context.Context, location string) (Writer, error) {
	return m.Store.Create(ctx, m.find(location))
}

func (m moved) Put(ctx context.Context, location string, data []byte) error {
	return m.Store.Put(ctx, m.find(location), data)
}

func (m moved) PutIfAbsent(ctx context.Context, location string, data []byte) error {
	return m.Store.PutIfAbsent(ctx, m.find(location), data)
}

func (m moved) Move(ctx context.Context, from, to string) error {
	return m.Store.Move(ctx, m.find(from), m.find(to))
}

func (m moved) Delete(ctx context.Context, location string) error {
	return m.Store.Delete(ctx, m.find(location))
}
