package javaregex

import (
	"errors"
	"strings"
	"testing"
)

// marked returns the text with each match in angle brackets.
func marked(re *Regexp, text string) (string, error) {
	var m Matcher
	m.Reset(re, []byte(text))
	out, done := "", 0
	for m.Next() {
		from, to := m.Span()
		out, done = out+text[done:from]+"<"+text[from:to]+">", to
	}
	return out + text[done:], m.Err()
}

func TestJavasMeanings(t *testing.T) {
	for _, c := range []struct {
		pattern, want string
		linear        bool
	}{
		{`a*`, "<>b<aa><>c<>", true},
		{`^a`, "<a>aa", true},
		{`a\z`, "a<a>", true},
		{`\bi`, "<i>ii <i>", true},
		{`\bi`, "éi <i>", false},
		{`\d$`, "1<2>", true},
		{`\d$`, "1<2>\r\n", false},
		{`.`, "<😀>\r\u2028", true},
		{`\uD83D\uDE00`, "a<😀>", true},
		{`(?i)ké`, "<Ké> KÉ \u212aé", true},
		{`a(?i)b|c`, "<aB> AB <C>", true},
		{`[^a-z&&[^x]]`, "a<x><1>", true},
		{`(?U)\w+`, "<né>!", true},
		{`\Q.*\E+`, "a<.**>", true},
		{`(?m)^.`, "<a>b\r\n<c>\n", false},
		{`a++a`, "aaa", false},
		{`(?<q>['"]).*?\k<q>`, `<"it's"> '`, false},
		{`a{1001}|b`, "a<b>", false},
	} {
		re, err := Compile(c.pattern)
		if err != nil {
			t.Errorf("%s: %v", c.pattern, err)
			continue
		}
		text := strings.NewReplacer("<", "", ">", "").Replace(c.want)
		if got, err := marked(re, text); got != c.want || err != nil || re.isLinearFor([]byte(text)) != c.linear {
			t.Errorf("%s gave %q, %v; want %q with linear = %v", c.pattern, got, err, c.want, c.linear)
		}
	}
}

func TestCompileRefuses(t *testing.T) {
	for pattern, unsupported := range map[string]bool{
		`(`: false, `)`: false, `[a`: false, `*a`: false, `a{`: false, `\y`: false, `[z-a]`: false, `\`: false, `(?P<n>a)`: false,
		`\p{InGreek}`: true, `\X`: true, strings.Repeat("(", 1000): true, strings.Repeat("[", 1000): true,
		strings.Repeat(`\pL`, 10_000): true, strings.Repeat("a", maxPattern+1): true,
	} {
		if _, err := Compile(pattern); err == nil || errors.Is(err, errors.ErrUnsupported) != unsupported {
			t.Errorf("%.20s gave %v", pattern, err)
		}
	}
}

func TestBacktrackingGivesUp(t *testing.T) {
	re, err := Compile(`^(a|aa)+\1b`)
	if err != nil {
		t.Fatal(err)
	}
	re.backtracking.MatchTimeout /= 100
	if _, err := marked(re, strings.Repeat("a", 200)); !errors.Is(err, ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`(?ix)(?<n>[\w&&[^\d]]++)\b \k<n>$ # c`, "ab ab\n")
	f.Add(`^\p{Lu}{1,2}?|\Q(\E\x{e9}*`, "A(é")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		re, err := Compile(pattern)
		if err != nil {
			return
		}
		if got, _ := marked(re, text); len(got) < len(text) {
			t.Errorf("%q lost text: %q", text, got)
		}
	})
}
