package kafka

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/connector"
)

// The values of scan.startup.mode and scan.bounded.mode.
const (
	modeEarliest  = "earliest-offset"
	modeLatest    = "latest-offset"
	modeGroup     = "group-offsets"
	modeTimestamp = "timestamp"
	modeSpecific  = "specific-offsets"
	modeUnbounded = "unbounded"
)

// scanOptions say which records are read.
type scanOptions struct {
	subscription
	start, end boundary
	group      string
	commit     bool
	// reset is properties.auto.offset.reset, or "".
	reset string
	// discovery is the time between searches for new partitions, or 0 for none.
	discovery time.Duration
}

// A subscription is a sorted list of topics, or else a pattern.
type subscription struct {
	topics      []string
	pattern     *regexp.Regexp
	patternText string
}

func (s subscription) includes(topic string) bool {
	if s.pattern != nil {
		return s.pattern.MatchString(topic)
	}
	return slices.Contains(s.topics, topic)
}

// A boundary is where reading starts or ends.
type boundary struct {
	// prefix is that of the boundary's options, such as "scan.startup.".
	prefix  string
	mode    string
	millis  int64
	offsets map[int32]int64
}

func readScanOptions(options connector.Options) scanOptions {
	options.Accept("scan.parallelism", "scan.watermark.emit.strategy", "scan.watermark.idle-timeout",
		"scan.watermark.alignment.group", "scan.watermark.alignment.max-drift", "scan.watermark.alignment.update-interval",
		"sink.partitioner", "sink.parallelism", "sink.semantic", "sink.delivery-guarantee", "sink.transactional-id-prefix",
		"sink.transaction-naming-strategy", "sink.buffer-flush.max-rows", "sink.buffer-flush.interval")
	properties := options.Under("properties.")
	scan := scanOptions{
		subscription: readSubscription(options),
		group:        properties.String("group.id", ""),
		commit:       properties.Bool("commit.offsets.on.checkpoint", true),
		reset:        properties.Choice("auto.offset.reset", "", "earliest", "latest", "none"),
		discovery: options.Duration("scan.topic-partition-discovery.interval",
			time.Duration(properties.Int("partition.discovery.interval.ms", 300_000))*time.Millisecond),
	}
	scan.start = scan.readBoundary(options.Under("scan.startup."), modeGroup, modeEarliest)
	scan.end = scan.readBoundary(options.Under("scan.bounded."), modeUnbounded, modeUnbounded)
	if scan.bounded() {
		scan.discovery = 0
	}
	return scan
}

func (s scanOptions) bounded() bool { return s.end.mode != modeUnbounded }

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

func readSubscription(options connector.Options) subscription {
	list, hasList := options.Lookup("topic")
	text, hasPattern := options.Lookup("topic-pattern")
	if hasPattern {
		if hasList {
			options.Fail("topic-pattern", "cannot be set together with 'topic'")
		}
		pattern, err := regexp.Compile(text)
		if err == nil {
			pattern, err = regexp.Compile(`^(?:` + text + `)$`)
		}
		if err != nil {
			options.Fail("topic-pattern", "is not a regular expression in RE2 syntax: %v", err)
		}
		return subscription{pattern: pattern, patternText: text}
	}
	topics := splitList(list, ";")
	if len(topics) == 0 {
		options.Fail("topic", "or 'topic-pattern' is required")
	}
	for _, topic := range topics {
		if !topicName.MatchString(topic) {
			options.Fail("topic", "holds '%s', which is not a topic name; separate topics with ';', or use 'topic-pattern'", topic)
		}
	}
	slices.Sort(topics)
	return subscription{topics: slices.Compact(topics)}
}

// readBoundary reads a mode that is one of those common to both boundaries, or own.
func (s scanOptions) readBoundary(options connector.Options, fallback, own string) boundary {
	options.Accept("timestamp-millis", "specific-offsets")
	b := boundary{
		prefix: options.Key(""),
		mode:   options.Choice("mode", fallback, own, modeLatest, modeGroup, modeTimestamp, modeSpecific),
	}
	switch b.mode {
	case modeGroup:
		if s.group == "" && options.Has("mode") {
			options.Fail("mode", "is '%s', which needs 'properties.group.id'", modeGroup)
		}
	case modeTimestamp:
		options.Required("timestamp-millis")
		if b.millis = options.Int("timestamp-millis", 0); b.millis < 0 {
			options.Fail("timestamp-millis", "must not be negative")
		}
	case modeSpecific:
		if len(s.topics) != 1 {
			options.Fail("mode", "is '%s', which needs exactly one topic", modeSpecific)
		}
		b.offsets = readSpecificOffsets(options)
	}
	return b
}

var specificOffset = regexp.MustCompile(`^partition\s*:\s*(\d+)\s*,\s*offset\s*:\s*(\d+)$`)

func readSpecificOffsets(options connector.Options) map[int32]int64 {
	const key = "specific-offsets"
	offsets := map[int32]int64{}
	for _, pair := range splitList(options.Required(key), ";") {
		match := specificOffset.FindStringSubmatch(pair)
		if match == nil {
			options.Fail(key, "must be like 'partition:0,offset:42;partition:1,offset:300', but holds '%s'", pair)
			break
		}
		partition, partitionErr := strconv.ParseInt(match[1], 10, 32)
		offset, offsetErr := strconv.ParseInt(match[2], 10, 64)
		if partitionErr != nil || offsetErr != nil {
			options.Fail(key, "holds a number that is too large in '%s'", pair)
		}
		if _, twice := offsets[int32(partition)]; twice {
			options.Fail(key, "names partition %d twice", partition)
		}
		offsets[int32(partition)] = offset
	}
	return offsets
}

// splitList returns the items of a list, trimmed, without empty ones.
func splitList(list, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(list, separator) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
