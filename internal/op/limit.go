package op

import "github.com/frazil-dev/frazil/vec"

type limit struct{ skip, left int64 }

// NewLimit returns an operator that skips some rows, and then passes at most count.
func NewLimit(skip, count int64) Operator { return &limit{skip, count} }

func (l *limit) Push(b *vec.Batch, out Emitter) error {
	rows := b.Rows()
	skipped := min(l.skip, int64(len(rows)))
	taken := min(l.left, int64(len(rows))-skipped)
	l.skip, l.left = l.skip-skipped, l.left-taken

	part := *b
	part.Selection = rows[skipped : skipped+taken]
	if err := out.Emit(&part); err != nil || l.left > 0 {
		return err
	}
	return ErrSatisfied
}
