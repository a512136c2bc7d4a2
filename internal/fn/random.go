package fn

import (
	cryptorand "crypto/rand"
	"encoding/hex"
	"errors"
	"math/rand/v2"

	"github.com/frazil-dev/frazil/types"
)

func init() {
	register("Arithmetic", Function{
		Name: "RAND", Syntax: "RAND([seed])",
		Doc:      "Returns a random DOUBLE from 0 up to 1. With a constant seed, each worker gives Flink's sequence.",
		Examples: []Example{{"RAND() < 1", "TRUE"}, {"RAND(1)", "0.7308781907032909"}},
		Overloads: []Overload{{Params: []Param{AnInteger}, Optional: 1, Result: doubleType, Volatile: true, Bind: func(c *Call) error {
			c.NewKernel = func() Kernel {
				var r javaRandom
				return FixedRows(func(args []Input, row int) (float64, error) { return r.seeded(args, row).float(), nil })
			}
			return nil
		}}},
	}, Function{
		Name: "RAND_INTEGER", Syntax: "RAND_INTEGER([seed,] bound)", Doc: "Returns a random INT from 0 up to, but not including, bound.",
		Examples: []Example{{"RAND_INTEGER(1)", "0"}, {"RAND_INTEGER(1, 10)", "5"}},
		Overloads: []Overload{{Params: []Param{As(intType, AnInteger), As(intType, AnInteger)}, Optional: 1, Result: intType, Volatile: true,
			Bind: func(c *Call) error {
				c.NewKernel = func() Kernel {
					var r javaRandom
					return FixedRows(func(args []Input, row int) (int32, error) {
						last := len(args) - 1
						return r.seeded(args[:last], row).below(int32(args[last].Int(row)))
					})
				}
				return nil
			}}},
	}, Function{
		Name: "UUID", Syntax: "UUID()", Doc: "Returns a random UUID, of version 4.",
		Examples: []Example{{"UUID() LIKE '________-____-4___-____-____________'", "TRUE"}},
		Overloads: []Overload{{Result: types.Sized(types.Char, 36), Volatile: true, Bind: func(c *Call) error {
			c.NewKernel = newUUIDKernel
			return nil
		}}},
	})
}

// A javaRandom is the generator that java.util.Random specifies.
type javaRandom struct {
	state   uint64
	started bool
}

const javaMultiplier = 0x5DEECE66D

// seeded prepares r for a row. A constant seed, or none, starts one sequence; any other starts one for each row.
func (r *javaRandom) seeded(seed []Input, row int) *javaRandom {
	if len(seed) > 0 && (!r.started || !seed[0].IsConstant()) {
		r.state = uint64(seed[0].Int(row)) ^ javaMultiplier
	} else if !r.started {
		r.state = rand.Uint64()
	}
	r.started = true
	return r
}

func (r *javaRandom) next(bits int) int64 {
	r.state = (r.state*javaMultiplier + 11) & (1<<48 - 1)
	return int64(r.state >> (48 - bits))
}

func (r *javaRandom) float() float64 { return float64(r.next(26)<<27+r.next(27)) / (1 << 53) }

var errBound = errors.New("the bound must be positive")

func (r *javaRandom) below(bound int32) (int32, error) {
	n := int64(bound)
	if n <= 0 {
		return 0, errBound
	}
	if n&(n-1) == 0 {
		return int32(n * r.next(31) >> 31), nil
	}
	for {
		if draw := r.next(31); draw-draw%n+n <= 1<<31 {
			return int32(draw % n), nil
		}
	}
}

func newUUIDKernel() Kernel {
	var seed [32]byte
	cryptorand.Read(seed[:])
	source, id := rand.NewChaCha8(seed), make([]byte, 16)
	return BytesRows(func(dst []byte, _ []Input, _ int) ([]byte, error) {
		_, err := source.Read(id)
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
		dst = hex.AppendEncode(dst, id[:4])
		for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
			dst = hex.AppendEncode(append(dst, '-'), group)
		}
		return dst, err
	})
}
