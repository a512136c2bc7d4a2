// Package csv is Flink's csv format: fields by position, with one level of arrays and rows.
//
// frame.go finds where the records of a file end, split.go cuts a record into fields, and column.go
// turns those that the query reads into values. layout.go recognises headers and foreign layouts.
// run.go does the splitting and converting for many well-formed records at once.
package csv

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
)

// Format is 'format' = 'csv'.
var Format = format.Format{
	Name: "csv",
	Decoders: func(options option.Set, schema format.Schema) (func() format.Decoder, error) {
		s, err := readSettings(options, schema)
		if err != nil {
			return nil, err
		}
		return func() format.Decoder { return newDecoder(s, schema) }, nil
	},
	Encoders: func(options option.Set, schema format.Schema) (func() format.Encoder, error) {
		s, err := readSettings(options, schema)
		if err != nil {
			return nil, err
		}
		return func() format.Encoder { return newEncoder(s, schema.Row) }, nil
	},
}

// settings are the format's options. A table has one set for both reading and writing.
type settings struct {
	// These are one character each. The quote and the escape are empty if there is none.
	delimiter, elementDelimiter, quote, escape []byte

	nullLiteral    string
	hasNullLiteral bool

	strict, inFile         bool
	comments, ignoreErrors bool
	plainDecimals          bool
	// trim drops the spaces around fields. keepsSpaces is set if the option says not to.
	trim, keepsSpaces bool
}

func readSettings(options option.Set, schema format.Schema) (settings, error) {
	const delimiterKey, quoteKey, noQuoteKey, ignoreKey = "field-delimiter", "quote-character", "disable-quote-character", "ignore-parse-errors"
	character := func(key, text string) []byte {
		if options.Has(key) && utf8.RuneCountInString(text) != 1 {
			options.Fail(key, "must be a single character")
		} else if text == "\n" || text == "\r" {
			options.Fail(key, "cannot be a line ending")
		}
		return []byte(text)
	}
	literal := func(key, fallback string) []byte { return character(key, options.String(key, fallback)) }
	s := settings{
		delimiter:        character(delimiterKey, unescapeJava(options.String(delimiterKey, ","))),
		elementDelimiter: literal("array-element-delimiter", ";"),
		quote:            literal(quoteKey, `"`),
		escape:           literal("escape-character", ""),
		strict:           schema.Strict,
		inFile:           schema.InFile,
		trim:             options.Bool("trim-spaces", false),
		comments:         options.Bool("allow-comments", false),
		ignoreErrors:     options.Bool(ignoreKey, false),
		plainDecimals:    !options.Bool("write-bigdecimal-in-scientific-notation", schema.InFile), // as Flink behaves
	}
	s.keepsSpaces = options.Has("trim-spaces") && !s.trim
	s.nullLiteral, s.hasNullLiteral = options.Lookup("null-literal")
	if s.inFile && !s.strict {
		// For files, Flink looks only at whether the first option is there, and never at the second.
		s.ignoreErrors, s.plainDecimals = options.Has(ignoreKey), false
	}
	if options.Bool(noQuoteKey, false) {
		if s.quote = nil; options.Has(quoteKey) {
			options.Fail(quoteKey, "cannot be set along with '%s'", options.Key(noQuoteKey))
		}
	}
	if string(s.escape) == string(s.quote) {
		s.escape = nil // a doubled quote stands for one in any case
	}
	if string(s.delimiter) == string(s.quote) || string(s.delimiter) == string(s.escape) {
		options.Fail(delimiterKey, "must differ from the quote and escape characters")
	}
	if err := options.Err(); err != nil {
		return s, err
	}
	for _, field := range schema.Row.Fields {
		if !supported(field.Type) {
			return s, fmt.Errorf("column %s: the csv format does not support %s; it has no maps, and its arrays and rows hold only simple types",
				types.QuoteName(field.Name), field.Type.Nullable())
		}
	}
	return s, nil
}

func supported(t types.Type) bool {
	for _, field := range t.Fields {
		if field.Type.Kind >= types.Array {
			return false
		}
	}
	return t.Kind != types.Map && t.Kind != types.Multiset
}

// unescapeJava reads one of Java's escapes, such as \t, \u0001 or \1. Other text stays as it is.
func unescapeJava(text string) string {
	escaped, ok := strings.CutPrefix(text, `\`)
	if !ok || escaped == "" {
		return text
	}
	if code, err := strconv.ParseUint(escaped, 8, 8); err == nil {
		return string(rune(code))
	}
	if plain, err := strconv.Unquote(`"` + text + `"`); err == nil && strings.Contains("btnfru", escaped[:1]) {
		return plain
	}
	return escaped
}
