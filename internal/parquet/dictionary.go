package parquet

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"
)

// A dictionary numbers distinct values in the order of their coming.
type dictionary interface {
	// lookUp fills indexes with the numbers of as many PLAIN values, and returns the other values.
	lookUp(indexes []int32, values []byte) []byte
	// entries returns the number of distinct values, and their PLAIN encoding.
	entries() (int, []byte)
	// entryOverhead is about the memory that an entry takes beside its PLAIN encoding.
	entryOverhead() int
	memory() int
	reset()
}

// The seeds keep input from being made to collide.
var (
	wordSeeds = [2]uint64{rand.Uint64(), rand.Uint64() | 1<<63}
	bytesSeed = maphash.MakeSeed()
)

func hashWords(a, b uint64) uint64 {
	high, low := bits.Mul64(a^wordSeeds[0], b^wordSeeds[1])
	return (high ^ low) * 0x9E3779B97F4A7C15 >> 32
}

// A hashIndex is an open-addressed table of entry numbers plus one. Its size is a power of two.
type hashIndex []int32

const minIndexSize = 1024

// crowded keeps a small table sparse, since a collision there costs more than a cache line does.
func (h hashIndex) crowded(entries int) bool {
	return entries*2 > len(h) || entries*8 > len(h) && len(h) < 1<<12
}

func (h hashIndex) emptied(size int) hashIndex {
	h = resize(h, size)
	clear(h)
	return h
}

func (h hashIndex) insert(hash uint64, entry int) {
	mask := uint64(len(h) - 1)
	for h[hash&mask] != 0 {
		hash++
	}
	h[hash&mask] = int32(entry + 1)
}

// A numberDictionary holds numbers by their bits, so that each NaN and each zero is itself.
type numberDictionary[T uint32 | uint64] struct {
	index hashIndex
	keys  []T
}

func (d *numberDictionary[T]) lookUp(indexes []int32, values []byte) []byte {
	numbers := unsafecast.Slice[T](values)
	index, keys := d.index, d.keys
	for i, number := range numbers[:len(indexes)] {
		for hash := hashWords(uint64(number), 0); ; hash++ {
			entry := index[hash&uint64(len(index)-1)]
			if entry == 0 {
				entry = d.add(number, hash)
				index, keys = d.index, d.keys
			}
			if keys[entry-1] == number {
				indexes[i] = entry - 1
				break
			}
		}
	}
	return unsafecast.Slice[byte](numbers[len(indexes):])
}

func (d *numberDictionary[T]) add(number T, hash uint64) int32 {
	d.index.insert(hash, len(d.keys))
	d.keys = append(d.keys, number)
	if d.index.crowded(len(d.keys)) {
		d.index = d.index.emptied(2 * len(d.index))
		for i, key := range d.keys {
			d.index.insert(hashWords(uint64(key), 0), i)
		}
	}
	return int32(len(d.keys))
}

func (d *numberDictionary[T]) entries() (int, []byte) {
	return len(d.keys), unsafecast.Slice[byte](d.keys)
}

func (d *numberDictionary[T]) entryOverhead() int { return 20 }

func (d *numberDictionary[T]) memory() int {
	return 4*cap(d.index) + cap(unsafecast.Slice[byte](d.keys))
}

func (d *numberDictionary[T]) reset() { d.index, d.keys = d.index.emptied(minIndexSize), d.keys[:0] }

// A stringKey is a string of up to 16 bytes itself, padded with zeros, or the hash of a longer one.
type stringKey struct {
	low, high uint64
	length    uint32
	offset    uint32 // of its bytes in the dictionary
}

func (k *stringKey) hash() uint64 { return hashWords(k.low, k.high+uint64(k.length)) }

// keyMasks keep the first n bytes of two words.
var keyMasks = func() (masks [17][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

type stringDictionary struct {
	index hashIndex
	keys  []stringKey
	plain []byte
}

func (d *stringDictionary) lookUp(indexes []int32, values []byte) []byte {
	index, keys, padded, at := d.index, d.keys, values[:cap(values)], 0
	for i := range indexes {
		head := (*[20]byte)(padded[at:])
		key := stringKey{length: binary.LittleEndian.Uint32(head[:])}
		end := at + 4 + int(key.length)
		if key.length <= 16 {
			key.low = binary.LittleEndian.Uint64(head[4:]) & keyMasks[key.length][0]
			key.high = binary.LittleEndian.Uint64(head[12:]) & keyMasks[key.length][1]
		} else {
			key.low = maphash.Bytes(bytesSeed, padded[at+4:end])
		}
		for hash := key.hash(); ; hash++ {
			entry := index[hash&uint64(len(index)-1)]
			if entry == 0 {
				indexes[i] = d.add(key, padded[at:end], hash)
				index, keys = d.index, d.keys
				break
			}
			found := &keys[entry-1]
			if found.low == key.low && found.high == key.high && found.length == key.length &&
				(key.length <= 16 || bytes.Equal(d.plain[found.offset:][:key.length], padded[at+4:end])) {
				indexes[i] = entry - 1
				break
			}
		}
		at = end
	}
	return values[at:]
}

func (d *stringDictionary) add(key stringKey, plain []byte, hash uint64) int32 {
	key.offset = uint32(len(d.plain) + 4)
	d.index.insert(hash, len(d.keys))
	d.keys, d.plain = append(d.keys, key), append(slices.Grow(d.plain, len(plain)+padding), plain...)
	if d.index.crowded(len(d.keys)) {
		d.index = d.index.emptied(2 * len(d.index))
		for i := range d.keys {
			d.index.insert(d.keys[i].hash(), i)
		}
	}
	return int32(len(d.keys) - 1)
}

func (d *stringDictionary) entries() (int, []byte) { return len(d.keys), d.plain }

func (d *stringDictionary) entryOverhead() int { return 48 }

func (d *stringDictionary) memory() int { return 4*cap(d.index) + 24*cap(d.keys) + cap(d.plain) }

func (d *stringDictionary) reset() {
	d.index, d.keys, d.plain = d.index.emptied(minIndexSize), d.keys[:0], d.plain[:0]
}
