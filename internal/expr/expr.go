// Package expr holds typed scalar expressions, and evaluates them over batches.
//
// A Builder makes expressions: it resolves functions, inserts implicit casts and folds constants.
// An Expr never changes, so plans and workers share it. Compile turns a filter and a list of
// expressions into a Program, which belongs to one worker.
package expr

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// Kind says what sort of node an Expr is.
type Kind uint8

// The kinds of node.
const (
	KindColumn  Kind = iota // see Index
	KindLiteral             // see Value and Symbol
	KindCall                // see Name and Args
	KindCast                // Name is CAST or TRY_CAST, and there is one argument
	KindField               // see Index and Name; the one argument is a ROW
)

// An Expr is a node of an expression tree.
type Expr struct {
	kind    Kind
	typ     types.Type
	span    diag.Span
	args    []*Expr
	index   int // of a column or field; for a cast, its fn.CastMode
	value   *vec.Vector
	name    string // of a function or field, or a symbol
	binding *fn.Binding

	// These follow from the above; see seal.
	volatile    bool
	hash        uint64
	size, depth int
}

// Kind returns the sort of node.
func (e *Expr) Kind() Kind { return e.kind }

// Type returns the type of the expression's values.
func (e *Expr) Type() types.Type { return e.typ }

// Span returns where the expression was written.
func (e *Expr) Span() diag.Span { return e.span }

// Args returns the node's arguments, read-only.
func (e *Expr) Args() []*Expr { return e.args }

// Index returns the position of a column or field.
func (e *Expr) Index() int { return e.index }

// Name returns the main name of a function, in upper case, or the name of a field.
func (e *Expr) Name() string { return e.name }

// IsCall reports whether e is a call of the function with this main name.
func (e *Expr) IsCall(name string) bool { return e.kind == KindCall && e.name == name }

// Value returns a literal's one row, read-only, or nil if e is not a literal.
func (e *Expr) Value() *vec.Vector { return e.value }

// Symbol returns the keyword that e stands for, or "".
func (e *Expr) Symbol() string {
	if e.kind != KindLiteral {
		return ""
	}
	return e.name
}

// IsNull reports whether e is a literal NULL.
func (e *Expr) IsNull() bool { return e.kind == KindLiteral && e.value.IsNull(0) }

// IsTrue reports whether e is the literal TRUE.
func (e *Expr) IsTrue() bool {
	return e.kind == KindLiteral && e.typ.Kind == types.Boolean && !e.IsNull() && vec.Values[bool](e.value)[0]
}

// Deterministic reports whether the same row always gives the same value.
func (e *Expr) Deterministic() bool { return !e.volatile }

// Column returns a reference to a column of the input.
func Column(span diag.Span, index int, t types.Type) *Expr {
	return seal(&Expr{kind: KindColumn, typ: t, span: span, index: index})
}

var seed = maphash.MakeSeed()

// seal fills in what follows from a node's parts.
func seal(e *Expr) *Expr {
	e.volatile, e.size, e.depth = e.binding != nil && e.binding.Volatile, 1, 1
	mix := func(n uint64) { e.hash = maphash.Comparable(seed, [2]uint64{e.hash, n}) }
	e.hash = maphash.String(seed, e.name)
	mix(uint64(e.kind) | uint64(e.typ.Kind)<<8 | uint64(e.index)<<16)
	if e.value != nil {
		mix(hashVector(e.value))
	}
	for _, arg := range e.args {
		e.volatile, e.size, e.depth = e.volatile || arg.volatile, min(e.size+arg.size, maxSize+1), max(e.depth, arg.depth+1)
		mix(arg.hash)
	}
	return e
}

func hashVector(v *vec.Vector) uint64 {
	hash := maphash.Bytes(seed, v.Data)
	for _, child := range v.Children {
		hash = hash*31 + hashVector(child)
	}
	return hash
}

// Hash is the same for expressions that are Equal.
func (e *Expr) Hash() uint64 { return e.hash }

// Equal reports whether two expressions are the same, wherever they were written.
func Equal(a, b *Expr) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.hash == b.hash && a.kind == b.kind && a.index == b.index && a.name == b.name && a.typ.Equal(b.typ) &&
		(a.value == nil || sameVector(a.value, b.value)) && slices.EqualFunc(a.args, b.args, Equal)
}

// sameVector compares bits, so that 0.0 and -0.0 differ.
func sameVector(a, b *vec.Vector) bool {
	for i := range max(len(a.Nulls), len(b.Nulls)) {
		if a.IsNull(i) != b.IsNull(i) {
			return false
		}
	}
	return bytes.Equal(a.Data, b.Data) && slices.Equal(a.Offsets, b.Offsets) && slices.EqualFunc(a.Children, b.Children, sameVector)
}
