package sql

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// literal reads a literal, or returns nil if none comes next.
func (p *parser) literal() Expr {
	t := p.tok
	done := func(kind LiteralKind, value string) Expr { return &Literal{p.since(t.start), kind, value} }
	switch {
	case t.kind == tokNumber:
		p.advance()
		if t.text == "0" && p.tok.start == t.end && p.tok.kind == tokWord && p.tok.text[0] == 'X' {
			p.advance()
			p.failHint(p.since(t.start).Span, "write the number in decimal, or bytes as X'CAFE'", "Flink SQL has no hexadecimal numbers")
		}
		return done(NumberLiteral, t.text)
	case t.kind == tokBinary:
		bytes, err := hex.DecodeString(strings.Join(strings.Fields(p.continued(p.advance().text)), ""))
		if err != nil {
			p.fail(p.since(t.start).Span, "a binary literal needs pairs of hexadecimal digits")
		}
		return done(BinaryLiteral, string(bytes))
	case t.isString():
		return done(StringLiteral, p.text())
	case t.kind != tokWord:
		return nil
	case (t.is("_UTF8") || t.is("_UTF16") || t.is("_LATIN1")) && p.peek(1).kind == tokString:
		p.advance()
		return done(StringLiteral, p.text())
	case p.accept("NULL"):
		return done(NullLiteral, "")
	case p.acceptAny("TRUE", "FALSE", "UNKNOWN") != "":
		return done(BoolLiteral, t.text)
	case p.accept("TIMESTAMP WITH LOCAL TIME ZONE"):
		return done(TimestampLTZLiteral, p.text())
	case t.is("INTERVAL") && (p.peek(1).isString() || p.peek(1).kind == tokNumber || p.at("INTERVAL -") || p.at("INTERVAL +")):
		return p.interval()
	}
	if kind, ok := temporalLiterals[t.text]; ok && p.peek(1).isString() {
		p.advance()
		return done(kind, p.text())
	}
	return nil
}

var temporalLiterals = map[string]LiteralKind{"DATE": DateLiteral, "TIME": TimeLiteral, "TIMESTAMP": TimestampLiteral}

func (t token) isString() bool {
	return t.kind == tokString || t.kind == tokUnicode || t.kind == tokEscaped
}

// text reads a string literal.
func (p *parser) text() string {
	if !p.tok.isString() {
		p.expected("a string in single quotes")
	}
	t := p.advance()
	s, ok := p.continued(t.text), true
	switch t.kind {
	case tokUnicode:
		escape := `\`
		if p.accept("UESCAPE") {
			if p.tok.kind != tokString || utf8.RuneCountInString(p.tok.text) != 1 {
				p.expected("one character in single quotes")
			}
			escape = p.advance().text
		}
		s, ok = unescapeUnicode(s, escape)
	case tokEscaped:
		s, ok = unescapeC(s)
	}
	if !ok {
		p.fail(p.since(t.start).Span, "this string has a malformed escape")
	}
	return s
}

// continued appends to s the strings that carry it on, each on a later line.
func (p *parser) continued(s string) string {
	parts := []string{s}
	for p.tok.kind == tokString && strings.ContainsAny(p.src.Text[p.end:p.tok.start], "\r\n") && !p.peek(1).is("=") {
		parts = append(parts, p.advance().text)
	}
	return strings.Join(parts, "")
}

// unescapeUnicode decodes escapes of four hex digits, or of a plus and six. Two may form a surrogate pair.
func unescapeUnicode(s, escape string) (string, bool) {
	var units []uint16
	for {
		plain, rest, found := strings.Cut(s, escape)
		units = append(units, utf16.Encode([]rune(plain))...)
		if !found {
			return string(utf16.Decode(units)), true
		}
		if after, doubled := strings.CutPrefix(rest, escape); doubled {
			units, s = append(units, utf16.Encode([]rune(escape))...), after
			continue
		}
		width := 4
		if after, long := strings.CutPrefix(rest, "+"); long {
			width, rest = 6, after
		}
		if len(rest) < width {
			return "", false
		}
		code, err := strconv.ParseUint(rest[:width], 16, 32)
		switch {
		case err != nil || code > utf8.MaxRune:
			return "", false
		case code <= math.MaxUint16:
			units = append(units, uint16(code))
		default:
			units = utf16.AppendRune(units, rune(code))
		}
		s = rest[width:]
	}
}

// unescapeC decodes the body of E'..'. A backslash before any other character stands for that character.
func unescapeC(s string) (string, bool) {
	var out strings.Builder
	for s != "" {
		if s[0] == '\'' || s[0] == '\\' && len(s) > 1 && !strings.Contains("bfnrtxuU01234567", s[1:2]) {
			_, size := utf8.DecodeRuneInString(s[1:])
			out.WriteString(s[1 : 1+size])
			s = s[1+size:]
			continue
		}
		r, _, rest, err := strconv.UnquoteChar(s, 0)
		if err != nil {
			return "", false
		}
		out.WriteRune(r)
		s = rest
	}
	return out.String(), true
}

// An intervalField is a unit of an interval, worth size months or milliseconds.
type intervalField struct {
	unit      string
	size      int64
	separator string // before it, if it is not the first field
	limit     int64  // on its value, likewise
}

var intervalFields = []intervalField{
	{"QUARTER", 3, "", 0},
	{"YEAR", 12, "", 0},
	{"MONTH", 1, "-", 12},
	{"WEEK", 7 * 24 * 3600 * 1000, "", 0},
	{"DAY", 24 * 3600 * 1000, "", 0},
	{"HOUR", 3600 * 1000, " ", 24},
	{"MINUTE", 60 * 1000, ":", 60},
	{"SECOND", 1000, ":", 60},
}

// fields returns those that q spans, or nil if it is no valid range.
func (q IntervalQualifier) fields() []intervalField {
	from := slices.IndexFunc(intervalFields, func(f intervalField) bool { return f.unit == q.From })
	to := slices.IndexFunc(intervalFields, func(f intervalField) bool { return f.unit == q.To })
	if from < 0 || to < from || slices.ContainsFunc(intervalFields[from+1:to+1], func(f intervalField) bool { return f.separator == "" }) {
		return nil
	}
	return intervalFields[from : to+1]
}

func (p *parser) intervalQualifier() IntervalQualifier {
	start := p.tok.start
	q := IntervalQualifier{From: p.timeUnit().Name, Precision: 2, Fraction: 6}
	q.To = q.From
	if p.accept("(") {
		q.Precision = int(p.integer("the precision", 1, 10))
		if q.From == "SECOND" && p.accept(",") {
			q.Fraction = int(p.integer("the precision", 0, 9))
		}
		p.expect(")")
	}
	// In FLOOR(ts + INTERVAL '1' HOUR TO DAY), TO belongs to FLOOR.
	if p.at("TO") && len(IntervalQualifier{From: q.From, To: unitOf(p.peek(1))}.fields()) > 1 {
		p.advance()
		if q.To = p.timeUnit().Name; q.To == "SECOND" && p.at("(") {
			q.Fraction = p.precision("the precision", 0, 9, 0)
		}
	}
	p.intervalUnits(p.since(start), q)
	return q
}

// intervalUnits returns the fields of q, and fails if it has none.
func (p *parser) intervalUnits(at At, q IntervalQualifier) []intervalField {
	fields := q.fields()
	if fields == nil {
		p.failHint(at.Span, "use YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE or SECOND, as in INTERVAL '0.001' SECOND",
			"an interval cannot be given in %s", q.From)
	}
	return fields
}

func (p *parser) interval() Expr {
	start := p.advance().start
	negative := p.acceptAny("-", "+") == "-"
	var text string
	if p.tok.kind == tokNumber {
		text = p.advance().text
	} else {
		text = strings.TrimSpace(p.text())
	}
	if unitOf(p.tok) == "" && strings.ContainsFunc(text, isNameStart) {
		p.expectedHint("a time unit such as DAY", "the unit goes after the quotes, as in INTERVAL '5' SECOND")
	}
	q := p.intervalQualifier()
	at := p.since(start)
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		negative, text = negative != (text[0] == '-'), text[1:]
	}
	value := p.intervalValue(at, text, q)
	if negative {
		value = -value
	}
	return &Interval{at, q, value}
}

func (p *parser) intervalValue(at At, text string, q IntervalQualifier) (value int64) {
	fields := q.fields()
	malformed := func() {
		example := "1"
		for _, f := range fields[1:] {
			example += f.separator + "02"
		}
		p.failHint(at.Span, "write it like '"+example+"'", "the value of this interval does not fit its units")
	}
	for i, f := range fields {
		rest, separated := strings.CutPrefix(text, f.separator)
		if i > 0 {
			text = rest
		}
		digits := countDigits(text)
		n, err := strconv.ParseInt(text[:digits], 10, 32)
		if err != nil || i > 0 && (!separated || n >= f.limit) {
			malformed()
		}
		if need := len(strconv.FormatInt(n, 10)); i == 0 && need > q.Precision {
			p.failHint(at.Span, "write "+f.unit+"("+strconv.Itoa(need)+")", "%d has more digits than %s(%d) allows", n, f.unit, q.Precision)
		}
		value, text = value+n*f.size, text[digits:]
	}
	if fraction, ok := strings.CutPrefix(text, "."); ok && q.To == "SECOND" && countDigits(fraction) == len(fraction) {
		millis, _ := strconv.ParseInt((fraction + "000")[:3], 10, 64) // three digits always parse
		value, text = value+millis, ""
	}
	if text != "" {
		malformed()
	}
	if q.Months() && value > math.MaxInt32 {
		p.fail(at.Span, "this interval is too long")
	}
	return value
}
