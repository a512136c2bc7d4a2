package json

import (
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
)

// An Envelope is a layout of JSON that wraps rows, and says what change each is. Each decoder has
// its own.
type Envelope interface {
	// Members lists the keys that matter. It is called once.
	Members() []Member
	// Check returns the check for values of a type, at any depth, or nil if they need none.
	Check(t types.Type) Check
	// Unwrap scans a record and adds its rows. An error makes it a bad record.
	Unwrap(r *Record) error
}

// A Check sees the JSON of a value after its column has read or refused it. An error refuses the
// value, and replaces the column's own reason.
type Check func(value []byte, refused bool) error

// A Member is a key of an envelope, and the places where Record.Scan notes what it holds.
type Member struct {
	Key   string
	Place *Place
	// Items, if set, gets the items of an array.
	Items *[]Place
	// Members, if set, are looked for in an object.
	Members []Member
	// Likely says that the object, or each item, usually becomes the next row. It is then decoded
	// during the scan, and not parsed a second time. Results are the same either way.
	Likely bool
}

// A Place is where a value lies in a Record. The zero Place stands for a key that is missing.
type Place int

// EnvelopeDecoders reads the options that all formats of enveloped JSON share, and returns what
// format.Format.Decoders does. Values convert as in Flink's older decoder, which those formats use.
func EnvelopeDecoders(options option.Set, schema format.Schema, newEnvelope func() Envelope) (func() format.Decoder, error) {
	s := sharedSettings(options, schema)
	s.tree = true
	if err := checkTable(options, schema.Read); err != nil {
		return nil, err
	}
	return func() format.Decoder {
		d, envelope := newDecoder(s, schema), newEnvelope()
		d.record = &Record{d: d, envelope: envelope}
		d.record.scan = d.record.scanner(envelope.Members(), 0)
		for _, child := range d.root.children {
			child.addChecks(envelope)
		}
		return d
	}, nil
}

func (c *column) addChecks(envelope Envelope) {
	for _, child := range c.children {
		child.addChecks(envelope)
	}
	read, check := c.read, envelope.Check(c.typ)
	if check == nil {
		return
	}
	c.read = func(d *decoder, c *column, row, i int) int {
		end := read(d, c, row, i)
		valueEnd := end
		if end == failed && d.fault.column == c {
			valueEnd = d.skip(i, c.depth)
		}
		if valueEnd != failed {
			if err := check(d.in.bytes(d.in.pastSpace(i), valueEnd), end == failed); err != nil {
				return d.refuse(c, err)
			}
		}
		return end
	}
}

// scanner returns a function that notes the members of the object at i, and returns its end. The
// object is read as a ROW with no vectors, so that its keys are predicted as those of a row are.
func (r *Record) scanner(members []Member, depth int) func(i int) int {
	var fields []types.Field
	for _, m := range members {
		fields = append(fields, types.Field{Name: m.Key, Type: types.Of(types.Null).Nullable()})
	}
	object := newColumn(types.RowOf(fields...), "", depth, scalar.Rules{})
	object.nulls = make([]bool, 1)
	for n, m := range members {
		object.children[n].read = r.memberReader(m, depth+1)
	}
	return func(i int) int {
		forget(members)
		return readRow(r.d, object, 0, i)
	}
}

func forget(members []Member) {
	for i := range members {
		m := &members[i]
		if *m.Place = 0; m.Items != nil {
			*m.Items = (*m.Items)[:0]
		}
		if m.Members != nil {
			forget(m.Members)
		}
	}
}

func (r *Record) memberReader(m Member, depth int) reader {
	var scanInner func(int) int
	if m.Members != nil {
		scanInner = r.scanner(m.Members, depth)
	}
	return func(d *decoder, _ *column, _, i int) int {
		i = d.in.pastSpace(i)
		*m.Place = Place(i)
		switch {
		case m.Items != nil && d.in.at(i) == '[':
			*m.Items = (*m.Items)[:0]
			i, more := d.enter(i, ']')
			for more {
				*m.Items = append(*m.Items, Place(i))
				i, more = d.next(r.pass(i, depth+1, m.Likely), ']')
			}
			return i
		case scanInner != nil && d.in.at(i) == '{':
			return scanInner(i)
		}
		return r.pass(i, depth, m.Likely)
	}
}
