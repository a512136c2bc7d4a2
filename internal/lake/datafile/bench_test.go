//go:build unix

package datafile

import (
	"syscall"
	"testing"

	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/parquet/parquettest"
	"github.com/frazil-dev/frazil/vec"
)

const benchmarkRows = 1 << 20

func cpuNanoseconds() int64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func benchmarkWrite(b *testing.B, shape parquettest.Shape, partitions ...schema.Partition) {
	c, store := configFor(b, shape.Row, partitions...)
	c.Workers, store.discard = 1, true
	batches, w := shape.Batches(benchmarkRows), must(NewWriter(c))
	defer w.Close()
	var size int64
	start := cpuNanoseconds()
	for b.Loop() {
		check(writeAll(w, batches))
		for _, f := range must(w.Seal()(b.Context())) {
			size += f.FileSizeBytes()
		}
	}
	rows := float64(b.N * benchmarkRows)
	b.ReportMetric(float64(cpuNanoseconds()-start)/rows, "cpu-ns/row")
	b.ReportMetric(float64(size)/rows, "bytes/row")
}

var shapes = []parquettest.Shape{parquettest.Narrow, parquettest.Events, parquettest.Nested, parquettest.Sparse}

func BenchmarkWrite(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.Name, func(b *testing.B) { benchmarkWrite(b, shape) })
	}
	b.Run("partitioned", func(b *testing.B) { benchmarkWrite(b, parquettest.Events, schema.Partition{Column: "day"}) })
}

func BenchmarkRead(b *testing.B) {
	for _, shape := range shapes {
		b.Run(shape.Name, func(b *testing.B) {
			c, _ := configFor(b, shape.Row)
			file := writeFiles(b, c, shape.Batches(benchmarkRows)...)[0]
			start := cpuNanoseconds()
			for b.Loop() {
				scanFile(b, c, file.FilePath(), Projection{Fields: c.Schema.Fields()}, func(*vec.Batch) {})
			}
			b.ReportMetric(float64(cpuNanoseconds()-start)/float64(b.N*benchmarkRows), "cpu-ns/row")
		})
	}
}
