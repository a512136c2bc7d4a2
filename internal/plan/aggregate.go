package plan

import (
	"cmp"
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/sql"
)

// aggregates holds Flink's aggregate functions. Of these, only COUNT is planned.
var aggregates = words(true, `COUNT SUM AVG MIN MAX STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VAR_POP VAR_SAMP COLLECT
	FIRST_VALUE LAST_VALUE LISTAGG ARRAY_AGG PERCENTILE APPROX_COUNT_DISTINCT JSON_ARRAYAGG JSON_OBJECTAGG`)

// unsupportedFunctions says what sort of thing Flink's other functions over many rows are.
var unsupportedFunctions = func() map[string]string {
	all := words("the window function", `ROW_NUMBER RANK DENSE_RANK PERCENT_RANK CUME_DIST NTILE LAG LEAD`)
	for _, window := range []string{"TUMBLE", "HOP", "SESSION"} {
		for _, suffix := range []string{"", "_START", "_END", "_ROWTIME", "_PROCTIME"} {
			all[window+suffix] = "the group window"
		}
	}
	all["GROUPING"], all["GROUPING_ID"], all["GROUP_ID"] = "the function", "the function", "the function"
	return all
}()

func words[V any](value V, list string) map[string]V {
	set := map[string]V{}
	for word := range strings.FieldsSeq(list) {
		set[word] = value
	}
	return set
}

// asAggregate returns e if it is a call of an aggregate function without OVER.
func asAggregate(e sql.Expr) *sql.Call {
	c, ok := e.(*sql.Call)
	if j, isJSON := e.(*sql.JSONCall); isJSON {
		c, ok = &j.Call, true
	}
	if ok && aggregates[c.Name] && c.Over == nil {
		return c
	}
	return nil
}

// appendAggregates appends the outermost aggregates in exprs.
func appendAggregates(calls []*sql.Call, exprs ...sql.Expr) []*sql.Call {
	for _, e := range exprs {
		if c := asAggregate(e); c != nil {
			calls = append(calls, c)
		} else {
			calls = appendAggregates(calls, sql.Operands(e)...)
		}
	}
	return calls
}

func misplacedAggregate(c *sql.Call, clause string) error {
	err := diag.Errorf(c.Span, "the aggregate %s cannot be used in %s", c.Name, clause)
	if clause == "WHERE" {
		return err.Hintf("a condition on an aggregate goes in HAVING")
	}
	return err
}

// refuseSelect returns an error for the first part of q that cannot be planned, or nil.
func refuseSelect(q *sql.Select, calls []*sql.Call) error {
	switch {
	case q.Distinct != nil:
		return unsupported(q.Distinct.Span, "SELECT DISTINCT")
	case q.GroupBy != nil:
		return unsupported(q.GroupBy.Span, "GROUP BY")
	case q.Windows != nil:
		return unsupported(q.Windows[0].Window.Span, "an OVER window")
	case q.Qualify != nil:
		return unsupported(q.Qualify.Pos(), "QUALIFY")
	}
	for _, c := range calls {
		switch {
		case c.Name != "COUNT":
			return unsupported(c.Span, "the aggregate "+c.Name)
		case c.Distinct:
			return unsupported(c.Span, "COUNT(DISTINCT)")
		}
	}
	return nil
}

// checkSelect looks for mistakes of naming and grouping in a SELECT that cannot be
// planned. They come first, since they would still be there once the rest is supported.
func (b *binder) checkSelect(s scope, q *sql.Select, grouping bool) error {
	if err := b.checkNames(s.in("WHERE"), nil, q.Where); err != nil {
		return err
	}
	keys := map[int]bool{}
	if q.GroupBy != nil {
		for _, key := range q.GroupBy.Keys {
			if err := b.checkNames(s.in("GROUP BY"), keys, key); err != nil {
				return aliasInGroupBy(q, key, err)
			}
		}
	}
	if grouping {
		s.grouped = keys
	}
	for _, item := range q.Items {
		if err := b.checkNames(s, nil, item.Expr); err != nil {
			return err
		}
	}
	return b.checkNames(s, nil, q.Having)
}

func aliasInGroupBy(q *sql.Select, key sql.Expr, otherwise error) error {
	name, ok := key.(*sql.Name)
	for _, item := range q.Items {
		if ok && item.Alias != nil && item.Alias.Name == name.String() {
			return diag.Errorf(name.Span, "GROUP BY cannot use the alias %s of the select list", name).Hintf("group by %s", item.Expr.Text())
		}
	}
	return otherwise
}

// checkNames resolves the columns in e, and notes them in used unless that is nil.
func (b *binder) checkNames(s scope, used map[int]bool, e sql.Expr) error {
	if name, ok := e.(*sql.Name); ok {
		column, err := b.scalar(s, name)
		for _, i := range expr.Columns(column) {
			if used != nil {
				used[i] = true
			}
		}
		return err
	}
	if c := asAggregate(e); c != nil {
		if s.grouped == nil {
			return misplacedAggregate(c, s.clause)
		}
		s.grouped, s.clause = nil, "another aggregate"
	}
	for _, operand := range sql.Operands(e) {
		if err := b.checkNames(s, used, operand); err != nil {
			return err
		}
	}
	return nil
}

// count plans calls of COUNT over the rows of input that pass filter.
// It returns the scope in which the select list reads them.
func (b *binder) count(input Node, filter *expr.Expr, s scope, calls []*sql.Call) (Node, scope, error) {
	args, n := &projection{}, &Count{}
	for _, c := range calls {
		arg, err := b.countArg(s.in("another aggregate"), c)
		if err != nil {
			return nil, s, err
		}
		column := AllRows
		if arg != nil {
			column = args.add(unnamed(len(args.exprs)), arg)
		}
		n.Args = append(n.Args, column)
	}
	n.Input = args.over(input, filter)
	s.grouped, s.counts = map[int]bool{}, map[*sql.Call]*expr.Expr{}
	for i, f := range n.Type().Fields {
		s.counts[calls[i]] = expr.Column(calls[i].Span, i, f.Type)
	}
	return n, s, nil
}

// countArg returns a value that is NULL for the rows that c does not count, or nil if it counts all.
func (b *binder) countArg(s scope, c *sql.Call) (*expr.Expr, error) {
	if len(c.Args) == 0 || c.IgnoreNulls || c.OrderBy != nil {
		return nil, diag.Errorf(c.Span, "write COUNT(*) or COUNT(value)")
	}
	values := c.Args
	if star, ok := values[0].(*sql.Star); ok && len(values) == 1 && star.Qualifier == nil {
		values = nil
	}
	args, err := b.scalars(s, values)
	filter, filterErr := b.condition(s.in("FILTER"), c.Filter)
	if err = cmp.Or(err, filterErr); err != nil {
		return nil, err
	}
	var arg *expr.Expr
	for _, value := range args {
		switch {
		case value.Type().NotNull && (isPath(value) || value.Kind() == expr.KindLiteral):
			continue
		case arg == nil:
			arg = value
			continue
		}
		present, err := b.Call(c.Span, "IS NOT NULL", value)
		if err == nil {
			arg, err = b.Call(c.Span, "CASE", present, arg)
		}
		if err != nil {
			return nil, err
		}
	}
	if filter == nil {
		return arg, nil
	}
	return b.Call(c.Span, "CASE", filter, cmp.Or(arg, expr.Bool(c.Span, true)))
}
