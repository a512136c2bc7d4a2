// Package plan turns parsed statements into table definitions and logical plans. It does no I/O.
//
// A Planner resolves names against a Catalog, and leaves the typing of operators and functions to
// package expr. What it returns for a query is correct but naive. Optimize then takes the plans
// of one job together, and makes them fit to run.
package plan

import (
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// A Planner binds statements under a session's settings.
type Planner struct {
	Catalog                         Catalog
	CurrentCatalog, CurrentDatabase string
	Exprs                           expr.Builder
	// Batch is set in batch mode, where a window needs no watermark.
	Batch bool
	// IsChangelog, if set, reports whether a table with these options has records that take rows away.
	IsChangelog func(Options) bool
	// RepeatedChanges is set if a changelog may have the same change more than once.
	RepeatedChanges bool
}

// Path completes a name with the current catalog and database.
func (p *Planner) Path(name sql.Name) Path {
	return resolvePath(name, p.CurrentCatalog, p.CurrentDatabase)
}

func resolvePath(name sql.Name, catalog, database string) Path {
	parts := append([]string{catalog, database}[:3-len(name.Parts)], name.Strings()...)
	return Path{parts[0], parts[1], parts[2]}
}

// Object returns the table or view that has a name, or an error that suggests another.
func (p *Planner) Object(name sql.Name) (Object, error) { return p.newBinder().object(name) }

// Table is Object for a name that must be a table's.
func (p *Planner) Table(name sql.Name) (*Table, error) {
	object, err := p.Object(name)
	if err != nil {
		return nil, err
	}
	t, ok := object.(*Table)
	if !ok {
		return nil, diag.Errorf(name.Span, "%s is a view, not a table", name)
	}
	return t, nil
}

// Query plans a query. The plan's Type has the names and types that Flink gives the result.
func (p *Planner) Query(q sql.Query) (Node, error) {
	n, err := p.newBinder().result(q, true)
	if err != nil {
		return nil, err
	}
	if _, repeats := firstRepeat(n.Type().FieldNames()); repeats {
		n = keep(q.Pos(), uniqueNames(n.Type())).over(n, nil)
	}
	return n, nil
}

// A binder plans one statement. It binds each view and common table once, and shares the result.
type binder struct {
	expr.Builder
	catalog Catalog
	names   namespace
	objects map[Path]Object
	views   map[Path]Node // nil while the view is being bound
	depth   int
	meter   meter

	batch, repeatedChanges bool
	isChangelog            func(Options) bool
}

// A namespace is what the name of a table means at some place. Each view has its own.
type namespace struct {
	catalog, database string
	common            map[string]Node
}

func (p *Planner) newBinder() *binder {
	return &binder{
		Builder: p.Exprs, catalog: p.Catalog, names: namespace{p.CurrentCatalog, p.CurrentDatabase, map[string]Node{}},
		objects: map[Path]Object{}, views: map[Path]Node{}, meter: meter{costs: map[Node]cost{}},
		batch: p.Batch, repeatedChanges: p.RepeatedChanges, isChangelog: p.IsChangelog,
	}
}

// metadataTables holds what follows the $ in the names of Iceberg's metadata tables.
var metadataTables = words(true, `history metadata_log_entries snapshots entries files data_files delete_files manifests
	partitions position_deletes refs all_data_files all_delete_files all_files all_entries all_manifests`)

func (b *binder) object(name sql.Name) (Object, error) {
	path := resolvePath(name, b.names.catalog, b.names.database)
	if object := b.objects[path]; object != nil {
		return object, nil
	}
	object, err := b.catalog.Lookup(path)
	if err != nil {
		return nil, diag.At(name.Span, err)
	}
	if _, suffix, _ := strings.Cut(path.Name, "$"); object == nil && metadataTables[suffix] {
		return nil, unsupported(name.Span, "the Iceberg metadata table $"+suffix)
	}
	if object == nil {
		candidates := append(sortedKeys(b.names.common), b.catalog.Names(path.Catalog, path.Database)...)
		return nil, diag.Errorf(name.Span, "there is no table or view %s in %s.%s", path.Name, path.Catalog, path.Database).
			Suggest(path.Name, candidates)
	}
	b.objects[path] = object
	return object, nil
}

// result binds a query whose columns are shown or stored, and so must each have a type.
func (b *binder) result(q sql.Query, ordered bool) (Node, error) {
	n, err := b.query(q, ordered)
	if err != nil {
		return nil, err
	}
	for i, f := range n.Type().Fields {
		if f.Type.Kind == types.Null {
			return nil, diag.Errorf(spanOfColumn(n, i, q), "column %s is a bare NULL, which has no type", f.Name).
				Hintf("write CAST(NULL AS type)")
		}
	}
	return n, nil
}

// spanOfColumn returns where column i of q, whose plan is n, is written, or else all of q.
func spanOfColumn(n Node, i int, q sql.Query) diag.Span {
	switch n := n.(type) {
	case *Calc:
		return n.Exprs[i].Span()
	case *Values:
		return n.Rows[0][i].Span()
	}
	return q.Pos()
}

func unsupported(span diag.Span, what string) *diag.Error {
	return diag.Errorf(span, "%s is not supported", what)
}
