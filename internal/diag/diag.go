// Package diag builds errors that say where, what, and what to do next.
package diag

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// A Source is a named piece of SQL text.
type Source struct {
	Name string
	Text string
}

// A Span is a range of bytes in a Source. The zero Span is nowhere.
type Span struct {
	Source     *Source
	Start, End int
}

// To returns the span from the start of s to the end of last.
func (s Span) To(last Span) Span { return Span{s.Source, s.Start, last.End} }

// Text returns the text that the span covers.
func (s Span) Text() string { return s.Source.Text[s.Start:s.End] }

// LineColumn returns where the span starts, counting lines and characters from 1.
func (s Span) LineColumn() (line, column int) {
	before, _ := s.lineAround()
	return strings.Count(s.Source.Text[:s.Start], "\n") + 1, utf8.RuneCountInString(before) + 1
}

// String returns name:line:column.
func (s Span) String() string {
	line, column := s.LineColumn()
	return fmt.Sprintf("%s:%d:%d", s.Source.Name, line, column)
}

// lineAround returns the span's first line, cut in two where the span starts.
func (s Span) lineAround() (before, after string) {
	text := s.Source.Text
	before = text[strings.LastIndexByte(text[:s.Start], '\n')+1 : s.Start]
	after, _, _ = strings.Cut(text[s.Start:], "\n")
	return strings.TrimPrefix(before, "\ufeff"), strings.TrimSuffix(after, "\r")
}

// An Error is a fault with an optional place and hint.
type Error struct {
	Span Span
	Err  error
	Hint string
}

// Errorf returns an error at a span. The format may use %w.
func Errorf(span Span, format string, args ...any) *Error {
	return &Error{Span: span, Err: fmt.Errorf(format, args...)}
}

// Newf returns an error that has no place in a script.
func Newf(format string, args ...any) *Error { return Errorf(Span{}, format, args...) }

// At places err at span, unless it has a place already. It returns nil for nil.
func At(span Span, err error) error {
	var inner *Error
	if err == nil || errors.As(err, &inner) && inner.Span.Source != nil {
		return err
	}
	return &Error{Span: span, Err: err}
}

// Hintf sets what to do next.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Suggest hints at the candidate nearest to name, if one is near.
func (e *Error) Suggest(name string, candidates []string) *Error {
	if nearest := Nearest(name, candidates); nearest != "" {
		return e.Hintf("did you mean %s?", nearest)
	}
	return e
}

// Error returns the place and the message on one line. Render adds the excerpt and the hint.
func (e *Error) Error() string {
	if e.Span.Source == nil {
		return e.Err.Error()
	}
	return e.Span.String() + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
