package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/frazil-dev/frazil/connector"
)

func TestCodecs(t *testing.T) {
	t.Parallel()
	for name, codec := range map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	} {
		t.Run(name, func(t *testing.T) {
			f, values := newFixture(t, 2), numbered(3000)
			client := f.newClient(kgo.ProducerBatchCompression(codec))
			f.send(client, textRecords(0, values[:2000]...)...)
			for some := range slices.Chunk(values[2000:], 40) {
				f.send(client, textRecords(0, some...)...)
			}
			wantRows(t, f.open(bounded(nil), nil).all(), values...)
			wantRows(t, f.open(settings{
				"scan.startup.mode": "specific-offsets", "scan.startup.specific-offsets": "partition:0,offset:333",
				"scan.bounded.mode": "specific-offsets", "scan.bounded.specific-offsets": "partition:0,offset:2050",
			}, nil).all(), values[333:2050]...)
		})
	}
}

func TestStartupAndBoundedModes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2)
	for i, value := range []string{"a", "b", "c", "d"} {
		f.send(f.client, &kgo.Record{Value: []byte(value), Timestamp: time.UnixMilli(int64(1000 * (i + 1)))})
	}
	f.send(f.client, &kgo.Record{Partition: 1, Value: []byte("x"), Timestamp: time.UnixMilli(1500)})
	commit := func(group string, offsets ...int64) {
		commits := kadm.Offsets{}
		for partition, offset := range offsets {
			commits.AddOffset("t", int32(partition), offset, -1)
		}
		check(t, f.admin().CommitAllOffsets(t.Context(), group, commits))
	}
	commit("both", 2, 1)
	commit("half", 3)
	commit("ahead", 9, 0)
	const start, end, group, reset = "scan.startup.", "scan.bounded.", "properties.group.id", "properties.auto.offset.reset"
	for _, c := range []struct {
		options     settings
		want, fails string
	}{
		{want: "abcdx"},
		{options: settings{group: "new"}, want: "abcdx"},
		{options: settings{group: "both"}, want: "cd"},
		{options: settings{group: "both", start + "mode": "EARLIEST-OFFSET"}, want: "abcdx"},
		{options: settings{group: "half", start + "mode": "group-offsets"}, want: "dx"},
		{options: settings{group: "half", reset: "latest"}, want: "d"},
		{options: settings{group: "half", reset: "none"}, fails: "no offset for topic 't' partition 1"},
		{options: settings{group: "ahead"}, fails: "from offset 9, but its log only runs from 0 to 4"},
		{options: settings{group: "ahead", reset: "earliest"}, want: "abcdx"},
		{options: settings{start + "mode": "latest-offset"}},
		{options: settings{start + "mode": "timestamp", start + "timestamp-millis": "2000"}, want: "bcd"},
		{options: settings{start + "mode": "specific-offsets", start + "specific-offsets": "partition:0,offset:3"}, want: "dx"},
		{options: settings{group: "both", start + "mode": "specific-offsets", start + "specific-offsets": "partition:0,offset:3"}, want: "d"},
		{options: settings{start + "mode": "specific-offsets", start + "specific-offsets": "partition:0,offset:5"}, fails: "offset 5"},
		{options: settings{start + "mode": "specific-offsets", start + "specific-offsets": "partition:2,offset:0"}, fails: "has partitions 0 to 1"},
		{options: settings{end + "mode": "timestamp", end + "timestamp-millis": "3000"}, want: "abx"},
		{options: settings{end + "mode": "specific-offsets", end + "specific-offsets": "partition:0,offset:1"}, want: "a"},
		{options: settings{group: "both", start + "mode": "earliest-offset", end + "mode": "group-offsets"}, want: "abx"},
		{options: settings{group: "half", end + "mode": "group-offsets"}, fails: "no offset for topic 't' partition 1"},
	} {
		t.Run(fmt.Sprint(c.options), func(t *testing.T) {
			f := *f
			f.TB = t
			s, err := f.tryOpen(bounded(c.options), nil)
			if c.fails != "" {
				wantError(t, err, c.fails)
				return
			}
			check(t, err)
			wantRows(t, sorted(s.all()), strings.Split(c.want, "")...)
		})
	}
}

func TestTransactions(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	one, two := f.newClient(kgo.TransactionalID("one")), f.newClient(kgo.TransactionalID("two"))
	begin := func(client *kgo.Client, values ...string) {
		check(t, client.BeginTransaction())
		f.send(client, textRecords(0, values...)...)
	}
	end := func(client *kgo.Client, how kgo.TransactionEndTry) { check(t, client.EndTransaction(t.Context(), how)) }
	begin(one, "x1")
	begin(two, "a")
	f.send(one, textRecords(0, "x2")...)
	f.produce(0, "b")
	end(one, kgo.TryAbort)
	begin(one, "c")
	end(two, kgo.TryCommit)
	end(one, kgo.TryCommit)
	begin(two, "x3")
	end(two, kgo.TryAbort)
	begin(one, "open") // at offset 10
	f.produce(0, "after")

	// The limit is the partition's: kfake lists no aborted transactions once the whole response is full.
	for _, maxBytes := range []string{"1", "200", "1000000"} {
		s := f.open(bounded(settings{"properties.max.partition.fetch.bytes": maxBytes}), nil)
		if wantRows(t, s.all(), "a", "b", "c"); s.offset(0) != 10 {
			t.Fatalf("ended at %d, want the last stable offset", s.offset(0))
		}
	}
	wantRows(t, f.open(bounded(nil), connector.Positions{"t": {Offsets: map[int32]int64{0: 2}}}).all(), "b", "c")
	wantRows(t, f.open(bounded(settings{"properties.isolation.level": "read_uncommitted"}), nil).all(),
		"x1", "a", "x2", "b", "c", "x3", "open", "after")

	s := f.open(settings{"scan.startup.mode": "latest-offset"}, nil)
	end(one, kgo.TryCommit)
	wantRows(t, s.until(func([]string) bool { return s.offset(0) == 13 }), "open", "after")
}

func TestCompactedTopic(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	must(f.admin().AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact")}}, "t"))
	for _, keys := range []string{"abc", "bb", "cd", "e"} {
		var records []*kgo.Record
		for _, key := range strings.Split(keys, "") {
			records = append(records, kgo.KeyStringRecord(key, key))
		}
		f.send(f.client, records...)
	}
	f.cluster.Compact()
	wantRows(t, f.open(bounded(nil), nil).all(), "a", "b", "c", "d", "e")
	s := f.open(settings{"scan.bounded.mode": "specific-offsets", "scan.bounded.specific-offsets": "partition:0,offset:4"}, nil)
	if wantRows(t, s.all(), "a"); s.offset(0) != 4 {
		t.Fatalf("ended at %d", s.offset(0))
	}
}

func TestDiscovery(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	options := settings{
		"topic": unset, "topic-pattern": "t|t[0-9]", "scan.startup.mode": "latest-offset",
		"scan.topic-partition-discovery.interval": "50 ms", "properties.fetch.max.wait.ms": "50",
	}
	create := func(topic string) {
		check(t, f.cluster.CreateTopic(topic, 1, nil))
		f.send(f.client, &kgo.Record{Topic: topic, Value: []byte(topic)})
	}
	f.produce(0, "old")
	s := f.open(options, nil)
	create("t10")
	create("t1")
	must(f.admin().CreatePartitions(t.Context(), 1, "t"))
	f.send(f.newClient(), textRecords(1, "new partition")...)
	wantRows(t, sorted(s.take(2)), "new partition", "t1")
	check(t, s.source.Close())

	create("t2")
	s.positions["other"] = connector.Stream{ID: "x", Offsets: map[int32]int64{0: 7}}
	s = f.open(bounded(options), s.positions)
	if wantRows(t, s.all(), "t2"); s.positions["other"].Offsets[0] != 7 {
		t.Fatal("the position of another stream was dropped")
	}
	wantRows(t, sorted(f.open(bounded(settings{"topic": "t2; t10;t2"}), nil).all()), "t10", "t2")
}

func TestAcknowledge(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2)
	f.produce(1, "a", "b")
	for group, commit := range map[string]bool{"on": true, "off": false} {
		options := bounded(settings{"properties.group.id": group, "properties.commit.offsets.on.checkpoint": fmt.Sprint(commit)})
		s := f.open(options, nil)
		s.all()
		s.positions["other"] = connector.Stream{Offsets: map[int32]int64{0: 7}}
		// Recovery may acknowledge before it opens the source.
		unopened := must(f.newSource(options))
		check(t, unopened.(connector.Acknowledger).Acknowledge(t.Context(), s.positions))
		committed, _ := f.admin().FetchOffsets(t.Context(), group)
		if offset, ok := committed.Lookup("t", 1); ok != commit || ok && offset.At != 2 {
			t.Fatalf("group %s has %v", group, committed)
		}
	}
}

func TestClaimEndsWithItsContext(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	s := f.open(nil, nil)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := s.reader.Claim(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	f.produce(0, "a")
	wantRows(t, s.take(1), "a")
}

func TestPartitionsTakeTurns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 4, kfake.NumBrokers(1))
	for range 5 {
		for partition := range int32(4) {
			f.produce(partition, numbered(100)...)
		}
	}
	// With one byte a fetch, only the order of the request gives each partition a turn.
	for _, maxBytes := range []string{"1", "1000000"} {
		s := f.open(settings{"properties.fetch.max.bytes": maxBytes}, nil)
		s.take(800)
		for partition := range int32(4) {
			if s.offset(partition) != 200 {
				t.Fatalf("with %s bytes a fetch: %v", maxBytes, s.positions)
			}
		}
	}
}

func TestBrokerWithoutTopicIDs(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, kfake.MaxVersions(kversion.V2_4_0()))
	f.produce(0, "a")
	s := f.open(bounded(settings{"properties.group.id": "g"}), nil)
	wantRows(t, s.all(), "a")
	check(t, s.source.(connector.Acknowledger).Acknowledge(t.Context(), s.positions))

	upgraded := newFixture(t, 1)
	upgraded.produce(0, "a", "b")
	wantRows(t, upgraded.open(bounded(nil), s.positions).all(), "b")
}
