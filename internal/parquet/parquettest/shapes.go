package parquettest

import (
	"fmt"
	"math/rand/v2"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A Shape is a kind of realistic row, for benchmarks.
type Shape struct {
	Name string
	Row  types.Type
	add  func(r *rand.Rand, columns []*vec.Vector, row int64)
}

// Batches returns the same rows each time, 2,048 to a batch.
func (s Shape) Batches(rows int) []*vec.Batch {
	r := rand.New(rand.NewPCG(1, 2))
	var batches []*vec.Batch
	for row := range rows {
		if row%2048 == 0 {
			batches = append(batches, vec.NewBatch(s.Row))
		}
		b := batches[len(batches)-1]
		s.add(r, b.Columns, int64(row))
		b.Len++
	}
	return batches
}

func field(name string, kind types.Kind) types.Field {
	return types.Field{Name: name, Type: types.Of(kind)}
}

func addNarrow(r *rand.Rand, c []*vec.Vector, row int64) {
	vec.Append(c[0], row)
	vec.Append(c[1], (1700000000000+row*10+r.Int64N(2000))*1000)
	c[2].AppendString([]string{"view", "view", "view", "click", "add_to_cart", "purchase"}[r.IntN(6)])
}

// Narrow has three columns.
var Narrow = Shape{"narrow", types.RowOf(field("id", types.BigInt), field("ts", types.Timestamp), field("kind", types.VarChar)), addNarrow}

// Events has nine mixed columns, of which day takes 1,000 values in no order.
var Events = Shape{"events", types.RowOf(append(Narrow.Row.Fields[:3:3],
	field("user_id", types.BigInt), field("country", types.VarChar), field("amount", types.Double),
	field("session", types.VarChar), field("url", types.VarChar), field("day", types.Date))...), addEvent}

func addEvent(r *rand.Rand, c []*vec.Vector, row int64) {
	addNarrow(r, c, row)
	vec.Append(c[3], r.Int64N(1e6))
	c[4].AppendString(fmt.Sprintf("%c%c", 'A'+r.IntN(8), 'A'+r.IntN(5)))
	vec.Append(c[5], float64(r.IntN(50000))/100)
	c[6].AppendString(fmt.Sprintf("%016x", r.Uint64()))
	c[7].AppendString(fmt.Sprintf("https://shop.example.com/products/%d?ref=%d", r.IntN(5000), r.IntN(4)))
	vec.Append(c[8], 19000+r.Int32N(1000))
}

// Nested adds a struct, a list of structs and a map to Narrow.
var Nested = Shape{"nested", types.RowOf(append(Narrow.Row.Fields[:3:3],
	types.Field{Name: "user", Type: types.RowOf(field("id", types.BigInt), field("name", types.VarChar))},
	types.Field{Name: "items", Type: types.ArrayOf(types.RowOf(field("sku", types.VarChar), field("count", types.Int)))},
	types.Field{Name: "tags", Type: types.MapOf(types.Of(types.VarChar).Required(), types.Of(types.VarChar))})...),
	func(r *rand.Rand, c []*vec.Vector, row int64) {
		addNarrow(r, c, row)
		if user := r.Int64N(1e6); user%10 == 0 {
			c[3].AppendNull()
		} else {
			vec.Append(c[3].Children[0], user)
			c[3].Children[1].AppendString(fmt.Sprint("user_", user))
			c[3].EndRows(1)
		}
		for range r.IntN(4) {
			item := c[4].Children[0]
			item.Children[0].AppendString(fmt.Sprint("SKU-", r.IntN(5000)))
			vec.Append(item.Children[1], 1+r.Int32N(9))
			item.EndRows(1)
		}
		c[4].EndCollection()
		for _, key := range []string{"source", "campaign"}[:r.IntN(3)] {
			c[5].Children[0].AppendString(key)
			c[5].Children[1].AppendString(fmt.Sprint("value", r.IntN(20)))
		}
		c[5].EndCollection()
	}}

// Sparse has 100 columns, in which nine values of ten are NULL.
var Sparse = Shape{"sparse", sparseRow(), func(r *rand.Rand, columns []*vec.Vector, _ int64) {
	for _, c := range columns {
		switch {
		case r.IntN(10) > 0:
			c.AppendNull()
		case c.Type.Kind == types.BigInt:
			vec.Append(c, r.Int64N(1e6))
		case c.Type.Kind == types.Double:
			vec.Append(c, float64(r.IntN(1e5))/100)
		default:
			c.AppendString(fmt.Sprint("value", r.IntN(1000)))
		}
	}
}}

func sparseRow() types.Type {
	row := types.RowOf()
	for i := range 100 {
		row.Fields = append(row.Fields, field(fmt.Sprint("c", i), []types.Kind{types.BigInt, types.Double, types.VarChar}[i%3]))
	}
	return row
}
