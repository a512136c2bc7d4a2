package json

import (
	"bytes"
	"errors"
	"slices"
	"unicode/utf8"
)

// Kind is the sort of a JSON value.
type Kind uint8

// The kinds. The zero Kind is no value at all.
const (
	Missing Kind = iota
	Null
	Boolean
	Number
	String
	Array
	Object
)

// A Value is a JSON value of no known schema.
type Value struct {
	Kind Kind
	// Key is the value's name in the object that holds it.
	Key []byte
	// Text is a string's characters, or any other scalar as it was written.
	Text []byte
	// Items are an array's elements or an object's members. A repeated key has its last value.
	Items []Value
}

// IsScalar reports whether v is neither an array nor an object.
func (v *Value) IsScalar() bool { return v.Kind < Array }

// Member returns the member of an object that has a key, or nil.
func (v *Value) Member(key string) *Value {
	for i := range v.Items {
		if string(v.Items[i].Key) == key {
			return &v.Items[i]
		}
	}
	return nil
}

// A Step leads to the element at Index of an array or, if Index is negative, to an object's Key.
type Step struct {
	Key   string
	Index int
}

// Errors of Parser.Parse.
var (
	ErrMalformed = errors.New("the text is not JSON")
	ErrTooDeep   = errDepth
)

// A Parser reads JSON text as Flink's SQL functions do. It reuses its memory, so a Value lasts
// until the next Parse.
type Parser struct {
	// Trailing says that more than white space followed the value.
	Trailing bool
	// Replaced says that half a surrogate pair in the result became a question mark.
	Replaced bool

	d       decoder
	subject column
	buffer  []byte
	strings []byte
	open    []Value // the items of the arrays and objects being read
	closed  []Value
	found   int
}

// Parse checks the first value of text, and returns the part that the steps lead to, which may be
// Missing. The rest is scanned, and never built.
func (p *Parser) Parse(text []byte, steps []Step) (Value, error) {
	d := &p.d
	d.in, d.strict, p.subject.wanted = pad(&p.buffer, text), true, true
	p.strings, p.open, p.closed, p.found = p.strings[:0], p.open[:0], p.closed[:0], failed
	p.Trailing, p.Replaced = false, false
	start := d.in.pastSpace(0)
	end := p.seek(start, 0, steps)
	if end == failed && errors.Is(d.fault.cause, errDepth) {
		return Value{}, ErrTooDeep
	}
	if end == failed || end > len(text) || runsOn(text[start], text[end:]) || hasRawControl(d.in, end) {
		return Value{}, ErrMalformed
	}
	p.Trailing = d.in.pastSpace(end) < len(text)
	if p.found == failed {
		return Value{}, nil
	}
	v, _ := p.build(p.found)
	return v, nil
}

// Nowhere makes Parse check a text and build nothing, as no document is this deep.
var Nowhere = make([]Step, MaxDepth+1)

// KindOfText returns the kind of the text that was last parsed, if that had no error.
func (p *Parser) KindOfText() Kind { return kindAt(p.d.in, p.d.in.pastSpace(0)) }

func kindAt(in input, i int) Kind {
	switch in.at(i) {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 'n':
		return Null
	case 't', 'f':
		return Boolean
	}
	return Number
}

// runsOn reports whether what follows a number or a bare word spoils it.
func runsOn(first byte, rest []byte) bool {
	if len(rest) == 0 || first == '{' || first == '[' || first == '"' || isSpace(rest[0]) {
		return false
	}
	c := rest[0]
	return first <= '9' || c-'0' <= 9 || c|0x20-'a' < 26 || c == '_' || c >= utf8.RuneSelf
}

// hasRawControl reports whether a string in the well-formed text before end holds a control
// character, which the format allows and the functions do not.
func hasRawControl(in input, end int) bool {
	var flags uint64
	for i := 0; i+8 <= end; i += 8 {
		word := in.word(i)
		flags |= (word - ' '*eachByte) &^ word
	}
	if flags&highBits == 0 && !hasControl(in.bytes(end&^7, end)) {
		return false
	}
	for i, quoted := 0, false; i < end; i++ {
		switch c := in.at(i); {
		case c == '"':
			quoted = !quoted
		case c == '\\':
			i++
		case c < ' ' && quoted:
			return true
		}
	}
	return false
}

// seek is skip that also notes where the steps lead.
func (p *Parser) seek(i, depth int, steps []Step) int {
	d := &p.d
	switch {
	case len(steps) == 0:
		p.found = i
	case depth == MaxDepth:
	case d.in.at(i) == '{' && steps[0].Index < 0:
		return p.seekMember(i, depth+1, steps)
	case d.in.at(i) == '[' && steps[0].Index >= 0:
		i, more := d.enter(i, ']')
		for n := 0; more; n++ {
			if n == steps[0].Index {
				i = p.seek(i, depth+1, steps[1:])
			} else {
				i = d.skip(i, depth+1)
			}
			i, more = d.next(i, ']')
		}
		return i
	}
	return d.skip(i, depth)
}

func (p *Parser) seekMember(i, depth int, steps []Step) int {
	d := &p.d
	i, more := d.enter(i, '}')
	for more {
		if d.in.at(i) != '"' {
			return d.malformed(i, errKey)
		}
		key, end := p.text(i)
		if i, p.Replaced = d.pastColon(end), false; i == failed {
			return failed
		}
		if string(key) == steps[0].Key {
			p.found = failed // the last of a repeated key counts
			i = p.seek(i, depth, steps[1:])
		} else {
			i = d.skip(i, depth)
		}
		i, more = d.next(i, '}')
	}
	return i
}

// text returns the characters of the string that opens at i, and its end.
func (p *Parser) text(i int) ([]byte, int) {
	d := &p.d
	if end := d.in.plainEnd(i + 1); d.in.at(end) == '"' {
		return d.in.bytes(i+1, end), end + 1
	}
	start := len(p.strings)
	all, end := d.appendString(p.strings, &p.subject, i)
	if end == failed && errors.Is(d.fault.cause, errSurrogate) {
		p.Replaced, p.subject.wanted = true, false
		all, end = d.appendString(all, &p.subject, i)
		p.subject.wanted = true
	}
	p.strings = all
	return all[start:], end
}

// build returns the well-formed value at i, and its end.
func (p *Parser) build(i int) (v Value, end int) {
	d := &p.d
	closer := byte('}')
	switch v.Kind = kindAt(d.in, i); v.Kind {
	case Object:
	case Array:
		closer = ']'
	case String:
		v.Text, end = p.text(i)
		return v, end
	default:
		end = d.skip(i, 0)
		v.Text = d.in.bytes(i, end)
		return v, end
	}
	base := len(p.open)
	i, more := d.enter(i, closer)
	for more {
		var key []byte
		if v.Kind == Object {
			key, i = p.text(i)
			i = d.pastColon(i)
		}
		item, end := p.build(i)
		item.Key = key
		p.open = append(p.open, item)
		i, more = d.next(end, closer)
	}
	items, start := p.open[base:], len(p.closed)
	var kept []int
	if v.Kind == Object {
		kept = d.repeats.LastOfEach(len(items), func(n int) []byte { return items[n].Key })
	}
	if kept == nil {
		p.closed = append(p.closed, items...)
	}
	for _, n := range kept {
		p.closed = append(p.closed, items[n])
	}
	p.open, v.Items = p.open[:base], slices.Clip(p.closed[start:])
	return v, i
}

// AppendSorted writes v without white space, and sorts the members of its objects in place.
func AppendSorted(dst []byte, v *Value) []byte {
	switch v.Kind {
	case Array:
		dst = append(dst, '[')
		for i := range v.Items {
			dst = append(AppendSorted(dst, &v.Items[i]), ',')
		}
		return CloseWith(dst, ']')
	case Object:
		slices.SortFunc(v.Items, func(a, b Value) int { return CompareKeys(a.Key, b.Key) })
		dst = append(dst, '{')
		for i := range v.Items {
			dst = append(AppendString(dst, v.Items[i].Key), ':')
			dst = append(AppendSorted(dst, &v.Items[i]), ',')
		}
		return CloseWith(dst, '}')
	case String:
		return AppendString(dst, v.Text)
	case Number:
		return AppendNumber(dst, v.Text)
	default:
		return append(dst, v.Text...)
	}
}

// AppendString writes text as a JSON string.
func AppendString(dst, text []byte) []byte { return appendQuoted(dst, text, false) }

// CompareKeys orders strings by their UTF-16 code units, as Java does.
func CompareKeys(a, b []byte) int {
	order := bytes.Compare(a, b)
	for i := range min(len(a), len(b)) {
		if x, y := a[i], b[i]; x != y {
			if min(x, y) >= 0xee && x >= 0xf0 != (y >= 0xf0) {
				return -order // surrogates come before U+E000
			}
			break
		}
	}
	return order
}
