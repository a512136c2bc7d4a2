package avro

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/avro"

	"github.com/frazil-dev/frazil/internal/format/rowwise"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

var errNoField = errors.New("the writer's schema has no such field, and the column is NOT NULL with no default")

// A step reads one value and appends it to v. After a failure, v may hold part of a row.
type step func(c *cursor, v *vec.Vector)

// A program reads the records of one writer's schema.
type program struct {
	read, skip step
	strict     bool
	// empty is set if records take no bytes.
	empty bool
	// weight is the bytes that a row takes, at least.
	weight int
	// mismatch is the first place where the schema does not suit the columns. As in Java, only
	// the records that have a value there are bad.
	mismatch error
}

// readWhole appends the row of a record that is all of data.
func (p *program) readWhole(c *cursor, data []byte) error {
	c.start(data, 0)
	if p.read(c, &c.rows.Root); c.at < len(data) && p.strict {
		return errTrailing
	}
	return c.err()
}

type resolver struct {
	rules
	skips    map[*node]step
	records  map[recordUse]step
	mismatch error
}

// A recordUse identifies a step. Unions of records would otherwise multiply at each level.
type recordUse struct {
	writer, reader *node
	path           rowwise.Path
}

// resolve compiles the program that reads values of writer as rows. The reader's schema gives
// aliases, defaults and enum symbols, and may be nil.
func resolve(writer, reader *node, row types.Type, rules rules) *program {
	r := &resolver{rules: rules, skips: map[*node]step{}, records: map[recordUse]step{}}
	p := &program{read: r.value(writer, reader, row, ""), skip: r.skip(writer), strict: rules.strict, empty: writer.empty}
	p.weight, p.mismatch = rowwise.Weight(row), r.mismatch
	return p
}

func failWith(cause error) step { return func(c *cursor, _ *vec.Vector) { c.fail(cause) } }

func (r *resolver) refuse(path rowwise.Path, cause error) step {
	if r.mismatch == nil {
		r.mismatch = path.Wrap(cause)
	}
	return failWith(cause)
}

func appendNull(_ *cursor, v *vec.Vector) { v.AppendNull() }

func (r *resolver) value(w, reader *node, t types.Type, path rowwise.Path) step {
	if w.Type == "union" {
		branches := make([]step, len(w.branches))
		for i, branch := range w.branches {
			branches[i] = r.value(branch, reader, t, path)
		}
		return readUnion(branches)
	}
	reader = counterpart(reader, w)
	switch {
	case w.Type == "null" && path == "":
		return failWith(errNoRecord)
	case w.Type == "null" && t.NotNull:
		return failWith(rowwise.ErrNull)
	case w.Type == "null":
		return appendNull
	case w.Type == "record" && t.Kind == types.Row:
		use := recordUse{w, reader, path}
		if r.records[use] == nil {
			r.records[use] = r.record(w, reader, t, path)
		}
		return r.records[use]
	case w.Type == "array" && t.Kind == types.Array, w.Type == "map" && (t.Kind == types.Map || t.Kind == types.Multiset):
		return r.collection(w, reader, t, path.Element())
	case w.Type == "enum" && t.IsString():
		return readEnum(w, reader)
	case path == "":
		return r.refuse(path, fmt.Errorf("the writer's schema is %s, and not a record", w))
	}
	if read := r.scalar(w, t); read != nil {
		return read
	}
	return r.refuse(path, fmt.Errorf("the Avro type %s cannot be read as %s", w, t.Nullable()))
}

// counterpart returns the part of a reader's type that is of the writer's kind, or nil.
func counterpart(reader, w *node) *node {
	if reader == nil || reader.Type == w.Type {
		return reader
	}
	var found *node
	for _, branch := range reader.branches {
		if branch.Type == w.Type && (found == nil || branch.Name == w.Name) {
			found = branch
		}
	}
	return found
}

func readUnion(branches []step) step {
	return func(c *cursor, v *vec.Vector) {
		// An index below 64 is one even byte.
		if c.at < len(c.data) {
			if b := c.data[c.at]; b&0x81 == 0 && int(b>>1) < len(branches) {
				c.at++
				branches[b>>1](c, v)
				return
			}
		}
		if index := c.long(); c.cause == nil && uint64(index) < uint64(len(branches)) {
			branches[index](c, v)
		} else {
			c.fail(errBranch)
		}
	}
}

// A fieldStep is one step of a record. Its column is -1 if it skips.
type fieldStep struct {
	run    step
	column int
	path   rowwise.Path
	// Most fields are a union of null and one type. If the next byte is usual, which is that
	// branch's index, direct reads the rest and saves a call. Otherwise usual is -1.
	usual  int
	direct step
	// text is set if direct reads a string into a string column.
	text bool
}

// newFieldStep returns the step that compile makes of a field's type.
func newFieldStep(w *node, column int, path rowwise.Path, compile func(*node) step) fieldStep {
	s := fieldStep{column: column, path: path, usual: -1}
	if w.Type != "union" {
		s.run = compile(w)
		return s
	}
	branches := make([]step, len(w.branches))
	for i, branch := range w.branches {
		if branches[i] = compile(branch); i < 2 && branch.Type != "null" {
			s.usual, s.direct = 2*i, branches[i]
		}
	}
	s.run = readUnion(branches)
	return s
}

func (r *resolver) record(w, reader *node, t types.Type, path rowwise.Path) step {
	steps := make([]fieldStep, len(w.fields))
	for column, wanted := range t.Fields {
		declared, path := reader.field(wanted.Name), path.Field(wanted.Name)
		if i := r.source(w, wanted.Name, declared); i >= 0 && steps[i].run == nil {
			steps[i] = newFieldStep(w.fields[i].node, column, path, func(w *node) step { return r.value(w, declared.node, wanted.Type, path) })
			steps[i].text = wanted.Type.IsString() && steps[i].usual >= 0 && w.fields[i].node.branches[steps[i].usual/2].isPlainString()
		} else {
			steps = append(steps, fieldStep{run: r.absent(declared, wanted.Type, path), column: column, path: path, usual: -1})
		}
	}
	for i, f := range w.fields {
		if steps[i].run == nil && !f.node.empty {
			steps[i] = newFieldStep(f.node, -1, path.Field(f.Name), r.skip)
		}
	}
	steps = slices.DeleteFunc(steps, func(s fieldStep) bool { return s.run == nil })
	return func(c *cursor, v *vec.Vector) {
		for i := range steps {
			s := &steps[i]
			var column *vec.Vector
			if s.column >= 0 {
				column = v.Children[s.column]
			}
			run := s.run
			if data, at := c.data, c.at; at+1 < len(data) && int(data[at]) == s.usual {
				// A length below 64 is one even byte.
				if size := data[at+1]; s.text && size&0x81 == 0 {
					if end := at + 2 + int(size>>1); end <= len(data) && rowwise.AppendASCII(column, data[at+2:end]) {
						c.at = end
						continue
					}
				}
				run = s.direct
				c.at++
			}
			if run(c, column); c.failedIn(s.path) {
				return
			}
		}
		v.EndRows(1)
	}
}

// field returns a field of a record. Its node is nil if there is none, or no record.
func (n *node) field(name string) field {
	for i := 0; n != nil && i < len(n.fields); i++ {
		if n.fields[i].Name == name {
			return n.fields[i]
		}
	}
	return field{SchemaField: new(avro.SchemaField)}
}

// source returns the index of the writer's field that fills a column, or -1.
func (r *resolver) source(w *node, name string, declared field) int {
	for _, matches := range []func(field) bool{
		func(f field) bool { return f.Name == name },
		func(f field) bool { return slices.Contains(declared.Aliases, f.Name) },
		// Avro ignores a writer's aliases, so that renaming a field would silently make it NULL.
		func(f field) bool { return r.strict && slices.Contains(f.Aliases, name) },
	} {
		if i := slices.IndexFunc(w.fields, matches); i >= 0 {
			return i
		}
	}
	return -1
}

// absent returns the step for a column that the writer does not have.
func (r *resolver) absent(declared field, t types.Type, path rowwise.Path) step {
	switch {
	case !declared.HasDefault && t.NotNull:
		return r.refuse(path, errNoField)
	case !declared.HasDefault:
		return appendNull
	}
	encoded, err := declared.encodedDefault()
	if err != nil {
		return r.refuse(path, fmt.Errorf("its default cannot be used: %w", err))
	}
	read := r.value(declared.node, declared.node, t, path)
	return func(c *cursor, v *vec.Vector) {
		data, at := c.data, c.at
		c.data, c.at = encoded, 0
		read(c, v)
		if c.data, c.at = data, at; c.cause != nil || !c.rows.Spend(len(encoded)) {
			c.fail(rowwise.ErrNoRoom)
		}
	}
}

func (r *resolver) collection(w, reader *node, t types.Type, path rowwise.Path) step {
	if reader != nil {
		reader = reader.item
	}
	keyed, last := w.Type == "map", len(t.Fields)-1
	item, weight := r.value(w.item, reader, t.Fields[last].Type, path), rowwise.Weight(t.Fields[last].Type)
	key, emptyItems := readText(!r.strict), w.item.empty && !keyed
	return func(c *cursor, v *vec.Vector) {
		for count, size := c.block(emptyItems); count > 0; count, size = c.block(emptyItems) {
			if emptyItems {
				if c.emptyItems += min(count, MaxEmptyItems+1); c.emptyItems > MaxEmptyItems {
					c.fail(errEmptyItems)
					return
				}
			}
			if !c.rows.Spend(count * weight) {
				c.fail(rowwise.ErrNoRoom)
				return
			}
			start := c.at
			for range count {
				if keyed {
					key(c, v.Children[0])
				}
				if item(c, v.Children[last]); c.failedIn(path) {
					return
				}
			}
			if size >= 0 && size != c.at-start {
				c.fail(errLength)
			}
		}
		if keyed {
			c.maps.End(v)
		} else {
			v.EndCollection()
		}
	}
}
