package key

import (
	"bytes"
	"math"
	"testing"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// ascending returns a NULL, and then some values.
func ascending[T vec.Fixed](t types.Type, values ...T) *vec.Vector {
	v := vec.New(t)
	v.AppendNull()
	copy(vec.Extend[T](v, len(values)), values)
	return v
}

func TestEncodingsKeepOrderAndDecode(t *testing.T) {
	texts := vec.New(types.Of(types.VarChar))
	texts.AppendNull()
	for _, text := range []string{"", "\x00", "\x00\x00", "\x00\xff", "\x01", "a", "a\x00", "ab", "é"} {
		texts.AppendString(text)
	}
	arrays := vec.New(types.ArrayOf(texts.Type))
	arrays.AppendNull()
	for _, elements := range [][]int32{{}, {0}, {1}, {1, 1}, {6}, {6, 0}, {7}} {
		arrays.Children[0].AppendRows(texts, elements)
		arrays.EndCollection()
	}
	rows := vec.New(types.RowOf(types.Field{Type: texts.Type}, types.Field{Type: arrays.Type}))
	rows.AppendNull()
	rows.Children[0].AppendRows(texts, []int32{0, 1, 1, 2})
	rows.Children[1].AppendRows(arrays, []int32{5, 0, 4, 0})
	rows.EndRows(4)

	for _, v := range []*vec.Vector{
		texts, arrays, rows,
		ascending(types.Of(types.Boolean), false, true),
		ascending[int8](types.Of(types.TinyInt), -128, -1, 0, 127),
		ascending[int16](types.Of(types.SmallInt), -300, 0, 300),
		ascending[int32](types.Of(types.Date), math.MinInt32, -1, 0, math.MaxInt32),
		ascending[int64](types.Of(types.BigInt), math.MinInt64, -1, 0, math.MaxInt64),
		ascending[float32](types.Of(types.Float), -2.5, 0, 1e-40, 3),
		ascending(types.Of(types.Double), math.Inf(-1), -1, math.Copysign(0, -1), 0, 5e-324, math.Inf(1), math.NaN()),
		ascending(types.DecimalOf(38, 0), value.MulWide(math.MinInt64, 9), value.Widen(-1), value.Widen(1), value.MulWide(math.MaxInt64, 9)),
	} {
		decoded := vec.New(v.Type)
		for row := range v.Len() {
			encoded := Append(nil, v, row, Order{})
			if rest := Decode(append(encoded, "rest"...), decoded); string(rest) != "rest" {
				t.Errorf("%s row %d leaves %q", v.Type, row, rest)
			}
			if got, want := value.AppendText(nil, decoded, row, value.UTC), value.AppendText(nil, v, row, value.UTC); !bytes.Equal(got, want) {
				t.Errorf("%s: %q came back as %q", v.Type, want, got)
			}
			reversed := Order{Descending: true, NullsLast: true}
			if row > 0 && (bytes.Compare(Append(nil, v, row-1, Order{}), encoded) >= 0 ||
				bytes.Compare(Append(nil, v, row-1, reversed), Append(nil, v, row, reversed)) <= 0) {
				t.Errorf("%s rows %d and %d are out of order", v.Type, row-1, row)
			}
		}
	}
}
