package parquet

import "slices"

// Searching for matches is most of what zstd costs, and on many columns it finds nothing but what
// one value shares with another at the same place in both. A column chunk has one codec for all its pages, so such
// pages still become zstd frames, but without the search.

// An effort is how hard a page is compressed. The cheapest comes first.
type effort uint8

const (
	stored effort = iota
	huffmanOnly
	neighbours // matches each value with the one before
	starts     // matches each value with one that starts alike
	fullEffort
)

const (
	// The outcome of a trial of the efforts holds for some pages, and for more each time it recurs.
	minPagesPerTrial, maxPagesPerTrial = 16, 128
	// minCompressed is the size below which a page has too little to pay for any code table.
	minCompressed = 96
)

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
	if c.pagesLeft--; c.pagesLeft < 0 || size > 4*c.trialSize || !page.suits(c.effort) {
		return c.trial(s, page)
	}
	return s.compressWith(c.effort, page)
}

func (c *effortChooser) trial(s *scratch, page pageBody) error {
	sizes := [fullEffort + 1]int{stored: len(page.data)}
	for e := huffmanOnly; e <= fullEffort; e++ {
		if sizes[e] = sizes[e-1]; page.suits(e) {
			if err := s.compressWith(e, page); err != nil {
				return err
			}
			sizes[e] = len(s.compressed)
		}
	}
	best, previous := slices.Min(sizes[:]), *c
	*c = effortChooser{pages: minPagesPerTrial, trialSize: len(page.data)}
	for sizes[c.effort] > best+best/10 {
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

func (p pageBody) suits(e effort) bool {
	switch e {
	case neighbours: // a large dictionary of numbers would need several times its size in matches
		return p.plain > 0 && (p.width == 0 || p.plain <= 2*zstdBlockSize)
	case starts:
		return p.suits(neighbours) && (p.width == 0 || p.width == 8)
	default:
		return true
	}
}

func (s *scratch) compressWith(e effort, page pageBody) (err error) {
	switch s.matches = s.matches[:0]; e {
	case fullEffort:
		s.compressed, err = s.compress(s.compressed, page.data)
		return err
	case starts:
		s.matches = s.starts.matches(s.matches, page)
	case neighbours:
		s.matches = page.neighbourMatches(s.matches)
	}
	s.compressed = s.framer.frame(s.compressed, page.data, s.matches, e != stored)
	return nil
}
