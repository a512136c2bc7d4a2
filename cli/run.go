package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/session"
)

func (a *app) runCommand() *cobra.Command {
	var initFiles []string
	command := &cobra.Command{
		Use:   "run FILE.sql",
		Short: "Run a script",
		Long: `Run a script. Streaming INSERTs run side by side until they are stopped, and bounded ones
finish in order. After a stop or a crash, the same command goes on from where the tables are.`,
		Args: cobra.ExactArgs(1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			scripts, err := a.readScripts(append(initFiles, args[0])...)
			if err != nil {
				return err
			}
			return a.runScripts(ctx, scripts)
		}),
	}
	addInitFlag(command, &initFiles)
	return command
}

func addInitFlag(command *cobra.Command, files *[]string) {
	command.Flags().StringArrayVarP(files, "init", "i", nil, "a `file` of statements to run first")
}

func (a *app) runScripts(ctx context.Context, scripts []*diag.Source) error {
	return a.withSession(logInterval, func(s *session.Session) error { return s.Run(ctx, a.stop, scripts...) })
}
