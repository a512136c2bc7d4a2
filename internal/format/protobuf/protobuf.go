// Package protobuf is Flink's protobuf format: one message in each record.
//
// The columns are bound to a message's fields once. A decoder then appends each value to its
// vector as it meets it on the wire, in any order, and fills in what was absent when the row ends.
package protobuf

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
)

// Format is 'format' = 'protobuf'.
var Format = format.Format{
	Name: "protobuf",
	Decoders: func(options option.Set, schema format.Schema) (func() format.Decoder, error) {
		s, err := readSettings(options, schema)
		return func() format.Decoder { return newDecoder(s, schema.Read) }, err
	},
	Encoders: func(options option.Set, schema format.Schema) (func() format.Encoder, error) {
		s, err := readSettings(options, schema)
		if err != nil {
			return nil, err
		}
		root, err := s.messageWriter(s.message, schema.Row, "")
		return func() format.Encoder { return &encoder{root: root} }, err
	},
}

// settings are the format's options. A table has one set for both reading and writing.
type settings struct {
	message      protoreflect.MessageDescriptor
	strict       bool
	ignoreErrors bool
	readDefaults bool
	unsetAsNull  bool
	nullLiteral  string
}

func readSettings(options option.Set, schema format.Schema) (settings, error) {
	s := settings{
		strict:       schema.Strict,
		ignoreErrors: options.Bool("ignore-parse-errors", false),
		readDefaults: options.Bool("read-default-values", false),
		unsetAsNull:  options.Bool("read-unset-as-null", false),
		nullLiteral:  options.String("write-null-string-literal", ""),
		message:      readMessage(options),
	}
	if s.readDefaults && s.unsetAsNull {
		options.Fail("read-unset-as-null", "cannot be true along with '%s'", options.Key("read-default-values"))
	}
	if err := options.Err(); err != nil {
		return s, err
	}
	return s, checkMessage(s.message, schema.Row, "")
}

// checkMessage checks that a message has a field of a suitable type for each column.
func checkMessage(message protoreflect.MessageDescriptor, row types.Type, path rowwise.Path) error {
	for _, column := range row.Fields {
		fd := fieldNamed(message, column.Name)
		if fd == nil {
			var names []string
			for i := range message.Fields().Len() {
				names = append(names, string(message.Fields().Get(i).Name()))
			}
			return diag.Newf("field %s: the message %s has no such field", path.Field(column.Name), message.FullName()).Suggest(column.Name, names)
		}
		if err := checkField(fd, column.Type, path.Field(column.Name)); err != nil {
			return err
		}
	}
	return nil
}

func fieldNamed(message protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	return message.Fields().ByName(protoreflect.Name(name))
}

func checkField(fd protoreflect.FieldDescriptor, t types.Type, path rowwise.Path) error {
	switch {
	case fd.IsMap() && t.Kind == types.Map:
		return cmp.Or(checkValue(fd.MapKey(), t.Element(), path.Element()), checkValue(fd.MapValue(), t.Value(), path.Element()))
	case fd.IsMap():
		return path.Wrap(fmt.Errorf("a protobuf map must be declared as a MAP, not %s", t.Nullable()))
	case fd.IsList() && t.Kind == types.Array:
		return checkValue(fd, t.Element(), path.Element())
	case fd.IsList():
		return path.Wrap(fmt.Errorf("a repeated field must be declared as an ARRAY, not %s", t.Nullable()))
	}
	return checkValue(fd, t, path)
}

func checkValue(fd protoreflect.FieldDescriptor, t types.Type, path rowwise.Path) error {
	name, want, ok := fd.Kind().String(), "", false
	switch fd.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		if t.Kind == types.Row {
			return checkMessage(fd.Message(), t, path)
		}
		name, want = string(fd.Message().FullName()), "a ROW of its fields"
	case protoreflect.BoolKind:
		want, ok = "BOOLEAN", t.Kind == types.Boolean
	case protoreflect.FloatKind:
		want, ok = "FLOAT", t.Kind == types.Float
	case protoreflect.DoubleKind:
		want, ok = "DOUBLE", t.Kind == types.Double
	case protoreflect.StringKind:
		want, ok = "STRING", t.IsString() || t.IsBinary()
	case protoreflect.BytesKind:
		want, ok = "BYTES", t.IsBinary()
	case protoreflect.EnumKind:
		want, ok = "STRING or INT", t.IsString() || t.IsInteger()
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		want, ok = "BIGINT or DECIMAL(20, 0)", t.Kind == types.BigInt || t.Kind == types.Decimal && t.Precision >= 20 && t.Scale == 0
	case protoreflect.Int64Kind, protoreflect.Sint64Kind, protoreflect.Sfixed64Kind:
		want, ok = "BIGINT", t.Kind == types.BigInt
	default:
		want, ok = "INT or BIGINT", t.Kind == types.Int || t.Kind == types.BigInt
	}
	if !ok {
		return path.Wrap(fmt.Errorf("the protobuf type %s must be declared as %s, not %s", name, want, t.Nullable()))
	}
	return nil
}

// wireType returns how one value of a kind is stored.
func wireType(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	case protoreflect.StringKind, protoreflect.BytesKind, protoreflect.MessageKind:
		return protowire.BytesType
	case protoreflect.GroupKind:
		return protowire.StartGroupType
	default:
		return protowire.VarintType
	}
}
