package json

import (
	"bytes"
	"hash/maphash"
	"math/bits"
)

func readArray(d *decoder, c *column, row, i int) int {
	if d.in.at(i) != '[' {
		return readOther(d, c, row, i)
	}
	element := c.children[0]
	i, more := d.enter(i, ']')
	for more {
		element.reserve(c.size)
		end := element.read(d, element, c.size, i)
		if end == failed {
			if end = d.forgive(element, c.size, i); end == failed {
				return failed
			}
		}
		c.size++
		i, more = d.next(end, ']')
	}
	c.endRow(row, c.size)
	return i
}

func readMap(d *decoder, c *column, row, i int) int {
	if d.in.at(i) != '{' {
		return readOther(d, c, row, i)
	}
	keys, first, base := c.children[0], c.size, len(d.marks)
	i, more := d.enter(i, '}')
	for more {
		d.marks = append(d.marks, i)
		i, more = d.next(d.readEntry(c, i), '}')
	}
	if i != failed && c.size-first > 1 {
		keyAt := func(n int) []byte { return keys.data[keys.offsets[first+n]:keys.offsets[first+n+1]] }
		kept := d.repeats.lastOfEach(c.size-first, keyAt)
		if !d.strict {
			kept = d.inFlinksOrder(kept, c.size-first, keyAt)
		}
		if kept != nil {
			// This is rare when strict, so the entries that count are simply read again.
			keys.discard(first, c.size)
			c.children[1].discard(first, c.size)
			c.size = first
			ignored := d.ignored
			for _, n := range kept {
				d.readEntry(c, d.marks[base+n])
			}
			d.ignored = ignored
		}
	}
	d.marks = d.marks[:base]
	c.endRow(row, c.size)
	return i
}

func (d *decoder) readEntry(c *column, i int) int {
	if d.in.at(i) != '"' {
		return d.malformed(i, errKey)
	}
	keys, values := c.children[0], c.children[1]
	keys.reserve(c.size)
	values.reserve(c.size)
	if i = d.pastColon(readString(d, keys, c.size, i)); i == failed {
		return failed
	}
	end := values.read(d, values, c.size, i)
	if end == failed {
		end = d.forgive(values, c.size, i)
	}
	c.size++
	return end
}

// A repeatFinder finds keys that occur twice in an object, in linear time.
type repeatFinder struct{ table []int32 }

// lastOfEach returns nil if n keys all differ. Otherwise it returns the index of each key's last
// occurrence, in the order of their first.
func (f *repeatFinder) lastOfEach(n int, keyAt func(int) []byte) []int {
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

func (f *repeatFinder) any(n int, keyAt func(int) []byte) bool {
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
