package scalar

import (
	"bytes"
	"errors"
	"strconv"
	"unsafe"

	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/vec"
)

var (
	errNumber   = errors.New("the value is not a number")
	errInteger  = errors.New("the value is not a whole number")
	errFraction = errors.New("the number has a fraction; declare the column as DECIMAL or DOUBLE")
	errDigits   = errors.New("the number has more digits before the point than the type allows")
)

// view lends text to a function that takes a string and does not keep it.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// integer reads digits with an optional sign. If strict, it also reads whole numbers such as 3.0 and 1e3.
func integer[T int8 | int16 | int32 | int64](text []byte, strict bool) (T, error) {
	var n int64
	var err error
	if strict && bytes.ContainsAny(text, ".eE") {
		n, err = wholeNumber(text)
	} else if n, err = strconv.ParseInt(view(text), 10, 64); errors.Is(err, strconv.ErrSyntax) {
		return 0, notNumber(text, errInteger)
	} else if err != nil {
		return 0, ErrRange
	}
	if int64(T(n)) != n {
		return 0, ErrRange
	}
	return T(n), err
}

// wholeNumber reads a number with a point or an exponent, unless that would lose a digit.
func wholeNumber(text []byte) (int64, error) {
	wide, err := value.ParseDecimal(text, 38, 0)
	n, fits := value.Narrow(wide)
	if errors.Is(err, value.ErrSyntax) {
		return 0, notNumber(text, errInteger)
	} else if err != nil || !fits {
		return 0, ErrRange
	}
	exponent := int64(0)
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		exponent, _ = strconv.ParseInt(view(text[at+1:]), 10, 32) // saturates, which keeps the answer
		text = text[:at]
	}
	last, point := bytes.LastIndexAny(text, "123456789"), bytes.IndexByte(text, '.')
	if point < 0 {
		point = len(text)
	}
	places := last - point // of the last digit that is not zero, after the point
	if last < point {
		places++
	}
	if last >= 0 && int64(places) > exponent {
		return 0, errFraction
	}
	return n, nil
}

// float reads what Java's Double.parseDouble reads. A number too large is infinite, unless strict.
func float[T float32 | float64](text []byte, strict bool) (T, error) {
	f, err := value.ParseFloating(text, 8*int(unsafe.Sizeof(T(0))))
	if errors.Is(err, value.ErrSyntax) || strict && hasTypeSuffix(text) {
		return 0, notNumber(text, errNumber)
	} else if err != nil && strict {
		return 0, ErrRange
	}
	return T(f), nil
}

// hasTypeSuffix reports whether a number ends as Java's 1f or 2d does. In data, that letter is a unit.
func hasTypeSuffix(text []byte) bool {
	text = value.TrimControls(text)
	return len(text) > 0 && (text[len(text)-1]|0x20 == 'd' || text[len(text)-1]|0x20 == 'f')
}

func (p *Parser) decimal(data []byte, row int, text []byte) (err error) {
	if p.typ.IsLongDecimal() {
		*Slot[vec.Int128](data, row), err = value.ParseDecimal(text, p.typ.Precision, p.typ.Scale)
	} else {
		*Slot[int64](data, row), err = value.ParseShortDecimal(text, p.typ.Precision, p.typ.Scale)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, value.ErrSyntax):
		return notNumber(text, errNumber)
	case p.rules.Strict:
		return errDigits
	default:
		return ErrNull
	}
}
