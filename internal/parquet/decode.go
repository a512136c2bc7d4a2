package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// physicalValues are decoded values, back to back. A boolean takes a byte.
type physicalValues struct {
	count   int
	data    []byte
	width   int      // of each value, unless there are offsets
	offsets []uint32 // into data, from 0
}

func (p physicalValues) at(i int) []byte {
	if p.offsets != nil {
		return p.data[p.offsets[i]:p.offsets[i+1]]
	}
	return p.data[i*p.width:][:p.width]
}

// A valueDecoder undoes the encodings that need no dictionary, in buffers that it reuses.
type valueDecoder struct {
	data, bits []byte
	offsets    []uint32
}

func (d *valueDecoder) decode(e *format.SchemaElement, encoding format.Encoding, src []byte, count int) (physicalValues, error) {
	values := physicalValues{count: count, width: physicalWidth(e)}
	var err error
	switch physical := e.Type.V; {
	case physical == format.Boolean && encoding == format.Plain:
		d.unpackFlags(src, count)
	case physical == format.Boolean && encoding == format.RLE:
		d.bits, err = (&rle.Encoding{BitWidth: 1}).DecodeBoolean(d.bits, src)
		d.unpackFlags(d.bits, count)
	case physical == format.ByteArray:
		if err = d.decodeStrings(encoding, src); err == nil && len(d.offsets) <= count {
			err = errCutShort
		}
		if err != nil {
			return values, err
		}
		values.offsets, values.data = d.offsets[:count+1], d.data[:d.offsets[count]]
		return values, nil
	case encoding == format.Plain:
		d.data = append(d.data[:0], src...) // the copy is aligned
	case encoding == format.DeltaBinaryPacked && physical == format.Int32:
		d.data, err = decodeAs(d.data, src, new(delta.BinaryPackedEncoding).DecodeInt32)
	case encoding == format.DeltaBinaryPacked && physical == format.Int64:
		d.data, err = decodeAs(d.data, src, new(delta.BinaryPackedEncoding).DecodeInt64)
	case encoding == format.DeltaByteArray:
		d.data, err = new(delta.ByteArrayEncoding).DecodeFixedLenByteArray(d.data, src, values.width)
	case encoding == format.ByteStreamSplit && values.width == 4:
		d.data, err = decodeAs(d.data, src, new(bytestreamsplit.Encoding).DecodeInt32)
	case encoding == format.ByteStreamSplit && values.width == 8:
		d.data, err = decodeAs(d.data, src, new(bytestreamsplit.Encoding).DecodeInt64)
	case encoding == format.ByteStreamSplit:
		d.data, err = new(bytestreamsplit.Encoding).DecodeFixedLenByteArray(d.data, src, values.width)
	default:
		err = fmt.Errorf("%s values in %s encoding are not supported", physical, encoding)
	}
	if err == nil && len(d.data) < count*values.width {
		err = errCutShort
	}
	if err == nil {
		values.data = d.data[:count*values.width]
	}
	return values, err
}

func (d *valueDecoder) decodeStrings(encoding format.Encoding, src []byte) (err error) {
	switch encoding {
	case format.Plain:
		d.data, d.offsets, err = new(plain.Encoding).DecodeByteArray(d.data, src, d.offsets)
	case format.DeltaLengthByteArray:
		d.data, d.offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(d.data, src, d.offsets)
	case format.DeltaByteArray:
		d.data, d.offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(d.data, src, d.offsets)
	default:
		err = fmt.Errorf("strings in %s encoding are not supported", encoding)
	}
	return err
}

func (d *valueDecoder) unpackFlags(bits []byte, count int) {
	d.data = resize(d.data, min(count, 8*len(bits)))
	for i := range d.data {
		d.data[i] = bits[i/8] >> (i % 8) & 1
	}
}

func decodeAs[T int32 | int64](dst, src []byte, decode func([]T, []byte) ([]T, error)) ([]byte, error) {
	values, err := decode(unsafecast.Slice[T](dst), src)
	return unsafecast.Slice[byte](values), err
}

func physicalWidth(e *format.SchemaElement) int {
	switch e.Type.V {
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	default:
		return int(e.TypeLength.V)
	}
}

// splitInt96 returns the days since 1970 and the nanoseconds into the day of an INT96 timestamp.
func splitInt96(value []byte) (days, nanos int64) {
	return int64(int32(binary.LittleEndian.Uint32(value[8:]))) - julianEpoch, int64At(value)
}
