package shell

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/sql"
)

// shop is a catalog, by qualified names.
type shop map[string][]string

func (s shop) NamesUnder(_ context.Context, qualifier ...string) []string {
	return s["under "+strings.Join(qualifier, ".")]
}

func (s shop) ColumnsOf(_ context.Context, name sql.Name) []string {
	return s[strings.Join(name.Strings(), ".")]
}

func TestCompletions(t *testing.T) {
	names := shop{
		"under ": {"orders", "order lines", "web"}, "under web": {"clicks"},
		"orders": {"zip", "value"}, "web.clicks": {"zone"},
	}
	for text, want := range map[string][]string{
		"SELE|":                                  {"SELECT"},
		"SELECT LISTA|":                          {"LISTAGG"},
		"sele|":                                  {"select"},
		"SELECT URL_|":                           {"URL_DECODE", "URL_ENCODE"},
		"SELECT * FROM |":                        {"`order lines`", "orders", "web"},
		"SELECT * FROM OR|":                      {"`order lines`", "orders"},
		"INSERT INTO web.c|":                     {"web.clicks"},
		"SELECT z|":                              {"zip"},
		"SELECT UPPER(z|) FROM web.clicks":       {"zone"},
		"SELECT o.| FROM orders o":               {"o.`value`", "o.zip"},
		"SELECT `v| FROM orders":                 {"`value`"},
		"SELECT * FROM a.b.c.d.e WHERE nothing|": nil,
	} {
		before, after, _ := strings.Cut(text, "|")
		if _, got := completions(t.Context(), names, before, after); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestHoldsSecret(t *testing.T) {
	for text, want := range map[string]bool{
		"CREATE TABLE t (n INT) WITH ('properties.ssl.key.password' = 'x');": true,
		"set s3.secret-key = x;":                   true,
		"SET s3.secret-key = 'x';":                 true,
		"SET 's3.secret-key' = x;":                 true,
		"SELECT MASK_HMAC(name, 'x') FROM t;":      true,
		"SET 'uri' = 'https://me:x@example.com/';": true,
		"SET 's3.secret-key' = '${KEY}';":          false,
		"SELECT password FROM users;":              false,
		"SET 'uri' = 'http://localhost/a@b:8181';": false,
	} {
		if got := holdsSecret(text); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func TestHistoryKeepsTheNewest(t *testing.T) {
	path, log := filepath.Join(t.TempDir(), "history"), slog.New(slog.DiscardHandler)
	written := openHistory(path, log)
	for i := range 2*historySize + 1 {
		if _, err := written.Write(fmt.Sprintf("SELECT\n%d;", i)); err != nil {
			t.Fatal(err)
		}
	}
	for range 2 { // The first load cuts the file back.
		if got := openHistory(path, log).entries; !slices.Equal(got, written.entries[historySize+1:]) {
			t.Fatalf("got %d entries, from %q", len(got), got[0])
		}
	}
}
