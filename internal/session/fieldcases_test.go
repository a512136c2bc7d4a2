package session_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/laketest"
	"github.com/frazil-dev/frazil/internal/session"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/internal/storage/storagetest"
)

// These are failures that users of Flink and Kafka Connect have reported, each with its right result.

func intercept(hook storagetest.WriteHook) tweak {
	return func(c *session.Config) { c.Storage = storagetest.InterceptWrites(storage.New(storage.Config{}), hook) }
}

func TestAnOlderCopyOfTheCheckpointsLosesNothing(t *testing.T) {
	w := newWorld(t)
	w.send(1, 101)
	w.run(w.bounded(copyAll))
	old := filepath.Join(t.TempDir(), "old")
	w.check(os.CopyFS(old, os.DirFS(w.checkpoints())))
	w.send(101, 201)
	w.run(w.bounded(copyAll))

	w.loseCheckpoints()
	w.check(os.Rename(old, w.checkpoints()))
	w.send(201, 301)
	w.run(w.bounded(copyAll))
	w.wantRows("sink", ids(1, 301))
}

func TestProgressOutlivesSnapshotExpiry(t *testing.T) {
	for _, lost := range []bool{false, true} {
		w := newWorld(t)
		for from := 0; from < 100; from += 50 {
			w.send(from, from+50)
			w.run(w.bounded(copyAll))
		}
		laketest.ExpireAllButNewest(t, laketest.Rewrite(t, w.table("sink")))
		if summary := w.summary("sink"); summary["frazil.pipeline"] != "" || len(w.table("sink").Metadata.Snapshots()) != 1 {
			t.Fatalf("a snapshot of ours is left: %v", summary)
		}
		if lost {
			w.loseCheckpoints()
		}
		w.send(100, 110)
		w.run(w.bounded(copyAll))
		w.wantRows("sink", ids(0, 110))
	}
}

// startWithTenRows returns a process that has read ten records, and has not committed them.
func (w *world) startWithTenRows(tweaks ...tweak) *process {
	w.send(0, 10)
	p := w.start(w.unbounded(copyAll), tweaks...)
	p.awaitRead(10)
	return p
}

func TestASlowCommitLandsOnce(t *testing.T) {
	w := newWorld(t)
	server := w.useREST()
	first := w.startWithTenRows()

	// The first process's commit is held until the second has loaded the table and sends its own.
	held, release, landed := make(chan struct{}), make(chan struct{}), make(chan struct{})
	var commits atomic.Int32
	server.InterceptCommits(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		switch commits.Add(1) {
		case 1:
			close(held)
			<-release
			defer close(landed)
		case 2:
			close(release)
			<-landed
		}
		next.ServeHTTP(rw, r)
	})
	first.tick()
	<-held
	first.crash()

	w.run(w.bounded(copyAll))
	w.wantRows("sink", ids(0, 10))
	if commits.Load() != 2 {
		t.Errorf("%d commits were sent, want one from each process", commits.Load())
	}
}

func TestALostReplyAndAnotherParallelismRepeatNothing(t *testing.T) {
	w := newWorld(t)
	server := w.useREST()
	first := w.startWithTenRows()
	server.InterceptCommits(func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		first.kill()
		<-first.ended
	})
	first.tick()
	w.wantError(first.wait())
	server.Intercept(nil)
	w.wantRows("sink", ids(0, 10))

	w.run(w.bounded(copyAll), setting("parallelism.default", "5"))
	w.wantRows("sink", ids(0, 10))
}

func TestNoFileIsDeletedAfterAnUnknownOutcome(t *testing.T) {
	broker := newWorld(t)
	broker.send(0, 10)
	for _, answer := range []int{500, 503, 409, 0} {
		t.Run(fmt.Sprint(answer), func(t *testing.T) {
			w := broker.withNewTables(t)
			server := w.useREST()
			var answered atomic.Int32
			server.InterceptCommits(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
				next.ServeHTTP(httptest.NewRecorder(), r)
				if answered.Add(1); answer == 0 {
					panic(http.ErrAbortHandler) // The connection drops, as after a timeout.
				}
				laketest.Refuse(rw, answer, "it may or may not have worked")
			})
			w.run(w.bounded(copyAll))
			w.wantRows("sink", ids(0, 10)) // The reader opens every file.
			if snapshots := len(w.table("sink").Metadata.Snapshots()); snapshots != 1 || answered.Load() != 2 {
				t.Errorf("%d snapshots from %d commits, want the start mark and one snapshot", snapshots, answered.Load())
			}
		})
	}
}

func TestAZombieIsFenced(t *testing.T) {
	for name, suspendAt := range map[string]string{"before its manifest": "/manifest-", "before its commit": ".metadata.json"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			var armed atomic.Bool
			suspended, resume := make(chan struct{}), make(chan struct{})
			zombie := w.startWithTenRows(intercept(func(location string, write func() error) error {
				if strings.Contains(location, suspendAt) && armed.CompareAndSwap(true, false) {
					close(suspended)
					<-resume
				}
				return write()
			}))
			armed.Store(true)
			zombie.tick()
			<-suspended

			for from := 10; from < 40; from += 10 {
				w.send(from, from+10)
				w.run(w.bounded(copyAll))
			}
			close(resume)
			if err := zombie.wait(); !errors.Is(err, checkpoint.ErrFenced) {
				t.Fatalf("the zombie ended with %v", err)
			}
			w.wantRows("sink", ids(0, 40))
			w.send(40, 50)
			w.run(w.bounded(copyAll))
			w.wantRows("sink", ids(0, 50))
		})
	}
}

// watchedClock notes the interval that a job asks for.
type watchedClock struct {
	engine.Clock
	interval *atomic.Int64
}

func (c watchedClock) Tick(interval time.Duration) (<-chan time.Time, func()) {
	c.interval.Store(int64(interval))
	return c.Clock.Tick(interval)
}

func TestRowsAppearWithNoIntervalSet(t *testing.T) {
	w := newWorld(t)
	w.send(0, 3)
	var interval atomic.Int64
	p := w.start(w.unbounded(copyAll), func(c *session.Config) { c.Clock = watchedClock{c.Clock, &interval} })
	p.awaitRead(3)
	p.tick()
	w.awaitRows("sink", ids(0, 3))
	if got := time.Duration(interval.Load()); got != 10*time.Second {
		t.Errorf("the default interval is %v", got)
	}
}

func TestAMillionRowsOverFiveThousandDays(t *testing.T) {
	const rows, days = 1_000_000, 5000
	w := newWorld(t)
	var lines []byte
	for id := range rows {
		day := time.Unix(int64(id*7919%days)*86400, 0).UTC()
		lines = append(day.AppendFormat(fmt.Appendf(lines, `{"id":%d,"ts":"`, id), time.DateTime), "\"}\n"...)
	}
	input := filepath.Join(t.TempDir(), "events.json")
	w.check(os.WriteFile(input, lines, 0o600))
	tables := fmt.Sprintf(`CREATE TABLE events (id BIGINT, ts TIMESTAMP(3)) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '%s');
		CREATE TABLE sink (id BIGINT, ts TIMESTAMP(3)) PARTITIONED BY (day(ts)) WITH ('connector' = 'iceberg', %s);`, input, w.catalogOptions)
	// Far less than the rows take, so that they must be spilled.
	w.run(tables+"INSERT INTO sink SELECT * FROM events;", setting("frazil.memory", "4 mb"))

	summary := w.summary("sink")
	if summary["total-records"] != fmt.Sprint(rows) || summary["total-data-files"] != fmt.Sprint(days) {
		t.Errorf("want one file a day, got %v", summary)
	}
	w.wantLines(w.query(tables+"SELECT COUNT(*) AS n FROM sink WHERE ts = TIMESTAMP '1970-01-08 00:00:00' AND MOD(id * 7919, 5000) = 7"), `{"n":200}`)
}

func TestHiddenPartitionsAreInUTC(t *testing.T) {
	w := newWorld(t)
	w.run(fmt.Sprintf(`CREATE TABLE sink (ts TIMESTAMP_LTZ(6)) PARTITIONED BY (day(ts)) WITH ('connector' = 'iceberg', %s);
		INSERT INTO sink VALUES (TIMESTAMP '2024-06-21 00:00:00'), (TIMESTAMP '1970-01-01 07:59:59.999999');`, w.catalogOptions),
		setting("table.local-time-zone", "Asia/Shanghai"))

	sink := w.table("sink")
	got := map[string]string{}
	for _, manifest := range must(sink.Manifests(t.Context(), sink.Metadata.CurrentSnapshot())) {
		for entry, err := range lake.LiveEntries(manifest, must(sink.Store.Get(t.Context(), manifest.FilePath())), false) {
			w.check(err)
			got[filepath.Base(filepath.Dir(entry.DataFile().FilePath()))] = fmt.Sprintf("%d", entry.DataFile().Partition()[1000])
		}
	}
	if fmt.Sprint(got) != "map[ts_day=1969-12-31:-1 ts_day=2024-06-20:19894]" {
		t.Errorf("the partitions are %v", got)
	}
}

func TestBadRecordsAreKeptOnceWhereverACrashFalls(t *testing.T) {
	broker := newWorld(t)
	records := []string{`{"id":1}`, `{"id":`, `{"id":"two"}`, `{"id":null}`, `{"id":2}`}
	broker.sendTo(1, records...)
	script := func(w *world) string {
		return w.source("events", "id INT", untilLatest) + w.sink("sink", "id INT NOT NULL")
	}
	crashAtEveryWrite(broker, func(w *world) string { return script(w) + copyAll }, func(w *world) {
		w.wantRows("sink", ids(1, 3))
		rejects := w.query(script(w) + "SELECT stream_name, partition_id, record_offset, CAST(record AS STRING) AS record, reason FROM `sink$rejects` ORDER BY record_offset")
		if len(rejects) != 3 {
			w.Fatalf("the rejects are %q", rejects)
		}
		for i, cause := range []string{"JSON", "`id`", "NOT NULL"} {
			want := fmt.Sprintf(`{"stream_name":"events","partition_id":1,"record_offset":%d,"record":%s,"reason":`, i+1, must(json.Marshal(records[i+1])))
			if reason, ok := strings.CutPrefix(rejects[i], want); !ok || !strings.Contains(reason, cause) || strings.Contains(reason, "two") {
				w.Errorf("reject %d is %s", i, rejects[i])
			}
		}
		if got := w.summary("sink")["frazil.rows-rejected"]; got != "3" {
			w.Errorf("the summary counts %s rejects", got)
		}
	})
}

func TestIgnoringParseErrorsHidesNoOtherFailure(t *testing.T) {
	w := newWorld(t)
	w.sendTo(0, `{"id":1}`, `not JSON`, `{"id":"two"}`, `{"id":3}`)
	script := w.source("events", "id INT", untilLatest, "'json.ignore-parse-errors' = 'true'") + w.sink("sink", "id INT") + copyAll
	var once sync.Once
	failOnce := intercept(func(location string, write func() error) (err error) {
		if strings.HasSuffix(location, ".parquet") {
			once.Do(func() { err = errors.New("the disk is full") })
		}
		return errors.Join(err, write())
	})
	w.wantError(w.try(script, failOnce), "the disk is full")

	p := w.run(script, failOnce)
	w.wantRows("sink", []string{`{"id":1}`, `{"id":3}`, `{"id":null}`})
	if got := w.summary("sink")["frazil.rows-ignored"]; got != "2" || !strings.Contains(p.log.String(), "count=2") {
		t.Errorf("the summary counts %s, and the log is:\n%s", got, p.log.String())
	}
}
