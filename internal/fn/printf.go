package fn

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func init() {
	register(stringCategory, Function{
		Name: "PRINTF", Syntax: "PRINTF(format, a, ...)",
		Doc:      "Formats values as Java's String.format does, with the conversions s, b, c, d, o, x, e, f, g, n and %. A NULL appears as null.",
		Examples: []Example{{"PRINTF('%s: %,d at %.2f', 'ice', 12000, 0.125e0)", "ice: 12,000 at 0.13"}},
		Overloads: []Overload{{Params: []Param{AString, Anything}, Optional: 1, Variadic: true, Result: stringType,
			Nulls: Handled, Bind: bindPrintf}},
	})
}

var errFormat = errors.New("the format of PRINTF is not valid, or does not fit its arguments")

// A directive is plain text, if verb is 0, or else one conversion.
type directive struct {
	text             string
	arg              int // -1 for none
	flags            string
	width, precision int // precision is -1 if absent
	verb             byte
	upper            bool
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

var (
	directiveSyntax = regexp.MustCompile(`^%(?:([1-9]\d{0,5})\$)?([-#+ 0,(<]*)(\d{0,7})(?:\.(\d{1,7}))?([a-zA-Z%])`)
	// verbFlags gives the flags that each conversion takes.
	verbFlags = map[byte]string{
		's': "-", 'b': "-", 'c': "-", '%': "-", 'n': "", 'd': "-+ 0,(", 'o': "-#0", 'x': "-#0", 'e': "-#+ 0(", 'f': "-#+ 0,(", 'g': "-+ 0,(",
	}
)

// parseFormat reads a format for a number of arguments, which count from 1.
func parseFormat(format string, args int) (directives []directive, err error) {
	next, last := 1, 0
	for format != "" {
		if format[0] != '%' {
			text, _, _ := strings.Cut(format, "%")
			directives, format = append(directives, directive{text: text}), format[len(text):]
			continue
		}
		parts := directiveSyntax.FindStringSubmatch(format)
		if parts == nil {
			return nil, errors.New("a % in the format has no conversion: write %% for the sign")
		}
		number := func(i, absent int) int {
			if n, err := strconv.Atoi(parts[i]); err == nil {
				return n
			}
			return absent
		}
		letter := parts[5][0]
		d := directive{arg: number(1, 0), flags: parts[2], width: number(3, 0), precision: number(4, -1), verb: letter | 0x20}
		d.upper = letter != d.verb
		allowed, known := verbFlags[d.verb]
		switch {
		case strings.IndexByte("hta", d.verb) >= 0:
			return nil, fmt.Errorf("the conversion %%%c: %w", letter, errors.ErrUnsupported)
		case !known, d.upper && strings.IndexByte("dofn", d.verb) >= 0, strings.Trim(d.flags, allowed+"<") != "",
			d.precision >= 0 && strings.IndexByte("sbefg", d.verb) < 0, d.width == 0 && strings.ContainsAny(d.flags, "-0"),
			d.has('-') && d.has('0'), d.has('+') && d.has(' '):
			return nil, fmt.Errorf("%s is not a valid conversion", parts[0])
		case d.verb == '%', d.verb == 'n':
			d.arg = -1
		case d.has('<'):
			d.arg = last
		case d.arg == 0:
			d.arg, next = next, next+1
		}
		if d.arg == 0 || d.arg > args {
			return nil, fmt.Errorf("%s has no argument", parts[0])
		} else if d.arg > 0 {
			last = d.arg
		}
		directives, format = append(directives, d), format[len(parts[0]):]
	}
	return directives, nil
}

func bindPrintf(c *Call) error {
	formats, err := prepare(c, 0, "", c.unreadable(errFormat), func(s string) ([]directive, error) { return parseFormat(s, len(c.Args)-1) })
	c.NewKernel = func() Kernel {
		formats, p := formats, printer{Env: c.Env}
		return BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
			if args[0].IsNull(row) {
				return nil, ErrNull
			}
			directives, err := formats.at(args, row)
			for i, limit := 0, len(dst)+maxBuilt; i < len(directives) && err == nil; i++ {
				var ok bool
				if dst, ok = p.print(dst, &directives[i], args, row); !ok {
					err = c.unreadable(errFormat)
				} else if len(dst) > limit {
					err = errBuiltTooLong
				}
			}
			return dst, err
		})
	}
	return err
}

// A printer is one worker's PRINTF.
type printer struct {
	Env
	digits []byte
}

// print appends one directive, and reports whether it fits its argument's type.
func (p *printer) print(dst []byte, d *directive, args []Input, row int) ([]byte, bool) {
	start, ok := len(dst), true
	switch {
	case d.verb == 0:
		return append(dst, d.text...), true
	case d.verb == 'n':
		return append(dst, '\n'), true
	case d.verb == '%':
		dst = append(dst, '%')
	case d.verb == 's', d.verb == 'b', args[d.arg].IsNull(row):
		dst = p.appendText(dst, d.verb, args[d.arg], row)
		if d.precision >= 0 {
			dst = dst[:start+charOffset(dst[start:], int64(d.precision))]
		}
	case d.verb == 'e', d.verb == 'f', d.verb == 'g':
		dst, ok = p.appendFraction(dst, d, args[d.arg], row)
	default:
		dst, ok = p.appendInteger(dst, d, args[d.arg], row)
	}
	if d.upper {
		p.digits, dst = append(p.digits[:0], dst[start:]...), dst[:start]
		for _, c := range view(p.digits) {
			dst = utf8.AppendRune(dst, unicode.ToUpper(c))
		}
	}
	missing := d.width - countUnits(dst[start:])
	if d.has('-') {
		start = len(dst)
	}
	return insertBytes(dst, start, ' ', missing), ok
}

// insertBytes puts n copies of b at a position.
func insertBytes(dst []byte, at int, b byte, n int) []byte {
	if n <= 0 {
		return dst
	}
	dst = slices.Grow(dst, n)[:len(dst)+n]
	copy(dst[at+n:], dst[at:])
	for i := range n {
		dst[at+i] = b
	}
	return dst
}

func (p *printer) appendText(dst []byte, verb byte, in Input, row int) []byte {
	switch kind := in.Vector.Type.Kind; {
	case in.IsNull(row) && verb != 'b':
		return append(dst, "null"...)
	case kind == types.Boolean && !in.IsNull(row):
		return strconv.AppendBool(dst, ValuesOf[bool](in).At(row))
	case verb == 'b':
		return strconv.AppendBool(dst, !in.IsNull(row))
	case kind == types.Date && !p.Strict: // Flink shows the count of days
		return strconv.AppendInt(dst, in.Int(row), 10)
	}
	return value.AppendText(dst, in.Vector, in.Index(row), p.Zone)
}

func (p *printer) appendInteger(dst []byte, d *directive, in Input, row int) ([]byte, bool) {
	if !in.Vector.Type.IsInteger() {
		return dst, false
	}
	n, start := in.Int(row), len(dst)
	switch d.verb {
	case 'c':
		return utf8.AppendRune(dst, rune(n)), n >= 0 && n <= unicode.MaxRune
	case 'd':
		p.digits = strconv.AppendInt(p.digits[:0], n, 10)
		digits := bytes.TrimPrefix(p.digits, []byte("-"))
		return d.finishNumber(d.appendFixed(dst, digits, len(digits), 0), start, n < 0), true
	}
	base, prefix := 16, "0x"
	if d.verb == 'o' {
		base, prefix = 8, "0"
	}
	if d.has('#') {
		dst = append(dst, prefix...)
	}
	at := len(dst)
	if dst = strconv.AppendUint(dst, uint64(n)&(math.MaxUint64>>(64-8*vec.Width(in.Vector.Type))), base); d.has('0') {
		dst = insertBytes(dst, at, '0', d.width-len(dst[start:]))
	}
	return dst, true
}

func (p *printer) appendFraction(dst []byte, d *directive, in Input, row int) ([]byte, bool) {
	var x float64
	switch t := &in.Vector.Type; {
	case t.Kind == types.Double:
		x = ValuesOf[float64](in).At(row)
	case t.Kind == types.Float:
		x = float64(ValuesOf[float32](in).At(row))
	case t.Kind == types.Decimal && p.Strict: // Flink cannot format one
		p.digits = value.AppendText(p.digits[:0], in.Vector, in.Index(row), p.Zone)
		return d.appendDecimal(dst, p.digits), true
	default:
		return dst, false
	}
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return value.AppendDouble(dst, x), true
	}
	p.digits = strconv.AppendFloat(p.digits[:0], x, 'f', -1, 64)
	return d.appendDecimal(dst, p.digits), true
}

// appendDecimal formats a number from its plain text, which it overwrites. Like Java and unlike
// strconv, it rounds the shortest text of a DOUBLE, and half up.
func (d *directive) appendDecimal(dst, text []byte) []byte {
	start, precision := len(dst), d.precision
	if precision < 0 {
		precision = 6
	}
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	point := bytes.IndexByte(digits, '.')
	if point < 0 {
		point = len(digits)
	} else {
		digits = slices.Delete(digits, point, point+1)
	}
	significant := bytes.TrimLeft(digits, "0")
	if digits, point = significant, point-len(digits)+len(significant); len(digits) == 0 {
		point = 1
	}
	scientific := d.verb == 'e'
	switch d.verb {
	case 'f':
		digits, point = roundDigits(digits, point, point+precision)
	case 'e':
		digits, point = roundDigits(digits, point, 1+precision)
	default:
		precision = max(precision, 1)
		digits, point = roundDigits(digits, point, precision)
		if scientific = point < -3 || point > precision; scientific {
			precision--
		} else {
			precision -= point
		}
	}
	if !scientific {
		return d.finishNumber(d.appendFixed(dst, digits, point, precision), start, negative)
	}
	dst = append(d.appendFixed(dst, digits, 1, precision), 'e', '+')
	if point < 1 {
		dst[len(dst)-1] = '-'
	}
	return d.finishNumber(value.AppendPadded(dst, int64(max(point-1, 1-point)), 2), start, negative)
}

// roundDigits keeps some digits of a number whose point comes after point of them.
func roundDigits(digits []byte, point, keep int) ([]byte, int) {
	if keep >= len(digits) {
		return digits, point
	}
	if keep < 0 || digits[keep] < '5' {
		return digits[:max(keep, 0)], point
	}
	for ; keep > 0; keep-- {
		if digits[keep-1]++; digits[keep-1] <= '9' {
			return digits[:keep], point
		}
	}
	digits[0] = '1'
	return digits[:1], point + 1
}

// appendFixed appends digits with a number of places after the point, filling in with zeros.
func (d *directive) appendFixed(dst, digits []byte, point, places int) []byte {
	grouped := d.has(',')
	for i := min(point-1, 0); i < point+places; i++ {
		if i == point {
			dst = append(dst, '.')
		} else if grouped && i > 0 && i < point && (point-i)%3 == 0 {
			dst = append(dst, ',')
		}
		if i >= 0 && i < len(digits) {
			dst = append(dst, digits[i])
		} else {
			dst = append(dst, '0')
		}
	}
	if places == 0 && d.has('#') {
		dst = append(dst, '.')
	}
	return dst
}

// finishNumber gives the digits in dst[start:] their sign and leading zeros.
func (d *directive) finishNumber(dst []byte, start int, negative bool) []byte {
	sign, signs := byte('-'), 1
	switch {
	case negative && d.has('('):
		sign, dst = '(', append(dst, ')')
	case negative:
	case d.has('+'):
		sign = '+'
	case d.has(' '):
		sign = ' '
	default:
		signs = 0
	}
	if d.has('0') {
		dst = insertBytes(dst, start, '0', d.width-signs-len(dst[start:]))
	}
	return insertBytes(dst, start, sign, signs)
}
