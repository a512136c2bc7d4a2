package iceberg

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// project returns the stored fields that declared ones name, cut down to what is declared. A
// field that is declared wider is widened here, as the file reader can do that itself.
func project(stored []iceberg.NestedField, declared []types.Field, prefix string) ([]iceberg.NestedField, error) {
	names := make([]string, len(stored))
	for i, field := range stored {
		names[i] = field.Name
	}
	fields := make([]iceberg.NestedField, len(declared))
	for i, want := range declared {
		at := slices.Index(names, want.Name)
		if at < 0 {
			return nil, diag.Newf("the stored table has no column %s%s", prefix, want.Name).Suggest(want.Name, names)
		}
		var err error
		fields[i] = stored[at]
		if fields[i].Type, err = projectType(stored[at].Type, want.Type, prefix+want.Name); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func projectType(stored iceberg.Type, want types.Type, path string) (iceberg.Type, error) {
	switch t := stored.(type) {
	case *iceberg.StructType:
		if want.Kind == types.Row {
			fields, err := project(t.FieldList, want.Fields, path+".")
			return &iceberg.StructType{FieldList: fields}, err
		}
	case *iceberg.ListType:
		if want.Kind == types.Array {
			element, err := projectType(t.Element, want.Element(), path+".element")
			return &iceberg.ListType{ElementID: t.ElementID, Element: element, ElementRequired: t.ElementRequired}, err
		}
	case *iceberg.MapType:
		if want.Kind == types.Map || want.Kind == types.Multiset {
			projected := *t
			var keyErr, valueErr error
			projected.KeyType, keyErr = projectType(t.KeyType, want.Element(), path+".key")
			projected.ValueType, valueErr = projectType(t.ValueType, want.Value(), path+".value")
			return &projected, cmp.Or(keyErr, valueErr)
		}
	}
	have, err := schema.TypeOf(iceberg.NestedField{Name: path, Type: stored})
	switch {
	case err != nil:
		return nil, err
	case have.Kind == types.Int && want.Kind == types.BigInt:
		return iceberg.Int64Type{}, nil
	case have.Kind == types.Float && want.Kind == types.Double:
		return iceberg.Float64Type{}, nil
	case have.Kind == types.Decimal && want.Kind == types.Decimal:
		if want.Scale == have.Scale && want.Precision >= have.Precision {
			return iceberg.DecimalTypeOf(want.Precision, want.Scale), nil
		}
	case have.Kind == want.Kind, have.IsInteger() && want.IsInteger(), have.IsString() && want.IsString(), have.IsBinary() && want.IsBinary():
		return stored, nil
	}
	return nil, fmt.Errorf("column %s is declared as %s, but is stored as %s", path, want.Nullable(), have)
}

// A conformer shows a vector of a stored type as the declared type. It shares the vector's
// buffers, unless the values have to be converted.
type conformer struct {
	declared          types.Type
	strict            bool
	children          []*conformer
	errNull, errRange error

	view      vec.Vector
	converted *vec.Vector
}

func newConformer(declared types.Type, path string, strict bool) *conformer {
	c := &conformer{
		declared: declared, strict: strict, converted: vec.New(declared),
		errNull:  fmt.Errorf("column %s is NULL, but is declared NOT NULL", path),
		errRange: fmt.Errorf("column %s is out of range for %s", path, declared.Kind),
	}
	for _, field := range declared.Fields {
		c.children = append(c.children, newConformer(field.Type, strings.TrimPrefix(path+"."+field.Name, "."), strict))
	}
	return c
}

// A faultFunc takes a row whose value the declared type cannot hold.
type faultFunc func(row int, err error)

func (c *conformer) conform(stored *vec.Vector, fault faultFunc) *vec.Vector {
	want := c.declared
	if want.NotNull && !stored.Type.NotNull {
		for row, null := range stored.Nulls {
			if null {
				fault(row, c.errNull)
			}
		}
	}
	switch {
	case want.IsInteger() && want.Kind != stored.Type.Kind:
		return c.narrow(stored, fault)
	case want.IsTimestamp() && want.Precision != stored.Type.Precision:
		return c.rescale(stored, fault)
	}
	c.view = *stored
	c.view.Type, c.view.Children = want, nil
	for i, child := range c.children {
		c.view.Children = append(c.view.Children, child.conform(stored.Children[i], func(row int, err error) {
			if want.IsCollection() {
				row = sort.Search(stored.Len(), func(i int) bool { return int(stored.Offsets[i+1]) > row })
			}
			if !stored.IsNull(row) {
				fault(row, err)
			}
		}))
	}
	return &c.view
}

// convert fills the conformer's own vector. change reports whether a value fits.
func convert[T int8 | int16 | int32](c *conformer, stored *vec.Vector, fault faultFunc, change func(int64) (T, bool)) *vec.Vector {
	c.converted.Reset()
	c.converted.Nulls = stored.Nulls
	values := vec.Extend[T](c.converted, stored.Len())
	for row := range values {
		var fits bool
		if values[row], fits = change(value.IntAt(stored, row)); !fits && !stored.IsNull(row) {
			fault(row, c.errRange)
		}
	}
	return c.converted
}

// wrap makes a change to a narrower integer. Flink lets one that does not fit wrap around.
func wrap[T int8 | int16 | int32](strict bool) func(int64) (T, bool) {
	return func(n int64) (T, bool) { return T(n), !strict || int64(T(n)) == n }
}

func (c *conformer) narrow(stored *vec.Vector, fault faultFunc) *vec.Vector {
	switch c.declared.Kind {
	case types.TinyInt:
		return convert(c, stored, fault, wrap[int8](c.strict))
	case types.SmallInt:
		return convert(c, stored, fault, wrap[int16](c.strict))
	default:
		return convert(c, stored, fault, wrap[int32](c.strict))
	}
}

func (c *conformer) rescale(stored *vec.Vector, fault faultFunc) *vec.Vector {
	c.converted.Reset()
	c.converted.Nulls = stored.Nulls
	for row := range stored.Len() {
		seconds, nanos := value.TimeAt(stored, row)
		if !value.TimeFits(seconds) && !stored.IsNull(row) {
			fault(row, c.errRange)
		}
		value.AddTimeRow(c.converted, seconds, value.TruncateNanos(nanos, c.declared.Precision))
	}
	return c.converted
}
