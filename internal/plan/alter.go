package plan

import (
	"cmp"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/sql"
)

// AlterTable returns a copy of old with the change that s asks for. After RENAME TO it has a new Path.
func (p *Planner) AlterTable(old *Table, s *sql.AlterTable) (*Table, error) {
	t := old.clone()
	has := func(what string, does, must bool) error {
		switch {
		case does == must:
			return nil
		case does:
			return diag.Errorf(s.Name.Span, "table %s already has a %s", t.Path.Name, what).Hintf("change it with MODIFY")
		}
		return diag.Errorf(s.Name.Span, "table %s has no %s", t.Path.Name, what)
	}
	var err error
	declared := cmp.Or(s.Add, s.Modify, &sql.Schema{})
	switch {
	case s.Add != nil, s.Modify != nil:
		err = t.placeColumns(declared.Columns, s.Add != nil)
		if declared.PrimaryKey != nil {
			err = cmp.Or(err, has("primary key", len(t.PrimaryKey) > 0, s.Modify != nil))
		}
		if declared.Watermark != nil {
			err = cmp.Or(err, has("watermark", t.Watermark != nil, s.Modify != nil))
		}
	case s.AddDistribution != nil, s.SetDistribution != nil:
		err = cmp.Or(has("distribution", old.Distribution != nil, s.SetDistribution != nil),
			t.setDistribution(cmp.Or(s.AddDistribution, s.SetDistribution)))
	case s.DropColumns != nil:
		err = t.dropColumns(s.DropColumns)
	case s.DropConstraint != nil && (len(t.PrimaryKey) == 0 || s.DropConstraint.Name != t.constraintName()):
		err = diag.Errorf(s.DropConstraint.Span, "table %s has no constraint %s", t.Path.Name, s.DropConstraint.Name)
	case s.DropConstraint != nil, s.DropPrimaryKey:
		err = has("primary key", len(t.PrimaryKey) > 0, true)
		t.PrimaryKey, t.Constraint = nil, ""
	case s.DropWatermark:
		err = has("watermark", t.Watermark != nil, true)
		t.Watermark = nil
	case s.DropDistribution:
		err = has("distribution", t.Distribution != nil, true)
		t.Distribution = nil
	case s.RenameColumn != nil:
		err = t.renameColumn(*s.RenameColumn, *s.To)
	case s.RenameTo != nil:
		to := resolvePath(*s.RenameTo, t.Path.Catalog, t.Path.Database)
		if t.Path.Name = to.Name; t.Path != to {
			err = diag.Errorf(s.RenameTo.Span, "RENAME TO cannot move a table to another database")
		}
	}
	t.Options = t.Options.With(s.Set...)
	for _, o := range s.Reset {
		if o.Key == "connector" {
			return nil, diag.Errorf(o.Span, "the option 'connector' cannot be reset")
		}
		delete(t.Options, o.Key)
	}
	if err == nil {
		err = p.constrain(t, declared)
	}
	if err != nil {
		return nil, diag.At(s.Name.Span, err)
	}
	return t, nil
}

// placeColumns adds columns, or else replaces those of the same names.
func (t *Table) placeColumns(defs []sql.ColumnDef, add bool) error {
	for _, def := range defs {
		c, at := columnOf(def), len(t.Columns)
		if add && t.columnIndex(c.Name) >= 0 {
			return diag.Errorf(c.Span, "table %s already has a column %s", t.Path.Name, c.Name)
		}
		if !add {
			i, err := t.column(def.Name)
			if err != nil {
				return err
			}
			if clause := t.layoutUsing(c.Name); clause != "" && !c.Physical() {
				return diag.Errorf(c.Span, "%s must stay a physical column, because %s uses it", c.Name, clause)
			}
			c.Comment = cmp.Or(c.Comment, t.Columns[i].Comment)
			at, t.Columns = i, slices.Delete(t.Columns, i, i+1)
		}
		if def.First {
			at = 0
		} else if def.After != nil {
			after, err := t.column(*def.After)
			if err != nil {
				return err
			}
			at = after + 1
		}
		t.Columns = slices.Insert(t.Columns, at, c)
	}
	return distinct(mapped(defs, func(c sql.ColumnDef) sql.Ident { return c.Name }), "listed")
}

func (t *Table) dropColumns(ids []sql.Ident) error {
	for _, id := range ids {
		i, err := t.column(id)
		if err != nil {
			return err
		}
		t.Columns = slices.Delete(t.Columns, i, i+1)
	}
	for _, id := range ids {
		user := t.userOf(id.Name)
		if slices.Contains(t.PrimaryKey, id.Name) {
			user = "the primary key"
		}
		if user != "" {
			return diag.Errorf(id.Span, "cannot drop %s, because %s uses it", id.Name, user)
		}
	}
	if len(t.Columns) == 0 {
		return diag.Errorf(ids[0].Span, "a table needs at least one column")
	}
	return nil
}

func (t *Table) renameColumn(from, to sql.Ident) error {
	i, err := t.column(from)
	if err != nil {
		return err
	}
	if t.columnIndex(to.Name) >= 0 {
		return diag.Errorf(to.Span, "table %s already has a column %s", t.Path.Name, to.Name)
	}
	if user := t.userOf(from.Name); user != "" {
		return diag.Errorf(from.Span, "cannot rename %s, because %s uses it", from.Name, user)
	}
	t.Columns[i].Name, t.Columns[i].Span = to.Name, to.Span
	if k := slices.Index(t.PrimaryKey, from.Name); k >= 0 {
		t.PrimaryKey[k] = to.Name
	}
	return nil
}

// userOf names a part of t, other than its primary key, that uses a column. It returns "" if none does.
func (t *Table) userOf(column string) string {
	if w := t.Watermark; w != nil && (w.Column == column || mentions(w.Expr, column)) {
		return "the watermark"
	}
	for _, c := range t.Columns {
		if c.Expr != nil && mentions(c.Expr, column) {
			return "the computed column " + c.Name
		}
	}
	return t.layoutUsing(column)
}

func (t *Table) layoutUsing(column string) string {
	switch {
	case slices.ContainsFunc(t.PartitionBy, func(p Partition) bool { return p.Column == column }):
		return "PARTITIONED BY"
	case t.Distribution != nil && slices.Contains(t.Distribution.Columns, column):
		return "DISTRIBUTED BY"
	}
	return ""
}

func mentions(e sql.Expr, column string) bool {
	if name, ok := e.(*sql.Name); ok {
		return name.Parts[0].Name == column
	}
	return slices.ContainsFunc(sql.Operands(e), func(e sql.Expr) bool { return mentions(e, column) })
}
