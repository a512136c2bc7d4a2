package javaregex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A set is characters, as ranges that are sorted and apart. Sets are never changed in place.
type set []span

type span struct{ lo, hi rune }

// spans makes a set from the first and last character of each range.
func spans(bounds string) (s set) {
	for pair := range slices.Chunk([]rune(bounds), 2) {
		s = append(s, span{pair[0], pair[1]})
	}
	return union(s)
}

func tables(list ...*unicode.RangeTable) set {
	var s set
	add := func(lo, hi, stride rune) {
		if stride == 1 {
			s = append(s, span{lo, hi})
			return
		}
		for ; lo <= hi; lo += stride {
			s = append(s, span{lo, lo})
		}
	}
	for _, table := range list {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return union(s)
}

// union takes ranges in any order.
func union(sets ...set) (merged set) {
	all := slices.Concat(sets...)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	for _, r := range all {
		if last := len(merged) - 1; last >= 0 && r.lo <= merged[last].hi+1 {
			merged[last].hi = max(merged[last].hi, r.hi)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s set) not() (rest set) {
	next := rune(0)
	for _, r := range s {
		if r.lo > next {
			rest = append(rest, span{next, r.lo - 1})
		}
		next = r.hi + 1
	}
	if next <= unicode.MaxRune {
		rest = append(rest, span{next, unicode.MaxRune})
	}
	return rest
}

func (s set) and(other set) set { return union(s.not(), other.not()).not() }

func (s set) has(c rune) bool {
	return slices.ContainsFunc(s, func(r span) bool { return r.lo <= c && c <= r.hi })
}

// withCases returns a range with the other cases of its letters, for letters up to limit.
func withCases(r span, limit rune) set {
	s := set{r}
	for c := r.lo; c <= min(r.hi, limit); c++ {
		for other := unicode.SimpleFold(c); other != c; other = unicode.SimpleFold(other) {
			if other <= limit && (other < r.lo || other > r.hi) {
				s = append(s, span{other, other})
			}
		}
	}
	return union(s)
}

// appendTo spells the set for either engine.
func (s set) appendTo(dst []byte) []byte {
	switch {
	case len(s) == 0:
		return append(dst, `[^\x{0}-\x{10ffff}]`...)
	case len(s) == 1 && s[0].lo == s[0].hi:
		return fmt.Appendf(dst, `\x{%x}`, s[0].lo)
	}
	dst = append(dst, '[')
	for _, r := range s {
		dst = fmt.Appendf(dst, `\x{%x}-\x{%x}`, r.lo, r.hi)
	}
	return append(dst, ']')
}

var (
	lineBreaks = spans("\n\n\r\r\u0085\u0085\u2028\u2029")
	vertical   = spans("\n\r\u0085\u0085\u2028\u2029")
	horizontal = spans("  \t\t\u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000")

	// asciiClasses holds the POSIX classes, as arguments of spans.
	asciiClasses = map[string]string{
		"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "azAZ", "Digit": "09", "Alnum": "azAZ09",
		"Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "  \t\t", "Cntrl": "\x00\x1f\x7f\x7f",
		"XDigit": "09afAF", "Space": "  \t\r", "Word": "azAZ09__",
	}

	alphabetic = []*unicode.RangeTable{unicode.L, unicode.Nl, unicode.Other_Alphabetic}
	lowercase  = []*unicode.RangeTable{unicode.Ll, unicode.Other_Lowercase}
	uppercase  = []*unicode.RangeTable{unicode.Lu, unicode.Other_Uppercase}

	// unicodeClasses holds the properties that follow Is, in lower case and without underscores.
	unicodeClasses = map[string][]*unicode.RangeTable{
		"alpha": alphabetic, "alphabetic": alphabetic, "lower": lowercase, "lowercase": lowercase,
		"upper": uppercase, "uppercase": uppercase, "titlecase": {unicode.Lt}, "letter": {unicode.L},
		"digit": {unicode.Nd}, "letterordigit": {unicode.L, unicode.Nd}, "alnum": append(alphabetic, unicode.Nd),
		"punct": {unicode.P}, "punctuation": {unicode.P}, "cntrl": {unicode.Cc}, "control": {unicode.Cc},
		"space": {unicode.White_Space}, "whitespace": {unicode.White_Space}, "ideographic": {unicode.Ideographic},
		"word": append(alphabetic, unicode.M, unicode.Nd, unicode.Pc, unicode.Join_Control),
	}
)

// property returns the class \p{name}. wide is the flag U, which takes POSIX classes beyond ASCII.
func property(name string, wide bool) (set, bool) {
	if bounds, ok := asciiClasses[name]; ok {
		if list := unicodeClasses[strings.ToLower(name)]; wide && list != nil {
			return tables(list...), true
		}
		return spans(bounds), true
	}
	prefixed := false
	for _, prefix := range []string{"Is", "java", "sc=", "script=", "gc=", "general_category="} {
		if name, prefixed = strings.CutPrefix(name, prefix); prefixed {
			break
		}
	}
	if table := unicode.Categories[name]; table != nil {
		return tables(table), true
	}
	if !prefixed {
		return nil, false
	}
	if list := unicodeClasses[strings.ToLower(strings.ReplaceAll(name, "_", ""))]; list != nil {
		return tables(list...), true
	}
	for script, table := range unicode.Scripts {
		if strings.EqualFold(script, name) {
			return tables(table), true
		}
	}
	return nil, false
}
