package session_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/apache/iceberg-go/table"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/lake/laketest"
)

var errCrashed = errors.New("the process is dead")

// crashAt fails the first write for which when is true, before or after doing it, and all later ones.
func crashAt(when func(location string) bool, lands bool) (_ tweak, crashed func() bool) {
	var mu sync.Mutex
	dead := false
	return intercept(func(location string, write func() error) error {
		mu.Lock()
		defer mu.Unlock()
		if dead {
			return errCrashed
		}
		if dead = when(location); !dead {
			return write()
		}
		if lands {
			return errors.Join(write(), errCrashed)
		}
		return errCrashed
	}), func() bool { return dead }
}

// crashAtEveryWrite runs a script to each of its writes in turn, and then again to its end.
func crashAtEveryWrite(broker *world, script func(*world) string, verify func(*world)) {
	for n, crashes := 0, true; crashes; n++ {
		for _, how := range []string{"before", "after", "after, and the checkpoints are lost"} {
			broker.Run(fmt.Sprintf("write %d %s", n, how), func(t *testing.T) {
				w, writes := broker.withNewTables(t), 0
				crash, crashed := crashAt(func(string) bool { writes++; return writes > n }, how != "before")
				err := w.try(script(w), crash)
				if crashes = crashed(); !crashes && (err != nil || n == 0) {
					t.Fatalf("the script made %d writes, and ended with %v", writes, err)
				}
				if strings.HasSuffix(how, "lost") {
					w.loseCheckpoints()
				}
				w.run(script(w))
				verify(w)
			})
		}
	}
}

const splitInTwo = `EXECUTE STATEMENT SET BEGIN
	INSERT INTO sink SELECT id FROM events WHERE id < 20;
	INSERT INTO other SELECT id FROM events WHERE id >= 10;
END;`

func TestTwoSinksSurviveACrashAtEveryWrite(t *testing.T) {
	broker := newWorld(t)
	broker.send(0, 30)
	crashAtEveryWrite(broker, func(w *world) string { return w.bounded(w.sink("other", "id INT") + splitInTwo) }, func(w *world) {
		w.wantRows("sink", ids(0, 20))
		w.wantRows("other", ids(10, 30))
	})
}

func TestASinkThatIsAheadDiscardsWhatItHas(t *testing.T) {
	w := newWorld(t)
	script := w.bounded(w.sink("other", "id INT") + splitInTwo)
	w.run(script)
	w.send(0, 15)
	crash, _ := crashAt(func(location string) bool { return strings.Contains(location, "/other/metadata/") }, false)
	w.wantError(w.try(script, crash), errCrashed.Error())
	w.wantRows("sink", ids(0, 15))
	w.wantRows("other", nil)

	w.loseCheckpoints()
	w.send(15, 30) // A chunk now has records from both sides of the first sink's mark.
	w.run(script)
	w.wantRows("sink", ids(0, 20))
	w.wantRows("other", ids(10, 30))
}

func TestPendingFilesThatWereRemovedAreReplayed(t *testing.T) {
	w := newWorld(t)
	w.send(0, 10)
	w.run(w.bounded(copyAll))
	data := filepath.Join(w.warehouse, "default_database", "sink", "data", "*.parquet")
	committed := must(filepath.Glob(data))

	w.send(10, 20)
	crash, _ := crashAt(func(location string) bool { return strings.HasSuffix(location, ".avro") }, false)
	w.wantError(w.try(w.bounded(copyAll), crash), errCrashed.Error())
	for _, file := range must(filepath.Glob(data)) {
		if file != committed[0] {
			w.check(os.Remove(file))
		}
	}
	if log := w.run(w.bounded(copyAll)).log.String(); !strings.Contains(log, "replaying") {
		t.Errorf("the log is:\n%s", log)
	}
	w.wantRows("sink", ids(0, 20))
}

func TestARollbackStopsThePipelineUntilAChoiceIsMade(t *testing.T) {
	for _, version := range []string{"1", "2", "3"} {
		for choice, want := range map[string][]string{"replay": ids(0, 30, 100, 101), "continue": ids(0, 10, 20, 30, 100, 101)} {
			w := newWorld(t)
			w.catalogOptions += ", 'format-version' = '" + version + "'"
			w.send(0, 10)
			w.run(w.bounded(copyAll))
			restored := w.table("sink").Metadata.CurrentSnapshot().SnapshotID
			w.send(10, 20)
			running := w.start(w.unbounded(copyAll))
			running.awaitRead(10)
			running.tick()
			w.awaitRows("sink", ids(0, 20))

			// Another engine's later commit does not hide the rollback.
			laketest.RollBack(t, w.table("sink"), restored)
			w.run(w.sink("sink", "id INT") + "INSERT INTO sink VALUES (100)")
			w.send(20, 30)
			running.awaitRead(20)
			w.wantError(running.finish(), "rolled back", "frazil.after-rollback=replay", "frazil.after-rollback=continue")
			w.wantError(w.try(w.bounded(copyAll)), "rolled back")

			w.run(w.bounded(copyAll), setting("frazil.after-rollback", choice))
			w.run(w.bounded(copyAll))
			w.wantRows("sink", want)
		}
	}
}

func TestAReplayFromBeforeTheFirstCommitStartsWhereThePipelineDid(t *testing.T) {
	w := newWorld(t)
	w.run(w.sink("sink", "id INT") + "INSERT INTO sink VALUES (100)")
	restored := w.table("sink").Metadata.CurrentSnapshot().SnapshotID
	script := w.source("events", "id INT", untilLatest, "'scan.startup.mode' = 'latest-offset'") + w.sink("sink", "id INT") + copyAll
	w.send(0, 10)
	w.run(script)
	w.loseCheckpoints() // The start is in the table too.
	w.send(10, 20)
	w.run(script)
	w.wantRows("sink", ids(10, 20, 100, 101))

	laketest.RollBack(t, w.table("sink"), restored)
	w.run(script, setting("frazil.after-rollback", "replay"))
	w.wantRows("sink", ids(10, 20, 100, 101))
}

func TestTheSummaryStandsInForARemovedProperty(t *testing.T) {
	w := newWorld(t)
	w.send(0, 10)
	w.run(w.bounded(copyAll), setting("pipeline.name", "p"))
	sink := w.table("sink")
	must(w.catalog.Commit(t.Context(), sink, nil, []table.Update{table.NewRemovePropertiesUpdate([]string{"frazil.mark.p"})}))
	w.loseCheckpoints()
	w.send(10, 20)
	w.run(w.bounded(copyAll), setting("pipeline.name", "p"))
	w.wantRows("sink", ids(0, 20))
}

func TestANamesakeStopsThePipelineUntilItIsReset(t *testing.T) {
	for name, replace := range map[string]func(*world) (kept []string){
		"topic": func(w *world) []string {
			must(w.admin().DeleteTopic(w.Context(), topic))
			must(w.admin().CreateTopic(w.Context(), partitions, 1, nil, topic))
			w.connect()
			w.send(100, 130)
			return ids(0, 10, 100, 130)
		},
		"cluster": func(w *world) []string {
			other := newWorld(w.T)
			other.send(100, 130)
			w.broker = other.broker
			return ids(0, 10, 100, 130)
		},
		"position": func(w *world) []string {
			w.send(10, 40)
			offsets := kadm.Offsets{}
			for partition := range int32(partitions) {
				offsets.AddOffset(topic, partition, 10, -1)
			}
			must(w.admin().DeleteRecords(w.Context(), offsets))
			return ids(0, 10, 30, 40)
		},
		"table": func(w *world) []string {
			w.check(w.catalog.DropTable(w.Context(), w.table("sink").Name))
			return ids(0, 10)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.send(0, 10)
			w.run(w.bounded(copyAll))
			want := replace(w)
			w.wantError(w.try(w.bounded(copyAll)), "frazil reset")
			if reset := w.reset(w.bounded(copyAll)); len(reset) != 1 {
				t.Fatalf("reset %q", reset)
			}
			w.run(w.bounded(copyAll))
			w.wantRows("sink", want)
		})
	}
}

func TestResetFencesARunningProcess(t *testing.T) {
	w := newWorld(t)
	running := w.startWithTenRows()
	w.reset(w.unbounded(copyAll))
	w.wantError(running.finish(), "another process")
	w.wantRows("sink", nil)
}

func TestEditsThatKeepTheIdentity(t *testing.T) {
	w := newWorld(t)
	w.send(0, 10)
	w.run(w.bounded("INSERT INTO sink SELECT id FROM events WHERE id >= 0"))
	w.send(10, 20)
	w.broker = strings.Replace(w.broker, "127.0.0.1", "localhost", 1)
	edited := w.start(w.source("events", "extra STRING, id INT", "'scan.startup.mode' = 'latest-offset'")+w.sink("sink", "id INT")+
		"SET 'execution.checkpointing.interval' = '1 min'; insert into sink select e.id + 0 from events e where  e.id>=0", setting("parallelism.default", "1"))
	edited.awaitRead(10)
	w.check(edited.finish())
	w.wantRows("sink", ids(0, 20))
	if log := edited.log.String(); !strings.Contains(log, "resuming") || !strings.Contains(log, "events[0]@4") {
		t.Errorf("the log does not say from where:\n%s", log)
	}
}

func TestEditsThatNeedAName(t *testing.T) {
	offered := regexp.MustCompile(`'pipeline.name' = '([^']+)'`)
	for name, edit := range map[string]func(*world) string{
		"filter": func(w *world) string { return w.bounded("INSERT INTO sink SELECT id FROM events WHERE id < 99") },
		"topics": func(w *world) string {
			must(w.admin().CreateTopic(w.Context(), 1, 1, nil, "more"))
			return w.source("events", "id INT", untilLatest, "'topic' = 'events;more'") + w.sink("sink", "id INT") + copyAll
		},
		"source renamed": func(w *world) string {
			return w.source("renamed", "id INT", untilLatest) + w.sink("sink", "id INT") + "INSERT INTO sink SELECT id FROM renamed"
		},
		"source added": func(w *world) string {
			must(w.admin().CreateTopic(w.Context(), 1, 1, nil, "more"))
			return w.bounded(w.source("more", "id INT", untilLatest, "'topic' = 'more'") + "INSERT INTO sink SELECT id FROM events UNION ALL SELECT id FROM more")
		},
		"sink added": func(w *world) string {
			return w.bounded(w.sink("other", "id INT") + "BEGIN STATEMENT SET;" + copyAll + "INSERT INTO other SELECT id FROM events; END;")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.send(0, 10)
			w.run(w.bounded(copyAll))
			w.send(10, 20)
			edited := edit(w)
			err := w.try(edited)
			w.wantError(err, "to continue that pipeline", "to start another")
			w.wantRows("sink", ids(0, 10))

			w.run(edited, setting("pipeline.name", offered.FindStringSubmatch(diag.Render(err))[1]))
			w.wantRows("sink", ids(0, 20))
			if name == "sink added" {
				w.wantRows("other", ids(0, 20))
			}
			w.run(edited, setting("pipeline.name", "another"))
			w.wantRows("sink", ids(0, 20, 0, 20))
		})
	}
}

func TestRunningAScriptAgainRepeatsNothing(t *testing.T) {
	w := newWorld(t)
	script := w.source("events", "id INT", untilLatest) + `DROP TABLE IF EXISTS stored;
		CREATE TABLE stored (id INT) WITH ('write.parquet.compression-codec' = 'snappy');
		INSERT INTO stored VALUES (-1);
		INSERT INTO stored SELECT id FROM events;
		INSERT INTO stored VALUES (-2);`
	for from := 0; from < 4; from += 2 {
		w.send(from, from+2)
		w.run(script)
	}
	w.wantLines(w.query("SELECT id FROM stored ORDER BY id"), `{"id":-2}`, `{"id":-2}`, `{"id":-1}`, `{"id":0}`, `{"id":1}`, `{"id":2}`, `{"id":3}`)
	w.wantError(w.try(strings.Replace(script, "stored (id INT)", "stored (id BIGINT)", 1)), "already exists", "`id` INT")

	w.reset(script)
	w.run(script)
	w.wantLines(w.query("SELECT COUNT(*) AS n FROM stored"), `{"n":6}`)
}

func TestBatchJobsAndQueriesKeepNoProgress(t *testing.T) {
	w := newWorld(t)
	w.send(0, 5)
	w.run(w.bounded("SELECT * FROM events"))
	if _, err := os.Stat(w.home); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a query made the home folder: %v", err)
	}
	for range 2 {
		w.run(w.bounded(copyAll), setting("execution.runtime-mode", "batch"))
	}
	w.wantRows("sink", ids(0, 5, 0, 5))
	for key := range w.table("sink").Metadata.Properties() {
		if strings.HasPrefix(key, "frazil.") {
			t.Errorf("a batch job left the property %s", key)
		}
	}
}

func TestGroupOffsetsFollowTheLowestMark(t *testing.T) {
	w := newWorld(t)
	committed := func() (sum int64) {
		offsets, _ := w.admin().FetchOffsets(t.Context(), "g") // At first there is no group.
		offsets.Each(func(o kadm.OffsetResponse) { sum += o.At })
		return sum
	}
	w.send(0, 10)
	p := w.start(w.source("events", "id INT", "'properties.group.id' = 'g'") + w.sink("sink", "id INT") + w.sink("other", "id INT") + splitInTwo)
	p.awaitRead(10)
	p.tick()
	w.awaitRows("sink", ids(0, 10))
	if got := committed(); got != 0 || w.table("other").Metadata.CurrentSnapshot() != nil {
		t.Fatalf("%d records were acknowledged before the idle table's mark moved", got)
	}

	w.await("the idle table's mark", func() bool { p.tick(); return committed() == 10 })
	for range 50 {
		p.tick()
	}
	w.check(p.finish())
	if sink, other := len(w.table("sink").Metadata.Snapshots()), len(w.table("other").Metadata.Snapshots()); sink != 1 || other != 1 {
		t.Errorf("the tables have %d and %d snapshots, want one each", sink, other)
	}
}

func TestTheWatermarkIsTheLowestPartitionsAndNeverTheEndOfInput(t *testing.T) {
	w := newWorld(t)
	script := w.source("events", "id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND", untilLatest) + w.sink("sink", "id INT") + copyAll
	at := func(partition int32, clock string) { w.sendTo(partition, `{"id":1,"ts":"2024-01-01 `+clock+`"}`) }
	want := func(watermark string) {
		t.Helper()
		w.run(script)
		if got := w.summary("sink")["frazil.watermark"]; got != watermark {
			t.Fatalf("the watermark is %q, want %q", got, watermark)
		}
	}
	at(0, "10:07:00")
	at(1, "10:02:00")
	want("")
	at(2, "10:05:00")
	want("2024-01-01T10:01:55Z")
	at(1, "10:09:00")
	want("2024-01-01T10:04:55Z")
	w.loseCheckpoints()
	for partition := range int32(partitions) {
		at(partition, "09:00:00")
	}
	want("2024-01-01T10:04:55Z")
}

func TestADamagedManifestIsNamed(t *testing.T) {
	w := newWorld(t)
	w.send(0, 10)
	w.run(w.bounded(copyAll))
	manifests := must(filepath.Glob(filepath.Join(w.checkpoints(), "*", "*")))
	if len(manifests) != 1 {
		t.Fatalf("the manifests are %q, want only the newest", manifests)
	}
	w.check(os.WriteFile(manifests[0], []byte(strings.Replace(string(must(os.ReadFile(manifests[0]))), `"0":4`, `"0":9`, 1)), 0o600))
	w.wantError(w.try(w.bounded(copyAll)), manifests[0], "damaged")
	w.check(os.Remove(manifests[0]))
	w.run(w.bounded(copyAll))
	w.wantRows("sink", ids(0, 10))
}

func TestUnsafeLayoutsAreRefused(t *testing.T) {
	w := newWorld(t)
	w.wantError(w.try(w.bounded(copyAll), setting("execution.checkpointing.dir", filepath.Join(w.warehouse, "default_database", "sink", "cp"))), "inside table")
	alias := strings.Replace(w.sink("other", "id INT"), "'c',", "'c', 'catalog-table' = 'sink',", 1)
	w.wantError(w.try(w.bounded(alias+splitInTwo)), "are one table")
}

func TestUnboundedInsertsRunSideBySide(t *testing.T) {
	w := newWorld(t)
	script := w.unbounded("INSERT INTO sink SELECT id FROM events WHERE id < 5; INSERT INTO sink SELECT id FROM events WHERE id >= 5;")
	for from := 0; from < 20; from += 10 {
		w.send(from, from+10)
		p := w.start(script, setting("pipeline.name", "both"))
		p.awaitRead(10)
		w.await("both jobs", func() bool { p.tick(); return len(laketest.Rows(t, w.table("sink"))) >= from+10 })
		w.check(p.finish())
		w.wantRows("sink", ids(0, from+10))
	}
}
