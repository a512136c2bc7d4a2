package sql

import "github.com/frazil-dev/frazil/types"

// A Statement is a Query, or a *Set, *Reset, *CreateTable, *CreateView,
// *CreateCatalog, *CreateDatabase, *Drop, *AlterTable, *Use, *Show, *ShowCreate,
// *Describe, *Explain, *AlterView, *ShowJobs, *StopJob, *Insert or *StatementSet.
type Statement interface {
	Node
	statement()
}

// An ObjectKind is a kind of thing that has a name, as SQL spells it.
type ObjectKind string

// The kinds of object.
const (
	Table    ObjectKind = "TABLE"
	View     ObjectKind = "VIEW"
	Database ObjectKind = "DATABASE"
	Catalog  ObjectKind = "CATALOG"
)

// Set changes a setting. With a nil Option it lists them.
type Set struct {
	At
	Option *Option
}

// Reset restores the setting that Option.Key names. With a nil Option it restores all.
type Reset struct {
	At
	Option *Option
}

// CreateTable is CREATE TABLE. At most one of Like and As is set.
type CreateTable struct {
	At
	Name                   Name
	Temporary, IfNotExists bool
	Schema
	Comment      string
	Distribution *Distribution
	PartitionBy  []PartitionField
	Options      []Option
	Like         *Like
	As           Query
	Order        []Ident // with As, a list of bare names that reorders the query's columns
}

// A Schema is what the parentheses of CREATE TABLE hold.
type Schema struct {
	Columns    []ColumnDef
	PrimaryKey *PrimaryKey
	Watermark  *Watermark
}

// A ColumnDef defines a physical, computed or metadata column.
type ColumnDef struct {
	At
	Name     Ident
	Type     types.Type // unless Expr is set
	Expr     Expr       // of a computed column
	Metadata string     // the key of a metadata column
	Virtual  bool
	Comment  string
	First    bool   // in ALTER TABLE
	After    *Ident // in ALTER TABLE
}

// A PrimaryKey is a PRIMARY KEY on a column or on the table.
type PrimaryKey struct {
	At
	Name    string // after CONSTRAINT
	Columns []Ident
}

// A Watermark is WATERMARK FOR Column AS Expr.
type Watermark struct {
	At
	Column Ident
	Expr   Expr
}

// A Distribution is a DISTRIBUTED clause.
type Distribution struct {
	At
	Kind    string // HASH, RANGE or empty
	Columns []Ident
	Buckets int // 0 if not given
}

// A PartitionField is one entry of PARTITIONED BY.
type PartitionField struct {
	At
	Transform string // identity, year, month, day, hour, bucket or truncate
	Arg       int    // the count of bucket, the width of truncate
	Column    Ident
}

// Like is the LIKE clause of CREATE TABLE.
type Like struct {
	At
	Table   Name
	Options []LikeOption
}

// A LikeOption says how one part of the other table is taken over.
type LikeOption struct {
	At
	Strategy string // INCLUDING, EXCLUDING or OVERWRITING
	Feature  string // ALL, CONSTRAINTS, DISTRIBUTION, GENERATED, METADATA, OPTIONS, PARTITIONS or WATERMARKS
}

// CreateView is CREATE VIEW.
type CreateView struct {
	At
	Name                   Name
	Temporary, IfNotExists bool
	Columns                []Ident
	Comment                string
	Query                  Query
}

// CreateCatalog is CREATE CATALOG.
type CreateCatalog struct {
	At
	Name        Ident
	IfNotExists bool
	Comment     string
	Options     []Option
}

// CreateDatabase is CREATE DATABASE.
type CreateDatabase struct {
	At
	Name        Name
	IfNotExists bool
	Comment     string
	Options     []Option
}

// Drop is DROP TABLE, VIEW, DATABASE or CATALOG.
type Drop struct {
	At
	Kind                         ObjectKind
	Name                         Name
	Temporary, IfExists, Cascade bool
}

// AlterTable is ALTER TABLE. It sets the fields of one kind of change.
type AlterTable struct {
	At
	Name     Name
	IfExists bool

	Add, Modify     *Schema
	AddDistribution *Distribution
	SetDistribution *Distribution

	DropColumns      []Ident
	DropConstraint   *Ident
	DropPrimaryKey   bool
	DropWatermark    bool
	DropDistribution bool

	RenameColumn, To *Ident
	RenameTo         *Name

	Set   []Option
	Reset []Option // keys alone
}

// Use is USE CATALOG, or USE of a database.
type Use struct {
	At
	Kind ObjectKind
	Name Name
}

// Show lists names.
type Show struct {
	At
	What   string // CATALOGS, DATABASES, TABLES, VIEWS, COLUMNS, FUNCTIONS, CURRENT CATALOG or CURRENT DATABASE
	In     *Name  // after FROM or IN
	Filter *ShowFilter
}

// A ShowFilter is the [NOT] LIKE or ILIKE clause of SHOW.
type ShowFilter struct {
	Pattern         string
	Not, IgnoreCase bool
}

// ShowCreate is SHOW CREATE TABLE, VIEW or CATALOG.
type ShowCreate struct {
	At
	Kind ObjectKind
	Name Name
}

// Describe is DESCRIBE. Kind is Table for a view too.
type Describe struct {
	At
	Kind     ObjectKind
	Name     Name
	Extended bool
}

// Explain is EXPLAIN of a Query, an *Insert, a *StatementSet or a *CreateTable with a query.
type Explain struct {
	At
	Statement Statement
}

// Insert is INSERT INTO or INSERT OVERWRITE.
type Insert struct {
	At
	Table     Name
	Overwrite bool
	Hints     []Hint
	Partition []PartitionValue
	Columns   []Ident
	Query     Query
}

// A PartitionValue is one entry of the PARTITION clause of INSERT.
type PartitionValue struct {
	Column Ident
	Value  Expr
}

// A StatementSet is INSERTs that run as one job, in either syntax.
type StatementSet struct {
	At
	Inserts []*Insert
}

func (*Select) statement()         {}
func (*Values) statement()         {}
func (*SetOp) statement()          {}
func (*With) statement()           {}
func (*Ordered) statement()        {}
func (*Set) statement()            {}
func (*Reset) statement()          {}
func (*CreateTable) statement()    {}
func (*CreateView) statement()     {}
func (*CreateCatalog) statement()  {}
func (*CreateDatabase) statement() {}
func (*Drop) statement()           {}
func (*AlterTable) statement()     {}
func (*Use) statement()            {}
func (*Show) statement()           {}
func (*ShowCreate) statement()     {}
func (*Describe) statement()       {}
func (*Explain) statement()        {}
func (*Insert) statement()         {}
func (*StatementSet) statement()   {}
