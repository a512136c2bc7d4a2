package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits on a pattern: its bytes as written and as translated, and its nesting.
const (
	maxPattern    = 64 << 10
	maxTranslated = 2 << 20
	maxDepth      = 200
)

// flags has a bit for each letter of flagLetters.
type flags uint8

const flagLetters = "idmsuxU"

const (
	anyCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	unicodeClass
)

// A translator rewrites a pattern for one engine. After an error it has nothing left to read.
type translator struct {
	rest   string
	out    []byte
	exact  bool // write for the backtracking engine
	flags  flags
	depth  int
	groups int
	names  map[string]int
	err    error
	traits
	endsText bool
}

func translate(pattern string, exact bool) (*translator, error) {
	t := &translator{rest: expandQuotes(pattern), exact: exact, names: map[string]int{}}
	if len(pattern) > maxPattern {
		t.unsupported("more than 64 KiB of text")
	}
	if t.sequence(); t.rest != "" {
		t.fail("a ) has no (")
	}
	return t, t.err
}

var quotation = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\.`)

// expandQuotes turns the text between \Q and \E into escapes.
func expandQuotes(pattern string) string {
	return quotation.ReplaceAllStringFunc(pattern, func(s string) string {
		text, ok := strings.CutPrefix(s, `\Q`)
		if !ok {
			return s
		}
		var escaped []byte
		for _, c := range strings.TrimSuffix(text, `\E`) {
			escaped = set{{c, c}}.appendTo(escaped)
		}
		return string(escaped)
	})
}

func (t *translator) stop(err error) {
	if t.rest = ""; t.err == nil {
		t.err = err
	}
}

func (t *translator) fail(why string) {
	t.stop(errors.New("the regular expression is not valid: " + why))
}

func (t *translator) unsupported(what string) {
	t.stop(fmt.Errorf("the regular expression has %s: %w", what, errors.ErrUnsupported))
}

func (t *translator) skip(prefix string) (ok bool) {
	t.rest, ok = strings.CutPrefix(t.rest, prefix)
	return ok
}

func (t *translator) next() rune {
	c, size := utf8.DecodeRuneInString(t.rest)
	if t.rest = t.rest[size:]; size == 0 {
		t.fail("it ends too soon")
	}
	return c
}

// until reads up to and past a closing character.
func (t *translator) until(closer string) (text string) {
	var ok bool
	if text, t.rest, ok = strings.Cut(t.rest, closer); !ok {
		t.fail("a " + closer + " is missing")
	}
	return text
}

// more passes over comments, and reports whether anything is left.
func (t *translator) more() bool {
	for t.flags&comments != 0 {
		if t.rest = strings.TrimLeft(t.rest, " \t\n\v\f\r"); !t.skip("#") {
			break
		}
		_, t.rest, _ = strings.Cut(t.rest, "\n")
	}
	return t.rest != ""
}

func (t *translator) write(s string) { t.out = append(t.out, s...) }

func (t *translator) enter() (leave func()) {
	if t.depth++; t.depth > maxDepth {
		t.unsupported("more than 200 levels of nesting")
	}
	return func() { t.depth-- }
}

// sequence reads alternatives up to a closing parenthesis or the end.
func (t *translator) sequence() {
	for t.more() && t.rest[0] != ')' {
		if start := len(t.out); t.skip("|") {
			t.write("|")
		} else if t.atom(); len(t.out) > start {
			t.repeats(start)
		}
		if len(t.out) > maxTranslated {
			t.unsupported("too many large classes")
		}
	}
}

var quantifier = regexp.MustCompile(`^(?:[*+?]|\{\d+(?:,\d*)?\})`)

// repeats reads the quantifier, if any, of the atom that was written from start.
func (t *translator) repeats(start int) {
	if !t.more() {
		return
	}
	q := quantifier.FindString(t.rest)
	t.skip(q)
	t.write(q)
	switch {
	case q == "":
	case t.skip("?"):
		t.write("?")
	case t.skip("+"):
		t.out, t.backtracks = append(slices.Insert(t.out, start, []byte("(?>")...), ')'), true
	}
}

func (t *translator) atom() {
	switch c := t.next(); c {
	case '(':
		t.group()
	case '[':
		t.out = t.class().appendTo(t.out)
	case '.':
		var excluded set
		if t.flags&dotAll == 0 {
			excluded = t.breaks()
		}
		t.out = excluded.not().appendTo(t.out)
	case '^':
		t.lineStart(t.flags&multiline != 0)
	case '$':
		t.lineEnd(t.flags&multiline != 0)
	case '*', '+', '?', '{':
		t.fail("a " + string(c) + " has nothing to repeat")
	case '\\':
		t.escape()
	default:
		t.out = t.cased(span{c, c}).appendTo(t.out)
	}
}

func (t *translator) cased(r span) set {
	const lastCased = 0x1ffff
	switch {
	case t.flags&anyCase == 0:
		return set{r}
	case t.flags&(unicodeCase|unicodeClass) == 0:
		return withCases(r, unicode.MaxASCII)
	}
	return withCases(r, lastCased)
}

func (t *translator) group() {
	defer t.enter()()
	outer, opener := t.flags, "(?:"
	special := []string{"?=", "?!", "?<=", "?<!", "?>"}
	switch i := slices.IndexFunc(special, t.skip); {
	case i >= 0:
		opener, t.backtracks = "("+special[i], true
	case t.skip("?<"):
		t.groups++
		name := t.until(">")
		if !groupName.MatchString(name) || t.names[name] > 0 {
			t.fail("a group's name must be letters and digits, and used once")
		}
		opener, t.names[name] = "(", t.groups
	case t.skip("?"):
		if t.readFlags(); t.skip(")") {
			return
		}
		if !t.skip(":") {
			t.fail("a flag is unknown")
		}
	default:
		t.groups++
		opener = "("
	}
	t.write(opener)
	if t.sequence(); !t.skip(")") {
		t.fail("a ( is not closed")
	}
	t.write(")")
	t.flags = outer
}

var groupName = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]*$`)

func (t *translator) readFlags() {
	for on := true; t.rest != ""; t.next() {
		switch i := strings.IndexByte(flagLetters, t.rest[0]); {
		case i >= 0 && on:
			t.flags |= 1 << i
		case i >= 0:
			t.flags &^= 1 << i
		case t.rest[0] == '-':
			on = false
		default:
			return
		}
	}
}

func (t *translator) breaks() set {
	if t.flags&unixLines != 0 {
		return set{{'\n', '\n'}}
	}
	return lineBreaks
}

// lineBreak returns the patterns for one line break, and for not being in the middle of CR LF.
func (t *translator) lineBreak() (one, notInside string) {
	if t.flags&unixLines != 0 {
		return `\n`, ""
	}
	return `(?:\r\n|` + string(lineBreaks.appendTo(nil)) + `)`, `(?!(?<=\r)\n)`
}

func (t *translator) lineStart(everyLine bool) {
	if t.looksLeft = true; !everyLine {
		t.write(`(?:\A)`)
		return
	}
	one, notInside := t.lineBreak()
	t.backtracks = true
	t.write(`(?:(?:\A|(?<=` + one + `))` + notInside + `(?!\z))`)
}

func (t *translator) lineEnd(everyLine bool) {
	one, notInside := t.lineBreak()
	switch t.endsLine = true; {
	case everyLine:
		t.backtracks = true
		t.write(`(?:(?=` + one + `|\z)` + notInside + `)`)
	case t.exact:
		t.write(`(?:(?=` + one + `?\z)` + notInside + `)`)
	default:
		t.write(`(?:\z)`)
	}
}

// wordBoundary writes \b or \B. In Java 17 every letter and digit is part of a word.
func (t *translator) wordBoundary(letter string) {
	const word = `[\p{L}\p{Nd}\p{Mn}_]`
	const boundary = `(?<=` + word + `)(?!` + word + `)|(?<!` + word + `)(?=` + word + `)`
	switch t.looksLeft, t.wordBounds = true, true; {
	case !t.exact:
		t.write(`(?:\` + letter + `)`)
	case letter == "b":
		t.write(`(?:` + boundary + `)`)
	default:
		t.write(`(?!` + boundary + `)`)
	}
}

// escape reads what follows a backslash outside a class.
func (t *translator) escape() {
	switch {
	case t.skip("A"):
		t.lineStart(false)
	case t.skip("Z"):
		t.lineEnd(false)
	case t.skip("z"):
		t.endsText = true
		t.write(`(?:\z)`)
	case t.skip("G"), t.skip("X"), t.skip("b{g}"):
		t.unsupported(`\G, \X or \b{g}`)
	case t.skip("b"):
		t.wordBoundary("b")
	case t.skip("B"):
		t.wordBoundary("B")
	case t.skip("R"):
		t.write(`(?:\r\n|` + string(vertical.appendTo(nil)) + `)`)
	case t.skip("k<"):
		n := t.names[t.until(">")]
		if n == 0 {
			t.fail("no group has that name")
		}
		t.backreference(n)
	case t.rest != "" && t.rest[0]-'1' < 9:
		n := int(t.next() - '0')
		for t.rest != "" && t.rest[0]-'0' <= 9 && n*10+int(t.rest[0]-'0') <= t.groups {
			n = n*10 + int(t.next()-'0')
		}
		t.backreference(n)
	default:
		s, ok := t.classEscape()
		if !ok {
			c := t.characterEscape()
			s = t.cased(span{c, c})
		}
		t.out = s.appendTo(t.out)
	}
}

func (t *translator) backreference(group int) {
	opener := `(?:\`
	if t.backtracks = true; t.flags&anyCase != 0 {
		opener = `(?i:\`
	}
	t.write(opener + strconv.Itoa(group) + ")")
}
