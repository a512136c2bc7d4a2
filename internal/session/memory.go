package session

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/internal/lake"
)

// memoryType is Flink's name for a catalog that lasts as long as the session.
const memoryType = "generic_in_memory"

var errStoresNothing = errors.New("a '" + memoryType + "' catalog stores no rows, so its tables need a 'connector' option")

// A memoryCatalog has only databases. Its tables and views are among the session's declared objects.
type memoryCatalog struct{ databases []string }

func (c *memoryCatalog) Databases(context.Context) ([]string, error) {
	return slices.Clone(c.databases), nil
}

func (c *memoryCatalog) CreateDatabase(_ context.Context, name string, _ map[string]string) error {
	c.databases = withName(c.databases, name, true)
	return nil
}

func (c *memoryCatalog) DropDatabase(_ context.Context, name string) error {
	c.databases = withName(c.databases, name, false)
	return nil
}

func (*memoryCatalog) Tables(context.Context, string) ([]string, error) { return nil, nil }

func (*memoryCatalog) CreateTable(context.Context, lake.Name, lake.Definition) (*lake.Table, error) {
	return nil, errStoresNothing
}

func (*memoryCatalog) LoadTable(context.Context, lake.Name) (*lake.Table, error) {
	return nil, lake.ErrNoTable
}

func (*memoryCatalog) DropTable(context.Context, lake.Name) error { return lake.ErrNoTable }

func (*memoryCatalog) RenameTable(context.Context, lake.Name, lake.Name) error {
	return lake.ErrNoTable
}

func (*memoryCatalog) Commit(context.Context, *lake.Table, []table.Requirement, []table.Update) (*lake.Table, error) {
	return nil, lake.ErrNoTable
}

func (*memoryCatalog) Close() error { return nil }

func (e *catalogEntry) inMemory() bool {
	_, ok := e.Catalog.(*memoryCatalog)
	return ok
}
