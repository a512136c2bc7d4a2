// Package connector defines sources and sinks. Each connector is registered explicitly with the
// session that uses it.
package connector

import (
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/memory"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

// Options are a table's WITH options. A connector asks for each one that it knows; the session
// then reports bad values, and keys that nobody asked for.
type Options = option.Set

// A Connector is one value of the 'connector' option. Its functions check options and reach no
// service. Any of them may be nil.
type Connector struct {
	Name string
	// Metadata lists the keys that METADATA columns may read, with their types.
	Metadata []types.Field
	// NewSource returns a source whose rows hold the fields of read, and then the metadata keys.
	NewSource func(env Env, table Table, read Projection) (Source, error)
	// NewSink returns a sink for rows of table.Row.
	NewSink func(env Env, table Table) (Sink, error)
	// TakesChanges is set if the sink takes rows of every kind, and not only inserts.
	TakesChanges bool
}

// A Table is what CREATE TABLE declared.
type Table struct {
	// Name is catalog.database.table.
	Name string
	// Row is the ROW type of the physical columns.
	Row types.Type
	// PartitionKeys names the columns in PARTITIONED BY.
	PartitionKeys []string
	PrimaryKey    []string
	Options       Options
}

// A Projection is the part of a table that a query reads.
type Projection struct {
	// Row is Table.Row less the fields, at any depth, that are never read. It may have no fields.
	Row types.Type
	// Metadata holds entries of Connector.Metadata.
	Metadata []types.Field
}

// Env is what a session lends its connectors.
type Env struct {
	Storage storage.Store
	Formats map[string]format.Format
	Memory  *memory.Budget
	// TempDir is an owner-only local folder for spilled rows.
	TempDir string
	// Log never gets record values or secrets.
	Log *slog.Logger
	// Stdout is where results go. Each Write is kept whole.
	Stdout io.Writer
	// Workers is the number of goroutines that read and write at once.
	Workers int
	// BatchSize is the most records that a chunk should hold.
	BatchSize int
	// Strict is the setting frazil.strict.
	Strict bool
	// Zone is the session's time zone.
	Zone *value.TimeZone
}

// Format returns the format that an option such as 'format' or 'key.format' names, with the view
// of options that belongs to it. If there is none, the fault is recorded in options and returned.
func (e Env) Format(options Options, key string) (format.Format, Options, error) {
	name := options.Required(key)
	found, ok := e.Formats[name]
	if !ok {
		options.Fail(key, "names the format '%s', which is not supported; the formats are %s",
			name, strings.Join(slices.Sorted(maps.Keys(e.Formats)), ", "))
		return found, options, options.Err()
	}
	return found, options.Under(strings.TrimSuffix(key, "format") + name + "."), nil
}

// Schema returns what a format needs to know about records of the ROW type row.
func (e Env) Schema(row, read types.Type) format.Schema {
	return format.Schema{Row: row, Read: read, Strict: e.Strict, Zone: e.Zone}
}
