// Package fn is the registry of scalar functions and operators, with the rules for casts and
// coercion that they share.
//
// A function is one entry, registered from the file that holds its kernel. Its doc becomes the
// reference page and its examples run as tests:
//
//	Function{
//		Name: "SQRT", Syntax: "SQRT(x)", Doc: "Returns the square root of x.",
//		Examples:  []Example{{"SQRT(9)", "3.0"}},
//		Overloads: []Overload{{Params: []Param{AsDouble}, Result: doubleType, Kernel: Unary(math.Sqrt)}},
//	}
//
// An overload whose result type or kernel depends on its arguments has a Bind step. Params are in
// param.go, and the adaptors that make a Kernel from a Go function are in adaptor.go.
package fn

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Env is what a session's settings mean to functions. The zero Env is Flink's behaviour in UTC.
type Env struct {
	// Zone is the session's time zone.
	Zone *value.TimeZone
	// Strict makes it a row's error when Flink would make a value up.
	Strict bool
	// Now is the clock. Workers call it concurrently.
	Now func() time.Time
	// QueryStart is set in batch mode, where CURRENT_TIMESTAMP and its like are this one time.
	QueryStart time.Time
}

func (e Env) withDefaults() Env {
	if e.Zone == nil {
		e.Zone = value.UTC
	}
	if e.Now == nil {
		e.Now = time.Now
	}
	return e
}

// A Function is a scalar function or an operator.
type Function struct {
	Name    string
	Aliases []string
	// Syntax shows how it is written, as in "ROUND(x [, digits])".
	Syntax   string
	Doc      string
	Examples []Example
	// Overloads are tried in order.
	Overloads []Overload
	// Masking says that the function hides its first argument, so that its result may be published.
	Masking bool
	// Category is the heading that it was registered under.
	Category string
}

// An Example is an expression, and its result as CAST to STRING spells it, or NULL.
type Example struct{ SQL, Want string }

// An Overload is one way to call a function.
type Overload struct {
	Params []Param
	// Optional is how many of the last Params may be left out. Variadic lets the last one repeat.
	Optional int
	Variadic bool

	// These four start the Binding off.
	Result   types.Type
	Nulls    Nulls
	Volatile bool
	Kernel   Kernel

	// Bind, if set, completes the call's Binding. It returns ErrNoMatch to pass on to the next
	// overload, or any other error to refuse the call.
	Bind func(c *Call) error
}

// ErrNoMatch is how a Bind step says that its overload does not take these arguments.
var ErrNoMatch = errors.New("no match")

// Nulls says how a function treats NULL.
type Nulls uint8

const (
	// Propagated means that the result is NULL just when an argument is. The kernel skips such rows.
	Propagated Nulls = iota
	// Possible is Propagated, but the result's type is always nullable.
	Possible
	// Handled means that the kernel sees NULL arguments, and Result's nullability stands as given.
	Handled
)

// Form marks the functions that evaluate an argument only for the rows that need it. They have no
// kernel: package expr runs them.
type Form uint8

// The forms. The arguments of Case are condition, result, condition, result, ..., default.
const (
	Eager Form = iota
	And
	Or
	Case
	Coalesce
)

// A Binding is a function resolved for its arguments. Workers share it.
type Binding struct {
	// Name is the function's main name.
	Name   string
	Result types.Type
	Nulls  Nulls
	// Volatile says that the same arguments may give another result.
	Volatile bool

	// One of the following five gives the result.

	// Kernel must keep no state, as workers share it.
	Kernel Kernel
	// NewKernel makes a kernel for one worker, which may keep buffers and caches.
	NewKernel func() Kernel
	// Constant is a vector of one row.
	Constant *vec.Vector
	// Rewrite says the call in terms of other functions, which then decide its type.
	Rewrite *Term
	Form    Form

	// Borrows says that the kernel passes Frame.Return a vector that shares its arguments' memory.
	Borrows bool
}

// A Term is a part of a Rewrite: a call if it has a Function, or else one of the arguments.
type Term struct {
	Function string
	Terms    []*Term
	Arg      int
}

// Apply returns the term that calls a function.
func Apply(function string, terms ...*Term) *Term { return &Term{Function: function, Terms: terms} }

// ArgTerm returns the term that stands for argument i.
func ArgTerm(i int) *Term { return &Term{Arg: i} }

// An Arg is what is known of an argument before any row is read.
type Arg struct {
	// Type is the type that the kernel gets. A Bind step changes it to have the argument cast.
	Type types.Type
	// Const holds a constant's one row, before any cast. It is nil for other arguments.
	Const *vec.Vector
	// Symbol is a keyword in upper case, such as DAY or LEADING, in place of a value.
	Symbol string
	// Secret is set by a Bind step on a constant that must never be shown.
	Secret bool
}

// Int returns the value of a constant integer that is not NULL.
func (a Arg) Int() (int64, bool) {
	if a.Const == nil || !a.Const.Type.IsInteger() || a.Const.IsNull(0) {
		return 0, false
	}
	return value.IntAt(a.Const, 0), true
}

// Text returns the value of a constant string that is not NULL.
func (a Arg) Text() (string, bool) {
	if a.Const == nil || !a.Const.Type.IsString() || a.Const.IsNull(0) {
		return "", false
	}
	return string(a.Const.Bytes(0)), true
}

// A Call is a Binding in the making.
type Call struct {
	Env
	Args []Arg
	Binding
}

// CastArg has argument i cast to t. It keeps its nullability.
func (c *Call) CastArg(i int, t types.Type) { c.Args[i].Type = t.WithNotNull(c.Args[i].Type.NotNull) }

// Unify has the given arguments, or all if none is given, cast to their common type. It returns
// that type, which is nullable if any of them is.
func (c *Call) Unify(indexes ...int) (types.Type, error) {
	if len(indexes) == 0 {
		indexes = every(0, len(c.Args), 1)
	}
	common := c.Args[indexes[0]].Type
	for _, i := range indexes[1:] {
		next, ok := CommonType(common, c.Args[i].Type)
		if !ok {
			return next, diag.Newf("%s cannot mix %s with %s", c.Name, common.Nullable(), c.Args[i].Type.Nullable()).
				Hintf("CAST them to one type")
		}
		common = next
	}
	for _, i := range indexes {
		c.CastArg(i, common)
	}
	return common, nil
}

// every returns from, from+step, ... below to.
func every(from, to, step int) (indexes []int) {
	for i := from; i < to; i += step {
		indexes = append(indexes, i)
	}
	return indexes
}

// ArgsNotNull reports whether no argument can be NULL.
func (c *Call) ArgsNotNull() bool {
	return !slices.ContainsFunc(c.Args, func(a Arg) bool { return !a.Type.NotNull })
}

var (
	functions []*Function
	byName    = map[string][]*Function{}
)

// register adds functions under a heading of the reference. Entries may share a name, as FLOOR of
// a number and FLOOR of a time do.
func register(category string, entries ...Function) {
	for _, f := range entries {
		f.Category = category
		functions = append(functions, &f)
		for _, name := range append([]string{f.Name}, f.Aliases...) {
			byName[name] = append(byName[name], &f)
		}
	}
}

// All returns every function. The result is read-only.
func All() []*Function { return functions }

// Names returns every name and alias, sorted.
func Names() []string { return slices.Sorted(maps.Keys(byName)) }

// Bind resolves a call. The result's Args give the types that the arguments must be cast to.
func Bind(env Env, name string, args []Arg) (*Call, error) {
	entries := byName[strings.ToUpper(name)]
	if entries == nil {
		if err := needsMissingType(name); err != nil {
			return nil, err
		}
		return nil, diag.Newf("unknown function %s", name).Suggest(name, Names())
	}
	var usage []string
	for _, f := range entries {
		for i := range f.Overloads {
			if c, err := f.Overloads[i].bind(env.withDefaults(), f.Name, args); !errors.Is(err, ErrNoMatch) {
				return c, err
			}
		}
		usage = append(usage, f.Syntax)
	}
	return nil, diag.Newf("%s does not take (%s)", strings.ToUpper(name), describe(args)).
		Hintf("write %s, with a CAST where a type differs", strings.Join(usage, " or "))
}

func (o *Overload) bind(env Env, name string, args []Arg) (*Call, error) {
	if len(args) < len(o.Params)-o.Optional || len(args) > len(o.Params) && !o.Variadic {
		return nil, ErrNoMatch
	}
	c := &Call{env, slices.Clone(args), Binding{Name: name, Result: o.Result, Nulls: o.Nulls, Volatile: o.Volatile, Kernel: o.Kernel}}
	for i, arg := range args {
		t, ok := o.Params[min(i, len(o.Params)-1)](arg)
		if !ok {
			return nil, ErrNoMatch
		}
		c.CastArg(i, t)
	}
	if o.Bind != nil {
		if err := o.Bind(c); err != nil {
			return nil, err
		}
	}
	if c.Nulls != Handled {
		c.Result.NotNull = c.Nulls == Propagated && c.ArgsNotNull()
	}
	return c, nil
}

func describe(args []Arg) string {
	const most = 8
	var parts []string
	for _, arg := range args[:min(len(args), most)] {
		if arg.Symbol != "" {
			parts = append(parts, arg.Symbol)
		} else {
			parts = append(parts, arg.Type.Nullable().String())
		}
	}
	if len(args) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(args)-most))
	}
	return strings.Join(parts, ", ")
}
