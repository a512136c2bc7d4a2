// Package datafile writes and reads the Parquet data files of an Iceberg table.
//
// A Writer makes one file for each partition between two Seals, however many workers feed it and in
// whatever order the rows come. Each worker encodes the rows of its few hot partitions as they
// arrive. It buffers the others, and when the buffer is full, sorts it by partition and spills it
// to a temporary file. Sealing gathers each partition's rows from all the workers.
package datafile

import (
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"strconv"

	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// parquetFields describes fields for Parquet. fallback gives the value of one that is absent.
func parquetFields(from []iceberg.NestedField, fallback func(iceberg.NestedField) any) ([]parquet.Field, error) {
	fields := make([]parquet.Field, len(from))
	for i, f := range from {
		t, err := schema.TypeOf(f)
		if err != nil {
			return nil, err
		}
		if f.ID <= 0 {
			return nil, fmt.Errorf("column %s has the field id %d, but ids must start at 1", f.Name, f.ID)
		}
		fields[i] = parquet.Field{Name: f.Name, ID: f.ID, Type: t, UUID: f.Type.Equals(iceberg.UUIDType{})}
		if nested, ok := f.Type.(iceberg.NestedType); ok {
			if fields[i].Fields, err = parquetFields(nested.Fields(), fallback); err != nil {
				return nil, err
			}
		}
		if value := fallback(f); value != nil {
			if fields[i].Default, err = constant(fields[i], f.Type, value); err != nil {
				return nil, fmt.Errorf("column %s: %w", f.Name, err)
			}
		}
	}
	return fields, nil
}

func rowOf(fields []parquet.Field) types.Type {
	row := types.RowOf()
	for _, f := range fields {
		row.Fields = append(row.Fields, types.Field{Name: f.Name, Type: f.Type})
	}
	return row
}

// constant returns a vector of one value, which is a partition value or a default. A default may
// be as JSON has it, or as iceberg-go's literals do.
func constant(field parquet.Field, stored iceberg.Type, single any) (*vec.Vector, error) {
	v := vec.New(field.Type)
	if members, ok := single.(map[string]any); ok && field.Type.Kind == types.Row && len(members) == 0 {
		for i, child := range v.Children {
			child.AppendRepeated(field.Fields[i].Default, 1)
		}
		v.EndRows(1)
		return v, nil
	}
	single, err := parseJSONValue(field, stored, single)
	if err != nil {
		return nil, err
	}
	switch given := reflect.ValueOf(single); {
	case field.Type.Kind == types.Decimal:
		decimal, ok := single.(iceberg.Decimal)
		if !ok || decimal.Scale != field.Type.Scale {
			break
		}
		if field.Type.IsLongDecimal() {
			vec.Append(v, decimal.Val)
		} else {
			vec.Append(v, int64(decimal.Val.LowBits()))
		}
	case field.Type.Kind == types.Boolean && given.Kind() == reflect.Bool:
		vec.Append(v, given.Bool())
	case field.Type.Kind == types.Float && given.CanFloat():
		vec.Append(v, float32(given.Float()))
	case field.Type.Kind == types.Double && given.CanFloat():
		vec.Append(v, given.Float())
	case field.Type.IsString() && given.Kind() == reflect.String:
		v.AppendString(given.String())
	case field.Type.IsBinary():
		if id, ok := single.(uuid.UUID); ok {
			v.AppendBytes(id[:])
		} else if bytes, ok := single.([]byte); ok {
			v.AppendBytes(bytes)
		}
	case given.CanInt() && field.Type.IsLongTimestamp():
		vec.Append(v, value.JoinLong(value.SplitNanos(given.Int())))
	case given.CanInt() && !field.Type.IsFloating() && vec.Width(field.Type) == 4:
		vec.Append(v, int32(given.Int()))
	case given.CanInt() && !field.Type.IsFloating() && vec.Width(field.Type) == 8:
		vec.Append(v, given.Int())
	}
	if v.Len() == 0 {
		return nil, fmt.Errorf("a default or partition value of Go type %T is not supported for %s", single, stored)
	}
	return v, nil
}

// parseJSONValue returns the typed form of a value that may be as JSON spells it.
func parseJSONValue(field parquet.Field, stored iceberg.Type, value any) (any, error) {
	switch given := value.(type) {
	case iceberg.Literal:
		return given.Any(), nil
	case float64:
		if field.Type.IsFloating() {
			return given, nil
		}
		if math.Abs(given) >= 1<<53 {
			return nil, fmt.Errorf("the default %.0f cannot be read exactly: its size must be below 2^53", given)
		}
		return parseJSONValue(field, stored, strconv.FormatFloat(given, 'f', -1, 64))
	case string:
		if field.Type.IsBinary() && !field.UUID {
			return hex.DecodeString(given)
		}
		literal, err := iceberg.StringLiteral(given).To(stored)
		if _, outOfRange := literal.(iceberg.AboveMaxLiteral); err != nil || outOfRange {
			return nil, fmt.Errorf("the default %q is not a value of type %s", given, stored)
		}
		return literal.Any(), nil
	default:
		return value, nil
	}
}
