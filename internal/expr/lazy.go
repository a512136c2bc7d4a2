package expr

import (
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/vec"
)

// The steps here always run their first argument, even for no rows, since later steps may reuse
// its parts. They borrow their lists of rows from the program, so that memory follows an
// expression's depth and not its size. They are marked noinline for the reason given in fn/adaptor.go.

func (p *Program) borrowRows(n int) []int32 {
	if len(p.spareRows) == 0 {
		return room[int32](nil, n)
	}
	last := len(p.spareRows) - 1
	rows := p.spareRows[last]
	p.spareRows = p.spareRows[:last]
	return room(rows, n)
}

func (p *Program) returnRows(lists ...[]int32) { p.spareRows = append(p.spareRows, lists...) }

// connectiveStep is OR if decisive is true, and AND if it is false.
//
//go:noinline
func (p *Program) connectiveStep(args []step, out *vec.Vector, decisive bool) step {
	return func(rows []int32) fn.Input {
		out.Reset()
		results, open := vec.Extend[bool](out, p.in.Len), p.borrowRows(len(rows))
		for i := range results {
			results[i] = decisive
		}
		for _, arg := range args {
			operand := arg(rows)
			values, n := fn.ValuesOf[bool](operand), 0
			if len(operand.Vector.Nulls) == 0 && len(out.Nulls) == 0 {
				for _, row := range rows {
					open[n] = row
					n += bit(values.At(int(row)) != decisive)
				}
			} else {
				if len(out.Nulls) == 0 {
					out.Nulls = append(out.Nulls, make([]bool, p.in.Len)...)
				}
				for _, row := range rows {
					null := bit(operand.IsNull(int(row)))
					undecided := null | bit(values.At(int(row)) != decisive)
					out.Nulls[row] = undecided&(null|bit(out.Nulls[row])) != 0
					open[n] = row
					n += undecided
				}
			}
			if rows = open[:n]; n == 0 {
				break
			}
		}
		for _, row := range rows {
			results[row] = !decisive
		}
		p.returnRows(open)
		return fn.Varying(out)
	}
}

//go:noinline
func (p *Program) caseStep(args []step, out *vec.Vector) step {
	m := merger{program: p, out: out}
	return func(rows []int32) fn.Input {
		m.begin()
		taken, open := p.borrowRows(len(rows)), p.borrowRows(len(rows))
		for i := 0; i+1 < len(args) && (i == 0 || len(rows) > 0); i += 2 {
			condition := args[i](rows)
			values, yes, no := fn.ValuesOf[bool](condition), 0, 0
			for _, row := range rows {
				holds := bit(values.At(int(row))) &^ bit(condition.IsNull(int(row)))
				taken[yes], open[no] = row, row
				yes, no = yes+holds, no+1-holds
			}
			if rows = open[:no]; yes > 0 {
				m.take(args[i+1](taken[:yes]), taken[:yes])
			}
		}
		if len(args)%2 == 1 && len(rows) > 0 {
			m.take(args[len(args)-1](rows), rows)
			rows = nil
		}
		m.end(rows)
		p.returnRows(taken, open)
		return fn.Varying(out)
	}
}

//go:noinline
func (p *Program) coalesceStep(args []step, out *vec.Vector) step {
	m := merger{program: p, out: out}
	return func(rows []int32) fn.Input {
		m.begin()
		taken, open := p.borrowRows(len(rows)), p.borrowRows(len(rows))
		for _, arg := range args {
			candidate, yes, no := arg(rows), 0, 0
			for _, row := range rows {
				null := bit(candidate.IsNull(int(row)))
				taken[yes], open[no] = row, row
				yes, no = yes+1-null, no+null
			}
			m.take(candidate, taken[:yes])
			if rows = open[:no]; no == 0 {
				break
			}
		}
		m.end(rows)
		p.returnRows(taken, open)
		return fn.Varying(out)
	}
}

// A merger builds a vector from several, each of which supplies some of the rows. Fixed-width
// values go straight to their slots; others must be appended in order, so they wait until the end.
type merger struct {
	program *Program
	out     *vec.Vector
	sources []fn.Input
	choices []int32 // for each row, its index in sources, or -1
}

func (m *merger) begin() {
	m.out.Reset()
	if n := m.program.in.Len; vec.Width(m.out.Type) > 0 {
		vec.Extend[int8](m.out, n)
	} else {
		m.sources, m.choices = m.sources[:0], m.program.borrowRows(n)
		for i := range m.choices {
			m.choices[i] = -1
		}
	}
}

func (m *merger) take(src fn.Input, rows []int32) {
	switch vec.Width(m.out.Type) {
	case 0:
		for _, row := range rows {
			m.choices[row] = int32(len(m.sources))
		}
		m.sources = append(m.sources, src)
	case 1:
		scatter[int8](m.out, src, rows)
	case 2:
		scatter[int16](m.out, src, rows)
	case 4:
		scatter[int32](m.out, src, rows)
	case 8:
		scatter[int64](m.out, src, rows)
	default:
		scatter[vec.Int128](m.out, src, rows)
	}
}

func scatter[T vec.Fixed](dst *vec.Vector, src fn.Input, rows []int32) {
	to, from := vec.Values[T](dst), fn.ValuesOf[T](src)
	for _, row := range rows {
		to[row] = from.At(int(row))
	}
	if len(src.Vector.Nulls) > 0 {
		for _, row := range rows {
			if src.IsNull(int(row)) {
				dst.SetNull(int(row))
			}
		}
	}
}

// end completes the vector, with NULL in the rows that nothing supplied.
func (m *merger) end(unsupplied []int32) {
	out := m.out
	if vec.Width(out.Type) == 0 {
		isBytes := out.Children == nil && out.Offsets != nil
		for row, choice := range m.choices {
			switch {
			case choice < 0 && isBytes:
				out.EndBytes()
			case choice < 0 || m.sources[choice].IsNull(row):
				out.AppendNull()
			case isBytes:
				out.AppendBytes(m.sources[choice].Bytes(row))
			default:
				m.sources[choice].AppendTo(out, row)
			}
		}
		m.program.returnRows(m.choices)
	}
	for _, row := range unsupplied {
		out.SetNull(int(row))
	}
}
