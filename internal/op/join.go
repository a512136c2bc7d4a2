package op

import (
	"bytes"
	"slices"

	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/internal/state"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A Joining pairs the rows of two inputs whose first Keys columns are equal and not NULL, and that
// pass Condition, if there is one. Its rows are the other columns of the left, and then of the right.
type Joining struct {
	Row  types.Type
	Keys int
	// LeftColumns is how many of Row's columns come from the left.
	LeftColumns int
	Condition   *expr.Expr
	// Outer says, for the left and the right, whether a row with no partner is kept, beside NULLs.
	Outer [2]bool
	// Running emits such a row at once, and takes it back if a partner comes. Otherwise it waits for
	// the end of both inputs.
	Running bool
}

type joiner struct {
	Joining
	keys state.Index
	// stored holds, for each key and side, the rows that have been added and not taken away.
	stored  [][2][]joinRow
	nulls   [2][]byte // a row of NULLs for each side
	writer  *rowWriter
	checker *pairChecker
	ended   int // how many of the inputs have

	key, encoded []byte
	slots        []int32
}

type joinRow struct {
	encoded  []byte
	partners int
}

// NewJoin returns the operators that take the left and the right input. They share their state.
func NewJoin(joining Joining) [2]Operator {
	j := &joiner{Joining: joining, writer: newRowWriter(joining.Row)}
	j.nulls[0], j.nulls[1] = key.Nulls(joining.LeftColumns), key.Nulls(len(joining.Row.Fields)-joining.LeftColumns)
	if joining.Condition != nil {
		j.checker = &pairChecker{program: expr.Compile(joining.Condition, nil), pairs: newRowWriter(joining.Row)}
	}
	return [2]Operator{joinSide{j, 0}, joinSide{j, 1}}
}

type joinSide struct {
	*joiner
	side int
}

// write writes a row of this side beside one of the other.
func (s joinSide) write(w *rowWriter, out Emitter, kind vec.RowKind, own, other []byte) {
	if s.side == 1 {
		own, other = other, own
	}
	w.write(out, kind, own, other)
}

// Push works in runs of rows, so that the condition is evaluated for many pairs at once. A row
// changes only its own side's rows, so the pairs of a run do not depend on one another.
func (s joinSide) Push(b *vec.Batch, out Emitter) error {
	for rows := b.Rows(); len(rows) > 0; {
		s.slots = s.slots[:0]
		for pairs := 0; len(s.slots) < len(rows) && pairs < outputRows; {
			pairs += s.propose(b, rows[len(s.slots)])
		}
		var passed []bool
		if s.checker != nil {
			var err error
			if passed, err = s.checker.finish(); err != nil {
				return err
			}
		}
		for i, slot := range s.slots {
			passed = s.apply(b, rows[i], slot, passed, out)
		}
		for _, slot := range s.slots {
			if slot >= 0 && s.keys.Live(slot) && len(s.stored[slot][0])+len(s.stored[slot][1]) == 0 {
				s.keys.Delete(slot)
			}
		}
		rows = rows[len(s.slots):]
	}
	return s.writer.flush(out)
}

// propose finds a row's slot, which is -1 for a NULL key, and returns how many partners it may have.
func (s joinSide) propose(b *vec.Batch, row int32) int {
	if slices.ContainsFunc(b.Columns[:s.Keys], func(v *vec.Vector) bool { return v.IsNull(int(row)) }) {
		s.slots = append(s.slots, -1)
		return 0
	}
	s.key = key.AppendRow(s.key[:0], b.Columns[:s.Keys], int(row))
	slot, _ := s.keys.Add(s.key)
	s.slots = append(s.slots, slot)
	others := state.At(&s.stored, slot)[1-s.side]
	if s.checker != nil && len(others) > 0 {
		s.encoded = key.AppendRow(s.encoded[:0], b.Columns[s.Keys:], int(row))
		for _, other := range others {
			s.write(s.checker.pairs, s.checker, vec.Insert, s.encoded, other.encoded)
		}
	}
	return len(others)
}

// apply makes the changes for one row. passed says which of its pairs, and of later rows', pass
// the condition; apply returns the rest of it.
func (s joinSide) apply(b *vec.Batch, row, slot int32, passed []bool, out Emitter) []bool {
	s.encoded = key.AppendRow(s.encoded[:0], b.Columns[s.Keys:], int(row))
	kind, own, partners := b.Kind(row), s.encoded, 0
	if slot >= 0 {
		mine, others := &s.stored[slot][s.side], s.stored[slot][1-s.side]
		var passes []bool
		if s.checker != nil {
			passes, passed = passed[:len(others)], passed[len(others):]
		}
		if kind.Retracts() {
			at := slices.IndexFunc(*mine, func(r joinRow) bool { return bytes.Equal(r.encoded, own) })
			if at < 0 {
				return passed
			}
			*mine = slices.Delete(*mine, at, at+1)
		}
		for i := range others {
			if passes == nil || passes[i] {
				s.pair(kind, own, &others[i], out)
				partners++
			}
		}
		if !kind.Retracts() {
			*mine = append(*mine, joinRow{bytes.Clone(own), partners})
		}
	}
	if partners == 0 && s.Outer[s.side] && (s.Running || slot < 0) {
		s.write(s.writer, out, kind, own, s.nulls[1-s.side])
	}
	return passed
}

// pair adds or retracts a pair, and the other row beside NULLs if this is its only partner.
func (s joinSide) pair(kind vec.RowKind, own []byte, other *joinRow, out Emitter) {
	keptAlone := s.Running && s.Outer[1-s.side]
	if !kind.Retracts() {
		if other.partners++; other.partners == 1 && keptAlone {
			s.write(s.writer, out, vec.Delete, s.nulls[s.side], other.encoded)
		}
	}
	s.write(s.writer, out, kind, own, other.encoded)
	if kind.Retracts() {
		if other.partners--; other.partners == 0 && keptAlone {
			s.write(s.writer, out, vec.Insert, s.nulls[s.side], other.encoded)
		}
	}
}

// Flush emits the rows that have waited in vain for a partner.
func (j *joiner) Flush(end bool, out Emitter) error {
	if !end || j.Running {
		return nil
	}
	if j.ended++; j.ended < len(j.Outer) {
		return nil
	}
	for _, sides := range j.stored {
		for side, rows := range sides {
			for _, row := range rows {
				if row.partners == 0 && j.Outer[side] {
					joinSide{j, side}.write(j.writer, out, vec.Insert, row.encoded, j.nulls[1-side])
				}
			}
		}
	}
	return j.writer.flush(out)
}

// A pairChecker is the Emitter of the pairs on which a join's condition is evaluated.
type pairChecker struct {
	Emitter
	program *expr.Program
	pairs   *rowWriter
	passed  []bool
}

func (c *pairChecker) Emit(b *vec.Batch) error {
	result, faults := c.program.Run(b)
	if len(faults) > 0 {
		return faults[0].Err
	}
	first := len(c.passed)
	c.passed = append(c.passed, make([]bool, b.Len)...)
	for _, row := range result.Rows() {
		c.passed[first+int(row)] = true
	}
	return nil
}

// finish says which of the pairs since the last call pass. That is valid until the next pair.
func (c *pairChecker) finish() ([]bool, error) {
	err := c.pairs.flush(c)
	passed := c.passed
	c.passed = c.passed[:0]
	return passed, err
}
