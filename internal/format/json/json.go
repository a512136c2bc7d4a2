// Package json is Flink's json format: one object, or one array of objects, in each record.
//
// The decoder is directed by the schema. It builds a tree of columns, each with a reader for its
// type, that parses a record straight into the row's slots. A reader handles the usual spelling of
// its type itself and leaves everything else to readOther. Objects remember which key followed
// which, so that most keys cost one comparison; see object.go.
//
// The changelog formats use the same decoder, through an Envelope.
package json

import (
	"fmt"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
)

// MaxDepth is how deeply a record may nest objects and arrays.
const MaxDepth = 1000

// Format is 'format' = 'json'.
var Format = format.Format{
	Name: "json",
	Decoders: func(options option.Set, schema format.Schema) (func() format.Decoder, error) {
		s, err := readSettings(options, schema, schema.Read)
		if err != nil {
			return nil, err
		}
		return func() format.Decoder { return newDecoder(s, schema) }, nil
	},
	Encoders: func(options option.Set, schema format.Schema) (func() format.Encoder, error) {
		s, err := readSettings(options, schema, schema.Row)
		if err != nil {
			return nil, err
		}
		return func() format.Encoder { return newEncoder(s, schema.Row) }, nil
	},
}

// settings are the format's options. A table has one set for both reading and writing.
type settings struct {
	strict        bool
	failOnMissing bool
	ignoreErrors  bool
	iso           bool
	// tree selects the results of Flink's older decoder, which builds a tree of each record.
	tree bool

	nullKeyMode    string
	nullKeyLiteral string
	plainDecimals  bool
	omitNulls      bool
}

func readSettings(options option.Set, schema format.Schema, row types.Type) (settings, error) {
	s := sharedSettings(options, schema)
	s.failOnMissing = options.Bool("fail-on-missing-field", false)
	s.tree = !options.Bool("decode.json-parser.enabled", true)
	if s.failOnMissing && s.ignoreErrors {
		options.Fail("fail-on-missing-field", "cannot be true along with '%s'", options.Key("ignore-parse-errors"))
	}
	return s, checkTable(options, row)
}

// sharedSettings reads the options that the formats with an Envelope have too.
func sharedSettings(options option.Set, schema format.Schema) settings {
	return settings{
		strict:         schema.Strict,
		ignoreErrors:   options.Bool("ignore-parse-errors", false),
		iso:            options.Choice("timestamp-format.standard", "SQL", "SQL", "ISO-8601") != "SQL",
		nullKeyMode:    options.Choice("map-null-key.mode", "FAIL", "FAIL", "DROP", "LITERAL"),
		nullKeyLiteral: options.String("map-null-key.literal", "null"),
		plainDecimals:  options.Bool("encode.decimal-as-plain-number", false),
		omitNulls:      options.Bool("encode.ignore-null-fields", false),
	}
}

// checkTable returns the first fault in the options, or else in the columns of row.
func checkTable(options option.Set, row types.Type) error {
	if err := options.Err(); err != nil {
		return err
	}
	for _, field := range row.Fields {
		if err := checkKeys(field.Type); err != nil {
			return fmt.Errorf("column %s: %w", types.QuoteName(field.Name), err)
		}
	}
	return nil
}

func checkKeys(t types.Type) error {
	if (t.Kind == types.Map || t.Kind == types.Multiset) && !t.Element().IsString() {
		return fmt.Errorf("the json format does not support %s, as the keys of a JSON object are strings", t.Nullable())
	}
	for _, field := range t.Fields {
		if err := checkKeys(field.Type); err != nil {
			return err
		}
	}
	return nil
}
