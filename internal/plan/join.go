package plan

import (
	"maps"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

func (b *binder) join(j *sql.Join) (relation, error) {
	left, err := b.from(j.Left)
	if err != nil {
		return left, err
	}
	if u, ok := j.Right.(*sql.Unnest); ok {
		if j.Natural || j.Using != nil || j.Kind == "RIGHT" || j.Kind == "FULL" {
			return left, unsupported(j.KindSpan, "this join to UNNEST").Hintf("use a comma, CROSS JOIN or LEFT JOIN ... ON TRUE")
		}
		return b.joinUnnest(left, j, u)
	}
	right, err := b.from(j.Right)
	if err != nil {
		return right, err
	}
	n := &Join{Span: j.KindSpan, Left: left.node, Right: right.node,
		Outer: [2]bool{j.Kind == "LEFT" || j.Kind == "FULL", j.Kind == "RIGHT" || j.Kind == "FULL"}}
	pairs, err := left.scope.beside(right.scope, j.Right.Pos())
	if err != nil {
		return left, err
	}
	r := relation{n, pairs.typedAs(n.Type())}
	if j.Natural || j.Using != nil {
		return b.joinUsing(j, n, r.scope, len(left.scope.tables))
	}
	n.Condition, err = b.condition(pairs.in("ON"), j.On)
	return r, err
}

// beside returns the scope of the columns of s followed by those of right.
func (s scope) beside(right scope, span diag.Span) (scope, error) {
	offset, tables := s.width(), slices.Clone(s.tables)
	for _, t := range right.tables {
		if t.name != nil && slices.ContainsFunc(s.tables, func(other *scopeTable) bool { return slices.Equal(other.name, t.name) }) {
			return s, diag.Errorf(span, "FROM has two tables named %s", t.shortName()).Hintf("rename one with AS")
		}
		moved := *t
		moved.offset += offset
		tables = append(tables, &moved)
	}
	return scope{tables: tables}, nil
}

// typedAs returns a copy of s whose columns have the types of row.
func (s scope) typedAs(row types.Type) scope {
	return scope{tables: mapped(s.tables, func(t *scopeTable) *scopeTable {
		copied := *t
		copied.fields, copied.merged = slices.Clone(t.fields), map[int]bool{}
		maps.Copy(copied.merged, t.merged)
		for i := range copied.fields {
			copied.fields[i].Type = row.Fields[t.offset+i].Type
		}
		return &copied
	})}
}

// joinUsing joins on the columns of one name, each of which then stands once, before the others.
// The first leftTables of s are the left input's.
func (b *binder) joinUsing(j *sql.Join, n *Join, s scope, leftTables int) (relation, error) {
	sides, names := [2]scope{{tables: s.tables[:leftTables]}, {tables: s.tables[leftTables:]}}, j.Using
	if j.Natural {
		right := newScopeTable(nil, sides[1].row(), 0).byName
		for _, name := range sides[0].row().FieldNames() {
			if right[name] != nil {
				delete(right, name)
				names = append(names, sql.Ident{At: sql.At{Span: j.KindSpan}, Name: name})
			}
		}
	}
	if err := distinct(names, "listed"); err != nil {
		return relation{}, err
	}
	common := &projection{}
	var equalities []*expr.Expr
	for _, name := range names {
		var both []*expr.Expr
		for _, side := range sides {
			column, err := side.resolve([]sql.Ident{name})
			if err != nil {
				return relation{}, err
			}
			if column.Kind() != expr.KindColumn {
				return relation{}, diag.Errorf(name.Span, "%s is a field of a ROW; join on it with ON", name.Name)
			}
			both = append(both, column)
			for _, t := range side.tables {
				t.merged[column.Index()-t.offset] = true
			}
		}
		equal, err := b.Call(name.Span, "=", both...)
		if err != nil {
			return relation{}, err
		}
		either, err := b.Call(name.Span, "COALESCE", both...)
		if err != nil {
			return relation{}, err
		}
		equalities = append(equalities, equal)
		common.add(name.Name, either)
	}
	n.Condition = conjunction(equalities)
	merged, err := scopeOf(common.row(), "").beside(s, j.Span)
	all := keep(j.Span, n.Type())
	common.exprs, common.fields = append(common.exprs, all.exprs...), append(common.fields, all.fields...)
	return relation{common.over(n, nil), merged}, err
}

// conjunction joins conditions with AND, and gives nil for none.
func conjunction(conditions []*expr.Expr) *expr.Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	all, err := expr.Builder{}.Call(conditions[0].Span(), "AND", conditions...)
	if err != nil {
		panic("plan: conditions cannot be joined: " + err.Error())
	}
	return all
}
