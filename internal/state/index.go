// Package state holds what operators remember about keys.
package state

import (
	"bytes"
	"hash/maphash"
)

// An Index numbers keys with small slots, so that an operator can keep what it knows about them in
// plain slices. A deleted key's slot is given out again. It holds no pointers for the collector to
// follow. The zero Index is empty.
type Index struct {
	// buckets is an open-addressed table of slots plus one, probed linearly.
	buckets []int32
	entries []entry
	free    []int32
	keys    []byte
	garbage int // bytes of keys that belong to no entry
}

type entry struct {
	start  int
	length int32 // -1 if the slot is free
	hash   uint32
}

var seed = maphash.MakeSeed()

// Slots returns one more than the highest slot that has been given out.
func (x *Index) Slots() int { return len(x.entries) }

// Live reports whether a slot has a key.
func (x *Index) Live(slot int32) bool { return x.entries[slot].length >= 0 }

// Key returns the key in a slot. It is valid until the next Add.
func (x *Index) Key(slot int32) []byte {
	e := x.entries[slot]
	return x.keys[e.start : e.start+int(e.length)]
}

// Find returns the slot of a key, if it has one.
func (x *Index) Find(key []byte) (slot int32, found bool) {
	if len(x.buckets) == 0 {
		return -1, false
	}
	slot = x.buckets[x.probe(key, uint32(maphash.Bytes(seed, key)))] - 1
	return slot, slot >= 0
}

// Add returns the slot of a key, and whether it had to give it one.
func (x *Index) Add(key []byte) (slot int32, added bool) {
	if 2*len(x.entries) >= len(x.buckets) || x.garbage > len(x.keys)/2+len(x.buckets) {
		x.rebuild()
	}
	hash := uint32(maphash.Bytes(seed, key))
	bucket := &x.buckets[x.probe(key, hash)]
	if *bucket > 0 {
		return *bucket - 1, false
	}
	if last := len(x.free) - 1; last >= 0 {
		slot, x.free = x.free[last], x.free[:last]
	} else {
		slot, x.entries = int32(len(x.entries)), append(x.entries, entry{})
	}
	x.entries[slot], x.keys = entry{len(x.keys), int32(len(key)), hash}, append(x.keys, key...)
	*bucket = slot + 1
	return slot, true
}

// Delete frees a slot.
func (x *Index) Delete(slot int32) {
	mask := uint32(len(x.buckets) - 1)
	hole := x.probe(x.Key(slot), x.entries[slot].hash)
	// Later keys of the run move up, unless that would put them before their own bucket.
	for at := (hole + 1) & mask; x.buckets[at] > 0; at = (at + 1) & mask {
		if home := x.entries[x.buckets[at]-1].hash & mask; (at-home)&mask >= (at-hole)&mask {
			x.buckets[hole], hole = x.buckets[at], at
		}
	}
	x.buckets[hole] = 0
	x.garbage += int(x.entries[slot].length)
	x.entries[slot].length, x.free = -1, append(x.free, slot)
}

// probe returns the bucket that has a key, or else the empty one that would take it.
func (x *Index) probe(key []byte, hash uint32) uint32 {
	mask := uint32(len(x.buckets) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		slot := x.buckets[at] - 1
		if slot < 0 || x.entries[slot].hash == hash && bytes.Equal(x.Key(slot), key) {
			return at
		}
	}
}

// rebuild makes room for more keys, and drops the bytes of deleted ones.
func (x *Index) rebuild() {
	size := max(16, len(x.buckets))
	if 2*len(x.entries) >= size {
		size *= 2
	}
	old := x.keys
	x.buckets, x.keys, x.garbage = make([]int32, size), make([]byte, 0, 2*(len(old)-x.garbage)), 0
	for slot := range x.entries {
		if e := &x.entries[slot]; e.length >= 0 {
			key := old[e.start : e.start+int(e.length)]
			e.start, x.keys = len(x.keys), append(x.keys, key...)
			x.buckets[x.probe(key, e.hash)] = int32(slot) + 1
		}
	}
}

// At returns a slot's place in a slice of per-slot values, which it lengthens if need be.
func At[T any](values *[]T, slot int32) *T {
	if missing := int(slot) + 1 - len(*values); missing > 0 {
		*values = append(*values, make([]T, missing)...)
	}
	return &(*values)[slot]
}
