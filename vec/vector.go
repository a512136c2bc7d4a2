// Package vec holds rows as columns, in buffers that are reused from batch to batch.
//
// The layout is Arrow's, except that booleans and NULL flags take a byte each. Nothing here is
// safe for concurrent change.
package vec

import (
	"slices"
	"unsafe"

	"github.com/frazil-dev/frazil/types"
)

// Fixed is the Go value of a fixed-width type; types.Kind says which kind has which.
type Fixed interface {
	bool | int8 | int16 | int32 | int64 | float32 | float64 | Int128
}

// A Vector is a column of values of one type. A NULL has a slot too, whose content means nothing
// but is safe to read.
type Vector struct {
	Type types.Type
	// Nulls flags the NULL rows. It may be shorter than the vector: rows past its end are not NULL.
	Nulls []bool
	// Data holds fixed-width values back to back (see Values), or the bytes of all strings.
	Data []byte
	// Offsets has Len()+1 entries, from 0, for strings (into Data) and collections (into Children).
	Offsets []int32
	// Children holds one vector for each of Type.Fields. Those of a ROW are as long as the vector.
	Children []*Vector

	n     int
	width int
}

// New returns an empty vector.
func New(t types.Type) *Vector {
	v := &Vector{Type: t, width: Width(t)}
	if v.width == 0 && t.Kind != types.Row {
		v.Offsets = []int32{0}
	}
	for _, f := range t.Fields {
		v.Children = append(v.Children, New(f.Type))
	}
	return v
}

// Width returns the bytes that one value of t takes, or 0 if t is a string, binary or nested type.
func Width(t types.Type) int {
	switch t.Kind {
	case types.Null, types.Boolean, types.TinyInt:
		return 1
	case types.SmallInt:
		return 2
	case types.Int, types.Float, types.Date, types.IntervalYearMonth:
		return 4
	case types.BigInt, types.Double, types.Time, types.IntervalDayTime:
		return 8
	case types.Decimal, types.Timestamp, types.TimestampLTZ:
		if t.IsLongDecimal() || t.IsLongTimestamp() {
			return 16
		}
		return 8
	default:
		return 0
	}
}

// Len returns the number of rows.
func (v *Vector) Len() int { return v.n }

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return i < len(v.Nulls) && v.Nulls[i] }

// SetNull makes row i NULL.
func (v *Vector) SetNull(i int) {
	if i >= len(v.Nulls) {
		v.Nulls = extend(v.Nulls, i+1-len(v.Nulls))
	}
	v.Nulls[i] = true
}

// Values returns the values of a fixed-width vector, in place. T must be the type's Go value.
func Values[T Fixed](v *Vector) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Data))), len(v.Data)/int(unsafe.Sizeof(zero)))
}

// Append adds a value to a fixed-width vector.
func Append[T Fixed](v *Vector, value T) {
	v.Data = append(v.Data, unsafe.Slice((*byte)(unsafe.Pointer(&value)), unsafe.Sizeof(value))...)
	v.n++
}

// Extend adds n rows to a fixed-width vector, and returns their slots for the caller to fill.
func Extend[T Fixed](v *Vector, n int) []T {
	v.Data = slices.Grow(v.Data, n*v.width)[:len(v.Data)+n*v.width]
	v.n += n
	return Values[T](v)[v.n-n:]
}

// Bytes returns row i of a string or binary vector, in place.
func (v *Vector) Bytes(i int) []byte { return v.Data[v.Offsets[i]:v.Offsets[i+1]:v.Offsets[i+1]] }

// AppendBytes adds a row to a string or binary vector.
func (v *Vector) AppendBytes(value []byte) {
	v.Data = append(v.Data, value...)
	v.EndBytes()
}

// AppendString is AppendBytes for a Go string.
func (v *Vector) AppendString(value string) {
	v.Data = append(v.Data, value...)
	v.EndBytes()
}

// EndBytes adds, as one row, the bytes that the caller has appended to Data since the last row.
func (v *Vector) EndBytes() {
	v.Offsets = append(v.Offsets, int32(len(v.Data)))
	v.n++
}

// Span returns the rows of Children that row i of a collection holds.
func (v *Vector) Span(i int) (from, to int) { return int(v.Offsets[i]), int(v.Offsets[i+1]) }

// EndCollection adds, as one row, the elements appended to Children since the last row.
func (v *Vector) EndCollection() {
	v.Offsets = append(v.Offsets, int32(v.Children[0].n))
	v.n++
}

// EndRows adds n rows to a ROW vector, whose Children the caller has made that much longer.
func (v *Vector) EndRows(n int) { v.n += n }

// AppendNull adds a NULL row.
func (v *Vector) AppendNull() {
	switch {
	case v.width > 0:
		v.Data = extend(v.Data, v.width)
	case v.Offsets != nil:
		v.Offsets = append(v.Offsets, v.Offsets[v.n])
	default:
		for _, child := range v.Children {
			child.AppendNull()
		}
	}
	v.SetNull(v.n)
	v.n++
}

// Reset empties the vector and keeps its buffers.
func (v *Vector) Reset() { v.Truncate(0) }

// Truncate keeps the first n rows. It also drops a row that was begun and not ended.
func (v *Vector) Truncate(n int) {
	v.n = n
	v.Nulls = v.Nulls[:min(n, len(v.Nulls))]
	if v.Offsets != nil {
		v.Offsets = v.Offsets[:n+1]
		n = int(v.Offsets[n])
	}
	if v.Type.Kind < types.Array {
		v.Data = v.Data[:n*max(v.width, 1)]
	}
	for _, child := range v.Children {
		child.Truncate(n)
	}
}

// Size returns the bytes that the rows take.
func (v *Vector) Size() int {
	size := len(v.Nulls) + len(v.Data) + 4*len(v.Offsets)
	for _, child := range v.Children {
		size += child.Size()
	}
	return size
}

// extend appends n zero values to s.
func extend[T any](s []T, n int) []T { return append(s, make([]T, n)...) }
