// Package demo is a Kafka broker with a stream of made-up orders, inside the process.
package demo

import (
	"context"
	_ "embed" // for the script
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Table is the table that the script writes.
const Table = "frazil_demo.orders"

const (
	topic      = "orders"
	partitions = 4
	burstEvery = 100 * time.Millisecond
	burstSize  = 5000
	// One order in badEvery has a quantity that is no number.
	badEvery = 70_001
)

//go:embed pipeline.sql
var script string

// A Broker listens on loopback.
type Broker struct{ cluster *kfake.Cluster }

// Start starts a broker with an empty topic.
func Start() (*Broker, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(partitions, topic))
	return &Broker{cluster}, err
}

// Close stops the broker.
func (b *Broker) Close() { b.cluster.Close() }

// Script returns a pipeline from the broker to Table.
func (b *Broker) Script() string {
	return strings.Replace(script, "BROKER", b.cluster.ListenAddrs()[0], 1)
}

// Produce sends orders at a steady rate for a while, and returns how many.
func (b *Broker) Produce(ctx context.Context, duration time.Duration) (sent int64, err error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.cluster.ListenAddrs()...), kgo.DefaultProduceTopic(topic),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	if err != nil {
		return 0, err
	}
	defer client.Close()
	ticker := time.NewTicker(burstEvery)
	defer ticker.Stop()
	for end := time.Now().Add(duration); time.Now().Before(end); <-ticker.C {
		records := make([]*kgo.Record, burstSize)
		now := time.Now().UTC().Format("2006-01-02 15:04:05.000")
		for i := range records {
			sent++
			records[i] = kgo.SliceRecord(order(sent, now))
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return sent, err
		}
	}
	return sent, nil
}

var (
	cities   = []string{"Oslo", "Tromsø", "Reykjavík", "Nuuk", "Sapporo", "Montréal", "Ushuaia", "Anchorage"}
	statuses = []string{"paid", "paid", "paid", "paid", "shipped", "shipped", "shipped", "cancelled"}
)

func order(id int64, now string) []byte {
	quantity := fmt.Sprint(1 + rand.N(10))
	if id%badEvery == 0 {
		quantity = `"a few"`
	}
	return fmt.Appendf(nil, `{"id":%d,"ts":%q,"customer":{"name":"customer-%d","city":"%s"},"quantity":%s,"price":%d.%02d,"status":%q}`,
		id, now, rand.N(10_000), cities[rand.N(len(cities))], quantity, 1+rand.N(200), rand.N(100), statuses[rand.N(len(statuses))])
}
