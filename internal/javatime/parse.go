package javatime

import (
	"strings"

	"github.com/frazil-dev/frazil/internal/value"
)

// A reader takes the fields out of a text.
type reader struct {
	pattern  *Pattern
	rest     string
	thisYear int64
	values   [fieldCount]int64
	given    uint32 // a bit for each field
	// The text's own zone or offset.
	zone      *value.TimeZone
	offset    int64
	hasOffset bool
}

func (r *reader) set(f field, n int64) { r.values[f], r.given = n, r.given|1<<f }

func (r *reader) has(f field) bool { return r.given&(1<<f) != 0 }

func (r *reader) skip(prefix string) (ok bool) {
	r.rest, ok = strings.CutPrefix(r.rest, prefix)
	return ok
}

func (r *reader) read(elements []element) bool {
	for i := 0; i < len(elements); i++ {
		e, ok := &elements[i], true
		for r.pattern.dialect == Simple && e.kind != literal && (r.skip(" ") || r.skip("\t")) {
			continue
		}
		switch e.kind {
		case literal:
			ok = r.skip(e.text)
		case name:
			ok = r.name(e)
		case offset, zoneName:
			ok = r.zoneOrOffset(e)
		case optional:
			if before := *r; !r.read(elements[i+1 : i+1+e.count]) {
				*r = before
			}
			i += e.count
		default:
			if r.pattern.dialect == Simple {
				ok = r.looseNumber(e, i+1 < len(elements) && elements[i+1].isNumeric())
			} else {
				ok = r.exactNumber(e, elements[i+1:])
			}
		}
		if !ok {
			return false
		}
	}
	return true
}

// digitsAhead counts the digits that come next.
func (r *reader) digitsAhead() (n int) {
	for n < len(r.rest) && r.rest[n]-'0' <= 9 {
		n++
	}
	return n
}

// take reads that many digits, which must be there.
func (r *reader) take(digits int) (n int64) {
	for i := range digits {
		n = n*10 + int64(r.rest[i]-'0')
	}
	r.rest = r.rest[digits:]
	return n
}

// looseNumber reads any number of digits, unless another number follows at once.
func (r *reader) looseNumber(e *element, abutting bool) bool {
	negative := r.skip("-")
	digits := r.digitsAhead()
	if abutting {
		digits = min(digits, e.count)
	}
	if digits == 0 || digits > 18 {
		return false
	}
	n := int64(int32(r.take(digits)))
	switch {
	case negative:
		n = -n
	case e.field <= weekYear && e.count <= 2 && digits == 2:
		first := r.thisYear - 80
		n = first + value.FloorMod(n-first, 100)
	}
	r.set(e.field, n)
	return true
}

// width returns the most digits that an element takes in the Formatter dialect.
func (e *element) width() int {
	switch {
	case e.kind != number, e.letter == 'W', e.letter == 'e', e.letter == 'c':
		return e.count
	case e.field == dayOfYear && e.count > 1:
		return 3
	case e.count == 2 && e.field < nano && e.field != julianDay:
		return 2
	}
	return 18
}

// exactNumber reads a number, leaving digits for the fixed-width numbers that follow at once.
func (r *reader) exactNumber(e *element, next []element) bool {
	signs := r.pattern.signsOverflow(e)
	negative, plus := e.field == year && r.skip("-"), signs && r.skip("+")
	digits := r.digitsAhead()
	if e.width() > e.count {
		for i := 0; i < len(next) && next[i].isNumeric() && next[i].width() == next[i].count; i++ {
			digits = max(digits-next[i].count, min(digits, e.count))
		}
	}
	if digits = min(digits, e.width()); digits < e.count || signs && !negative && plus != (digits > e.count) {
		return false
	}
	n := r.take(digits)
	switch {
	case negative:
		n = -n
	case e.kind == twoDigit:
		n += 2000
	case e.kind == fraction:
		n *= value.Pow10[9-digits]
	}
	r.set(e.field, n)
	return true
}

func (r *reader) name(e *element) bool {
	if r.pattern.dialect == Simple {
		styles := fieldNames[e.field]
		return r.oneOf(e.field, styles[1], true) || r.oneOf(e.field, styles[0], true)
	}
	return r.oneOf(e.field, e.names, false)
}

func (r *reader) oneOf(f field, names []string, anyCase bool) bool {
	for i, name := range names {
		start := r.rest[:min(len(name), len(r.rest))]
		if name != "" && (start == name || anyCase && strings.EqualFold(start, name)) {
			r.rest = r.rest[len(name):]
			r.set(f, int64(i))
			return true
		}
	}
	return false
}

func (r *reader) zoneOrOffset(e *element) bool {
	simple := r.pattern.dialect == Simple
	r.hasOffset = true
	switch {
	case e.letter == 'X', e.letter == 'x', e.letter == 'Z' && e.count == 5 && !simple:
		if e.letter != 'x' && r.skip("Z") {
			return true
		}
		if e.count == 1 {
			return r.numericOffset("", false)
		}
		return r.numericOffset(":"[:e.count%2], true)
	case e.letter == 'Z' && e.count < 4 && !simple, simple && r.atSign():
		return r.numericOffset("", true)
	case r.atSign():
		return r.numericOffset(":", true)
	case r.skip("GMT"), r.skip("UTC"), r.rest == "Z" && r.skip("Z"):
		return !r.atSign() || r.numericOffset(":", false)
	}
	size := strings.IndexFunc(r.rest, func(c rune) bool { return c > 'z' || !isLetter(byte(c)) && c != '/' && c != '_' })
	if size < 0 {
		size = len(r.rest)
	}
	word := r.rest[:size]
	r.rest = r.rest[size:]
	if minutes, ok := abbreviations[word]; ok {
		r.offset = minutes * 60
		return true
	}
	if !strings.Contains(word, "/") {
		return false
	}
	var err error
	r.zone, err = value.Zone(strings.Clone(word))
	return err == nil
}

func (r *reader) atSign() bool { return r.rest != "" && (r.rest[0] == '+' || r.rest[0] == '-') }

// numericOffset reads a sign, hours, a separator and minutes.
func (r *reader) numericOffset(separator string, needsMinutes bool) bool {
	if !r.atSign() {
		return false
	}
	sign := int64(1)
	if !r.skip("+") && r.skip("-") {
		sign = -1
	}
	digits := min(r.digitsAhead(), 2)
	hours, minutes := r.take(digits), int64(0)
	if before := r.rest; r.skip(separator) && r.digitsAhead() >= 2 {
		minutes = r.take(2)
	} else if r.rest = before; needsMinutes {
		return false
	}
	r.offset = sign * (hours*3600 + minutes*60)
	return digits > 0 && hours < 24 && minutes < 60
}

// abbreviations gives the minutes ahead of UTC of the zone names that have one common meaning.
var abbreviations = map[string]int64{
	"EST": -300, "EDT": -240, "CST": -360, "CDT": -300, "MST": -420, "MDT": -360, "PST": -480, "PDT": -420,
	"AKST": -540, "AKDT": -480, "HST": -600, "WET": 0, "WEST": 60, "BST": 60, "CET": 60, "CEST": 120, "EET": 120,
	"EEST": 180, "MSK": 180, "SGT": 480, "HKT": 480, "JST": 540, "KST": 540, "AEST": 600, "AEDT": 660,
	"NZST": 720, "NZDT": 780,
}
