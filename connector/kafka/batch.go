package kafka

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A batch is bytes that start with a record batch of message format 2. The layout is at
// https://kafka.apache.org/documentation/#recordbatch.
type batch []byte

// Where the fields of a batch's header start.
const (
	atLength          = 8
	atLeaderEpoch     = 12
	atMagic           = 16
	atCRC             = 17
	atAttributes      = 21
	atLastOffsetDelta = 23
	atFirstTimestamp  = 27
	atMaxTimestamp    = 35
	atProducerID      = 43
	atCount           = 57
	headerBytes       = 61
)

// The bits of a batch's attributes.
const (
	codecBits        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
)

func (b batch) int32(at int) int32 { return int32(binary.BigEndian.Uint32(b[at:])) }
func (b batch) int64(at int) int64 { return int64(binary.BigEndian.Uint64(b[at:])) }
func (b batch) has(bit byte) bool  { return b[atAttributes+1]&bit != 0 }

func (b batch) size() int    { return atLeaderEpoch + int(b.int32(atLength)) }
func (b batch) count() int   { return int(b.int32(atCount)) }
func (b batch) first() int64 { return b.int64(0) }

// next is the offset after the batch. Compaction keeps it, even when it removes the last records.
func (b batch) next() int64 { return b.first() + int64(b.int32(atLastOffsetDelta)) + 1 }

func (b batch) codec() kgo.CompressionCodecType {
	return kgo.CompressionCodecType(b[atAttributes+1] & codecBits)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (b batch) check() error {
	if magic := b[atMagic]; magic != 2 {
		return fmt.Errorf("the records at offset %d are in message format %d; only format 2, of Kafka 0.11 and later, is supported", b.first(), magic)
	}
	if b.size() < headerBytes || b.count() < 0 || int64(b.count()) > b.next()-b.first() ||
		crc32.Checksum(b[atAttributes:b.size()], castagnoli) != uint32(b.int32(atCRC)) {
		return b.corrupt()
	}
	return nil
}

func (b batch) corrupt() error {
	return fmt.Errorf("the record batch at offset %d is corrupt", b.first())
}

// sift moves the partition past the whole batches of a response, and returns those that hold records
// to read. It closes up the others in place.
func (p *partition) sift(result *kmsg.FetchResponseTopicPartition, isolation int8) ([]byte, error) {
	var aborts aborts
	if isolation == readCommitted {
		aborts = newAborts(result.AbortedTransactions)
	}
	data := result.RecordBatches
	kept, largest := 0, 0
	for at := 0; len(data)-at > atMagic && !p.finished(); {
		b := batch(data[at:])
		size := b.size()
		if largest = max(largest, size); size > len(b) {
			break // cut short by the limit on the response
		}
		if err := b.check(); err != nil {
			return nil, err
		}
		aborted := aborts.includes(b)
		if b.next() > p.next {
			p.next, p.epoch = min(b.next(), p.end), b.int32(atLeaderEpoch)
			if !aborted && !b.has(controlBit) && b.count() > 0 && b.first() < p.end {
				if kept < at {
					copy(data[kept:], b[:size])
				}
				kept += size
			}
		}
		at += size
	}
	p.batchBytes = cmp.Or(largest, p.batchBytes)
	return data[:kept], nil
}

// aborts follows the aborted transactions of a response.
type aborts struct {
	// coming are those that have not begun, by first offset.
	coming []kmsg.FetchResponseTopicPartitionAbortedTransaction
	// open holds the producers of those that have begun and not ended.
	open map[int64]bool
}

func newAborts(list []kmsg.FetchResponseTopicPartitionAbortedTransaction) aborts {
	if len(list) == 0 {
		return aborts{}
	}
	slices.SortFunc(list, func(a, b kmsg.FetchResponseTopicPartitionAbortedTransaction) int {
		return cmp.Compare(a.FirstOffset, b.FirstOffset)
	})
	return aborts{list, map[int64]bool{}}
}

// includes reports whether a batch is part of an aborted transaction. It must see each batch in order.
func (a *aborts) includes(b batch) bool {
	if !b.has(transactionalBit) {
		return false
	}
	for ; len(a.coming) > 0 && a.coming[0].FirstOffset < b.next(); a.coming = a.coming[1:] {
		a.open[a.coming[0].ProducerID] = true
	}
	producer := b.int64(atProducerID)
	aborted := a.open[producer]
	// A producer has one transaction open at a time, so its next marker is the one that aborts.
	if b.has(controlBit) {
		delete(a.open, producer)
	}
	return aborted
}
