// Package memory shares one budget among everything in the process that holds rows.
package memory

import "sync/atomic"

// A Budget counts bytes held against a limit. It never refuses: whoever finds it exceeded after
// growing must write out or spill what it holds. It is safe for concurrent use.
type Budget struct {
	limit int64
	held  atomic.Int64
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Limit returns the size of the budget.
func (b *Budget) Limit() int64 { return b.limit }

// Add records that delta more bytes are held, or fewer if it is negative.
func (b *Budget) Add(delta int64) { b.held.Add(delta) }

// Exceeded reports whether more is held than the limit allows.
func (b *Budget) Exceeded() bool { return b.held.Load() > b.limit }
