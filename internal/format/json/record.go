package json

import (
	"errors"
	"slices"

	"github.com/frazil-dev/frazil/vec"
)

var (
	errNotEnvelope     = errors.New("the record is not a JSON object")
	errEnvelopeTrailer = errors.New("text follows the end of the JSON; a record holds one object")
	// errFault says that the decoder's fault holds the cause.
	errFault = errors.New("the record is not valid JSON")
)

// A Record is the record that an Envelope unwraps, and the rows that it has given.
type Record struct {
	d        *decoder
	envelope Envelope
	scan     func(i int) int

	text []byte
	// kinds has an entry for each row of the batch that has been added.
	kinds []vec.RowKind
	// first is the record's first row.
	first int
	// early lists the rows from first on that the scan decoded. Add takes them over while they
	// are the ones that it is asked for.
	early []earlyRow
	// blanks lists the columns that Patch makes NULL.
	blanks []*column
}

type earlyRow struct {
	place Place
	// ignored is the decoder's count before the row.
	ignored int
}

// decode adds a record's rows, or records a fault and reports false.
func (r *Record) decode(text []byte) bool {
	d := r.d
	if i := d.firstToken(text); len(text) == 0 || d.strict && (i == len(text) || d.in.isNull(i) && d.in.pastSpace(i+4) == len(text)) {
		return true // a tombstone, or what a dump of a topic shows for one
	}
	r.text, r.first, r.early, r.blanks = text, d.rows, r.early[:0], r.blanks[:0]
	err := r.envelope.Unwrap(r)
	r.dropEarly()
	switch {
	case err == nil:
		return true
	case d.ignoreErrors && !d.strict:
		// Flink keeps the whole changes that came before the fault.
		if d.rows > r.first && r.kinds[d.rows-1] == vec.UpdateBefore {
			d.root.discard(d.rows-1, d.rows)
			d.rows, r.kinds = d.rows-1, r.kinds[:d.rows-1]
		}
		d.ignored++
		return true
	case !errors.Is(err, errFault):
		d.refuse(d.root, err)
	}
	r.kinds = r.kinds[:r.first]
	return false
}

// finish gives the batch its kinds, unless all are inserts.
func (r *Record) finish(rows *vec.Batch) {
	if slices.ContainsFunc(r.kinds, func(kind vec.RowKind) bool { return kind != vec.Insert }) {
		rows.Kinds = append(rows.Kinds, r.kinds...)
	}
	r.kinds, r.text = r.kinds[:0], nil
}

// Bytes returns the whole record.
func (r *Record) Bytes() []byte { return r.text }

// Scan checks the record's JSON and notes its members. It comes before any use of a Place.
func (r *Record) Scan() error {
	d := r.d
	i := d.firstToken(r.text)
	if d.in.at(i) != '{' {
		return errNotEnvelope
	}
	switch i = r.scan(i); {
	case i == failed:
		return errFault
	case d.strict && d.in.pastSpace(i) != len(r.text):
		return errEnvelopeTrailer
	}
	return nil
}

// pass returns the end of the value at i, which it decodes on the way if it is likely to be a row.
// A row that is refused is left for Add to report.
func (r *Record) pass(i, depth int, likely bool) int {
	if d := r.d; likely && d.in.at(i) == '{' {
		ignored := d.ignored
		if end := d.decodeObject(i); end != failed {
			r.early = append(r.early, earlyRow{Place(i), ignored})
			return end
		}
		d.root.discard(d.rows, d.rows)
		d.ignored = ignored
	}
	return r.d.skip(i, depth)
}

// dropEarly discards the rows that were decoded and not added.
func (r *Record) dropEarly() {
	if d, added := r.d, len(r.kinds); d.rows > added {
		d.root.discard(added, d.rows)
		d.rows, d.ignored = added, r.early[added-r.first].ignored
	}
}

// IsNull reports whether v is null or missing.
func (r *Record) IsNull(v Place) bool { return v == 0 || r.d.in.isNull(int(v)) }

// IsObject reports whether v is an object.
func (r *Record) IsObject(v Place) bool { return v != 0 && r.d.in.at(int(v)) == '{' }

// IsArray reports whether v is an array.
func (r *Record) IsArray(v Place) bool { return v != 0 && r.d.in.at(int(v)) == '[' }

// Text returns the text of a string, the JSON of any other value, or nil if v is missing. It is
// valid until the next call on r.
func (r *Record) Text(v Place) []byte {
	d, i := r.d, int(v)
	switch {
	case v == 0:
		return nil
	case d.in.at(i) == '"':
		text, _ := d.textAt(d.root.object.stranger, i)
		return text
	}
	return d.in.bytes(i, d.skip(i, 0))
}

// Add adds the object v as a row.
func (r *Record) Add(v Place, kind vec.RowKind) error {
	d := r.d
	if next := len(r.kinds); d.rows == next || r.early[next-r.first].place != v {
		if !r.IsObject(v) {
			return errNotObject
		}
		if r.dropEarly(); d.decodeObject(int(v)) == failed {
			d.root.discard(d.rows, d.rows)
			return d.fault.inField()
		}
	}
	r.kinds = append(r.kinds, kind)
	return nil
}

// Patch gives the last row that was added the fields that the object v has, and keeps the others.
func (r *Record) Patch(v Place) error {
	if !r.IsObject(v) {
		return errNotObject
	}
	r.dropEarly()
	d, row := r.d, r.d.rows-1
	for _, field := range r.blanks {
		field.discard(row, row)
	}
	// To the coming visit each field has been seen already, so a key replaces it as a repeat does.
	for _, field := range d.root.children {
		field.visit = d.root.object.visit + 1
	}
	if readRow(d, d.root, row, int(v)) == failed {
		return d.fault.inField()
	}
	return nil
}

// BlankNamed makes each later Patch of the record start with NULL in every nullable column that is
// named by a key in v, at any depth.
func (r *Record) BlankNamed(v Place) {
	r.d.root.object.visit++
	r.blankNamed(int(v))
}

func (r *Record) blankNamed(i int) int {
	d, closer := r.d, byte(']')
	switch d.in.at(i) {
	case '{':
		closer = '}'
	case '[':
	default:
		return d.skip(i, 0)
	}
	i, more := d.enter(i, closer)
	for more {
		if closer == '}' {
			name, end := d.textAt(d.root.object.stranger, i)
			field := d.root.field(pad(&d.name, name), 0, len(name))
			if field.wanted && !field.typ.NotNull && field.visit != d.root.object.visit {
				field.visit, r.blanks = d.root.object.visit, append(r.blanks, field)
			}
			i = d.pastColon(end)
		}
		i, more = d.next(r.blankNamed(i), closer)
	}
	return i
}
