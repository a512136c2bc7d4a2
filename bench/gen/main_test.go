package main

import (
	"bytes"
	"encoding/json"
	"math"
	"strings"
	"testing"
)

func lines(t *testing.T, sh shape, rows, size int64) ([]byte, summary) {
	t.Helper()
	var out bytes.Buffer
	done, err := generate(&out, sh, rows, size)
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), done
}

func TestShapesAreRepeatableJSONWithDeclaredFields(t *testing.T) {
	for name, sh := range shapes {
		first, _ := lines(t, sh, 300, math.MaxInt64)
		if second, _ := lines(t, sh, 300, math.MaxInt64); !bytes.Equal(first, second) {
			t.Errorf("%s: two runs differ", name)
		}
		for line := range bytes.Lines(first) {
			var fields map[string]json.RawMessage
			if err := json.Unmarshal(line, &fields); err != nil {
				t.Fatalf("%s: %v in %s", name, err, line)
			}
			for field := range fields {
				if !strings.Contains(" "+sh.columns, " "+field+" ") {
					t.Fatalf("%s: field %s has no column", name, field)
				}
			}
		}
	}
}

func TestEventsStopAtTheByteLimitAndAverage345Bytes(t *testing.T) {
	_, done := lines(t, shapes["events"], math.MaxInt64, 1<<20)
	if done.Bytes > 1<<20+1000 {
		t.Errorf("wrote %d bytes, want about %d", done.Bytes, 1<<20)
	}
	if mean := done.Bytes / done.Rows; mean < 335 || mean > 355 {
		t.Errorf("a record averages %d bytes, want about 345", mean)
	}
}
