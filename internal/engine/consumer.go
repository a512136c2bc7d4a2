package engine

import (
	"sync"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/checkpoint"
)

// A Consumer is the sources, of any jobs, that share one record of progress upstream. That must not
// pass any of them: one that has yet to start may start from it, and would skip what the others read.
type Consumer struct {
	mu      sync.Mutex
	sources int
	done    map[*Source]connector.Positions
}

// Add makes a source one of the consumer's, before any of them runs.
func (c *Consumer) Add(source *Source) {
	c.sources++
	c.done, source.Consumer = map[*Source]connector.Positions{}, c
}

// report notes how far one source has got, and returns how far all have. c may be nil.
func (c *Consumer) report(source *Source, done connector.Positions) connector.Positions {
	if c == nil {
		return done
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.done[source] = done; len(c.done) < c.sources {
		return nil
	}
	for _, other := range c.done {
		done = checkpoint.Lowest(done, other)
	}
	return done
}
