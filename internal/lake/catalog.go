package lake

import (
	"context"
	"errors"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

// The errors of a Catalog, for errors.Is.
var (
	ErrNoDatabase       = errors.New("no such database")
	ErrDatabaseExists   = errors.New("database already exists")
	ErrDatabaseNotEmpty = errors.New("database is not empty")
	ErrNoTable          = errors.New("no such table")
	ErrTableExists      = errors.New("table already exists")
	// ErrConflict is a catalog's answer that the table changed before a commit. Even that is not
	// proof: a proxy that resends requests can give it for a commit that did land.
	ErrConflict = errors.New("the table was changed by another commit")
)

// A Name names a table within a catalog.
type Name struct{ Database, Table string }

// String returns database.table.
func (n Name) String() string {
	if n.Database == "" {
		return n.Table
	}
	return n.Database + "." + n.Table
}

// A Definition describes a new table.
type Definition struct {
	Schema *iceberg.Schema
	// Spec may be the zero spec, for no partitioning.
	Spec iceberg.PartitionSpec
	// Location is empty for the catalog's own choice.
	Location string
	// Properties may hold format-version, which is 2 otherwise.
	Properties map[string]string
}

// A Catalog keeps the current version of each table. It is safe for concurrent use, and reaches
// nothing until it is first used.
type Catalog interface {
	// Databases returns the sorted names of the databases.
	Databases(ctx context.Context) ([]string, error)
	CreateDatabase(ctx context.Context, name string, properties map[string]string) error
	// DropDatabase drops an empty database.
	DropDatabase(ctx context.Context, name string) error
	// Tables returns the sorted names of a database's tables.
	Tables(ctx context.Context, database string) ([]string, error)

	// CreateTable creates a table, and its database if that is missing.
	CreateTable(ctx context.Context, name Name, definition Definition) (*Table, error)
	// LoadTable gives ErrNoTable for a missing database too.
	LoadTable(ctx context.Context, name Name) (*Table, error)
	// DropTable drops a table and, as Flink does, deletes its files.
	DropTable(ctx context.Context, name Name) error
	RenameTable(ctx context.Context, from, to Name) error
	// Commit makes one attempt to apply updates to the newest version of base's table, if that
	// meets the requirements, and returns the version that results.
	Commit(ctx context.Context, base *Table, requirements []table.Requirement, updates []table.Update) (*Table, error)

	Close() error
}
