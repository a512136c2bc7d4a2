package session

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

func (p *pass) planner() *plan.Planner {
	env := fn.Env{Zone: p.settings.zone, Strict: p.settings.strict, Now: p.config.Clock.Now}
	if p.settings.mode == batchMode {
		env.QueryStart = env.Now()
	}
	return &plan.Planner{Catalog: p, CurrentCatalog: p.catalog, CurrentDatabase: p.database, Exprs: expr.Builder{Env: env},
		Batch: p.settings.mode == batchMode, IsChangelog: isChangelog, RepeatedChanges: p.settings.repeatedChanges}
}

// Lookup implements plan.Catalog.
func (p *pass) Lookup(path plan.Path) (plan.Object, error) {
	if object := p.temporary[path]; object != nil {
		return object, nil
	}
	return p.lookupPermanent(path)
}

func (p *pass) lookupPermanent(path plan.Path) (plan.Object, error) {
	if object := p.declared[path]; object != nil {
		return object, nil
	}
	if name, ok := strings.CutSuffix(path.Name, rejectsSuffix); ok {
		return p.lookupRejects(path, name)
	}
	stored, err := p.loadStored(path)
	if stored == nil {
		return nil, err
	}
	t, err := stored.describe(path)
	if err != nil {
		return nil, err
	}
	return t, p.planner().Resolve(t)
}

// Names implements plan.Catalog.
func (p *pass) Names(catalog, name string) []string {
	names, _ := p.objectNames(database{catalog, name}) // They serve only for a suggestion.
	return names
}

// objectNames returns the sorted names of a database's tables and views.
func (p *pass) objectNames(db database) ([]string, error) {
	names, err := p.storedNames(db)
	names = slices.Concat(names, namesIn(p.declared, db), namesIn(p.temporary, db))
	slices.Sort(names)
	return slices.Compact(names), err
}

func namesIn(objects map[plan.Path]plan.Object, db database) (names []string) {
	for path := range objects {
		if path.Catalog == db.catalog && path.Database == db.name {
			names = append(names, path.Name)
		}
	}
	return names
}

// Metadata implements plan.Catalog.
func (p *pass) Metadata(t *plan.Table) ([]types.Field, error) {
	if isIceberg(t) {
		return nil, nil
	}
	found, err := p.connectorOf(t)
	return found.Metadata, err
}

// objectsFor returns where a new object goes, and what has its name there now.
func (p *pass) objectsFor(path plan.Path, temporary bool) (map[plan.Path]plan.Object, plan.Object, error) {
	if temporary {
		return p.temporary, p.temporary[path], nil
	}
	existing, err := p.lookupPermanent(path)
	return p.declared, existing, err
}

// isStored reports whether a table that is being created belongs in its catalog.
func isStored(t *plan.Table) bool {
	if t.Temporary {
		return false
	}
	name, hasConnector := t.Options[connectorOption]
	if !hasConnector || name.Value != icebergConnector || t.Path.Catalog == defaultCatalog {
		return !hasConnector
	}
	// Published scripts say 'connector' = 'iceberg' inside an Iceberg catalog, and mean that catalog.
	return !slices.ContainsFunc([]string{"catalog-name", "catalog-type", "catalog-impl"}, func(key string) bool {
		_, ok := t.Options[key]
		return ok
	})
}

func (p *pass) createTable(s *sql.CreateTable) error {
	t, fill, err := p.planner().CreateTable(s)
	if err != nil {
		return err
	}
	if isStored(t) && p.declared[t.Path] == nil {
		return p.createStoredTable(s, t, fill)
	}
	if err := p.declare(s.Name, t.Path, t, s.Temporary); err != nil || fill == nil {
		return ignoreIf(s.IfNotExists, err, errExists)
	}
	return p.runInserts(fill)
}

func (p *pass) createStoredTable(s *sql.CreateTable, t *plan.Table, fill *plan.Insert) error {
	if entry := p.catalogs[t.Path.Catalog]; entry != nil && entry.inMemory() {
		return diag.At(s.Name.Span, errStoresNothing)
	}
	definition, err := defineStored(t)
	if err != nil {
		return err
	}
	existing, err := p.loadStored(t.Path)
	if err != nil {
		return diag.At(s.Name.Span, err)
	}
	if fill != nil {
		// The options are the table's own by now, and not hints.
		stored := *t
		stored.Options = plan.Options{}
		fill.Table, fill.Options = &stored, stored.Options
	}
	switch {
	case existing == nil:
		err = p.createStored(t.Path, definition)
	case fill != nil && p.at >= p.resumesAt && !p.streams(fill):
		// Running the query anew would add its rows a second time.
		return ignoreIf(s.IfNotExists, diag.Errorf(s.Name.Span, "table %s %w", t.Path.Name, errExists), errExists)
	case !s.IfNotExists:
		if difference := existing.difference(definition); difference != "" {
			err = diag.Errorf(s.Name.Span, "table %s %w, and %s", t.Path.Name, errExists, difference).
				Hintf("add IF NOT EXISTS to use it as it is; to replace it, DROP it, after `frazil reset` if a pipeline writes to it")
		}
	}
	if err != nil || fill == nil {
		return err
	}
	return p.runInserts(fill)
}

func (p *pass) createView(s *sql.CreateView) error {
	view, err := p.planner().CreateView(s)
	if err != nil {
		return err
	}
	return ignoreIf(s.IfNotExists, p.declare(s.Name, view.Path, view, s.Temporary), errExists)
}

func (p *pass) alterView(s *sql.AlterView) error {
	object, err := p.planner().Object(s.Name)
	if err != nil {
		return err
	}
	old, ok := object.(*plan.View)
	switch {
	case !ok:
		return diag.Errorf(s.Name.Span, "%s is a table, and not a view", s.Name).Hintf("use ALTER TABLE")
	case old.Temporary:
		return diag.Errorf(s.Name.Span, "%s is a temporary view, and cannot be altered", s.Name)
	}
	// Out of sight, the view cannot be defined by itself.
	delete(p.declared, old.Path)
	if s.RenameTo == nil {
		return p.createView(&sql.CreateView{At: s.At, Name: s.Name, Comment: old.Comment, Query: s.Query})
	}
	renamed := *old
	renamed.Path.Name = s.RenameTo.Parts[len(s.RenameTo.Parts)-1].Name
	if len(s.RenameTo.Parts) > 1 && p.planner().Path(*s.RenameTo) != renamed.Path {
		return diag.Errorf(s.RenameTo.Span, "a view cannot be moved to another database")
	}
	return p.declare(*s.RenameTo, renamed.Path, &renamed, false)
}

// declare adds an object that lasts as long as the session.
func (p *pass) declare(name sql.Name, path plan.Path, object plan.Object, temporary bool) error {
	objects, existing, err := p.objectsFor(path, temporary)
	if err != nil {
		return diag.At(name.Span, err)
	}
	if existing != nil {
		return diag.Errorf(name.Span, "a table or view named %s %w", path.Name, errExists)
	}
	// An Iceberg catalog is not asked: its databases come into being with their tables.
	if !temporary && (path.Catalog == defaultCatalog || p.catalogs[path.Catalog].inMemory()) {
		if err := p.requireDatabase(name.Span, database{path.Catalog, path.Database}); err != nil {
			return err
		}
	}
	objects[path] = object
	return nil
}

func (p *pass) alterTable(s *sql.AlterTable) error {
	planner := p.planner()
	if found, err := p.Lookup(planner.Path(s.Name)); found == nil && err == nil && s.IfExists {
		return nil
	}
	old, err := planner.Table(s.Name)
	if err != nil {
		return err
	}
	if old.Temporary || isRejects(old) {
		return diag.Errorf(s.Name.Span, "%s is a temporary or built-in table, and cannot be altered", s.Name)
	}
	altered, err := planner.AlterTable(old, s)
	if err != nil {
		return err
	}
	if altered.Path != old.Path {
		if taken, err := p.lookupPermanent(altered.Path); err != nil {
			return err
		} else if taken != nil {
			return diag.Errorf(s.RenameTo.Span, "a table or view named %s %w", altered.Path.Name, errExists)
		}
	}
	if p.declared[old.Path] == nil {
		return p.alterStored(s, old, altered)
	}
	delete(p.declared, old.Path)
	p.declared[altered.Path] = altered
	return nil
}

func (p *pass) drop(s *sql.Drop) error {
	switch s.Kind {
	case sql.Catalog:
		return p.dropCatalog(s)
	case sql.Database:
		return p.dropDatabase(s)
	}
	path, kind := p.planner().Path(s.Name), strings.ToLower(string(s.Kind))
	if !s.Temporary && p.temporary[path] != nil {
		return diag.Errorf(s.Name.Span, "a temporary object is named %s", s.Name).Hintf("drop it first, with DROP TEMPORARY")
	}
	objects, existing, err := p.objectsFor(path, s.Temporary)
	if err != nil {
		return diag.At(s.Name.Span, err)
	}
	if !s.Temporary && objects[path] == nil && p.alreadyDone() {
		return nil
	}
	t, isTable := existing.(*plan.Table)
	switch {
	case existing == nil && s.IfExists:
		return nil
	case existing != nil && !isTable && s.Kind == sql.Table:
		return diag.Errorf(s.Name.Span, "%s is a view, not a table", s.Name).Hintf("use DROP VIEW")
	case existing == nil || isTable != (s.Kind == sql.Table) || isTable && isRejects(t):
		return diag.Errorf(s.Name.Span, "there is no %s %s to drop", kind, s.Name).Suggest(path.Name, p.Names(path.Catalog, path.Database))
	case objects[path] == nil:
		return p.dropStored(path)
	}
	delete(objects, path)
	return nil
}

func (p *pass) set(s *sql.Set) error {
	if s.Option == nil {
		var rows [][]any
		for _, key := range slices.Sorted(maps.Keys(p.values)) {
			rows = append(rows, []any{key, diag.HideSecret(key, p.values[key])})
		}
		return p.printRows([]string{"key", "value"}, rows)
	}
	values := maps.Clone(p.values)
	values[s.Option.Key] = s.Option.Value
	return diag.At(s.Option.Span, p.setValues(values))
}

// reset goes back to the settings that the session began with.
func (p *pass) reset(s *sql.Reset) error {
	if s.Option == nil {
		return p.setValues(p.config.Settings)
	}
	values := maps.Clone(p.values)
	delete(values, s.Option.Key)
	if initial, ok := p.config.Settings[s.Option.Key]; ok {
		values[s.Option.Key] = initial
	}
	return p.setValues(values)
}

var errExists = errors.New("already exists")

// ignoreIf returns err, unless it is target and ignore is set.
func ignoreIf(ignore bool, err, target error) error {
	if ignore {
		_, err = exists(err, target)
	}
	return err
}
