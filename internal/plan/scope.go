package plan

import (
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// A scope says what the names in an expression mean. It is a value: a clause changes its own copy.
type scope struct {
	tables []*scopeTable
	// results holds the select list in ORDER BY, where its names come before the tables'.
	results *scopeTable
	// group is set in the clauses after GROUP BY, whose input is the groups.
	group *grouping
	// clause names the place, for errors.
	clause string
}

// A scopeTable is a run of the input's columns.
type scopeTable struct {
	name   []string // an alias, a full path, or nothing
	fields []types.Field
	offset int
	byName map[string][]int
	// merged marks the columns that USING has replaced, which only their table's name still reaches.
	merged map[int]bool
}

func newScopeTable(name []string, row types.Type, offset int) *scopeTable {
	t := &scopeTable{name, row.Fields, offset, make(map[string][]int, len(row.Fields)), nil}
	for i, f := range row.Fields {
		t.byName[f.Name] = append(t.byName[f.Name], i)
	}
	return t
}

func scopeOf(row types.Type, clause string) scope {
	return scope{tables: []*scopeTable{newScopeTable(nil, row, 0)}, clause: clause}
}

func (s scope) in(clause string) scope {
	s.clause = clause
	return s
}

// row returns the columns of all the tables.
func (s scope) row() types.Type {
	return concat(mapped(s.tables, func(t *scopeTable) []types.Field { return t.fields })...)
}

// width counts the columns of all the tables.
func (s scope) width() (n int) {
	for _, t := range s.tables {
		n += len(t.fields)
	}
	return n
}

// named returns the tables whose names end in qualifier.
func (s scope) named(qualifier []sql.Ident) (tables []*scopeTable) {
	for _, t := range s.tables {
		if extra := len(t.name) - len(qualifier); extra >= 0 && slices.Equal(t.name[extra:], sql.Names(qualifier)) {
			tables = append(tables, t)
		}
	}
	return tables
}

// A match is a column, or a field inside one, that has the name that was sought.
type match struct {
	table *scopeTable
	path  []int
	typ   types.Type
}

// find returns the columns of tables that have a name. If none has, then as
// in Flink it returns the least deeply nested ROW fields that do.
func find(tables []*scopeTable, name string) (found []match) {
	for _, t := range tables {
		for _, i := range t.byName[name] {
			found = append(found, match{table: t, path: []int{i}})
		}
	}
	level := mapped(tables, func(t *scopeTable) match { return match{table: t, typ: types.RowOf(t.fields...)} })
	for len(found) == 0 && len(level) > 0 {
		var next []match
		for _, m := range level {
			for i, f := range m.typ.Fields {
				if f.Name == name {
					found = append(found, match{m.table, append(slices.Clip(m.path), i), f.Type})
				} else if f.Type.Kind == types.Row {
					next = append(next, match{m.table, append(slices.Clip(m.path), i), f.Type})
				}
			}
		}
		level = next
	}
	return found
}

// resolve reads parts as a column, perhaps after its table and perhaps followed by fields.
func (s scope) resolve(parts []sql.Ident) (*expr.Expr, error) {
	found, rest, err := s.match(parts)
	if err != nil {
		return nil, err
	}
	last := parts[len(parts)-len(rest)-1]
	span := parts[0].Span.To(last.Span)
	if len(found) > 1 {
		return nil, ambiguous(span, last.Name, found)
	}
	e := found[0].table.column(span, found[0].path[0])
	for _, i := range found[0].path[1:] {
		e = expr.FieldAt(span, e, i)
	}
	for _, field := range rest {
		if e, err = expr.Field(span.To(field.Span), e, field.Name); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// match returns the columns that the first of parts may name, and the parts after those.
func (s scope) match(parts []sql.Ident) (found []match, rest []sql.Ident, err error) {
	for n := min(len(parts)-1, 3); n > 0; n-- {
		if tables := s.named(parts[:n]); tables != nil {
			if found = find(tables, parts[n].Name); found != nil {
				return found, parts[n+1:], nil
			}
			err = noColumn(tables, parts[n], false)
		}
	}
	first := parts[0]
	if s.results != nil && s.results.byName[first.Name] != nil {
		found = find([]*scopeTable{s.results}, first.Name)
	} else {
		found = slices.DeleteFunc(find(s.tables, first.Name), func(m match) bool { return m.table.merged[m.path[0]] })
	}
	switch {
	case len(found) > 0:
		return found, parts[1:], nil
	case err != nil:
		return nil, nil, err
	}
	return nil, nil, noColumn(s.tables, first, len(parts) > 1)
}

func (t *scopeTable) column(span diag.Span, i int) *expr.Expr {
	return expr.Column(span, t.offset+i, t.fields[i].Type)
}

// expand adds to p the columns that a * stands for.
func (s scope) expand(star *sql.Star, p *projection) error {
	tables := s.named(star.Qualifier)
	if tables == nil && star.Qualifier == nil {
		return diag.Errorf(star.Span, "SELECT * needs a FROM clause")
	}
	if tables == nil {
		return s.expandRow(star, p)
	}
	for _, t := range tables {
		for i, f := range t.fields {
			if t.merged[i] && star.Qualifier == nil {
				continue
			}
			if len(t.byName[f.Name]) > 1 {
				return ambiguous(star.Span, f.Name, find([]*scopeTable{t}, f.Name))
			}
			p.add(f.Name, t.column(star.Span, i))
		}
	}
	return nil
}

func (s scope) expandRow(star *sql.Star, p *projection) error {
	last := star.Qualifier[len(star.Qualifier)-1]
	if len(star.Qualifier) == 1 && find(s.tables, last.Name) == nil {
		return noColumn(s.tables, last, true)
	}
	row, err := s.resolve(star.Qualifier)
	if err != nil {
		return err
	}
	if row.Type().Kind != types.Row {
		return diag.Errorf(star.Span, "%s is %s, and only a table or a ROW can take .*", last.Name, row.Type().Nullable())
	}
	for i, f := range row.Type().Fields {
		p.add(f.Name, expr.FieldAt(star.Span, row, i))
	}
	return nil
}

func (t *scopeTable) shortName() string {
	if len(t.name) == 0 {
		return ""
	}
	return t.name[len(t.name)-1]
}

// noColumn is the error for a name that none of tables has. With orTable, it may have meant a table.
func noColumn(tables []*scopeTable, id sql.Ident, orTable bool) error {
	var candidates []string
	for _, t := range tables {
		if candidates = append(candidates, types.RowOf(t.fields...).FieldNames()...); orTable && t.name != nil {
			candidates = append(candidates, t.shortName())
		}
	}
	var err *diag.Error
	switch {
	case orTable:
		err = diag.Errorf(id.Span, "there is no table or column %s here", id.Name)
	case len(tables) == 1 && tables[0].name != nil:
		err = diag.Errorf(id.Span, "table %s has no column %s", tables[0].shortName(), id.Name)
	default:
		err = diag.Errorf(id.Span, "there is no column %s here", id.Name)
	}
	return err.Suggest(id.Name, candidates)
}

func ambiguous(span diag.Span, name string, found []match) error {
	err := diag.Errorf(span, "column %s is ambiguous", name)
	switch a, b := found[0].table.shortName(), found[1].table.shortName(); {
	case len(found[0].path) > 1:
		return err.Hintf("several ROW columns have such a field; write the column's name before it")
	case a != b && a != "" && b != "":
		return err.Hintf("write %s.%s or %s.%s", a, name, b, name)
	}
	return err.Hintf("two columns have this name; rename one with AS")
}
