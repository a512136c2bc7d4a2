package sql

import "strings"

// unsupportedStatements holds the starts of statements, in Flink or in dialects
// near it, that are refused by name. Those of CREATE are in create.
var unsupportedStatements = []string{
	"ADD JAR", "REMOVE JAR", "CALL", "MERGE", "UPDATE", "DELETE", "TRUNCATE TABLE", "UPSERT INTO", "REPLACE TABLE",
	"ANALYZE TABLE", "LOAD MODULE", "UNLOAD MODULE", "USE MODULES", "COMPILE AND EXECUTE PLAN", "COMPILE PLAN",
	"EXECUTE PLAN", "GRANT", "REVOKE", "COMMIT", "ROLLBACK",
	"ALTER DATABASE", "ALTER CATALOG", "ALTER FUNCTION", "ALTER TEMPORARY SYSTEM FUNCTION",
	"ALTER TEMPORARY FUNCTION", "ALTER MODEL", "ALTER MATERIALIZED TABLE",
	"DROP FUNCTION", "DROP TEMPORARY FUNCTION", "DROP TEMPORARY SYSTEM FUNCTION", "DROP MODEL", "DROP TEMPORARY MODEL",
	"DROP MATERIALIZED TABLE",
	"SHOW JARS", "SHOW MODULES", "SHOW FULL MODULES", "SHOW MODELS", "SHOW PROCEDURES", "SHOW PARTITIONS",
	"SHOW USER FUNCTIONS", "SHOW MATERIALIZED TABLES", "SHOW CREATE MODEL", "SHOW CREATE MATERIALIZED TABLE",
}

var statementWords = []string{
	"SELECT", "INSERT", "CREATE", "DROP", "ALTER", "SET", "RESET", "USE", "SHOW", "DESCRIBE", "EXPLAIN", "EXECUTE", "BEGIN", "WITH", "VALUES",
}

func (p *parser) script() []Statement {
	var statements []Statement
	for {
		for p.at(";") {
			p.advance()
		}
		if p.tok.kind == tokEOF {
			return statements
		}
		statements = append(statements, p.statement())
		p.endStatement()
	}
}

func (p *parser) endStatement() {
	if p.tok.kind == tokEOF || p.accept(";") {
		return
	}
	hint := p.didYouMean([]string{"FROM", "WHERE", "WITH", "PARTITIONED", "DISTRIBUTED", "COMMENT", "LIMIT", "UNION"})
	for _, word := range statementWords {
		if p.at(word) {
			hint = "put a semicolon between two statements"
		}
	}
	p.expectedHint("the end of the statement", hint)
}

func (p *parser) statement() Statement {
	if p.atQuery() || p.at("(") {
		return p.query()
	}
	p.refuse(unsupportedStatements...)
	start := p.tok.start
	switch {
	case p.at("SET"):
		return p.set()
	case p.at("RESET"):
		option := p.settingKey()
		return &Reset{p.since(start), option}
	case p.at("INSERT"):
		return p.insert()
	case p.accept("CREATE"):
		return p.create(start)
	case p.accept("DROP"):
		return p.drop(start)
	case p.accept("SHOW JOBS"):
		return &ShowJobs{p.since(start)}
	case p.accept("STOP JOB"):
		return p.stopJob(start)
	case p.accept("ALTER VIEW"):
		return p.alterView(start)
	case p.accept("ALTER"):
		return p.alterTable(start)
	case p.accept("USE"):
		kind := Database
		if p.at("CATALOG") && p.peek(1).kind != tokSymbol && p.peek(1).kind != tokEOF {
			p.advance()
			kind = Catalog
		}
		name := p.objectName(kind)
		return &Use{p.since(start), kind, name}
	case p.accept("SHOW"):
		return p.show(start)
	case p.acceptAny("DESCRIBE", "DESC") != "":
		return p.describe(start)
	case p.accept("EXPLAIN"):
		return p.explain(start)
	case p.accept("EXECUTE"):
		return p.job(start)
	case p.accept("BEGIN"):
		p.expect("STATEMENT SET ;")
		return p.statementSet(start)
	}
	p.expectedHint("a statement", p.didYouMean(statementWords))
	return nil
}

// advanceToSetting takes the next token, and reads the one after as a key or value that may lack quotes.
func (p *parser) advanceToSetting(stops string) {
	p.end, p.lex.pos, p.ahead = p.tok.end, p.tok.end, nil
	p.tok = p.lex.setting(stops)
}

// settingKey reads SET or RESET, and the key if there is one.
func (p *parser) settingKey() *Option {
	if p.advanceToSetting("="); p.at(";") || p.tok.kind == tokEOF {
		return nil
	}
	at := At{p.span(p.tok)}
	return &Option{At: at, Key: p.text()}
}

func (p *parser) set() Statement {
	start := p.tok.start
	option := p.settingKey()
	if option != nil {
		if !p.at("=") {
			p.expectedOneOf("=")
		}
		p.advanceToSetting("")
		option.Value = p.text()
	}
	return &Set{p.since(start), option}
}

func (p *parser) show(start int) Statement {
	if p.accept("CREATE") {
		kind := ObjectKind(p.expectAny("TABLE", "VIEW", "CATALOG"))
		name := p.objectName(kind)
		return &ShowCreate{p.since(start), kind, name}
	}
	s := &Show{What: p.expectAny("CATALOGS", "DATABASES", "TABLES", "VIEWS", "COLUMNS", "FUNCTIONS", "CURRENT CATALOG", "CURRENT DATABASE")}
	switch s.What {
	case "COLUMNS":
		p.expectAny("FROM", "IN")
		s.In = new(p.objectName(Table))
	case "DATABASES":
		if p.acceptAny("FROM", "IN") != "" {
			s.In = new(p.objectName(Catalog))
		}
	case "TABLES", "VIEWS", "FUNCTIONS":
		if p.acceptAny("FROM", "IN") != "" {
			s.In = new(p.objectName(Database))
		}
	}
	if !strings.HasPrefix(s.What, "CURRENT") {
		if op := p.acceptAny("LIKE", "ILIKE", "NOT LIKE", "NOT ILIKE"); op != "" {
			s.Filter = &ShowFilter{p.text(), strings.HasPrefix(op, "NOT"), strings.HasSuffix(op, "ILIKE")}
		}
	}
	s.At = p.since(start)
	return s
}

func (p *parser) describe(start int) Statement {
	d := &Describe{Kind: Table}
	// These words name a table unless more follows.
	if next := p.peek(1); next.kind != tokSymbol && next.kind != tokEOF {
		switch word := p.acceptAny("TABLE", "CATALOG", "DATABASE", "FUNCTION", "MODEL", "JOB"); word {
		case "CATALOG", "DATABASE":
			d.Kind = ObjectKind(word)
		case "FUNCTION", "MODEL", "JOB":
			p.unsupported(start, "DESCRIBE "+word)
		}
	}
	d.Extended = p.accept("EXTENDED")
	d.Name = p.objectName(d.Kind)
	d.At = p.since(start)
	return d
}

func (p *parser) explain(start int) Statement {
	p.refuse("ESTIMATED_COST", "CHANGELOG_MODE", "JSON_EXECUTION_PLAN", "PLAN_ADVICE")
	p.accept("PLAN FOR")
	var s Statement
	if inner := p.tok.start; p.accept("CREATE") {
		s = p.create(inner)
		if table, ok := s.(*CreateTable); !ok || table.As == nil {
			p.fail(s.Pos(), "there is nothing to explain in a statement without a query")
		}
	} else {
		p.accept("EXECUTE")
		s = p.job(inner)
	}
	return &Explain{p.since(start), s}
}

// job reads what can follow EXECUTE.
func (p *parser) job(start int) Statement {
	switch {
	case p.at("INSERT"):
		return p.insert()
	case p.accept("STATEMENT"):
		p.expect("SET BEGIN")
		return p.statementSet(start)
	}
	return p.query()
}

func (p *parser) statementSet(start int) Statement {
	var inserts []*Insert
	for !p.accept("END") {
		if !p.at("INSERT") {
			p.expectedHint("INSERT or END", "a statement set holds only INSERT statements, and finishes with END")
		}
		inserts = append(inserts, p.insert())
		p.endStatement()
	}
	if len(inserts) == 0 {
		p.fail(p.since(start).Span, "this statement set has no INSERT")
	}
	return &StatementSet{p.since(start), inserts}
}

func (p *parser) insert() *Insert {
	start := p.advance().start
	s := &Insert{Overwrite: p.expectAny("INTO", "OVERWRITE") == "OVERWRITE"}
	p.accept("TABLE")
	s.Table, s.Hints = p.objectName(Table), p.hints()
	if p.accept("PARTITION") {
		s.Partition = parenthesized(p, func() PartitionValue {
			column := p.ident()
			p.expect("=")
			return PartitionValue{column, p.prefixed()}
		})
	}
	if next := p.peek(1); p.at("(") && !next.is("(") && !structural[next.text] || p.at("(") && next.kind == tokQuoted {
		s.Columns = p.idents()
	}
	s.Query = p.query()
	p.refuse("ON CONFLICT")
	s.At = p.since(start)
	return s
}
