package fn

import (
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// An elementSet holds rows of vectors of one type, and treats NULL as a value like any other.
type elementSet struct {
	compare Compare
	members []setMember
	slots   []int32 // a hash table of 1 + the index of a member; empty for a small set
}

type setMember struct {
	vector *vec.Vector
	row    int
}

// smallSet is the size up to which a search of every member beats hashing.
const smallSet = 8

// reset empties the set, and makes room for n members.
func (s *elementSet) reset(n int) {
	s.members, s.slots = s.members[:0], s.slots[:0]
	if n > smallSet {
		size := 2 << bits.Len(uint(n))
		s.slots = slices.Grow(s.slots, size)[:size]
		clear(s.slots)
	}
}

// find returns the index of the member that equals a row, or else -1 and the slot for that row.
func (s *elementSet) find(v *vec.Vector, row int) (index, slot int) {
	if len(s.slots) == 0 {
		return slices.IndexFunc(s.members, func(m setMember) bool { return s.compare(m.vector, m.row, v, row) == 0 }), 0
	}
	mask := len(s.slots) - 1
	for slot = int(hashOf(v, row)) & mask; s.slots[slot] != 0; slot = (slot + 1) & mask {
		if m := s.members[s.slots[slot]-1]; s.compare(m.vector, m.row, v, row) == 0 {
			break
		}
	}
	return int(s.slots[slot]) - 1, slot
}

// add makes a row a member, and reports whether it is a new one.
func (s *elementSet) add(v *vec.Vector, row int) bool {
	if equalsNothing(v, row) {
		return true
	}
	index, slot := s.find(v, row)
	if index >= 0 {
		return false
	}
	if s.members = append(s.members, setMember{v, row}); len(s.slots) > 0 {
		s.slots[slot] = int32(len(s.members))
	}
	return true
}

// equalsNothing reports whether = denies that a row equals itself: NaN, or an array with a NULL.
func equalsNothing(v *vec.Vector, row int) bool {
	switch {
	case v.IsNull(row):
	case v.Type.IsFloating():
		return math.IsNaN(widenedAt(v, row))
	case v.Type.Kind == types.Array:
		for i, end := v.Span(row); i < end; i++ {
			if v.Children[0].IsNull(i) || equalsNothing(v.Children[0], i) {
				return true
			}
		}
	}
	return false
}

func widenedAt(v *vec.Vector, row int) float64 {
	if v.Type.Kind == types.Float {
		return float64(vec.Values[float32](v)[row])
	}
	return vec.Values[float64](v)[row]
}

var hashSeed = maphash.MakeSeed()

// hashOf is the same for rows that Comparer finds equal.
func hashOf(v *vec.Vector, row int) (hash uint64) {
	mix := func(a, b uint64) uint64 { return maphash.Comparable(hashSeed, [2]uint64{a, b}) }
	switch t := &v.Type; {
	case v.IsNull(row):
	case t.Kind == types.Row:
		for _, field := range v.Children {
			hash = mix(hash, hashOf(field, row))
		}
	case t.Kind == types.Array:
		for i, end := v.Span(row); i < end; i++ {
			hash = mix(hash, hashOf(v.Children[0], i))
		}
	case t.IsCollection():
		for i, end := v.Span(row); i < end; i++ {
			hash += mix(hashOf(v.Children[0], i), hashOf(v.Children[1], i))
		}
	case t.IsFloating():
		if x := widenedAt(v, row); !math.IsNaN(x) {
			return maphash.Comparable(hashSeed, x)
		}
	case v.Offsets != nil:
		return maphash.Bytes(hashSeed, v.Bytes(row))
	default:
		width := vec.Width(*t)
		return maphash.Bytes(hashSeed, v.Data[row*width:][:width])
	}
	return hash
}
