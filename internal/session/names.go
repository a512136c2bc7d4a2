package session

import (
	"context"
	"maps"
	"slices"

	"github.com/frazil-dev/frazil/internal/aggregate"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
)

// FunctionNames returns the sorted names of the scalar and aggregate functions.
func FunctionNames() []string {
	names := slices.AppendSeq(fn.Names(), maps.Keys(aggregate.Functions))
	slices.Sort(names)
	return slices.Compact(names)
}

// NamesUnder returns the tables, views, databases and catalogs that may follow the given parts of
// a qualified name. It serves completion, so it leaves out what it cannot reach.
func (s *Session) NamesUnder(ctx context.Context, qualifier ...string) []string {
	p := &pass{Session: s, scope: &s.scope, ctx: ctx}
	switch len(qualifier) {
	case 0:
		databases, _ := p.databases(p.catalog)
		return slices.Concat(p.Names(p.catalog, p.database), databases, slices.Collect(maps.Keys(p.catalogs)))
	case 1:
		databases, _ := p.databases(qualifier[0])
		return append(p.Names(p.catalog, qualifier[0]), databases...)
	default:
		return p.Names(qualifier[0], qualifier[1])
	}
}

// ColumnsOf returns the columns of a table or view, or nothing if there is none of that name.
func (s *Session) ColumnsOf(ctx context.Context, name sql.Name) (names []string) {
	object, err := (&pass{Session: s, scope: &s.scope, ctx: ctx}).planner().Object(name)
	if err != nil {
		return nil
	}
	for _, column := range asTable(object).Columns {
		names = append(names, column.Name)
	}
	return names
}

// asTable returns a table as it is, and a view as a table with its columns.
func asTable(object plan.Object) *plan.Table {
	if view, ok := object.(*plan.View); ok {
		return &plan.Table{Columns: columnsOf(view.Row)}
	}
	return object.(*plan.Table)
}
