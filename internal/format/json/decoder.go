package json

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errTooLarge  = fmt.Errorf("the record is larger than %d MiB", format.MaxRecordSize>>20)
	errNotRecord = errors.New("the record is not a JSON object, nor an array of objects")
	errCutShort  = errors.New("the record ends before its JSON does; it was cut short, or runs over several lines")
	errTrailing  = errors.New("text follows the end of the JSON; a record holds one object, or one array of objects")
	errManyLines = errors.New("its JSON runs over several lines, as when pretty-printed, but the json format reads " +
		"one record from each line; convert the file, such as with: jq -c 'if type == \"array\" then .[] end'")
)

// groupSize is about how many bytes of records are padded at once.
const groupSize = 8 << 10

var byteOrderMark = []byte("\ufeff")

// A fault is why a scan or a reader failed.
type fault struct {
	cause error
	// column refused a value. If it is nil, the JSON is malformed at the position at.
	column *column
	at     int
}

// inField describes the fault of a value that its column refused.
func (f fault) inField() error {
	if f.column == nil {
		return f.cause
	}
	return fmt.Errorf("field %s (%s): %w", f.column.path, f.column.typ.Nullable(), f.cause)
}

type decoder struct {
	in input
	settings
	// countsRepeats makes a repeated key use up one of an object's fields, as in Flink's parser.
	countsRepeats bool
	// bigDecimals spells fractions as Flink's older decoder does once any column is a DECIMAL.
	bigDecimals bool

	root *column
	// record is set if rows come in an envelope.
	record *Record
	// batch lends the root the columns of a batch.
	batch vec.Vector
	fault fault
	// rows and ignored count for the batch so far.
	rows, ignored int

	// These buffers hold the records, an unescaped string, and an unescaped key with its padding.
	group, text, name []byte
	// marks is a stack of positions, for objects that may turn out to repeat a key.
	marks   []int
	repeats rowwise.Repeats
}

func newDecoder(s settings, schema format.Schema) *decoder {
	rules := scalar.Rules{Strict: s.strict, ISO: s.iso, Zone: schema.Zone}
	return &decoder{
		settings: s, countsRepeats: !s.strict && !s.tree, bigDecimals: s.tree && hasDecimal(schema.Read),
		root: newColumn(schema.Read, "", 0, rules),
	}
}

func hasDecimal(t types.Type) bool {
	return t.Kind == types.Decimal || slices.ContainsFunc(t.Fields, func(f types.Field) bool { return hasDecimal(f.Type) })
}

// Decode implements format.Decoder.
func (d *decoder) Decode(records [][]byte, out *format.Decoded) {
	out.Reset()
	d.batch = vec.Vector{Children: out.Rows.Columns, Nulls: d.batch.Nulls[:0]}
	d.root.begin(&d.batch)
	d.root.extend(len(records))
	d.rows, d.ignored = 0, 0
	origins, oneEach := out.Rows.Origins, true
	var next input
	copied := 0
	for n, record := range records {
		if n == copied {
			var count int
			next, count = d.copyGroup(records[n:])
			copied += count
		}
		first, ignored := d.rows, d.ignored
		ok := len(record) <= format.MaxRecordSize
		if ok {
			d.in, next = next, next.following(len(record))
			if d.record != nil {
				ok = d.record.decode(record)
			} else {
				ok = d.decodeRecord(record)
			}
		}
		if !ok {
			d.root.discard(first, d.rows)
			d.rows, d.ignored = first, ignored
			if d.ignoreErrors {
				d.ignored++
			} else {
				out.Bad = append(out.Bad, vec.RowError{Row: int32(n), Err: d.explain(record)})
			}
		}
		if oneEach && d.rows != n+1 {
			origins, oneEach = append(origins, vec.FirstRows(first)...), false
		}
		for !oneEach && len(origins) < d.rows {
			origins = append(origins, int32(n))
		}
	}
	d.root.finish(&d.batch, d.rows)
	out.Rows.Len, out.Rows.Origins, out.Ignored = d.rows, origins, d.ignored
	if d.record != nil {
		d.record.finish(out.Rows)
	}
}

// copyGroup pads the first of records, and as many more as stay in the first-level cache. Copying
// them together lets the processor wait for all their memory at once. A record that is too large
// is a group by itself, and is not copied.
func (d *decoder) copyGroup(records [][]byte) (first input, count int) {
	size := len(records[0])
	if size > format.MaxRecordSize {
		return input{}, 1
	}
	for count = 1; count < len(records) && size+len(records[count]) < groupSize; count++ {
		size += len(records[count]) + len(terminator)
	}
	return pad(&d.group, records[:count]...), count
}

// firstToken returns where the JSON starts in record, which is the input.
func (d *decoder) firstToken(record []byte) int {
	if d.in.at(0) == byteOrderMark[0] && bytes.HasPrefix(record, byteOrderMark) {
		return d.in.pastSpace(len(byteOrderMark))
	}
	return d.in.pastSpace(0)
}

// decodeRecord adds a record's rows, or records a fault and reports false.
func (d *decoder) decodeRecord(record []byte) bool {
	i := d.firstToken(record)
	switch {
	case d.in.at(i) == '[':
		var more bool
		for i, more = d.enter(i, ']'); more; {
			i, more = d.next(d.decodeElement(i), ']')
		}
	case i == len(record) && (i == 0 || !d.countsRepeats):
		d.ignored++
	default:
		i = d.decodeObject(i)
	}
	if i != failed && i != len(record) && d.strict && d.in.pastSpace(i) != len(record) {
		i = d.refuse(d.root, errTrailing)
	}
	return i != failed
}

func (d *decoder) decodeObject(i int) int {
	switch {
	case d.in.at(i) == '{':
		d.root.reserve(d.rows)
		if i = readRow(d, d.root, d.rows, i); i != failed {
			d.rows++
		}
		return i
	case d.tree && !d.strict && d.in.isNull(i):
		d.ignored++
		return i + 4
	}
	return d.refuse(d.root, errNotRecord)
}

// decodeElement reads one object of an array. Under ignore-parse-errors a bad one is dropped alone.
func (d *decoder) decodeElement(i int) int {
	end := d.decodeObject(i)
	if end == failed && d.ignoreErrors && d.fault.column != nil {
		d.root.discard(d.rows, d.rows)
		d.ignored++
		return d.skip(i, 1)
	}
	return end
}

// explain turns the fault of the record just decoded into an error.
func (d *decoder) explain(record []byte) error {
	if len(record) > format.MaxRecordSize {
		return errTooLarge
	}
	if c := d.fault.column; c == d.root {
		return recordMistake(record, d.fault.cause)
	} else if c != nil && d.skip(d.firstToken(record), 0) != failed {
		// Had the JSON been malformed further on, as when cut short, that would be the real cause.
		return d.fault.inField()
	}
	if d.fault.at >= len(record) {
		return errCutShort
	}
	return fmt.Errorf("invalid JSON at byte %d: %w", d.fault.at+1, syntaxMistake(record, d.fault.at, d.fault.cause))
}

// Whole implements format.LineDecoder.
func (d *decoder) Whole(line []byte) bool {
	d.in = pad(&d.group, line)
	i := d.firstToken(line)
	if d.in.at(i) != '{' && d.in.at(i) != '[' {
		return false
	}
	end := d.skip(i, 0)
	return end != failed && (!d.strict || d.in.pastSpace(end) == len(line))
}

// CheckLayout implements format.LineDecoder. It tells a first value that runs over several lines
// from a first line that is merely cut short by whether the lines after it continue the JSON.
func (d *decoder) CheckLayout(start []byte, complete bool) error {
	if d.ignoreErrors && !d.strict {
		return nil
	}
	d.in = pad(&d.group, start)
	i := d.firstToken(start)
	if d.in.at(i) != '{' && d.in.at(i) != '[' {
		return nil
	}
	end, lines := d.skip(i, 0), 1
	if end == failed {
		// Where the text runs out, a cut line and one good one could still look like a single value.
		if complete || d.fault.at < len(start)-len("\\u0000") {
			return nil
		}
		end, lines = len(start), 3
	}
	if bytes.Count(start[i:end], []byte("\n")) >= lines {
		return errManyLines
	}
	return nil
}
