package expr

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
)

// Walk visits e and then, if visit returned true, its arguments.
func Walk(e *Expr, visit func(*Expr) bool) {
	if visit(e) {
		for _, arg := range e.args {
			Walk(arg, visit)
		}
	}
}

// Columns returns the columns that some expressions refer to, ascending. It skips a nil.
func Columns(exprs ...*Expr) []int {
	columns, seen := map[int]bool{}, map[*Expr]bool{nil: true}
	for _, e := range exprs {
		Walk(e, func(e *Expr) bool {
			if seen[e] {
				return false
			}
			if seen[e] = true; e.kind == KindColumn {
				columns[e.index] = true
			}
			return true
		})
	}
	return slices.Sorted(maps.Keys(columns))
}

// Replace returns e with some parts swapped. It offers swap each node, outermost first, and looks
// inside those for which swap returns nil. A replacement must have the type of what it replaces,
// nullability aside. A nil e gives nil.
func Replace(e *Expr, swap func(*Expr) *Expr) *Expr {
	done := map[*Expr]*Expr{nil: nil}
	var replace func(*Expr) *Expr
	replace = func(e *Expr) *Expr {
		result, ok := done[e]
		if ok {
			return result
		}
		if result = swap(e); result == nil {
			args := make([]*Expr, len(e.args))
			for i, arg := range e.args {
				args[i] = replace(arg)
			}
			result = e.withArgs(args)
		}
		done[e] = result
		return result
	}
	return replace(e)
}

func (e *Expr) withArgs(args []*Expr) *Expr {
	if slices.Equal(args, e.args) {
		return e
	}
	changed := *e
	changed.args = args
	return fold(seal(&changed))
}

// Substitute returns e with each column i replaced by columns[i].
func Substitute(e *Expr, columns []*Expr) *Expr {
	return Replace(e, func(e *Expr) *Expr {
		if e.kind != KindColumn {
			return nil
		}
		return columns[e.index]
	})
}

// Renumber returns e with each column i moved to position(i).
func Renumber(e *Expr, position func(int) int) *Expr {
	return Replace(e, func(e *Expr) *Expr {
		if e.kind != KindColumn {
			return nil
		}
		return Column(e.span, position(e.index), e.typ)
	})
}

// Conjuncts returns the conditions that e joins with AND, leaving out TRUE. A nil e has none.
func Conjuncts(e *Expr) (conjuncts []*Expr) {
	if e == nil {
		return nil
	}
	Walk(e, func(e *Expr) bool {
		if !e.IsCall("AND") && !e.IsTrue() {
			conjuncts = append(conjuncts, e)
		}
		return e.IsCall("AND")
	})
	return conjuncts
}

// String spells the expression as SQL, with $0 for column 0.
func (e *Expr) String() string { return e.Format(nil) }

// Format spells the expression as SQL, given the names of the input's columns.
func (e *Expr) Format(columns []string) string {
	p := printer{columns: columns}
	p.print(e)
	return p.String()
}

type printer struct {
	strings.Builder
	columns []string
}

func (p *printer) print(e *Expr) {
	switch {
	case e.kind == KindColumn && e.index < len(p.columns):
		p.WriteString(p.columns[e.index])
	case e.kind == KindColumn:
		p.WriteString("$" + strconv.Itoa(e.index))
	case e.kind == KindLiteral:
		p.WriteString(spellLiteral(e))
	case e.kind == KindField:
		p.list("", e.args, "", "."+e.name)
	case e.kind == KindCast:
		p.list(e.name+"(", e.args, "", " AS "+e.typ.Nullable().String()+")")
	default:
		p.call(e.name, e.args)
	}
}

func (p *printer) call(name string, args []*Expr) {
	switch isWord := name[0] >= 'A' && name[0] <= 'Z'; {
	case name == "CASE":
		p.WriteString("CASE")
		for ; len(args) > 1; args = args[2:] {
			p.list(" WHEN ", args[:2], " THEN ", "")
		}
		if len(args) == 1 {
			p.list(" ELSE ", args, "", "")
		}
		p.WriteString(" END")
	case name == "IN":
		p.list("(", args[:1], "", " IN ")
		p.list("(", args[1:], ", ", "))")
	case name == "ITEM":
		p.list("", args, "[", "]")
	case name == "ARRAY", name == "MAP":
		p.list(name+"[", args, ", ", "]")
	case len(args) == 1 && strings.HasPrefix(name, "IS "):
		p.list("(", args, "", " "+name+")")
	case len(args) > 1 && (!isWord || name == "AND" || name == "OR" || strings.HasPrefix(name, "IS ")),
		len(args) == 2 && name == "LIKE":
		p.list("(", args, " "+name+" ", ")")
	default:
		p.list(name+"(", args, ", ", ")")
	}
}

func (p *printer) list(before string, args []*Expr, separator, after string) {
	p.WriteString(before)
	for i, arg := range args {
		if i > 0 {
			p.WriteString(separator)
		}
		p.print(arg)
	}
	p.WriteString(after)
}

func spellLiteral(e *Expr) string {
	if e.name != "" {
		return e.name
	}
	text := string(value.AppendDisplay(nil, e.value, 0, value.UTC))
	switch t := e.typ; {
	case e.IsNull():
		return text
	case t.IsString():
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case t.Kind == types.IntervalYearMonth:
		return "INTERVAL '" + text + "' YEAR TO MONTH"
	case t.Kind == types.IntervalDayTime:
		return "INTERVAL '" + text + "' DAY TO SECOND"
	case t.Kind >= types.Date && t.Kind <= types.TimestampLTZ:
		return t.Kind.String() + " '" + text + "'"
	}
	return text
}
