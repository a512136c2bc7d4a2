package op

import (
	"bytes"
	"maps"
	"math"
	"slices"

	"github.com/frazil-dev/frazil/internal/aggregate"
	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/internal/state"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// An Aggregation groups rows by their first Keys columns. Its rows are those, and then a column
// for each call.
type Aggregation struct {
	Row   types.Type
	Keys  int
	Calls []AggregateCall
	// Retractions is set if the input may take rows away.
	Retractions bool
	// Running emits the net change of each group after each step, and not only the groups at the end.
	Running bool
	// EmptyGivesRow gives a row even for no input, as batch mode does. It needs Keys to be 0.
	EmptyGivesRow bool
	// ClosesAt, if set, makes each group a window, whose end is in the key column WindowEnd. It
	// gives the watermark at which the window is emitted, once, and after which its rows are late.
	ClosesAt  func(end int64) int64
	WindowEnd int
}

// An AggregateCall is a call with the input columns that it reads. Either is -1 if there is none.
type AggregateCall struct {
	aggregate.Call
	Values, Filter      int
	Distinct, SkipNulls bool
}

type aggregator struct {
	Aggregation
	index        state.Index
	groups       []group
	accumulators []aggregate.Accumulator
	// changed lists the groups that this step has touched, if Running.
	changed []int32
	// windows lists the groups by the watermark that closes them, and nextClose is the lowest.
	windows              map[int64][]int32
	watermark, nextClose int64

	writer                           *rowWriter
	results                          *vec.Batch
	key, encoded                     []byte
	slots, rows, someSlots, someRows []int32
}

type group struct {
	rows    int64
	changed bool
	// emitted holds the results that were last emitted, encoded, or is nil.
	emitted []byte
}

// NewAggregate returns the operator for an aggregation.
func NewAggregate(a Aggregation) Operator {
	g := &aggregator{Aggregation: a, windows: map[int64][]int32{}, watermark: NoWatermark, nextClose: math.MaxInt64,
		writer: newRowWriter(a.Row), results: vec.NewBatch(types.RowOf(a.Row.Fields[a.Keys:]...))}
	for _, call := range a.Calls {
		accumulator := aggregate.Functions[call.Name].New(call.Call, a.Retractions)
		if call.Distinct {
			accumulator = aggregate.Distinct(accumulator)
		}
		g.accumulators = append(g.accumulators, accumulator)
	}
	return g
}

func (a *aggregator) Push(b *vec.Batch, out Emitter) error {
	a.slots, a.rows = a.slots[:0], a.rows[:0]
	late, slot := 0, int32(-1)
	for _, row := range b.Rows() {
		var closes int64
		if a.ClosesAt != nil {
			closes = a.ClosesAt(vec.Values[int64](b.Columns[a.WindowEnd])[row])
			if closes <= a.watermark || len(b.Watermarks) > 0 && closes <= b.Watermarks[row] {
				late++
				continue
			}
		}
		if a.Keys > 0 || slot < 0 {
			a.key = key.AppendRow(a.key[:0], b.Columns[:a.Keys], int(row))
			var added bool
			if slot, added = a.index.Add(a.key); added && a.ClosesAt != nil {
				a.windows[closes], a.nextClose = append(a.windows[closes], slot), min(a.nextClose, closes)
			}
		}
		g := state.At(&a.groups, slot)
		if a.Running && !g.changed {
			g.changed, a.changed = true, append(a.changed, slot)
		}
		switch {
		case !b.Kind(row).Retracts():
			g.rows++
		case g.rows == 0:
			continue // As in Flink, a row that was never added cannot be taken away.
		default:
			g.rows--
		}
		a.slots, a.rows = append(a.slots, slot), append(a.rows, row)
	}
	for i, call := range a.Calls {
		a.update(a.accumulators[i], call, b)
	}
	if late > 0 {
		out.Late(late)
	}
	return nil
}

// update gives an accumulator the rows that its call sees.
func (a *aggregator) update(accumulator aggregate.Accumulator, call AggregateCall, b *vec.Batch) {
	var values *vec.Vector
	if call.Values >= 0 {
		values = b.Columns[call.Values]
	}
	skipNulls := values != nil && call.SkipNulls && len(values.Nulls) > 0
	if !skipNulls && call.Filter < 0 {
		accumulator.Update(a.slots, a.rows, values, b.Kinds)
		return
	}
	a.someSlots, a.someRows = a.someSlots[:0], a.someRows[:0]
	for i, row := range a.rows {
		if (!skipNulls || !values.IsNull(int(row))) && (call.Filter < 0 || isTrue(b.Columns[call.Filter], row)) {
			a.someSlots, a.someRows = append(a.someSlots, a.slots[i]), append(a.someRows, row)
		}
	}
	accumulator.Update(a.someSlots, a.someRows, values, b.Kinds)
}

func isTrue(v *vec.Vector, row int32) bool { return !v.IsNull(int(row)) && vec.Values[bool](v)[row] }

func (a *aggregator) Advance(watermark int64, out Emitter) error {
	if a.watermark = max(a.watermark, watermark); a.watermark < a.nextClose {
		return nil
	}
	var closed []int32
	a.nextClose = math.MaxInt64
	for _, closes := range slices.Sorted(maps.Keys(a.windows)) {
		if closes > a.watermark {
			a.nextClose = closes
			break
		}
		closed = append(closed, a.windows[closes]...)
		delete(a.windows, closes)
	}
	return a.emit(closed, out)
}

func (a *aggregator) Flush(end bool, out Emitter) error {
	switch {
	case a.ClosesAt != nil && end:
		return a.Advance(math.MaxInt64, out)
	case end && a.EmptyGivesRow:
		slot, _ := a.index.Add(nil)
		state.At(&a.groups, slot).rows = 1
		return a.emit([]int32{slot}, out)
	case a.Running:
		changed := a.changed
		a.changed = a.changed[:0]
		return a.emit(changed, out)
	case end:
		return a.emit(vec.FirstRows(a.index.Slots()), out)
	}
	return nil
}

// emit writes what has changed in some groups, and forgets those that cannot change again.
func (a *aggregator) emit(slots []int32, out Emitter) error {
	for _, slot := range slots {
		g, groupKey := &a.groups[slot], a.index.Key(slot)
		if g.changed = false; g.rows == 0 {
			if g.emitted != nil {
				a.writer.write(out, vec.Delete, groupKey, g.emitted)
			}
			a.forget(slot)
			continue
		}
		a.results.Reset()
		for i, accumulator := range a.accumulators {
			if err := accumulator.Result(slot, a.results.Columns[i]); err != nil {
				return err
			}
		}
		a.encoded = key.AppendRow(a.encoded[:0], a.results.Columns, 0)
		if g.emitted == nil {
			a.writer.write(out, vec.Insert, groupKey, a.encoded)
		} else if !bytes.Equal(g.emitted, a.encoded) {
			a.writer.write(out, vec.UpdateBefore, groupKey, g.emitted)
			a.writer.write(out, vec.UpdateAfter, groupKey, a.encoded)
		}
		if a.Running {
			g.emitted = remember(g.emitted, a.encoded)
		} else {
			a.forget(slot)
		}
	}
	return a.writer.flush(out)
}

// remember copies encoded into a buffer. The result is not nil, even for a row of no columns.
func remember(buffer, encoded []byte) []byte {
	if buffer == nil {
		buffer = make([]byte, 0, len(encoded))
	}
	return append(buffer[:0], encoded...)
}

func (a *aggregator) forget(slot int32) {
	a.index.Delete(slot)
	a.groups[slot] = group{}
	for _, accumulator := range a.accumulators {
		accumulator.Clear(slot)
	}
}
