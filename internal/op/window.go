package op

import (
	"errors"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var errNoWindow = errors.New("the time column of a window is NULL")

// Windows says which windows of event time a row is in. Lengths are in milliseconds.
type Windows struct {
	// Size is the length of a window, and Slide the distance between the ends of two.
	Size, Slide, Offset int64
	// Cumulative windows share their start, and grow by Slide up to Size.
	Cumulative bool
	// Zone is the wall clock on which instants are cut into windows. It is nil for a TIMESTAMP.
	Zone *value.TimeZone
}

const microsPerMilli = 1000

// ClosesAt returns the last millisecond of event time in a window, given its window_end.
func (w Windows) ClosesAt(end int64) int64 {
	return shift(end/microsPerMilli, w.Zone, (*value.TimeZone).Instant) - 1
}

func shift(millis int64, zone *value.TimeZone, convert func(*value.TimeZone, int64) int64) int64 {
	if zone == nil {
		return millis
	}
	return convert(zone, value.FloorDiv(millis, 1000))*1000 + value.FloorMod(millis, 1000)
}

type windower struct {
	Windows
	repeater
}

// NewWindow returns an operator that repeats each row for every window that its last column is in,
// and puts window_start, window_end and window_time in that column's place.
func NewWindow(output types.Type, windows Windows) Operator {
	return &windower{windows, repeater{result: vec.NewBatch(output)}}
}

func (w *windower) Push(b *vec.Batch, out Emitter) error {
	last := len(b.Columns) - 1
	times, added, most := b.Columns[last], w.result.Columns[last:], mostRepeats(b)
	for _, row := range b.Rows() {
		if times.IsNull(int(row)) {
			if err := out.Fail(b, []vec.RowError{{Row: row, Err: errNoWindow}}); err != nil {
				return err
			}
			continue
		}
		at := shift(value.MillisAt(times, int(row)), w.Zone, (*value.TimeZone).Wall)
		period := w.Slide
		if w.Cumulative {
			period = w.Size
		}
		for latest := at - value.FloorMod(at-w.Offset, period); latest+w.Size > at; latest -= w.Slide {
			start, end := latest, latest+w.Size
			if w.Cumulative {
				start = at - value.FloorMod(at-w.Offset, period)
			}
			vec.Append(added[0], start*microsPerMilli)
			vec.Append(added[1], end*microsPerMilli)
			vec.Append(added[2], w.ClosesAt(end*microsPerMilli)*microsPerMilli)
			if w.rows = append(w.rows, row); len(w.rows) >= most {
				if err := w.emit(b, out); err != nil {
					return err
				}
			}
		}
	}
	return w.emit(b, out)
}
