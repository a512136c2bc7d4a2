package compile

import (
	"math"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/engine"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/key"
	"github.com/frazil-dev/frazil/internal/op"
	"github.com/frazil-dev/frazil/internal/plan"
)

// updater names what makes a node take rows away again, or returns "" if it only inserts.
func (c *Compiler) updater(node plan.Node) string {
	switch n := node.(type) {
	case *plan.Scan:
		if n.Changes {
			return "the changelog of table " + n.Table.Path.Name
		}
	case *plan.Aggregate:
		if c.emitsChanges(n) {
			return "an aggregate"
		}
		return ""
	case *plan.Join:
		if n.Outer != [2]bool{} && !c.waitsForEnd() {
			return "an outer join"
		}
	case *plan.Calc:
		if c.settlesBefore(n) {
			return ""
		}
	case *plan.Sort, *plan.Limit:
		return ""
	}
	for _, input := range node.Inputs() {
		if cause := c.updater(input); cause != "" {
			return cause
		}
	}
	return ""
}

func (c *Compiler) closesWindows(n *plan.Aggregate) bool { return n.Window != nil && !c.Mode.Batch }

// emitsChanges is false for an aggregate that can wait for the end of its input or of each window.
func (c *Compiler) emitsChanges(n *plan.Aggregate) bool {
	return !c.waitsForEnd() && !c.closesWindows(n)
}

// waitsForEnd reports whether the operators being added need give only their final rows.
func (c *Compiler) waitsForEnd() bool { return !c.running && !c.Mode.Unbounded }

// settlesBefore reports whether n is to get only final rows, since it would not compute a row
// the same again in order to take it away.
func (c *Compiler) settlesBefore(n *plan.Calc) bool {
	varies := func(e *expr.Expr) bool { return e != nil && !e.Deterministic() }
	return c.waitsForEnd() && (varies(n.Filter) || slices.ContainsFunc(n.Exprs, varies))
}

// lowerSettled is lower for a reader that takes only inserts, and says so as need. It gets the
// rows that are left at the end of the input.
func (c *Compiler) lowerSettled(need string, span diag.Span, node plan.Node, then []maker, into engine.Outlet) error {
	defer func(running bool) { c.running = running }(c.running)
	c.running = false
	switch cause := c.updater(node); {
	case cause == "":
		return c.lower(node, then, into)
	case c.Mode.Unbounded:
		return diag.Errorf(span, "%s, but %s updates rows, which is not supported over an unbounded source", need, cause)
	default:
		return c.gather("applying the updates of "+cause, span, node, op.NewMaterialize(node.Type()), then, into)
	}
}

// newGather adds operators that need all of their input in one place, and returns the way in.
func (c *Compiler) newGather(chain []op.Operator, into engine.Outlet) engine.Outlet {
	gather := &engine.Gather{Chain: chain, Into: into}
	c.Job.Gathers = slices.Insert(c.Job.Gathers, 0, gather)
	return engine.Outlet{Gather: gather, Sink: into.Sink}
}

// checkState refuses an operator that keeps state in a job whose checkpoints would not hold it.
func (c *Compiler) checkState(what string, span diag.Span) error {
	if c.Mode.Resumable {
		return diag.Errorf(span, "%s is not supported in a streaming INSERT", what).
			Hintf("it is in a SELECT, and in an INSERT from bounded sources after SET 'execution.runtime-mode' = 'batch'")
	}
	return nil
}

func (c *Compiler) gather(what string, span diag.Span, input plan.Node, first op.Operator, then []maker, into engine.Outlet) error {
	if err := c.checkState(what, span); err != nil {
		return err
	}
	return c.lower(input, nil, c.newGather(append([]op.Operator{first}, makeAll(then)...), into))
}

func (c *Compiler) lowerAggregate(n *plan.Aggregate, then []maker, into engine.Outlet) error {
	if err := c.checkState("an aggregate", n.Span); err != nil {
		return err
	}
	aggregation := op.Aggregation{Row: n.Row, Keys: n.Keys, Calls: n.Calls, Retractions: c.updater(n.Input) != "",
		Running: c.emitsChanges(n), EmptyGivesRow: c.Mode.Batch && n.Keys == 0}
	if c.closesWindows(n) {
		aggregation.ClosesAt, aggregation.WindowEnd = n.Window.ClosesAt, n.WindowEnd
	}
	into = c.newGather(append([]op.Operator{op.NewAggregate(aggregation)}, makeAll(then)...), into)
	into.Gather.Timed = c.closesWindows(n)
	return c.lower(n.Input, nil, into)
}

func (c *Compiler) lowerJoin(n *plan.Join, then []maker, into engine.Outlet) error {
	if err := c.checkState("a join", n.Span); err != nil {
		return err
	}
	if !c.Mode.Batch && n.OnTime() {
		return diag.Errorf(n.Span, "in streaming mode, an interval or window join is not supported").
			Hintf("for bounded sources, SET 'execution.runtime-mode' = 'batch'")
	}
	into = c.newGather(makeAll(then), into)
	sides := op.NewJoin(op.Joining{Row: n.Type(), Keys: n.Keys, LeftColumns: len(n.Left.Type().Fields) - n.Keys,
		Condition: n.Condition, Outer: n.Outer, Running: !c.waitsForEnd()})
	for side, input := range n.Inputs() {
		if err := c.lower(input, nil, c.newGather([]op.Operator{sides[side]}, into)); err != nil {
			return err
		}
	}
	return nil
}

func (c *Compiler) lowerSort(n *plan.Sort, top int64, then []maker, into engine.Outlet) error {
	if c.Mode.Unbounded {
		return diag.Errorf(n.Span, "ORDER BY is not supported over an unbounded source")
	}
	order := make([]op.SortKey, len(n.Keys))
	for i, by := range n.Keys {
		order[i] = op.SortKey{Column: by.Column, Order: key.Order{Descending: by.Descending, NullsLast: !by.NullsFirst}}
	}
	return c.gatherSettled("ORDER BY", n.Span, n.Input, op.NewSort(n.Type(), order, top), then, into)
}

func (c *Compiler) lowerLimit(n *plan.Limit, then []maker, into engine.Outlet) error {
	count := n.Count
	if count < 0 || count > math.MaxInt64-n.Offset {
		count = math.MaxInt64 - n.Offset
	}
	limit := func() op.Operator { return op.NewLimit(n.Offset, count) }
	input, after := n.Input, []maker{limit}
	if calc, ok := input.(*plan.Calc); ok && calc.Filter == nil {
		input, after = calc.Input, append(after, func() op.Operator { return op.NewCalc(nil, calc.Exprs) })
	}
	if sort, ok := input.(*plan.Sort); ok {
		return c.lowerSort(sort, n.Offset+count, append(after, then...), into)
	}
	return c.gatherSettled("LIMIT", n.Span, n.Input, limit(), then, into)
}

// gatherSettled is gather for an operator that takes only inserts.
func (c *Compiler) gatherSettled(what string, span diag.Span, input plan.Node, first op.Operator, then []maker, into engine.Outlet) error {
	if err := c.checkState(what, span); err != nil {
		return err
	}
	return c.lowerSettled(what+" takes only inserts", span, input, nil, c.newGather(append([]op.Operator{first}, makeAll(then)...), into))
}
