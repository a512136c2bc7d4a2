package op

import (
	"fmt"

	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/vec"
)

// NoWatermark is lower than every watermark.
const NoWatermark = -1 << 63

// An EventTimer derives a watermark from rows. One goroutine uses it.
type EventTimer struct {
	program *expr.Program
	errNull error
	good    vec.Batch
	marks   *vec.Vector // the watermark that each row of good gives
	before  []int64
	kept    []int32
	faults  []vec.RowError
}

// NewEventTimer returns a timer for an event-time column and its WATERMARK expression.
func NewEventTimer(column string, rowtime, watermark *expr.Expr) *EventTimer {
	return &EventTimer{
		program: expr.Compile(nil, []*expr.Expr{rowtime, watermark}),
		errNull: fmt.Errorf("the event time (rowtime) column %s is NULL", column),
	}
}

// Observe returns the highest watermark that b's selected rows give, in milliseconds since 1970,
// or NoWatermark. It also returns the rows that have no event time, and b without them.
func (t *EventTimer) Observe(b *vec.Batch) (watermark int64, good *vec.Batch, faults []vec.RowError) {
	times, faults := t.program.Run(b)
	rowtimes, watermarks := times.Columns[0], times.Columns[1]
	t.marks, t.good, t.faults = watermarks, *b, append(t.faults[:0], faults...)
	t.good.Selection = times.Selection
	if len(rowtimes.Nulls) > 0 {
		t.good.Selection = keep(&t.kept, times.Rows(), func(row int32) bool {
			if rowtimes.IsNull(int(row)) {
				t.faults = append(t.faults, vec.RowError{Row: row, Err: t.errNull})
			}
			return !rowtimes.IsNull(int(row))
		})
	}

	watermark = NoWatermark
	for _, row := range t.good.Rows() {
		watermark = max(watermark, t.markOf(row))
	}
	return watermark, &t.good, t.faults
}

func (t *EventTimer) markOf(row int32) int64 {
	if t.marks.IsNull(int(row)) {
		return NoWatermark
	}
	return value.MillisAt(t.marks, int(row))
}

// Before returns, for each record behind the batch last observed, the highest watermark that the
// records before it gave.
func (t *EventTimer) Before(records int) []int64 {
	t.before = t.before[:0]
	highest := int64(NoWatermark)
	for _, row := range t.good.Rows() {
		for len(t.before) <= int(t.good.Origin(row)) {
			t.before = append(t.before, highest)
		}
		highest = max(highest, t.markOf(row))
	}
	for len(t.before) < records {
		t.before = append(t.before, highest)
	}
	return t.before
}

// keep returns, in buffer, the selection of the rows that pass a test. It is never nil.
func keep(buffer *[]int32, rows []int32, passes func(row int32) bool) []int32 {
	if *buffer == nil {
		*buffer = []int32{}
	}
	*buffer = (*buffer)[:0]
	for _, row := range rows {
		if passes(row) {
			*buffer = append(*buffer, row)
		}
	}
	return *buffer
}
