package plan

import (
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/types"
)

// A Node is a *Scan, *Values, *Calc, *Union, *Unnest, *Window, *Normalize, *Aggregate, *Join,
// *Sort, *Limit or *Insert.
// Nodes never change. After Optimize a plan is a tree, except that a *Scan may have several readers.
type Node interface {
	// Type returns the ROW type of the output, which may have no fields.
	Type() types.Type
	// Inputs returns the nodes that this one reads.
	Inputs() []Node
}

// A Scan reads a table. Its output is the fields of Read, and then those of Metadata.
type Scan struct {
	Span    diag.Span // of the table's name in the query
	Table   *Table
	Options Options // the table's, with those of OPTIONS hints
	// Read is Table.Row() less the columns and nested ROW fields that nothing uses.
	Read types.Type
	// Metadata holds the entries of Catalog.Metadata that are used.
	Metadata []types.Field
	// Rowtime and Watermark are timestamps computed from the output, or nil if the table has no WATERMARK.
	Rowtime, Watermark *expr.Expr
	// Changes is set if the records may take rows away.
	Changes bool
}

// Values gives fixed rows. Their expressions read no column, but need not be literals.
type Values struct {
	Rows [][]*expr.Expr
	Row  types.Type
}

// A Calc computes Exprs for the rows that pass Filter, which may be nil. Each of the filter's
// conjuncts sees only the rows that passed those before it, as in expr.Compile.
type Calc struct {
	Input  Node
	Filter *expr.Expr
	Exprs  []*expr.Expr
	Row    types.Type
}

// A Union gives all rows of all its branches. Their columns have the types of Row, nullability aside.
type Union struct {
	Branches []Node
	Row      types.Type
}

// An Unnest repeats each row for every element of its last column, and puts in that column's place
// the element of an ARRAY, the key and the value of a MAP, or the element of a MULTISET as often
// as it occurs.
type Unnest struct {
	Input Node
	// Left keeps a row that has no elements, with NULL in the new columns.
	Left bool
	// Ordinality adds an INT column that numbers each row's elements from 1.
	Ordinality bool
}

// A Window repeats each row for every window that its last column is in, and puts in that column's
// place window_start, window_end and window_time.
type Window struct {
	Input Node
	op.Windows
}

// A Normalize turns changes by key, which may be repeated, into changes that each take effect.
type Normalize struct {
	Span  diag.Span
	Input Node
	Key   []int
	// ForMetadata is set if the node is there only because a retraction has its own record's metadata,
	// and so matches no earlier row. That matters only where final rows are wanted.
	ForMetadata bool
}

// An Aggregate groups rows by their first Keys columns, and gives those and the result of each call.
type Aggregate struct {
	Span  diag.Span
	Input Node
	Keys  int
	Calls []op.AggregateCall
	Row   types.Type
	// Window is set if each group lies in one window, whose end is the key WindowEnd.
	Window    *Window
	WindowEnd int
}

// A Join pairs the rows whose first Keys columns are equal and that pass Condition, which may be
// nil. It gives the other columns of the left, and then of the right. Keys is 0 until Optimize.
type Join struct {
	Span        diag.Span
	Left, Right Node
	// Outer says, for the left and the right, whether a row with no partner is kept.
	Outer     [2]bool
	Keys      int
	Condition *expr.Expr

	row types.Type // remembered, since each level of a deep join would work out all those below it
}

// A Sort orders all of its input.
type Sort struct {
	Span  diag.Span // of ORDER BY
	Input Node
	Keys  []SortKey
}

// A SortKey is a column to sort by.
type SortKey struct {
	Column                 int
	Descending, NullsFirst bool
}

// A Limit skips Offset rows, and gives the next Count, or all the rest if Count is negative.
type Limit struct {
	Span          diag.Span
	Input         Node
	Offset, Count int64
}

// An Insert writes to a table. Its input has the table's physical columns, but may be
// nullable where they are NOT NULL.
type Insert struct {
	Span      diag.Span // of the table's name in the statement
	Input     Node
	Table     *Table
	Options   Options // the table's, with those of OPTIONS hints
	Overwrite bool
	// Partition holds the literals of the PARTITION clause by column. The input has them too.
	Partition map[string]*expr.Expr
}

// Type implements Node.
func (n *Scan) Type() types.Type { return concat(n.Read.Fields, n.Metadata) }

// Type implements Node.
func (n *Values) Type() types.Type { return n.Row }

// Type implements Node.
func (n *Calc) Type() types.Type { return n.Row }

// Type implements Node.
func (n *Union) Type() types.Type { return n.Row }

// Type implements Node.
func (n *Unnest) Type() types.Type {
	in := n.Input.Type().Fields
	last := len(in) - 1
	added := concat(in[last].Type.Fields).Fields
	if in[last].Type.Kind == types.Multiset {
		added = added[:1]
	}
	if n.Ordinality {
		added = append(added, types.Field{Name: "ordinality", Type: types.Of(types.Int).Required()})
	}
	for i := range added {
		added[i].Type.NotNull = added[i].Type.NotNull && !n.Left
	}
	return concat(in[:last], added)
}

// Type implements Node.
func (n *Window) Type() types.Type {
	in := n.Input.Type().Fields
	last := len(in) - 1
	wall := types.Sized(types.Timestamp, 3).Required()
	return concat(in[:last], []types.Field{{Name: "window_start", Type: wall}, {Name: "window_end", Type: wall},
		{Name: "window_time", Type: types.Sized(in[last].Type.Kind, 3).Required()}})
}

// Type implements Node.
func (n *Normalize) Type() types.Type { return n.Input.Type() }

// Type implements Node.
func (n *Aggregate) Type() types.Type { return n.Row }

// Type implements Node.
func (n *Join) Type() types.Type {
	if n.row.Kind != types.Row {
		n.row = types.RowOf()
		for side, input := range n.Inputs() {
			for _, f := range input.Type().Fields[n.Keys:] {
				f.Type.NotNull = f.Type.NotNull && !n.Outer[1-side]
				n.row.Fields = append(n.row.Fields, f)
			}
		}
	}
	return n.row
}

// Type implements Node.
func (n *Sort) Type() types.Type { return n.Input.Type() }

// Type implements Node.
func (n *Limit) Type() types.Type { return n.Input.Type() }

// Type implements Node.
func (n *Insert) Type() types.Type { return n.Input.Type() }

// Inputs implements Node.
func (n *Scan) Inputs() []Node { return nil }

// Inputs implements Node.
func (n *Values) Inputs() []Node { return nil }

// Inputs implements Node.
func (n *Union) Inputs() []Node { return n.Branches }

// Inputs implements Node.
func (n *Calc) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Unnest) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Window) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Normalize) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

// Inputs implements Node.
func (n *Sort) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Limit) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Insert) Inputs() []Node { return []Node{n.Input} }
