package kafka

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A metadataColumn is a key that METADATA columns may read.
type metadataColumn struct {
	name string
	typ  types.Type
	// fill appends the values of the given records.
	fill func(v *vec.Vector, r *records, origins []int32)
	// check, if it is set, returns why a record has no value.
	check func(d *detail) error
}

var (
	stringType = types.Of(types.VarChar)
	bytesType  = types.Of(types.VarBinary)
	headerType = types.RowOf(types.Field{Name: "key", Type: stringType.Required()}, types.Field{Name: "value", Type: bytesType})
)

var metadataColumns = []metadataColumn{
	{name: "topic", typ: stringType.Required(), fill: func(v *vec.Vector, r *records, origins []int32) {
		for range origins {
			v.AppendString(r.run.partition.split.Stream)
		}
	}},
	{name: "partition", typ: types.Of(types.Int).Required(), fill: func(v *vec.Vector, r *records, origins []int32) {
		values := vec.Extend[int32](v, len(origins))
		for row := range values {
			values[row] = r.run.partition.split.Partition
		}
	}},
	{name: "headers", typ: types.MapOf(stringType, bytesType).Required(), fill: fillHeaderMaps, check: checkHeaders},
	{name: "header-list", typ: types.ArrayOf(headerType.Required()).Required(), fill: fillHeaderLists, check: checkHeaders},
	{name: "leader-epoch", typ: types.Of(types.Int), fill: func(v *vec.Vector, r *records, origins []int32) {
		values := vec.Extend[int32](v, len(origins))
		for row, i := range origins {
			if values[row] = r.details[i].epoch; values[row] < 0 {
				v.SetNull(row)
			}
		}
	}},
	{name: "offset", typ: types.Of(types.BigInt).Required(), fill: func(v *vec.Vector, r *records, origins []int32) {
		values := vec.Extend[int64](v, len(origins))
		for row, i := range origins {
			values[row] = r.details[i].offset
		}
	}},
	{name: "timestamp", typ: types.Sized(types.TimestampLTZ, 3).Required(), check: checkTimestamp, fill: func(v *vec.Vector, r *records, origins []int32) {
		values := vec.Extend[int64](v, len(origins))
		for row, i := range origins {
			values[row] = r.details[i].millis * microsPerMilli
		}
	}},
	{name: "timestamp-type", typ: stringType.Required(), fill: func(v *vec.Vector, r *records, origins []int32) {
		for _, i := range origins {
			if r.details[i].logAppendTime {
				v.AppendString("LogAppendTime")
			} else {
				v.AppendString("CreateTime")
			}
		}
	}},
}

func metadataFields() []types.Field {
	var fields []types.Field
	for _, column := range metadataColumns {
		fields = append(fields, types.Field{Name: column.name, Type: column.typ})
	}
	return fields
}

const microsPerMilli = 1000

var (
	errTimestamp = errors.New("metadata 'timestamp' is out of range; its producer must give milliseconds since 1970")
	errHeaders   = errors.New("the record's headers are corrupt")
)

func checkTimestamp(d *detail) error {
	if d.millis > math.MaxInt64/microsPerMilli || d.millis < math.MinInt64/microsPerMilli {
		return errTimestamp
	}
	return nil
}

// eachHeader visits the headers of a record, and reports whether they are well formed.
func eachHeader(headers []byte, visit func(key, value []byte)) bool {
	count, at := varint(headers, 0)
	for ; count > 0; count-- {
		var key, value []byte
		key, at = nullableBytes(headers, at)
		if value, at = nullableBytes(headers, at); at > len(headers) {
			return false
		}
		if !utf8.Valid(key) {
			key = bytes.ToValidUTF8(key, []byte("\uFFFD"))
		}
		visit(key, value)
	}
	return at == len(headers)
}

func checkHeaders(d *detail) error {
	if !eachHeader(d.headers, func(_, _ []byte) {}) {
		return errHeaders
	}
	return nil
}

func appendHeader(columns []*vec.Vector, key, value []byte) {
	columns[0].AppendBytes(key)
	if value == nil {
		columns[1].AppendNull()
	} else {
		columns[1].AppendBytes(value)
	}
}

func fillHeaderLists(v *vec.Vector, r *records, origins []int32) {
	rows := v.Children[0]
	for _, i := range origins {
		eachHeader(r.details[i].headers, func(key, value []byte) {
			appendHeader(rows.Children, key, value)
			rows.EndRows(1)
		})
		v.EndCollection()
	}
}

// fillHeaderMaps keeps the last value of a key that is repeated.
func fillHeaderMaps(v *vec.Vector, r *records, origins []int32) {
	type header struct{ key, value []byte }
	var headers []header
	for _, i := range origins {
		headers = headers[:0]
		eachHeader(r.details[i].headers, func(key, value []byte) { headers = append(headers, header{key, value}) })
		slices.SortStableFunc(headers, func(a, b header) int { return bytes.Compare(a.key, b.key) })
		for j, h := range headers {
			if j+1 == len(headers) || !bytes.Equal(h.key, headers[j+1].key) {
				appendHeader(v.Children, h.key, h.value)
			}
		}
		v.EndCollection()
	}
}
