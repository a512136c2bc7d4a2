package session

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/connector/iceberg"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/catalog"
	"github.com/frazil-dev/frazil/internal/option"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/storage"
	"github.com/frazil-dev/frazil/types"
)

const (
	policyOption, policyReject, policyFail = "errors.policy", "reject", "fail"

	publishOption   = "errors.publish"
	publishedSuffix = "_rejects"
	rejectsSuffix   = "$rejects"
	// batchOwner stands for a pipeline in the location of the rejects of batch jobs.
	batchOwner = "batch"
)

// errorOptions are the options that any table takes.
type errorOptions struct {
	policy  string
	publish bool
}

func readPolicy(set option.Set) string { return set.Choice(policyOption, "", policyReject, policyFail) }

func readErrorOptions(set option.Set) errorOptions {
	return errorOptions{readPolicy(set), set.Bool(publishOption, false)}
}

// errorOptionsOf reads options that have been checked.
func errorOptionsOf(options plan.Options) errorOptions {
	values, _ := expandAll(options.Values())
	return readErrorOptions(option.NewSet(values))
}

// folderName makes any name into one folder's. Different names give different folders.
func folderName(name string) string {
	const longest = 120
	escaped := url.QueryEscape(name)
	if strings.HasPrefix(escaped, ".") {
		escaped = "%2E" + escaped[1:]
	}
	if len(escaped) > longest {
		escaped = fmt.Sprintf("%s-%.8x", escaped[:longest], sha256.Sum256([]byte(name)))
	}
	return escaped
}

// A rejectsHome is the folder that has a folder for each sink, with a table in it for each pipeline.
type rejectsHome struct {
	store  storage.Store
	folder string
}

func (p *pass) rejectsHome() (rejectsHome, error) {
	root := p.config.Home
	if p.settings.checkpointDir != "" {
		root = p.settings.checkpointDir
	}
	folder, err := storage.Absolute(storage.Join(root, "rejects"))
	return rejectsHome{storage.Private(p.storage(p.settings)), folder}, err
}

// folderFor returns the folder for a sink. table is nil if the sink is not an Iceberg table.
func (h rejectsHome) folderFor(name string, table *lake.Table) string {
	if table != nil {
		name = table.Metadata.TableUUID().String()
	}
	return storage.Join(h.folder, folderName(name))
}

func publishedBeside(target icebergTarget) icebergTarget {
	return icebergTarget{catalog: target.catalog, name: lake.Name{Database: target.name.Database, Table: target.name.Table + publishedSuffix}}
}

func (h rejectsHome) tableAt(location string) (target icebergTarget, err error) {
	target.catalog, target.name, err = catalog.At(h.store, location)
	return target, err
}

// attachRejects gives each sink that keeps bad records its table for them. Unless create is set,
// it creates none.
func (j *job) attachRejects(ctx context.Context, create bool) error {
	for _, sink := range j.sinks {
		if !sink.keepsRejects {
			continue
		}
		var table *lake.Table
		var err error
		if sink.iceberg != nil {
			if table, err = sink.iceberg.load(ctx); err != nil {
				return err
			}
		}
		var target icebergTarget
		if sink.publish {
			target = publishedBeside(*sink.iceberg)
		} else {
			owner := batchOwner
			if j.Protocol.Pipeline != "" {
				owner = "pipeline-" + folderName(j.Protocol.Pipeline)
			}
			sink.RejectsAt = storage.Join(j.rejects.folderFor(sink.Name, table), owner)
			if target, err = j.rejects.tableAt(sink.RejectsAt); err != nil {
				return err
			}
		}
		if create {
			definition, err := iceberg.Settings{}.Define(engine.RejectRow, nil, nil)
			if err == nil {
				_, err = iceberg.LoadOrCreate(ctx, target.catalog, target.name, definition)
			}
			if err != nil {
				return fmt.Errorf("create the table for the bad records of %s: %w", sink.Name, err)
			}
		}
		sink.RejectsName = types.QuoteName(sink.table.Path.Name + rejectsSuffix)
		sink.Rejects = iceberg.NewSink(j.env, target.catalog, target.name, iceberg.Hints{}, engine.RejectRow)
	}
	return nil
}

func isRejects(t *plan.Table) bool {
	return strings.HasSuffix(t.Path.Name, rejectsSuffix) && t.Options == nil
}

// lookupRejects returns the table at path that shows the bad records of the table with a name.
func (p *pass) lookupRejects(path plan.Path, name string) (plan.Object, error) {
	of, err := p.Lookup(plan.Path{Catalog: path.Catalog, Database: path.Database, Name: name})
	if _, ok := of.(*plan.Table); !ok {
		return nil, err
	}
	return &plan.Table{Path: path, Columns: columnsOf(engine.RejectRow)}, nil
}

// rejectsReader returns the maker of a source over the bad records that any pipeline has kept for a table.
func (p *pass) rejectsReader(env connector.Env, scan *plan.Scan) (func() (connector.Source, error), error) {
	path := scan.Table.Path
	path.Name = strings.TrimSuffix(path.Name, rejectsSuffix)
	found, err := p.Lookup(path)
	if err != nil {
		return nil, err
	}
	targets, err := p.rejectsTables(scan.Span, found.(*plan.Table))
	return func() (connector.Source, error) {
		all := &concatenation{subject: scan.Table.Path.Name}
		for _, target := range targets {
			all.parts = append(all.parts, iceberg.NewSource(env, target.catalog, target.name, iceberg.Hints{}, scan.Read))
		}
		return all, nil
	}, err
}

func (p *pass) rejectsTables(span diag.Span, of *plan.Table) (targets []icebergTarget, err error) {
	var table *lake.Table
	var marked []string
	if isIceberg(of) {
		target, err := p.openIceberg(span, of, of.Options)
		if err != nil {
			return nil, err
		}
		if table, err = target.load(p.ctx); table == nil {
			return nil, err
		}
		marked = iceberg.RejectsLocations(table)
		if errorOptionsOf(of.Options).publish {
			if published, err := publishedBeside(target).load(p.ctx); err != nil {
				return nil, err
			} else if published != nil {
				targets = append(targets, publishedBeside(target))
			}
		}
	}
	home, err := p.rejectsHome()
	if err != nil {
		return nil, err
	}
	folder := home.folderFor(shortName(of.Path), table)
	owners, err := home.store.Folders(p.ctx, folder)
	if err != nil {
		return nil, err
	}
	var locations []string
	for _, owner := range owners {
		locations = append(locations, storage.Join(folder, owner))
	}
	// After a move or a copy, a mark names the old place of a table that is here too.
	seen := map[string]bool{}
	for _, location := range slices.Concat(locations, marked) {
		target, err := home.tableAt(location)
		if err != nil {
			return nil, err
		}
		switch loaded, err := target.load(p.ctx); {
		case err != nil:
			return nil, err
		case loaded == nil && p.pretend == nil && !slices.Contains(owners, target.name.Table):
			p.config.Log.Warn("the bad records of a pipeline were deleted, or are on another machine", "table", of.Path.Name, "kept-in", location)
		case loaded != nil && !seen[loaded.Metadata.TableUUID().String()]:
			seen[loaded.Metadata.TableUUID().String()], targets = true, append(targets, target)
		}
	}
	return targets, nil
}
