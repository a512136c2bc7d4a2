package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/frazil-dev/frazil/internal/demo"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/session"
)

const demoEpilogue = `
The table is ordinary Iceberg. To open it from Python (pip install "pyiceberg[sql-sqlite,pyarrow]"):

  from pyiceberg.catalog.sql import SqlCatalog
  catalog = SqlCatalog("default_catalog", uri=%s)
  print(catalog.load_table(%q).scan(limit=5).to_arrow())
`

func (a *app) demoCommand() *cobra.Command {
	var duration time.Duration
	command := &cobra.Command{
		Use:   "demo",
		Short: "Stream made-up orders from a built-in broker into a table, and show it",
		Args:  cobra.NoArgs,
		RunE: a.action(func(ctx context.Context, _ []string) error {
			broker, err := demo.Start()
			if err != nil {
				return err
			}
			defer broker.Close()
			return a.withSession(time.Second, func(s *session.Session) error {
				if err := a.streamDemo(ctx, s, broker, duration); err != nil {
					return err
				}
				return a.showDemo(ctx, s)
			})
		}),
	}
	command.Flags().DurationVar(&duration, "duration", 5*time.Second, "how long to stream for")
	return command
}

// streamDemo runs the pipeline until it has read all that the broker was sent.
func (a *app) streamDemo(ctx context.Context, s *session.Session, broker *demo.Broker, duration time.Duration) error {
	script := &diag.Source{Name: "demo.sql", Text: broker.Script()}
	fmt.Fprintf(a.console, "A Kafka broker in this process gets JSON orders for %s, while this script runs:\n\n%s\n", duration, script.Text)
	// The broker of an earlier demo is gone, and its offsets with it.
	if _, err := s.Reset(ctx, script); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	stop := make(chan struct{})
	group.Go(func() error { return s.Run(ctx, stop, script) })
	group.Go(func() error {
		defer close(stop)
		producing, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			select {
			case <-a.stop:
				cancel()
			case <-producing.Done():
			}
		}()
		sent, err := broker.Produce(producing, duration)
		for err == nil && producing.Err() == nil && a.progress.sum().read < sent {
			time.Sleep(10 * time.Millisecond)
		}
		if producing.Err() != nil {
			return nil
		}
		return err
	})
	return group.Wait()
}

func (a *app) showDemo(ctx context.Context, s *session.Session) error {
	for _, query := range []string{
		"SELECT * FROM " + demo.Table + " LIMIT 5",
		"SELECT COUNT(*) AS orders FROM " + demo.Table,
		"SELECT place, reason FROM frazil_demo.`orders$rejects`",
	} {
		fmt.Fprintf(a.console, "\n%s;\n", query)
		if err := s.Run(ctx, nil, &diag.Source{Name: "demo", Text: query}); err != nil {
			return err
		}
	}
	catalog, err := filepath.Abs(filepath.Join(a.home, "catalog.db"))
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, demoEpilogue, strconv.Quote("sqlite:///"+catalog), demo.Table)
	return err
}
