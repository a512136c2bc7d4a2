package kafka

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/diag"
)

// A cluster asks the brokers about topics and offsets.
type cluster struct {
	clientOptions
	kafka   *kgo.Client
	inflate *inflater
	lender  *lender
}

func newCluster(options clientOptions, workers int) (*cluster, error) {
	inflate := &inflater{free: make(chan []byte, workers+1)}
	lender := new(lender)
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.Dialer(lender.dialer(options.dial)),
		kgo.WithPools(inflate),
		kgo.MaxDecompressBatchBytes(maxBatchBytes),
		kgo.DisableClientMetrics(),
		// Our own loops do the long retries, and so they learn the cause of a failure.
		kgo.RequestRetries(2),
		kgo.RetryBackoffFn(func(int) time.Duration { return minBackoff }),
	}, options.client...)...)
	if err != nil {
		return nil, fmt.Errorf("kafka: %w", err)
	}
	// Only a client makes a decompressor that has a limit.
	inflate.Decompressor = client.OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	return &cluster{options, client, inflate, lender}, nil
}

// A topic is what the cluster says of one topic.
type topic struct {
	id [16]byte
	// streamID is the cluster's id and the topic's, as Kafka's tools print them.
	streamID string
	// leaders is indexed by partition.
	leaders []leader
	// err is set if the topic cannot be described just now.
	err error
}

// A leader is the broker that serves a partition.
type leader struct{ broker, epoch int32 }

const noBroker = -1

// describe returns those of the subscribed topics that exist. It never creates one.
func (c *cluster) describe(ctx context.Context, s subscription) (map[string]topic, error) {
	request := kmsg.NewPtrMetadataRequest()
	for _, name := range s.topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	response, err := request.RequestWith(ctx, c.kafka)
	if err != nil {
		return nil, err
	}
	var clusterID string
	if response.ClusterID != nil {
		clusterID = *response.ClusterID
	}
	topics := map[string]topic{}
	for _, t := range response.Topics {
		if t.Topic == nil || t.ErrorCode == kerr.UnknownTopicOrPartition.Code || s.pattern != nil && (t.IsInternal || !s.includes(*t.Topic)) {
			continue
		}
		found := topic{id: t.TopicID, streamID: clusterID + "/", leaders: make([]leader, len(t.Partitions))}
		if t.TopicID != [16]byte{} {
			found.streamID += base64.RawURLEncoding.EncodeToString(t.TopicID[:])
		}
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			found.err = fmt.Errorf("topic '%s': %w", *t.Topic, err)
		}
		for _, p := range t.Partitions {
			if p.Partition < 0 || int(p.Partition) >= len(found.leaders) {
				return nil, fmt.Errorf("the metadata of topic '%s' leaves out a partition", *t.Topic)
			}
			found.leaders[p.Partition] = leader{p.Leader, p.LeaderEpoch}
		}
		topics[*t.Topic] = found
	}
	return topics, nil
}

// checkID returns an error if the topic is not the one whose id was stored.
func (t topic) checkID(name, stored string) error {
	// A stored id that ends at the slash is from a broker that had no topic ids yet.
	if stored == "" || stored == t.streamID || strings.HasSuffix(stored, "/") && strings.HasPrefix(t.streamID, stored) {
		return nil
	}
	return lostf("topic '%s' was recreated, or is in another cluster: its cluster and topic id were %s and are now %s", name, stored, t.streamID)
}

func lostf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", connector.ErrPositionLost, fmt.Sprintf(format, args...))
}

func describeSplit(split connector.Split) string {
	return fmt.Sprintf("topic '%s' partition %d", split.Stream, split.Partition)
}

// offsets holds an offset for each of some partitions.
type offsets = map[connector.Split]int64

// The timestamps that ask ListOffsets for the ends of a log.
const (
	atLatest   = -1
	atEarliest = -2
)

// listOffsets returns each partition's first offset at or after a time, or -1 if there is none.
func (c *cluster) listOffsets(ctx context.Context, leaders map[connector.Split]leader, millis int64, isolation int8) (offsets, error) {
	byBroker := map[int32]map[string][]kmsg.ListOffsetsRequestTopicPartition{}
	for split, l := range leaders {
		if l.broker == noBroker {
			return nil, fmt.Errorf("%s: %w", describeSplit(split), kerr.LeaderNotAvailable)
		}
		if byBroker[l.broker] == nil {
			byBroker[l.broker] = map[string][]kmsg.ListOffsetsRequestTopicPartition{}
		}
		p := kmsg.NewListOffsetsRequestTopicPartition()
		p.Partition, p.CurrentLeaderEpoch, p.Timestamp = split.Partition, l.epoch, millis
		byBroker[l.broker][split.Stream] = append(byBroker[l.broker][split.Stream], p)
	}
	found := offsets{}
	for broker, topics := range byBroker {
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel = isolation
		for name, partitions := range topics {
			request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: name, Partitions: partitions})
		}
		response, err := request.RequestWith(ctx, c.kafka.Broker(int(broker)))
		if err != nil {
			return nil, fmt.Errorf("broker %d, at the address that it advertises: %w", broker, err)
		}
		for _, t := range response.Topics {
			for _, p := range t.Partitions {
				split := connector.Split{Stream: t.Topic, Partition: p.Partition}
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					return nil, fmt.Errorf("%s: %w", describeSplit(split), err)
				}
				found[split] = p.Offset
			}
		}
	}
	for split := range leaders {
		if _, ok := found[split]; !ok {
			return nil, fmt.Errorf("%s: the broker gave no offset", describeSplit(split))
		}
	}
	return found, nil
}

// groupOffsets returns what a consumer group has committed. No group has committed nothing.
func (c *cluster) groupOffsets(ctx context.Context, group string) (offsets, error) {
	found := offsets{}
	if group == "" {
		return found, nil
	}
	committed, err := kadm.NewClient(c.kafka).FetchOffsets(ctx, group)
	if err == nil {
		err = committed.Error()
	}
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, fmt.Errorf("reading the offsets of group '%s': %w", group, err)
	}
	committed.Each(func(o kadm.OffsetResponse) {
		if o.At >= 0 {
			found[connector.Split{Stream: o.Topic, Partition: o.Partition}] = o.At
		}
	})
	return found, nil
}

// The range of pauses between attempts.
const (
	minBackoff = 50 * time.Millisecond
	maxBackoff = 2 * time.Second
)

// persist repeats an attempt until it succeeds, fails for good, or the start timeout has passed.
// A *diag.Error is a failure for good.
func (c *cluster) persist(parent context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(parent, c.startTimeout)
	defer cancel()
	cause := fmt.Errorf("no answer within %v", c.startTimeout)
	for backoff := minBackoff; ; backoff = min(2*backoff, maxBackoff) {
		err := attempt(ctx)
		if _, final := errors.AsType[*diag.Error](err); err == nil || final || errors.Is(err, connector.ErrPositionLost) {
			return err
		}
		if ctx.Err() == nil {
			cause = err
		}
		if isRefusal(cause) || !sleep(ctx, backoff) {
			break
		}
	}
	if err := parent.Err(); err != nil {
		return err
	}
	return c.explain(cause)
}

// isRefusal reports whether asking again would get the same answer.
func isRefusal(err error) bool {
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return !code.Retriable
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return untrusted || notTLS
}

// explain adds the address and the likely remedy to a failure to reach the cluster.
func (c *cluster) explain(cause error) error {
	err := diag.Newf("cannot read from Kafka at %s over %s: %w", strings.Join(c.servers, ","), c.protocol, cause)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	_, answered := errors.AsType[*kerr.Error](cause)
	hungUp := errors.Is(cause, io.EOF) || errors.Is(cause, syscall.ECONNRESET)
	switch {
	case errors.Is(cause, kerr.SaslAuthenticationFailed):
		return err.Hintf("check the username and password in 'properties.sasl.jaas.config', and 'properties.sasl.mechanism'")
	case untrusted:
		return err.Hintf("'properties.ssl.truststore.location' must hold the broker's authority, and its certificate must name its host")
	case answered:
		return err
	case hungUp && strings.HasPrefix(c.protocol, "SASL_"):
		return err.Hintf("the broker hung up; check the username and password, and that 'properties.security.protocol' is that of its listener")
	case hungUp:
		return err.Hintf("the broker hung up; check that 'properties.security.protocol' is that of its listener")
	}
	return err.Hintf("check 'properties.bootstrap.servers' and 'properties.security.protocol'")
}

// sleep waits, and reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
