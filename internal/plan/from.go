package plan

import (
	"cmp"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// A relation is a FROM clause, or a part of one.
type relation struct {
	node  Node
	scope scope
}

func (b *binder) from(t sql.TableExpr) (r relation, err error) {
	switch t := t.(type) {
	case *sql.TableRef:
		r, err = b.tableRef(t)
	case *sql.Derived:
		r, err = b.derived(t)
	case *sql.Unnest:
		r, err = b.unnest(relation{node: oneRow()}, t, false)
	case *sql.Join:
		r, err = b.join(t)
	case *sql.TableCall:
		r, err = b.tableCall(t)
	}
	if err == nil {
		_, err = b.meter.check(t.Pos(), r.node)
	}
	return r, err
}

// relationOf returns n with the columns of row, under an alias or else under name.
func relationOf(n Node, row types.Type, name []string, alias *sql.Alias) (r relation, err error) {
	if alias != nil {
		name = []string{alias.Name.Name}
		row, err = renamed(row, alias.Columns)
	}
	return relation{node: n, scope: scope{tables: []*scopeTable{newScopeTable(name, row, 0)}}}, err
}

func (b *binder) tableRef(t *sql.TableRef) (relation, error) {
	name := t.Name.Strings()
	n := b.names.common[name[0]]
	if n == nil || len(name) > 1 {
		object, err := b.object(t.Name)
		switch object := object.(type) {
		case *Table:
			n, err = b.scan(object, t)
		case *View:
			n, err = b.view(object, t.Name)
		}
		if err != nil {
			return relation{}, err
		}
		path := resolvePath(t.Name, b.names.catalog, b.names.database)
		name = []string{path.Catalog, path.Database, path.Name}
		if _, isTable := object.(*Table); !isTable && t.Hints != nil {
			return relation{}, hintOnQuery(t)
		}
	} else if t.Hints != nil {
		return relation{}, hintOnQuery(t)
	}
	if t.AsOf != nil {
		return relation{}, unsupported(t.Span, "FOR SYSTEM_TIME AS OF (time travel, or a temporal join on a primary key)")
	}
	return relationOf(n, n.Type(), name, t.Alias)
}

func hintOnQuery(t *sql.TableRef) error {
	return diag.Errorf(t.Hints[0].Span, "%s is not a table, and only a table takes hints", t.Name)
}

func (b *binder) view(v *View, name sql.Name) (Node, error) {
	n, seen := b.views[v.Path]
	if seen && n == nil {
		return nil, diag.Errorf(name.Span, "view %s is defined in terms of itself", name)
	}
	if seen {
		return n, nil
	}
	outer := b.names
	b.names, b.views[v.Path] = namespace{v.Catalog, v.Database, map[string]Node{}}, nil
	n, err := b.query(v.Query, false)
	if b.names = outer; err != nil {
		return nil, err
	}
	columns, p := newScopeTable(nil, uniqueNames(n.Type()), 0), &projection{}
	for i, source := range v.sources {
		found := columns.byName[source]
		if found == nil {
			return nil, diag.Errorf(name.Span, "the query of view %s no longer has a column %s", name, source).Hintf("create the view again")
		}
		p.add(v.Row.Fields[i].Name, expr.Column(name.Span, found[0], columns.fields[found[0]].Type))
	}
	if !p.row().Equal(n.Type()) || !isIdentity(p.exprs) {
		n = p.over(n, nil)
	}
	b.views[v.Path] = n
	return n, nil
}

func (b *binder) derived(t *sql.Derived) (relation, error) {
	if t.Lateral {
		return relation{}, unsupported(t.Span, "a LATERAL subquery")
	}
	n, err := b.query(t.Query, false)
	if err != nil {
		return relation{}, err
	}
	row := n.Type()
	if _, ok := t.Query.(*sql.Values); ok && len(row.Fields) == 1 && t.Alias != nil {
		row = types.RowOf(types.Field{Name: t.Alias.Name.Name, Type: row.Fields[0].Type})
	}
	return relationOf(n, row, nil, t.Alias)
}

func (b *binder) joinUnnest(left relation, j *sql.Join, u *sql.Unnest) (relation, error) {
	r, err := b.unnest(left, u, j.Kind == "LEFT")
	if err != nil {
		return r, err
	}
	filter, err := b.condition(r.scope.in("ON"), j.On)
	switch {
	case filter == nil:
	case j.Kind == "LEFT":
		err = unsupported(j.On.Pos(), "a LEFT JOIN to UNNEST on a condition other than TRUE")
	default:
		r.node = keep(j.Span, r.scope.row()).over(r.node, filter)
	}
	return r, err
}

// unnest adds to each row of input the elements of one of its collections. A ROW element gives a column for each field.
func (b *binder) unnest(input relation, u *sql.Unnest, left bool) (relation, error) {
	if len(u.Args) > 1 {
		return input, unsupported(u.Span, "UNNEST of several collections")
	}
	collection, err := b.scalar(input.scope.in("UNNEST"), u.Args[0])
	if err != nil {
		return input, err
	}
	if !collection.Type().IsCollection() {
		return input, diag.Errorf(u.Args[0].Pos(), "UNNEST needs an ARRAY, MAP or MULTISET, not %s", collection.Type().Nullable())
	}
	kept := input.scope.row()
	below := keep(u.Span, kept)
	below.add(cmp.Or(itemName(sql.SelectItem{Expr: u.Args[0]}), "collection"), collection)
	n := &Unnest{Input: below.over(input.node, nil), Left: left, Ordinality: u.Ordinality}

	columns, above := columnsOf(u.Span, n.Type())[len(kept.Fields):], keep(u.Span, kept)
	switch element := columns[0]; {
	case collection.Type().Kind == types.Map:
		above.add("KEY", columns[0])
		above.add("VALUE", columns[1])
	case element.Type().Kind == types.Row:
		for i, f := range element.Type().Fields {
			above.add(f.Name, expr.FieldAt(u.Span, element, i))
		}
	case u.Alias != nil:
		above.add(u.Alias.Name.Name, element)
	default:
		above.add(unnamed(0), element)
	}
	if u.Ordinality {
		above.add("ORDINALITY", columns[len(columns)-1])
	}
	r, err := relationOf(above.over(n, nil), types.RowOf(above.fields[len(kept.Fields):]...), nil, u.Alias)
	if err == nil {
		r.scope, err = input.scope.beside(r.scope, u.Span)
	}
	return r, err
}
