package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// DDL returns the CREATE TABLE statement for t. It shows option values as they are, secrets included.
func (t *Table) DDL() string {
	var elements []string
	for _, c := range t.Columns {
		elements = append(elements, c.definition())
	}
	if w := t.Watermark; w != nil {
		elements = append(elements, "WATERMARK FOR "+types.QuoteName(w.Column)+" AS "+w.Expr.Text())
	}
	if len(t.PrimaryKey) > 0 {
		elements = append(elements, fmt.Sprintf("CONSTRAINT %s PRIMARY KEY (%s) NOT ENFORCED",
			types.QuoteName(t.constraintName()), joinMapped(t.PrimaryKey, ", ", types.QuoteName)))
	}
	clauses := header(t.Temporary, "TABLE", t.Path, elements, t.Comment)
	if t.Distribution != nil {
		clauses = append(clauses, t.Distribution.String())
	}
	if len(t.PartitionBy) > 0 {
		clauses = append(clauses, "PARTITIONED BY ("+joinMapped(t.PartitionBy, ", ", Partition.String)+")")
	}
	if len(t.Options) > 0 {
		clauses = append(clauses, "WITH (\n  "+joinMapped(sortedKeys(t.Options), ",\n  ", func(key string) string {
			return sql.QuoteString(key) + " = " + sql.QuoteString(t.Options[key].Value)
		})+"\n)")
	}
	return strings.Join(clauses, "\n")
}

// DDL returns the CREATE VIEW statement for v.
func (v *View) DDL() string {
	columns := mapped(v.Row.FieldNames(), types.QuoteName)
	return strings.Join(append(header(v.Temporary, "VIEW", v.Path, columns, v.Comment), "AS "+v.Query.Text()), "\n")
}

func header(temporary bool, kind string, path Path, elements []string, comment string) []string {
	if temporary {
		kind = "TEMPORARY " + kind
	}
	clauses := []string{fmt.Sprintf("CREATE %s %s (\n  %s\n)", kind, path.Quoted(), strings.Join(elements, ",\n  "))}
	if comment != "" {
		clauses = append(clauses, "COMMENT "+sql.QuoteString(comment))
	}
	return clauses
}

func (t *Table) constraintName() string {
	if t.Constraint != "" {
		return t.Constraint
	}
	return "PK_" + strings.Join(t.PrimaryKey, "_")
}

func (c Column) definition() string {
	words := []string{types.QuoteName(c.Name)}
	if c.Expr == nil {
		words = append(words, c.Type.String())
	}
	if !c.Physical() {
		words = append(words, c.Extras())
	}
	if c.Comment != "" {
		words = append(words, "COMMENT "+sql.QuoteString(c.Comment))
	}
	return strings.Join(words, " ")
}

// Extras returns the AS or METADATA clause of a column that is not physical, as DESCRIBE shows it.
func (c Column) Extras() string {
	switch {
	case c.Expr != nil:
		return "AS " + c.Expr.Text()
	case c.Metadata == "":
		return ""
	}
	text := "METADATA"
	if c.Metadata != c.Name {
		text += " FROM " + sql.QuoteString(c.Metadata)
	}
	if c.Virtual {
		text += " VIRTUAL"
	}
	return text
}

func (d *Distribution) String() string {
	text := "DISTRIBUTED"
	if len(d.Columns) > 0 {
		text += " BY " + d.Kind + "(" + joinMapped(d.Columns, ", ", types.QuoteName) + ")"
	}
	if d.Buckets > 0 {
		text += fmt.Sprintf(" INTO %d BUCKETS", d.Buckets)
	}
	return text
}

func (p Partition) String() string {
	switch column := types.QuoteName(p.Column); {
	case p.Transform == "identity":
		return column
	case p.Arg > 0:
		return fmt.Sprintf("%s(%d, %s)", p.Transform, p.Arg, column)
	default:
		return p.Transform + "(" + column + ")"
	}
}

func mapped[A, B any](items []A, f func(A) B) []B {
	out := make([]B, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func joinMapped[A any](items []A, separator string, f func(A) string) string {
	return strings.Join(mapped(items, f), separator)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
