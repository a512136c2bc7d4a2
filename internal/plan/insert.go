package plan

import (
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/sql"
)

// Insert plans an INSERT.
func (p *Planner) Insert(s *sql.Insert) (*Insert, error) {
	t, err := p.Table(s.Table)
	if err != nil {
		return nil, err
	}
	b := p.newBinder()
	query, err := b.query(s.Query, true)
	if err != nil {
		return nil, err
	}
	return b.insert(t, query, s)
}

// insert fits query, the plan of s.Query, to the physical columns of t.
func (b *binder) insert(t *Table, query Node, s *sql.Insert) (*Insert, error) {
	options, err := hintedOptions(t, s.Hints)
	if err != nil {
		return nil, err
	}
	static, err := b.staticPartition(t, s.Partition)
	if err != nil {
		return nil, err
	}
	targets, err := insertTargets(t, s, static)
	if err != nil {
		return nil, err
	}
	given := query.Type()
	if len(targets) != len(given.Fields) {
		return nil, diag.Errorf(s.Table.Span, "the query gives %s, but INSERT INTO %s needs %d", count(len(given.Fields), "column"), t.Path.Name, len(targets)).
			Hintf("it needs %s; the query gives %s", abridged(mapped(targets, func(c Column) string { return c.Name })), abridged(given.FieldNames()))
	}
	values := map[string]*expr.Expr{}
	for i, c := range targets {
		span, f := spanOfColumn(query, i, s.Query), given.Fields[i]
		if !fn.CanAssign(f.Type, c.Type) {
			err := diag.Errorf(span, "column %s of table %s is %s, but the query gives %s", c.Name, t.Path.Name, c.Type.Nullable(), f.Type.Nullable())
			if f.Name != c.Name && t.columnIndex(f.Name) >= 0 || !fn.CanCast(f.Type, c.Type) {
				return nil, err.Hintf("columns are matched by position, not by name")
			}
			return nil, err.Hintf("write CAST(... AS %s)", c.Type.Nullable())
		}
		if values[c.Name], err = b.Assign(expr.Column(span, i, f.Type), c.Type); err != nil {
			return nil, err
		}
	}
	p := &projection{}
	for _, f := range t.Row().Fields {
		switch {
		case values[f.Name] != nil:
			p.add(f.Name, values[f.Name])
		case static[f.Name] != nil:
			p.add(f.Name, static[f.Name])
		case f.Type.NotNull:
			return nil, diag.Errorf(s.Table.Span, "column %s of table %s is NOT NULL, but the column list leaves it out", f.Name, t.Path.Name)
		default:
			p.add(f.Name, expr.Null(s.Table.Span, f.Type))
		}
	}
	return &Insert{Span: s.Table.Span, Input: p.over(query, nil), Table: t, Options: options, Overwrite: s.Overwrite, Partition: static}, nil
}

// insertTargets returns the columns that the query fills, in its order.
func insertTargets(t *Table, s *sql.Insert, static map[string]*expr.Expr) ([]Column, error) {
	if s.Columns == nil {
		var targets []Column
		for _, c := range t.Columns {
			switch {
			case c.Metadata != "" && !c.Virtual:
				return nil, unsupported(s.Table.Span, "writing the metadata column "+c.Name).Hintf("declare it VIRTUAL, or list the other columns after the table's name")
			case c.Physical() && static[c.Name] == nil:
				targets = append(targets, c)
			}
		}
		return targets, nil
	}
	for _, id := range s.Columns {
		if static[id.Name] != nil {
			return nil, diag.Errorf(id.Span, "column %s already has a value in the PARTITION clause", id.Name)
		}
	}
	indexes, err := t.physicalColumns(s.Columns, "INSERT")
	return mapped(indexes, func(i int) Column { return t.Columns[i] }), err
}

func (b *binder) staticPartition(t *Table, values []sql.PartitionValue) (map[string]*expr.Expr, error) {
	indexes, err := t.physicalColumns(mapped(values, func(v sql.PartitionValue) sql.Ident { return v.Column }), "PARTITION")
	if err != nil || values == nil {
		return nil, err
	}
	static := map[string]*expr.Expr{}
	for i, v := range values {
		c := t.Columns[indexes[i]]
		if !slices.Contains(t.PartitionBy, Partition{Transform: "identity", Column: c.Name}) {
			return nil, diag.Errorf(v.Column.Span, "table %s is not partitioned by the column %s", t.Path.Name, c.Name)
		}
		e, err := b.scalar(scope{clause: "PARTITION"}, v.Value)
		if err == nil {
			e, err = b.Cast(v.Value.Pos(), e, c.Type)
		}
		if err != nil {
			return nil, err
		}
		if e.Kind() != expr.KindLiteral {
			return nil, diag.Errorf(v.Value.Pos(), "%s is not a constant of type %s", v.Value.Text(), c.Type.Nullable())
		}
		static[c.Name] = e
	}
	return static, nil
}

// abridged lists the first few names.
func abridged(names []string) string {
	const most = 12
	if len(names) > most {
		names = append(names[:most:most], "...")
	}
	return "(" + strings.Join(names, ", ") + ")"
}
