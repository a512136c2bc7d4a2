package vec

import (
	"slices"

	"github.com/frazil-dev/frazil/types"
)

// AppendRange adds rows from up to to of src, which must be held in the same way as v.
func (v *Vector) AppendRange(src *Vector, from, to int) {
	if from < len(src.Nulls) {
		v.Nulls = append(extend(v.Nulls, v.n-len(v.Nulls)), src.Nulls[from:min(to, len(src.Nulls))]...)
	}
	switch {
	case v.width > 0:
		v.Data = append(v.Data, src.Data[from*v.width:to*v.width]...)
	case v.Offsets != nil:
		start, end := src.Offsets[from], src.Offsets[to]
		shift := v.Offsets[v.n] - start
		v.Offsets = append(v.Offsets, src.Offsets[from+1:to+1]...)
		added := v.Offsets[v.n+1:]
		for i := range added {
			added[i] += shift
		}
		if v.Children == nil {
			v.Data = append(v.Data, src.Data[start:end]...)
		}
		for i, child := range v.Children {
			child.AppendRange(src.Children[i], int(start), int(end))
		}
	default:
		for i, child := range v.Children {
			child.AppendRange(src.Children[i], from, to)
		}
	}
	v.n += to - from
}

// AppendRows adds the given rows of src, in that order. src must be held in the same way as v.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	if v.Type.IsCollection() {
		for _, row := range rows {
			v.AppendRange(src, int(row), int(row)+1)
		}
		return
	}
	if len(src.Nulls) > 0 {
		v.Nulls = extend(v.Nulls, v.n+len(rows)-len(v.Nulls))
		nulls := v.Nulls[v.n:]
		for i, row := range rows {
			nulls[i] = src.IsNull(int(row))
		}
	}
	switch {
	case v.width == 1:
		gather[int8](v, src, rows)
	case v.width == 2:
		gather[int16](v, src, rows)
	case v.width == 4:
		gather[int32](v, src, rows)
	case v.width == 8:
		gather[int64](v, src, rows)
	case v.width == 16:
		gather[Int128](v, src, rows)
	case v.Type.Kind == types.Row:
		for i, child := range v.Children {
			child.AppendRows(src.Children[i], rows)
		}
		v.EndRows(len(rows))
	default:
		data, offsets := v.Data, slices.Grow(v.Offsets, len(rows))
		for _, row := range rows {
			data = append(data, src.Data[src.Offsets[row]:src.Offsets[row+1]]...)
			offsets = append(offsets, int32(len(data)))
		}
		v.Data, v.Offsets = data, offsets
		v.n += len(rows)
	}
}

func gather[T Fixed](dst, src *Vector, rows []int32) {
	from, to := Values[T](src), Extend[T](dst, len(rows))
	for i, row := range rows {
		to[i] = from[row]
	}
}
