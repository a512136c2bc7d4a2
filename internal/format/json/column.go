package json

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/frazil-dev/frazil/internal/format/scalar"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// A reader parses the value at i into a row of c, and returns the value's end, or failed. After a
// failure the row may be half written, and must be discarded.
type reader func(d *decoder, c *column, row, i int) int

// A column fills one vector, whose buffers it borrows for a batch.
//
// Rows are reserved ahead, as NULLs with an end offset of 0, and are then written in ascending
// order. So a missing field costs nothing until settle gives its row the offset of the one before.
type column struct {
	// after predicts the key that follows this one in its object.
	after prediction
	// visit is the object's visit in which this key was last seen.
	visit uint64
	read  reader
	// wanted is false for a key that the query does not read, which has no vector.
	wanted bool

	nulls []bool
	// data holds the slots of a fixed-width type, or the bytes of strings and then spare room.
	data    []byte
	offsets []int32
	// size is the bytes of data, or the rows of children, that a string or collection has used.
	size int
	// settled is the count of rows whose offsets are final.
	settled int

	key      key
	typ      types.Type
	width    int
	parser   *scalar.Parser
	minute   scalar.Minute
	object   *object
	children []*column
	// depth counts the objects and arrays around a value; path names the column in messages.
	depth int
	path  string
}

func newColumn(t types.Type, path string, depth int, rules scalar.Rules) *column {
	c := &column{
		after: noPrediction, read: readerFor(t), wanted: true,
		typ: t, width: vec.Width(t), parser: scalar.NewParser(t, rules), depth: depth, path: path,
	}
	for _, field := range t.Fields {
		childPath := path + "[]"
		switch {
		case t.Kind == types.Row && path == "":
			childPath = types.QuoteName(field.Name)
		case t.Kind == types.Row:
			childPath = path + "." + types.QuoteName(field.Name)
		}
		c.children = append(c.children, newColumn(field.Type, childPath, depth+1, rules))
	}
	if t.Kind == types.Row {
		c.object = newObject(c)
	}
	return c
}

func readerFor(t types.Type) reader {
	switch t.Kind {
	case types.Boolean:
		return readBoolean
	case types.TinyInt:
		return readInteger[int8]
	case types.SmallInt:
		return readInteger[int16]
	case types.Int, types.IntervalYearMonth:
		return readInteger[int32]
	case types.BigInt, types.IntervalDayTime:
		return readInteger[int64]
	case types.Float:
		return readFloat
	case types.Double:
		return readDouble
	case types.Decimal:
		return readDecimal
	case types.Char, types.VarChar:
		return readString
	case types.Date:
		return readDate
	case types.Timestamp, types.TimestampLTZ:
		return readTimestamp
	case types.Array:
		return readArray
	case types.Map, types.Multiset:
		return readMap
	case types.Row:
		return readRow
	default:
		return readOther
	}
}

// begin borrows the buffers of an empty vector.
func (c *column) begin(v *vec.Vector) {
	c.nulls, c.data, c.offsets = v.Nulls, v.Data[:cap(v.Data)], v.Offsets
	c.size, c.settled = 0, 0
	for i, child := range c.children {
		child.begin(v.Children[i])
	}
}

// finish returns the buffers to the vector, holding the first n rows.
func (c *column) finish(v *vec.Vector, n int) {
	flags := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(c.nulls))), n)
	if v.Nulls = c.nulls[:n]; bytes.IndexByte(flags, 1) < 0 {
		v.Nulls = c.nulls[:0]
	}
	v.Data = c.data[:n*c.width]
	v.EndRows(n)
	if c.offsets != nil {
		if len(v.Nulls) > 0 {
			c.settle(n)
		}
		v.Offsets, n = c.offsets[:n+1], c.size
		if c.children == nil {
			v.Data = c.data[:c.size]
		}
	}
	for i, child := range c.children {
		child.finish(v.Children[i], n)
	}
}

// reserve makes sure that a row exists.
func (c *column) reserve(row int) {
	if row >= len(c.nulls) {
		c.extend(row + row/2 + 16)
	}
}

// extend reserves rows up to n.
func (c *column) extend(n int) {
	old := len(c.nulls)
	c.nulls = slices.Grow(c.nulls, n-old)[:n]
	setAll(c.nulls[old:])
	switch {
	case c.offsets != nil:
		c.offsets = append(c.offsets, make([]int32, n-old)...)
	case c.width > 0:
		c.data = slices.Grow(c.data[:old*c.width], (n-old)*c.width)[:n*c.width]
	default:
		for _, child := range c.children {
			child.extend(n)
		}
	}
}

var allTrue = slices.Repeat([]bool{true}, 1024)

func setAll(flags []bool) {
	for len(flags) > 0 {
		flags = flags[copy(flags, allTrue):]
	}
}

// endRow completes a row of a string or collection, which ends at size.
func (c *column) endRow(row, size int) {
	c.size, c.offsets[row+1], c.nulls[row] = size, int32(size), false
}

// endBytes completes a row of a string, given the result of appending its bytes to c.data[:c.size].
func (c *column) endBytes(row int, data []byte) {
	c.data = data[:cap(data)]
	c.endRow(row, len(data))
}

// settle makes the offsets of the first n rows final.
func (c *column) settle(n int) {
	if c.settled < n {
		offsets := c.offsets[c.settled : n+1]
		end := offsets[0]
		for i, offset := range offsets {
			end = max(end, offset)
			offsets[i] = end
		}
	}
	c.settled = n
}

// discard makes NULLs again of the rows from first to last, after which none has been written.
func (c *column) discard(first, last int) {
	end := min(last+1, len(c.nulls))
	if first >= end {
		return
	}
	setAll(c.nulls[first:end])
	if c.offsets != nil {
		c.settle(first)
		clear(c.offsets[first+1 : end+1])
		first, last = int(c.offsets[first]), c.size
		c.size = first
	}
	for _, child := range c.children {
		child.discard(first, last)
	}
}
