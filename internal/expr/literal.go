package expr

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// literal copies the first row of v, so that equal literals have equal bytes.
func literal(span diag.Span, t types.Type, v *vec.Vector) *Expr {
	own := vec.New(t)
	if v.IsNull(0) {
		own.AppendNull()
	} else {
		own.AppendRange(v, 0, 1)
	}
	return seal(&Expr{kind: KindLiteral, typ: t, span: span, value: own})
}

// Literal returns the first row of v as a literal of v's type.
func Literal(span diag.Span, v *vec.Vector) *Expr { return literal(span, v.Type, v) }

// Fixed returns a NOT NULL literal of a fixed-width type, whose Go value must be T.
func Fixed[T vec.Fixed](span diag.Span, t types.Type, x T) *Expr {
	v := vec.New(t.Required())
	vec.Append(v, x)
	return Literal(span, v)
}

// Null returns a NULL of a type. A bare NULL has the zero Type.
func Null(span diag.Span, t types.Type) *Expr { return Literal(span, fn.NullOf(t)) }

// Bool returns TRUE or FALSE.
func Bool(span diag.Span, b bool) *Expr { return Fixed(span, types.Of(types.Boolean), b) }

// Symbol returns a keyword that a function takes as an argument, such as DAY or LEADING.
func Symbol(span diag.Span, keyword string) *Expr {
	e := Fixed(span, types.Of(types.Null), false)
	e.name = strings.ToUpper(keyword)
	return seal(e)
}

// String returns a CHAR(n) literal.
func String(span diag.Span, s string) *Expr {
	v := vec.New(types.Sized(types.Char, utf8.RuneCountInString(s)).Required())
	v.AppendString(s)
	return Literal(span, v)
}

// Binary returns a BINARY(n) literal.
func Binary(span diag.Span, b []byte) *Expr {
	v := vec.New(types.Sized(types.Binary, len(b)).Required())
	v.AppendBytes(b)
	return Literal(span, v)
}

// Number reads a numeric literal, which may have a sign. With an exponent it is a DOUBLE, with a
// fraction a DECIMAL, and otherwise the first of INT, BIGINT and DECIMAL that holds it.
func Number(span diag.Span, text string) (*Expr, error) {
	if strings.ContainsAny(text, "eE") {
		x, err := value.ParseFloating([]byte(text), 64)
		if err != nil {
			return nil, diag.Errorf(span, "the number is not a DOUBLE: %w", err)
		}
		return Fixed(span, types.Of(types.Double), x), nil
	}
	if n, err := strconv.ParseInt(strings.TrimSuffix(text, "."), 10, 64); err == nil {
		if n == int64(int32(n)) {
			return Fixed(span, types.Of(types.Int), int32(n)), nil
		}
		return Fixed(span, types.Of(types.BigInt), n), nil
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-"), ".")
	precision := len(whole) + len(fraction)
	if precision > types.MaxDecimalPrecision {
		precision = max(len(strings.TrimLeft(whole, "0"))+len(fraction), types.MaxDecimalPrecision)
	}
	if precision > types.MaxDecimalPrecision {
		return nil, diag.Errorf(span, "the number has more than %d digits", types.MaxDecimalPrecision).
			Hintf("add an exponent, as in 1.5E0, to make it a DOUBLE")
	}
	n, err := value.ParseDecimal([]byte(text), precision, len(fraction))
	if err != nil {
		return nil, diag.Errorf(span, "the number is not a DECIMAL: %w", err)
	}
	v := vec.New(types.DecimalOf(precision, len(fraction)).Required())
	value.AddDecimalRow(v, n)
	return Literal(span, v), nil
}

const (
	datePattern = `\d{4}-\d\d?-\d\d?`
	timePattern = `\d\d?:\d\d?:\d\d?(?:\.(\d{0,9}))?`
)

var temporalForms = map[types.Kind]struct {
	pattern *regexp.Regexp
	example string
}{
	types.Date:      {regexp.MustCompile(`^` + datePattern + `()$`), "2024-02-29"},
	types.Time:      {regexp.MustCompile(`^` + timePattern + `$`), "13:45:00"},
	types.Timestamp: {regexp.MustCompile(`^` + datePattern + `(?: ` + timePattern + `)?$`), "2024-02-29 13:45:00.123"},
}

// Temporal reads the quoted text of a DATE, TIME, TIMESTAMP or TIMESTAMP_LTZ literal. Its
// precision is the number of fractional digits written.
func (b Builder) Temporal(span diag.Span, kind types.Kind, text string) (*Expr, error) {
	form := temporalForms[min(kind, types.Timestamp)]
	if parts := form.pattern.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		exact := b
		exact.Strict = true
		e, err := exact.Cast(span, String(span, parts[0]), types.Sized(kind, len(parts[1])))
		if err == nil && e.kind == KindLiteral {
			return b.Cast(span, e, e.typ)
		}
	}
	return nil, diag.Errorf(span, "'%s' is not a valid %s", text, kind).Hintf("write it like '%s'", form.example)
}
