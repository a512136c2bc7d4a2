package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// windowParameters names the parameters of each window function. The last may be left out.
var windowParameters = map[string][]string{
	"TUMBLE":   {"DATA", "TIMECOL", "SIZE", "OFFSET"},
	"HOP":      {"DATA", "TIMECOL", "SLIDE", "SIZE", "OFFSET"},
	"CUMULATE": {"DATA", "TIMECOL", "STEP", "SIZE", "OFFSET"},
}

// The columns that a Window adds, counted back from the end of its row.
const windowStart, windowEnd, windowTime = 3, 2, 1

// maxOverlap is how many windows a row may be in. A day by the second is within it.
const maxOverlap = 100_000

func (b *binder) tableCall(t *sql.TableCall) (relation, error) {
	c := t.Call
	if windowParameters[c.Name] == nil {
		return relation{}, unsupported(c.NameSpan, "the table function "+c.Name)
	}
	args, err := argumentsByName(c, windowParameters[c.Name])
	if err != nil {
		return relation{}, err
	}
	input, err := b.windowInput(args["DATA"])
	if err != nil {
		return input, err
	}
	at, err := b.timeColumn(input, args["TIMECOL"])
	if err != nil {
		return input, err
	}
	windows, err := b.windows(c, args)
	if err != nil {
		return input, err
	}
	if at.Type().Kind == types.TimestampLTZ {
		windows.Zone = b.Zone
	}
	row := input.scope.row()
	below := keep(c.Span, row)
	below.add(row.Fields[at.Index()].Name, at)
	n := &Window{Input: below.over(input.node, nil), Windows: windows}
	return relationOf(n, uniqueNames(n.Type()), nil, t.Alias)
}

func argumentsByName(c *sql.Call, names []string) (map[string]sql.Expr, error) {
	args := map[string]sql.Expr{}
	usage := c.Name + " takes " + strings.Join(names[:len(names)-1], ", ") + " and perhaps " + names[len(names)-1]
	for i, arg := range c.Args {
		name := names[min(i, len(names)-1)]
		if named, ok := arg.(*sql.NamedArg); ok {
			name, arg = strings.ToUpper(named.Name.Name), named.Value
		}
		if !slices.Contains(names, name) || args[name] != nil {
			return nil, diag.Errorf(c.Args[i].Pos(), "%s", usage)
		}
		args[name] = arg
	}
	if slices.ContainsFunc(names[:len(names)-1], func(name string) bool { return args[name] == nil }) {
		return nil, diag.Errorf(c.Span, "%s", usage)
	}
	return args, nil
}

func (b *binder) windowInput(arg sql.Expr) (relation, error) {
	switch arg := arg.(type) {
	case *sql.TableArg:
		if arg.PartitionBy == nil {
			return b.from(arg.Table)
		}
	case *sql.Subquery:
		return b.from(&sql.Derived{At: arg.At, Query: arg.Query})
	}
	return relation{}, diag.Errorf(arg.Pos(), "write the window's input as TABLE name, or as a query in parentheses")
}

func (b *binder) timeColumn(input relation, arg sql.Expr) (*expr.Expr, error) {
	descriptor, ok := arg.(*sql.Call)
	if !ok || descriptor.Name != "DESCRIPTOR" || len(descriptor.Args) != 1 {
		return nil, diag.Errorf(arg.Pos(), "write the window's time column as DESCRIPTOR(name)")
	}
	name := descriptor.Args[0]
	at, err := b.scalar(input.scope.in("DESCRIPTOR"), name)
	switch {
	case err != nil:
		return nil, err
	case at.Kind() != expr.KindColumn || !at.Type().IsTimestamp():
		return nil, diag.Errorf(name.Pos(), "a window needs a TIMESTAMP or TIMESTAMP_LTZ column, but %s is %s", name.Text(), at.Type().Nullable())
	case b.batch || isEventTime(input.node, at.Index()):
		return at, nil
	}
	origin, e := trace(input.node, at.Index())
	if e.IsCall("PROCTIME") {
		return nil, unsupported(name.Pos(), "a window over processing time")
	}
	if _, joined := origin.(*Join); joined {
		return nil, unsupported(name.Pos(), "in streaming mode, a window after a join").Hintf("SET 'execution.runtime-mode' = 'batch'")
	}
	return nil, diag.Errorf(name.Pos(), "in streaming mode a window needs a time attribute, and %s is a plain timestamp with no watermark", name.Text()).
		Hintf("declare WATERMARK FOR the column in its table, or SET 'execution.runtime-mode' = 'batch'")
}

func (b *binder) windows(c *sql.Call, args map[string]sql.Expr) (w op.Windows, err error) {
	lengths := map[string]int64{}
	for _, name := range windowParameters[c.Name][2:] {
		arg := args[name]
		if arg == nil {
			continue
		}
		length, err := b.scalar(scope{clause: c.Name}, arg)
		if err != nil {
			return w, err
		}
		if length.Value() == nil || length.IsNull() || length.Type().Kind != types.IntervalDayTime {
			return w, diag.Errorf(arg.Pos(), "the %s of a window must be an interval of days, hours, minutes or seconds", strings.ToLower(name))
		}
		if lengths[name] = vec.Values[int64](length.Value())[0]; lengths[name] <= 0 && name != "OFFSET" {
			return w, diag.Errorf(arg.Pos(), "the %s of a window must be positive", strings.ToLower(name))
		}
	}
	w = op.Windows{Size: lengths["SIZE"], Slide: cmp.Or(lengths["SLIDE"], lengths["STEP"], lengths["SIZE"]),
		Offset: lengths["OFFSET"], Cumulative: c.Name == "CUMULATE"}
	switch {
	case c.Name == "TUMBLE" && max(w.Offset, -w.Offset) >= w.Size:
		err = diag.Errorf(args["OFFSET"].Pos(), "the offset of a tumbling window must be shorter than its size")
	case w.Cumulative && w.Size%w.Slide != 0:
		err = diag.Errorf(args["SIZE"].Pos(), "the size of a cumulating window must be a multiple of its step")
	case w.Size/w.Slide > maxOverlap:
		err = diag.Errorf(args["SIZE"].Pos(), "each row would be in %d windows, more than the limit of %d", w.Size/w.Slide, maxOverlap)
	}
	return w, err
}

// trace follows a column of n down to the node that makes it. It returns that with the column as an
// expression over the node's own output, or nil with an expression that computes it.
func trace(n Node, column int) (Node, *expr.Expr) {
	switch in := n.(type) {
	case *Calc:
		e := in.Exprs[column]
		if _, scans := in.Input.(*Scan); scans {
			return in.Input, e
		}
		if e.Kind() != expr.KindColumn {
			return nil, e
		}
		return trace(in.Input, e.Index())
	case *Normalize:
		return trace(in.Input, column)
	case *Unnest, *Window:
		if input := n.Inputs()[0]; column < len(input.Type().Fields)-1 {
			return trace(input, column)
		}
	}
	return n, expr.Column(diag.Span{}, column, n.Type().Fields[column].Type)
}

// isEventTime reports whether the watermark speaks for a column of n.
func isEventTime(n Node, column int) bool {
	switch origin, e := trace(n, column); origin := origin.(type) {
	case *Scan:
		return origin.Rowtime != nil && expr.Equal(e, origin.Rowtime)
	case *Union:
		return !slices.ContainsFunc(origin.Branches, func(branch Node) bool { return !isEventTime(branch, e.Index()) })
	case *Window:
		return e.Index() == len(origin.Type().Fields)-windowTime
	case *Aggregate:
		return origin.Window != nil && e.Index() < origin.Keys && origin.keyOf(origin.Window, windowTime) == e.Index()
	}
	return false
}

// findWindow notes the window whose start and end are both keys, if there is one.
func (n *Aggregate) findWindow() {
	for key := range n.Keys {
		origin, _ := trace(n.Input, key)
		if w, ok := origin.(*Window); ok && n.keyOf(w, windowStart) >= 0 && n.keyOf(w, windowEnd) == key {
			n.Window, n.WindowEnd = w, key
		}
	}
}

// keyOf returns the key that is one of the columns that w adds, or -1.
func (n *Aggregate) keyOf(w *Window, added int) int {
	for key := range n.Keys {
		if origin, e := trace(n.Input, key); origin == Node(w) && e.Index() == len(w.Type().Fields)-added {
			return key
		}
	}
	return -1
}

// OnTime reports whether an optimised join compares the event times or the windows of its two
// inputs. Flink then follows the watermark, and leaves late rows out.
func (n *Join) OnTime() bool {
	var timed [2]bool
	first, inCondition := 0, expr.Columns(n.Condition)
	for side, input := range n.Inputs() {
		width := len(input.Type().Fields)
		for column := range width {
			compared := column < n.Keys || slices.Contains(inCondition, first+column-n.Keys)
			timed[side] = timed[side] || compared && (isEventTime(input, column) || isWindowBound(input, column))
		}
		first += width - n.Keys
	}
	return timed == [2]bool{true, true}
}

func isWindowBound(n Node, column int) bool {
	origin, _ := trace(n, column)
	_, ok := origin.(*Window)
	return ok
}
