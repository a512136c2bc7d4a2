package json

import (
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

const (
	// maxPrediction is the longest text that a prediction holds.
	maxPrediction = 64
	// maxUnwanted is how many keys outside the schema an object remembers.
	maxUnwanted = 1024
	// A prediction survives some misses in a row, so that a field that is missing now and then does
	// not unseat it. Each new one survives more, since learning is wasted where the order varies.
	minPatience, maxPatience = 15, 1023
)

var (
	errMissing  = errors.New("the field is missing, and 'fail-on-missing-field' is set")
	errRequired = errors.New("the field is missing, but the column is NOT NULL")
)

// A prediction is the text that is likely to lie between one value and the next, such as `, "id": `.
// That text has been parsed once, so where it matches it needs no parsing again.
type prediction struct {
	// words and masks hold the first 16 bytes of the text, and tail the rest.
	words, masks    [2]uint64
	length          int
	field           *column
	trust, patience int
	tail            []byte
}

// noPrediction matches nothing.
var noPrediction = prediction{words: [2]uint64{1}}

func (p *prediction) learn(in input, from, to int, field *column) {
	if to-from > maxPrediction {
		return
	}
	p.patience = min(max(2*p.patience, minPatience), maxPatience)
	p.length, p.field, p.trust = to-from, field, p.patience
	p.masks = prefixMasks[min(p.length, 16)]
	p.words[0], p.words[1] = in.upTo16(from, to)
	if p.length > 16 {
		p.tail = append(p.tail[:0], in.bytes(from+16, to)...)
	}
}

// A key is a field's name, prepared for look-up.
type key struct {
	name string
	// first and second hold the first 16 bytes of the name.
	first, second, hash uint64
}

// hashSeed keeps records from choosing keys that collide.
var hashSeed = rand.Uint64()

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^hashSeed, b^0x9e3779b97f4a7c15)
	return high ^ low
}

// keyAt returns the key for the name between from and to, without the name.
func (in input) keyAt(from, to int) key {
	first, second := in.upTo16(from, to)
	hash := mix(first, second)
	for from += 16; from < to; from += 16 {
		a, b := in.upTo16(from, to)
		hash = mix(a, b^hash)
	}
	return key{first: first, second: second, hash: hash}
}

// An object finds the columns of a ROW by their keys.
type object struct {
	// first predicts the opening brace and the first key.
	first prediction
	// visit counts the times that the object has been entered.
	visit uint64
	// table holds the columns by the top bits of their hashes, with linear probing.
	table []*column
	shift uint
	known int
	// stranger stands for each key that is neither wanted nor remembered.
	stranger *column
	// required lists the NOT NULL columns.
	required []*column
}

func newObject(c *column) *object {
	o := &object{first: noPrediction, table: make([]*column, 16), shift: 60, stranger: &column{after: noPrediction}}
	var buffer []byte
	for i, child := range c.children {
		name := c.typ.Fields[i].Name
		child.key = pad(&buffer, []byte(name)).keyAt(0, len(name))
		child.key.name = name
		o.add(child)
		if child.typ.NotNull {
			o.required = append(o.required, child)
		}
	}
	return o
}

func (o *object) add(field *column) {
	if o.known++; 16*o.known > len(o.table) {
		old := o.table
		o.table, o.shift = make([]*column, 2*len(old)), o.shift-1
		for _, c := range slices.DeleteFunc(old, func(c *column) bool { return c == nil }) {
			o.place(c)
		}
	}
	o.place(field)
}

func (o *object) place(field *column) {
	slot := int(field.key.hash >> o.shift)
	for o.table[slot] != nil {
		slot = (slot + 1) & (len(o.table) - 1)
	}
	o.table[slot] = field
}

// field returns the column of the ROW c for the name between from and to.
func (c *column) field(in input, from, to int) *column {
	o := c.object
	wanted := in.keyAt(from, to)
	for slot := int(wanted.hash >> (o.shift & 63)); o.table[slot] != nil; slot = (slot + 1) & (len(o.table) - 1) {
		if k := &o.table[slot].key; k.first == wanted.first && k.second == wanted.second && len(k.name) == to-from &&
			(to-from <= 16 || k.name == string(in.bytes(from, to))) {
			return o.table[slot]
		}
	}
	if o.known >= len(c.children)+maxUnwanted || to-from > maxPrediction {
		return o.stranger
	}
	wanted.name = string(in.bytes(from, to))
	field := &column{after: noPrediction, key: wanted}
	o.add(field)
	return field
}

func readRow(d *decoder, c *column, row, i int) int {
	in, o := d.in, c.object
	if in.at(i) != '{' {
		return readOther(d, c, row, i)
	}
	o.visit++
	// Flink's parser stops reading once it has seen as many fields as it wants, repeats included.
	left := math.MaxInt
	if d.countsRepeats {
		left = len(c.children)
	}
	for guess := &o.first; ; {
		field := guess.field
		if (in.word(i)&guess.masks[0]^guess.words[0])|(in.word(i+8)&guess.masks[1]^guess.words[1]) == 0 &&
			(guess.length <= 16 || string(in.bytes(i+16, i+guess.length)) == string(guess.tail)) {
			i, guess.trust = i+guess.length, guess.patience
		} else if in.at(i) == '}' {
			i++
			break
		} else if field, i = d.findUsual(c, guess, i); field == nil {
			break
		}
		guess = &field.after
		if !field.wanted || left == 0 {
			if i = d.skip(i, c.depth+1); i == failed {
				return failed
			}
			continue
		}
		if field.visit == o.visit {
			field.discard(row, row)
		}
		field.visit = o.visit
		left--
		end := field.read(d, field, row, i)
		if end == failed {
			if end = d.forgive(field, row, i); end == failed {
				return failed
			}
		}
		i = end
	}
	if i != failed && (len(o.required) > 0 || d.failOnMissing) {
		i = d.checkMissing(c, left, i)
	}
	c.nulls[row] = false
	return i
}

// findUsual is findField with a short cut for what is usual: a comma, a known and short key, a
// colon, and at most one space after each mark.
func (d *decoder) findUsual(c *column, guess *prediction, from int) (*column, int) {
	in, o := d.in, c.object
	start := from + 2
	if in.at(from+1) == ' ' {
		start++
	}
	end := start + firstOfTwo(specials(in.word(start)), specials(in.word(start+8)))
	first, second := in.upTo16(start, end)
	field := o.table[mix(first, second)>>(o.shift&63)]
	if field == nil || field.key.first != first || field.key.second != second || len(field.key.name) != end-start ||
		in.at(from) != ',' || in.at(start-1) != '"' || uint16(in.word(end)) != '"'|':'<<8 || guess.trust <= 0 {
		return d.findField(c, guess, from)
	}
	guess.trust--
	if in.at(end+2) == ' ' {
		return field, end + 3
	}
	return field, end + 2
}

// findField parses from the start of an object, or the end of a value, to the next value, which
// guess did not predict. At the object's end it returns no column.
func (d *decoder) findField(c *column, guess *prediction, from int) (field *column, i int) {
	in, more := d.in, true
	switch {
	case guess == &c.object.first:
		i, more = d.enter(from, '}')
	case in.at(from) == ',':
		i = in.pastSpace(from + 1)
	default:
		i, more = d.next(from, '}')
	}
	if !more {
		return nil, i
	}
	if in.at(i) != '"' {
		return nil, d.malformed(i, errKey)
	}
	if end := in.plainEnd(i + 1); in.at(end) == '"' {
		field, i = c.field(in, i+1, end), end+1
	} else {
		var name []byte
		if name, i = d.textAt(c.object.stranger, i); i == failed {
			return nil, failed
		}
		field = c.field(pad(&d.name, name), 0, len(name))
	}
	if in.at(i) == ':' {
		i = in.pastSpace(i + 1)
	} else if i = d.pastColon(i); i == failed {
		return nil, failed
	}
	if guess.trust--; guess.trust < 0 {
		guess.learn(in, from, i, field)
	}
	return field, i
}

// checkMissing fails if the object that ends at end lacked a field that it must have.
func (d *decoder) checkMissing(c *column, left, end int) int {
	for _, field := range c.object.required {
		if field.visit != c.object.visit {
			return d.refuse(field, errRequired)
		}
	}
	if d.failOnMissing && left != 0 {
		for _, field := range c.children {
			if field.visit != c.object.visit {
				return d.refuse(field, errMissing)
			}
		}
	}
	return end
}
