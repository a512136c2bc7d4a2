package fn

import (
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	arrayAndElement := []Param{AnArray, Anything}
	register("Collections", Function{
		Name: "ARRAY_CONTAINS", Syntax: "ARRAY_CONTAINS(array, element)",
		Doc:       "Tells whether an array holds an element. NULL matches NULL.",
		Examples:  []Example{{"ARRAY_CONTAINS(ARRAY[1, 2], 2)", "TRUE"}, {"ARRAY_CONTAINS(ARRAY[1, 2], NULL)", "FALSE"}},
		Overloads: []Overload{{Params: arrayAndElement, Nulls: Handled, Bind: bindContains}},
	}, Function{
		Name: "ARRAY_POSITION", Syntax: "ARRAY_POSITION(array, element)",
		Doc:       "Returns where an element first occurs, counting from 1, or 0.",
		Examples:  []Example{{"ARRAY_POSITION(ARRAY[5, 6, 6], 6)", "2"}},
		Overloads: []Overload{{Params: arrayAndElement, Result: intType, Bind: bindArrayPosition}},
	}, Function{
		Name: "ARRAY_REMOVE", Syntax: "ARRAY_REMOVE(array, element)",
		Doc:       "Removes every occurrence of an element. NULL matches NULL.",
		Examples:  []Example{{"ARRAY_REMOVE(ARRAY[1, 2, 1], 1)", "[2]"}},
		Overloads: []Overload{{Params: arrayAndElement, Nulls: Handled, Bind: bindRemove}},
	})
}

// A search looks for a needle in an array, both of one element type.
type search struct {
	array, needle Input
	compare       Compare
}

// next returns the first position from start that holds a row's needle, counting from 0, or -1.
func (s search) next(row, start int) int {
	elements, from, to := elementsOf(s.array, row)
	needle, at := s.needle.Vector, s.needle.Index(row)
	for i := from + start; i < to; i++ {
		if s.compare(elements, i, needle, at) == 0 {
			if equalsNothing(needle, at) {
				break
			}
			return i - from
		}
	}
	return -1
}

// bindArraySearch casts the needle to the elements' type, as Flink does. Where that could cut or round
// it into a match, strict mode widens the elements instead.
func bindArraySearch(c *Call, kernel func(*Frame, search)) error {
	array, needle := c.Args[0].Type, c.Args[1].Type
	element := array.Element()
	if !CanAssign(needle, element) {
		return ErrNoMatch
	}
	var widen *Binding
	if common, ok := CommonType(element, needle); ok && (c.Strict || needle.Kind == types.VarChar && element.Kind == types.Char) {
		if element.Kind != types.Float && !common.Nullable().Equal(element.Nullable()) {
			element = common
			widen, _ = BindCast(c.Env, array, types.ArrayOf(common), Explicit) // a common type always casts
		}
	}
	c.CastArg(1, element)
	compare := Comparer(element)
	c.NewKernel = func() Kernel {
		convert := func(_ *Frame, in Input) Input { return in }
		if widen != nil {
			convert = newConverter(widen)
		}
		return func(f *Frame) { kernel(f, search{convert(f, f.Args[0]), f.Args[1], compare}) }
	}
	return nil
}

func bindContains(c *Call) error {
	c.Result = booleanType.WithNotNull(c.Args[0].Type.NotNull)
	return bindArraySearch(c, func(f *Frame, s search) {
		out := vec.Extend[bool](f.Out, f.Len)
		for _, row := range f.Rows() {
			if s.array.IsNull(int(row)) {
				f.Fail(int(row), ErrNull)
			} else {
				out[row] = s.next(int(row), 0) >= 0
			}
		}
	})
}

func bindArrayPosition(c *Call) error {
	if !staysNotNull(c.Args[1].Type, c.Args[0].Type.Element()) {
		c.Nulls = Possible
	}
	return bindArraySearch(c, func(f *Frame, s search) {
		out := vec.Extend[int32](f.Out, f.Len)
		for _, row := range f.Rows() {
			out[row] = int32(s.next(int(row), 0) + 1)
		}
	})
}

func bindRemove(c *Call) error {
	c.Result = c.Args[0].Type
	return bindArraySearch(c, func(f *Frame, s search) {
		f.Each(func(row int) error {
			if s.array.IsNull(row) {
				return ErrNull
			}
			elements, from, to := elementsOf(f.Args[0], row)
			done := 0
			for match := s.next(row, 0); match >= 0; match = s.next(row, done) {
				f.Out.Children[0].AppendRange(elements, from+done, from+match)
				done = match + 1
			}
			f.Out.Children[0].AppendRange(elements, from+done, to)
			f.Out.EndCollection()
			return nil
		})
	})
}
