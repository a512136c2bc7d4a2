package kafka

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// BenchmarkRecords measures the way from a response to the values that a format is given, per record.
func BenchmarkRecords(b *testing.B) {
	const total = 20_000
	for codec, name := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		for _, perBatch := range []int{200, 10_000} {
			var result kmsg.FetchResponseTopicPartition
			for first := 0; first < total; first += perBatch {
				some := make([]kmsg.Record, perBatch)
				for i := range some {
					value := fmt.Appendf(nil, `{"id":"e%08d","event_time":"2027-01-02 10:%02d:%02d.%03d","data":"%010x"}`, first+i, i%60, i%59, i%1000, uint32(i*2654435761))
					some[i] = kmsg.Record{OffsetDelta: int32(i), TimestampDelta64: int64(i / 100), Value: value}
				}
				result.RecordBatches = append(result.RecordBatches, encodeBatch(kmsg.RecordBatch{FirstOffset: int64(first), Attributes: int16(codec)}, some...)...)
			}
			b.Run(fmt.Sprintf("%s/%d", name, perBatch), func(b *testing.B) {
				r, p := records{inflate: newInflater(b)}, testPartition(0)
				b.ReportAllocs()
				for b.Loop() {
					p.next = 0
					whole := piece{partition: p, batches: must(p.sift(&result, readCommitted)), next: total}
					for len(whole.batches) > 0 {
						must(r.load(whole.cut(2048), false))
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*total), "ns/record")
			})
			if codec != int(kgo.CodecNone) {
				continue
			}
			b.Run(fmt.Sprintf("%s/%d/franz-go", name, perBatch), func(b *testing.B) {
				options := kgo.ProcessFetchPartitionOpts{IsolationLevel: kgo.ReadCommitted(), Pools: []kgo.Pool{&recordPools{}}}
				b.ReportAllocs()
				for b.Loop() {
					fetched, _ := kgo.ProcessFetchPartition(options, &result, kgo.DefaultDecompressor(), nil)
					for _, record := range fetched.Records {
						record.Recycle()
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*total), "ns/record")
			})
		}
	}
}

// recordPools gives franz-go's own consumer its best case, for comparison.
type recordPools struct {
	wire    []kmsg.Record
	records [][]kgo.Record
}

func (p *recordPools) GetKRecords(int) []kmsg.Record     { return p.wire }
func (p *recordPools) PutKRecords(records []kmsg.Record) { p.wire = records }
func (p *recordPools) PutRecords(records []kgo.Record)   { p.records = append(p.records, records) }

func (p *recordPools) GetRecords(int) (records []kgo.Record) {
	if n := len(p.records); n > 0 {
		records, p.records = p.records[n-1], p.records[:n-1]
	}
	return records
}
