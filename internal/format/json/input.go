package json

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/frazil-dev/frazil/internal/format/scalar"
)

const (
	// terminator follows every record. The NULs end any token but a string, even after a
	// backslash, and the quote ends a string; so no scan needs to test for the end.
	terminator = "\x00\x00\"\x00"
	// padding is how far past the terminator a scan may load.
	padding = max(maxPrediction, scalar.WindowSize)

	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// An input is a record with its terminator and padding, read without bounds checks. Every position
// comes from a scan that stopped at or before the terminator's last byte.
type input struct{ base unsafe.Pointer }

// pad copies records into buffer, each with its terminator, and returns the first as an input.
func pad(buffer *[]byte, records ...[]byte) input {
	b := (*buffer)[:0]
	for _, record := range records {
		b = append(append(b, record...), terminator...)
	}
	*buffer = slices.Grow(b, padding)
	return input{unsafe.Pointer(unsafe.SliceData(*buffer))}
}

// following returns the input that was padded together with this one, and after it.
func (in input) following(length int) input {
	return input{unsafe.Add(in.base, length+len(terminator))}
}

func (in input) at(i int) byte { return *(*byte)(unsafe.Add(in.base, i)) }

// word returns the eight bytes from i, the first in the lowest bits.
func (in input) word(i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(in.base, i))[:])
}

func (in input) window(i int) *scalar.Window { return (*scalar.Window)(unsafe.Add(in.base, i)) }

func (in input) bytes(from, to int) []byte {
	return unsafe.Slice((*byte)(unsafe.Add(in.base, from)), to-from)
}

// pastSpace returns the first position from i that is not white space.
func (in input) pastSpace(i int) int {
	for in.at(i) <= ' ' && isSpace(in.at(i)) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

// The literals, as the low bytes of a word.
const (
	wordNull  = 'n' | 'u'<<8 | 'l'<<16 | 'l'<<24
	wordTrue  = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
	wordFalse = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32
)

func (in input) isNull(i int) bool  { return uint32(in.word(i)) == wordNull }
func (in input) isTrue(i int) bool  { return uint32(in.word(i)) == wordTrue }
func (in input) isFalse(i int) bool { return in.word(i)&(1<<40-1) == wordFalse }

// specials flags the quotes, backslashes and non-ASCII bytes of a word. Only the first flag is exact.
func specials(word uint64) uint64 {
	return ((word ^ '"'*eachByte - eachByte) | (word ^ '\\'*eachByte - eachByte) | word) & highBits
}

// delimiters flags the quotes and backslashes of a word. Only the first flag is exact.
func delimiters(word uint64) uint64 {
	return ((word ^ '"'*eachByte - eachByte) | (word ^ '\\'*eachByte - eachByte)) &^ word & highBits
}

// firstFlag returns the index of the first flagged byte, or 8.
func firstFlag(flags uint64) int { return bits.TrailingZeros64(flags) >> 3 }

// firstOfTwo is firstFlag for two words in a row. It has no branch, as lengths are hard to predict.
func firstOfTwo(first, second uint64) int {
	n := firstFlag(first)
	return n + firstFlag(second)&-(n>>3)
}

// prefixMasks selects the first n bytes of two words.
var prefixMasks = func() (masks [17][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// upTo16 returns the two words at from, with zeros for any bytes from to on.
func (in input) upTo16(from, to int) (first, second uint64) {
	mask := &prefixMasks[min(to-from, 16)]
	return in.word(from) & mask[0], in.word(from+8) & mask[1]
}

// plainEnd returns the position of the first quote, backslash or non-ASCII byte from i.
func (in input) plainEnd(i int) int {
	for ; ; i += 8 {
		if flags := specials(in.word(i)); flags != 0 {
			return i + firstFlag(flags)
		}
	}
}

// digitsEnd returns the first position from i that holds no digit.
func (in input) digitsEnd(i int) int {
	for ; ; i += 8 {
		if flags := scalar.NonDigits(in.word(i)); flags != 0 {
			return i + firstFlag(flags)
		}
	}
}
