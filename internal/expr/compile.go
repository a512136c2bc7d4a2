package expr

import (
	"slices"

	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Compile returns a program for one worker. The filter may be nil; otherwise it is a BOOLEAN.
func Compile(filter *Expr, exprs []*Expr) *Program {
	p := &Program{repeated: make([]*vec.Vector, len(exprs))}
	p.out.Columns = make([]*vec.Vector, len(exprs))
	c := compiler{program: p, terms: map[uint64][]*term{}, free: map[string][]*vec.Vector{}}
	conjuncts := Conjuncts(filter)
	for _, e := range slices.Concat(conjuncts, exprs) {
		c.count(e)
	}
	for _, e := range conjuncts {
		condition, held := c.compile(e)
		p.conditions = append(p.conditions, condition)
		c.release(held)
	}
	for i, e := range exprs {
		output, _ := c.compile(e)
		if p.outputs = append(p.outputs, output); e.kind == KindLiteral {
			p.repeated[i] = vec.New(e.typ)
		}
	}
	return p
}

// A compiler makes steps in the order in which they run. That lets it hand a vector whose reader
// has run to a later step, and lets a step reuse an earlier result that covers its rows.
type compiler struct {
	program  *Program
	terms    map[uint64][]*term // by hash
	computed []*term            // those whose result covers the rows of the step being compiled
	free     map[string][]*vec.Vector
}

// A term stands for all the deterministic expressions that are Equal to one.
type term struct {
	expr   *Expr
	uses   int
	result *fn.Input // set while it is in compiler.computed
}

func (c *compiler) term(e *Expr) *term {
	if e.volatile {
		return &term{}
	}
	for _, t := range c.terms[e.hash] {
		if Equal(t.expr, e) {
			return t
		}
	}
	t := &term{expr: e}
	c.terms[e.hash] = append(c.terms[e.hash], t)
	return t
}

func (c *compiler) count(e *Expr) {
	Walk(e, func(e *Expr) bool {
		if e.binding == nil {
			return false
		}
		t := c.term(e)
		t.uses++
		return t.uses == 1
	})
}

// forget drops the results computed since a mark, as later steps have rows that they lack.
func (c *compiler) forget(mark int) {
	for _, t := range c.computed[mark:] {
		t.result = nil
	}
	c.computed = c.computed[:mark]
}

func (c *compiler) acquire(t types.Type) *vec.Vector {
	key := t.String()
	free := c.free[key]
	if len(free) == 0 {
		return vec.New(t)
	}
	c.free[key] = free[:len(free)-1]
	return free[len(free)-1]
}

func (c *compiler) release(held []*vec.Vector) {
	for _, v := range held {
		key := v.Type.String()
		c.free[key] = append(c.free[key], v)
	}
}

// compile returns a step, and the vectors to release once its result has been read.
func (c *compiler) compile(e *Expr) (step, []*vec.Vector) {
	switch p := c.program; e.kind {
	case KindColumn:
		return func([]int32) fn.Input { return fn.Varying(p.in.Columns[e.index]) }, nil
	case KindLiteral:
		return func([]int32) fn.Input { return fn.Constant(e.value) }, nil
	default:
	}
	t := c.term(e)
	if result := t.result; result != nil {
		return func([]int32) fn.Input { return *result }, nil
	}
	compute, held := c.compileCall(e)
	if t.uses < 2 {
		return compute, held
	}
	result := new(fn.Input)
	t.result, c.computed = result, append(c.computed, t)
	return func(rows []int32) fn.Input {
		*result = compute(rows)
		return *result
	}, nil
}

func (c *compiler) compileCall(e *Expr) (step, []*vec.Vector) {
	if e.binding.Form != fn.Eager {
		out := c.acquire(e.typ)
		return c.compileLazy(e, out), []*vec.Vector{out}
	}
	args := make([]step, len(e.args))
	var held []*vec.Vector
	for i, arg := range e.args {
		var argHeld []*vec.Vector
		args[i], argHeld = c.compile(arg)
		held = append(held, argHeld...)
	}
	if e.binding.Borrows {
		return c.program.kernelStep(e, args, vec.New(e.typ)), held
	}
	out := c.acquire(e.typ)
	c.release(held)
	return c.program.kernelStep(e, args, out), []*vec.Vector{out}
}

// compileLazy compiles AND, OR, CASE or COALESCE. The first argument sees all of the call's rows.
// Each later one sees some of the rows of the one before, except after a result of CASE.
func (c *compiler) compileLazy(e *Expr, out *vec.Vector) step {
	form := e.binding.Form
	args := make([]step, len(e.args))
	var kept []*vec.Vector
	afterFirst := 0
	for i, arg := range e.args {
		mark := len(c.computed)
		var held []*vec.Vector
		if args[i], held = c.compile(arg); vec.Width(e.typ) > 0 || form == fn.Case && i%2 == 0 && i+1 < len(args) {
			c.release(held)
		} else {
			kept = append(kept, held...) // a merger reads these at the end
		}
		if i == 0 {
			afterFirst = len(c.computed)
		} else if form == fn.Case && i%2 == 1 {
			c.forget(mark)
		}
	}
	c.forget(afterFirst)
	c.release(kept)
	switch form {
	case fn.Case:
		return c.program.caseStep(args, out)
	case fn.Coalesce:
		return c.program.coalesceStep(args, out)
	default:
		return c.program.connectiveStep(args, out, form == fn.Or)
	}
}
