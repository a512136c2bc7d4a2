package datagen

import (
	"encoding/binary"
	"encoding/hex"
	"hash/fnv"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// noise returns the nth number of the random stream that a key names. It is SplitMix64, which
// needs none of the numbers before.
func noise(key, n uint64) uint64 {
	x := key + (n+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// upTo maps random bits to a number from 0 to most.
func upTo(random, most uint64) uint64 {
	if most == math.MaxUint64 {
		return random
	}
	n, _ := bits.Mul64(random, most+1)
	return n
}

// fraction maps random bits to [0, 1).
func fraction(random uint64) float64 { return float64(random>>11) / (1 << 53) }

// A dice gives each value of a field its own random bits.
type dice uint64

func (f field) dice(purpose string) dice {
	hash := fnv.New64a()
	hash.Write([]byte(purpose + ":" + f.path))
	return dice(noise(hash.Sum64(), 0))
}

func (d dice) roll(r *run, i int) uint64 { return noise(r.seed^uint64(d), r.first+uint64(i)) }

// random returns the generator of a field of any type, with its NULLs.
func (f field) random() generator {
	g, rate := f.values(), f.number("null-rate", 0)
	switch {
	case rate < 0 || rate > 1:
		f.options.Fail("null-rate", "must be from 0 to 1")
	case rate == 0:
		return g
	case f.typ.NotNull:
		f.options.Fail("null-rate", "must be 0, as %s is NOT NULL", f.path)
	}
	d := f.dice("null")
	return generator{bytes: g.bytes + 1, fill: func(dst *vec.Vector, r run) {
		g.fill(dst, r)
		for i := range r.n {
			if fraction(d.roll(&r, i)) < rate {
				dst.SetNull(i)
			}
		}
	}}
}

func (f field) values() generator {
	switch t := f.typ; {
	case t.Kind == types.Row:
		return f.row()
	case t.Kind == types.Array:
		return f.array()
	case t.IsCollection():
		return f.mapping()
	case t.IsString() || t.IsBinary():
		return f.text()
	case t.Kind == types.Decimal:
		return f.decimal()
	case t.Kind == types.Float:
		return floating[float32](f, math.MaxFloat32)
	case t.Kind == types.Double:
		return floating[float64](f, math.MaxFloat64)
	case t.IsInteger() || t.IsInterval():
		return f.whole()
	case t.IsTimestamp():
		return f.timestamp()
	case t.Kind == types.Date:
		return clock(func(now time.Time) int32 { return int32(value.Days(now.Year(), int(now.Month()), now.Day())) })
	case t.Kind == types.Time:
		return clock(func(now time.Time) int64 {
			nanos := value.TruncateNanos(int64(now.Nanosecond()), min(t.Precision, 3))
			return int64(now.Hour()*3600+now.Minute()*60+now.Second())*1e6 + nanos/1e3
		})
	}
	return fixed(f, func(random uint64) bool { return random&1 == 0 })
}

func fixed[T vec.Fixed](f field, from func(random uint64) T) generator {
	d := f.dice("value")
	return generator{bytes: float64(vec.Width(f.typ)), fill: func(dst *vec.Vector, r run) {
		out := vec.Extend[T](dst, r.n)
		for i := range out {
			out[i] = from(d.roll(&r, i))
		}
	}}
}

func between[T int8 | int16 | int32 | int64](f field, low, high int64) generator {
	return fixed(f, func(random uint64) T { return T(low + int64(upTo(random, uint64(high-low)))) })
}

func (f field) checkOrder(ordered bool) {
	if !ordered {
		f.options.Fail("max", "leaves no %s value at or above '%s'", f.typ.Nullable(), f.options.Key("min"))
	}
}

func (f field) whole() generator {
	least, most := f.wholeRange()
	low, high := least, most
	if f.typ.Kind == types.IntervalYearMonth {
		low, high = 0, 120_000
	}
	low, high = f.integer("min", low, least, most), f.integer("max", high, least, most)
	f.checkOrder(low <= high)
	switch vec.Width(f.typ) {
	case 1:
		return between[int8](f, low, high)
	case 2:
		return between[int16](f, low, high)
	case 4:
		return between[int32](f, low, high)
	}
	return between[int64](f, low, high)
}

func floating[T float32 | float64](f field, largest float64) generator {
	low, high := max(f.number("min", 0), -largest), min(f.number("max", largest), largest)
	f.checkOrder(low <= high)
	return fixed(f, func(random uint64) T {
		share := fraction(random)
		return T(min(max(low*(1-share)+high*share, low), high))
	})
}

// unscaled returns the greatest whole number that is at most x * 10^scale.
func unscaled(x float64, scale int) *big.Int {
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(x, 'f', -1, 64) + "e" + strconv.Itoa(scale))
	return new(big.Int).Div(exact.Num(), exact.Denom())
}

func (f field) decimal() generator {
	largest := decimal128.GetMaxValue(int32(f.typ.Precision)).BigInt()
	bound := func(x float64) *big.Int {
		if n := unscaled(x, f.typ.Scale); n.Cmp(largest) < 0 {
			return n
		}
		return new(big.Int).Set(largest)
	}
	low, high := bound(-f.number("min", 0)), bound(f.number("max", math.MaxFloat64))
	if low.Neg(low).Cmp(high) > 0 {
		f.checkOrder(false)
		return generator{}
	}
	if !f.typ.IsLongDecimal() {
		return between[int64](f, low.Int64(), high.Int64())
	}
	first := decimal128.FromBigInt(low)
	width := decimal128.FromBigInt(high).Sub(first) // unsigned
	widthHigh, widthLow := uint64(width.HighBits()), width.LowBits()
	return fixed(f, func(random uint64) vec.Int128 {
		if widthHigh == 0 {
			return first.Add(decimal128.New(0, upTo(random, widthLow)))
		}
		for ; ; random = noise(random, 1) {
			if top, bottom := upTo(random, widthHigh), noise(random, 0); top < widthHigh || bottom <= widthLow {
				return first.Add(decimal128.New(int64(top), bottom))
			}
		}
	})
}

func clock[T vec.Fixed](read func(now time.Time) T) generator {
	return generator{bytes: 8, fill: func(dst *vec.Vector, r run) {
		now, out := read(r.now), vec.Extend[T](dst, r.n)
		for i := range out {
			out[i] = now
		}
	}}
}

func (f field) timestamp() generator {
	past, d := f.options.Duration("max-past", 0).Milliseconds(), f.dice("value")
	if f.typ.IsLongTimestamp() {
		return generator{bytes: 16, fill: func(dst *vec.Vector, r run) {
			now, out := r.now.UnixMilli(), vec.Extend[vec.Int128](dst, r.n)
			for i := range out {
				out[i] = value.JoinLong(value.SplitMicros((now - int64(upTo(d.roll(&r, i), uint64(past)))) * 1000))
			}
		}}
	}
	unit := value.Pow10[3-min(f.typ.Precision, 3)]
	return generator{bytes: 8, fill: func(dst *vec.Vector, r run) {
		now, out := r.now.UnixMilli(), vec.Extend[int64](dst, r.n)
		for i := range out {
			out[i] = value.FloorDiv(now-int64(upTo(d.roll(&r, i), uint64(past))), unit) * unit * 1000
		}
	}}
}

// text makes hexadecimal digits for a string, and any bytes for a binary type.
func (f field) text() generator {
	t, d := f.typ, f.dice("value")
	length, varies := int64(t.Precision), f.options.Bool("var-len", false)
	switch {
	case t.Kind == types.VarChar || t.Kind == types.VarBinary:
		if length == types.MaxLength {
			length = 100
		}
		length = f.integer("length", length, 1, int64(t.Precision))
	case f.options.Has("length"):
		f.options.Fail("length", "cannot be set for %s, whose length is fixed", t.Nullable())
	case varies:
		f.options.Fail("var-len", "cannot be true for %s, whose length is fixed", t.Nullable())
	}
	return generator{bytes: float64(length) + 4, fill: func(dst *vec.Vector, r run) {
		for i := range r.n {
			key, size := d.roll(&r, i), int(length)
			if varies {
				size = 1 + int(upTo(key, uint64(length-1)))
			}
			data, end := dst.Data, len(dst.Data)+size
			for n := uint64(0); len(data) < end; n++ {
				var word [8]byte
				if binary.LittleEndian.PutUint64(word[:], noise(key, n)); t.IsString() {
					data = hex.AppendEncode(data, word[:])
				} else {
					data = append(data, word[:]...)
				}
			}
			dst.Data = data[:end]
			dst.EndBytes()
		}
	}}
}
