package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/frazil-dev/frazil/connector"
)

const (
	// bufferBytes is shared by one response for each broker and the one that is being claimed.
	bufferBytes = 16 << 20
	// maxResponseBytes limits a response, though a broker always sends at least one whole batch.
	maxResponseBytes = 2 << 20
	// minPartitionBytes keeps runs long enough to be cheap when there are many partitions.
	minPartitionBytes = 256 << 10
	// tailInterval spaces the requests at the end of the logs, so that each brings many records.
	tailInterval = 25 * time.Millisecond
)

// followBroker fetches the partitions that one broker leads.
func (f *fetcher) followBroker(broker int32) {
	var leases []lease
	for {
		var brokers int
		if leases, brokers = f.take(broker, leases[:0]); len(leases) == 0 {
			return
		}
		began := time.Now()
		pieces, behind, err := f.advance(broker, leases, min(f.cluster.maxBytes, int32(bufferBytes/(brokers+1)), maxResponseBytes))
		if err != nil {
			for _, l := range leases {
				l.failure = err
			}
		}
		if len(pieces) > 0 {
			select {
			case f.responses <- pieces:
			case <-f.ctx.Done():
			}
		}
		f.release(leases)
		if !behind {
			sleep(f.ctx, tailInterval-time.Since(began))
		}
	}
}

// advance takes the next step for some partitions, and reports whether more can be done at once.
// An error is that of the whole request, and passes.
func (f *fetcher) advance(broker int32, leases []lease, maxBytes int32) (pieces []piece, behind bool, err error) {
	if pieces = f.locate(leases); len(pieces) > 0 {
		return pieces, true, nil
	}
	if err := f.checkEpochs(broker, leases); err != nil {
		return nil, false, err
	}
	if leases = only(leases, func(l lease) bool { return l.failure == nil }); len(leases) == 0 {
		return nil, false, nil
	}
	answer, err := f.cluster.kafka.Broker(int(broker)).Request(f.ctx, f.newFetchRequest(leases, maxBytes))
	if err != nil {
		return nil, false, err
	}
	response := answer.(*fetchResponse)
	defer response.loan.release()
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return nil, false, err
	}
	results := indexResults(response.FetchResponse)
	// A broker owes a batch only to the first partition that has one, and to none if it throttles.
	owed := response.ThrottleMillis == 0
	for _, l := range leases {
		key := resultKey{id: l.topicID, partition: l.split.Partition}
		if response.Version < firstFetchByID {
			key = resultKey{name: l.split.Stream, partition: l.split.Partition}
		}
		result := results[key]
		if result == nil {
			behind = behind || l.backlog
			continue
		}
		if err := kerr.ErrorForCode(result.ErrorCode); err != nil {
			f.refused(l, err)
			continue
		}
		readable := result.HighWatermark
		if f.cluster.isolation == readCommitted {
			readable = result.LastStableOffset
		}
		from := l.next
		batches, err := l.sift(result, f.cluster.isolation)
		if err != nil {
			f.fail(fmt.Errorf("%s: %w", describeSplit(l.split), err))
			return nil, false, nil
		}
		owed = owed && len(result.RecordBatches) == 0
		f.crossGap(l, readable, owed)
		if l.next > from {
			l.served, l.trusted = f.turn.Add(1), l.leader.epoch
			response.loan.hold()
			pieces = append(pieces, piece{partition: l.partition, batches: batches, loan: response.loan, from: from, next: l.next, last: l.finished()})
		}
		l.backlog = l.next < min(readable, l.end) && !owed
		behind = behind || l.backlog
	}
	return pieces, behind && len(pieces) > 0, nil
}

func only(leases []lease, keep func(lease) bool) []lease {
	var kept []lease
	for _, l := range leases {
		if keep(l) {
			kept = append(kept, l)
		}
	}
	return kept
}

// locate finds the earliest offsets of new partitions, and returns an empty piece for each, which
// makes its position known.
func (f *fetcher) locate(leases []lease) (pieces []piece) {
	leases = only(leases, func(l lease) bool { return l.next == atEarliest })
	leaders := map[connector.Split]leader{}
	for _, l := range leases {
		leaders[l.split] = l.leader
	}
	earliest, err := f.cluster.listOffsets(f.ctx, leaders, atEarliest, 0)
	for _, l := range leases {
		if l.failure = err; err == nil {
			l.next = earliest[l.split]
			pieces = append(pieces, piece{partition: l.partition, from: l.next, next: l.next})
		}
	}
	return pieces
}

// checkEpochs asks a new leader whether its log holds all that was read from the last one. After an
// unclean election it may not, and may have other records at the same offsets.
func (f *fetcher) checkEpochs(broker int32, leases []lease) error {
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1
	asked := map[connector.Split]lease{}
	for _, l := range leases {
		if l.epoch < 0 || l.leader.epoch < 0 || l.trusted == l.leader.epoch {
			continue
		}
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != l.split.Stream {
			request.Topics = append(request.Topics, kmsg.OffsetForLeaderEpochRequestTopic{Topic: l.split.Stream})
		}
		t := &request.Topics[len(request.Topics)-1]
		t.Partitions = append(t.Partitions, kmsg.OffsetForLeaderEpochRequestTopicPartition{
			Partition: l.split.Partition, CurrentLeaderEpoch: l.leader.epoch, LeaderEpoch: l.epoch,
		})
		asked[l.split], l.failure = l, errors.New("the broker did not say where the leader epoch ends")
	}
	if len(asked) == 0 {
		return nil
	}
	response, err := request.RequestWith(f.ctx, f.cluster.kafka.Broker(int(broker)))
	if err != nil {
		return err
	}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			l, ok := asked[connector.Split{Stream: t.Topic, Partition: p.Partition}]
			if !ok {
				continue
			}
			if l.failure = kerr.ErrorForCode(p.ErrorCode); l.failure != nil {
				continue
			}
			if p.EndOffset >= 0 && p.EndOffset < l.next {
				l.failure = lostf("%s was read up to offset %d, but a new leader has truncated its log to %d", describeSplit(l.split), l.next, p.EndOffset)
				f.fail(l.failure)
			}
			l.trusted = l.leader.epoch
		}
	}
	return nil
}

// firstFetchByID is the version of Fetch that names topics by id.
const firstFetchByID = 13

func (f *fetcher) newFetchRequest(leases []lease, maxBytes int32) kmsg.Request {
	request := kmsg.NewPtrFetchRequest()
	request.ReplicaID, request.SessionEpoch = -1, -1
	request.MaxWaitMillis = int32(f.cluster.maxWait.Milliseconds())
	request.MinBytes, request.MaxBytes = f.cluster.minBytes, max(maxBytes, 1)
	request.IsolationLevel = f.cluster.isolation
	share := max(int(maxBytes)/len(leases), minPartitionBytes)
	room := 2 * int(request.MaxBytes)
	for _, l := range leases {
		p := kmsg.NewFetchRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.FetchOffset = l.split.Partition, l.leader.epoch, l.next
		// A broker cuts the last batch short at the limit, so a limit of few batches wastes much.
		p.PartitionMaxBytes = int32(max(1, min(max(share, 8*l.batchBytes), int(f.cluster.partitionMaxBytes))))
		// A broker looks into every log that it is asked for, even once the response is full.
		if l.backlog {
			if room <= 0 {
				continue
			}
			room -= int(p.PartitionMaxBytes)
		}
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != l.split.Stream {
			request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: l.split.Stream, TopicID: l.topicID})
		}
		t := &request.Topics[len(request.Topics)-1]
		t.Partitions = append(t.Partitions, p)
	}
	byName := slices.ContainsFunc(leases, func(l lease) bool { return l.topicID == [16]byte{} })
	return fetchRequest{request, f.cluster.lender, byName}
}

// A resultKey has a topic's name or its id, as the response's version does.
type resultKey struct {
	name      string
	id        [16]byte
	partition int32
}

func indexResults(response *kmsg.FetchResponse) map[resultKey]*kmsg.FetchResponseTopicPartition {
	results := map[resultKey]*kmsg.FetchResponseTopicPartition{}
	for _, t := range response.Topics {
		for i := range t.Partitions {
			results[resultKey{t.Topic, t.TopicID, t.Partitions[i].Partition}] = &t.Partitions[i]
		}
	}
	return results
}

// refused deals with the error that a broker gave for one partition.
func (f *fetcher) refused(l lease, err error) {
	l.failure = err
	switch {
	case errors.Is(err, kerr.OffsetOutOfRange):
		leaders := map[connector.Split]leader{l.split: l.leader}
		earliest, earliestErr := f.cluster.listOffsets(f.ctx, leaders, atEarliest, 0)
		highest, highestErr := f.cluster.listOffsets(f.ctx, leaders, atLatest, 0)
		if cmp.Or(earliestErr, highestErr) != nil {
			f.fail(lostf("%s is to be read from offset %d, which is outside its log", describeSplit(l.split), l.next))
			return
		}
		f.fail(lostf("%s", outOfRange(l.split, l.next, earliest[l.split], highest[l.split])))
	case errors.Is(err, kerr.TopicAuthorizationFailed), errors.Is(err, kerr.CorruptMessage),
		errors.Is(err, kerr.UnsupportedCompressionType), errors.Is(err, kerr.UnsupportedVersion):
		f.fail(fmt.Errorf("%s at offset %d: %w", describeSplit(l.split), l.next, err))
	}
}
