package filesystem

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/unicode"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/internal/storage/storagetest"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

var idField = types.Field{Name: "id", Type: types.Of(types.Int)}

// A table is a folder of files, and how far it has been read.
type table struct {
	testing.TB
	dir       string
	options   map[string]string
	keys      []string
	read      connector.Projection
	batchSize int
	positions connector.Positions
}

func newTable(t testing.TB) *table {
	dir := t.TempDir()
	return &table{
		TB: t, dir: dir, options: map[string]string{"path": dir, "format": "json"},
		read: connector.Projection{Row: types.RowOf(idField)}, batchSize: 1024,
	}
}

func (t *table) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *table) write(name, content string) { t.put(name, content, os.O_TRUNC) }
func (t *table) add(name, content string)   { t.put(name, content, os.O_APPEND) }

func (t *table) put(name, content string, flag int) {
	path := filepath.Join(t.dir, name)
	t.must(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, flag|os.O_CREATE|os.O_WRONLY, 0o600)
	t.must(err)
	_, err = file.WriteString(content)
	t.must(errors.Join(err, file.Close()))
}

func (t *table) open() (connector.Source, error) {
	env := connector.Env{
		Storage: storage.New(storage.Config{}), Formats: formats,
		Log: slog.New(slog.DiscardHandler), BatchSize: t.batchSize, Strict: true,
	}
	options := option.NewSet(t.options)
	source, err := Connector.NewSource(env, connector.Table{Row: t.read.Row, PartitionKeys: t.keys, Options: options}, t.read)
	if err = errors.Join(err, options.Check()); err != nil {
		return nil, err
	}
	t.Cleanup(func() { t.must(source.Close()) })
	positions, err := source.Open(t.Context(), t.positions)
	if err == nil {
		t.positions = positions
	}
	return source, err
}

// take reads at most some chunks, and returns their rows, and then the places of bad records.
func (t *table) take(ctx context.Context, reader connector.Reader, chunks int) (rows []string, err error) {
	for range chunks {
		if err := reader.Claim(ctx); errors.Is(err, io.EOF) || errors.Is(err, context.DeadlineExceeded) {
			break
		} else if err != nil {
			return rows, err
		}
		chunk, err := reader.Decode()
		t.must(err)
		from, _ := t.positions.Offset(chunk.Split)
		if n := chunk.Records.Len(); n > t.batchSize || n > 0 && (chunk.Records.Offset(0) < from || chunk.Records.Offset(n-1) >= chunk.Next) {
			t.Fatalf("a chunk of %d records from %d is malformed: %+v", n, from, chunk)
		}
		t.positions.Advance(chunk.Split, chunk.StreamID, chunk.Next)
		for row := range chunk.Rows.Len {
			var text []byte
			for _, column := range chunk.Rows.Columns {
				text = append(value.AppendText(text, column, row, value.UTC), '|')
			}
			rows = append(rows, string(text[:len(text)-1]))
		}
		for _, bad := range chunk.Bad {
			rows = append(rows, chunk.Records.Where(int(bad.Row)))
		}
	}
	return rows, nil
}

const all = 1 << 30

// run reads on from the positions with a new source.
func (t *table) run(chunks int) ([]string, error) {
	source, err := t.open()
	if err != nil {
		return nil, err
	}
	return t.take(t.Context(), source.NewReader(), chunks)
}

func (t *table) expect(want ...string) {
	t.Helper()
	if got, err := t.run(all); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %.300q, %v; want %.300q", got, err, want)
	}
}

func (t *table) expectError(part string) {
	t.Helper()
	if _, err := t.run(all); err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got %v, want an error with %q", err, part)
	}
}

func lines(n, padding int) (text string, ids []string) {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "{\"id\":%d,\"pad\":\"%s\"}\n", i, strings.Repeat("x", i*7919%(padding+1)))
		ids = append(ids, fmt.Sprint(i))
	}
	return b.String(), ids
}

func gzipped(text string) string {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const text = "\ufeff\r\n{\"id\":1}\r\n\n  \t\n{\"id\":2}\nbad\n{\"id\":3}"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(text)
	for name, content := range map[string]string{
		"plain": text, "little": little, "big": big, "a.gz": gzipped(text), "b.GZ": gzipped(little),
		"a.zst": string(zstd.EncodeTo(nil, []byte(text))),
	} {
		table := newTable(t)
		table.write(name, content)
		table.write("empty"+filepath.Ext(name), "")
		table.expect("1", "2", "3", name+" line 6")
		table.expect()

		table.positions, table.batchSize = nil, 1
		table.options["path"] = "file://" + filepath.Join(table.dir, name)
		var got []string
		for range 8 {
			rows, err := table.run(1)
			table.must(err)
			got = append(got, rows...)
		}
		if want := []string{"1", "2", name + " line 6", "3"}; !slices.Equal(got, want) {
			t.Errorf("%s, resumed after each line: got %q", name, got)
		}
	}
}

func TestEveryBatchSize(t *testing.T) {
	for _, shape := range [][2]int{{20000, 20}, {300, 5000}, {9, 2 * blockSize}} {
		table := newTable(t)
		text, ids := lines(shape[0], shape[1])
		table.write("a", text)
		for _, table.batchSize = range []int{1, 3, 100, 1 << 20} {
			table.positions = nil
			first, err := table.run(2)
			table.must(err)
			table.expect(ids[len(first):]...)
		}
	}
}

func TestEndIsKnownWithTheLastBlock(t *testing.T) {
	table := newTable(t)
	table.batchSize = all
	table.write("a", strings.Repeat("{\"id\":1}       \n", blockSize/16))
	table.expect(slices.Repeat([]string{"1"}, blockSize/16)...)
	table.must(os.Remove(filepath.Join(table.dir, "a")))
	table.expect()
}

func TestFolder(t *testing.T) {
	table := newTable(t)
	table.keys = []string{"day", "city"}
	table.read = connector.Projection{
		Row:      types.RowOf(types.Field{Name: "day", Type: types.Of(types.Date)}, idField, types.Field{Name: "city", Type: types.Of(types.VarChar)}),
		Metadata: Connector.Metadata,
	}
	const a, b = "day=2024-01-02/city=A%2FB+C/a.json", "day=__DEFAULT_PARTITION__/city=100%/more/b.txt"
	for _, name := range []string{b, a, "_SUCCESS", ".hidden/c", "day=2024-01-02/_tmp/d"} {
		table.write(name, `{"id":1,"city":"no"}`)
		table.must(os.Chtimes(filepath.Join(table.dir, name), time.Time{}, time.UnixMilli(1500)))
	}
	rowA := "2024-01-02|1|A/B+C|" + table.dir + "/" + a + "|a.json|20|1970-01-01 00:00:01.500"
	table.expect(rowA, "NULL|1|100%|"+table.dir+"/"+b+"|b.txt|20|1970-01-01 00:00:01.500")
	if _, ok := table.positions[a]; !ok || len(table.positions) != 2 {
		t.Errorf("positions: %v", table.positions)
	}

	table.write("day=soon/city=x/e", "{}")
	table.expectError("day=soon/city=x/e: partition column `day` (DATE)")
	table.write("a", "{}")
	table.expectError("no folder named day=")
	table.positions, table.options["source.path.regex-pattern"] = nil, `a|.*\.js|.*\.json`
	table.expect(rowA)
}

func TestRefusals(t *testing.T) {
	table := newTable(t)
	table.expect()
	for _, c := range [][3]string{
		{"a", "{\n  \"id\": 1\n}\n", "a: its JSON runs over several lines"},
		{"a", "[\n" + strings.Repeat("{\"id\":1},\n", blockSize), "several lines"},
		{"a", "{}\n" + strings.Repeat("x", format.MaxRecordSize+2*blockSize), "a: line 2 is longer than 64 MiB"},
		{"a.gz", gzipped("{}\n{}\n")[:20], "a.gz: unexpected EOF"},
		{"a.gz", "{\"id\":12345}\n", "a.gz: gzip: invalid header"},
		{"a.xz", "x", "xz compression is not supported"},
	} {
		table := newTable(t)
		table.write(c[0], c[1])
		table.expectError(c[2])
	}
	table.options["path"] += "/missing"
	table.expectError("/missing' does not exist")
	table.options["source.monitor-interval"] = "0"
	table.expectError("more than zero")
}

func TestResume(t *testing.T) {
	table := newTable(t)
	table.write("a", "{\"id\":1}\n{\"id\":2}")
	table.expect("1", "2")
	table.add("a", "\n{\"id\":3}\nbad\n")
	table.write("0", "{\"id\":0}\n")
	table.expect("0", "3", "a line 4")

	// The same content is the same file, wherever and whenever it was written.
	moved := newTable(t)
	moved.positions = table.positions
	moved.write("a", "{\"id\":1}\n{\"id\":2}\n{\"id\":3}\nbad\n")
	moved.expect()
}

func TestUnfinishedLineIsReadAgain(t *testing.T) {
	for name, pack := range map[string]func(string) string{"a": strings.Clone, "a.gz": gzipped} {
		table := newTable(t)
		for _, step := range [][]string{
			{"{\"id\":1}\n{\"i", "1", name + " line 2"},
			{""},
			{"d\":2", name + " line 2"},
			{"3}\n{\"id\":4}\nbad", "23", "4", name + " line 4"},
			{"\r\n{\"id\":5}", "5"},
		} {
			table.add(name, pack(step[0]))
			table.expect(step[1:]...)
		}
	}
}

func TestS3(t *testing.T) {
	storagetest.NewS3(t)
	table, store := newTable(t), storage.New(storage.Config{})
	const folder = "s3://" + storagetest.Bucket + "/events"
	table.options["path"] = folder + "/"
	table.expectError("does not exist")
	text, ids := lines(headSize/1000, 2200)
	table.must(store.Put(t.Context(), folder+"/a/b.json", []byte(text)))
	table.must(store.Put(t.Context(), folder+"-other/c.json", []byte("{}")))
	table.expect(ids...)
	table.must(store.Put(t.Context(), folder+"/a/b.json", []byte(text+"{\"id\":-1}")))
	table.expect("-1")
}

// BenchmarkRead reads one file as the engine does: one goroutine claims, and -cpu workers decode.
func BenchmarkRead(b *testing.B) {
	table := newTable(b)
	table.batchSize = 4096
	text, _ := lines(500_000, 600)
	table.write("a", text)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		table.positions = nil
		source, err := table.open()
		table.must(err)
		workers := runtime.GOMAXPROCS(0)
		idle, claimed := make(chan connector.Reader, 2*workers), make(chan connector.Reader, 2*workers)
		var group errgroup.Group
		for range workers {
			idle <- source.NewReader()
			idle <- source.NewReader()
			group.Go(func() (err error) {
				for reader := range claimed {
					_, failure := reader.Decode()
					err = errors.Join(err, failure)
					idle <- reader
				}
				return err
			})
		}
		for reader := <-idle; reader.Claim(b.Context()) == nil; reader = <-idle {
			claimed <- reader
		}
		close(claimed)
		table.must(group.Wait())
	}
}

func TestLostPositions(t *testing.T) {
	small, _ := lines(5, 0)
	large, _ := lines(headSize/1000, 2200)
	for name, text := range map[string]string{"small": small, "small.gz": small, "large": large, "large.gz": large} {
		table := newTable(t)
		table.batchSize = 2
		write := func(text string) {
			if strings.HasSuffix(name, ".gz") {
				text = gzipped(text)
			}
			table.write(name, text)
		}
		expectLost := func(part string) {
			t.Helper()
			if _, err := table.open(); !errors.Is(err, connector.ErrPositionLost) || !strings.Contains(err.Error(), part) {
				t.Errorf("%s: got %v, want a lost position with %q", name, err, part)
			}
		}
		write(text)
		_, err := table.run(1)
		table.must(err)
		table.must(os.Remove(filepath.Join(table.dir, name)))
		expectLost("gone")
		write(text)
		_, err = table.run(all)
		table.must(err)
		table.expect()
		write(strings.Replace(text, `"id":2`, `"id":7`, 1))
		expectLost("replaced")
		write(text[:len(text)-4] + "y\"}\n" + small)
		expectLost("replaced")
		write(text[:len(text)-20])
		expectLost("shorter")
		write(text + "{\"id\":9}\nbad")
		table.expect("9", fmt.Sprintf("%s line %d", name, strings.Count(text, "\n")+2))
	}
}

func TestMonitor(t *testing.T) {
	table := newTable(t)
	table.options["source.monitor-interval"] = "1 ms"
	source, err := table.open()
	table.must(err)
	reader := source.NewReader()
	// expect reads until the rows have come, and a little longer.
	expect := func(want ...string) {
		t.Helper()
		var got []string
		for deadline, more := time.Now().Add(time.Minute), true; more; more = len(got) < len(want) && time.Now().Before(deadline) {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			rows, err := table.take(ctx, reader, all)
			cancel()
			table.must(err)
			got = append(got, rows...)
		}
		if !slices.Equal(got, want) || source.Bounded() {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	table.write("b", "{\"id\":1}\n{\"id\":2")
	expect("1")
	table.add("b", "3}")
	expect("23")
	table.add("b", "\nbad\n")
	expect("b line 3")
	packed := gzipped("{\"id\":4}\n{\"id\":5}\n")
	table.write("a.gz", packed[:4])
	expect()
	table.add("a.gz", packed[4:len(packed)-4])
	expect("4", "5")
	table.add("a.gz", packed[len(packed)-4:]+gzipped("{\"id\":6}\n"))
	expect("6")
	table.write("b", "{}\n")
	if _, err := table.take(t.Context(), reader, all); !errors.Is(err, connector.ErrPositionLost) {
		t.Errorf("after the file was cut: %v", err)
	}
}
