// Package conformance runs a query in process and compares its result with one recorded from Flink.
// The recorded cases lie in the folders beside it: see README.md.
package conformance

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/result"
	"github.com/frazil-dev/frazil/internal/session"
	"github.com/frazil-dev/frazil/types"
)

// A Result is the ROW type of a query, and its final rows as JSON objects.
type Result struct {
	Type types.Type
	Rows []string
}

// Columns returns the name and type of each column, as a case's types section has them.
func (r Result) Columns() []string {
	var columns []string
	for _, field := range r.Type.Fields {
		columns = append(columns, field.Name+"\t"+field.Type.String())
	}
	return columns
}

var pathOption = regexp.MustCompile(`'path'\s*=\s*'`)

// Run runs a script that ends in its one query. Its 'path' options are relative to dir.
func Run(ctx context.Context, script, dir string, strict bool) (Result, error) {
	var got Result
	var out bytes.Buffer
	s, err := session.New(session.Config{
		Home:     filepath.Join(dir, "frazil-data"),
		Settings: map[string]string{"frazil.strict": strconv.FormatBool(strict)},
		Log:      slog.New(slog.DiscardHandler),
		Stdout:   io.Discard,
		Results: func(env connector.Env, row types.Type, changes bool) (connector.Sink, error) {
			got.Type, env.Stdout = row, &out
			return result.Printer(result.JSONL)(env, row, changes)
		},
	})
	if err != nil {
		return got, err
	}
	script = pathOption.ReplaceAllStringFunc(script, func(start string) string { return start + dir + "/" })
	err = s.Run(ctx, nil, &diag.Source{Name: "script.sql", Text: script})
	got.Rows = Lines(out.String())
	return got, errors.Join(err, s.Close())
}

// Lines returns the lines of a text that are not empty.
func Lines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" })
}
