package result

import (
	"bytes"
	"encoding/csv"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// commaSeparated is a header line, and then a line for each row. NULL is an empty field.
type commaSeparated struct {
	zone    *value.TimeZone
	changes bool
	text    bytes.Buffer
	writer  *csv.Writer
	fields  []string
	cell    []byte
}

func newCommaSeparated(row types.Type, zone *value.TimeZone, changes bool) *commaSeparated {
	c := &commaSeparated{zone: zone, changes: changes}
	c.writer = csv.NewWriter(&c.text)
	c.begin("op")
	c.fields = append(c.fields, row.FieldNames()...)
	_ = c.writer.Write(c.fields) // A bytes.Buffer never fails.
	return c
}

func (c *commaSeparated) begin(kind string) {
	if c.fields = c.fields[:0]; c.changes {
		c.fields = append(c.fields, kind)
	}
}

func (c *commaSeparated) rows(dst []byte, b *vec.Batch) ([]byte, error) {
	for _, row := range b.Rows() {
		c.begin(b.Kind(row).String())
		for _, column := range b.Columns {
			if c.cell = c.cell[:0]; !column.IsNull(int(row)) {
				c.cell = value.AppendDisplay(c.cell, column, int(row), c.zone)
			}
			c.fields = append(c.fields, string(c.cell))
		}
		if err := c.writer.Write(c.fields); err != nil {
			return dst, err
		}
	}
	return c.end(dst), nil
}

func (c *commaSeparated) end(dst []byte) []byte {
	c.writer.Flush()
	defer c.text.Reset()
	return append(dst, c.text.Bytes()...)
}
