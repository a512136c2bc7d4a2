package changelog

import (
	"errors"
	"fmt"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/javaregex"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Canal is 'format' = 'canal-json'.
var Canal = format.Format{
	Name:    "canal-json",
	Changes: true,
	Decoders: func(options option.Set, schema format.Schema) (func() format.Decoder, error) {
		filters := [...]nameFilter{newNameFilter(options, "database"), newNameFilter(options, "table")}
		return json.EnvelopeDecoders(options, schema, func() json.Envelope {
			return &canal{strict: schema.Strict, filters: filters}
		})
	},
}

var (
	errCanalType = errors.New("`type` is none of INSERT, UPDATE, DELETE and CREATE, so the record is no Canal change event")
	errCanalData = errors.New("`data` is not an array of rows; set MySQL's binlog_format to ROW")
)

type canal struct {
	strict  bool
	filters [2]nameFilter

	kind, data, old json.Place
	rows, oldRows   []json.Place
}

func (c *canal) Members() []json.Member {
	database, table := &c.filters[0], &c.filters[1]
	return []json.Member{
		{Key: "data", Place: &c.data, Items: &c.rows, Likely: database.pattern == nil && table.pattern == nil},
		{Key: "old", Place: &c.old, Items: &c.oldRows},
		{Key: "type", Place: &c.kind},
		{Key: database.key, Place: &database.name},
		{Key: table.key, Place: &table.name},
	}
}

func (*canal) Check(types.Type) json.Check { return nil }

func (c *canal) Unwrap(r *json.Record) error {
	if err := r.Scan(); err != nil {
		return err
	}
	for i := range c.filters {
		if ok, err := c.filters[i].includes(r); !ok {
			return err
		}
	}
	switch kind := r.Text(c.kind); string(kind) {
	case "INSERT":
		return c.addRows(r, vec.Insert)
	case "UPDATE":
		return c.addRows(r, vec.UpdateAfter)
	case "DELETE":
		return c.addRows(r, vec.Delete)
	case "CREATE":
		return nil
	case "ALTER", "TRUNCATE", "ERASE", "RENAME", "CINDEX", "DINDEX", "QUERY":
		return fmt.Errorf("the event is a statement of type %s, which does not say what became of the rows; "+
			"have Canal leave out statements with canal.instance.filter.query.ddl, .dml and .dcl", kind)
	}
	return errCanalType
}

func (c *canal) addRows(r *json.Record, kind vec.RowKind) error {
	if !r.IsArray(c.data) {
		return errCanalData
	}
	if kind == vec.UpdateAfter && !c.strict && r.IsArray(c.old) {
		r.BlankNamed(c.old) // Flink looks for a changed column in all of old, and not in the row's own part
	}
	for i, row := range c.rows {
		var err error
		switch {
		case kind != vec.UpdateAfter:
			err = add(r, "data", row, kind)
		case r.IsArray(c.old) && i < len(c.oldRows):
			err = addUpdate(r, row, c.oldRows[i])
		default:
			err = errNoOld
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A filter remembers its verdict on this many names, of up to this many bytes.
const maxVerdicts, maxNameSize = 4096, 256

// A nameFilter passes the events whose database or table matches a pattern, or all if it has none.
type nameFilter struct {
	key     string
	pattern *javaregex.Regexp

	name     json.Place
	matcher  javaregex.Matcher
	verdicts map[string]bool
}

func newNameFilter(options option.Set, key string) nameFilter {
	f := nameFilter{key: key}
	if text, ok := options.Lookup(key + ".include"); ok {
		_, err := javaregex.Compile(text)
		if err == nil {
			f.pattern, err = javaregex.Compile(`\A(?:` + text + `)\z`)
		}
		if err != nil {
			options.Fail(key+".include", "is not a regular expression: %v", err)
		}
	}
	return f
}

func (f *nameFilter) includes(r *json.Record) (bool, error) {
	if f.pattern == nil {
		return true, nil
	}
	if f.name == 0 {
		return false, fmt.Errorf("the event has no `%[1]s` for 'canal-json.%[1]s.include' to match", f.key)
	}
	name := r.Text(f.name)
	if verdict, ok := f.verdicts[string(name)]; ok {
		return verdict, nil
	}
	f.matcher.Reset(f.pattern, name)
	verdict := f.matcher.Matches()
	if err := f.matcher.Err(); err != nil {
		return false, within(f.key, err)
	}
	if f.verdicts == nil || len(f.verdicts) == maxVerdicts {
		f.verdicts = map[string]bool{}
	}
	if len(name) <= maxNameSize {
		f.verdicts[string(name)] = verdict
	}
	return verdict, nil
}
