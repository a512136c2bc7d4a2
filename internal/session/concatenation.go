package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/frazil-dev/frazil/connector"
)

// A concatenation is bounded sources with one row type, read one after another. It may have none.
type concatenation struct {
	subject string
	parts   []connector.Source
}

func (c *concatenation) Subject() string { return c.subject }
func (c *concatenation) Bounded() bool   { return true }

// streamPrefix keeps the streams of the parts apart.
func streamPrefix(part int) string { return fmt.Sprint(part, "/") }

func (c *concatenation) Start(ctx context.Context) (connector.Positions, error) {
	return c.merge(func(_ int, part connector.Source) (connector.Positions, error) { return part.Start(ctx) })
}

func (c *concatenation) Open(ctx context.Context, from connector.Positions) (connector.Positions, error) {
	return c.merge(func(i int, part connector.Source) (connector.Positions, error) {
		own := connector.Positions{}
		for name, stream := range from {
			if name, ok := strings.CutPrefix(name, streamPrefix(i)); ok {
				own[name] = stream
			}
		}
		return part.Open(ctx, own)
	})
}

func (c *concatenation) merge(positionsOf func(int, connector.Source) (connector.Positions, error)) (connector.Positions, error) {
	all := connector.Positions{}
	for i, part := range c.parts {
		positions, err := positionsOf(i, part)
		if err != nil {
			return nil, err
		}
		for name, stream := range positions {
			all[streamPrefix(i)+name] = stream
		}
	}
	return all, nil
}

func (c *concatenation) Close() (err error) {
	for _, part := range c.parts {
		err = errors.Join(err, part.Close())
	}
	return err
}

func (c *concatenation) NewReader() connector.Reader {
	reader := &concatenationReader{}
	for _, part := range c.parts {
		reader.parts = append(reader.parts, part.NewReader())
	}
	return reader
}

type concatenationReader struct {
	parts   []connector.Reader
	current int
}

func (r *concatenationReader) Claim(ctx context.Context) error {
	for ; r.current < len(r.parts); r.current++ {
		if err := r.parts[r.current].Claim(ctx); !errors.Is(err, io.EOF) {
			return err
		}
	}
	return io.EOF
}

func (r *concatenationReader) Decode() (*connector.Chunk, error) {
	chunk, err := r.parts[r.current].Decode()
	if err != nil {
		return nil, err
	}
	renamed := *chunk
	renamed.Split.Stream = streamPrefix(r.current) + chunk.Split.Stream
	return &renamed, nil
}
