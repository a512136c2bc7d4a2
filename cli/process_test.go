package cli_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// patience is how long a test waits for what should happen at once.
const patience = time.Minute

// eventsTable watches the folder in/, which newFolder makes.
const eventsTable = `CREATE TABLE events (id INT, city STRING) WITH ('connector' = 'filesystem',
'path' = 'in', 'format' = 'json', 'source.monitor-interval' = '20 ms');`

// A folder is where a test runs its commands.
type folder struct {
	*testing.T
	path string
}

func newFolder(t *testing.T) folder {
	t.Parallel()
	f := folder{t, t.TempDir()}
	f.check(os.Mkdir(filepath.Join(f.path, "in"), 0o777))
	f.write("in/a.json", `{"id":1,"city":"Oslo"}`+"\n"+`{"id":2,"city":"Tromsø"}`+"\n")
	return f
}

func (f folder) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// write makes a file appear whole.
func (f folder) write(name, text string) {
	f.Helper()
	draft := filepath.Join(f.path, "draft")
	f.check(os.WriteFile(draft, []byte(text), 0o666))
	f.check(os.Rename(draft, filepath.Join(f.path, name)))
}

func (f folder) frazil(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(f.Context(), 2*patience)
	f.Cleanup(cancel)
	command := exec.CommandContext(ctx, "frazil", args...)
	command.Dir, command.Env = f.path, append(os.Environ(), "FRAZIL_HOME=", "TERM=xterm", "INPUTRC="+os.DevNull)
	return command
}

// rows returns the result of a query as lines of CSV, without the header.
func (f folder) rows(query string) string {
	f.Helper()
	output, err := f.frazil("sql", "--format", "csv", "-e", query).CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", query, err, output)
	}
	_, rows, _ := strings.Cut(string(output), "\n")
	return rows
}

func (f folder) wantRows(query, want string) {
	f.Helper()
	if got := f.rows(query); got != want {
		f.Errorf("%s gave %q, want %q", query, got, want)
	}
}

// start runs a command until it has printed some lines.
func (f folder) start(command *exec.Cmd, lines int) (stdout io.Closer, stderr *bytes.Buffer) {
	f.Helper()
	pipe, err := command.StdoutPipe()
	f.check(err)
	stderr = &bytes.Buffer{}
	command.Stderr = stderr
	f.check(command.Start())
	for scanner := bufio.NewScanner(pipe); lines > 0; lines-- {
		if !scanner.Scan() {
			f.Fatalf("the command ended early: %v\n%s", command.Wait(), stderr)
		}
	}
	return pipe, stderr
}

func TestSignalCommitsAndSucceeds(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			f := newFolder(t)
			command := f.frazil("sql", "--set", "execution.checkpointing.interval=1 h", "-e", eventsTable+`
				CREATE TABLE t (id INT);
				CREATE TABLE shown (id INT) WITH ('connector' = 'print');
				EXECUTE STATEMENT SET BEGIN
					INSERT INTO t SELECT id FROM events;
					INSERT INTO shown SELECT id FROM events;
				END`)
			_, stderr := f.start(command, 2)
			f.wantRows("SELECT id FROM t", "")
			f.check(command.Process.Signal(signal))
			if err := command.Wait(); err != nil {
				t.Fatalf("%v\n%s", err, stderr)
			}
			f.wantRows("SELECT id FROM t ORDER BY id", "1\n2\n")
		})
	}
}

func TestClosedOutputEndsQuietly(t *testing.T) {
	f := newFolder(t)
	command := f.frazil("sql", "-e", "CREATE TABLE g (n INT) WITH ('connector' = 'datagen'); SELECT * FROM g")
	stdout, stderr := f.start(command, 1)
	f.check(stdout.Close())
	err := command.Wait()
	if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGPIPE || stderr.Len() > 0 {
		t.Errorf("ended with %v, and said %q", err, stderr)
	}
}

// The warehouse is a local folder here; the storage package's tests cover S3.
func TestKafkaExample(t *testing.T) {
	f := newFolder(t)
	f.check(os.CopyFS(f.path, os.DirFS("../examples/kafka-to-s3")))
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "clicks"))
	f.check(err)
	defer cluster.Close()
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...), kgo.DefaultProduceTopic("clicks"))
	f.check(err)
	defer client.Close()
	clicks, err := os.ReadFile(filepath.Join(f.path, "clicks.json"))
	f.check(err)
	for line := range bytes.Lines(clicks) {
		f.check(client.ProduceSync(t.Context(), kgo.SliceRecord(line)).FirstErr())
	}

	script, err := os.ReadFile(filepath.Join(f.path, "pipeline.sql"))
	f.check(err)
	command := f.frazil("sql", "-e", strings.Replace(string(script), "'format' =", "'scan.bounded.mode' = 'latest-offset', 'format' =", 1))
	command.Env = append(command.Env, "BROKER="+cluster.ListenAddrs()[0], "WAREHOUSE=warehouse")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	f.wantRows(`CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = 'warehouse');
		SELECT path FROM lake.web.clicks ORDER BY clicked`, "/skates\n/basket\n/\n")
}
