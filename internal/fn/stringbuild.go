package fn

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/types"
)

// maxBuilt is the most bytes that a function which multiplies its input may make of one value.
const maxBuilt = 16 << 20

var (
	errBuiltTooLong = errors.New("the result would be longer than 16 MiB")
	errHalfChar     = errors.New("the cut falls inside a character that takes two UTF-16 units")
	errPadLength    = errors.New("the length is negative or the padding is empty, and the result cannot be NULL")
)

func init() {
	const units = " Lengths are in UTF-16 units, so an emoji counts as two."
	register(stringCategory, Function{
		Name: "CONCAT_WS", Syntax: "CONCAT_WS(separator, a, b, ...)", Doc: "Joins the strings that are not NULL, with a separator between them.",
		Examples: []Example{{"CONCAT_WS('-', 'a', CAST(NULL AS STRING), 'b')", "a-b"}},
		Overloads: []Overload{{Params: []Param{AString}, Variadic: true, Nulls: Handled, Kernel: BytesRows(joinPresent), Bind: func(c *Call) error {
			c.Result = stringType.WithNotNull(c.ArgsNotNull())
			return nil
		}}},
	}, Function{
		Name: "REPEAT", Syntax: "REPEAT(s, n)", Doc: "Returns s n times over, up to 16 MiB.", Examples: []Example{{"REPEAT('ab', 3)", "ababab"}},
		Overloads: []Overload{{Params: []Param{AString, AsBigInt}, Result: stringType,
			Kernel: BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
				return appendRepeated(dst, args[0].Bytes(row), args[1].Int(row))
			})}},
	}, Function{
		Name: "LPAD", Syntax: "LPAD(s, length, padding)",
		Doc:      "Pads s on the left, or shortens it, to a length of up to 16 MiB. A negative length or empty padding gives NULL." + units,
		Examples: []Example{{"LPAD('7', 3, '0')", "007"}, {"LPAD('frazil', 2, '0')", "fr"}}, Overloads: padding(true),
	}, Function{
		Name: "RPAD", Syntax: "RPAD(s, length, padding)", Doc: "Is LPAD with the padding on the right.",
		Examples: []Example{{"RPAD('a', 4, 'xy')", "axyx"}}, Overloads: padding(false),
	}, Function{
		Name: "OVERLAY", Syntax: "OVERLAY(s PLACING t FROM start [FOR length])",
		Doc:       "Puts t in place of a part of s, which by default is as long as t. A start outside s leaves s as it is." + units,
		Examples:  []Example{{"OVERLAY('abcdef' PLACING 'X' FROM 2 FOR 3)", "aXef"}},
		Overloads: []Overload{{Params: []Param{AString, AString, AsBigInt, AsBigInt}, Optional: 1, Bind: bindOverlay}},
	}, Function{
		Name: "REPLACE", Syntax: "REPLACE(s, old, new)", Doc: "Replaces every occurrence of old.",
		Examples:  []Example{{"REPLACE('banana', 'an', 'o')", "booa"}},
		Overloads: []Overload{{Params: []Param{AString, AString, AString}, Result: stringType, Kernel: BytesRows(replaceAll)}},
	}, Function{
		Name: "TRANSLATE", Syntax: "TRANSLATE(s, from, to)",
		Doc:      "Replaces each character of from with the one at the same position in to, or drops it if to is too short. NULL in either is taken as empty.",
		Examples: []Example{{"TRANSLATE('1,234.5', '.,', ',')", "1234,5"}},
		Overloads: []Overload{{Params: []Param{AString, AString, AString}, Nulls: Handled, Bind: func(c *Call) error {
			c.Result = stringType.WithNotNull(c.Args[0].Type.NotNull)
			c.NewKernel = func() Kernel { return BytesRows((&charMap{table: map[rune]rune{}}).translate) }
			return nil
		}}},
	}, Function{
		Name: "ELT", Syntax: "ELT(n, a, b, ...)", Doc: "Returns the nth of some strings or binary values, counting from 1, or NULL if there is none.",
		Examples: []Example{{"ELT(2, 'low', 'high')", "high"}, {"ELT(3, 'low', 'high')", "NULL"}},
		Overloads: []Overload{
			{Params: []Param{AsBigInt, AString}, Variadic: true, Nulls: Handled, Bind: bindChoice},
			{Params: []Param{AsBigInt, ABinary}, Variadic: true, Nulls: Handled, Bind: bindChoice},
		},
	})
}

func joinPresent(dst []byte, args []Input, row int) ([]byte, error) {
	if args[0].IsNull(row) {
		return nil, ErrNull
	}
	var separator []byte
	for _, arg := range args[1:] {
		if !arg.IsNull(row) {
			dst, separator = append(append(dst, separator...), arg.Bytes(row)...), args[0].Bytes(row)
		}
	}
	return dst, nil
}

func appendRepeated(dst, s []byte, n int64) ([]byte, error) {
	if n <= 0 || len(s) == 0 {
		return dst, nil
	}
	if n > 1 && n > int64(maxBuilt/len(s)) {
		return nil, errBuiltTooLong
	}
	start, size := len(dst), int(n)*len(s)
	if start+size > math.MaxInt32 {
		return nil, errTooLarge
	}
	dst = append(slices.Grow(dst, size), s...)
	for done := len(s); done < size; done *= 2 {
		dst = append(dst, dst[start:start+min(done, size-done)]...)
	}
	return dst, nil
}

// countUnits returns the length of s in UTF-16, which is what Java's strings count.
func countUnits(s []byte) int {
	n := asciiPrefix(s)
	for _, c := range view(s[n:]) {
		n += utf16.RuneLen(c)
	}
	return n
}

// appendUnits appends the UTF-16 units of s in a range. Half a character becomes a question mark,
// and gives the error halved.
func appendUnits(dst, s []byte, from, to int64, halved error) (_ []byte, err error) {
	if end := min(to, int64(len(s))); asciiPrefix(s[:end]) == int(end) {
		return append(dst, s[min(from, end):end]...), nil
	}
	var at int64
	for _, c := range view(s) {
		next := at + int64(utf16.RuneLen(c))
		switch {
		case at >= to:
			return dst, err
		case at >= from && next <= to:
			dst = utf8.AppendRune(dst, c)
		case next > from:
			dst, err = append(dst, '?'), halved
		}
		at = next
	}
	return dst, err
}

func padding(left bool) []Overload {
	return []Overload{{Params: []Param{AString, AsBigInt, AString}, Result: stringType, Bind: func(c *Call) error {
		halved, none := c.madeUp(errHalfChar), ErrNull
		length, _ := c.Args[1].Int()
		if pad, constant := c.Args[2].Text(); length < 0 || constant && pad == "" {
			c.Nulls = Possible
		} else if c.ArgsNotNull() {
			none = errPadLength
		}
		c.Kernel = BytesRows(func(dst []byte, args []Input, row int) (_ []byte, err error) {
			s, length, pad := args[0].Bytes(row), args[1].Int(row), args[2].Bytes(row)
			if length < 0 || len(pad) == 0 {
				return nil, none
			}
			missing, each := length-int64(countUnits(s)), int64(countUnits(pad))
			if missing <= 0 {
				return appendUnits(dst, s, 0, length, halved)
			}
			if !left {
				dst = append(dst, s...)
			}
			if dst, err = appendRepeated(dst, pad, missing/each); err != nil {
				return nil, err
			}
			if dst, err = appendUnits(dst, pad, 0, missing%each, halved); left {
				dst = append(dst, s...)
			}
			return dst, err
		})
		return nil
	}}}
}

func bindOverlay(c *Call) error {
	c.Result = types.Sized(types.VarChar, min(c.Args[0].Type.Precision+c.Args[1].Type.Precision, types.MaxLength))
	halved := c.madeUp(errHalfChar)
	c.Kernel = BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
		s, t, start := args[0].Bytes(row), args[1].Bytes(row), args[2].Int(row)
		size, length := int64(countUnits(s)), intOr(args, 3, row, int64(countUnits(t)))
		if start < 1 || start > size {
			return append(dst, s...), nil
		}
		dst, err := appendUnits(dst, s, 0, start-1, halved)
		if dst = append(dst, t...); err != nil || length < 0 || length == 0 && !c.Strict { // Flink loses the rest
			return dst, err
		}
		return appendUnits(dst, s, start-1+min(length, size), size, halved)
	})
	return nil
}

func replaceAll(dst []byte, args []Input, row int) ([]byte, error) {
	s, old, with := args[0].Bytes(row), args[1].Bytes(row), args[2].Bytes(row)
	for limit := len(dst) + max(maxBuilt, len(s)); len(dst) <= limit; {
		i := bytes.Index(s, old)
		if i < 0 {
			return append(dst, s...), nil
		}
		dst, s = append(append(dst, s[:i]...), with...), s[i+len(old):]
		if len(old) == 0 { // it occurs around every character
			_, size := utf8.DecodeRune(s)
			if dst, s = append(dst, s[:size]...), s[size:]; size == 0 {
				return dst, nil
			}
		}
	}
	return nil, errBuiltTooLong
}

// A charMap holds TRANSLATE's table for the arguments that it saw last.
type charMap struct {
	from, to []byte
	table    map[rune]rune // -1 drops a character
	inTable  [utf8.RuneSelf]bool
}

func bytesOrEmpty(in Input, row int) []byte {
	if in.IsNull(row) {
		return nil
	}
	return in.Bytes(row)
}

func (m *charMap) load(from, to []byte) {
	m.from, m.to = append(m.from[:0], from...), append(m.to[:0], to...)
	clear(m.table)
	clear(m.inTable[:])
	for _, c := range view(from) {
		with, size := utf8.DecodeRune(to)
		if to = to[size:]; size == 0 {
			with = -1
		}
		if _, seen := m.table[c]; !seen {
			m.table[c] = with
		}
		if c < utf8.RuneSelf {
			m.inTable[c] = true
		}
	}
}

func (m *charMap) translate(dst []byte, args []Input, row int) ([]byte, error) {
	if args[0].IsNull(row) {
		return nil, ErrNull
	}
	if from, to := bytesOrEmpty(args[1], row), bytesOrEmpty(args[2], row); !bytes.Equal(from, m.from) || !bytes.Equal(to, m.to) {
		m.load(from, to)
	}
	for _, c := range args[0].Text(row) {
		if c >= utf8.RuneSelf || m.inTable[c] {
			if with, ok := m.table[c]; ok {
				c = with
			}
		}
		if c >= 0 {
			dst = utf8.AppendRune(dst, c)
		}
	}
	return dst, nil
}

func bindChoice(c *Call) error {
	common, err := c.Unify(every(1, len(c.Args), 1)...)
	c.Result = common.Nullable()
	c.Kernel = BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
		n := args[0].Int(row)
		if args[0].IsNull(row) || n < 1 || n >= int64(len(args)) || args[n].IsNull(row) {
			return nil, ErrNull
		}
		return append(dst, args[n].Bytes(row)...), nil
	})
	return err
}
