package vec

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/frazil-dev/frazil/types"
)

var nested = types.RowOf(
	types.Field{Name: "n", Type: types.Of(types.SmallInt)},
	types.Field{Name: "m", Type: types.MapOf(types.Of(types.VarChar), types.ArrayOf(types.RowOf(types.Field{Type: types.Of(types.BigInt)})))},
	types.Field{Name: "s", Type: types.Of(types.VarChar)},
)

func appendRandom(random *rand.Rand, v *Vector) {
	switch {
	case random.IntN(5) == 0:
		v.AppendNull()
	case v.Type.Kind == types.SmallInt:
		Append(v, int16(random.Int32()))
	case v.Type.Kind == types.BigInt:
		Append(v, random.Int64())
	case v.Type.IsString():
		v.AppendString("abcdef"[random.IntN(7):])
	case v.Type.Kind == types.Row:
		for _, child := range v.Children {
			appendRandom(random, child)
		}
		v.EndRows(1)
	default:
		for range random.IntN(3) {
			for _, child := range v.Children {
				appendRandom(random, child)
			}
		}
		v.EndCollection()
	}
}

func spell(v *Vector, from, to int) (rows []string) {
	for row := from; row < to; row++ {
		text, first, end := "", row, row+1
		switch {
		case v.IsNull(row):
			text, end = "NULL", first
		case v.width > 0:
			text = fmt.Sprintf("%x", v.Data[row*v.width:][:v.width])
		case v.Type.IsString():
			text = string(v.Bytes(row))
		case v.Type.IsCollection():
			first, end = v.Span(row)
		}
		for _, child := range v.Children {
			text += fmt.Sprintf("%q", spell(child, first, end))
		}
		rows = append(rows, text)
	}
	return rows
}

func TestCopiesAndCutsKeepRows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	src, dst := New(nested), New(nested)
	for range 50 {
		appendRandom(random, src)
	}
	all, want := spell(src, 0, src.Len()), []string(nil)
	for step := range 300 {
		switch a, b := random.IntN(src.Len()), random.IntN(src.Len()); step % 3 {
		case 0:
			dst.AppendRange(src, min(a, b), max(a, b))
			want = append(want, all[min(a, b):max(a, b)]...)
		case 1:
			dst.AppendRows(src, []int32{int32(a), int32(b), int32(a)})
			want = append(want, all[a], all[b], all[a])
		default:
			appendRandom(random, dst.Children[1]) // a row that was begun and not ended
			want = want[:random.IntN(len(want)+1)]
			dst.Truncate(len(want))
		}
		if got := spell(dst, 0, dst.Len()); !slices.Equal(got, want) {
			t.Fatalf("step %d:\ngot  %v\nwant %v", step, got, want)
		}
	}
}
