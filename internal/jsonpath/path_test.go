package jsonpath

import (
	stdjson "encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/format/json"
)

const document = `{"s":[{"k":"a","n":1,"t":["x"]},{"k":"b","n":2.5,"o":{"k":"c"}},{"z":null},7],"max":2,"it's é":true}`

// The conformance cases hold what Flink can run. These are the paths that it fails on or gets wrong.
var results = map[string]string{
	`$.s[?(@.o)].k`:                `["b"]`,
	`$.s[?(!@.k)]`:                 `[{"z":null},7]`,
	`lax $.s[?(@.z)]`:              `[{"z":null}]`,
	`$.s[?(@ == 7)]`:               `[7]`,
	`$.s[?(@.k in ['a', "z"])].n`:  `[1]`,
	`$.s[?(@.n nin [1, 3])].k`:     `["b"]`,
	`$.s[?('x' in @.t)].k`:         `["a"]`,
	`$.s[?(@.o == $.s[1].o)].k`:    `["b"]`,
	`$.s[?(@.n<$.max&&@.k!='')].k`: `["a"]`,
	`$..[*].k`:                     `["a","b","c"]`,
	`$..[1].o`:                     `[{"k":"c"}]`,
	`$..[?(@.k)].k`:                `["a","b","c"]`,
	`$['it\'s \u00e9']`:            `true`,
	` $.max `:                      `2`,
}

func TestResults(t *testing.T) {
	var f Finder
	for text, want := range results {
		path, err := Parse(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		v, err := f.Find([]byte(document), path)
		if got := string(json.AppendSorted(nil, &v)); err != nil || got != want {
			t.Errorf("%s gave %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"$.s.sum()":                     "the function sum() is not supported",
		"$.s[0:4:2]":                    "the step of a slice is not supported",
		"$.s[?(@.k =~ /a/)]":            "the filter operator =~ is not supported",
		"$.s[?(@.t contains 'x')]":      "the filter operator contains is not supported",
		"$..s.length()":                 "length() before another step or after $.. is not supported",
		strings.Repeat("$.a", 4000):     "a length above 10000 bytes is not supported",
		"$.a b":                         "at byte 4: expected a dot or a bracket",
		"$.s[":                          "expected an index",
		"$.s[1,]":                       "expected an index",
		"$['a":                          "expected a closing quote",
		"$...a":                         "expected a name",
		"$.s[?(@.n > )]":                "expected a value",
		"$.s[?(@.n = 1)]":               "expected a comparison",
		"$[?" + strings.Repeat("(", 99): "expected a value",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gave %v, want %s", text, err, want)
		}
	}
}

func TestAPathThatMultipliesIsStopped(t *testing.T) {
	path, err := Parse("$" + strings.Repeat("[0,0]", 60) + ".a")
	if err != nil {
		t.Fatal(err)
	}
	nested := strings.Repeat("[", 61) + strings.Repeat("]", 61)
	if _, err := new(Finder).Find([]byte(nested), path); !errors.Is(err, ErrTooCostly) {
		t.Errorf("got %v", err)
	}
}

func FuzzPath(f *testing.F) {
	for text := range results {
		f.Add(text)
	}
	f.Add("strict $.s[0].t[0]")
	f.Add("$.s[-2:].*['k','n'].length()")
	var finder Finder
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Parse(text)
		if err != nil {
			return
		}
		find := func() string {
			v, err := finder.Find([]byte(document), path)
			if err != nil {
				return "0"
			}
			return string(json.AppendSorted(nil, &v))
		}
		scanned := find()
		path.isDirect = false
		if walked := find(); walked != scanned || walked != "" && !stdjson.Valid([]byte(walked)) {
			t.Fatalf("the scan gave %s and the tree %s", scanned, walked)
		}
	})
}
