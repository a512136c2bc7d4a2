package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/sql"
)

// readScripts reads files of SQL. The name - is standard input.
func (a *app) readScripts(paths ...string) ([]*diag.Source, error) {
	var scripts []*diag.Source
	for _, path := range paths {
		script, err := a.readScript(path)
		if err != nil {
			return nil, fmt.Errorf("read the script: %w", err)
		}
		scripts = append(scripts, script)
	}
	return scripts, nil
}

func (a *app) readScript(path string) (*diag.Source, error) {
	name, input := "stdin", a.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, input = path, file
	}
	// One byte past the limit is enough for the parser to refuse the script.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(encoding.Nop.NewDecoder())), sql.MaxScriptBytes+1))
	return &diag.Source{Name: name, Text: string(text)}, err
}
