package fn

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/value"
)

func init() {
	aString := []Param{AString}
	register("JSON",
		jsonTests("VALUE", "JSON", `'{"a": 1}'`, `'{a: 1}'`, func(json.Kind) bool { return true })...)
	register("JSON",
		jsonTests("SCALAR", "a JSON string, number, boolean or null", `'"a"'`, `'a'`, func(k json.Kind) bool { return k < json.Array })...)
	register("JSON",
		jsonTests("ARRAY", "a JSON array", `'[]'`, `'{}'`, func(k json.Kind) bool { return k == json.Array })...)
	register("JSON",
		jsonTests("OBJECT", "a JSON object", `'{}'`, `'[]'`, func(k json.Kind) bool { return k == json.Object })...)
	register("JSON", Function{
		Name: "JSON", Syntax: "JSON(text)",
		Doc: "Marks text as JSON, so that JSON_OBJECT and JSON_ARRAY embed it without quotes. " +
			"Blank text is NULL, and any other text that is not JSON is an error.",
		Examples:  []Example{{`JSON_ARRAY(JSON('{"b": 1, "a": 2}'))`, `[{"a":2,"b":1}]`}},
		Overloads: []Overload{{Params: aString, Result: stringType, Nulls: Possible, Bind: parsingJSON(normalizeJSON)}},
	}, Function{
		Name: "JSON_QUOTE", Syntax: "JSON_QUOTE(text)", Doc: "Writes text as a JSON string in ASCII.",
		Examples:  []Example{{`JSON_QUOTE('"é"')`, `"\"\u00e9\""`}},
		Overloads: []Overload{{Params: aString, Result: stringType, Kernel: BytesToBytes(quoteJSON)}},
	}, Function{
		Name: "JSON_UNQUOTE", Syntax: "JSON_UNQUOTE(text)",
		Doc:       "Returns the characters of a JSON string, and any other text as it is.",
		Examples:  []Example{{`JSON_UNQUOTE('"a\/b"')`, "a/b"}, {`JSON_UNQUOTE('[1]')`, "[1]"}},
		Overloads: []Overload{{Params: aString, Result: stringType, Bind: parsingJSON(unquoteJSON)}},
	})
}

// jsonTests returns the entries for IS JSON and IS NOT JSON of one kind.
func jsonTests(kind, what, yes, no string, accepts func(json.Kind) bool) (entries []Function) {
	for _, is := range []string{"IS", "IS NOT"} {
		name, negated := is+" JSON "+kind, is != "IS"
		entries = append(entries, Function{
			Name: name, Syntax: "text " + strings.Replace(name, "VALUE", "[VALUE]", 1),
			Doc: "Tells whether text " + strings.ToLower(is) + " " + what + ". NULL is not JSON.",
			Examples: []Example{
				{yes + " " + name, strings.ToUpper(strconv.FormatBool(!negated))},
				{no + " " + name, strings.ToUpper(strconv.FormatBool(negated))},
			},
			Overloads: []Overload{{Params: []Param{AString}, Result: booleanType.Required(), Nulls: Handled,
				Bind: bindIsJSON(accepts, negated)}},
		})
	}
	return entries
}

func bindIsJSON(accepts func(json.Kind) bool, negated bool) func(*Call) error {
	return func(c *Call) error {
		strict := c.Strict
		c.NewKernel = func() Kernel {
			var p json.Parser
			return FixedRows(func(args []Input, row int) (bool, error) {
				if args[0].IsNull(row) {
					return negated, nil
				}
				_, err := p.Parse(args[0].Bytes(row), json.Nowhere)
				if strict && errors.Is(err, json.ErrTooDeep) {
					return false, err
				}
				return negated != (err == nil && (!strict || !p.Trailing) && accepts(p.KindOfText())), nil
			})
		}
		return nil
	}
}

// parsingJSON binds a function of one string that needs a parser of its own.
func parsingJSON(op func(dst, text []byte, p *json.Parser, strict bool) ([]byte, error)) func(*Call) error {
	return func(c *Call) error {
		strict := c.Strict
		c.NewKernel = func() Kernel {
			var p json.Parser
			return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
				return op(dst, args[0].Bytes(row), &p, strict)
			})
		}
		return nil
	}
}

func normalizeJSON(dst, text []byte, p *json.Parser, strict bool) ([]byte, error) {
	if text = value.TrimControls(text); len(text) == 0 {
		return nil, ErrNull
	}
	v, err := p.Parse(text, nil)
	if err == nil && strict {
		err = jsonLoss(p)
	}
	return json.AppendSorted(dst, &v), err
}

func unquoteJSON(dst, text []byte, p *json.Parser, strict bool) ([]byte, error) {
	if len(text) > 0 && text[0] == '"' && text[len(text)-1] == '"' {
		switch v, err := p.Parse(text, nil); {
		case err != nil || p.Trailing:
		case strict && p.Replaced:
			return nil, errJSONSurrogate
		default:
			text = v.Text
		}
	}
	return append(dst, text...), nil
}

func quoteJSON(dst, text []byte) []byte {
	const special, letters = "\"\\/\b\f\n\r\t", `"\/bfnrt`
	dst = append(dst, '"')
	for _, r := range view(text) {
		if r >= utf8.RuneSelf {
			var units [2]uint16
			for _, unit := range utf16.AppendRune(units[:0], r) {
				const hex = "0123456789abcdef"
				dst = append(dst, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
			}
		} else if i := strings.IndexByte(special, byte(r)); i >= 0 {
			dst = append(dst, '\\', letters[i])
		} else {
			dst = append(dst, byte(r))
		}
	}
	return append(dst, '"')
}
