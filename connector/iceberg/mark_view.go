package iceberg

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/lake"
)

// view implements connector.View over one version of a table.
type view struct {
	table    *lake.Table // nil if there is none
	branch   string
	pipeline string
	state    connector.State
}

func (v *view) State() connector.State { return v.state }

func (v *view) Holds(checkpointID string) bool {
	for snapshot := range ancestry(v.table, v.branch) {
		if summaryOf(snapshot)[summaryCheckpointID] == checkpointID {
			return true
		}
	}
	return false
}

// summarizedMark returns the pipeline's mark if a snapshot has it too, as none has after SetMark.
func (v *view) summarizedMark() *connector.Mark {
	if mark := v.state.Mark; mark != nil && v.Holds(mark.ID) {
		return mark
	}
	return nil
}

func (v *view) Verify(ctx context.Context, pending []byte) error {
	files, err := lake.DecodeFiles(pending)
	if err == nil {
		err = v.table.VerifyFiles(ctx, files)
	}
	if errors.Is(err, lake.ErrFileLost) {
		return fmt.Errorf("%w: %w", connector.ErrFilesMissing, err)
	}
	return err
}

func (v *view) Commit(ctx context.Context, mark connector.Mark, pending []byte, counts connector.Counts) (err error) {
	var change lake.Append
	if change.Files, err = lake.DecodeFiles(pending); err != nil {
		return err
	}
	if change.Summary, err = summarize(mark, v.summarizedMark(), counts); err != nil {
		return err
	}
	draft, err := v.table.Draft(v.branch)
	if err != nil {
		return err
	}
	if mark.Pipeline != "" {
		at := &anchor{ID: draft.SnapshotID, SequenceNumber: draft.SequenceNumber}
		if at.SequenceNumber == 0 {
			at.Millis = time.Now().UnixMilli()
		}
		if change.Properties, err = markProperty(v.pipeline, storedMark{Mark: &mark, Snapshot: at}); err != nil {
			return err
		}
	}
	_, err = draft.Commit(ctx, change)
	return err
}

func (v *view) SetMark(ctx context.Context, mark *connector.Mark) error {
	stored := storedMark{Mark: mark}
	// A pipeline's first mark stands for no rows, so no rollback can undo it.
	if head := v.table.Head(v.branch); head != nil && mark != nil && v.state.Mark != nil {
		stored.Snapshot = &anchor{head.SnapshotID, head.SequenceNumber, head.TimestampMs}
	}
	changes, err := markProperty(v.pipeline, stored)
	if err == nil {
		_, err = v.table.CommitProperties(ctx, v.branch, changes)
	}
	return err
}
