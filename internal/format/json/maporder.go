package json

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// inFlinksOrder sorts the entries that count, of n, as the Java HashMap that Flink reads a map into
// would list them. Nil means that all count. The result is on the stack of marks.
func (d *decoder) inFlinksOrder(kept []int, n int, keyAt func(int) []byte) []int {
	base := len(d.marks)
	d.marks = append(append(d.marks, make([]int, n)...), kept...)
	for entry := 0; kept == nil && entry < n; entry++ {
		d.marks = append(d.marks, entry)
	}
	bucketOf, entries := d.marks[base:base+n], d.marks[base+n:]
	buckets := 16
	for len(entries) > buckets/4*3 {
		buckets *= 2
	}
	for _, entry := range entries {
		hash := flinkHash(keyAt(entry))
		bucketOf[entry] = int(hash^hash>>16) & (buckets - 1)
	}
	slices.SortStableFunc(entries, func(a, b int) int { return bucketOf[a] - bucketOf[b] })
	return entries
}

// flinkHash is the hash code of Flink's strings: 32-bit MurmurHash3 with the seed 42, except that
// each byte after the last whole block counts as a signed block of its own.
func flinkHash(text []byte) uint32 {
	hash, length := uint32(42), uint32(len(text))
	for len(text) > 0 {
		block, size := uint32(int8(text[0])), 1
		if len(text) >= 4 {
			block, size = binary.LittleEndian.Uint32(text), 4
		}
		hash ^= bits.RotateLeft32(block*0xcc9e2d51, 15) * 0x1b873593
		hash, text = bits.RotateLeft32(hash, 13)*5+0xe6546b64, text[size:]
	}
	hash ^= length
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}
