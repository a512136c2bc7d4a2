package rowwise

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// AppendText adds text to a string vector, and reports whether it could. With repair, it replaces
// what is not UTF-8 with U+FFFD, as Java does.
func AppendText(v *vec.Vector, text []byte, repair bool) bool {
	if !utf8.Valid(text) {
		if !repair {
			return false
		}
		text, _ = unicode.UTF8.NewDecoder().Bytes(text) // It replaces, and never fails.
	}
	v.AppendBytes(text)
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
