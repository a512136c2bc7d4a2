package kafka

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/frazil-dev/frazil/connector"
)

var compressors = []kgo.Compressor{
	nil, must(kgo.DefaultCompressor(kgo.GzipCompression())), must(kgo.DefaultCompressor(kgo.SnappyCompression())),
	must(kgo.DefaultCompressor(kgo.Lz4Compression())), must(kgo.DefaultCompressor(kgo.ZstdCompression())),
}

// encodeBatch fills in a header's counts and checksum, and compresses as its attributes say.
func encodeBatch(header kmsg.RecordBatch, records ...kmsg.Record) []byte {
	for _, record := range records {
		fields := record.AppendTo(nil)[1:] // without the length, which is 0
		header.Records = append(binary.AppendVarint(header.Records, int64(len(fields))), fields...)
		header.LastOffsetDelta = max(header.LastOffsetDelta, record.OffsetDelta)
		header.NumRecords++
	}
	if compressor := compressors[header.Attributes&codecBits]; compressor != nil {
		header.Records, _ = compressor.Compress(&bytes.Buffer{}, header.Records)
	}
	header.Magic, header.Length = 2, int32(headerBytes-atLeaderEpoch+len(header.Records))
	return seal(header.AppendTo(nil))
}

func seal(b []byte) []byte {
	binary.BigEndian.PutUint32(b[atCRC:], crc32.Checksum(b[atAttributes:], castagnoli))
	return b
}

// newInflater makes a client, which never connects.
func newInflater(t testing.TB) *inflater {
	c := must(newCluster(clientOptions{client: []kgo.Opt{kgo.SeedBrokers("127.0.0.1:1")}}, 2))
	t.Cleanup(c.kafka.Close)
	return c.inflate
}

func testPartition(from int64) *partition {
	p := newPartition(connector.Split{Stream: "t"}, topic{leaders: make([]leader, 1)})
	p.next = from
	return p
}

// cutRuns sifts a response and cuts it into runs.
func cutRuns(p *partition, result kmsg.FetchResponseTopicPartition, batchSize int) (runs []run, err error) {
	whole := piece{partition: p, from: p.next}
	result.RecordBatches = slices.Clone(result.RecordBatches)
	whole.batches, err = p.sift(&result, readCommitted)
	for whole.next = p.next; err == nil && (runs == nil || len(whole.batches) > 0); {
		runs = append(runs, whole.cut(batchSize))
	}
	return runs, err
}

// randomLog has gaps, empty batches, every codec, and the interleaved transactions of three producers.
// Like a broker, it lists the aborted ones that end at or after from.
func randomLog(random *rand.Rand, from int64) (result kmsg.FetchResponseTopicPartition, end int64) {
	begun := map[int64]int64{}
	marker := func(producer int64) {
		commit := byte(random.IntN(2))
		if commit == 0 && end >= from {
			result.AbortedTransactions = append(result.AbortedTransactions,
				kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: producer, FirstOffset: begun[producer]})
		}
		header := kmsg.RecordBatch{FirstOffset: end, ProducerID: producer, Attributes: transactionalBit | controlBit}
		result.RecordBatches = append(result.RecordBatches, encodeBatch(header, kmsg.Record{Key: []byte{0, 0, 0, commit}})...)
		delete(begun, producer)
		end++
	}
	for range random.IntN(20) {
		end += int64(random.IntN(3))
		producer := int64(random.IntN(4))
		_, open := begun[producer]
		if open && random.IntN(2) == 0 {
			marker(producer)
			continue
		}
		header := kmsg.RecordBatch{
			FirstOffset: end, ProducerID: producer, PartitionLeaderEpoch: int32(end / 50), FirstTimestamp: 1 << 40, MaxTimestamp: 1 << 41,
			Attributes: int16(random.IntN(len(compressors)) | random.IntN(2)*logAppendTimeBit),
		}
		if producer > 0 {
			if header.Attributes |= transactionalBit; !open {
				begun[producer] = end
			}
		}
		var records []kmsg.Record
		for range random.IntN(1 << random.IntN(7)) {
			blob := func() []byte {
				return [][]byte{nil, {}, bytes.Repeat([]byte{byte(end)}, 1<<random.IntN(10))}[random.IntN(3)]
			}
			records = append(records, kmsg.Record{
				OffsetDelta: header.LastOffsetDelta, TimestampDelta64: random.Int64N(1<<random.IntN(40)) - 50, Key: blob(), Value: blob(),
				Headers: make([]kmsg.Header, random.IntN(3)),
			})
			header.LastOffsetDelta += int32(1 + random.IntN(2)*random.IntN(200))
		}
		result.RecordBatches = append(result.RecordBatches, encodeBatch(header, records...)...)
		end += int64(header.LastOffsetDelta) + 1
	}
	return result, end
}

func spellRecord(offset, millis int64, epoch int32, key, value []byte, headers int) string {
	return fmt.Sprint(offset, millis, epoch, key == nil, len(key), value == nil, crc32.ChecksumIEEE(value), headers)
}

func TestRunsAgreeWithFranzGo(t *testing.T) {
	t.Parallel()
	inflate := newInflater(t)
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		p := testPartition(random.Int64N(1 << random.IntN(10)))
		result, end := randomLog(random, p.next)
		result.RecordBatches = result.RecordBatches[:max(0, len(result.RecordBatches)-random.IntN(100))]
		if random.IntN(2) == 0 {
			p.end = p.next + 1 + random.Int64N(end+1)
		}
		fetched, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{Offset: p.next, IsolationLevel: kgo.ReadCommitted()}, &result, kgo.DefaultDecompressor(), nil)
		check(t, fetched.Err)
		var want []string
		for _, r := range fetched.Records {
			if r.Offset < p.end {
				want = append(want, spellRecord(r.Offset, r.Timestamp.UnixMilli(), r.LeaderEpoch, r.Key, r.Value, len(r.Headers)))
			}
		}

		at, batchSize := p.next, 1+random.IntN(40)
		runs := must(cutRuns(p, result, batchSize))
		loaded, nexts := make([]records, len(runs)), make([]int64, len(runs))
		var workers sync.WaitGroup
		for i, run := range runs {
			loaded[i].inflate = inflate
			workers.Go(func() { nexts[i] = must(loaded[i].load(run, i%2 == 0)) })
		}
		workers.Wait()
		var got []string
		for i := range loaded {
			r := &loaded[i]
			for j := range r.Len() {
				d, headers := r.detail(j), 0
				eachHeader(d.headers, func(_, _ []byte) { headers++ })
				got = append(got, spellRecord(d.offset, d.millis, d.epoch, r.keys[j], r.values[j], headers))
			}
			if n := r.Len(); n > batchSize || nexts[i] < at || n > 0 && (r.Offset(0) < at || r.Offset(n-1) >= nexts[i]) {
				t.Fatalf("seed %d: run %d has %d records, from %d to %d", seed, i, n, at, nexts[i])
			}
			at = nexts[i]
		}
		if !slices.Equal(got, want) || at != min(next, p.end) {
			t.Fatalf("seed %d: got %d records up to %d, want %d up to %d", seed, len(got), at, len(want), min(next, p.end))
		}
	}
}

func TestRunsOfCompressedRecordsStaySmall(t *testing.T) {
	t.Parallel()
	big := make([]kmsg.Record, 100)
	for i := range big {
		big[i] = kmsg.Record{OffsetDelta: int32(i), Value: make([]byte, 20_000)}
	}
	p := testPartition(0)
	whole := piece{partition: p, next: 1000}
	for i := range int64(10) {
		whole.batches = append(whole.batches, encodeBatch(kmsg.RecordBatch{FirstOffset: 100 * i, Attributes: int16(kgo.CodecZstd)}, big...)...)
	}
	r := records{inflate: newInflater(t)}
	if must(r.load(whole.cut(4096), false)); r.Len() != 100 {
		t.Fatalf("the first run, whose size is unknown, has %d records", r.Len())
	}
	for len(whole.batches) > 0 {
		if must(r.load(whole.cut(4096), false)); len(r.inflated) > runBytes*11/10 {
			t.Fatalf("a run has %d bytes", len(r.inflated))
		}
	}
}

func TestDamagedBatches(t *testing.T) {
	t.Parallel()
	r := records{inflate: newInflater(t)}
	read := func(b []byte, batchSize int) error {
		runs, err := cutRuns(testPartition(0), kmsg.FetchResponseTopicPartition{RecordBatches: b}, batchSize)
		if err == nil {
			_, err = r.load(runs[len(runs)-1], false)
		}
		return err
	}
	change := func(at int, value byte) []byte {
		b := encodeBatch(kmsg.RecordBatch{FirstOffset: 7}, kmsg.Record{Value: []byte("a")}, kmsg.Record{OffsetDelta: 1})
		b[at] = value
		return b
	}
	wantError(t, read(change(atMagic, 1), 9), "message format 1")
	for _, b := range [][]byte{
		change(atAttributes+1, controlBit), change(atLength, 0xff), seal(change(atAttributes+1, 7)), seal(change(headerBytes, 0x7e)),
		seal(change(atCount+3, 3)), seal(change(atCount+3, 1)), seal(change(atCount, 0x7f)),
	} {
		wantError(t, read(b, 1<<20), "offset 7 is corrupt")
		wantError(t, read(b, 1), "offset 7 is corrupt")
	}
	bomb := encodeBatch(kmsg.RecordBatch{NumRecords: 1, Records: binary.AppendUvarint(nil, maxBatchBytes+1)})
	bomb[atAttributes+1] = byte(kgo.CodecSnappy)
	wantError(t, read(seal(bomb), 9), "limit of 128 MiB")
}

func TestTimestampOutOfRangeIsABadRecord(t *testing.T) {
	f := newTable(t, "127.0.0.1:1")
	f.readMetadata("timestamp")
	b := encodeBatch(kmsg.RecordBatch{FirstTimestamp: 1},
		kmsg.Record{Value: []byte("a"), TimestampDelta64: 1 << 60}, kmsg.Record{Value: []byte("b"), OffsetDelta: 1})
	r := &reader{
		run:     must(cutRuns(testPartition(0), kmsg.FetchResponseTopicPartition{RecordBatches: b}, 9))[0],
		records: records{inflate: newInflater(t)}, rows: must(f.newSource(nil)).(*source).layout.newAssembler(),
	}
	s := session{fixture: f, positions: connector.Positions{}, ended: map[connector.Split]bool{}}
	if wantRows(t, s.accept(must(r.Decode())), "b|1000"); !strings.Contains(fmt.Sprint(s.bad), "offset 0: metadata 'timestamp'") {
		t.Fatal(s.bad)
	}
}

func FuzzRecords(f *testing.F) {
	f.Add(encodeBatch(kmsg.RecordBatch{}, kmsg.Record{Key: []byte("k"), Headers: []kmsg.Header{{Key: "h"}}}, kmsg.Record{OffsetDelta: 1}), uint8(0))
	inflate := newInflater(f)
	f.Fuzz(func(t *testing.T, b []byte, batchSize uint8) {
		if b = slices.Clone(b); len(b) >= headerBytes {
			binary.BigEndian.PutUint32(b[atLength:], uint32(len(b)-atLeaderEpoch))
			b[atCount], b[atCount+1] = 0, 0
			seal(b)
		}
		runs, _ := cutRuns(testPartition(0), kmsg.FetchResponseTopicPartition{RecordBatches: b}, 1+int(batchSize))
		r := records{inflate: inflate}
		for _, run := range runs {
			if _, err := r.load(run, true); err != nil {
				return
			}
			for i := range r.Len() {
				if _ = checkHeaders(r.detail(i)); r.Offset(i) < run.from || r.Offset(i) >= run.next {
					t.Fatalf("offset %d is outside the run", r.Offset(i))
				}
			}
		}
	})
}
