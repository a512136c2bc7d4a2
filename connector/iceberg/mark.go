package iceberg

import (
	"cmp"
	"encoding/json"
	"errors"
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
	// summaryPartial says that summaryPositions has only the streams that moved since the pipeline's
	// previous snapshot.
	summaryPartial   = "frazil.positions-partial"
	summaryWatermark = "frazil.watermark"
	summaryRejected  = "frazil.rows-rejected"
	summaryLate      = "frazil.rows-late"
	summaryIgnored   = "frazil.rows-ignored"
)

const (
	// MarkPrefix starts the table property that holds a pipeline's mark; its identity follows.
	MarkPrefix  = "frazil.mark."
	markVersion = 1
	// longestPositions is the size in bytes above which a summary's positions are partial. A table's
	// metadata holds every summary, and is written whole by every commit.
	longestPositions = 4 << 10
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

func parseMark(key, text string) (stored storedMark, err error) {
	if err = json.Unmarshal([]byte(text), &stored); stored.Version > markVersion {
		return stored, fmt.Errorf("the table property %s has format version %d; use the newer release of Frazil that wrote it", key, stored.Version)
	} else if err != nil {
		return stored, fmt.Errorf("the table property %s is damaged; remove it with another engine, and the pipeline goes on from its newest snapshot: %w", key, err)
	}
	return stored, nil
}

// marksExcept returns the marks of the other pipelines. One that cannot be read, as a newer release
// may have written it, stops only its own pipeline.
func marksExcept(t *lake.Table, pipeline string) (marks []connector.Mark) {
	properties := t.Metadata.Properties()
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if !strings.HasPrefix(key, MarkPrefix) || key == MarkPrefix+pipeline {
			continue
		}
		if stored, err := parseMark(key, properties[key]); err == nil && stored.Mark != nil {
			marks = append(marks, *stored.Mark)
		}
	}
	return marks
}

// RejectsLocations returns where the pipelines that write to a table keep its rejected records.
func RejectsLocations(t *lake.Table) (locations []string) {
	for _, mark := range marksExcept(t, "") {
		locations = append(locations, mark.Rejects...)
	}
	return locations
}

func readState(t *lake.Table, branch, pipeline string) (state connector.State, err error) {
	state.Target = t.Metadata.TableUUID().String()
	if pipeline == "" {
		return state, nil
	}
	state.Others = marksExcept(t, pipeline)
	text, ok := t.Metadata.Properties()[MarkPrefix+pipeline]
	if !ok {
		var certain bool
		if state.Mark, certain, err = newestSummaryMark(t, branch, pipeline); state.Mark != nil && !certain {
			err = fmt.Errorf("the table property %s%s was removed, and the snapshots that are left have only some of its positions; "+
				"put it back from an older metadata file, or set a new 'pipeline.name' to read the sources afresh", MarkPrefix, pipeline)
		}
		return state, err
	}
	stored, err := parseMark(MarkPrefix+pipeline, text)
	if state.Mark = stored.Mark; err != nil || stored.Mark == nil || stored.Snapshot == nil || !rolledBack(t, branch, *stored.Snapshot) {
		return state, err
	}
	state.Rollback = &connector.Rollback{}
	restored, certain, err := newestSummaryMark(t, branch, pipeline)
	if certain && restored != nil {
		state.Rollback.Restored = restored.Positions
	} else if certain {
		state.Rollback.Restored = stored.Origin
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

// newestSummaryMark returns the mark of a pipeline's newest snapshot on a branch, or nil. The answer
// is not certain if snapshots that it may need have been expired.
func newestSummaryMark(t *lake.Table, branch, pipeline string) (mark *connector.Mark, certain bool, err error) {
	certain = true
	for snapshot := range ancestry(t, branch) {
		certain = mark == nil && isFirst(snapshot)
		summary := summaryOf(snapshot)
		if summary[summaryPipeline] != pipeline {
			continue
		}
		older, err := parseSummary(summary)
		if err != nil {
			return nil, false, fmt.Errorf("the summary of snapshot %d is damaged: %w", snapshot.SnapshotID, err)
		}
		if mark != nil {
			for source, streams := range mark.Positions {
				older.Positions[source] = older.Positions[source].Clone()
				maps.Copy(older.Positions[source], streams)
			}
			mark.Positions = older.Positions
		}
		if mark = cmp.Or(mark, older); summary[summaryPartial] == "" {
			return mark, true, nil
		}
	}
	return mark, certain, nil
}

// isFirst reports whether a snapshot had no parent, as against one that has been expired.
func isFirst(snapshot *table.Snapshot) bool {
	return snapshot.ParentSnapshotID == nil && snapshot.SequenceNumber <= 1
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

// summarize returns the summary for a mark. previous is the mark of the pipeline's previous snapshot, if known.
func summarize(mark connector.Mark, previous *connector.Mark, counts connector.Counts) (map[string]string, error) {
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
	if len(positions) > longestPositions && previous != nil {
		whole := len(positions)
		if positions, err = json.Marshal(movedSince(previous.Positions, mark.Positions)); len(positions) < whole {
			summary[summaryPartial] = "true"
		}
	}
	summary[summaryPipeline], summary[summaryPositions] = mark.Pipeline, string(positions)
	summary[summaryCheckpoint] = strconv.FormatInt(mark.Number, 10)
	if mark.Watermark != nil {
		summary[summaryWatermark] = time.UnixMilli(*mark.Watermark).UTC().Format(time.RFC3339Nano)
	}
	return summary, err
}

// movedSince returns the streams whose positions have changed.
func movedSince(before, now map[string]connector.Positions) map[string]connector.Positions {
	moved := map[string]connector.Positions{}
	for source, streams := range now {
		moved[source] = maps.Clone(streams)
		maps.DeleteFunc(moved[source], func(name string, stream connector.Stream) bool {
			old, ok := before[source][name]
			return ok && old.ID == stream.ID && maps.Equal(old.Offsets, stream.Offsets)
		})
	}
	return moved
}

// parseSummary undoes summarize.
func parseSummary(summary map[string]string) (mark *connector.Mark, err error) {
	mark = &connector.Mark{Pipeline: summary[summaryPipeline], ID: summary[summaryCheckpointID]}
	if mark.Number, err = strconv.ParseInt(summary[summaryCheckpoint], 10, 64); err != nil {
		return nil, err
	}
	if watermark, err := time.Parse(time.RFC3339Nano, summary[summaryWatermark]); err == nil {
		mark.Watermark = new(watermark.UnixMilli())
	}
	if err = json.Unmarshal([]byte(summary[summaryPositions]), &mark.Positions); err == nil && mark.Positions == nil {
		err = errors.New("it has no positions")
	}
	return mark, err
}
