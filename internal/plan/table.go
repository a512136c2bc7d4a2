package plan

import (
	"maps"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// A Path is the full name of a table or view.
type Path struct{ Catalog, Database, Name string }

func (p Path) String() string { return p.Catalog + "." + p.Database + "." + p.Name }

// Quoted spells the path as SQL.
func (p Path) Quoted() string {
	return types.QuoteName(p.Catalog) + "." + types.QuoteName(p.Database) + "." + types.QuoteName(p.Name)
}

// An Object is a *Table or a *View. The planner never changes one that it is given.
type Object interface {
	// DDL returns the statement that creates the object.
	DDL() string
}

// A Catalog answers the planner's questions about names.
type Catalog interface {
	// Lookup returns what has this name, or nil if nothing has.
	Lookup(Path) (Object, error)
	// Names lists the tables and views of a database, to suggest one.
	Names(catalog, database string) []string
	// Metadata lists the keys that METADATA columns of a table may read, with their types.
	Metadata(*Table) ([]types.Field, error)
}

// A Table is the definition of a table.
type Table struct {
	Path         Path
	Span         diag.Span // of its name in CREATE TABLE, if it came from a script
	Temporary    bool
	Comment      string
	Columns      []Column
	Watermark    *Watermark
	PrimaryKey   []string
	Constraint   string // the name of the primary key, if it was given one
	Distribution *Distribution
	PartitionBy  []Partition
	Options      Options
}

// A Column is physical, unless it has an Expr or a Metadata key.
type Column struct {
	Name     string
	Span     diag.Span  // of Name, if it came from a script
	Type     types.Type // for a computed column, Planner.Resolve works it out
	Comment  string
	Expr     sql.Expr // bound at each use; Expr.Text() parses back to it
	Metadata string
	Virtual  bool
}

// Physical reports whether the column is stored in the table's records.
func (c Column) Physical() bool { return c.Expr == nil && c.Metadata == "" }

// A Watermark names the event-time column, and says how far event time has got after a row.
type Watermark struct {
	Column string
	Expr   sql.Expr
}

// A Distribution is a DISTRIBUTED clause.
type Distribution struct {
	Kind    string // HASH, RANGE or empty
	Columns []string
	Buckets int // 0 if not given
}

// A Partition is one entry of PARTITIONED BY.
type Partition struct {
	Transform string // identity, year, month, day, hour, bucket or truncate
	Arg       int    // the count of bucket, the width of truncate
	Column    string
}

// Options are a table's options by key, each with the place of its key.
type Options map[string]sql.Option

// With returns o with more options. Of two with one key the later wins, as in Flink.
func (o Options) With(more ...sql.Option) Options {
	all := make(Options, len(o)+len(more))
	maps.Copy(all, o)
	for _, option := range more {
		all[option.Key] = option
	}
	return all
}

// Values returns the options without their places.
func (o Options) Values() map[string]string {
	values := make(map[string]string, len(o))
	for key, option := range o {
		values[key] = option.Value
	}
	return values
}

// Row returns the ROW type of the physical columns.
func (t *Table) Row() types.Type {
	var fields []types.Field
	for _, c := range t.Columns {
		if c.Physical() {
			fields = append(fields, types.Field{Name: c.Name, Type: c.Type, Comment: c.Comment})
		}
	}
	return types.RowOf(fields...)
}

func (t *Table) columnIndex(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
}

// column returns the index of the column that a statement names.
func (t *Table) column(id sql.Ident) (int, error) {
	if i := t.columnIndex(id.Name); i >= 0 {
		return i, nil
	}
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return 0, diag.Errorf(id.Span, "table %s has no column %s", t.Path.Name, id.Name).Suggest(id.Name, names)
}

// clone returns a copy whose columns, key and options may be changed.
func (t *Table) clone() *Table {
	c := *t
	c.Columns, c.PrimaryKey, c.Options = slices.Clone(t.Columns), slices.Clone(t.PrimaryKey), t.Options.With()
	return &c
}

// A View is the definition of a view.
type View struct {
	Path      Path
	Temporary bool
	Comment   string
	// Row holds the columns, with the types that they had when the view was created.
	Row   types.Type
	Query sql.Query
	// Catalog and Database were current when the view was created. Names in Query start from them.
	Catalog, Database string

	// sources names the column of Query behind each of Row, so that a * in Query does not grow with its table.
	sources []string
}
