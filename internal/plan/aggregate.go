package plan

import (
	"cmp"
	"maps"
	"strings"

	"github.com/frazil-dev/frazil/internal/aggregate"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// unsupportedAggregates holds those of Flink's aggregate functions that aggregate.Functions lacks.
var unsupportedAggregates = words(true, `STDDEV STDDEV_POP STDDEV_SAMP VARIANCE VAR_POP VAR_SAMP
	PERCENTILE APPROX_COUNT_DISTINCT JSON_ARRAYAGG JSON_OBJECTAGG ANY_VALUE SINGLE_VALUE`)

// unsupportedFunctions says what sort of thing Flink's other functions of more than one row are.
var unsupportedFunctions = func() map[string]string {
	all := words("the window function", `ROW_NUMBER RANK DENSE_RANK PERCENT_RANK CUME_DIST NTILE LAG LEAD`)
	for _, window := range []string{"TUMBLE", "HOP", "SESSION"} {
		for _, suffix := range []string{"", "_START", "_END", "_ROWTIME", "_PROCTIME"} {
			all[window+suffix] = "the group window"
		}
	}
	maps.Copy(all, words("the function", "GROUPING GROUPING_ID GROUP_ID CURRENT_WATERMARK SOURCE_WATERMARK STREAMRECORD_TIMESTAMP HASH_CODE"))
	all["ROLLUP"], all["CUBE"], all["GROUPING SETS"] = "GROUP BY", "GROUP BY", "GROUP BY"
	return all
}()

func words[V any](value V, list string) map[string]V {
	set := map[string]V{}
	for word := range strings.FieldsSeq(list) {
		set[word] = value
	}
	return set
}

func isAggregate(name string) bool {
	_, supported := aggregate.Functions[name]
	return supported || unsupportedAggregates[name]
}

// appendAggregates appends the outermost calls of aggregate functions, without OVER, in exprs.
func appendAggregates(calls []*sql.Call, exprs ...sql.Expr) []*sql.Call {
	for _, e := range exprs {
		c, ok := e.(*sql.Call)
		if j, isJSON := e.(*sql.JSONCall); isJSON {
			c, ok = &j.Call, true
		}
		if ok && isAggregate(c.Name) && c.Over == nil {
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

// A grouping says what the clauses after GROUP BY may read: the keys, and the aggregates.
type grouping struct {
	below   *projection // over the input; its first columns are the keys
	keys    int
	results map[*sql.Call]*expr.Expr
}

// grouped binds an expression that has no aggregate in it, in terms of the keys.
func (b *binder) grouped(s scope, e sql.Expr) (*expr.Expr, error) {
	inner := s
	if inner.group = nil; s.results != nil {
		moved := *s.results
		moved.offset, inner.results = s.width(), &moved
	}
	bound, err := b.scalar(inner, e)
	if err != nil {
		return nil, err
	}
	return s.overKeys(bound)
}

// overKeys rewrites an expression over the input, and then the select list, for the grouped rows.
func (s scope) overKeys(e *expr.Expr) (_ *expr.Expr, err error) {
	width := s.width()
	e = expr.Replace(e, func(part *expr.Expr) *expr.Expr {
		if part.Kind() == expr.KindLiteral {
			return part
		}
		if i := s.group.below.find(part); i >= 0 && i < s.group.keys {
			return expr.Column(part.Span(), i, part.Type())
		}
		switch {
		case part.Kind() != expr.KindColumn:
			return nil
		case part.Index() >= width:
			return expr.Column(part.Span(), part.Index()-width+s.results.offset, part.Type())
		case err == nil:
			err = diag.Errorf(part.Span(), "%s is neither in GROUP BY nor inside an aggregate", s.row().Fields[part.Index()].Name)
		}
		return part
	})
	return e, err
}

// aggregate plans the grouping of q over the rows of input that pass filter. It returns the scope
// in which the later clauses read the groups.
func (b *binder) aggregate(q *sql.Select, input Node, filter *expr.Expr, s scope, calls []*sql.Call) (Node, scope, error) {
	below, err := b.groupKeys(q, s.in("GROUP BY"))
	if err != nil {
		return nil, s, err
	}
	n := &Aggregate{Span: q.Span, Keys: len(below.exprs), Row: concat(below.fields)}
	group := &grouping{below: below, keys: n.Keys, results: map[*sql.Call]*expr.Expr{}}
	places := map[callKey]int{}
	for _, c := range calls {
		call, result, err := b.aggregateCall(s.in("another aggregate"), c, below, n.Keys > 0)
		if err != nil {
			return nil, s, err
		}
		key := callKey{call.Name, call.Separator, call.Values, call.Filter, call.Distinct, call.SkipNulls}
		i, repeated := places[key]
		if !repeated {
			i, n.Calls = len(n.Calls), append(n.Calls, call)
			places[key] = i
			n.Row.Fields = append(n.Row.Fields, types.Field{Name: c.Text(), Type: result})
		}
		group.results[c] = expr.Column(c.Span, n.Keys+i, result)
	}
	if q.GroupBy != nil {
		n.Span = q.GroupBy.Span
	} else if calls != nil {
		n.Span = calls[0].Span
	}
	n.Input, s.group = below.over(input, filter), group
	n.findWindow()
	return n, s, nil
}

// A callKey is what tells two calls of one aggregate apart.
type callKey struct {
	name, separator     string
	values, filter      int
	distinct, skipNulls bool
}

// distinctRows plans the removal of repeated rows.
func distinctRows(span diag.Span, input Node) Node {
	n := &Aggregate{Span: span, Input: input, Keys: len(input.Type().Fields), Row: input.Type()}
	n.findWindow()
	return n
}

func (b *binder) groupKeys(q *sql.Select, s scope) (*projection, error) {
	keys := &projection{}
	if q.GroupBy == nil {
		return keys, nil
	}
	for _, written := range q.GroupBy.Keys {
		parts := []sql.Expr{written}
		if list, ok := written.(*sql.Call); ok && list.Name == "ROW" && strings.HasPrefix(list.Text(), "(") {
			parts = list.Args
		}
		for _, key := range parts {
			e, err := b.scalar(s, key)
			if err != nil {
				return nil, aliasInGroupBy(q, key, err)
			}
			keys.share(cmp.Or(itemName(sql.SelectItem{Expr: key}), key.Text()), e)
		}
	}
	return keys, nil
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

// aggregateCall binds c, and adds the columns that it reads to below. With keyed set, no group is empty.
func (b *binder) aggregateCall(s scope, c *sql.Call, below *projection, keyed bool) (call op.AggregateCall, result types.Type, err error) {
	function, ok := aggregate.Functions[c.Name]
	switch {
	case !ok:
		return call, result, unsupported(c.Span, "the aggregate "+c.Name)
	case c.OrderBy != nil:
		return call, result, unsupported(c.Span, "ordering the values of "+c.Name)
	}
	call = op.AggregateCall{Call: aggregate.Call{Name: c.Name, Strict: b.Strict}, Values: -1, Filter: -1,
		Distinct: c.Distinct, SkipNulls: !function.SeesNulls || c.IgnoreNulls}
	values, err := b.aggregatedValue(s, c, &call.Call)
	if err != nil {
		return call, result, err
	}
	if values != nil {
		call.Argument, call.Values = values.Type(), below.share(c.Args[0].Text(), values)
	}
	filter, err := b.condition(s.in("FILTER"), c.Filter)
	if err != nil {
		return call, result, err
	}
	if filter != nil {
		call.Filter = below.share(c.Filter.Text(), filter)
	}
	if result, ok = function.Type(call.Argument); !ok {
		return call, result, diag.Errorf(c.Span, "%s does not take %s", c.Name, call.Argument.Nullable())
	}
	return call, result.WithNotNull(function.NeverNull || keyed && filter == nil && call.Argument.NotNull), nil
}

// aggregatedValue returns the value that c aggregates, which is nil for COUNT(*), and sets its separator.
func (b *binder) aggregatedValue(s scope, c *sql.Call, call *aggregate.Call) (*expr.Expr, error) {
	if len(c.Args) == 1 && c.Name == "COUNT" && !c.Distinct {
		if star, ok := c.Args[0].(*sql.Star); ok && star.Qualifier == nil {
			return nil, nil
		}
	}
	args, err := b.scalars(s, c.Args)
	switch {
	case err != nil:
		return nil, err
	case c.Name == "LISTAGG" && len(args) == 2:
		if args[1].Value() == nil || args[1].IsNull() || !args[1].Type().IsString() {
			return nil, diag.Errorf(c.Args[1].Pos(), "the separator of LISTAGG must be a string in quotes")
		}
		call.Separator = string(args[1].Value().Bytes(0))
		return args[0], nil
	case len(args) == 1:
		call.Separator = when(c.Name == "LISTAGG", ",")
		return args[0], nil
	case c.Name != "COUNT" || len(args) == 0:
		return nil, diag.Errorf(c.Span, "%s takes one value", c.Name)
	}
	// Several values count as one, which is NULL if any of them is.
	all, err := b.Call(c.Span, "ROW", args...)
	for _, arg := range args {
		var present *expr.Expr
		if err == nil {
			present, err = b.Call(c.Span, "IS NOT NULL", arg)
		}
		if err == nil {
			all, err = b.Call(c.Span, "CASE", present, all)
		}
	}
	return all, err
}
