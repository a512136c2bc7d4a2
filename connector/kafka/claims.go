package kafka

import (
	"context"
	"io"

	"github.com/twmb/franz-go/pkg/kgo"
)

// runBytes is about the most bytes of records, once decompressed, that a run holds.
const runBytes = 512 << 10

// A piece is consecutive batches of one partition, which have been checked.
type piece struct {
	partition *partition
	batches   []byte
	// loan holds the batches. Each piece and each run has a hold of its own.
	loan *loan
	// The piece covers the offsets from from up to next. Its batches may hold others at either end.
	from, next int64
	// last is set if the partition ends with this piece.
	last bool
	// large is set while the first batch is being handed out in parts, and part is the next of them.
	large *largeBatch
	part  int
}

// A run is a piece that one worker decodes: whole batches, or else one part of a large batch.
type run piece

// claims cuts responses into runs. One goroutine uses it at a time.
type claims struct {
	fetcher   *fetcher
	batchSize int
	bounded   bool
	// unfinished counts the partitions whose last run has not been claimed.
	unfinished int
	// pieces is what is left of one response. They take turns.
	pieces []piece
}

func (c *claims) next(ctx context.Context) (run, error) {
	if c.bounded && c.unfinished == 0 {
		return run{}, io.EOF
	}
	if err := ctx.Err(); err != nil {
		return run{}, err
	}
	if len(c.pieces) == 0 {
		c.pieces = nil // lets the last response be collected
		select {
		case c.pieces = <-c.fetcher.responses:
		case <-c.fetcher.ctx.Done():
			return run{}, context.Cause(c.fetcher.ctx)
		case <-ctx.Done():
			return run{}, ctx.Err()
		}
	}
	p := c.pieces[0]
	r := p.cut(c.batchSize)
	if c.pieces = c.pieces[1:]; len(p.batches) > 0 {
		p.loan.hold()
		c.pieces = append(c.pieces, p)
	}
	if r.last {
		c.unfinished--
	}
	return r, nil
}

// cut takes a run of at most batchSize records from the front of the piece.
func (p *piece) cut(batchSize int) run {
	expansion := int(p.partition.expansion.Load())
	end, records, bytes := 0, 0, 0
	var last batch
	for end < len(p.batches) && p.large == nil {
		b := batch(p.batches[end:])
		size, unknown := b.size(), false
		if b.codec() != kgo.CodecNone {
			size, unknown = size*max(expansion, 1), expansion == 0
		}
		records, bytes = records+b.count(), bytes+size
		if end > 0 && (records > batchSize || bytes > runBytes || unknown) {
			break
		}
		if parts := max(ceilDiv(records, batchSize), min(records, ceilDiv(bytes, runBytes))); parts > 1 {
			p.large, p.part = newLargeBatch(b[:b.size()], parts), 0
			break
		}
		last, end = b, end+b.size()
	}
	r := run(*p)
	if p.large != nil {
		if p.part++; p.part < p.large.parts {
			r.last = false
			return r
		}
		last, end, p.large = p.large.batch, len(p.large.batch), nil
	}
	r.batches, p.batches = p.batches[:end], p.batches[end:]
	if len(p.batches) > 0 {
		r.next, r.last, p.from = last.next(), false, last.next()
	}
	return r
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
