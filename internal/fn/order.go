package fn

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A Compare orders row i of a against row j of b, giving -1, 0 or 1.
type Compare func(a *vec.Vector, i int, b *vec.Vector, j int) int

// Orderable reports whether values of t have an order. Maps and multisets have only equality.
func Orderable(t types.Type) bool {
	return t.Kind != types.Map && t.Kind != types.Multiset &&
		!slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !Orderable(f.Type) })
}

// Comparer returns the order of values of type t. NULL equals NULL and comes first; NaN equals NaN
// and comes last. For a type that is not Orderable, the result only tells equal from unequal.
func Comparer(t types.Type) Compare {
	compare := valueComparer(t)
	return func(a *vec.Vector, i int, b *vec.Vector, j int) int {
		switch aNull, bNull := a.IsNull(i), b.IsNull(j); {
		case aNull && bNull:
			return 0
		case aNull:
			return -1
		case bNull:
			return 1
		}
		return compare(a, i, b, j)
	}
}

func valueComparer(t types.Type) Compare {
	fields := make([]Compare, len(t.Fields))
	for i, field := range t.Fields {
		fields[i] = Comparer(field.Type)
	}
	switch t.Kind {
	case types.Row:
		return func(a *vec.Vector, i int, b *vec.Vector, j int) int {
			for k, compare := range fields {
				if order := compare(a.Children[k], i, b.Children[k], j); order != 0 {
					return order
				}
			}
			return 0
		}
	case types.Array:
		return arrayComparer(fields[0])
	case types.Map, types.Multiset:
		return mapComparer(fields[0], fields[1])
	case types.Float:
		return compareFloats[float32]
	case types.Double:
		return compareFloats[float64]
	default:
	}
	switch vec.Width(t) {
	case 0:
		return func(a *vec.Vector, i int, b *vec.Vector, j int) int { return bytes.Compare(a.Bytes(i), b.Bytes(j)) }
	case 1:
		return compareIntegers[int8]
	case 2:
		return compareIntegers[int16]
	case 4:
		return compareIntegers[int32]
	case 8:
		return compareIntegers[int64]
	}
	return func(a *vec.Vector, i int, b *vec.Vector, j int) int {
		return vec.Values[vec.Int128](a)[i].Cmp(vec.Values[vec.Int128](b)[j])
	}
}

func compareIntegers[T integer](a *vec.Vector, i int, b *vec.Vector, j int) int {
	return cmp.Compare(vec.Values[T](a)[i], vec.Values[T](b)[j])
}

// compareFloats negates both sides and swaps them, since package cmp puts NaN first.
func compareFloats[T floating](a *vec.Vector, i int, b *vec.Vector, j int) int {
	return cmp.Compare(-vec.Values[T](b)[j], -vec.Values[T](a)[i])
}

func arrayComparer(element Compare) Compare {
	return func(a *vec.Vector, i int, b *vec.Vector, j int) int {
		i, aEnd := a.Span(i)
		j, bEnd := b.Span(j)
		for ; i < aEnd && j < bEnd; i, j = i+1, j+1 {
			if order := element(a.Children[0], i, b.Children[0], j); order != 0 {
				return order
			}
		}
		return cmp.Compare(aEnd-i, bEnd-j)
	}
}

func mapComparer(key, val Compare) Compare {
	return func(a *vec.Vector, i int, b *vec.Vector, j int) int {
		aStart, aEnd := a.Span(i)
		bStart, bEnd := b.Span(j)
		if aEnd-aStart != bEnd-bStart {
			return 1
		}
		for entry := aStart; entry < aEnd; entry++ {
			match := bStart + entry - aStart // equal maps mostly have one order
			if key(a.Children[0], entry, b.Children[0], match) != 0 {
				match = findLast(key, b.Children[0], bStart, bEnd, a.Children[0], entry)
			}
			if match < 0 || val(a.Children[1], entry, b.Children[1], match) != 0 {
				return 1
			}
		}
		return 0
	}
}

// findLast returns the last row of v in [from, to) that equals a row of wanted, or -1.
func findLast(compare Compare, v *vec.Vector, from, to int, wanted *vec.Vector, row int) int {
	for i := to - 1; i >= from; i-- {
		if compare(v, i, wanted, row) == 0 {
			return i
		}
	}
	return -1
}
