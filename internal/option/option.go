// Package option reads the string options of a table, a catalog or a session.
//
// A Set remembers which keys were asked for and the first bad value, so a reader asks for every
// option that it knows, with no error handling, and the owner of the Set calls Check once.
package option

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/internal/diag"
)

// An Error is a fault in the option Key.
type Error struct {
	Key string
	Err error
}

func (e *Error) Error() string { return e.Err.Error() }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// A Set is a view of some options.
type Set struct {
	*reading
	prefix string
}

type reading struct {
	values map[string]string
	known  map[string]bool
	err    error
}

// NewSet returns a Set over values, which it does not change.
func NewSet(values map[string]string) Set {
	return Set{reading: &reading{values: values, known: map[string]bool{}}}
}

// Under returns the view of the options whose keys start with prefix, such as "json.".
func (s Set) Under(prefix string) Set { return Set{s.reading, s.prefix + prefix} }

// Key returns a key as the user writes it.
func (s Set) Key(key string) string { return s.prefix + key }

// Lookup returns an option's value, and whether it is set.
func (s Set) Lookup(key string) (string, bool) {
	s.known[s.Key(key)] = true
	value, ok := s.values[s.Key(key)]
	return value, ok
}

// Has reports whether an option is set.
func (s Set) Has(key string) bool {
	_, ok := s.Lookup(key)
	return ok
}

// Accept allows options that mean nothing here.
func (s Set) Accept(keys ...string) {
	for _, key := range keys {
		s.Lookup(key)
	}
}

// All returns every option in the view, with the view's prefix cut from its key.
func (s Set) All() map[string]string {
	all := map[string]string{}
	for full := range s.values {
		if key, ok := strings.CutPrefix(full, s.prefix); ok {
			all[key], _ = s.Lookup(key)
		}
	}
	return all
}

// String returns an option, or fallback.
func (s Set) String(key, fallback string) string {
	if value, ok := s.Lookup(key); ok {
		return value
	}
	return fallback
}

// Required returns an option that must be set.
func (s Set) Required(key string) string {
	value, _ := s.Lookup(key)
	if value == "" {
		s.Fail(key, "is required")
	}
	return value
}

// Bool returns an option that is true or false, or fallback.
func (s Set) Bool(key string, fallback bool) bool {
	return s.Choice(key, strconv.FormatBool(fallback), "true", "false") == "true"
}

// Int returns a whole number, or fallback.
func (s Set) Int(key string, fallback int64) int64 {
	return parse(s, key, fallback, "a whole number", func(text string) (int64, error) {
		return strconv.ParseInt(text, 10, 64)
	})
}

// Duration returns a length of time as Flink writes one, such as "10 s", or fallback.
func (s Set) Duration(key string, fallback time.Duration) time.Duration {
	return parse(s, key, fallback, "a duration such as '10 s' or '500 ms'", parseDuration)
}

// Size returns a number of bytes as Flink writes one, such as "256 mb", or fallback.
func (s Set) Size(key string, fallback int64) int64 {
	return parse(s, key, fallback, "a size such as '256 mb'", parseSize)
}

// Choice returns the one of choices that an option names, in any letter case, or fallback.
func (s Set) Choice(key, fallback string, choices ...string) string {
	return parse(s, key, fallback, "one of "+strings.Join(choices, ", "), func(text string) (string, error) {
		for _, choice := range choices {
			if strings.EqualFold(text, choice) {
				return choice, nil
			}
		}
		return "", strconv.ErrSyntax
	})
}

func parse[T any](s Set, key string, fallback T, want string, convert func(string) (T, error)) T {
	text, ok := s.Lookup(key)
	if !ok {
		return fallback
	}
	value, err := convert(strings.TrimSpace(text))
	if err != nil {
		s.Fail(key, "must be %s, not '%s'", want, text)
		return fallback
	}
	return value
}

// Fail records a fault in an option. The message continues "option 'key' ".
func (s Set) Fail(key, format string, args ...any) {
	if s.err == nil {
		s.err = &Error{s.Key(key), fmt.Errorf("option '%s' %s", s.Key(key), fmt.Sprintf(format, args...))}
	}
}

// Err returns the first fault that was recorded.
func (s Set) Err() error { return s.err }

// Known returns the keys that have been asked for, sorted.
func (s Set) Known() []string { return slices.Sorted(maps.Keys(s.known)) }

// Check returns the first fault, or an error for an option that nobody asked for. A misspelt key
// comes first, as it is the likely cause of a missing one.
func (s Set) Check() error {
	known := slices.DeleteFunc(s.Known(), func(key string) bool { _, set := s.values[key]; return set })
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if s.known[key] {
			continue
		}
		err := diag.Newf("unknown option '%s'", key)
		if nearest := diag.Nearest(key, known); nearest != "" {
			return &Error{key, err.Hintf("did you mean '%s'?", nearest)}
		}
		if s.err == nil {
			s.err = &Error{key, err}
		}
	}
	return s.err
}
