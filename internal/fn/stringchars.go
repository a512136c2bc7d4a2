package fn

import (
	"slices"
	"unicode/utf8"
)

func init() {
	register(stringCategory, Function{
		Name: "INITCAP", Syntax: "INITCAP(s)",
		Doc:      "Puts the first letter of each word in upper case and the rest in lower. A word is a run of ASCII letters and digits.",
		Examples: []Example{{"INITCAP('new YORK')", "New York"}},
		Overloads: []Overload{{Params: []Param{AString}, Kernel: BytesToBytes(appendCapitalized), Bind: func(c *Call) error {
			c.Result = c.Args[0].Type
			return nil
		}}},
	}, Function{
		Name: "REVERSE", Syntax: "REVERSE(s)", Doc: "Returns the characters of s backwards.", Examples: []Example{{"REVERSE('åbc')", "cbå"}},
		Overloads: []Overload{{Params: []Param{AString}, Result: stringType, Nulls: Possible, Kernel: BytesToBytes(appendReversed)}},
	}, Function{
		Name: "ASCII", Syntax: "ASCII(s)", Doc: "Returns the code of the first character, or 0 for an empty string.",
		Examples: []Example{{"ASCII('abc')", "97"}},
		Overloads: []Overload{{Params: []Param{AString}, Result: intType, Bind: func(c *Call) error {
			c.Kernel = FromBytes(func(s []byte) (int32, error) {
				if len(s) == 0 {
					return 0, nil
				}
				if code, _ := utf8.DecodeRune(s); c.Strict {
					return code, nil
				}
				return int32(int8(s[0])), nil // Flink gives the first byte, signed
			})
			return nil
		}}},
	}, Function{
		Name: "CHR", Syntax: "CHR(n)", Doc: "Returns the character whose code is n modulo 256, or an empty string if n is negative.",
		Examples: []Example{{"CHR(97)", "a"}},
		Overloads: []Overload{{Params: []Param{AsBigInt}, Result: stringType, Nulls: Possible, Kernel: ToBytes(func(dst []byte, n int64) []byte {
			if n < 0 {
				return dst
			}
			return utf8.AppendRune(dst, rune(n%256))
		})}},
	})
}

func isASCIILetter(b byte) bool { return (b|0x20)-'a' < 26 }

func appendCapitalized(dst, s []byte) []byte {
	inWord := false
	for _, b := range s {
		letter := isASCIILetter(b)
		if letter && inWord {
			b |= 'a' - 'A'
		} else if letter {
			b &^= 'a' - 'A'
		}
		dst, inWord = append(dst, b), letter || b-'0' <= 9
	}
	return dst
}

func appendReversed(dst, s []byte) []byte {
	if asciiPrefix(s) == len(s) {
		dst = append(dst, s...)
		slices.Reverse(dst[len(dst)-len(s):])
		return dst
	}
	for len(s) > 0 {
		_, size := utf8.DecodeLastRune(s)
		dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
	}
	return dst
}
