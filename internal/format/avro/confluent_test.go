package avro

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/rowwise/rowtest"
)

// A fakeRegistry serves schemas by id, and by subject whatever the version.
type fakeRegistry struct {
	requests atomic.Int32
	// failures is how many requests get status before any is served.
	failures      atomic.Int32
	status        int
	authorization string
	registered    atomic.Value
}

var registrySchemas = map[string]sr.Schema{
	"1":     {Schema: oneField(`"int"`)},
	"2":     {Schema: recordOf(`{"name":"b","type":["null","x.Shade"]},{"name":"a","type":"long"}`), References: []sr.SchemaReference{{Name: "x.Shade", Subject: "shade", Version: 1}}},
	"3":     {Schema: "message A {}", Type: sr.TypeProtobuf},
	"shade": {Schema: `{"type":"enum","name":"Shade","namespace":"x","symbols":["DARK"]}`},
}

func (f *fakeRegistry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.requests.Add(1)
	s, found := registrySchemas[path.Base(strings.TrimSuffix(r.URL.Path, "/versions/1"))]
	switch given := r.Header.Get("Authorization"); {
	case f.failures.Add(-1) >= 0:
		http.Error(w, "echo: "+given, f.status)
	case given != f.authorization:
		http.Error(w, `{"error_code":401,"message":"not `+given+`"}`, http.StatusUnauthorized)
	case r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&s) == nil:
		f.registered.Store(r.URL.EscapedPath() + " " + s.Schema)
		fmt.Fprint(w, `{"id":9}`)
	case found:
		rowtest.Must(w.Write(rowtest.Must(json.Marshal(s))))
	default:
		http.Error(w, `{"error_code":40403,"message":"Schema not found"}`, http.StatusNotFound)
	}
}

func (f *fakeRegistry) start(t testing.TB) string {
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	return server.URL
}

func framed(id byte, parts ...any) []byte { return wire([]byte{0, 0, 0, 0, id}, wire(parts...)) }

func confluentDecoderFor(t testing.TB, table format.Schema, pairs ...string) func() format.Decoder {
	options := rowtest.Options(pairs...)
	newDecoder := rowtest.Must(confluentDecoders(options, table))
	if err := options.Check(); err != nil {
		t.Fatal(err)
	}
	return newDecoder
}

func TestSeveralVersionsShareOneCache(t *testing.T) {
	registry, table := &fakeRegistry{status: http.StatusServiceUnavailable}, rowtest.Table("a BIGINT, b STRING")
	registry.failures.Store(2)
	newDecoder := confluentDecoderFor(t, table, "schema-registry.url", registry.start(t))
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			got := rowtest.Outcome(rowtest.Decode(t, newDecoder(), table.Read,
				framed(1, 1), framed(2, 1, 0, 2), nil, framed(8), framed(8), framed(3), wire(1, 5), framed(1, 1, 1), framed(1, 3)))
			for _, want := range []string{
				`(1 NULL) (2 "DARK") (3 NULL) #3 the schema registry has no schema with the id 8`, "#4", "PROTOBUF and not Avro",
				"#6 the record does not start with a schema registry's header", "#7 bytes follow",
			} {
				rowtest.Want(t, got, want)
			}
		})
	}
	workers.Wait()
	if got := registry.requests.Load(); got != 7 {
		t.Errorf("%d requests, want two that failed, four for ids and one for a reference", got)
	}
}

func TestRegistryFailuresAreFatalAndKeepSecrets(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	failing := func(status int) string {
		registry := &fakeRegistry{status: status}
		registry.failures.Store(1000)
		return registry.start(t)
	}
	table := rowtest.Table("a INT")
	for want, url := range map[string]string{
		"refused": closed.URL, "401 Unauthorized; check": new(fakeRegistry).start(t), "404 Not Found; check the url": failing(http.StatusNotFound),
		"500": failing(http.StatusInternalServerError), "unable to decode": failing(http.StatusOK),
	} {
		out := format.NewDecoded(table.Read)
		confluentDecoderFor(t, table, "url", strings.Replace(url, "//", "//me:hunter2@", 1), "retry-timeout", "100 ms")().Decode([][]byte{framed(1, 1)}, out)
		rowtest.Want(t, out.Fatal, want)
		if text := fmt.Sprint(out.Fatal); len(out.Bad) > 0 || strings.Contains(text, "hunter2") || strings.Contains(text, "Basic ") {
			t.Errorf("bad records %v, failure %s", out.Bad, text)
		}
	}
}

func TestCredentialsAndTLS(t *testing.T) {
	table := rowtest.Table("a INT")
	for _, c := range [][]string{
		{"Basic dTpwOnE=", "basic-auth.credentials-source", "USER_INFO", "basic-auth.user-info", "u:p:q"},
		{"Basic dTpwOnE=", "properties.basic.auth.user.info", "u:p:q"},
		{"Bearer abc", "bearer-auth.credentials-source", "STATIC_TOKEN", "bearer-auth.token", "abc"},
	} {
		server := httptest.NewTLSServer(&fakeRegistry{authorization: c[0]})
		defer server.Close()
		trusted := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
		d := confluentDecoderFor(t, table, append(c[1:], "url", server.URL, "properties.schema.registry.ssl.truststore.certificates", trusted)...)()
		rowtest.Want(t, rowtest.Outcome(rowtest.Decode(t, d, table.Read, framed(1, 4))), "(4)")
	}
}

func TestConfluentOptionFaults(t *testing.T) {
	for want, pairs := range map[string][]string{
		"must be a URL":                  {"url", "http://me:12/hunter2@127.0.0.1"},
		"':' between":                    {"basic-auth.user-info", "hunter2"},
		"STATIC_TOKEN, not 'OAUTHBEARER": {"bearer-auth.credentials-source", "OAUTHBEARER"},
		"location' cannot be read":       {"ssl.truststore.location", t.TempDir()},
		"not a valid Avro schema":        {"schema", "{"},
		"has no such field":              {"schema", recordOf("")},
		"string cannot be read as INT":   {"schema", oneField(`"string"`)},
	} {
		_, err := confluentDecoders(rowtest.Options(append([]string{"url", "http://127.0.0.1"}, pairs...)...), rowtest.Table("a INT"))
		if rowtest.Want(t, err, want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Error(err)
		}
	}
}

func TestWritingRegistersOnce(t *testing.T) {
	registry, table := new(fakeRegistry), rowtest.Table("a STRING")
	url, schema := registry.start(t), recordOf(`{"name":"z","type":"int","default":3},{"name":"a","type":[{"type":"enum","name":"E","symbols":["X","Y"]},"null"]}`)
	_, err := confluentEncoders(rowtest.Options("url", url), table)
	rowtest.Want(t, err, "'subject' is required")
	e := rowtest.Must(confluentEncoders(rowtest.Options("url", url, "subject", "a/b", "schema", schema), table))()
	rows := rowtest.Decode(t, rowtest.Must(decoders(rowtest.Options(), table))(), table.Read, wire(1, "Y"), wire(0), wire(1, "Q")).Rows
	rowtest.Want(t, string(rowtest.Must(e.Append(nil, rows, 0))), string(framed(9, 3, 0, 1)))
	rowtest.Want(t, string(rowtest.Must(e.Append(nil, rows, 1))), string(framed(9, 3, 1)))
	_, err = e.Append(nil, rows, 2)
	rowtest.Want(t, err, "field `a`: the enum has no such symbol")
	rowtest.Want(t, fmt.Sprint(registry.requests.Load(), " ", registry.registered.Load()), "1 /subjects/a%2Fb/versions "+schema)
}

func FuzzConfluent(f *testing.F) {
	table := rowtest.Table("a INT, b STRING")
	newDecoder := confluentDecoderFor(f, table, "url", new(fakeRegistry).start(f))
	f.Add(byte(2), wire(1, 0, 2))
	f.Fuzz(func(t *testing.T, id byte, data []byte) {
		rowtest.Want(t, rowtest.Outcome(rowtest.Decode(t, newDecoder(), table.Read, framed(id%5, data), framed(1, 77))), "(77 NULL)")
	})
}
