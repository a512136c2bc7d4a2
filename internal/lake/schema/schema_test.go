package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/types"
)

func field(name string, t types.Type) types.Field { return types.Field{Name: name, Type: t} }

func TestTypesReadBackAsInFlink(t *testing.T) {
	text := types.Of(types.VarChar)
	for want, written := range map[string]types.Type{
		"INT NOT NULL":                       types.Of(types.TinyInt).Required(),
		"STRING":                             types.Sized(types.Char, 3),
		"BINARY(4)":                          types.Sized(types.Binary, 4),
		"BYTES":                              types.Sized(types.VarBinary, 4),
		"DECIMAL(38, 9)":                     types.DecimalOf(38, 9),
		"TIMESTAMP(6)":                       types.Sized(types.Timestamp, 3),
		"TIMESTAMP_LTZ(9)":                   types.Sized(types.TimestampLTZ, 7),
		"MAP<STRING NOT NULL, INT NOT NULL>": types.MultisetOf(text),
		"ARRAY<ROW<`a` STRING NOT NULL>>":    types.ArrayOf(types.RowOf(field("a", text.Required()))),
	} {
		stored, err := schema.ToIceberg(types.RowOf(types.Field{Name: "c", Type: written, Comment: "note"}), nil)
		if err != nil {
			t.Fatal(err)
		}
		row, _, err := schema.FromIceberg(stored)
		if err != nil || row.Element().String() != want || row.Fields[0].Comment != "note" {
			t.Errorf("%s came back as %v, %v", written, row, err)
		}
		if _, v3 := schema.NeedsVersion3(stored); v3 != (want == "TIMESTAMP_LTZ(9)") {
			t.Errorf("%s needs version 3: %v", written, v3)
		}
	}
}

var events = types.RowOf(
	field("user", types.RowOf(field("name", types.Of(types.VarChar)))),
	field("id", types.Of(types.BigInt)),
	field("ts", types.Of(types.Timestamp)),
	field("scores", types.ArrayOf(types.Of(types.Double))),
)

func TestPrimaryKey(t *testing.T) {
	stored, err := schema.ToIceberg(events, []string{"id"})
	if err != nil {
		t.Fatal(err)
	}
	row, key, _ := schema.FromIceberg(stored)
	if fmt.Sprint(key, stored.IdentifierFieldIDs) != "[id] [2]" || !row.Fields[1].Type.NotNull {
		t.Errorf("key %v of %v", key, stored)
	}
	if _, err := schema.ToIceberg(events, []string{"scores"}); err == nil {
		t.Error("an array was taken as a key")
	}
}

func TestUnstorableTypeIsNamed(t *testing.T) {
	_, err := schema.ToIceberg(types.RowOf(field("a", types.RowOf(field("b", types.Of(types.IntervalDayTime))))), nil)
	if err == nil || !strings.Contains(err.Error(), "a.b has the type INTERVAL") {
		t.Errorf("got %v", err)
	}
}

func TestPartitions(t *testing.T) {
	stored, _ := schema.ToIceberg(events, nil)
	spec, err := schema.ToSpec(stored, []schema.Partition{{"DAYS", 0, "ts"}, {"bucket", 16, "id"}, {"truncate", 2, "user.name"}, {"", 0, "id"}})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, f := range spec.Fields() {
		names = append(names, fmt.Sprint(f.FieldID, f.Name))
	}
	got := fmt.Sprint(names, schema.FromSpec(stored, spec))
	if got != "[1000ts_day 1001id_bucket 1002user.name_trunc 1003id] [day(ts) bucket(16, id) truncate(2, user.name) id]" {
		t.Error(got)
	}
	for _, bad := range []schema.Partition{
		{"day", 0, "id"}, {"bucket", 0, "id"}, {"day", 3, "ts"}, {"week", 0, "ts"}, {"", 0, "user"}, {"", 0, "scores.element"}, {"", 0, "none"},
	} {
		if _, err := schema.ToSpec(stored, []schema.Partition{bad}); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}
