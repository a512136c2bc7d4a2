package changelog

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/frazil-dev/frazil/internal/format"
)

const orderFields = "id BIGINT NOT NULL, customer STRING, status STRING, total DECIMAL(10,2), placed TIMESTAMP(3), note STRING"

func order(r *rand.Rand) string {
	return fmt.Sprintf(`{"id":%d,"customer":"user%d@example.com","status":"%s","total":"%.2f","placed":"%s","note":null}`,
		r.IntN(1e9), r.IntN(1e5), [...]string{"new", "paid", "shipped"}[r.IntN(3)], r.Float64()*500,
		time.UnixMilli(1.7e12+r.Int64N(1e10)).UTC().Format("2006-01-02 15:04:05.000"))
}

const (
	debeziumSource = `"source":{"version":"3.1.0.Final","connector":"postgresql","name":"shop","ts_ms":1714557600000,` +
		`"snapshot":"false","db":"shop","schema":"public","table":"orders","txId":771,"lsn":24023128}`
	canalHead   = `"database":"shop","es":1714557600000,"id":9,"isDdl":false`
	maxwellHead = `"database":"shop","table":"orders","ts":1714557600,"xid":771,"commit":true`
)

// Each layout takes two rows, of which it may use only the first.
var shapes = []struct {
	name            string
	format          format.Format
	options, layout string
}{
	{"debezium-insert", Debezium, "", `{"before":null,"after":%[1]s,` + debeziumSource + `,"op":"c","ts_ms":1714557600123}`},
	{"debezium-update", Debezium, "", `{"before":%s,"after":%s,` + debeziumSource + `,"op":"u","ts_ms":1714557600123}`},
	{"canal-insert", Canal, "", `{"data":[%[1]s],` + canalHead + `,"old":null,"table":"orders","type":"INSERT"}`},
	{"canal-filtered", Canal, "table.include=ord.*", `{"data":[%[1]s],` + canalHead + `,"old":null,"table":"orders","type":"INSERT"}`},
	{"canal-update", Canal, "", `{"data":[%[1]s],` + canalHead + `,"old":[{"status":"new"}],"table":"orders","type":"UPDATE"}`},
	{"maxwell-insert", Maxwell, "", `{` + maxwellHead + `,"type":"insert","data":%[1]s}`},
	{"maxwell-update", Maxwell, "lax", `{` + maxwellHead + `,"type":"update","data":%[1]s,"old":{"status":"new"}}`},
}

func records(layout string) [][]byte {
	r, batch := rand.New(rand.NewPCG(5, 5)), make([][]byte, 2048)
	for i := range batch {
		batch[i] = fmt.Appendf(nil, layout, order(r), order(r))
	}
	return batch
}

// BenchmarkDecode reports the time for one record.
func BenchmarkDecode(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			tb, batch := newTable(b, s.format, s.options, orderFields), records(s.layout)
			b.SetBytes(int64(len(batch[0])))
			b.ReportAllocs()
			b.ResetTimer()
			for left := b.N; left > 0; left -= len(batch) {
				tb.Decode(batch[:min(left, len(batch))], tb.out)
			}
		})
	}
}

func TestDecodingDoesNotAllocate(t *testing.T) {
	for _, s := range shapes {
		tb, batch := newTable(t, s.format, s.options, orderFields), records(s.layout)
		allocations := testing.AllocsPerRun(2, func() { tb.Decode(batch, tb.out) })
		if allocations > 20 || tb.out.Rows.Len < len(batch) || len(tb.out.Bad) > 0 {
			t.Errorf("%s: %v allocations, %d rows, %d bad records", s.name, allocations, tb.out.Rows.Len, len(tb.out.Bad))
		}
	}
}
