package sql

import (
	"math"
	"slices"
)

func (p *parser) atQuery() bool {
	return p.at("SELECT") || p.at("WITH") || p.at("VALUES") || p.at("TABLE") && !p.at("TABLE (")
}

// atQueryTail reports whether what comes next carries on a query in parentheses.
func (p *parser) atQueryTail() bool {
	return slices.ContainsFunc([]string{"UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH"}, p.at)
}

func (p *parser) query() Query {
	defer p.leave(p.enter())
	start := p.tok.start
	if !p.accept("WITH") {
		return p.queryAfter(start, p.queryPrimary())
	}
	p.refuse("RECURSIVE")
	tables := list(p, p.commonTable)
	body := p.query()
	return &With{p.since(start), tables, body}
}

func (p *parser) commonTable() CommonTable {
	t := CommonTable{Name: p.ident()}
	if p.at("(") {
		t.Columns = p.idents()
	}
	p.expect("AS (")
	t.Query = p.query()
	p.expect(")")
	return t
}

// queryAfter reads the rest of a query that starts with first.
func (p *parser) queryAfter(start int, first Query) Query {
	intersections := func(start int, first Query) Query { return p.setOps(start, first, p.queryPrimary, "INTERSECT") }
	operand := func() Query {
		defer p.leave(p.enter())
		start := p.tok.start
		return intersections(start, p.queryPrimary())
	}
	return p.ordered(start, p.setOps(start, intersections(start, first), operand, "UNION", "EXCEPT"))
}

// setOps reads a chain of ops. Each run of one operator becomes one node.
func (p *parser) setOps(start int, left Query, operand func() Query, ops ...string) Query {
	var run *SetOp
	for {
		p.refuse("MINUS")
		opStart := p.tok.start
		op := p.acceptAny(ops...)
		if op == "" {
			return left
		}
		all := p.acceptAny("ALL", "DISTINCT") == "ALL"
		if run == nil || run.Op != op || run.All != all {
			p.deepen()
			run = &SetOp{Op: op, OpSpan: p.since(opStart).Span, All: all, Inputs: []Query{left}}
			left = run
		}
		run.Inputs = append(run.Inputs, operand())
		run.At = p.since(start)
	}
}

func (p *parser) ordered(start int, q Query) Query {
	o := &Ordered{Query: q, Limit: -1}
	clauses := p.tok.start
	if p.accept("ORDER") {
		p.expect("BY")
		o.OrderBy = list(p, p.sortKey)
	}
	count := func() int64 { return p.integer("the number of rows", 0, math.MaxInt64) }
	limited := p.accept("LIMIT")
	if limited && !p.accept("ALL") {
		o.Limit = count()
	}
	if p.accept("OFFSET") {
		o.Offset = count()
		p.acceptAny("ROW", "ROWS")
	}
	if !limited && p.accept("FETCH") {
		p.expectAny("FIRST", "NEXT")
		if o.Limit = 1; p.tok.kind == tokNumber {
			o.Limit = count()
		}
		p.expectAny("ROW", "ROWS")
		p.expect("ONLY")
	}
	if p.tok.start == clauses {
		return q
	}
	o.At, o.Clauses = p.since(start), p.since(clauses).Span
	return o
}

func (p *parser) sortKey() SortKey {
	k := SortKey{Expr: p.expr(), Descending: p.acceptAny("ASC", "DESC") == "DESC"}
	k.NullsFirst = !k.Descending
	if p.accept("NULLS") {
		k.NullsFirst = p.expectAny("FIRST", "LAST") == "FIRST"
	}
	return k
}

func (p *parser) queryPrimary() Query {
	start := p.tok.start
	switch p.acceptAny("SELECT", "VALUES", "TABLE", "(") {
	case "SELECT":
		return p.selectBlock(start)
	case "VALUES":
		rows := list(p, p.valuesRow)
		return &Values{p.since(start), rows}
	case "TABLE":
		name := p.objectName(Table)
		at := p.since(start)
		return &Select{At: at, Items: []SelectItem{{Expr: &Star{At: at}}}, From: &TableRef{At: name.At, Name: name}}
	case "":
		p.expectedHint("a query", p.didYouMean([]string{"SELECT", "VALUES"}))
	}
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) valuesRow() ValuesRow {
	start := p.tok.start
	var exprs []Expr
	if p.accept("ROW") || p.at("(") {
		exprs = parenthesized(p, p.expr)
	} else {
		exprs = []Expr{p.expr()}
	}
	return ValuesRow{p.since(start), exprs}
}

func (p *parser) selectBlock(start int) *Select {
	s := &Select{Hints: p.hints()}
	if t := p.tok; p.acceptAny("DISTINCT", "ALL") == "DISTINCT" {
		s.Distinct = &At{p.span(t)}
	}
	s.Items = list(p, p.selectItem)
	if p.accept("FROM") {
		s.From = p.joins()
	}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if t := p.tok; p.accept("GROUP") {
		p.expect("BY")
		keys := list(p, p.groupKey)
		s.GroupBy = &GroupBy{p.since(t.start), keys}
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	if p.accept("WINDOW") {
		s.Windows = list(p, func() NamedWindow {
			name := p.ident()
			p.expect("AS")
			return NamedWindow{name, p.window()}
		})
	}
	if p.accept("QUALIFY") {
		s.Qualify = p.expr()
	}
	s.At = p.since(start)
	return s
}

func (p *parser) selectItem() SelectItem {
	if t := p.tok; p.accept("*") {
		return SelectItem{Expr: &Star{At: At{p.span(t)}}}
	}
	item := SelectItem{Expr: p.expr()}
	if _, star := item.Expr.(*Star); !star && p.atAlias() {
		item.Alias = new(p.ident())
	}
	return item
}

// atAlias takes AS, and reports whether an alias comes next. A reserved word
// that can be nothing else counts as one, so that the error says what is wrong with it.
func (p *parser) atAlias() bool {
	if p.accept("AS") || p.tok.isName() {
		return true
	}
	if p.tok.kind != tokWord || structural[p.tok.text] || p.at("END") {
		return false
	}
	next := p.peek(1)
	return next.kind == tokEOF && !p.atQueryTail() || slices.ContainsFunc([]string{",", "FROM", "WHERE", "ON"}, next.is)
}

func (p *parser) groupKey() Expr {
	defer p.leave(p.enter())
	t := p.tok
	if p.accept("( )") {
		return p.operator(t.start, t, "ROW")
	}
	if name := p.acceptAny("GROUPING SETS", "ROLLUP", "CUBE"); name != "" {
		return p.operator(t.start, t, name, parenthesized(p, p.groupKey)...)
	}
	return p.expr()
}

func (p *parser) window() *Window {
	start := p.tok.start
	w := &Window{}
	inline := p.accept("(")
	if !inline || p.tok.isName() {
		w.Base = new(p.ident())
	}
	if inline {
		if p.accept("PARTITION BY") {
			w.PartitionBy = list(p, p.expr)
		}
		if p.accept("ORDER BY") {
			w.OrderBy = list(p, p.sortKey)
		}
		if unit := p.acceptAny("ROWS", "RANGE"); unit != "" {
			between := p.accept("BETWEEN")
			w.Frame = &Frame{Rows: unit == "ROWS", Start: p.bound(), End: Bound{Kind: "CURRENT ROW"}}
			if between {
				p.expect("AND")
				w.Frame.End = p.bound()
			}
		}
		p.refuse("EXCLUDE")
		p.expect(")")
	}
	w.At = p.since(start)
	return w
}

func (p *parser) bound() Bound {
	if p.accept("CURRENT ROW") {
		return Bound{Kind: "CURRENT ROW"}
	}
	var offset Expr
	if !p.accept("UNBOUNDED") {
		offset = p.expr()
	}
	return Bound{p.expectAny("PRECEDING", "FOLLOWING"), offset}
}

func (p *parser) hints() []Hint {
	if !p.accept("/*+") {
		return nil
	}
	return listUntil(p, "*/", p.hint)
}

func (p *parser) hint() Hint {
	if p.tok.kind != tokWord {
		p.expected("the name of a hint")
	}
	t := p.advance()
	h := Hint{At: At{p.span(t)}, Name: t.text}
	if p.accept("( )") || !p.accept("(") {
		return h
	}
	if p.peek(1).is("=") {
		h.Options = listUntil(p, ")", func() Option {
			key := p.hintWord()
			p.expect("=")
			return Option{key.At, key.Name, p.text()}
		})
	} else {
		h.Args = Names(listUntil(p, ")", p.hintWord))
	}
	return h
}

func (p *parser) hintWord() Ident {
	if t := p.tok; t.kind == tokString || t.kind == tokNumber {
		return Ident{At{p.span(p.advance())}, t.text}
	}
	return p.ident()
}
