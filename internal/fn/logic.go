package fn

import (
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register("Logic", Function{
		Name: "AND", Syntax: "a AND b",
		Doc:       "Is FALSE if either side is, else NULL if either is, else TRUE. Where a is FALSE, b is not evaluated.",
		Examples:  []Example{{"TRUE AND CAST(NULL AS BOOLEAN)", "NULL"}, {"FALSE AND 1 / 0 = 1", "FALSE"}},
		Overloads: connective(And),
	}, Function{
		Name: "OR", Syntax: "a OR b",
		Doc:       "Is TRUE if either side is, else NULL if either is, else FALSE. Where a is TRUE, b is not evaluated.",
		Examples:  []Example{{"CAST(NULL AS BOOLEAN) OR TRUE", "TRUE"}},
		Overloads: connective(Or),
	}, Function{
		Name: "NOT", Syntax: "NOT a", Doc: "Turns TRUE to FALSE and FALSE to TRUE.",
		Examples:  []Example{{"NOT TRUE", "FALSE"}, {"NOT CAST(NULL AS BOOLEAN)", "NULL"}},
		Overloads: []Overload{{Params: []Param{ABoolean}, Result: booleanType, Kernel: not}},
	},
		test("IS NULL", "Tells whether x is NULL.", "1", "FALSE", Anything, isNull, false),
		test("IS NOT NULL", "Tells whether x has a value.", "1", "TRUE", Anything, isNull, true),
		test("IS UNKNOWN", "Tells whether a BOOLEAN is NULL.", "TRUE", "FALSE", ABoolean, isNull, false),
		test("IS NOT UNKNOWN", "Tells whether a BOOLEAN has a value.", "TRUE", "TRUE", ABoolean, isNull, true),
		test("IS TRUE", "Tells whether x is TRUE.", "CAST(NULL AS BOOLEAN)", "FALSE", ABoolean, is(true), false),
		test("IS NOT TRUE", "Tells whether x is FALSE or NULL.", "CAST(NULL AS BOOLEAN)", "TRUE", ABoolean, is(true), true),
		test("IS FALSE", "Tells whether x is FALSE.", "FALSE", "TRUE", ABoolean, is(false), false),
		test("IS NOT FALSE", "Tells whether x is TRUE or NULL.", "FALSE", "FALSE", ABoolean, is(false), true),
	)
}

func connective(form Form) []Overload {
	return []Overload{{Params: []Param{ABoolean}, Variadic: true, Nulls: Handled, Bind: func(c *Call) error {
		c.Result, c.Form = booleanType.WithNotNull(c.ArgsNotNull()), form
		return nil
	}}}
}

func not(f *Frame) {
	a, out := ValuesOf[bool](f.Args[0]), vec.Extend[bool](f.Out, f.Len)
	for i := range out {
		out[i] = !a.At(i)
	}
}

// test returns a postfix operator that is never NULL.
func test(name, doc, example, want string, param Param, kernel Kernel, negate bool) Function {
	if negate {
		kernel = negated(kernel)
	}
	return Function{
		Name: name, Syntax: "x " + name, Doc: doc, Examples: []Example{{example + " " + name, want}},
		Overloads: []Overload{{Params: []Param{param}, Result: booleanType.Required(), Nulls: Handled, Kernel: kernel}},
	}
}

func negated(kernel Kernel) Kernel {
	return func(f *Frame) {
		kernel(f)
		for i := range f.Out.Data {
			f.Out.Data[i] ^= 1
		}
	}
}

func isNull(f *Frame) {
	a, out := f.Args[0], vec.Extend[bool](f.Out, f.Len)
	if !a.IsConstant() {
		clear(out[copy(out, a.Vector.Nulls):])
		return
	}
	for i := range out {
		out[i] = a.IsNull(0)
	}
}

//go:noinline
func is(want bool) Kernel {
	return func(f *Frame) {
		a, values, out := f.Args[0], ValuesOf[bool](f.Args[0]), vec.Extend[bool](f.Out, f.Len)
		for i := range out {
			out[i] = values.At(i) == want && !a.IsNull(i)
		}
	}
}
