package kafka

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/frazil-dev/frazil/connector"
)

func TestPositionLostAtOpen(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.defaults["properties.auto.offset.reset"] = "earliest"
	f.produce(0, "a", "b", "c")
	id := f.open(nil, nil).positions["t"].ID
	resume := func(f *fixture, options settings, offsets map[int32]int64) error {
		_, err := f.tryOpen(options, connector.Positions{"t": {ID: id, Offsets: offsets}})
		return err
	}
	wantLost(t, resume(f, nil, map[int32]int64{0: 4}), "partition 0", "offset 4", "from 0 to 3")
	wantLost(t, resume(f, nil, map[int32]int64{1: 0}), "partition 1", "no longer exists")
	wantLost(t, resume(newFixture(t, 1, kfake.ClusterID("elsewhere")), nil, map[int32]int64{0: 0}), id, "elsewhere/")
	check(t, f.cluster.DeleteRecords("t", 0, 2))
	check(t, resume(f, nil, map[int32]int64{0: 2}))
	wantLost(t, resume(f, nil, map[int32]int64{0: 1}), "offset 1", "starts at 2")
	check(t, f.cluster.DeleteTopic("t"))
	wantLost(t, resume(f, settings{"topic": unset, "topic-pattern": "t.*"}, map[int32]int64{0: 2}), "no longer exists")
	check(t, f.cluster.CreateTopic("t", 1, nil))
	wantLost(t, resume(f, nil, map[int32]int64{0: 0}), "recreated")
}

func TestPositionLostWhileRunning(t *testing.T) {
	t.Parallel()
	for want, happen := range map[string]func(f *fixture){
		"was recreated": func(f *fixture) {
			check(f, f.cluster.DeleteTopic("t"))
			check(f, f.cluster.CreateTopic("t", 1, nil))
			f.send(f.newClient(), textRecords(0, "x", "y", "z")...)
		},
		"read up to offset 2, no longer exists": func(f *fixture) { check(f, f.cluster.DeleteTopic("t")) },
		"from offset 2, but its log starts at 3": func(f *fixture) {
			hold := f.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.NotLeaderForPartition, Count: -1})
			check(f, hold.Wait(f.Context(), 1))
			f.produce(0, "c", "d")
			check(f, f.cluster.DeleteRecords("t", 0, 3))
			hold.Remove()
		},
		"truncated its log to 1": func(f *fixture) {
			f.cluster.ControlKey(int16(kmsg.OffsetForLeaderEpoch), func(request kmsg.Request) (kmsg.Response, error, bool) {
				response := request.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
				response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{
					{Topic: "t", Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 1}}},
				}
				return response, nil, true
			})
			check(f, f.cluster.MoveTopicPartition("t", 0, (f.cluster.LeaderFor("t", 0)+1)%3))
			f.produce(0, "c")
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, 1)
			f.produce(0, "a", "b")
			s := f.open(settings{"properties.fetch.max.wait.ms": "20"}, nil)
			s.take(2)
			happen(f)
			rows, err := s.failure()
			wantRows(t, rows)
			wantLost(t, err, want)
		})
	}
}

func TestLeadersMove(t *testing.T) {
	t.Parallel()
	f, values := newFixture(t, 5), numbered(300)
	s := f.open(settings{"properties.fetch.max.wait.ms": "20", "properties.fetch.max.bytes": "1"}, nil)
	var rows []string
	for round := range slices.Chunk(values, 75) {
		for i, some := range slices.Collect(slices.Chunk(round, 5)) {
			f.produce(int32(i%5), some...)
		}
		rows = append(rows, s.take(30)...)
		f.cluster.ShufflePartitionLeaders()
		f.client = f.newClient()
	}
	wantRows(t, sorted(append(rows, s.take(len(values)-len(rows))...)), values...)
}

func TestOutageIsRetriedWithOneWarning(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	s := f.open(settings{"properties.fetch.max.wait.ms": "20"}, nil)
	var down atomic.Bool
	down.Store(true)
	f.cluster.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		f.cluster.KeepControl()
		if down.Load() {
			return nil, errors.New("hang up"), true
		}
		return nil, nil, false
	})
	f.log.await("trying again")
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if err := s.reader.Claim(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	down.Store(false)
	f.produce(0, "a")
	if wantRows(t, s.take(1), "a"); f.log.count("trying again") != 1 {
		t.Fatalf("%d warnings", f.log.count("trying again"))
	}
}

func TestLastingRefusalIsRetriedWithAWarning(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2, kfake.NumBrokers(1))
	fault := f.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Partitions: []int32{0}, Err: kerr.KafkaStorageError, Count: -1})
	f.produce(0, "a")
	f.produce(1, "b")
	s := f.open(bounded(nil), nil)
	wantRows(t, s.take(1), "b")
	f.log.await("partition 0: KAFKA_STORAGE_ERROR")
	fault.Remove()
	wantRows(t, s.all(), "a")
}

func TestReadIsDenied(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1)
	f.cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.TopicAuthorizationFailed, Count: -1})
	_, err := f.open(nil, nil).failure()
	wantError(t, err, "topic 't' partition 0", "TOPIC_AUTHORIZATION_FAILED")
}

func TestMissingTopic(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1, kfake.SeedTopics(1, "orders"), kfake.AllowAutoTopicCreation())
	_, err := f.tryOpen(settings{"topic": "ordres", "properties.allow.auto.create.topics": "true"}, nil)
	if wantError(t, err, "topic 'ordres' does not exist", "did you mean", "orders"); f.cluster.TopicInfo("ordres") != nil {
		t.Fatal("the topic was created")
	}
}

func TestUnreachableBroker(t *testing.T) {
	t.Parallel()
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	f := newTable(t, listener.Addr().String())
	f.defaults["properties.default.api.timeout.ms"] = "800"
	_, err := f.tryOpen(nil, nil)
	wantError(t, err, f.servers, "no answer within 800ms")
	check(t, listener.Close())
	_, err = f.tryOpen(nil, nil)
	wantError(t, err, f.servers, "refused")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := must(f.newSource(nil)).Start(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestEmptyTailIsCrossedOnlyWhenCompacted(t *testing.T) {
	t.Parallel()
	for policy, crossed := range map[string]bool{"compact,delete": true, "delete": false} {
		f := newFixture(t, 1)
		check(t, f.cluster.DeleteTopic("t"))
		check(t, f.cluster.CreateTopic("t", 1, settings{"cleanup.policy": policy}))
		f.send(f.client, keyed("k", "a"), keyed("l", "b"))
		fetches := 0
		f.cluster.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
			f.cluster.KeepControl()
			result := kmsg.NewFetchResponseTopicPartition()
			result.HighWatermark, result.LastStableOffset = 2, 2
			response := request.ResponseKind().(*kmsg.FetchResponse)
			response.Topics = []kmsg.FetchResponseTopic{
				{TopicID: request.(*kmsg.FetchRequest).Topics[0].TopicID, Partitions: []kmsg.FetchResponseTopicPartition{result}},
			}
			if fetches++; fetches > 3*emptyFetchesOfGap {
				return nil, nil, false
			}
			return response, nil, true
		})
		s := f.open(bounded(nil), nil)
		if rows := s.all(); (len(rows) == 0) != crossed || s.offset(0) != 2 {
			t.Fatalf("%s: read %q up to %d", policy, rows, s.offset(0))
		}
	}
}
