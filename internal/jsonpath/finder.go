package jsonpath

import (
	"errors"
	"slices"
	"strconv"

	"github.com/frazil-dev/frazil/internal/format/json"
)

// Errors of Find, beside those of json.Parser.
var (
	ErrNotFound  = errors.New("the JSON path finds nothing")
	ErrTooCostly = errors.New("the JSON path visits the same values too many times")

	errNullDocument = errors.New("the JSON document is null")
	errFilterScalar = errors.New("the JSON path filters a scalar")
)

// A path may take this many steps, and this many more for each byte of the document.
const freeSteps, stepsPerByte = 1 << 20, 16

// mode says what a missing part of a path means.
type mode uint8

const (
	lax       mode = iota // nothing
	strict                // an error, until a step has several matches
	requiring             // as strict, but a missing name always is
)

// A Finder follows paths through documents. It reuses its memory, so a result lasts until the next Find.
type Finder struct {
	json.Parser

	root    json.Value
	budget  int
	mode    mode
	err     error
	matches []json.Value // of the paths being followed, outermost first
	made    []json.Value // the items of results that the document does not hold
	digits  []byte
}

// Find returns what a path leads to. If that is nothing or null, or if the document is not JSON,
// the result is Missing for a lax path, and an error for a strict one.
func (f *Finder) Find(document []byte, path *Path) (json.Value, error) {
	v, err := f.find(document, path)
	switch {
	case path.Lax && errors.Is(err, json.ErrMalformed):
		return json.Value{}, nil
	case err != nil || v.Kind > json.Null:
		return v, err
	case path.Lax:
		return json.Value{}, nil
	}
	return json.Value{}, ErrNotFound
}

func (f *Finder) find(document []byte, path *Path) (v json.Value, err error) {
	var steps []json.Step
	if path.isDirect {
		steps = path.direct
	}
	switch f.root, err = f.Parse(document, steps); {
	case err != nil:
		return v, err
	case f.KindOfText() == json.Null:
		return v, errNullDocument
	case path.isDirect:
		return f.root, nil
	}
	f.budget, f.made, f.digits = freeSteps+stepsPerByte*len(document), f.made[:0], f.digits[:0]
	m := strict
	if path.Lax {
		m = lax
	}
	if v, err = f.follow(path, &f.root, m); f.budget < 0 {
		return json.Value{}, ErrTooCostly
	}
	return v, err
}

// follow runs a whole path. Filters call it again.
func (f *Finder) follow(path *Path, from *json.Value, m mode) (v json.Value, err error) {
	outerMode, outerErr, base := f.mode, f.err, len(f.matches)
	f.mode, f.err = m, nil
	f.walk(path.steps, from)
	switch matches := f.matches[base:]; {
	case f.err != nil:
		err = f.err
	case !path.definite:
		start := len(f.made)
		f.made = append(f.made, matches...)
		v = json.Value{Kind: json.Array, Items: f.made[start:]}
	case len(matches) > 0:
		v = matches[0]
	case m == lax:
		v = null
	}
	f.mode, f.err, f.matches = outerMode, outerErr, f.matches[:base]
	return v, err
}

func (f *Finder) walk(steps []step, v *json.Value) {
	if f.budget--; f.budget < 0 || f.err != nil {
		return
	}
	if len(steps) == 0 {
		f.matches = append(f.matches, *v)
		return
	}
	switch s, rest := &steps[0], steps[1:]; s.kind {
	case byName:
		f.walkNames(s, rest, v)
	case byIndex, bySlice:
		f.walkPositions(s, rest, v)
	case byWildcard:
		for i := range v.Items {
			f.walk(rest, &v.Items[i])
		}
	case byDescent:
		f.descend(rest, v)
	case byFilter:
		f.walkFilter(s, rest, v)
	case byLength:
		length := null
		if start := len(f.digits); !v.IsScalar() {
			f.digits = strconv.AppendInt(f.digits, int64(len(v.Items)), 10)
			length = json.Value{Kind: json.Number, Text: f.digits[start:]}
		}
		f.matches = append(f.matches, length)
	}
}

func (f *Finder) misses(s *step) {
	if f.mode != lax && s.afterDefinite {
		f.err = ErrNotFound
	}
}

func (f *Finder) walkNames(s *step, rest []step, v *json.Value) {
	if v.Kind != json.Object {
		f.misses(s)
		return
	}
	// Several names at the end of a path make one object.
	merges, start := len(s.names) > 1 && len(rest) == 0, len(f.made)
	for i, name := range s.names {
		switch member := v.Member(name); {
		case member == nil && f.mode == requiring:
			f.err = ErrNotFound
		case member == nil && len(s.names) == 1:
			f.misses(s)
		case member == nil:
		case !merges:
			f.walk(rest, member)
		case !slices.Contains(s.names[:i], name):
			f.made, f.budget = append(f.made, *member), f.budget-1
		}
	}
	if merges {
		f.matches = append(f.matches, json.Value{Kind: json.Object, Items: f.made[start:]})
	}
}

func (f *Finder) walkPositions(s *step, rest []step, v *json.Value) {
	if v.Kind != json.Array {
		f.misses(s)
		return
	}
	n := len(v.Items)
	visit := func(i int) {
		if i < 0 {
			i += n
		}
		if i >= 0 && i < n {
			f.walk(rest, &v.Items[i])
		}
	}
	for _, i := range s.indexes {
		visit(i)
	}
	var from, to int
	switch {
	case s.from != nil && s.to != nil: // each position in between counts from its own end
		from, to = max(*s.from, -n), min(*s.to, n)
	case s.from != nil:
		from, to = fromStart(*s.from, n), n
	case s.to != nil:
		to = fromStart(*s.to, n)
	}
	for i := from; i < to; i++ {
		visit(i)
	}
}

func fromStart(bound, n int) int {
	if bound < 0 {
		return max(bound+n, 0)
	}
	return min(bound, n)
}

func (f *Finder) walkFilter(s *step, rest []step, v *json.Value) {
	switch {
	case v.Kind == json.Array:
		for i := range v.Items {
			if f.holds(s.filter, &v.Items[i]) {
				f.walk(rest, &v.Items[i])
			}
		}
	case v.Kind == json.Object:
		if f.holds(s.filter, v) {
			f.walk(rest, v)
		}
	case s.afterDefinite:
		f.err = errFilterScalar
	}
}

// descend offers the steps every array and object from v down that suits the first of them.
func (f *Finder) descend(steps []step, v *json.Value) {
	if f.budget--; v.IsScalar() || f.budget < 0 {
		return
	}
	suits := true
	switch s := &steps[0]; {
	case s.kind == byFilter:
		suits = f.holds(s.filter, v)
	case s.kind == byName && (len(s.names) == 1 || len(steps) == 1):
		suits = v.Kind == json.Object && !slices.ContainsFunc(s.names, func(name string) bool { return v.Member(name) == nil })
	}
	if suits {
		f.walk(steps, v)
	}
	for i := range v.Items {
		f.descend(steps, &v.Items[i])
	}
}
