package aggregate

import (
	"github.com/frazil-dev/frazil/internal/state"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

type count struct{ counts []int64 }

func newCount(Call, bool) Accumulator { return &count{} }

func (c *count) Update(slots, rows []int32, _ *vec.Vector, kinds []vec.RowKind) {
	for i, slot := range slots {
		*state.At(&c.counts, slot) += sign(kinds, rows[i])
	}
}

func (c *count) Result(slot int32, out *vec.Vector) error {
	vec.Append(out, *state.At(&c.counts, slot))
	return nil
}

func (c *count) Clear(slot int32) { *state.At(&c.counts, slot) = 0 }

// sums keeps a total of type S and a count for each group.
type sums[S any] struct {
	totals []total[S]
	add    func(sum S, values *vec.Vector, row int32, negate bool) S
	finish func(total[S], *vec.Vector) error
}

type total[S any] struct {
	sum   S
	count int64
}

func (s *sums[S]) Update(slots, rows []int32, values *vec.Vector, kinds []vec.RowKind) {
	for i, slot := range slots {
		t, step := state.At(&s.totals, slot), sign(kinds, rows[i])
		t.sum, t.count = s.add(t.sum, values, rows[i], step < 0), t.count+step
		if t.count == 0 {
			*t = total[S]{} // Taking a floating value away can leave a rounding error, or NaN.
		}
	}
}

func (s *sums[S]) Result(slot int32, out *vec.Vector) error {
	if t := *state.At(&s.totals, slot); t.count != 0 {
		return s.finish(t, out)
	}
	out.AppendNull()
	return nil
}

func (s *sums[S]) Clear(slot int32) { *state.At(&s.totals, slot) = total[S]{} }

func newSum(average bool) func(Call, bool) Accumulator {
	return func(call Call, _ bool) Accumulator {
		switch call.Argument.Kind {
		case types.Decimal:
			return sumDecimals(call, average)
		case types.Double:
			return sumFloats[float64, float64](average)
		case types.Float:
			if average {
				return sumFloats[float32, float64](average)
			}
			return sumFloats[float32, float32](average)
		case types.TinyInt:
			return sumIntegers[int8](call, average)
		case types.SmallInt:
			return sumIntegers[int16](call, average)
		case types.Int:
			return sumIntegers[int32](call, average)
		default:
			return sumIntegers[int64](call, average)
		}
	}
}

func sumFloats[T, S float32 | float64](average bool) Accumulator {
	return &sums[S]{
		add: func(sum S, values *vec.Vector, row int32, negate bool) S {
			if negate {
				return sum - S(vec.Values[T](values)[row])
			}
			return sum + S(vec.Values[T](values)[row])
		},
		finish: func(t total[S], out *vec.Vector) error {
			if average {
				t.sum /= S(t.count)
			}
			vec.Append(out, T(t.sum))
			return nil
		},
	}
}

// sumIntegers adds in 128 bits, whose low bits are Flink's wrapped sum.
func sumIntegers[T int8 | int16 | int32 | int64](call Call, average bool) Accumulator {
	return &sums[vec.Int128]{
		add: func(sum vec.Int128, values *vec.Vector, row int32, negate bool) vec.Int128 {
			if negate {
				return sum.Sub(value.Widen(int64(vec.Values[T](values)[row])))
			}
			return sum.Add(value.Widen(int64(vec.Values[T](values)[row])))
		},
		finish: func(t total[vec.Int128], out *vec.Vector) error {
			sum, fits := value.Narrow(t.sum)
			if average && call.Strict {
				mean, _ := t.sum.Div(value.Widen(t.count))
				sum, fits = value.Narrow(mean)
			} else if average {
				sum /= t.count
			}
			if call.Strict && (!fits || int64(T(sum)) != sum) {
				return errOverflow(call, out)
			}
			vec.Append(out, T(sum))
			return nil
		},
	}
}

func sumDecimals(call Call, average bool) Accumulator {
	scale := call.Argument.Scale
	return &sums[value.Decimal]{
		add: func(sum value.Decimal, values *vec.Vector, row int32, negate bool) value.Decimal {
			term := value.DecimalOf(value.DecimalAt(values, int(row)), scale)
			if negate {
				return sum.Sub(term)
			}
			return sum.Add(term)
		},
		finish: func(t total[value.Decimal], out *vec.Vector) error {
			result, fits := t.sum.Fit(types.MaxDecimalPrecision, scale, value.HalfUp)
			if average && fits {
				result, fits = t.sum.Div(value.DecimalOf(value.Widen(t.count), 0), out.Type.Precision, out.Type.Scale)
			}
			switch {
			case fits:
				vec.Append(out, result)
			case call.Strict:
				return errOverflow(call, out)
			default:
				out.AppendNull()
			}
			return nil
		},
	}
}
