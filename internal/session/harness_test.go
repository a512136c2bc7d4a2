package session_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/lake/laketest"
	"github.com/frazil-dev/frazil/internal/result"
	"github.com/frazil-dev/frazil/internal/session"
	"github.com/frazil-dev/frazil/internal/storage"
)

const (
	topic      = "events"
	partitions = 3
	copyAll    = "INSERT INTO sink SELECT id FROM events;"
)

// A world is a broker with one topic, a home folder, and a catalog: Hadoop's, unless useREST is called.
type world struct {
	*testing.T
	home, warehouse string
	broker          string
	client          *kgo.Client
	catalog         lake.Catalog
	catalogOptions  string
}

func newWorld(t *testing.T) *world {
	cluster := must(kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic)))
	t.Cleanup(cluster.Close)
	w := &world{T: t, broker: cluster.ListenAddrs()[0]}
	w.connect()
	return w.withNewTables(t)
}

func (w *world) connect() {
	w.client = must(kgo.NewClient(kgo.SeedBrokers(w.broker), kgo.DefaultProduceTopic(topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0)))
	w.Cleanup(w.client.Close)
}

// withNewTables returns a world that shares only the broker.
func (w world) withNewTables(t *testing.T) *world {
	w.T, w.home, w.warehouse = t, filepath.Join(t.TempDir(), "home"), t.TempDir()
	w.catalog = must(catalog.Hadoop(storage.New(storage.Config{}), w.warehouse))
	w.catalogOptions = fmt.Sprintf("'catalog-type' = 'hadoop', 'warehouse' = '%s'", w.warehouse)
	return &w
}

func (w *world) useREST() *laketest.REST {
	server := laketest.NewREST(w)
	w.catalog, w.catalogOptions = server.Backing, fmt.Sprintf("'catalog-type' = 'rest', 'uri' = '%s'", server.URL)
	return server
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(diag.Render(err))
	}
}

func (w *world) wantError(err error, parts ...string) {
	w.Helper()
	if err == nil {
		w.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(diag.Render(err), part) {
			w.Fatalf("the error lacks %q:\n%s", part, diag.Render(err))
		}
	}
}

func (w *world) sendTo(partition int32, values ...string) {
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Partition: partition, Value: []byte(value)})
	}
	w.check(w.client.ProduceSync(w.Context(), records...).FirstErr())
}

// send spreads the records with the ids from up to to over the partitions.
func (w *world) send(from, to int) {
	values := make([][]string, partitions)
	for id := from; id < to; id++ {
		values[id%partitions] = append(values[id%partitions], fmt.Sprintf(`{"id":%d}`, id))
	}
	for partition := range values {
		w.sendTo(int32(partition), values[partition]...)
	}
}

func (w *world) admin() *kadm.Client { return kadm.NewClient(w.client) }

// source declares a table over the topic. Later options win.
func (w *world) source(name, columns string, options ...string) string {
	return fmt.Sprintf(`CREATE TABLE %s (%s) WITH ('connector' = 'kafka', 'topic' = '%s', 'format' = 'json',
		'properties.bootstrap.servers' = '%s', 'scan.startup.mode' = 'earliest-offset'%s);`,
		name, columns, topic, w.broker, strings.Join(append([]string{""}, options...), ", "))
}

func (w *world) sink(name, columns string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH ('connector' = 'iceberg', 'catalog-name' = 'c', %s);", name, columns, w.catalogOptions)
}

const untilLatest = "'scan.bounded.mode' = 'latest-offset'"

// bounded and unbounded return scripts with the tables events and sink, and then some statements.
func (w *world) bounded(statements string) string {
	return w.source("events", "id INT", untilLatest) + w.sink("sink", "id INT") + statements
}

func (w *world) unbounded(statements string) string {
	return w.source("events", "id INT") + w.sink("sink", "id INT") + statements
}

// A process is one run of a script.
type process struct {
	w      *world
	stop   chan struct{}
	kill   context.CancelFunc
	ended  chan struct{}
	err    error
	ticks  chan time.Time
	output lockedBuffer
	log    lockedBuffer

	mu       sync.Mutex
	progress *engine.Progress
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// The process is its own clock, so that it takes a checkpoint only when the test says.
func (p *process) Now() time.Time                                { return time.Now() }
func (p *process) Tick(time.Duration) (<-chan time.Time, func()) { return p.ticks, func() {} }

type tweak func(*session.Config)

func setting(key, value string) tweak { return func(c *session.Config) { c.Settings[key] = value } }

func (w *world) newProcess(tweaks []tweak) (*process, *session.Session) {
	p := &process{w: w, stop: make(chan struct{}), ended: make(chan struct{}), ticks: make(chan time.Time)}
	config := session.Config{
		Home: w.home, Settings: map[string]string{"parallelism.default": "2", "table.local-time-zone": "UTC"},
		Log: slog.New(slog.NewTextHandler(&p.log, nil)), Stdout: &p.output, Results: result.Printer(result.JSONL),
		Clock: p, RetryDelay: 50 * time.Microsecond,
		Watch: func(progress *engine.Progress) func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.progress = progress
			return func() {}
		},
	}
	for _, apply := range tweaks {
		apply(&config)
	}
	return p, must(session.New(config))
}

func (w *world) start(script string, tweaks ...tweak) *process {
	p, s := w.newProcess(tweaks)
	ctx, kill := context.WithCancel(w.Context())
	p.kill = kill
	go func() {
		defer close(p.ended)
		defer s.Close()
		p.err = s.Run(ctx, p.stop, &diag.Source{Name: "test.sql", Text: script})
	}()
	w.Cleanup(p.crash)
	return p
}

func (p *process) wait() error {
	p.w.Helper()
	select {
	case <-p.ended:
	case <-time.After(time.Minute):
		p.w.Fatal("the process did not end")
	}
	return p.err
}

func (p *process) crash() {
	p.kill()
	<-p.ended
}

func (p *process) finish() error {
	close(p.stop)
	return p.wait()
}

func (w *world) await(what string, done func() bool) {
	w.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("waited in vain for %s", what)
		}
	}
}

// awaitRead waits until the job has started, and has read so many records.
func (p *process) awaitRead(records int64) {
	p.w.Helper()
	p.w.await("records to be read", func() bool {
		select {
		case <-p.ended:
			p.w.Fatalf("the process ended: %v", p.err)
		default:
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		return p.progress != nil && p.progress.Started.Load() && p.progress.Read.Load() >= records
	})
}

// tick makes a checkpoint due.
func (p *process) tick() {
	select {
	case p.ticks <- time.Now():
	case <-p.ended:
	}
}

func (w *world) try(script string, tweaks ...tweak) error { return w.start(script, tweaks...).wait() }

func (w *world) run(script string, tweaks ...tweak) *process {
	w.Helper()
	p := w.start(script, tweaks...)
	w.check(p.wait())
	return p
}

func (w *world) query(script string, tweaks ...tweak) []string {
	w.Helper()
	return slices.Collect(strings.FieldsFuncSeq(w.run(script, tweaks...).output.String(), func(r rune) bool { return r == '\n' }))
}

func (w *world) reset(script string) []string {
	_, s := w.newProcess(nil)
	defer s.Close()
	pipelines, err := s.Reset(w.Context(), &diag.Source{Name: "test.sql", Text: script})
	w.check(err)
	return pipelines
}

func (w *world) table(name string) *lake.Table {
	w.Helper()
	t, err := w.catalog.LoadTable(w.Context(), lake.Name{Database: "default_database", Table: name})
	w.check(err)
	return t
}

func (w *world) summary(name string) map[string]string {
	return maps.Clone(w.table(name).Metadata.CurrentSnapshot().Summary.Properties)
}

// ids returns the rows with the ids in some ranges, each given as from and to.
func ids(bounds ...int) (rows []string) {
	for i := 0; i < len(bounds); i += 2 {
		for id := bounds[i]; id < bounds[i+1]; id++ {
			rows = append(rows, fmt.Sprintf(`{"id":%d}`, id))
		}
	}
	slices.Sort(rows)
	return rows
}

// wantRows reads a table with another engine's reader.
func (w *world) wantRows(name string, want []string) {
	w.Helper()
	w.wantLines(laketest.Rows(w, w.table(name)), want...)
}

func (w *world) wantLines(got []string, want ...string) {
	w.Helper()
	if !slices.Equal(got, want) {
		w.Fatalf("got %d rows, want %d:\n%.600s\n%.600s", len(got), len(want), strings.Join(got, " "), strings.Join(want, " "))
	}
}

func (w *world) awaitRows(name string, want []string) {
	w.Helper()
	w.await("a commit", func() bool { return slices.Equal(laketest.Rows(w, w.table(name)), want) })
}

func (w *world) checkpoints() string { return filepath.Join(w.home, "checkpoints") }

func (w *world) loseCheckpoints() { w.check(os.RemoveAll(w.checkpoints())) }
