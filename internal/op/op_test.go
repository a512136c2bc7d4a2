package op

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/aggregate"
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Each operator gets random changes in random batches. What it has emitted must always add up to
// the result that plain loops compute from the rows that are left.

// null stands for NULL in a row of small numbers.
const null = -1

var bigint = types.Of(types.BigInt)

func numbers(columns int) types.Type {
	return types.RowOf(slices.Repeat([]types.Field{{Type: bigint}}, columns)...)
}

// A changingTable has rows of a key and a value.
type changingTable struct{ rows [][2]int64 }

// change makes some changes, and returns them as a batch with unselected rows in between.
func (c *changingTable) change(random *rand.Rand) *vec.Batch {
	b := vec.NewBatch(numbers(2))
	b.Selection = []int32{}
	for range random.IntN(12) {
		row, kind := [2]int64{random.Int64N(5) - 1, random.Int64N(6) - 1}, vec.Insert
		if selected := random.IntN(4) > 0; selected {
			b.Selection = append(b.Selection, int32(b.Len))
			if at := random.IntN(16); at < len(c.rows) {
				row, kind = c.rows[at], vec.Delete
				c.rows = slices.Delete(c.rows, at, at+1)
			} else {
				c.rows = append(c.rows, row)
			}
		}
		for i, n := range row {
			if vec.Append(b.Columns[i], n); n == null {
				b.Columns[i].SetNull(b.Len)
			}
		}
		b.Kinds, b.Len = append(b.Kinds, kind), b.Len+1
	}
	return b
}

// A tally applies the changes that it is given.
type tally struct {
	*testing.T
	counts map[string]int
	order  []string
}

func newTally(t *testing.T) *tally { return &tally{T: t, counts: map[string]int{}} }

func (y *tally) Fail(_ *vec.Batch, faults []vec.RowError) error { return faults[0].Err }
func (y *tally) Late(int)                                       { y.Error("a row was late") }

func (y *tally) Emit(b *vec.Batch) error {
	for _, row := range b.Rows() {
		var cells []string
		for _, column := range b.Columns {
			cells = append(cells, string(value.AppendText(nil, column, int(row), value.UTC)))
		}
		text := strings.Join(cells, " ")
		if y.order = append(y.order, text); !b.Kind(row).Retracts() {
			y.counts[text]++
		} else if y.counts[text]--; y.counts[text] == 0 {
			delete(y.counts, text)
		} else if y.counts[text] < 0 {
			y.Fatalf("%s was retracted, and never added", text)
		}
	}
	return nil
}

func (y *tally) check(err error) {
	y.Helper()
	if err != nil {
		y.Fatal(err)
	}
}

func spell(row ...int64) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(row), "[]"), fmt.Sprint(null), "NULL")
}

func (y *tally) want(rows []string) {
	y.Helper()
	want := map[string]int{}
	for _, row := range rows {
		want[row]++
	}
	if !maps.Equal(y.counts, want) {
		y.Fatalf("got  %v\nwant %v", y.counts, want)
	}
}

func TestJoin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	less, _ := expr.Builder{}.Call(diag.Span{}, "<", expr.Column(diag.Span{}, 0, bigint), expr.Column(diag.Span{}, 1, bigint))
	for variant := range 16 {
		joining := Joining{Row: numbers(2), Keys: 1, LeftColumns: 1, Outer: [2]bool{variant&1 != 0, variant&2 != 0}, Running: variant&8 != 0}
		if variant&4 != 0 {
			joining.Condition = less
		}
		sides, out := NewJoin(joining), newTally(t)
		var tables [2]changingTable
		for left := 300; left >= 0; left-- {
			side := random.IntN(2)
			out.check(sides[side].Push(tables[side].change(random), out))
			for _, operator := range sides {
				out.check(operator.(Flusher).Flush(left == 0, out))
			}
			if !joining.Running && left > 0 {
				continue
			}

			var want []string
			paired := [2]map[int]bool{{}, {}}
			for l, left := range tables[0].rows {
				for r, right := range tables[1].rows {
					if left[0] == right[0] && left[0] != null && (joining.Condition == nil || left[1] != null && left[1] < right[1]) {
						want, paired[0][l], paired[1][r] = append(want, spell(left[1], right[1])), true, true
					}
				}
			}
			for side, table := range tables {
				for i, row := range table.rows {
					if alone := [2]int64{null, null}; joining.Outer[side] && !paired[side][i] {
						alone[side] = row[1]
						want = append(want, spell(alone[:]...))
					}
				}
			}
			out.want(want)
		}
	}
}

func TestAggregate(t *testing.T) {
	aggregation := Aggregation{Row: numbers(7), Keys: 1, Retractions: true, Running: true}
	for i, name := range []string{"COUNT", "SUM", "AVG", "MIN", "MAX", "SUM"} {
		aggregation.Calls = append(aggregation.Calls, AggregateCall{
			Call: aggregate.Call{Name: name, Argument: bigint}, Values: 1, Filter: -1, SkipNulls: true, Distinct: i == 5,
		})
	}
	sum := func(values []int64) (total int64) {
		for _, v := range values {
			total += v
		}
		return total
	}
	random, operator, out := rand.New(rand.NewPCG(3, 4)), NewAggregate(aggregation), newTally(t)
	var table changingTable
	for range 1000 {
		for range random.IntN(3) {
			out.check(operator.Push(table.change(random), out))
		}
		out.check(operator.(Flusher).Flush(false, out))

		groups := map[int64][]int64{}
		for _, row := range table.rows {
			groups[row[0]] = append(groups[row[0]], row[1])
		}
		var want []string
		for group, values := range groups {
			values = slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(v int64) bool { return v == null })
			if n := int64(len(values)); n == 0 {
				want = append(want, spell(group, 0, null, null, null, null, null))
			} else {
				want = append(want, spell(group, n, sum(values), sum(values)/n, values[0], values[n-1], sum(slices.Compact(slices.Clone(values)))))
			}
		}
		out.want(want)
	}
}

func TestMaterializeAndNormalize(t *testing.T) {
	random, final, latest := rand.New(rand.NewPCG(5, 6)), newTally(t), newTally(t)
	materialize, normalize := NewMaterialize(numbers(2)), NewNormalize(numbers(2), []int{0})
	var table changingTable
	byKey := map[int64]string{}
	for range 300 {
		b := table.change(random)
		final.check(materialize.Push(b, final))
		latest.check(normalize.Push(b, latest))
		for _, row := range b.Rows() {
			k := value.IntAt(b.Columns[0], int(row))
			if byKey[k] = spell(k, value.IntAt(b.Columns[1], int(row))); b.Kind(row).Retracts() {
				delete(byKey, k)
			}
		}
		latest.want(slices.Collect(maps.Values(byKey)))
	}
	final.want(nil)
	final.check(materialize.(Flusher).Flush(true, final))
	var want []string
	for _, row := range table.rows {
		want = append(want, spell(row[:]...))
	}
	final.want(want)
}

func TestSortKeepsTheTopRowsInAStableOrder(t *testing.T) {
	const top = 100
	random, out := rand.New(rand.NewPCG(7, 8)), newTally(t)
	chain := Chain([]Operator{NewSort(numbers(2), []SortKey{{0, key.Order{Descending: true}}}, top), NewLimit(10, top-10)}, out)
	var rows [][2]int64
	for range 20 {
		b := vec.NewBatch(numbers(2))
		for ; b.Len < 1000; b.Len++ {
			row := [2]int64{random.Int64N(1000), int64(len(rows))}
			vec.Append(b.Columns[0], row[0])
			vec.Append(b.Columns[1], row[1])
			rows = append(rows, row)
		}
		out.check(chain.Emit(b))
	}
	if err := FlushChain(chain, true); !errors.Is(err, ErrSatisfied) {
		t.Fatal(err)
	}
	slices.SortStableFunc(rows, func(a, b [2]int64) int { return int(b[0] - a[0]) })
	for i, row := range rows[10:top] {
		if len(out.order) != top-10 || out.order[i] != spell(row[:]...) {
			t.Fatalf("row %d of %q is not %v", i, out.order, row)
		}
	}
}
