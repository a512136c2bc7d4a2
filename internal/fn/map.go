package fn

import (
	"errors"
	"slices"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register("Collections", Function{
		Name: "MAP_KEYS", Syntax: "MAP_KEYS(map)", Doc: "Returns the keys as an array.",
		Examples:  []Example{{"MAP_KEYS(MAP['a', 1, 'b', 2])", "[a, b]"}},
		Overloads: []Overload{{Params: []Param{AMap}, Bind: bindMapSide(0)}},
	}, Function{
		Name: "MAP_VALUES", Syntax: "MAP_VALUES(map)", Doc: "Returns the values as an array.",
		Examples:  []Example{{"MAP_VALUES(MAP['a', 1, 'b', 2])", "[1, 2]"}},
		Overloads: []Overload{{Params: []Param{AMap}, Bind: bindMapSide(1)}},
	}, Function{
		Name: "MAP_ENTRIES", Syntax: "MAP_ENTRIES(map)", Doc: "Returns an array of rows with the fields key and value.",
		Examples:  []Example{{"MAP_ENTRIES(MAP['a', 1])", "[(a, 1)]"}},
		Overloads: []Overload{{Params: []Param{AMap}, Bind: bindMapEntries}},
	}, Function{
		Name: "MAP_FROM_ARRAYS", Syntax: "MAP_FROM_ARRAYS(keys, values)",
		Doc:       "Makes a map from two arrays of one length. A repeated key takes its last value.",
		Examples:  []Example{{"MAP_FROM_ARRAYS(ARRAY['a', 'b'], ARRAY[1, 2])", "{a=1, b=2}"}},
		Overloads: []Overload{{Params: []Param{AnArray, AnArray}, Bind: bindMapFromArrays}},
	}, Function{
		Name: "MAP_UNION", Syntax: "MAP_UNION(map, ...)", Doc: "Merges maps. A key takes its value from the last map that has it.",
		Examples:  []Example{{"MAP_UNION(MAP['a', 1, 'b', 2], MAP['b', 3])", "{b=3, a=1}"}},
		Overloads: []Overload{{Params: []Param{AMap}, Variadic: true, Bind: bindMapUnion}},
	})
}

// mapAsArray makes the call's result an array that shares a map's memory.
func mapAsArray(c *Call, element types.Type, elements func(m, scratch *vec.Vector) *vec.Vector) {
	c.Result, c.Borrows = types.ArrayOf(element), true
	c.NewKernel = func() Kernel {
		var b borrower
		children, scratch := make([]*vec.Vector, 1), vec.New(element)
		return func(f *Frame) {
			m := b.column(f.Args[0], f.Len)
			out := b.borrow(m, f.binding.Result)
			children[0], out.Children = elements(m, scratch), children
			f.Return(out)
		}
	}
}

func bindMapSide(side int) func(*Call) error {
	return func(c *Call) error {
		mapAsArray(c, c.Args[0].Type.Fields[side].Type, func(m, _ *vec.Vector) *vec.Vector { return m.Children[side] })
		return nil
	}
}

func bindMapEntries(c *Call) error {
	mapAsArray(c, types.RowOf(c.Args[0].Type.Fields...), func(m, rows *vec.Vector) *vec.Vector {
		rows.Children = m.Children
		rows.EndRows(m.Children[0].Len() - rows.Len())
		return rows
	})
	return nil
}

var errUnevenArrays = errors.New("the arrays of keys and values differ in length")

func bindMapFromArrays(c *Call) error {
	c.Result = types.MapOf(c.Args[0].Type.Element(), c.Args[1].Type.Element())
	compare, merges := Comparer(c.Result.Element()), c.Strict
	c.NewKernel = func() Kernel {
		seen := elementSet{compare: compare}
		var keyRows, valueRows []int32
		return func(f *Frame) {
			f.Each(func(row int) error {
				keys, from, to := elementsOf(f.Args[0], row)
				values, first, end := elementsOf(f.Args[1], row)
				if to-from != end-first {
					return errUnevenArrays
				}
				keyRows, valueRows = keyRows[:0], valueRows[:0]
				seen.reset(to - from)
				for i := range to - from {
					if merges && !seen.add(keys, from+i) {
						earlier, _ := seen.find(keys, from+i)
						at, _ := slices.BinarySearch(keyRows, int32(seen.members[earlier].row))
						valueRows[at] = int32(first + i)
						continue
					}
					keyRows, valueRows = append(keyRows, int32(from+i)), append(valueRows, int32(first+i))
				}
				f.Out.Children[0].AppendRows(keys, keyRows)
				f.Out.Children[1].AppendRows(values, valueRows)
				f.Out.EndCollection()
				return nil
			})
		}
	}
	return nil
}

func bindMapUnion(c *Call) (err error) {
	if c.Result, err = c.Unify(); err != nil {
		return err
	}
	compare := Comparer(c.Result.Element())
	c.NewKernel = func() Kernel {
		seen := elementSet{compare: compare}
		return func(f *Frame) {
			f.Each(func(row int) error {
				seen.reset(totalElements(f.Args, row))
				for _, m := range slices.Backward(f.Args) {
					for keys, i, to := elementsOf(m, row); i < to; i++ {
						if seen.add(keys, i) {
							f.Out.Children[0].AppendRange(keys, i, i+1)
							f.Out.Children[1].AppendRange(m.Vector.Children[1], i, i+1)
						}
					}
				}
				f.Out.EndCollection()
				return nil
			})
		}
	}
	return nil
}
