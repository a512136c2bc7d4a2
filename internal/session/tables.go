package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/connector/iceberg"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/memory"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
)

const (
	connectorOption  = "connector"
	icebergConnector = "iceberg"
)

func (p *pass) env() connector.Env {
	if p.budget == nil || p.budget.Limit() != p.settings.memory {
		p.budget = memory.NewBudget(p.settings.memory)
	}
	byName := map[string]format.Format{}
	for _, f := range formats {
		byName[f.Name] = f
	}
	return connector.Env{
		Storage: p.storage(p.settings), Formats: byName, Memory: p.budget, TempDir: p.settings.tempDir,
		Log: p.config.Log, Stdout: p.config.Stdout,
		Workers: p.settings.workers, BatchSize: p.settings.batchSize, Strict: p.settings.strict, Zone: p.settings.zone,
	}
}

// isChangelog reports whether a table's records may take rows away.
func isChangelog(options plan.Options) bool {
	name := cmp.Or(options["format"].Value, options["value.format"].Value)
	return slices.ContainsFunc(formats, func(f format.Format) bool { return f.Name == name && f.Changes })
}

// shortName spells a path without the catalog and database that every session starts in.
func shortName(path plan.Path) string {
	return strings.TrimPrefix(strings.TrimPrefix(path.String(), defaultCatalog+"."+defaultDatabase+"."), defaultCatalog+".")
}

func isIceberg(t *plan.Table) bool {
	name, ok := t.Options[connectorOption]
	return name.Value == icebergConnector || !ok && !t.Temporary
}

func (p *pass) connectorOf(t *plan.Table) (connector.Connector, error) {
	named, ok := t.Options[connectorOption]
	if !ok {
		return connector.Connector{}, diag.Errorf(t.Span, "the temporary table %s needs a 'connector' option", t.Path.Name)
	}
	names := []string{icebergConnector}
	for _, found := range slices.Concat(p.config.Connectors, connectors) {
		if found.Name == named.Value {
			return found, nil
		}
		names = append(names, found.Name)
	}
	slices.Sort(names)
	return connector.Connector{}, diag.Errorf(named.Span, "the connector '%s' is not supported", named.Value).
		Hintf("the connectors are %s", strings.Join(names, ", ")).Suggest(named.Value, names)
}

// connectorTable describes a table to a connector other than Iceberg.
func connectorTable(t *plan.Table, options option.Set) (connector.Table, error) {
	options.Accept(connectorOption)
	described := connector.Table{Name: t.Path.String(), Row: t.Row(), PrimaryKey: t.PrimaryKey, Options: options}
	for _, by := range t.PartitionBy {
		if by.Transform != "identity" {
			return described, diag.Errorf(t.Span, "only an Iceberg table can be partitioned by %s", by)
		}
		described.PartitionKeys = append(described.PartitionKeys, by.Column)
	}
	return described, nil
}

// An icebergTarget is the Iceberg table behind a name in a statement.
type icebergTarget struct {
	catalog lake.Catalog
	name    lake.Name
	hints   iceberg.Hints
	// settings say how to create the table of a 'connector' = 'iceberg'. They are nil for a stored one.
	settings *iceberg.Settings
}

// load returns the table, or nil if there is none.
func (t icebergTarget) load(ctx context.Context) (*lake.Table, error) {
	loaded, err := t.catalog.LoadTable(ctx, t.name)
	_, err = exists(err, lake.ErrNoTable)
	return loaded, err
}

// openIceberg reads the options of an Iceberg table, with those of a statement's hints.
func (p *pass) openIceberg(span diag.Span, t *plan.Table, options plan.Options) (target icebergTarget, err error) {
	if _, isAlias := t.Options[connectorOption]; isAlias {
		err = readOptions(span, options, func(set option.Set) error {
			readErrorOptions(set)
			alias, err := iceberg.OpenAlias(p.storage(p.settings), set, lakeName(t.Path))
			if err == nil {
				p.opened = append(p.opened, alias.Catalog)
				target = icebergTarget{alias.Catalog, alias.Name, alias.Hints, &alias.Settings}
			}
			return err
		})
		return target, err
	}
	// A stored table's own properties have no place in the script.
	hints := maps.Clone(options)
	maps.DeleteFunc(hints, func(_ string, o sql.Option) bool { return o.Span.Source == nil })
	target = icebergTarget{catalog: p.catalogs[t.Path.Catalog], name: lakeName(t.Path)}
	err = readOptions(span, hints, func(set option.Set) (err error) {
		readErrorOptions(set)
		target.hints, err = iceberg.ReadHints(set)
		return err
	})
	return target, err
}

// sourceMaker returns the function that makes a scan's source. It may be called once the pass has moved on.
func (p *pass) sourceMaker(j *job, scan *plan.Scan) (func() (connector.Source, error), error) {
	env := p.env()
	if isRejects(scan.Table) {
		return p.rejectsReader(env, scan)
	}
	if isIceberg(scan.Table) {
		target, err := p.openIceberg(scan.Span, scan.Table, scan.Options)
		return func() (connector.Source, error) {
			target.hints.Pipeline = j.Protocol.Pipeline
			return iceberg.NewSource(env, target.catalog, target.name, target.hints, scan.Read), nil
		}, err
	}
	found, err := p.connectorOf(scan.Table)
	if err == nil && found.NewSource == nil {
		err = diag.Errorf(scan.Span, "reading from the '%s' connector is not supported", found.Name)
	}
	return func() (source connector.Source, err error) {
		err = readOptions(scan.Table.Span, scan.Options, func(set option.Set) error {
			readErrorOptions(set)
			table, err := connectorTable(scan.Table, set)
			if err == nil {
				source, err = found.NewSource(env, table, connector.Projection{Row: scan.Read, Metadata: scan.Metadata})
			}
			return err
		})
		return source, err
	}, err
}

// newConnectorSink returns the sink of a table that is not Iceberg's.
func (p *pass) newConnectorSink(insert *plan.Insert) (sink connector.Sink, takesChanges bool, err error) {
	found, err := p.connectorOf(insert.Table)
	if err != nil {
		return nil, false, err
	}
	if found.NewSink == nil {
		return nil, false, diag.Errorf(insert.Span, "writing to the '%s' connector is not supported", found.Name)
	}
	err = readOptions(insert.Table.Span, insert.Options, func(set option.Set) error {
		if readErrorOptions(set).publish {
			set.Fail(publishOption, "needs an Iceberg table, beside which to publish")
		}
		table, err := connectorTable(insert.Table, set)
		if err == nil {
			sink, err = found.NewSink(p.env(), table)
		}
		return err
	})
	return sink, found.TakesChanges && p.settings.mode != batchMode, err
}
