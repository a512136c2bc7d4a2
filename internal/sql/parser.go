// Package sql parses Flink SQL into syntax trees whose nodes know their place
// in the script.
//
// The parser descends recursively and never backtracks, so it takes time in
// proportion to its input. Chains of AND, OR and set operators become one node,
// and no tree is deeper than MaxDepth, so callers may recurse freely. What Flink
// accepts and this package does not is refused by name, not as a syntax error.
package sql

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/types"
)

// Limits on what is parsed.
const (
	MaxScriptBytes = 8 << 20
	MaxDepth       = 1000   // of expressions, queries and types inside one another
	MaxColumns     = 10_000 // of a table
)

// Parse reads a script. The last statement needs no semicolon.
func Parse(src *diag.Source) ([]Statement, error) { return parse(src, (*parser).script) }

// ParseExpr reads a lone expression.
func ParseExpr(src *diag.Source) (Expr, error) { return parse(src, (*parser).expr) }

// ParseType reads a lone type.
func ParseType(src *diag.Source) (types.Type, error) { return parse(src, (*parser).dataType) }

// ParseName reads a lone name, which may be qualified.
func ParseName(src *diag.Source) (Name, error) { return parse(src, (*parser).name) }

// A parser reports an error by a panic with a failure, which parse recovers.
type parser struct {
	src   *diag.Source
	lex   lexer
	tok   token   // the next token
	ahead []token // those after it that peek has read
	end   int     // of the last token taken

	depth   int // of the node being parsed
	deepest int // the greatest depth inside that node so far
}

type failure struct{ err error }

func parse[T any](src *diag.Source, rule func(*parser) T) (result T, err error) {
	if err := checkText(src); err != nil {
		return result, err
	}
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	p := &parser{src: src, lex: lexer{text: src.Text}}
	p.advance()
	node := rule(p)
	if p.tok.kind != tokEOF {
		p.expected("nothing more")
	}
	return node, nil
}

func checkText(src *diag.Source) error {
	text := src.Text
	at := func(i int) diag.Span { return diag.Span{Source: src, Start: i, End: i} }
	if len(text) > MaxScriptBytes {
		return diag.Errorf(at(0), "the script is larger than the limit of %d MiB", MaxScriptBytes>>20).
			Hintf("keep data in files, and read it with the filesystem connector")
	}
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") || strings.Contains(text[:min(2, len(text))], "\x00") {
		return diag.Errorf(diag.Span{Source: &diag.Source{Name: src.Name}}, "the script is in UTF-16").Hintf("save it as UTF-8")
	}
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return diag.Errorf(at(i), "byte 0x%02X is not UTF-8", text[i]).Hintf("save the script as UTF-8")
		}
	}
	return nil
}

// advance takes the next token.
func (p *parser) advance() token {
	t := p.tok
	p.end = t.end
	if len(p.ahead) > 0 {
		p.tok, p.ahead = p.ahead[0], p.ahead[1:]
	} else {
		p.tok = p.lex.next()
	}
	return t
}

// peek returns the token n places after the next.
func (p *parser) peek(n int) token {
	if n == 0 {
		return p.tok
	}
	for len(p.ahead) < n {
		p.ahead = append(p.ahead, p.lex.next())
	}
	return p.ahead[n-1]
}

func (t token) is(text string) bool {
	return t.text == text && (t.kind == tokWord || t.kind == tokSymbol)
}

// isName reports whether t can be an identifier.
func (t token) isName() bool { return t.kind == tokQuoted || t.kind == tokWord && !reserved[t.text] }

// at reports whether the keywords or symbols of phrase, which spaces separate, come next.
func (p *parser) at(phrase string) bool {
	for n := 0; phrase != ""; n++ {
		var word string
		word, phrase, _ = strings.Cut(phrase, " ")
		if !p.peek(n).is(word) {
			return false
		}
	}
	return true
}

// accept takes phrase if it comes next.
func (p *parser) accept(phrase string) bool {
	if !p.at(phrase) {
		return false
	}
	for range strings.Count(phrase, " ") + 1 {
		p.advance()
	}
	return true
}

// acceptAny takes the first of phrases that comes next and returns it, or else "".
func (p *parser) acceptAny(phrases ...string) string {
	for _, phrase := range phrases {
		if p.accept(phrase) {
			return phrase
		}
	}
	return ""
}

func (p *parser) expect(phrase string) {
	for word := range strings.SplitSeq(phrase, " ") {
		p.expectAny(word)
	}
}

func (p *parser) expectAny(phrases ...string) string {
	phrase := p.acceptAny(phrases...)
	if phrase == "" {
		p.expectedOneOf(phrases...)
	}
	return phrase
}

func (p *parser) span(t token) diag.Span {
	return diag.Span{Source: p.src, Start: t.start, End: t.end}
}

// since returns the place from start to the last token taken.
func (p *parser) since(start int) At {
	return At{diag.Span{Source: p.src, Start: start, End: max(start, p.end)}}
}

func (p *parser) written(t token) string { return p.src.Text[t.start:t.end] }

func (p *parser) fail(span diag.Span, format string, args ...any) {
	panic(failure{diag.Errorf(span, format, args...)})
}

func (p *parser) failHint(span diag.Span, hint, format string, args ...any) {
	if hint == "" {
		p.fail(span, format, args...)
	}
	panic(failure{diag.Errorf(span, format, args...).Hintf("%s", hint)})
}

// refuse fails if one of phrases comes next: they start Flink SQL that is not supported.
func (p *parser) refuse(phrases ...string) {
	start := p.tok.start
	if phrase := p.acceptAny(phrases...); phrase != "" {
		p.unsupported(start, phrase)
	}
}

func (p *parser) unsupported(start int, what string) {
	p.fail(p.since(start).Span, "%s is not supported", what)
}

func (p *parser) expected(what string) { p.expectedHint(what, "") }

func (p *parser) expectedOneOf(phrases ...string) {
	shown := make([]string, len(phrases))
	for i, phrase := range phrases {
		shown[i] = phrase
		if !isNameStart(rune(phrase[0])) {
			shown[i] = strconv.Quote(phrase)
		}
	}
	what := shown[len(shown)-1]
	if len(shown) > 1 {
		what = strings.Join(shown[:len(shown)-1], ", ") + " or " + what
	}
	p.expectedHint(what, p.didYouMean(phrases))
}

func (p *parser) didYouMean(words []string) string {
	if p.tok.kind == tokWord {
		if near := diag.Nearest(p.tok.text, words); near != "" && near != p.tok.text {
			return fmt.Sprintf("did you mean %s?", near)
		}
	}
	return ""
}

// expectedHint fails at the next token. It never repeats a string, which may be a secret.
func (p *parser) expectedHint(what, hint string) {
	span, found := p.span(p.tok), p.written(p.tok)
	switch p.tok.kind {
	case tokBad, tokUnclosed:
		p.failHint(span, p.tok.hint, "%s", p.tok.text)
	case tokEOF:
		span, found = p.since(p.end).Span, "the end of the input"
	case tokString, tokBinary, tokUnicode, tokEscaped:
		found = "a string"
	case tokSymbol:
		if found == "/*+" {
			hint = "a hint goes straight after SELECT or after a table's name"
		}
		found = strconv.Quote(found)
	}
	p.failHint(span, hint, "expected %s, found %s", what, found)
}

// enter starts a nested node. Use it as defer p.leave(p.enter()).
func (p *parser) enter() (outer int) {
	outer = p.deepest
	p.deepest = p.depth
	p.depth++
	p.deepen()
	return outer
}

func (p *parser) leave(outer int) {
	p.depth--
	p.deepest = max(p.deepest, outer)
}

// deepen notes that all that was parsed since enter has gained a parent, as a + b does in a + b + c.
func (p *parser) deepen() {
	if p.deepest++; p.deepest > MaxDepth {
		p.failHint(p.span(p.tok), "split it into views, or use a function of many arguments such as CONCAT",
			"this is nested deeper than the limit of %d levels", MaxDepth)
	}
}

// list reads one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// listUntil reads a list and the symbol that closes it.
func listUntil[T any](p *parser, closer string, item func() T) []T {
	items := []T{item()}
	for p.expectAny(",", closer) == "," {
		if p.at(closer) {
			p.failHint(p.since(p.end-1).Span, "remove it", "nothing follows this comma")
		}
		items = append(items, item())
	}
	return items
}

func parenthesized[T any](p *parser, item func() T) []T {
	p.expect("(")
	return listUntil(p, ")", item)
}

func (p *parser) ident() Ident {
	switch t := p.tok; {
	case t.kind == tokQuoted && t.text == "":
		p.fail(p.span(t), "a name cannot be empty")
	case t.kind == tokQuoted:
		return Ident{At{p.span(p.advance())}, t.text}
	case t.kind != tokWord:
		p.expected("a name")
	case reserved[t.text]:
		p.reservedWord()
	}
	t := p.advance()
	return Ident{At{p.span(t)}, p.written(t)}
}

func (p *parser) reservedWord() {
	word := p.written(p.tok)
	p.failHint(p.span(p.tok), "to use it as a name, put it in backticks: "+types.QuoteName(word), "%s is a reserved word", word)
}

func (p *parser) idents() []Ident { return parenthesized(p, p.ident) }

func (p *parser) name() Name {
	start := p.tok.start
	parts := []Ident{p.ident()}
	for p.accept(".") {
		parts = append(parts, p.ident())
	}
	return Name{p.since(start), parts}
}

// objectName reads the name of a catalog, database, table or view.
func (p *parser) objectName(kind ObjectKind) Name {
	n := p.name()
	if p.at("-") && p.tok.start == p.end {
		p.failHint(p.span(p.tok), "put the whole name in backticks", "a bare name cannot hold a hyphen")
	}
	most, form := 3, "catalog.database.name"
	switch kind {
	case Catalog:
		most, form = 1, "one name"
	case Database:
		most, form = 2, "catalog.database"
	}
	if len(n.Parts) > most {
		p.failHint(n.Span, "put a part that holds a dot in backticks", "%s has too many parts: expected at most %s", n, form)
	}
	return n
}

// integer reads a whole number from least to most.
func (p *parser) integer(what string, least, most int64) int64 {
	if p.tok.kind != tokNumber {
		p.expected(what)
	}
	t := p.advance()
	n, err := strconv.ParseInt(t.text, 10, 64)
	if err != nil || n < least || n > most {
		p.fail(p.span(t), "%s must be a whole number from %d to %d", what, least, most)
	}
	return n
}
