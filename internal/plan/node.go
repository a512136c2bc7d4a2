package plan

import (
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/types"
)

// A Node is a *Scan, *Values, *Calc, *Union, *Unnest, *Count, *Sort, *Limit or *Insert.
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

// A Count gives one row, with a BIGINT for each of Args: the number of rows in which that
// column is not NULL, or for AllRows the number of rows.
type Count struct {
	Input Node
	Args  []int
}

// AllRows is the argument of COUNT(*).
const AllRows = -1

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
func (n *Count) Type() types.Type {
	return types.RowOf(mapped(n.Args, func(int) types.Field {
		return types.Field{Name: "count", Type: types.Of(types.BigInt).Required()}
	})...)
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
func (n *Count) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Sort) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Limit) Inputs() []Node { return []Node{n.Input} }

// Inputs implements Node.
func (n *Insert) Inputs() []Node { return []Node{n.Input} }
