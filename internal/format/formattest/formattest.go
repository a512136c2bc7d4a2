// Package formattest helps to test formats.
package formattest

import (
	"strings"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Schema returns a strict schema whose fields are called a, b, c and so on.
func Schema(columns ...types.Type) format.Schema {
	row := types.RowOf()
	for i, t := range columns {
		row.Fields = append(row.Fields, types.Field{Name: string(rune('a' + i)), Type: t})
	}
	return format.Schema{Row: row, Read: row, Strict: true, Zone: value.UTC}
}

// Rows spells each row of b, with bars between its values.
func Rows(b *vec.Batch) (rows []string) {
	for row := range b.Len {
		var values []string
		for _, column := range b.Columns {
			values = append(values, string(value.AppendText(nil, column, row, value.UTC)))
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	return rows
}

// Outcome spells the rows of d and then its errors, one on each line.
func Outcome(d *format.Decoded) string {
	lines := Rows(d.Rows)
	for _, bad := range d.Bad {
		lines = append(lines, "error: "+bad.Err.Error())
	}
	return strings.Join(lines, "\n")
}

// Matches reports whether an outcome is as wanted. Wanting "!text" means an error with that text.
func Matches(outcome, want string) bool {
	if part, fails := strings.CutPrefix(want, "!"); fails {
		_, message, _ := strings.Cut(outcome, "error: ")
		return message != "" && strings.Contains(message, part)
	}
	return outcome == want
}
