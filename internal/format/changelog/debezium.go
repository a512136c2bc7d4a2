package changelog

import (
	"errors"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/vec"
)

// Debezium is 'format' = 'debezium-json'.
var Debezium = format.Format{
	Name:    "debezium-json",
	Changes: true,
	Decoders: func(options option.Set, schema format.Schema) (func() format.Decoder, error) {
		schemaIncluded := options.Bool("schema-include", false)
		return json.EnvelopeDecoders(options, schema, func() json.Envelope {
			return &debezium{strict: schema.Strict, schemaIncluded: schemaIncluded}
		})
	},
}

var (
	errNoBefore = errors.New("the update or delete has no row in `before`, so there is no row to retract; " +
		"for PostgreSQL, run ALTER TABLE ... REPLICA IDENTITY FULL")
	errNoOp = errors.New("the record has no `op`, so it is no Debezium change event; " +
		"read events that ExtractNewRecordState has flattened with the format 'json'")
	errUnknownOp = errors.New("`op` is none of c, r, u and d")
	errTruncate  = errors.New("the event truncates the table, and does not say which rows to retract; " +
		"delete rows instead, or have Debezium leave out truncations with skipped.operations=t")
	errMessage = errors.New("the event is a logical decoding message, not a change to a row; " +
		"have Debezium leave out messages with message.prefix.exclude.list")
	errHasPayload = errors.New("the event is under `payload`; set 'debezium-json.schema-include' to 'true'")
	errNoPayload  = errors.New("the event is not under `payload`; set 'debezium-json.schema-include' to 'false'")
)

type debezium struct {
	strict, schemaIncluded bool

	// bare is the event at the top of the record, and wrapped the one under payload.
	bare, wrapped   debeziumEvent
	schema, payload json.Place
	decimals        decimalEvidence
}

type debeziumEvent struct{ before, after, op json.Place }

func (e *debeziumEvent) members() []json.Member {
	return []json.Member{
		{Key: "before", Place: &e.before, Likely: true},
		{Key: "after", Place: &e.after, Likely: true},
		{Key: "op", Place: &e.op},
	}
}

func (d *debezium) Members() []json.Member {
	return append(d.bare.members(),
		json.Member{Key: "schema", Place: &d.schema},
		json.Member{Key: "payload", Place: &d.payload, Members: d.wrapped.members()})
}

func (d *debezium) Unwrap(r *json.Record) error {
	d.decimals = decimalEvidence{record: r.Bytes()}
	if err := r.Scan(); err != nil {
		return err
	}
	hasBare, hasWrapped := !r.IsNull(d.bare.op), r.IsObject(d.payload) && !r.IsNull(d.wrapped.op)
	switch {
	case hasWrapped && (d.schemaIncluded || d.strict && !hasBare):
		return d.wrapped.addRows(r)
	case hasBare && (!d.schemaIncluded || d.strict):
		return d.bare.addRows(r)
	case hasWrapped:
		return errHasPayload
	case hasBare:
		return errNoPayload
	case d.strict && d.schema != 0 && d.payload != 0 && r.IsNull(d.payload):
		return nil // a tombstone, as Kafka Connect may wrap one
	}
	return errNoOp
}

func (e *debeziumEvent) addRows(r *json.Record) error {
	switch string(r.Text(e.op)) {
	case "c", "r":
		return add(r, "after", e.after, vec.Insert)
	case "u":
		if err := e.retract(r, vec.UpdateBefore); err != nil {
			return err
		}
		return add(r, "after", e.after, vec.UpdateAfter)
	case "d":
		return e.retract(r, vec.Delete)
	case "t":
		return errTruncate
	case "m":
		return errMessage
	}
	return errUnknownOp
}

func (e *debeziumEvent) retract(r *json.Record, kind vec.RowKind) error {
	if r.IsNull(e.before) {
		return errNoBefore
	}
	return add(r, "before", e.before, kind)
}
