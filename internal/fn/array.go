package fn

import (
	"cmp"
	"errors"
	"slices"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register("Collections", Function{
		Name: "CARDINALITY", Syntax: "CARDINALITY(collection)",
		Doc:       "Returns the number of elements of an array or multiset, or of entries of a map.",
		Examples:  []Example{{"CARDINALITY(ARRAY[7, 7])", "2"}, {"CARDINALITY(MAP['a', 1])", "1"}},
		Overloads: []Overload{{Params: []Param{aCollection}, Result: intType, Kernel: FixedRows(cardinality)}},
	}, Function{
		Name: "ELEMENT", Syntax: "ELEMENT(array)",
		Doc:       "Returns the only element of an array, or NULL if it is empty. More elements are an error.",
		Examples:  []Example{{"ELEMENT(ARRAY['a'])", "a"}},
		Overloads: []Overload{{Params: []Param{AnArray}, Bind: bindOnlyElement}},
	}, Function{
		Name: "ARRAY_APPEND", Syntax: "ARRAY_APPEND(array, element)", Doc: "Adds an element, which may be NULL, at the end.",
		Examples:  []Example{{"ARRAY_APPEND(ARRAY[1, 2], 3)", "[1, 2, 3]"}},
		Overloads: []Overload{{Params: []Param{AnArray, Anything}, Nulls: Handled, Bind: bindExtend(false)}},
	}, Function{
		Name: "ARRAY_PREPEND", Syntax: "ARRAY_PREPEND(array, element)", Doc: "Adds an element, which may be NULL, at the start.",
		Examples:  []Example{{"ARRAY_PREPEND(ARRAY[1, 2], NULL)", "[NULL, 1, 2]"}},
		Overloads: []Overload{{Params: []Param{AnArray, Anything}, Nulls: Handled, Bind: bindExtend(true)}},
	}, Function{
		Name: "ARRAY_CONCAT", Syntax: "ARRAY_CONCAT(array, ...)", Doc: "Joins arrays end to end.",
		Examples:  []Example{{"ARRAY_CONCAT(ARRAY[1, 2], ARRAY[2.5])", "[1.0, 2.0, 2.5]"}},
		Overloads: []Overload{{Params: []Param{AnArray}, Variadic: true, Bind: bindArrayConcat}},
	}, Function{
		Name: "ARRAY_SLICE", Syntax: "ARRAY_SLICE(array, first [, last])",
		Doc:       "Returns the elements from first to last. Positions count from 1, or from the end if negative, and 0 means 1.",
		Examples:  []Example{{"ARRAY_SLICE(ARRAY[1, 2, 3, 4], 2, -2)", "[2, 3]"}},
		Overloads: []Overload{{Params: []Param{AnArray, AnInteger, AnInteger}, Optional: 1, Bind: bindSlice}},
	}, Function{
		Name: "ARRAY_REVERSE", Syntax: "ARRAY_REVERSE(array)", Doc: "Reverses an array.",
		Examples:  []Example{{"ARRAY_REVERSE(ARRAY[1, 2, 3])", "[3, 2, 1]"}},
		Overloads: []Overload{{Params: []Param{AnArray}, Bind: bindArrayReverse}},
	}, Function{
		Name: "ARRAY_SORT", Syntax: "ARRAY_SORT(array [, ascending [, nulls_first]])",
		Doc:       "Sorts an array, ascending by default. Unless told otherwise, NULL counts as the least value.",
		Examples:  []Example{{"ARRAY_SORT(ARRAY[2, NULL, 1])", "[NULL, 1, 2]"}, {"ARRAY_SORT(ARRAY[1, NULL, 2], FALSE)", "[2, 1, NULL]"}},
		Overloads: []Overload{{Params: []Param{aSortableArray, ABoolean, ABoolean}, Optional: 2, Bind: bindSort}},
	}, Function{
		Name: "ARRAY_MIN", Syntax: "ARRAY_MIN(array)", Doc: "Returns the least element that is not NULL.",
		Examples:  []Example{{"ARRAY_MIN(ARRAY[2, NULL, 1])", "1"}},
		Overloads: []Overload{{Params: []Param{aSortableArray}, Nulls: Possible, Bind: bindArrayExtreme(-1)}},
	}, Function{
		Name: "ARRAY_MAX", Syntax: "ARRAY_MAX(array)", Doc: "Returns the greatest element that is not NULL.",
		Examples:  []Example{{"ARRAY_MAX(ARRAY['b', 'a'])", "b"}},
		Overloads: []Overload{{Params: []Param{aSortableArray}, Nulls: Possible, Bind: bindArrayExtreme(1)}},
	})
}

func aCollection(a Arg) (types.Type, bool) { return a.Type, a.Type.IsCollection() }

func aSortableArray(a Arg) (types.Type, bool) {
	if a.Type.Kind != types.Array {
		return a.Type, false
	}
	element := a.Type.Element()
	return a.Type, element.Kind != types.Boolean && element.Kind <= types.TimestampLTZ
}

// elementsOf returns the vector that holds an array's elements or a map's keys, and a row's part of it.
func elementsOf(in Input, row int) (elements *vec.Vector, from, to int) {
	from, to = in.Span(row)
	return in.Vector.Children[0], from, to
}

func cardinality(args []Input, row int) (int32, error) {
	v := args[0].Vector
	from, to := args[0].Span(row)
	if v.Type.Kind != types.Multiset {
		return int32(to - from), nil
	}
	var total int32
	for _, count := range vec.Values[int32](v.Children[1])[from:to] {
		total += count
	}
	return total, nil
}

var (
	errManyElements = errors.New("the array has more than one element")
	errNoElement    = errors.New("the array has no element, and the result's type is NOT NULL")
)

func bindOnlyElement(c *Call) error {
	c.Result = c.Args[0].Type.Element()
	whenEmpty := errNoElement
	if !c.Result.NotNull || !c.ArgsNotNull() {
		c.Nulls, whenEmpty = Possible, ErrNull
	}
	c.Kernel = func(f *Frame) {
		f.Each(func(row int) error {
			elements, from, to := elementsOf(f.Args[0], row)
			switch to - from {
			case 0:
				return whenEmpty
			case 1:
				f.Out.AppendRange(elements, from, to)
				return nil
			}
			return errManyElements
		})
	}
	return nil
}

// newConverter returns a function that applies a cast to one of a frame's inputs, and passes its
// errors on to that frame.
func newConverter(cast *Binding) func(*Frame, Input) Input {
	frame := NewFrame(cast, 1, vec.New(cast.Result), &Scratch{})
	return func(f *Frame, in Input) Input {
		frame.Args[0] = in
		out, errs := frame.Run(f.Len, f.Rows())
		f.errs = append(f.errs, errs...)
		return Varying(out)
	}
}

// staysNotNull reports whether Flink sees a value as NOT NULL once it is taken as an element. One
// that needs a cast gets the nullability of the element type.
func staysNotNull(t, element types.Type) bool {
	uncast := t.Nullable().Equal(element.Nullable()) || t.IsString() && element.IsString() && sameValues(t, element)
	return t.NotNull && (element.NotNull || uncast)
}

func bindExtend(atStart bool) func(*Call) error {
	return func(c *Call) error {
		array, added := c.Args[0].Type, c.Args[1].Type
		cast, err := BindCast(c.Env, added, array.Element(), Assignment)
		if err != nil || added.Kind == types.VarChar && array.Element().Kind == types.Char {
			return ErrNoMatch
		}
		c.Result = types.ArrayOf(array.Element().WithNotNull(array.Element().NotNull && added.NotNull))
		c.Result.NotNull = array.NotNull && staysNotNull(added, array.Element())
		c.NewKernel = func() Kernel {
			convert := newConverter(cast)
			return func(f *Frame) {
				element, out := convert(f, f.Args[1]), f.Out.Children[0]
				f.Each(func(row int) error {
					if f.Args[0].IsNull(row) {
						return ErrNull
					}
					if atStart {
						element.AppendTo(out, row)
					}
					if out.AppendRange(elementsOf(f.Args[0], row)); !atStart {
						element.AppendTo(out, row)
					}
					f.Out.EndCollection()
					return nil
				})
			}
		}
		return nil
	}
}

func bindArrayConcat(c *Call) (err error) {
	c.Result, err = c.Unify()
	c.Kernel = func(f *Frame) {
		f.Each(func(row int) error {
			for _, arg := range f.Args {
				f.Out.Children[0].AppendRange(elementsOf(arg, row))
			}
			f.Out.EndCollection()
			return nil
		})
	}
	return err
}

func bindSlice(c *Call) error {
	c.Result = c.Args[0].Type
	c.Kernel = func(f *Frame) {
		f.Each(func(row int) error {
			elements, from, to := elementsOf(f.Args[0], row)
			n := int64(to - from)
			first, last := max(slicePosition(f.Args[1].Int(row), n), 1), n
			if len(f.Args) > 2 {
				if last = slicePosition(f.Args[2].Int(row), n); last == 0 {
					last = 1
				}
			}
			if last = min(last, n); first <= last {
				f.Out.Children[0].AppendRange(elements, from+int(first)-1, from+int(last))
			}
			f.Out.EndCollection()
			return nil
		})
	}
	return nil
}

func slicePosition(position, n int64) int64 {
	if position < 0 {
		return position + n + 1
	}
	return position
}

// rearranging returns a kernel that puts each array's elements in the order that arrange gives
// their indexes.
func rearranging(arrange func(order []int32, args []Input, row int)) func() Kernel {
	return func() Kernel {
		var order []int32
		return func(f *Frame) {
			f.Each(func(row int) error {
				elements, from, to := elementsOf(f.Args[0], row)
				for order = order[:0]; from < to; from++ {
					order = append(order, int32(from))
				}
				arrange(order, f.Args, row)
				f.Out.Children[0].AppendRows(elements, order)
				f.Out.EndCollection()
				return nil
			})
		}
	}
}

func bindArrayReverse(c *Call) error {
	c.Result, c.NewKernel = c.Args[0].Type, rearranging(func(order []int32, _ []Input, _ int) { slices.Reverse(order) })
	return nil
}

func bindSort(c *Call) error {
	c.Result = c.Args[0].Type
	compare := Comparer(c.Result.Element())
	c.NewKernel = rearranging(func(order []int32, args []Input, row int) {
		elements, last := args[0].Vector.Children[0], len(args)-1
		ascending := last == 0 || ValuesOf[bool](args[1]).At(row)
		nullsFirst := last == 0 || ValuesOf[bool](args[last]).At(row)
		slices.SortFunc(order, func(a, b int32) int {
			i, j, forward := int(a), int(b), ascending
			if elements.IsNull(i) || elements.IsNull(j) {
				forward = nullsFirst
			}
			if !forward {
				i, j = j, i
			}
			return cmp.Or(compare(elements, i, elements, j), j-i) // Flink's order of 0.0 and -0.0
		})
	})
	return nil
}

func bindArrayExtreme(sign int) func(*Call) error {
	return func(c *Call) error {
		c.Result = c.Args[0].Type.Element()
		compare := Comparer(c.Result)
		c.Kernel = func(f *Frame) {
			f.Each(func(row int) error {
				elements, from, to := elementsOf(f.Args[0], row)
				best := -1
				for i := from; i < to; i++ {
					if !elements.IsNull(i) && (best < 0 || compare(elements, i, elements, best) == sign) {
						best = i
					}
				}
				if best < 0 {
					return ErrNull
				}
				f.Out.AppendRange(elements, best, best+1)
				return nil
			})
		}
		return nil
	}
}
