package changelog

import (
	"errors"
	"fmt"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Maxwell is 'format' = 'maxwell-json'.
var Maxwell = format.Format{
	Name:    "maxwell-json",
	Changes: true,
	Decoders: func(options option.Set, schema format.Schema) (func() format.Decoder, error) {
		return json.EnvelopeDecoders(options, schema, func() json.Envelope { return &maxwell{strict: schema.Strict} })
	},
}

var errMaxwellType = errors.New("`type` is none of insert, update and delete, so the record is no Maxwell change event")

type maxwell struct {
	strict          bool
	kind, data, old json.Place
}

func (m *maxwell) Members() []json.Member {
	return []json.Member{
		{Key: "type", Place: &m.kind},
		{Key: "data", Place: &m.data, Likely: true},
		{Key: "old", Place: &m.old},
	}
}

func (*maxwell) Check(types.Type) json.Check { return nil }

func (m *maxwell) Unwrap(r *json.Record) error {
	if err := r.Scan(); err != nil {
		return err
	}
	switch kind := r.Text(m.kind); string(kind) {
	case "insert":
		return add(r, "data", m.data, vec.Insert)
	case "update":
		if !m.strict && r.IsObject(m.old) {
			r.BlankNamed(m.old) // Flink takes a key at any depth of old for a changed column
		}
		return addUpdate(r, m.data, m.old)
	case "delete":
		return add(r, "data", m.data, vec.Delete)
	case "bootstrap-start", "bootstrap-insert", "bootstrap-complete":
		return fmt.Errorf("the event is a %s, and Maxwell's bootstrapping is not supported", kind)
	case "database-create", "database-alter", "database-drop", "table-create", "table-alter", "table-drop":
		return fmt.Errorf("the event is a %s, not a change to a row; "+
			"turn off Maxwell's output_ddl, or give it a ddl_kafka_topic", kind)
	}
	return errMaxwellType
}
