// Package shell is the interactive SQL shell, and the console that it shares with other commands.
//
// Whatever is entered at one prompt runs as one script. A query, and an INSERT that has an end, hold
// the prompt until they finish or Ctrl-C stops them. An unbounded INSERT runs in the background.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/term"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/result"
	"github.com/frazil-dev/frazil/internal/session"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

const (
	prompt   = "frazil> "
	greeting = "End a statement with a semicolon. HELP lists the keys and commands.\n"
	help     = `Statements    SELECT INSERT CREATE ALTER DROP USE SHOW DESCRIBE EXPLAIN SET RESET
SHOW JOBS;    List the streaming INSERTs, which run in the background
STOP JOB 'x'; Commit and stop one
CLEAR         Clear the screen
QUIT, EXIT    Commit and stop the jobs, and leave (also Ctrl-D)

Enter         Run the statement, or start a new line if it has no semicolon
Tab           Complete a keyword, table, column or function
Up, Down      Move between lines, then through the history; Ctrl-R searches it
Ctrl-C        Clear the statement, or stop the one that is running
`
	clearScreen = "\x1b[H\x1b[2J"
)

// Config is what a shell is given.
type Config struct {
	Session session.Config
	Console *Console
	// Init runs before the first prompt.
	Init []*diag.Source
	// History is the file of past statements.
	History string
}

// A reader asks for statements.
type reader interface {
	// read returns what was entered, which is nothing after Ctrl-C, or io.EOF.
	read() (string, error)
	// close gives the terminal back, even during a read.
	close()
}

type shell struct {
	Config
	session *session.Session
	signals chan os.Signal
	// leaving is set by a signal that ends the shell.
	leaving bool
}

// Run reads statements from the terminal on standard input until the user leaves.
func Run(ctx context.Context, config Config) (err error) {
	sh := &shell{Config: config, signals: make(chan os.Signal, 2)}
	signal.Notify(sh.signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(sh.signals)

	fullScreen := config.Console.Live() && term.IsTerminal(int(os.Stdout.Fd()))
	if fullScreen && config.Session.PlainText && !config.Session.Changelog {
		config.Session.Results = sh.results
	}
	config.Session.JobFailed = func(id string, err error) {
		fmt.Fprintf(sh.Console, "job %s failed: %s\n", id, diag.Render(err))
	}
	if sh.session, err = session.New(config.Session); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sh.stopJobs(ctx), sh.session.Close()) }()
	if err := sh.run(ctx, config.Init...); err != nil {
		return err
	}
	fmt.Fprint(sh.Console, greeting)
	var input reader = newPlainReader(os.Stdin, sh.Console)
	if fullScreen {
		if input, err = newEditor(ctx, sh); err != nil {
			return err
		}
	}
	return sh.converse(ctx, input)
}

// results shows the changes of an unbounded query as a table that is redrawn in place.
func (sh *shell) results(env connector.Env, row types.Type, changes bool) (connector.Sink, error) {
	if changes {
		return result.Live(env, row, sh.Console), nil
	}
	return sh.Session.Results(env, row, changes)
}

func (sh *shell) converse(ctx context.Context, input reader) error {
	for !sh.leaving {
		text, err := sh.await(input)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("read the terminal: %w", err)
		}
		switch commandOf(text) {
		case "QUIT", "EXIT":
			return nil
		case "HELP":
			fmt.Fprint(sh.Console, help)
		case "CLEAR":
			if sh.Console.Live() {
				fmt.Fprint(sh.Console, clearScreen)
			}
		default:
			if err := sh.run(ctx, &diag.Source{Name: "input", Text: text}); err != nil {
				fmt.Fprintln(sh.Console, diag.Render(err))
			}
		}
	}
	return nil
}

// commandOf returns the shell's own command that text is, or "".
func commandOf(text string) string {
	switch word := strings.ToUpper(strings.Trim(text, "; \t\r\n")); word {
	case "HELP", "CLEAR", "QUIT", "EXIT":
		return word
	}
	return ""
}

// entered reports whether text needs no further line.
func entered(text string) bool {
	return strings.TrimSpace(text) == "" || commandOf(text) != "" || sql.Complete(text)
}

// await reads the next input. A signal other than an interrupt is the end of the input.
func (sh *shell) await(input reader) (string, error) {
	type outcome struct {
		text string
		err  error
	}
	read := make(chan outcome, 1)
	go func() {
		text, err := input.read()
		read <- outcome{text, err}
	}()
	for {
		select {
		case got := <-read:
			return got.text, got.err
		case received := <-sh.signals:
			if received != os.Interrupt {
				input.close()
				return "", io.EOF
			}
		}
	}
}

func (sh *shell) run(ctx context.Context, scripts ...*diag.Source) error {
	return sh.interruptibly(ctx, func(ctx context.Context, stop <-chan struct{}) error {
		return sh.session.Run(ctx, stop, scripts...)
	})
}

func (sh *shell) stopJobs(ctx context.Context) error {
	return sh.interruptibly(ctx, func(ctx context.Context, _ <-chan struct{}) error {
		if !sh.session.StopJobs(ctx) {
			return errors.New("a job did not make its last commit; the same INSERT goes on from its previous one")
		}
		return nil
	})
}

// interruptibly waits for work. The first signal closes stop, and the second ends the context.
func (sh *shell) interruptibly(ctx context.Context, work func(ctx context.Context, stop <-chan struct{}) error) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	stop, done := make(chan struct{}), make(chan error)
	go func() { done <- work(ctx, stop) }()
	for stopping := false; ; stopping = true {
		select {
		case err := <-done:
			if ctx.Err() != nil && errors.Is(err, context.Canceled) {
				return errors.New("the statement was abandoned")
			}
			return err
		case received := <-sh.signals:
			if received != os.Interrupt {
				sh.leaving = true
			} else if sh.Console.Live() {
				fmt.Fprint(sh.Console, "\r\x1b[K") // The terminal has echoed ^C.
			}
			if stopping {
				abandon()
			} else {
				close(stop)
			}
		}
	}
}
