package catalog_test

import (
	"context"
	"io/fs"
	"testing"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/lake/laketest"
	"github.com/frazil-dev/frazil/internal/storage"
)

// A watchedStore counts listings, and runs a function around the next PutIfAbsent.
type watchedStore struct {
	storage.Store
	listings      int
	before, after func()
}

func (s *watchedStore) List(ctx context.Context, folder string) ([]storage.Entry, error) {
	s.listings++
	return s.Store.List(ctx, folder)
}

func (s *watchedStore) PutIfAbsent(ctx context.Context, location string, data []byte) error {
	before, after := s.before, s.after
	s.before, s.after = nil, nil
	if before != nil {
		before()
	}
	if after != nil {
		defer after()
	}
	return s.Store.PutIfAbsent(ctx, location, data)
}

// bareTable returns a table with three versions, and a function that commits n more.
func bareTable(t *testing.T, store storage.Store) (*lake.Table, func(n int)) {
	c, name, err := catalog.At(store, t.TempDir())
	want(t, err, nil)
	created := must(c.CreateTable(t.Context(), name, define("write.metadata.previous-versions-max", "2")))
	advance := func(n int) {
		for range n {
			must(bump(t, laketest.Reload(t, created)))
		}
	}
	advance(2)
	return laketest.Reload(t, created), advance
}

func wantSnapshots(t *testing.T, of *lake.Table, count int) {
	t.Helper()
	if got := len(laketest.Reload(t, of).Metadata.Snapshots()); got != count {
		t.Errorf("%d snapshots, want %d", got, count)
	}
}

func TestHintIsOnlyAHint(t *testing.T) {
	store := &watchedStore{Store: newStore()}
	base, advance := bareTable(t, store)
	store.listings = 0
	advance(5)
	if store.listings > 0 {
		t.Errorf("%d listings", store.listings)
	}
	hint := base.Metadata.Location() + "/metadata/version-hint.text"
	for _, text := range []string{"", "1", "6", "7\r\n", "99", "-3", "x"} {
		want(t, store.Put(t.Context(), hint, []byte(text)), nil)
		wantSnapshots(t, base, 7)
	}
	want(t, store.Delete(t.Context(), hint), nil)
	want(t, errorOf(base.Catalog.CreateTable(t.Context(), base.Name, define())), lake.ErrTableExists)
}

func TestWriterThatSleptPastTheDeletionOfItsVersion(t *testing.T) {
	for _, baseLeftBehind := range []bool{false, true} {
		store := &watchedStore{Store: newStore()}
		base, advance := bareTable(t, store)
		content := must(store.Get(t.Context(), base.MetadataLocation))
		store.before = func() {
			advance(6)
			if baseLeftBehind {
				want(t, store.Put(t.Context(), base.MetadataLocation, content), nil)
			}
		}
		store.after = func() { wantSnapshots(t, base, 8) }
		want(t, errorOf(bump(t, base)), lake.ErrConflict)
		wantSnapshots(t, base, 8)
		want(t, errorOf(store.Stat(t.Context(), base.Metadata.Location()+"/metadata/v4.metadata.json")), fs.ErrNotExist)
	}
}

func TestWriterThatIsOvertakenAfterItsCommit(t *testing.T) {
	store := &watchedStore{Store: newStore()}
	base, advance := bareTable(t, store)
	store.after = func() { advance(2) }
	must(bump(t, base))
	wantSnapshots(t, base, 5)
}

func TestWriterDoesNotBringBackADroppedTable(t *testing.T) {
	store := &watchedStore{Store: newStore()}
	base, _ := bareTable(t, store)
	store.before = func() { want(t, base.Catalog.DropTable(t.Context(), base.Name), nil) }
	want(t, errorOf(bump(t, base)), lake.ErrConflict)
	want(t, errorOf(base.Reload(t.Context())), lake.ErrNoTable)
}

func TestRivalsThatDisagreeOnCompression(t *testing.T) {
	store := &watchedStore{Store: newStore()}
	base, advance := bareTable(t, store)
	store.before = func() { advance(1) }
	gzip := lake.PropertyChanges{Set: map[string]string{"write.metadata.compression-codec": "gzip"}}
	want(t, errorOf(base.CommitProperties(t.Context(), "", gzip)), lake.ErrConflict)
}
