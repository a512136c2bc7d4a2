package plan

import (
	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/sql"
)

// freeMergeSize is how large a merged Calc may grow by repeating expressions. Repeats cost
// nothing at run time, since expr.Compile computes them once, but they can double at each level.
const freeMergeSize = 10_000

// Optimize returns plans that give the same rows as those of one job, in the same order of plans.
// It merges Calcs, moves filters below Unions, and drops the columns and fields that nothing uses.
// All reads of one table with the same options become one *Scan.
func Optimize(plans ...Node) []Node {
	o := &optimizer{reads: map[scanKey]*sharedRead{}}
	// The first pass only finds out what each table must supply, and the second builds on that.
	mapped(plans, o.plan)
	for _, read := range o.reads {
		read.build()
	}
	return mapped(plans, o.plan)
}

type optimizer struct {
	reads map[scanKey]*sharedRead
	// effort is how many more parts of expressions may be copied. Without it a plan is still right.
	effort int
}

func (o *optimizer) plan(n Node) Node {
	if insert, ok := n.(*Insert); ok {
		optimized := *insert
		optimized.Input = o.plan(insert.Input)
		return &optimized
	}
	o.effort = MaxParts
	return o.compute(keep(diag.Span{}, n.Type()).over(n, nil))
}

func (o *optimizer) afford(parts int) bool {
	if parts > o.effort {
		return false
	}
	o.effort -= parts
	return true
}

// compute returns an optimised plan for c. It works from the top down, so that
// each operator is asked for just the columns and fields that those above it use.
func (o *optimizer) compute(c *Calc) Node {
	switch in := c.Input.(type) {
	case *Calc:
		if merged := o.merge(c, in); merged != nil {
			return o.compute(merged)
		}
		d := newDemand(in, func(column int) bool { return !isPath(in.Exprs[column]) })
		c = d.rewrite(c)
		d.exprs = mapped(d.exprs, func(path *expr.Expr) *expr.Expr { return expr.Substitute(path, in.Exprs) })
		return c.on(o.compute(d.over(in.Input, in.Filter)))
	case *Union:
		return o.union(c, in)
	case *Scan:
		return o.read(in).compute(c)
	case *Values:
		d := newDemand(in, func(int) bool { return true })
		c = d.rewrite(c)
		return c.on(&Values{Row: d.row(), Rows: mapped(in.Rows, func(row []*expr.Expr) []*expr.Expr {
			return mapped(d.exprs, func(column *expr.Expr) *expr.Expr { return row[column.Index()] })
		})})
	case *Limit:
		d := newDemand(in, nil)
		c = d.rewrite(c)
		return c.on(&Limit{in.Span, o.compute(d.over(in.Input, nil)), in.Offset, in.Count})
	case *Sort:
		d := newDemand(in, nil)
		c = d.rewrite(c)
		keys := mapped(in.Keys, func(k SortKey) SortKey {
			k.Column = d.column(k.Column)
			return k
		})
		return c.on(&Sort{in.Span, o.compute(d.over(in.Input, nil)), keys})
	case *Normalize:
		if in.ForMetadata && !readsMetadata(c, in.Input.(*Calc)) {
			return o.compute(&Calc{in.Input, c.Filter, c.Exprs, c.Row})
		}
		d := newDemand(in, nil)
		c = d.rewrite(c)
		key := mapped(in.Key, d.column)
		return c.on(&Normalize{in.Span, o.compute(d.over(in.Input, nil)), key, in.ForMetadata})
	case *Aggregate:
		grouped := *in
		grouped.Input = o.compute(keep(in.Span, in.Input.Type()).over(in.Input, nil))
		return c.on(&grouped)
	case *Join:
		return o.join(c, in)
	case *Unnest:
		c, input := o.expanding(c, in.Input)
		return c.on(&Unnest{input, in.Left, in.Ordinality})
	case *Window:
		c, input := o.expanding(c, in.Input)
		return c.on(&Window{input, in.Windows})
	}
	panic("plan: an Insert is the input of another node")
}

// readsMetadata reports whether c reads any of a table's columns that depends on metadata.
func readsMetadata(c, columns *Calc) bool {
	used := mapped(expr.Columns(c.allExprs()...), func(column int) *expr.Expr { return columns.Exprs[column] })
	scanned := expr.Columns(used...)
	return len(scanned) > 0 && scanned[len(scanned)-1] >= len(columns.Input.(*Scan).Read.Fields)
}

// on returns c over another input, or just that input if c would do nothing to it.
func (c *Calc) on(input Node) Node {
	if c.Filter == nil && isIdentity(c.Exprs) && c.Row.Equal(input.Type()) {
		return input
	}
	return &Calc{input, c.Filter, c.Exprs, c.Row}
}

// mapExprs returns c with f applied to each expression, and to the filter even if it is nil.
func (c *Calc) mapExprs(f func(*expr.Expr) *expr.Expr) *Calc {
	return &Calc{c.Input, f(c.Filter), mapped(c.Exprs, f), c.Row}
}

func (c *Calc) allExprs() []*expr.Expr { return append(expr.Conjuncts(c.Filter), c.Exprs...) }

func isIdentity(exprs []*expr.Expr) bool {
	for i, e := range exprs {
		if e.Kind() != expr.KindColumn || e.Index() != i {
			return false
		}
	}
	return true
}

// merge returns one Calc that does the work of two, or nil if that would
// evaluate a non-deterministic expression twice, or be too large.
func (o *optimizer) merge(outer, inner *Calc) *Calc {
	outerSize, innerSize := size(outer.allExprs()...), size(inner.allExprs()...)
	if !o.afford(outerSize) {
		return nil
	}
	uses, mergedSize, outerDepth, innerDepth := make([]int, len(inner.Exprs)), outerSize+size(inner.Filter), 0, 0
	for _, e := range outer.allExprs() {
		outerDepth = max(outerDepth, e.Depth())
		expr.Walk(e, func(e *expr.Expr) bool {
			if e.Kind() == expr.KindColumn {
				uses[e.Index()]++
			}
			return true
		})
	}
	for i, e := range inner.Exprs {
		if uses[i] > 1 && !e.Deterministic() {
			return nil
		}
		if uses[i] > 0 {
			mergedSize, innerDepth = mergedSize+uses[i]*(e.Size()-1), max(innerDepth, e.Depth())
		}
	}
	if mergedSize > max(outerSize+innerSize+1, freeMergeSize) || outerDepth+innerDepth > 2*sql.MaxDepth {
		return nil
	}
	merged := outer.mapExprs(func(e *expr.Expr) *expr.Expr { return expr.Substitute(e, inner.Exprs) })
	merged.Input = inner.Input
	// The inner filter goes first, so that the outer one raises no error for a row that it excludes.
	merged.Filter = conjunction(append(expr.Conjuncts(inner.Filter), expr.Conjuncts(merged.Filter)...))
	return merged
}

func (o *optimizer) union(c *Calc, in *Union) Node {
	each := func(c *Calc) Node {
		return &Union{Row: c.Row, Branches: mapped(in.Branches, func(branch Node) Node {
			return o.compute(&Calc{branch, c.Filter, c.Exprs, c.Row})
		})}
	}
	if (c.Filter != nil || isIdentity(c.Exprs)) && o.afford(len(in.Branches)*size(c.allExprs()...)) {
		return each(c)
	}
	d := newDemand(in, nil)
	c = d.rewrite(c)
	return c.on(each(d.over(in, nil)))
}

// expanding prunes the input of a node that replaces its last column with others, and returns c as
// it reads from that node.
func (o *optimizer) expanding(c *Calc, input Node) (*Calc, Node) {
	row := input.Type()
	collection := len(row.Fields) - 1
	d := newDemand(input, nil)
	// Until it is known how many columns pass through, the new ones cannot be numbered.
	passed := func(path *expr.Expr) *expr.Expr {
		if isPath(path) && baseOf(path).Index() < collection {
			return d.swap(path)
		}
		return nil
	}
	c.mapExprs(func(e *expr.Expr) *expr.Expr { return expr.Replace(e, passed) })
	shift := len(d.exprs) - collection
	c = c.mapExprs(func(e *expr.Expr) *expr.Expr {
		return expr.Replace(e, func(e *expr.Expr) *expr.Expr {
			if e.Kind() == expr.KindColumn && e.Index() >= collection {
				return expr.Column(e.Span(), e.Index()+shift, e.Type())
			}
			return passed(e)
		})
	})
	d.column(collection)
	return c, o.compute(d.over(input, nil))
}
