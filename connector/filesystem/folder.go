package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/storage"
)

// A folder finds the files that the option 'path' names, which may be just one.
type folder struct {
	store   storage.Store
	path    string
	pattern *regexp.Regexp
}

// A listed file is one that the folder holds.
type listed struct {
	storage.Entry
	// name is relative to the folder, and names the file's stream.
	name string
	// fullPath is absolute, with no scheme or bucket.
	fullPath string
}

// list returns the files, sorted by name.
func (f folder) list(ctx context.Context) ([]listed, error) {
	absolute, err := storage.Absolute(f.path)
	if err != nil {
		return nil, err
	}
	root := withoutAuthority(absolute)
	entry, err := f.store.Stat(ctx, f.path)
	if err == nil {
		return slices.DeleteFunc([]listed{{entry, storable(path.Base(root)), root}}, f.excludes), nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries, err := f.store.List(ctx, f.path)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, f.checkExists(ctx, absolute)
	}
	var files []listed
	for _, entry := range entries {
		name := strings.TrimPrefix(entry.Location, storage.Join(f.path))
		if file := (listed{entry, storable(name), storage.Join(root, name)}); !isHidden(name) && !f.excludes(file) {
			files = append(files, file)
		}
	}
	return files, nil
}

// storable returns a name that is the same after a trip through JSON, which alters bytes that are not UTF-8.
func storable(name string) string {
	if utf8.ValidString(name) {
		return name
	}
	quoted := strconv.Quote(name)
	return quoted[1 : len(quoted)-1]
}

// checkExists tells an empty folder from a missing one.
func (f folder) checkExists(ctx context.Context, absolute string) error {
	if withoutAuthority(absolute) == "" {
		return nil
	}
	parent, name := path.Split(absolute)
	names, err := f.store.Folders(ctx, parent)
	if err != nil || slices.Contains(names, name) {
		return err
	}
	if storage.IsLocal(f.path) && withoutAuthority(absolute) != f.subject() {
		return fmt.Errorf("the path '%s' (%s) does not exist", f.path, withoutAuthority(absolute))
	}
	return fmt.Errorf("the path '%s' does not exist", f.path)
}

// excludes reports whether the pattern fails to match the whole of a file's path.
func (f folder) excludes(file listed) bool {
	return f.pattern != nil && f.pattern.FindString(file.fullPath) != file.fullPath
}

// subject spells the path in one way. A relative path stays so, as its project may be moved.
func (f folder) subject() string {
	if local, err := storage.LocalPath(f.path); err == nil {
		return storable(filepath.ToSlash(filepath.Clean(local)))
	}
	_, rest, _ := strings.Cut(f.path, "://")
	return "s3://" + strings.TrimRight(rest, "/")
}

// withoutAuthority returns the path in a URL.
func withoutAuthority(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	if _, inside, _ := strings.Cut(rest, "/"); inside != "" {
		return "/" + inside
	}
	return ""
}

// isHidden reports whether any part of a relative name starts with a dot or an underscore, or is
// empty, as the last is in an object that only marks a folder.
func isHidden(name string) bool {
	name = "/" + name
	return strings.Contains(name, "/.") || strings.Contains(name, "/_") || strings.HasSuffix(name, "/")
}
