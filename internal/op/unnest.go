package op

import (
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// mostRepeatedBytes keeps a batch of repeated rows inside a vector's 32-bit offsets.
const mostRepeatedBytes = 1 << 29

type unnest struct {
	left, ordinality bool
	result           *vec.Batch
	// rows and elements pair each output row's input row with its element, which is -1 for none.
	rows, elements, ordinals []int32
}

// NewUnnest returns an operator that repeats each row for every element of its last column, and
// gives rows of the ROW type output. With left set, a row with no elements is kept.
func NewUnnest(output types.Type, left, ordinality bool) Operator {
	return &unnest{left: left, ordinality: ordinality, result: vec.NewBatch(output)}
}

func (u *unnest) Push(b *vec.Batch, out Emitter) error {
	last := len(b.Columns) - 1
	collection := b.Columns[last]
	widest := 1
	for _, column := range b.Columns[:last] {
		if vec.Width(column.Type) == 0 {
			widest += column.Size()
		}
	}
	// No row is wider than its whole batch, and few batches are large enough for that to matter.
	most := min(outputRows, max(1, mostRepeatedBytes/widest))
	add := func(row int32, element int, ordinal int32) error {
		u.rows, u.elements, u.ordinals = append(u.rows, row), append(u.elements, int32(element)), append(u.ordinals, ordinal)
		if len(u.rows) < most {
			return nil
		}
		return u.emit(b, out)
	}

	for _, row := range b.Rows() {
		ordinal := int32(0)
		for element, end := collection.Span(int(row)); element < end && !collection.IsNull(int(row)); element++ {
			for range occurrences(collection, element) {
				ordinal++
				if err := add(row, element, ordinal); err != nil {
					return err
				}
			}
		}
		if ordinal == 0 && u.left {
			if err := add(row, -1, 0); err != nil {
				return err
			}
		}
	}
	return u.emit(b, out)
}

func occurrences(collection *vec.Vector, element int) int32 {
	if collection.Type.Kind == types.Multiset {
		return vec.Values[int32](collection.Children[1])[element]
	}
	return 1
}

func (u *unnest) emit(b *vec.Batch, out Emitter) error {
	last, result := len(b.Columns)-1, u.result
	result.Reset()
	result.Len = len(u.rows)
	for i, column := range b.Columns[:last] {
		result.Columns[i].AppendRows(column, u.rows)
	}
	added := result.Columns[last:]
	if u.ordinality {
		numbers := added[len(added)-1]
		added = added[:len(added)-1]
		for i, ordinal := range u.ordinals {
			if vec.Append(numbers, ordinal); ordinal == 0 {
				numbers.SetNull(i)
			}
		}
	}
	for i, column := range added {
		appendElements(column, b.Columns[last].Children[i], u.elements)
	}
	for _, row := range u.rows {
		result.Origins = append(result.Origins, b.Origin(row))
		if len(b.Kinds) > 0 {
			result.Kinds = append(result.Kinds, b.Kinds[row])
		}
	}
	u.rows, u.elements, u.ordinals = u.rows[:0], u.elements[:0], u.ordinals[:0]
	return out.Emit(result)
}

// appendElements gathers rows of src, with a NULL for each -1.
func appendElements(dst, src *vec.Vector, elements []int32) {
	start := 0
	for i, element := range elements {
		if element < 0 {
			dst.AppendRows(src, elements[start:i])
			dst.AppendNull()
			start = i + 1
		}
	}
	dst.AppendRows(src, elements[start:])
}
