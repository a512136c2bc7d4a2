package filesystem

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A shape says which of a source's columns are the same throughout a file: the partition columns,
// which come from the names of folders, and the metadata columns.
type shape struct {
	read          connector.Projection
	partitionKeys []string
	// nullName is the folder value that stands for NULL.
	nullName string
	rules    scalar.Rules
}

func newShape(env connector.Env, table connector.Table, read connector.Projection) shape {
	return shape{
		read:          read,
		partitionKeys: table.PartitionKeys,
		nullName:      table.Options.String(nullNameKey, defaultNullName),
		rules:         scalar.Rules{Strict: true, Zone: env.Zone},
	}
}

// newColumns returns an empty vector for each constant column, and nil for each in the records.
func (s shape) newColumns() []*vec.Vector {
	columns := make([]*vec.Vector, len(s.read.Row.Fields))
	for i, field := range s.read.Row.Fields {
		if slices.Contains(s.partitionKeys, field.Name) {
			columns[i] = vec.New(field.Type)
		}
	}
	for _, field := range s.read.Metadata {
		columns = append(columns, vec.New(field.Type))
	}
	return columns
}

// constants returns new columns that hold a file's values as their one row.
func (s shape) constants(file listed) ([]*vec.Vector, error) {
	columns := s.newColumns()
	for i, field := range s.read.Row.Fields {
		if columns[i] == nil {
			continue
		}
		if err := s.appendPartition(columns[i], field, file); err != nil {
			return nil, fmt.Errorf("partition column %s (%s): %w", types.QuoteName(field.Name), field.Type, err)
		}
	}
	for i, field := range s.read.Metadata {
		switch column := columns[len(s.read.Row.Fields)+i]; field.Name {
		case "file.path":
			column.AppendString(file.fullPath)
		case "file.name":
			column.AppendString(path.Base(file.name))
		case "file.size":
			vec.Append(column, file.Size)
		default:
			vec.Append(column, file.Modified.UnixMilli()*1000)
		}
	}
	return columns, nil
}

func (s shape) appendPartition(column *vec.Vector, field types.Field, file listed) error {
	for _, folder := range slices.Backward(strings.Split(path.Dir(file.fullPath), "/")) {
		key, text, ok := strings.Cut(folder, "=")
		switch text = unescape(text); {
		case !ok || unescape(key) != field.Name:
			continue
		case text != s.nullName:
			return scalar.NewParser(field.Type, s.rules).Append(column, []byte(text))
		case field.Type.NotNull:
			return fmt.Errorf("the folder %s stands for NULL", folder)
		}
		column.AppendNull()
		return nil
	}
	return fmt.Errorf("the file is in no folder named %s=VALUE", field.Name)
}

// unescape undoes the %XX escapes in a folder's name. A name with a stray % was never escaped.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
