package session_test

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/internal/storage/storagetest"
)

var recordFormats = flag.String("record-formats", "", "write the state of an interrupted pipeline to this new `folder`")

const (
	bucket = "s3://" + storagetest.Bucket + "/"
	// storedScript has no name, so its identity and the digest of its filter must stay as they are too.
	storedScript = `SET 'execution.checkpointing.dir' = 's3://bucket/checkpoints';
		CREATE TABLE events (id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
			WITH ('connector' = 'filesystem', 'format' = 'json', 'path' = 's3://bucket/in');
		CREATE TABLE sink (id INT) WITH ('connector' = 'iceberg', 'catalog-name' = 'c', 'catalog-type' = 'hadoop', 'warehouse' = 's3://bucket/lake');`
	storedInsert = "INSERT INTO sink SELECT id FROM events WHERE id BETWEEN 0 AND 9 AND (id <> 5 OR CAST(id AS STRING) LIKE 'x%');"
)

// interruptOnS3 leaves one commit done, and one with rows and a bad record in its manifest only.
func interruptOnS3(w *world, store storage.Store) {
	w.check(store.Put(w.Context(), bucket+"in/a.json", []byte(`{"id":0,"ts":"2024-01-01 00:00:00"}`+"\nbad\n")))
	w.run(storedScript + storedInsert)
	w.check(store.Put(w.Context(), bucket+"in/b.json", []byte(`{"id":1,"ts":"2024-01-02 00:00:00"}`+"\nworse\n")))
	crash, _ := crashAt(func(location string) bool { return strings.HasSuffix(location, ".avro") }, false)
	w.wantError(w.try(storedScript+storedInsert, crash), errCrashed.Error())
}

func wantRecoveryOnS3(w *world, store storage.Store, from string) {
	w.check(store.Put(w.Context(), bucket+"in/c.json", []byte(`{"id":2,"ts":"2024-01-03 00:00:00"}`+"\n")))
	if log := w.run(storedScript + storedInsert).log.String(); !strings.Contains(log, from) {
		w.Errorf("the log lacks %s:\n%s", from, log)
	}
	w.wantLines(w.query(storedScript+"SELECT id FROM sink ORDER BY id"), ids(0, 3)...)
	w.wantLines(w.query(storedScript+"SELECT place FROM `sink$rejects` ORDER BY place"), `{"place":"a.json line 2"}`, `{"place":"b.json line 2"}`)
}

const fromManifest, fromMarks = `from="a.json[0]@40 b.json[0]@42"`, "from=a.json[0]@40\n"

func TestCheckpointsAndBadRecordsOnS3(t *testing.T) {
	storagetest.NewS3(t)
	w, store := world{}.withNewTables(t), storage.New(storage.Config{})
	interruptOnS3(w, store)
	if *recordFormats != "" {
		for _, entry := range must(store.List(t.Context(), bucket)) {
			to := filepath.Join(*recordFormats, strings.TrimPrefix(entry.Location, bucket))
			w.check(store.PutIfAbsent(t.Context(), to, must(store.Get(t.Context(), entry.Location))))
		}
	}
	wantRecoveryOnS3(w, store, fromManifest)
}

// Each folder in testdata/formats is what a release stored. Add one when a format changes, and edit none.
func TestWhatEarlierReleasesStoredIsResumed(t *testing.T) {
	for _, release := range must(os.ReadDir("testdata/formats")) {
		for name, from := range map[string]string{"manifest": fromManifest, "marks": fromMarks} {
			t.Run(release.Name()+" from the "+name, func(t *testing.T) {
				storagetest.NewS3(t)
				w, store := world{}.withNewTables(t), storage.New(storage.Config{})
				stored := os.DirFS(filepath.Join("testdata/formats", release.Name()))
				w.check(fs.WalkDir(stored, ".", func(path string, entry fs.DirEntry, err error) error {
					if err != nil || entry.IsDir() || from == fromMarks && strings.HasPrefix(entry.Name(), "manifest-") {
						return err
					}
					return store.Put(t.Context(), bucket+path, must(fs.ReadFile(stored, path)))
				}))
				wantRecoveryOnS3(w, store, from)
			})
		}
	}
}
