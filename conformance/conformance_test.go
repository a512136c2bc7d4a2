package conformance

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/frazil-dev/frazil/internal/diag"
)

var update = flag.Bool("update", false, "take the cases that pass off unsupported.txt, and rename the features of the rest")

// complete lists the areas in which no case may be refused as unsupported.
var complete = []string{"ddl", "error", "expr", "format"}

// A recording is one case: a script, its inputs in dir, and what Flink made of them.
type recording struct {
	name, dir string
	sections  map[string]string
}

func load(t *testing.T, name string) recording {
	archive, err := txtar.ParseFile(name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	r := recording{name, t.TempDir(), map[string]string{}}
	for _, file := range archive.Files {
		switch file.Name {
		case "script.sql", "types", "want.jsonl", "want.ordered.jsonl", "error":
			r.sections[file.Name] = string(file.Data)
		default:
			path := filepath.Join(r.dir, file.Name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, file.Data, 0o644)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return r
}

// list reads a file whose lines give the name of a case, white space, and a text.
func list(t *testing.T, path string, cases []string) map[string]string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	entries := map[string]string{}
	for _, line := range Lines(string(data)) {
		if name, text, _ := strings.Cut(line, " "); name != "#" {
			if entries[name] = strings.TrimSpace(text); entries[name] == "" || !slices.Contains(cases, name) {
				t.Errorf("%s: %q is not a case and a text", path, line)
			}
		}
	}
	return entries
}

// mentions returns an error unless err has each of the phrases, which " & " separates.
func (r recording) mentions(err error, phrases string) error {
	if err == nil {
		return fmt.Errorf("it succeeded; want an error with %q", phrases)
	}
	message := strings.ReplaceAll(err.Error(), r.dir, "")
	for phrase := range strings.SplitSeq(phrases, " & ") {
		if phrase == "" || !strings.Contains(message, phrase) {
			return fmt.Errorf("the error %q does not name the cause %q", message, phrase)
		}
	}
	return nil
}

// difference returns how a run departs from the recording, or nil.
func (r recording) difference(got Result, err error, cause string) error {
	if _, fails := r.sections["error"]; fails {
		return r.mentions(err, cause)
	}
	if err != nil {
		return err
	}
	if err := firstDifference("column", got.Columns(), Lines(r.sections["types"])); err != nil {
		return err
	}
	want, ordered := r.sections["want.ordered.jsonl"]
	sides := [][]string{got.Rows, Lines(want + r.sections["want.jsonl"])}
	for _, rows := range sides {
		for i := range rows {
			if rows[i], err = Canonical(rows[i], got.Type); err != nil {
				return err
			}
		}
		if !ordered {
			slices.Sort(rows)
		}
	}
	return firstDifference("row", sides[0], sides[1])
}

func firstDifference(what string, got, want []string) error {
	if slices.Equal(got, want) {
		return nil
	}
	only := func(these, others []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(these), func(s string) bool { return slices.Contains(others, s) }), "\n  ")
	}
	return fmt.Errorf("%d %ss differ from Flink's %d, or their order does\nonly here:\n  %s\nonly in Flink:\n  %s",
		len(got), what, len(want), only(got, want), only(want, got))
}

// refusal returns an error unless err refuses the named feature, at a place in the script.
func (r recording) refusal(err error, feature string) error {
	if area, _, _ := strings.Cut(r.name, "/"); slices.Contains(complete, area) {
		return fmt.Errorf("every case in %s must pass", area)
	}
	var placed *diag.Error
	if err != nil && (!errors.As(err, &placed) || placed.Span.Source == nil) {
		return fmt.Errorf("the refusal has no position: %w", err)
	}
	return r.mentions(err, feature+" & not supported")
}

// departure returns an error unless a run in strict mode departs from the recording as its reason says.
func (r recording) departure(got Result, err error, cause, reason string) error {
	kind, detail, _ := strings.Cut(reason, ": ")
	switch {
	case r.difference(got, err, cause) == nil:
		return errors.New("it gives Flink's result: take it off strict.txt")
	case kind == "made up":
		_, phrases, _ := strings.Cut(detail, " => ")
		return r.mentions(err, phrases)
	case kind == "unambiguous" || kind == "corrected":
		return err
	default:
		return fmt.Errorf("strict.txt gives no known reason: %q", reason)
	}
}

var refused = regexp.MustCompile(`^script.sql:\d+:\d+: (.*?) (is|are) not supported`)

// shrinkUnsupported rewrites unsupported.txt. It never adds a case.
func shrinkUnsupported(t *testing.T, cases []string) {
	listed := list(t, "unsupported.txt", cases)
	text := "# Cases that are refused, each with the feature that the refusal names. See README.md.\n"
	for _, name := range cases {
		if listed[name] == "" {
			continue
		}
		r := load(t, name)
		_, err := Run(t.Context(), r.sections["script.sql"], r.dir, false)
		if feature := refused.FindStringSubmatch(fmt.Sprint(err)); feature != nil {
			text += fmt.Sprintf("%-42s %s\n", name, feature[1])
		}
	}
	if err := os.WriteFile("unsupported.txt", []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestRecordedCases(t *testing.T) {
	cases, err := filepath.Glob("*/*.txtar")
	if err != nil || len(cases) == 0 {
		t.Fatal("no cases:", err)
	}
	for i := range cases {
		cases[i] = filepath.ToSlash(strings.TrimSuffix(cases[i], ".txtar"))
	}
	if *update {
		shrinkUnsupported(t, cases)
	}
	causes, departures := list(t, "causes.txt", cases), list(t, "strict.txt", cases)
	unsupported := list(t, "unsupported.txt", cases)

	for _, name := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := load(t, name)
			if _, fails := r.sections["error"]; fails && causes[name] == "" {
				t.Fatal("causes.txt has no phrase for this error case")
			}
			for _, strict := range []bool{false, true} {
				got, err := Run(t.Context(), r.sections["script.sql"], r.dir, strict)
				switch {
				case unsupported[name] != "" && r.difference(got, err, causes[name]) == nil:
					err = errors.New("it passes: take it off unsupported.txt")
				case unsupported[name] != "":
					err = r.refusal(err, unsupported[name])
				case strict && departures[name] != "":
					err = r.departure(got, err, causes[name], departures[name])
				default:
					err = r.difference(got, err, causes[name])
				}
				if err != nil {
					t.Fatalf("with frazil.strict = %t: %v", strict, err)
				}
			}
		})
	}
}
