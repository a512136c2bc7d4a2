package fn

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register("Constructors", Function{
		Name: "ROW", Syntax: "ROW(a, b, ...)", Doc: "Makes a row, with fields named EXPR$0, EXPR$1 and so on.",
		Examples:  []Example{{"ROW(1, 'a')", "(1, a)"}},
		Overloads: []Overload{{Params: []Param{Anything}, Variadic: true, Nulls: Handled, Bind: bindRow}},
	}, Function{
		Name: "ARRAY", Syntax: "ARRAY[a, b, ...]", Doc: "Makes an array of the elements' common type.",
		Examples:  []Example{{"ARRAY[1, 2.5]", "[1.0, 2.5]"}},
		Overloads: []Overload{{Params: []Param{Anything}, Variadic: true, Nulls: Handled, Bind: bindArray}},
	}, Function{
		Name: "MAP", Syntax: "MAP[key, value, ...]", Doc: "Makes a map. A repeated key takes its last value.",
		Examples:  []Example{{"MAP['a', 1, 'b', 2, 'a', 3]", "{a=3, b=2}"}},
		Overloads: []Overload{{Params: []Param{Anything, Anything}, Variadic: true, Nulls: Handled, Bind: bindMap}},
	}, Function{
		Name: "ITEM", Syntax: "array[i], map[key]",
		Doc:      "Returns an array's element, counting from 1, or a key's value. It is NULL if there is none.",
		Examples: []Example{{"ARRAY[7, 8][2]", "8"}, {"MAP['a', 1]['b']", "NULL"}},
		Overloads: []Overload{
			{Params: []Param{AnArray, AnInteger}, Nulls: Possible, Bind: bindElement},
			{Params: []Param{AMap, Anything}, Nulls: Possible, Bind: bindLookup},
		},
	})
}

func bindRow(c *Call) error {
	fields := make([]types.Field, len(c.Args))
	for i, arg := range c.Args {
		fields[i] = types.Field{Name: "EXPR$" + strconv.Itoa(i), Type: arg.Type}
	}
	t := types.RowOf(fields...).Required()
	c.Result, c.Borrows = t, true
	c.NewKernel = func() Kernel {
		empty, columns := vec.New(t), make([]borrower, len(fields))
		var out borrower
		return func(f *Frame) {
			for i, arg := range f.Args {
				empty.Children[i] = columns[i].column(arg, f.Len)
			}
			row := out.borrow(empty, t)
			row.EndRows(f.Len)
			f.Return(row)
		}
	}
	return nil
}

// BindField resolves access to field i of a ROW. It copies no values.
func BindField(row types.Type, i int) *Binding {
	t := row.Fields[i].Type
	t.NotNull = t.NotNull && row.NotNull
	return &Binding{Name: row.Fields[i].Name, Result: t, Borrows: true, NewKernel: func() Kernel {
		var b borrower
		return func(f *Frame) {
			field := b.column(f.Args[0], f.Len).Children[i]
			out := b.borrow(field, t)
			out.Nulls = append(out.Nulls, field.Nulls...)
			f.Return(out)
		}
	}}
}

func bindArray(c *Call) error {
	element, err := c.Unify()
	c.Result = types.ArrayOf(element).Required()
	c.Kernel = func(f *Frame) {
		f.Each(func(row int) error {
			for _, arg := range f.Args {
				arg.AppendTo(f.Out.Children[0], row)
			}
			f.Out.EndCollection()
			return nil
		})
	}
	return err
}

func bindMap(c *Call) error {
	n := len(c.Args)
	if n%2 == 1 {
		return errors.New("MAP needs a value for each key")
	}
	key, err := c.Unify(every(0, n, 2)...)
	if err != nil {
		return err
	}
	val, err := c.Unify(every(1, n, 2)...)
	c.Result = types.MapOf(key, val).Required()
	compare := Comparer(key)
	c.NewKernel = func() Kernel {
		var entries []mapEntry
		return func(f *Frame) {
			varies := false
			for i := 0; i < n; i += 2 {
				varies = varies || !f.Args[i].IsConstant()
			}
			f.Each(func(row int) error {
				if varies || entries == nil {
					entries = distinctEntries(entries[:0], f.Args, row, compare)
				}
				for _, entry := range entries {
					f.Args[entry.key].AppendTo(f.Out.Children[0], row)
					f.Args[entry.value].AppendTo(f.Out.Children[1], row)
				}
				f.Out.EndCollection()
				return nil
			})
		}
	}
	return err
}

// A mapEntry gives the arguments of MAP that hold a key and its last value.
type mapEntry struct{ key, value int }

func distinctEntries(entries []mapEntry, args []Input, row int, compare Compare) []mapEntry {
next:
	for i := 0; i < len(args); i += 2 {
		for j, entry := range entries {
			if a, b := args[entry.key], args[i]; compare(a.Vector, a.Index(row), b.Vector, b.Index(row)) == 0 {
				entries[j].value = i + 1
				continue next
			}
		}
		entries = append(entries, mapEntry{i, i + 1})
	}
	return entries
}

func bindElement(c *Call) error {
	if i, ok := c.Args[1].Int(); ok && i < 1 {
		return diag.Newf("an array has no element %d", i).Hintf("the first element is [1]")
	}
	c.Result = c.Args[0].Type.Element()
	c.Kernel = func(f *Frame) {
		array, index := f.Args[0], f.Args[1]
		f.Each(func(row int) error {
			from, to := array.Span(row)
			i := index.Int(row)
			if i < 1 || i > int64(to-from) {
				return ErrNull
			}
			f.Out.AppendRange(array.Vector.Children[0], from+int(i)-1, from+int(i))
			return nil
		})
	}
	return nil
}

func bindLookup(c *Call) error {
	m, wanted := c.Args[0].Type, c.Args[1].Type
	key, ok := CommonType(m.Element(), wanted)
	if !ok {
		return fmt.Errorf("the keys of this map are %s, not %s", m.Element().Nullable(), wanted.Nullable())
	}
	if !key.IsString() || !wanted.IsString() {
		c.CastArg(0, types.MapOf(key.WithNotNull(m.Element().NotNull), m.Value()))
		c.CastArg(1, key)
	}
	c.Result = m.Value()
	compare := Comparer(key)
	c.Kernel = func(f *Frame) {
		m, wanted := f.Args[0], f.Args[1]
		f.Each(func(row int) error {
			from, to := m.Span(row)
			i := findLast(compare, m.Vector.Children[0], from, to, wanted.Vector, wanted.Index(row))
			if i < 0 {
				return ErrNull
			}
			f.Out.AppendRange(m.Vector.Children[1], i, i+1)
			return nil
		})
	}
	return nil
}
