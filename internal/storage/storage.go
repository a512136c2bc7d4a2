// Package storage puts local files and object stores behind one interface.
//
// A location is a local path or a URL (file:, s3:, s3a:, s3n:), and is taken literally: nothing in
// it is percent-decoded. A missing object gives an error that matches fs.ErrNotExist.
package storage

import (
	"context"
	"io"
	"strings"
	"time"
)

// A Store reads and writes objects. It is safe for concurrent use. A write that has returned
// without an error is durable; one that has failed may have happened all the same.
type Store interface {
	// Get returns a whole object.
	Get(ctx context.Context, location string) ([]byte, error)
	// Stream reads an object from an offset to its end.
	Stream(ctx context.Context, location string, offset int64) (io.ReadCloser, error)
	// Open gives random access to an object.
	Open(ctx context.Context, location string) (File, error)
	// Stat describes an object. A folder is not an object.
	Stat(ctx context.Context, location string) (Entry, error)
	// List returns the objects at any depth under a folder, sorted, spelt with the folder as it
	// was given. A missing folder is empty.
	List(ctx context.Context, folder string) ([]Entry, error)
	// Folders returns the sorted names of the folders directly inside a folder.
	Folders(ctx context.Context, folder string) ([]string, error)

	// Create starts a new object under a name that nobody else uses. Nobody may read it before
	// the Writer is closed.
	Create(ctx context.Context, location string) (Writer, error)
	// Put replaces an object atomically.
	Put(ctx context.Context, location string, data []byte) error
	// PutIfAbsent writes an object atomically, or fails with fs.ErrExist if it is there.
	PutIfAbsent(ctx context.Context, location string, data []byte) error
	// Move gives an object another name in the same store, replacing any that has it. The object
	// appears there whole. After a failure it may have both names.
	Move(ctx context.Context, from, to string) error
	// Delete removes an object, if it is there.
	Delete(ctx context.Context, location string) error
}

// A File is an open object.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// A Writer writes a new object. Close makes it durable.
type Writer interface {
	io.WriteCloser
	// Abort discards the object. After a Close that succeeded, it does nothing.
	Abort()
}

// An Entry describes an object.
type Entry struct {
	Location string
	Size     int64
	Modified time.Time
}

// Join adds path elements to a location.
func Join(location string, elements ...string) string {
	return strings.TrimRight(location, "/") + "/" + strings.Join(elements, "/")
}
