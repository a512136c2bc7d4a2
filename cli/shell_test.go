package cli_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"
)

const (
	ctrlC, ctrlD = "\x03", "\x04"
	up           = "\x1b[A"
	// idle matches a screen that ends in an empty prompt.
	idle = `frazil>\z`
)

// A terminal runs the shell on an emulated screen.
type terminal struct {
	folder
	command  *exec.Cmd
	keyboard *os.File
	screen   vt10x.Terminal
}

func (f folder) shell(term string, args ...string) *terminal {
	f.Helper()
	t := &terminal{folder: f, command: f.frazil(append([]string{"sql"}, args...)...), screen: vt10x.New(vt10x.WithSize(120, 20))}
	t.command.Env = append(t.command.Env, "TERM="+term)
	var err error
	t.keyboard, err = pty.StartWithSize(t.command, &pty.Winsize{Cols: 120, Rows: 20})
	f.check(err)
	f.Cleanup(func() { t.keyboard.Close() })
	go func() { _, _ = io.Copy(t.screen, t.keyboard) }() // It ends in an error when the shell does.
	t.see(idle)
	return t
}

var trailingSpace = regexp.MustCompile(`(?m) +$`)

// see waits until the screen matches a pattern.
func (t *terminal) see(pattern string) {
	t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(patience); ; time.Sleep(5 * time.Millisecond) {
		shown := strings.TrimSpace(trailingSpace.ReplaceAllString(t.screen.String(), ""))
		if wanted.MatchString(shown) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("the screen does not match %s:\n%s", pattern, shown)
		}
	}
}

// press types keys, and waits until the screen matches a pattern.
func (t *terminal) press(keys, pattern string) {
	t.Helper()
	_, err := t.keyboard.WriteString(keys)
	t.check(err)
	t.see(pattern)
}

// enter runs a statement, and waits for the next prompt below the statement's end and some output.
func (t *terminal) enter(statement, output string) {
	t.Helper()
	lastLine := statement[strings.LastIndexByte(statement, '\n')+1:]
	t.press(statement+"\r", `(?s)`+regexp.QuoteMeta(lastLine)+`\n.*`+output+`.*`+idle)
}

func (t *terminal) leave(keys string) {
	t.Helper()
	t.press(keys, "")
	if err := t.command.Wait(); err != nil {
		t.Fatalf("%v:\n%s", err, t.screen)
	}
}

func TestShellEdits(t *testing.T) {
	f := newFolder(t)
	f.write("init.sql", eventsTable)
	sh := f.shell("xterm", "-i", "init.sql")
	sh.enter("help", "Ctrl-C")
	sh.enter("SELECT nothing;", "input:1:8: ")
	// The prompt is at the foot of the screen by now.
	sh.press("SELECT 1\r+ 2 AS n", `frazil> SELECT 1\n +\+ 2 AS n\z`)
	sh.press(up+"\x050\x1b[B\x05;\r", `(?s)frazil> SELECT 10\n +\+ 2 AS n;\n.*\| 12 \|.*`+idle)
	sh.press("DROP TABLE events;"+ctrlC, `DROP TABLE events;.*\n`+idle)
	sh.press("SELECT * FROM ev\t", `FROM events\z`)
	sh.press(" WHERE char_l\t", `WHERE char_length\z`)
	sh.press("(cit\t", `char_length\(city\z`)
	sh.press(ctrlC, idle)
	sh.press("clear\r", `\A`+idle)

	var script strings.Builder
	for i := range 100 {
		fmt.Fprintf(&script, "CREATE VIEW v%d AS\r\tSELECT %d AS n;\r", i, i)
	}
	sh.press("\x1b[200~"+script.String()+"SELECT n FROM v99;\x1b[201~\r", `(?s)\| 99 \|.*`+idle)
	sh.press("SELECT\t'un' ||\r\t'marked';\rSELECT 'pas' || 'te';\r", `(?s)\| unmarked \|.*\| paste +\|.*`+idle)
	sh.leave("quit\r")
}

func TestShellHistory(t *testing.T) {
	f := newFolder(t)
	sh := f.shell("xterm")
	sh.enter("SELECT 'kept'\nAS a;", "1 row")
	sh.enter("SET 's3.secret-key' = 'hunter2';", "")
	sh.enter("SET s3.secret-key=hunter3;", "")
	sh.press(up, `frazil> SET s3.secret-key=hunter3;\z`)
	sh.press(ctrlC, idle)
	sh.leave(ctrlD)

	path := filepath.Join(f.path, "frazil-data", "history")
	saved, err := os.ReadFile(path)
	f.check(err)
	info, err := os.Stat(path)
	f.check(err)
	if strings.Contains(string(saved), "hunter") || info.Mode().Perm() != 0o600 {
		t.Errorf("the history has mode %v, and holds %s", info.Mode(), saved)
	}
	sh = f.shell("xterm")
	sh.press(up, `frazil> SELECT 'kept'\n +AS a;\z`)
	sh.press("\r", `(?s)\| kept \|.*`+idle)
	sh.leave("EXIT;\r")
}

func TestShellLiveView(t *testing.T) {
	f := newFolder(t)
	sh := f.shell("xterm")
	sh.enter(eventsTable, "")
	table := func(count string) string {
		return `FROM events;\n\+-+\+\n\| n \|\n\+-+\+\n\| ` + count + ` \|\n\+-+\+\n1 row.*`
	}
	sh.press("SELECT COUNT(*) AS n FROM events;\r", table("2")+`Ctrl-C stops the query.\z`)
	f.write("in/b.json", `{"id":3}`+"\n")
	sh.see(table("3"))
	sh.press(ctrlC, table("3")+`\n`+idle)

	sh.press("SELECT id > 1 AS big, SUM(id) AS n FROM events GROUP BY id > 1;\r", `TRUE +\| 5 \|`)
	f.write("in/c.json", `{"id":4}`+"\n")
	sh.see(`> 1;\n.*\n.*\n.*\n(\| (FALSE \| 1|TRUE  \| 9) \|\n){2}.*\n2 rows`)
	sh.press(ctrlC, idle)
	sh.leave(ctrlD)
}

func TestShellJobs(t *testing.T) {
	f := newFolder(t)
	f.write("init.sql", eventsTable+"CREATE TABLE a (id INT); CREATE TABLE b (id INT); SET pipeline.name = p;")
	flags := []string{"-i", "init.sql", "--set", "execution.checkpointing.interval=1 h"}
	awaitRead := func(sh *terminal, jobs, records int) {
		t.Helper()
		wanted := regexp.MustCompile(fmt.Sprintf(`RUNNING +\|[^|]*\| %d `, records))
		for deadline := time.Now().Add(patience); len(wanted.FindAllString(sh.screen.String(), -1)) < jobs; {
			if time.Now().After(deadline) {
				t.Fatalf("the jobs have not read %d records:\n%s", records, sh.screen)
			}
			sh.press("clear\r", `\A`+idle)
			sh.enter("SHOW JOBS;", "row")
		}
	}

	sh := f.shell("xterm", flags...)
	sh.enter("INSERT INTO a SELECT id FROM events;", "STOP JOB 'p';")
	sh.enter("INSERT INTO b SELECT id FROM events;", `STOP JOB 'p\.b-`)
	sh.enter("INSERT INTO a SELECT id FROM events ;", "job p is already running")
	sh.press(ctrlC, idle)
	awaitRead(sh, 2, 2)
	sh.enter("STOP JOB 'p';", "finished")
	f.wantRows("SELECT id FROM a ORDER BY id", "1\n2\n")
	f.wantRows("SELECT id FROM b", "")
	sh.leave(ctrlD)
	f.wantRows("SELECT id FROM b ORDER BY id", "1\n2\n")

	// In the other order, each INSERT still goes on from its own place.
	f.write("in/b.json", `{"id":3}`+"\n")
	sh = f.shell("xterm", flags...)
	sh.enter("INSERT INTO b SELECT id FROM events;", `STOP JOB 'p\.b-`)
	sh.enter("INSERT INTO a SELECT id FROM events;", "STOP JOB 'p';")
	awaitRead(sh, 2, 1)
	f.check(sh.command.Process.Signal(syscall.SIGTERM))
	f.check(sh.command.Wait())
	f.wantRows("SELECT id FROM a UNION ALL SELECT id FROM b ORDER BY id", "1\n1\n2\n2\n3\n3\n")
}

func TestShellWaitsForInsertUntilInterrupted(t *testing.T) {
	f := newFolder(t)
	sh := f.shell("xterm", "--set", "table.dml-sync=true", "--set", "execution.checkpointing.interval=1 h")
	sh.enter(eventsTable, "")
	sh.press("CREATE TABLE t AS SELECT id FROM events;\r", "read 2 records")
	sh.press(ctrlC, `(?s)rows-committed=2.*`+idle)
	sh.enter("SELECT COUNT(*) FROM t;", `\| +2 \|`)
	sh.leave(ctrlD)
}

func TestShellReportsFailedJob(t *testing.T) {
	f := newFolder(t)
	sh := f.shell("xterm", "--set", "errors.policy=fail")
	sh.enter(eventsTable, "")
	sh.enter("CREATE TABLE t AS SELECT id FROM events;", "STOP JOB")
	sh.press("SHOW\rJOBS", `JOBS\z`)
	f.write("in/b.json", `{"id":"three"}`+"\n")
	sh.see(`(?s)';\njob t-\w+ failed: .*b\.json.*\nfrazil> SHOW\n +JOBS\z`)
	sh.press(";\r", `(?s)FAILED.*`+idle)
	sh.leave(ctrlD)
}

func TestShellOnDumbTerminal(t *testing.T) {
	sh := newFolder(t).shell("dumb")
	sh.press("SELECT 20 +\r22;\r", `(?s)\| +42 \|.*`+idle)
	sh.leave(ctrlD)
}
