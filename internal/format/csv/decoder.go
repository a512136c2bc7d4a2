package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

const (
	// spareFields is how many fields past the table's are counted.
	spareFields = 1000
	// maxMessageLines bounds the comments and blank lines around the row in a message.
	maxMessageLines = 1000
)

var (
	errTooLarge = fmt.Errorf("the record is larger than %d MiB", format.MaxRecordSize>>20)
	errManyRows = errors.New("the message holds several lines of CSV, but a message is one row")
	errNoRow    = errors.New("the message holds no row")
	errAllEmpty = errors.New("every field is empty, as in a spreadsheet's unused row; remove the line, " +
		"or set 'csv.null-literal' to '' to read it as a row of NULLs")
	// errNothing is no fault: the message is passed over.
	errNothing = errors.New("nothing to read")
)

type decoder struct {
	splitter
	row     types.Type
	columns []*column
	header  headerMatcher
	// leastFields is the fewest that a record may have.
	leastFields int
	// refusesEmptyRows is set if a record of empty fields is more likely a stray line than a row.
	refusesEmptyRows bool

	// validText is set if the whole record is UTF-8.
	validText bool
	ignored   int
	spans     []format.Span
	run       run
}

func newDecoder(s settings, schema format.Schema) *decoder {
	count := len(schema.Row.Fields)
	d := &decoder{
		splitter: splitter{settings: s, maxFields: count + spareFields},
		row:      schema.Row, header: newHeaderMatcher(schema.Row), leastFields: count,
		columns: newColumns(schema.Row, schema.Read, scalar.Rules{Strict: s.strict, Zone: schema.Zone}),
	}
	if s.ignoreErrors {
		d.leastFields = 0
	} else if s.inFile && !s.strict {
		d.leastFields = len(d.columns) // Flink compares with the columns that the query reads
	}
	d.refusesEmptyRows = s.strict && count > 1 && !s.ignoreErrors && (!s.hasNullLiteral || s.nullLiteral != "") &&
		slices.ContainsFunc(schema.Row.Fields, func(f types.Field) bool { return vec.Width(f.Type) > 0 })
	return d
}

// Decode implements format.Decoder.
func (d *decoder) Decode(records [][]byte, out *format.Decoded) {
	out.Reset()
	for n := 0; n < len(records); {
		end := n + runLength(records[n:])
		if !d.decodeRun(records[n:end], out) {
			for i := n; i < end; i++ {
				d.decodeAlone(records[i], i, out)
			}
		} else if out.Rows.Len < end {
			for i := n; i < end; i++ {
				out.Rows.Origins = append(out.Rows.Origins, int32(i))
			}
		}
		n = end
	}
}

// decodeAlone adds the row or the fault of record n. Origins are kept once a record has given no row.
func (d *decoder) decodeAlone(record []byte, n int, out *format.Decoded) {
	batch, oneEach := out.Rows, out.Rows.Len == n
	d.ignored = 0
	err := d.decodeRecord(record, batch.Columns)
	if err == nil {
		if batch.Len++; !oneEach {
			batch.Origins = append(batch.Origins, int32(n))
		}
		out.Ignored += d.ignored
		return
	}
	if truncate(batch); oneEach {
		batch.Origins = append(batch.Origins, vec.FirstRows(n)...)
	}
	if !d.ignoreErrors {
		err = d.explain(record, err)
	}
	if d.ignoreErrors || errors.Is(err, errNothing) {
		out.Ignored++
	} else {
		out.Bad = append(out.Bad, vec.RowError{Row: int32(n), Err: err})
	}
}

// truncate drops the values of rows that were begun and not ended.
func truncate(batch *vec.Batch) {
	for _, column := range batch.Columns {
		column.Truncate(batch.Len)
	}
}

func (d *decoder) decodeRecord(record []byte, vectors []*vec.Vector) (err error) {
	if d.fields = d.fields[:0]; len(record) > format.MaxRecordSize {
		return errTooLarge
	}
	if !d.inFile {
		if record, err = d.rowOf(record); err != nil {
			return err
		}
	}
	if err := d.split(record); err != nil {
		return err
	}
	fields := d.fields
	if len(fields) != len(d.row.Fields) && !d.fits(fields) {
		return errFieldCount
	}
	if len(fields[0]) == 0 && d.refusesEmptyRows && len(record) < len(fields)*len(d.delimiter) {
		return errAllEmpty
	}
	d.validText = utf8.Valid(record)
	for i, c := range d.columns {
		if c.position < len(fields) {
			err = d.appendValue(c, vectors[i], fields[c.position])
		} else {
			err = d.appendMissing(c, vectors[i])
		}
		if err != nil {
			return fmt.Errorf("field %s (%s): %w", types.QuoteName(c.name), c.typ.Nullable(), err)
		}
	}
	return nil
}

// fits reports whether a record has the right number of fields. Like Flink, it allows a delimiter
// after the last.
func (d *decoder) fits(fields [][]byte) bool {
	count := len(d.row.Fields)
	if len(fields) == count+1 {
		return len(value.TrimControls(fields[count])) == 0
	}
	return len(fields) >= d.leastFields && len(fields) <= count
}

// rowOf returns the row in a message. Flink drops any after the first.
func (d *decoder) rowOf(message []byte) (row []byte, err error) {
	if message == nil {
		return nil, errNothing
	}
	message = bytes.TrimPrefix(message, []byte(format.ByteOrderMark))
	d.spans = d.Frame(d.spans[:0], message, maxMessageLines, true)
	found, start := false, int32(0)
	for _, span := range d.spans {
		if span.End != format.Skipped && !found {
			row, found = message[start:span.End], true
		} else if span.End != format.Skipped && d.strict {
			return nil, errManyRows
		}
		start = span.Next
	}
	if int(start) < len(message) && d.strict {
		return nil, errManyRows
	}
	switch {
	case found:
		return row, nil
	case d.strict:
		return nil, errNothing
	}
	return nil, errNoRow
}
