package json

func readArray(d *decoder, c *column, row, i int) int {
	if d.in.at(i) != '[' {
		return readOther(d, c, row, i)
	}
	element := c.children[0]
	i, more := d.enter(i, ']')
	for more {
		element.reserve(c.size)
		end := element.read(d, element, c.size, i)
		if end == failed {
			if end = d.forgive(element, c.size, i); end == failed {
				return failed
			}
		}
		c.size++
		i, more = d.next(end, ']')
	}
	c.endRow(row, c.size)
	return i
}

func readMap(d *decoder, c *column, row, i int) int {
	if d.in.at(i) != '{' {
		return readOther(d, c, row, i)
	}
	keys, first, base := c.children[0], c.size, len(d.marks)
	i, more := d.enter(i, '}')
	for more {
		d.marks = append(d.marks, i)
		i, more = d.next(d.readEntry(c, i), '}')
	}
	if i != failed && c.size-first > 1 {
		keyAt := func(n int) []byte { return keys.data[keys.offsets[first+n]:keys.offsets[first+n+1]] }
		kept := d.repeats.LastOfEach(c.size-first, keyAt)
		if !d.strict {
			kept = d.inFlinksOrder(kept, c.size-first, keyAt)
		}
		if kept != nil {
			// This is rare when strict, so the entries that count are simply read again.
			keys.discard(first, c.size)
			c.children[1].discard(first, c.size)
			c.size = first
			ignored := d.ignored
			for _, n := range kept {
				d.readEntry(c, d.marks[base+n])
			}
			d.ignored = ignored
		}
	}
	d.marks = d.marks[:base]
	c.endRow(row, c.size)
	return i
}

func (d *decoder) readEntry(c *column, i int) int {
	if d.in.at(i) != '"' {
		return d.malformed(i, errKey)
	}
	keys, values := c.children[0], c.children[1]
	keys.reserve(c.size)
	values.reserve(c.size)
	if i = d.pastColon(readString(d, keys, c.size, i)); i == failed {
		return failed
	}
	end := values.read(d, values, c.size, i)
	if end == failed {
		end = d.forgive(values, c.size, i)
	}
	c.size++
	return end
}
