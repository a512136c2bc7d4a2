package iceberg

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/table"

	"github.com/frazil-dev/frazil/connector"
)

// cutAppend splits a stream's id before the id of its last append, which is "" if it has none.
func cutAppend(streamID string) (base, reached string) {
	parts := strings.SplitN(streamID, "/", 4)
	if len(parts) < 4 {
		return streamID, ""
	}
	return strings.Join(parts[:3], "/"), parts[3]
}

// appendsAfter returns the appends that a pipeline is to read after base, oldest first. They must
// include the one that it has reached. Its own are left out, and so are compactions, which add no
// rows. They end before any snapshot that takes rows away, as no append can show that.
func (s *source) appendsAfter(base *table.Snapshot, reached string) (appends []*table.Snapshot, err error) {
	if s.hints.Pipeline == "" || s.hints.namesSnapshot() {
		return nil, nil
	}
	descends, complete := base == nil, true
	for snapshot := range ancestry(s.table, s.hints.Branch) {
		if descends = base != nil && snapshot.SnapshotID == base.SnapshotID; descends {
			break
		}
		descends = base == nil && isFirst(snapshot)
		switch summary := snapshot.Summary; {
		case summary == nil || summary.Operation != table.OpAppend && summary.Operation != table.OpReplace:
			appends, complete = nil, false
		case summary.Operation == table.OpAppend && summary.Properties[summaryPipeline] != s.hints.Pipeline:
			appends = append(appends, snapshot)
		}
	}
	if !descends {
		appends, complete = nil, false
	}
	if reached != "" && !slices.ContainsFunc(appends, func(a *table.Snapshot) bool { return strconv.FormatInt(a.SnapshotID, 10) == reached }) {
		return nil, fmt.Errorf("%w: the history of table %s no longer leads to snapshot %s", connector.ErrPositionLost, s.name, reached)
	}
	if !complete {
		s.env.Log.Warn("the table was overwritten, deleted from, rolled back or expired, and this pipeline reads nothing newer than that; "+
			"to read it afresh, run `frazil reset` or use batch mode", "table", s.name.String())
	}
	slices.Reverse(appends)
	return appends, nil
}
