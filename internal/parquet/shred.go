package parquet

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/frazil-dev/frazil/vec"
)

// slots are the entries that a field passes down to the columns beneath it. An entry whose
// definition level has kept up with the field has a row in its vector; any other stands for a NULL
// or an empty collection further up.
type slots struct {
	count int
	rows  []int32 // ascending
	defs  []byte  // nil if every entry has a row
	reps  []byte  // nil outside collections
}

// shredBuffers hold the slots made at one depth of the tree.
type shredBuffers struct {
	rows       []int32
	defs, reps []byte
	nulls      []bool
}

func (s *scratch) buffersAt(depth int) *shredBuffers {
	for len(s.depths) <= depth {
		s.depths = append(s.depths, new(shredBuffers))
	}
	return s.depths[depth]
}

// shred adds a vector's values and levels to the columns at and beneath a node.
func (e *Encoder) shred(s *scratch, n *node, v *vec.Vector, in slots, depth int) error {
	def := n.def
	if len(in.rows) > 0 && int(in.rows[0]) < len(v.Nulls) {
		if present := s.buffersAt(depth).dropNulls(in, v, def); n.optional {
			in = present
		} else if len(present.rows) < len(in.rows) {
			return fmt.Errorf("column %s is required, but a row has NULL there", n.name)
		}
	} else if n.optional && in.defs != nil {
		in.defs = s.buffersAt(depth).raise(in.defs, def)
	}
	if n.optional {
		def++
	}
	if n.repeated {
		in = s.buffersAt(depth+1).expand(in, v.Offsets, def, n.rep+1)
	}
	if n.children == nil {
		return e.columns[n.leaf].append(s, v, in)
	}
	for i := range n.children {
		child := &n.children[i]
		if err := e.shred(s, child, v.Children[child.index], in, depth+2); err != nil {
			return err
		}
	}
	return nil
}

// raise returns the levels with def raised by one.
func (b *shredBuffers) raise(defs []byte, def uint8) []byte {
	b.defs = resize(b.defs, len(defs))
	for i, d := range defs {
		b.defs[i] = d + oneIf(d == def)
	}
	return b.defs
}

// dropNulls takes the NULLs out of the rows, and raises the level of the others from def.
func (b *shredBuffers) dropNulls(in slots, v *vec.Vector, def uint8) slots {
	first, last := int(in.rows[0]), int(in.rows[len(in.rows)-1])
	b.rows, b.defs = resize(b.rows, len(in.rows)), resize(b.defs, in.count)
	rows, defs, kept := b.rows, b.defs, 0
	switch {
	case in.defs != nil:
		next := 0
		for i, d := range in.defs {
			if d == def {
				row := in.rows[next]
				present := oneIf(!v.IsNull(int(row)))
				rows[kept] = row
				d, kept, next = d+present, kept+int(present), next+1
			}
			defs[i] = d
		}
	case isRange(in.rows):
		nulls := v.Nulls[first:min(last+1, len(v.Nulls))]
		if len(nulls) < in.count {
			b.nulls = append(append(b.nulls[:0], nulls...), make([]bool, in.count-len(nulls))...)
			nulls = b.nulls
		}
		kept = dropNullsInRange(rows, defs, unsafecast.Slice[byte](nulls), first, def)
	default:
		for i, row := range in.rows {
			present := oneIf(!v.IsNull(int(row)))
			rows[kept], defs[i] = row, def+present
			kept += int(present)
		}
	}
	if kept == in.count {
		defs = nil
	}
	return slots{count: in.count, rows: rows[:kept], defs: defs, reps: in.reps}
}

// dropNullsInRange takes 64 flags at a time, so that its cost follows the values and not the NULLs.
func dropNullsInRange(rows []int32, defs, nulls []byte, first int, def uint8) (kept int) {
	const ones = 0x0101010101010101
	i := 0
	for ; i+64 <= len(nulls); i += 64 {
		flags, levels, mask := (*[64]byte)(nulls[i:]), (*[64]byte)(defs[i:]), uint64(0)
		for j := 0; j <= 56; j += 8 {
			present := binary.LittleEndian.Uint64(flags[j:]) ^ ones
			binary.LittleEndian.PutUint64(levels[j:], present+ones*uint64(def))
			mask |= uint64(packFlags(present)) << j
		}
		for ; mask != 0; mask &= mask - 1 {
			rows[kept] = int32(first + i + bits.TrailingZeros64(mask))
			kept++
		}
	}
	for ; i < len(nulls); i++ {
		present := nulls[i] ^ 1
		rows[kept], defs[i] = int32(first+i), def+present
		kept += int(present)
	}
	return kept
}

// expand turns collections, at level def, into their elements, which repeat at level rep.
func (b *shredBuffers) expand(in slots, offsets []int32, def, rep uint8) slots {
	elements := 0
	for _, row := range in.rows {
		elements += int(offsets[row+1] - offsets[row])
	}
	b.rows, b.defs, b.reps = resize(b.rows, elements), resize(b.defs, elements+in.count), resize(b.reps, elements+in.count)
	rows, defs, reps := b.rows, b.defs, b.reps
	fill(defs, def+1)
	fill(reps, rep)
	count, kept, next := 0, 0, 0
	for i := range in.count {
		reps[count] = 0
		if in.reps != nil {
			reps[count] = in.reps[i]
		}
		if in.defs != nil && in.defs[i] < def {
			defs[count] = in.defs[i]
			count++
			continue
		}
		from, to := offsets[in.rows[next]], offsets[in.rows[next]+1]
		next++
		defs[count] = def + oneIf(from < to)
		count += max(1, int(to-from))
		for ; from < to; from++ {
			rows[kept] = from
			kept++
		}
	}
	if kept == count {
		return slots{count: count, rows: rows, reps: reps[:count]}
	}
	return slots{count: count, rows: rows, defs: defs[:count], reps: reps[:count]}
}

// isRange reports whether ascending rows, of which there are some, have no gaps.
func isRange(rows []int32) bool { return int(rows[len(rows)-1]-rows[0]) == len(rows)-1 }

// packFlags turns eight bytes that are 0 or 1 into eight bits.
func packFlags(flags uint64) byte { return byte(flags * 0x0102040810204080 >> 56) }

func oneIf(condition bool) byte {
	if condition {
		return 1
	}
	return 0
}

func fill(s []byte, value byte) {
	if len(s) == 0 {
		return
	}
	s[0] = value
	for done := 1; done < len(s); done *= 2 {
		copy(s[done:], s[:done])
	}
}

// resize returns n elements of no particular content, in s if it has the room.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// extend makes s longer by n elements of no particular content, and returns those too.
func extend[T any](s []T, n int) (all, added []T) {
	all = slices.Grow(s, n)[:len(s)+n]
	return all, all[len(s):]
}
