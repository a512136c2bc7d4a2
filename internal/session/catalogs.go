package session

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/connector/iceberg"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
)

// A catalogEntry is a catalog under its name in the session.
type catalogEntry struct {
	lake.Catalog
	// defaultDatabase counts as existing, and is created with its first table.
	defaultDatabase string
	// created is nil for the embedded catalog.
	created *sql.CreateCatalog
}

// A database is named within the session's catalogs.
type database struct{ catalog, name string }

// A pretence is what a rehearsal has done to the stored catalogs.
type pretence struct {
	databases map[database]bool
	// tables holds nil for a dropped table.
	tables map[plan.Path]*storedTable
}

func newPretence() *pretence {
	return &pretence{databases: map[database]bool{}, tables: map[plan.Path]*storedTable{}}
}

func (p *pass) catalogNamed(name string) (*catalogEntry, error) {
	if entry := p.catalogs[name]; entry != nil {
		return entry, nil
	}
	return nil, diag.Newf("there is no catalog %s", name).Suggest(name, slices.Sorted(maps.Keys(p.catalogs)))
}

func (p *pass) createCatalog(s *sql.CreateCatalog) error {
	if p.catalogs[s.Name.Name] != nil {
		if s.IfNotExists {
			return nil
		}
		return diag.Errorf(s.Name.Span, "catalog %s already exists", s.Name.Name)
	}
	return readOptions(s.Name.Span, plan.Options{}.With(s.Options...), func(set option.Set) error {
		if strings.EqualFold(set.String("type", ""), memoryType) {
			p.catalogs[s.Name.Name] = &catalogEntry{&memoryCatalog{}, set.String("default-database", "default"), s}
			return nil
		}
		opened, err := iceberg.OpenCatalog(p.storage(p.settings), set)
		if err == nil {
			p.opened = append(p.opened, opened)
			p.catalogs[s.Name.Name] = &catalogEntry{opened, opened.DefaultDatabase, s}
		}
		return err
	})
}

func (p *pass) dropCatalog(s *sql.Drop) error {
	name := s.Name.Parts[0].Name
	_, err := p.catalogNamed(name)
	switch {
	case err != nil && s.IfExists:
		return nil
	case name == p.catalog:
		return fmt.Errorf("catalog %s is in use, and cannot be dropped", name)
	}
	delete(p.catalogs, name)
	maps.DeleteFunc(p.declared, func(path plan.Path, _ plan.Object) bool { return path.Catalog == name })
	if p.pretend != nil {
		maps.DeleteFunc(p.pretend.databases, func(db database, _ bool) bool { return db.catalog == name })
		maps.DeleteFunc(p.pretend.tables, func(path plan.Path, _ *storedTable) bool { return path.Catalog == name })
	}
	return diag.At(s.Name.Span, err)
}

func (p *pass) databaseNamed(name sql.Name) database {
	if parts := name.Strings(); len(parts) > 1 {
		return database{parts[0], parts[1]}
	}
	return database{p.catalog, name.Parts[0].Name}
}

// databases returns the sorted names of a catalog's databases.
func (p *pass) databases(catalog string) ([]string, error) {
	entry, err := p.catalogNamed(catalog)
	if err != nil {
		return nil, err
	}
	names, err := entry.Databases(p.ctx)
	if p.pretend != nil {
		for pretended, exists := range p.pretend.databases {
			if pretended.catalog == catalog {
				names = withName(names, pretended.name, exists)
			}
		}
	}
	return withName(names, entry.defaultDatabase, true), err
}

// withName returns sorted names with one added or taken out.
func withName(names []string, name string, present bool) []string {
	switch at, found := slices.BinarySearch(names, name); {
	case present && !found:
		return slices.Insert(names, at, name)
	case found && !present:
		return slices.Delete(names, at, at+1)
	}
	return names
}

func (p *pass) requireDatabase(span diag.Span, db database) error {
	names, err := p.databases(db.catalog)
	if err == nil && !slices.Contains(names, db.name) {
		err = diag.Newf("%w: %s in catalog %s", lake.ErrNoDatabase, db.name, db.catalog).Suggest(db.name, names)
	}
	return diag.At(span, err)
}

// createDatabase does nothing if the database exists, so that a script can be run again.
func (p *pass) createDatabase(s *sql.CreateDatabase) error {
	db := p.databaseNamed(s.Name)
	entry, err := p.catalogNamed(db.catalog)
	if err != nil {
		return diag.At(s.Name.Span, err)
	}
	if p.pretend != nil {
		p.pretend.databases[db] = true
		return nil
	}
	properties := plan.Options{}.With(s.Options...).Values()
	if s.Comment != "" {
		properties[commentProperty] = s.Comment
	}
	if err := entry.CreateDatabase(p.ctx, db.name, properties); !errors.Is(err, lake.ErrDatabaseExists) {
		return err
	}
	return nil
}

func (p *pass) dropDatabase(s *sql.Drop) error {
	db := p.databaseNamed(s.Name)
	if p.alreadyDone() {
		return nil
	}
	if err := p.requireDatabase(s.Name.Span, db); s.IfExists && errors.Is(err, lake.ErrNoDatabase) {
		return nil
	} else if err != nil {
		return err
	}
	if db == (database{p.catalog, p.database}) {
		return fmt.Errorf("database %s is in use, and cannot be dropped", db.name)
	}
	stored, err := p.storedNames(db)
	if err != nil {
		return err
	}
	declared := namesIn(p.declared, db)
	if len(stored)+len(declared) > 0 && !s.Cascade {
		return diag.Newf("database %s is not empty", db.name).Hintf("add CASCADE to drop its tables too")
	}
	for _, name := range declared {
		delete(p.declared, plan.Path{Catalog: db.catalog, Database: db.name, Name: name})
	}
	for _, name := range stored {
		if err := p.dropStored(plan.Path{Catalog: db.catalog, Database: db.name, Name: name}); err != nil {
			return err
		}
	}
	if p.pretend != nil {
		p.pretend.databases[db] = false
		return nil
	}
	_, err = exists(p.catalogs[db.catalog].DropDatabase(p.ctx, db.name), lake.ErrNoDatabase)
	return err
}

func (p *pass) use(s *sql.Use) error {
	if s.Kind == sql.Catalog {
		entry, err := p.catalogNamed(s.Name.Parts[0].Name)
		if err == nil {
			p.catalog, p.database = s.Name.Parts[0].Name, entry.defaultDatabase
		}
		return diag.At(s.Name.Span, err)
	}
	db := p.databaseNamed(s.Name)
	if err := p.requireDatabase(s.Name.Span, db); err != nil {
		return err
	}
	p.catalog, p.database = db.catalog, db.name
	return nil
}
