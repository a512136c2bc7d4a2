// Package op holds the operators. They do no I/O and read no clock.
package op

import (
	"errors"

	"github.com/frazil-dev/frazil/vec"
)

// ErrSatisfied is returned by an operator that needs no more input.
var ErrSatisfied = errors.New("no more rows are needed")

// An Operator turns its input rows into output rows. One goroutine at a time calls it.
type Operator interface {
	// Push applies the selected rows of b, in order.
	Push(b *vec.Batch, out Emitter) error
}

// A Flusher is an Operator that holds results back.
type Flusher interface {
	// Flush is called after each step. With end set, no more input will come.
	Flush(end bool, out Emitter) error
}

// A Timed operator holds results back until the watermark makes them final. Where it is the first
// of its chain, its batches come with their Watermarks.
type Timed interface {
	Advance(watermark int64, out Emitter) error
}

// An Emitter takes an operator's output.
type Emitter interface {
	Emit(b *vec.Batch) error
	// Fail reports rows of an operator's input b that give no output, because of a fault of their own.
	Fail(b *vec.Batch, faults []vec.RowError) error
	// Late counts rows that came after their window had closed.
	Late(rows int)
}

// Chain returns an emitter that pushes through each operator in turn, and then into last.
func Chain(operators []Operator, last Emitter) Emitter {
	if len(operators) == 0 {
		return last
	}
	return link{operators[0], Chain(operators[1:], last)}
}

// FlushChain flushes, in order, the operators of an emitter that Chain returned.
func FlushChain(chain Emitter, end bool) error {
	return each(chain, func(f Flusher, out Emitter) error { return f.Flush(end, out) })
}

// AdvanceChain gives a watermark, in order, to the operators of an emitter that Chain returned.
func AdvanceChain(chain Emitter, watermark int64) error {
	return each(chain, func(t Timed, out Emitter) error { return t.Advance(watermark, out) })
}

func each[T any](chain Emitter, call func(T, Emitter) error) error {
	for l, ok := chain.(link); ok; l, ok = l.Emitter.(link) {
		if operator, ok := l.operator.(T); ok {
			if err := call(operator, l.Emitter); err != nil {
				return err
			}
		}
	}
	return nil
}

type link struct {
	operator Operator
	Emitter
}

func (l link) Emit(b *vec.Batch) error {
	if b.Count() == 0 {
		return nil
	}
	return l.operator.Push(b, l.Emitter)
}
