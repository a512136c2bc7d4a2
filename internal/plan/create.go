package plan

import (
	"cmp"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// maxRowtimePrecision is the most fractional digits that Flink allows in event time.
const maxRowtimePrecision = 3

// CreateTable returns the table that s defines and, for AS SELECT, the insert that fills it.
// It does not ask whether the name is free.
func (p *Planner) CreateTable(s *sql.CreateTable) (*Table, *Insert, error) {
	if err := distinct(mapped(s.Columns, func(c sql.ColumnDef) sql.Ident { return c.Name }), "defined"); err != nil {
		return nil, nil, err
	}
	t := &Table{Path: p.Path(s.Name), Span: s.Name.Span, Temporary: s.Temporary, Comment: s.Comment, Columns: mapped(s.Columns, columnOf)}
	for i := range t.Columns {
		if column := &t.Columns[i].Type; column.Kind == types.Time && !p.Exprs.Strict {
			column.Precision = 0 // the only one that Flink has
		}
	}
	var (
		query Node
		err   error
	)
	switch {
	case s.Like != nil:
		err = p.inherit(t, s)
	case s.As != nil:
		if query, err = p.Query(s.As); err == nil {
			err = t.addResultColumns(query.Type(), s.Order)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	if len(t.Columns) == 0 {
		return nil, nil, diag.Errorf(s.Name.Span, "table %s has no columns", t.Path.Name).
			Hintf("list them in parentheses, or use LIKE or AS SELECT")
	}
	t.Options = t.Options.With(s.Options...)
	if err := cmp.Or(t.setDistribution(s.Distribution), t.setPartitions(s.PartitionBy), p.constrain(t, &s.Schema)); err != nil {
		return nil, nil, err
	}
	if query == nil {
		return t, nil, nil
	}
	insert, err := p.newBinder().insert(t, query, &sql.Insert{
		At: s.At, Table: s.Name, Query: s.As,
		Columns: mapped(query.Type().FieldNames(), func(name string) sql.Ident { return sql.Ident{At: s.Name.At, Name: name} }),
	})
	return t, insert, err
}

func columnOf(c sql.ColumnDef) Column {
	return Column{Name: c.Name.Name, Span: c.Name.Span, Type: c.Type, Comment: c.Comment, Expr: c.Expr, Metadata: c.Metadata, Virtual: c.Virtual}
}

// distinct fails if a column is in ids twice.
func distinct(ids []sql.Ident, verb string) error {
	seen := map[string]bool{}
	for _, id := range ids {
		if seen[id.Name] {
			return diag.Errorf(id.Span, "column %s is %s twice", id.Name, verb)
		}
		seen[id.Name] = true
	}
	return nil
}

// addResultColumns puts the columns of a query after those that only t has. Where both have one, t's type wins.
func (t *Table) addResultColumns(result types.Type, order []sql.Ident) error {
	if len(result.Fields) > sql.MaxColumns {
		return diag.Errorf(t.Span, "the table has more than the limit of %d columns", sql.MaxColumns)
	}
	var columns []Column
	for _, f := range result.Fields {
		c := Column{Name: f.Name, Span: t.Span, Type: f.Type}
		if i := t.columnIndex(f.Name); i >= 0 {
			c = t.Columns[i]
			t.Columns = slices.Delete(t.Columns, i, i+1)
		}
		columns = append(columns, c)
	}
	if t.Columns = append(t.Columns, columns...); order == nil {
		return nil
	}
	if len(order) != len(columns) {
		return diag.Errorf(order[0].Span, "this list has %s, but the query has %d", count(len(order), "column"), len(columns))
	}
	indexes, err := t.physicalColumns(order, "this list")
	t.Columns = mapped(indexes, func(i int) Column { return columns[i] })
	return err
}

// inherit puts under t what the LIKE clause takes from the other table.
func (p *Planner) inherit(t *Table, s *sql.CreateTable) error {
	base, err := p.Table(s.Like.Table)
	if err != nil {
		return err
	}
	strategies, err := likeStrategies(s.Like.Options)
	if err != nil {
		return err
	}
	excluded := func(feature string) bool { return strategies[feature] == "EXCLUDING" }
	// clash is the error, if any, for a part that both tables have.
	clash := func(feature string, at diag.Span, what string) error {
		if strategies[feature] != "INCLUDING" {
			return nil
		}
		return diag.Errorf(at, "table %s already has %s", base.Path.Name, what).Hintf("add (EXCLUDING %s) after LIKE %s", feature, s.Like.Table.Text())
	}

	own := t.Columns
	t.Columns = slices.DeleteFunc(slices.Clone(base.Columns), func(c Column) bool { return excluded(c.feature()) })
	for _, c := range own {
		i := t.columnIndex(c.Name)
		switch {
		case i < 0:
			t.Columns = append(t.Columns, c)
		case c.Physical() || c.feature() != t.Columns[i].feature():
			return diag.Errorf(c.Span, "table %s already has a column %s", base.Path.Name, c.Name)
		default:
			t.Columns[i], err = c, cmp.Or(err, clash(c.feature(), c.Span, "a column "+c.Name))
		}
	}
	if !excluded("WATERMARKS") && base.Watermark != nil {
		if t.Watermark = base.Watermark; s.Watermark != nil {
			err = cmp.Or(err, clash("WATERMARKS", s.Watermark.Span, "a watermark"))
		}
	}
	if !excluded("CONSTRAINTS") && base.PrimaryKey != nil {
		if t.PrimaryKey, t.Constraint = base.PrimaryKey, base.Constraint; s.PrimaryKey != nil {
			err = cmp.Or(err, clash("CONSTRAINTS", s.PrimaryKey.Span, "a primary key"))
		}
	}
	if !excluded("DISTRIBUTION") && base.Distribution != nil {
		if t.Distribution = base.Distribution; s.Distribution != nil {
			err = cmp.Or(err, clash("DISTRIBUTION", s.Distribution.Span, "a distribution"))
		}
	}
	if !excluded("PARTITIONS") && base.PartitionBy != nil {
		if t.PartitionBy = base.PartitionBy; s.PartitionBy != nil {
			err = cmp.Or(err, clash("PARTITIONS", s.PartitionBy[0].Span, "partitions"))
		}
	}
	if !excluded("OPTIONS") {
		t.Options = base.Options
		for _, o := range s.Options {
			if _, both := base.Options[o.Key]; both {
				err = cmp.Or(err, clash("OPTIONS", o.Span, "the option "+sql.QuoteString(o.Key)))
			}
		}
	}
	return err
}

// feature returns the word by which LIKE knows the kind of a column that is not physical.
func (c Column) feature() string {
	switch {
	case c.Expr != nil:
		return "GENERATED"
	case c.Metadata != "":
		return "METADATA"
	}
	return ""
}

func likeStrategies(options []sql.LikeOption) (map[string]string, error) {
	given := map[string]string{}
	for _, o := range options {
		if given[o.Feature] != "" {
			return nil, diag.Errorf(o.Span, "LIKE has two options for %s", o.Feature)
		}
		given[o.Feature] = o.Strategy
	}
	strategies := map[string]string{
		"OPTIONS": "OVERWRITING", "GENERATED": "INCLUDING", "METADATA": "INCLUDING", "WATERMARKS": "INCLUDING",
		"CONSTRAINTS": "INCLUDING", "DISTRIBUTION": "INCLUDING", "PARTITIONS": "INCLUDING",
	}
	for feature, usual := range strategies {
		strategies[feature] = cmp.Or(given[feature], given["ALL"], usual)
	}
	return strategies, nil
}

// physicalColumns returns the indexes of the columns that a clause lists.
func (t *Table) physicalColumns(ids []sql.Ident, clause string) ([]int, error) {
	var indexes []int
	for _, id := range ids {
		i, err := t.column(id)
		if err != nil {
			return nil, err
		}
		if !t.Columns[i].Physical() {
			return nil, diag.Errorf(id.Span, "%s cannot use %s, which is not a physical column", clause, id.Name)
		}
		indexes = append(indexes, i)
	}
	return indexes, distinct(ids, "listed")
}

func (t *Table) setDistribution(d *sql.Distribution) error {
	if d == nil {
		return nil
	}
	t.Distribution = &Distribution{d.Kind, sql.Names(d.Columns), d.Buckets}
	_, err := t.physicalColumns(d.Columns, "DISTRIBUTED BY")
	return err
}

func (t *Table) setPartitions(fields []sql.PartitionField) error {
	for _, f := range fields {
		if _, err := t.physicalColumns([]sql.Ident{f.Column}, "PARTITIONED BY"); err != nil {
			return err
		}
		partition := Partition{f.Transform, f.Arg, f.Column.Name}
		if slices.Contains(t.PartitionBy, partition) {
			return diag.Errorf(f.Span, "%s is listed twice", f.Text())
		}
		t.PartitionBy = append(t.PartitionBy, partition)
	}
	return nil
}

// constrain gives t the primary key and watermark that s declares, and resolves it.
func (p *Planner) constrain(t *Table, s *sql.Schema) error {
	if key := s.PrimaryKey; key != nil {
		if _, err := t.physicalColumns(key.Columns, "PRIMARY KEY"); err != nil {
			return err
		}
		t.PrimaryKey, t.Constraint = sql.Names(key.Columns), key.Name
	}
	w := s.Watermark
	if w == nil {
		return p.Resolve(t)
	}
	i, err := t.column(w.Column)
	if err != nil {
		return err
	}
	t.Watermark = &Watermark{w.Column.Name, w.Expr}
	if err := p.Resolve(t); err != nil {
		return err
	}
	// Only a new watermark is held to this, since Iceberg gives every timestamp back with six digits.
	if c := t.Columns[i]; c.Type.Precision > maxRowtimePrecision {
		return diag.Errorf(w.Column.Span, "event time has at most %d fractional digits, but %s is %s", maxRowtimePrecision, c.Name, c.Type).
			Hintf("make it %s", types.Sized(c.Type.Kind, maxRowtimePrecision))
	}
	return nil
}

// Resolve checks the columns and watermark of t, sets the types of its computed columns, and makes
// its primary key NOT NULL. The tables that CreateTable and AlterTable return are resolved.
func (p *Planner) Resolve(t *Table) error {
	readers := map[string]string{}
	for i, c := range t.Columns {
		if slices.Contains(t.PrimaryKey, c.Name) {
			if !c.Physical() {
				return diag.Errorf(c.Span, "%s is in the primary key, and must be a physical column", c.Name)
			}
			t.Columns[i].Type.NotNull = true
		}
		if other := readers[c.Metadata]; c.Metadata != "" && other != "" {
			return diag.Errorf(c.Span, "columns %s and %s both read the metadata %s", other, c.Name, sql.QuoteString(c.Metadata)).
				Hintf("define the second as %s AS %s", c.Name, other)
		}
		readers[c.Metadata] = c.Name
	}
	bound, err := p.newBinder().tableColumns(t, t.declaredMetadata())
	if err != nil {
		return err
	}
	for i, f := range bound.columns.fields {
		t.Columns[i].Type = f.Type
	}
	return nil
}

// CreateView returns the view that s defines. It does not ask whether the name is free.
func (p *Planner) CreateView(s *sql.CreateView) (*View, error) {
	query, err := p.newBinder().result(s.Query, false)
	if err != nil {
		return nil, err
	}
	row, err := renamed(query.Type(), s.Columns)
	if err != nil {
		return nil, err
	}
	if name, ok := firstRepeat(row.FieldNames()); ok {
		return nil, diag.Errorf(s.Name.Span, "view %s would have two columns named %s", s.Name, name).Hintf("rename one with AS")
	}
	return &View{
		Path: p.Path(s.Name), Temporary: s.Temporary, Comment: s.Comment, Row: row, Query: s.Query,
		Catalog: p.CurrentCatalog, Database: p.CurrentDatabase, sources: uniqueNames(query.Type()).FieldNames(),
	}, nil
}

func firstRepeat(names []string) (string, bool) {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return name, true
		}
		seen[name] = true
	}
	return "", false
}
