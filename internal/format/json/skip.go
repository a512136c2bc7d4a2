package json

import (
	"errors"
	"fmt"
)

// failed is the position that a scan or a reader returns after it has recorded a fault.
const failed = -1

var (
	errValue  = errors.New("expected a value")
	errKey    = errors.New("expected a key in double quotes")
	errColon  = errors.New("expected a colon")
	errMember = errors.New("expected a comma or a closing brace")
	errItem   = errors.New("expected a comma or a closing bracket")
	errNumber = errors.New("a number is malformed")
	errEscape = errors.New("a backslash starts no valid escape")
	errUTF8   = errors.New("a string is not valid UTF-8")
	errDepth  = fmt.Errorf("objects and arrays nest more than %d deep", MaxDepth)
)

// malformed records a fault in the JSON itself.
func (d *decoder) malformed(i int, cause error) int {
	d.fault = fault{cause: cause, at: i}
	return failed
}

// skip checks the value at i, which lies inside depth objects and arrays, and returns its end.
func (d *decoder) skip(i, depth int) int {
	in := d.in
	i = in.pastSpace(i)
	switch c := in.at(i); {
	case c == '"':
		if end := in.plainEnd(i + 1); in.at(end) == '"' {
			return end + 1
		}
		return d.skipString(i)
	case c-'0' <= 9 || c == '-':
		return d.skipNumber(i)
	case c == '{':
		return d.skipObject(i, depth+1)
	case c == '[':
		return d.skipArray(i, depth+1)
	case in.isNull(i) || in.isTrue(i):
		return i + 4
	case in.isFalse(i):
		return i + 5
	}
	return d.malformed(i, errValue)
}

func (d *decoder) skipObject(i, depth int) int {
	if depth > MaxDepth {
		return d.malformed(i, errDepth)
	}
	in := d.in
	i, more := d.enter(i, '}')
	for more {
		if in.at(i) != '"' {
			return d.malformed(i, errKey)
		}
		if end := in.plainEnd(i + 1); uint16(in.word(end)) == '"'|':'<<8 {
			i = end + 2
		} else if i = d.pastColon(d.skipString(i)); i == failed {
			return failed
		}
		if i = d.skip(i, depth); i != failed && in.at(i) == ',' {
			i = in.pastSpace(i + 1)
		} else {
			i, more = d.next(i, '}')
		}
	}
	return i
}

func (d *decoder) skipArray(i, depth int) int {
	if depth > MaxDepth {
		return d.malformed(i, errDepth)
	}
	i, more := d.enter(i, ']')
	for more {
		i, more = d.next(d.skip(i, depth), ']')
	}
	return i
}

// enter moves from the opening of an object or array to its first item, or past its end.
func (d *decoder) enter(i int, closer byte) (_ int, more bool) {
	if i = d.in.pastSpace(i + 1); d.in.at(i) == closer {
		return i + 1, false
	}
	return i, true
}

// next moves from the end of an item to the next item, or past the end of the object or array.
// It passes failed on.
func (d *decoder) next(i int, closer byte) (_ int, more bool) {
	if i == failed {
		return failed, false
	}
	switch i = d.in.pastSpace(i); {
	case d.in.at(i) == ',':
		return d.in.pastSpace(i + 1), true
	case d.in.at(i) == closer:
		return i + 1, false
	case closer == '}':
		return d.malformed(i, errMember), false
	}
	return d.malformed(i, errItem), false
}

// pastColon moves from the end of a key to its value. It passes failed on.
func (d *decoder) pastColon(i int) int {
	if i == failed {
		return failed
	}
	if i = d.in.pastSpace(i); d.in.at(i) != ':' {
		return d.malformed(i, errColon)
	}
	return d.in.pastSpace(i + 1)
}

func (d *decoder) skipNumber(start int) int {
	in, i := d.in, start
	if in.at(i) == '-' {
		i++
	}
	end := in.digitsEnd(i)
	ok := end == i+1 || end > i && in.at(i) != '0'
	if ok && in.at(end) == '.' {
		i, end = end+1, in.digitsEnd(end+1)
		ok = end > i
	}
	if ok && in.at(end)|0x20 == 'e' {
		if i = end + 1; in.at(i) == '+' || in.at(i) == '-' {
			i++
		}
		end = in.digitsEnd(i)
		ok = end > i
	}
	if !ok {
		return d.malformed(end, errNumber)
	}
	return end
}
