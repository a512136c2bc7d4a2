package sql

import "github.com/frazil-dev/frazil/internal/diag"

// A Query is a *Select, *Values, *SetOp, *With or *Ordered. Each is also a Statement.
type Query interface {
	Statement
	query()
}

// A Select is one SELECT block. TABLE t is read as SELECT * FROM t. Clauses left out are nil.
type Select struct {
	At
	Hints    []Hint
	Distinct *At
	Items    []SelectItem
	From     TableExpr
	Where    Expr
	GroupBy  *GroupBy
	Having   Expr
	Windows  []NamedWindow
	Qualify  Expr
}

// A SelectItem is one entry of a select list. Alias may be nil.
type SelectItem struct {
	Expr  Expr
	Alias *Ident
}

// GroupBy is a GROUP BY clause. ROLLUP, CUBE and GROUPING SETS are calls of those names, and () is an empty ROW.
type GroupBy struct {
	At
	Keys []Expr
}

// A Window is what follows OVER. Base names a window of the WINDOW clause.
type Window struct {
	At
	Base        *Ident
	PartitionBy []Expr
	OrderBy     []SortKey
	Frame       *Frame
}

// A NamedWindow is an entry of the WINDOW clause.
type NamedWindow struct {
	Name   Ident
	Window *Window
}

// A Frame is the ROWS or RANGE clause of a window.
type Frame struct {
	Rows       bool
	Start, End Bound
}

// A Bound is one end of a Frame.
type Bound struct {
	Kind   string // PRECEDING, FOLLOWING or CURRENT ROW
	Offset Expr   // nil if UNBOUNDED
}

// Values is a VALUES list.
type Values struct {
	At
	Rows []ValuesRow
}

// A ValuesRow is one row of a Values.
type ValuesRow struct {
	At
	Exprs []Expr
}

// A SetOp combines two or more queries, from the left.
type SetOp struct {
	At
	Op     string // UNION, INTERSECT or EXCEPT
	OpSpan diag.Span
	All    bool
	Inputs []Query
}

// With is a query with common table expressions.
type With struct {
	At
	Tables []CommonTable
	Body   Query
}

// A CommonTable is one entry of a With.
type CommonTable struct {
	Name    Ident
	Columns []Ident
	Query   Query
}

// Ordered is a query with ORDER BY, LIMIT, OFFSET or FETCH.
type Ordered struct {
	At
	Query   Query
	Clauses diag.Span
	OrderBy []SortKey
	Offset  int64
	Limit   int64 // -1 if there is none
}

// A SortKey is one entry of ORDER BY.
type SortKey struct {
	Expr       Expr
	Descending bool
	NullsFirst bool // unless the query says otherwise, NULL is the smallest value
}

// A Hint is one entry of a /*+ */ comment, with Name in upper case.
type Hint struct {
	At
	Name    string
	Options []Option
	Args    []string
}

// An Option is a 'key' = 'value' pair. Its span is the key's, since the value may be a secret.
type Option struct {
	At
	Key, Value string
}

// A TableExpr is a *TableRef, *Derived, *Unnest, *TableCall or *Join.
type TableExpr interface {
	Node
	tableExpr()
}

// An Alias renames a table, and its columns too if it lists them.
type Alias struct {
	Name    Ident
	Columns []Ident
}

// A TableRef reads a table, view or common table by name.
type TableRef struct {
	At
	Name  Name
	Hints []Hint
	AsOf  Expr // FOR SYSTEM_TIME AS OF
	Alias *Alias
}

// Derived is a query in FROM.
type Derived struct {
	At
	Query   Query
	Lateral bool
	Alias   *Alias
}

// Unnest makes rows of the elements of collections.
type Unnest struct {
	At
	Args       []Expr
	Ordinality bool
	Alias      *Alias
}

// A TableCall is a table function in FROM, such as TUMBLE. DESCRIPTOR(c) is a Call.
type TableCall struct {
	At
	Call  *Call
	Alias *Alias
}

// A Join joins two tables. A comma is a CROSS join.
type Join struct {
	At
	Kind        string // CROSS, INNER, LEFT, RIGHT or FULL
	KindSpan    diag.Span
	Natural     bool
	Left, Right TableExpr
	On          Expr
	Using       []Ident
}

func (*Select) query()  {}
func (*Values) query()  {}
func (*SetOp) query()   {}
func (*With) query()    {}
func (*Ordered) query() {}

func (*TableRef) tableExpr()  {}
func (*Derived) tableExpr()   {}
func (*Unnest) tableExpr()    {}
func (*TableCall) tableExpr() {}
func (*Join) tableExpr()      {}
