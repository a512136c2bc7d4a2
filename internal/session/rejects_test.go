package session_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/lake/laketest"
)

const countRejects = "SELECT COUNT(*) AS n FROM `sink$rejects`"

func TestWhoStopsAtABadRecord(t *testing.T) {
	broker := newWorld(t)
	broker.sendTo(2, `{"id":1}`, `{"id":"secret"}`, `{"id":3}`)
	batch, reject, fail := setting("execution.runtime-mode", "batch"), setting("errors.policy", "reject"), setting("errors.policy", "fail")
	for name, c := range map[string]struct {
		statement string
		tweaks    []tweak
		stops     bool
	}{
		"query":            {"SELECT id FROM events", nil, true},
		"batch":            {copyAll, []tweak{batch}, true},
		"stream, fail":     {copyAll, []tweak{fail}, true},
		"source says fail": {"INSERT INTO sink SELECT id FROM events /*+ OPTIONS('errors.policy' = 'fail') */", []tweak{reject}, true},
		"stream":           {copyAll, nil, false},
		"batch, reject":    {copyAll, []tweak{batch, reject}, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := broker.withNewTables(t)
			p := w.start(w.bounded(c.statement), c.tweaks...)
			said := ""
			if err := p.wait(); c.stops {
				w.wantError(err, "partition 2 offset 1", "`id`", "errors.policy")
				said = err.Error()
			} else {
				w.check(err)
				w.wantRows("sink", ids(1, 2, 3, 4))
				w.wantLines(w.query(w.bounded(countRejects)), `{"n":1}`)
			}
			if said += p.log.String(); strings.Contains(said, "secret") || !strings.Contains(said, "offset 1") {
				t.Errorf("want the position and no value in:\n%s", said)
			}
		})
	}
}

func TestAFailingExpressionRejectsTheRecordForItsSinkOnly(t *testing.T) {
	w := newWorld(t)
	w.send(0, 3)
	tables := w.bounded(w.sink("other", "id INT"))
	w.run(tables + `EXECUTE STATEMENT SET BEGIN
		INSERT INTO sink SELECT 2 / id FROM events UNION ALL SELECT 6 / id FROM events WHERE id <> 1;
		INSERT INTO other SELECT id FROM events;
	END`)
	w.wantRows("sink", ids(1, 4))
	w.wantRows("other", ids(0, 3))
	w.wantLines(w.query(tables+"SELECT CAST(record AS STRING) AS r FROM `sink$rejects`"), `{"r":"{\"id\":0}"}`)
	w.wantLines(w.query(tables + "SELECT * FROM `other$rejects`"))
}

func TestAWrongFormatStopsTheJob(t *testing.T) {
	for bad, stops := range map[int]bool{989: false, 990: true} {
		w := newWorld(t)
		w.sendTo(0, slices.Concat(ids(0, 500), slices.Repeat([]string{"1,two"}, bad), ids(500, 1000))...)
		err := w.try(w.bounded(copyAll), setting("frazil.batch-size", "100"), setting("parallelism.default", "1"))
		if stops {
			w.wantError(err, "99% of 1000 records in a row")
			err = w.try(w.bounded(copyAll), setting("errors.policy", "reject"))
		}
		w.check(err)
		w.wantRows("sink", ids(0, 1000))
	}
}

func TestRejectsArePrivateAndOutliveTheCheckpoints(t *testing.T) {
	w := newWorld(t)
	w.sendTo(0, `{"id":1}`, `{"id":"secret"}`)
	w.run(w.bounded(copyAll))
	w.loseCheckpoints()
	w.sendTo(0, `{"id":"secret"}`)
	w.run(w.bounded(copyAll))
	w.wantLines(w.query(w.bounded(countRejects)), `{"n":2}`)

	w.check(filepath.WalkDir(filepath.Join(w.home, "rejects"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && must(entry.Info()).Mode().Perm()&0o077 != 0 {
			t.Errorf("others may read %s", path)
		}
		return err
	}))
	w.check(filepath.WalkDir(w.warehouse, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(string(must(os.ReadFile(path))), "secret") {
			t.Errorf("%s holds a rejected value", path)
		}
		return err
	}))

	// They may be purged, and the pipeline goes on.
	w.check(os.RemoveAll(filepath.Join(w.home, "rejects")))
	w.sendTo(0, `{"id":2}`, `{"id":"secret"}`)
	w.run(w.bounded(copyAll))
	w.wantRows("sink", ids(1, 3))
	w.wantLines(w.query(w.bounded(countRejects)), `{"n":1}`)
}

func TestRejectsMayBePublished(t *testing.T) {
	w := newWorld(t)
	w.catalogOptions += ", 'errors.publish' = 'true'"
	w.sendTo(0, `{"id":1}`, `{"id":"x"}`)
	w.run(w.bounded(copyAll))
	if rows := laketest.Rows(t, w.table("sink_rejects")); len(rows) != 1 {
		t.Errorf("the published rejects are %q", rows)
	}
	w.wantLines(w.query(w.bounded(countRejects)), `{"n":1}`)
}

func TestWhatTheTableCannotStoreIsABadRecord(t *testing.T) {
	w := newWorld(t)
	w.run(w.sink("sink", "id INT NOT NULL, m MAP<STRING, INT>, b BINARY(2)") + "INSERT INTO sink (id) SELECT 1 WHERE FALSE")
	w.sendTo(0, `{"id":1,"k":"a","b":"AAA="}`, `{"k":"a"}`, `{"id":3}`, `{"id":4,"k":"a","b":"AAAA"}`)
	tables := w.source("events", "id INT, k STRING, b BINARY(2)", untilLatest) + w.sink("sink", "id INT, m MAP<STRING, INT>, b BINARY(2)")
	w.run(tables + "INSERT INTO sink SELECT id, MAP[k, 1], b FROM events")
	w.wantLines(w.query(tables+"SELECT id FROM sink"), `{"id":1}`)
	w.wantLines(w.query(tables+countRejects), `{"n":3}`)
}
