package kafka

import (
	"crypto/tls"
	"log/slog"
	"math"
	"net"
	"regexp"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/frazil-dev/frazil/connector"
)

// clientOptions are the Java client's properties that say how to talk to the brokers.
type clientOptions struct {
	servers  []string
	protocol string
	client   []kgo.Opt
	dial     dialFunc
	// isolation is the protocol's isolation level.
	isolation int8
	// startTimeout limits Start, Open and Acknowledge.
	startTimeout time.Duration
	maxWait      time.Duration

	minBytes, maxBytes, partitionMaxBytes int32
}

const readCommitted int8 = 1

// idleProperties are settings of Java's consumer and producer, and of Flink's wrappers, that have
// no meaning here. They are listed so that a misspelt property is an error.
var idleProperties = strings.Fields(`
	acks allow.auto.create.topics auto.commit.interval.ms auto.include.jmx.reporter batch.size
	bootstrap.resolve.timeout.ms buffer.memory buffer.memory.allocation.strategy check.crcs client.dns.lookup
	client.rack compression.gzip.level compression.lz4.level compression.type compression.zstd.level
	connections.max.idle.ms delivery.timeout.ms enable.auto.commit enable.idempotence enable.metrics.push
	exclude.internal.topics flink.disable-metrics flink.partition-discovery.interval-millis flink.poll-timeout
	group.instance.id group.protocol group.remote.assignor heartbeat.interval.ms key.deserializer key.serializer
	linger.ms max.block.ms max.in.flight.requests.per.connection max.poll.interval.ms max.poll.records
	max.request.size metadata.cluster.check.enable metadata.max.age.ms metadata.max.idle.ms
	metadata.recovery.rebootstrap.trigger.ms metadata.recovery.strategy metric.reporters metrics.num.samples
	metrics.recording.level metrics.sample.window.ms partition.assignment.strategy
	partitioner.adaptive.partitioning.enable partitioner.availability.timeout.ms partitioner.class
	partitioner.ignore.keys partitioner.rack.aware receive.buffer.bytes reconnect.backoff.max.ms
	reconnect.backoff.ms register.consumer.metrics register.producer.metrics retries retry.backoff.max.ms
	retry.backoff.ms sasl.kerberos.kinit.cmd sasl.kerberos.min.time.before.relogin sasl.kerberos.service.name
	sasl.kerberos.ticket.renew.jitter sasl.kerberos.ticket.renew.window.factor sasl.login.connect.timeout.ms
	sasl.login.read.timeout.ms sasl.login.refresh.buffer.seconds sasl.login.refresh.min.period.seconds
	sasl.login.refresh.window.factor sasl.login.refresh.window.jitter sasl.login.retry.backoff.max.ms
	sasl.login.retry.backoff.ms security.providers send.buffer.bytes session.timeout.ms
	socket.connection.setup.timeout.max.ms ssl.client.auth ssl.keymanager.algorithm ssl.protocol ssl.provider
	ssl.secure.random.implementation ssl.trustmanager.algorithm transaction.timeout.ms
	transaction.two.phase.commit.enable transactional.id value.deserializer value.serializer zookeeper.connect`)

// pluginProperties name Java classes that would change what is read, or how we log in.
var pluginProperties = []string{
	"config.providers", "interceptor.classes", "sasl.client.callback.handler.class",
	"sasl.login.callback.handler.class", "sasl.login.class", "ssl.engine.factory.class",
}

func readClientOptions(properties connector.Options, log *slog.Logger) clientOptions {
	properties.Accept(idleProperties...)
	number := func(key string, fallback, least int64) int32 {
		value := properties.Int(key, fallback)
		if value < least || value > math.MaxInt32 {
			properties.Fail(key, "must be between %d and %d", least, math.MaxInt32)
		}
		return int32(value)
	}
	millis := func(key string, fallback, least int64) time.Duration {
		return time.Duration(number(key, fallback, least)) * time.Millisecond
	}
	c := clientOptions{
		servers:           readServers(properties),
		protocol:          properties.Choice("security.protocol", "PLAINTEXT", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
		startTimeout:      millis("default.api.timeout.ms", 10_000, 1),
		maxWait:           millis("fetch.max.wait.ms", 500, 0),
		minBytes:          number("fetch.min.bytes", 1, 0),
		maxBytes:          number("fetch.max.bytes", maxResponseBytes, 0),
		partitionMaxBytes: number("max.partition.fetch.bytes", maxResponseBytes, 0),
	}
	if properties.Choice("isolation.level", "read_committed", "read_committed", "read_uncommitted") == "read_committed" {
		c.isolation = readCommitted
	}
	dialer := &net.Dialer{Timeout: millis("socket.connection.setup.timeout.ms", 4_000, 1)}
	c.dial = dialer.DialContext
	c.client = []kgo.Opt{
		kgo.SeedBrokers(c.servers...),
		kgo.ClientID(properties.String("client.id", properties.String("client.id.prefix", "frazil"))),
		// franz-go takes no timeout outside this range.
		kgo.RequestTimeoutOverhead(min(max(millis("request.timeout.ms", 30_000, 0), time.Second), 15*time.Minute)),
	}
	if mechanism := readSASL(properties, c.protocol); mechanism != nil {
		c.client = append(c.client, kgo.SASL(mechanism))
	}
	if config := readTLS(properties, c.protocol, log); config != nil {
		c.dial = (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext
	}
	for _, key := range pluginProperties {
		if properties.String(key, "") != "" {
			properties.Fail(key, "names Java classes, which are not supported")
		}
	}
	return c
}

// serverAddress allows a listener's name in front, as Java does.
var serverAddress = regexp.MustCompile(`^(?:[\w-]+://)?((?:[\w.-]+|\[[\w:.%]+\]):\d{1,5})$`)

func readServers(properties connector.Options) []string {
	const key = "bootstrap.servers"
	var servers []string
	for i, server := range splitList(properties.String(key, ""), ",") {
		match := serverAddress.FindStringSubmatch(server)
		if match == nil {
			// The text is not shown, as it may be a URL with a password.
			properties.Fail(key, "must be like 'host1:9092,host2:9092', but entry %d is not a host and a port", i+1)
			return nil
		}
		servers = append(servers, match[1])
	}
	if len(servers) == 0 {
		properties.Fail(key, "is required")
	}
	return servers
}
