// Package avro is Flink's avro and avro-confluent formats.
//
// A writer's schema is resolved once against the columns that a query reads. That gives a program:
// a tree of steps that append values straight to vectors, or pass over them. A program has no
// state, so workers share it, and each brings its own cursor.
package avro

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/internal/option"
)

// Format is 'format' = 'avro'.
var Format = format.Format{Name: "avro", Decoders: decoders, Encoders: encoders, FileReaders: fileReaders, FileWriters: fileWriters}

// settings are the format's options. A table has one set for both reading and writing.
type settings struct {
	rules
	json  bool
	codec string
}

// rules say how values map to columns.
type rules struct {
	strict bool
	// legacy is timestamp_mapping.legacy.
	legacy bool
}

func readSettings(options option.Set, schema format.Schema) settings {
	return settings{
		rules: rules{strict: schema.Strict, legacy: options.Bool("timestamp_mapping.legacy", true)},
		json:  options.Choice("encoding", "binary", "binary", "json") == "json",
		codec: options.Choice("codec", "snappy", "null", "deflate", "snappy", "bzip2", "xz", "zstandard"),
	}
}

// bareSchema reads the options for records that do not carry their schema, and derives it.
func bareSchema(options option.Set, table format.Schema) (settings, *schema, error) {
	s := readSettings(options, table)
	if err := options.Err(); err != nil {
		return s, nil, err
	}
	derived, err := deriver{legacy: s.legacy, legacyKey: options.Key("timestamp_mapping.legacy")}.derive(table.Row)
	return s, derived, err
}

func decoders(options option.Set, table format.Schema) (func() format.Decoder, error) {
	s, writer, err := bareSchema(options, table)
	if err != nil {
		return nil, err
	}
	p := resolve(writer.root, nil, table.Read, s.rules)
	if s.json {
		return jsonDecoders(writer, p)
	}
	return func() format.Decoder { return &decoder{program: p} }, nil
}

func encoders(options option.Set, table format.Schema) (func() format.Encoder, error) {
	s, writer, err := bareSchema(options, table)
	if err != nil {
		return nil, err
	}
	write, err := s.compileWriter(writer.root, table.Row, "")
	if err != nil {
		return nil, err
	}
	if s.json {
		return jsonEncoders(writer, write)
	}
	return func() format.Encoder { return &encoder{write: write} }, nil
}

var errContainer = errors.New("the record is a whole Avro container file; a record must hold one bare value")

// A decoder reads records that all have the table's own schema.
type decoder struct {
	cursor
	program *program
}

// Decode implements format.Decoder.
func (d *decoder) Decode(records [][]byte, out *format.Decoded) {
	d.rows.Begin(out)
	for _, record := range records {
		switch {
		case len(record) == 0:
			d.rows.Ignore()
		case len(record) > format.MaxRecordSize:
			d.rows.Reject(rowwise.ErrTooLarge)
		default:
			d.end(explainFraming(record, d.program.readWhole(&d.cursor, record)))
		}
	}
}

// explainFraming adds to the fault of a record what its first bytes suggest.
func explainFraming(record []byte, err error) error {
	switch {
	case err == nil:
		return nil
	case bytes.HasPrefix(record, magic):
		return errContainer
	case len(record) >= 5 && record[0] == 0 && record[1] == 0:
		return fmt.Errorf("the record starts like a schema registry's header, for which the format is 'avro-confluent'; as plain Avro: %w", err)
	}
	return err
}
