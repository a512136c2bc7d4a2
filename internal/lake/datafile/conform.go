package datafile

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Check reports whether rows of a ROW type can be written to a table. Fields match by name at each
// depth and may be narrower than the table's. One that is missing gets its write default, or NULL.
func Check(table *iceberg.Schema, row types.Type) error {
	fields, err := fieldsToWrite(table)
	if err != nil {
		return err
	}
	_, err = newConformer(parquet.Field{Type: rowOf(fields), Fields: fields}, row, "")
	return err
}

func fieldsToWrite(table *iceberg.Schema) ([]parquet.Field, error) {
	return parquetFields(table.Fields(), func(f iceberg.NestedField) any { return f.WriteDefault })
}

// A conformer gives incoming vectors the shape and the widths of the table's, sharing what it can.
type conformer struct {
	source   int         // index among the incoming parent's children, or -1 if it is missing
	out      *vec.Vector // nil if the incoming vector will do
	empty    vec.Vector
	fallback *vec.Vector
	widen    func(dst, src *vec.Vector)
	children []*conformer
}

func newConformer(field parquet.Field, from types.Type, path string) (*conformer, error) {
	c, to := &conformer{}, field.Type
	if from.Kind == types.Multiset {
		from.Kind = types.Map
	}
	if len(to.Fields) == 0 || to.Kind != from.Kind {
		var ok bool
		if c.widen, ok = widening(from, to); !ok {
			return nil, fmt.Errorf("column %s is %s in the table, which cannot hold %s", path, to.Nullable(), from.Nullable())
		}
		if c.widen != nil {
			c.out = vec.New(to)
		}
		return c, nil
	}
	if path != "" {
		path += "."
	}
	for _, f := range from.Fields {
		if to.Kind == types.Row && to.FieldIndex(f.Name) < 0 {
			return nil, fmt.Errorf("the table has no column %s", path+f.Name)
		}
	}
	same := len(from.Fields) == len(to.Fields)
	for i, f := range field.Fields {
		source := i
		if to.Kind == types.Row {
			source = from.FieldIndex(f.Name)
		}
		child := &conformer{out: vec.New(f.Type), fallback: f.Default}
		if source >= 0 {
			var err error
			if child, err = newConformer(f, from.Fields[source].Type, path+f.Name); err != nil {
				return nil, err
			}
		} else if f.Type.NotNull && f.Default == nil {
			return nil, fmt.Errorf("the table requires column %s, which the rows lack", path+f.Name)
		}
		child.source, c.children = source, append(c.children, child)
		same = same && source == i && child.out == nil
	}
	if !same {
		c.out = vec.New(to)
		c.empty = *c.out
		c.empty.Children = slices.Clone(c.out.Children)
	}
	return c, nil
}

// widening returns how values of one type become those of another: nil if they are held alike.
func widening(from, to types.Type) (widen func(dst, src *vec.Vector), ok bool) {
	switch {
	case from.Kind == types.Null:
		return func(dst, src *vec.Vector) { dst.AppendRepeated(nil, src.Len()) }, !to.NotNull
	case from.IsInteger() && to.IsInteger() && from.Kind < to.Kind:
		return map[[2]types.Kind]func(dst, src *vec.Vector){
			{types.TinyInt, types.Int}: cast[int32, int8], {types.TinyInt, types.BigInt}: cast[int64, int8],
			{types.SmallInt, types.Int}: cast[int32, int16], {types.SmallInt, types.BigInt}: cast[int64, int16],
			{types.Int, types.BigInt}: cast[int64, int32],
		}[[2]types.Kind{from.Kind, to.Kind}], true
	case from.Kind == types.Float && to.Kind == types.Double:
		return cast[float64, float32], true
	case from.Kind == types.Decimal && to.Kind == types.Decimal:
		if to.IsLongDecimal() && !from.IsLongDecimal() {
			widen = widenDecimals
		}
		return widen, from.Scale == to.Scale && from.Precision <= to.Precision
	case to.Kind == types.Binary:
		return nil, from.Kind == types.Binary && from.Precision == to.Precision
	default:
		return nil, from.IsString() && to.IsString() || from.IsBinary() && to.IsBinary() ||
			from.Kind == to.Kind && from.IsLongTimestamp() == to.IsLongTimestamp()
	}
}

type number interface {
	int8 | int16 | int32 | int64 | float32 | float64
}

func cast[To, From number](dst, src *vec.Vector) {
	out := vec.Extend[To](dst, src.Len())
	for i, value := range vec.Values[From](src)[:len(out)] {
		out[i] = To(value)
	}
	dst.Nulls = append(dst.Nulls, src.Nulls...)
}

func widenDecimals(dst, src *vec.Vector) {
	out := vec.Extend[vec.Int128](dst, src.Len())
	for i, value := range vec.Values[int64](src)[:len(out)] {
		out[i] = decimal128.FromI64(value)
	}
	dst.Nulls = append(dst.Nulls, src.Nulls...)
}

// columns conforms the children of a nested vector, or the columns of a batch. The result is good
// until the next call.
func (c *conformer) columns(in []*vec.Vector, rows int) []*vec.Vector {
	if c.out == nil {
		return in
	}
	out := c.empty.Children
	for i, child := range c.children {
		if child.source >= 0 {
			out[i] = child.vector(in[child.source])
			continue
		}
		child.out.Truncate(min(rows, child.out.Len()))
		child.out.AppendRepeated(child.fallback, rows-child.out.Len())
		out[i] = child.out
	}
	return out
}

func (c *conformer) vector(in *vec.Vector) *vec.Vector {
	switch {
	case c.out == nil:
		return in
	case c.widen != nil:
		c.out.Reset()
		c.widen(c.out, in)
	default:
		rows := in.Len()
		if in.Type.IsCollection() {
			rows = in.Children[0].Len()
		}
		*c.out = c.empty
		c.out.Nulls, c.out.Offsets, c.out.Children = in.Nulls, in.Offsets, c.columns(in.Children, rows)
		c.out.EndRows(in.Len())
	}
	return c.out
}
