// Package blackhole is the sink that discards every row.
package blackhole

import (
	"context"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/vec"
)

// Connector is 'connector' = 'blackhole'.
var Connector = connector.Connector{
	Name:         "blackhole",
	NewSink:      func(connector.Env, connector.Table) (connector.Sink, error) { return sink{}, nil },
	TakesChanges: true,
}

type sink struct{}

func (sink) Open(context.Context) error  { return nil }
func (sink) Ordered() bool               { return false }
func (sink) Write(int, *vec.Batch) error { return nil }
func (sink) Close() error                { return nil }

func (sink) Seal() connector.Prepare {
	return func(context.Context) ([]byte, error) { return nil, nil }
}
