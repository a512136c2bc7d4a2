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

// stride is the bytes that AppendASCII copies and checks at a time.
const stride = 16

// topBits holds, for each n, the top bits of the first n bytes of a stride.
var topBits = func() (masks [stride + 1][2]uint64) {
	for n := range stride {
		masks[n+1] = masks[n]
		masks[n+1][n/8] |= 0x80 << (n % 8 * 8)
	}
	return masks
}()

// AppendASCII is the usual case of AppendText, and reports whether it applied. It takes short ASCII
// in whole strides, so that no branch depends on the exact length. That needs spare capacity in
// both text and v; what is in that of text is read, but has no effect.
func AppendASCII(v *vec.Vector, text []byte) bool {
	n, at := len(text), len(v.Data)
	if n > 8*stride || min(cap(text), cap(v.Data)-at) < n+stride {
		return false
	}
	from, to := text[:n+stride], v.Data[at:at+n+stride]
	var top uint64
	i := 0
	for ; i < n-stride; i += stride {
		part := (*[stride]byte)(from[i : i+stride])
		*(*[stride]byte)(to[i : i+stride]) = *part
		top |= binary.LittleEndian.Uint64(part[:8]) | binary.LittleEndian.Uint64(part[8:])
	}
	part, mask := (*[stride]byte)(from[i:i+stride]), &topBits[n-i]
	low, high := binary.LittleEndian.Uint64(part[:8]), binary.LittleEndian.Uint64(part[8:])
	if top&0x8080808080808080|low&mask[0]|high&mask[1] != 0 {
		return false
	}
	last := (*[stride]byte)(to[i : i+stride])
	binary.LittleEndian.PutUint64(last[:8], low)
	binary.LittleEndian.PutUint64(last[8:], high)
	v.Data = v.Data[:at+n]
	v.EndBytes()
	return true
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
