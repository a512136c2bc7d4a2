package filesystem

import (
	"context"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/vec"
)

type reader struct {
	source  *source
	decoder format.Decoder
	decoded *format.Decoded

	// name, constants and block are what was claimed.
	name      string
	constants []*vec.Vector
	block     block

	records lineRecords
	// repeated has a vector for each constant column, which is filled by taking row 0 many times.
	repeated []*vec.Vector
	zeros    []int32
	rows     vec.Batch
	chunk    connector.Chunk
}

func (s *source) NewReader() connector.Reader {
	return &reader{source: s, decoder: s.newDecoder(), decoded: format.NewDecoded(s.stored), repeated: s.shape.newColumns()}
}

func (r *reader) Claim(ctx context.Context) error {
	f, b, err := r.source.claim(ctx, r.block.data)
	if err == nil {
		r.name, r.constants, r.block = f.name, f.constants, b
	}
	return err
}

func (r *reader) Decode() (*connector.Chunk, error) {
	r.records.split(r.name, r.block)
	r.decoder.Decode(r.records.values, r.decoded)
	r.chunk = connector.Chunk{
		Split:    connector.Split{Stream: r.name},
		StreamID: r.block.end.id(),
		Next:     r.block.end.offset,
		Last:     r.block.last && r.source.Bounded(),
		Rows:     r.withConstants(r.decoded.Rows),
		Bad:      r.decoded.Bad,
		Ignored:  r.decoded.Ignored,
		Records:  &r.records,
	}
	return &r.chunk, nil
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
