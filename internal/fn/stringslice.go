package fn

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/types"
)

const stringCategory = "Strings"

func init() {
	cut := func(op func(s []byte, n int64) []byte) []Overload {
		return []Overload{{Params: []Param{AString, AsBigInt}, Nulls: Possible, Bind: asLongAs(0),
			Kernel: BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
				return append(dst, op(args[0].Bytes(row), args[1].Int(row))...), nil
			})}}
	}
	register(stringCategory, Function{
		Name: "CHAR_LENGTH", Aliases: []string{"CHARACTER_LENGTH"}, Syntax: "CHAR_LENGTH(s)", Doc: "Counts the characters of s.",
		Examples: []Example{{"CHAR_LENGTH('naïve')", "5"}},
		Overloads: []Overload{{Params: []Param{AString}, Result: intType,
			Kernel: FromBytes(func(s []byte) (int32, error) { return int32(countChars(s)), nil })}},
	}, Function{
		Name: "SUBSTRING", Aliases: []string{"SUBSTR"}, Syntax: "SUBSTRING(s FROM start [FOR length]), SUBSTR(s, start [, length])",
		Doc:      "Returns the characters from a position, which counts from 1, or from the end if negative. A negative length gives NULL.",
		Examples: []Example{{"SUBSTRING('frazil' FROM 2 FOR 3)", "raz"}, {"SUBSTR('frazil', -2)", "il"}},
		Overloads: []Overload{{Params: []Param{AString, AsBigInt, AsBigInt}, Optional: 1, Nulls: Possible,
			Bind: asLongAs(0), Kernel: BytesRows(substring)}},
	}, Function{
		Name: "LEFT", Syntax: "LEFT(s, n)", Doc: "Returns the first n characters.", Examples: []Example{{"LEFT('frazil', 2)", "fr"}},
		Overloads: cut(func(s []byte, n int64) []byte { return s[:charOffset(s, n)] }),
	}, Function{
		Name: "RIGHT", Syntax: "RIGHT(s, n)", Doc: "Returns the last n characters.", Examples: []Example{{"RIGHT('frazil', 2)", "il"}},
		Overloads: cut(func(s []byte, n int64) []byte { return s[charOffset(s, int64(countChars(s))-max(n, 0)):] }),
	}, Function{
		Name: "TRIM", Syntax: "TRIM([BOTH | LEADING | TRAILING] [characters FROM] s)",
		Doc:      "Removes spaces, or any of the given characters, from the ends of s.",
		Examples: []Example{{"TRIM('  ice ')", "ice"}, {"TRIM(LEADING '0' FROM '0070')", "70"}},
		Overloads: []Overload{{Params: []Param{ASymbol("BOTH", "LEADING", "TRAILING"), AString, AString}, Bind: func(c *Call) error {
			c.Kernel = trimKernel(c.Args[0].Symbol, 2)
			return asLongAs(2)(c)
		}}},
	}, Function{
		Name: "LTRIM", Syntax: "LTRIM(s [, characters])", Doc: "Removes spaces, or any of the given characters, from the start of s.",
		Examples:  []Example{{"LTRIM('xyice', 'yx')", "ice"}},
		Overloads: []Overload{{Params: []Param{AString, AString}, Optional: 1, Bind: asLongAs(0), Kernel: trimKernel("LEADING", 0)}},
	}, Function{
		Name: "RTRIM", Syntax: "RTRIM(s [, characters])", Doc: "Removes spaces, or any of the given characters, from the end of s.",
		Examples:  []Example{{"RTRIM('1.500', '0')", "1.5"}},
		Overloads: []Overload{{Params: []Param{AString, AString}, Optional: 1, Bind: asLongAs(0), Kernel: trimKernel("TRAILING", 0)}},
	}, Function{
		Name: "BTRIM", Syntax: "BTRIM(s [, characters])", Doc: "Removes spaces, or any of the given characters, from both ends of s.",
		Examples:  []Example{{"BTRIM('[ice]', '[]')", "ice"}},
		Overloads: []Overload{{Params: []Param{AString, AString}, Optional: 1, Result: stringType, Kernel: trimKernel("BOTH", 0)}},
	}, Function{
		Name: "POSITION", Aliases: []string{"LOCATE"}, Syntax: "POSITION(part IN s [FROM start]), LOCATE(part, s [, start])",
		Doc:       "Returns the position of the first occurrence of part, counting from 1, or 0 if there is none.",
		Examples:  []Example{{"POSITION('a' IN 'banana')", "2"}, {"LOCATE('a', 'banana', 3)", "4"}},
		Overloads: []Overload{{Params: []Param{AString, AString, AsBigInt}, Optional: 1, Result: intType, Kernel: FixedRows(locate)}},
	}, Function{
		Name: "INSTR", Syntax: "INSTR(s, part [, start [, n]])",
		Doc:       "Returns the position of the first, or nth, occurrence of part, or 0. A negative start searches backwards from the end.",
		Examples:  []Example{{"INSTR('banana', 'an')", "2"}, {"INSTR('banana', 'a', -1, 2)", "4"}},
		Overloads: []Overload{{Params: []Param{AString, AString, AsBigInt, AsBigInt}, Optional: 2, Result: intType, Kernel: FixedRows(occurrence)}},
	}, Function{
		Name: "STARTSWITH", Syntax: "STARTSWITH(s, prefix)", Doc: "Tests whether a string or binary value starts with another.",
		Examples: []Example{{"STARTSWITH('frazil', 'fr')", "TRUE"}}, Overloads: affixTest(bytes.HasPrefix),
	}, Function{
		Name: "ENDSWITH", Syntax: "ENDSWITH(s, suffix)", Doc: "Tests whether a string or binary value ends with another.",
		Examples: []Example{{"ENDSWITH('frazil', 'fr')", "FALSE"}}, Overloads: affixTest(bytes.HasSuffix),
	})
}

// asLongAs makes the result a VARCHAR with the length of an argument.
func asLongAs(arg int) func(*Call) error {
	return func(c *Call) error {
		c.Result = types.Sized(types.VarChar, c.Args[arg].Type.Precision)
		return nil
	}
}

// asciiPrefix returns how many bytes at the start of s are ASCII.
func asciiPrefix(s []byte) (n int) {
	for n+8 <= len(s) && binary.LittleEndian.Uint64(s[n:])&0x8080808080808080 == 0 {
		n += 8
	}
	for n < len(s) && s[n] < utf8.RuneSelf {
		n++
	}
	return n
}

func countChars(s []byte) int {
	ascii := asciiPrefix(s)
	_, rest := firstRunes(s[ascii:], math.MaxInt)
	return ascii + rest
}

// charOffset returns the bytes that the first n characters take. n may be out of range.
func charOffset(s []byte, n int64) int {
	wanted := int(min(max(n, 0), int64(len(s))))
	ascii := asciiPrefix(s[:wanted])
	rest, _ := firstRunes(s[ascii:], wanted-ascii)
	return ascii + rest
}

// intOr returns an integer argument, or absent if the call leaves it out.
func intOr(args []Input, i, row int, absent int64) int64 {
	if i < len(args) {
		return args[i].Int(row)
	}
	return absent
}

func substring(dst []byte, args []Input, row int) ([]byte, error) {
	s, start := args[0].Bytes(row), args[1].Int(row)
	if start < 0 {
		start += int64(countChars(s))
	} else if start > 0 {
		start--
	}
	if s = s[charOffset(s, start):]; len(args) > 2 {
		length := args[2].Int(row)
		if length < 0 {
			return nil, ErrNull
		}
		s = s[:charOffset(s, length)]
	}
	if start < 0 {
		return dst, nil
	}
	return append(dst, s...), nil
}

// trimKernel trims argument text. Argument 1, if there is one, holds the characters.
func trimKernel(side string, text int) Kernel {
	trim := map[string]func([]byte, string) []byte{"BOTH": bytes.Trim, "LEADING": bytes.TrimLeft, "TRAILING": bytes.TrimRight}[side]
	return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
		characters := " "
		if len(args) > 1 {
			characters = args[1].Text(row)
		}
		return append(dst, trim(args[text].Bytes(row), characters)...), nil
	})
}

func locate(args []Input, row int) (int32, error) {
	part, s := args[0].Bytes(row), args[1].Bytes(row)
	if len(part) == 0 {
		return 1, nil
	}
	from := charOffset(s, max(intOr(args, 2, row, 1), 1)-1)
	i := bytes.Index(s[from:], part)
	if i < 0 {
		return 0, nil
	}
	return int32(countChars(s[:from+i]) + 1), nil
}

var errOccurrence = errors.New("the occurrence that INSTR looks for must be 1 or more")

func occurrence(args []Input, row int) (int32, error) {
	s, part, start, n := args[0].Bytes(row), args[1].Bytes(row), intOr(args, 2, row, 1), intOr(args, 3, row, 1)
	var at int
	switch {
	case n < 1:
		return 0, errOccurrence
	case start == 0:
		return 0, nil
	case len(part) == 0 && start < 0:
		at = len(s)
	case len(part) == 0:
	case start > 0:
		for at = charOffset(s, start-1) - 1; n > 0; n-- {
			i := bytes.Index(s[at+1:], part)
			if i < 0 {
				return 0, nil
			}
			at += 1 + i
		}
	default:
		for end := charOffset(s, int64(countChars(s))+start+1); n > 0; n, end = n-1, at+len(part)-1 {
			if at = bytes.LastIndex(s[:end], part); at < 0 {
				return 0, nil
			}
		}
	}
	return int32(countChars(s[:at]) + 1), nil
}

func affixTest(has func(s, affix []byte) bool) []Overload {
	kernel := FixedRows(func(args []Input, row int) (bool, error) { return has(args[0].Bytes(row), args[1].Bytes(row)), nil })
	return []Overload{
		{Params: []Param{AString, AString}, Result: booleanType, Kernel: kernel},
		{Params: []Param{ABinary, ABinary}, Result: booleanType, Kernel: kernel},
	}
}
