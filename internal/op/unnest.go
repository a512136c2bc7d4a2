package op

import (
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

type unnest struct {
	repeater
	left, ordinality bool
	// elements holds each output row's element, which is -1 for none.
	elements, ordinals []int32
}

// NewUnnest returns an operator that repeats each row for every element of its last column, and
// gives rows of the ROW type output. With left set, a row with no elements is kept.
func NewUnnest(output types.Type, left, ordinality bool) Operator {
	return &unnest{repeater: repeater{result: vec.NewBatch(output)}, left: left, ordinality: ordinality}
}

func (u *unnest) Push(b *vec.Batch, out Emitter) error {
	collection, most := b.Columns[len(b.Columns)-1], mostRepeats(b)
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
	last := len(b.Columns) - 1
	added := u.result.Columns[last:]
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
	u.elements, u.ordinals = u.elements[:0], u.ordinals[:0]
	return u.repeater.emit(b, out)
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
