package kafka

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
)

// emptyFetchesOfGap is how many empty answers in a row show that compaction has left a gap.
const emptyFetchesOfGap = 3

// A gapWatch counts the fetches from one offset that brought nothing, though the log went further.
type gapWatch struct {
	from, to int64
	fetches  int
}

// crossGap moves a partition over offsets at the end of its log that compaction has emptied, where
// no later batch says how far to go. empty is set if the broker owed a batch and sent none. Only a
// compacted topic is moved: in another, an empty answer may come from slow tiered storage.
func (f *fetcher) crossGap(l lease, readable int64, empty bool) {
	if !empty || readable <= l.next {
		return
	}
	if l.gap.fetches == 0 || l.gap.from != l.next {
		l.gap = gapWatch{from: l.next, to: readable}
	}
	if l.gap.fetches++; l.gap.fetches < emptyFetchesOfGap {
		return
	}
	l.gap.fetches = 0
	configs, err := kadm.NewClient(f.cluster.kafka).DescribeTopicConfigs(f.ctx, l.split.Stream)
	if err == nil && len(configs) == 1 && slices.ContainsFunc(configs[0].Configs, isCompaction) {
		l.next, l.epoch = min(l.gap.to, l.end), -1
	}
}

func isCompaction(config kadm.Config) bool {
	return config.Key == "cleanup.policy" && slices.Contains(splitList(config.MaybeValue(), ","), "compact")
}
