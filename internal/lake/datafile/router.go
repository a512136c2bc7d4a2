package datafile

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/frazil-dev/frazil/vec"
)

// A router numbers the partitions of one worker's rows, in the order of their coming. It takes the
// partition fields in turn, each splitting the groups that those before it have made.
type router struct {
	levels []level
	codes  []int64
	groups []int32
	nulls  []bool
}

type level struct {
	*transformer
	keys  []groupKey
	index []int32 // open-addressed: group numbers plus one
}

type groupKey struct {
	code   int64
	parent int32
	null   bool
}

var groupSeed = rand.Uint64()

func (k groupKey) hash() uint64 {
	high, low := bits.Mul64(uint64(k.code)^groupSeed, 0x9E3779B97F4A7C15+2*uint64(k.parent))
	return (high ^ low) * 0x9E3779B97F4A7C15 >> 32
}

// route returns the partition number of each row. The result is good until the next call.
func (r *router) route(columns []*vec.Vector, rows []int32) []int32 {
	r.groups, r.codes, r.nulls = resize(r.groups, len(rows)), resize(r.codes, len(rows)), resize(r.nulls, len(rows))
	groups, codes, nulls := r.groups, r.codes, r.nulls
	clear(groups)
	for i := range r.levels {
		l := &r.levels[i]
		l.evaluate(codes, nulls, columns, rows)
		last, group := groupKey{parent: -1}, int32(0)
		for i, parent := range groups {
			if key := (groupKey{code: codes[i], parent: parent, null: nulls[i]}); key != last {
				last, group = key, l.find(key)
			}
			groups[i] = group
		}
	}
	return groups
}

func (l *level) evaluate(codes []int64, nulls []bool, columns []*vec.Vector, rows []int32) {
	if l.apply == nil {
		for i := range rows {
			codes[i], nulls[i] = 0, true
		}
		return
	}
	children := columns
	var source *vec.Vector
	for _, i := range l.path {
		source, children = children[i], children[i].Children
	}
	l.apply(codes, source, rows)
	clear(nulls)
	for _, i := range l.path {
		if v := columns[i]; len(v.Nulls) > 0 {
			for i, row := range rows {
				if v.IsNull(int(row)) {
					codes[i], nulls[i] = 0, true
				}
			}
		}
		columns = columns[i].Children
	}
}

func (l *level) find(key groupKey) int32 {
	if 4*len(l.keys) >= len(l.index) {
		l.index = make([]int32, max(64, 2*len(l.index)))
		for group, key := range l.keys {
			*l.slot(key) = int32(group + 1)
		}
	}
	slot := l.slot(key)
	if *slot == 0 {
		l.keys = append(l.keys, key)
		*slot = int32(len(l.keys))
	}
	return *slot - 1
}

// slot returns where in the index a key is, or belongs.
func (l *level) slot(key groupKey) *int32 {
	for hash := key.hash(); ; hash++ {
		if slot := &l.index[hash&uint64(len(l.index)-1)]; *slot == 0 || l.keys[*slot-1] == key {
			return slot
		}
	}
}

// count returns the number of partitions so far.
func (r *router) count() int {
	if len(r.levels) == 0 {
		return 1
	}
	return len(r.levels[len(r.levels)-1].keys)
}

// values returns the serialized fields of a partition, with nil for NULL.
func (r *router) values(group int32) [][]byte {
	values := make([][]byte, len(r.levels))
	for i, l := range slices.Backward(r.levels) {
		key := l.keys[group]
		if group = key.parent; !key.null {
			values[i] = append([]byte{}, l.serialize(key.code)...)
		}
	}
	return values
}

// resize returns n elements of no particular content, in s if it has the room.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
