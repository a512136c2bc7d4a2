package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/storage"
)

// versions is the numbered metadata files of one Hadoop table. A commit writes the next number if
// it is absent, and the highest number is the table.
//
// Old files are deleted, so a writer that has slept can find its number free again, far behind
// the table, and a hint can name such a stray file. Both are caught without listing the folder:
// files are deleted oldest first, so a number is vacant again only after the one before it is.
// A version whose predecessor is gone is therefore believed only once a listing confirms it.
type versions struct {
	files    *metadataFiles
	name     lake.Name
	location string
}

// A version is one metadata file. The zero version is none.
type version struct {
	number   int
	location string
}

var versionPattern = regexp.MustCompile(`^v(\d{1,10})(\.metadata\.json|\.gz\.metadata\.json|\.metadata\.json\.gz)$`)

func parseVersion(location string) version {
	match := versionPattern.FindStringSubmatch(path.Base(location))
	if match == nil {
		return version{}
	}
	number, _ := strconv.Atoi(match[1])
	return version{number, location}
}

func (v versions) file(name string) string { return storage.Join(v.location, "metadata", name) }

const hintFile = "version-hint.text"

// hint returns 0 if there is no hint that can be understood.
func (v versions) hint(ctx context.Context) (int, error) {
	data, err := v.files.store.Get(ctx, v.file(hintFile))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	number, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return number, err
}

// find returns the version with a number, or none.
func (v versions) find(ctx context.Context, number int) (version, error) {
	if number < 1 {
		return version{}, nil
	}
	for _, suffix := range []string{plainSuffix, gzipSuffix, oldGzipSuffix} {
		location := v.file("v" + strconv.Itoa(number) + suffix)
		if _, err := v.files.store.Stat(ctx, location); !errors.Is(err, fs.ErrNotExist) {
			return version{number, location}, err
		}
	}
	return version{}, nil
}

// list returns every version, oldest first.
func (v versions) list(ctx context.Context) ([]version, error) {
	entries, err := v.files.store.List(ctx, v.file(""))
	var all []version
	for _, entry := range entries {
		if found := parseVersion(entry.Location); found.number > 0 && entry.Location == v.file(path.Base(entry.Location)) {
			all = append(all, found)
		}
	}
	slices.SortFunc(all, func(a, b version) int { return cmp.Compare(a.number, b.number) })
	return all, err
}

func (v versions) newestListed(ctx context.Context) (version, error) {
	all, err := v.list(ctx)
	if err != nil || len(all) == 0 {
		return version{}, cmp.Or(err, about(lake.ErrNoTable, v.name))
	}
	return all[len(all)-1], nil
}

func (v versions) newest(ctx context.Context) (version, error) {
	hint, err := v.hint(ctx)
	if err != nil {
		return version{}, err
	}
	var newest version
	for number := hint; ; number++ {
		found, err := v.find(ctx, number)
		if err != nil {
			return version{}, err
		}
		if found.number == 0 {
			break
		}
		newest = found
	}
	before, err := v.find(ctx, newest.number-1)
	if err != nil || before.number > 0 {
		return newest, err
	}
	return v.newestListed(ctx)
}

func (v versions) load(ctx context.Context) (version, table.Metadata, error) {
	for previous := (version{}); ; {
		newest, err := v.newest(ctx)
		if err != nil {
			return version{}, nil, err
		}
		// Later commits may just have deleted the file.
		metadata, err := v.files.read(ctx, v.name, newest.location)
		if !errors.Is(err, fs.ErrNotExist) || newest == previous {
			return newest, metadata, err
		}
		previous = newest
	}
}

// publish writes the version after base. Rivals must contend for one name, so the suffix may depend
// on base, but not on the new metadata.
func (v versions) publish(ctx context.Context, base version, metadata table.Metadata, suffix string) (version, error) {
	if metadata.Properties()[table.WriteMetadataPathKey] != "" {
		return version{}, fmt.Errorf("a table in a Hadoop catalog cannot have '%s'", table.WriteMetadataPathKey)
	}
	data, err := v.files.encode(v.name, metadata, suffix)
	if err != nil {
		return version{}, err
	}
	next := version{base.number + 1, v.file("v" + strconv.Itoa(base.number+1) + suffix)}
	if err := v.files.store.PutIfAbsent(ctx, next.location, data); errors.Is(err, fs.ErrExist) {
		return version{}, about(lake.ErrConflict, v.name)
	} else if err != nil {
		return version{}, err
	}
	isNewest, err := v.confirm(ctx, base, next, metadata)
	if err != nil {
		return version{}, err
	}
	if isNewest {
		// The commit stands without its hint.
		_ = v.deleteChecksum(ctx, v.file(hintFile))
		_ = v.files.store.Put(ctx, v.file(hintFile), []byte(strconv.Itoa(next.number)))
	}
	return next, nil
}

// confirm fails unless the version that was just written is part of the table's history.
func (v versions) confirm(ctx context.Context, base, written version, metadata table.Metadata) (isNewest bool, err error) {
	hint, err := v.hint(ctx)
	if err != nil {
		return false, err
	}
	before, err := v.find(ctx, base.number)
	if err != nil {
		return false, err
	}
	if base.number > 0 && before == base && hint <= written.number {
		return true, nil
	}
	newest, err := v.newestListed(ctx)
	if err != nil {
		return false, err
	}
	if newest == written && before == base {
		return true, nil
	}
	if newest != written {
		latest, err := v.files.read(ctx, v.name, newest.location)
		if err != nil {
			return false, err
		}
		for entry := range latest.PreviousFiles() {
			if parseVersion(entry.MetadataFile).number == written.number {
				if entry.TimestampMs == metadata.LastUpdatedMillis() && latest.TableUUID() == metadata.TableUUID() {
					return false, nil
				}
				break
			}
		}
	}
	// The file is a stray, or so old that the table has forgotten it. If it has no successor,
	// it could be taken for the newest version.
	if after, err := v.find(ctx, written.number+1); err == nil && after.number == 0 {
		_ = v.delete(ctx, written.location)
	}
	return false, about(lake.ErrConflict, v.name)
}

// deleteThrough deletes the versions up to a number, with any that were left behind earlier,
// oldest first. It stops at an error, which the next commit makes good.
func (v versions) deleteThrough(ctx context.Context, last int) {
	var old []version
	for number := last; ; number-- {
		found, err := v.find(ctx, number)
		if err != nil {
			return
		}
		if found.number == 0 {
			break
		}
		old = append(old, found)
	}
	for _, found := range slices.Backward(old) {
		if v.delete(ctx, found.location) != nil {
			return
		}
	}
}

func (v versions) delete(ctx context.Context, location string) error {
	if err := v.deleteChecksum(ctx, location); err != nil {
		return err
	}
	return v.files.store.Delete(ctx, location)
}

// deleteChecksum removes the side file in which Hadoop keeps a local file's checksum. Java would
// refuse a new file of the same name for not matching it.
func (v versions) deleteChecksum(ctx context.Context, location string) error {
	if !storage.IsLocal(location) {
		return nil
	}
	return v.files.store.Delete(ctx, v.file("."+path.Base(location)+".crc"))
}
