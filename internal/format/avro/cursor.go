package avro

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/frazil-dev/frazil/internal/format/rowwise"
)

const (
	// MaxDepth is how deeply the records of a recursive schema may nest.
	MaxDepth = 1000
	// MaxEmptyItems is how many array items that take no bytes may be read from one record.
	MaxEmptyItems = 4096
)

var (
	errCutShort   = errors.New("the data ends before the value does; it was cut short, or written with another schema")
	errTrailing   = errors.New("bytes follow the last field; the record was written with another schema")
	errVarint     = errors.New("a number is too long for its Avro type; the record was written with another schema")
	errLength     = errors.New("a length or count is negative or runs past the end of the data; it was cut short, or written with another schema")
	errBranch     = errors.New("the union has no such branch; the record was written with another schema, such as one that differs in NOT NULL")
	errTooDeep    = fmt.Errorf("the record nests more than %d deep", MaxDepth)
	errEmptyItems = fmt.Errorf("the record has more than %d array items that take no bytes", MaxEmptyItems)
	// errNoRecord is no fault: the writer's schema is a union, and this value is its null.
	errNoRecord = errors.New("the record is null")
)

// A cursor is one worker's place in some data. After a failure it is at the end, so that further
// reads fail too and give zeros; only loops need to check.
type cursor struct {
	data []byte
	at   int

	// cause is the first failure, and path its field.
	cause error
	path  rowwise.Path

	depth, emptyItems int
	rows              rowwise.Builder
	maps              rowwise.Maps
}

// start puts the cursor before a record.
func (c *cursor) start(data []byte, at int) {
	c.data, c.at, c.cause, c.path, c.depth, c.emptyItems = data, at, nil, "", 0, 0
}

// end settles a record that gave err.
func (c *cursor) end(err error) {
	switch {
	case err == nil:
		c.rows.Keep()
	case errors.Is(err, errNoRecord):
		c.rows.Ignore()
	default:
		c.rows.Reject(err)
	}
}

func (c *cursor) fail(cause error) {
	if c.at = len(c.data); c.cause == nil {
		c.cause = cause
	}
}

// failedIn reports whether there has been a failure, and blames a field unless one within it is.
func (c *cursor) failedIn(path rowwise.Path) bool {
	if c.cause == nil {
		return false
	}
	if c.path == "" {
		c.path = path
	}
	return true
}

func (c *cursor) err() error {
	if c.cause == nil {
		return nil
	}
	return c.path.Wrap(c.cause)
}

func (c *cursor) long() int64 {
	if c.at < len(c.data) {
		if b := int64(c.data[c.at]); b < 0x80 {
			c.at++
			return b>>1 ^ -(b & 1)
		}
	}
	n, size := binary.Varint(c.data[c.at:])
	switch {
	case size > 0:
		c.at += size
	case size == 0:
		c.fail(errCutShort)
	default:
		c.fail(errVarint)
	}
	return n
}

func (c *cursor) int() int64 {
	n := c.long()
	if int64(int32(n)) != n {
		c.fail(errVarint)
	}
	return n
}

// take returns the next n bytes, or nil if it fails.
func (c *cursor) take(n int) []byte {
	if n > len(c.data)-c.at {
		c.fail(errCutShort)
		return nil
	}
	c.at += n
	return c.data[c.at-n : c.at]
}

// bytes returns a string or bytes value.
func (c *cursor) bytes() []byte {
	// A length below 64 is one even byte.
	if rest := c.data[c.at:]; len(rest) > 0 && rest[0]&0x81 == 0 && int(rest[0]>>1) < len(rest) {
		c.at += 1 + int(rest[0]>>1)
		return rest[1 : 1+rest[0]>>1]
	}
	n := c.long()
	if uint64(n) > uint64(len(c.data)-c.at) {
		c.fail(errLength)
		return nil
	}
	c.at += int(n)
	return c.data[c.at-int(n) : c.at]
}

// block starts the next block of an array or map, and returns its count of items, which is 0 at
// the end. The size in bytes is -1 unless the writer gave it.
func (c *cursor) block(emptyItems bool) (count, size int) {
	n, bytes := c.long(), int64(-1)
	if n < 0 {
		if n, bytes = -n, c.long(); bytes < 0 {
			n = -1
		}
	}
	if left := int64(len(c.data) - c.at); n < 0 || bytes > left || n > left && !emptyItems {
		c.fail(errLength)
		return 0, -1
	}
	return int(n), int(bytes)
}
