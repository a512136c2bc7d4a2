package avro

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// ConfluentFormat is 'format' = 'avro-confluent'.
var ConfluentFormat = format.Format{Name: "avro-confluent", Decoders: confluentDecoders, Encoders: confluentEncoders}

var errNoHeader = errors.New("the record does not start with a schema registry's header, a zero byte and a schema id; " +
	"if it is plain Avro, the format is 'avro'")

// confluentSettings are the options of avro-confluent.
type confluentSettings struct {
	rules
	registry *registry
	subject  string
	// declared is the schema option, or nil; declaredKey is its spelling.
	declared    *schema
	declaredKey string
}

// spelling returns the first of an option's keys that is set, or else the first.
func spelling(options option.Set, keys ...string) string {
	options.Accept(keys...)
	for _, key := range keys {
		if options.Has(key) {
			return key
		}
	}
	return keys[0]
}

func readConfluentSettings(options option.Set, table format.Schema) (s confluentSettings, err error) {
	s = confluentSettings{
		rules:       rules{strict: table.Strict, legacy: true},
		subject:     options.String(spelling(options, "subject", "schema-registry.subject"), ""),
		declaredKey: spelling(options, "schema", "schema-registry.schema"),
	}
	if text, ok := options.Lookup(s.declaredKey); ok {
		if s.declared, err = new(parser).parse(text); err != nil {
			options.Fail(s.declaredKey, "is not a valid Avro schema: %v", err)
		}
	}
	s.registry, err = newRegistry(options)
	return s, err
}

func confluentDecoders(options option.Set, table format.Schema) (func() format.Decoder, error) {
	s, err := readConfluentSettings(options, table)
	if err != nil {
		return nil, err
	}
	var reader *node
	if s.declared != nil {
		reader = s.declared.root
		err := findColumns(reader, table.Row, "")
		if err == nil {
			err = resolve(reader, reader, table.Row, s.rules).mismatch
		}
		if err != nil {
			options.Fail(s.declaredKey, "does not match the table: %v", err)
			return nil, options.Err()
		}
	}
	programs := newProgramCache(s.registry, func(writer *node) *program { return resolve(writer, reader, table.Read, s.rules) })
	return func() format.Decoder { return &confluentDecoder{programs: programs} }, checkColumns(table.Read, "")
}

// findColumns checks that a declared schema has a field for every column, at any depth.
func findColumns(n *node, t types.Type, path rowwise.Path) error {
	switch {
	case n.Type == "union" && len(n.branches) <= 2:
		for _, branch := range n.branches {
			if err := findColumns(branch, t, path); err != nil {
				return err
			}
		}
	case n.item != nil && t.IsCollection():
		return findColumns(n.item, t.Fields[len(t.Fields)-1].Type, path.Element())
	case n.Type == "record" && t.Kind == types.Row:
		for _, column := range t.Fields {
			f := n.field(column.Name)
			if f.node == nil {
				return path.Field(column.Name).Wrap(errUndefined)
			}
			if err := findColumns(f.node, column.Type, path.Field(column.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

type confluentDecoder struct {
	cursor
	programs *programCache
	// last is the program for lastID, or nil.
	last   *program
	lastID int
}

// Decode implements format.Decoder.
func (d *confluentDecoder) Decode(records [][]byte, out *format.Decoded) {
	d.rows.Begin(out)
	for _, record := range records {
		id, data, err := new(sr.ConfluentHeader).DecodeID(record)
		switch {
		case len(record) == 0:
			d.rows.Ignore()
			continue
		case len(record) > format.MaxRecordSize:
			d.rows.Reject(rowwise.ErrTooLarge)
			continue
		case err != nil || id > math.MaxInt32:
			d.rows.Reject(errNoHeader)
			continue
		case d.last == nil || id != d.lastID:
			var found lookup
			if found, out.Fatal = d.programs.get(id); out.Fatal != nil {
				return
			} else if found.unusable != nil {
				d.rows.Reject(found.unusable)
				continue
			}
			d.last, d.lastID = found.program, id
		}
		if err = d.last.readWhole(&d.cursor, data); err != nil {
			err = fmt.Errorf("%w (schema id %d)", err, id)
		}
		d.end(err)
	}
}

func confluentEncoders(options option.Set, table format.Schema) (func() format.Encoder, error) {
	s, err := readConfluentSettings(options, table)
	if err != nil {
		return nil, err
	}
	if s.subject == "" {
		options.Fail("subject", "is required for writing")
		return nil, options.Err()
	}
	written := s.declared
	if written == nil {
		if written, err = (deriver{legacy: true}).derive(table.Row); err != nil {
			return nil, err
		}
	}
	write, err := s.compileWriter(written.root, table.Row, "")
	if err != nil {
		options.Fail(s.declaredKey, "does not match the table: %v", err)
		return nil, options.Err()
	}
	header := sync.OnceValues(func() ([]byte, error) {
		id, err := s.registry.register(s.subject, written.text)
		if err != nil {
			return nil, err
		}
		return new(sr.ConfluentHeader).AppendEncode(nil, id, nil)
	})
	return func() format.Encoder { return &confluentEncoder{encoder{write: write}, header} }, nil
}

type confluentEncoder struct {
	encoder
	// header registers the schema when it is first called.
	header func() ([]byte, error)
}

// Append implements format.Encoder.
func (e *confluentEncoder) Append(dst []byte, b *vec.Batch, row int) ([]byte, error) {
	header, err := e.header()
	if err != nil {
		return dst, err
	}
	record, err := e.encoder.Append(append(dst, header...), b, row)
	if err != nil {
		return dst, err
	}
	return record, nil
}
