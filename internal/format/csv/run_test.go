package csv

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func TestRunsAgreeWithSingleRecords(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	row := types.RowOf()
	for i, typ := range []types.Type{{Kind: types.VarChar}, {Kind: types.Int}, {Kind: types.Decimal, Precision: 3, Scale: 1}, {Kind: types.VarChar}, {Kind: types.Timestamp, Precision: 3}} {
		row.Fields = append(row.Fields, types.Field{Name: fmt.Sprint("c", i), Type: typ})
	}
	odd := []string{"", `"`, `""`, ",", " ", `\`, "\n", "\r", "é", "\xc3", "\xa9", "-", ".", "99", "3000000000", "\ufeff", strings.Repeat("long", 9)}
	describe := func(out *format.Decoded) string {
		text := fmt.Sprint(out.Rows.Len, out.Rows.Origins, out.Bad, out.Ignored)
		for _, v := range out.Rows.Columns {
			text += fmt.Sprint(v.Len(), string(v.Data), v.Offsets, v.Nulls)
		}
		return text
	}
	for range 20000 {
		flip := func() bool { return random.IntN(2) == 0 }
		s := settings{
			delimiter: []byte(","), quote: []byte(`"`)[:min(random.IntN(5), 1)], escape: []byte(`\`)[:random.IntN(2)],
			strict: flip(), inFile: flip(), ignoreErrors: flip(), hasNullLiteral: flip(),
		}
		records := make([][]byte, 1+random.IntN(3))
		for i := range records {
			record := []string{`a,1,2.5,b`, `"a,b","-7",0.1,"c""d"`, `,,,`, `"",5,10,""`}[random.IntN(4)]
			record += ",2024-01-31 13:45:" + []string{"07", "59.5", "00.123", "00.1234", "08Z", "60"}[random.IntN(6)]
			for flip() {
				at := random.IntN(len(record) + 1)
				record = record[:at] + odd[random.IntN(len(odd))] + record[at:]
			}
			records[i] = []byte(record)
		}
		d := newDecoder(s, format.Schema{Row: row, Read: row})
		got, want := &format.Decoded{Rows: vec.NewBatch(row)}, &format.Decoded{Rows: vec.NewBatch(row)}
		d.Decode(records, got)
		for n, record := range records {
			d.decodeAlone(record, n, want)
		}
		if describe(got) != describe(want) {
			t.Fatalf("%q with %+v:\ngot  %s\nwant %s", records, s, describe(got), describe(want))
		}
	}
}

// A quote of several bytes is framed without the shortcut that looks only at a line's last quote.
func TestFramingDoesNotDependOnTheQuote(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{`"`, `"`, ",", ",", " ", "\n", "\r", `\`, "#", "a", "some text"}
	for range 20000 {
		var text string
		for range random.IntN(20) {
			text += pieces[random.IntN(len(pieces))]
		}
		s := settings{delimiter: []byte(","), escape: []byte(`\`)[:random.IntN(2)], trim: random.IntN(2) == 0, comments: random.IntN(2) == 0}
		frame := func(quote string) (records []string) {
			s.quote = []byte(quote)
			data, start := strings.ReplaceAll(text, `"`, quote), int32(0)
			for _, span := range s.Frame(nil, []byte(data), len(data), true) {
				records, start = append(records, strings.ReplaceAll(data[start:span.Next], quote, `"`)), span.Next
			}
			return records
		}
		if got, want := frame(`"`), frame("¦"); !slices.Equal(got, want) {
			t.Fatalf("%q with %+v: got %q, want %q", text, s, got, want)
		}
	}
}
