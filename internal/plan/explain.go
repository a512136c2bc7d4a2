package plan

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/types"
)

// Explain draws the plans of one job, each operator above its inputs. Of a table's options it shows only the connector.
func Explain(plans ...Node) string {
	e := explainer{readers: map[*Scan]int{}, numbers: map[*Scan]int{}}
	for _, n := range plans {
		e.countReaders(n)
	}
	for i, n := range plans {
		if i > 0 {
			e.WriteString("\n")
		}
		e.draw(n, "", "")
	}
	return e.String()
}

type explainer struct {
	strings.Builder
	readers map[*Scan]int
	numbers map[*Scan]int // of the shared scans drawn so far
}

func (e *explainer) countReaders(n Node) {
	if scan, ok := n.(*Scan); ok {
		e.readers[scan]++
	}
	for _, input := range n.Inputs() {
		e.countReaders(input)
	}
}

// draw writes n's first line after lead, and its other lines after indent.
func (e *explainer) draw(n Node, lead, indent string) {
	lines, inputs := e.describe(n), n.Inputs()
	e.WriteString(lead + lines[0] + "\n")
	bar := "│    "
	if len(inputs) == 0 {
		bar = "     "
	}
	for _, line := range lines[1:] {
		e.WriteString(indent + bar + line + "\n")
	}
	for i, input := range inputs {
		if i < len(inputs)-1 {
			e.draw(input, indent+"├─ ", indent+"│  ")
		} else {
			e.draw(input, indent+"└─ ", indent+"   ")
		}
	}
}

func (e *explainer) describe(n Node) []string {
	var in []string
	if inputs := n.Inputs(); len(inputs) == 1 {
		in = uniqueNames(inputs[0].Type()).FieldNames()
	}
	switch n := n.(type) {
	case *Scan:
		return e.describeScan(n)
	case *Values:
		return describeValues(n)
	case *Calc:
		return describeCalc(n, in)
	case *Union:
		return []string{"Union all"}
	case *Unnest:
		return []string{"Unnest " + in[len(in)-1] + when(n.Ordinality, " with ordinality") + when(n.Left, ", keeping rows without elements")}
	case *Window:
		return []string{describeWindow(n.Windows) + " over " + in[len(in)-1]}
	case *Normalize:
		return []string{"Keep the latest change for each " + joinMapped(n.Key, ", ", func(column int) string { return in[column] })}
	case *Aggregate:
		return describeAggregate(n, in)
	case *Join:
		return describeJoin(n)
	case *Sort:
		return []string{"Sort by " + joinMapped(n.Keys, ", ", func(k SortKey) string {
			return in[k.Column] + when(k.Descending, " DESC") +
				when(k.Descending && k.NullsFirst, " NULLS FIRST") + when(!k.Descending && !k.NullsFirst, " NULLS LAST")
		})}
	case *Limit:
		return []string{"Limit" + when(n.Count >= 0, fmt.Sprint(" ", n.Count)) + when(n.Offset > 0, fmt.Sprint(" offset ", n.Offset))}
	case *Insert:
		return []string{"Insert " + when(n.Overwrite, "overwrite ") + when(!n.Overwrite, "into ") + tableTitle(n.Table, n.Options)}
	}
	panic(fmt.Sprintf("plan: unknown node %T", n))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func tableTitle(t *Table, options Options) string {
	connector := options["connector"].Value
	return t.Path.String() + when(connector != "", " ("+connector+")")
}

func (e *explainer) describeScan(n *Scan) []string {
	title := "Scan " + tableTitle(n.Table, n.Options)
	if number := e.numbers[n]; number > 0 {
		return []string{fmt.Sprintf("%s, shared read %d", title, number)}
	}
	if e.readers[n] > 1 {
		e.numbers[n] = len(e.numbers) + 1
		title += fmt.Sprintf(", shared read %d", e.numbers[n])
	}
	lines := []string{title, "columns: " + describeRead(n.Read, n.Table.Row()) + when(len(n.Read.Fields) == 0, "none")}
	if len(n.Metadata) > 0 {
		lines = append(lines, "metadata: "+strings.Join(types.RowOf(n.Metadata...).FieldNames(), ", "))
	}
	if n.Watermark != nil {
		lines = append(lines, "watermark: "+n.Watermark.Format(uniqueNames(n.Type()).FieldNames()))
	}
	return lines
}

// describeRead lists the fields of read, which is full or a part of it. A ROW that is read in part lists its own.
func describeRead(read, full types.Type) string {
	next := 0
	return joinMapped(read.Fields, ", ", func(f types.Field) string {
		next += types.RowOf(full.Fields[next:]...).FieldIndex(f.Name)
		if whole := full.Fields[next].Type; !f.Type.Equal(whole) {
			return f.Name + "(" + describeRead(f.Type, whole) + ")"
		}
		return f.Name
	})
}

func describeValues(n *Values) []string {
	const shown = 3
	lines := []string{"Values, " + count(len(n.Rows), "row")}
	if len(n.Row.Fields) == 0 {
		return lines
	}
	for _, row := range n.Rows[:min(shown, len(n.Rows))] {
		lines = append(lines, "("+joinMapped(row, ", ", (*expr.Expr).String)+")")
	}
	if len(n.Rows) > shown {
		lines = append(lines, "...")
	}
	return lines
}

func describeCalc(n *Calc, in []string) []string {
	items := make([]string, len(n.Exprs))
	for i, e := range n.Exprs {
		items[i] = e.Format(in)
		items[i] += when(items[i] != n.Row.Fields[i].Name, " AS "+n.Row.Fields[i].Name)
	}
	lines := []string{"Calc"}
	if n.Filter != nil {
		lines = append(lines, "where: "+joinMapped(expr.Conjuncts(n.Filter), " AND ", func(e *expr.Expr) string { return e.Format(in) }))
	}
	return append(lines, "select: "+strings.Join(items, ", ")+when(len(items) == 0, "nothing"))
}

func describeWindow(w op.Windows) string {
	length := func(millis int64) string { return (time.Duration(millis) * time.Millisecond).String() }
	return "Windows of " + when(w.Cumulative, "up to ") + length(w.Size) +
		when(w.Slide != w.Size, " every "+length(w.Slide)) + when(w.Offset != 0, " offset by "+length(w.Offset))
}

func describeAggregate(n *Aggregate, in []string) []string {
	lines := []string{"Aggregate" + when(n.Window != nil, " each window")}
	if n.Keys > 0 {
		lines = append(lines, "group by: "+strings.Join(in[:n.Keys], ", "))
	}
	if len(n.Calls) > 0 {
		lines = append(lines, "compute: "+strings.Join(n.Row.FieldNames()[n.Keys:], ", "))
	}
	return lines
}

func describeJoin(n *Join) []string {
	kinds := map[[2]bool]string{{false, false}: "Inner", {true, false}: "Left", {false, true}: "Right", {true, true}: "Full"}
	var conditions []string
	for key := range n.Keys {
		conditions = append(conditions, n.Left.Type().Fields[key].Name+" = "+n.Right.Type().Fields[key].Name)
	}
	if n.Condition != nil {
		conditions = append(conditions, n.Condition.Format(uniqueNames(n.Type()).FieldNames()))
	}
	return []string{kinds[n.Outer] + " join", "on: " + cmp.Or(strings.Join(conditions, " AND "), "TRUE")}
}
