package protobuf

import (
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errNoColumn = errors.New("the field is required, but the table has no column for it")
	errNotEnum  = errors.New("the enum has no such value")
)

type encoder struct{ root messageWriter }

// Append implements format.Encoder.
func (e *encoder) Append(dst []byte, b *vec.Batch, row int) ([]byte, error) {
	record, err := e.root.append(dst, b.Columns, row)
	if err != nil {
		return dst, err
	}
	return record, nil
}

// A messageWriter lists the fields that have columns, by number. It has no state.
type messageWriter []*fieldWriter

type fieldWriter struct {
	number protowire.Number
	wire   protowire.Type
	column int
	// rivals are the later columns of the same oneof, which win over this one.
	rivals []int

	list, packed, isMap, required bool
	// omitZero is set for a field with no presence; always is for a map's key and value.
	omitZero, always bool
	// checkText is set if a BYTES column fills a string.
	checkText bool

	// raw gives a number as it is stored, and is nil for strings and messages.
	raw       func(v *vec.Vector, row int) (uint64, error)
	isMessage bool
	message   messageWriter
	// These stand for a NULL in an array or map.
	nullNumber uint64
	nullBytes  []byte
	path       rowwise.Path
}

func (s settings) messageWriter(md protoreflect.MessageDescriptor, row types.Type, path rowwise.Path) (messageWriter, error) {
	for i := range md.RequiredNumbers().Len() {
		if name := string(md.Fields().ByNumber(md.RequiredNumbers().Get(i)).Name()); row.FieldIndex(name) < 0 {
			return nil, path.Field(name).Wrap(errNoColumn)
		}
	}
	var m messageWriter
	for i, column := range row.Fields {
		fd, fieldPath := fieldNamed(md, column.Name), path
		if !md.IsMapEntry() {
			fieldPath = path.Field(column.Name)
		}
		f, err := s.fieldWriter(fd, column.Type, fieldPath)
		if err != nil {
			return nil, err
		}
		f.column = i
		for later := i + 1; later < len(row.Fields) && fd.ContainingOneof() != nil; later++ {
			if fd.ContainingOneof().Fields().ByName(protoreflect.Name(row.Fields[later].Name)) != nil {
				f.rivals = append(f.rivals, later)
			}
		}
		m = append(m, f)
	}
	slices.SortFunc(m, func(a, b *fieldWriter) int { return int(a.number - b.number) })
	return m, nil
}

func (s settings) fieldWriter(fd protoreflect.FieldDescriptor, t types.Type, path rowwise.Path) (f *fieldWriter, err error) {
	f = &fieldWriter{
		number: fd.Number(), wire: wireType(fd.Kind()), path: path,
		list: fd.IsList(), packed: fd.IsPacked(), isMap: fd.IsMap(), required: fd.Cardinality() == protoreflect.Required,
		always: fd.ContainingMessage().IsMapEntry(), isMessage: fd.Message() != nil,
	}
	f.omitZero = !fd.HasPresence() && !f.list && !f.isMap && !f.always
	if f.list || f.isMap {
		if f.path = path.Element(); f.list {
			t = t.Element()
		}
	}
	switch {
	case f.isMessage:
		f.message, err = s.messageWriter(fd.Message(), t, f.path)
	case fd.Kind() == protoreflect.StringKind:
		f.nullBytes, f.checkText = []byte(s.nullLiteral), t.IsBinary()
	case fd.Kind() == protoreflect.EnumKind:
		f.nullNumber = uint64(fd.Enum().Values().Get(0).Number())
		f.raw = s.enumWriter(fd.Enum(), t, f.nullNumber)
	case f.wire != protowire.BytesType:
		f.raw = s.numberWriter(fd.Kind(), t)
	}
	return f, err
}

func (s settings) enumWriter(enum protoreflect.EnumDescriptor, t types.Type, first uint64) func(*vec.Vector, int) (uint64, error) {
	byName, known := map[string]int64{}, map[int64]bool{}
	for i := range enum.Values().Len() {
		value := enum.Values().Get(i)
		byName[string(value.Name())], known[int64(value.Number())] = int64(value.Number()), true
	}
	open := s.strict && !enum.IsClosed()
	return func(v *vec.Vector, row int) (uint64, error) {
		if t.IsString() {
			if n, ok := byName[string(v.Bytes(row))]; ok {
				return uint64(n), nil
			}
		} else if n := rowwise.IntegerAt(v, row); known[n] || open && int64(int32(n)) == n {
			return uint64(n), nil
		}
		return first, unless(!s.strict, errNotEnum)
	}
}

func (s settings) numberWriter(kind protoreflect.Kind, t types.Type) func(*vec.Vector, int) (uint64, error) {
	switch t.Kind {
	case types.Boolean:
		return func(v *vec.Vector, row int) (uint64, error) { return uint64(v.Data[row]), nil }
	case types.Float:
		return func(v *vec.Vector, row int) (uint64, error) { return uint64(uint32(vec.Values[int32](v)[row])), nil }
	case types.Double:
		return func(v *vec.Vector, row int) (uint64, error) { return uint64(vec.Values[int64](v)[row]), nil }
	case types.Decimal:
		return func(v *vec.Vector, row int) (uint64, error) {
			n := vec.Values[vec.Int128](v)[row]
			return n.LowBits(), unless(n.HighBits() == 0, errNotInType)
		}
	}
	least, most, mask := int64(math.MinInt64), int64(math.MaxInt64), uint64(math.MaxUint64)
	switch kind {
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		least, most = math.MinInt32, math.MaxInt32
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		least, most, mask = 0, math.MaxUint32, math.MaxUint32
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		least = 0
	default:
	}
	zigzag := kind == protoreflect.Sint32Kind || kind == protoreflect.Sint64Kind
	return func(v *vec.Vector, row int) (uint64, error) {
		n := rowwise.IntegerAt(v, row)
		err := unless(n >= least && n <= most || !s.strict, errNotInType)
		if zigzag {
			return protowire.EncodeZigZag(n), err
		}
		return uint64(n) & mask, err
	}
}

// append adds the fields of one row.
func (m messageWriter) append(dst []byte, columns []*vec.Vector, row int) (_ []byte, err error) {
	for _, f := range m {
		switch v := columns[f.column]; {
		case v.IsNull(row) && f.required:
			err = f.path.Wrap(errRequired)
		case v.IsNull(row) && !f.always, f.displaced(columns, row):
		case f.list || f.isMap:
			dst, err = f.appendAll(dst, v, row)
		default:
			dst, err = f.appendTagged(dst, v, row)
		}
		if err != nil {
			return dst, err
		}
	}
	return dst, nil
}

func (f *fieldWriter) displaced(columns []*vec.Vector, row int) bool {
	for _, rival := range f.rivals {
		if !columns[rival].IsNull(row) {
			return true
		}
	}
	return false
}

// appendAll adds the values of an array or map.
func (f *fieldWriter) appendAll(dst []byte, v *vec.Vector, row int) (_ []byte, err error) {
	from, to := v.Span(row)
	if f.packed && from < to {
		dst = append(protowire.AppendTag(dst, f.number, protowire.BytesType), 0)
		start := len(dst)
		for i := from; i < to && err == nil; i++ {
			dst, err = f.appendNumber(dst, v.Children[0], i)
		}
		return setLength(dst, start), err
	}
	for i := from; i < to && err == nil; i++ {
		if f.isMap {
			dst, err = f.appendMessage(protowire.AppendTag(dst, f.number, f.wire), v.Children, i, false)
		} else {
			dst, err = f.appendTagged(dst, v.Children[0], i)
		}
	}
	return dst, err
}

// appendTagged adds one value with its tag.
func (f *fieldWriter) appendTagged(dst []byte, v *vec.Vector, row int) (_ []byte, err error) {
	before := len(dst)
	dst = protowire.AppendTag(dst, f.number, f.wire)
	start := len(dst)
	switch {
	case f.isMessage:
		return f.appendMessage(dst, v.Children, row, v.IsNull(row))
	case f.raw != nil:
		dst, err = f.appendNumber(dst, v, row)
	case v.IsNull(row):
		dst = protowire.AppendBytes(dst, f.nullBytes)
	case f.checkText && !utf8.Valid(v.Bytes(row)):
		err = f.path.Wrap(errors.New("the bytes are not valid UTF-8, which a protobuf string must be"))
	default:
		dst = protowire.AppendBytes(dst, v.Bytes(row))
	}
	// In every wire type, a zero value is the one whose bytes are all zero.
	if f.omitZero && !slices.ContainsFunc(dst[start:], func(b byte) bool { return b != 0 }) {
		dst = dst[:before]
	}
	return dst, err
}

func (f *fieldWriter) appendNumber(dst []byte, v *vec.Vector, row int) (_ []byte, err error) {
	raw := f.nullNumber
	if !v.IsNull(row) {
		if raw, err = f.raw(v, row); err != nil {
			return dst, f.path.Wrap(err)
		}
	}
	switch f.wire {
	case protowire.Fixed32Type:
		return protowire.AppendFixed32(dst, uint32(raw)), nil
	case protowire.Fixed64Type:
		return protowire.AppendFixed64(dst, raw), nil
	default:
		return protowire.AppendVarint(dst, raw), nil
	}
}

// appendMessage adds what follows a message's tag. A NULL is a message with nothing set.
func (f *fieldWriter) appendMessage(dst []byte, columns []*vec.Vector, row int, null bool) (_ []byte, err error) {
	if f.wire == protowire.BytesType {
		dst = append(dst, 0)
	}
	start := len(dst)
	if !null {
		dst, err = f.message.append(dst, columns, row)
	} else if i := slices.IndexFunc(f.message, func(field *fieldWriter) bool { return field.required }); i >= 0 {
		err = f.message[i].path.Wrap(errRequired)
	}
	if f.wire == protowire.StartGroupType {
		return protowire.AppendTag(dst, f.number, protowire.EndGroupType), err
	}
	return setLength(dst, start), err
}

// setLength writes the length of dst[start:] in the byte before it, and makes room if it needs more.
func setLength(dst []byte, start int) []byte {
	length := len(dst) - start
	if extra := protowire.SizeVarint(uint64(length)) - 1; extra > 0 {
		dst = append(dst, make([]byte, extra)...)
		copy(dst[start+extra:], dst[start:start+length])
	}
	protowire.AppendVarint(dst[:start-1], uint64(length))
	return dst
}
