package kafka

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestAResponseIsNotReusedWhileAReaderHasIt(t *testing.T) {
	t.Parallel()
	f, values := newFixture(t, 1), make([]string, 12_000)
	for i := range values {
		values[i] = strings.Repeat(fmt.Sprintf("%09d ", i), 100)
	}
	f.send(f.newClient(kgo.ProducerBatchCompression(kgo.NoCompression())), textRecords(0, values...)...)
	s := f.open(bounded(nil), nil)
	slow := s.source.NewReader().(*reader)
	check(t, slow.Claim(t.Context()))
	if slow.run.loan == nil {
		t.Fatal("a large response is not in a reused buffer")
	}
	rest := s.all()
	records := must(slow.Decode()).Records
	var first []string
	for i := range records.Len() {
		_, value := records.Bytes(i)
		first = append(first, string(value))
	}
	wantRows(t, append(first, rest...), values...)
}
