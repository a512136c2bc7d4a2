package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	icebergo "github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/connector/iceberg"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
)

const (
	commentProperty = "comment"
	versionProperty = "format-version"
	// ownPrefix starts the table properties that only Frazil writes.
	ownPrefix = "frazil."
	// derivedProperty holds what a table declares beyond Iceberg's schema, as derivedColumns.
	derivedProperty = ownPrefix + "columns"
)

// A storedTable is a table in a catalog, or one that a rehearsal pretends to have put there.
type storedTable struct{ lake.Definition }

// derivedColumns is the stored form of a table's computed columns and watermark.
type derivedColumns struct {
	Computed  []derivedColumn `json:"computed,omitempty"`
	Watermark *derivedColumn  `json:"watermark,omitempty"`
}

type derivedColumn struct {
	Name     string `json:"name"`
	SQL      string `json:"sql"`
	Position int    `json:"position,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

func lakeName(path plan.Path) lake.Name { return lake.Name{Database: path.Database, Table: path.Name} }

func definitionOf(t *lake.Table) lake.Definition {
	properties := map[string]string{versionProperty: strconv.Itoa(t.Metadata.Version())}
	maps.Copy(properties, t.Metadata.Properties())
	return lake.Definition{Schema: t.Metadata.CurrentSchema(), Spec: t.Metadata.PartitionSpec(),
		Location: t.Metadata.Location(), Properties: properties}
}

// loadStored returns the stored table at a path, or nil if there is none.
func (p *pass) loadStored(path plan.Path) (*storedTable, error) {
	if p.pretend != nil {
		if pretended, ok := p.pretend.tables[path]; ok {
			return pretended, nil
		}
	}
	entry, err := p.catalogNamed(path.Catalog)
	if err != nil {
		return nil, err
	}
	t, err := entry.LoadTable(p.ctx, lakeName(path))
	if found, err := exists(err, lake.ErrNoTable); !found {
		return nil, err
	}
	return &storedTable{definitionOf(t)}, nil
}

func (p *pass) storedNames(db database) ([]string, error) {
	entry, err := p.catalogNamed(db.catalog)
	if err != nil {
		return nil, err
	}
	names, err := entry.Tables(p.ctx, db.name)
	if _, err := exists(err, lake.ErrNoDatabase); err != nil {
		return nil, err
	}
	if p.pretend != nil {
		for path, t := range p.pretend.tables {
			if path.Catalog == db.catalog && path.Database == db.name {
				names = withName(names, path.Name, t != nil)
			}
		}
	}
	return names, nil
}

func (p *pass) createStored(path plan.Path, definition lake.Definition) error {
	if p.pretend != nil {
		p.pretend.tables[path] = &storedTable{definition}
		p.pretend.databases[database{path.Catalog, path.Database}] = true
		return nil
	}
	_, err := iceberg.LoadOrCreate(p.ctx, p.catalogs[path.Catalog], lakeName(path), definition)
	return err
}

func (p *pass) dropStored(path plan.Path) error {
	if p.pretend != nil {
		p.pretend.tables[path] = nil
		return nil
	}
	return p.catalogs[path.Catalog].DropTable(p.ctx, lakeName(path))
}

// connectorsOnly holds options which show that a table's 'connector' was forgotten.
var connectorsOnly = []string{"connector.type", "format", "value.format"}

// defineStored returns how a catalog is to store a table.
func defineStored(t *plan.Table) (definition lake.Definition, err error) {
	var derived derivedColumns
	for i, column := range t.Columns {
		if column.Metadata != "" {
			return definition, diag.Errorf(column.Span, "an Iceberg table has no METADATA columns").
				Hintf("a table that reads from elsewhere needs a 'connector' option")
		}
		if column.Expr != nil {
			if text := column.Expr.Text(); diag.HideKeys(text) != text {
				return definition, diag.Errorf(column.Span, "column %s would store its masking key in the table's metadata", column.Name).
					Hintf("write the key as '${NAME}' to read it from the environment")
			}
			derived.Computed = append(derived.Computed, derivedColumn{column.Name, column.Expr.Text(), i, column.Comment})
		}
	}
	if t.Watermark != nil {
		derived.Watermark = &derivedColumn{Name: t.Watermark.Column, SQL: t.Watermark.Expr.Text()}
	}
	err = readOptions(t.Span, t.Options, func(set option.Set) error {
		set.Accept(connectorOption)
		readErrorOptions(set)
		settings, err := iceberg.StoredSettings(set)
		if err != nil {
			return err
		}
		for key, text := range t.Options.Values() {
			if key == policyOption || key == publishOption {
				settings.Properties[key] = text
			} else if slices.Contains(connectorsOnly, key) && t.Options[key].Span.Source != nil {
				set.Fail(key, "is not for an Iceberg table, which is what a table with no 'connector' option is")
			} else if strings.HasPrefix(key, ownPrefix) {
				set.Fail(key, "has a name that Frazil keeps for its own records")
			} else if _, ok := settings.Properties[key]; ok && readsEnvironment(text) && !iceberg.IsKnownProperty(key) {
				set.Fail(key, "would store the value of an environment variable for all readers to see; write the value itself, or $${NAME} for that text")
			}
		}
		if t.Comment != "" {
			settings.Properties[commentProperty] = t.Comment
		}
		if derived.Computed != nil || derived.Watermark != nil {
			encoded, err := json.Marshal(derived)
			if err != nil {
				return err
			}
			settings.Properties[derivedProperty] = string(encoded)
		}
		definition, err = settings.Define(t.Row(), t.PrimaryKey, partitionsOf(t))
		return err
	})
	return definition, err
}

func partitionsOf(t *plan.Table) (partitions []schema.Partition) {
	for _, by := range t.PartitionBy {
		partitions = append(partitions, schema.Partition{Transform: by.Transform, Argument: by.Arg, Column: by.Column})
	}
	return partitions
}

// describe returns the table as the planner sees it, yet to be resolved.
func (s *storedTable) describe(path plan.Path) (*plan.Table, error) {
	row, key, err := schema.FromIceberg(s.Schema)
	if err != nil {
		return nil, err
	}
	t := &plan.Table{Path: path, Columns: columnsOf(row), PrimaryKey: key, Comment: s.Properties[commentProperty], Options: plan.Options{}}
	for _, by := range schema.FromSpec(s.Schema, s.Spec) {
		t.PartitionBy = append(t.PartitionBy, plan.Partition{Transform: by.Transform, Arg: by.Argument, Column: by.Column})
	}
	for key, text := range s.Properties {
		if key != commentProperty && key != connectorOption && !strings.HasPrefix(key, ownPrefix) {
			t.Options[key] = sql.Option{Key: key, Value: text}
		}
	}
	if text, ok := s.Properties[derivedProperty]; ok {
		if err := addDerived(t, text); err != nil {
			return nil, fmt.Errorf("the property %s of table %s: %w", derivedProperty, path.Name, err)
		}
	}
	return t, nil
}

func addDerived(t *plan.Table, text string) error {
	var derived derivedColumns
	err := json.Unmarshal([]byte(text), &derived)
	parse := func(column derivedColumn) sql.Expr {
		parsed, parseErr := sql.ParseExpr(&diag.Source{Name: t.Path.Name + "." + column.Name, Text: column.SQL})
		err = errors.Join(err, parseErr)
		return parsed
	}
	for _, column := range derived.Computed {
		at := min(max(column.Position, 0), len(t.Columns))
		t.Columns = slices.Insert(t.Columns, at, plan.Column{Name: column.Name, Comment: column.Comment, Expr: parse(column)})
	}
	if derived.Watermark != nil {
		t.Watermark = &plan.Watermark{Column: derived.Watermark.Name, Expr: parse(*derived.Watermark)}
	}
	return err
}

// difference says how the table differs from a definition, or returns "" if it is just that.
func (s *storedTable) difference(wanted lake.Definition) string {
	if has, want := describeColumns(s.Schema), describeColumns(wanted.Schema); has != want {
		return "its columns are " + has
	}
	if has := schema.FromSpec(s.Schema, s.Spec); !slices.Equal(has, schema.FromSpec(wanted.Schema, wanted.Spec)) {
		return fmt.Sprintf("it is partitioned by %v", has)
	}
	if s.Properties[derivedProperty] != wanted.Properties[derivedProperty] {
		return "it has other computed columns, or another watermark"
	}
	for _, key := range slices.Sorted(maps.Keys(wanted.Properties)) {
		if has, ok := s.Properties[key]; ok && has != wanted.Properties[key] && key != commentProperty {
			return fmt.Sprintf("its '%s' is '%s'", key, has)
		} else if !ok && key != commentProperty {
			return fmt.Sprintf("it has no '%s'", key)
		}
	}
	return ""
}

func describeColumns(of *icebergo.Schema) string {
	row, key, err := schema.FromIceberg(of)
	if err != nil {
		return of.String()
	}
	columns := strings.TrimSuffix(strings.TrimPrefix(row.Nullable().String(), "ROW<"), ">")
	if len(key) > 0 {
		columns += ", PRIMARY KEY (" + strings.Join(key, ", ") + ")"
	}
	return "(" + columns + ")"
}

// alterStored applies an ALTER TABLE whose result is altered.
func (p *pass) alterStored(s *sql.AlterTable, old, altered *plan.Table) error {
	if s.RenameTo == nil && s.Set == nil && s.Reset == nil {
		return errors.New("changing the columns, key or watermark of an Iceberg table is not supported")
	}
	path := old.Path
	stored, err := p.loadStored(path)
	if err != nil {
		return err
	}
	if s.RenameTo != nil {
		if p.pretend != nil {
			p.pretend.tables[path], p.pretend.tables[altered.Path] = nil, stored
			return nil
		}
		return p.catalogs[path.Catalog].RenameTable(p.ctx, lakeName(path), lakeName(altered.Path))
	}

	given := *old
	given.Options, given.Comment = plan.Options{}.With(s.Set...), ""
	wanted, err := defineStored(&given)
	if err != nil {
		return err
	}
	changes := lake.PropertyChanges{Set: wanted.Properties}
	for _, removed := range s.Reset {
		changes.Remove = append(changes.Remove, removed.Key)
	}
	for _, changed := range slices.Concat(s.Set, s.Reset) {
		if key := changed.Key; key == versionProperty || key == "location" || key == connectorOption || strings.HasPrefix(key, ownPrefix) {
			return diag.Errorf(changed.Span, "changing '%s' is not supported", key)
		}
	}
	if p.pretend != nil {
		changed := *stored
		changed.Properties = maps.Clone(stored.Properties)
		maps.Copy(changed.Properties, changes.Set)
		maps.DeleteFunc(changed.Properties, func(key, _ string) bool { return slices.Contains(changes.Remove, key) })
		p.pretend.tables[path] = &changed
		return nil
	}
	t, err := p.catalogs[path.Catalog].LoadTable(p.ctx, lakeName(path))
	if err == nil {
		_, err = t.CommitProperties(p.ctx, "", changes)
	}
	return err
}
