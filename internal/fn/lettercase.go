package fn

import (
	"slices"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"
)

func init() {
	register("Strings", Function{
		Name: "UPPER", Syntax: "UPPER(s)", Doc: "Returns s in upper case.",
		Examples: []Example{{"UPPER('Straße')", "STRASSE"}}, Overloads: changeCase('a', cases.Upper),
	}, Function{
		Name: "LOWER", Syntax: "LOWER(s)", Doc: "Returns s in lower case.",
		Examples: []Example{{"LOWER('KÖLN')", "köln"}}, Overloads: changeCase('A', cases.Lower),
	})
}

// changeCase flips the 26 ASCII letters that start at first, and leaves other text to a Caser.
func changeCase(first byte, newCaser func(language.Tag, ...cases.Option) cases.Caser) []Overload {
	var flipped [256]byte
	for c := range flipped {
		if flipped[c] = byte(c); byte(c)-first < 26 {
			flipped[c] ^= 'a' - 'A'
		}
	}
	newKernel := func() Kernel {
		var caser transform.Transformer = newCaser(language.Und)
		return BytesToBytes(func(dst, s []byte) []byte {
			start := len(dst)
			dst = slices.Grow(dst, len(s))[:start+len(s)]
			out, seen := dst[start:], byte(0)
			for i, c := range s {
				out[i], seen = flipped[c], seen|c
			}
			if seen >= utf8.RuneSelf {
				dst, _, _ = transform.Append(caser, dst[:start], s) // a Caser cannot fail on whole input
			}
			return dst
		})
	}
	return []Overload{{Params: []Param{AString}, Bind: func(c *Call) error {
		c.Result, c.NewKernel = c.Args[0].Type, newKernel
		return nil
	}}}
}
