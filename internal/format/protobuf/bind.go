package protobuf

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// denseNumbers is the least field number that is looked up in a map.
const denseNumbers = 1024

// A message fills the children of one vector. With its fields it holds the state of the row that
// is open, so each decoder has its own.
type message struct {
	path rowwise.Path
	// columns are the fields that are read, in the order of the children.
	columns []*field
	// watched are the fields that are not read but are required, or can displace one that is read.
	watched  []*field
	required []*field
	dense    []*field
	sparse   map[protowire.Number]*field
	oneofs   []*oneof
	// usual holds the plain numbers and texts by their tags, if those take one byte.
	usual [256]*field
}

// A oneof says which of its members the open row has, if any.
type oneof struct{ current *field }

type field struct {
	// seen is set once the open row has a value.
	seen bool
	// plain is set for a scalar that is read, and whose first value needs only to be appended.
	plain bool
	// text is set if the field is plain, and its column a string that takes its bytes.
	text bool
	wire protowire.Type
	// repeated is set for lists and maps, whose values go to the column's children.
	repeated, isMap bool
	// column is the field's vector, and values the one that gets each value. Both are nil unless it is read.
	column, values *vec.Vector
	// One of these three takes a value, as its wire type says.
	number  numberReader
	bytes   bytesReader
	message *message
	oneof   *oneof
	// keeps says whether a number counts as a value at all. It may be nil.
	keeps func(raw uint64) bool

	// defaults is set if an absent field gets its default, and not NULL.
	defaults      bool
	defaultNumber uint64
	defaultBytes  []byte

	weight int
	path   rowwise.Path
}

func (s settings) bindMessage(md protoreflect.MessageDescriptor, row types.Type, path rowwise.Path) *message {
	m := &message{path: path, columns: make([]*field, len(row.Fields)), sparse: map[protowire.Number]*field{}}
	oneofs := map[int]*oneof{}
	for i := range md.Fields().Len() {
		fd := md.Fields().Get(i)
		group, required := fd.ContainingOneof(), fd.Cardinality() == protoreflect.Required
		exclusive := group != nil && group.Fields().Len() > 1
		f := &field{wire: wireType(fd.Kind()), path: path.Field(string(fd.Name()))}
		if md.IsMapEntry() {
			f.path = path
		}
		if column := row.FieldIndex(string(fd.Name())); column >= 0 {
			s.bindField(f, fd, row.Fields[column].Type)
			m.columns[column] = f
		} else if required || exclusive {
			m.watched = append(m.watched, f)
		} else {
			continue
		}
		if required {
			m.required = append(m.required, f)
		}
		if exclusive {
			if oneofs[group.Index()] == nil {
				oneofs[group.Index()] = new(oneof)
				m.oneofs = append(m.oneofs, oneofs[group.Index()])
			}
			f.oneof = oneofs[group.Index()]
		}
		f.plain = (f.number != nil || f.bytes != nil) && !f.repeated && !exclusive && f.keeps == nil
		f.text = f.plain && f.bytes != nil && row.Fields[row.FieldIndex(string(fd.Name()))].Type.IsString()
		m.index(fd.Number(), f)
	}
	return m
}

func (m *message) index(number protowire.Number, f *field) {
	if tag := protowire.EncodeTag(number, f.wire); tag < 0x80 && (f.text || f.plain && f.number != nil) {
		m.usual[tag] = f
	}
	if number >= denseNumbers {
		m.sparse[number] = f
		return
	}
	m.dense = append(m.dense, make([]*field, max(0, int(number)+1-len(m.dense)))...)
	m.dense[number] = f
}

func (s settings) bindField(f *field, fd protoreflect.FieldDescriptor, t types.Type) {
	f.repeated, f.isMap = fd.IsList() || fd.IsMap(), fd.IsMap()
	inEntry := fd.ContainingMessage().IsMapEntry()
	f.defaults = s.readDefaults || inEntry || f.repeated && t.NotNull
	path := f.path
	if f.repeated {
		if path = path.Element(); !f.isMap {
			t = t.Element()
		}
		f.weight = rowwise.Weight(t)
		if f.isMap {
			f.weight = rowwise.Weight(types.RowOf(t.Fields...))
		}
	}
	if fd.Message() != nil {
		// A map's type has the fields of its entry message: key and value.
		f.message = s.bindMessage(fd.Message(), t, path)
		return
	}
	if f.wire == protowire.BytesType {
		f.bytes = s.bytesReader(fd, t)
	} else {
		f.number = s.numberReader(fd, t)
	}
	if enum := fd.Enum(); enum != nil {
		f.weight += longestName(enum)
		if enum.IsClosed() && !s.strict && !inEntry {
			// Java sets aside a number that a closed enum lacks, as an unknown field.
			f.keeps = func(raw uint64) bool { return enum.Values().ByNumber(protoreflect.EnumNumber(raw)) != nil }
		}
	}
	if !f.repeated {
		// For a proto3 message Flink never asks whether a scalar is set.
		f.defaults = f.defaults || !fd.HasPresence() || s.message.Syntax() == protoreflect.Proto3 && !s.unsetAsNull
		f.defaultNumber, f.defaultBytes = defaultOf(fd)
	}
}

func longestName(enum protoreflect.EnumDescriptor) (length int) {
	for i := range enum.Values().Len() {
		length = max(length, len(enum.Values().Get(i).Name()))
	}
	return length
}

// attach points the fields at the vectors of a batch.
func (m *message) attach(children []*vec.Vector) {
	for i, f := range m.columns {
		f.column, f.values = children[i], children[i]
		if f.repeated && !f.isMap {
			f.values = f.column.Children[0]
		}
		if f.message != nil {
			f.message.attach(f.values.Children)
		}
	}
}
