package fn

import (
	"unicode"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

func init() {
	register(stringCategory, Function{
		Name: "IS_ALPHA", Syntax: "IS_ALPHA(x)", Doc: "Tells whether x is a string of one or more letters. NULL is not.",
		Examples:  []Example{{"IS_ALPHA('Köln')", "TRUE"}, {"IS_ALPHA('K2')", "FALSE"}},
		Overloads: classTest(consistsOf(unicode.IsLetter), func(Env, types.Type) bool { return false }),
	}, Function{
		Name: "IS_DIGIT", Syntax: "IS_DIGIT(x)", Doc: "Tells whether x is an integer, or a string of one or more digits. NULL is not.",
		Examples:  []Example{{"IS_DIGIT('007')", "TRUE"}, {"IS_DIGIT('-7')", "FALSE"}},
		Overloads: classTest(consistsOf(unicode.IsDigit), func(_ Env, t types.Type) bool { return t.IsInteger() }),
	}, Function{
		Name: "IS_DECIMAL", Syntax: "IS_DECIMAL(x)", Doc: "Tells whether x is a number, or a string that can be cast to DOUBLE. NULL is not.",
		Examples:  []Example{{"IS_DECIMAL('-1.5e3')", "TRUE"}, {"IS_DECIMAL('1,5')", "FALSE"}},
		Overloads: classTest(readsAsNumber, isNumber),
	})
}

// classTest judges a string by its text, and any other value by its type.
func classTest(text func([]byte) bool, other func(Env, types.Type) bool) []Overload {
	return []Overload{{Params: []Param{Anything}, Result: booleanType.Required(), Nulls: Handled, Bind: func(c *Call) error {
		isString, byType := c.Args[0].Type.IsString(), other(c.Env, c.Args[0].Type)
		c.Kernel = FixedRows(func(args []Input, row int) (bool, error) {
			return !args[0].IsNull(row) && (byType || isString && text(args[0].Bytes(row))), nil
		})
		return nil
	}}}
}

// consistsOf tests each character as Java does, to which half of a UTF-16 pair is in no class.
func consistsOf(class func(rune) bool) func([]byte) bool {
	return func(s []byte) bool {
		for rest := s; len(rest) > 0; {
			r, size := utf8.DecodeRune(rest)
			if rest = rest[size:]; r > 0xFFFF || !class(r) {
				return false
			}
		}
		return len(s) > 0
	}
}

// isNumber overlooks DECIMAL with strict off, as Flink does.
func isNumber(env Env, t types.Type) bool {
	return t.IsNumeric() && (env.Strict || t.Kind != types.Decimal)
}

func readsAsNumber(s []byte) bool {
	x, err := value.ParseFloating(s, 64)
	return err == nil || x != 0 // one that is too large reads as an infinity
}
