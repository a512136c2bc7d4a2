package parquet

import (
	"encoding/binary"
	"math/bits"
)

// A pageBody is a page before compression.
type pageBody struct {
	data []byte
	// It ends with plain bytes of PLAIN values of a width, which is zero for strings.
	plain, width int
}

// neighbourMatches overwrites dst with what each PLAIN value shares with the one before it.
func (p pageBody) neighbourMatches(dst []match) []match {
	first := len(p.data) - p.plain
	switch p.width {
	case 0:
		return stringMatches(dst[:0], p.data, first)
	case 4, 8:
		return numberMatches(dst, p.data, first, p.width)
	default:
		return prefixMatches(dst[:0], p.data, first, p.width)
	}
}

// numberMatches finds the high bytes that a number shares with the one before. They come last, so
// a match runs on through the numbers that are the same again.
func numberMatches(dst []match, data []byte, first, width int) []match {
	dst = resize(dst, (len(data)-first)/width+1)
	// A load takes the eight bytes that end with a number, so matches start eight bytes in.
	count, from, unused := 0, first+8, uint(64-8*width)&63
	for at := from; at+width <= len(data); at += width {
		changed := (binary.LittleEndian.Uint64(data[at+width-8:]) ^ binary.LittleEndian.Uint64(data[at-8:])) >> unused
		if changed != 0 {
			dst[count] = match{int32(from), int32(at), int32(width)}
			count += int(oneIf(at-from >= minMatch))
			from = at + (bits.Len64(changed)+7)/8
		}
	}
	dst[count] = match{int32(from), int32(len(data)), int32(width)}
	return dst[:count+1]
}

// stringMatches finds the start that a string shares with the one before, from its length on.
func stringMatches(dst []match, data []byte, first int) []match {
	for before := first; before < len(data); {
		at := before + 4 + int(binary.LittleEndian.Uint32(data[before:]))
		if at == len(data) {
			break
		}
		skip, end := int(oneIf(data[at] != data[before])), at+4+int(binary.LittleEndian.Uint32(data[at:]))
		dst, before = addMatch(dst, at+skip, commonPrefix(data[before+skip:], data[at+skip:end]), at-before), at
	}
	return dst
}

// prefixMatches finds the start that a value of a fixed width shares with the one before.
func prefixMatches(dst []match, data []byte, first, width int) []match {
	for at := first + width; at < len(data); at += width {
		dst = addMatch(dst, at, commonPrefix(data[at-width:], data[at:at+width]), width)
	}
	return dst
}

// addMatch joins a match to the last where it can, and leaves out one that is too short.
func addMatch(dst []match, from, length, distance int) []match {
	if n := len(dst) - 1; n >= 0 && int(dst[n].to) == from && int(dst[n].distance) == distance {
		dst[n].to += int32(length)
	} else if length >= minMatch {
		dst = append(dst, match{int32(from), int32(from + length), int32(distance)})
	}
	return dst
}

// commonPrefix returns how many bytes b starts with that a, which is no shorter, does too.
func commonPrefix(a, b []byte) (n int) {
	for ; n+8 <= len(b); n += 8 {
		if same := sameBytes(binary.LittleEndian.Uint64(a[n:]), b[n:]); same < 8 {
			return n + int(same)
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// A startTable has the places of recent values, by hashes of their first bytes.
type startTable [1 << startTableBits]int32

const (
	startTableBits = 13
	multiplier     = 0x9E3779B97F4A7C15
)

func (t *startTable) swap(hash uint64, at int) (old int) {
	slot := &t[hash>>(64-startTableBits)]
	old, *slot = int(*slot), int32(at)
	return old
}

// matches finds for each PLAIN value an earlier one that starts as it does. One match for a value
// is quicker than a search at each byte, and is often all there is.
func (t *startTable) matches(dst []match, p pageBody) []match {
	if clear(t[:]); p.width == 0 {
		return t.stringMatches(dst[:0], p.data, len(p.data)-p.plain)
	}
	return t.wordMatches(dst, p.data, len(p.data)-p.plain)
}

// wordMatches suits doubles that were decimal fractions, whose low bytes recur.
func (t *startTable) wordMatches(dst []match, data []byte, first int) []match {
	dst = resize(dst, (len(data)-first)/8)
	count := 0
	for at := first; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		whole, most, low := t.swap(word*multiplier, at), t.swap((word<<16|1)*multiplier, at), t.swap((word<<24|2)*multiplier, at)
		best := max(sameBytes(word, data[whole:])<<32|uint64(whole), sameBytes(word, data[most:])<<32|uint64(most), sameBytes(word, data[low:])<<32|uint64(low))
		place, length := int(uint32(best)), int(best>>32)
		dst[count] = match{int32(at), int32(at + length), int32(at - place)}
		count += int(oneIf(length >= minMatch) & oneIf(place < at))
	}
	return dst[:count]
}

// stringMatches counts a string's length as its first four bytes.
func (t *startTable) stringMatches(dst []match, data []byte, first int) []match {
	for at, end := first, 0; at+24 <= len(data); at = end {
		start := (*[24]byte)(data[at:])
		a, b, c := binary.LittleEndian.Uint64(start[:]), binary.LittleEndian.Uint64(start[8:]), binary.LittleEndian.Uint64(start[16:])
		end = at + 4 + int(uint32(a))
		hash := a * multiplier
		short, middle, long := t.swap(hash, at), t.swap((hash^b<<16)*multiplier, at), t.swap(((hash^b)*multiplier^c<<32)*multiplier, at)
		// A score has the length of a match above its place. A word counts if those before are all the same.
		score := func(place int) uint64 {
			other := (*[24]byte)(data[place:])
			x, y, z := sameBytes(a, other[:]), sameBytes(b, other[8:]), sameBytes(c, other[16:])
			return (x+(y+z&-(y>>3))&-(x>>3))<<32 | uint64(place)
		}
		best := max(score(short), score(middle), score(long))
		place, length := int(uint32(best)), min(int(best>>32), end-at)
		if length == 24 {
			length += commonPrefix(data[place+24:], data[at+24:end])
		}
		if length >= minMatch && place < at {
			dst = append(dst, match{int32(at), int32(at + length), int32(at - place)})
		}
	}
	return dst
}

// sameBytes returns how many bytes of a word, from the lowest, other starts with.
func sameBytes(word uint64, other []byte) uint64 {
	return uint64(bits.TrailingZeros64(word^binary.LittleEndian.Uint64(other))) / 8
}
