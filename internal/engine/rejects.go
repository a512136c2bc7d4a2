package engine

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// RejectRow is the type of a table of rejected records.
var RejectRow = types.RowOf(
	types.Field{Name: "source", Type: types.Of(types.VarChar), Comment: "the table that was read"},
	types.Field{Name: "stream_name", Type: types.Of(types.VarChar), Comment: "the topic or file"},
	types.Field{Name: "partition_id", Type: types.Of(types.Int), Comment: "0 in a file"},
	types.Field{Name: "record_offset", Type: types.Of(types.BigInt), Comment: "in a file, counted in bytes"},
	types.Field{Name: "place", Type: types.Of(types.VarChar), Comment: "the position, as a person would say it"},
	types.Field{Name: "reason", Type: types.Of(types.VarChar)},
	types.Field{Name: "record_key", Type: types.Of(types.VarBinary)},
	types.Field{Name: "record", Type: types.Of(types.VarBinary), Comment: "the bytes as they were read"},
	types.Field{Name: "rejected_at", Type: types.Of(types.TimestampLTZ)},
)

const (
	// A format is taken to be wrong when streakFailures of streakRecords in a row are bad.
	streakRecords  = 1000
	streakFailures = 990

	warningInterval = 10 * time.Second
)

// settleFaults applies a route's policy to the bad records of a chunk, from index first on.
func (w *worker) settleFaults(rt *route, chunk *connector.Chunk, first int32) error {
	source, out := w.claim.feed.Name, rt.out
	slices.SortStableFunc(w.faults, func(a, b vec.RowError) int { return cmp.Compare(a.Row, b.Row) })
	faults := slices.CompactFunc(w.faults, func(a, b vec.RowError) bool { return a.Row == b.Row })
	faults = from(faults, first)

	if len(faults) > 0 && rt.policy == Fail {
		return diag.Newf("bad record in %s at %s: %w", source, chunk.Records.Where(int(faults[0].Row)), faults[0].Err).
			Hintf("correct the record or the table's definition, or SET 'errors.policy' = 'reject' to go on without bad records")
	}
	if rt.policy == RejectSome {
		if last := rt.streak.add(chunk.Records.Len(), faults); last != nil {
			return diag.Newf("%d%% of %d records in a row in %s are bad, the last at %s: %w", 100*streakFailures/streakRecords,
				streakRecords, source, chunk.Records.Where(int(last.Row)), last.Err).
				Hintf("check the table's format and column types; if they are right, SET 'errors.policy' = 'reject' to keep such records aside and go on")
		}
	}
	if len(faults) > 0 || chunk.Ignored > 0 {
		out.count(connector.Counts{Rejected: int64(len(faults)), Ignored: int64(chunk.Ignored)})
	}
	if len(faults) == 0 {
		return nil
	}
	out.warn(source, chunk.Records.Where(int(faults[0].Row)), faults[0].Err)
	if faults = from(faults, firstNew(chunk, out.rejectsHeld[source])); len(faults) == 0 || out.Rejects == nil {
		return nil
	}
	w.rejectRows.Reset()
	for _, fault := range faults {
		appendReject(w.rejectRows, source, chunk, fault, w.Clock.Now())
	}
	if err := out.Rejects.Write(w.number, w.rejectRows); err != nil {
		return fmt.Errorf("write to %s: %w", out.RejectsName, err)
	}
	return nil
}

// from returns the faults at or past a record.
func from(faults []vec.RowError, record int32) []vec.RowError {
	for len(faults) > 0 && faults[0].Row < record {
		faults = faults[1:]
	}
	return faults
}

func appendReject(b *vec.Batch, source string, chunk *connector.Chunk, fault vec.RowError, now time.Time) {
	record := int(fault.Row)
	key, value := chunk.Records.Bytes(record)
	b.Columns[0].AppendString(source)
	b.Columns[1].AppendString(chunk.Split.Stream)
	vec.Append(b.Columns[2], chunk.Split.Partition)
	vec.Append(b.Columns[3], chunk.Records.Offset(record))
	b.Columns[4].AppendString(chunk.Records.Where(record))
	b.Columns[5].AppendString(fault.Err.Error())
	for i, data := range [][]byte{key, value} {
		if data == nil {
			b.Columns[6+i].AppendNull()
		} else {
			b.Columns[6+i].AppendBytes(data)
		}
	}
	vec.Append(b.Columns[8], now.UnixMicro())
	b.Len++
}

// warn logs a bad record, unless one was logged a moment ago.
func (o *output) warn(source, place string, reason error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	now := o.run.Clock.Now()
	if now.Sub(o.lastWarned) < warningInterval {
		return
	}
	o.lastWarned = now
	if o.Rejects == nil {
		o.run.Log.Warn("skipped a bad record", "source", source, "at", place, "reason", reason)
	} else {
		o.run.Log.Warn("rejected a bad record", "source", source, "at", place, "reason", reason, "see", o.RejectsName)
	}
}

// A streak watches for a run of records that nearly all fail.
type streak struct {
	mu      sync.Mutex
	records int64
	// failed holds the numbers of the last streakFailures bad records.
	failed []int64
}

// add takes the next records, and returns the fault that completes a streak, if any does.
func (s *streak) add(records int, faults []vec.RowError) *vec.RowError {
	s.mu.Lock()
	defer s.mu.Unlock()
	base := s.records
	s.records += int64(records)
	for i, fault := range faults {
		number := base + int64(fault.Row)
		s.failed = append(s.failed[max(0, len(s.failed)+1-streakFailures):], number)
		if len(s.failed) == streakFailures && number-s.failed[0] < streakRecords && s.records >= streakRecords {
			return &faults[i]
		}
	}
	return nil
}
