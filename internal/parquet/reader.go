package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Match says how a projection's fields are found in a file.
type Match uint8

const (
	// ByID matches field ids.
	ByID Match = iota
	// ByName matches names: exactly if it can, or else in any case.
	ByName
)

const (
	batchRows  = 4096
	batchBytes = 4 << 20
	// readAllowance is how many bytes of a row group are held at once, over all its columns.
	readAllowance = 16 << 20
	// diskReadSize is for local files, where reads are cheap and small buffers stay in the cache.
	diskReadSize = 16 << 10
	// maxGap is the most unwanted bytes that are read to join two reads into one.
	maxGap = 256 << 10
)

// A Reader turns a file's row groups into batches of a projection. One goroutine uses it.
type Reader struct {
	file    *File
	batch   *vec.Batch
	root    *target
	cursors []*cursor
	buffer  []byte

	rowsLeft  int64
	batchRows int64
	maxRows   int64
}

// A target is a vector that the Reader fills.
type target struct {
	vector   *vec.Vector
	stored   *storedField // nil if the file lacks the field
	fallback *vec.Vector  // the value of such a field, unless it is NULL
	// slotDef is the definition level from which an entry has a row in the vector.
	slotDef  uint8
	children []*target
}

// NewReader plans the reading of some fields, which may leave out and reorder those of the file at
// any depth, and may have wider types.
func (f *File) NewReader(fields []Field, match Match) (*Reader, error) {
	row := Field{Type: types.RowOf(), Fields: fields}
	for _, field := range fields {
		row.Type.Fields = append(row.Type.Fields, types.Field{Name: field.Name, Type: field.Type})
	}
	r := &Reader{file: f, root: &target{vector: vec.New(row.Type), stored: f.root}, maxRows: batchRows}
	r.batch = &vec.Batch{Columns: r.root.vector.Children}
	return r, r.planChildren(r.root, row, "", match)
}

func (r *Reader) planChildren(parent *target, field Field, prefix string, match Match) error {
	for i, child := range field.Fields {
		t := &target{vector: parent.vector.Children[i], slotDef: parent.slotDef, fallback: child.Default}
		if field.Type.IsCollection() {
			t.stored, t.slotDef = parent.stored.children[i], parent.stored.def+1
		} else {
			t.stored = parent.stored.find(child, match)
		}
		parent.children = append(parent.children, t)
		if err := r.plan(t, child, prefix+child.Name, match); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) plan(t *target, field Field, name string, match Match) error {
	kind := field.Type.Kind
	if kind == types.Multiset {
		kind = types.Map
	}
	switch {
	case t.stored == nil || kind == types.Null:
		t.stored = nil
		if field.Type.NotNull && field.Default == nil {
			return fmt.Errorf("the file lacks the required column %s", name)
		}
		return nil
	case kind < types.Array && t.stored.kind == types.Null:
		convert, err := newConverter(t.stored.element, field.Type)
		if err != nil {
			return fmt.Errorf("column %s: %w", name, err)
		}
		r.cursors = append(r.cursors, newCursor(r.file, name, t.stored, t, convert))
		return nil
	case kind != t.stored.kind:
		return fmt.Errorf("column %s: the file holds %s, which cannot be read as %s", name, t.stored.describe(), field.Type)
	}
	first := len(r.cursors)
	if err := r.planChildren(t, field, name+".", match); err != nil {
		return err
	}
	if len(r.cursors) == first { // no column beneath is wanted, but one must give the shape
		stored := t.stored
		for len(stored.children) > 0 {
			stored = stored.children[0]
		}
		if stored.kind != types.Null {
			return fmt.Errorf("column %s is a group with no fields", name)
		}
		r.cursors = append(r.cursors, newCursor(r.file, name, stored, nil, nil))
	}
	r.cursors[first].shapes = append(r.cursors[first].shapes, t)
	return nil
}

func (s *storedField) find(field Field, match Match) (found *storedField) {
	for _, child := range s.children {
		switch {
		case match == ByID && child.id == field.ID && child.id != 0, match == ByName && child.name == field.Name:
			return child
		case match == ByName && found == nil && strings.EqualFold(child.name, field.Name):
			found = child
		}
	}
	return found
}

func (s *storedField) describe() string {
	if s.kind != types.Null {
		return s.kind.String()
	}
	return describeElement(s.element)
}

// LimitBatches keeps the batches of later row groups to at most some rows.
func (r *Reader) LimitBatches(rows int) { r.maxRows = min(int64(rows), batchRows) }

// Start moves to the first row of a row group.
func (r *Reader) Start(group int) error {
	g := &r.file.footer.RowGroups[group]
	r.rowsLeft = 0
	if len(g.Columns) != r.file.columns || g.NumRows < 0 {
		return errors.New("damaged Parquet file: a row group does not match the schema")
	}
	if g.NumRows == 0 {
		return nil
	}
	var stored, decoded int64
	for _, c := range r.cursors {
		chunk := &g.Columns[c.stored.column]
		if err := c.start(chunk); err != nil {
			return fmt.Errorf("column %s: %w", c.name, err)
		}
		stored, decoded = stored+c.end-c.next, decoded+chunk.MetaData.TotalUncompressedSize
	}
	if _, onDisk := r.file.source.(fs.File); onDisk {
		for _, c := range r.cursors {
			c.readSize = diskReadSize
		}
	} else if stored <= readAllowance {
		if err := r.preload(); err != nil {
			return err
		}
	} else {
		for _, c := range r.cursors {
			c.readSize = max(64<<10, int64(float64(c.end-c.next)/float64(stored)*readAllowance))
		}
	}
	r.rowsLeft, r.batchRows = g.NumRows, max(1, min(r.maxRows, batchBytes/max(1, decoded/g.NumRows)))
	return nil
}

// preload reads all the wanted chunks, with one read for each run of neighbours.
func (r *Reader) preload() error {
	cursors := slices.SortedFunc(slices.Values(r.cursors), func(a, b *cursor) int { return cmp.Compare(a.next, b.next) })
	r.buffer = r.buffer[:0]
	for len(cursors) > 0 {
		start, end, n := cursors[0].next, cursors[0].end, 1
		for ; n < len(cursors) && cursors[n].next <= end+maxGap; n++ {
			end = max(end, cursors[n].end)
		}
		var run []byte
		r.buffer, run = extend(r.buffer, int(end-start))
		if err := r.file.readAt(run, start); err != nil {
			return err
		}
		for _, c := range cursors[:n] {
			c.unread, c.next = run[c.next-start:c.end-start], c.end
		}
		cursors = cursors[n:]
	}
	return nil
}

// Next returns the next rows of the row group, or io.EOF. They are good until the next call.
func (r *Reader) Next() (b *vec.Batch, err error) {
	if r.rowsLeft == 0 {
		return nil, io.EOF
	}
	defer recoverDamage(&err)
	rows := int(min(r.rowsLeft, r.batchRows))
	r.batch.Reset()
	for _, c := range r.cursors {
		if err := c.read(rows); err != nil {
			if errors.Is(err, io.EOF) {
				err = errCutShort // a decoder's, which must not pass for the end of the rows
			}
			return nil, fmt.Errorf("column %s: %w", c.name, err)
		}
	}
	if err := r.root.complete(rows); err != nil {
		return nil, err
	}
	r.batch.Len = rows
	r.rowsLeft -= int64(rows)
	return r.batch, nil
}

// complete fills the children that the file lacks, and checks the length of the others.
func (t *target) complete(rows int) error {
	if t.vector.Type.IsCollection() {
		rows = int(t.vector.Offsets[rows])
	}
	for _, child := range t.children {
		switch {
		case child.stored == nil:
			child.vector.AppendRepeated(child.fallback, rows)
		case child.vector.Len() != rows:
			return fmt.Errorf("damaged Parquet file: %s has %d values where %d belong", child.stored.name, child.vector.Len(), rows)
		default:
			if err := child.complete(rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendShape adds the NULLs and offsets of a nested vector, from the levels of a column beneath it.
func (t *target) appendShape(defs, reps []byte) {
	v, def, rep, collection := t.vector, t.stored.def, t.stored.rep, t.vector.Type.IsCollection()
	for i, d := range defs {
		r := uint8(0)
		if reps != nil {
			r = reps[i]
		}
		if r <= rep && d >= t.slotDef {
			if d < def {
				v.SetNull(v.Len())
			}
			if collection {
				v.Offsets = append(v.Offsets, v.Offsets[v.Len()])
			}
			v.EndRows(1)
		}
		if collection && r <= rep+1 && d > def {
			v.Offsets[v.Len()]++
		}
	}
}
