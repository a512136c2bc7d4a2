package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/frazil-dev/frazil/connector"
)

// warningInterval is the least time between two warnings of an outage.
const warningInterval = 30 * time.Second

// A partition is the state of reading one split.
type partition struct {
	split    connector.Split
	topicID  [16]byte
	streamID string
	// end is the offset at which a bounded read stops.
	end int64
	// expansion is how many times larger the last compressed batches became, or 0 before the first.
	expansion atomic.Int64

	// fetcher.mu guards these three.
	leader       leader // its broker is noBroker after a failure, until the next metadata
	failingSince time.Time
	taken        bool

	// The rest belongs to the broker loop that has taken the partition.
	cursor
}

// A cursor is a place in a partition's log.
type cursor struct {
	// next is the offset to fetch, or atEarliest in a partition that was just discovered.
	next int64
	// epoch is the leader epoch of the last batch, or -1 before the first.
	epoch int32
	// trusted is the epoch of the last leader that is known to have that batch.
	trusted int32
	// batchBytes is the size of the largest batch in the last response that had any.
	batchBytes int
	// backlog is set if the broker has more records to give at once.
	backlog bool
	// served orders the partitions by when they last got records.
	served int64
	// failure is why the last request failed, if it did.
	failure error
	gap     gapWatch
}

func newPartition(split connector.Split, t topic) *partition {
	return &partition{
		split: split, topicID: t.id, streamID: t.streamID, end: math.MaxInt64,
		leader: t.leaders[split.Partition],
		cursor: cursor{next: atEarliest, epoch: -1},
	}
}

func (p *partition) finished() bool { return p.next >= p.end }

// A fetcher keeps a loop running for each broker that leads a partition, and one that follows the
// cluster's metadata. A partition is in one request at a time, and its response is delivered before
// the next is sent, so its records stay in order when its leader changes.
type fetcher struct {
	cluster *cluster
	scan    scanOptions
	log     *slog.Logger

	// ctx ends, with the cause, when reading cannot go on.
	ctx   context.Context
	fail  context.CancelCauseFunc
	loops sync.WaitGroup
	// responses has no buffer: each broker's loop holds at most one.
	responses chan []piece
	stale     chan struct{}
	turn      atomic.Int64
	warned    time.Time

	mu         sync.Mutex
	changed    *sync.Cond // a partition may be free to take
	partitions []*partition
	brokers    map[int32]bool
}

func startFetcher(c *cluster, scan scanOptions, log *slog.Logger, partitions []*partition) *fetcher {
	f := &fetcher{
		cluster: c, scan: scan, log: log, partitions: partitions,
		responses: make(chan []piece), stale: make(chan struct{}, 1), brokers: map[int32]bool{},
	}
	f.changed = sync.NewCond(&f.mu)
	f.ctx, f.fail = context.WithCancelCause(context.Background())
	f.mu.Lock()
	defer f.mu.Unlock()
	context.AfterFunc(f.ctx, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.changed.Broadcast()
	})
	f.startBrokers()
	f.loops.Go(f.followMetadata)
	return f
}

func (f *fetcher) stop() {
	f.fail(errors.New("the Kafka source is closed"))
	f.loops.Wait()
}

// startBrokers sees that every leader has a loop. f.mu is held.
func (f *fetcher) startBrokers() {
	for _, p := range f.partitions {
		if broker := p.leader.broker; broker != noBroker && !f.brokers[broker] {
			f.brokers[broker] = true
			f.loops.Go(func() { f.followBroker(broker) })
		}
	}
	f.changed.Broadcast()
}

// A lease is a partition that a broker's loop has taken, with its leader at that time.
type lease struct {
	*partition
	leader leader
}

// take waits for the unfinished partitions that a broker leads, and returns them with the longest
// unserved first, and the number of brokers. It returns none once reading has stopped.
func (f *fetcher) take(broker int32, leases []lease) ([]lease, int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for ; f.ctx.Err() == nil; f.changed.Wait() {
		for _, p := range f.partitions {
			if p.leader.broker == broker && !p.taken && !p.finished() {
				p.taken, p.failure = true, nil
				leases = append(leases, lease{p, p.leader})
			}
		}
		if len(leases) > 0 {
			slices.SortStableFunc(leases, func(a, b lease) int { return cmp.Compare(a.served, b.served) })
			break
		}
	}
	return leases, len(f.brokers)
}

// release gives partitions back. One that failed waits for new metadata.
func (f *fetcher) release(leases []lease) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range leases {
		l.taken = false
		if l.failure != nil {
			l.partition.leader.broker = noBroker
			select {
			case f.stale <- struct{}{}:
			default:
			}
			continue
		}
		l.failingSince = time.Time{}
		if l.partition.leader.broker != l.leader.broker {
			f.changed.Broadcast()
		}
	}
}

// waiting reports whether the partition needs a leader. fetcher.mu is held.
func (p *partition) waiting() bool { return p.leader.broker == noBroker && (p.taken || !p.finished()) }

// followMetadata reads the metadata when a partition needs a leader, and at each discovery.
func (f *fetcher) followMetadata() {
	var discovery <-chan time.Time
	if f.scan.discovery > 0 {
		discovery = time.Tick(f.scan.discovery)
	}
	missing := map[*partition]time.Time{}
	for settled := true; f.ctx.Err() == nil; {
		if settled {
			select {
			case <-f.stale:
			case <-discovery:
			case <-f.ctx.Done():
			}
		}
		if lasted, cause := f.trouble(); cause != nil {
			// Leaders move all the time, so only a failure that lasts is worth a warning.
			if lasted > time.Second {
				f.warn(cause)
			}
			sleep(f.ctx, min(max(lasted, minBackoff), maxBackoff))
		} else if !settled {
			sleep(f.ctx, maxBackoff/2)
		}
		topics, err := f.cluster.describe(f.ctx, f.scan.subscription)
		if err != nil {
			f.warn(err)
		}
		settled = err == nil && f.apply(topics, missing)
	}
}

// trouble returns the oldest failure that leaves a partition with no leader, if there is one.
func (f *fetcher) trouble() (lasted time.Duration, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var oldest *partition
	for _, p := range f.partitions {
		if p.taken || !p.waiting() {
			continue
		}
		if p.failingSince.IsZero() {
			p.failingSince = time.Now()
		}
		if oldest == nil || p.failingSince.Before(oldest.failingSince) {
			oldest = p
		}
	}
	if oldest == nil {
		return 0, nil
	}
	return time.Since(oldest.failingSince), fmt.Errorf("%s: %w", describeSplit(oldest.split), cmp.Or[error](oldest.failure, kerr.LeaderNotAvailable))
}

// warn is called by followMetadata alone.
func (f *fetcher) warn(err error) {
	if f.ctx.Err() == nil && time.Since(f.warned) >= warningInterval {
		f.warned = time.Now()
		f.log.Warn("cannot read from Kafka; trying again", "cause", err.Error())
	}
}

// apply takes in new metadata, and reports whether every partition now has a leader. missing holds
// the time at which each partition was first found to be absent.
func (f *fetcher) apply(topics map[string]topic, missing map[*partition]time.Time) (settled bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := map[connector.Split]bool{}
	for _, p := range f.partitions {
		known[p.split] = true
		t, exists := topics[p.split.Stream]
		if !p.taken && p.finished() {
			continue
		}
		if errors.Is(t.err, kerr.TopicAuthorizationFailed) {
			f.fail(t.err)
		}
		if t.err != nil {
			continue
		}
		if err := t.checkID(p.split.Stream, p.streamID); exists && err != nil {
			f.fail(err)
			return true
		}
		if int(p.split.Partition) < len(t.leaders) {
			delete(missing, p)
			p.leader = t.leaders[p.split.Partition]
			continue
		}
		p.leader.broker = noBroker
		if since, ok := missing[p]; !ok {
			missing[p] = time.Now()
		} else if !p.taken && time.Since(since) > 2*absenceGrace {
			f.fail(gone(p.split, max(p.next, 0)))
		}
	}
	for name, t := range topics {
		for i := range t.leaders {
			if split := (connector.Split{Stream: name, Partition: int32(i)}); f.scan.discovery > 0 && t.err == nil && !known[split] {
				f.log.Info("found a new partition", "topic", name, "partition", i)
				f.partitions = append(f.partitions, newPartition(split, t))
			}
		}
	}
	f.startBrokers()
	return !slices.ContainsFunc(f.partitions, (*partition).waiting)
}
