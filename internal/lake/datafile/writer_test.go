package datafile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/memory"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// memoryStore keeps objects in memory, and can fail.
type memoryStore struct {
	storage.Store
	mu             sync.Mutex
	objects        map[string]*memoryObject
	open, mostOpen int
	discard        bool
	failAt         atomic.Int64 // the call that fails, counting down to zero
}

type memoryObject struct {
	store    *memoryStore
	location string
	data     []byte
	closed   bool
}

var errInjected = errors.New("injected failure")

func (s *memoryStore) fail() error {
	if s.failAt.Add(-1) == 0 {
		return errInjected
	}
	return nil
}

func (s *memoryStore) Create(_ context.Context, location string) (storage.Writer, error) {
	if err := s.fail(); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open++
	s.objects[location], s.mostOpen = &memoryObject{store: s, location: location}, max(s.mostOpen, s.open)
	return s.objects[location], nil
}

func (s *memoryStore) Delete(_ context.Context, location string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.objects, location)
	return nil
}

func (s *memoryStore) Open(_ context.Context, location string) (storage.File, error) {
	return memoryFile{strings.NewReader(string(s.objects[location].data))}, nil
}

type memoryFile struct{ *strings.Reader }

func (memoryFile) Close() error { return nil }

func (o *memoryObject) Write(data []byte) (int, error) {
	if err := o.store.fail(); err != nil {
		return 0, err
	}
	if !o.store.discard {
		o.data = append(o.data, data...)
	}
	return len(data), nil
}

func (o *memoryObject) Close() error {
	if err := o.store.fail(); err != nil {
		return err
	}
	o.store.mu.Lock()
	defer o.store.mu.Unlock()
	o.closed = true
	o.store.open--
	return nil
}

func (o *memoryObject) Abort() {
	if !o.closed {
		_ = o.store.Delete(context.Background(), o.location)
	}
}

func configFor(t testing.TB, row types.Type, partitions ...schema.Partition) (Config, *memoryStore) {
	table, store := must(schema.ToIceberg(row, nil)), &memoryStore{objects: map[string]*memoryObject{}}
	return Config{
		Store: store, Folder: "/table/data", Schema: table, Spec: must(schema.ToSpec(table, partitions)), FormatVersion: 3,
		Properties: map[string]string{}, Row: row, Workers: 2, Budget: memory.NewBudget(48 << 20), TempDir: t.TempDir(),
	}, store
}

// writeAll deals batches out to workers that run at once.
func writeAll(w *Writer, batches []*vec.Batch) error {
	var group sync.WaitGroup
	errs := make([]error, w.table.Workers)
	for worker := range errs {
		group.Go(func() {
			for i := worker; i < len(batches) && errs[worker] == nil; i += len(errs) {
				errs[worker] = w.Write(worker, batches[i])
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func writeFiles(t testing.TB, c Config, batches ...*vec.Batch) []iceberg.DataFile {
	w := must(NewWriter(c))
	defer w.Close()
	check(writeAll(w, batches))
	return must(w.Seal()(t.Context()))
}

func scanFile(t testing.TB, c Config, location string, p Projection, visit func(*vec.Batch)) {
	r := must(Open(t.Context(), c.Store, location, p))
	defer r.Close()
	for rows := int64(0); ; {
		b, position, err := r.Next()
		if errors.Is(err, io.EOF) {
			return
		}
		if check(err); position != rows {
			t.Fatalf("a batch is at %d, want %d", position, rows)
		}
		rows += int64(b.Len)
		visit(b)
	}
}

func readRows(t testing.TB, c Config, files ...iceberg.DataFile) (rows []string) {
	for _, f := range files {
		scanFile(t, c, f.FilePath(), Projection{Fields: c.Schema.Fields()}, func(b *vec.Batch) { rows = append(rows, parquettest.Rows(b)...) })
	}
	return rows
}

func rowsOf(batches ...*vec.Batch) (rows []string) {
	for _, b := range batches {
		rows = append(rows, parquettest.Rows(b)...)
	}
	return rows
}

func sorted(rows []string) []string { return slices.Sorted(slices.Values(rows)) }

// Rows come in phases, some of one partition and some of many, so that they take every way to a file.
func TestEveryRowLandsOnceInItsPartition(t *testing.T) {
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 4))
		row := parquettest.RandomRow(r, 2)
		row.Fields = append(row.Fields, types.Field{Name: "pad", Type: types.Of(types.VarChar)}, types.Field{Name: "p", Type: types.Of(types.Int)})
		c, store := configFor(t, row, schema.Partition{Column: "p"})
		c.Workers, c.Budget = 1+r.IntN(3), memory.NewBudget([]int64{1 << 20, 8 << 20, 30 << 20}[r.IntN(3)])
		c.Properties["write.parquet.row-group-limit"] = "700"
		var batches []*vec.Batch
		for range 10 {
			first, spread := r.Int32N(8), []int32{1, 1, 2, 30}[r.IntN(4)]
			for range 1 + r.IntN(8) {
				b := parquettest.RandomBatch(r, row, 150)
				pad, p := b.Columns[len(b.Columns)-2], b.Columns[len(b.Columns)-1]
				pad.Reset()
				p.Reset()
				for range b.Len {
					pad.AppendString(strings.Repeat("x", 4000))
					vec.Append(p, first+r.Int32N(spread))
				}
				batches = append(batches, b)
			}
		}
		files := writeFiles(t, c, batches...)
		unpadded := func(b *vec.Batch) []string {
			return parquettest.Rows(&vec.Batch{Columns: slices.Delete(slices.Clone(b.Columns), len(b.Columns)-2, len(b.Columns)-1), Len: b.Len, Selection: b.Selection})
		}
		var got, want []string
		for _, b := range batches {
			want = append(want, unpadded(b)...)
		}
		seen := map[any]bool{}
		for _, f := range files {
			value := f.Partition()[iceberg.PartitionDataIDStart]
			if seen[value] || int64(len(store.objects[f.FilePath()].data)) != f.FileSizeBytes() {
				t.Fatalf("seed %d: partition %v has a second file, or the wrong size", seed, value)
			}
			seen[value] = true
			scanFile(t, c, f.FilePath(), Projection{Fields: c.Schema.Fields()}, func(b *vec.Batch) {
				for _, row := range unpadded(b) {
					if got = append(got, row); !strings.HasSuffix(row, fmt.Sprintf(" %v)", value)) {
						t.Fatalf("seed %d: %s is in partition %v", seed, row, value)
					}
				}
			})
		}
		parquettest.Equal(t, sorted(got), sorted(want))
	}
}

func TestMillionRowsOverFiveThousandDays(t *testing.T) {
	const rows, days, limit = 1_000_000, 5000, 2 << 20
	row := types.RowOf(types.Field{Name: "id", Type: types.Of(types.BigInt)}, types.Field{Name: "ts", Type: types.Of(types.Timestamp)})
	c, store := configFor(t, row, schema.Partition{Transform: "day", Column: "ts"})
	c.Budget = memory.NewBudget(limit)
	w, b := must(NewWriter(c)), vec.NewBatch(row)
	defer w.Close()
	for id := range int64(rows) {
		vec.Append(b.Columns[0], id)
		vec.Append(b.Columns[1], id*7919%days*86400e6+id)
		if b.Len++; b.Len == 1000 {
			check(w.Write(int(id/1000%2), b))
			b.Reset()
			if c.Budget.Exceeded() {
				t.Fatal("the budget is exceeded")
			}
		}
	}
	if entries := must(os.ReadDir(c.TempDir)); len(entries) > 0 {
		t.Errorf("the spill has a name: %v", entries)
	}
	files := must(w.Seal()(t.Context()))
	if len(files) != days || store.mostOpen > maxEarlyFiles+maxClosing+c.Workers {
		t.Fatalf("%d files, %d open at once", len(files), store.mostOpen)
	}
	seen, count := make([]bool, rows), 0
	for _, f := range files {
		day := int64(f.Partition()[iceberg.PartitionDataIDStart].(iceberg.Date))
		scanFile(t, c, f.FilePath(), Projection{Fields: c.Schema.Fields()[:1]}, func(b *vec.Batch) {
			for _, id := range vec.Values[int64](b.Columns[0]) {
				if seen[id] || id*7919%days != day || len(f.SplitOffsets()) != 1 {
					t.Fatalf("row %d is repeated or misplaced, or its file has several row groups", id)
				}
				seen[id], count = true, count+1
			}
		})
	}
	if c.Budget.Add(limit); count != rows || c.Budget.Exceeded() {
		t.Errorf("%d rows; memory still held: %t", count, c.Budget.Exceeded())
	}
}

func TestLongListsOfRunsKeepTheirOrder(t *testing.T) {
	s := must(newSpill(t.TempDir()))
	defer s.close()
	var runs []run
	var got, want []string
	for i := range 3 * maxRuns {
		want = append(want, fmt.Sprint(i))
		runs = must(s.add(runs, []byte(want[i])))
	}
	check(s.out.Flush())
	check(s.replay(runs, new([]byte), func(rows []byte) error {
		got = append(got, string(rows))
		return nil
	}))
	parquettest.Equal(t, got, want)
}

func TestTrickleMakesOneRowGroupAndSealsOverlap(t *testing.T) {
	c, _ := configFor(t, parquettest.Events.Row)
	batches := parquettest.Events.Batches(8000)
	w := must(NewWriter(c))
	check(writeAll(w, batches[:2]))
	first := w.Seal()
	check(writeAll(w, batches[2:]))
	second, third := w.Seal(), w.Seal()
	w.Close()
	for i, finish := range []func(context.Context) ([]iceberg.DataFile, error){first, second} {
		files := must(finish(t.Context()))
		if len(files) != 1 || len(files[0].SplitOffsets()) != 1 {
			t.Fatalf("got %d files, want one with one row group", len(files))
		}
		parquettest.Equal(t, readRows(t, c, files...), rowsOf(batches[2*i:][:2]...))
	}
	if files := must(third(t.Context())); len(files) > 0 {
		t.Error("no rows made a file")
	}
}

func TestFilesRollAndOneWorkerKeepsOrder(t *testing.T) {
	const target = 200 << 10
	c, _ := configFor(t, parquettest.Events.Row)
	c.Store, c.Folder, c.Workers = storage.New(storage.Config{}), t.TempDir(), 1
	c.Properties["write.target-file-size-bytes"] = fmt.Sprint(target)
	batches := parquettest.Events.Batches(40000)
	files := writeFiles(t, c, batches...)
	for _, f := range files[:len(files)-1] {
		if size := f.FileSizeBytes(); size < target*3/4 || size > target*5/4 {
			t.Errorf("a file has %d bytes", size)
		}
	}
	parquettest.Equal(t, readRows(t, c, files...), rowsOf(batches...))
}

func TestFailureAndCloseLeaveNoFiles(t *testing.T) {
	batches := parquettest.Events.Batches(20000)
	for call := int64(0); ; call++ {
		c, store := configFor(t, parquettest.Events.Row, schema.Partition{Transform: "bucket", Argument: 2, Column: "id"})
		c.Properties["write.target-file-size-bytes"], c.Budget = "150000", memory.NewBudget(1)
		store.failAt.Store(call)
		w := must(NewWriter(c))
		_ = writeAll(w, batches) // Seal reports it again
		if call > 0 {
			if _, err := w.Seal()(t.Context()); err == nil {
				if store.failAt.Load() <= 0 {
					t.Fatalf("the failure of call %d was lost", call)
				}
				return
			}
		}
		if w.Close(); len(store.objects) > 0 {
			t.Fatalf("call %d failed, and %d files are left", call, len(store.objects))
		}
	}
}

func TestObjectStorageLayout(t *testing.T) {
	const prefix, name = `^data/([01]{4}/){3}[01]{8}`, `[-0-9a-f]{36}\.parquet$`
	for paths, want := range map[string]string{"true": prefix + "/k=1/" + name, "false": prefix + "-" + name} {
		c, _ := configFor(t, parquettest.Narrow.Row)
		c.Folder, c.Properties["write.object-storage.enabled"], c.Properties["write.object-storage.partitioned-paths"] = "data", "true", paths
		w, err := NewWriter(c)
		if err != nil {
			t.Fatal(err)
		}
		if got := w.table.newLocation(&partition{folder: "k=1/"}); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("with partitioned-paths %s, a file is at %s", paths, got)
		}
	}
}

func TestBadPropertiesAreNamed(t *testing.T) {
	for key, value := range map[string]string{
		"write.parquet.compression-codec": "lzo", "write.target-file-size-bytes": "1GB",
		"write.metadata.metrics.column.id": "truncate(0)", DeltaEncodingProperty: "maybe",
	} {
		c, _ := configFor(t, parquettest.Narrow.Row)
		c.Properties[key] = value
		if _, err := NewWriter(c); err == nil || !strings.Contains(err.Error(), value) {
			t.Errorf("%s: %v", key, err)
		}
	}
}
