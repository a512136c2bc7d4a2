package sql

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tokEOF      tokenKind = iota
	tokWord               // a keyword or a bare name; text is in upper case
	tokQuoted             // a name in backticks; text is the name
	tokString             // text is the value
	tokBinary             // X'..'; text is the digits
	tokUnicode            // U&'..'; text still holds its escapes
	tokEscaped            // E'..'; text still holds its escapes
	tokNumber             // text is as written
	tokSymbol             // punctuation or an operator
	tokBad                // text says what is wrong, and hint what to do
	tokUnclosed           // like tokBad, but more input could mend it
)

type token struct {
	kind       tokenKind
	start, end int
	text, hint string
}

const byteOrderMark = '\ufeff'

// A lexer cuts text into tokens, one for each call of next. It never fails:
// what it cannot read becomes a tokBad or tokUnclosed, and it goes on after it.
type lexer struct {
	text   string
	pos    int
	inHint bool
}

func (l *lexer) next() token {
	if !l.skipSpace() {
		return l.unclosed(2, "this comment is never closed", "end it with */")
	}
	rest := l.text[l.pos:]
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
		return l.take(tokEOF, 0)
	case r == '\'':
		return l.quoted(tokString, 0)
	case r == '`':
		return l.quoted(tokQuoted, 0)
	case hasPrefixFold(rest, "X'"):
		return l.quoted(tokBinary, 1)
	case hasPrefixFold(rest, "N'"):
		return l.quoted(tokString, 1)
	case hasPrefixFold(rest, "E'"):
		return l.quoted(tokEscaped, 1)
	case hasPrefixFold(rest, "U&'"):
		return l.quoted(tokUnicode, 2)
	case isDigit(r), r == '.' && countDigits(rest[1:]) > 0:
		return l.take(tokNumber, numberLength(rest))
	case isNameStart(r):
		t := l.take(tokWord, len(rest)-len(strings.TrimLeftFunc(rest, isNamePart)))
		t.text = upperASCII(t.text)
		return t
	case strings.HasPrefix(rest, "/*+"):
		l.inHint = true
		return l.take(tokSymbol, 3)
	case l.inHint && strings.HasPrefix(rest, "*/"):
		l.inHint = false
		return l.take(tokSymbol, 2)
	}
	if len(rest) >= 2 {
		switch rest[:2] {
		case "<=", ">=", "<>", "||", "=>":
			return l.take(tokSymbol, 2)
		case "!=":
			return l.bad(2, "Flink SQL has no != operator", "write <>")
		case "==":
			return l.bad(2, "Flink SQL has no == operator", "write =")
		case "::":
			return l.bad(2, "Flink SQL has no :: operator", "write CAST(value AS type)")
		}
	}
	switch {
	case strings.ContainsRune("()[],.:;+-*/%<>=", r):
		return l.take(tokSymbol, 1)
	case r == '"':
		return l.bad(1, "double quotes have no meaning in Flink SQL", "put a 'string' in single quotes, and a `name` in backticks")
	case strings.ContainsRune("‘’“”„‚´", r):
		return l.bad(size, "curly quote "+string(r)+", as word processors write it", "put a 'string' in straight single quotes, and a `name` in backticks")
	case r == '#':
		return l.bad(1, "unexpected character '#'", "a comment starts with --")
	}
	return l.bad(size, "unexpected character "+strconv.QuoteRune(r), "")
}

// skipSpace passes white space and comments. It stops at a comment that has no end, and returns false.
func (l *lexer) skipSpace() bool {
	for {
		rest := strings.TrimLeftFunc(l.text[l.pos:], isSpace)
		l.pos = len(l.text) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "//"):
			l.pos += indexOrEnd(rest, "\r\n")
		case strings.HasPrefix(rest, "/*") && !strings.HasPrefix(rest, "/*+"):
			n := strings.Index(rest[2:], "*/")
			if n < 0 {
				return false
			}
			l.pos += n + 4
		default:
			return true
		}
	}
}

func (l *lexer) take(kind tokenKind, n int) token {
	start := l.pos
	l.pos += n
	return token{kind: kind, start: start, end: l.pos, text: l.text[start:l.pos]}
}

func (l *lexer) bad(n int, message, hint string) token {
	t := l.take(tokBad, n)
	t.text, t.hint = message, hint
	return t
}

func (l *lexer) unclosed(n int, message, hint string) token {
	t := l.bad(n, message, hint)
	t.kind, l.pos = tokUnclosed, len(l.text)
	return t
}

// quoted reads from the quote that follows prefix bytes to its partner. A doubled quote stands for one.
func (l *lexer) quoted(kind tokenKind, prefix int) token {
	rest := l.text[l.pos:]
	quote := rest[prefix : prefix+1]
	for i := prefix + 1; i < len(rest); i++ {
		switch {
		case kind == tokEscaped && rest[i] == '\\':
			i++
		case kind == tokQuoted && (rest[i] == '\n' || rest[i] == '\r'):
			return l.bad(1, "this name is not closed on its line", "end it with a backtick")
		case rest[i] != quote[0]:
		case strings.HasPrefix(rest[i+1:], quote):
			i++
		default:
			t := l.take(kind, i+1)
			t.text = strings.ReplaceAll(rest[prefix+1:i], "\r\n", "\n")
			if kind != tokEscaped {
				t.text = strings.ReplaceAll(t.text, quote+quote, quote)
			}
			return t
		}
	}
	switch {
	case kind == tokQuoted:
		return l.unclosed(1, "this name is never closed", "end it with a backtick")
	case strings.ContainsAny(rest[:indexOrEnd(rest, "\n")], "‘’"):
		return l.unclosed(prefix+1, "this string is never closed", "a curly quote does not end it: use a straight one")
	}
	return l.unclosed(prefix+1, "this string is never closed", "end it with a single quote; write a quote inside a string twice")
}

// setting reads a key or value of SET or RESET. Without quotes, it runs up to a space or one of stops.
func (l *lexer) setting(stops string) token {
	if l.skipSpace() {
		rest := l.text[l.pos:]
		n := indexOrEnd(rest, stops+"; \t\r\n'\"`‘’“”")
		if n > 0 {
			return l.take(tokString, n)
		}
	}
	return l.next()
}

func numberLength(s string) int {
	n := countDigits(s)
	if strings.HasPrefix(s[n:], ".") {
		n += 1 + countDigits(s[n+1:])
	}
	if hasPrefixFold(s[n:], "E") {
		e := n + 1
		if e < len(s) && (s[e] == '+' || s[e] == '-') {
			e++
		}
		if d := countDigits(s[e:]); d > 0 {
			n = e + d
		}
	}
	return n
}

func countDigits(s string) int { return len(s) - len(strings.TrimLeftFunc(s, isDigit)) }

func indexOrEnd(s, chars string) int {
	if i := strings.IndexAny(s, chars); i >= 0 {
		return i
	}
	return len(s)
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

// upperASCII leaves other letters alone, so that no name such as ſet turns into a keyword.
func upperASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if r < utf8.RuneSelf {
			return unicode.ToUpper(r)
		}
		return r
	}, s)
}

// isSpace also takes a byte order mark, which joining two files leaves in the middle.
func isSpace(r rune) bool     { return unicode.IsSpace(r) || r == byteOrderMark }
func isDigit(r rune) bool     { return '0' <= r && r <= '9' }
func isNameStart(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) }
func isNamePart(r rune) bool  { return isNameStart(r) || unicode.IsDigit(r) || unicode.IsMark(r) }
