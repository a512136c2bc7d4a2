package parquet

import (
	"encoding/binary"
	"math/bits"
)

// Searching for matches is most of what zstd costs, and on many columns it finds nothing but what
// each value shares with the one before. A column chunk has one codec for all its pages, so such
// pages still become zstd frames, but without the search.

// An effort is how hard a page is compressed. The cheapest comes first.
type effort uint8

const (
	stored effort = iota
	huffmanOnly
	neighbours
	fullEffort
)

const (
	// The outcome of a trial of the efforts holds for some pages, and for more each time it recurs.
	minPagesPerTrial, maxPagesPerTrial = 16, 128
	// minCompressed is the size below which a page has too little to pay for any code table.
	minCompressed = 96
)

// A pageBody is a page before compression.
type pageBody struct {
	data []byte
	// It ends with plain bytes of PLAIN values of a width, which is zero for strings.
	plain, width int
}

// An effortChooser learns the least effort that does about as well as any on a column's pages.
type effortChooser struct {
	effort           effort
	pages, pagesLeft int
	trialSize        int
}

// compress puts the frame for a page in s.compressed.
func (c *effortChooser) compress(s *scratch, page pageBody) error {
	size := len(page.data)
	if size < minCompressed {
		return s.compressWith(stored, page)
	}
	if c.pagesLeft--; c.pagesLeft < 0 || size > 4*c.trialSize {
		return c.trial(s, page)
	}
	return s.compressWith(c.effort, page)
}

func (c *effortChooser) trial(s *scratch, page pageBody) error {
	sizes := [fullEffort + 1]int{stored: len(page.data)}
	for e := huffmanOnly; e <= fullEffort; e++ {
		if sizes[e] = sizes[e-1]; e != neighbours || page.plain > 0 {
			if err := s.compressWith(e, page); err != nil {
				return err
			}
			sizes[e] = len(s.compressed)
		}
	}
	best, previous := min(sizes[stored], sizes[huffmanOnly], sizes[neighbours], sizes[fullEffort]), *c
	*c = effortChooser{pages: minPagesPerTrial, trialSize: len(page.data)}
	for sizes[c.effort] > best+best/16 {
		c.effort++
	}
	if c.effort == previous.effort {
		c.pages = min(max(c.pages, 2*previous.pages), maxPagesPerTrial)
	}
	if c.pagesLeft = c.pages; sizes[c.effort] < sizes[fullEffort] {
		return s.compressWith(c.effort, page)
	}
	return nil
}

func (s *scratch) compressWith(e effort, page pageBody) (err error) {
	switch s.matches = s.matches[:0]; e {
	case fullEffort:
		s.compressed, err = s.compress(s.compressed, page.data)
		return err
	case neighbours:
		s.matches = page.neighbourMatches(s.matches)
	}
	s.compressed = s.framer.frame(s.compressed, page.data, s.matches, e != stored)
	return nil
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
		if changed := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); changed != 0 {
			return n + bits.TrailingZeros64(changed)/8
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
