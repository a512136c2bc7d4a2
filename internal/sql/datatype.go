package sql

import (
	"maps"
	"slices"

	"github.com/frazil-dev/frazil/types"
)

var typeKinds = map[string]types.Kind{
	"BOOLEAN": types.Boolean, "TINYINT": types.TinyInt, "SMALLINT": types.SmallInt, "INT": types.Int,
	"INTEGER": types.Int, "BIGINT": types.BigInt, "FLOAT": types.Float, "REAL": types.Float, "DOUBLE": types.Double,
	"DECIMAL": types.Decimal, "DEC": types.Decimal, "NUMERIC": types.Decimal,
	"CHAR": types.Char, "CHARACTER": types.Char, "VARCHAR": types.VarChar, "STRING": types.VarChar,
	"BINARY": types.Binary, "VARBINARY": types.VarBinary, "BYTES": types.VarBinary,
	"DATE": types.Date, "TIME": types.Time, "TIMESTAMP": types.Timestamp, "TIMESTAMP_LTZ": types.TimestampLTZ,
	"INTERVAL": types.IntervalDayTime, "ARRAY": types.Array, "MAP": types.Map, "MULTISET": types.Multiset, "ROW": types.Row,
}

// foreignTypes gives Flink's spelling of the types of other dialects.
var foreignTypes = map[string]string{
	"TEXT": "STRING", "JSON": "STRING", "UUID": "STRING", "LONG": "BIGINT", "BOOL": "BOOLEAN", "DATETIME": "TIMESTAMP(3)",
	"TIMESTAMPTZ": "TIMESTAMP_LTZ", "STRUCT": "ROW<name type, ...>", "LIST": "ARRAY<type>", "BLOB": "BYTES", "NUMBER": "DECIMAL(p, s)",
}

func (p *parser) dataType() types.Type {
	defer p.leave(p.enter())
	t := p.baseType()
	for {
		if t.NotNull = p.accept("NOT NULL"); !t.NotNull && !p.at("NULL ON") {
			p.accept("NULL")
		}
		switch p.acceptAny("ARRAY", "MULTISET") {
		case "ARRAY":
			t = types.ArrayOf(t)
		case "MULTISET":
			t = types.MultisetOf(t)
		default:
			return t
		}
		p.deepen()
	}
}

func (p *parser) baseType() types.Type {
	start := p.tok.start
	if name := p.acceptAny("RAW", "VARIANT", "STRUCTURED", "DESCRIPTOR"); name != "" {
		p.unsupported(start, "the type "+name)
	}
	kind, ok := typeKinds[p.tok.text]
	if !ok || p.tok.kind != tokWord {
		if ours := foreignTypes[p.tok.text]; ours != "" {
			p.expectedHint("a type", "write "+ours)
		}
		p.expectedHint("a type", p.didYouMean(slices.Sorted(maps.Keys(typeKinds))))
	}
	word := p.advance().text
	switch {
	case kind == types.Char && p.accept("VARYING"):
		kind = types.VarChar
	case kind == types.Binary && p.accept("VARYING"):
		kind = types.VarBinary
	}
	t := types.Of(kind)
	switch kind {
	case types.Double:
		p.accept("PRECISION")
	case types.Decimal:
		if p.accept("(") {
			t.Precision = int(p.integer("the precision", 1, types.MaxDecimalPrecision))
			if p.accept(",") {
				t.Scale = int(p.integer("the scale", 0, int64(t.Precision)))
			}
			p.expect(")")
		}
	case types.Char, types.VarChar, types.Binary, types.VarBinary:
		if word != "STRING" && word != "BYTES" {
			t.Precision = p.precision("the length", 1, types.MaxLength, t.Precision)
		}
	case types.Time, types.Timestamp, types.TimestampLTZ:
		t.Precision = p.precision("the precision", 0, 9, t.Precision)
		switch zone := p.acceptAny("WITHOUT TIME ZONE", "WITH LOCAL TIME ZONE", "WITH TIME ZONE"); {
		case zone == "WITH LOCAL TIME ZONE" && kind == types.Timestamp:
			t.Kind = types.TimestampLTZ
		case zone != "" && (zone != "WITHOUT TIME ZONE" || kind == types.TimestampLTZ):
			p.failHint(p.since(start).Span, "an instant is a TIMESTAMP_LTZ", "the type %s %s is not supported", word, zone)
		}
	case types.IntervalDayTime:
		if p.intervalQualifier().Months() {
			t = types.Of(types.IntervalYearMonth)
		}
	case types.Array:
		t = types.ArrayOf(p.typeArguments(1)[0])
	case types.Multiset:
		t = types.MultisetOf(p.typeArguments(1)[0])
	case types.Map:
		args := p.typeArguments(2)
		t = types.MapOf(args[0], args[1])
	case types.Row:
		t = p.rowType()
	default:
	}
	return t
}

// precision reads a number in parentheses, if there is one.
func (p *parser) precision(what string, least, most int64, otherwise int) int {
	if !p.accept("(") {
		return otherwise
	}
	n := p.integer(what, least, most)
	p.expect(")")
	return int(n)
}

func (p *parser) typeArguments(n int) []types.Type {
	p.expect("<")
	args := []types.Type{p.dataType()}
	for len(args) < n {
		p.expect(",")
		args = append(args, p.dataType())
	}
	p.expect(">")
	return args
}

func (p *parser) rowType() types.Type {
	if p.acceptAny("<>", "< >") != "" {
		return types.RowOf()
	}
	closer := ">"
	if p.expectAny("<", "(") == "(" {
		closer = ")"
	}
	seen := map[string]bool{}
	return types.RowOf(listUntil(p, closer, func() types.Field {
		name := p.ident()
		if seen[name.Name] {
			p.fail(name.Span, "this ROW has two fields named %s", name.Name)
		}
		seen[name.Name] = true
		f := types.Field{Name: name.Name, Type: p.dataType()}
		if p.accept("COMMENT") || p.tok.isString() {
			f.Comment = p.text()
		}
		return f
	})...)
}
