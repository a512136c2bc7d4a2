// Package aggregate holds the aggregate functions: their result types, and their accumulators.
package aggregate

import (
	"fmt"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A Call is one use of an aggregate function.
type Call struct {
	Name string
	// Argument is the type of the values. COUNT(*) has none.
	Argument types.Type
	// Separator is LISTAGG's.
	Separator string
	// Strict makes it an error when a sum leaves its type's range.
	Strict bool
}

// An Accumulator keeps the state of one call for many groups, each in a slot of a state.Index.
type Accumulator interface {
	// Update applies row rows[i] of values to the group in slots[i], in order. A row whose kind
	// retracts takes its value away. values is nil for COUNT(*).
	Update(slots, rows []int32, values *vec.Vector, kinds []vec.RowKind)
	// Result adds a group's result to out.
	Result(slot int32, out *vec.Vector) error
	// Clear makes a slot as if no row had come.
	Clear(slot int32)
}

// A Function is an entry of Functions.
type Function struct {
	// Type returns the result type for an argument type, or false if it does not take that type.
	Type func(argument types.Type) (types.Type, bool)
	// New returns an accumulator. Unless retractions is set, it never gets a row that retracts.
	New func(call Call, retractions bool) Accumulator
	// NeverNull is set if a group with no values has a result, and SeesNulls if NULL is a value.
	NeverNull, SeesNulls bool
}

// Functions holds the aggregate functions by name.
var Functions = map[string]Function{
	"COUNT":       {Type: always(types.Of(types.BigInt)), New: newCount, NeverNull: true},
	"SUM":         {Type: numeric(0), New: newSum(false)},
	"AVG":         {Type: numeric(6), New: newSum(true)},
	"MIN":         {Type: sameIfAtomic, New: newChoice(func(order int) bool { return order < 0 })},
	"MAX":         {Type: sameIfAtomic, New: newChoice(func(order int) bool { return order > 0 })},
	"FIRST_VALUE": {Type: same, New: newChoice(func(int) bool { return false })},
	"LAST_VALUE":  {Type: same, New: newChoice(func(int) bool { return true })},
	"LISTAGG":     {Type: func(t types.Type) (types.Type, bool) { return types.Of(types.VarChar), t.IsString() }, New: newBags(joinTexts)},
	"ARRAY_AGG":   {Type: func(t types.Type) (types.Type, bool) { return types.ArrayOf(t), true }, New: newBags(makeArray), SeesNulls: true},
	"COLLECT":     {Type: func(t types.Type) (types.Type, bool) { return types.MultisetOf(t), true }, New: newBags(makeMultiset), NeverNull: true},
}

func always(result types.Type) func(types.Type) (types.Type, bool) {
	return func(types.Type) (types.Type, bool) { return result, true }
}

func same(t types.Type) (types.Type, bool) { return t, true }

func sameIfAtomic(t types.Type) (types.Type, bool) { return t, t.Fields == nil && t.Kind != types.Null }

func numeric(leastScale int) func(types.Type) (types.Type, bool) {
	return func(t types.Type) (types.Type, bool) {
		if t.Kind == types.Decimal {
			return types.DecimalOf(types.MaxDecimalPrecision, max(t.Scale, leastScale)), true
		}
		return t, t.IsNumeric()
	}
}

// sign returns what a row adds to a count.
func sign(kinds []vec.RowKind, row int32) int64 {
	if len(kinds) > 0 && kinds[row].Retracts() {
		return -1
	}
	return 1
}

func errOverflow(call Call, out *vec.Vector) error {
	return fmt.Errorf("%s is outside the range of %s; CAST its argument to a wider type", call.Name, out.Type.Nullable())
}
