package fn

import "slices"

func init() {
	twoArrays := []Param{AnArray, AnArray}
	register("Collections", Function{
		Name: "ARRAY_DISTINCT", Syntax: "ARRAY_DISTINCT(array)", Doc: "Keeps the first occurrence of each element, NULL included.",
		Examples:  []Example{{"ARRAY_DISTINCT(ARRAY[2, 1, 2])", "[2, 1]"}},
		Overloads: []Overload{{Params: []Param{AnArray}, Bind: bindSetOperation((*setOperation).union)}},
	}, Function{
		Name: "ARRAY_UNION", Syntax: "ARRAY_UNION(a, b)", Doc: "Returns the distinct elements of a and then of b.",
		Examples:  []Example{{"ARRAY_UNION(ARRAY[1, 2], ARRAY[3, 2])", "[1, 2, 3]"}},
		Overloads: []Overload{{Params: twoArrays, Bind: bindSetOperation((*setOperation).union)}},
	}, Function{
		Name: "ARRAY_EXCEPT", Syntax: "ARRAY_EXCEPT(a, b)", Doc: "Returns the distinct elements of a that are not in b.",
		Examples:  []Example{{"ARRAY_EXCEPT(ARRAY[1, 1, 2], ARRAY[2])", "[1]"}},
		Overloads: []Overload{{Params: twoArrays, Bind: bindSetOperation((*setOperation).except)}},
	}, Function{
		Name: "ARRAY_INTERSECT", Syntax: "ARRAY_INTERSECT(a, b)", Doc: "Returns the distinct elements of a that are in b.",
		Examples:  []Example{{"ARRAY_INTERSECT(ARRAY[3, 1, 3, 2], ARRAY[2, 3])", "[3, 2]"}},
		Overloads: []Overload{{Params: twoArrays, Bind: bindSetOperation((*setOperation).intersect)}},
	})
}

// A setOperation appends the elements of one row's result.
type setOperation struct {
	*Frame
	seen  elementSet
	taken []bool
}

func bindSetOperation(apply func(s *setOperation, row int)) func(*Call) error {
	return func(c *Call) (err error) {
		if c.Result, err = c.Unify(); err != nil {
			return err
		}
		compare := Comparer(c.Result.Element())
		c.NewKernel = func() Kernel {
			s := &setOperation{seen: elementSet{compare: compare}}
			return func(f *Frame) {
				s.Frame = f
				f.Each(func(row int) error {
					s.seen.reset(totalElements(f.Args, row))
					apply(s, row)
					f.Out.EndCollection()
					return nil
				})
			}
		}
		return nil
	}
}

func totalElements(args []Input, row int) (n int) {
	for _, arg := range args {
		from, to := arg.Span(row)
		n += to - from
	}
	return n
}

// see adds an array's elements to those seen, and perhaps appends the new ones to the result.
func (s *setOperation) see(array Input, row int, keep bool) {
	for elements, i, to := elementsOf(array, row); i < to; i++ {
		if s.seen.add(elements, i) && keep {
			s.Out.Children[0].AppendRange(elements, i, i+1)
		}
	}
}

func (s *setOperation) union(row int) {
	for _, array := range s.Args {
		s.see(array, row, true)
	}
}

func (s *setOperation) except(row int) {
	s.see(s.Args[1], row, false)
	s.see(s.Args[0], row, true)
}

func (s *setOperation) intersect(row int) {
	s.see(s.Args[1], row, false)
	s.taken = slices.Grow(s.taken[:0], len(s.seen.members))[:len(s.seen.members)]
	clear(s.taken)
	for elements, i, to := elementsOf(s.Args[0], row); i < to; i++ {
		if member, _ := s.seen.find(elements, i); member >= 0 && !s.taken[member] {
			s.taken[member] = true
			s.Out.Children[0].AppendRange(elements, i, i+1)
		}
	}
}
