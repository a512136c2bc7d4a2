package vec

// AppendRepeated adds n copies of the first row of src, or n NULLs if src is nil.
func (v *Vector) AppendRepeated(src *Vector, n int) {
	for range n {
		if src == nil {
			v.AppendNull()
		} else {
			v.AppendRange(src, 0, 1)
		}
	}
}
