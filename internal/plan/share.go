package plan

import (
	"fmt"

	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/types"
)

// A scanKey is equal for scans that give the same records.
type scanKey struct {
	table   Path
	options string
}

// A sharedRead is one read of a table, on behalf of all its scans in a job.
type sharedRead struct {
	full   *Scan // of every column
	used   usage
	pruned *Scan      // nil until build
	row    types.Type // of pruned
}

// A usage is the part of a value that is read: all of it, or some of its fields.
type usage struct {
	all    bool
	fields map[int]*usage
	index  int // its place among the fields of its parent that are kept
}

func (o *optimizer) read(s *Scan) *sharedRead {
	key := scanKey{s.Table.Path, fmt.Sprintf("%q", s.Options.Values())}
	r := o.reads[key]
	if r == nil {
		r = &sharedRead{full: s}
		r.rewrite(s.Rowtime)
		r.rewrite(s.Watermark)
		o.reads[key] = r
	}
	return r
}

// compute returns c over the pruned scan. Before build, it only notes what c reads.
func (r *sharedRead) compute(c *Calc) Node {
	if c = c.mapExprs(r.rewrite); r.pruned == nil {
		return c
	}
	return c.on(r.pruned)
}

func (r *sharedRead) rewrite(e *expr.Expr) *expr.Expr {
	return expr.Replace(e, func(e *expr.Expr) *expr.Expr {
		switch {
		case !isPath(e):
			return nil
		case r.pruned == nil:
			r.used.add(stepsOf(e))
			return e
		}
		steps := stepsOf(e)
		u := r.used.fields[steps[0]]
		path := expr.Column(e.Span(), u.index, r.row.Fields[u.index].Type)
		for _, step := range steps[1:] {
			if !u.all {
				u = u.fields[step]
				step = u.index
			}
			path = expr.FieldAt(e.Span(), path, step)
		}
		return path
	})
}

func (r *sharedRead) build() {
	physical := 0
	for column, u := range r.used.fields {
		if column < len(r.full.Read.Fields) {
			physical++
		} else {
			u.all = true // a connector gives all of a metadata value or none
		}
	}
	r.row = r.used.prune(r.full.Type())
	pruned := *r.full
	pruned.Read, pruned.Metadata = concat(r.row.Fields[:physical]), r.row.Fields[physical:]
	r.pruned = &pruned
	pruned.Rowtime, pruned.Watermark = r.rewrite(pruned.Rowtime), r.rewrite(pruned.Watermark)
}

func (u *usage) add(steps []int) {
	for _, step := range steps {
		if u.fields == nil {
			u.fields = map[int]*usage{}
		}
		if u.fields[step] == nil {
			u.fields[step] = &usage{}
		}
		u = u.fields[step]
	}
	u.all = true
}

// prune returns t without the fields that are not used, and numbers those that are.
func (u *usage) prune(t types.Type) types.Type {
	if u.all {
		return t
	}
	var kept []types.Field
	for i, f := range t.Fields {
		if field := u.fields[i]; field != nil {
			field.index, f.Type = len(kept), field.prune(f.Type)
			kept = append(kept, f)
		}
	}
	t.Fields = kept
	return t
}
