// Package print is the sink that writes each change as a line such as +I[1, a].
package print

import (
	"context"
	"io"
	"os"
	"strconv"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/vec"
)

// Connector is 'connector' = 'print'.
var Connector = connector.Connector{Name: "print", NewSink: newSink, TakesChanges: true}

type sink struct {
	out        io.Writer
	identifier string
	// tasks is 'sink.parallelism'. It shows only in the prefix: rows are always printed in order.
	tasks int64
	lines []byte
}

func newSink(env connector.Env, table connector.Table) (connector.Sink, error) {
	s := &sink{
		out:        env.Stdout,
		identifier: table.Options.String("print-identifier", ""),
		tasks:      table.Options.Int("sink.parallelism", 1),
	}
	if table.Options.Bool("standard-error", false) {
		s.out = os.Stderr
	}
	if s.tasks < 1 {
		table.Options.Fail("sink.parallelism", "must be at least 1")
	}
	return s, table.Options.Err()
}

func (*sink) Open(context.Context) error { return nil }
func (*sink) Ordered() bool              { return true }
func (*sink) Close() error               { return nil }

func (*sink) Seal() connector.Prepare {
	return func(context.Context) ([]byte, error) { return nil, nil }
}

func (s *sink) Write(worker int, b *vec.Batch) error {
	if b.Count() == 0 {
		return nil
	}
	prefix := s.prefix(worker)
	s.lines = s.lines[:0]
	for _, row := range b.Rows() {
		s.lines = append(appendRow(append(s.lines, prefix...), b.Kind(row), b.Columns, int(row)), '\n')
	}
	_, err := s.out.Write(s.lines)
	return err
}

// prefix returns what Flink puts before a line: nothing, "id> ", "2> " or "id:2> ".
func (s *sink) prefix(worker int) string {
	prefix := s.identifier
	if s.tasks > 1 {
		if prefix != "" {
			prefix += ":"
		}
		prefix += strconv.FormatInt(int64(worker)%s.tasks+1, 10)
	}
	if prefix == "" {
		return ""
	}
	return prefix + "> "
}
