package protobuf

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise/rowtest"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// The first twelve scalars can be the keys of a map.
var (
	scalars     = strings.Fields("int32 sint32 sfixed32 uint32 fixed32 int64 sint64 sfixed64 uint64 fixed64 bool string bytes float double E")
	scalarTypes = rowtest.Table("a INT, b INT, c INT, d BIGINT, e BIGINT, f BIGINT, g BIGINT, h BIGINT, i DECIMAL(20, 0), j DECIMAL(20, 0), " +
		"k BOOLEAN, l STRING, m BYTES, n FLOAT, o DOUBLE, p STRING").Row.Fields
)

// randomMessage returns the body of a message, and its columns.
func randomMessage(r *rand.Rand, syntax string, depth int) (body string, row types.Type) {
	row, members := types.RowOf(), ""
	for i := range 1 + r.IntN(7) {
		pick := r.IntN(len(scalars))
		name, t := scalars[pick], scalarTypes[pick].Type
		if depth > 0 && r.IntN(3) == 0 {
			var nested string
			nested, t = randomMessage(r, syntax, depth-1)
			name = fmt.Sprintf("M%d_%d", depth, i)
			body += fmt.Sprintf("message %s { %s }\n", name, nested)
		}
		declared := fmt.Sprintf("f%d = %d", i, 1+i+[]int{0, 0, 100, 70000}[r.IntN(4)])
		switch shape := r.IntN(6); {
		case shape == 0:
			if t.Kind != types.Row && !t.IsString() && !t.IsBinary() {
				declared += fmt.Sprintf(" [packed = %t]", r.IntN(2) == 0)
			}
			body, t = body+fmt.Sprintf("repeated %s %s;\n", name, declared), types.ArrayOf(t)
		case shape == 1:
			key := r.IntN(12)
			body, t = body+fmt.Sprintf("map<%s, %s> %s;\n", scalars[key], name, declared), types.MapOf(scalarTypes[key].Type, t)
		case shape <= 3:
			members += fmt.Sprintf("%s %s;\n", name, declared)
		case shape == 4 || syntax == "proto2":
			body += fmt.Sprintf("optional %s %s;\n", name, declared)
		default:
			body += fmt.Sprintf("%s %s;\n", name, declared)
		}
		row.Fields = append(row.Fields, types.Field{Name: fmt.Sprint("f", i), Type: t})
	}
	if members != "" {
		body += "oneof choice { " + members + " }"
	}
	return body, row
}

func fill(r *rand.Rand, m protoreflect.Message) protoreflect.Value {
	for i := range m.Descriptor().Fields().Len() {
		fd := m.Descriptor().Fields().Get(i)
		for range r.IntN(3) {
			switch {
			case fd.IsMap():
				entries := m.Mutable(fd).Map()
				entries.Set(randomValue(r, fd.MapKey()).MapKey(), randomValue(r, fd.MapValue()))
			case fd.IsList():
				m.Mutable(fd).List().Append(randomValue(r, fd))
			default:
				m.Set(fd, randomValue(r, fd))
			}
		}
	}
	return protoreflect.ValueOfMessage(m)
}

func randomValue(r *rand.Rand, fd protoreflect.FieldDescriptor) protoreflect.Value {
	n := int64(r.Uint64()) >> r.IntN(64) * int64(r.IntN(2))
	switch name := fd.Kind().String(); name {
	case "message":
		return fill(r, dynamicpb.NewMessage(fd.Message()))
	case "enum":
		return protoreflect.ValueOfEnum(fd.Enum().Values().Get(r.IntN(3)).Number())
	default:
		text := strings.Repeat("é", int(n&127))
		return protoreflect.ValueOf([]any{int32(n), int32(n), int32(n), uint32(n), uint32(n), n, n, n, uint64(n), uint64(n),
			n&1 == 1, text, []byte(text), float32(n), float64(n) / 3}[slices.Index(scalars, name)])
	}
}

// spellMessage and spellVector give the same text for the same value, with a map's entries sorted.
func spellMessage(m protoreflect.Message, row types.Type, defaults bool) string {
	var parts []string
	for _, column := range row.Fields {
		fd := fieldNamed(m.Descriptor(), column.Name)
		var items []string
		switch {
		case !m.Has(fd) && !defaults && (fd.HasPresence() || column.Type.IsCollection()):
			parts = append(parts, "NULL")
			continue
		case fd.IsMap():
			for key, value := range m.Get(fd).Map().Range {
				items = append(items, spellValue(key.Value(), fd.MapKey(), column.Type.Element(), defaults)+spellValue(value, fd.MapValue(), column.Type.Value(), defaults))
			}
			slices.Sort(items)
		case fd.IsList():
			for i := range m.Get(fd).List().Len() {
				items = append(items, spellValue(m.Get(fd).List().Get(i), fd, column.Type.Element(), defaults))
			}
		default:
			parts = append(parts, spellValue(m.Get(fd), fd, column.Type, defaults))
			continue
		}
		parts = append(parts, fmt.Sprint(items))
	}
	return fmt.Sprint(parts)
}

func spellValue(value protoreflect.Value, fd protoreflect.FieldDescriptor, t types.Type, defaults bool) string {
	switch {
	case t.Kind == types.Row:
		return spellMessage(value.Message(), t, defaults)
	case fd.Enum() != nil:
		return fmt.Sprintf("%q", fd.Enum().Values().ByNumber(value.Enum()).Name())
	case t.IsString() || t.IsBinary():
		return fmt.Sprintf("%q", value.Interface())
	case t.IsFloating():
		return fmt.Sprint(value.Float())
	}
	return fmt.Sprint(value.Interface())
}

func spellVector(v *vec.Vector, row int) string {
	var parts []string
	switch {
	case v.IsNull(row) || v.Type.Kind < types.Array:
		return parquettest.Text(v, row)
	case v.Type.Kind == types.Row:
		for _, child := range v.Children {
			parts = append(parts, spellVector(child, row))
		}
	default:
		for i, to := v.Span(row); i < to; i++ {
			if parts = append(parts, spellVector(v.Children[0], i)); v.Type.Kind == types.Map {
				parts[len(parts)-1] += spellVector(v.Children[1], i)
				slices.Sort(parts)
			}
		}
	}
	return fmt.Sprint(parts)
}

func TestRandomSchemasAgainstTheLibrary(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		syntax, defaults := []string{"proto2", "proto3"}[seed%2], seed%3 == 0
		body, row := randomMessage(r, syntax, 2)
		options := optionsFor(t, syntax, body, "read-default-values", fmt.Sprint(defaults), "read-unset-as-null", fmt.Sprint(!defaults))
		md := rowtest.Must(readMessage(options), options.Err())
		var records [][]byte
		var messages []proto.Message
		for range 8 {
			// Messages that are joined merge.
			record, merged := []byte{}, dynamicpb.NewMessage(md)
			for range 1 + r.IntN(3) {
				record = append(record, rowtest.Must(proto.MarshalOptions{Deterministic: true}.Marshal(fill(r, dynamicpb.NewMessage(md)).Message().Interface()))...)
			}
			if err := proto.Unmarshal(record, merged); err != nil {
				t.Fatal(err)
			}
			// Each good record follows a bad one, which must leave nothing behind.
			records, messages = append(records, append(slices.Clone(record), 0xff), record), append(messages, merged)
		}
		var out *format.Decoded
		for _, read := range []types.Type{rowtest.Project(r, row), row} {
			out = rowtest.Decode(t, rowtest.Must(Format.Decoders(options, format.Schema{Row: row, Read: read, Strict: true}))(), read, records...)
			if out.Rows.Len != len(messages) {
				t.Fatalf("seed %d: %v", seed, out.Bad)
			}
			for i, m := range messages {
				if got, want := spellVector(&vec.Vector{Type: read, Children: out.Rows.Columns}, i), spellMessage(m.ProtoReflect(), read, defaults); got != want {
					t.Fatalf("seed %d:\n%s\ngot  %s\nwant %s", seed, body, got, want)
				}
			}
		}
		e := rowtest.Must(Format.Encoders(options, format.Schema{Row: row, Strict: true}))()
		for i := 0; i < len(messages) && !defaults; i++ {
			ours, got := rowtest.Must(e.Append(nil, out.Rows, i)), dynamicpb.NewMessage(md)
			if err := proto.Unmarshal(ours, got); err != nil || !proto.Equal(got, messages[i]) || len(ours) != proto.Size(got) {
				t.Fatalf("seed %d: the library read %v (%v), want %v", seed, got, err, messages[i])
			}
		}
	}
}
