package avro

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"
)

// A schema is a parsed Avro schema.
type schema struct {
	text   string
	parsed *avro.Schema
	root   *node
}

// A node is a type in a schema, with references resolved. Nodes may form cycles.
type node struct {
	*avro.SchemaNode
	// fields are those of a record, branches those of a union; item is in an array or map.
	fields   []field
	branches []*node
	item     *node
	// empty is set if every value takes no bytes.
	empty bool
}

type field struct {
	*avro.SchemaField
	node *node
}

// A parser parses schemas that may name the types of earlier ones.
type parser struct {
	cache avro.SchemaCache
	named map[string]*node
}

func (p *parser) parse(text string, options ...avro.SchemaOpt) (*schema, error) {
	parsed, err := p.cache.Parse(text, options...)
	if err != nil {
		return nil, err
	}
	if p.named == nil {
		p.named = map[string]*node{}
	}
	root, err := p.link(parsed.Root(), "")
	return &schema{text: text, parsed: parsed, root: root}, err
}

// parseWriter parses a schema that data has been written with. As in Java, its names and defaults
// need not be valid, since they play no part in reading.
func (p *parser) parseWriter(text string) (*schema, error) {
	var tree any
	if err := json.Unmarshal([]byte(text), &tree); err != nil {
		return nil, err
	}
	dropDefaults(tree)
	bare, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return p.parse(string(bare), avro.WithLaxNames(nil))
}

func dropDefaults(tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		delete(tree, "default")
		for _, child := range tree {
			dropDefaults(child)
		}
	case []any:
		for _, child := range tree {
			dropDefaults(child)
		}
	}
}

func (p *parser) link(source *avro.SchemaNode, namespace string) (_ *node, err error) {
	n := &node{SchemaNode: source}
	switch source.Type {
	case "null":
		n.empty = true
	case "boolean", "int", "long", "float", "double", "bytes", "string":
	case "enum", "fixed":
		p.named[qualify(source.Name, source.Namespace)] = n
		n.empty = source.Type == "fixed" && source.Size == 0
	case "array":
		n.item, err = p.link(source.Items, namespace)
	case "map":
		n.item, err = p.link(source.Values, namespace)
	case "union":
		n.branches = make([]*node, len(source.Branches))
		for i := 0; i < len(n.branches) && err == nil; i++ {
			n.branches[i], err = p.link(&source.Branches[i], namespace)
		}
	case "record", "error":
		name := qualify(source.Name, source.Namespace)
		source.Type, p.named[name] = "record", n
		for i := range source.Fields {
			child, err := p.link(&source.Fields[i].Type, name[:max(0, strings.LastIndexByte(name, '.'))])
			if err != nil {
				return nil, err
			}
			n.fields = append(n.fields, field{&source.Fields[i], child})
		}
		n.empty = !slices.ContainsFunc(n.fields, func(f field) bool { return !f.node.empty })
	default:
		for _, name := range []string{qualify(source.Type, namespace), source.Type} {
			if named := p.named[name]; named != nil {
				return named, nil
			}
		}
		err = fmt.Errorf("the type %q is used before it is defined", source.Type)
	}
	return n, err
}

func qualify(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

// String names the type for a person.
func (n *node) String() string {
	if logical := n.logical(); logical != "" {
		return fmt.Sprintf("%s (%s)", n.Type, logical)
	}
	return n.Type
}

// debeziumTypes gives the meaning of the types that Debezium marks by name alone.
var debeziumTypes = map[string]string{
	"io.debezium.time.Date":           "date",
	"io.debezium.time.Time":           "time-millis",
	"io.debezium.time.MicroTime":      "time-micros",
	"io.debezium.time.NanoTime":       "time-nanos",
	"io.debezium.time.Timestamp":      "timestamp-millis",
	"io.debezium.time.MicroTimestamp": "timestamp-micros",
	"io.debezium.time.NanoTimestamp":  "timestamp-nanos",
}

func (n *node) logical() string {
	if name, _ := n.Props["connect.name"].(string); n.LogicalType == "" {
		return debeziumTypes[name]
	}
	return n.LogicalType
}

func (n *node) isInteger() bool { return n.Type == "int" || n.Type == "long" }

// perSecond returns the unit of an integer whose logical type is of a family, "time" or
// "timestamp", or else 0. An integer with no logical type counts milliseconds.
func (n *node) perSecond(family string) int64 {
	if !n.isInteger() {
		return 0
	}
	switch strings.TrimPrefix(n.logical(), "local-") {
	case "", family + "-millis":
		return 1e3
	case family + "-micros":
		return 1e6
	case family + "-nanos":
		return 1e9
	}
	return 0
}

// encodedDefault returns the field's default in the binary encoding.
func (f field) encodedDefault() ([]byte, error) {
	parsed, err := f.Type.Schema()
	if err != nil {
		return nil, err
	}
	return parsed.Encode(f.Default)
}
