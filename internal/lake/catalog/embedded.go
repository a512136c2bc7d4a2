package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/storage"
)

// EmbeddedName is the name under which other engines open the embedded catalog.
const EmbeddedName = "default_catalog"

// Pieces of SQL. In oneTable, ?1 is the database and ?2 the table.
const (
	ours      = "catalog_name = '" + EmbeddedName + "'"
	ourTables = ours + " AND coalesce(iceberg_type, 'TABLE') = 'TABLE'"
	oneTable  = ourTables + " AND table_namespace = ?1 AND table_name = ?2"
)

type embedded struct {
	db        database
	files     metadataFiles
	warehouse string
}

// Embedded returns the catalog in the local folder home: a SQLite file in Iceberg's JDBC layout,
// catalog.db, and tables under warehouse. Nothing is made until a database or table is created.
func Embedded(store storage.Store, home string) (lake.Catalog, error) {
	if !storage.IsLocal(home) {
		return nil, errors.New("the embedded catalog needs a local folder")
	}
	home, err := storage.Absolute(home)
	if err != nil {
		return nil, err
	}
	return &embedded{
		db:        database{store: store, location: storage.Join(home, "catalog.db")},
		files:     metadataFiles{store: store},
		warehouse: storage.Join(home, "warehouse"),
	}, nil
}

func (c *embedded) Close() error { return c.db.close() }

func (c *embedded) Databases(ctx context.Context) ([]string, error) {
	return c.db.query(ctx, "SELECT namespace FROM iceberg_namespace_properties WHERE "+ours+
		" UNION SELECT table_namespace FROM iceberg_tables WHERE "+ours+" ORDER BY 1")
}

func (c *embedded) CreateDatabase(ctx context.Context, name string, properties map[string]string) error {
	if name == "" {
		return errors.New("a database needs a name")
	}
	if err := c.db.create(ctx); err != nil {
		return err
	}
	rows := map[string]string{"exists": "true"} // Java's mark of a database with no tables.
	maps.Copy(rows, properties)
	encoded, err := json.Marshal(rows)
	if err != nil {
		return err
	}
	return c.db.change(ctx, about(lake.ErrDatabaseExists, name), `
		INSERT INTO iceberg_namespace_properties SELECT ?1, ?2, key, value FROM json_each(?3)
		WHERE NOT EXISTS (SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = ?1 AND namespace = ?2)
		AND NOT EXISTS (SELECT 1 FROM iceberg_tables WHERE catalog_name = ?1 AND table_namespace = ?2)`,
		EmbeddedName, name, string(encoded))
}

func (c *embedded) DropDatabase(ctx context.Context, name string) error {
	if _, err := c.Tables(ctx, name); err != nil {
		return err
	}
	return c.db.change(ctx, about(lake.ErrDatabaseNotEmpty, name), "DELETE FROM iceberg_namespace_properties WHERE "+ours+
		" AND namespace = ?1 AND NOT EXISTS (SELECT 1 FROM iceberg_tables WHERE "+ours+" AND table_namespace = ?1)", name)
}

func (c *embedded) Tables(ctx context.Context, database string) ([]string, error) {
	if names, err := c.Databases(ctx); err != nil {
		return nil, err
	} else if !slices.Contains(names, database) {
		return nil, about(lake.ErrNoDatabase, database)
	}
	return c.db.query(ctx, "SELECT table_name FROM iceberg_tables WHERE "+ourTables+" AND table_namespace = ? ORDER BY 1", database)
}

func (c *embedded) CreateTable(ctx context.Context, name lake.Name, definition lake.Definition) (*lake.Table, error) {
	if _, err := c.metadataLocation(ctx, name); err == nil {
		return nil, about(lake.ErrTableExists, name)
	} else if !errors.Is(err, lake.ErrNoTable) {
		return nil, err
	}
	location, err := c.locate(ctx, name, definition.Location)
	if err != nil {
		return nil, err
	}
	metadata, err := newMetadata(definition, location)
	if err != nil {
		return nil, err
	}
	if err := c.CreateDatabase(ctx, name.Database, nil); err != nil && !errors.Is(err, lake.ErrDatabaseExists) {
		return nil, err
	}
	created, err := c.write(ctx, name, metadata, 0)
	if err == nil {
		err = c.db.change(ctx, about(lake.ErrTableExists, name), "INSERT OR IGNORE INTO iceberg_tables VALUES (?, ?, ?, ?, NULL, 'TABLE')",
			EmbeddedName, name.Database, name.Table, created.MetadataLocation)
	}
	if err != nil {
		return nil, err
	}
	return created, nil
}

var unsafeInFolderName = regexp.MustCompile(`[^\p{L}\p{N}_-]`)

// locate chooses a new table's folder. The plain one may be taken, as by a renamed table.
func (c *embedded) locate(ctx context.Context, name lake.Name, chosen string) (string, error) {
	if chosen != "" {
		return storage.Absolute(chosen)
	}
	if name.Table == "" {
		return "", errors.New("a table needs a name")
	}
	location := storage.Join(c.warehouse, unsafeInFolderName.ReplaceAllString(name.Database, "_"), unsafeInFolderName.ReplaceAllString(name.Table, "_"))
	others, err := c.tablesUnder(ctx, location)
	if len(others) > 0 {
		location += "-" + uuid.NewString()[:8]
	}
	return location, err
}

// tablesUnder ignores letter case, as some file systems do.
func (c *embedded) tablesUnder(ctx context.Context, folder string) ([]string, error) {
	return c.db.query(ctx, "SELECT table_name FROM iceberg_tables WHERE instr(lower(metadata_location), lower(?)) = 1", folder+"/")
}

func (c *embedded) write(ctx context.Context, name lake.Name, metadata table.Metadata, version int) (*lake.Table, error) {
	data, err := c.files.encode(name, metadata, suffixFor(metadata))
	if err != nil {
		return nil, err
	}
	location := storage.Join(lake.MetadataFolder(metadata), fmt.Sprintf("%05d-%s%s", version, uuid.NewString(), suffixFor(metadata)))
	return c.table(name, metadata, location), c.files.store.Put(ctx, location, data)
}

func (c *embedded) table(name lake.Name, metadata table.Metadata, location string) *lake.Table {
	return &lake.Table{Name: name, Metadata: metadata, MetadataLocation: location, Store: c.files.store, Catalog: c}
}

func (c *embedded) metadataLocation(ctx context.Context, name lake.Name) (string, error) {
	found, err := c.db.query(ctx, "SELECT metadata_location FROM iceberg_tables WHERE "+oneTable, name.Database, name.Table)
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		return "", about(lake.ErrNoTable, name)
	}
	return found[0], nil
}

func (c *embedded) LoadTable(ctx context.Context, name lake.Name) (*lake.Table, error) {
	for previous := ""; ; {
		location, err := c.metadataLocation(ctx, name)
		if err != nil {
			return nil, err
		}
		if err := c.checkPlace(ctx, name, location); err != nil {
			return nil, err
		}
		metadata, err := c.files.read(ctx, name, location)
		if err == nil {
			return c.table(name, metadata, location), nil
		}
		// Later commits may just have deleted the file.
		if !errors.Is(err, fs.ErrNotExist) || location == previous {
			return nil, err
		}
		previous = location
	}
}

// checkPlace refuses a table whose metadata file is in this warehouse, but is recorded as in another.
func (c *embedded) checkPlace(ctx context.Context, name lake.Name, location string) error {
	const folder = "/warehouse"
	at := strings.LastIndex(location, folder+"/")
	if at < 0 || strings.HasPrefix(location, c.warehouse+"/") {
		return nil
	}
	was, inside := location[:at+len(folder)], location[at+len(folder):]
	if _, err := c.files.store.Stat(ctx, c.warehouse+inside); err == nil && !storage.SameLocal(was, c.warehouse) {
		return errMoved(name, was, c.warehouse)
	}
	return nil
}

// errMoved keeps a copy of a table from writing into the original, and a moved one from being split in two.
func errMoved(name lake.Name, from, to string) error {
	return fmt.Errorf("table %s was moved or copied from %s to %s, but Iceberg names its files by their full paths; "+
		"use it at the old place, or make the old place a link to the new one", name, from, to)
}

// DropTable deletes files only from a folder in the warehouse that no other table uses.
func (c *embedded) DropTable(ctx context.Context, name lake.Name) error {
	dropped, err := c.LoadTable(ctx, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := c.db.change(ctx, about(lake.ErrNoTable, name), "DELETE FROM iceberg_tables WHERE "+oneTable, name.Database, name.Table); err != nil {
		return err
	}
	if dropped == nil || !dropped.Metadata.Properties().GetBool("gc.enabled", true) {
		return nil
	}
	location := dropped.Metadata.Location()
	inside, ok := strings.CutPrefix(location, c.warehouse+"/")
	if !ok || !fs.ValidPath(inside) || strings.Count(inside, "/") != 1 {
		return nil
	}
	if others, err := c.tablesUnder(ctx, location); err != nil || len(others) > 0 {
		return err
	}
	return storage.RemoveAll(ctx, c.files.store, location)
}

func (c *embedded) RenameTable(ctx context.Context, from, to lake.Name) error {
	if _, err := c.metadataLocation(ctx, from); err != nil {
		return err
	}
	if _, err := c.Tables(ctx, to.Database); err != nil {
		return err
	}
	return c.db.change(ctx, about(lake.ErrTableExists, to), "UPDATE OR IGNORE iceberg_tables SET table_namespace = ?3, table_name = ?4 WHERE "+oneTable,
		from.Database, from.Table, to.Database, to.Table)
}

func (c *embedded) Commit(ctx context.Context, base *lake.Table, requirements []table.Requirement, updates []table.Update) (*lake.Table, error) {
	name := base.Name
	current, err := c.LoadTable(ctx, name)
	if err != nil {
		return nil, err
	}
	metadata, err := apply(current, requirements, updates)
	if err != nil {
		return nil, err
	}
	digits, _, _ := strings.Cut(path.Base(current.MetadataLocation), "-")
	version, _ := strconv.Atoi(digits) // The number is only for people; any other name counts as 0.
	next, err := c.write(ctx, name, metadata, version+1)
	if err != nil {
		return nil, err
	}
	err = c.db.change(ctx, about(lake.ErrConflict, name),
		"UPDATE iceberg_tables SET previous_metadata_location = ?3, metadata_location = ?4 WHERE "+oneTable+" AND metadata_location = ?3",
		name.Database, name.Table, current.MetadataLocation, next.MetadataLocation)
	if err != nil {
		return nil, err
	}
	for _, location := range superseded(current.Metadata, metadata) {
		_ = c.files.store.Delete(ctx, location) // The commit stands; a file that stays is an orphan.
	}
	return next, nil
}
