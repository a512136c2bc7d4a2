package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// scratchPrefix starts the names of the Store's own short-lived objects, which List leaves out.
const scratchPrefix = ".frazil-tmp-"

// newFolders has the paths of folders that may not be durable yet. Each write beneath one makes it
// so before claiming to be durable itself, which lets many writes wait for the disk at once.
var newFolders sync.Map

// local is the Store for this machine's file system.
type local struct{ fileMode, folderMode fs.FileMode }

func newLocal(private bool) local {
	if private {
		return local{0o600, 0o700}
	}
	return local{0o666, 0o777}
}

func (l local) Get(ctx context.Context, location string) ([]byte, error) {
	file, err := l.open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, file.size)
	_, err = io.ReadFull(file, data)
	return data, err
}

func (l local) Stream(ctx context.Context, location string, offset int64) (io.ReadCloser, error) {
	file, err := l.open(ctx, location)
	if err != nil {
		return nil, err
	}
	if offset > 0 {
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, nil
}

func (l local) Open(ctx context.Context, location string) (File, error) {
	file, err := l.open(ctx, location)
	if err != nil {
		return nil, err
	}
	return file, nil
}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }

func (local) open(ctx context.Context, location string) (localFile, error) {
	path, err := resolve(ctx, location)
	if err != nil {
		return localFile{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return localFile{}, err
	}
	info, err := file.Stat()
	if err == nil && info.IsDir() {
		err = errFolder(path)
	}
	if err != nil {
		return localFile{}, errors.Join(err, file.Close())
	}
	return localFile{file, info.Size()}, nil
}

func (local) Stat(ctx context.Context, location string) (Entry, error) {
	path, err := resolve(ctx, location)
	if err != nil {
		return Entry{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return Entry{}, err
	}
	if info.IsDir() {
		return Entry{}, errFolder(path)
	}
	return Entry{location, info.Size(), info.ModTime()}, nil
}

func errFolder(path string) error { return fmt.Errorf("%s is a folder: %w", path, fs.ErrNotExist) }

func (local) List(ctx context.Context, folder string) ([]Entry, error) {
	var entries []Entry
	var walk func(folder string) error
	walk = func(folder string) error {
		children, err := readFolder(ctx, folder)
		for _, child := range children {
			location := Join(folder, child.Name())
			if !child.IsDir() {
				entries = append(entries, Entry{location, child.Size(), child.ModTime()})
			} else if err := walk(location); err != nil {
				return err
			}
		}
		return err
	}
	if err := walk(folder); err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Location, b.Location) })
	return entries, nil
}

func (local) Folders(ctx context.Context, folder string) ([]string, error) {
	children, err := readFolder(ctx, folder)
	var names []string
	for _, child := range children {
		if child.IsDir() {
			names = append(names, child.Name())
		}
	}
	return names, err
}

// readFolder describes what is directly inside a folder, following symbolic links.
func readFolder(ctx context.Context, folder string) ([]fs.FileInfo, error) {
	path, err := resolve(ctx, folder)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var children []fs.FileInfo
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		info, err := os.Stat(filepath.Join(path, entry.Name()))
		if err == nil {
			children = append(children, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return children, nil
}

func (l local) Create(ctx context.Context, location string) (Writer, error) {
	path, err := resolve(ctx, location)
	if err != nil {
		return nil, err
	}
	file, err := l.create(path)
	if err != nil {
		return nil, err
	}
	w := &localWriter{file: file}
	w.syncing.SetLimit(1)
	return w, nil
}

type localWriter struct {
	file    *os.File
	durable bool
	// A large file goes to the disk while it is written, so that Close has little to wait for.
	syncing  errgroup.Group
	unsynced int
}

const syncAheadBytes = 8 << 20

func (w *localWriter) Write(data []byte) (int, error) {
	if w.unsynced >= syncAheadBytes && w.syncing.TryGo(w.file.Sync) {
		w.unsynced = 0
	}
	w.unsynced += len(data)
	return w.file.Write(data)
}

func (w *localWriter) Close() error {
	if w.durable {
		return nil
	}
	if err := errors.Join(w.syncing.Wait(), syncAndClose(w.file)); err != nil {
		return err
	}
	err := syncName(w.file.Name())
	w.durable = err == nil
	return err
}

func (w *localWriter) Abort() {
	if !w.durable {
		_ = w.file.Close()
		_ = os.Remove(w.file.Name())
	}
}

func (l local) Put(ctx context.Context, location string, data []byte) error {
	return l.publish(ctx, location, data, os.Rename)
}

func (l local) PutIfAbsent(ctx context.Context, location string, data []byte) error {
	return l.publish(ctx, location, data, os.Link)
}

// publish writes a scratch file, and only when that is durable gives it the final name.
func (l local) publish(ctx context.Context, location string, data []byte, name func(from, to string) error) error {
	path, err := resolve(ctx, location)
	if err != nil {
		return err
	}
	file, err := l.create(filepath.Join(filepath.Dir(path), scratchPrefix+rand.Text()))
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, syncAndClose(file)); err == nil {
		err = name(file.Name(), path)
	}
	_ = os.Remove(file.Name())
	if err != nil {
		return err
	}
	return syncName(path)
}

func (local) Delete(ctx context.Context, location string) error {
	path, err := resolve(ctx, location)
	if err != nil {
		return err
	}
	if err := os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return syncName(path)
}

func resolve(ctx context.Context, location string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	return LocalPath(location)
}

// create makes a new file, and the folders that lead to it.
func (l local) create(path string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	file, err := os.OpenFile(path, flags, l.fileMode)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := l.makeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flags, l.fileMode)
}

func (l local) makeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := l.makeFolder(parent); err != nil {
		return err
	}
	newFolders.Store(path, nil)
	if err := os.Mkdir(path, l.folderMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// syncName makes durable the fact that a path exists, or that it does not.
func syncName(path string) error {
	folder := filepath.Dir(path)
	err := syncFolder(folder)
	for parent := filepath.Dir(folder); err == nil && parent != folder; folder, parent = parent, filepath.Dir(parent) {
		if _, isNew := newFolders.Load(folder); isNew {
			if err = syncFolder(parent); err == nil {
				newFolders.Delete(folder)
			}
		}
	}
	return err
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot flush a folder.
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return syncAndClose(folder)
}

func syncAndClose(file *os.File) error { return errors.Join(file.Sync(), file.Close()) }
