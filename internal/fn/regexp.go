package fn

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/javaregex"
	"github.com/frazil-dev/frazil/types"
)

func init() {
	two, withGroup := []Param{AString, AString}, []Param{AString, AString, AsBigInt}
	register("Regular expressions", Function{
		Name: "REGEXP", Syntax: "REGEXP(s, pattern)",
		Doc: "Tests whether any part of s matches a pattern. Patterns have Java's syntax. One that needs backtracking, " +
			"as lookaround and backreferences do, may take 2 seconds on a value before the row fails.",
		Examples:  []Example{{`REGEXP('order-17', '\d+$')`, "TRUE"}, {`REGEXP('abc', '(.)\1')`, "FALSE"}},
		Overloads: []Overload{{Params: two, Result: booleanType, Bind: bindRegexpTest}},
	}, Function{
		Name: "REGEXP_REPLACE", Syntax: "REGEXP_REPLACE(s, pattern, replacement)",
		Doc:       "Replaces every match. The replacement is plain text: $1 has no special meaning.",
		Examples:  []Example{{`REGEXP_REPLACE('4111-1234', '\d(?=.{4})', '*')`, "****-1234"}},
		Overloads: []Overload{{Params: []Param{AString, AString, AString}, Result: stringType, Bind: bindRegexpReplace}},
	}, Function{
		Name: "REGEXP_EXTRACT", Syntax: "REGEXP_EXTRACT(s, pattern [, group])",
		Doc:       "Returns a group of the first match, or NULL if there is none. Group 0, the default, is the whole match.",
		Examples:  []Example{{`REGEXP_EXTRACT('id=42;', 'id=(\d+)', 1)`, "42"}},
		Overloads: []Overload{{Params: withGroup, Optional: 1, Result: stringType, Nulls: Possible, Bind: bindRegexpExtract}},
	}, Function{
		Name: "REGEXP_SUBSTR", Syntax: "REGEXP_SUBSTR(s, pattern)", Doc: "Returns the first match, or NULL if there is none.",
		Examples:  []Example{{`REGEXP_SUBSTR('a12b345', '\d+')`, "12"}, {`REGEXP_SUBSTR('ab', '\d')`, "NULL"}},
		Overloads: []Overload{{Params: two, Result: stringType, Nulls: Possible, Bind: bindRegexpExtract}},
	}, Function{
		Name: "REGEXP_EXTRACT_ALL", Syntax: "REGEXP_EXTRACT_ALL(s, pattern [, group])",
		Doc:       "Returns an array with a group of each match. The default is group 1; group 0 is the whole match.",
		Examples:  []Example{{`REGEXP_EXTRACT_ALL('a=1 b=2', '(\w)=')`, "[a, b]"}},
		Overloads: []Overload{{Params: withGroup, Optional: 1, Result: types.ArrayOf(stringType), Nulls: Possible, Bind: bindRegexpExtractAll}},
	}, Function{
		Name: "REGEXP_COUNT", Syntax: "REGEXP_COUNT(s, pattern)", Doc: "Counts the matches.",
		Examples: []Example{{`REGEXP_COUNT('a12b345', '\d+')`, "2"}},
		Overloads: regexpNumber(func(m *javaregex.Matcher, _ []byte) (n int) {
			for m.Next() {
				n++
			}
			return n
		}),
	}, Function{
		Name: "REGEXP_INSTR", Syntax: "REGEXP_INSTR(s, pattern)",
		Doc:      "Returns the position of the first match, in UTF-16 units from 1, or 0 if there is none.",
		Examples: []Example{{`REGEXP_INSTR('ab12', '\d')`, "3"}},
		Overloads: regexpNumber(func(m *javaregex.Matcher, s []byte) int {
			if !m.Next() {
				return 0
			}
			from, _ := m.Span()
			return countUnits(s[:from]) + 1
		}),
	}, Function{
		Name: "SIMILAR TO", Syntax: "s [NOT] SIMILAR TO pattern [ESCAPE c]",
		Doc: "Tests whether all of s matches an SQL regular expression, which has % and _ as in LIKE, " +
			"and | * + ? {m,n} ( ) [ ] as in REGEXP.",
		Examples:  []Example{{"'abab!' SIMILAR TO '(ab)+_'", "TRUE"}, {"'5%' SIMILAR TO '[0-9]#%' ESCAPE '#'", "TRUE"}},
		Overloads: []Overload{{Params: []Param{AString, AString, AString}, Optional: 1, Result: booleanType, Bind: bindSimilar}},
	})
}

var (
	errRegexp      = errors.New("the regular expression is not valid")
	errRegexpGroup = errors.New("the regular expression has no group with that number")
)

// A regexpSearch is one worker's means to search argument 0 for a pattern.
type regexpSearch struct {
	javaregex.Matcher
	pattern prepared[*javaregex.Regexp]
	groups  int
}

func (s *regexpSearch) start(args []Input, row int) error {
	re, err := s.pattern.at(args, row)
	if err == nil {
		s.groups = re.Groups()
		s.Reset(re, args[0].Bytes(row))
	}
	return err
}

// bindSearch binds a function whose argument 1 is a pattern. invalid is as for prepare.
func bindSearch(c *Call, invalid error, kernel func(s *regexpSearch) Kernel) error {
	pattern, err := prepare(c, 1, "", invalid, javaregex.Compile)
	c.NewKernel = func() Kernel { return kernel(&regexpSearch{pattern: pattern}) }
	return err
}

func bindRegexpTest(c *Call) error {
	return bindSearch(c, c.unreadable(errRegexp), func(s *regexpSearch) Kernel {
		return FixedRows(func(args []Input, row int) (bool, error) {
			// In Flink an empty or invalid pattern matches nothing.
			if err := s.start(args, row); errors.Is(err, ErrNull) || len(args[1].Bytes(row)) == 0 {
				return false, nil
			} else if err != nil {
				return false, err
			}
			found := s.Matches()
			return found, s.Err()
		})
	})
}

func bindRegexpReplace(c *Call) error {
	invalid := c.unreadable(errRegexp)
	if pattern, constant := c.Args[1].Text(); constant && !c.Strict {
		if _, err := javaregex.Compile(pattern); err != nil {
			c.Nulls = Possible
		}
	} else if c.ArgsNotNull() { // the result's type has no NULL
		invalid = errRegexp
	}
	return bindSearch(c, invalid, func(s *regexpSearch) Kernel {
		return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
			if err := s.start(args, row); err != nil {
				return nil, err
			}
			text, done := args[0].Bytes(row), 0
			limit := len(dst) + max(maxBuilt, len(text))
			for s.Next() {
				from, to := s.Span()
				if dst, done = append(append(dst, text[done:from]...), args[2].Bytes(row)...), to; len(dst) > limit {
					return nil, errBuiltTooLong
				}
			}
			return append(dst, text[done:]...), s.Err()
		})
	})
}

// startGroup is start for a call whose argument 2, if it has one, is a group's number.
func (s *regexpSearch) startGroup(env *Env, args []Input, row int, group int64) (int, error) {
	if err := s.start(args, row); err != nil {
		return 0, err
	}
	if len(args) > 2 {
		group = args[2].Int(row)
	}
	if group < 0 || group > int64(s.groups) {
		return 0, env.unreadable(errRegexpGroup)
	}
	return int(group), nil
}

func bindRegexpExtract(c *Call) error {
	return bindSearch(c, c.unreadable(errRegexp), func(s *regexpSearch) Kernel {
		return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
			group, err := s.startGroup(&c.Env, args, row, 0)
			if err != nil {
				return nil, err
			}
			if s.Next() {
				if text, ok := s.Group(group); ok {
					return append(dst, text...), nil
				}
			} else if s.Err() != nil {
				return nil, s.Err()
			}
			return nil, ErrNull
		})
	})
}

func bindRegexpExtractAll(c *Call) error {
	return bindSearch(c, c.unreadable(errRegexp), func(s *regexpSearch) Kernel {
		return func(f *Frame) {
			elements := f.Out.Children[0]
			f.Each(func(row int) error {
				group, err := s.startGroup(&c.Env, f.Args, row, 1)
				if err != nil {
					return err
				}
				limit := len(elements.Data) + max(maxBuilt, len(f.Args[0].Bytes(row)))
				for s.Next() {
					if text, ok := s.Group(group); !ok {
						elements.AppendNull()
					} else if elements.AppendBytes(text); len(elements.Data) > limit {
						return errBuiltTooLong
					}
				}
				f.Out.EndCollection()
				return s.Err()
			})
		}
	})
}

func regexpNumber(measure func(m *javaregex.Matcher, s []byte) int) []Overload {
	return []Overload{{Params: []Param{AString, AString}, Result: intType, Nulls: Possible, Bind: func(c *Call) error {
		return bindSearch(c, c.unreadable(errRegexp), func(s *regexpSearch) Kernel {
			return FixedRows(func(args []Input, row int) (int32, error) {
				if err := s.start(args, row); err != nil {
					return 0, err
				}
				n := measure(&s.Matcher, args[0].Bytes(row))
				return int32(n), s.Err()
			})
		})
	}}}
}

func bindSimilar(c *Call) error {
	escape := rune(-1)
	if len(c.Args) > 2 {
		text, _ := c.Args[2].Text()
		if escape, _ = utf8.DecodeRuneInString(text); utf8.RuneCountInString(text) != 1 {
			return errors.New("the ESCAPE of SIMILAR TO must be a constant of one character")
		}
	}
	pattern, err := prepare(c, 1, "", errRegexp, func(s string) (*javaregex.Regexp, error) { return compileSimilar(s, escape) })
	c.NewKernel = func() Kernel {
		s := regexpSearch{pattern: pattern}
		return FixedRows(func(args []Input, row int) (bool, error) {
			if err := s.start(args, row); err != nil {
				return false, err
			}
			found := s.Matches()
			return found, s.Err()
		})
	}
	return err
}

var similarClasses = strings.NewReplacer(
	"[:ALPHA:]", `\p{Alpha}`, "[:alpha:]", `\p{Alpha}`, "[:UPPER:]", `\p{Upper}`, "[:upper:]", `\p{Upper}`,
	"[:LOWER:]", `\p{Lower}`, "[:lower:]", `\p{Lower}`, "[:DIGIT:]", `\d`, "[:digit:]", `\d`, "[:SPACE:]", " ", "[:space:]", " ",
	"[:WHITESPACE:]", `\s`, "[:whitespace:]", `\s`, "[:ALNUM:]", `\p{Alnum}`, "[:alnum:]", `\p{Alnum}`,
)

// compileSimilar translates an SQL regular expression. As in Flink, a point is a wildcard.
func compileSimilar(pattern string, escape rune) (*javaregex.Regexp, error) {
	var out strings.Builder
	escaped, brackets := false, 0
	for _, c := range pattern {
		switch {
		case escaped && c != escape && !strings.ContainsRune("[]()|^-+*_%?{}", c):
			return nil, errors.New("the ESCAPE character must come before a special character")
		case escaped, c != escape && (c == '\\' || c == '$'):
			out.WriteString(`\Q` + string(c) + `\E`)
		case c == escape:
		case c == '_' && brackets == 0:
			out.WriteByte('.')
		case c == '%' && brackets == 0:
			out.WriteString("(?s:.*)")
		default:
			if out.WriteRune(c); c == '[' {
				brackets++
			} else if c == ']' && brackets > 0 {
				brackets--
			}
		}
		escaped = !escaped && c == escape
	}
	if escaped {
		return nil, errors.New("the pattern ends in the ESCAPE character")
	}
	return javaregex.Compile(`\A(?:` + similarClasses.Replace(out.String()) + `)\z`)
}
