package session_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestRegistryOutageStopsTheJobAndLosesNothing(t *testing.T) {
	var down atomic.Bool
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fields, known := map[string]string{
			"1": `{"name":"id","type":"int"}`, "2": `{"name":"note","type":"string"},{"name":"id","type":["null","int"]}`,
		}[path.Base(r.URL.Path)]
		switch {
		case down.Load():
			w.WriteHeader(http.StatusBadGateway)
		case known:
			fmt.Fprintf(w, `{"schema":%q}`, `{"type":"record","name":"Event","fields":[`+fields+`]}`)
		default:
			http.Error(w, `{"error_code":40403}`, http.StatusNotFound)
		}
	}))
	defer registry.Close()
	w := newWorld(t)
	w.sendTo(0, "\x00\x00\x00\x00\x01\x00", "\x00\x00\x00\x00\x07\x00", "\x00\x00\x00\x00\x02\x02x\x02\x02")
	script := w.source("events", "id INT", untilLatest, "'format' = 'avro-confluent'", "'avro-confluent.retry-timeout' = '0 s'",
		fmt.Sprintf("'avro-confluent.url' = '%s'", registry.URL)) + w.sink("sink", "id INT") + copyAll
	down.Store(true)
	w.wantError(w.try(script), "cannot get schema 1", "502")
	down.Store(false)
	w.run(script)
	w.wantRows("sink", ids(0, 2))
	w.wantLines([]string{w.summary("sink")["frazil.rows-rejected"]}, "1")
}

func TestAvroKeysAndProtobufValues(t *testing.T) {
	w := newWorld(t)
	file := filepath.Join(t.TempDir(), "shop.proto")
	w.check(os.WriteFile(file, []byte(`syntax = "proto3"; option java_package = "com.example";
		message Order { message Item { string sku = 1; int32 units = 2; } Item item = 1; }`), 0o600))
	w.check(w.client.ProduceSync(w.Context(),
		&kgo.Record{Key: []byte("\x02\x0e"), Value: []byte("\x0a\x05\x0a\x01a\x10\x03")},
		&kgo.Record{Key: []byte("\x02\x10"), Value: []byte{}},
		&kgo.Record{Key: []byte("\x02\x12")}).FirstErr())
	w.wantLines(w.query(w.source("events", "id INT, item ROW<sku STRING, units INT>", untilLatest,
		"'key.format' = 'avro', 'key.fields' = 'id', 'value.fields-include' = 'EXCEPT_KEY', 'format' = 'protobuf'",
		fmt.Sprintf("'protobuf.message-class-name' = 'com.example.Shop$Order', 'protobuf.descriptor-file' = '%s'", file))+
		"SELECT id, item.units AS units FROM events;"), `{"id":7,"units":3}`, `{"id":8,"units":null}`)
}
