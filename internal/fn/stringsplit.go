package fn

import (
	"bytes"
	"errors"
	"unicode"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/javaregex"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register(stringCategory, Function{
		Name: "SPLIT", Syntax: "SPLIT(s, separator)",
		Doc:       "Returns the parts of s as an array, empty ones included. An empty separator gives the characters.",
		Examples:  []Example{{"SPLIT('a,b,,c', ',')", "[a, b, , c]"}},
		Overloads: []Overload{{Params: []Param{AString, AString}, Result: types.ArrayOf(stringType), Kernel: splitAll}},
	}, Function{
		Name: "SPLIT_INDEX", Syntax: "SPLIT_INDEX(s, separator, n)",
		Doc: "Returns part n of s, counting from 0, or NULL if there is none. The separator is a string or a character's " +
			"code; an empty one stands for any white space.",
		Examples: []Example{{"SPLIT_INDEX('a,b,c', ',', 1)", "b"}, {"SPLIT_INDEX('a,b,c', 44, 3)", "NULL"}},
		Overloads: []Overload{
			{Params: []Param{AString, AString, AsBigInt}, Result: stringType, Nulls: Possible,
				Kernel: BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
					return appendPart(dst, args[0].Bytes(row), args[1].Bytes(row), args[2].Int(row))
				})},
			{Params: []Param{AString, AsBigInt, AsBigInt}, Result: stringType, Nulls: Possible,
				Kernel: BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
					code, buffer := args[1].Int(row), [utf8.UTFMax]byte{}
					if code < 1 || code > unicode.MaxLatin1 {
						return nil, ErrNull
					}
					return appendPart(dst, args[0].Bytes(row), utf8.AppendRune(buffer[:0], rune(code)), args[2].Int(row))
				})},
		},
	}, Function{
		Name: "STR_TO_MAP", Syntax: "STR_TO_MAP(s [, between_pairs, within_pair])",
		Doc: "Reads pairs of key and value into a map. The separators are regular expressions, by default a comma and an " +
			"equals sign. A key alone has the value NULL, and a repeated key keeps its last value.",
		Examples: []Example{{"STR_TO_MAP('a=1,b')", "{a=1, b=NULL}"}, {`STR_TO_MAP('a:1; b:2', ';\s*', ':')['b']`, "2"}},
		Overloads: []Overload{{Params: []Param{AString, AString, AString}, Optional: 2, Result: types.MapOf(stringType, stringType),
			Nulls: Possible, Bind: bindStringToMap}},
	})
}

func splitAll(f *Frame) {
	parts := f.Out.Children[0]
	f.Each(func(row int) error {
		s, separator := f.Args[0].Bytes(row), f.Args[1].Bytes(row)
		for more := len(s) > 0; more; {
			var part []byte
			if len(separator) > 0 {
				part, s, more = bytes.Cut(s, separator)
			} else {
				_, size := utf8.DecodeRune(s)
				part, s, more = s[:size], s[size:], size < len(s)
			}
			parts.AppendBytes(part)
		}
		f.Out.EndCollection()
		return nil
	})
}

func appendPart(dst, s, separator []byte, n int64) ([]byte, error) {
	for more := len(s) > 0 && n >= 0; more; n-- {
		var part []byte
		if len(separator) > 0 {
			part, s, more = bytes.Cut(s, separator)
		} else if i := bytes.IndexFunc(s, unicode.IsSpace); i >= 0 {
			_, size := utf8.DecodeRune(s[i:])
			part, s = s[:i], s[i+size:]
		} else {
			part, more = s, false
		}
		if n == 0 {
			return append(dst, part...), nil
		}
	}
	return nil, ErrNull
}

func bindStringToMap(c *Call) error {
	if len(c.Args) == 2 {
		return ErrNoMatch
	}
	between, err := prepare(c, 1, ",", errRegexp, javaregex.Compile)
	within, withinErr := prepare(c, 2, "=", errRegexp, javaregex.Compile)
	c.NewKernel = func() Kernel {
		r := pairReader{between: between, within: within}
		return func(f *Frame) { f.Each(func(row int) error { return r.read(f.Out, f.Args, row) }) }
	}
	return errors.Join(err, withinErr)
}

// A pairReader is one worker's STR_TO_MAP.
type pairReader struct {
	between, within prepared[*javaregex.Regexp]
	matcher         javaregex.Matcher
	pieces          [][]byte
	pairs           []textPair
	places          map[string]int // of each key in pairs
}

type textPair struct {
	key, value []byte
	hasValue   bool
}

// nextSeparator finds a match as Java's split does, which passes over an empty one at the start.
func (r *pairReader) nextSeparator() (from, to int, ok bool) {
	for to == 0 && r.matcher.Next() {
		from, to = r.matcher.Span()
	}
	return from, to, to > 0
}

func (r *pairReader) split(s []byte, separator *javaregex.Regexp) error {
	r.matcher.Reset(separator, s)
	r.pieces = r.pieces[:0]
	done := 0
	for from, to, ok := r.nextSeparator(); ok; from, to, ok = r.nextSeparator() {
		r.pieces, done = append(r.pieces, s[done:from]), to
	}
	for r.pieces = append(r.pieces, s[done:]); len(r.pieces) > 0 && len(r.pieces[len(r.pieces)-1]) == 0; {
		r.pieces = r.pieces[:len(r.pieces)-1]
	}
	return r.matcher.Err()
}

func (r *pairReader) read(out *vec.Vector, args []Input, row int) error {
	between, err := r.between.at(args, row)
	if err != nil {
		return err
	}
	within, err := r.within.at(args, row)
	if err != nil {
		return err
	}
	if err := r.split(args[0].Bytes(row), between); err != nil {
		return err
	}
	if r.places == nil || len(r.places) > mostPrepared { // a large map is slow to clear
		r.places = map[string]int{}
	}
	clear(r.places)
	r.pairs = r.pairs[:0]
	for _, piece := range r.pieces {
		pair := textPair{key: piece}
		r.matcher.Reset(within, piece)
		if from, to, ok := r.nextSeparator(); ok {
			pair = textPair{piece[:from], piece[to:], true}
		} else if r.matcher.Err() != nil {
			return r.matcher.Err()
		}
		if i, seen := r.places[view(pair.key)]; seen {
			r.pairs[i] = pair
		} else {
			r.places[view(pair.key)], r.pairs = len(r.pairs), append(r.pairs, pair)
		}
	}
	for _, pair := range r.pairs {
		if out.Children[0].AppendBytes(pair.key); pair.hasValue {
			out.Children[1].AppendBytes(pair.value)
		} else {
			out.Children[1].AppendNull()
		}
	}
	out.EndCollection()
	return nil
}
