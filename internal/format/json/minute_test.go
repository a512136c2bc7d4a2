package json

import (
	"testing"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func TestATimestampDoesNotDependOnTheOneBefore(t *testing.T) {
	var records [][]byte
	for _, head := range []string{"2026-03-01 10:59", "2026-03-01T10:59", "1969-12-31T24:00", "+12026-03-01 10"} {
		for _, tail := range []string{"", ":00", ":07", ":60", ":7", ":07.", ":07.1", ":07.123", ":59.999", ":07,123", ":07.123456", ":07.1234567", ":07Z", ":08.125Z", ":07+01:00", ":07 "} {
			records = append(records, []byte(`{"t":"`+head+tail+`"}`))
		}
	}
	for _, column := range []types.Type{types.Sized(types.Timestamp, 0), types.Sized(types.Timestamp, 3), types.Sized(types.TimestampLTZ, 6)} {
		for _, s := range []settings{{strict: true}, {}, {iso: true}} {
			row := types.RowOf(types.Field{Name: "t", Type: column})
			last := func(records ...[]byte) (micros int64, good bool) {
				out := format.NewDecoded(row)
				newDecoder(s, format.Schema{Read: row, Zone: value.UTC}).Decode(records, out)
				if n := out.Rows.Len - 1; n >= 0 && int(out.Rows.Origin(int32(n))) == len(records)-1 {
					return vec.Values[int64](out.Rows.Columns[0])[n], true
				}
				return 0, false
			}
			for _, record := range records {
				want, wantGood := last(record)
				for _, before := range records {
					if got, good := last(before, record); got != want || good != wantGood {
						t.Fatalf("%s, %+v: %s after %s gives %d %v, alone %d %v", column, s, record, before, got, good, want, wantGood)
					}
				}
			}
		}
	}
}
