// Package javaregex matches regular expressions that are written in Java's syntax.
//
// A pattern is translated into a form in which every character class and flag is spelt out, so
// that it means the same to two engines. Go's, which takes linear time, runs wherever it gives
// Java's answer. The rest, such as lookaround and backreferences, goes to a backtracking engine
// with a time limit.
package javaregex

import (
	"bytes"
	"errors"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// matchTimeout is how long the backtracking engine may search one text.
const matchTimeout = 2 * time.Second

// ErrTimeout says that a search passed the time limit.
var ErrTimeout = errors.New("the regular expression took more than 2 seconds on one value: make it backtrack less")

// A Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	groups  int
	literal []byte // the whole pattern, if it is plain text
	linear  *regexp.Regexp
	// resumed is linear after any one character, which gives ^ and \b their context in mid-text.
	resumed      *regexp.Regexp
	backtracking *regexp2.Regexp
	traits
}

// traits is what a pattern asks of an engine.
type traits struct {
	backtracks bool // Go's engine cannot run it
	looksLeft  bool
	wordBounds bool // Go's \b is Java's only in ASCII text
	endsLine   bool // Go's $ is Java's only if the text does not end in a line break
}

// Compile reads a pattern. An error wraps errors.ErrUnsupported if Java would take the pattern.
func Compile(pattern string) (*Regexp, error) {
	t, err := translate(pattern, false)
	if err != nil {
		return nil, err
	}
	re := &Regexp{groups: t.groups, traits: t.traits}
	if !t.backtracks {
		re.linear, err = regexp.Compile(string(t.out))
		if err == nil && t.looksLeft {
			re.resumed, err = regexp.Compile(`(?s:.)(` + string(t.out) + `)`)
		}
		if err != nil { // Go has limits that Java lacks, such as 1,000 repeats
			re.linear = nil
		} else if prefix, whole := re.linear.LiteralPrefix(); whole && prefix != "" && t.groups == 0 && t.traits == (traits{}) && !t.endsText {
			re.literal = []byte(prefix)
		}
	}
	if re.linear == nil || t.wordBounds || t.endsLine {
		if t, err = translate(pattern, true); err != nil {
			return nil, err
		}
		if re.backtracking, err = regexp2.Compile(string(t.out), regexp2.None); err != nil {
			return nil, errors.New("the regular expression refers to a group that it lacks, or repeats too often")
		}
		re.backtracking.MatchTimeout = matchTimeout
	}
	return re, nil
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

func (re *Regexp) isLinearFor(text []byte) bool {
	if re.linear == nil || re.wordBounds && utf8.RuneCount(text) != len(text) {
		return false
	}
	last, _ := utf8.DecodeLastRune(text)
	return !re.endsLine || !lineBreaks.has(last)
}

// A Matcher finds the matches in a text one after another, as Java's does, except that it never
// stops inside a character. It keeps its buffers from text to text.
type Matcher struct {
	re       *Regexp
	text     []byte
	next     int   // where the next search starts, in the engine's units
	spans    []int // the start and end of each group in text, or -1
	err      error
	linear   bool
	runes    []rune
	offsets  []int // of each rune in text, and of the end
	deadline time.Time
}

// Reset starts on a text.
func (m *Matcher) Reset(re *Regexp, text []byte) {
	m.re, m.text, m.next, m.err, m.linear = re, text, 0, nil, re.isLinearFor(text)
	if m.linear {
		return
	}
	m.runes, m.offsets, m.deadline = m.runes[:0], m.offsets[:0], time.Now().Add(matchTimeout)
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		m.runes, m.offsets, i = append(m.runes, r), append(m.offsets, i), i+size
	}
	m.offsets = append(m.offsets, len(text))
}

// Matches reports whether the text has a match. It is quicker than Next.
func (m *Matcher) Matches() bool {
	if m.linear && m.re.literal == nil {
		return m.re.linear.Match(m.text)
	}
	return m.Next()
}

// Next finds the next match. When there is none, see Err.
func (m *Matcher) Next() bool {
	switch {
	case !m.linear:
		return m.nextBacktracking()
	case m.next > len(m.text):
		return false
	case m.re.literal != nil:
		i := bytes.Index(m.text[m.next:], m.re.literal)
		if i >= 0 {
			m.spans = append(m.spans[:0], m.next+i, m.next+i+len(m.re.literal))
			m.next = m.spans[1]
		}
		return i >= 0
	}
	engine, from, extra := m.re.linear, m.next, 0
	if from > 0 && m.re.resumed != nil {
		_, size := utf8.DecodeLastRune(m.text[:from])
		engine, from, extra = m.re.resumed, from-size, 2
	}
	spans := engine.FindSubmatchIndex(m.text[from:])
	if spans == nil {
		return false
	}
	m.spans = spans[extra:]
	for i, at := range m.spans {
		if at >= 0 {
			m.spans[i] += from
		}
	}
	if m.next = m.spans[1]; m.spans[0] == m.next {
		_, size := utf8.DecodeRune(m.text[m.next:])
		m.next += max(size, 1)
	}
	return true
}

func (m *Matcher) nextBacktracking() bool {
	if m.next > len(m.runes) {
		return false
	}
	match, err := m.re.backtracking.FindRunesMatchStartingAt(m.runes, m.next)
	if err != nil || m.next > 0 && time.Now().After(m.deadline) { // the engine's own error quotes the text
		m.err = ErrTimeout
	}
	if match == nil || m.err != nil {
		return false
	}
	m.spans = m.spans[:0]
	for i := range m.re.groups + 1 {
		if g := match.GroupByNumber(i); len(g.Captures) > 0 {
			m.spans = append(m.spans, m.offsets[g.Index], m.offsets[g.Index+g.Length])
		} else {
			m.spans = append(m.spans, -1, -1)
		}
	}
	m.next = match.Index + max(match.Length, 1)
	return true
}

// Span returns where the last match is in the text.
func (m *Matcher) Span() (from, to int) { return m.spans[0], m.spans[1] }

// Group returns a group of the last match, and whether it took part. Group 0 is the whole match.
func (m *Matcher) Group(i int) ([]byte, bool) {
	if m.spans[2*i] < 0 {
		return nil, false
	}
	return m.text[m.spans[2*i]:m.spans[2*i+1]], true
}

// Err returns ErrTimeout if the search was given up, and otherwise nil.
func (m *Matcher) Err() error { return m.err }
