package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/frazil-dev/frazil/internal/diag"
)

func (a *app) sqlCommand() *cobra.Command {
	var initFiles, statements []string
	command := &cobra.Command{
		Use:     "sql [-e SQL]",
		Short:   "Run the given statements, or those on standard input",
		Example: `  frazil sql -e 'SELECT COUNT(*) FROM orders'`,
		Args:    cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			if len(statements) == 0 {
				initFiles = append(initFiles, "-")
			}
			scripts, err := a.readScripts(initFiles...)
			if err != nil {
				return err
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
