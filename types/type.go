// Package types describes Flink SQL's data types.
package types

import (
	"math"
	"slices"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. Each comment gives the Go value that a column of that kind holds.
const (
	Null              Kind = iota // the type of a bare NULL; one unused byte
	Boolean                       // bool
	TinyInt                       // int8
	SmallInt                      // int16
	Int                           // int32
	BigInt                        // int64
	Float                         // float32
	Double                        // float64
	Decimal                       // unscaled int64 up to 18 digits, vec.Int128 above
	Char                          // UTF-8 bytes
	VarChar                       // UTF-8 bytes
	Binary                        // bytes
	VarBinary                     // bytes
	Date                          // int32 days since 1970
	Time                          // int64 microseconds since midnight
	Timestamp                     // int64 microseconds since 1970 on a wall clock, but see IsLongTimestamp
	TimestampLTZ                  // int64 microseconds since 1970 UTC, but see IsLongTimestamp
	IntervalYearMonth             // int32 months
	IntervalDayTime               // int64 milliseconds
	Array                         // Fields holds the element
	Map                           // Fields holds the key and the value
	Multiset                      // Fields holds the element and its INT count
	Row                           // Fields holds the fields
)

const (
	// MaxLength is the length of STRING and BYTES.
	MaxLength = math.MaxInt32
	// MaxDecimalPrecision is the most digits that a DECIMAL has.
	MaxDecimalPrecision = 38
	// MaxShortDecimalPrecision is the most digits of a DECIMAL that is held as an int64.
	MaxShortDecimalPrecision = 18
	// MaxShortTimestampPrecision is the most fractional digits of a timestamp that is held as an int64.
	MaxShortTimestampPrecision = 6
)

// A Type is a SQL data type. It is a value: its Fields are shared and never changed.
type Type struct {
	Kind    Kind
	NotNull bool
	// Precision is the digits of a decimal, the fractional digits of a time, timestamp or
	// day-time interval, or the length of a string or binary type.
	Precision int
	Scale     int
	Fields    []Field
}

// A Field is a column, or a part of a nested type.
type Field struct {
	Name    string
	Type    Type
	Comment string
}

// Of returns the nullable type of a kind with the parameters that SQL gives it by default,
// except that VARCHAR and VARBINARY have no length limit.
func Of(kind Kind) Type {
	t := Type{Kind: kind}
	switch kind {
	case Decimal:
		t.Precision = 10
	case Char, Binary:
		t.Precision = 1
	case VarChar, VarBinary:
		t.Precision = MaxLength
	case Timestamp, TimestampLTZ:
		t.Precision = 6
	case IntervalDayTime:
		t.Precision = 3
	default:
	}
	return t
}

// Sized returns a nullable type that has a length or a count of fractional digits.
func Sized(kind Kind, precision int) Type { return Type{Kind: kind, Precision: precision} }

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: precision, Scale: scale}
}

// ArrayOf returns ARRAY<element>.
func ArrayOf(element Type) Type {
	return Type{Kind: Array, Fields: []Field{{Name: "element", Type: element}}}
}

// MapOf returns MAP<key, value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{Name: "key", Type: key}, {Name: "value", Type: value}}}
}

// MultisetOf returns MULTISET<element>, which is held as a map from element to count.
func MultisetOf(element Type) Type {
	t := MapOf(element, Of(Int).Required())
	t.Kind = Multiset
	return t
}

// RowOf returns ROW<fields>. It also describes the columns of a table or a result.
func RowOf(fields ...Field) Type { return Type{Kind: Row, Fields: fields} }

// Required returns t as NOT NULL.
func (t Type) Required() Type { return t.WithNotNull(true) }

// Nullable returns t without NOT NULL.
func (t Type) Nullable() Type { return t.WithNotNull(false) }

// WithNotNull returns t with the given nullability.
func (t Type) WithNotNull(notNull bool) Type {
	t.NotNull = notNull
	return t
}

// Element returns the element type of an array or multiset, or the key type of a map.
func (t Type) Element() Type { return t.Fields[0].Type }

// Value returns the value type of a map.
func (t Type) Value() Type { return t.Fields[1].Type }

// FieldIndex returns the index of the field with exactly this name, or -1.
func (t Type) FieldIndex(name string) int {
	return slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == name })
}

// FieldNames returns the names of the fields, in order.
func (t Type) FieldNames() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

// Equal reports whether two types are the same, comments aside.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.NotNull == other.NotNull &&
		t.Precision == other.Precision && t.Scale == other.Scale &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool {
			return a.Name == b.Name && a.Type.Equal(b.Type)
		})
}

// IsInteger reports whether t is TINYINT, SMALLINT, INT or BIGINT.
func (t Type) IsInteger() bool { return t.Kind >= TinyInt && t.Kind <= BigInt }

// IsFloating reports whether t is FLOAT or DOUBLE.
func (t Type) IsFloating() bool { return t.Kind == Float || t.Kind == Double }

// IsNumeric reports whether t is an integer, floating or decimal type.
func (t Type) IsNumeric() bool { return t.Kind >= TinyInt && t.Kind <= Decimal }

// IsLongDecimal reports whether t is a decimal that is held in 128 bits.
func (t Type) IsLongDecimal() bool {
	return t.Kind == Decimal && t.Precision > MaxShortDecimalPrecision
}

// IsString reports whether t is CHAR or VARCHAR.
func (t Type) IsString() bool { return t.Kind == Char || t.Kind == VarChar }

// IsBinary reports whether t is BINARY or VARBINARY.
func (t Type) IsBinary() bool { return t.Kind == Binary || t.Kind == VarBinary }

// IsTimestamp reports whether t is TIMESTAMP or TIMESTAMP_LTZ.
func (t Type) IsTimestamp() bool { return t.Kind == Timestamp || t.Kind == TimestampLTZ }

// IsInterval reports whether t is one of the two interval kinds.
func (t Type) IsInterval() bool { return t.Kind == IntervalYearMonth || t.Kind == IntervalDayTime }

// IsCollection reports whether t is ARRAY, MAP or MULTISET.
func (t Type) IsCollection() bool { return t.Kind >= Array && t.Kind <= Multiset }

// IsLongTimestamp reports whether t is a timestamp of precision 7 to 9. That is held as a
// vec.Int128, with seconds since 1970 in the high word and nanoseconds in the low one.
func (t Type) IsLongTimestamp() bool {
	return t.IsTimestamp() && t.Precision > MaxShortTimestampPrecision
}
