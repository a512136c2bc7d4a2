package op

import "github.com/frazil-dev/frazil/vec"

// mostRepeatedBytes keeps a batch of repeated rows inside a vector's 32-bit offsets.
const mostRepeatedBytes = 1 << 29

// A repeater makes a batch of input rows, each perhaps several times, without their last column.
// Its owner fills the result's columns after those.
type repeater struct {
	result *vec.Batch
	rows   []int32
}

// mostRepeats returns how many rows of b one result may hold. No row is wider than its whole
// batch, and few batches are large enough for that to matter.
func mostRepeats(b *vec.Batch) int { return min(outputRows, max(1, mostRepeatedBytes/(1+b.Size()))) }

func (r *repeater) emit(b *vec.Batch, out Emitter) error {
	result := r.result
	result.Len = len(r.rows)
	for i, column := range b.Columns[:len(b.Columns)-1] {
		result.Columns[i].AppendRows(column, r.rows)
	}
	for _, row := range r.rows {
		result.Origins = append(result.Origins, b.Origin(row))
		if len(b.Kinds) > 0 {
			result.Kinds = append(result.Kinds, b.Kinds[row])
		}
	}
	defer result.Reset()
	r.rows = r.rows[:0]
	return out.Emit(result)
}
