package javatime

import (
	"time"

	"github.com/frazil-dev/frazil/internal/value"
)

// Append appends an instant as it is in a zone. With a nil zone, seconds is a reading of a wall
// clock: optional sections that need a zone are left out, and NeedsZone must be false.
func (p *Pattern) Append(dst []byte, seconds, nanos int64, zone *value.TimeZone) []byte {
	var ahead int64
	if zone != nil {
		ahead = zone.Offset(seconds)
	}
	c := clockAt(seconds+ahead, nanos)
	for i := 0; i < len(p.elements); i++ {
		switch e := &p.elements[i]; e.kind {
		case literal:
			dst = append(dst, e.text...)
		case number:
			n := c.get(e.field)
			if n < 0 {
				dst, n = append(dst, '-'), -n
			} else if p.signsOverflow(e) && e.count < len(value.Pow10) && n >= value.Pow10[e.count] {
				dst = append(dst, '+')
			}
			dst = value.AppendPadded(dst, n, e.count)
		case twoDigit:
			dst = value.AppendPadded(dst, value.FloorMod(c.get(e.field), 100), 2)
		case fraction:
			dst = value.AppendPadded(dst, nanos/value.Pow10[9-e.count], e.count)
		case name:
			dst = append(dst, e.names[c.get(e.field)]...)
		case offset:
			dst = appendOffset(dst, ahead, e.letter, e.count)
		case zoneName:
			if short, _ := time.Unix(seconds, 0).In(zone.Location()).Zone(); short != "" && isLetter(short[len(short)-1]) {
				dst = append(dst, short...)
			} else {
				dst = appendOffset(append(dst, "GMT"...), ahead, 'x', 3)
			}
		case optional:
			if zone == nil && needsZone(p.elements[i+1:i+1+e.count]) {
				i += e.count
			}
		}
	}
	return dst
}

// signsOverflow reports whether a number that is wider than its element has a plus sign.
func (p *Pattern) signsOverflow(e *element) bool {
	return e.count >= 4 && e.field <= weekYear && p.dialect == Formatter
}

func appendOffset(dst []byte, seconds int64, letter byte, count int) []byte {
	switch {
	case seconds == 0 && letter == 'X':
		return append(dst, 'Z')
	case seconds < 0:
		dst, seconds = append(dst, '-'), -seconds
	default:
		dst = append(dst, '+')
	}
	dst = value.AppendPadded(dst, seconds/3600, 2)
	if letter != 'Z' && count == 1 {
		return dst
	}
	if letter != 'Z' && count == 3 {
		dst = append(dst, ':')
	}
	return value.AppendPadded(dst, seconds/60%60, 2)
}
