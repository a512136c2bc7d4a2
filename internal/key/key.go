// Package key encodes values as bytes that compare as the values do.
//
// No encoding is a prefix of another of the same type, so the columns of a key are just appended.
package key

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Order says how one column sorts. The zero Order is ascending, with NULL first.
type Order struct{ Descending, NullsLast bool }

const (
	nullFirst, present, nullLast = 0, 1, 2
	signBit                      = 1 << 63
)

// Append adds the encoding of one row of v to dst.
func Append(dst []byte, v *vec.Vector, row int, order Order) []byte {
	if v.IsNull(row) {
		if order.NullsLast {
			return append(dst, nullLast)
		}
		return append(dst, nullFirst)
	}
	start := len(dst) + 1
	dst = appendValue(append(dst, present), v, row)
	if order.Descending {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func appendValue(dst []byte, v *vec.Vector, row int) []byte {
	switch t := v.Type; {
	case t.Kind == types.Boolean || t.Kind == types.Null:
		return append(dst, v.Data[row])
	case t.Kind == types.Float:
		return appendFloat(dst, float64(vec.Values[float32](v)[row]))
	case t.Kind == types.Double:
		return appendFloat(dst, vec.Values[float64](v)[row])
	case vec.Width(t) == 16:
		n := vec.Values[vec.Int128](v)[row]
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(n.HighBits())^signBit), n.LowBits())
	case t.IsString() || t.IsBinary():
		// A zero byte is followed by 0xff, and two zeros are the end.
		data := v.Bytes(row)
		for zero := bytes.IndexByte(data, 0); zero >= 0; zero = bytes.IndexByte(data, 0) {
			dst, data = append(append(dst, data[:zero+1]...), 0xff), data[zero+1:]
		}
		return append(append(dst, data...), 0, 0)
	case t.IsCollection():
		from, to := v.Span(row)
		for i := from; i < to; i++ {
			dst = AppendRow(append(dst, 1), v.Children, i)
		}
		return append(dst, 0)
	case t.Kind == types.Row:
		return AppendRow(dst, v.Children, row)
	default:
		return binary.BigEndian.AppendUint64(dst, uint64(value.IntAt(v, row))^signBit)
	}
}

// AppendRow adds the encoding of one row of some columns, in the zero Order.
func AppendRow(dst []byte, columns []*vec.Vector, row int) []byte {
	for _, column := range columns {
		dst = Append(dst, column, row, Order{})
	}
	return dst
}

// appendFloat orders as Java does: -0.0 below 0.0, and NaN above all.
func appendFloat(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	bits := math.Float64bits(f)
	if bits&signBit != 0 {
		return binary.BigEndian.AppendUint64(dst, ^bits)
	}
	return binary.BigEndian.AppendUint64(dst, bits|signBit)
}

// Nulls returns the encoding of a row of NULLs, in the zero Order.
func Nulls(columns int) []byte { return bytes.Repeat([]byte{nullFirst}, columns) }
