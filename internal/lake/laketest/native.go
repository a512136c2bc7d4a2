// Package laketest gives tests a REST catalog server, and iceberg-go's own readers and writers to
// stand for another engine.
package laketest

import (
	"bytes"
	"context"
	"io"
	"io/fs"

	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/storage"
)

// Native returns iceberg-go's view of a table, over the same catalog and storage.
func Native(t *lake.Table) *table.Table {
	files := func(ctx context.Context) (iceio.IO, error) { return nativeIO{ctx, t.Store}, nil }
	return table.New([]string{t.Name.Database, t.Name.Table}, t.Metadata, t.MetadataLocation, files, nativeCatalog{t})
}

type nativeCatalog struct{ base *lake.Table }

func (c nativeCatalog) LoadTable(ctx context.Context, _ table.Identifier) (*table.Table, error) {
	loaded, err := c.base.Reload(ctx)
	if err != nil {
		return nil, err
	}
	return Native(loaded), nil
}

func (c nativeCatalog) CommitTable(ctx context.Context, _ table.Identifier, requirements []table.Requirement, updates []table.Update) (table.Metadata, string, error) {
	next, err := c.base.Catalog.Commit(ctx, c.base, requirements, updates)
	if err != nil {
		return nil, "", err
	}
	return next.Metadata, next.MetadataLocation, nil
}

type nativeIO struct {
	ctx   context.Context
	store storage.Store
}

func (n nativeIO) Remove(name string) error                 { return n.store.Delete(n.ctx, name) }
func (n nativeIO) WriteFile(name string, data []byte) error { return n.store.Put(n.ctx, name, data) }

func (n nativeIO) Open(name string) (iceio.File, error) {
	data, err := n.store.Get(n.ctx, name)
	return nativeFile{Reader: bytes.NewReader(data)}, err
}

func (n nativeIO) Create(name string) (iceio.FileWriter, error) {
	writer, err := n.store.Create(n.ctx, name)
	return nativeWriter{writer}, err
}

// A nativeFile is its own FileInfo, of which iceberg-go uses only the size.
type nativeFile struct {
	*bytes.Reader
	fs.FileInfo
}

func (f nativeFile) Size() int64                { return f.Reader.Size() }
func (f nativeFile) Stat() (fs.FileInfo, error) { return f, nil }
func (f nativeFile) Close() error               { return nil }

type nativeWriter struct{ storage.Writer }

func (w nativeWriter) ReadFrom(r io.Reader) (int64, error) { return io.Copy(w.Writer, r) }
