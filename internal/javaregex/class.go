package javaregex

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// class reads what follows an opening bracket.
func (t *translator) class() set {
	defer t.enter()()
	negated := t.skip("^")
	result := set(nil).not()
	var members set // of the operand of && that is being read
	for first := true; !t.more() || first || !t.skip("]"); first = false {
		switch {
		case t.rest == "":
			t.fail("a [ is not closed")
			return nil
		case t.skip("["):
			members = append(members, t.class()...)
		case t.skip("&&"):
			if members != nil {
				result, members = result.and(union(members)), nil
			}
		default:
			members = append(members, t.member()...)
		}
		if len(members) > maxTranslated/16 {
			t.unsupported("too many large classes")
		}
	}
	if members != nil {
		result = result.and(union(members))
	}
	if negated {
		return result.not()
	}
	return result
}

// member reads a character, a range or a predefined class.
func (t *translator) member() set {
	lo := t.next()
	if lo == '\\' {
		if s, ok := t.classEscape(); ok {
			return s
		}
		lo = t.characterEscape()
	}
	hi := lo
	if !strings.HasPrefix(t.rest, "-]") && !strings.HasPrefix(t.rest, "-[") && t.skip("-") {
		if hi = t.next(); hi == '\\' {
			hi = t.characterEscape()
		}
		if hi < lo {
			t.fail("a range runs backwards")
			return nil
		}
	}
	return t.cased(span{lo, hi})
}

// classEscape reads an escape such as \d or \p{Lu}, if one follows the backslash.
func (t *translator) classEscape() (s set, ok bool) {
	if t.rest == "" || !strings.ContainsRune("dDsSwWhHvVpP", rune(t.rest[0])) {
		return nil, false
	}
	letter, wide := t.next(), t.flags&unicodeClass != 0
	switch unicode.ToLower(letter) {
	case 'd':
		s, _ = property("Digit", wide)
	case 's':
		s, _ = property("Space", wide)
	case 'w':
		s, _ = property("Word", wide)
	case 'h':
		s = horizontal
	case 'v':
		s = vertical
	default:
		name := string(t.next())
		if name == "{" {
			name = t.until("}")
		}
		if either, cased := eitherCase[name]; cased && t.flags&anyCase != 0 {
			name = either
		}
		if s, ok = property(name, wide); !ok {
			t.unsupported(`the class \p{` + name + `}`)
		}
	}
	if unicode.IsUpper(letter) {
		s = s.not()
	}
	return s, true
}

// eitherCase gives the class that stands in for one when case is ignored.
var eitherCase = map[string]string{"Lower": "Alpha", "Upper": "Alpha", "Ll": "LC", "Lu": "LC", "Lt": "LC"}

var codeEscape = regexp.MustCompile(`^(?:0([0-3][0-7]{2}|[0-7]{1,2})|x([[:xdigit:]]{2})|x\{([[:xdigit:]]+)\}|u([[:xdigit:]]{4}))`)

// characterEscape reads an escape that stands for one character.
func (t *translator) characterEscape() rune {
	if parts := codeEscape.FindStringSubmatch(t.rest); parts != nil {
		t.skip(parts[0])
		base := 16
		if parts[1] != "" {
			base = 8
		}
		code, err := strconv.ParseInt(strings.Join(parts[1:], ""), base, 32)
		if err != nil || code > unicode.MaxRune {
			t.fail("a character's code is too large")
			return 0
		}
		if isHigh := code>>10 == 0xd800>>10; isHigh && lowSurrogate.MatchString(t.rest) {
			t.skip(`\`)
			return utf16.DecodeRune(rune(code), t.characterEscape())
		}
		return rune(code)
	}
	c := t.next()
	switch i := strings.IndexRune("tnrfae", c); {
	case i >= 0:
		return rune("\t\n\r\f\a\x1b"[i])
	case c == 'c':
		return t.next() ^ 64
	case c == 'N':
		t.unsupported(`a character by its name`)
	case c <= unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c)):
		t.fail(`the escape \` + string(c) + " is unknown or incomplete")
	}
	return c
}

var lowSurrogate = regexp.MustCompile(`^\\u[dD][c-fC-F]`)
