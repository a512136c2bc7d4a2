package plan

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// concat returns a ROW of copies of the fields.
func concat(fields ...[]types.Field) types.Type { return types.RowOf(slices.Concat(fields...)...) }

// columnsOf returns a reference to each column of row.
func columnsOf(span diag.Span, row types.Type) []*expr.Expr {
	columns := make([]*expr.Expr, len(row.Fields))
	for i, f := range row.Fields {
		columns[i] = expr.Column(span, i, f.Type)
	}
	return columns
}

// A projection is a list of named expressions in the making.
type projection struct {
	exprs  []*expr.Expr
	fields []types.Field
	shared map[uint64][]int // the columns that share has added, by hash
}

// keep starts a projection with the columns of row.
func keep(span diag.Span, row types.Type) *projection {
	return &projection{exprs: columnsOf(span, row), fields: slices.Clone(row.Fields)}
}

// add returns the index of the new column.
func (p *projection) add(name string, e *expr.Expr) int {
	p.exprs, p.fields = append(p.exprs, e), append(p.fields, types.Field{Name: name, Type: e.Type()})
	return len(p.exprs) - 1
}

// share is add, unless the expression has been shared already.
func (p *projection) share(name string, e *expr.Expr) int {
	i := p.find(e)
	if i < 0 {
		if p.shared == nil {
			p.shared = map[uint64][]int{}
		}
		i = p.add(name, e)
		p.shared[e.Hash()] = append(p.shared[e.Hash()], i)
	}
	return i
}

// find returns the column of an expression that has been shared, or -1.
func (p *projection) find(e *expr.Expr) int {
	for _, i := range p.shared[e.Hash()] {
		if expr.Equal(e, p.exprs[i]) {
			return i
		}
	}
	return -1
}

func (p *projection) row() types.Type { return types.RowOf(p.fields...) }

func (p *projection) over(input Node, filter *expr.Expr) *Calc {
	return &Calc{Input: input, Filter: filter, Exprs: p.exprs, Row: p.row()}
}

// unnamed is Flink's name for column i when the query gives it none.
func unnamed(i int) string { return "EXPR$" + strconv.Itoa(i) }

// uniqueNames tells columns of one name apart as Flink does: id, id0, id1.
func uniqueNames(row types.Type) types.Type { return uniqueAfter(row, 0) }

// uniqueAfter is uniqueNames for the columns from first on.
func uniqueAfter(row types.Type, first int) types.Type {
	row = concat(row.Fields)
	taken, next := map[string]bool{}, map[string]int{}
	for i, f := range row.Fields {
		name := f.Name
		for ; taken[name] && i >= first; next[f.Name]++ {
			name = f.Name + strconv.Itoa(next[f.Name])
		}
		row.Fields[i].Name, taken[name] = name, true
	}
	return row
}

// renamed returns row under the names of a column list, if there is one.
func renamed(row types.Type, names []sql.Ident) (types.Type, error) {
	if names == nil {
		return row, nil
	}
	if len(names) != len(row.Fields) {
		return row, diag.Errorf(names[0].Span.To(names[len(names)-1].Span), "this list has %s, but there must be %d",
			count(len(names), "name"), len(row.Fields))
	}
	row = concat(row.Fields)
	for i, name := range names {
		row.Fields[i].Name = name.Name
	}
	return row, distinct(names, "listed")
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
