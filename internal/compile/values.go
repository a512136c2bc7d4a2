package compile

import (
	"context"
	"io"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/vec"
)

const valuesSubject = "VALUES"

var valuesSplit = connector.Split{Stream: valuesSubject}

// oneRowSource returns a source of one row with no columns, which sets off a VALUES. It has a
// position like any other, so a streaming job that resumes does not repeat the rows.
func oneRowSource(name string) *engine.Source {
	return &engine.Source{Name: name, New: func() (connector.Source, error) { return &oneRow{}, nil }}
}

type oneRow struct{ claimed bool }

func (*oneRow) Subject() string                                    { return valuesSubject }
func (*oneRow) Bounded() bool                                      { return true }
func (*oneRow) Start(context.Context) (connector.Positions, error) { return connector.Positions{}, nil }
func (s *oneRow) NewReader() connector.Reader                      { return s }
func (*oneRow) Close() error                                       { return nil }

func (s *oneRow) Open(_ context.Context, from connector.Positions) (connector.Positions, error) {
	_, s.claimed = from.Offset(valuesSplit)
	return from, nil
}

func (s *oneRow) Claim(context.Context) error {
	if s.claimed {
		return io.EOF
	}
	s.claimed = true
	return nil
}

func (s *oneRow) Decode() (*connector.Chunk, error) {
	return &connector.Chunk{Split: valuesSplit, Next: 1, Last: true, Rows: &vec.Batch{Len: 1}, Records: s}, nil
}

func (*oneRow) Len() int                      { return 1 }
func (*oneRow) Offset(int) int64              { return 0 }
func (*oneRow) Bytes(int) (key, value []byte) { return nil, nil }
func (*oneRow) Where(int) string              { return "its rows" }
