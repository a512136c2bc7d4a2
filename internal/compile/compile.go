// Package compile turns optimised plans into the operators of a job.
package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/engine"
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

	// running is set while the operators being added are to emit changes as they happen.
	running bool
}

// Mode is how a job runs.
type Mode struct {
	// Batch is Flink's batch mode.
	Batch bool
	// Resumable is set if the job goes on from a checkpoint after a restart.
	Resumable bool
	// Unbounded is set if some source never ends.
	Unbounded bool
	// DropNulls drops the rows that break a NOT NULL of the sink, instead of failing them.
	DropNulls bool
}

// maker makes an operator, once for each worker that needs one.
type maker func() op.Operator

// Add adds a plan whose rows go to a sink of the job. span is the plan's statement. Unless
// takesChanges is set, the sink gets only the final rows.
func (c *Compiler) Add(span diag.Span, root plan.Node, sink *engine.Sink, takesChanges bool) error {
	c.running = takesChanges && !c.Mode.Batch
	into := engine.Outlet{Sink: sink}
	var last []maker
	if _, checks := root.(*plan.Insert); !checks {
		last = []maker{func() op.Operator { return op.NewRequire(sink.Name, root.Type(), c.Mode.DropNulls, false) }}
	}
	if takesChanges {
		return diag.At(span, c.lower(root, last, into))
	}
	return diag.At(span, c.lowerSettled("table "+sink.Name+" takes only inserts", span, root, last, into))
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
		calc := func() op.Operator { return op.NewCalc(n.Filter, n.Exprs) }
		if c.settlesBefore(n) {
			return c.lowerSettled("a function that varies needs final rows", diag.Span{}, n.Input, append([]maker{calc}, then...), into)
		}
		return before(n.Input, calc)
	case *plan.Unnest:
		return before(n.Input, func() op.Operator { return op.NewUnnest(n.Type(), n.Left, n.Ordinality) })
	case *plan.Union:
		for _, input := range n.Branches {
			if err := c.lower(input, then, into); err != nil {
				return err
			}
		}
		return nil
	case *plan.Window:
		return before(n.Input, func() op.Operator { return op.NewWindow(n.Type(), n.Windows) })
	case *plan.Normalize:
		if n.ForMetadata && !c.waitsForEnd() {
			return c.lower(n.Input, then, into)
		}
		return c.gather("matching changes by their key", n.Span, n.Input, op.NewNormalize(n.Type(), n.Key), then, into)
	case *plan.Aggregate:
		return c.lowerAggregate(n, then, into)
	case *plan.Join:
		return c.lowerJoin(n, then, into)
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
