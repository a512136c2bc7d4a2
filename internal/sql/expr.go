package sql

import "strings"

// How tightly operators bind, loosest first. As in Flink, || binds like *.
const (
	precOr = iota + 1
	precAnd
	precNot
	precIs
	precCompare
	precBetween
	precAdd
	precMultiply
	precSign
)

var precedence = map[string]int{
	"OR": precOr, "AND": precAnd, "IS": precIs,
	"=": precCompare, "<>": precCompare, "<": precCompare, "<=": precCompare, ">": precCompare, ">=": precCompare,
	"OVERLAPS": precCompare,
	"BETWEEN":  precBetween, "IN": precBetween, "LIKE": precBetween, "SIMILAR": precBetween,
	"ILIKE": precBetween, "RLIKE": precBetween,
	"+": precAdd, "-": precAdd,
	"*": precMultiply, "/": precMultiply, "%": precMultiply, "||": precMultiply,
}

func (p *parser) expr() Expr { return p.exprAbove(0) }

// exprAbove reads an expression whose operators all bind tighter than floor.
func (p *parser) exprAbove(floor int) Expr {
	defer p.leave(p.enter())
	start := p.tok.start
	left := p.prefixed()
	for {
		prec := p.nextPrecedence()
		if prec <= floor {
			return left
		}
		p.deepen()
		op := p.tok
		switch {
		case prec <= precAnd:
			args := []Expr{left}
			for p.accept(op.text) {
				args = append(args, p.exprAbove(prec))
			}
			left = p.operator(start, op, op.text, args...)
		case op.is("IS"):
			left = p.is(start, left)
		case op.is("OVERLAPS"):
			p.advance()
			left = p.operator(start, op, op.text, append(p.period(left), p.period(p.exprAbove(prec))...)...)
		case prec == precBetween:
			negated := p.accept("NOT")
			if left = p.membership(start, left); negated {
				left = p.operator(start, op, "NOT", left)
			}
		default:
			p.advance()
			if prec == precCompare && (p.at("ALL (") || p.at("ANY (") || p.at("SOME (")) {
				p.unsupported(op.start, "a comparison with "+p.advance().text)
			}
			left = p.operator(start, op, op.text, left, p.exprAbove(prec))
		}
	}
}

// nextPrecedence returns that of the operator that comes next, or 0.
func (p *parser) nextPrecedence() int {
	switch {
	case p.tok.kind != tokWord && p.tok.kind != tokSymbol:
		return 0
	case p.at("NOT"):
		if next := p.peek(1); next.kind == tokWord && precedence[next.text] == precBetween {
			return precBetween
		}
	case p.at("IS DISTINCT"), p.at("IS NOT DISTINCT"):
		return precCompare
	}
	return precedence[p.tok.text]
}

// operator makes the call that runs from start to the last token taken.
func (p *parser) operator(start int, op token, name string, args ...Expr) *Call {
	return &Call{At: p.since(start), Name: name, NameSpan: p.span(op), Args: args}
}

func (p *parser) prefixed() Expr {
	switch op := p.tok; {
	case p.accept("NOT"):
		return p.operator(op.start, op, "NOT", p.exprAbove(precNot))
	case p.acceptAny("-", "+") != "":
		operand := p.exprAbove(precSign)
		// The sign belongs to a number, so that -2147483648 is an INT.
		if n, ok := operand.(*Literal); ok && n.Kind == NumberLiteral {
			if op.is("-") {
				n.Value = strings.TrimPrefix("-"+n.Value, "--")
			}
			n.At = p.since(op.start)
			return n
		}
		return p.operator(op.start, op, op.text, operand)
	}
	start := p.tok.start
	e := p.primary()
	for {
		switch op := p.tok; {
		case p.accept("["):
			index := p.expr()
			p.expect("]")
			e = p.operator(start, op, "ITEM", e, index)
		case p.accept("."):
			name := p.ident()
			e = &Field{p.since(start), e, name}
		default:
			return e
		}
		p.deepen()
	}
}

func (p *parser) is(start int, left Expr) Expr {
	op := p.advance()
	name := "IS "
	if p.accept("NOT") {
		name = "IS NOT "
	}
	p.refuse("EMPTY", "A SET")
	test := p.expectAny("NULL", "TRUE", "FALSE", "UNKNOWN", "DISTINCT FROM", "JSON")
	switch test {
	case "DISTINCT FROM":
		return p.operator(start, op, name+test, left, p.exprAbove(precCompare))
	case "JSON":
		kind := p.acceptAny("VALUE", "SCALAR", "ARRAY", "OBJECT")
		if kind == "" {
			kind = "VALUE"
		}
		test += " " + kind
	}
	return p.operator(start, op, name+test, left)
}

// membership reads BETWEEN, IN, LIKE or SIMILAR TO with what follows it.
func (p *parser) membership(start int, left Expr) Expr {
	p.refuse("ILIKE", "RLIKE")
	op := p.advance()
	name, args := op.text, []Expr{left}
	switch name {
	case "BETWEEN":
		if p.acceptAny("SYMMETRIC", "ASYMMETRIC") == "SYMMETRIC" {
			name = "BETWEEN SYMMETRIC"
		}
		args = append(args, p.exprAbove(precBetween))
		p.expect("AND")
		args = append(args, p.exprAbove(precBetween))
	case "IN":
		args = append(args, p.queryOrList()...)
	case "SIMILAR":
		p.expect("TO")
		name = "SIMILAR TO"
		fallthrough
	default:
		args = append(args, p.exprAbove(precBetween))
		if p.accept("ESCAPE") {
			args = append(args, p.exprAbove(precBetween))
		}
	}
	return p.operator(start, op, name, args...)
}

func (p *parser) period(e Expr) []Expr {
	row, ok := e.(*Call)
	if !ok || row.Name != "ROW" || len(row.Args) != 2 {
		p.fail(e.Pos(), "each side of OVERLAPS must be (start, end) or (start, interval)")
	}
	return row.Args
}

// queryOrList reads parentheses that hold a query, which gives one *Subquery, or expressions.
func (p *parser) queryOrList() []Expr {
	start := p.tok.start
	p.expect("(")
	var q Query
	if p.atQuery() {
		q = p.query()
	} else {
		first := p.expr()
		sub, ok := first.(*Subquery)
		if !ok || !p.atQueryTail() {
			if p.expectAny(",", ")") == ")" {
				return []Expr{first}
			}
			return append([]Expr{first}, listUntil(p, ")", p.expr)...)
		}
		q = p.queryAfter(sub.Span.Start, sub.Query)
	}
	p.expect(")")
	return []Expr{&Subquery{p.since(start), q}}
}

func (p *parser) primary() Expr {
	if e := p.literal(); e != nil {
		return e
	}
	t := p.tok
	switch {
	case t.is("("):
		items := p.queryOrList()
		if len(items) > 1 {
			return p.operator(t.start, t, "ROW", items...)
		}
		if c, ok := items[0].(*Call); ok && c.Name == "-" && unitOf(p.tok) != "" && !p.tok.isName() {
			p.failHint(p.span(p.tok), "use TIMESTAMPDIFF, or AS and backticks for an alias", "a difference of times as an interval is not supported")
		}
		return items[0]
	case p.at("PERIOD ("):
		p.advance()
		return p.operator(t.start, t, "ROW", parenthesized(p, p.expr)...)
	case t.is("INTERVAL") && (p.peek(1).isName() || p.peek(1).is("(")):
		p.advance()
		n := p.exprAbove(precSign)
		unit := p.timeUnit()
		q := IntervalQualifier{From: unit.Name, To: unit.Name, Precision: 2, Fraction: 6}
		return p.operator(t.start, t, "*", n, &Interval{unit.At, q, p.intervalUnits(unit.At, q)[0].size})
	case t.is("CASE"):
		return p.caseExpr()
	case p.at("ARRAY ["), p.at("MAP ["):
		p.advance()
		p.advance()
		if p.accept("]") {
			p.fail(p.since(t.start).Span, "%s needs at least one element", t.text)
		}
		return p.operator(t.start, t, t.text, listUntil(p, "]", p.expr)...)
	case p.at("MULTISET ["):
		p.advance()
		p.unsupported(t.start, "the MULTISET constructor")
	case t.kind != tokWord && t.kind != tokQuoted, t.kind == tokWord && structural[t.text]:
		p.expected("an expression")
	case p.peek(1).is("("):
		return p.call()
	case t.kind == tokWord && niladic[t.text]:
		return p.operator(t.start, p.advance(), t.text)
	}
	parts := []Ident{p.ident()}
	for p.accept(".") {
		if p.accept("*") {
			return &Star{p.since(t.start), parts}
		}
		parts = append(parts, p.ident())
	}
	if p.at("(") {
		p.unsupported(t.start, "a function of a catalog")
	}
	return &Name{p.since(t.start), parts}
}

func (p *parser) caseExpr() Expr {
	start := p.advance().start
	c := &Case{}
	if !p.at("WHEN") {
		c.Operand = p.expr()
	}
	for word := p.expectAny("WHEN"); word != "END"; word = p.expectAny("WHEN", "ELSE", "END") {
		if word == "ELSE" {
			c.Else = p.expr()
			p.expect("END")
			break
		}
		values := []Expr{p.expr()}
		for c.Operand != nil && p.accept(",") {
			values = append(values, p.expr())
		}
		p.expect("THEN")
		c.Whens = append(c.Whens, When{values, p.expr()})
	}
	c.At = p.since(start)
	return c
}
