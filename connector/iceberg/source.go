package iceberg

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/lake"
	"github.com/frazil-dev/frazil/internal/lake/scan"
	"github.com/frazil-dev/frazil/internal/lake/schema"
	"github.com/frazil-dev/frazil/types"
)

// A source reads one snapshot, and for a pipeline the appends that follow it. Its parts are dealt out to a fixed number of lanes, which are its
// splits, and the lanes take turns to give a chunk. So several row groups are decoded at once,
// while neither the order of the rows nor the positions depend on the number of workers.
//
// The stream's id is "table UUID/snapshot id/kind of part", and then "/snapshot id" of the last
// append, if any. Appends only add parts, so positions stay good as the table grows. An offset is a
// part's index within its lane, above rowBits bits that give a row's position in the file.
type source struct {
	env   connector.Env
	name  lake.Name
	in    lake.Catalog
	hints Hints
	read  types.Type

	table  *lake.Table
	fields []iceberg.NestedField
	stored types.Type // the ROW type of fields
	id     string

	ctx    context.Context // lasts until Close
	cancel context.CancelFunc
	lanes  []*lane
	turns  []*lane // those that may have more, the next first
}

const (
	mostLanes = 8
	rowBits   = 36
)

// NewSource returns a bounded source of the fields of read, a ROW type, from a table that it loads
// when it starts.
func NewSource(env connector.Env, in lake.Catalog, name lake.Name, hints Hints, read types.Type) connector.Source {
	return &source{env: env, name: name, in: in, hints: hints, read: read}
}

func (s *source) Subject() string { return s.name.String() }
func (s *source) Bounded() bool   { return true }

func (s *source) prepare(ctx context.Context) error {
	if s.table != nil {
		return nil
	}
	t, err := s.in.LoadTable(ctx, s.name)
	if err != nil {
		return err
	}
	if s.fields, err = project(t.Metadata.CurrentSchema().Fields(), s.read.Fields, ""); err != nil {
		return err
	}
	if s.stored, err = schema.TypeOf(iceberg.NestedField{Type: &iceberg.StructType{FieldList: s.fields}}); err == nil {
		s.table = t
	}
	return err
}

// snapshot returns the snapshot that the hints choose, which is nil for an empty table.
func (h Hints) snapshot(t *lake.Table) (*table.Snapshot, error) {
	var found *table.Snapshot
	var wanted string
	switch {
	case h.SnapshotID != nil:
		found, wanted = t.Metadata.SnapshotByID(*h.SnapshotID), fmt.Sprint("snapshot ", *h.SnapshotID)
	case h.AsOf != nil:
		wanted = fmt.Sprintf("snapshot as of %d (milliseconds since 1970)", *h.AsOf)
		for entry := range t.Metadata.SnapshotLogs() {
			if entry.TimestampMs <= *h.AsOf {
				found = t.Metadata.SnapshotByID(entry.SnapshotID)
			}
		}
	case h.Tag != "":
		found, wanted = t.Metadata.SnapshotByName(h.Tag), "tag "+h.Tag
	case h.Branch != "" && h.Branch != table.MainBranch:
		found, wanted = t.Metadata.SnapshotByName(h.Branch), "branch "+h.Branch
	default:
		return t.Metadata.CurrentSnapshot(), nil
	}
	if found == nil {
		return nil, fmt.Errorf("table %s has no %s", t.Name, wanted)
	}
	return found, nil
}

func (h Hints) namesSnapshot() bool { return h.SnapshotID != nil || h.AsOf != nil || h.Tag != "" }

const noSnapshot = "empty"

func (s *source) streamID(snapshot *table.Snapshot) string {
	id, parts := noSnapshot, "row-groups"
	if snapshot != nil {
		id = strconv.FormatInt(snapshot.SnapshotID, 10)
	}
	if len(s.fields) == 0 {
		parts = "files"
	}
	return s.table.Metadata.TableUUID().String() + "/" + id + "/" + parts
}

func (s *source) split(lane int) connector.Split {
	return connector.Split{Stream: s.Subject(), Partition: int32(lane)}
}

func (s *source) Start(ctx context.Context) (connector.Positions, error) {
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	snapshot, err := s.hints.snapshot(s.table)
	if err != nil {
		return nil, err
	}
	positions := connector.Positions{}
	positions.Advance(s.split(0), s.streamID(snapshot), 0)
	return positions, nil
}

// resume returns the snapshot that a stream's id names, or the one to start with if it has none.
func (s *source) resume(id string) (*table.Snapshot, error) {
	if id == "" {
		return s.hints.snapshot(s.table)
	}
	tableID, rest, _ := strings.Cut(id, "/")
	number, _, _ := strings.Cut(rest, "/")
	var snapshot *table.Snapshot
	if snapshotID, err := strconv.ParseInt(number, 10, 64); err == nil {
		snapshot = s.table.Metadata.SnapshotByID(snapshotID)
	}
	// A branch moves on, but a snapshot that the script names must be the one that is half read.
	named, err := snapshot, error(nil)
	if s.hints.namesSnapshot() {
		named, err = s.hints.snapshot(s.table)
	}
	var reason string
	switch {
	case tableID != s.table.Metadata.TableUUID().String():
		reason = "was created anew"
	case snapshot == nil && number != noSnapshot:
		reason = "no longer has snapshot " + number
	case err != nil:
		return nil, err
	case s.streamID(named) != id:
		reason = "was being read from another snapshot, or with other columns"
	default:
		return snapshot, nil
	}
	return nil, fmt.Errorf("%w: table %s %s", connector.ErrPositionLost, s.name, reason)
}

func (s *source) Open(ctx context.Context, from connector.Positions) (connector.Positions, error) {
	if err := s.prepare(ctx); err != nil {
		return nil, err
	}
	id, reached := cutAppend(from[s.Subject()].ID)
	snapshot, err := s.resume(id)
	if err != nil {
		return nil, err
	}
	files, err := scan.Plan(ctx, s.table, snapshot)
	if err != nil {
		return nil, err
	}
	s.id = s.streamID(snapshot)
	appends, err := s.appendsAfter(snapshot, reached)
	if err != nil {
		return nil, err
	}
	for _, appended := range appends {
		added, err := scan.Added(ctx, s.table, appended)
		if err != nil {
			return nil, err
		}
		files, s.id = append(files, added...), fmt.Sprint(s.streamID(snapshot), "/", appended.SnapshotID)
	}
	s.ctx, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	parts, positions := scan.Parts(files, s.fields), from.Clone()
	for i := range max(1, min(len(parts), mostLanes)) {
		l := &lane{split: s.split(i), free: make(chan struct{}, 1)}
		for at := i; at < len(parts); at += mostLanes {
			l.parts = append(l.parts, parts[at])
		}
		l.next, _ = positions.Offset(l.split)
		positions.Advance(l.split, s.id, l.next)
		l.free <- struct{}{}
		s.lanes, s.turns = append(s.lanes, l), append(s.turns, l)
	}
	return positions, nil
}

func (s *source) Close() error {
	if s.cancel != nil {
		s.cancel()
	}
	var errs []error
	for _, l := range s.lanes {
		errs = append(errs, l.closePart())
	}
	return errors.Join(errs...)
}
