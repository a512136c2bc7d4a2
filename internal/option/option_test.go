package option

import (
	"strings"
	"testing"
	"time"

	"github.com/frazil-dev/frazil/internal/diag"
)

func TestUnitsAreFlinks(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"500": 500 * time.Millisecond, "10s": 10 * time.Second, " 1 MIN ": time.Minute, "2 d": 48 * time.Hour, "PT1M30S": 90 * time.Second,
		"1.5s": -1, "-1 s": -1, "s": -1, "1 week": -1, "999999999999 d": -1,
	} {
		set := NewSet(map[string]string{"k": text})
		if got := set.Duration("k", -1); got != want || (set.Check() != nil) != (want < 0) {
			t.Errorf("%q gives %v and %v", text, got, set.Check())
		}
	}
	if got := NewSet(map[string]string{"k": "3 MB"}).Size("k", 0); got != 3<<20 {
		t.Errorf("3 MB is %d", got)
	}
}

func TestAMisspeltKeyIsReportedBeforeTheMissingOne(t *testing.T) {
	set := NewSet(map[string]string{"json.topik": "t"})
	set.Under("json.").Required("topic")
	if got := diag.Render(set.Check()); !strings.Contains(got, "unknown option 'json.topik'") || !strings.Contains(got, "did you mean 'json.topic'?") {
		t.Error(got)
	}
}
