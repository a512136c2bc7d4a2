package datafile

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/memory"
	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Config says what a Writer writes, and where.
type Config struct {
	Store storage.Store
	// Folder is the table's data folder.
	Folder        string
	Schema        *iceberg.Schema
	Spec          iceberg.PartitionSpec
	FormatVersion int
	Properties    map[string]string
	// Row is the type of the incoming batches. See Check.
	Row     types.Type
	Workers int
	// Budget is shared equally among the workers. Each fills about half of its share, which leaves room
	// for the rows that are being sealed.
	Budget *memory.Budget
	// TempDir is the local folder for spilled rows. Empty means the system's.
	TempDir string
}

// minShare keeps a tiny budget from making row groups and runs of a few rows.
const minShare = 1 << 20

// table is what all the epochs of a Writer have in common.
type table struct {
	Config
	settings
	fields   []parquet.Field
	row      types.Type
	layout   *parquet.Layout
	metrics  []measuredColumn
	share    int64
	encoders sync.Pool
}

// A Writer turns batches into data files.
type Writer struct {
	table      *table
	conformers []*conformer // by worker
	buffers    []*rowBuffer // by worker
	current    *epoch
	failure    atomic.Pointer[error]
}

// NewWriter checks a configuration. It touches no file.
func NewWriter(config Config) (*Writer, error) {
	config.Workers = max(1, config.Workers)
	t := &table{Config: config, share: max(minShare, config.Budget.Limit()/int64(config.Workers))}
	if column, found := schema.NeedsVersion3(t.Schema); found && t.FormatVersion < 3 {
		return nil, fmt.Errorf("the type of column %s needs format version 3, but the table has version %d", column, t.FormatVersion)
	}
	var err error
	if t.fields, err = fieldsToWrite(t.Schema); err != nil {
		return nil, err
	}
	t.row = rowOf(t.fields)
	if t.settings, err = readSettings(t.Schema, t.Properties); err != nil {
		return nil, err
	}
	if t.layout, err = parquet.NewLayout(t.fields, t.parquet); err != nil {
		return nil, err
	}
	if t.metrics, err = t.planMetrics(); err != nil {
		return nil, err
	}
	if _, err = t.newRouter(); err != nil {
		return nil, err
	}
	t.encoders.New = func() any { return t.layout.NewEncoder() }
	w := &Writer{table: t, conformers: make([]*conformer, t.Workers)}
	for i := range w.conformers {
		w.buffers = append(w.buffers, &rowBuffer{rows: vec.NewBatch(t.row), gathered: vec.NewBatch(t.row)})
		if w.conformers[i], err = newConformer(parquet.Field{Type: t.row, Fields: t.fields}, t.Row, ""); err != nil {
			return nil, err
		}
	}
	w.current = t.newEpoch()
	return w, nil
}

func (t *table) newRouter() (r router, err error) {
	for _, field := range t.Spec.Fields() {
		transformer, err := newTransformer(field, t.Schema, t.fields)
		if err != nil {
			return r, err
		}
		r.levels = append(r.levels, level{transformer: transformer})
	}
	return r, nil
}

// mustEmpty reports whether something of a size is over its limit, or worth giving up for the budget.
func (t *table) mustEmpty(size, limit int64) bool {
	return size >= limit || size >= limit/4 && t.Budget.Exceeded()
}

// Write takes the selected rows of a batch, whatever their kinds. Different workers may call it at
// once. A fault in a row, such as NULL in a required field, may show only when it is sealed. After
// an error, all unsealed rows are lost, and every later call fails.
func (w *Writer) Write(worker int, b *vec.Batch) error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	if b.Count() == 0 {
		return nil
	}
	err := w.write(worker, b)
	if err != nil {
		w.fail(err)
	}
	return err
}

func (w *Writer) fail(err error) { w.failure.CompareAndSwap(nil, &err) }

func (w *Writer) write(worker int, b *vec.Batch) error {
	e := w.current
	if e.shards[worker] == nil {
		router, err := e.newRouter()
		if err != nil {
			return err
		}
		e.shards[worker] = &shard{epoch: e, router: router, buffer: w.buffers[worker], streakPart: -1}
	}
	columns := w.conformers[worker].columns(b.Columns, b.Len)
	return e.shards[worker].write(&vec.Batch{Columns: columns, Len: b.Len, Selection: b.Selection})
}

// Seal sets the rows so far apart. It spills at most a buffer for each worker, and no Write may run
// beside it. The function that it returns makes their files durable, or on failure leaves none. That
// must be called once, if only with a cancelled context, and may run beside later Writes and Close.
func (w *Writer) Seal() func(context.Context) ([]iceberg.DataFile, error) {
	if w.failure.Load() == nil {
		if err := w.current.vacateBuffers(); err != nil {
			w.fail(err)
		}
	}
	if failure := w.failure.Load(); failure != nil {
		return func(context.Context) ([]iceberg.DataFile, error) { return nil, *failure }
	}
	sealed := w.current
	w.current = w.table.newEpoch()
	return sealed.finish
}

// Close discards the rows since the last Seal, and their files. No Write may run beside it.
func (w *Writer) Close() {
	w.fail(errors.New("the data file writer is closed"))
	if w.current != nil {
		w.current.removeFiles()
		w.current.release()
		w.current = nil
	}
}
