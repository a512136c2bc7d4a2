package catalog

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/storage"
)

// databaseMarker keeps an empty database's folder in being.
const databaseMarker = ".database"

type hadoop struct {
	files     metadataFiles
	warehouse string
	// only is the location of a catalog that is just one table.
	only string
}

// Hadoop returns the catalog of the tables at warehouse/database/table, as Java's HadoopCatalog
// lays them out.
func Hadoop(store storage.Store, warehouse string) (lake.Catalog, error) {
	warehouse, err := storage.Absolute(warehouse)
	if err != nil {
		return nil, err
	}
	return &hadoop{files: metadataFiles{store: store}, warehouse: warehouse}, nil
}

// At returns a catalog and a name by which to create, load, commit to and drop the Hadoop-layout
// table at a bare location. The catalog has no databases. The table still works here after its
// folder is moved, though no longer in other engines.
func At(store storage.Store, location string) (lake.Catalog, lake.Name, error) {
	location, err := storage.Absolute(location)
	if err != nil {
		return nil, lake.Name{}, err
	}
	return &hadoop{files: metadataFiles{store: store}, only: location}, lake.Name{Table: path.Base(location)}, nil
}

func (c *hadoop) Close() error { return nil }

// folder returns the location of a database, or of a table in one.
func (c *hadoop) folder(names ...string) (string, error) {
	if c.only != "" {
		return "", fmt.Errorf("%s is a table, and has no databases", c.only)
	}
	for _, name := range names {
		if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\\\x00") {
			return "", fmt.Errorf("the name %q cannot be used in a Hadoop catalog, where it has to be one folder's", name)
		}
	}
	return storage.Join(c.warehouse, names...), nil
}

func (c *hadoop) versions(name lake.Name) (versions, error) {
	if c.only != "" {
		return versions{&c.files, name, c.only}, nil
	}
	location, err := c.folder(name.Database, name.Table)
	return versions{&c.files, name, location}, err
}

func (c *hadoop) Databases(ctx context.Context) ([]string, error) {
	warehouse, err := c.folder()
	if err != nil {
		return nil, err
	}
	return c.files.store.Folders(ctx, warehouse)
}

func (c *hadoop) CreateDatabase(ctx context.Context, name string, properties map[string]string) error {
	if len(properties) > 0 {
		return errors.New("a database in a Hadoop catalog cannot have properties or a comment")
	}
	folder, err := c.folder(name)
	if err != nil {
		return err
	}
	if names, err := c.Databases(ctx); err != nil {
		return err
	} else if slices.Contains(names, name) {
		return about(lake.ErrDatabaseExists, name)
	}
	return c.keep(ctx, folder)
}

func (c *hadoop) keep(ctx context.Context, database string) error {
	return c.files.store.Put(ctx, storage.Join(database, databaseMarker), nil)
}

// existing returns the folder of a database that exists.
func (c *hadoop) existing(ctx context.Context, database string) (string, error) {
	if names, err := c.Databases(ctx); err != nil {
		return "", err
	} else if !slices.Contains(names, database) {
		return "", about(lake.ErrNoDatabase, database)
	}
	return c.folder(database)
}

func (c *hadoop) DropDatabase(ctx context.Context, name string) error {
	folder, err := c.existing(ctx, name)
	if err != nil {
		return err
	}
	entries, err := c.files.store.List(ctx, folder)
	if err != nil {
		return err
	}
	marker := storage.Join(folder, databaseMarker)
	if slices.ContainsFunc(entries, func(e storage.Entry) bool { return e.Location != marker }) {
		return about(lake.ErrDatabaseNotEmpty, name)
	}
	return storage.RemoveAll(ctx, c.files.store, folder)
}

func (c *hadoop) Tables(ctx context.Context, database string) ([]string, error) {
	folder, err := c.existing(ctx, database)
	if err != nil {
		return nil, err
	}
	names, err := c.files.store.Folders(ctx, folder)
	if err != nil {
		return nil, err
	}
	var tables []string
	for _, name := range names {
		v := versions{&c.files, lake.Name{Database: database, Table: name}, storage.Join(folder, name)}
		if _, err := v.newest(ctx); err == nil {
			tables = append(tables, name)
		} else if !errors.Is(err, lake.ErrNoTable) {
			return nil, err
		}
	}
	return tables, nil
}

func (c *hadoop) CreateTable(ctx context.Context, name lake.Name, definition lake.Definition) (*lake.Table, error) {
	v, err := c.versions(name)
	if err != nil {
		return nil, err
	}
	if definition.Location != "" {
		if chosen, err := storage.Absolute(definition.Location); err != nil || chosen != v.location {
			return nil, fmt.Errorf("a table in a Hadoop catalog cannot choose its 'location': %s is at %s", name, v.location)
		}
	}
	metadata, err := newMetadata(definition, v.location)
	if err != nil {
		return nil, err
	}
	if _, err := v.newest(ctx); err == nil {
		return nil, about(lake.ErrTableExists, name)
	} else if !errors.Is(err, lake.ErrNoTable) {
		return nil, err
	}
	created, err := v.publish(ctx, version{}, metadata, plainSuffix)
	if errors.Is(err, lake.ErrConflict) {
		return nil, about(lake.ErrTableExists, name)
	} else if err != nil {
		return nil, err
	}
	return c.table(name, created, metadata), nil
}

func (c *hadoop) table(name lake.Name, at version, metadata table.Metadata) *lake.Table {
	store := c.files.store
	if c.only != "" && c.only != metadata.Location() {
		store = storage.Moved(store, metadata.Location(), c.only)
	}
	return &lake.Table{Name: name, Metadata: metadata, MetadataLocation: at.location, Store: store, Catalog: c}
}

func (c *hadoop) LoadTable(ctx context.Context, name lake.Name) (*lake.Table, error) {
	v, err := c.versions(name)
	if err != nil {
		return nil, err
	}
	at, metadata, err := v.load(ctx)
	if err != nil {
		return nil, err
	}
	if was := metadata.Location(); c.only == "" && storage.IsLocal(was) && storage.IsLocal(v.location) && !storage.SameLocal(was, v.location) {
		return nil, errMoved(name, was, v.location)
	}
	return c.table(name, at, metadata), nil
}

func (c *hadoop) DropTable(ctx context.Context, name lake.Name) error {
	v, err := c.versions(name)
	if err != nil {
		return err
	}
	all, err := v.list(ctx)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return about(lake.ErrNoTable, name)
	}
	if c.only == "" {
		if err := c.keep(ctx, storage.Join(c.warehouse, name.Database)); err != nil {
			return err
		}
	}
	// Oldest first, so that a crash leaves either the whole table or none.
	for _, old := range all {
		if err := v.delete(ctx, old.location); err != nil {
			return err
		}
	}
	return storage.RemoveAll(ctx, c.files.store, v.location)
}

func (c *hadoop) RenameTable(context.Context, lake.Name, lake.Name) error {
	return errors.New("a table in a Hadoop catalog cannot be renamed, since its name is its location")
}

func (c *hadoop) Commit(ctx context.Context, base *lake.Table, requirements []table.Requirement, updates []table.Update) (*lake.Table, error) {
	v, err := c.versions(base.Name)
	if err != nil {
		return nil, err
	}
	at, current, err := v.load(ctx)
	if err != nil {
		return nil, err
	}
	metadata, err := apply(c.table(base.Name, at, current), requirements, updates)
	if err != nil {
		return nil, err
	}
	next, err := v.publish(ctx, at, metadata, suffixFor(current))
	if err != nil {
		return nil, err
	}
	if old := superseded(current, metadata); len(old) > 0 {
		v.deleteThrough(ctx, parseVersion(old[len(old)-1]).number)
	}
	return c.table(base.Name, next, metadata), nil
}
