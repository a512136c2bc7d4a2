package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/shell"
)

func (a *app) sqlCommand() *cobra.Command {
	var initFiles, statements []string
	command := &cobra.Command{
		Use:     "sql [-e SQL]",
		Short:   "Open the shell, or run the given statements, or those on standard input",
		Example: `  frazil sql -e 'SELECT COUNT(*) FROM orders'`,
		Args:    cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			interactive := len(statements) == 0 && isTerminal(a.stdin)
			if len(statements) == 0 && !interactive {
				initFiles = append(initFiles, "-")
			}
			scripts, err := a.readScripts(initFiles...)
			if err != nil {
				return err
			}
			if interactive {
				return a.runShell(ctx, scripts)
			}
			for _, text := range statements {
				scripts = append(scripts, &diag.Source{Name: "-e", Text: text})
			}
			return a.runScripts(ctx, scripts)
		}),
	}
	command.Flags().StringArrayVarP(&statements, "execute", "e", nil, "`statements` to run")
	addInitFlag(command, &initFiles)
	return command
}

func isTerminal(input io.Reader) bool {
	file, ok := input.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (a *app) runShell(ctx context.Context, init []*diag.Source) error {
	a.progress = watchProgress(a.console, a.log, logInterval)
	defer a.progress.close()
	return shell.Run(ctx, shell.Config{
		Session: a.sessionConfig(), Console: a.console, Init: init, History: filepath.Join(a.home, "history"),
	})
}
