package kafka

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/frazil-dev/frazil/internal/format/changelog"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/types"
)

// keyed returns a record, in which "" is null.
func keyed(key, value string) *kgo.Record {
	record := &kgo.Record{}
	if key != "" {
		record.Key = []byte(key)
	}
	if value != "" {
		record.Value = []byte(value)
	}
	return record
}

func (f *fixture) readMetadata(names ...string) {
	all := types.RowOf(Connector.Metadata...)
	for _, name := range names {
		f.read.Metadata = append(f.read.Metadata, all.Fields[all.FieldIndex(name)])
	}
}

func TestMetadataColumns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2)
	f.read.Metadata = Connector.Metadata
	f.send(f.client,
		&kgo.Record{Partition: 1, Value: []byte("a"), Timestamp: time.UnixMilli(5), Headers: []kgo.RecordHeader{
			{Key: "k", Value: []byte("1")}, {Key: "n\xff"}, {Key: "k", Value: []byte("2")},
		}},
		&kgo.Record{Partition: 1, Value: []byte("!"), Timestamp: time.UnixMilli(6)},
		&kgo.Record{Partition: 1, Value: []byte("b;c"), Timestamp: time.UnixMilli(4)})
	s := f.open(bounded(nil), nil)
	wantRows(t, s.all(),
		"a|t|1|[k=2 n\uFFFD=NULL]|[k:1 n\uFFFD:NULL k:2]|0|0|5000|CreateTime",
		"b|t|1|[]|[]|0|2|4000|CreateTime", "c|t|1|[]|[]|0|2|4000|CreateTime")
	wantRows(t, s.bad, "topic 't' partition 1 offset 1: bad")
}

func TestKeys(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.row = stringRow("k_a", "v", "k_b")
	f.read.Row = f.row
	f.readMetadata("offset")
	options := bounded(settings{
		"format": unset, "value.format": "text", "value.fields-include": "EXCEPT_KEY",
		"key.format": "text", "key.fields": "k_b;k_a", "key.fields-prefix": "k_",
	})
	f.send(f.client, keyed("B,A", "v"))
	wantRows(t, f.open(options, nil).all(), "A|v|B|0")

	f.send(f.client, keyed("", "no key"), keyed("!", "v"), keyed("B,A", ""), keyed("!", "!"), keyed("1,2;3,4", "x;y"))
	rest := []string{"2|x|1|5", "4|x|3|5", "2|y|1|5", "4|y|3|5"}
	s := f.open(options, nil)
	wantRows(t, s.all(), append([]string{"A|v|B|0", "NULL|no key|NULL|1"}, rest...)...)
	wantRows(t, s.bad, "topic 't' partition 0 offset 2: in the key: bad", "topic 't' partition 0 offset 4: bad")
	f.env.Strict = false
	wantRows(t, f.open(options, nil).all(), append([]string{"A|v|B|0"}, rest...)...)
	f.read.Row = stringRow("k_b")
	wantRows(t, f.open(options, nil).all(), "B|0", "1|5", "3|5", "1|5", "3|5")
}

func TestJSONKeysAndValues(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.env.Formats["json"] = json.Format
	f.row = stringRow("k_id", "v")
	f.read.Row = f.row
	f.send(f.client, keyed(`{"id":"1"}`, `{"v":"a"}`), keyed("", `{"v":"b"}`), keyed(`{"id":"3"}`, ""),
		keyed(`{"id":"4"}`, `{"v`), keyed(`{"id`, `{"v":"e"}`))
	s := f.open(bounded(settings{
		"format": unset, "value.format": "json", "value.json.ignore-parse-errors": "true", "value.fields-include": "EXCEPT_KEY",
		"key.format": "json", "key.json.fail-on-missing-field": "true", "key.fields": "k_id", "key.fields-prefix": "k_",
	}), nil)
	if wantRows(t, s.all(), "1|a", "NULL|b"); s.ignored != 2 || len(s.bad) != 1 {
		t.Fatalf("%d ignored, and bad: %q", s.ignored, s.bad)
	}
}

func TestChangesKeepTheirKindsKeysAndMetadata(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.env.Formats["debezium-json"] = changelog.Debezium
	f.row = stringRow("k", "v")
	f.read.Row = f.row
	f.readMetadata("offset")
	f.send(f.client, keyed("1", `{"after":{"v":"a"},"op":"c"}`), keyed("1", `{"before":{"v":"a"},"after":{"v":"b"},"op":"u"}`),
		keyed("1", `{"before":{"v":"b"},"op":"d"}`), keyed("1", ""))
	options := bounded(settings{"format": "debezium-json"})
	wantRows(t, f.open(options, nil).all(), "NULL|a|0", "-U NULL|a|1", "+U NULL|b|1", "-D NULL|b|2")
	options["key.format"], options["key.fields"], options["value.fields-include"] = "text", "k", "EXCEPT_KEY"
	wantRows(t, f.open(options, nil).all(), "1|a|0", "-U 1|a|1", "+U 1|b|1", "-D 1|b|2")
}

func TestValueWinsAColumnThatTheKeyHasToo(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	options := bounded(settings{"key.format": "text", "key.fields": "v"})
	f.send(f.client, keyed("key", "a"))
	wantRows(t, f.open(options, nil).all(), "a")
	f.send(f.client, keyed("", "b"))
	wantRows(t, f.open(options, nil).all(), "a", "b")
}
