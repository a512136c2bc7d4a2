package avro

import (
	"errors"

	"github.com/twmb/avro"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/vec"
)

// The library's own messages may quote the record.
var errJSON = errors.New(`the record is not Avro's JSON encoding of the table, in which every field is present ` +
	`and a nullable value is wrapped, as in {"string": "a"}; for ordinary JSON the format is 'json'`)

// Avro's JSON encoding is for debugging, so it goes through the library to and from the binary one.
// The canonical form has no logical types, which keeps the library from converting values.
func jsonSchema(s *schema) (*avro.Schema, error) { return avro.Parse(string(s.parsed.Canonical())) }

type jsonDecoder struct {
	decoder
	schema *avro.Schema
	binary []byte
}

func jsonDecoders(s *schema, p *program) (func() format.Decoder, error) {
	bare, err := jsonSchema(s)
	return func() format.Decoder { return &jsonDecoder{decoder: decoder{program: p}, schema: bare} }, err
}

// Decode implements format.Decoder.
func (d *jsonDecoder) Decode(records [][]byte, out *format.Decoded) {
	d.rows.Begin(out)
	for _, record := range records {
		d.end(d.read(record))
	}
}

func (d *jsonDecoder) read(record []byte) error {
	if len(record) == 0 {
		return errNoRecord
	} else if len(record) > format.MaxRecordSize {
		return rowwise.ErrTooLarge
	}
	var datum any
	err := d.schema.DecodeJSON(record, &datum, avro.TaggedUnions())
	if err == nil {
		d.binary, err = d.schema.AppendEncode(d.binary[:0], datum)
	}
	if semantic, ok := errors.AsType[*avro.SemanticError](err); ok && semantic.Field != "" {
		return rowwise.Path("").Field(semantic.Field).Wrap(errJSON)
	} else if err != nil {
		return errJSON
	}
	return d.program.readWhole(&d.cursor, d.binary)
}

type jsonEncoder struct {
	encoder
	schema *avro.Schema
}

func jsonEncoders(s *schema, write writer) (func() format.Encoder, error) {
	bare, err := jsonSchema(s)
	return func() format.Encoder { return &jsonEncoder{encoder{write: write}, bare} }, err
}

// Append implements format.Encoder.
func (e *jsonEncoder) Append(dst []byte, b *vec.Batch, row int) ([]byte, error) {
	binary, err := e.encoder.Append(e.out[:0], b, row)
	if err != nil {
		return dst, err
	}
	var datum any
	if _, err := e.schema.Decode(binary, &datum, avro.TaggedUnions()); err != nil {
		return dst, err
	}
	return e.schema.AppendEncodeJSON(dst, datum, avro.TaggedUnions())
}
