// Package result prints the rows of queries.
package result

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// The names of the formats.
const (
	Table = "table"
	JSONL = "jsonl"
	CSV   = "csv"
)

// Formats lists the names of the formats.
var Formats = []string{Table, JSONL, CSV}

// CheckFormat fails for a name that is not in Formats.
func CheckFormat(name string) error {
	if !slices.Contains(Formats, name) {
		return fmt.Errorf("--format must be one of %s, not %q", strings.Join(Formats, ", "), name)
	}
	return nil
}

// A layout appends the text of a result to dst, piece by piece.
type layout interface {
	rows(dst []byte, b *vec.Batch) ([]byte, error)
	end(dst []byte) []byte
}

// Printer returns the maker of sinks that print rows of a ROW type to env.Stdout. With changes set,
// a sink prints each row at once, with its kind.
func Printer(format string) func(env connector.Env, row types.Type, changes bool) (connector.Sink, error) {
	return func(env connector.Env, row types.Type, changes bool) (connector.Sink, error) {
		var err error
		p := &printer{out: env.Stdout}
		switch {
		case format == JSONL:
			p.layout, err = newJSONLines(env, row, changes)
		case format == CSV:
			p.layout = newCommaSeparated(row, env.Zone, changes)
		case changes:
			p.layout = changeLines{env.Zone}
		default:
			p.layout = newGrid(row, env.Zone)
		}
		return p, err
	}
}

type printer struct {
	out    io.Writer
	layout layout
	text   []byte
}

func (p *printer) Open(context.Context) error { return nil }
func (p *printer) Ordered() bool              { return true }
func (p *printer) Close() error               { return nil }

func (p *printer) Write(_ int, b *vec.Batch) (err error) {
	if p.text, err = p.layout.rows(p.text[:0], b); err != nil {
		return err
	}
	_, err = p.out.Write(p.text)
	return err
}

// Seal ends the result: a query has one checkpoint, at the end of its input.
func (p *printer) Seal() connector.Prepare {
	_, err := p.out.Write(p.layout.end(p.text[:0]))
	return func(context.Context) ([]byte, error) { return nil, err }
}
