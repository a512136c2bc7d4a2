// Package changelog reads the JSON that tools for change data capture write: Debezium, Canal and
// Maxwell. Each format is a json.Envelope, which says which objects of a record are rows, and what
// change each is. An update is two rows of one record, -U and then +U.
package changelog

import (
	"errors"
	"fmt"

	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/vec"
)

// add adds v, which the record holds under key, as a row.
func add(r *json.Record, key string, v json.Place, kind vec.RowKind) error {
	if r.IsNull(v) {
		return fmt.Errorf("the event has no row in `%s`", key)
	}
	return within(key, r.Add(v, kind))
}

// addUpdate adds an update from the new row, data, and the former values of what changed, old.
func addUpdate(r *json.Record, data, old json.Place) error {
	if r.IsNull(old) {
		return errNoOld
	}
	if err := add(r, "data", data, vec.UpdateBefore); err != nil {
		return err
	}
	if err := r.Patch(old); err != nil {
		return within("old", err)
	}
	return add(r, "data", data, vec.UpdateAfter)
}

var errNoOld = errors.New("the update has no former values in `old`, so there is no row to retract; " +
	"set MySQL's binlog_row_image to FULL")

func within(key string, err error) error {
	if err != nil {
		return fmt.Errorf("in `%s`: %w", key, err)
	}
	return nil
}
