// Package session runs scripts: it holds their settings, catalogs and tables, and starts their jobs.
//
// A script is first rehearsed: every statement is checked and planned against a copy of the session
// that only pretends to change the catalogs. So a fault anywhere in it is found before anything is
// written, and it is known which streaming jobs resume, and hence which statements not to repeat.
package session

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"maps"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/connector/blackhole"
	"github.com/frazil-dev/frazil/connector/datagen"
	"github.com/frazil-dev/frazil/connector/filesystem"
	"github.com/frazil-dev/frazil/connector/kafka"
	"github.com/frazil-dev/frazil/connector/print"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/format/avro"
	"github.com/frazil-dev/frazil/internal/format/changelog"
	"github.com/frazil-dev/frazil/internal/format/csv"
	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/internal/format/parquet"
	"github.com/frazil-dev/frazil/internal/format/protobuf"
	"github.com/frazil-dev/frazil/internal/format/raw"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/types"
)

// The connectors and formats that every session has, beside Iceberg.
var (
	connectors = []connector.Connector{blackhole.Connector, datagen.Connector, filesystem.Connector, kafka.Connector, print.Connector}
	formats    = []format.Format{
		avro.Format, avro.ConfluentFormat, changelog.Canal, changelog.Debezium, changelog.Maxwell,
		csv.Format, json.Format, parquet.Format, protobuf.Format, raw.Format,
	}
)

const (
	defaultCatalog  = catalog.EmbeddedName
	defaultDatabase = "default_database"
)

// Config is what a session is given. Home, Log, Stdout and Results are required.
type Config struct {
	// Home is the local folder of the embedded catalog.
	Home     string
	Settings map[string]string
	Log      *slog.Logger
	Stdout   io.Writer
	// Results returns the sink for a query's rows, of the ROW type row. With changes set, they are
	// the changes to the result, and not only its final rows.
	Results func(env connector.Env, row types.Type, changes bool) (connector.Sink, error)
	// PlainText prints EXPLAIN and SHOW CREATE as lines, and not as a result of one row.
	PlainText bool
	// Changelog asks for the changes of bounded queries too.
	Changelog bool
	// Watch is told of each INSERT job as it starts, and what it returns is called at the job's end.
	Watch func(*engine.Progress) (done func())
	// JobFailed makes the session interactive: an unbounded INSERT then outlives its Run, until
	// STOP JOB or StopJobs, and its failure is reported here, from another goroutine.
	JobFailed func(id string, err error)

	// Connectors are added to the built-in ones.
	Connectors []connector.Connector
	// Storage, Clock and RetryDelay default to the real ones.
	Storage    storage.Store
	Clock      engine.Clock
	RetryDelay time.Duration
}

// A Session runs one script at a time, each seeing what earlier ones set and created.
type Session struct {
	config Config
	scope  scope
	// opened holds every catalog that the session has opened, to be closed with it.
	opened []lake.Catalog
	jobs   []*backgroundJob
}

// A scope is all that statements change in a session.
type scope struct {
	values   map[string]string
	settings settings

	catalogs          map[string]*catalogEntry
	catalog, database string
	// temporary objects hide others of their name. Declared ones are the views and the tables with
	// a connector, which no catalog stores.
	temporary, declared map[plan.Path]plan.Object
}

func (s scope) clone() scope {
	s.values, s.catalogs = maps.Clone(s.values), maps.Clone(s.catalogs)
	s.temporary, s.declared = maps.Clone(s.temporary), maps.Clone(s.declared)
	return s
}

// New returns a session. It touches no file until a statement needs to.
func New(config Config) (*Session, error) {
	if config.Storage == nil {
		config.Storage = storage.New(storage.Config{})
	}
	if config.Clock == nil {
		config.Clock = engine.SystemClock{}
	}
	config.RetryDelay = cmp.Or(config.RetryDelay, 50*time.Millisecond)
	s := &Session{config: config, scope: scope{
		catalog: defaultCatalog, database: defaultDatabase,
		temporary: map[plan.Path]plan.Object{}, declared: map[plan.Path]plan.Object{},
	}}
	if err := s.scope.setValues(config.Settings); err != nil {
		return nil, err
	}
	embedded, err := catalog.Embedded(s.storage(s.scope.settings), config.Home)
	if err != nil {
		return nil, err
	}
	s.opened = append(s.opened, embedded)
	s.scope.catalogs = map[string]*catalogEntry{defaultCatalog: {Catalog: embedded, defaultDatabase: defaultDatabase}}
	return s, nil
}

// Close closes the session's catalogs.
func (s *Session) Close() (err error) {
	for _, opened := range s.opened {
		err = errors.Join(err, opened.Close())
	}
	return err
}

func (s *Session) storage(with settings) storage.Store {
	if len(with.storage) == 0 {
		return s.config.Storage
	}
	return storage.Adapt(s.config.Storage, storage.Config{Properties: with.storage})
}

func (s *scope) setValues(values map[string]string) error {
	expanded, err := expandAll(values)
	if err != nil {
		return err
	}
	parsed, err := parseSettings(expanded)
	if err == nil {
		s.values, s.settings = map[string]string{}, parsed
		maps.Copy(s.values, values)
	}
	return err
}

// exists reports whether a lookup found something, taking the given error to mean that it did not.
func exists(err, absent error) (bool, error) {
	if errors.Is(err, absent) {
		return false, nil
	}
	return err == nil, err
}
