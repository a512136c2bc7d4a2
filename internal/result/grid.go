package result

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

const (
	// sampleRows is how many rows are held back to choose the columns' widths.
	sampleRows = 1000
	// widestColumn keeps one long value from widening every line. The value is still shown whole.
	widestColumn = 120
)

// A grid is an aligned table for people.
type grid struct {
	fields []types.Field
	zone   *value.TimeZone
	held   [][]string
	widths []int // nil until the header has been printed
	count  int
	cell   []byte
}

func newGrid(row types.Type, zone *value.TimeZone) *grid {
	header := row.FieldNames()
	for i := range header {
		header[i] = printable(header[i])
	}
	return &grid{fields: row.Fields, zone: zone, held: [][]string{header}}
}

func (g *grid) rows(dst []byte, b *vec.Batch) ([]byte, error) {
	for _, row := range b.Rows() {
		cells := make([]string, len(b.Columns))
		for i, column := range b.Columns {
			g.cell = value.AppendDisplay(g.cell[:0], column, int(row), g.zone)
			cells[i] = printable(string(g.cell))
		}
		g.held = append(g.held, cells)
	}
	if g.count += b.Count(); g.count < sampleRows {
		return dst, nil
	}
	return g.release(dst), nil
}

func (g *grid) end(dst []byte) []byte {
	dst = g.release(dst)
	if g.count > 0 {
		dst = g.appendRule(dst)
	}
	return append(appendCount(dst, int64(g.count)), '\n')
}

func appendCount(dst []byte, rows int64) []byte {
	if rows == 1 {
		return append(dst, "1 row"...)
	}
	return fmt.Appendf(dst, "%d rows", rows)
}

func (g *grid) release(dst []byte) []byte {
	lines := g.held
	if g.widths == nil {
		g.widths = make([]int, len(g.fields))
		for _, cells := range lines {
			for i, cell := range cells {
				g.widths[i] = max(g.widths[i], min(uniseg.StringWidth(cell), widestColumn))
			}
		}
		dst, lines = g.appendRule(g.appendLine(g.appendRule(dst), lines[0])), lines[1:]
	}
	for _, cells := range lines {
		dst = g.appendLine(dst, cells)
	}
	g.held = g.held[:0]
	return dst
}

func (g *grid) appendRule(dst []byte) []byte {
	for _, width := range g.widths {
		dst = append(append(dst, '+'), strings.Repeat("-", width+2)...)
	}
	return append(dst, "+\n"...)
}

func (g *grid) appendLine(dst []byte, cells []string) []byte {
	for i, cell := range cells {
		left, right := cell, strings.Repeat(" ", max(0, g.widths[i]-uniseg.StringWidth(cell)))
		if g.fields[i].Type.IsNumeric() {
			left, right = right, left
		}
		dst = append(append(append(append(dst, "| "...), left...), right...), ' ')
	}
	return append(dst, "|\n"...)
}

// changeLines is a line such as +I[Oslo, 1] for each change.
type changeLines struct{ zone *value.TimeZone }

func (c changeLines) rows(dst []byte, b *vec.Batch) ([]byte, error) {
	var line []byte
	for _, row := range b.Rows() {
		line = append(append(line[:0], b.Kind(row).String()...), '[')
		for i, column := range b.Columns {
			if i > 0 {
				line = append(line, ", "...)
			}
			line = value.AppendDisplay(line, column, int(row), c.zone)
		}
		dst = append(append(dst, printable(string(line))...), "]\n"...)
	}
	return dst, nil
}

func (changeLines) end(dst []byte) []byte { return dst }

// printable escapes control characters, so that a value cannot break a line or drive the terminal.
func printable(text string) string {
	if !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
