package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/frazil-dev/frazil/internal/session"
)

func (a *app) resetCommand() *cobra.Command {
	var initFiles []string
	command := &cobra.Command{
		Use:   "reset FILE.sql",
		Short: "Forget the progress of a script's pipelines",
		Long: `Forget the progress of a script's pipelines: their checkpoints, and their marks in the tables.
No row is deleted. The next run starts as the sources' startup modes say, and so writes again any
records that it reads again. Give the same --home and --set flags as to frazil run.`,
		Args: cobra.ExactArgs(1),
		RunE: a.action(func(ctx context.Context, args []string) error {
			scripts, err := a.readScripts(append(initFiles, args[0])...)
			if err != nil {
				return err
			}
			return a.withSession(logInterval, func(s *session.Session) error {
				pipelines, err := s.Reset(ctx, scripts...)
				for _, pipeline := range pipelines {
					a.log.Info("forgot its progress", "pipeline", pipeline)
				}
				if err == nil && len(pipelines) == 0 {
					a.log.Info("no pipeline of this script has any progress to forget")
				}
				return err
			})
		}),
	}
	addInitFlag(command, &initFiles)
	return command
}
