// Package parquet is Flink's parquet format, for files. Package internal/parquet does the encoding.
package parquet

import (
	"io"
	"math"
	"time"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Format is 'format' = 'parquet'.
var Format = format.Format{
	Name: "parquet",
	FileReaders: func(options option.Set, schema format.Schema) (format.OpenFile, error) {
		source := &source{settings: readSettings(options, schema), row: schema.Read}
		source.batches.New = func() any { return vec.NewBatch(schema.Read) }
		return source.open, options.Err()
	},
	FileWriters: func(options option.Set, schema format.Schema) (format.CreateFile, error) {
		s := readSettings(options, schema)
		if err := options.Err(); err != nil {
			return nil, err
		}
		layout, err := parquet.NewLayout(s.storedFields(parquet.FieldsOf(schema.Row)), s.Options)
		return func(w io.Writer) (format.FileWriter, error) {
			return &writer{settings: &s, file: layout.NewWriter(w), group: layout.NewEncoder(), shifted: vec.NewBatch(schema.Row)}, nil
		}, err
	},
}

// settings are the format's options. A table has one set for both reading and writing.
type settings struct {
	parquet.Options
	groupSize int64
	// int96 is set if timestamps are written so, and otherwise they count units.
	int96 bool
	unit  time.Duration
	// zone is that of the timestamps in rows, if those in files are in UTC. It is nil if both are alike.
	zone *value.TimeZone
}

func readSettings(options option.Set, schema format.Schema) settings {
	size := func(key string, fallback int64) int {
		n := options.Size(key, fallback)
		if options.Has(key) && (n <= 0 || n > math.MaxInt32) {
			options.Fail(key, "must be between 1 byte and 2 GiB")
		}
		return int(n)
	}
	units := map[string]time.Duration{"millis": time.Millisecond, "micros": time.Microsecond, "nanos": time.Nanosecond}
	s := settings{
		Options: parquet.Options{
			Codec:          options.Choice("compression", "snappy", "snappy", "zstd", "gzip", "lz4_raw", "brotli", "uncompressed"),
			PageSize:       size("page.size", 0),
			DictionarySize: size("dictionary.page.size", 0),
			NoDictionary:   !options.Bool("enable.dictionary", true),
		},
		groupSize: int64(size("block.size", 32<<20)),
		int96:     !options.Bool("write.int64.timestamp", false),
		unit:      units[options.Choice("timestamp.time.unit", "micros", "millis", "micros", "nanos")],
	}
	options.Accept("batch-size")
	if !options.Bool("utc-timezone", schema.Strict) {
		s.zone = value.LocalZone()
	}
	return s
}

// storedFields chooses the physical types that Flink writes, and can read.
func (s *settings) storedFields(fields []parquet.Field) []parquet.Field {
	for i := range fields {
		switch f := &fields[i]; {
		case f.Type.IsTimestamp():
			f.Int96, f.Unit = s.int96, s.unit
		case f.Type.Kind == types.Time && f.Type.Precision <= 3:
			f.Unit = time.Millisecond
		case f.Type.Kind == types.Binary:
			f.Type.Kind = types.VarBinary
		default:
			s.storedFields(f.Fields)
		}
	}
	return fields
}

// eachVector calls visit for some vectors and all of their parts.
func eachVector(vectors []*vec.Vector, visit func(*vec.Vector)) {
	for _, v := range vectors {
		visit(v)
		eachVector(v.Children, visit)
	}
}

// shift changes the whole seconds of every value, if v holds timestamps.
func shift(v *vec.Vector, change func(seconds int64) int64) {
	if !v.Type.IsTimestamp() {
		return
	}
	if v.Type.IsLongTimestamp() {
		values := vec.Values[vec.Int128](v)
		for i, long := range values {
			seconds, nanos := value.SplitLong(long)
			values[i] = value.JoinLong(change(seconds), nanos)
		}
		return
	}
	values := vec.Values[int64](v)
	for i, micros := range values {
		seconds := value.FloorDiv(micros, 1e6)
		values[i] += (change(seconds) - seconds) * 1e6
	}
}

type writer struct {
	*settings
	file    *parquet.Writer
	group   *parquet.Encoder
	shifted *vec.Batch
}

func (w *writer) Write(b *vec.Batch, rows []int32) error {
	if w.zone != nil {
		w.shifted.Reset()
		w.shifted.AppendSelected(&vec.Batch{Columns: b.Columns, Selection: rows})
		eachVector(w.shifted.Columns, func(v *vec.Vector) { shift(v, w.zone.Instant) })
		b, rows = w.shifted, w.shifted.Rows()
	}
	if err := w.group.AppendRows(b.Columns, rows); err != nil || w.group.Size() < w.groupSize {
		return err
	}
	return w.file.Write(w.group)
}

func (w *writer) Size() int64 { return w.file.Size() + w.group.Size() }

func (w *writer) Close() error {
	if err := w.file.Write(w.group); err != nil {
		return err
	}
	_, err := w.file.Close()
	return err
}
