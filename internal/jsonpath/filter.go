package jsonpath

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/format/json"
)

// A condition is a connective over terms, a comparison of two operands, or a test that a path exists.
type condition struct {
	operator    string // "" tests existence
	terms       []*condition
	left, right operand
}

// An operand is a path from the item or the document's root, or else a literal.
type operand struct {
	path     *Path
	fromRoot bool
	literal  json.Value
}

func (p *parser) or() *condition  { return p.connect("||", p.and) }
func (p *parser) and() *condition { return p.connect("&&", p.term) }

func (p *parser) connect(operator string, term func() *condition) *condition {
	c := &condition{operator: operator}
	for more := true; more; more = p.acceptToken(operator) {
		c.terms = append(c.terms, term())
	}
	return c
}

func (p *parser) term() *condition {
	if p.acceptToken("!") {
		return &condition{operator: "!", terms: []*condition{p.term()}}
	}
	if p.acceptToken("(") {
		defer p.expect(")")
		return p.or()
	}
	c := &condition{left: p.operand()}
	if c.operator = p.span("<>=!~"); c.operator == "" {
		c.operator = strings.ToLower(p.span("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"))
	}
	switch c.operator {
	case "==", "!=", "===", "!==", "<", "<=", ">", ">=", "in", "nin":
		if c.right = p.operand(); c.right.literal.Kind == json.Array && !strings.HasSuffix(c.operator, "in") {
			p.refuse("a comparison with a list")
		}
	case "=~", "subsetof", "anyof", "noneof", "size", "empty", "contains", "all", "type", "matches", "exists":
		p.refuse("the filter operator " + c.operator)
	default:
		if c.operator != "" || c.left.path == nil {
			p.expected("a comparison")
		}
	}
	return c
}

func (p *parser) operand() (o operand) {
	defer p.span(" ")
	switch o.fromRoot = p.acceptToken("$"); {
	case o.fromRoot || p.accept("@"):
		o.path = p.path(".[( )<>=!~&|")
	case p.acceptToken("["):
		o.literal.Kind = json.Array
		for more := !p.sees("]"); more; more = p.acceptToken(",") {
			o.literal.Items = append(o.literal.Items, p.scalar())
		}
		p.expect("]")
	default:
		o.literal = p.scalar()
	}
	return o
}

var number = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)

func (p *parser) scalar() json.Value {
	switch start := p.at; {
	case p.sees(`'"`):
		return json.Value{Kind: json.String, Text: []byte(p.quoted())}
	case p.accept("null"):
		return null
	case p.accept("true") || p.accept("false"):
		return json.Value{Kind: json.Boolean, Text: []byte(p.text[start:p.at])}
	case p.sees("{["):
		p.refuse("an object or a nested list in a filter")
	}
	text := []byte(p.span("+-.0123456789eE"))
	if !number.Match(text) {
		p.expected("a value")
	}
	return json.Value{Kind: json.Number, Text: text}
}

var null = json.Value{Kind: json.Null, Text: []byte("null")}

func (f *Finder) holds(c *condition, item *json.Value) bool {
	switch c.operator {
	case "||", "&&":
		decisive := c.operator == "||"
		for _, term := range c.terms {
			if f.holds(term, item) == decisive {
				return decisive
			}
		}
		return !decisive
	case "!":
		return !f.holds(c.terms[0], item)
	case "":
		return f.operand(&c.left, item, requiring).Kind != json.Missing
	}
	a, b := f.operand(&c.left, item, f.mode), f.operand(&c.right, item, f.mode)
	switch c.operator {
	case "==", "!=":
		return equal(&a, &b) == (c.operator == "==")
	case "===", "!==":
		return (a.Kind == b.Kind && equal(&a, &b)) == (c.operator == "===")
	case "in", "nin":
		found := b.Kind == json.Array && slices.ContainsFunc(b.Items, func(v json.Value) bool { return equal(&a, &v) })
		return found == (c.operator == "in")
	}
	var order int
	switch {
	case a.Kind == json.Number && b.Kind == json.Number:
		order = json.CompareNumbers(a.Text, b.Text)
	case a.Kind == json.String && b.Kind == json.String:
		order = json.CompareKeys(a.Text, b.Text)
	default:
		return false
	}
	return strings.IndexByte(c.operator, "<=>"[order+1]) >= 0
}

// operand returns a Missing value for a path that fails.
func (f *Finder) operand(o *operand, item *json.Value, m mode) json.Value {
	if o.path == nil {
		return o.literal
	}
	if o.fromRoot {
		item = &f.root
	}
	v, _ := f.follow(o.path, item, m)
	return v
}

// equal also matches a number with a string that spells it.
func equal(a, b *json.Value) bool {
	switch {
	case a.Kind == json.Number && (b.Kind == json.Number || b.Kind == json.String && number.Match(b.Text)):
		return json.CompareNumbers(a.Text, b.Text) == 0
	case a.Kind == json.String && b.Kind == json.Number:
		return bytes.Equal(a.Text, json.AppendNumber(nil, b.Text))
	case a.Kind != b.Kind || a.Kind == json.Missing:
		return false
	case a.IsScalar():
		return bytes.Equal(a.Text, b.Text)
	}
	return bytes.Equal(json.AppendSorted(nil, clone(a)), json.AppendSorted(nil, clone(b)))
}

// clone lets a value be sorted without reordering the document.
func clone(v *json.Value) *json.Value {
	c := *v
	c.Items = slices.Clone(v.Items)
	for i := range c.Items {
		c.Items[i] = *clone(&c.Items[i])
	}
	return &c
}
