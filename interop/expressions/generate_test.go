package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/fn"
)

func TestTheGrammarCoversTheRegistry(t *testing.T) {
	// These depend on the clock or on chance, or have a syntax without their name.
	absent := regexp.MustCompile(`^(CURRENT_|LOCALTIME|NOW$|PROCTIME$|RAND|UUID$|ITEM$|IS (NOT )?JSON )`)
	for _, f := range fn.All() {
		if !f.Masking && !absent.MatchString(f.Name) && !strings.Contains(grammarText, f.Name) {
			t.Errorf("grammar.txt never calls %s", f.Name)
		}
	}
}

func TestASeedDecidesAJob(t *testing.T) {
	texts := func(seed uint64) []string {
		table, expressions := generate(parseGrammar(grammarText), seed, 3)
		all := []string{table.setup, table.rows}
		for _, e := range expressions {
			all = append(all, e.sql)
		}
		return all
	}
	if !slices.Equal(texts(1), texts(1)) || slices.Equal(texts(1), texts(2)) {
		t.Error("a job does not follow from its seed")
	}
}

func TestEveryRuleIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/flink-differences.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rules {
		if !strings.Contains(string(page), "`"+r.name+"`") {
			t.Errorf("docs/flink-differences.md lacks the rule %s", r.name)
		}
	}
}
