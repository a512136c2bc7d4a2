package sql

// joins reads the content of a FROM clause. Commas and JOINs alike group from the left.
func (p *parser) joins() TableExpr {
	defer p.leave(p.enter())
	start := p.tok.start
	left := p.tablePrimary()
	for {
		p.refuse("CROSS APPLY", "OUTER APPLY", "LEFT SEMI JOIN", "LEFT ANTI JOIN")
		opStart := p.tok.start
		j := &Join{Left: left, Natural: p.accept("NATURAL")}
		switch j.Kind = p.acceptAny(",", "JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL"); j.Kind {
		case "":
			if j.Natural {
				p.expected("JOIN")
			}
			return left
		case ",":
			j.Kind = "CROSS"
		case "JOIN":
			j.Kind = "INNER"
		case "LEFT", "RIGHT", "FULL":
			p.accept("OUTER")
			fallthrough
		default:
			p.expect("JOIN")
		}
		j.KindSpan = p.since(opStart).Span
		p.deepen()
		j.Right = p.tablePrimary()
		if j.Kind != "CROSS" && !j.Natural {
			if p.expectAny("ON", "USING") == "ON" {
				j.On = p.expr()
			} else {
				j.Using = p.idents()
			}
		}
		j.At = p.since(start)
		left = j
	}
}

func (p *parser) tablePrimary() TableExpr {
	defer p.leave(p.enter())
	start := p.tok.start
	lateral := p.accept("LATERAL")
	switch {
	case p.accept("UNNEST"):
		u := &Unnest{Args: parenthesized(p, p.expr), Ordinality: p.accept("WITH ORDINALITY")}
		u.At, u.Alias = p.since(start), p.tableAlias()
		return u
	case p.accept("TABLE ("):
		call := p.tableCall()
		p.expect(")")
		return &TableCall{p.since(start), call, p.tableAlias()}
	case p.tok.isName() && p.peek(1).is("("):
		call := p.tableCall()
		return &TableCall{p.since(start), call, p.tableAlias()}
	case p.accept("("):
		return p.tableInParentheses(start, lateral)
	case p.tok.kind == tokWord && structural[p.tok.text]:
		p.expected("a table")
	}
	t := &TableRef{Name: p.objectName(Table), Hints: p.hints()}
	if p.accept("FOR") {
		p.expect("SYSTEM_TIME AS OF")
		t.AsOf = p.expr()
	}
	t.At, t.Alias = p.since(start), p.tableAlias()
	return t
}

func (p *parser) tableCall() *Call {
	e := p.primary()
	call, ok := e.(*Call)
	if !ok {
		p.fail(e.Pos(), "expected a table function, such as TUMBLE(...)")
	}
	return call
}

// tableInParentheses reads a query or a join, after its opening parenthesis.
func (p *parser) tableInParentheses(start int, lateral bool) TableExpr {
	var q Query
	if p.atQuery() {
		q = p.query()
	} else {
		inner := p.joins()
		derived, ok := inner.(*Derived)
		if !ok || derived.Alias != nil {
			p.expect(")")
			if p.tableAlias() != nil {
				p.unsupported(start, "an alias for a table or join in parentheses")
			}
			return inner
		}
		q = p.queryAfter(derived.Span.Start, derived.Query)
	}
	p.expect(")")
	return &Derived{p.since(start), q, lateral, p.tableAlias()}
}

func (p *parser) tableAlias() *Alias {
	var alias *Alias
	if p.atAlias() {
		alias = &Alias{Name: p.ident()}
		if p.at("(") {
			alias.Columns = p.idents()
		}
	}
	p.refuse("MATCH_RECOGNIZE", "TABLESAMPLE", "PIVOT", "UNPIVOT")
	return alias
}
