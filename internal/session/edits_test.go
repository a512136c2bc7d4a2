package session_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/frazil-dev/frazil/internal/lake/laketest"
)

// These are the things that change between two runs: scripts, tables, files and folders.

// folder is a folder of JSON files, declared as the table events.
type folder struct {
	w    *world
	path string
}

func (w *world) newFolder() folder { return folder{w, w.TempDir()} }

func (f folder) write(name string, lines ...string) {
	f.w.check(os.WriteFile(filepath.Join(f.path, name), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

func (f folder) source() string {
	return fmt.Sprintf("CREATE TABLE events (id INT) WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = '%s');", f.path)
}

func (f folder) script() string { return f.source() + f.w.sink("sink", "id INT") + copyAll }

func (w *world) changeProperties(name string, change table.Update) {
	must(w.catalog.Commit(w.Context(), w.table(name), nil, []table.Update{change}))
}

func TestPipelinesThatShareAGroupEachGetEveryRecord(t *testing.T) {
	w := newWorld(t)
	script := w.source("events", "id INT", untilLatest, "'scan.startup.mode' = 'group-offsets'", "'properties.group.id' = 'g'") +
		w.sink("sink", "id INT") + w.sink("other", "id INT") + copyAll + "INSERT INTO other SELECT id FROM events"
	w.send(0, 10)
	w.run(script)
	w.wantRows("sink", ids(0, 10))
	w.wantRows("other", ids(0, 10))
	var committed int64
	must(w.admin().FetchOffsets(t.Context(), "g")).Each(func(o kadm.OffsetResponse) { committed += o.At })
	if committed != 10 {
		t.Errorf("the group is at %d records, want 10", committed)
	}
}

func TestAForgottenNameStopsTheRun(t *testing.T) {
	w := newWorld(t)
	w.send(0, 10)
	w.run(w.bounded(copyAll), setting("pipeline.name", "p"))
	w.wantError(w.try(w.bounded(copyAll)), "already gets these records", "'pipeline.name' = 'p'")
	w.wantRows("sink", ids(0, 10))
}

func TestInsertsBetweenTheSameTablesMayBeReordered(t *testing.T) {
	w := newWorld(t)
	low, high := "INSERT INTO sink SELECT id FROM events WHERE id < 5;", "INSERT INTO sink SELECT id FROM events WHERE id >= 5;"
	w.send(0, 10)
	starts := 0
	crash, _ := crashAt(func(location string) bool {
		if strings.HasSuffix(location, "manifest-000000000000.json") {
			starts++
		}
		return starts == 2
	}, false)
	w.wantError(w.try(w.bounded(low+high), crash, setting("pipeline.name", "p")), errCrashed.Error())
	w.wantRows("sink", ids(0, 5))
	w.run(w.bounded(high+low), setting("pipeline.name", "p"))
	w.wantRows("sink", ids(0, 10))
}

func TestANewPolicyLosesNoBadRecordOfAnInterruptedCommit(t *testing.T) {
	w := newWorld(t)
	w.sendTo(0, `{"id":0}`, "bad")
	crash, _ := crashAt(func(location string) bool { return strings.HasSuffix(location, ".avro") }, false)
	w.wantError(w.try(w.bounded(copyAll), crash), errCrashed.Error())
	w.wantError(w.try(w.bounded(copyAll), setting("errors.policy", "fail")), "bad record")
	w.wantLines(w.query(w.bounded(copyAll+"SELECT COUNT(*) AS n FROM `sink$rejects`")), `{"n":1}`)
	w.wantRows("sink", ids(0, 1))
}

func TestAFileWhoseNameIsNotUTF8IsReadOnce(t *testing.T) {
	w := newWorld(t)
	files := w.newFolder()
	if err := os.WriteFile(filepath.Join(files.path, "caf\xe9.json"), []byte(`{"id":0}`), 0o600); err != nil {
		t.Skipf("this file system takes no such name: %v", err)
	}
	w.run(files.script())
	w.run(files.script())
	w.wantRows("sink", ids(0, 1))
}

func TestSummariesDoNotRepeatThePositionsOfManyFiles(t *testing.T) {
	w := newWorld(t)
	files := w.newFolder()
	add := func(from, to int) int64 {
		for id := from; id < to; id++ {
			files.write(fmt.Sprintf("%d.json", id), ids(id, id+1)...)
		}
		w.run(files.script(), setting("pipeline.name", "p"))
		w.wantRows("sink", ids(0, to))
		return w.table("sink").Metadata.CurrentSnapshot().SnapshotID
	}
	add(0, 200)
	add(200, 201)
	restored := add(201, 202)
	if summary := w.summary("sink"); strings.Count(summary["frazil.positions"], ".json") != 1 || summary["frazil.positions-partial"] != "true" {
		t.Errorf("the summary is %.300v", summary)
	}
	add(202, 203)
	laketest.RollBack(t, w.table("sink"), restored)
	w.run(files.script(), setting("pipeline.name", "p"), setting("frazil.after-rollback", "replay"))
	add(203, 204)

	removeMark := table.NewRemovePropertiesUpdate([]string{"frazil.mark.p"})
	w.changeProperties("sink", removeMark)
	add(204, 205)
	w.changeProperties("sink", removeMark)
	laketest.ExpireAllButNewest(t, w.table("sink"))
	w.wantError(w.try(files.script(), setting("pipeline.name", "p")), "frazil.mark.p was removed")
}

func TestAMarkOfANewerReleaseStopsOnlyItsPipeline(t *testing.T) {
	w := newWorld(t)
	w.run(w.bounded(copyAll))
	w.changeProperties("sink", table.NewSetPropertiesUpdate(map[string]string{"frazil.mark.new": `{"version":2,"positions":[]}`}))
	w.send(0, 10)
	w.run(w.bounded(copyAll))
	w.wantRows("sink", ids(0, 10))
	w.wantError(w.try(w.bounded(copyAll), setting("pipeline.name", "new")), "newer release")
}

func TestAPipelineFromATableGetsWhatWasAppendedSince(t *testing.T) {
	for _, version := range []string{"1", "2"} {
		w := newWorld(t)
		w.catalogOptions += ", 'format-version' = '" + version + "'"
		tables := w.sink("sink", "id INT") + w.sink("other", "id INT")
		onward := tables + "INSERT INTO other SELECT id FROM sink"
		w.run(w.bounded(copyAll))
		w.run(onward) // It starts from no snapshot at all.
		for id := range 10 {
			laketest.Append(t, w.table("sink"), ids(id, id+1)...)
			if id%3 == 0 {
				w.run(onward)
				w.wantRows("other", ids(0, id+1))
			}
		}
		restored := w.table("sink").Metadata.CurrentSnapshot().SnapshotID
		w.send(10, 20)
		w.run(w.bounded(copyAll))
		w.run(onward)
		w.wantRows("other", ids(0, 20))

		laketest.RollBack(t, w.table("sink"), restored)
		laketest.Append(t, w.table("sink"), ids(20, 30)...)
		w.wantError(w.try(onward), "no longer leads to snapshot", "frazil reset")
	}
}

func TestAPipelineFromATableSaysWhatItCannotFollow(t *testing.T) {
	w := newWorld(t)
	onward := w.sink("sink", "id INT") + w.sink("other", "id INT") + "INSERT INTO other SELECT id FROM sink"
	w.send(0, 10)
	w.run(w.bounded(copyAll))
	w.run(onward)
	laketest.Append(t, laketest.Rewrite(t, w.table("sink")), ids(10, 11)...)
	laketest.Append(t, laketest.Delete(t, w.table("sink"), iceberg.EqualTo(iceberg.Reference("id"), int32(3))), ids(11, 12)...)
	if log := w.run(onward).log.String(); !strings.Contains(log, "reads nothing newer") {
		t.Errorf("the log is:\n%s", log)
	}
	w.wantRows("other", ids(0, 11))
}

func TestAPipelineDoesNotReadItsOwnRows(t *testing.T) {
	w := newWorld(t)
	w.run(w.sink("sink", "id INT") + "INSERT INTO sink VALUES (0)")
	for range 3 {
		w.run(w.sink("sink", "id INT") + "INSERT INTO sink SELECT id + 1 FROM sink")
	}
	w.wantRows("sink", ids(0, 2))
}

func TestBadRecordsMoveWithTheHome(t *testing.T) {
	for name, transfer := range map[string]func(from, to string) error{
		"moved":  os.Rename,
		"copied": func(from, to string) error { return os.CopyFS(to, os.DirFS(from)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			count := "SELECT COUNT(record) AS n FROM `sink$rejects`"
			w.sendTo(0, "bad")
			w.run(w.bounded(copyAll))
			old := w.home
			w.home += "-new"
			w.check(transfer(old, w.home))
			w.wantLines(w.query(w.bounded(count)), `{"n":1}`)
			w.check(os.RemoveAll(old))
			w.sendTo(0, "worse")
			w.wantLines(w.query(w.bounded(copyAll+count)), `{"n":2}`)
			if _, err := os.Stat(old); err == nil {
				t.Error("the old home was written to")
			}
		})
	}
}

func TestACopiedWarehouseIsRefusedButALinkIsNot(t *testing.T) {
	w := newWorld(t)
	add := "INSERT INTO stored VALUES (1);"
	w.run(w.sink("sink", "id INT") + "CREATE TABLE stored (id INT); INSERT INTO sink VALUES (0);" + add)
	for original, script := range map[string]func(place string) string{
		w.home: func(place string) string { w.home = place; return add },
		w.warehouse: func(place string) string {
			return strings.ReplaceAll(w.sink("sink", "id INT"), w.warehouse, place) + "INSERT INTO sink VALUES (1)"
		},
	} {
		copied, link := filepath.Join(t.TempDir(), "copy"), filepath.Join(t.TempDir(), "link")
		w.check(errors.Join(os.CopyFS(copied, os.DirFS(original)), os.Symlink(original, link)))
		w.wantError(w.try(script(copied)), "was moved or copied from", original)
		w.run(script(link))
	}
	w.wantRows("sink", ids(0, 2))
}

func TestARefusalIsNotRetriedForLong(t *testing.T) {
	w := newWorld(t)
	w.send(0, 10)
	var tries atomic.Int32
	wantFewTries := func() {
		t.Helper()
		if n := tries.Swap(0); n != 3 {
			t.Errorf("%d tries, want 3", n)
		}
	}
	server := w.useREST()
	server.InterceptCommits(func(rw http.ResponseWriter, _ *http.Request, _ http.Handler) {
		tries.Add(1)
		laketest.Refuse(rw, http.StatusForbidden, "read only")
	})
	w.wantError(w.try(w.bounded(copyAll)), "403", "read only")
	wantFewTries()

	server.InterceptCommits(nil)
	w.wantError(w.try(w.bounded(copyAll), intercept(func(location string, write func() error) error {
		if !strings.Contains(location, "manifest-") {
			return write()
		}
		tries.Add(1)
		return syscall.ENOSPC
	})), syscall.ENOSPC.Error())
	wantFewTries()
	w.run(w.bounded(copyAll))
	w.wantRows("sink", ids(0, 10))
}

func TestTheEnvironmentIsNotStoredInFreeProperties(t *testing.T) {
	w := newWorld(t)
	t.Setenv("VALUE", "snappy")
	w.wantError(w.try("CREATE TABLE t (id INT) WITH ('hook' = 'https://x/${VALUE}')"), "'hook'", "environment variable")
	w.run("CREATE TABLE t (id INT) WITH ('hook' = '$${VALUE}', 'write.parquet.compression-codec' = '${VALUE}')")
	w.wantError(w.try("ALTER TABLE t SET ('hook' = '${VALUE}')"), "environment variable")
}

func TestAStopDoesNotWaitForACatalogThatHangs(t *testing.T) {
	w := newWorld(t)
	asked, answer := make(chan struct{}, 1), make(chan struct{})
	w.useREST().Intercept(func(http.ResponseWriter, *http.Request, http.Handler) {
		asked <- struct{}{}
		<-answer
	})
	defer close(answer)
	p := w.start(w.unbounded(copyAll))
	<-asked
	w.check(p.finish())
}

func TestTwoHomesKeepABadRecordOnce(t *testing.T) {
	for name, lose := range map[string]func(w *world, overtake func()){
		"a zombie": func(w *world, overtake func()) {
			p := w.start(w.unbounded(copyAll))
			p.awaitRead(1)
			overtake()
			w.wantError(p.finish(), "another process")
		},
		"an interrupted commit": func(w *world, overtake func()) {
			crash, _ := crashAt(func(location string) bool { return strings.HasSuffix(location, ".avro") }, false)
			w.wantError(w.try(w.bounded(copyAll), crash), errCrashed.Error())
			overtake()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			other := *w
			other.home += "-other"
			w.sendTo(0, "bad")
			lose(w, func() { other.run(w.bounded(copyAll)) })
			w.sendTo(0, "worse")
			w.run(w.bounded(copyAll))
			for _, home := range []*world{w, &other} {
				w.wantLines(home.query(w.bounded("SELECT COUNT(*) AS n FROM `sink$rejects`")), `{"n":2}`)
			}
		})
	}
}
