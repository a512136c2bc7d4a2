package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

//go:embed grammar.txt
var grammarText string

// A template is a way to make an expression of a class. If it has variants, {U} is one of them.
type template struct {
	text     string
	variants []string
}

// A grammar holds, by class, the templates of calls and the choices of literals.
type grammar struct {
	calls    map[string][]template
	literals map[string][]string
}

var (
	literalLine = regexp.MustCompile(`^(\w+) =(.*)$`)
	callLine    = regexp.MustCompile(`^([a-z ]+): (.*?)(?: for ([\w ]+))?$`)
	choiceBar   = regexp.MustCompile(` \|\B`)
	placeholder = regexp.MustCompile(`\{[_a-z]+\}`)
)

func parseGrammar(text string) grammar {
	g := grammar{map[string][]template{}, map[string][]string{}}
	for line := range strings.SplitSeq(text, "\n") {
		if parts := literalLine.FindStringSubmatch(line); parts != nil {
			for _, choice := range choiceBar.Split(parts[2], -1) {
				g.literals[parts[1]] = append(g.literals[parts[1]], strings.TrimSpace(choice))
			}
		} else if parts := callLine.FindStringSubmatch(line); parts != nil {
			for class := range strings.FieldsSeq(parts[1]) {
				text := strings.ReplaceAll(parts[2], "{T}", "{"+class+"}")
				g.calls[class] = append(g.calls[class], template{text, strings.Fields(parts[3])})
			}
		} else if line != "" && line[0] != '#' {
			panic("grammar.txt has a line of no known form: " + line)
		}
	}
	return g
}

// An expression is SQL text, and the expressions that it is made of.
type expression struct {
	sql, class string
	// form is the text with a ? for each argument. It is empty for a column or a literal.
	form string
	args []*expression
}

// name returns the function that an expression calls, or "" for an operator.
func (e *expression) name() string {
	name, _, _ := strings.Cut(e.form, "(")
	return name
}

// walk visits an expression's parts, and then the expression.
func (e *expression) walk(visit func(*expression)) {
	for _, arg := range e.args {
		arg.walk(visit)
	}
	visit(e)
}

// random adds the choices that both expressions and tables are made with.
type random struct{ *rand.Rand }

func pick[T any](r random, choices ...T) T { return choices[r.IntN(len(choices))] }

// decimalShape returns any precision and scale.
func (r random) decimalShape() (precision, scale int) {
	precision = 1 + r.IntN(pick(r, 10, 20, 38, 38))
	return precision, r.IntN(min(precision, pick(r, 4, 10, 38)) + 1)
}

// decimal returns a number that fits a precision and scale, often at an edge of them.
func (r random) decimal(precision, scale int) string {
	digits := func(n int, from string) string {
		text := make([]byte, n)
		for i := range text {
			text[i] = from[r.IntN(len(from))]
		}
		return string(text)
	}
	whole, from := precision-scale, pick(r, "9", "05", "0123456789", "0123456789", "0123456789")
	text := strings.TrimLeft(digits(pick(r, whole, r.IntN(whole+1), min(whole, 2), min(whole, 1)), from), "0")
	if text == "" {
		text = "0"
	}
	if scale > 0 {
		text += "." + digits(pick(r, scale, scale, 1), from)
	}
	return pick(r, "", "", "-") + text
}

type generator struct {
	random
	grammar
	table *table
}

// topClasses weights the classes of whole expressions.
var topClasses = strings.Fields(`bool bool bool bool int int int int dec dec dec dec flt flt str str str str str str
	bin date time ts ts ltz ints strs decs map row json`)

// expression makes a call that is nested up to four deep.
func (g generator) expression() *expression {
	return g.call(pick(g.random, topClasses...), pick(g.random, 1, 2, 2, 3, 3, 4))
}

func (g generator) call(class string, depth int) *expression {
	t := pick(g.random, g.calls[class]...)
	if len(t.variants) > 0 {
		t.text = strings.ReplaceAll(t.text, "{U}", "{"+pick(g.random, t.variants...)+"}")
	}
	e := &expression{class: class}
	text := g.fragments(t.text)
	e.form = placeholder.ReplaceAllString(text, "?")
	e.sql = placeholder.ReplaceAllStringFunc(text, func(class string) string {
		e.args = append(e.args, g.argument(strings.Trim(class, "{}"), depth-1))
		return e.args[len(e.args)-1].sql
	})
	return e
}

func (g generator) argument(class string, depth int) *expression {
	switch {
	case depth > 0 && g.IntN(3) > 0:
		return g.call(class, depth)
	case g.IntN(4) == 0:
		return &expression{class: class, sql: g.fragments(pick(g.random, g.literals[class]...))}
	default:
		return &expression{class: class, sql: pick(g.random, g.table.columns[class]...)}
	}
}

// fragments expands the placeholders whose names start with an underscore.
func (g generator) fragments(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string {
		switch {
		case name == "{_decimal}":
			return g.decimal(g.decimalShape())
		case name == "{_dectype}":
			precision, scale := g.decimalShape()
			return fmt.Sprintf("DECIMAL(%d, %d)", precision, scale)
		case name[1] == '_':
			return g.fragments(pick(g.random, g.literals[strings.Trim(name, "{}")]...))
		default:
			return name
		}
	})
}
