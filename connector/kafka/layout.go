package kafka

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/types"
)

// A layout says which part of a record each column comes from.
type layout struct {
	// key is nil if the table has no key format.
	key, value *side
	metadata   []metadataColumn
	// row is the type of the rows: the physical columns that are read, then the metadata.
	row    types.Type
	strict bool
}

// A side is the key or the value of a record.
type side struct {
	newDecoder func() format.Decoder
	read       types.Type
	// columns holds the index in layout.row of each field of read.
	columns []int
}

func newLayout(env connector.Env, table connector.Table, read connector.Projection) (*layout, error) {
	options := table.Options
	l := &layout{row: types.RowOf(slices.Concat(read.Row.Fields, read.Metadata)...), strict: env.Strict}
	for _, field := range read.Metadata {
		i := slices.IndexFunc(metadataColumns, func(column metadataColumn) bool { return column.name == field.Name })
		if i < 0 {
			return nil, fmt.Errorf("kafka has no metadata '%s'", field.Name)
		}
		l.metadata = append(l.metadata, metadataColumns[i])
	}

	keyFields, prefix := readKeyFields(options, table.Row)
	valueFields := table.Row.FieldNames()
	if options.Choice("value.fields-include", "ALL", "ALL", "EXCEPT_KEY") == "EXCEPT_KEY" {
		valueFields = slices.DeleteFunc(valueFields, func(name string) bool { return slices.Contains(keyFields, name) })
	} else if prefix != "" {
		options.Fail("key.fields-prefix", "needs 'value.fields-include' = 'EXCEPT_KEY'")
	}
	valueFormat := "format"
	if options.Has("value.format") {
		if options.Has("format") {
			options.Fail("value.format", "cannot be set together with 'format'")
		}
		valueFormat = "value.format"
	}
	var keyErr, valueErr error
	l.value, valueErr = newSide(env, table, read.Row, valueFormat, valueFields, "")
	if options.Has("key.format") {
		l.key, keyErr = newSide(env, table, read.Row, "key.format", keyFields, prefix)
	}
	return l, cmp.Or(valueErr, keyErr)
}

func readKeyFields(options connector.Options, row types.Type) (names []string, prefix string) {
	const key = "key.fields"
	names, prefix = splitList(options.String(key, ""), ";"), options.String("key.fields-prefix", "")
	switch hasFormat := options.Has("key.format"); {
	case hasFormat && len(names) == 0:
		options.Fail(key, "is required with 'key.format'")
	case !hasFormat && len(names) > 0:
		options.Fail(key, "needs 'key.format'")
	}
	for i, name := range names {
		switch {
		case row.FieldIndex(name) < 0:
			options.Fail(key, "names '%s', which is not a physical column; list some of %s", name, strings.Join(row.FieldNames(), ";"))
		case !strings.HasPrefix(name, prefix):
			options.Fail(key, "names '%s', which does not start with the 'key.fields-prefix' '%s'", name, prefix)
		case slices.Contains(names[:i], name):
			options.Fail(key, "names '%s' twice", name)
		default:
			continue
		}
		return nil, prefix
	}
	return names, prefix
}

// newSide prepares the format that an option names for some columns, whose names lose a prefix.
func newSide(env connector.Env, table connector.Table, read types.Type, formatKey string, names []string, prefix string) (*side, error) {
	found, options, err := env.Format(table.Options, formatKey)
	if err != nil {
		return nil, err
	}
	if found.Decoders == nil {
		table.Options.Fail(formatKey, "names the format '%s', which cannot be read", found.Name)
		return nil, table.Options.Err()
	}
	if found.Changes && formatKey == "key.format" {
		table.Options.Fail(formatKey, "names the changelog format '%s', which only a value can have; Debezium's keys are 'json'", found.Name)
		return nil, table.Options.Err()
	}
	s := &side{}
	var all, wanted []types.Field
	for _, name := range names {
		inRecord := strings.TrimPrefix(name, prefix)
		all = append(all, types.Field{Name: inRecord, Type: table.Row.Fields[table.Row.FieldIndex(name)].Type})
		if i := read.FieldIndex(name); i >= 0 {
			wanted, s.columns = append(wanted, types.Field{Name: inRecord, Type: read.Fields[i].Type}), append(s.columns, i)
		}
	}
	s.read = types.RowOf(wanted...)
	s.newDecoder, err = found.Decoders(options, env.Schema(types.RowOf(all...), s.read))
	return s, err
}
