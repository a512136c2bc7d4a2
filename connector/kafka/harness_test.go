package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// textFormat reads rows of strings: "a,b;c,d" is two rows, "!" is bad, and nil is no row.
var textFormat = format.Format{Name: "text", Decoders: func(_ option.Set, schema format.Schema) (func() format.Decoder, error) {
	return func() format.Decoder { return textDecoder(schema) }, nil
}}

type textDecoder format.Schema

func (d textDecoder) Decode(records [][]byte, out *format.Decoded) {
	out.Reset()
	var origins []int32
	for i, record := range records {
		if string(record) == "!" {
			out.Bad = append(out.Bad, vec.RowError{Row: int32(i), Err: errors.New("bad")})
		} else if record != nil {
			for row := range strings.SplitSeq(string(record), ";") {
				for c, field := range d.Read.Fields {
					out.Rows.Columns[c].AppendString(strings.Split(row, ",")[d.Row.FieldIndex(field.Name)])
				}
				origins = append(origins, int32(i))
			}
		}
	}
	if out.Rows.Len = len(origins); !slices.Equal(origins, vec.FirstRows(len(origins))) {
		out.Rows.Origins = origins
	}
}

type settings = map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(diag.Render(err))
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(diag.Render(err), part) {
			t.Fatalf("error %q lacks %q", diag.Render(err), part)
		}
	}
}

func wantLost(t testing.TB, err error, parts ...string) {
	t.Helper()
	wantError(t, err, parts...)
	if !errors.Is(err, connector.ErrPositionLost) {
		t.Fatalf("%v is not ErrPositionLost", err)
	}
}

func wantRows(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %.300q, want %.300q", strings.Join(got, " "), strings.Join(want, " "))
	}
}

func stringRow(names ...string) types.Type {
	var fields []types.Field
	for _, name := range names {
		fields = append(fields, types.Field{Name: name, Type: stringType})
	}
	return types.RowOf(fields...)
}

// A logBuffer collects a log from any goroutine.
type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) count(part string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Count(b.text.String(), part)
}

func (b *logBuffer) await(part string) {
	for b.count(part) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
}

// A fixture is a table, and usually a cluster with the topic "t".
type fixture struct {
	testing.TB
	cluster  *kfake.Cluster
	client   *kgo.Client
	servers  string
	env      connector.Env
	log      *logBuffer
	row      types.Type
	read     connector.Projection
	defaults settings
}

func newTable(t testing.TB, servers string) *fixture {
	f := &fixture{TB: t, servers: servers, log: &logBuffer{}, row: stringRow("v")}
	f.read.Row = f.row
	f.env = connector.Env{
		Formats: map[string]format.Format{"text": textFormat}, Workers: 2, BatchSize: 100, Strict: true,
		Log: slog.New(slog.NewTextHandler(f.log, nil)),
	}
	f.defaults = settings{"topic": "t", "format": "text", "properties.bootstrap.servers": servers}
	return f
}

func newFixture(t testing.TB, partitions int32, options ...kfake.Opt) *fixture {
	cluster := must(kfake.NewCluster(append([]kfake.Opt{kfake.SeedTopics(partitions, "t")}, options...)...))
	t.Cleanup(cluster.Close)
	f := newTable(t, strings.Join(cluster.ListenAddrs(), ","))
	f.cluster, f.client = cluster, f.newClient()
	return f
}

func (f *fixture) newClient(options ...kgo.Opt) *kgo.Client {
	client := must(kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(strings.Split(f.servers, ",")...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.DefaultProduceTopic("t"), kgo.MetadataMinAge(10 * time.Millisecond), kgo.DisableClientMetrics(),
	}, options...)...))
	f.Cleanup(client.Close)
	return client
}

func (f *fixture) admin() *kadm.Client { return kadm.NewClient(f.client) }

func textRecords(partition int32, values ...string) []*kgo.Record {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Partition: partition, Value: []byte(value)})
	}
	return records
}

func (f *fixture) send(client *kgo.Client, records ...*kgo.Record) {
	f.Helper()
	check(f, client.ProduceSync(f.Context(), records...).FirstErr())
}

func (f *fixture) produce(partition int32, values ...string) {
	f.Helper()
	f.send(f.client, textRecords(partition, values...)...)
}

// unset removes one of the fixture's default options.
const unset = "\x00"

// newSource does as a session does.
func (f *fixture) newSource(extra settings) (connector.Source, error) {
	all := maps.Clone(f.defaults)
	maps.Copy(all, extra)
	maps.DeleteFunc(all, func(_, value string) bool { return value == unset })
	options := option.NewSet(all)
	source, err := Connector.NewSource(f.env, connector.Table{Name: "c.d.t", Row: f.row, Options: options}, f.read)
	if err := options.Check(); err != nil {
		return nil, err
	}
	if err == nil {
		f.Cleanup(func() { check(f, source.Close()) })
	}
	return source, err
}

// A session reads a source, and holds it to the contract of a chunk.
type session struct {
	*fixture
	source    connector.Source
	reader    connector.Reader
	positions connector.Positions
	ended     map[connector.Split]bool
	bad       []string
	ignored   int
}

// tryOpen opens a source at some positions or, if they are nil, at its start.
func (f *fixture) tryOpen(extra settings, from connector.Positions) (*session, error) {
	source, err := f.newSource(extra)
	if err == nil && from == nil {
		from, err = source.Start(f.Context())
	}
	if err == nil {
		from, err = source.Open(f.Context(), from)
	}
	if err != nil {
		return nil, err
	}
	return &session{fixture: f, source: source, reader: source.NewReader(), positions: from, ended: map[connector.Split]bool{}}, nil
}

func (f *fixture) open(extra settings, from connector.Positions) *session {
	f.Helper()
	s, err := f.tryOpen(extra, from)
	check(f, err)
	return s
}

func bounded(extra settings) settings {
	all := settings{"scan.bounded.mode": "latest-offset"}
	maps.Copy(all, extra)
	return all
}

// step reads one chunk, and returns its rows.
func (s *session) step() ([]string, error) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), 30*time.Second)
	defer cancel()
	if err := s.reader.Claim(ctx); err != nil {
		return nil, err
	}
	chunk, err := s.reader.Decode()
	if err != nil {
		return nil, err
	}
	return s.accept(chunk), nil
}

func (s *session) accept(chunk *connector.Chunk) (rows []string) {
	s.Helper()
	at, _ := s.positions.Offset(chunk.Split)
	for i := range chunk.Records.Len() {
		if chunk.Records.Offset(i) < at {
			s.Fatalf("%s comes again, or out of order", chunk.Records.Where(i))
		}
		at = chunk.Records.Offset(i) + 1
	}
	if chunk.Next < at || chunk.Records.Len() > s.env.BatchSize || s.ended[chunk.Split] {
		s.Fatalf("after offset %d, a chunk of %d records breaks the contract: %+v", at, chunk.Records.Len(), chunk)
	}
	s.positions.Advance(chunk.Split, chunk.StreamID, chunk.Next)
	s.ended[chunk.Split] = chunk.Last
	s.ignored += chunk.Ignored
	for _, bad := range chunk.Bad {
		s.bad = append(s.bad, fmt.Sprintf("%s: %v", chunk.Records.Where(int(bad.Row)), bad.Err))
	}
	for row := range chunk.Rows.Len {
		text := spellRow(chunk.Rows.Columns, row, "|")
		if kind := chunk.Rows.Kind(int32(row)); kind != vec.Insert {
			text = kind.String() + " " + text
		}
		rows = append(rows, text)
	}
	return rows
}

func spellRow(columns []*vec.Vector, row int, separator string) string {
	var cells []string
	for _, v := range columns {
		cells = append(cells, spell(v, row))
	}
	return strings.Join(cells, separator)
}

func spell(v *vec.Vector, row int) string {
	switch {
	case v.IsNull(row):
		return "NULL"
	case v.Type.Kind == types.Row:
		return spellRow(v.Children, row, ":")
	case v.Type.IsCollection():
		var items []string
		for from, to := v.Span(row); from < to; from++ {
			items = append(items, spellRow(v.Children, from, "="))
		}
		return fmt.Sprint(items)
	case vec.Width(v.Type) == 4:
		return fmt.Sprint(vec.Values[int32](v)[row])
	case vec.Width(v.Type) == 8:
		return fmt.Sprint(vec.Values[int64](v)[row])
	}
	return string(v.Bytes(row))
}

// until reads until a condition holds, and returns the rows.
func (s *session) until(done func(rows []string) bool) (rows []string) {
	s.Helper()
	for !done(rows) {
		more, err := s.step()
		check(s, err)
		rows = append(rows, more...)
	}
	return rows
}

func (s *session) take(n int) []string {
	s.Helper()
	return s.until(func(rows []string) bool { return len(rows) >= n })
}

// failure reads until there is an error.
func (s *session) failure() (rows []string, err error) {
	for err == nil {
		var more []string
		more, err = s.step()
		rows = append(rows, more...)
	}
	return rows, err
}

// all reads a bounded source to its end.
func (s *session) all() []string {
	s.Helper()
	rows, err := s.failure()
	if !errors.Is(err, io.EOF) {
		s.Fatal(err)
	}
	for split, ended := range s.ended {
		if !ended {
			s.Fatalf("%v had no last chunk", split)
		}
	}
	return rows
}

func (s *session) offset(partition int32) int64 { return s.positions["t"].Offsets[partition] }

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

func numbered(n int) []string {
	values := make([]string, n)
	for i := range values {
		values[i] = fmt.Sprintf("%06d", i)
	}
	return values
}
