package plan

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// query binds q. Unless ordered is set, its reader does not care for the order of rows.
// The plan's columns may have the same name twice.
func (b *binder) query(q sql.Query, ordered bool) (n Node, err error) {
	if b.depth++; b.depth > sql.MaxDepth {
		return nil, tooDeep(q.Pos())
	}
	switch q := q.(type) {
	case *sql.Select:
		n, _, err = b.selectBlock(q, nil)
	case *sql.Values:
		n, err = b.values(q)
	case *sql.SetOp:
		n, err = b.union(q)
	case *sql.With:
		n, err = b.with(q, ordered)
	case *sql.Ordered:
		n, err = b.ordered(q, ordered)
	}
	if b.depth--; err != nil {
		return nil, err
	}
	return b.meter.check(q.Pos(), n)
}

func (b *binder) with(q *sql.With, ordered bool) (Node, error) {
	common, hidden := b.names.common, map[string]Node{}
	defer func() {
		for name, outer := range hidden {
			if common[name] = outer; outer == nil {
				delete(common, name)
			}
		}
	}()
	for _, t := range q.Tables {
		name := t.Name.Name
		if _, twice := hidden[name]; twice {
			return nil, diag.Errorf(t.Name.Span, "WITH defines %s twice", name)
		}
		n, err := b.query(t.Query, false)
		if err != nil {
			return nil, err
		}
		if t.Columns != nil {
			row, err := renamed(n.Type(), t.Columns)
			if err != nil {
				return nil, err
			}
			n = keep(t.Name.Span, row).over(n, nil)
		}
		hidden[name], common[name] = common[name], n
	}
	return b.query(q.Body, ordered)
}

// oneRow returns the input of a SELECT without FROM.
func oneRow() Node { return &Values{Rows: make([][]*expr.Expr, 1), Row: types.RowOf()} }

// selectBlock binds q. The plan has a column for each of the select list, and after those any that only order needs.
func (b *binder) selectBlock(q *sql.Select, order []sql.SortKey) (Node, *ordering, error) {
	from := relation{node: oneRow()}
	err := checkQueryHints(q.Hints)
	if err == nil && q.From != nil {
		from, err = b.from(q.From)
	}
	if err != nil {
		return nil, nil, err
	}
	calls := appendAggregates(nil, mapped(q.Items, func(item sql.SelectItem) sql.Expr { return item.Expr })...)
	calls = appendAggregates(calls, q.Having)
	calls = appendAggregates(calls, mapped(order, func(k sql.SortKey) sql.Expr { return k.Expr })...)
	switch {
	case q.Windows != nil:
		return nil, nil, unsupported(q.Windows[0].Window.Span, "an OVER window")
	case q.Qualify != nil:
		return nil, nil, unsupported(q.Qualify.Pos(), "QUALIFY")
	}

	input, s := from.node, from.scope
	filter, err := b.condition(s.in("WHERE"), q.Where)
	if err == nil && (calls != nil || q.GroupBy != nil || q.Having != nil) {
		if input, s, err = b.aggregate(q, input, filter, s, calls); err == nil {
			filter, err = b.condition(s.in("HAVING"), q.Having)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	items, err := b.selectList(s, q.Items)
	if err != nil || order == nil {
		return distinctIf(q.Distinct, items.over(input, filter)), nil, err
	}

	// ORDER BY sees both the input and the select list, so one Calc gives both to the next.
	both := keep(q.Span, input.Type())
	s.results = newScopeTable(nil, items.row(), len(both.exprs))
	both.exprs, both.fields = append(both.exprs, items.exprs...), append(both.fields, items.fields...)
	sorted, o, err := b.sortKeys(both.over(input, filter), s, order)
	if err == nil && q.Distinct != nil {
		err = checkDistinctOrder(sorted, items.exprs, s.results.offset)
	}
	return distinctIf(q.Distinct, sorted), o, err
}

func distinctIf(keyword *sql.At, n *Calc) Node {
	if keyword == nil {
		return n
	}
	return distinctRows(keyword.Span, n)
}

// checkDistinctOrder refuses a sort key that could tell two equal rows of the select list apart.
// The select list's own columns start at offset in the input of sorted.
func checkDistinctOrder(sorted *Calc, selected []*expr.Expr, offset int) error {
	for _, key := range sorted.Exprs[len(selected):] {
		columns := expr.Columns(key)
		if len(columns) > 0 && columns[0] < offset && !slices.ContainsFunc(selected, func(e *expr.Expr) bool { return expr.Equal(e, key) }) {
			return diag.Errorf(key.Span(), "with SELECT DISTINCT, ORDER BY can only use the select list")
		}
	}
	return nil
}

func (b *binder) selectList(s scope, items []sql.SelectItem) (*projection, error) {
	p := &projection{}
	for _, item := range items {
		if len(p.exprs) > MaxParts/2 {
			return p, tooManyParts(item.Expr.Pos())
		}
		if star, ok := item.Expr.(*sql.Star); ok {
			first := len(p.exprs)
			err := s.expand(star, p)
			for i := first; i < len(p.exprs) && s.group != nil && err == nil; i++ {
				p.exprs[i], err = s.overKeys(p.exprs[i])
			}
			if err != nil {
				return p, err
			}
			// As in Flink, a column of * takes a name that none before it has.
			copy(p.fields[first:], uniqueAfter(p.row(), first).Fields[first:])
			continue
		}
		e, err := b.scalar(s, item.Expr)
		if err != nil {
			return p, err
		}
		p.add(cmp.Or(itemName(item), unnamed(len(p.exprs))), e)
	}
	return p, nil
}

// itemName returns the name that an entry of a select list gives its column, or "".
func itemName(item sql.SelectItem) string {
	if item.Alias != nil {
		return item.Alias.Name
	}
	switch e := item.Expr.(type) {
	case *sql.Name:
		return e.Parts[len(e.Parts)-1].Name
	case *sql.Call:
		if e.Span == e.NameSpan { // as in CURRENT_DATE
			return e.Text()
		}
	}
	return ""
}

// An ordering is how to sort a plan whose first columns are those of result.
type ordering struct {
	keys   []SortKey
	result *projection
}

// sortKeys returns a plan of the columns of s.results, and then of the keys.
func (b *binder) sortKeys(input Node, s scope, order []sql.SortKey) (*Calc, *ordering, error) {
	p, o := &projection{}, &ordering{result: keep(order[0].Expr.Pos(), types.RowOf(s.results.fields...))}
	for i, f := range s.results.fields {
		p.add(f.Name, expr.Column(order[0].Expr.Pos(), s.results.offset+i, f.Type))
	}
	for _, key := range order {
		e, err := b.scalar(s.in("ORDER BY"), key.Expr)
		if err != nil {
			return nil, nil, err
		}
		if number, ok := key.Expr.(*sql.Literal); ok && number.Kind == sql.NumberLiteral {
			position, err := strconv.Atoi(number.Value)
			if err != nil || position < 1 || position > len(s.results.fields) {
				return nil, nil, diag.Errorf(number.Span, "cannot ORDER BY %s: the result has %s", number.Value, count(len(s.results.fields), "column"))
			}
			e = p.exprs[position-1]
		}
		if !sortable(e.Type()) {
			return nil, nil, diag.Errorf(key.Expr.Pos(), "cannot ORDER BY a value of type %s", e.Type().Nullable())
		}
		column := e.Index() - s.results.offset
		if e.Kind() != expr.KindColumn || column < 0 {
			column = p.add(cmp.Or(itemName(sql.SelectItem{Expr: key.Expr}), unnamed(len(p.exprs))), e)
		}
		o.keys = append(o.keys, SortKey{column, key.Descending, key.NullsFirst})
	}
	return p.over(input, nil), o, nil
}

func sortable(t types.Type) bool {
	return t.Kind != types.Map && t.Kind != types.Multiset &&
		!slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !sortable(f.Type) })
}

func (b *binder) ordered(q *sql.Ordered, ordered bool) (n Node, err error) {
	var o *ordering
	if block, ok := q.Query.(*sql.Select); ok {
		n, o, err = b.selectBlock(block, q.OrderBy)
	} else if n, err = b.query(q.Query, q.OrderBy == nil); err == nil && q.OrderBy != nil {
		s := scopeOf(n.Type(), "")
		s.results = s.tables[0]
		n, o, err = b.sortKeys(n, s, q.OrderBy)
	}
	if err != nil {
		return nil, err
	}
	limited := q.Limit >= 0 || q.Offset > 0
	if o != nil && (ordered || limited) {
		n = &Sort{q.Clauses, n, o.keys}
	}
	if limited {
		n = &Limit{q.Clauses, n, q.Offset, q.Limit}
	}
	if o != nil {
		n = o.result.over(n, nil)
	}
	return n, nil
}

func (b *binder) values(q *sql.Values) (Node, error) {
	n := &Values{}
	for _, row := range q.Rows {
		exprs, err := b.scalars(scope{clause: "VALUES"}, row.Exprs)
		if err != nil {
			return nil, err
		}
		p := &projection{}
		for i, e := range exprs {
			p.add(unnamed(i), e)
		}
		if n.Row, err = widen(n.Row, p.row(), row.Span, "row of VALUES"); err != nil {
			return nil, err
		}
		n.Rows = append(n.Rows, exprs)
	}
	for _, row := range n.Rows {
		if err := b.castAll(row, n.Row); err != nil {
			return nil, err
		}
	}
	return n, nil
}

func (b *binder) union(q *sql.SetOp) (Node, error) {
	n, name := &Union{}, q.Op
	if q.All {
		name += " ALL"
	}
	for _, input := range q.Inputs {
		branch, err := b.query(input, false)
		if err != nil {
			return nil, err
		}
		if n.Row, err = widen(n.Row, branch.Type(), input.Pos(), "branch of "+name); err != nil {
			return nil, err
		}
		n.Branches = append(n.Branches, branch)
	}
	if q.Op != "UNION" {
		return nil, unsupported(q.OpSpan, name)
	}
	for i, branch := range n.Branches {
		exprs := columnsOf(q.Inputs[i].Pos(), branch.Type())
		if err := b.castAll(exprs, n.Row); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Kind() != expr.KindColumn }) {
			n.Branches[i] = &Calc{Input: branch, Exprs: exprs, Row: n.Row}
		}
	}
	if !q.All {
		return distinctRows(q.OpSpan, n), nil
	}
	return n, nil
}

// widen returns a ROW, with the names of the first, that holds both the rows so far and the next.
// It changes sofar, which starts as the zero Type.
func widen(sofar, next types.Type, span diag.Span, what string) (types.Type, error) {
	if sofar.Kind != types.Row {
		return concat(next.Fields), nil
	}
	if len(next.Fields) != len(sofar.Fields) {
		return sofar, diag.Errorf(span, "this %s has %s, but the first has %d", what, count(len(next.Fields), "column"), len(sofar.Fields))
	}
	for i, f := range next.Fields {
		common, ok := fn.CommonType(sofar.Fields[i].Type, f.Type)
		if !ok {
			return sofar, diag.Errorf(span, "column %d is %s in this %s, but %s before it", i+1, f.Type.Nullable(), what, sofar.Fields[i].Type.Nullable()).
				Hintf("CAST them to one type")
		}
		sofar.Fields[i].Type = common
	}
	return sofar, nil
}

func (b *binder) castAll(exprs []*expr.Expr, row types.Type) (err error) {
	for i, e := range exprs {
		if exprs[i], err = b.Cast(e.Span(), e, row.Fields[i].Type); err != nil {
			return err
		}
	}
	return nil
}
