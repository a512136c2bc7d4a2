package fn

import (
	"bytes"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A relation is the set of orderings that make a comparison true.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unequal = less | greater
)

func (r relation) holds(order int) bool { return r>>(order+1)&1 != 0 }

func init() {
	x, low, high := ArgTerm(0), ArgTerm(1), ArgTerm(2)
	between := func(low, high *Term) *Term { return Apply("AND", Apply(">=", x, low), Apply("<=", x, high)) }
	register("Comparison",
		comparison("=", "equals", equal, Example{"2 = 2.0", "TRUE"}),
		comparison("<>", "differs from", unequal, Example{"'a' <> 'A'", "TRUE"}, "!="),
		comparison("<", "is less than", less, Example{"DATE '2024-02-29' < '2024-03-01'", "TRUE"}),
		comparison("<=", "is at most", less|equal, Example{"1 <= CAST(NULL AS INT)", "NULL"}),
		comparison(">", "is greater than", greater, Example{"'Z' > 'a'", "FALSE"}),
		comparison(">=", "is at least", greater|equal, Example{"2.5e0 >= 2", "TRUE"}),
		Function{
			Name: "IS DISTINCT FROM", Syntax: "a IS DISTINCT FROM b",
			Doc:      "Tells whether a differs from b, taking NULL as a value.",
			Examples: []Example{{"1 IS DISTINCT FROM CAST(NULL AS INT)", "TRUE"}}, Overloads: distinctness(true),
		}, Function{
			Name: "IS NOT DISTINCT FROM", Syntax: "a IS NOT DISTINCT FROM b",
			Doc:       "Tells whether a equals b, taking NULL as a value.",
			Examples:  []Example{{"CAST(NULL AS INT) IS NOT DISTINCT FROM CAST(NULL AS INT)", "TRUE"}},
			Overloads: distinctness(false),
		}, Function{
			Name: "BETWEEN", Syntax: "x [NOT] BETWEEN low AND high", Doc: "Means x >= low AND x <= high.",
			Examples: []Example{{"3 BETWEEN 1 AND 3", "TRUE"}}, Overloads: Rewritten(between(low, high), Anything, Anything, Anything),
		}, Function{
			Name: "BETWEEN SYMMETRIC", Syntax: "x [NOT] BETWEEN SYMMETRIC a AND b", Doc: "Is BETWEEN with the bounds in either order.",
			Examples:  []Example{{"2 BETWEEN SYMMETRIC 3 AND 1", "TRUE"}},
			Overloads: Rewritten(Apply("OR", between(low, high), between(high, low)), Anything, Anything, Anything),
		}, Function{
			Name: "IN", Syntax: "x [NOT] IN (a, b, ...)", Doc: "Means x = a OR x = b, and so on.",
			Examples:  []Example{{"2 IN (1, 2)", "TRUE"}, {"3 IN (1, CAST(NULL AS INT))", "NULL"}},
			Overloads: []Overload{{Params: []Param{Anything, Anything}, Variadic: true, Nulls: Handled, Bind: bindIn}},
		})
}

// Rewritten returns the one overload of a function that is said in terms of others.
func Rewritten(term *Term, params ...Param) []Overload {
	return []Overload{{Params: params, Bind: func(c *Call) error {
		c.Rewrite = term
		return nil
	}}}
}

func comparison(name, verb string, r relation, example Example, aliases ...string) Function {
	return Function{
		Name: name, Aliases: aliases, Syntax: "a " + name + " b", Doc: "Tells whether a " + verb + " b.", Examples: []Example{example},
		Overloads: []Overload{{Params: []Param{Anything, Anything}, Result: booleanType, Bind: func(c *Call) error {
			return bindComparison(c, r)
		}}},
	}
}

// comparedAs returns the type in which two values are compared. A string is read as the other side's type.
func comparedAs(a, b types.Type, r relation) (types.Type, bool) {
	if b.IsString() {
		a, b = b, a
	}
	ordering := r != equal && r != unequal
	if a.IsString() && (b.Kind == types.Boolean || b.Kind >= types.Date && b.Kind <= types.TimestampLTZ) {
		return b, true
	}
	if a.IsString() && b.IsNumeric() && ordering {
		a = bigintType
	}
	t, ok := CommonType(a, b)
	if t.IsString() {
		t = stringType
	}
	return t, ok && (!ordering || Orderable(t))
}

// losesScale reports whether t is a common type that had to give up some of a's digits.
func losesScale(a, t types.Type) bool { return t.Kind == types.Decimal && a.Scale > t.Scale }

func bindComparison(c *Call, r relation) error {
	a, b := c.Args[0].Type, c.Args[1].Type
	t, ok := comparedAs(a, b, r)
	if !ok {
		return diag.Newf("cannot compare %s with %s by %s", a.Nullable(), b.Nullable(), c.Name).Hintf("CAST one side to the other's type")
	}
	if losesScale(a, t) || losesScale(b, t) {
		c.CastArg(0, AsDecimal(a))
		c.CastArg(1, AsDecimal(b))
		c.Kernel = FixedRows(func(args []Input, row int) (bool, error) {
			return r.holds(args[0].Decimal(row).Compare(args[1].Decimal(row))), nil
		})
		return nil
	}
	for i, arg := range c.Args {
		if !t.IsString() || !arg.Type.IsString() {
			c.CastArg(i, t)
		}
	}
	c.Kernel = comparisonKernel(t, r)
	return nil
}

func comparisonKernel(t types.Type, r relation) Kernel {
	switch width := vec.Width(t); {
	case t.Kind == types.Float:
		return compareNumbers[float32](r)
	case t.Kind == types.Double:
		return compareNumbers[float64](r)
	case t.IsString() || t.IsBinary():
		return compareBytes(r)
	case width == 1:
		return compareNumbers[int8](r)
	case width == 2:
		return compareNumbers[int16](r)
	case width == 4:
		return compareNumbers[int32](r)
	case width == 8:
		return compareNumbers[int64](r)
	}
	compare := valueComparer(t)
	return FixedRows(func(args []Input, row int) (bool, error) {
		return r.holds(compare(args[0].Vector, args[0].Index(row), args[1].Vector, args[1].Index(row))), nil
	})
}

//go:noinline
func compareNumbers[T number](r relation) Kernel {
	return func(f *Frame) {
		a, b, out := ValuesOf[T](f.Args[0]), ValuesOf[T](f.Args[1]), vec.Extend[bool](f.Out, f.Len)
		if r&unequal == greater {
			a, b = b, a
		}
		switch r {
		case equal, unequal:
			want := r == equal
			for i := range out {
				out[i] = (a.At(i) == b.At(i)) == want
			}
		case less, greater:
			for i := range out {
				out[i] = a.At(i) < b.At(i)
			}
		default:
			for i := range out {
				out[i] = a.At(i) <= b.At(i)
			}
		}
	}
}

//go:noinline
func compareBytes(r relation) Kernel {
	return func(f *Frame) {
		a, b, out := f.Args[0], f.Args[1], vec.Extend[bool](f.Out, f.Len)
		switch want := r == equal; {
		case r != equal && r != unequal:
			for _, row := range f.Rows() {
				out[row] = r.holds(bytes.Compare(a.Bytes(int(row)), b.Bytes(int(row))))
			}
		case b.IsConstant():
			constant := b.Text(0)
			for _, row := range f.Rows() {
				out[row] = (a.Text(int(row)) == constant) == want
			}
		default:
			for _, row := range f.Rows() {
				out[row] = (a.Text(int(row)) == b.Text(int(row))) == want
			}
		}
	}
}

func distinctness(distinct bool) []Overload {
	return []Overload{{Params: []Param{Anything, Anything}, Result: booleanType.Required(), Nulls: Handled, Bind: func(c *Call) error {
		err := bindComparison(c, equal)
		equals := c.Kernel
		c.Kernel = func(f *Frame) {
			equals(f)
			a, b, out := f.Args[0], f.Args[1], vec.Values[bool](f.Out)
			for i := range out {
				aNull, bNull := a.IsNull(i), b.IsNull(i)
				out[i] = (aNull == bNull && (aNull || out[i])) != distinct
			}
		}
		return err
	}}}
}

// bindIn looks x up in a set if the items are constants of one type, and otherwise tries each.
func bindIn(c *Call) error {
	t, isSet := c.Args[0].Type, true
	for i, item := range c.Args[1:] {
		// Unlike =, IN mixes strings with numbers: an item takes the type of x.
		if x := c.Args[0].Type; x.IsNumeric() && item.Type.IsString() {
			c.CastArg(i+1, x)
		} else if x.IsString() && item.Type.IsNumeric() {
			c.CastArg(i+1, stringType)
		}
		item = c.Args[i+1]
		next, ok := comparedAs(t, item.Type, equal)
		isSet = isSet && ok && item.Const != nil && !losesScale(t, next) && !losesScale(item.Type, next)
		t = next
	}
	if !isSet || t.Kind >= types.Array {
		c.Rewrite = Apply("OR")
		for i := range c.Args[1:] {
			c.Rewrite.Terms = append(c.Rewrite.Terms, Apply("=", ArgTerm(0), ArgTerm(i+1)))
		}
		return nil
	}
	for i, arg := range c.Args {
		if !t.IsString() || !arg.Type.IsString() {
			c.CastArg(i, t)
		}
	}
	c.Result = booleanType.WithNotNull(c.ArgsNotNull())
	c.NewKernel = func() Kernel { return inKernel(t) }
	return nil
}

func inKernel(t types.Type) Kernel {
	switch width := vec.Width(t); {
	case t.Kind == types.Float:
		return inSet(fixedAt[float32])
	case t.Kind == types.Double:
		return inSet(fixedAt[float64])
	case width == 0:
		return inSet(Input.Text)
	case width == 1:
		return inSet(fixedAt[int8])
	case width == 16:
		return inSet(fixedAt[vec.Int128])
	}
	return inSet(Input.Int)
}

func fixedAt[T vec.Fixed](in Input, row int) T { return ValuesOf[T](in).At(row) }

// fewItems is the most that a scan searches faster than a map.
const fewItems = 8

// inSet builds its set from the first frame. An item that is not constant there is one whose cast
// failed, which has already failed the rows.
//
//go:noinline
func inSet[K comparable](key func(Input, int) K) Kernel {
	var (
		items   []K
		set     map[K]struct{}
		hasNull bool
	)
	return func(f *Frame) {
		if set == nil {
			set = map[K]struct{}{}
			for _, item := range f.Args[1:] {
				if !item.IsConstant() || item.IsNull(0) {
					hasNull = true
				} else {
					items, set[key(item, 0)] = append(items, key(item, 0)), struct{}{}
				}
			}
		}
		x, out := f.Args[0], vec.Extend[bool](f.Out, f.Len)
		for _, row := range f.Rows() {
			if k := key(x, int(row)); len(items) <= fewItems {
				out[row] = slices.Contains(items, k)
			} else {
				_, out[row] = set[k]
			}
			if x.IsNull(int(row)) || hasNull && !out[row] {
				f.Out.SetNull(int(row))
			}
		}
	}
}
