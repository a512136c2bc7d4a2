package sql

import (
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/types"
)

// A Node is any part of a statement.
type Node interface {
	Pos() diag.Span
	Text() string
}

// At places a node in its script. Every node embeds it.
type At struct{ Span diag.Span }

// Pos returns where the node stands.
func (a At) Pos() diag.Span { return a.Span }

// Text returns the node as it was written.
func (a At) Text() string { return a.Span.Text() }

// An Ident is one name, without its backticks. Case matters.
type Ident struct {
	At
	Name string
}

// A Name is one or more identifiers joined by dots. As an expression it is a
// column, perhaps after its table and perhaps followed by fields.
type Name struct {
	At
	Parts []Ident
}

// Strings returns the parts of n.
func (n Name) Strings() []string { return Names(n.Parts) }

func (n Name) String() string { return strings.Join(n.Strings(), ".") }

// Names returns the name of each identifier.
func Names(ids []Ident) []string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.Name
	}
	return names
}

// An Expr is a *Name, *Star, *Literal, *Interval, *Symbol, *Call, *Cast,
// *Case, *Field, *JSONCall, *NamedArg, *TableArg or *Subquery.
type Expr interface {
	Node
	expr()
}

// A Star is * or qualifier.*, in a select list or as COUNT's argument.
type Star struct {
	At
	Qualifier []Ident
}

// A LiteralKind says how a literal was written.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral LiteralKind = iota
	BoolLiteral
	NumberLiteral
	StringLiteral
	BinaryLiteral
	DateLiteral
	TimeLiteral
	TimestampLiteral
	TimestampLTZLiteral
)

// A Literal is a constant. Value is TRUE, FALSE or UNKNOWN; a number as written,
// with its minus sign; or the content of the quotes with escapes and hex decoded.
type Literal struct {
	At
	Kind  LiteralKind
	Value string
}

// An Interval is an interval literal, worked out to a count of months or of milliseconds.
type Interval struct {
	At
	Qualifier IntervalQualifier
	Value     int64
}

// An IntervalQualifier names the first and last field of an interval, such as DAY TO SECOND.
type IntervalQualifier struct {
	From, To  string // the same if there is one field
	Precision int    // digits of the first field
	Fraction  int    // digits after the seconds
}

// Months reports whether the interval counts months, not milliseconds.
func (q IntervalQualifier) Months() bool {
	return q.From == "YEAR" || q.From == "QUARTER" || q.From == "MONTH"
}

// A Symbol is a keyword given as an argument, such as a time unit, in its standard spelling.
type Symbol struct {
	At
	Name string
}

// A Call applies a function or an operator. Name is in upper case, and special
// syntax is brought into this one form:
//
//	a + b, -a, a || b, a <> b     the operator's sign
//	a AND b AND c, a OR b         AND, OR, with any number of arguments
//	a NOT LIKE b, NOT IN, ...     NOT around the plain form
//	a IS [NOT] NULL, TRUE, ...    IS NULL, IS NOT TRUE, IS DISTINCT FROM, IS JSON ARRAY, ...
//	a LIKE b ESCAPE c             LIKE(a, b, c); SIMILAR TO likewise
//	a BETWEEN b AND c             BETWEEN(a, b, c), BETWEEN SYMMETRIC(a, b, c)
//	a IN (b, c)                   IN(a, b, c)
//	(a, b) OVERLAPS (c, d)        OVERLAPS(a, b, c, d)
//	INTERVAL n DAY                n * INTERVAL '1' DAY
//	a[i], ARRAY[], MAP[], (a, b)  ITEM, ARRAY, MAP, ROW
//	EXTRACT(u FROM a)             EXTRACT(u, a), with a *Symbol; FLOOR(a, u), TIMESTAMPADD(u, n, a) likewise
//	TRIM(BOTH c FROM a)           TRIM(BOTH, c, a), always with all three
//	SUBSTRING, OVERLAY, POSITION  their arguments in the order written
type Call struct {
	At
	Name        string
	NameSpan    diag.Span
	Args        []Expr
	Distinct    bool
	IgnoreNulls bool
	OrderBy     []SortKey // WITHIN GROUP
	Filter      Expr
	Over        *Window
}

// A Cast is CAST or TRY_CAST.
type Cast struct {
	At
	Value Expr
	Type  types.Type
	Try   bool
}

// A Case is a CASE expression. Operand and Else may be nil.
type Case struct {
	At
	Operand Expr
	Whens   []When
	Else    Expr
}

// A When is one branch of a Case. It has several Values only if the Case has an Operand.
type When struct {
	Values []Expr
	Then   Expr
}

// A Field reads a field of a ROW that is not itself a Name, as in a[1].b.
type Field struct {
	At
	Row  Expr
	Name Ident
}

// A JSONCall is a JSON function with its clauses. A clause left out is empty.
type JSONCall struct {
	Call             // the Args of JSON_OBJECT are keys and values in turn
	Returning        *types.Type
	Wrapper          string // WITHOUT, CONDITIONAL or UNCONDITIONAL
	OnNull           string // NULL or ABSENT
	OnEmpty, OnError JSONBehavior
}

// A JSONBehavior is what stands before ON EMPTY or ON ERROR.
type JSONBehavior struct {
	Kind    string // NULL, ERROR, DEFAULT, EMPTY ARRAY, EMPTY OBJECT, TRUE, FALSE or UNKNOWN
	Default Expr
}

// A NamedArg is an argument written as name => value.
type NamedArg struct {
	At
	Name  Ident
	Value Expr
}

// A TableArg is TABLE t as an argument of a table function.
type TableArg struct {
	At
	Table       TableExpr
	PartitionBy []Expr
}

// A Subquery is a query used as a value, or as the argument of IN or EXISTS.
type Subquery struct {
	At
	Query Query
}

func (*Name) expr()     {}
func (*Star) expr()     {}
func (*Literal) expr()  {}
func (*Interval) expr() {}
func (*Symbol) expr()   {}
func (*Call) expr()     {}
func (*Cast) expr()     {}
func (*Case) expr()     {}
func (*Field) expr()    {}
func (*NamedArg) expr() {}
func (*TableArg) expr() {}
func (*Subquery) expr() {}

// Operands returns the expressions directly inside e, short of those in a subquery or a window.
func Operands(e Expr) []Expr {
	var all []Expr
	add := func(es ...Expr) {
		for _, e := range es {
			if e != nil {
				all = append(all, e)
			}
		}
	}
	switch e := e.(type) {
	case *Call:
		add(e.Args...)
		add(e.Filter)
	case *JSONCall:
		add(e.Args...)
		add(e.Filter, e.OnEmpty.Default, e.OnError.Default)
	case *Cast:
		add(e.Value)
	case *Case:
		add(e.Operand)
		for _, w := range e.Whens {
			add(w.Values...)
			add(w.Then)
		}
		add(e.Else)
	case *Field:
		add(e.Row)
	case *NamedArg:
		add(e.Value)
	}
	return all
}
