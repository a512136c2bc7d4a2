package filesystem

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/csv"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/format/parquet"
	"github.com/frazil-dev/frazil/internal/format/raw"
	"github.com/frazil-dev/frazil/types"
)

var (
	formats  = map[string]format.Format{"csv": csv.Format, "json": json.Format, "parquet": parquet.Format, "raw": raw.Format}
	tagField = types.Field{Name: "tag", Type: types.Of(types.VarChar)}
)

func newCSVTable(t testing.TB) *table {
	table := newTable(t)
	table.options["format"], table.read.Row = "csv", types.RowOf(idField, tagField)
	return table
}

// resumeOften reads to the end, with a new source every few chunks.
func (t *table) resumeOften(chunks int) (rows []string) {
	for {
		more, err := t.run(chunks)
		if t.must(err); len(more) == 0 {
			return rows
		}
		rows = append(rows, more...)
	}
}

func TestQuotedLineEndingsCrossBlocks(t *testing.T) {
	content := []byte("\ufeffid,tag\r\n")
	var want []string
	for i := range 600 {
		tag := strings.Repeat("x\r\n\",", i*7919%500+i/599*blockSize)
		content = fmt.Appendf(content, "%d,\"%s\"\r\n", i, strings.ReplaceAll(tag, `"`, `""`))
		want = append(want, fmt.Sprint(i, "|", tag))
	}
	for _, batchSize := range []int{7, 1024} {
		table := newCSVTable(t)
		table.batchSize = batchSize
		table.write("a.csv", string(content))
		if got := table.resumeOften(20); !slices.Equal(got, want) {
			t.Errorf("batches of %d: got %d rows", batchSize, len(got))
		}
	}
}

func TestBadCSVRecordNamesItsLine(t *testing.T) {
	table := newCSVTable(t)
	table.batchSize = 2
	table.write("a.csv", "id,tag\n1,\"x\ny\"\n\n2,z\nbad,w\n")
	table.expect("1|x\ny", "2|z", "a.csv line 6")
}

func TestUnclosedQuoteIsRefusedAtTheLimit(t *testing.T) {
	table := newCSVTable(t)
	table.write("a.csv", "1,x\n2,\""+strings.Repeat("line\n", format.MaxRecordSize/4))
	table.expectError("line 2 is longer than 64 MiB")
}

func TestLastCSVLineWithNoEnding(t *testing.T) {
	table := newCSVTable(t)
	table.write("a.csv", "1,x")
	table.expect("1|x")
	table.expect()
	table.add("a.csv", "\n2")
	table.expect("a.csv line 2")
	table.add("a.csv", ",y")
	table.expect("2|y")
	table.add("a.csv", "z\n")
	table.expectError("has since been extended")
}

func TestWatchedCSVWaitsForTheLineEndingUntilTheFileRests(t *testing.T) {
	table := newCSVTable(t)
	table.options[monitorKey] = "1 ms"
	table.write("a.csv", "id,tag\n1,x\n2,y")
	source, err := table.open()
	table.must(err)
	reader := source.NewReader()
	for _, want := range []string{"1|x", "2|y"} {
		if got, err := table.take(t.Context(), reader, 1); err != nil || !slices.Equal(got, []string{want}) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
		table.must(os.Chtimes(filepath.Join(table.dir, "a.csv"), time.Time{}, time.Now().Add(-2*settleTime)))
	}
}

func TestParquetResumesAndNoticesReplacement(t *testing.T) {
	table := newCSVTable(t)
	table.options["format"], table.batchSize = "parquet", 64
	fill := func(count int) {
		j := newJob(t, "parquet")
		j.options["sink.parallelism"], j.keys = "1", nil
		table.must(j.run("", count, 1))
		table.write("a", string(j.get(j.visible()[0])))
	}
	fill(1000)
	if got := table.resumeOften(3); !slices.Equal(got, rowsUpTo(1000, 3)) {
		t.Fatalf("got %d rows", len(got))
	}
	fill(1001)
	table.expectError("replaced")
}
