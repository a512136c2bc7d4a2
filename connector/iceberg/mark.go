package iceberg

import (
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/lake"
)

// The keys of a snapshot's summary.
const (
	summaryPipeline     = "frazil.pipeline"
	summaryCheckpoint   = "frazil.checkpoint"
	summaryCheckpointID = "frazil.checkpoint-id"
	summaryPositions    = "frazil.positions"
	summaryWatermark    = "frazil.watermark"
	summaryRejected     = "frazil.rows-rejected"
	summaryLate         = "frazil.rows-late"
	summaryIgnored      = "frazil.rows-ignored"
)

const (
	// MarkPrefix starts the table property that holds a pipeline's mark; its identity follows.
	MarkPrefix  = "frazil.mark."
	markVersion = 1
)

// storedMark is a mark as a table property, which outlives the expiry of its snapshot. It also
// outlives a rollback, so it names the snapshot, for a reader to look for in the table's history.
type storedMark struct {
	Version int `json:"version"`
	// Mark is nil after a reset, which hides the marks in older snapshots' summaries.
	*connector.Mark
	Snapshot *anchor `json:"snapshot,omitempty"`
}

// An anchor is a snapshot, with its place in the table's history.
type anchor struct {
	ID             int64 `json:"id"`
	SequenceNumber int64 `json:"sequence-number"`
	// Millis stands in for the sequence number in format version 1, which has none.
	Millis int64 `json:"timestamp-ms,omitempty"`
}

// follows reports whether the anchor was committed after a snapshot.
func (a anchor) follows(snapshot *table.Snapshot) bool {
	if a.SequenceNumber > 0 {
		return snapshot.SequenceNumber <= a.SequenceNumber
	}
	return snapshot.SequenceNumber == 0 && snapshot.TimestampMs < a.Millis
}

func markProperty(pipeline string, stored storedMark) (lake.PropertyChanges, error) {
	stored.Version = markVersion
	encoded, err := json.Marshal(stored)
	return lake.PropertyChanges{Set: map[string]string{MarkPrefix + pipeline: string(encoded)}}, err
}

func storedMarks(t *lake.Table) (map[string]storedMark, error) {
	marks := map[string]storedMark{}
	for key, text := range t.Metadata.Properties() {
		pipeline, ok := strings.CutPrefix(key, MarkPrefix)
		if !ok {
			continue
		}
		var stored storedMark
		if err := json.Unmarshal([]byte(text), &stored); err != nil {
			return nil, fmt.Errorf("the table property %s is damaged: %w", key, err)
		}
		if stored.Version > markVersion {
			return nil, fmt.Errorf("the table property %s has format version %d; use the newer release of Frazil that wrote it", key, stored.Version)
		}
		marks[pipeline] = stored
	}
	return marks, nil
}

// RejectsLocations returns where the pipelines that write to a table keep its rejected records.
func RejectsLocations(t *lake.Table) ([]string, error) {
	marks, err := storedMarks(t)
	var locations []string
	for _, stored := range marks {
		if stored.Mark != nil && stored.Rejects != "" {
			locations = append(locations, stored.Rejects)
		}
	}
	return locations, err
}

func readState(t *lake.Table, branch, pipeline string) (connector.State, error) {
	state := connector.State{Target: t.Metadata.TableUUID().String()}
	if pipeline == "" {
		return state, nil
	}
	marks, err := storedMarks(t)
	if err != nil {
		return state, err
	}
	for _, other := range slices.Sorted(maps.Keys(marks)) {
		if mark := marks[other].Mark; mark != nil && other != pipeline {
			state.Others = append(state.Others, *mark)
		}
	}
	stored, ok := marks[pipeline]
	state.Mark = stored.Mark
	switch {
	case !ok:
		state.Mark, _, err = newestSummaryMark(t, branch, pipeline)
	case stored.Snapshot != nil && rolledBack(t, branch, *stored.Snapshot):
		var restored *connector.Mark
		var whole bool
		restored, whole, err = newestSummaryMark(t, branch, pipeline)
		state.Rollback = &connector.Rollback{}
		if restored != nil {
			state.Rollback.Restored = restored.Positions
		} else if whole {
			state.Rollback.Restored = stored.Origin
		}
	}
	return state, err
}

// rolledBack reports whether a branch's history passes the anchor's place without meeting it.
func rolledBack(t *lake.Table, branch string, at anchor) bool {
	expired := false
	for snapshot := range ancestry(t, branch) {
		parent := snapshot.ParentSnapshotID
		if snapshot.SnapshotID == at.ID || parent != nil && *parent == at.ID {
			return false
		}
		if at.follows(snapshot) {
			return true
		}
		// Some libraries clear the parent's id when they expire it, so only the very first
		// snapshot shows that there was nothing before.
		expired = parent != nil || snapshot.SequenceNumber > 1 || t.Metadata.SnapshotByID(at.ID) == nil
	}
	return !expired
}

// newestSummaryMark returns the mark of a pipeline's newest snapshot on a branch. If there is none,
// whole says whether that is certain, because no snapshot of the branch has been expired.
func newestSummaryMark(t *lake.Table, branch, pipeline string) (mark *connector.Mark, whole bool, err error) {
	whole = true
	for snapshot := range ancestry(t, branch) {
		whole = snapshot.ParentSnapshotID == nil && snapshot.SequenceNumber <= 1
		summary := summaryOf(snapshot)
		if summary[summaryPipeline] != pipeline {
			continue
		}
		mark = &connector.Mark{Pipeline: pipeline, ID: summary[summaryCheckpointID]}
		if mark.Number, err = strconv.ParseInt(summary[summaryCheckpoint], 10, 64); err == nil {
			err = json.Unmarshal([]byte(summary[summaryPositions]), &mark.Positions)
		}
		if err != nil {
			return nil, false, fmt.Errorf("the summary of snapshot %d is damaged: %w", snapshot.SnapshotID, err)
		}
		return mark, true, nil
	}
	return nil, whole, nil
}

// ancestry yields a branch's snapshots from the newest back, as far as they have not been expired.
func ancestry(t *lake.Table, branch string) iter.Seq[*table.Snapshot] {
	return func(yield func(*table.Snapshot) bool) {
		snapshot := t.Head(branch)
		if snapshot == nil || !yield(snapshot) {
			return
		}
		all := t.Metadata.Snapshots()
		byID := make(map[int64]*table.Snapshot, len(all))
		for i := range all {
			byID[all[i].SnapshotID] = &all[i]
		}
		for snapshot.ParentSnapshotID != nil {
			delete(byID, snapshot.SnapshotID)
			if snapshot = byID[*snapshot.ParentSnapshotID]; snapshot == nil || !yield(snapshot) {
				return
			}
		}
	}
}

func summaryOf(snapshot *table.Snapshot) map[string]string {
	if snapshot.Summary == nil {
		return nil
	}
	return snapshot.Summary.Properties
}

func summarize(mark connector.Mark, counts connector.Counts) (map[string]string, error) {
	summary := map[string]string{
		summaryCheckpointID: mark.ID,
		summaryRejected:     strconv.FormatInt(counts.Rejected, 10),
		summaryLate:         strconv.FormatInt(counts.Late, 10),
		summaryIgnored:      strconv.FormatInt(counts.Ignored, 10),
	}
	if mark.Pipeline == "" {
		return summary, nil
	}
	positions, err := json.Marshal(mark.Positions)
	summary[summaryPipeline], summary[summaryPositions] = mark.Pipeline, string(positions)
	summary[summaryCheckpoint] = strconv.FormatInt(mark.Number, 10)
	if mark.Watermark != nil {
		summary[summaryWatermark] = time.UnixMilli(*mark.Watermark).UTC().Format(time.RFC3339Nano)
	}
	return summary, err
}
