// Package parquettest makes rows for tests and benchmarks of data files, and reads files back with
// arrow-go, which shares no Parquet code with the writer.
package parquettest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Primitives has a type for each way in which Iceberg stores a value.
var Primitives = []types.Type{
	types.Of(types.Boolean), types.Of(types.Int), types.Of(types.BigInt), types.Of(types.Float), types.Of(types.Double),
	types.DecimalOf(9, 2), types.DecimalOf(18, 0), types.DecimalOf(22, 4), types.DecimalOf(38, 10),
	types.Of(types.VarChar), types.Of(types.VarBinary), types.Sized(types.Binary, 5), types.Of(types.Date), types.Of(types.Time),
	types.Of(types.Timestamp), types.Of(types.TimestampLTZ), types.Sized(types.Timestamp, 9), types.Sized(types.TimestampLTZ, 9),
}

// RandomRow returns a ROW type that is nested at most so deep.
func RandomRow(r *rand.Rand, depth int) types.Type {
	row := types.RowOf()
	for i := range 1 + r.IntN(4) {
		row.Fields = append(row.Fields, types.Field{Name: fmt.Sprint("f", i), Type: randomType(r, depth)})
	}
	return row
}

func randomType(r *rand.Rand, depth int) types.Type {
	t := Primitives[r.IntN(len(Primitives))]
	if depth > 0 {
		switch r.IntN(5) {
		case 0:
			t = RandomRow(r, depth-1)
		case 1:
			t = types.ArrayOf(randomType(r, depth-1))
		case 2:
			t = types.MapOf(t.Required(), randomType(r, depth-1))
		}
	}
	return t.WithNotNull(r.IntN(3) == 0)
}

// RandomBatch returns rows with a selection now and then. Each vector has its own share of NULLs
// and of distinct values, and there are values beneath its NULLs.
func RandomBatch(r *rand.Rand, row types.Type, rows int) *vec.Batch {
	b := vec.NewBatch(row)
	for _, column := range b.Columns {
		fillRandom(r, column, rows)
	}
	if b.Len = rows; r.IntN(3) == 0 {
		b.Selection = []int32{}
		for i := range int32(rows) {
			if r.IntN(4) > 0 {
				b.Selection = append(b.Selection, i)
			}
		}
	}
	return b
}

func fillRandom(r *rand.Rand, v *vec.Vector, rows int) {
	switch {
	case v.Type.Kind == types.Row:
		for _, child := range v.Children {
			fillRandom(r, child, rows)
		}
		v.EndRows(rows)
	case v.Type.IsCollection():
		for i := range rows {
			v.Offsets = append(v.Offsets, v.Offsets[i]+r.Int32N(4))
		}
		for _, child := range v.Children {
			fillRandom(r, child, int(v.Offsets[rows]))
		}
		v.EndRows(rows)
	default:
		distinct := []uint64{1, 7, 300, math.MaxUint64}[r.IntN(4)]
		source, base := rand.NewPCG(0, 0), r.Uint64N(3)
		values := rand.New(source)
		for range rows {
			source.Seed(r.Uint64N(distinct), base)
			appendRandom(values, v, base == 0)
		}
	}
	if share := []float64{0, 0, 0.02, 0.5, 1}[r.IntN(5)]; !v.Type.NotNull {
		for i := range rows {
			if r.Float64() < share {
				v.SetNull(i)
			}
		}
	}
}

func appendRandom(r *rand.Rand, v *vec.Vector, narrow bool) {
	number := int64(r.Uint64()) >> r.IntN(64)
	if narrow {
		number %= 1000
	}
	float := []float64{math.NaN(), 0, math.Copysign(0, -1), math.Inf(-1), float64(number) / 7}[min(r.IntN(20), 4)]
	switch t := v.Type; {
	case t.Kind == types.Boolean:
		vec.Append(v, number&1 == 0)
	case t.Kind == types.Float:
		vec.Append(v, float32(float))
	case t.Kind == types.Double:
		vec.Append(v, float)
	case t.IsLongDecimal():
		vec.Append(v, decimal128.FromI64(number).Mul(decimal128.FromI64(r.Int64N(int64(math.Pow10(min(18, t.Precision-19)))))))
	case t.Kind == types.Decimal:
		vec.Append(v, number%int64(math.Pow10(t.Precision)))
	case t.Kind == types.Time:
		vec.Append(v, r.Int64N(86400e6))
	case t.Kind == types.Date:
		vec.Append(v, int32(number%700000))
	case t.IsLongTimestamp():
		vec.Append(v, value.JoinLong(value.SplitNanos(number)))
	case t.IsTimestamp():
		vec.Append(v, number%6e16)
	case t.Kind == types.Binary:
		v.AppendString(randomText(r, t.Precision, "\x00", "\x7f", "\x80", "\xff"))
	case t.IsBinary():
		v.AppendString(randomText(r, r.IntN(40), "\x00", "a", "\xff", "\xff"))
	case t.IsString():
		v.AppendString(randomText(r, r.IntN(24), "a", "a", "a", "/", "..", "é", "\ud7ff", "\U0010FFFF"))
	case vec.Width(t) == 1:
		vec.Append(v, int8(number))
	case vec.Width(t) == 2:
		vec.Append(v, int16(number))
	case vec.Width(t) == 4:
		vec.Append(v, int32(number))
	default:
		vec.Append(v, number)
	}
}

func randomText(r *rand.Rand, length int, alphabet ...string) string {
	var text strings.Builder
	for range length {
		text.WriteString(alphabet[r.IntN(len(alphabet))])
	}
	return text.String()
}
