package catalog

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/frazil-dev/frazil/internal/storage"
)

// jdbcLayout has the tables and columns of Java's JdbcCatalog.
const jdbcLayout = `
CREATE TABLE IF NOT EXISTS iceberg_tables (
	catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, table_name VARCHAR(255) NOT NULL,
	metadata_location VARCHAR(1000), previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5),
	PRIMARY KEY (catalog_name, table_namespace, table_name));
CREATE TABLE IF NOT EXISTS iceberg_namespace_properties (
	catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL,
	property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000),
	PRIMARY KEY (catalog_name, namespace, property_key))`

const busyTimeout = 30 * time.Second

// A database is a SQLite file that does not exist until something is inserted. Until then,
// queries find nothing and statements change nothing.
type database struct {
	store    storage.Store
	location string

	mu sync.Mutex
	db *sql.DB
}

// open returns nil if the file is missing.
func (d *database) open(ctx context.Context) (*sql.DB, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.db != nil {
		return d.db, nil
	}
	path, err := storage.LocalPath(d.location)
	if err != nil {
		return nil, err
	}
	if _, err := d.store.Stat(ctx, d.location); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: strings.TrimPrefix(d.location, "file://"), RawQuery: url.Values{
		"mode":    {"rw"},
		"_pragma": {fmt.Sprintf("busy_timeout(%d)", busyTimeout.Milliseconds()), "journal_mode(WAL)", "synchronous(FULL)"},
	}.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	// SQLite does not wait for the lock that turning on WAL needs.
	_, err = backoff.Retry(ctx, func() (sql.Result, error) {
		result, err := db.ExecContext(ctx, jdbcLayout)
		if cause, ok := errors.AsType[*sqlite.Error](err); err != nil && (!ok || cause.Code()&0xff != sqlitelib.SQLITE_BUSY) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(busyTimeout))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	d.db = db
	return db, nil
}

// create makes the file, for its owner only. SQLite gives its side files the same mode.
func (d *database) create(ctx context.Context) error {
	if db, err := d.open(ctx); db != nil || err != nil {
		return err
	}
	if err := storage.Private(d.store).PutIfAbsent(ctx, d.location, nil); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// query returns the one column of a query's rows.
func (d *database) query(ctx context.Context, text string, args ...any) ([]string, error) {
	db, err := d.open(ctx)
	if db == nil {
		return nil, err
	}
	rows, err := db.QueryContext(ctx, text, args...)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", d.location, err)
	}
	defer rows.Close()
	var values []string
	for rows.Next() {
		var value string
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// change runs a statement, and returns unchanged if that touched no row.
func (d *database) change(ctx context.Context, unchanged error, text string, args ...any) error {
	db, err := d.open(ctx)
	if err != nil {
		return err
	}
	if db == nil {
		return unchanged
	}
	result, err := db.ExecContext(ctx, text, args...)
	if err != nil {
		return fmt.Errorf("write %s: %w", d.location, err)
	}
	if count, err := result.RowsAffected(); err != nil || count > 0 {
		return err
	}
	return unchanged
}

func (d *database) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.db == nil {
		return nil
	}
	return d.db.Close()
}
