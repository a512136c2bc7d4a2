package rowwise

import (
	"encoding/binary"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// AppendText adds text to a string vector, and reports whether it could. With repair, it replaces
// what is not UTF-8 with U+FFFD, as Java does.
func AppendText(v *vec.Vector, text []byte, repair bool) bool {
	if AppendASCII(v, text) {
		return true
	}
	if !utf8.Valid(text) {
		if !repair {
			return false
		}
		text, _ = unicode.UTF8.NewDecoder().Bytes(text) // It replaces, and never fails.
	}
	v.AppendBytes(text)
	return true
}

// stride is the most bytes that AppendASCII moves at a time.
const stride = 16

// AppendASCII is the usual case of AppendText: short ASCII, for which v has room. It reports whether
// it applied. It checks as it copies, in moves that overlap, so that few branches depend on the length.
func AppendASCII(v *vec.Vector, text []byte) bool {
	n, at, rows := len(text), len(v.Data), len(v.Offsets)
	if n > 8*stride || n > cap(v.Data)-at || rows == cap(v.Offsets) {
		return false
	}
	to := v.Data[at : at+n]
	var all uint64
	switch {
	case n >= stride:
		all = moveStride(to, text, 0) | moveStride(to, text, n-stride)
		for i := stride; i < n-stride; i += stride {
			all |= moveStride(to, text, i)
		}
	case n >= 4:
		inner := n >> 3 << 2
		all = uint64(moveFour(to, text, 0) | moveFour(to, text, inner) | moveFour(to, text, n-4-inner) | moveFour(to, text, n-4))
	case n > 0:
		to[0], to[n>>1], to[n-1] = text[0], text[n>>1], text[n-1]
		all = uint64(text[0] | text[n>>1] | text[n-1])
	}
	if all&0x8080808080808080 != 0 {
		return false
	}
	v.Data = v.Data[:at+n]
	v.EndBytes()
	return true
}

// moveStride copies the stride at an offset, and returns the OR of its halves.
func moveStride(to, from []byte, offset int) uint64 {
	part := (*[stride]byte)(from[offset : offset+stride])
	*(*[stride]byte)(to[offset : offset+stride]) = *part
	return binary.LittleEndian.Uint64(part[:8]) | binary.LittleEndian.Uint64(part[8:])
}

// moveFour copies the four bytes at an offset, and returns them.
func moveFour(to, from []byte, offset int) uint32 {
	part := binary.LittleEndian.Uint32(from[offset : offset+4])
	binary.LittleEndian.PutUint32(to[offset:offset+4], part)
	return part
}

// AppendInteger adds the low bits of n to an integer vector, and reports whether that is all of n.
func AppendInteger(v *vec.Vector, n int64) bool {
	switch v.Type.Kind {
	case types.TinyInt:
		vec.Append(v, int8(n))
		return int64(int8(n)) == n
	case types.SmallInt:
		vec.Append(v, int16(n))
		return int64(int16(n)) == n
	case types.BigInt:
		vec.Append(v, n)
		return true
	default:
		vec.Append(v, int32(n))
		return int64(int32(n)) == n
	}
}

// IntegerAt returns a row of an integer or date vector.
func IntegerAt(v *vec.Vector, row int) int64 {
	switch v.Type.Kind {
	case types.TinyInt:
		return int64(vec.Values[int8](v)[row])
	case types.SmallInt:
		return int64(vec.Values[int16](v)[row])
	case types.BigInt:
		return vec.Values[int64](v)[row]
	default:
		return int64(vec.Values[int32](v)[row])
	}
}

// Maps ends the rows of map vectors. Its zero value is ready to use.
type Maps struct{ repeats Repeats }

// End adds, as one row, the entries appended since the last row. A key that is repeated keeps its
// first place and its last value.
func (m *Maps) End(v *vec.Vector) {
	keys, from := v.Children[0], int(v.Offsets[v.Len()])
	if kept := m.repeats.LastOfEach(keys.Len()-from, func(n int) []byte { return keyAt(keys, from+n) }); kept != nil {
		for _, child := range v.Children {
			entries := vec.New(child.Type)
			for _, n := range kept {
				entries.AppendRange(child, from+n, from+n+1)
			}
			child.Truncate(from)
			child.AppendRange(entries, 0, len(kept))
		}
	}
	v.EndCollection()
}

func keyAt(keys *vec.Vector, row int) []byte {
	if keys.Offsets != nil {
		return keys.Bytes(row)
	}
	width := len(keys.Data) / keys.Len()
	return keys.Data[row*width:][:width]
}
