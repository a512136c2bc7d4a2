package option

import (
	"maps"
	"slices"
)

// Unasked returns the sorted keys, as the user writes them, that nobody has asked for yet.
func (s Set) Unasked() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.values)), func(key string) bool { return s.known[key] })
}
