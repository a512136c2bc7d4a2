package expr

import (
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// The limits on one expression. A chain of ANDs or ORs given to one Call is one level deep.
const (
	maxDepth = 10_000
	maxSize  = 4_000_000
)

// A Builder makes expressions under a session's settings. Its errors have a place in the script.
type Builder struct{ fn.Env }

// Call applies a function or operator, named in any case. Operators go by their SQL spelling:
//
//   - "+", "-" (one argument or two), "*", "/", "%", "||", "=", "<>", "<", "<=", ">", ">="
//   - "AND" and "OR" (any number of arguments), "NOT"
//   - "IS NULL", "IS NOT TRUE", "IS DISTINCT FROM" and the rest of that family
//   - "BETWEEN" and "BETWEEN SYMMETRIC" (x, low, high), "IN" (x, items...), "LIKE" (x, pattern
//     and perhaps an escape); wrap these in "NOT" to negate them
//   - "CASE" (condition, result, ..., and perhaps a default)
//   - "ROW", "ARRAY", "MAP", and "ITEM" (a collection and an index or key)
func (b Builder) Call(span diag.Span, name string, args ...*Expr) (*Expr, error) {
	known := make([]fn.Arg, len(args))
	for i, arg := range args {
		known[i] = fn.Arg{Type: arg.typ, Const: arg.value, Symbol: arg.Symbol()}
	}
	for i := 0; name == "CASE" && i+1 < len(args); i += 2 {
		if when := args[i]; when.IsCall("IS NOT NULL") && Equal(when.args[0], args[i+1]) {
			known[i+1].Type.NotNull = true
		}
	}
	call, err := fn.Bind(b.Env, name, known)
	if err != nil {
		return nil, place(span, err)
	}
	if call.Constant != nil {
		return literal(span, call.Result, call.Constant), nil
	}
	cast := make([]*Expr, len(args))
	for i, arg := range args {
		if cast[i], err = b.Cast(arg.span, arg, call.Args[i].Type); err != nil {
			return nil, err
		}
		if call.Args[i].Secret { // a literal with a name is shown by that name
			cast[i] = seal(&Expr{kind: KindLiteral, typ: arg.typ, span: arg.span, value: arg.value, name: "'******'"})
		}
	}
	if call.Rewrite != nil {
		return b.expand(span, call.Rewrite, cast)
	}
	binding := call.Binding
	return finish(&Expr{kind: KindCall, span: span, name: call.Name, args: cast, binding: &binding})
}

// place puts an error at a span, keeping its hint.
func place(span diag.Span, err error) error {
	if e, ok := err.(*diag.Error); ok { //nolint:errorlint // a wrapped error keeps its wrapper
		return &diag.Error{Span: span, Err: e.Err, Hint: e.Hint}
	}
	return diag.At(span, err)
}

func (b Builder) expand(span diag.Span, term *fn.Term, args []*Expr) (e *Expr, err error) {
	if term.Function == "" {
		return args[term.Arg], nil
	}
	parts := make([]*Expr, len(term.Terms))
	for i, part := range term.Terms {
		if parts[i], err = b.expand(span, part, args); err != nil {
			return nil, err
		}
	}
	return b.Call(span, term.Function, parts...)
}

// Cast is CAST. The result is nullable just when e is, whatever to says.
func (b Builder) Cast(span diag.Span, e *Expr, to types.Type) (*Expr, error) {
	return b.cast(span, e, to, fn.Explicit)
}

// TryCast is TRY_CAST.
func (b Builder) TryCast(span diag.Span, e *Expr, to types.Type) (*Expr, error) {
	return b.cast(span, e, to, fn.Try)
}

// Assign converts e for a column of type to, if Flink does so without a CAST. It does not enforce
// NOT NULL.
func (b Builder) Assign(e *Expr, to types.Type) (*Expr, error) {
	return b.cast(e.span, e, to, fn.Assignment)
}

func (b Builder) cast(span diag.Span, e *Expr, to types.Type, mode fn.CastMode) (*Expr, error) {
	if to.Kind == types.Time && mode != fn.Assignment && !b.Strict {
		to.Precision = 0 // the only one that Flink's queries have
	}
	if e.typ.Equal(to.WithNotNull(e.typ.NotNull && mode != fn.Try)) {
		return e, nil
	}
	binding, err := fn.BindCast(b.Env, e.typ, to, mode)
	if err != nil {
		return nil, place(span, err)
	}
	return finish(&Expr{kind: KindCast, span: span, name: binding.Name, index: int(mode), args: []*Expr{e}, binding: binding})
}

// Field returns the field of a ROW that has exactly this name.
func Field(span diag.Span, row *Expr, name string) (*Expr, error) {
	if row.typ.Kind != types.Row {
		return nil, diag.Errorf(span, "%s has no field %s, since it is not a ROW", row.typ.Nullable(), name)
	}
	i := row.typ.FieldIndex(name)
	if i < 0 {
		return nil, diag.Errorf(span, "the row has no field %s", name).Suggest(name, row.typ.FieldNames())
	}
	return FieldAt(span, row, i), nil
}

// FieldAt returns field i of a ROW.
func FieldAt(span diag.Span, row *Expr, i int) *Expr {
	binding := fn.BindField(row.typ, i)
	return fold(seal(&Expr{kind: KindField, typ: binding.Result, span: span, name: binding.Name, index: i, args: []*Expr{row}, binding: binding}))
}

func finish(e *Expr) (*Expr, error) {
	e.typ = e.binding.Result
	switch seal(e); {
	case e.depth > maxDepth:
		return nil, diag.Errorf(e.span, "the expression is nested more than %d deep", maxDepth)
	case e.size > maxSize:
		return nil, diag.Errorf(e.span, "the expression has more than %d parts", maxSize)
	}
	return fold(e), nil
}

// fold evaluates a node whose arguments are literals. If that fails the node stays, so that its
// error is raised only for a row that reaches it.
func fold(e *Expr) *Expr {
	for _, arg := range e.args {
		if arg.kind != KindLiteral {
			return e
		}
	}
	if e.volatile || e.kind == KindCall && fn.MakesJSON(e.name) {
		return e
	}
	v, err := Evaluate(e)
	if err != nil {
		return e
	}
	return literal(e.span, e.typ, v)
}

// Evaluate returns the one row of an expression that refers to no column.
func Evaluate(e *Expr) (*vec.Vector, error) {
	out, errs := Compile(nil, []*Expr{e}).Run(&vec.Batch{Len: 1})
	if len(errs) > 0 {
		return nil, errs[0].Err
	}
	return out.Columns[0], nil
}
