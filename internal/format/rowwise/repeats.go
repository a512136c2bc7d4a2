package rowwise

import (
	"bytes"
	"hash/maphash"
	"math/bits"
)

// Repeats finds keys that occur twice in a map or object, in linear time. Its zero value is ready to use.
type Repeats struct{ table []int32 }

// LastOfEach returns nil if n keys all differ. Otherwise it returns the index of each key's last
// occurrence, in the order of their first.
func (f *Repeats) LastOfEach(n int, keyAt func(int) []byte) []int {
	if !f.any(n, keyAt) {
		return nil
	}
	var kept []int
	places := map[string]int{}
	for i := range n {
		if place, ok := places[string(keyAt(i))]; ok {
			kept[place] = i
		} else {
			places[string(keyAt(i))], kept = len(kept), append(kept, i)
		}
	}
	return kept
}

func (f *Repeats) any(n int, keyAt func(int) []byte) bool {
	if n <= 16 {
		// Most small sets of keys differ in their lengths or their ends.
		var seen [4]uint64
		var clash uint64
		for i := range n {
			var h byte
			if key := keyAt(i); len(key) > 0 {
				h = byte(len(key))*67 + key[0]*19 + key[len(key)-1]
			}
			clash |= seen[h>>6] & (1 << (h & 63))
			seen[h>>6] |= 1 << (h & 63)
		}
		if clash == 0 {
			return false
		}
	}
	size := 4 << bits.Len(uint(n))
	f.table = append(f.table[:0], make([]int32, size)...)
	for i := range n {
		key := keyAt(i)
		slot := int(maphash.Bytes(repeatSeed, key)) & (size - 1)
		for ; f.table[slot] != 0; slot = (slot + 1) & (size - 1) {
			if bytes.Equal(key, keyAt(int(f.table[slot]-1))) {
				return true
			}
		}
		f.table[slot] = int32(i + 1)
	}
	return false
}

var repeatSeed = maphash.MakeSeed()
