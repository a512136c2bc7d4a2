package avro

import (
	"encoding/json"
	"fmt"

	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/types"
)

// A deriver makes the Avro schema of a table, with Flink's names, so that a registry takes the two
// for one schema.
type deriver struct {
	legacy bool
	// legacyKey names that option if records do not carry their schema. A type that Flink refuses
	// is then refused, as its unit would be a guess. Otherwise it gets the logical type that fits.
	legacyKey string
	names     map[string]bool
}

// A definition is the JSON of a type that is more than a name.
type definition struct {
	Type        string            `json:"type"`
	Name        string            `json:"name,omitempty"`
	Namespace   string            `json:"namespace,omitempty"`
	Fields      []fieldDefinition `json:"fields,omitzero"`
	Items       any               `json:"items,omitempty"`
	Values      any               `json:"values,omitempty"`
	LogicalType string            `json:"logicalType,omitempty"`
	Precision   int               `json:"precision,omitempty"`
	Scale       *int              `json:"scale,omitempty"`
}

type fieldDefinition struct {
	Name    string          `json:"name"`
	Type    any             `json:"type"`
	Default json.RawMessage `json:"default,omitempty"`
}

var primitiveNames = map[types.Kind]string{
	types.Null: "null", types.Boolean: "boolean", types.TinyInt: "int", types.SmallInt: "int", types.Int: "int",
	types.BigInt: "long", types.Float: "float", types.Double: "double",
	types.Char: "string", types.VarChar: "string", types.Binary: "bytes", types.VarBinary: "bytes",
}

func (d deriver) derive(row types.Type) (*schema, error) {
	d.names = map[string]bool{}
	root, err := d.record(row, "record", "")
	if err != nil {
		return nil, err
	}
	root.Namespace = "org.apache.flink.avro.generated"
	text, err := json.Marshal(root)
	if err != nil {
		return nil, err
	}
	derived, err := new(parser).parse(string(text))
	if err != nil {
		return nil, fmt.Errorf("the columns make no Avro schema, whose names have only ASCII letters, digits and '_': %w", err)
	}
	return derived, nil
}

func (d deriver) record(row types.Type, name string, path rowwise.Path) (definition, error) {
	for d.names[name] {
		name += "_"
	}
	d.names[name] = true
	record := definition{Type: "record", Name: name, Fields: []fieldDefinition{}}
	for _, column := range row.Fields {
		defined, err := d.nullable(column.Type, name+"_"+column.Name, path.Field(column.Name))
		if err != nil {
			return record, err
		}
		f := fieldDefinition{Name: column.Name, Type: defined}
		if !column.Type.NotNull {
			f.Default = json.RawMessage("null")
		}
		record.Fields = append(record.Fields, f)
	}
	return record, nil
}

func (d deriver) nullable(t types.Type, name string, path rowwise.Path) (any, error) {
	defined, err := d.define(t, name, path)
	if t.NotNull || t.Kind == types.Null {
		return defined, err
	}
	return []any{"null", defined}, err
}

func (d deriver) define(t types.Type, name string, path rowwise.Path) (any, error) {
	if primitive, ok := primitiveNames[t.Kind]; ok {
		return primitive, nil
	}
	bare := d.legacyKey != ""
	switch {
	case t.Kind == types.Decimal:
		return definition{Type: "bytes", LogicalType: "decimal", Precision: t.Precision, Scale: &t.Scale}, nil
	case t.Kind == types.Date:
		return definition{Type: "int", LogicalType: "date"}, nil
	case t.Kind == types.Time && t.Precision <= 3:
		return definition{Type: "int", LogicalType: "time-millis"}, nil
	case t.Kind == types.Time && !bare:
		return definition{Type: "long", LogicalType: "time-micros"}, nil
	case t.Kind == types.Timestamp && t.Precision <= 3 && d.legacy:
		return definition{Type: "long", LogicalType: "timestamp-millis"}, nil
	case t.IsTimestamp() && t.Precision <= 6 && bare && d.legacy:
		return nil, path.Wrap(fmt.Errorf("%s needs '%s' = 'false'; the default mapping has only TIMESTAMP(0) to TIMESTAMP(3)", t.Nullable(), d.legacyKey))
	case t.IsTimestamp() && (t.Precision <= 6 || !bare):
		logical := "timestamp-" + [...]string{"millis", "millis", "micros", "nanos"}[(t.Precision+2)/3]
		if t.Kind == types.Timestamp {
			logical = "local-" + logical
		}
		return definition{Type: "long", LogicalType: logical}, nil
	case t.Kind == types.Row:
		return d.record(t, name, path)
	case t.Kind == types.Array:
		items, err := d.nullable(t.Element(), name, path.Element())
		return definition{Type: "array", Items: items}, err
	case t.Kind == types.Multiset && t.Element().IsString():
		return definition{Type: "map", Values: []string{"null", "int"}}, nil
	case t.Kind == types.Map && t.Element().IsString():
		values, err := d.nullable(t.Value(), name, path.Element())
		return definition{Type: "map", Values: values}, err
	}
	return nil, path.Wrap(unsupported(t))
}

func unsupported(t types.Type) error {
	if t.IsCollection() {
		return fmt.Errorf("the Avro formats do not support %s, as the keys of an Avro map are strings", t.Nullable())
	}
	return fmt.Errorf("this Avro format does not support %s", t.Nullable())
}

// checkColumns refuses the types that no Avro value can be read as.
func checkColumns(t types.Type, path rowwise.Path) error {
	if t.IsInterval() || t.IsCollection() && t.Kind != types.Array && !t.Element().IsString() {
		return path.Wrap(unsupported(t))
	}
	for _, column := range t.Fields {
		child := path.Element()
		if t.Kind == types.Row {
			child = path.Field(column.Name)
		}
		if err := checkColumns(column.Type, child); err != nil {
			return err
		}
	}
	return nil
}
