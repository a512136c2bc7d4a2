// Package schema converts between SQL types and Iceberg's schemas and partition specs, as
// Iceberg's Flink connector does.
package schema

import (
	"fmt"
	"slices"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/types"
)

// ToIceberg returns the schema for the columns of a ROW type. The columns of the primary key
// become required identifier fields. Fields are numbered as Java numbers them, but a catalog may
// number a new table's fields anew: write files with the schema of the loaded table.
func ToIceberg(row types.Type, primaryKey []string) (*iceberg.Schema, error) {
	var ids numbering
	fields, err := ids.fields(row.Fields, "")
	if err != nil {
		return nil, err
	}
	var identifiers []int
	for _, name := range primaryKey {
		i := row.FieldIndex(name)
		if i < 0 {
			return nil, fmt.Errorf("the primary key names %s, which is not a column", name)
		}
		if t := row.Fields[i].Type; t.IsFloating() || len(t.Fields) > 0 {
			return nil, fmt.Errorf("column %s cannot be in an Iceberg primary key, since it is %s", name, t.Kind)
		}
		fields[i].Required = true
		identifiers = append(identifiers, fields[i].ID)
	}
	return iceberg.NewSchemaWithIdentifiers(0, identifiers, fields...), nil
}

// numbering hands out field ids: all of one level before any of the next.
type numbering struct{ last int }

func (n *numbering) fields(from []types.Field, prefix string) ([]iceberg.NestedField, error) {
	fields := make([]iceberg.NestedField, len(from))
	for i, f := range from {
		n.last++
		fields[i] = iceberg.NestedField{ID: n.last, Name: f.Name, Required: f.Type.NotNull, Doc: f.Comment}
	}
	for i, f := range from {
		var err error
		if fields[i].Type, err = n.convert(f.Type, prefix+f.Name); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

func (n *numbering) convert(t types.Type, path string) (iceberg.Type, error) {
	if primitive := primitiveToIceberg(t); primitive != nil {
		return primitive, nil
	}
	if len(t.Fields) == 0 {
		return nil, fmt.Errorf("column %s has the type %s, which Iceberg cannot store", path, t.Nullable())
	}
	parts, err := n.fields(t.Fields, path+".")
	switch {
	case err != nil:
		return nil, err
	case t.Kind == types.Row:
		return &iceberg.StructType{FieldList: parts}, nil
	case t.Kind == types.Array:
		return &iceberg.ListType{ElementID: parts[0].ID, Element: parts[0].Type, ElementRequired: parts[0].Required}, nil
	}
	return &iceberg.MapType{
		KeyID: parts[0].ID, KeyType: parts[0].Type,
		ValueID: parts[1].ID, ValueType: parts[1].Type, ValueRequired: parts[1].Required,
	}, nil
}

// plainTypes pairs the types that have no parameters to carry across.
var plainTypes = []struct {
	sql    types.Type
	stored iceberg.Type
}{
	{types.Of(types.Boolean), iceberg.BooleanType{}},
	{types.Of(types.Int), iceberg.Int32Type{}},
	{types.Of(types.BigInt), iceberg.Int64Type{}},
	{types.Of(types.Float), iceberg.Float32Type{}},
	{types.Of(types.Double), iceberg.Float64Type{}},
	{types.Of(types.VarChar), iceberg.StringType{}},
	{types.Of(types.VarBinary), iceberg.BinaryType{}},
	{types.Of(types.Date), iceberg.DateType{}},
	{types.Of(types.Time), iceberg.TimeType{}},
	{types.Sized(types.Timestamp, 6), iceberg.TimestampType{}},
	{types.Sized(types.TimestampLTZ, 6), iceberg.TimestampTzType{}},
	{types.Sized(types.Timestamp, 9), iceberg.TimestampNsType{}},
	{types.Sized(types.TimestampLTZ, 9), iceberg.TimestampTzNsType{}},
}

func primitiveToIceberg(t types.Type) iceberg.Type {
	switch t.Kind {
	case types.Decimal:
		return iceberg.DecimalTypeOf(t.Precision, t.Scale)
	case types.Binary:
		return iceberg.FixedTypeOf(t.Precision)
	case types.TinyInt, types.SmallInt:
		t.Kind = types.Int
	case types.Char:
		t.Kind = types.VarChar
	default:
	}
	for _, pair := range plainTypes {
		if pair.sql.Kind == t.Kind && pair.sql.IsLongTimestamp() == t.IsLongTimestamp() {
			return pair.stored
		}
	}
	return nil
}

// FromIceberg returns the ROW type of a schema's columns, and the columns of its primary key.
func FromIceberg(schema *iceberg.Schema) (row types.Type, primaryKey []string, err error) {
	fields, err := fieldsFromIceberg(schema.Fields(), "")
	if err != nil {
		return types.Type{}, nil, err
	}
	for _, id := range schema.IdentifierFieldIDs {
		if name, ok := schema.FindColumnName(id); ok {
			primaryKey = append(primaryKey, name)
		}
	}
	return types.RowOf(fields...), primaryKey, nil
}

// TypeOf returns the SQL type that a field is read as.
func TypeOf(field iceberg.NestedField) (types.Type, error) {
	t, err := typeFromIceberg(field.Type, field.Name)
	return t.WithNotNull(field.Required), err
}

func fieldsFromIceberg(from []iceberg.NestedField, prefix string) ([]types.Field, error) {
	fields := make([]types.Field, len(from))
	for i, f := range from {
		t, err := typeFromIceberg(f.Type, prefix+f.Name)
		if err != nil {
			return nil, err
		}
		fields[i] = types.Field{Name: f.Name, Type: t.WithNotNull(f.Required), Comment: f.Doc}
	}
	return fields, nil
}

func typeFromIceberg(stored iceberg.Type, path string) (types.Type, error) {
	switch t := stored.(type) {
	case iceberg.DecimalType:
		return types.DecimalOf(t.Precision(), t.Scale()), nil
	case iceberg.FixedType:
		return types.Sized(types.Binary, t.Len()), nil
	case iceberg.UUIDType:
		return types.Sized(types.Binary, 16), nil
	case iceberg.UnknownType:
		return types.Of(types.Null), nil
	case *iceberg.StructType:
		return nestedFromIceberg(types.Row, t, path)
	case *iceberg.ListType:
		return nestedFromIceberg(types.Array, t, path)
	case *iceberg.MapType:
		return nestedFromIceberg(types.Map, t, path)
	}
	for _, pair := range plainTypes {
		if pair.stored.Equals(stored) {
			return pair.sql, nil
		}
	}
	return types.Type{}, fmt.Errorf("column %s has the Iceberg type %s, which is not supported", path, stored)
}

func nestedFromIceberg(kind types.Kind, stored iceberg.NestedType, path string) (types.Type, error) {
	fields, err := fieldsFromIceberg(stored.Fields(), path+".")
	return types.Type{Kind: kind, Fields: fields}, err
}

// NeedsVersion3 returns a column whose type exists only from format version 3, if there is one.
func NeedsVersion3(schema *iceberg.Schema) (column string, found bool) {
	for _, id := range slices.Sorted(slices.Values(schema.FieldIDs())) {
		switch t, _ := schema.FindTypeByID(id); t.(type) {
		case iceberg.TimestampNsType, iceberg.TimestampTzNsType:
			return schema.FindColumnName(id)
		}
	}
	return "", false
}
