package fn

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

func init() {
	register("Comparison", Function{
		Name: "LIKE", Syntax: "s [NOT] LIKE pattern [ESCAPE c]",
		Doc: "Tells whether all of s matches a pattern, where % is any text and _ is one character. " +
			"The escape character, by default a backslash, makes the next of these stand for itself.",
		Examples: []Example{{"'frazil' LIKE 'f_a%'", "TRUE"}, {"'50 off' LIKE '50!%%' ESCAPE '!'", "FALSE"}},
		Overloads: []Overload{{Params: []Param{AString, AString, AString}, Optional: 1, Result: booleanType, Bind: func(c *Call) error {
			c.NewKernel = newLikeKernel
			return nil
		}}},
	})
}

// anyCharacter stands for _ in a likePattern. UTF-8 never has this byte.
const anyCharacter = 0xff

// A likePattern is the runs of a pattern that lie between its % signs.
type likePattern struct {
	text     []byte
	ends     []int // of each run in text
	wildcard bool  // some run has anyCharacter
}

var (
	errEscapeLength   = errors.New("the escape must be one character")
	errEscapeSequence = errors.New("the escape character must be followed by %, _ or itself")
)

//go:noinline
func newLikeKernel() Kernel {
	var (
		p      likePattern
		err    error
		parsed bool
	)
	return FixedRows(func(args []Input, row int) (bool, error) {
		if !parsed {
			if len(args) == 2 {
				err = p.parse(args[1].Bytes(row), []byte(`\`), true)
			} else {
				err = p.parse(args[1].Bytes(row), args[2].Bytes(row), false)
			}
			parsed = args[1].IsConstant() && args[len(args)-1].IsConstant()
		}
		return err == nil && p.matches(args[0].Bytes(row)), err
	})
}

// parse reads a pattern. If lenient, an escape character with nothing to escape stands for itself.
func (p *likePattern) parse(pattern, escape []byte, lenient bool) error {
	if utf8.RuneCount(escape) > 1 {
		return errEscapeLength
	}
	p.text, p.ends, p.wildcard = p.text[:0], p.ends[:0], false
	for len(pattern) > 0 {
		rest, escaped := bytes.CutPrefix(pattern, escape)
		switch escaped = escaped && len(escape) > 0; {
		case escaped && bytes.HasPrefix(rest, escape):
			p.text, pattern = append(p.text, escape...), rest[len(escape):]
		case escaped && len(rest) > 0 && (rest[0] == '%' || rest[0] == '_'):
			p.text, pattern = append(p.text, rest[0]), rest[1:]
		case escaped && !lenient:
			return errEscapeSequence
		case pattern[0] == '%':
			p.ends, pattern = append(p.ends, len(p.text)), pattern[1:]
		case pattern[0] == '_':
			p.text, pattern, p.wildcard = append(p.text, anyCharacter), pattern[1:], true
		default:
			p.text, pattern = append(p.text, pattern[0]), pattern[1:]
		}
	}
	p.ends = append(p.ends, len(p.text))
	return nil
}

// matches anchors the first and last runs, and finds each of the others as early as it can. That
// leaves the most room for the rest, so it never backtracks.
func (p *likePattern) matches(s []byte) bool {
	s, ok := p.cutPrefix(s, p.text[:p.ends[0]])
	last := len(p.ends) - 1
	if !ok || last == 0 {
		return ok && len(s) == 0
	}
	for i := 1; i < last; i++ {
		if s, ok = p.cutThrough(s, p.text[p.ends[i-1]:p.ends[i]]); !ok {
			return false
		}
	}
	run := p.text[p.ends[last-1]:]
	if !p.wildcard {
		return bytes.HasSuffix(s, run)
	}
	for i := len(run) - 1; i >= 0; i-- {
		size := 1
		if len(s) == 0 || run[i] != anyCharacter && run[i] != s[len(s)-1] {
			return false
		} else if run[i] == anyCharacter {
			_, size = utf8.DecodeLastRune(s)
		}
		s = s[:len(s)-size]
	}
	return true
}

func (p *likePattern) cutPrefix(s, run []byte) (rest []byte, ok bool) {
	if !p.wildcard {
		return bytes.CutPrefix(s, run)
	}
	for _, c := range run {
		size := 1
		if len(s) == 0 || c != anyCharacter && c != s[0] {
			return nil, false
		} else if c == anyCharacter {
			_, size = utf8.DecodeRune(s)
		}
		s = s[size:]
	}
	return s, true
}

// cutThrough returns what follows the first match of a run.
func (p *likePattern) cutThrough(s, run []byte) (rest []byte, ok bool) {
	if !p.wildcard {
		_, rest, ok = bytes.Cut(s, run)
		return rest, ok
	}
	for {
		if rest, ok = p.cutPrefix(s, run); ok || len(s) == 0 {
			return rest, ok
		}
		_, size := utf8.DecodeRune(s)
		s = s[size:]
	}
}
