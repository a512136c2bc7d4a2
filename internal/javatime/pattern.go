// Package javatime writes and reads dates and times by Java's patterns, in US English and the
// proleptic Gregorian calendar.
//
// Java has two pattern languages that look alike and differ in detail, and Flink uses both; see
// Dialect. A Pattern is safe for concurrent use, and allocates only to look up a zone by name.
package javatime

import (
	"errors"
	"fmt"
	"strings"
)

// A Dialect is one of Java's pattern languages.
type Dialect uint8

const (
	// Formatter is java.time's DateTimeFormatter. It reads the whole text, with exact widths.
	Formatter Dialect = iota
	// Simple is SimpleDateFormat. It reads the start of the text, and carries overflow along.
	Simple
)

// maxPattern is the most bytes in a pattern.
const maxPattern = 1024

// A Pattern is a compiled pattern such as yyyy-MM-dd.
type Pattern struct {
	dialect  Dialect
	elements []element
}

type kind uint8

const (
	literal  kind = iota
	number        // of at least count digits
	twoDigit      // a year without its century
	fraction      // the first count digits of a second
	name          // one of names
	offset        // letter and count give the style
	zoneName
	optional // the start of a section, which covers the next count elements
)

type element struct {
	kind   kind
	field  field
	letter byte
	count  int
	text   string
	names  []string
}

func (e *element) isNumeric() bool { return e.kind >= number && e.kind <= fraction }

// Compile reads a pattern. Its errors quote no more than one letter.
func Compile(pattern string, dialect Dialect) (*Pattern, error) {
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", maxPattern)
	}
	p := &Pattern{dialect: dialect}
	var open []int
	closeSection := func() {
		start := open[len(open)-1]
		p.elements[start].count, open = len(p.elements)-start-1, open[:len(open)-1]
	}
	for rest := pattern; rest != ""; {
		c, size := rest[0], 1
		e := element{text: rest[:1]}
		var err error
		switch {
		case isLetter(c):
			size = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			e, err = letterElement(c, size, dialect)
		case c == '\'':
			e.text, size, err = quoted(rest)
		case dialect == Simple:
		case c == '[':
			e, open = element{kind: optional}, append(open, len(p.elements))
		case c == ']' && len(open) > 0:
			closeSection()
			e.text = ""
		case strings.IndexByte("]{}#", c) >= 0:
			err = fmt.Errorf("%c must be in quotes", c)
		}
		if err != nil {
			return nil, err
		}
		p.elements, rest = append(p.elements, e), rest[size:]
	}
	for len(open) > 0 {
		closeSection()
	}
	return p, nil
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// quoted reads the quoted text that s starts with. Two quotes stand for one, inside or outside.
func quoted(s string) (text string, size int, err error) {
	if strings.HasPrefix(s, "''") {
		return "'", 2, nil
	}
	for i := 1; i < len(s); i++ {
		if strings.HasPrefix(s[i:], "''") {
			i++
		} else if s[i] == '\'' {
			return strings.ReplaceAll(s[1:i], "''", "'"), i + 1, nil
		}
	}
	return "", 0, errors.New("a quote is not closed")
}

// A meaning is what a letter stands for, and the longest run of it that Formatter allows.
type meaning struct {
	field field
	most  int
}

var (
	sharedLetters = map[byte]meaning{
		'G': {era, 5}, 'y': {yearOfEra, 19}, 'Y': {weekYear, 19}, 'M': {month, 5}, 'L': {month, 5},
		'w': {weekOfYear, 2}, 'W': {weekOfMonth, 1}, 'D': {dayOfYear, 3}, 'd': {day, 2}, 'E': {isoWeekday, 5},
		'a': {halfDay, 1}, 'H': {hour, 2}, 'k': {hourFromOne, 2}, 'K': {halfDayHour, 2}, 'h': {clockHour, 2},
		'm': {minute, 2}, 's': {second, 2}, 'z': {most: 4}, 'Z': {most: 5}, 'X': {most: 5},
	}
	dialectLetters = [...]map[byte]meaning{
		Formatter: {
			'u': {year, 19}, 'Q': {quarter, 5}, 'q': {quarter, 5}, 'e': {weekday, 5}, 'c': {weekday, 5},
			'F': {dayOfAlignedWeek, 1}, 'S': {nano, 9}, 'n': {nano, 19}, 'A': {milliOfDay, 19}, 'N': {nanoOfDay, 19},
			'g': {julianDay, 19}, 'x': {most: 5}, 'O': {most: 4}, 'V': {most: 2},
		},
		Simple: {'u': {field: isoWeekday}, 'F': {field: alignedWeek}, 'S': {field: milli}},
	}
)

func letterElement(letter byte, count int, dialect Dialect) (element, error) {
	m, ok := sharedLetters[letter]
	if !ok {
		m, ok = dialectLetters[dialect][letter]
	}
	e := element{kind: number, field: m.field, letter: letter, count: count}
	switch {
	case !ok:
		return e, fmt.Errorf("the letter %c is not supported: put plain text in quotes", letter)
	case dialect == Formatter && count > m.most, dialect == Simple && letter == 'X' && count > 3:
		return e, fmt.Errorf("the letter %c is repeated too often", letter)
	case letter == 'z' && count > 3:
		return e, errors.New("a zone's long name (zzzz) is not supported")
	case letter == 'z', letter == 'V':
		e.kind = zoneName
	case m.field == none:
		e.kind = offset
	case letter == 'S' && dialect == Formatter:
		e.kind = fraction
	case count == 2 && (m.field == year || m.field == yearOfEra || m.field == weekYear):
		e.kind = twoDigit
	case strings.IndexByte("GEa", letter) >= 0, count >= 3 && strings.IndexByte("MLQqec", letter) >= 0:
		style := min(max(count, 3)-3, 2)
		if dialect == Simple {
			if style = min(style, 1); letter == 'G' {
				style = 0
			}
		}
		e.kind, e.names = name, fieldNames[m.field][style]
	}
	return e, nil
}

// NeedsZone reports whether the pattern shows a zone or an offset outside any optional section.
func (p *Pattern) NeedsZone() bool { return needsZone(p.elements) }

func needsZone(elements []element) bool {
	for i := 0; i < len(elements); i++ {
		switch e := &elements[i]; e.kind {
		case optional:
			i += e.count
		case offset, zoneName:
			return true
		default:
		}
	}
	return false
}
