package filesystem

import (
	"context"
	"fmt"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/vec"
)

type reader struct {
	source  *source
	decoder format.Decoder
	decoded *format.Decoded

	// constants and records are what was claimed.
	constants []*vec.Vector
	records   records

	// repeated has a vector for each constant column, which is filled by taking row 0 many times.
	repeated []*vec.Vector
	zeros    []int32
	rows     vec.Batch
	chunk    connector.Chunk
}

func (s *source) NewReader() connector.Reader {
	r := &reader{source: s, decoded: format.NewDecoded(s.stored), repeated: s.shape.newColumns()}
	if s.newDecoder != nil {
		r.decoder = s.newDecoder()
	}
	return r
}

func (r *reader) Claim(ctx context.Context) error {
	f, b, err := r.source.claim(ctx, r.records.block)
	if err == nil {
		r.records.name, r.constants, r.records.block = f.name, f.constants, b
	}
	return err
}

func (r *reader) Decode() (*connector.Chunk, error) {
	if err := r.decodeBlock(); err != nil {
		return nil, fmt.Errorf("%s: %w", r.records.name, err)
	}
	r.chunk = connector.Chunk{
		Split:    connector.Split{Stream: r.records.name},
		StreamID: r.records.end.id(),
		Next:     r.records.end.offset,
		Last:     r.records.last && r.source.Bounded(),
		Rows:     r.withConstants(r.decoded.Rows),
		Bad:      r.decoded.Bad,
		Ignored:  r.decoded.Ignored,
		Records:  &r.records,
	}
	return &r.chunk, nil
}

func (r *reader) decodeBlock() error {
	switch {
	case r.records.content != nil:
		return r.records.content.Decode(r.decoded)
	case r.decoder == nil:
		r.decoded.Reset()
		return nil
	case r.source.framer != nil:
		r.records.splitSpans()
	default:
		r.records.splitLines()
	}
	r.decoder.Decode(r.records.values, r.decoded)
	return nil
}

// withConstants puts the partition and metadata columns among those that were decoded.
func (r *reader) withConstants(decoded *vec.Batch) *vec.Batch {
	columns, stored := r.rows.Columns[:0], decoded.Columns
	if len(r.zeros) < decoded.Len {
		r.zeros = make([]int32, 2*decoded.Len)
	}
	for i, column := range r.repeated {
		if column == nil {
			columns, stored = append(columns, stored[0]), stored[1:]
			continue
		}
		if column.Reset(); decoded.Len > 0 {
			column.AppendRows(r.constants[i], r.zeros[:decoded.Len])
		}
		columns = append(columns, column)
	}
	r.rows = *decoded
	r.rows.Columns = columns
	return &r.rows
}
