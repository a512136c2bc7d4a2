package datafile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"
	"github.com/twmb/murmur3"

	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A transformer computes one partition field, as a code for each row: the result itself if that is
// a number, or else its place among the distinct results so far.
type transformer struct {
	iceberg.PartitionField
	result iceberg.Type
	path   []int // to the source, through ROWs
	// apply fills codes for the given rows. It is nil for void.
	apply func(codes []int64, v *vec.Vector, rows []int32)

	interned map[string]int64
	distinct []string
	scratch  []byte
}

func newTransformer(field iceberg.PartitionField, table *iceberg.Schema, fields []parquet.Field) (*transformer, error) {
	t := &transformer{PartitionField: field, result: iceberg.UnknownType{}}
	if _, void := field.Transform.(iceberg.VoidTransform); void {
		return t, nil
	}
	stored, _ := table.FindTypeByID(field.SourceID())
	var source types.Type
	if t.path, source = findSource(fields, field.SourceID()); t.path == nil {
		return nil, fmt.Errorf("partition field %s has no primitive source column in the table's schema", field.Name)
	}
	if source.Kind == types.Null {
		return t, nil
	}
	if field.Transform.CanTransform(stored) {
		t.result, t.apply = field.Transform.ResultType(stored), t.kernel(source)
	}
	if t.apply == nil {
		return nil, fmt.Errorf("partition field %s: the transform %s of %s is not supported", field.Name, field.Transform, stored)
	}
	return t, nil
}

func findSource(fields []parquet.Field, id int) ([]int, types.Type) {
	for i, f := range fields {
		if f.ID == id && len(f.Fields) == 0 {
			return []int{i}, f.Type
		}
		if f.Type.Kind == types.Row {
			if path, t := findSource(f.Fields, id); path != nil {
				return slices.Insert(path, 0, i), t
			}
		}
	}
	return nil, types.Type{}
}

type kernel = func(codes []int64, v *vec.Vector, rows []int32)

func (t *transformer) kernel(source types.Type) kernel {
	switch transform := t.Transform.(type) {
	case iceberg.IdentityTransform:
		return t.truncate(source, 0)
	case iceberg.TruncateTransform:
		if transform.Width > 0 {
			return t.truncate(source, transform.Width)
		}
	case iceberg.BucketTransform:
		if transform.NumBuckets > 0 {
			return t.bucket(source, uint32(transform.NumBuckets))
		}
	case iceberg.HourTransform:
		return then(loadMicros(source), func(codes []int64) {
			for i, micros := range codes {
				codes[i] = int64(int32(floorDiv(micros, 3600e6)))
			}
		})
	case iceberg.DayTransform:
		return loadDays(source)
	case iceberg.MonthTransform:
		return then(loadDays(source), func(codes []int64) { daysToMonths(codes, 1) })
	case iceberg.YearTransform:
		return then(loadDays(source), func(codes []int64) { daysToMonths(codes, 12) })
	}
	return nil
}

func then(first kernel, second func(codes []int64)) kernel {
	return func(codes []int64, v *vec.Vector, rows []int32) {
		first(codes, v, rows)
		second(codes)
	}
}

// load reads fixed-width values as the integers of up to eight bytes that files hold.
func load(codes []int64, v *vec.Vector, rows []int32) {
	switch vec.Width(v.Type) {
	case 1:
		loadAs(codes, vec.Values[int8](v), rows)
	case 4:
		loadAs(codes, vec.Values[int32](v), rows)
	case 16:
		for i, row := range rows {
			codes[i], _ = value.CountAt(v, int(row), 1e9) // the encoder refuses one that does not fit
		}
	default:
		loadAs(codes, vec.Values[int64](v), rows)
	}
}

func loadAs[T int8 | int32 | int64](codes []int64, values []T, rows []int32) {
	for i, row := range rows {
		codes[i] = int64(values[row])
	}
}

func loadMicros(source types.Type) kernel {
	if !source.IsLongTimestamp() {
		return load
	}
	return then(load, func(codes []int64) {
		for i, nanos := range codes {
			codes[i] = floorDiv(nanos, 1000)
		}
	})
}

func loadDays(source types.Type) kernel {
	if source.Kind == types.Date {
		return load
	}
	return then(loadMicros(source), func(codes []int64) {
		for i, micros := range codes {
			codes[i] = floorDiv(micros, 86400e6)
		}
	})
}

func floorDiv(a, b int64) int64 { return a/b + a%b>>63 }

func floorMod(a, b int64) int64 { return a%b + a%b>>63&b }

// daysToMonths turns days since 1970 into periods of some months since then.
func daysToMonths(codes []int64, months int64) {
	var lastDay, lastPeriod int64
	for i, day := range codes {
		if day != lastDay {
			year, month, _ := time.Unix(day*86400, 0).UTC().Date()
			lastDay, lastPeriod = day, floorDiv(int64(year-1970)*12+int64(month-1), months)
		}
		codes[i] = lastPeriod
	}
}

// truncate is the identity if the width is zero.
func (t *transformer) truncate(source types.Type, width int) kernel {
	switch {
	case vec.Width(source) == 0:
		return func(codes []int64, v *vec.Vector, rows []int32) {
			for i, row := range rows {
				value := v.Bytes(int(row))
				if width > 0 && source.IsString() {
					value = firstRunes(value, width)
				} else if width > 0 {
					value = value[:min(len(value), width)]
				}
				codes[i] = t.intern(value, codes[:i])
			}
		}
	case source.Kind == types.Decimal:
		return func(codes []int64, v *vec.Vector, rows []int32) {
			for i, row := range rows {
				t.scratch = appendDecimal(t.scratch[:0], truncateDecimal(decimalAt(v, row), int64(width)))
				codes[i] = t.intern(t.scratch, codes[:i])
			}
		}
	case source.IsFloating():
		return then(load, func(codes []int64) { unifyNaNs(codes, source.Kind) })
	case width == 0:
		return load
	default:
		return then(load, func(codes []int64) {
			for i, value := range codes {
				codes[i] = value - floorMod(value, int64(width))
			}
		})
	}
}

func unifyNaNs(codes []int64, kind types.Kind) {
	for i, code := range codes {
		if kind == types.Float && math.IsNaN(float64(math.Float32frombits(uint32(code)))) {
			codes[i] = 0x7FC00000
		} else if kind == types.Double && math.IsNaN(math.Float64frombits(uint64(code))) {
			codes[i] = 0x7FF8000000000000
		}
	}
}

func decimalAt(v *vec.Vector, row int32) vec.Int128 {
	if v.Type.IsLongDecimal() {
		return vec.Values[vec.Int128](v)[row]
	}
	return decimal128.FromI64(vec.Values[int64](v)[row])
}

func truncateDecimal(value vec.Int128, width int64) vec.Int128 {
	if width == 0 {
		return value
	}
	// The value is high × 2^64 + low. A width fits 31 bits, so that these products do not overflow.
	modulus := uint64(width)
	remainder := (uint64(floorMod(value.HighBits(), width))*(-modulus%modulus) + value.LowBits()%modulus) % modulus
	return value.Sub(decimal128.FromU64(remainder))
}

// intern returns the code of a result, which is often that of the row before.
func (t *transformer) intern(value []byte, before []int64) int64 {
	if len(before) > 0 && t.distinct[before[len(before)-1]] == string(value) {
		return before[len(before)-1]
	}
	code, ok := t.interned[string(value)]
	if !ok {
		if t.interned == nil {
			t.interned = map[string]int64{}
		}
		code, t.distinct = int64(len(t.distinct)), append(t.distinct, string(value))
		t.interned[t.distinct[code]] = code
	}
	return code
}

func (t *transformer) bucket(source types.Type, buckets uint32) kernel {
	bucketOf := func(value []byte) int64 { return int64(murmur3.Sum32(value) & math.MaxInt32 % buckets) }
	switch {
	case vec.Width(source) == 0:
		return func(codes []int64, v *vec.Vector, rows []int32) {
			for i, row := range rows {
				codes[i] = bucketOf(v.Bytes(int(row)))
			}
		}
	case source.Kind == types.Decimal:
		return func(codes []int64, v *vec.Vector, rows []int32) {
			for i, row := range rows {
				t.scratch = appendDecimal(t.scratch[:0], decimalAt(v, row))
				codes[i] = bucketOf(t.scratch)
			}
		}
	default:
		var long [8]byte
		return then(loadMicros(source), func(codes []int64) {
			for i, value := range codes {
				binary.LittleEndian.PutUint64(long[:], uint64(value))
				codes[i] = bucketOf(long[:])
			}
		})
	}
}

// serialize returns the result that a code stands for, in Iceberg's form for single values.
func (t *transformer) serialize(code int64) []byte {
	if t.distinct != nil {
		return []byte(t.distinct[code])
	}
	value := binary.LittleEndian.AppendUint64(nil, uint64(code))
	switch t.result.(type) {
	case iceberg.BooleanType:
		return value[:1]
	case iceberg.Int32Type, iceberg.DateType, iceberg.Float32Type:
		return value[:4]
	default:
		return value
	}
}
