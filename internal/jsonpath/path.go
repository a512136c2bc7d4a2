// Package jsonpath is the path language of Flink's JSON functions: an optional mode, lax or strict,
// and then a path in the dialect of Jayway JsonPath.
package jsonpath

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/frazil-dev/frazil/internal/format/json"
)

// MaxLength is the most bytes in a path.
const MaxLength = 10_000

// ErrUnsupported marks a path that Jayway JsonPath accepts and this package does not.
var ErrUnsupported = errors.New("is not supported in a JSON path")

// A Path is a parsed path. It never changes.
type Path struct {
	// Lax says that a part which is missing is no error.
	Lax   bool
	steps []step
	// definite says that there is at most one match. Otherwise the result is an array of matches.
	definite bool
	// direct holds the steps again, if a scan can follow them all.
	direct   []json.Step
	isDirect bool
}

type stepKind uint8

const (
	byName     stepKind = iota // .a, ['a', 'b']
	byIndex                    // [0], [1, -1]
	bySlice                    // [1:3]
	byWildcard                 // .*, [*]
	byDescent                  // ..
	byFilter                   // [?(@.a > 1)]
	byLength                   // .length()
)

type step struct {
	kind     stepKind
	names    []string
	indexes  []int
	from, to *int
	filter   *condition
	// afterDefinite says that the steps before this one have at most one match.
	afterDefinite bool
}

// Parse reads a path. Its errors give a place in the path, and none of its text.
func Parse(text string) (*Path, error) {
	text, lax := cutMode(text)
	if len(text) > MaxLength {
		return &Path{Lax: lax}, fmt.Errorf("a length above %d bytes %w", MaxLength, ErrUnsupported)
	}
	p := parser{text: strings.Trim(text, " ")}
	if !p.accept("$") && !p.accept("@") {
		p.text = "." + p.text
	}
	path := p.path(".[( ")
	if !p.done() {
		p.expected("a dot or a bracket; write ['a b'] for a name that holds a space")
	}
	path.Lax = lax
	return path, p.err
}

const space = " \t\n\v\f\r"

func cutMode(text string) (rest string, lax bool) {
	trimmed := strings.TrimLeft(text, space)
	if end := strings.IndexAny(trimmed, space); end > 0 {
		if lax = strings.EqualFold(trimmed[:end], "lax"); lax || strings.EqualFold(trimmed[:end], "strict") {
			return strings.TrimLeft(trimmed[end:], space), lax
		}
	}
	return text, false
}

// A parser keeps its first error, after which it is at the end of its text.
type parser struct {
	text string
	at   int
	err  error
}

func (p *parser) done() bool   { return p.at >= len(p.text) }
func (p *parser) rest() string { return p.text[p.at:] }

func (p *parser) sees(chars string) bool {
	return !p.done() && strings.IndexByte(chars, p.text[p.at]) >= 0
}

func (p *parser) accept(token string) bool {
	found := strings.HasPrefix(p.rest(), token)
	if found {
		p.at += len(token)
	}
	return found
}

// span reads a run of the given characters.
func (p *parser) span(chars string) string {
	start := p.at
	for p.sees(chars) {
		p.at++
	}
	return p.text[start:p.at]
}

// acceptToken is accept with any spaces before and after.
func (p *parser) acceptToken(token string) bool {
	p.span(" ")
	defer p.span(" ")
	return p.accept(token)
}

func (p *parser) expect(token string) {
	if p.span(" "); !p.accept(token) {
		p.expected(token)
	}
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
	p.at = len(p.text)
}

func (p *parser) expected(what string) {
	p.fail(fmt.Errorf("the JSON path is malformed at byte %d: expected %s", p.at+1, what))
}

func (p *parser) refuse(what string) { p.fail(fmt.Errorf("%s %w", what, ErrUnsupported)) }

// path reads the steps after $ or @. A bare name ends at any of stops.
func (p *parser) path(stops string) *Path {
	var steps []step
	for !p.done() {
		dotted := p.accept(".")
		if dotted && p.accept(".") {
			steps = append(steps, step{kind: byDescent})
		}
		switch {
		case p.accept("["):
			steps = append(steps, p.bracket())
		case !dotted && (len(steps) == 0 || p.sees(stops)):
			return newPath(steps)
		case p.accept("*"):
			steps = append(steps, step{kind: byWildcard})
		default:
			steps = append(steps, p.word(stops))
		}
		if steps[len(steps)-1].kind == byLength && (p.sees(".[") || steps[0].kind == byDescent) {
			p.refuse("length() before another step or after $..")
		}
	}
	return newPath(steps)
}

func newPath(steps []step) *Path {
	path := &Path{steps: steps, definite: true, isDirect: true}
	for i := range steps {
		s := &steps[i]
		s.afterDefinite = path.definite
		switch {
		case len(s.names) == 1:
			path.direct = append(path.direct, json.Step{Key: s.names[0], Index: -1})
		case len(s.indexes) == 1 && s.indexes[0] >= 0:
			path.direct = append(path.direct, json.Step{Index: s.indexes[0]})
		default:
			path.isDirect = false
			single := len(s.indexes) == 1 || s.kind == byLength || s.kind == byName && i == len(steps)-1
			path.definite = path.definite && single
		}
	}
	return path
}

// word reads a bare name or a function.
func (p *parser) word(stops string) step {
	start := p.at
	for !p.done() && !p.sees(stops) {
		p.at++
	}
	name := p.text[start:p.at]
	if name == "" {
		p.expected("a name")
	}
	if !p.accept("(") {
		return step{kind: byName, names: []string{name}}
	}
	switch name {
	case "length", "size":
		if !p.accept(")") {
			p.refuse("an argument of length()")
		}
	case "min", "max", "avg", "stddev", "sum", "keys", "concat", "append", "first", "last", "index":
		p.refuse("the function " + name + "()")
	default:
		p.expected("a name, or the function length()")
	}
	return step{kind: byLength}
}

// bracket reads what follows an opening bracket.
func (p *parser) bracket() (s step) {
	switch {
	case p.acceptToken("*"):
		s.kind = byWildcard
	case p.acceptToken("?"):
		p.expect("(")
		s.kind, s.filter = byFilter, p.or()
		p.expect(")")
	case p.sees(`'"`):
		for more := true; more; more = p.acceptToken(",") {
			s.names = append(s.names, p.quoted())
		}
	default:
		s = p.positions()
	}
	p.expect("]")
	return s
}

func (p *parser) positions() step {
	first := p.integer()
	if p.accept(":") {
		s := step{kind: bySlice, from: first, to: p.integer()}
		if p.sees(":") {
			p.refuse("the step of a slice")
		} else if s.from == nil && s.to == nil {
			p.expected("a bound of the slice")
		}
		return s
	}
	s := step{kind: byIndex}
	for index := first; index != nil; index = p.integer() {
		if s.indexes = append(s.indexes, *index); !p.acceptToken(",") {
			return s
		}
	}
	p.expected("an index, a quoted name, * or a filter")
	return s
}

// integer returns nil if there is none.
func (p *parser) integer() *int {
	digits := p.span("-0123456789")
	if digits == "" {
		return nil
	}
	n, err := strconv.ParseInt(digits, 10, 32)
	if err != nil {
		p.expected("an index that fits an INT")
	}
	return new(int(n))
}

// quoted reads a string in single or double quotes.
func (p *parser) quoted() string {
	if !p.sees(`'"`) {
		p.expected("a quote")
		return ""
	}
	quote := p.text[p.at : p.at+1]
	var text []byte
	for p.at++; !p.done(); {
		switch {
		case p.accept(quote):
			return string(text)
		case strings.HasPrefix(p.rest(), `\u`):
			text = append(text, p.codeUnits()...)
		case p.accept(`\`) && p.sees("bfnrt"):
			text, p.at = append(text, "\b\f\n\r\t"[strings.IndexByte("bfnrt", p.text[p.at])]), p.at+1
		case !p.done():
			text, p.at = append(text, p.text[p.at]), p.at+1
		}
	}
	p.expected("a closing quote")
	return ""
}

// codeUnits reads a run of \uXXXX escapes.
func (p *parser) codeUnits() []byte {
	start := p.at
	for p.accept(`\u`) {
		p.at = min(p.at+4, len(p.text))
	}
	v, err := new(json.Parser).Parse([]byte(`"`+p.text[start:p.at]+`"`), nil)
	if err != nil {
		p.expected(`four hexadecimal digits after \u`)
	}
	return v.Text
}
