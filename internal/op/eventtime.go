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
	t.good, t.faults = *b, append(t.faults[:0], faults...)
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
	ticks := vec.Values[int64](watermarks)
	for _, row := range t.good.Rows() {
		if !watermarks.IsNull(int(row)) {
			watermark = max(watermark, ticks[row])
		}
	}
	if watermark != NoWatermark {
		watermark = value.FloorDiv(watermark, watermarks.Type.TicksPerSecond()/1000)
	}
	return watermark, &t.good, t.faults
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
