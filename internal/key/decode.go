package key

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// DecodeRow undoes AppendRow: it adds a row to columns, and returns the bytes after it.
func DecodeRow(src []byte, columns []*vec.Vector) []byte {
	for _, column := range columns {
		src = Decode(src, column)
	}
	return src
}

// Decode adds to v the value that was encoded in the zero Order, and returns the bytes after it.
func Decode(src []byte, v *vec.Vector) []byte {
	if src[0] != present {
		v.AppendNull()
		return src[1:]
	}
	src = src[1:]
	switch t := v.Type; {
	case t.Kind == types.Boolean || t.Kind == types.Null:
		vec.Append(v, src[0] != 0)
		return src[1:]
	case t.IsString() || t.IsBinary():
		for {
			zero := bytes.IndexByte(src, 0)
			if src[zero+1] == 0 {
				v.AppendBytes(src[:zero])
				return src[zero+2:]
			}
			v.Data, src = append(v.Data, src[:zero+1]...), src[zero+2:]
		}
	case t.IsCollection():
		for src[0] != 0 {
			src = DecodeRow(src[1:], v.Children)
		}
		v.EndCollection()
		return src[1:]
	case t.Kind == types.Row:
		defer v.EndRows(1)
		return DecodeRow(src, v.Children)
	}
	return decodeNumber(src, v)
}

func decodeNumber(src []byte, v *vec.Vector) []byte {
	bits := binary.BigEndian.Uint64(src)
	n := int64(bits ^ signBit)
	if v.Type.IsFloating() {
		if bits&signBit == 0 {
			n = int64(^bits)
		}
		if f := math.Float64frombits(uint64(n)); v.Type.Kind == types.Float {
			vec.Append(v, float32(f))
		} else {
			vec.Append(v, f)
		}
		return src[8:]
	}
	switch vec.Width(v.Type) {
	case 1:
		vec.Append(v, int8(n))
	case 2:
		vec.Append(v, int16(n))
	case 4:
		vec.Append(v, int32(n))
	case 8:
		vec.Append(v, n)
	default:
		vec.Append(v, decimal128.New(n, binary.BigEndian.Uint64(src[8:])))
		return src[16:]
	}
	return src[8:]
}
