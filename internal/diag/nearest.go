package diag

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the quadratic cost of comparing names.
const longestName = 256

// Nearest returns the candidate that name is most likely a misspelling of, or "".
func Nearest(name string, candidates []string) string {
	if len(name) > longestName {
		return ""
	}
	best, bestDistance := "", min(len(name)-1, max(2, len(name)/3))+1
	for _, candidate := range candidates {
		if distance := Distance(name, candidate); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// Distance counts the edits that turn one name into another, letter case aside.
func Distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}
