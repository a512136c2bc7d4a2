// Package compile turns optimised plans into the operators of a job.
package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/types"
)

// A Compiler adds plans to one job.
type Compiler struct {
	Job *engine.Job
	// Sources holds the source for each scan. They are in Job already.
	Sources map[*plan.Scan]*engine.Source
	// Stored holds, for a sink that stores typed rows, its ROW type with all that the storage requires.
	Stored map[*engine.Sink]types.Type
	// Policy says what a bad record of a scan does on its way to a sink.
	Policy func(*plan.Scan, *engine.Sink) engine.Policy
	Mode   Mode
}

// Mode is how a job runs.
type Mode struct {
	// Batch is Flink's batch mode.
	Batch bool
	// Resumable is set if the job goes on from a checkpoint after a restart.
	Resumable bool
	// Unbounded is set if some source never ends.
	Unbounded bool
	// Changes is set if the sink wants each change to the result, and not only the final rows.
	Changes bool
	// DropNulls drops the rows that break a NOT NULL of the sink, instead of failing them.
	DropNulls bool
}

// maker makes an operator, once for each worker that needs one.
type maker func() op.Operator

// Add adds a plan whose rows go to a sink of the job. span is the plan's statement.
func (c *Compiler) Add(span diag.Span, root plan.Node, sink *engine.Sink) error {
	return diag.At(span, c.lower(root, nil, engine.Outlet{Sink: sink}))
}

// lower adds a node whose rows go through the operators of then, and on to an outlet.
func (c *Compiler) lower(node plan.Node, then []maker, into engine.Outlet) error {
	before := func(input plan.Node, first maker) error {
		return c.lower(input, append([]maker{first}, then...), into)
	}
	switch n := node.(type) {
	case *plan.Scan:
		source := c.Sources[n]
		source.Branches = append(source.Branches, branch(then, into, c.Policy(n, into.Sink)))
		return nil
	case *plan.Values:
		values := func() op.Operator { return op.NewValues(n.Row, n.Rows) }
		source := oneRowSource(fmt.Sprintf("VALUES#%d", len(c.Job.Sources)))
		source.Branches = []engine.Branch{branch(append([]maker{values}, then...), into, engine.Fail)}
		c.Job.Sources = append(c.Job.Sources, source)
		into.Sink.Definition.Sources[source.Name] = valuesSubject
		return nil
	case *plan.Insert:
		row, exact := c.Stored[into.Sink]
		if !exact {
			row = n.Table.Row()
		}
		return before(n.Input, func() op.Operator { return op.NewRequire(n.Table.Path.Name, row, c.Mode.DropNulls, exact) })
	case *plan.Calc:
		return before(n.Input, func() op.Operator { return op.NewCalc(n.Filter, n.Exprs) })
	case *plan.Unnest:
		return before(n.Input, func() op.Operator { return op.NewUnnest(n.Type(), n.Left, n.Ordinality) })
	case *plan.Union:
		for _, input := range n.Branches {
			if err := c.lower(input, then, into); err != nil {
				return err
			}
		}
		return nil
	case *plan.Count:
		return c.lowerCount(n, then, into)
	case *plan.Sort:
		return c.lowerSort(n, math.MaxInt64, then, into)
	case *plan.Limit:
		return c.lowerLimit(n, then, into)
	default:
		return fmt.Errorf("a plan with a %T cannot be run", node)
	}
}

func branch(chain []maker, into engine.Outlet, policy engine.Policy) engine.Branch {
	return engine.Branch{NewChain: func() []op.Operator { return makeAll(chain) }, Into: into, Policy: policy}
}

func makeAll(chain []maker) []op.Operator {
	operators := make([]op.Operator, len(chain))
	for i, makeOne := range chain {
		operators[i] = makeOne()
	}
	return operators
}

// gather adds an operator that needs all of its input in one place.
func (c *Compiler) gather(what string, span diag.Span, input plan.Node, first op.Operator, then []maker, into engine.Outlet) error {
	if c.Mode.Resumable {
		return diag.Errorf(span, "%s is not supported in a streaming INSERT", what).
			Hintf("for bounded sources, SET 'execution.runtime-mode' = 'batch'")
	}
	gather := &engine.Gather{Chain: append([]op.Operator{first}, makeAll(then)...), Into: into}
	c.Job.Gathers = slices.Insert(c.Job.Gathers, 0, gather)
	return c.lower(input, nil, engine.Outlet{Gather: gather, Sink: into.Sink})
}

func (c *Compiler) lowerCount(n *plan.Count, then []maker, into engine.Outlet) error {
	if c.Mode.Unbounded && into.Gather != nil {
		return diag.Newf("a COUNT over an unbounded source cannot be counted, sorted or limited again")
	}
	options := op.CountOptions{Running: c.Mode.Changes && into.Gather == nil, EmptyGivesRow: c.Mode.Batch}
	for _, column := range n.Args {
		var columns []int
		if column != plan.AllRows {
			columns = []int{column}
		}
		options.Arguments = append(options.Arguments, columns)
	}
	return c.gather("COUNT", diag.Span{}, n.Input, op.NewCount(options), then, into)
}

func (c *Compiler) lowerSort(n *plan.Sort, top int64, then []maker, into engine.Outlet) error {
	if c.Mode.Unbounded {
		return diag.Errorf(n.Span, "ORDER BY is not supported over an unbounded source")
	}
	order := make([]op.SortKey, len(n.Keys))
	for i, by := range n.Keys {
		order[i] = op.SortKey{Column: by.Column, Order: key.Order{Descending: by.Descending, NullsLast: !by.NullsFirst}}
	}
	return c.gather("ORDER BY", n.Span, n.Input, op.NewSort(n.Type(), order, top), then, into)
}

func (c *Compiler) lowerLimit(n *plan.Limit, then []maker, into engine.Outlet) error {
	count := n.Count
	if count < 0 || count > math.MaxInt64-n.Offset {
		count = math.MaxInt64 - n.Offset
	}
	limit := func() op.Operator { return op.NewLimit(n.Offset, count) }
	if sort, ok := n.Input.(*plan.Sort); ok {
		return c.lowerSort(sort, n.Offset+count, append([]maker{limit}, then...), into)
	}
	return c.gather("LIMIT", n.Span, n.Input, limit(), then, into)
}

// Scans returns the scans of some plans, each once, in the order in which they are met.
func Scans(plans ...plan.Node) (scans []*plan.Scan) {
	for _, node := range plans {
		found := Scans(node.Inputs()...)
		if scan, ok := node.(*plan.Scan); ok {
			found = append(found, scan)
		}
		for _, scan := range found {
			if !slices.Contains(scans, scan) {
				scans = append(scans, scan)
			}
		}
	}
	return scans
}
