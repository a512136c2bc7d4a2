package avro

import "github.com/frazil-dev/frazil/vec"

// skip returns the step that passes over a value. It ignores its vector.
func (r *resolver) skip(w *node) step {
	if w.empty {
		return func(*cursor, *vec.Vector) {}
	}
	switch w.Type {
	case "boolean":
		return skipFixed(1)
	case "float":
		return skipFixed(4)
	case "double":
		return skipFixed(8)
	case "fixed":
		return skipFixed(w.Size)
	case "string", "bytes":
		return func(c *cursor, _ *vec.Vector) { c.bytes() }
	case "union":
		branches := make([]step, len(w.branches))
		for i, branch := range w.branches {
			branches[i] = r.skip(branch)
		}
		return readUnion(branches)
	case "array", "map":
		return skipCollection(r.skip(w.item), w.Type == "map", w.item.empty && w.Type == "array")
	case "record":
		return r.skipRecord(w)
	default:
		return func(c *cursor, _ *vec.Vector) { c.long() }
	}
}

func skipFixed(size int) step { return func(c *cursor, _ *vec.Vector) { c.take(size) } }

func skipCollection(item step, keyed, emptyItems bool) step {
	return func(c *cursor, _ *vec.Vector) {
		for count, size := c.block(emptyItems); count > 0; count, size = c.block(emptyItems) {
			if size >= 0 {
				c.take(size)
				continue
			}
			for ; count > 0 && !emptyItems && c.cause == nil; count-- {
				if keyed {
					c.bytes()
				}
				item(c, nil)
			}
		}
	}
}

func (r *resolver) skipRecord(w *node) step {
	if known := r.skips[w]; known != nil {
		return known
	}
	// The step is on record before its fields are, as they may lead back to it.
	var fields []step
	r.skips[w] = func(c *cursor, _ *vec.Vector) {
		if c.depth++; c.depth > MaxDepth {
			c.fail(errTooDeep)
		}
		for i := 0; i < len(fields) && c.cause == nil; i++ {
			fields[i](c, nil)
		}
		c.depth--
	}
	for _, f := range w.fields {
		if !f.node.empty {
			fields = append(fields, r.skip(f.node))
		}
	}
	return r.skips[w]
}
