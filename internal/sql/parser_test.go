package sql

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/types"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func source(text string) *diag.Source { return &diag.Source{Name: "q.sql", Text: text} }

// TestTrees reads cases from testdata. Each is a line of SQL, then its tree or error, indented.
func TestTrees(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		want, inputs := readCases(t, file)
		var got strings.Builder
		for _, input := range inputs {
			fmt.Fprintf(&got, "%s\n    %s\n", input, outcome(input))
			if result := input + "\n    " + outcome(input) + "\n"; !*update && !strings.Contains(want, result) {
				t.Errorf("%s: got\n%s", file, result)
			}
		}
		if *update {
			if err := os.WriteFile(file, []byte(got.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func readCases(t testing.TB, file string) (text string, inputs []string) {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if !strings.HasPrefix(line, " ") {
			inputs = append(inputs, strings.TrimSuffix(line, "\n"))
		}
	}
	return string(data), inputs
}

func outcome(text string) string {
	statements, err := Parse(source(text))
	if e := (*diag.Error)(nil); errors.As(err, &e) {
		return strings.TrimSuffix(e.Error()+" | "+e.Hint, " | ")
	}
	return dump(reflect.ValueOf(statements))
}

// dump prints a tree without its positions and zero fields.
func dump(v reflect.Value) string {
	switch n := v.Interface().(type) {
	case Ident:
		return n.Name
	case Name:
		return strings.Join(n.Strings(), "·")
	case types.Type:
		return n.String()
	case Literal:
		return fmt.Sprintf("%s%q", []string{"null", "bool", "num", "", "bin", "date", "time", "ts", "ltz"}[n.Kind], n.Value)
	case SelectItem:
		if n.Alias == nil {
			return dump(reflect.ValueOf(n.Expr))
		}
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, dump(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Struct:
		name := v.Type().Name()
		for i := range v.NumField() {
			switch f, field := v.Field(i), v.Type().Field(i); {
			case f.IsZero(), field.Name == "At", field.Type == reflect.TypeFor[diag.Span]():
			case name == "Call" && (field.Name == "Name" || field.Name == "Args"):
				parts = append(parts, dump(f))
			default:
				parts = append(parts, field.Name+":"+dump(f))
			}
		}
		return strings.TrimPrefix(name, "Call") + "(" + strings.Join(parts, " ") + ")"
	default:
		return fmt.Sprint(v)
	}
}

func TestScriptsAsPeopleSaveThem(t *testing.T) {
	want := outcome("SET 'a' = 'b';\nSELECT 'x\ny' FROM t;")
	for _, text := range []string{
		"\ufeffSET 'a' = 'b';\r\n\r\nSELECT 'x\r\ny' FROM t",
		"set a=b;; /* ; */ select\u00a0'x\ny' -- why\n from t; -- done",
		"SET 'a' = 'b';\n\ufeffSELECT 'x'\n  '\ny' // why\rFROM `t`",
	} {
		if got := outcome(text); got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
	for text, cause := range map[string]string{
		"\xff\xfeS\x00E\x00": "UTF-16", "S\x00E\x00": "UTF-16", "\x00S\x00E": "UTF-16", "SELECT 'caf\xe9'": "1:12: byte 0xE9 is not UTF-8",
	} {
		if got := outcome(text); !strings.Contains(got, cause) {
			t.Errorf("%q: got %s, want %s", text, got, cause)
		}
	}
}

func TestLimits(t *testing.T) {
	const n = 100_000
	repeat := strings.Repeat
	for _, text := range []string{"SELECT a" + repeat(" AND a", n), "SELECT 1" + repeat(" UNION ALL SELECT 1", n), "VALUES 1" + repeat(", (1)", n)} {
		if _, err := Parse(source(text)); err != nil {
			t.Errorf("%.30s: %v", text, err)
		}
	}
	for _, text := range []string{
		"SELECT " + repeat("(", n), "SELECT a" + repeat("+a", n), "SELECT " + repeat("NOT ", n), "SELECT " + repeat("- ", n),
		"SELECT a" + repeat("[1]", n), "SELECT a" + repeat(" IS NULL", n), repeat("(", n), "SELECT * FROM " + repeat("(", n),
		"CREATE TABLE t (" + repeat("a INT, ", n), "SELECT " + repeat("INTERVAL (", n),
		"SELECT * FROM t" + repeat(", t", n), "SELECT CAST(a AS " + repeat("ARRAY<", n), "SELECT CAST(a AS INT" + repeat(" ARRAY", n),
		"SELECT 1" + repeat(" UNION SELECT 1 EXCEPT SELECT 1", n), "SELECT 1 GROUP BY " + repeat("CUBE(", n), repeat("WITH a AS (VALUES 1) ", n),
		"SELECT " + repeat("(", 100) + "a" + repeat(repeat("+a", 100)+")", 100), repeat(" ", MaxScriptBytes+1),
	} {
		if _, err := Parse(source(text)); err == nil || !strings.Contains(err.Error(), "than the limit") {
			t.Errorf("%.30s: got %v, want a limit", text, err)
		}
	}
}

func TestComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": false, "SELECT 1": false, "SELECT 1;": true, "SELECT 1; -- c": true, "SELECT ';": false, "SELECT 1 -- ;": false,
		"SELECT 1; /* c": false, "SELECT 1; SELECT": false, `SELECT "a";`: true, "SET;": true, "SET dir = s3://b/k;": true,
		"SET 'a' = 'b": false, "BEGIN STATEMENT SET;": false, "BEGIN STATEMENT SET; INSERT INTO t VALUES 1; END;": true,
		"EXECUTE STATEMENT SET BEGIN INSERT INTO t SELECT CASE WHEN a THEN 1 END;": false,
	} {
		if Complete(text) != want {
			t.Errorf("Complete(%q) = %v", text, !want)
		}
	}
}

func TestLoneParts(t *testing.T) {
	const spelling = "ROW<`a b` ARRAY<INT NOT NULL>, `m` MAP<STRING, TIMESTAMP_LTZ(3)>> NOT NULL"
	if got, err := ParseType(source(spelling)); err != nil || got.String() != spelling {
		t.Errorf("ParseType: %v, %v", got, err)
	}
	if got, err := ParseExpr(source(" (a + 1) * 2 -- c")); err != nil || got.Text() != "(a + 1) * 2" {
		t.Errorf("ParseExpr: %v, %v", got, err)
	}
	if got, err := ParseName(source("db.`t.1`")); err != nil || got.Parts[1].Name != "t.1" {
		t.Errorf("ParseName: %v, %v", got, err)
	}
	if _, err := ParseName(source("a b")); err == nil {
		t.Error("ParseName took two names")
	}
}

// FuzzParse checks that errors have a place, and that a statement's own text parses to the same tree.
func FuzzParse(f *testing.F) {
	files, _ := filepath.Glob("testdata/*.txt")
	for _, file := range files {
		_, inputs := readCases(f, file)
		for _, input := range inputs {
			f.Add(input)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		Complete(text)
		statements, err := Parse(source(text))
		if e := (*diag.Error)(nil); err != nil && (!errors.As(err, &e) || len(e.Span.Text()) > len(text)) {
			t.Fatalf("error without a place: %v", err)
		}
		for _, s := range statements {
			if got, want := outcome(s.Text()), dump(reflect.ValueOf([]Statement{s})); got != want {
				t.Fatalf("%q:\ngot  %s\nwant %s", s.Text(), got, want)
			}
		}
	})
}
