// Package raw is Flink's raw format: the whole of a message, or a line of a file, as one value.
package raw

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Format is 'format' = 'raw'.
var Format = format.Format{
	Name: "raw",
	Decoders: func(options option.Set, schema format.Schema) (func() format.Decoder, error) {
		c, err := newCodec(options, schema)
		return func() format.Decoder { return c.forWorker() }, err
	},
	Encoders: func(options option.Set, schema format.Schema) (func() format.Encoder, error) {
		c, err := newCodec(options, schema)
		return func() format.Encoder { return c.forWorker() }, err
	},
}

var (
	errTooLarge = fmt.Errorf("the record is larger than %d MiB", format.MaxRecordSize>>20)
	errNull     = errors.New("the record has no value, but the column is NOT NULL")
	errCharset  = errors.New("the text is not valid in the character set; name the right one in 'raw.charset', or declare the column as BYTES")
	errUnmapped = errors.New("the text has a character that the 'raw.charset' lacks")
	errLine     = errors.New("the value is NULL or holds a line feed, which a line of a file in the raw format cannot keep")
)

// A codec is both the decoder and the encoder.
type codec struct {
	column         types.Field
	strict, inFile bool
	// width is that of a number or boolean, and otherwise 0. Vectors are little-endian.
	width     int
	bigEndian bool
	// charset is nil for UTF-8.
	charset encoding.Encoding
	transcoder
}

func newCodec(options option.Set, schema format.Schema) (codec, error) {
	c := codec{
		strict: schema.Strict, inFile: schema.InFile,
		bigEndian: options.Choice("endianness", "big-endian", "big-endian", "little-endian") == "big-endian",
	}
	name := strings.ToUpper(options.String("charset", "UTF-8"))
	if name != "UTF-8" && name != "UTF8" {
		if c.charset, _ = ianaindex.IANA.Encoding(name); c.charset == nil {
			options.Fail("charset", "is not the IANA name of a supported character set, such as UTF-8, ISO-8859-1 or windows-1252")
		} else if strings.HasPrefix(name, "UTF-16") && c.inFile && c.strict {
			options.Fail("charset", "cannot be UTF-16 for the lines of a file; one that has a byte order mark is read without the option")
		}
	}
	if len(schema.Row.Fields) != 1 {
		return c, fmt.Errorf("the raw format needs exactly one physical column, but there are %d", len(schema.Row.Fields))
	}
	c.column = schema.Row.Fields[0]
	t := c.column.Type
	if !t.IsString() && !t.IsBinary() && !t.IsInteger() && !t.IsFloating() && t.Kind != types.Boolean {
		return c, fmt.Errorf("column %s: the raw format does not support %s; it has strings, bytes, booleans, integers, FLOAT and DOUBLE",
			types.QuoteName(c.column.Name), t.Nullable())
	}
	c.width = vec.Width(t)
	return c, options.Err()
}

func (c codec) forWorker() *codec {
	if c.charset != nil {
		c.transcoder = newTranscoder(c.charset, c.strict)
	}
	return &c
}

// Decode implements format.Decoder.
func (c *codec) Decode(records [][]byte, out *format.Decoded) {
	out.Reset()
	batch := out.Rows
	if len(batch.Columns) > 0 && c.WantsUTF8() {
		if appendTexts(batch.Columns[0], records) {
			batch.Len, batch.Origins = len(records), append(batch.Origins, vec.FirstRows(len(records))...)
			return
		}
		batch.Columns[0].Reset()
	}
	for n, record := range records {
		if len(batch.Columns) > 0 {
			if err := c.appendValue(batch.Columns[0], record); err != nil {
				err = fmt.Errorf("field %s (%s): %w", types.QuoteName(c.column.Name), c.column.Type.Nullable(), err)
				out.Bad = append(out.Bad, vec.RowError{Row: int32(n), Err: err})
				continue
			}
		}
		batch.Len, batch.Origins = batch.Len+1, append(batch.Origins, int32(n))
	}
}

// appendTexts fills an empty vector, and reports whether every record is UTF-8 of a lawful size. One
// check serves for many records, since none starts within a character.
func appendTexts(v *vec.Vector, records [][]byte) bool {
	const cached = 8 << 10 // so that text is checked while it is in the processor's first cache
	checked := 0
	for _, record := range records {
		if record == nil || len(record) > format.MaxRecordSize || len(record) > 0 && !utf8.RuneStart(record[0]) {
			return false
		}
		if v.AppendBytes(record); len(v.Data)-checked >= cached {
			if !utf8.Valid(v.Data[checked:]) {
				return false
			}
			checked = len(v.Data)
		}
	}
	return utf8.Valid(v.Data[checked:])
}

func (c *codec) appendValue(v *vec.Vector, record []byte) (err error) {
	switch kind := c.column.Type.Kind; {
	case record == nil && c.column.Type.NotNull:
		return errNull
	case record == nil:
		v.AppendNull()
	case len(record) > format.MaxRecordSize:
		return errTooLarge
	case c.width > 0 && len(record) != c.width:
		return fmt.Errorf("the record has %d bytes, but the type takes %d; to read a number from text, declare the column as STRING and CAST it",
			len(record), c.width)
	case kind == types.Boolean:
		vec.Append(v, record[0] != 0)
	case c.width > 0:
		v.Data = c.appendOrdered(v.Data, record)
		v.EndRows(1)
	case c.column.Type.IsBinary() || c.charset == nil && utf8.Valid(record):
		v.AppendBytes(record)
	case c.charset != nil:
		if record, err = c.toUTF8(record); err == nil {
			v.AppendBytes(record)
		}
	case c.strict:
		return errCharset
	default:
		v.AppendString(string(bytes.Runes(record))) // U+FFFD for each stray byte
	}
	return err
}

// appendOrdered appends a number, turned between a vector's byte order and a record's.
func (c *codec) appendOrdered(dst, number []byte) []byte {
	if dst = append(dst, number...); c.bigEndian {
		slices.Reverse(dst[len(dst)-len(number):])
	}
	return dst
}

// Append implements format.Encoder. It returns nil for a NULL.
func (c *codec) Append(dst []byte, b *vec.Batch, row int) ([]byte, error) {
	v, start := b.Columns[0], len(dst)
	switch {
	case v.IsNull(row) && c.inFile:
		return dst, errLine
	case v.IsNull(row):
		return nil, nil
	case c.width > 0:
		dst = c.appendOrdered(dst, v.Data[row*c.width:][:c.width])
	case c.charset == nil || c.column.Type.IsBinary():
		dst = append(dst, v.Bytes(row)...)
	default:
		text, err := c.fromUTF8(v.Bytes(row))
		if err != nil {
			return dst, err
		}
		dst = append(dst, text...)
	}
	if c.inFile && c.strict && bytes.IndexByte(dst[start:], '\n') >= 0 {
		return dst, errLine
	}
	if dst == nil {
		dst = []byte{}
	}
	return dst, nil
}

// Frame implements format.Framer. Every line is a record, even an empty one.
func (c *codec) Frame(spans []format.Span, data []byte, limit int, final bool) []format.Span {
	for start := 0; start < len(data) && len(spans) < limit; {
		end, next := len(data), len(data)
		if length := bytes.IndexByte(data[start:], '\n'); length >= 0 {
			end, next = start+length, start+length+1
		} else if !final {
			break
		}
		if end > start && data[end-1] == '\r' && end-start != c.width {
			end--
		}
		spans, start = append(spans, format.Span{End: int32(end), Next: int32(next)}), next
	}
	return spans
}

// Preamble implements format.Framer.
func (c *codec) Preamble(start []byte, _ bool) (int, error) {
	if c.strict && c.WantsUTF8() && bytes.HasPrefix(start, []byte(format.ByteOrderMark)) {
		return len(format.ByteOrderMark), nil
	}
	return 0, nil
}

// WantsUTF8 implements format.Framer.
func (c *codec) WantsUTF8() bool { return c.charset == nil && c.column.Type.IsString() }
