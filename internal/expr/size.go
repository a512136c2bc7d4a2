package expr

// Size returns how many nodes a Walk of e visits.
func (e *Expr) Size() int { return e.size }

// Depth returns the number of nodes on the longest way from e to a leaf.
func (e *Expr) Depth() int { return e.depth }
