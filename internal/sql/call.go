package sql

import (
	"maps"
	"slices"
	"strings"
)

// call reads a name and its parentheses, with the syntax that is special to that function.
func (p *parser) call() Expr {
	t := p.advance()
	c := &Call{Name: upperASCII(t.text), NameSpan: p.span(t)}
	if t.is("EXISTS") {
		c.Args = p.queryOrList()
		if _, ok := c.Args[0].(*Subquery); !ok || len(c.Args) > 1 {
			p.fail(c.Args[0].Pos(), "EXISTS needs a query")
		}
		c.At = p.since(t.start)
		return c
	}
	p.expect("(")
	syntax := t.text
	if t.kind == tokQuoted {
		syntax = ""
	}
	switch syntax {
	case "CAST", "TRY_CAST":
		value := p.expr()
		p.expect("AS")
		to := p.dataType()
		p.expect(")")
		return &Cast{p.since(t.start), value, to, syntax == "TRY_CAST"}
	case "JSON_EXISTS", "JSON_VALUE", "JSON_QUERY", "JSON_OBJECT", "JSON_OBJECTAGG", "JSON_ARRAY", "JSON_ARRAYAGG":
		j := &JSONCall{Call: *c}
		p.jsonArgs(j)
		p.endCall(&j.Call)
		return j
	case "EXTRACT":
		unit := p.timeUnit()
		p.expect("FROM")
		c.Args = []Expr{unit, p.expr()}
	case "TIMESTAMPADD", "TIMESTAMPDIFF":
		unit := p.timeUnit()
		p.expect(",")
		c.Args = append([]Expr{unit}, list(p, p.expr)...)
	case "FLOOR", "CEIL", "CEILING":
		c.Args = []Expr{p.expr()}
		if p.accept("TO") {
			c.Args = append(c.Args, p.timeUnit())
		}
	case "TRIM":
		c.Args = p.trimArgs()
	case "SUBSTRING":
		c.Args = p.keywordArgs(p.expr(), 1, "FROM", "FOR")
	case "OVERLAY":
		c.Args = p.keywordArgs(p.expr(), 2, "PLACING", "FROM", "FOR")
	case "POSITION":
		c.Args = p.keywordArgs(p.exprAbove(precBetween), 1, "IN", "FROM")
	default:
		c.Distinct = p.acceptAny("DISTINCT", "ALL") == "DISTINCT"
		if !p.at(")") {
			c.Args = list(p, p.argument)
		}
		c.IgnoreNulls = p.ignoreNulls()
	}
	p.endCall(c)
	return c
}

// endCall reads the closing parenthesis, and the clauses of an aggregate after it.
func (p *parser) endCall(c *Call) {
	p.expect(")")
	c.IgnoreNulls = p.ignoreNulls() || c.IgnoreNulls
	if p.accept("WITHIN GROUP") {
		p.expect("( ORDER BY")
		c.OrderBy = listUntil(p, ")", p.sortKey)
	}
	if p.accept("FILTER (") {
		p.expect("WHERE")
		c.Filter = p.expr()
		p.expect(")")
	}
	if p.accept("OVER") {
		c.Over = p.window()
	}
	c.At = p.since(c.NameSpan.Start)
}

func (p *parser) ignoreNulls() bool {
	return p.acceptAny("IGNORE NULLS", "RESPECT NULLS") == "IGNORE NULLS"
}

func (p *parser) argument() Expr {
	t := p.tok
	if (t.kind == tokWord || t.kind == tokQuoted) && p.peek(1).is("=>") {
		p.advance()
		p.advance()
		value := p.argumentValue()
		return &NamedArg{p.since(t.start), Ident{At{p.span(t)}, upperASCII(t.text)}, value}
	}
	return p.argumentValue()
}

func (p *parser) argumentValue() Expr {
	start := p.tok.start
	if p.accept("*") {
		return &Star{At: p.since(start)}
	}
	arg := &TableArg{}
	if p.accept("TABLE") {
		if p.at("(") {
			arg.Table = p.tablePrimary()
		} else {
			name := p.objectName(Table)
			arg.Table = &TableRef{At: name.At, Name: name}
		}
	} else {
		e := p.expr()
		sub, ok := e.(*Subquery)
		if !ok || !p.at("PARTITION BY") {
			return e
		}
		arg.Table = &Derived{At: sub.At, Query: sub.Query}
	}
	if p.accept("PARTITION BY") {
		if p.at("(") {
			arg.PartitionBy = parenthesized(p, p.expr)
		} else {
			arg.PartitionBy = []Expr{p.expr()}
		}
	}
	arg.At = p.since(start)
	return arg
}

// keywordArgs reads the arguments after first, each following its keyword or a comma.
func (p *parser) keywordArgs(first Expr, required int, keywords ...string) []Expr {
	args := []Expr{first}
	for i, keyword := range keywords {
		if p.acceptAny(keyword, ",") == "" {
			if i < required {
				p.expected(keyword)
			}
			break
		}
		args = append(args, p.expr())
	}
	return args
}

func (p *parser) trimArgs() []Expr {
	here := At{p.span(p.tok)}
	side := &Symbol{here, p.acceptAny("BOTH", "LEADING", "TRAILING")}
	if side.Name == "" {
		side.Name = "BOTH"
	}
	var chars Expr = &Literal{here, StringLiteral, " "}
	if !p.accept("FROM") {
		first := p.expr()
		if !p.accept("FROM") {
			return []Expr{side, chars, first}
		}
		chars = first
	}
	return []Expr{side, chars, p.expr()}
}

var timeUnits = wordSet(`MILLENNIUM CENTURY DECADE YEAR ISOYEAR QUARTER MONTH WEEK DAY DOW DOY ISODOW
	HOUR MINUTE SECOND MILLISECOND MICROSECOND NANOSECOND EPOCH`)

// unitOf returns the standard spelling of a time unit, or "".
func unitOf(t token) string {
	if t.kind != tokWord {
		return ""
	}
	unit := strings.TrimSuffix(strings.TrimPrefix(t.text, "SQL_TSI_"), "S")
	switch {
	case unit == "DAYOFWEEK":
		return "DOW"
	case unit == "DAYOFYEAR":
		return "DOY"
	case timeUnits[unit]:
		return unit
	}
	return ""
}

func (p *parser) timeUnit() *Symbol {
	unit := unitOf(p.tok)
	if unit == "" {
		p.expectedHint("a time unit such as DAY", p.didYouMean(slices.Sorted(maps.Keys(timeUnits))))
	}
	return &Symbol{At{p.span(p.advance())}, unit}
}

func (p *parser) jsonArgs(j *JSONCall) {
	if strings.HasPrefix(j.Name, "JSON_OBJECT") || strings.HasPrefix(j.Name, "JSON_ARRAY") {
		p.jsonMembers(j)
		return
	}
	document := p.expr()
	p.expect(",")
	j.Args = []Expr{document, p.expr()}
	if j.Name != "JSON_EXISTS" && p.accept("RETURNING") {
		j.Returning = new(p.dataType())
	}
	behaviors, events := []string{"NULL", "ERROR", "DEFAULT"}, []string{"EMPTY", "ERROR"}
	switch j.Name {
	case "JSON_EXISTS":
		behaviors, events = []string{"TRUE", "FALSE", "UNKNOWN", "ERROR"}, []string{"ERROR"}
	case "JSON_QUERY":
		behaviors = []string{"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"}
		if wrapper := p.acceptAny("WITHOUT", "WITH CONDITIONAL", "WITH UNCONDITIONAL", "WITH"); wrapper != "" {
			if j.Wrapper = strings.TrimPrefix(wrapper, "WITH "); wrapper == "WITH" {
				j.Wrapper = "UNCONDITIONAL"
			}
			p.accept("ARRAY")
			p.expect("WRAPPER")
		}
	}
	for {
		start := p.tok.start
		b := JSONBehavior{Kind: p.acceptAny(behaviors...)}
		switch b.Kind {
		case "":
			return
		case "DEFAULT":
			b.Default = p.expr()
		}
		p.expect("ON")
		event, clause := p.expectAny(events...), &j.OnError
		if event == "EMPTY" {
			clause = &j.OnEmpty
		}
		if clause.Kind != "" {
			p.fail(p.since(start).Span, "ON %s is given twice", event)
		}
		*clause = b
	}
}

func (p *parser) jsonMembers(j *JSONCall) {
	for more := !p.at(")") && !p.at("ABSENT ON") && !p.at("NULL ON"); more; more = p.accept(",") {
		if strings.HasPrefix(j.Name, "JSON_OBJECT") {
			if p.at("KEY") && !p.at("KEY VALUE") {
				p.advance()
			}
			j.Args = append(j.Args, p.expr())
			p.expectAny("VALUE", ":", ",")
		}
		j.Args = append(j.Args, p.expr())
		p.refuse("FORMAT JSON")
	}
	if j.OnNull = p.acceptAny("NULL", "ABSENT"); j.OnNull != "" {
		p.expect("ON NULL")
	}
}
