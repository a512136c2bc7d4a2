package protobuf

import (
	"cmp"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errNotInType = errors.New("the number is out of the range of its protobuf type")
	errUnsigned  = errors.New("the unsigned number is out of the column's range; declare a uint32 as BIGINT, and a uint64 as DECIMAL(20, 0)")
	errEnum      = errors.New("the enum has no name for the number; update the descriptor file, or declare the column as INT")
)

// A numberReader appends a value that was stored as a varint or in fixed bits.
type numberReader func(v *vec.Vector, raw uint64) error

// A bytesReader appends a value that was stored with a length.
type bytesReader func(v *vec.Vector, content []byte) error

func (s settings) bytesReader(fd protoreflect.FieldDescriptor, t types.Type) bytesReader {
	if t.IsBinary() {
		return func(v *vec.Vector, content []byte) error {
			v.AppendBytes(content)
			return nil
		}
	}
	// Java checks the text of proto3 alone.
	repair := !s.strict && fd.Syntax() == protoreflect.Proto2
	return func(v *vec.Vector, content []byte) error {
		return unless(rowwise.AppendText(v, content, repair), rowwise.ErrUTF8)
	}
}

func unless(ok bool, err error) error {
	if ok {
		return nil
	}
	return err
}

func (s settings) numberReader(fd protoreflect.FieldDescriptor, t types.Type) numberReader {
	lax := !s.strict
	switch kind := fd.Kind(); {
	case kind == protoreflect.BoolKind:
		return func(v *vec.Vector, raw uint64) error {
			vec.Append(v, raw != 0)
			return unless(raw <= 1 || lax, errNotInType)
		}
	case kind == protoreflect.EnumKind && t.IsString():
		return enumReader(fd.Enum(), lax)
	case t.Kind == types.Decimal:
		return func(v *vec.Vector, raw uint64) error {
			vec.Append(v, decimal128.FromU64(raw))
			return nil
		}
	case kind == protoreflect.FloatKind:
		return func(v *vec.Vector, raw uint64) error {
			vec.Append(v, int32(raw))
			return nil
		}
	case kind == protoreflect.DoubleKind, kind == protoreflect.Int64Kind, kind == protoreflect.Sfixed64Kind:
		return func(v *vec.Vector, raw uint64) error {
			vec.Append(v, int64(raw))
			return nil
		}
	case kind == protoreflect.Sint64Kind:
		return func(v *vec.Vector, raw uint64) error {
			vec.Append(v, protowire.DecodeZigZag(raw))
			return nil
		}
	case kind == protoreflect.Uint64Kind, kind == protoreflect.Fixed64Kind:
		return func(v *vec.Vector, raw uint64) error {
			vec.Append(v, int64(raw))
			return unless(raw <= math.MaxInt64 || lax, errUnsigned)
		}
	case kind == protoreflect.Uint32Kind, kind == protoreflect.Fixed32Kind:
		return func(v *vec.Vector, raw uint64) error {
			if raw > math.MaxUint32 && !lax {
				return errNotInType
			}
			return unless(rowwise.AppendInteger(v, int64(uint32(raw))) || lax, errUnsigned)
		}
	case kind == protoreflect.Sint32Kind:
		return func(v *vec.Vector, raw uint64) error {
			rowwise.AppendInteger(v, protowire.DecodeZigZag(raw&math.MaxUint32))
			return unless(raw <= math.MaxUint32 || lax, errNotInType)
		}
	default:
		// A negative int32 or enum is stored in 64 bits, and an sfixed32 in 32.
		fixed := kind == protoreflect.Sfixed32Kind
		return func(v *vec.Vector, raw uint64) error {
			n := int64(int32(raw))
			if uint64(n) != raw && !fixed && !lax {
				return errNotInType
			}
			return unless(rowwise.AppendInteger(v, n) || lax, rowwise.ErrRange)
		}
	}
}

func enumReader(enum protoreflect.EnumDescriptor, lax bool) numberReader {
	var dense [256]string
	sparse := map[int32]string{}
	// Of several names for a number, the first counts.
	for i := enum.Values().Len() - 1; i >= 0; i-- {
		number, name := int32(enum.Values().Get(i).Number()), string(enum.Values().Get(i).Name())
		if sparse[number] = name; uint32(number) < uint32(len(dense)) {
			dense[number] = name
		}
	}
	return func(v *vec.Vector, raw uint64) error {
		var name string
		if raw < uint64(len(dense)) {
			name = dense[raw]
		} else if lax || uint64(int32(raw)) == raw {
			name = sparse[int32(raw)]
		}
		v.AppendString(cmp.Or(name, "UNRECOGNIZED"))
		return unless(name != "" || lax, errEnum)
	}
}

// defaultOf returns a scalar field's default as it would be stored.
func defaultOf(fd protoreflect.FieldDescriptor) (raw uint64, content []byte) {
	switch value := fd.Default(); fd.Kind() {
	case protoreflect.StringKind:
		return 0, []byte(value.String())
	case protoreflect.BytesKind:
		return 0, value.Bytes()
	case protoreflect.BoolKind:
		return protowire.EncodeBool(value.Bool()), nil
	case protoreflect.EnumKind:
		if !fd.HasDefault() {
			return uint64(fd.Enum().Values().Get(0).Number()), nil
		}
		return uint64(value.Enum()), nil
	case protoreflect.FloatKind:
		return uint64(math.Float32bits(float32(value.Float()))), nil
	case protoreflect.DoubleKind:
		return math.Float64bits(value.Float()), nil
	case protoreflect.Sint32Kind, protoreflect.Sint64Kind:
		return protowire.EncodeZigZag(value.Int()), nil
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.Fixed32Kind, protoreflect.Fixed64Kind:
		return value.Uint(), nil
	default:
		return uint64(value.Int()), nil
	}
}
