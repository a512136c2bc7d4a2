package protobuf

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/types"
)

var (
	errMalformed = errors.New("the data is not protobuf, or was cut short")
	errRequired  = errors.New("the field is required, but is not set")
	errWireType  = errors.New("it is stored as another type than the message declares; the record was written as another message")
	errHeader    = errors.New("the record starts with a zero byte, as a schema registry's header does; the protobuf format reads bare messages")
)

type decoder struct {
	settings
	root *message
	rows rowwise.Builder
	maps rowwise.Maps
}

func newDecoder(s settings, read types.Type) *decoder {
	return &decoder{settings: s, root: s.bindMessage(s.message, read, "")}
}

// Decode implements format.Decoder.
func (d *decoder) Decode(records [][]byte, out *format.Decoded) {
	d.rows.Begin(out)
	d.root.attach(out.Rows.Columns)
	for _, record := range records {
		// A tombstone is nil. An empty record is a message with nothing set.
		if record == nil {
			d.rows.Ignore()
			continue
		}
		err := d.read(record)
		if err == nil {
			d.rows.Keep()
			continue
		}
		if d.root.forget(); d.ignoreErrors {
			d.rows.Ignore()
		} else {
			d.rows.Reject(err)
		}
	}
}

func (d *decoder) read(record []byte) error {
	switch {
	case len(record) > format.MaxRecordSize:
		return rowwise.ErrTooLarge
	case len(record) > 0 && record[0] == 0:
		return errHeader
	}
	if err := d.merge(d.root, record); err != nil {
		return err
	}
	return d.finish(d.root, true)
}

// varint is protowire.ConsumeVarint, with the usual case inlined.
func varint(data []byte) (uint64, int) {
	if len(data) > 0 && data[0] < 0x80 {
		return uint64(data[0]), 1
	}
	return protowire.ConsumeVarint(data)
}

// consumeNumber reads a value of a numeric wire type. The size is negative if it fails.
func consumeNumber(wire protowire.Type, data []byte) (raw uint64, size int) {
	switch wire {
	case protowire.Fixed32Type:
		narrow, size := protowire.ConsumeFixed32(data)
		return uint64(narrow), size
	case protowire.Fixed64Type:
		return protowire.ConsumeFixed64(data)
	default:
		return protowire.ConsumeVarint(data)
	}
}

// mergeUsual takes the leading fields of data that are plain and have a one-byte tag, and returns
// the rest. It leaves text that is long or not ASCII, and whatever is malformed.
func (m *message) mergeUsual(data []byte) (rest []byte, err error) {
	at := 0
	for at+1 < len(data) {
		f, first := m.usual[data[at]], data[at+1]
		if f == nil || f.seen {
			break
		}
		if f.text {
			end := at + 2 + int(first)
			if first >= 0x80 || end > len(data) || !rowwise.AppendASCII(f.values, data[at+2:end]) {
				break
			}
			f.seen, at = true, end
			continue
		}
		raw, size := uint64(first), 1
		if f.wire != protowire.VarintType {
			raw, size = consumeNumber(f.wire, data[at+1:])
		} else if first >= 0x80 {
			raw, size = protowire.ConsumeVarint(data[at+1:])
		}
		if size < 0 {
			break
		}
		f.seen, at = true, at+1+size
		if err := f.number(f.values, raw); err != nil {
			return nil, f.path.Wrap(err)
		}
	}
	return data[at:], nil
}

// merge adds the fields in data to the open row of m. A message may come in several parts.
func (d *decoder) merge(m *message, data []byte) error {
	for len(data) > 0 {
		var err error
		if data, err = m.mergeUsual(data); len(data) == 0 {
			return err
		}
		tag, size := varint(data)
		number, wire := protowire.DecodeTag(tag)
		if size < 0 || number < protowire.MinValidNumber || number > protowire.MaxValidNumber {
			return m.path.Wrap(errMalformed)
		}
		data = data[size:]
		var f *field
		if int(number) < len(m.dense) {
			f = m.dense[number]
		} else if number >= denseNumbers {
			f = m.sparse[number]
		}
		var raw uint64
		var content []byte
		switch wire {
		case protowire.VarintType:
			raw, size = varint(data)
		case protowire.BytesType:
			if raw, size = varint(data); size > 0 && raw <= uint64(len(data)-size) {
				content = data[size:][:raw]
				size += len(content)
			} else {
				size = -1
			}
		case protowire.Fixed32Type, protowire.Fixed64Type:
			raw, size = consumeNumber(wire, data)
		case protowire.StartGroupType:
			content, size = protowire.ConsumeGroup(number, data)
		default:
			size = -1
		}
		if size < 0 && f != nil {
			return f.path.Wrap(errMalformed)
		} else if size < 0 {
			return m.path.Wrap(fmt.Errorf("at field number %d: %w", number, errMalformed))
		}
		if data = data[size:]; f == nil {
			continue
		}
		switch {
		case wire == f.wire && f.plain && !f.seen:
			if f.seen = true; f.number != nil {
				err = f.number(f.values, raw)
			} else {
				err = f.bytes(f.values, content)
			}
			if err != nil {
				return f.path.Wrap(err)
			}
		case wire == f.wire:
			err = d.set(f, raw, content)
		case wire == protowire.BytesType && f.repeated && f.number != nil:
			err = d.setPacked(f, content)
		case d.strict && f.column != nil:
			err = f.path.Wrap(errWireType)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) setPacked(f *field, content []byte) error {
	for len(content) > 0 {
		raw, size := consumeNumber(f.wire, content)
		if size < 0 {
			return f.path.Wrap(errMalformed)
		}
		if err := d.set(f, raw, nil); err != nil {
			return err
		}
		content = content[size:]
	}
	return nil
}

// set gives a field a value, which is raw or content, as its wire type says.
func (d *decoder) set(f *field, raw uint64, content []byte) (err error) {
	if f.keeps != nil && !f.keeps(raw) {
		return nil
	}
	if f.oneof != nil {
		if other := f.oneof.current; other != nil && other != f {
			other.unset()
		}
		f.oneof.current = f
	}
	if f.repeated {
		if !d.rows.Spend(f.weight) {
			return f.path.Wrap(rowwise.ErrNoRoom)
		}
	} else if f.seen && f.message == nil {
		f.unset()
	}
	switch f.seen = true; {
	case f.number != nil:
		err = f.number(f.values, raw)
	case f.bytes != nil:
		err = f.bytes(f.values, content)
	case f.message != nil:
		if err = d.merge(f.message, content); err == nil && f.repeated {
			if err = d.finish(f.message, true); !f.isMap {
				f.values.EndRows(1)
			}
		}
		return err
	}
	if err != nil {
		return f.path.Wrap(err)
	}
	return nil
}

// unset takes back the value of a field that is not repeated.
func (f *field) unset() {
	switch f.seen = false; {
	case f.message != nil:
		f.column.Truncate(f.column.Len())
		f.message.forget()
	case f.column != nil:
		f.column.Truncate(f.column.Len() - 1)
	}
}

// forget drops the state of the open row, at every depth.
func (m *message) forget() {
	for _, f := range m.columns {
		if f.seen = false; f.message != nil {
			f.message.forget()
		}
	}
	m.forgetUnread()
}

func (m *message) forgetUnread() {
	for _, f := range m.watched {
		f.seen = false
	}
	for _, group := range m.oneofs {
		group.current = nil
	}
}

// finish ends the open row in each of m's columns. If m was not present, the row is its default.
func (d *decoder) finish(m *message, present bool) error {
	for _, f := range m.required {
		if present && !f.seen {
			return f.path.Wrap(errRequired)
		}
	}
	for _, f := range m.columns {
		if !f.seen || f.repeated || f.message != nil {
			if err := d.complete(f); err != nil {
				return err
			}
		}
		f.seen = false
	}
	m.forgetUnread()
	return nil
}

// complete ends the row of a field that is absent, or that is made of other values.
func (d *decoder) complete(f *field) (err error) {
	switch {
	case !f.seen && !f.defaults && f.column.Type.NotNull:
		err = rowwise.ErrNull
	case !f.seen && !f.defaults:
		f.column.AppendNull()
	case f.isMap:
		d.maps.End(f.column)
	case f.repeated:
		f.column.EndCollection()
	case f.message != nil:
		f.column.EndRows(1)
		return d.finish(f.message, f.seen)
	case f.number != nil:
		err = f.number(f.column, f.defaultNumber)
	default:
		err = f.bytes(f.column, f.defaultBytes)
	}
	if err != nil {
		return f.path.Wrap(err)
	}
	return nil
}
