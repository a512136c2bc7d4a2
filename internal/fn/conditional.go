package fn

import (
	"fmt"
	"slices"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register("Conditionals", Function{
		Name: "CASE", Syntax: "CASE [x] WHEN a THEN b ... [ELSE c] END",
		Doc: "Returns the result of the first WHEN that is TRUE, or that equals x. No other result is evaluated.",
		Examples: []Example{
			{"CASE WHEN 1 > 2 THEN 1 / 0 ELSE 7 END", "7"}, {"CASE 3 WHEN 1, 2 THEN 'few' END", "NULL"},
		},
		Overloads: []Overload{{Params: []Param{Anything, Anything}, Variadic: true, Nulls: Handled, Bind: bindCase}},
	}, Function{
		Name: "IF", Syntax: "IF(condition, a, b)", Doc: "Returns a if the condition is TRUE, and otherwise b.",
		Examples: []Example{{"IF(1 > 2, 'yes', 'no')", "no"}},
		Overloads: []Overload{{Params: []Param{ABoolean, Anything, Anything}, Nulls: Handled, Bind: func(c *Call) error {
			if first := c.Args[1].Type; !c.Strict && first.IsTimestamp() && first.Kind == c.Args[2].Type.Kind {
				c.CastArg(2, first) // Flink cuts the fraction to fit
			}
			err := bindCase(c)
			c.Result.NotNull = c.ArgsNotNull()
			return err
		}}},
	}, Function{
		Name: "COALESCE", Syntax: "COALESCE(a, b, ...)",
		Doc:       "Returns the first argument that is not NULL. Those after it are not evaluated.",
		Examples:  []Example{{"COALESCE(CAST(NULL AS INT), 2, 3)", "2"}},
		Overloads: []Overload{{Params: []Param{Anything}, Variadic: true, Nulls: Handled, Bind: bindCoalesce}},
	}, Function{
		Name: "IFNULL", Syntax: "IFNULL(a, b)", Doc: "Returns a, or b if a is NULL.",
		Examples:  []Example{{"IFNULL(CAST(NULL AS STRING), 'none')", "none"}},
		Overloads: []Overload{{Params: []Param{Anything, Anything}, Nulls: Handled, Bind: bindIfNull}},
	}, Function{
		Name: "NULLIF", Syntax: "NULLIF(a, b)", Doc: "Returns NULL if a equals b, and otherwise a.",
		Examples: []Example{{"NULLIF(5, 5)", "NULL"}, {"NULLIF(5, 0)", "5"}},
		Overloads: []Overload{{Params: []Param{Anything, Anything}, Bind: func(c *Call) error {
			c.Rewrite = Apply("CASE", Apply("IS NOT TRUE", Apply("=", ArgTerm(0), ArgTerm(1))), ArgTerm(0))
			return nil
		}}},
	}, Function{
		Name: "GREATEST", Syntax: "GREATEST(a, b, ...)", Doc: "Returns the largest argument, or NULL if any is NULL.",
		Examples: []Example{{"GREATEST(1, 2.5, 2)", "2.5"}}, Overloads: extreme(1),
	}, Function{
		Name: "LEAST", Syntax: "LEAST(a, b, ...)", Doc: "Returns the smallest argument, or NULL if any is NULL.",
		Examples: []Example{{"LEAST('pear', 'fig')", "fig"}}, Overloads: extreme(-1),
	})
}

// bindCase takes pairs of a condition and a result, then perhaps a default.
func bindCase(c *Call) (err error) {
	n := len(c.Args)
	for i := 0; i+1 < n; i += 2 {
		if _, ok := ABoolean(c.Args[i]); !ok {
			return fmt.Errorf("a condition must be BOOLEAN, not %s", c.Args[i].Type.Nullable())
		}
		c.CastArg(i, booleanType)
	}
	results := every(1, n, 2)
	if n%2 == 1 {
		results = append(results, n-1)
	}
	c.Form = Case
	c.Result, err = c.Unify(results...)
	c.Result.NotNull = c.Result.NotNull && n%2 == 1
	return err
}

func bindCoalesce(c *Call) (err error) {
	c.Form = Coalesce
	c.Result, err = c.Unify()
	c.Result.NotNull = slices.ContainsFunc(c.Args, func(a Arg) bool { return a.Type.NotNull })
	return err
}

// bindIfNull is COALESCE, except that a first string that cannot be NULL keeps its type.
func bindIfNull(c *Call) error {
	first := c.Args[0].Type
	err := bindCoalesce(c)
	if first.NotNull && first.IsString() {
		c.Args[0].Type, c.Rewrite = first, ArgTerm(0)
	}
	return err
}

func extreme(sign int) []Overload {
	return []Overload{{Params: []Param{Anything}, Variadic: true, Bind: func(c *Call) (err error) {
		if c.Result, err = c.Unify(); err != nil {
			return err
		}
		if !Orderable(c.Result) {
			return ErrNoMatch
		}
		compare := Comparer(c.Result)
		c.Kernel = func(f *Frame) {
			f.Each(func(row int) error {
				best := f.Args[0]
				for _, arg := range f.Args[1:] {
					if compare(arg.Vector, arg.Index(row), best.Vector, best.Index(row))*sign > 0 {
						best = arg
					}
				}
				best.AppendTo(f.Out, row)
				return nil
			})
		}
		return nil
	}}}
}

// NullOf returns a constant NULL.
func NullOf(t types.Type) *vec.Vector {
	v := vec.New(t.Nullable())
	v.AppendNull()
	return v
}
