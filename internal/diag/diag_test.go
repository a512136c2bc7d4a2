package diag

import (
	"fmt"
	"strings"
	"testing"
)

func TestRenderPointsAtThePlaceAndHidesSecrets(t *testing.T) {
	source := &Source{"a.sql", "\ufeff-- é\r\nWITH ('password' = 'it''s', 'é' = amout)\r\n"}
	at := strings.Index(source.Text, "amout")
	err := Errorf(Span{source, at, at + 5}, "no column amout").Suggest("amout", []string{"id", "amount"})
	want := `run: a.sql:2:35: no column amout
  2 | WITH ('password' = '*****', 'é' = amout)
    |                                   ^^^^^
hint: did you mean amount?`
	if got := Render(At(Span{source, 0, 1}, fmt.Errorf("run: %w", err))); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
