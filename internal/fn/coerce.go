package fn

import (
	"slices"

	"github.com/frazil-dev/frazil/types"
)

// CommonType returns the type that holds the values of both a and b, as for the branches of CASE
// or the sides of UNION. It is nullable if either is.
func CommonType(a, b types.Type) (types.Type, bool) {
	t, ok := commonType(a, b)
	return t.WithNotNull(a.NotNull && b.NotNull), ok
}

func commonType(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == types.Null:
		return b, true
	case a.IsNumeric() && b.IsNumeric():
		return commonNumber(a, b), true
	case a.IsString() && b.IsString(), a.IsBinary() && b.IsBinary():
		if a.Precision != b.Precision && isPadded(b) {
			b.Kind++ // the varying kind
		}
		return types.Sized(b.Kind, max(a.Precision, b.Precision)), true
	case (a.Kind == types.Date || a.IsTimestamp()) && b.IsTimestamp():
		return types.Sized(b.Kind, max(a.Precision, b.Precision)), true
	case a.Kind != b.Kind || len(a.Fields) != len(b.Fields):
		return a, false
	}
	a.Precision, a.Fields = max(a.Precision, b.Precision), slices.Clone(a.Fields)
	for i := range a.Fields {
		var ok bool
		if a.Fields[i].Type, ok = CommonType(a.Fields[i].Type, b.Fields[i].Type); !ok {
			return a, false
		}
	}
	return a, true
}

func isPadded(t types.Type) bool { return t.Kind == types.Char || t.Kind == types.Binary }

// commonNumber needs a.Kind <= b.Kind. Past 38 digits it gives up scale.
func commonNumber(a, b types.Type) types.Type {
	switch {
	case b.Kind != types.Decimal:
		return b
	case a.IsFloating():
		return doubleType
	}
	a = AsDecimal(a)
	whole := max(a.Precision-a.Scale, b.Precision-b.Scale)
	scale := min(max(a.Scale, b.Scale), types.MaxDecimalPrecision-whole)
	return types.DecimalOf(whole+scale, scale)
}

// AsDecimal returns the DECIMAL type that holds an integer type, and any other type as it is.
func AsDecimal(t types.Type) types.Type {
	if !t.IsInteger() {
		return t
	}
	return types.DecimalOf([...]int{3, 5, 10, 19}[t.Kind-types.TinyInt], 0).WithNotNull(t.NotNull)
}

// CanAssign reports whether Flink casts from one type to another unasked, as INSERT does.
// Nullability plays no part.
func CanAssign(from, to types.Type) bool {
	switch {
	case from.Kind == types.Null:
		return true
	case to.Kind >= types.Array:
		return fieldsMatch(from, to, CanAssign)
	case to.IsInteger():
		return from.IsInteger() && from.Kind <= to.Kind
	case to.IsNumeric():
		return from.IsNumeric() && (to.Kind != types.Float || from.Kind != types.Double)
	case to.Kind == types.Date, to.Kind == types.Time:
		return from.Kind == to.Kind || from.Kind == types.Timestamp
	}
	return from.Kind == to.Kind || from.IsString() && to.IsString() ||
		from.IsBinary() && to.IsBinary() || from.IsTimestamp() && to.IsTimestamp()
}

// CanCast reports whether CAST goes from one type to another.
func CanCast(from, to types.Type) bool {
	switch {
	case from.Kind == types.Null, to.IsString():
		return true
	case to.Kind >= types.Array:
		return fieldsMatch(from, to, CanCast)
	case from.IsString():
		return to.Kind != types.Null && !to.IsInterval()
	case to.IsNumeric():
		return from.IsNumeric() || from.Kind == types.Boolean
	case to.Kind == types.Boolean:
		return from.Kind == types.Boolean || from.IsNumeric()
	case to.IsTimestamp():
		return from.IsTimestamp() || from.Kind == types.Date || from.Kind == types.Time
	case to.Kind == types.Date, to.Kind == types.Time:
		return from.Kind == to.Kind || from.IsTimestamp()
	case to.IsInterval():
		return from.Kind == to.Kind
	}
	return from.IsBinary() && to.IsBinary()
}

func fieldsMatch(from, to types.Type, match func(from, to types.Type) bool) bool {
	return from.Kind == to.Kind &&
		slices.EqualFunc(from.Fields, to.Fields, func(a, b types.Field) bool { return match(a.Type, b.Type) })
}
