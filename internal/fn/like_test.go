package fn

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestLikeAgreesWithARegexp(t *testing.T) {
	tokens := [][2]string{{"a", "a"}, {"é", "é"}, {"東", "東"}, {"%", ".*"}, {"%", ".*"}, {"_", "."}, {"!%", "%"}, {"!!", "!"}}
	letters := []string{"a", "a", "é", "東", "%", "!"}
	r := rand.New(rand.NewPCG(1, 1))
	var p likePattern
	for range 2000 {
		var pattern, expression string
		for range r.IntN(6) {
			token := tokens[r.IntN(len(tokens))]
			pattern, expression = pattern+token[0], expression+token[1]
		}
		if err := p.parse([]byte(pattern), []byte("!"), false); err != nil {
			t.Fatal(err)
		}
		reference := regexp.MustCompile("^" + expression + "$")
		for range 30 {
			var s []byte
			for range r.IntN(6) {
				s = append(s, letters[r.IntN(len(letters))]...)
			}
			if p.matches(s) != reference.Match(s) {
				t.Fatalf("%q LIKE %q gave %v", s, pattern, p.matches(s))
			}
		}
	}
}
