package sql

import (
	"math"
	"slices"
	"strings"
)

func (p *parser) create(start int) Statement {
	if p.accept("OR REPLACE") || p.accept("OR ALTER") {
		p.failHint(p.since(start).Span, "DROP it first", "%s is not supported", strings.Join(strings.Fields(upperASCII(p.since(start).Text())), " "))
	}
	temporary := p.accept("TEMPORARY")
	if what := p.acceptAny("FUNCTION", "SYSTEM FUNCTION", "MODEL", "MATERIALIZED TABLE", "MATERIALIZED VIEW", "EXTERNAL TABLE", "INDEX"); what != "" {
		p.unsupported(start, "CREATE "+what)
	}
	kinds := []string{"TABLE", "VIEW", "DATABASE", "CATALOG"}
	if temporary {
		kinds = kinds[:2]
	}
	kind := ObjectKind(p.expectAny(kinds...))
	ifNotExists := p.accept("IF NOT")
	if ifNotExists {
		p.expect("EXISTS")
	}
	name := p.objectName(kind)
	switch kind {
	case Table:
		s := &CreateTable{Name: name, Temporary: temporary, IfNotExists: ifNotExists}
		p.tableDefinition(s)
		s.At = p.since(start)
		return s
	case View:
		s := &CreateView{Name: name, Temporary: temporary, IfNotExists: ifNotExists}
		if p.at("(") {
			s.Columns = p.idents()
		}
		s.Comment = p.comment()
		p.expect("AS")
		s.Query = p.query()
		s.At = p.since(start)
		return s
	}
	comment, options := p.comment(), p.with()
	if kind == Database {
		return &CreateDatabase{p.since(start), name, ifNotExists, comment, options}
	}
	return &CreateCatalog{p.since(start), name.Parts[0], ifNotExists, comment, options}
}

func (p *parser) tableDefinition(s *CreateTable) {
	if p.at("(") {
		if next := p.peek(2); next.is(",") || next.is(")") {
			s.Order = p.idents()
		} else {
			p.schema(&s.Schema, false)
		}
	}
	s.Comment = p.comment()
	if start := p.tok.start; p.accept("DISTRIBUTED") {
		s.Distribution = p.distribution(start)
	}
	if p.accept("PARTITIONED") {
		p.expect("BY")
		s.PartitionBy = parenthesized(p, p.partitionField)
	}
	s.Options = p.with()
	switch start := p.tok.start; {
	case p.accept("LIKE"):
		s.Like = &Like{Table: p.objectName(Table)}
		if p.accept("(") {
			for !p.accept(")") {
				s.Like.Options = append(s.Like.Options, p.likeOption())
				p.accept(",")
			}
		}
		s.Like.At = p.since(start)
	case p.accept("AS"):
		s.As = p.query()
	case slices.ContainsFunc([]string{"COMMENT", "DISTRIBUTED", "PARTITIONED"}, p.at):
		p.failHint(p.span(p.tok), "the order is COMMENT, DISTRIBUTED BY, PARTITIONED BY, WITH", "%s is out of place", p.tok.text)
	}
	if s.Order != nil && s.As == nil {
		p.fail(s.Order[0].Span, "column %s has no type", s.Order[0].Name)
	}
}

func (p *parser) likeOption() LikeOption {
	start := p.tok.start
	strategy := p.expectAny("INCLUDING", "EXCLUDING", "OVERWRITING")
	features := []string{"GENERATED", "METADATA", "OPTIONS", "WATERMARKS"}
	if strategy != "OVERWRITING" {
		features = append(features, "ALL", "CONSTRAINTS", "DISTRIBUTION", "PARTITIONS")
	}
	feature := p.expectAny(features...)
	return LikeOption{p.since(start), strategy, feature}
}

// schema reads a list of columns and constraints in parentheses. In ALTER TABLE, columns are placed.
func (p *parser) schema(s *Schema, placed bool) {
	parenthesized(p, func() *Schema {
		if len(p.schemaElement(s, placed).Columns) > MaxColumns {
			p.fail(s.Columns[MaxColumns].Span, "the table has more than the limit of %d columns", MaxColumns)
		}
		return s
	})
}

func (p *parser) schemaElement(s *Schema, placed bool) *Schema {
	start := p.tok.start
	switch {
	case p.accept("WATERMARK FOR"):
		w := &Watermark{Column: p.ident()}
		if p.at(".") {
			p.failHint(p.span(p.tok), "copy the field to a computed column, and use that", "a watermark cannot be on a nested field")
		}
		p.expect("AS")
		w.Expr = p.expr()
		if w.At = p.since(start); s.Watermark != nil {
			p.fail(w.Span, "a table can have only one WATERMARK")
		}
		s.Watermark = w
	case p.atConstraint():
		p.primaryKey(s, nil)
	default:
		c := p.column(s)
		if placed && p.accept("AFTER") {
			c.After = new(p.ident())
		} else if placed {
			c.First = p.accept("FIRST")
		}
		c.At = p.since(start)
		s.Columns = append(s.Columns, c)
	}
	return s
}

func (p *parser) column(s *Schema) ColumnDef {
	c := ColumnDef{Name: p.ident()}
	if p.accept("AS") {
		c.Expr = p.expr()
		c.Comment = p.comment()
		return c
	}
	c.Type = p.dataType()
	p.refuse("DEFAULT")
	switch {
	case p.accept("METADATA"):
		c.Metadata = c.Name.Name
		if p.accept("FROM") {
			key := p.tok
			if c.Metadata = p.text(); c.Metadata == "" {
				p.fail(p.span(key), "a metadata key cannot be empty")
			}
		}
		c.Virtual = p.accept("VIRTUAL")
	case p.atConstraint():
		p.primaryKey(s, []Ident{c.Name})
	}
	c.Comment = p.comment()
	return c
}

func (p *parser) atConstraint() bool { return p.at("CONSTRAINT") || p.at("PRIMARY") || p.at("UNIQUE") }

// primaryKey reads a constraint on columns or, if there are none, on those that it lists.
func (p *parser) primaryKey(s *Schema, columns []Ident) {
	start := p.tok.start
	key := &PrimaryKey{Columns: columns}
	if p.accept("CONSTRAINT") {
		key.Name = p.ident().Name
	}
	p.refuse("UNIQUE", "FOREIGN KEY", "CHECK")
	p.expect("PRIMARY KEY")
	if columns == nil {
		key.Columns = p.idents()
	}
	if !p.accept("NOT ENFORCED") {
		p.failHint(p.since(start).Span, "write NOT ENFORCED after it", "Flink SQL has no enforced PRIMARY KEY")
	}
	if key.At = p.since(start); s.PrimaryKey != nil {
		p.fail(key.Span, "a table can have only one PRIMARY KEY")
	}
	s.PrimaryKey = key
}

func (p *parser) distribution(start int) *Distribution {
	d := &Distribution{}
	if p.accept("BY") {
		d.Kind, d.Columns = p.acceptAny("HASH", "RANGE"), p.idents()
	}
	if d.Columns == nil || p.at("INTO") {
		p.expect("INTO")
		d.Buckets = int(p.integer("the number of buckets", 1, math.MaxInt32))
		p.expect("BUCKETS")
	}
	d.At = p.since(start)
	return d
}

var transforms = []string{"identity", "year", "month", "day", "hour", "bucket", "truncate"}

// partitionField reads a column or an Iceberg transform of one. The number
// that bucket and truncate take may stand before the column or after it.
func (p *parser) partitionField() PartitionField {
	t := p.tok
	if t.kind != tokWord && t.kind != tokQuoted || !p.peek(1).is("(") {
		column := p.ident()
		return PartitionField{At: column.At, Transform: "identity", Column: column}
	}
	f := PartitionField{Transform: strings.TrimSuffix(strings.ToLower(t.text), "s")}
	if !slices.Contains(transforms, f.Transform) {
		p.failHint(p.span(t), "the transforms are "+strings.Join(transforms, ", "), "%s is not a partition transform", p.written(t))
	}
	p.advance()
	p.advance()
	arg := func() { f.Arg = int(p.integer("the number for "+f.Transform, 1, math.MaxInt32)) }
	switch {
	case f.Transform != "bucket" && f.Transform != "truncate":
		f.Column = p.ident()
	case p.tok.kind == tokNumber:
		arg()
		p.expect(",")
		f.Column = p.ident()
	default:
		f.Column = p.ident()
		if !p.accept(",") {
			p.expectedHint("a number", "write it like "+f.Transform+"(16, "+f.Column.Text()+")")
		}
		arg()
	}
	p.expect(")")
	f.At = p.since(t.start)
	return f
}

func (p *parser) comment() string {
	if !p.accept("COMMENT") {
		return ""
	}
	return p.text()
}

func (p *parser) with() []Option {
	if !p.accept("WITH") || p.accept("( )") {
		return nil
	}
	return parenthesized(p, p.option)
}

func (p *parser) optionKey() Option {
	at := At{p.span(p.tok)}
	return Option{At: at, Key: p.text()}
}

func (p *parser) option() Option {
	o := p.optionKey()
	p.expect("=")
	if !p.tok.isString() && p.tok.kind != tokBad && p.tok.kind != tokUnclosed {
		p.fail(o.Span, "the value of %s must be in single quotes", QuoteString(o.Key))
	}
	o.Value = p.text()
	return o
}

func (p *parser) drop(start int) Statement {
	s := &Drop{Temporary: p.accept("TEMPORARY")}
	kinds := []string{"TABLE", "VIEW", "DATABASE", "CATALOG"}
	if s.Temporary {
		kinds = kinds[:2]
	}
	s.Kind, s.IfExists = ObjectKind(p.expectAny(kinds...)), p.accept("IF EXISTS")
	s.Name = p.objectName(s.Kind)
	s.Cascade = s.Kind == Database && p.acceptAny("RESTRICT", "CASCADE") == "CASCADE"
	s.At = p.since(start)
	return s
}

func (p *parser) alterTable(start int) Statement {
	p.expect("TABLE")
	s := &AlterTable{IfExists: p.accept("IF EXISTS"), Name: p.objectName(Table)}
	p.refuse("ADD PARTITION", "ADD IF NOT EXISTS", "DROP PARTITION", "DROP IF EXISTS", "COMPACT", "PARTITION")
	switch p.expectAny("ADD", "MODIFY", "DROP", "RENAME", "SET", "RESET") {
	case "ADD":
		s.Add, s.AddDistribution = p.alteration()
	case "MODIFY":
		s.Modify, s.SetDistribution = p.alteration()
	case "DROP":
		p.alterDrop(s)
	case "RENAME":
		if p.accept("TO") {
			s.RenameTo = new(p.objectName(Table))
			break
		}
		p.accept("COLUMN")
		s.RenameColumn = new(p.ident())
		p.expect("TO")
		s.To = new(p.ident())
	case "SET":
		s.Set = parenthesized(p, p.option)
	case "RESET":
		s.Reset = parenthesized(p, p.optionKey)
	}
	s.At = p.since(start)
	return s
}

// alteration reads what follows ADD or MODIFY.
func (p *parser) alteration() (*Schema, *Distribution) {
	if start := p.tok.start; p.accept("DISTRIBUTION") {
		return nil, p.distribution(start)
	}
	p.accept("COLUMN")
	s := &Schema{}
	if p.at("(") {
		p.schema(s, true)
		return s, nil
	}
	return p.schemaElement(s, true), nil
}

func (p *parser) alterDrop(s *AlterTable) {
	switch {
	case p.accept("PRIMARY KEY"):
		s.DropPrimaryKey = true
	case p.accept("WATERMARK"):
		s.DropWatermark = true
	case p.accept("DISTRIBUTION"):
		s.DropDistribution = true
	case p.accept("CONSTRAINT"):
		s.DropConstraint = new(p.ident())
	case p.at("("):
		s.DropColumns = p.idents()
	default:
		p.accept("COLUMN")
		s.DropColumns = []Ident{p.ident()}
	}
}
