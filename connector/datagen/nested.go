package datagen

import (
	"cmp"
	"slices"

	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func (f field) row() (g generator) {
	parts := map[string]generator{}
	for _, part := range f.typ.Fields {
		parts[part.Name] = f.part(part.Name, part.Type).random()
		g.bytes += parts[part.Name].bytes
	}
	g.fill = func(dst *vec.Vector, r run) {
		for i, part := range dst.Type.Fields {
			parts[part.Name].fill(dst.Children[i], r)
		}
		dst.EndRows(r.n)
	}
	return g
}

func (f field) length() int { return int(f.integer("length", 3, 0, maxRowBytes)) }

// elements returns the run of the elements of r, when each value has length of them.
func elements(r run, length int) run {
	r.first, r.n = r.first*uint64(length), r.n*length
	return r
}

func (f field) array() generator {
	length, element := f.length(), f.part("element", f.typ.Element()).random()
	return generator{bytes: 4 + float64(length)*max(element.bytes, 1), fill: func(dst *vec.Vector, r run) {
		element.fill(dst.Children[0], elements(r, length))
		for i := range r.n {
			dst.EndCollection()
			dst.Offsets[i+1] = int32((i + 1) * length)
		}
	}}
}

// mapping makes a MAP or MULTISET. A key that comes up twice is kept once.
func (f field) mapping() generator {
	var keys, values generator
	if f.typ.Kind == types.Map {
		keys, values = f.part("key", f.typ.Element()).random(), f.part("value", f.typ.Value()).random()
	} else {
		keys, values = f.part("element", f.typ.Element()).random(), between[int32](f.part("count", f.typ.Value()), 1, 10)
	}
	if !fn.Orderable(f.typ.Element()) {
		f.options.Fail("kind", "cannot be 'random' for %s, whose keys hold maps", f.typ.Nullable())
	}
	length, compare := f.length(), fn.Comparer(f.typ.Element())
	return generator{bytes: 4 + float64(length)*(keys.bytes+values.bytes+1), fill: func(dst *vec.Vector, r run) {
		allKeys, allValues := vec.New(f.typ.Element()), vec.New(dst.Type.Value())
		keys.fill(allKeys, elements(r, length))
		values.fill(allValues, elements(r, length))
		order := func(a, b int32) int { return compare(allKeys, int(a), allKeys, int(b)) }
		entries := slices.Clone(vec.FirstRows(r.n * length))
		for i := range r.n {
			kept := entries[i*length:][:length]
			slices.SortFunc(kept, func(a, b int32) int { return cmp.Or(order(a, b), int(a-b)) })
			kept = slices.CompactFunc(kept, func(a, b int32) bool { return order(a, b) == 0 })
			dst.Children[0].AppendRows(allKeys, kept)
			dst.Children[1].AppendRows(allValues, kept)
			dst.EndCollection()
		}
	}}
}
