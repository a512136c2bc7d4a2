package filesystem

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/checkpoint"
	"github.com/frazil-dev/frazil/internal/format/formattest"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/internal/storage/storagetest"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A job copies the numbers from 0 into a folder, under the checkpoint protocol.
type job struct {
	testing.TB
	// store is what the job uses, and plain what the test looks through.
	store, plain storage.Store
	checkpoints  string
	options      map[string]string
	keys         []string
	tags         int
}

func newJob(t testing.TB, format string) *job {
	store := storage.New(storage.Config{})
	return &job{t, store, store, t.TempDir(), map[string]string{"path": t.TempDir(), "format": format}, []string{"tag"}, 3}
}

func (j *job) must(err error) {
	j.Helper()
	if err != nil {
		j.Fatal(err)
	}
}

func (j *job) env(store storage.Store) connector.Env {
	return connector.Env{Storage: store, Formats: formats, Log: slog.New(slog.DiscardHandler), Workers: 2, BatchSize: 100, Strict: true}
}

func (j *job) table() connector.Table {
	return connector.Table{Row: types.RowOf(idField, tagField), PartitionKeys: j.keys, Options: option.NewSet(j.options)}
}

func (j *job) newSink() (connector.Sink, error) {
	table := j.table()
	sink, err := newSink(j.env(j.store), table)
	return sink, errors.Join(err, table.Options.Check())
}

type counter struct{}

func (counter) Start(context.Context, string) (connector.Positions, error) {
	return connector.Positions{}, nil
}
func (counter) Check(context.Context, string, connector.Positions) error { return nil }

func tagOf(n, tags int) string { return fmt.Sprint("a/b +", n%tags) }

func rowsUpTo(count, tags int) (rows []string) {
	for n := range count {
		rows = append(rows, fmt.Sprint(n, "|", tagOf(n, tags)))
	}
	return rows
}

// run copies the numbers below count that the pipeline has not yet, in so many checkpoints.
func (j *job) run(pipeline string, count, checkpoints int) error {
	ctx, split := j.Context(), connector.Split{Stream: "numbers"}
	sink, err := j.newSink()
	j.must(err)
	defer func() { j.must(sink.Close()) }()
	p, err := checkpoint.Recover(ctx, checkpoint.Config{
		Pipeline: pipeline, Store: checkpoint.Store{Storage: j.store, Folder: j.checkpoints}, RetryDelay: time.Nanosecond, Log: j.env(nil).Log,
		Sinks: []checkpoint.Sink{{Name: "t", Ledger: sink.(connector.Ledger), Definition: connector.Definition{Sources: map[string]string{"s": "s"}}}},
	}, counter{})
	if err == nil {
		err = sink.Open(ctx)
	}
	if err != nil {
		return err
	}
	offset, _ := p.From["s"].Offset(split)
	for n := int(offset); n < count; {
		for end := min(n+count/checkpoints, count); n < end; {
			b := vec.NewBatch(j.table().Row)
			for ; n < end && b.Len < 100; n, b.Len = n+1, b.Len+1 {
				vec.Append(b.Columns[0], int32(n))
				b.Columns[1].AppendString(tagOf(n, j.tags))
			}
			if err := sink.Write(n/100%2, b); err != nil {
				return err
			}
		}
		pending, err := sink.Seal()(ctx)
		if err != nil {
			return err
		}
		positions := connector.Positions{}
		positions.Advance(split, "", int64(n))
		capture := checkpoint.Capture{Positions: checkpoint.Positions{"s": positions}, Sinks: []checkpoint.SinkCapture{{Pending: pending}}}
		if err := p.Checkpoint(ctx, capture); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) names(keep func(name string) bool) (names []string) {
	entries, err := j.plain.List(j.Context(), j.options["path"])
	j.must(err)
	for _, entry := range entries {
		if name := strings.TrimPrefix(entry.Location, j.options["path"]+"/"); keep(name) {
			names = append(names, name)
		}
	}
	return names
}

func (j *job) visible() []string { return j.names(func(name string) bool { return !isHidden(name) }) }

func (j *job) staged() []string {
	return j.names(func(name string) bool { return strings.HasPrefix(name, stagingFolder) })
}

func (j *job) get(name string) []byte {
	data, err := j.plain.Get(j.Context(), storage.Join(j.options["path"], name))
	j.must(err)
	return data
}

// expect reads the table through the source.
func (j *job) expect(want []string) {
	j.Helper()
	source, err := newSource(j.env(j.plain), j.table(), connector.Projection{Row: j.table().Row})
	j.must(err)
	defer func() { j.must(source.Close()) }()
	_, err = source.Open(j.Context(), nil)
	j.must(err)
	var got []string
	for reader := source.NewReader(); reader.Claim(j.Context()) == nil; {
		chunk, err := reader.Decode()
		j.must(err)
		got = append(got, formattest.Rows(chunk.Rows)...)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		j.Fatalf("the table has %d rows, want %d: %.200q", len(got), len(want), got)
	}
}

var errCrash = errors.New("crashed")

// failAt makes write number n fail, before or after it takes effect, and with lasting, all later ones.
func (j *job) failAt(n int, after, lasting bool) (reached func() bool) {
	var calls atomic.Int64
	j.store = storagetest.InterceptWrites(j.plain, func(_ string, write func() error) error {
		switch call := int(calls.Add(1)) - 1; {
		case call == n && after:
			return errors.Join(write(), errCrash)
		case call == n, call > n && lasting:
			return errCrash
		}
		return write()
	})
	return func() bool { return int(calls.Load()) > n }
}

func TestExactlyOnceAfterAFailureAtEachWrite(t *testing.T) {
	storagetest.NewS3(t)
	for _, c := range []struct {
		name                                string
		after, lasting, loseCheckpoints, s3 bool
	}{
		{name: "crash before", lasting: true},
		{name: "crash after", after: true, lasting: true},
		{name: "lost reply", after: true},
		{name: "crash and lost checkpoints", after: true, lasting: true, loseCheckpoints: true},
		{name: "crash in S3", after: true, lasting: true, s3: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			for n, more := 0, true; more; n++ {
				j := newJob(t, "csv")
				j.tags, j.options["sink.partition-commit.policy.kind"] = 2, "success-file"
				if c.s3 {
					j.options["path"] = fmt.Sprint("s3://", storagetest.Bucket, "/", n)
				}
				reached := j.failAt(n, c.after, c.lasting)
				err := j.run("p", 12, 2)
				if more, j.store = reached(), j.plain; err == nil {
					j.expect(rowsUpTo(12, 2))
				}
				if c.loseCheckpoints {
					j.must(os.RemoveAll(j.checkpoints))
				}
				j.must(j.run("p", 12, 2))
				j.expect(rowsUpTo(12, 2))
				markers := j.names(func(name string) bool { return path.Base(name) == "_SUCCESS" })
				if len(markers) != 2 || len(j.staged()) > 0 {
					t.Fatalf("after write %d failed: markers %q, hidden files %q", n, markers, j.staged())
				}
			}
		})
	}
}

func TestBatchJobShowsAllOrNothing(t *testing.T) {
	for n, more := 0, true; more; n++ {
		j := newJob(t, "json")
		reached := j.failAt(n, false, true)
		err := j.run("", 9, 1)
		more, j.store = reached(), j.plain
		if len(j.names(func(name string) bool { return strings.HasPrefix(name, ledgerFolder) })) == 0 {
			if err == nil || len(j.visible()) > 0 {
				t.Fatalf("with no commit: %v, files %q", err, j.visible())
			}
			continue
		}
		j.must(j.run("", 0, 1))
		j.expect(rowsUpTo(9, 3))
	}
}

func TestJobsShareAFolder(t *testing.T) {
	first := newJob(t, "parquet")
	var group errgroup.Group
	var want []string
	for range 4 {
		j := *first
		want = append(want, rowsUpTo(300, 3)...)
		group.Go(func() error { return j.run("", 300, 1) })
	}
	first.must(group.Wait())
	first.expect(want)
}

func TestEveryInternalNameIsHidden(t *testing.T) {
	l := &ledger{pipeline: "p"}
	for name := range strings.SplitSeq(pageName(1)+"/"+l.stagedName("part"), "/") {
		if !strings.HasPrefix(name, ".") {
			t.Errorf("Flink would take %s for a partition", name)
		}
	}
}

func TestStaleViewCannotCommit(t *testing.T) {
	j := newJob(t, "csv")
	stale, err := newLedger(j.env(j.store), j.options["path"]).Load(t.Context(), "p")
	j.must(err)
	j.must(j.run("p", 12, 4))
	// The page that it would write has been deleted by now.
	if stale.Commit(t.Context(), connector.Mark{Pipeline: "p", ID: "stale"}, nil, connector.Counts{}) == nil {
		t.Error("the commit passed for done")
	}
	j.must(j.run("p", 12, 4))
	j.expect(rowsUpTo(12, 3))
}

type openCounter struct {
	storage.Store
	open, most *atomic.Int64
}

type countedWriter struct {
	storage.Writer
	open *atomic.Int64
}

func (s openCounter) Create(ctx context.Context, location string) (storage.Writer, error) {
	if open := s.open.Add(1); open > s.most.Load() {
		s.most.Store(open)
	}
	w, err := s.Store.Create(ctx, location)
	return countedWriter{w, s.open}, err
}

func (w countedWriter) Close() error {
	w.open.Add(-1)
	return w.Writer.Close()
}

func TestManyPartitionsNeedFewOpenFiles(t *testing.T) {
	j := newJob(t, "csv")
	store := openCounter{j.plain, new(atomic.Int64), new(atomic.Int64)}
	j.store, j.tags = store, 50
	j.must(j.run("", 5000, 1))
	j.expect(rowsUpTo(5000, 50))
	if files := j.visible(); len(files) != 100 || store.most.Load() > maxOpenFiles || !strings.HasPrefix(files[0], "tag=a%2Fb +0/part-") {
		t.Errorf("%d files, %d open at once, the first %q", len(files), store.most.Load(), files[0])
	}
}

func TestFilesRollAtTheirSize(t *testing.T) {
	j := newJob(t, "json")
	j.keys, j.options["sink.rolling-policy.file-size"] = nil, "4kb"
	j.must(j.run("", 1000, 1))
	j.expect(rowsUpTo(1000, 3))
	for _, name := range j.visible() {
		if size := len(j.get(name)); size > 4500 {
			t.Errorf("%s has %d bytes", name, size)
		}
	}
}

func TestSinkRefusesByName(t *testing.T) {
	for key, value := range map[string]string{
		"auto-compaction": "true", "sink.partition-commit.policy.kind": "metastore,success-file",
		"sink.partition-commit.trigger": "partition-time", "sink.partition-commit.delay": "1 h",
		"sink.partition-commit.success-file.name": "../x", "sink.rolling-policy.file-size": "0", "path": "hdfs://x/y",
	} {
		j := newJob(t, "csv")
		j.options["sink.partition-commit.policy.kind"] = "success-file"
		j.options[key] = value
		if _, err := j.newSink(); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
	if checkFolder("t", "k="+strings.Repeat("x", 300)+"/") == nil || checkFolder("t", "_k=1/") == nil {
		t.Error("a folder that cannot be made or read was allowed")
	}
}
