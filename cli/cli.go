// Package cli is Frazil's command line, with one file for each command.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/lmittmann/tint"
	"github.com/spf13/cobra"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/result"
	"github.com/frazil-dev/frazil/internal/session"
	"github.com/frazil-dev/frazil/internal/shell"
)

// Exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
)

// An app is one invocation: its streams, and the flags that all commands share.
type app struct {
	stdin   io.Reader
	stdout  io.Writer
	console *shell.Console
	log     *slog.Logger
	// stop is closed by the first signal.
	stop chan struct{}

	home      string
	sets      []string
	format    string
	changelog bool
	profile   string

	settings map[string]string
	progress *progressReporter
	// started is set once the arguments have been accepted.
	started bool
}

// Main runs the command that the process's arguments name, and returns its exit status.
func Main() int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, console: shell.NewConsole(os.Stderr), stop: make(chan struct{})}
	a.log = slog.New(tint.NewTextHandler(a.console, &tint.Options{TimeFormat: time.DateTime, NoColor: !a.console.Live()}))

	command, err := a.rootCommand().ExecuteContextC(context.Background())
	a.console.SetStatus("")
	switch {
	case err == nil:
		return exitDone
	case a.started:
		fmt.Fprintln(os.Stderr, diag.Render(err))
		return exitFailed
	default:
		fmt.Fprintf(os.Stderr, "%s\nTry `%s --help`.\n", strings.TrimSpace(err.Error()), command.CommandPath())
		return exitUsage
	}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "frazil",
		Short:         "Run Flink SQL from Kafka and files into Apache Iceberg tables, exactly once",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.home, "home", cmp.Or(os.Getenv("FRAZIL_HOME"), "./frazil-data"),
		"`folder` for the embedded catalog, its tables and checkpoints (FRAZIL_HOME)")
	flags.StringArrayVar(&a.sets, "set", nil, "a setting as `KEY=VALUE`, like SET at the top of the script")
	flags.StringVar(&a.format, "format", result.Table, "how to print results: "+strings.Join(result.Formats, ", "))
	flags.BoolVar(&a.changelog, "changelog", false, "print each change with its kind, and not only the final rows")
	flags.StringVar(&a.profile, "cpu-profile", "", "write a CPU profile for go tool pprof to this `file`")
	root.AddCommand(a.demoCommand(), a.runCommand(), a.sqlCommand(), a.resetCommand())
	return root
}

// action checks the common flags, and then runs a command. Errors from there on are not bad usage.
func (a *app) action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if err := result.CheckFormat(a.format); err != nil {
			return err
		}
		a.settings = map[string]string{}
		for _, set := range a.sets {
			key, value, ok := strings.Cut(set, "=")
			if !ok {
				return fmt.Errorf("--set takes KEY=VALUE, not %q", set)
			}
			a.settings[strings.TrimSpace(key)] = value
		}
		a.started = true
		stopProfile, err := startProfile(a.profile)
		if err != nil {
			return err
		}
		tuneCollector()
		return errors.Join(run(command.Context(), args), stopProfile())
	}
}

// stopOnSignal makes the first signal close a.stop, and the second end the process.
func (a *app) stopOnSignal() {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		a.log.Info("stopping; a second signal ends the process at once, which loses nothing")
		close(a.stop)
		<-signals
		os.Exit(exitFailed)
	}()
}

// withSession runs use on a new session, whose jobs report their progress at the given interval
// when standard error is not a terminal.
func (a *app) withSession(progressInterval time.Duration, use func(*session.Session) error) error {
	a.stopOnSignal()
	a.progress = watchProgress(a.console, a.log, progressInterval)
	defer a.progress.close()
	s, err := session.New(a.sessionConfig())
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.Close())
}

func (a *app) sessionConfig() session.Config {
	return session.Config{
		Home:      a.home,
		Settings:  a.settings,
		Log:       a.log,
		Stdout:    a.console.Above(a.stdout),
		Changelog: a.changelog,
		PlainText: a.format == result.Table,
		Results:   result.Printer(a.format),
		Watch:     a.progress.watch,
	}
}
