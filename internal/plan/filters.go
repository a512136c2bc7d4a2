package plan

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/types"
)

// longestColumnText keeps the text of a column from doubling with each view. A longer one is hashed.
const longestColumnText = 256

// Filters spells the conditions that decide which rows a plan keeps, in terms of its tables' own
// columns, or returns "" if there are none. The text stays the same through edits of select lists,
// aliases, views, layout, other columns and the order of conjuncts. It holds the query's literals.
//
// Give it a plan before Optimize, which moves filters in ways that depend on the select list.
func Filters(n Node) string { return describeRows(n).condition() }

// rowsText describes a node's output in terms of tables.
type rowsText struct{ columns, conjuncts []string }

func (t rowsText) condition() string { return setText(t.conjuncts, " AND ") }

func setText(members []string, separator string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(members))), separator)
}

func describeRows(n Node) rowsText {
	inputs := mapped(n.Inputs(), describeRows)
	var t rowsText
	if len(inputs) == 1 {
		t = inputs[0]
	}
	switch n := n.(type) {
	case *Scan:
		table := n.Table.Path.Name + "."
		t.columns = slices.Concat(
			mapped(n.Read.Fields, func(f types.Field) string { return table + f.Name }),
			mapped(n.Metadata, func(f types.Field) string { return table + "METADATA(" + f.Name + ")" }))
	case *Values:
		t.columns = n.Row.FieldNames()
	case *Calc:
		for _, conjunct := range expr.Conjuncts(n.Filter) {
			t.conjuncts = append(t.conjuncts, conjunct.Format(t.columns))
		}
		t.columns = mapped(n.Exprs, func(e *expr.Expr) string { return shortened(e.Format(t.columns)) })
	case *Union:
		if conditions := mapped(inputs, rowsText.condition); slices.Max(conditions) != "" {
			t.conjuncts = []string{"UNION(" + setText(conditions, "; ") + ")"}
		}
		for i := range n.Row.Fields {
			texts := mapped(inputs, func(branch rowsText) string { return branch.columns[i] })
			t.columns = append(t.columns, shortened("UNION("+setText(texts, "; ")+")"))
		}
	case *Unnest:
		last := len(t.columns) - 1
		collection := t.columns[last]
		t.columns = append(t.columns[:last], mapped(n.Type().Fields[last:], func(f types.Field) string {
			return shortened("UNNEST(" + collection + ")." + f.Name)
		})...)
	case *Window:
		last := len(t.columns) - 1
		window := describeWindow(n.Windows) + " over " + t.columns[last]
		t.columns = append(t.columns[:last], mapped(n.Type().Fields[last:], func(f types.Field) string { return shortened(f.Name + "(" + window + ")") })...)
	case *Aggregate:
		t.columns = append(t.columns[:n.Keys], n.Row.FieldNames()[n.Keys:]...)
	case *Join:
		t = rowsText{slices.Concat(inputs[0].columns, inputs[1].columns), slices.Concat(inputs[0].conjuncts, inputs[1].conjuncts)}
		for _, conjunct := range expr.Conjuncts(n.Condition) {
			t.conjuncts = append(t.conjuncts, conjunct.Format(t.columns))
		}
	}
	return t
}

func shortened(text string) string {
	if len(text) <= longestColumnText {
		return text
	}
	return fmt.Sprintf("#%x", sha256.Sum256([]byte(text)))
}
