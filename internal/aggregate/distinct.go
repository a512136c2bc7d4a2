package aggregate

import (
	"encoding/binary"

	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/internal/state"
	"github.com/frazil-dev/frazil/vec"
)

// distinct passes on a value when it first appears in a group, and when it is last retracted.
type distinct struct {
	Accumulator
	// pairs holds each group's slot with each of its values, and counts how often that is there.
	pairs  state.Index
	counts []int64
	// members lists the pairs of each group.
	members [][]int32

	pair        []byte
	slots, rows []int32
}

// Distinct returns an accumulator that gives inner each value of a group once.
func Distinct(inner Accumulator) Accumulator { return &distinct{Accumulator: inner} }

func (d *distinct) Update(slots, rows []int32, values *vec.Vector, kinds []vec.RowKind) {
	d.slots, d.rows = d.slots[:0], d.rows[:0]
	for i, slot := range slots {
		d.pair = key.Append(binary.LittleEndian.AppendUint32(d.pair[:0], uint32(slot)), values, int(rows[i]), key.Order{})
		pair, added := d.pairs.Add(d.pair)
		if added {
			members := state.At(&d.members, slot)
			*members = append(*members, pair)
		}
		count := state.At(&d.counts, pair)
		before := *count
		if *count = max(0, before+sign(kinds, rows[i])); (before == 0) != (*count == 0) {
			d.slots, d.rows = append(d.slots, slot), append(d.rows, rows[i])
		}
	}
	d.Accumulator.Update(d.slots, d.rows, values, kinds)
}

func (d *distinct) Clear(slot int32) {
	members := state.At(&d.members, slot)
	for _, pair := range *members {
		d.pairs.Delete(pair)
		d.counts[pair] = 0
	}
	*members = nil
	d.Accumulator.Clear(slot)
}
