package catalog_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/lake/laketest"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/internal/storage/storagetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func want(t *testing.T, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Fatalf("got %v, want %v", err, target)
	}
}

var (
	events   = lake.Name{Database: "db", Table: "events"}
	newStore = func() storage.Store { return storage.New(storage.Config{}) }
)

func define(properties ...string) lake.Definition {
	d := lake.Definition{Schema: iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.Int64Type{}}), Properties: map[string]string{}}
	for i := 0; i < len(properties); i += 2 {
		d.Properties[properties[i]] = properties[i+1]
	}
	return d
}

// bump commits an empty snapshot.
func bump(t *testing.T, base *lake.Table) (*lake.Table, error) {
	return must(base.Draft("")).Commit(t.Context(), lake.Append{})
}

func eachCatalog(t *testing.T, test func(t *testing.T, c lake.Catalog)) {
	t.Run("embedded", func(t *testing.T) { test(t, laketest.Embedded(t)) })
	t.Run("rest", func(t *testing.T) { test(t, laketest.NewREST(t).Client(t)) })
	t.Run("hadoop", func(t *testing.T) { test(t, must(catalog.Hadoop(newStore(), t.TempDir()))) })
	t.Run("hadoop-s3", func(t *testing.T) {
		storagetest.NewS3(t)
		test(t, must(catalog.Hadoop(newStore(), "s3a://bucket/warehouse/")))
	})
}

func TestLifeCycle(t *testing.T) {
	eachCatalog(t, func(t *testing.T, c lake.Catalog) {
		ctx := t.Context()
		want(t, errorOf(c.LoadTable(ctx, events)), lake.ErrNoTable)
		want(t, errorOf(c.Tables(ctx, "db")), lake.ErrNoDatabase)
		want(t, c.DropTable(ctx, events), lake.ErrNoTable)
		want(t, c.DropDatabase(ctx, "db"), lake.ErrNoDatabase)
		want(t, c.CreateDatabase(ctx, "a b+c", nil), nil)
		want(t, c.CreateDatabase(ctx, "a b+c", nil), lake.ErrDatabaseExists)

		created := must(c.CreateTable(ctx, events, define()))
		want(t, errorOf(c.CreateTable(ctx, events, define())), lake.ErrTableExists)
		want(t, c.DropDatabase(ctx, "db"), lake.ErrDatabaseNotEmpty)
		laketest.Append(t, created, `{"id":1}`)
		got := fmt.Sprint(must(c.Databases(ctx)), must(c.Tables(ctx, "db")), must(c.Tables(ctx, "a b+c")), laketest.Rows(t, created), created.Metadata.Version(), created.Metadata.Properties())
		if got != `[a b+c db] [events] [] [{"id":1}] 2 map[write.metadata.delete-after-commit.enabled:true write.parquet.compression-codec:zstd]` {
			t.Error(got)
		}
		want(t, errorOf(bump(t, created)), lake.ErrConflict)

		want(t, c.DropTable(ctx, events), nil)
		if left := must(created.Store.List(ctx, created.Metadata.Location())); len(left) > 0 {
			t.Errorf("left %v", left)
		}
		must(c.CreateTable(ctx, events, define()))
		want(t, errorOf(bump(t, created)), lake.ErrConflict)
		want(t, c.DropTable(ctx, events), nil)
		want(t, c.DropDatabase(ctx, "db"), nil)
		want(t, errorOf(c.Tables(ctx, "db")), lake.ErrNoDatabase)
	})
}

func TestConcurrentCommitsAreAllKept(t *testing.T) {
	eachCatalog(t, func(t *testing.T, c lake.Catalog) {
		created := must(c.CreateTable(t.Context(), events, define("write.metadata.previous-versions-max", "2", "write.metadata.compression-codec", "gzip")))
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				for done := 0; done < 4; {
					base := must(created.Reload(t.Context()))
					draft := must(base.Draft(""))
					_, err := draft.Commit(t.Context(), lake.Append{})
					if err != nil && !errors.Is(err, lake.ErrConflict) {
						t.Error(err)
						return
					}
					if err == nil || must(created.Reload(t.Context())).Metadata.SnapshotByID(draft.SnapshotID) != nil {
						done++
					}
				}
			})
		}
		group.Wait()
		last := laketest.Reload(t, created)
		if got := len(last.Metadata.Snapshots()); got != 12 || !strings.HasSuffix(last.MetadataLocation, ".gz.metadata.json") {
			t.Errorf("%d snapshots in %s", got, last.MetadataLocation)
		}
		want(t, errorOf(created.Store.Stat(t.Context(), created.MetadataLocation)), fs.ErrNotExist)
	})
}

func TestNamesStayInTheWarehouse(t *testing.T) {
	root := t.TempDir()
	embedded := must(catalog.Embedded(newStore(), root))
	defer embedded.Close()
	hadoop := must(catalog.Hadoop(newStore(), root+"/warehouse"))
	for _, name := range []lake.Name{{Database: "..", Table: ".."}, {Database: "db", Table: "../../x"}, {Database: "a/b", Table: "."}, {Database: "db", Table: "..\\..\\x"}} {
		location := must(embedded.CreateTable(t.Context(), name, define())).Metadata.Location()
		if inside, ok := strings.CutPrefix(location, "file://"+root+"/warehouse/"); !ok || strings.Count(inside, "/") != 1 || strings.Contains(inside, ".") {
			t.Errorf("%s is at %s", name, location)
		}
		if _, err := hadoop.CreateTable(t.Context(), name, define()); err == nil {
			t.Errorf("Hadoop took %s", name)
		}
	}
}

func TestRenamedTableKeepsItsFiles(t *testing.T) {
	for _, c := range []lake.Catalog{laketest.Embedded(t), laketest.NewREST(t).Client(t)} {
		ctx, renamed := t.Context(), lake.Name{Database: "db", Table: "it's a/b?"}
		want(t, c.RenameTable(ctx, events, renamed), lake.ErrNoTable)
		laketest.Append(t, must(c.CreateTable(ctx, events, define())), `{"id":1}`)
		want(t, c.RenameTable(ctx, events, lake.Name{Database: "none", Table: "x"}), lake.ErrNoDatabase)
		want(t, c.RenameTable(ctx, events, renamed), nil)
		must(c.CreateTable(ctx, events, define()))
		want(t, c.RenameTable(ctx, events, renamed), lake.ErrTableExists)
		want(t, c.DropTable(ctx, events), nil)
		if rows := laketest.Rows(t, must(c.LoadTable(ctx, renamed))); len(rows) != 1 {
			t.Errorf("rows %v", rows)
		}
	}
}

func TestEmbeddedMakesItsHomeOnlyToWrite(t *testing.T) {
	ctx, home := t.Context(), filepath.Join(t.TempDir(), "a home?#%41")
	c := must(catalog.Embedded(newStore(), home))
	defer c.Close()
	must(c.Databases(ctx))
	want(t, errorOf(c.LoadTable(ctx, events)), lake.ErrNoTable)
	for _, bad := range []lake.Definition{define("format-version", "4"), define("s3.secret-access-key", "x")} {
		if _, err := c.CreateTable(ctx, events, bad); err == nil {
			t.Errorf("took %v", bad.Properties)
		}
	}
	want(t, errorOf(os.Stat(home)), fs.ErrNotExist)

	var group sync.WaitGroup
	for i := range 4 {
		group.Go(func() {
			other := must(catalog.Embedded(newStore(), home))
			defer other.Close()
			must(other.CreateTable(ctx, lake.Name{Database: "db", Table: fmt.Sprint("t", i)}, define()))
		})
	}
	group.Wait()
	if tables := must(c.Tables(ctx, "db")); len(tables) != 4 {
		t.Errorf("tables %v", tables)
	}
	for _, name := range []string{"catalog.db", "catalog.db-wal"} {
		if mode := must(os.Stat(filepath.Join(home, name))).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}
