package parquet

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// padding is the spare capacity after PLAIN strings, which lets a short one be moved or loaded as
// whole words.
const padding = 32

// appendPlain appends some rows of a vector in PLAIN encoding, except that a boolean takes a byte.
func (l *leaf) appendPlain(dst []byte, v *vec.Vector, rows []int32) ([]byte, error) {
	switch {
	case l.Type.IsLongTimestamp():
		return l.appendLongTimestamps(dst, v, rows)
	case l.rescaled():
		return l.appendRescaled(dst, v, rows)
	case l.width == 0:
		return appendStrings(dst, v, rows), nil
	case l.Type.Kind == types.Binary:
		for _, row := range rows {
			value := v.Bytes(int(row))
			if len(value) != l.width {
				return dst, fmt.Errorf("column %s holds exactly %d bytes, but a value has %d", strings.Join(l.path, "."), l.width, len(value))
			}
			dst = append(dst, value...)
		}
		return dst, nil
	case l.Type.IsLongDecimal():
		values := vec.Values[vec.Int128](v)
		var bigEndian [16]byte
		for _, row := range rows {
			binary.BigEndian.PutUint64(bigEndian[:], uint64(values[row].HighBits()))
			binary.BigEndian.PutUint64(bigEndian[8:], values[row].LowBits())
			dst = append(dst, bigEndian[16-l.width:]...)
		}
		return dst, nil
	}
	width := vec.Width(l.Type)
	if width == l.width && isRange(rows) {
		return append(dst, v.Data[int(rows[0])*width:][:len(rows)*width]...), nil
	}
	dst, added := extend(dst, len(rows)*l.width)
	switch {
	case l.width == 1:
		gather[int8, int8](added, v, rows)
	case l.width == 8:
		gather[int64, int64](added, v, rows)
	case width == 1:
		gather[int32, int8](added, v, rows)
	case width == 2:
		gather[int32, int16](added, v, rows)
	case width == 4:
		gather[int32, int32](added, v, rows)
	default:
		gather[int32, int64](added, v, rows)
	}
	return dst, nil
}

type integer interface{ int8 | int16 | int32 | int64 }

func gather[To, From integer](dst []byte, v *vec.Vector, rows []int32) {
	to, from := unsafecast.Slice[To](dst)[:len(rows)], vec.Values[From](v)
	for i, row := range rows {
		to[i] = To(from[row])
	}
}

func appendStrings(dst []byte, v *vec.Vector, rows []int32) []byte {
	offsets, data := v.Offsets, v.Data
	size := int(offsets[rows[len(rows)-1]+1] - offsets[rows[0]])
	if !isRange(rows) {
		size = 0
		for _, row := range rows {
			size += int(offsets[row+1] - offsets[row])
		}
	}
	at := len(dst)
	dst = slices.Grow(dst, size+4*len(rows)+padding)
	dst = dst[:cap(dst)]
	for _, row := range rows {
		from, length := int(offsets[row]), int(offsets[row+1]-offsets[row])
		out := (*[4 + padding]byte)(dst[at:])
		binary.LittleEndian.PutUint32(out[:], uint32(length))
		if length <= padding && from+padding <= len(data) {
			in := (*[padding]byte)(data[from:])
			low, high := [16]byte(in[:]), [16]byte(in[16:])
			*(*[16]byte)(out[4:]), *(*[16]byte)(out[20:]) = low, high
		} else {
			copy(dst[at+4:], data[from:from+length])
		}
		at += 4 + length
	}
	return dst[:at]
}

// appendPackedFlags appends bytes that are 0 or 1 as bits.
func appendPackedFlags(dst, flags []byte) []byte {
	for ; len(flags) >= 8; flags = flags[8:] {
		dst = append(dst, packFlags(binary.LittleEndian.Uint64(flags)))
	}
	if len(flags) > 0 {
		var last [8]byte
		copy(last[:], flags)
		dst = append(dst, packFlags(binary.LittleEndian.Uint64(last[:])))
	}
	return dst
}
