package csv

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

const (
	// A run is small enough to stay in the processor's first cache.
	runRecords, runBytes = 64, 16 << 10
	// stride is how many bytes are searched or copied at once.
	stride = 16
	// padding is how far past its end a run may be read.
	padding = max(stride, scalar.WindowSize)
)

// A run is some records that are cut into fields together, and then converted a column at a time,
// which is much quicker than a record at a time.
type run struct {
	text []byte
	// records has the part of each that is still to be cut, and places the fields of each column in turn.
	records, places []place
}

type place struct{ from, to int32 }

// failed is where cutting goes on in a record that is not plain: past the end of any.
const failed = math.MaxInt32

// runLength returns how many of the first records make a run. It is at least 1.
func runLength(records [][]byte) (n int) {
	for size := 0; n < min(len(records), runRecords) && size < runBytes; n++ {
		size += len(records[n])
	}
	return n
}

// decodeRun adds a row for each record. If any needs more care, it adds none and returns false.
func (d *decoder) decodeRun(records [][]byte, out *format.Decoded) bool {
	if !d.cutRun(records) {
		return false
	}
	d.validText, d.ignored = true, 0
	for i, c := range d.columns {
		if !d.appendColumn(c, out.Rows.Columns[i]) {
			truncate(out.Rows)
			return false
		}
	}
	out.Rows.Len, out.Ignored = out.Rows.Len+len(records), out.Ignored+d.ignored
	return true
}

// cutRun fills the run, and reports whether each record is UTF-8 and has just the table's fields.
func (d *decoder) cutRun(records [][]byte) bool {
	count := len(d.row.Fields)
	if count == 0 || d.delimiter[0] >= utf8.RuneSelf || len(d.quote) > 1 || d.trim || d.comments {
		return false
	}
	delimiter, quote := d.delimiter[0], -1
	if len(d.quote) == 1 {
		quote = int(d.quote[0])
	}
	text, uncut := d.run.text[:0], d.run.records[:0]
	for _, record := range records {
		if len(record) > runBytes || len(record) < count || !d.inFile && !isBareLine(record) {
			return false
		}
		uncut = append(uncut, place{int32(len(text)), int32(len(text) + len(record))})
		text = append(append(text, record...), delimiter, byte(max(quote, 0))) // these two end any search
	}
	d.run.text, d.run.records = slices.Grow(text, padding), uncut
	if !utf8.Valid(text) {
		return false
	}
	d.run.places = slices.Grow(d.run.places[:0], len(records)*count)[:len(records)*count]
	for position := range count {
		cutPlain(d.run.column(position), uncut, d.run.base(), delimiter, quote)
	}
	escapes := len(d.escape) > 0 && bytes.Contains(text, d.escape)
	for n, rest := range uncut {
		if (escapes || rest.from != rest.to+1) && !d.cutEscaped(n, records[n]) {
			return false
		}
	}
	return true
}

// isBareLine reports whether a message is certainly one row, with nothing around it.
func isBareLine(message []byte) bool {
	return message[0] > ' ' && message[0] != format.ByteOrderMark[0] && bytes.IndexByte(message, '\n') < 0 && bytes.IndexByte(message, '\r') < 0
}

func (r *run) base() unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(r.text)) }

func (r *run) column(position int) []place {
	return r.places[position*len(r.records):][:len(r.records)]
}

// cutPlain takes the next field off each record, if it has either no quotes or one pair right around
// it. No search waits for the one before, as it would within a record.
func cutPlain(fields, records []place, text unsafe.Pointer, delimiter byte, quote int) {
	for n := 0; n < len(records); {
		n += cutBare(fields[n:], records[n:], text, uint64(delimiter)*eachByte, quote)
		for ; n < len(records); n++ {
			from, end := int(records[n].from), int(records[n].to)
			if from > end {
				records[n].from = failed
				continue
			} else if int(byteAt(text, from)) != quote {
				break
			}
			i := search(text, from+1, uint64(quote)*eachByte)
			fields[n], records[n].from = place{int32(from + 1), int32(i)}, int32(i+2)
			if i >= end || byteAt(text, i+1) != delimiter {
				records[n].from = failed
			}
		}
	}
}

// cutBare is cutPlain for as long as the fields have no quotes. It returns how many it took.
func cutBare(fields, records []place, text unsafe.Pointer, delimiters uint64, quote int) int {
	fields = fields[:len(records)]
	for n, record := range records {
		i := int(record.from)
		if record.from > record.to || int(byteAt(text, i)) == quote {
			return n
		}
		length := distance(wordAt(text, i)^delimiters, wordAt(text, i+8)^delimiters)
		for i += length; length == stride; i += length {
			length = distance(wordAt(text, i)^delimiters, wordAt(text, i+8)^delimiters)
		}
		fields[n], records[n].from = place{record.from, int32(i)}, int32(i+1)
	}
	return len(records)
}

// search returns the first place from i of the byte that stops repeats.
func search(text unsafe.Pointer, i int, stops uint64) int {
	for length := stride; length == stride; i += length {
		length = distance(wordAt(text, i)^stops, wordAt(text, i+8)^stops)
	}
	return i
}

// distance counts the bytes of two words before the first zero. It has no branch, as lengths are hard to predict.
func distance(first, second uint64) int {
	first, second = zeroBytes(first), zeroBytes(second)
	first, second = (first-1)&^first, (second-1)&^second // the bits below the first flag
	second &= uint64(int64(first) >> 63)
	return int((first>>7&eachByte + second>>7&eachByte) * eachByte >> 56)
}

func byteAt(text unsafe.Pointer, i int) byte { return *(*byte)(unsafe.Add(text, i)) }

func wordAt(text unsafe.Pointer, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(text, i))[:])
}

// cutEscaped splits record n in full, and adds the text of its fields to the run.
func (d *decoder) cutEscaped(n int, record []byte) bool {
	if d.split(record) != nil || len(d.fields) != len(d.row.Fields) {
		return false
	}
	text := d.run.text
	for position, field := range d.fields {
		d.run.column(position)[n] = place{int32(len(text)), int32(len(text) + len(field))}
		text = append(text, field...)
	}
	d.run.text = slices.Grow(text, padding)
	return true
}

// appendColumn adds one field of each record in the run to v, and reports whether all could be read.
func (d *decoder) appendColumn(c *column, v *vec.Vector) bool {
	text, places := d.run.text, d.run.column(c.position)
	if c.typ.IsString() && !d.hasNullLiteral {
		d.run.appendStrings(v, places)
		return true
	}
	if c.typ.IsTimestamp() && !c.typ.IsLongTimestamp() && !d.hasNullLiteral {
		return d.appendTimestamps(c, v, places)
	}
	isNumber := !d.hasNullLiteral && (c.typ.Kind == types.Int || c.typ.Kind == types.BigInt || c.typ.Kind == types.Decimal && !c.typ.IsLongDecimal())
	for _, p := range places {
		if isNumber {
			n, ok := shortNumber(binary.LittleEndian.Uint64(text[p.from:p.from+8]), int(p.to-p.from), c.typ.Scale)
			if ok && appendNumber(c, v, n) {
				continue
			}
		}
		if d.appendValue(c, v, text[p.from:p.to]) != nil {
			return false
		}
	}
	return true
}

func (d *decoder) appendTimestamps(c *column, v *vec.Vector, places []place) bool {
	for _, p := range places {
		field := d.run.text[p.from:p.to]
		window := (*scalar.Window)(field[:scalar.WindowSize])
		if micros, length, ok := c.minute.Read(window); ok && length == len(field) {
			vec.Append(v, micros)
		} else if d.appendUsual(c, v, field) {
			c.minute.Learn(window, len(field), vec.Values[int64](v)[v.Len()-1], &c.typ)
		} else if d.appendValue(c, v, field) != nil {
			return false
		}
	}
	return true
}

// shortNumber reads the first length bytes of a word, if they are digits with just scale after a point.
func shortNumber(word uint64, length, scale int) (n int64, ok bool) {
	if length > 8 || length <= scale {
		return 0, false
	}
	if scale > 0 {
		length--
		point := 8 * uint(length-scale) & 63
		if byte(word>>point) != '.' {
			return 0, false
		}
		word = word&(1<<point-1) | word>>point>>8<<point
	}
	return int64(scalar.JoinDigits(word, length)), scalar.NonDigits(word)<<(64-8*uint(length)) == 0
}

// appendNumber adds the result of shortNumber, if it fits.
func appendNumber(c *column, v *vec.Vector, n int64) bool {
	if c.typ.Kind == types.Int {
		return appendIf(v, int32(n), true)
	}
	return appendIf(v, n, c.typ.Kind == types.BigInt || n < value.Pow10[c.typ.Precision])
}

func (r *run) appendStrings(v *vec.Vector, places []place) {
	rows, size, text := len(places), len(v.Data), r.base()
	v.Data, v.Offsets = slices.Grow(v.Data, len(r.text)+stride), slices.Grow(v.Offsets, rows)[:len(v.Offsets)+rows]
	data, offsets := unsafe.Pointer(unsafe.SliceData(v.Data)), v.Offsets[len(v.Offsets)-rows:]
	for row, p := range places {
		length := int(p.to - p.from)
		for i := 0; i == 0 || i < length; i += stride {
			*(*[stride]byte)(unsafe.Add(data, size+i)) = *(*[stride]byte)(unsafe.Add(text, int(p.from)+i))
		}
		size += length
		offsets[row] = int32(size)
	}
	v.Data = v.Data[:size]
	v.EndRows(rows)
}
