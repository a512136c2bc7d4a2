package plan

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// scalar binds an expression.
func (b *binder) scalar(s scope, e sql.Expr) (*expr.Expr, error) {
	if s.group != nil && appendAggregates(nil, e) == nil {
		return b.grouped(s, e)
	}
	switch e := e.(type) {
	case *sql.Name:
		column, err := s.resolve(e.Parts)
		if err != nil && strings.EqualFold(e.Text(), "PI") && find(s.tables, e.Text()) == nil {
			return b.Call(e.Span, "PI")
		}
		return column, err
	case *sql.Literal:
		return b.literal(e)
	case *sql.Interval:
		if e.Qualifier.Months() {
			return expr.Fixed(e.Span, types.Of(types.IntervalYearMonth), int32(e.Value)), nil
		}
		return expr.Fixed(e.Span, types.Of(types.IntervalDayTime), e.Value), nil
	case *sql.Symbol:
		return expr.Symbol(e.Span, e.Name), nil
	case *sql.Call:
		return b.call(s, e)
	case *sql.JSONCall:
		return b.jsonCall(s, e)
	case *sql.Case:
		return b.caseExpr(s, e)
	case *sql.Cast:
		value, err := b.scalar(s, e.Value)
		if err != nil {
			return nil, err
		}
		if e.Try {
			return b.TryCast(e.Span, value, e.Type)
		}
		return b.Cast(e.Span, value, e.Type)
	case *sql.Field:
		row, err := b.scalar(s, e.Row)
		if err != nil {
			return nil, err
		}
		return expr.Field(e.Span, row, e.Name.Name)
	case *sql.Subquery:
		return nil, unsupported(e.Span, "a subquery in an expression")
	case *sql.NamedArg:
		return nil, unsupported(e.Name.Span, "a named argument")
	}
	return nil, diag.Errorf(e.Pos(), "%s cannot be used as a value", e.Text())
}

func (b *binder) scalars(s scope, exprs []sql.Expr) ([]*expr.Expr, error) {
	bound := make([]*expr.Expr, len(exprs))
	for i, e := range exprs {
		var err error
		if bound[i], err = b.scalar(s, e); err != nil {
			return nil, err
		}
	}
	return bound, nil
}

// condition binds a filter. It gives nil for nil.
func (b *binder) condition(s scope, e sql.Expr) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	bound, err := b.scalar(s, e)
	if err != nil || bound.IsTrue() {
		return nil, err
	}
	if kind := bound.Type().Kind; kind != types.Boolean && kind != types.Null {
		return nil, diag.Errorf(e.Pos(), "%s needs a BOOLEAN condition, not %s", s.clause, bound.Type().Nullable())
	}
	return b.Cast(e.Pos(), bound, types.Of(types.Boolean))
}

func (b *binder) literal(e *sql.Literal) (*expr.Expr, error) {
	switch e.Kind {
	case sql.NullLiteral:
		return expr.Null(e.Span, types.Type{}), nil
	case sql.BoolLiteral:
		if e.Value == "UNKNOWN" {
			return expr.Null(e.Span, types.Of(types.Boolean)), nil
		}
		return expr.Bool(e.Span, e.Value == "TRUE"), nil
	case sql.NumberLiteral:
		return expr.Number(e.Span, e.Value)
	case sql.StringLiteral:
		return expr.String(e.Span, e.Value), nil
	case sql.BinaryLiteral:
		return expr.Binary(e.Span, []byte(e.Value)), nil
	default:
		return b.Temporal(e.Span, temporalKinds[e.Kind], e.Value)
	}
}

var temporalKinds = map[sql.LiteralKind]types.Kind{
	sql.DateLiteral: types.Date, sql.TimeLiteral: types.Time,
	sql.TimestampLiteral: types.Timestamp, sql.TimestampLTZLiteral: types.TimestampLTZ,
}

func (b *binder) call(s scope, c *sql.Call) (*expr.Expr, error) {
	if s.group != nil && s.group.results[c] != nil {
		return s.group.results[c], nil
	}
	if err := checkScalarCall(s, c); err != nil {
		return nil, err
	}
	args, err := b.scalars(s, c.Args)
	if err != nil {
		return nil, err
	}
	switch {
	case c.Name == "CURRENT_DATABASE" && len(args) == 0:
		return b.Cast(c.Span, expr.String(c.Span, b.names.database), types.Of(types.VarChar))
	case c.Name == "ITEM" && len(args) == 2 && args[0].Type().Kind == types.Row:
		return rowItem(c, args[0])
	}
	return b.Call(c.Span, c.Name, args...)
}

// rowItem binds row['name'] or row[position].
func rowItem(c *sql.Call, row *expr.Expr) (*expr.Expr, error) {
	fields := len(row.Type().Fields)
	if index, ok := c.Args[1].(*sql.Literal); ok {
		if index.Kind == sql.StringLiteral {
			return expr.Field(c.Span, row, index.Value)
		}
		if i, err := strconv.Atoi(index.Value); err == nil && index.Kind == sql.NumberLiteral && i >= 1 && i <= fields {
			return expr.FieldAt(c.Span, row, i-1), nil
		}
	}
	return nil, diag.Errorf(c.Args[1].Pos(), "the index of a ROW must be a field's name in quotes, or a number from 1 to %d", fields)
}

func checkScalarCall(s scope, c *sql.Call) error {
	switch {
	case c.Over != nil:
		return unsupported(c.Span, "an OVER window")
	case isAggregate(c.Name):
		return misplacedAggregate(c, s.clause)
	case unsupportedFunctions[c.Name] != "":
		return unsupported(c.NameSpan, unsupportedFunctions[c.Name]+" "+c.Name)
	case c.Distinct, c.IgnoreNulls, c.Filter != nil, c.OrderBy != nil:
		return diag.Errorf(c.Span, "%s is not an aggregate, and takes no DISTINCT, FILTER, WITHIN GROUP or IGNORE NULLS", c.Name)
	}
	return nil
}

func (b *binder) caseExpr(s scope, c *sql.Case) (*expr.Expr, error) {
	parts, err := b.scalars(s, sql.Operands(c))
	if err != nil {
		return nil, err
	}
	if c.Operand == nil {
		return b.Call(c.Span, "CASE", parts...)
	}
	operand, parts := parts[0], parts[1:]
	var args []*expr.Expr
	for _, when := range c.Whens {
		tests := parts[:len(when.Values)]
		for i, value := range tests {
			if tests[i], err = b.Call(value.Span(), "=", operand, value); err != nil {
				return nil, err
			}
		}
		test := tests[0]
		if len(tests) > 1 {
			if test, err = b.Call(c.Span, "OR", tests...); err != nil {
				return nil, err
			}
		}
		args, parts = append(args, test, parts[len(tests)]), parts[len(tests)+1:]
	}
	return b.Call(c.Span, "CASE", append(args, parts...)...)
}

// jsonCall passes a JSON function its clauses as arguments, with Flink's defaults filled in:
//
//	JSON_EXISTS(json, path, on error)
//	JSON_VALUE(json, path, a NULL of the RETURNING type, on empty, its default, on error, its default)
//	JSON_QUERY(json, path, a NULL of the RETURNING type, wrapper, on empty, on error)
//	JSON_OBJECT(on null, key, value, ...), JSON_ARRAY(on null, element, ...)
func (b *binder) jsonCall(s scope, c *sql.JSONCall) (*expr.Expr, error) {
	if err := checkScalarCall(s, &c.Call); err != nil {
		return nil, err
	}
	args, err := b.scalars(s, c.Args)
	if err != nil {
		return nil, err
	}
	symbol := func(given, usual string) *expr.Expr { return expr.Symbol(c.Span, cmp.Or(given, usual)) }
	returning := expr.Null(c.Span, cmp.Or(c.Returning, new(types.Of(types.VarChar))).Nullable())
	switch c.Name {
	case "JSON_EXISTS":
		args = append(args, symbol(c.OnError.Kind, "FALSE"))
	case "JSON_VALUE":
		args = append(args, returning)
		for _, behavior := range []sql.JSONBehavior{c.OnEmpty, c.OnError} {
			fallback := returning
			if behavior.Default != nil {
				if fallback, err = b.scalar(s, behavior.Default); err != nil {
					return nil, err
				}
			}
			args = append(args, symbol(behavior.Kind, "NULL"), fallback)
		}
	case "JSON_QUERY":
		args = append(args, returning, symbol(c.Wrapper, "WITHOUT"), symbol(c.OnEmpty.Kind, "NULL"), symbol(c.OnError.Kind, "NULL"))
	case "JSON_OBJECT":
		args = append([]*expr.Expr{symbol(c.OnNull, "NULL")}, args...)
	case "JSON_ARRAY":
		args = append([]*expr.Expr{symbol(c.OnNull, "ABSENT")}, args...)
	}
	return b.Call(c.Span, c.Name, args...)
}
