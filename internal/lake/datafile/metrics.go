package datafile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"

	"github.com/frazil-dev/frazil/internal/parquet"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

const (
	defaultMetricsProperty = "write.metadata.metrics.default"
	columnMetricsProperty  = "write.metadata.metrics.column."
	inferredLimitProperty  = "write.metadata.metrics.max-inferred-column-defaults"
)

// A measuredColumn is a primitive field that has metrics.
type measuredColumn struct {
	parquet.Field
	// boundLength is the most characters or bytes of a bound. Zero means counts alone.
	boundLength int
}

// planMetrics lists the columns that have metrics. As in Java, those in collections have no bounds.
func (t *table) planMetrics() ([]measuredColumn, error) {
	properties := t.Properties
	r := propertyReader{properties: properties}
	inferredLeft := r.number(inferredLimitProperty, math.MaxInt64, 0)
	var columns []measuredColumn
	var visit func(fields []parquet.Field, repeated bool)
	visit = func(fields []parquet.Field, repeated bool) {
		for _, f := range fields {
			if len(f.Fields) > 0 || f.Type.Kind == types.Null {
				visit(f.Fields, repeated || f.Type.IsCollection())
				continue
			}
			name, _ := t.Schema.FindColumnName(f.ID)
			key := columnMetricsProperty + name
			if _, ok := properties[key]; !ok {
				key = defaultMetricsProperty
			}
			mode, ok := properties[key]
			if inferredLeft--; !ok {
				mode = "truncate(16)"
				if inferredLeft < 0 {
					mode = "none"
				}
			}
			length, measured, err := parseMetricsMode(mode)
			if err != nil {
				r.err = fmt.Errorf("table property %s: %w", key, err)
			}
			if repeated || t.parquet.NoBounds[f.ID] {
				length = 0
			}
			if measured {
				columns = append(columns, measuredColumn{Field: f, boundLength: length})
			}
		}
	}
	visit(t.fields, false)
	return columns, r.err
}

// longestBound is few enough characters that a bound which Parquet has cut is always seen to be longer.
const longestBound = parquet.LongestBound/utf8.UTFMax - 1

func parseMetricsMode(text string) (boundLength int, measured bool, err error) {
	mode := strings.ToLower(strings.TrimSpace(text))
	switch mode {
	case "none":
		return 0, false, nil
	case "counts":
		return 0, true, nil
	case "full":
		return longestBound, true, nil
	}
	digits, opened := strings.CutPrefix(mode, "truncate(")
	digits, closed := strings.CutSuffix(digits, ")")
	if length, err := strconv.Atoi(digits); opened && closed && err == nil && length > 0 {
		return min(length, longestBound), true, nil
	}
	return 0, false, fmt.Errorf("%q is not none, counts, truncate(n) or full", text)
}

func setMetrics(b *iceberg.DataFileBuilder, columns []measuredColumn, file parquet.Summary) {
	n := len(columns)
	sizes, values, nulls, nans := make(map[int]int64, n), make(map[int]int64, n), make(map[int]int64, n), map[int]int64{}
	lowers, uppers := make(map[int][]byte, n), make(map[int][]byte, n)
	for i := range columns {
		c := &columns[i]
		stats := file.Columns[c.ID]
		sizes[c.ID], values[c.ID], nulls[c.ID] = stats.Size, stats.Values, stats.Nulls
		if c.Type.IsFloating() {
			nans[c.ID] = stats.NaNs
		}
		if c.boundLength == 0 || stats.Min == nil {
			continue
		}
		lower, upper := c.bounds(stats.Min, stats.Max)
		if lower != nil {
			lowers[c.ID] = lower
		}
		if upper != nil {
			uppers[c.ID] = upper
		}
	}
	b.ColumnSizes(sizes).ValueCounts(values).NullValueCounts(nulls).NaNValueCounts(nans).
		LowerBoundValues(lowers).UpperBoundValues(uppers).SplitOffsets(file.RowGroupOffsets)
}

// bounds turns Parquet's bounds into Iceberg's. Nil means that there is none.
func (c *measuredColumn) bounds(low, high []byte) (lower, upper []byte) {
	switch {
	case c.Type.Kind == types.Decimal:
		return appendDecimal(nil, c.decimal(low)), appendDecimal(nil, c.decimal(high))
	case c.Type.IsString():
		return lowerString(low, c.boundLength), upperString(high, c.boundLength)
	case c.Type.Kind == types.VarBinary:
		return low[:min(len(low), c.boundLength)], upperBytes(high, c.boundLength)
	default:
		return low, high
	}
}

func (c *measuredColumn) decimal(plain []byte) vec.Int128 {
	switch {
	case c.Type.IsLongDecimal():
		return parquet.Int128FromBytes(plain)
	case len(plain) == 4:
		return decimal128.FromI64(int64(int32(binary.LittleEndian.Uint32(plain))))
	default:
		return decimal128.FromI64(int64(binary.LittleEndian.Uint64(plain)))
	}
}

// appendDecimal appends an unscaled value as big-endian two's complement, in the fewest bytes.
func appendDecimal(dst []byte, value vec.Int128) []byte {
	var wide [16]byte
	binary.BigEndian.PutUint64(wide[:], uint64(value.HighBits()))
	binary.BigEndian.PutUint64(wide[8:], value.LowBits())
	start := 0
	for start < 15 && int8(wide[start]) == int8(wide[start+1])>>7 {
		start++
	}
	return append(dst, wide[start:]...)
}

// firstRunes returns at most n characters from the start of some text.
func firstRunes(text []byte, n int) []byte {
	if len(text) <= n {
		return text
	}
	end := 0
	for ; n > 0 && end < len(text); n-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	return text[:end]
}

// lowerString returns the first n characters, or fewer so as to be valid UTF-8.
func lowerString(text []byte, n int) []byte {
	text = firstRunes(text, n)
	for end := 0; end < len(text); {
		r, size := utf8.DecodeRune(text[end:])
		if r == utf8.RuneError && size == 1 {
			return text[:end]
		}
		end += size
	}
	return text
}

// upperString returns valid UTF-8 of at most n characters that is not below the text, if any.
func upperString(text []byte, n int) []byte {
	prefix := lowerString(text, n)
	if len(prefix) == len(text) {
		return text
	}
	for len(prefix) > 0 {
		last, size := utf8.DecodeLastRune(prefix)
		prefix = prefix[:len(prefix)-size]
		if last++; last == 0xD800 {
			last = 0xE000 // surrogates are not characters
		}
		if last <= utf8.MaxRune {
			return utf8.AppendRune(slices.Clone(prefix), last)
		}
	}
	return nil
}

func upperBytes(value []byte, n int) []byte {
	if len(value) <= n {
		return value
	}
	for ; n > 0; n-- {
		if value[n-1] < 0xFF {
			return append(bytes.Clone(value[:n-1]), value[n-1]+1)
		}
	}
	return nil
}
