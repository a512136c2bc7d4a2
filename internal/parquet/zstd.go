package parquet

import "slices"

// Searching for matches is most of what zstd costs, and on many columns it finds nothing useful.
// A column chunk has one codec for all its pages, so such pages still become zstd frames, but
// without the search.

// An effort is how hard a page is compressed. The cheapest comes first.
type effort uint8

const (
	stored effort = iota
	huffmanOnly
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
func (c *effortChooser) compress(s *scratch, page []byte) error {
	size := len(page)
	if size < minCompressed {
		return s.compressWith(stored, page)
	}
	if c.pagesLeft--; c.pagesLeft < 0 || size > 4*c.trialSize {
		return c.trial(s, page)
	}
	return s.compressWith(c.effort, page)
}

func (c *effortChooser) trial(s *scratch, page []byte) error {
	sizes := [fullEffort + 1]int{stored: len(page)}
	for e := huffmanOnly; e <= fullEffort; e++ {
		if err := s.compressWith(e, page); err != nil {
			return err
		}
		sizes[e] = len(s.compressed)
	}
	best, previous := slices.Min(sizes[:]), *c
	*c = effortChooser{pages: minPagesPerTrial, trialSize: len(page)}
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

func (s *scratch) compressWith(e effort, page []byte) (err error) {
	switch e {
	case stored:
		s.compressed = frameWithoutMatches(s.compressed, page, nil)
	case huffmanOnly:
		s.compressed = frameWithoutMatches(s.compressed, page, &s.huffman)
	default:
		s.compressed, err = s.compress(s.compressed, page)
	}
	return err
}
