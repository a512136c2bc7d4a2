package print

import (
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/vec"
)

func batch(t *testing.T, fields string, records ...string) *vec.Batch {
	row, err := sql.ParseType(&diag.Source{Text: "ROW<" + fields + ">"})
	if err != nil {
		t.Fatal(err)
	}
	decoders, err := json.Format.Decoders(option.NewSet(nil), format.Schema{Row: row, Read: row, Strict: true})
	if err != nil {
		t.Fatal(err)
	}
	out := format.NewDecoded(row)
	decoders().Decode([][]byte{[]byte("[" + strings.Join(records, ",") + "]")}, out)
	return out.Rows
}

func printed(t *testing.T, options map[string]string, b *vec.Batch) string {
	var out strings.Builder
	sink, err := Connector.NewSink(connector.Env{Stdout: &out}, connector.Table{Options: option.NewSet(options)})
	if err == nil {
		err = sink.Write(1, b)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestValues(t *testing.T) {
	for _, c := range [][3]string{
		{"BOOLEAN", `true`, "true"}, {"STRING", `null`, "null"}, {"DOUBLE", `1e7`, "1.0E7"}, {"BYTES", `"Af8="`, "[1, -1]"},
		{"DECIMAL(5,2)", `1.5`, "1.50"}, {"DECIMAL(12,10)", `0`, "0E-10"}, {"DATE", `"2024-01-02"`, "2024-01-02"},
		{"TIME(3)", `"10:00:00"`, "10:00"}, {"TIMESTAMP(6)", `"2024-01-02 03:04:00.1"`, "2024-01-02T03:04:00.100"},
		{"TIMESTAMP(3)", `"2024-01-02 03:04:00"`, "2024-01-02T03:04"},
		{"TIMESTAMP_LTZ(3)", `"2024-01-02 03:04:00Z"`, "2024-01-02T03:04:00Z"},
		{"ARRAY<ROW<x INT, y STRING>>", `[{"x":1},null]`, "[+I[1, null], null]"},
		{"MAP<STRING,INT>", `{"a":1,"b":null}`, "{a=1, b=null}"},
		{"INTERVAL YEAR TO MONTH", `14`, "P14M"}, {"INTERVAL DAY TO SECOND", `-90000500`, "PT-25H-0.5S"},
	} {
		if got := printed(t, nil, batch(t, "a "+c[0], `{"a":`+c[1]+`}`)); got != "+I["+c[2]+"]\n" {
			t.Errorf("%s: got %q, want %s", c[0], got, c[2])
		}
	}
}

func TestKindsAndPrefixes(t *testing.T) {
	b := batch(t, "i INT, s STRING", `{"i":1,"s":"a"}`, `{}`, `{"i":3,"s":"c"}`)
	b.Selection, b.Kinds = []int32{0, 2}, []vec.RowKind{vec.Insert, vec.Insert, vec.Delete}
	for prefix, options := range map[string]map[string]string{
		"":       {"sink.parallelism": "1"},
		"id> ":   {"print-identifier": "id"},
		"2> ":    {"sink.parallelism": "2"},
		"id:2> ": {"print-identifier": "id", "sink.parallelism": "2"},
	} {
		if got, want := printed(t, options, b), prefix+"+I[1, a]\n"+prefix+"-D[3, c]\n"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
