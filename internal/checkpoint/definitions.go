package checkpoint

import (
	"context"

	"github.com/frazil-dev/frazil/connector"
)

// Definitions returns how the newest checkpoint defines each sink, by the sink's name. It is empty
// for a pipeline that has never run, or has been reset.
func (s Store) Definitions(ctx context.Context) (map[string]connector.Definition, error) {
	manifest, err := s.newest(ctx)
	if manifest == nil {
		return nil, err
	}
	definitions := map[string]connector.Definition{}
	for _, entry := range manifest.Sinks {
		definitions[entry.Sink] = entry.Mark.Definition
	}
	return definitions, err
}
