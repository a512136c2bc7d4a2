package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A bitBuffer gathers bits, the lowest first, and takes at most 56 between two flushes. It is
// passed by value so that it stays in registers.
type bitBuffer struct {
	pending uint64
	count   uint
}

// add takes a value that has no bits set above the width.
func (w bitBuffer) add(value uint32, width uint8) bitBuffer {
	return bitBuffer{w.pending | uint64(value)<<(w.count&63), w.count + uint(width)}
}

// flush moves the whole bytes to out[size:], which has room for eight, and returns the new size.
func (w bitBuffer) flush(out []byte, size int) (bitBuffer, int) {
	binary.LittleEndian.PutUint64(out[size:], w.pending)
	return bitBuffer{w.pending >> (w.count & 56), w.count % 8}, size + int(w.count/8)
}

// finish pads the last byte with zeros, and cuts out to its size.
func (w bitBuffer) finish(out []byte, size int) []byte {
	_, size = w.add(0, 7).flush(out, size)
	return out[:size]
}

const (
	// fseLog is the accuracy of every table, and the most that offsets may have.
	fseLog  = 8
	fseSize = 1 << fseLog
	// fseSymbols is more than any of zstd's three kinds of code has.
	fseSymbols = 64

	singleSymbolMode = 1
	describedMode    = 2
)

// An fseTable codes one kind of symbol with Finite State Entropy (RFC 8878, section 4.1).
type fseTable struct {
	counts [fseSymbols]uint32
	// log is zero if there is only one symbol, which then takes no bits.
	log    uint8
	rules  [fseSymbols]fseRule
	states [fseSize]uint16
}

type fseRule struct {
	// A state plus widthBias, shifted down by 16, is the number of bits to write.
	widthBias uint32
	// The symbol has weight states, which start at weight plus shift in the table.
	weight uint16
	shift  uint8
}

// build makes the table for the counts, whose sum is total, and appends its description.
func (t *fseTable) build(dst []byte, total int) (_ []byte, mode byte) {
	commonest := slices.Index(t.counts[:], slices.Max(t.counts[:]))
	t.rules = [fseSymbols]fseRule{}
	if int(t.counts[commonest]) == total {
		t.log, t.states[0] = 0, 0
		return append(dst, byte(commonest)), singleSymbolMode
	}
	t.log = fseLog
	t.weigh(total, commonest)
	var next [fseSymbols]uint16
	var owners [fseSize]uint8
	first, at := uint16(0), 0
	for symbol := range t.rules {
		r := &t.rules[symbol]
		widest := uint32(fseLog + 1 - max(1, bits.Len16(max(r.weight, 1)-1)))
		r.widthBias, r.shift, next[symbol] = widest<<16-uint32(r.weight)<<widest, uint8(first-r.weight), first
		for first += r.weight; next[symbol] < first; next[symbol]++ {
			owners[at], at = uint8(symbol), (at+fseSize/2+fseSize/8+3)%fseSize
		}
	}
	for state, symbol := range slices.Backward(owners[:]) {
		next[symbol]--
		t.states[next[symbol]] = uint16(fseSize + state)
	}
	return t.describe(dst), describedMode
}

// weigh shares the states among the symbols, at least one to each that occurs.
func (t *fseTable) weigh(total, commonest int) {
	spare := fseSize
	for _, count := range t.counts {
		spare -= int(min(count, 1))
	}
	left := uint16(fseSize)
	for symbol, count := range t.counts {
		t.rules[symbol].weight = uint16(int(min(count, 1)) + int(count)*spare/total)
		left -= t.rules[symbol].weight
	}
	t.rules[commonest].weight += left
}

func (t *fseTable) describe(dst []byte) []byte {
	size, w := len(dst), bitBuffer{}.add(fseLog-5, 4)
	dst, _ = extend(dst, 2*fseSymbols)
	for symbol, left := 0, uint32(fseSize+1); left > 1; {
		weight := uint32(t.rules[symbol].weight)
		// The smallest of the possible values take one bit less.
		width := uint8(bits.Len32(left))
		switch value, short := weight+1, 1<<width-1-left; {
		case value < short:
			w = w.add(value, width-1)
		case value < 1<<(width-1):
			w = w.add(value, width)
		default:
			w = w.add(value+short, width)
		}
		symbol, left = symbol+1, left-weight
		for more := weight == 0; more; {
			absent := uint32(0)
			for ; absent < 3 && t.rules[symbol].weight == 0; absent++ {
				symbol++
			}
			w = w.add(absent, 2)
			more = absent == 3
			w, size = w.flush(dst, size)
		}
		w, size = w.flush(dst, size)
	}
	return w.finish(dst, size)
}

// start returns a state that decodes to the symbol.
func (t *fseTable) start(symbol uint8) uint32 {
	r := &t.rules[symbol]
	return uint32(t.states[uint8(r.weight)+r.shift])
}

// step returns the state that decodes to the symbol, and adds the bits that lead from it to this one.
func (t *fseTable) step(state uint32, symbol uint8, w bitBuffer) (uint32, bitBuffer) {
	r := &t.rules[symbol%fseSymbols]
	shift := (state + r.widthBias) >> 16 & 31
	kept := state >> shift
	return uint32(t.states[uint8(kept)+r.shift]), bitBuffer{w.pending | uint64(state-kept<<shift)<<(w.count&63), w.count + uint(shift)}
}
