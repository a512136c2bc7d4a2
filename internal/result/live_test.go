package result

import (
	"strconv"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// smallScreen has room for three rows.
type smallScreen struct{}

func (smallScreen) Size() (width, height int) { return 24, frameLines + 3 }
func (smallScreen) SetStatus(string)          {}

func newView() *liveView {
	row := types.RowOf(types.Field{Name: "v", Type: types.Of(types.VarChar)})
	return Live(connector.Env{}, row, smallScreen{}).(*liveView)
}

// change applies one change, spelt as its kind and then its value.
func change(v *liveView, text string) {
	kinds := map[string]vec.RowKind{"+I": vec.Insert, "-U": vec.UpdateBefore, "+U": vec.UpdateAfter, "-D": vec.Delete}
	v.hash.Reset()
	_, _ = v.hash.WriteString(text[2:])
	v.apply(kinds[text[:2]], &liveRow{digest: v.hash.Sum64(), cells: []string{text[2:]}})
}

func TestLiveViewAppliesChanges(t *testing.T) {
	for changes, want := range map[string]string{
		"":                             "0 rows",
		"+Ia +Ib +Ic -Ua +Uz":          "z b c 3 rows, after 5 changes",
		"+Ia +Ib +Ic +Id":              "b c d the newest 3 of 4 rows",
		"+Ia +Ib +Ic +Id -Dc":          "a b d 3 rows, after 5 changes",
		"+Ia +Ia +Ib -Da":              "a b 2 rows, after 4 changes",
		"+Ia +Ib -Ua":                  "b 1 row, after 3 changes",
		"+Ia +Ib -Ua -Ub +Uc":          "c 1 row, after 5 changes",
		"+I" + strings.Repeat("東", 30): strings.Repeat("東", 9) + "… 1 row",
	} {
		v := newView()
		for text := range strings.FieldsSeq(changes) {
			change(v, text)
		}
		words := strings.FieldsFunc(v.frame(), func(r rune) bool { return strings.ContainsRune("+-| \n", r) })
		if got := strings.Join(words[1:], " "); got != want {
			t.Errorf("%s: got %q, want %q", changes, got, want)
		}
	}
}

func TestLiveViewForgetsOldRows(t *testing.T) {
	v := newView()
	for i := range 3 * keptRows {
		change(v, "+I"+strconv.Itoa(i/2))
	}
	change(v, "-U0")
	change(v, "+Uback")
	if v.rows.Len() > keptRows || len(v.places) > keptRows/2+1 {
		t.Errorf("it holds %d rows, under %d digests", v.rows.Len(), len(v.places))
	}
	if frame := v.frame(); !strings.Contains(frame, "| back |") || !strings.Contains(frame, "of 6000 rows") {
		t.Errorf("got\n%s", frame)
	}
}
