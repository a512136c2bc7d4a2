// Package parquet writes and reads column batches as Parquet files.
//
// Writing has two halves, so that many goroutines can fill one file: an Encoder turns rows into a
// row group in memory, and a Writer puts row groups and a footer in a file. Pages are assembled
// straight from vectors; parquet-go supplies the file structures and the bit-level encodings.
package parquet

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// maxDepth bounds the nesting of groups, which keeps every level within a byte.
const maxDepth = 200

// A Field is a column, or a part of a nested one.
type Field struct {
	Name string
	// ID is the field id, or 0 for none.
	ID int
	// Type is the type of the field's vectors. NOT NULL makes the field required, and BINARY(n)
	// gives it a fixed length. A column of the NULL type is not stored.
	Type types.Type
	// UUID marks a BINARY(16) as a UUID.
	UUID bool
	// Int96 writes a timestamp in that older form. Otherwise Unit, if set, is what a timestamp is
	// written in, or time.Millisecond for a time.
	Int96 bool
	Unit  time.Duration
	// Fields has an entry for each of Type.Fields.
	Fields []Field
	// Default holds the one value that is read where a file lacks the field. Nil means NULL.
	Default *vec.Vector
}

// FieldsOf returns the fields of a nested type, without ids.
func FieldsOf(t types.Type) []Field {
	var fields []Field
	for _, f := range t.Fields {
		fields = append(fields, Field{Name: f.Name, Type: f.Type, Fields: FieldsOf(f.Type)})
	}
	return fields
}

// A leaf is a field that has a column in the file.
type leaf struct {
	Field
	path           []string
	physical       format.Type
	width          int // bytes of a value, or 0 if they vary; a boolean takes one until it is packed
	maxDef, maxRep uint8
}

// A node is a field's place in the tree that is written.
type node struct {
	index    int // among the vectors of its parent
	name     string
	optional bool
	repeated bool  // a list or a map
	def, rep uint8 // the levels of its parent
	leaf     int   // index of its column, if it has no children
	children []node
}

// schema is the tree of fields in the forms that writing needs.
type schema struct {
	roots    []node
	leaves   []leaf
	elements []format.SchemaElement
}

func newSchema(fields []Field) (*schema, error) {
	s := &schema{elements: []format.SchemaElement{{Name: "table"}}}
	var err error
	s.roots, err = s.addStruct(fields, nil, 0, 0)
	return s, err
}

// addStruct adds the children of the group that was added last.
func (s *schema) addStruct(fields []Field, path []string, def, rep uint8) ([]node, error) {
	group := len(s.elements) - 1
	var nodes []node
	for i, f := range fields {
		if f.Type.Kind == types.Null {
			continue
		}
		n, err := s.add(f, path, def, rep)
		if err != nil {
			return nil, err
		}
		n.index = i
		nodes = append(nodes, n)
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("a Parquet file cannot hold %q, which has no fields to store", strings.Join(path, "."))
	}
	s.elements[group].NumChildren.Set(int32(len(nodes)))
	return nodes, nil
}

func (s *schema) add(f Field, parent []string, def, rep uint8) (n node, err error) {
	path := append(slices.Clip(parent), f.Name)
	if len(path) > maxDepth {
		return n, fmt.Errorf("column %s is nested more than %d deep", path[0], maxDepth)
	}
	n = node{name: strings.Join(path, "."), optional: !f.Type.NotNull, repeated: f.Type.IsCollection(), def: def, rep: rep}
	element := format.SchemaElement{Name: f.Name, FieldID: int32(f.ID), RepetitionType: thrift.New(format.Required)}
	if n.optional {
		element.RepetitionType.Set(format.Optional)
		def++
	}
	switch {
	case f.Type.Kind == types.Row:
		s.elements = append(s.elements, element)
		n.children, err = s.addStruct(f.Fields, path, def, rep)
	case n.repeated:
		parts, entry := slices.Clone(f.Fields), "list"
		if f.Type.Kind == types.Array {
			annotate(&element, &format.ListType{}, deprecated.List)
			parts[0].Name = "element"
		} else {
			annotate(&element, &format.MapType{}, deprecated.Map)
			entry, parts[0].Name, parts[1].Name = "key_value", "key", "value"
			parts[0].Type.NotNull = true
		}
		if slices.ContainsFunc(parts, func(p Field) bool { return p.Type.Kind == types.Null }) {
			return n, fmt.Errorf("column %s: a Parquet file cannot hold %s", n.name, f.Type)
		}
		element.NumChildren.Set(1)
		s.elements = append(s.elements, element, format.SchemaElement{Name: entry, RepetitionType: thrift.New(format.Repeated)})
		n.children, err = s.addStruct(parts, append(path, entry), def+1, rep+1)
	default:
		l := leaf{Field: f, path: path, maxDef: def, maxRep: rep}
		if !l.describe(&element) {
			return n, fmt.Errorf("column %s: a Parquet file cannot hold %s", n.name, f.Type)
		}
		n.leaf = len(s.leaves)
		s.leaves, s.elements = append(s.leaves, l), append(s.elements, element)
	}
	return n, err
}

// describe chooses the physical and logical types, and reports whether there are any.
func (l *leaf) describe(e *format.SchemaElement) bool {
	if l.rescaled() {
		l.describeRescaled(e)
		return true
	}
	micros := format.TimeUnit{Value: &format.MicroSeconds{}}
	switch t := l.Type; t.Kind {
	case types.Boolean:
		l.physical, l.width = format.Boolean, 1
	case types.TinyInt:
		l.physical, l.width = format.Int32, 4
		annotate(e, &format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case types.SmallInt:
		l.physical, l.width = format.Int32, 4
		annotate(e, &format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case types.Int:
		l.physical, l.width = format.Int32, 4
	case types.BigInt:
		l.physical, l.width = format.Int64, 8
	case types.Float:
		l.physical, l.width = format.Float, 4
	case types.Double:
		l.physical, l.width = format.Double, 8
	case types.Decimal:
		l.physical, l.width = decimalStorage(t.Precision)
		annotate(e, &format.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}, deprecated.Decimal)
		e.Precision.Set(int32(t.Precision))
		e.Scale.Set(int32(t.Scale))
	case types.Char, types.VarChar:
		l.physical = format.ByteArray
		annotate(e, &format.StringType{}, deprecated.UTF8)
	case types.VarBinary:
		l.physical = format.ByteArray
	case types.Binary:
		l.physical, l.width = format.FixedLenByteArray, t.Precision
		if l.UUID {
			e.LogicalType.Value = &format.UUIDType{}
		}
	case types.Date:
		l.physical, l.width = format.Int32, 4
		annotate(e, &format.DateType{}, deprecated.Date)
	case types.Time:
		l.physical, l.width = format.Int64, 8
		annotate(e, &format.TimeType{Unit: micros}, deprecated.TimeMicros)
	case types.Timestamp, types.TimestampLTZ:
		l.physical, l.width = format.Int64, 8
		logical := &format.TimestampType{IsAdjustedToUTC: t.Kind == types.TimestampLTZ, Unit: micros}
		annotate(e, logical, deprecated.TimestampMicros)
		if t.IsLongTimestamp() {
			logical.Unit.Value = &format.NanoSeconds{}
			e.ConvertedType.Reset()
		}
	default:
		return false
	}
	e.Type.Set(l.physical)
	if l.physical == format.FixedLenByteArray {
		e.TypeLength.Set(int32(l.width))
		return l.width > 0
	}
	return true
}

func annotate(e *format.SchemaElement, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value = logical
	e.ConvertedType.Set(converted)
}

// decimalStorage returns the narrowest physical type for a precision, and its width.
func decimalStorage(precision int) (format.Type, int) {
	switch {
	case precision <= 9:
		return format.Int32, 4
	case precision <= types.MaxShortDecimalPrecision:
		return format.Int64, 8
	default:
		return format.FixedLenByteArray, int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
	}
}

func levelWidth(maxLevel uint8) int { return bits.Len8(maxLevel) }
