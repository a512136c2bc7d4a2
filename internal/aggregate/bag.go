package aggregate

import (
	"bytes"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/internal/state"
	"github.com/frazil-dev/frazil/vec"
)

// A bag is a group's encoded values in the order in which they came.
type bag struct {
	values []string
	// retracted counts the values to take out. That is put off, since each would need a search.
	retracted map[string]int
	owed      int
}

func (b *bag) settle() []string {
	if b.owed > 0 {
		b.values = slices.DeleteFunc(b.values, func(v string) bool {
			left := b.retracted[v]
			if left > 0 {
				b.retracted[v]--
			}
			return left > 0
		})
		b.retracted, b.owed = nil, 0
	}
	return b.values
}

// A summary adds to out the result for a group's values.
type summary func(call Call, values []string, out *vec.Vector)

type bags struct {
	call      Call
	summarize summary
	groups    []bag
	encoded   []byte
}

func newBags(summarize summary) func(Call, bool) Accumulator {
	return func(call Call, _ bool) Accumulator { return &bags{call: call, summarize: summarize} }
}

func (a *bags) Update(slots, rows []int32, values *vec.Vector, kinds []vec.RowKind) {
	for i, slot := range slots {
		b := state.At(&a.groups, slot)
		a.encoded = key.Append(a.encoded[:0], values, int(rows[i]), key.Order{})
		if sign(kinds, rows[i]) > 0 {
			b.values = append(b.values, string(a.encoded))
			continue
		}
		if b.retracted == nil {
			b.retracted = map[string]int{}
		}
		b.retracted[string(a.encoded)]++
		if b.owed++; b.owed > len(b.values)/2 {
			b.settle()
		}
	}
}

func (a *bags) Result(slot int32, out *vec.Vector) error {
	if values := state.At(&a.groups, slot).settle(); len(values) > 0 || Functions[a.call.Name].NeverNull {
		a.summarize(a.call, values, out)
	} else {
		out.AppendNull()
	}
	return nil
}

func (a *bags) Clear(slot int32) { *state.At(&a.groups, slot) = bag{} }

func joinTexts(call Call, values []string, out *vec.Vector) {
	texts := vec.New(out.Type)
	for i, v := range values {
		if i > 0 {
			out.Data = append(out.Data, call.Separator...)
		}
		texts.Reset()
		key.Decode([]byte(v), texts)
		out.Data = append(out.Data, texts.Data...)
	}
	out.EndBytes()
}

func makeArray(_ Call, values []string, out *vec.Vector) {
	for _, v := range values {
		key.Decode([]byte(v), out.Children[0])
	}
	out.EndCollection()
}

func makeMultiset(_ Call, values []string, out *vec.Vector) {
	sorted := slices.Sorted(slices.Values(values))
	for first, next := 0, 0; first < len(sorted); first = next {
		for next < len(sorted) && sorted[next] == sorted[first] {
			next++
		}
		key.Decode([]byte(sorted[first]), out.Children[0])
		vec.Append(out.Children[1], int32(next-first))
	}
	out.EndCollection()
}

// newChoice returns the accumulator of a function that picks one of the values. A value replaces
// the choice so far if replaces says so of their order.
func newChoice(replaces func(order int) bool) func(Call, bool) Accumulator {
	return func(call Call, retractions bool) Accumulator {
		if !retractions {
			return &choice{replaces: replaces}
		}
		return &bags{call: call, summarize: func(_ Call, values []string, out *vec.Vector) {
			chosen := values[0]
			for _, v := range values[1:] {
				if replaces(strings.Compare(v, chosen)) {
					chosen = v
				}
			}
			key.Decode([]byte(chosen), out)
		}}
	}
}

// choice needs to keep only the value chosen, as none is ever taken away.
type choice struct {
	replaces func(order int) bool
	chosen   [][]byte
	encoded  []byte
}

func (c *choice) Update(slots, rows []int32, values *vec.Vector, _ []vec.RowKind) {
	for i, slot := range slots {
		chosen := state.At(&c.chosen, slot)
		c.encoded = key.Append(c.encoded[:0], values, int(rows[i]), key.Order{})
		if len(*chosen) == 0 || c.replaces(bytes.Compare(c.encoded, *chosen)) {
			*chosen = append((*chosen)[:0], c.encoded...)
		}
	}
}

func (c *choice) Result(slot int32, out *vec.Vector) error {
	if chosen := *state.At(&c.chosen, slot); len(chosen) > 0 {
		key.Decode(chosen, out)
	} else {
		out.AppendNull()
	}
	return nil
}

func (c *choice) Clear(slot int32) {
	chosen := state.At(&c.chosen, slot)
	*chosen = (*chosen)[:0]
}
