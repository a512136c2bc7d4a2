package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errNullValue = errors.New("the value is NULL, which its Avro type does not allow")
	errNullKey   = errors.New("a map's key is NULL, which Avro does not allow")
	errTooWide   = errors.New("the value does not fit its Avro type")
	errUndefined = errors.New("the Avro schema has no such field")
	errUnfilled  = errors.New("the Avro schema has this field, with no default, and the table does not")
)

// A writer appends one row of v to the encoder's buffer.
type writer func(e *encoder, v *vec.Vector, row int)

type encoder struct {
	write writer
	root  vec.Vector
	out   []byte
	// err is the row's first fault.
	err error
}

// Append implements format.Encoder.
func (e *encoder) Append(dst []byte, b *vec.Batch, row int) ([]byte, error) {
	e.root.Children, e.out, e.err = b.Columns, dst, nil
	if e.write(e, &e.root, row); e.err != nil {
		return dst, e.err
	}
	return e.out, nil
}

func (e *encoder) fail(path rowwise.Path, cause error) {
	if e.err == nil {
		e.err = path.Wrap(cause)
	}
}

func (e *encoder) long(n int64) { e.out = binary.AppendVarint(e.out, n) }

func (e *encoder) bytes(b []byte) {
	e.out = append(binary.AppendVarint(e.out, int64(len(b))), b...)
}

// compileWriter returns the writer of a column as values of n. Of a union it uses the null, and
// the first branch that suits.
func (r rules) compileWriter(n *node, t types.Type, path rowwise.Path) (writer, error) {
	if n.Type != "union" {
		write, err := r.valueWriter(n, t, path)
		return func(e *encoder, v *vec.Vector, row int) {
			if v.IsNull(row) && n.Type != "null" {
				e.fail(path, errNullValue)
			} else {
				write(e, v, row)
			}
		}, err
	}
	null := slices.IndexFunc(n.branches, func(branch *node) bool { return branch.Type == "null" })
	err := path.Wrap(fmt.Errorf("no branch of the Avro union suits %s", t.Nullable()))
	for index, branch := range n.branches {
		if index == null {
			continue
		}
		var write writer
		if write, err = r.valueWriter(branch, t, path); err != nil {
			continue
		}
		return func(e *encoder, v *vec.Vector, row int) {
			switch {
			case !v.IsNull(row):
				e.long(int64(index))
				write(e, v, row)
			case null < 0:
				e.fail(path, errNullValue)
			default:
				e.long(int64(null))
			}
		}, nil
	}
	return nil, err
}

func (r rules) valueWriter(n *node, t types.Type, path rowwise.Path) (writer, error) {
	switch {
	case n.Type == "record" && t.Kind == types.Row:
		return r.recordWriter(n, t, path)
	case n.Type == "array" && t.Kind == types.Array, n.Type == "map" && t.IsCollection() && t.Kind != types.Array && t.Element().IsString():
		return r.collectionWriter(n, t, path)
	}
	if write := r.scalarWriter(n, t, path); write != nil {
		return write, nil
	}
	return nil, path.Wrap(fmt.Errorf("%s cannot be written as the Avro type %s", t.Nullable(), n))
}

func (r rules) recordWriter(n *node, t types.Type, path rowwise.Path) (writer, error) {
	for _, column := range t.Fields {
		if n.field(column.Name).node == nil {
			return nil, path.Field(column.Name).Wrap(errUndefined)
		}
	}
	// A field that has no column is written as its default.
	parts := make([]struct {
		write    writer
		column   int
		constant []byte
	}, len(n.fields))
	for i, f := range n.fields {
		var err error
		switch part := &parts[i]; {
		case t.FieldIndex(f.Name) >= 0:
			part.column = t.FieldIndex(f.Name)
			part.write, err = r.compileWriter(f.node, t.Fields[part.column].Type, path.Field(f.Name))
		case f.HasDefault:
			part.constant, err = f.encodedDefault()
		default:
			err = path.Field(f.Name).Wrap(errUnfilled)
		}
		if err != nil {
			return nil, err
		}
	}
	return func(e *encoder, v *vec.Vector, row int) {
		for i := range parts {
			if part := &parts[i]; part.write != nil {
				part.write(e, v.Children[part.column], row)
			} else {
				e.out = append(e.out, part.constant...)
			}
		}
	}, nil
}

func (r rules) collectionWriter(n *node, t types.Type, path rowwise.Path) (writer, error) {
	last := len(t.Fields) - 1
	item, err := r.compileWriter(n.item, t.Fields[last].Type, path.Element())
	return func(e *encoder, v *vec.Vector, row int) {
		from, to := v.Span(row)
		if from < to {
			e.long(int64(to - from))
		}
		for i := from; i < to; i++ {
			if last > 0 {
				if v.Children[0].IsNull(i) {
					e.fail(path, errNullKey)
				}
				e.bytes(v.Children[0].Bytes(i))
			}
			item(e, v.Children[last], i)
		}
		e.long(0)
	}, err
}

// scalarWriter returns nil if t cannot be written as n.
func (r rules) scalarWriter(n *node, t types.Type, path rowwise.Path) writer {
	switch {
	case t.Kind == types.Null && n.Type == "null":
		return func(*encoder, *vec.Vector, int) {}
	case t.Kind == types.Boolean && n.Type == "boolean":
		return func(e *encoder, v *vec.Vector, row int) { e.out = append(e.out, v.Data[row]) }
	case t.IsInteger() && n.Type == "long", t.IsInteger() && t.Kind != types.BigInt && n.Type == "int", t.Kind == types.Date && n.holdsDate():
		return func(e *encoder, v *vec.Vector, row int) { e.long(rowwise.IntegerAt(v, row)) }
	case t.Kind == types.Float && n.Type == "float":
		return func(e *encoder, v *vec.Vector, row int) {
			e.out = binary.LittleEndian.AppendUint32(e.out, math.Float32bits(vec.Values[float32](v)[row]))
		}
	case t.Kind == types.Double && n.Type == "double":
		return func(e *encoder, v *vec.Vector, row int) {
			e.out = binary.LittleEndian.AppendUint64(e.out, math.Float64bits(vec.Values[float64](v)[row]))
		}
	case t.IsString() && n.Type == "string", t.IsBinary() && n.Type == "bytes":
		return func(e *encoder, v *vec.Vector, row int) { e.bytes(v.Bytes(row)) }
	case t.IsString() && n.Type == "enum":
		return enumWriter(n, path)
	case t.IsBinary() && n.Type == "fixed":
		return func(e *encoder, v *vec.Vector, row int) {
			if e.out = append(e.out, v.Bytes(row)...); len(v.Bytes(row)) != n.Size {
				e.fail(path, errTooWide)
			}
		}
	case t.Kind == types.Decimal && n.holdsDecimal() && n.Scale == t.Scale && n.Precision >= t.Precision:
		return decimalWriter(n)
	case t.Kind == types.Time && n.perSecond("time") > 0:
		return timeWriter(t, n.perSecond("time"), path)
	case t.IsTimestamp() && n.Type == "long" && r.timestampUnit(n, t) > 0:
		return timeWriter(t, r.timestampUnit(n, t), path)
	}
	return nil
}

func enumWriter(n *node, path rowwise.Path) writer {
	indexes := map[string]int64{}
	for i, symbol := range n.Symbols {
		indexes[symbol] = int64(i)
	}
	return func(e *encoder, v *vec.Vector, row int) {
		index, ok := indexes[string(v.Bytes(row))]
		if e.long(index); !ok {
			e.fail(path, errSymbol)
		}
	}
}

// decimalWriter relies on the parser's check that a fixed type has room for its precision.
func decimalWriter(n *node) writer {
	return func(e *encoder, v *vec.Vector, row int) {
		unscaled := value.DecimalAt(v, row)
		var buffer [16]byte
		binary.BigEndian.PutUint64(buffer[:], uint64(unscaled.HighBits()))
		binary.BigEndian.PutUint64(buffer[8:], unscaled.LowBits())
		digits, sign := buffer[:], byte(unscaled.HighBits()>>63)
		for len(digits) > 1 && digits[0] == sign && digits[1]>>7 == sign>>7 {
			digits = digits[1:]
		}
		if n.Type == "bytes" {
			e.bytes(digits)
			return
		}
		for range n.Size - len(digits) {
			e.out = append(e.out, sign)
		}
		e.out = append(e.out, digits...)
	}
}

func timeWriter(t types.Type, perSecond int64, path rowwise.Path) writer {
	if t.IsLongTimestamp() {
		return func(e *encoder, v *vec.Vector, row int) {
			n, fits := value.CountAt(v, row, perSecond)
			if e.long(n); !fits {
				e.fail(path, errTooWide)
			}
		}
	}
	divisor, factor := max(1, 1e6/perSecond), max(1, perSecond/1e6)
	most := math.MaxInt64 / factor
	return func(e *encoder, v *vec.Vector, row int) {
		n := value.FloorDiv(vec.Values[int64](v)[row], divisor)
		if e.long(n * factor); n > most || n < -most {
			e.fail(path, errTooWide)
		}
	}
}
