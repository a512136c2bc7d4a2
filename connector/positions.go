package connector

import "maps"

// A Split is an ordered sequence of records: a partition of a topic, or a file as partition 0.
type Split struct {
	Stream    string
	Partition int32
}

// Positions says how far each stream of a source has been read, by the stream's name.
// The JSON form is stored in checkpoints and tables.
type Positions map[string]Stream

// A Stream is the progress in one topic or file.
type Stream struct {
	// ID tells the stream from a namesake, such as by cluster and topic id. Only its source reads it.
	ID string `json:"id,omitempty"`
	// Offsets holds the offset of the next record to read in each partition. A partition that is
	// not here is read from its earliest record.
	Offsets map[int32]int64 `json:"offsets"`
}

// Offset returns the offset of the next record to read in a split, if there is one.
func (p Positions) Offset(split Split) (int64, bool) {
	offset, ok := p[split.Stream].Offsets[split.Partition]
	return offset, ok
}

// Advance moves a split forward to an offset, and reports whether it moved. It never moves back.
func (p Positions) Advance(split Split, streamID string, offset int64) bool {
	if current, ok := p.Offset(split); ok && current >= offset {
		return false
	}
	stream := p[split.Stream]
	if stream.Offsets == nil {
		stream.Offsets = map[int32]int64{}
	}
	stream.ID, stream.Offsets[split.Partition] = streamID, offset
	p[split.Stream] = stream
	return true
}

// Splits yields each split with its offset, in no order.
func (p Positions) Splits(yield func(Split, int64) bool) {
	for name, stream := range p {
		for partition, offset := range stream.Offsets {
			if !yield(Split{name, partition}, offset) {
				return
			}
		}
	}
}

// Clone returns a deep copy, which is never nil.
func (p Positions) Clone() Positions {
	clone := make(Positions, len(p))
	for name, stream := range p {
		clone[name] = Stream{stream.ID, maps.Clone(stream.Offsets)}
	}
	return clone
}

// Equal reports whether two sets of positions are the same.
func (p Positions) Equal(other Positions) bool {
	return maps.EqualFunc(p, other, func(a, b Stream) bool { return a.ID == b.ID && maps.Equal(a.Offsets, b.Offsets) })
}
