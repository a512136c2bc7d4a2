package rowwise

import (
	"bytes"
	"hash/maphash"
	"math/bits"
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
type Maps struct {
	// table holds one more than an entry's place in kept, by the hash of its key.
	table, kept []int32
}

var keySeed = maphash.MakeSeed()

// End adds, as one row, the entries appended since the last row. A key that is repeated keeps its
// first place and its last value.
func (m *Maps) End(v *vec.Vector) {
	keys := v.Children[0]
	from, to := int(v.Offsets[v.Len()]), keys.Len()
	if to-from > 1 && m.keepLast(keys, from, to) < to-from {
		for _, child := range v.Children {
			entries := vec.New(child.Type)
			entries.AppendRows(child, m.kept)
			child.Truncate(from)
			child.AppendRange(entries, 0, len(m.kept))
		}
	}
	v.EndCollection()
}

// keepLast lists in kept the last entry of each key, and counts them.
func (m *Maps) keepLast(keys *vec.Vector, from, to int) int {
	mask := 2<<bits.Len(uint(to-from)) - 1
	m.table, m.kept = append(m.table[:0], make([]int32, mask+1)...), m.kept[:0]
	for entry := from; entry < to; entry++ {
		key := keyAt(keys, entry)
		slot := int(maphash.Bytes(keySeed, key)) & mask
		for m.table[slot] != 0 && !bytes.Equal(key, keyAt(keys, int(m.kept[m.table[slot]-1]))) {
			slot = (slot + 1) & mask
		}
		if m.table[slot] == 0 {
			m.kept = append(m.kept, 0)
			m.table[slot] = int32(len(m.kept))
		}
		m.kept[m.table[slot]-1] = int32(entry)
	}
	return len(m.kept)
}

func keyAt(keys *vec.Vector, row int) []byte {
	if keys.Offsets != nil {
		return keys.Bytes(row)
	}
	width := len(keys.Data) / keys.Len()
	return keys.Data[row*width:][:width]
}
