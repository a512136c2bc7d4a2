package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/diag"
)

// A survey is the subscribed partitions at one moment.
type survey struct {
	topics  map[string]topic
	splits  []connector.Split // in order
	leaders map[connector.Split]leader
	// earliest and highest are the range of each log, open transactions included.
	earliest, highest offsets
}

// absenceGrace is how long a topic must be missing before that is believed, since brokers learn of
// a new topic one by one.
const absenceGrace = time.Second

// survey describes the subscribed topics, and checks them against the stored positions.
func (s *source) survey(ctx context.Context, stored connector.Positions) (*survey, error) {
	topics, err := s.cluster.describe(ctx, s.scan.subscription)
	if err == nil && s.checkPresent(ctx, topics, stored) != nil && sleep(ctx, min(absenceGrace, s.client.startTimeout/2)) {
		topics, err = s.cluster.describe(ctx, s.scan.subscription)
	}
	if err == nil {
		err = s.checkPresent(ctx, topics, stored)
	}
	if err != nil {
		return nil, err
	}
	v := &survey{topics: topics, leaders: map[connector.Split]leader{}}
	for _, name := range slices.Sorted(maps.Keys(topics)) {
		t := topics[name]
		if err := cmp.Or(t.err, t.checkID(name, stored[name].ID)); err != nil {
			return nil, err
		}
		for i, l := range t.leaders {
			split := connector.Split{Stream: name, Partition: int32(i)}
			v.splits, v.leaders[split] = append(v.splits, split), l
		}
	}
	if v.earliest, err = s.cluster.listOffsets(ctx, v.leaders, atEarliest, 0); err != nil {
		return nil, err
	}
	if v.highest, err = s.cluster.listOffsets(ctx, v.leaders, atLatest, 0); err != nil {
		return nil, err
	}
	for _, split := range v.splits {
		if offset, ok := stored.Offset(split); ok && !v.holds(split, offset) {
			return nil, lostf("%s", outOfRange(split, offset, v.earliest[split], v.highest[split]))
		}
	}
	return v, nil
}

// checkPresent returns an error if a stored partition or a listed topic does not exist.
func (s *source) checkPresent(ctx context.Context, topics map[string]topic, stored connector.Positions) error {
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		for _, partition := range slices.Sorted(maps.Keys(stored[name].Offsets)) {
			t := topics[name]
			if s.scan.includes(name) && t.err == nil && int(partition) >= len(t.leaders) {
				return gone(connector.Split{Stream: name, Partition: partition}, stored[name].Offsets[partition])
			}
		}
	}
	for _, name := range s.scan.topics {
		if _, ok := topics[name]; !ok {
			// The other topics only serve the hint, so a failure to list them is no matter.
			others, _ := s.cluster.describe(ctx, subscription{pattern: regexp.MustCompile("")})
			return diag.Newf("topic '%s' does not exist", name).Suggest(name, slices.Sorted(maps.Keys(others)))
		}
	}
	return nil
}

func gone(split connector.Split, offset int64) error {
	return lostf("%s, which was read up to offset %d, no longer exists", describeSplit(split), offset)
}

func (v *survey) holds(split connector.Split, offset int64) bool {
	return v.earliest[split] <= offset && offset <= v.highest[split]
}

func outOfRange(split connector.Split, offset, earliest, highest int64) string {
	if offset < earliest {
		return fmt.Sprintf("%s is to be read from offset %d, but its log starts at %d: the records between were deleted",
			describeSplit(split), offset, earliest)
	}
	return fmt.Sprintf("%s is to be read from offset %d, but its log only runs from %d to %d", describeSplit(split), offset, earliest, highest)
}

// resolve returns the offsets that a boundary names. It leaves out a partition for which neither
// the options nor the group have one.
func (s *source) resolve(ctx context.Context, v *survey, b boundary) (offsets, error) {
	switch b.mode {
	case modeEarliest:
		return v.earliest, nil
	case modeLatest:
		return s.cluster.listOffsets(ctx, v.leaders, atLatest, s.client.isolation)
	case modeTimestamp:
		// The ends are listed first, so that a record that arrives between the two is not passed.
		found, err := s.cluster.listOffsets(ctx, v.leaders, atLatest, s.client.isolation)
		if err != nil {
			return nil, err
		}
		timed, err := s.cluster.listOffsets(ctx, v.leaders, b.millis, s.client.isolation)
		maps.DeleteFunc(timed, func(_ connector.Split, offset int64) bool { return offset < 0 })
		maps.Copy(found, timed)
		return found, err
	case modeGroup, modeSpecific:
		found, err := s.cluster.groupOffsets(ctx, s.scan.group)
		if err != nil {
			return nil, err
		}
		for partition, offset := range b.offsets {
			split := connector.Split{Stream: s.scan.topics[0], Partition: partition}
			if _, ok := v.leaders[split]; !ok {
				return nil, diag.Newf("option '%sspecific-offsets' names partition %d, but topic '%s' has partitions 0 to %d",
					b.prefix, partition, split.Stream, len(v.splits)-1)
			}
			found[split] = offset
		}
		return found, nil
	}
	return nil, nil
}

// startPositions returns where a pipeline with no progress begins.
func (s *source) startPositions(ctx context.Context) (connector.Positions, error) {
	v, err := s.survey(ctx, nil)
	if err != nil {
		return nil, err
	}
	start := s.scan.start
	named, err := s.resolve(ctx, v, start)
	if err != nil {
		return nil, err
	}
	fallback := v.earliest
	if start.mode == modeGroup && s.scan.reset == "latest" {
		if fallback, err = s.resolve(ctx, v, boundary{mode: modeLatest}); err != nil {
			return nil, err
		}
	}
	positions := connector.Positions{}
	for _, split := range v.splits {
		offset, ok := named[split]
		switch {
		case !ok && start.mode == modeGroup && s.scan.reset == "none":
			return nil, diag.Newf("group '%s' has no offset for %s, and 'properties.auto.offset.reset' is 'none'", s.scan.group, describeSplit(split))
		case !ok:
			offset = fallback[split]
		case v.holds(split, offset) || start.mode == modeLatest || start.mode == modeTimestamp:
		case start.mode == modeSpecific:
			return nil, diag.Newf("%s", outOfRange(split, offset, v.earliest[split], v.highest[split])).
				Hintf("change 'scan.startup.specific-offsets'")
		case s.scan.reset == "" || s.scan.reset == "none":
			return nil, diag.Newf("by the offsets of group '%s', %s", s.scan.group, outOfRange(split, offset, v.earliest[split], v.highest[split])).
				Hintf("set 'properties.auto.offset.reset' or 'scan.startup.mode'")
		default:
			s.env.Log.Warn("the group's offset is outside the log, so auto.offset.reset applies",
				"topic", split.Stream, "partition", split.Partition, "offset", offset, "start", fallback[split])
			offset = fallback[split]
		}
		positions.Advance(split, v.topics[split.Stream].streamID, offset)
	}
	return positions, nil
}

// openPartitions returns every subscribed partition, with its first offset and its end.
func (s *source) openPartitions(ctx context.Context, from connector.Positions) ([]*partition, error) {
	v, err := s.survey(ctx, from)
	if err != nil {
		return nil, err
	}
	ends, err := s.resolve(ctx, v, s.scan.end)
	if err != nil {
		return nil, err
	}
	var partitions []*partition
	for _, split := range v.splits {
		p := newPartition(split, v.topics[split.Stream])
		var ok bool
		if p.next, ok = from.Offset(split); !ok {
			p.next = v.earliest[split]
		}
		if s.scan.bounded() {
			// As in Flink, a partition that specific offsets leave out ends where it starts.
			if p.end, ok = ends[split]; !ok && s.scan.end.mode == modeGroup {
				return nil, diag.Newf("'scan.bounded.mode' is '%s', but group '%s' has no offset for %s", modeGroup, s.scan.group, describeSplit(split))
			}
			if p.end > v.highest[split] && s.scan.end.mode == modeSpecific {
				s.env.Log.Warn("the end offset is past the end of the log, so the read waits for more records",
					"topic", split.Stream, "partition", split.Partition, "end", p.end, "log-end", v.highest[split])
			}
		}
		partitions = append(partitions, p)
	}
	return partitions, nil
}
