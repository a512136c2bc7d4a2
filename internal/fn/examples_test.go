package fn_test

import (
	"os"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

// evaluate returns the type of an expression, and its value as CAST to STRING spells it.
func evaluate(env fn.Env, text string) (types.Type, string, error) {
	statements, err := sql.Parse(&diag.Source{Name: "q.sql", Text: "SELECT " + text})
	if err != nil {
		return types.Type{}, "", err
	}
	planner := plan.Planner{Exprs: expr.Builder{Env: env}}
	node, err := planner.Query(statements[0].(sql.Query))
	if err != nil {
		return types.Type{}, "", err
	}
	out, errs := expr.Compile(nil, node.(*plan.Calc).Exprs).Run(&vec.Batch{Len: 1})
	if len(errs) > 0 {
		return types.Type{}, "", errs[0].Err
	}
	return node.Type().Fields[0].Type, string(value.AppendText(nil, out.Columns[0], 0, value.UTC)), nil
}

func TestEveryFunctionsExamples(t *testing.T) {
	for _, f := range fn.All() {
		if f.Syntax == "" || f.Doc == "" || len(f.Examples) == 0 {
			t.Errorf("%s lacks its syntax, its doc or an example", f.Name)
		}
		for _, example := range f.Examples {
			if _, got, err := evaluate(fn.Env{Strict: true}, example.SQL); err != nil || got != example.Want {
				t.Errorf("%s gave %q, %v; want %q", example.SQL, got, err, example.Want)
			}
		}
	}
}

func TestAnswersRecordedFromFlink(t *testing.T) {
	recorded, err := os.ReadFile("testdata/operators.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		text, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if strings.HasPrefix(text, "#") {
			continue
		}
		typ, got, err := evaluate(fn.Env{}, text)
		if got = typ.String() + "\t" + got; err != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestStrictModeRefusesMadeUpValues(t *testing.T) {
	for text, flink := range map[string]string{
		"2147483647 + 1":                              "-2147483648",
		"-2147483648 - 1":                             "2147483647",
		"65536 * 65536":                               "0",
		"4294967296 * 4294967296":                     "0",
		"-2147483648 / -1":                            "-2147483648",
		"ABS(-2147483648)":                            "-2147483648",
		"ROUND(2147483647, -1)":                       "-2147483646",
		"CAST(300 AS TINYINT)":                        "44",
		"CAST(300.5 AS TINYINT)":                      "44",
		"CAST(0e0 / 0 AS INT)":                        "0",
		"CAST(1e10 AS INT)":                           "2147483647",
		"CAST(1e300 AS FLOAT)":                        "Infinity",
		"CAST(99.95 AS DECIMAL(3, 1))":                "NULL",
		"CAST('1000' AS DECIMAL(3, 0))":               "NULL",
		"CAST(1e37 AS DECIMAL(38, 0)) * 10":           "NULL",
		"CAST('2023-02-30 00:00:00' AS TIMESTAMP(0))": "2023-02-28 00:00:00",
		"CAST(x'ff' AS STRING)":                       "\uFFFD",
		"CAST(ARRAY[1, 300] AS ARRAY<TINYINT>)":       "[1, 44]",
	} {
		if _, got, err := evaluate(fn.Env{}, text); err != nil || got != flink {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, flink)
		}
		if _, got, err := evaluate(fn.Env{Strict: true}, text); err == nil {
			t.Errorf("%s gave %q in strict mode", text, got)
		}
	}
}

func TestStrictModeReadsISOTimestamps(t *testing.T) {
	for text, want := range map[string]string{
		"CAST('2024-03-05T14:07:09.5' AS TIMESTAMP(3))":         "2024-03-05 14:07:09.500",
		"CAST('2024-03-05T14:07:09+02:00' AS TIMESTAMP_LTZ(0))": "2024-03-05 12:07:09",
		"CAST('2024-03-05T14:07' AS DATE)":                      "2024-03-05",
	} {
		if _, got, err := evaluate(fn.Env{Strict: true}, text); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
		if _, got, err := evaluate(fn.Env{}, text); err == nil {
			t.Errorf("%s gave %q, which Flink does not", text, got)
		}
	}
}

func TestErrorsSayWhereAndWhat(t *testing.T) {
	for text, want := range map[string]string{
		"1 + UPER('a')":             "q.sql:1:12: unknown function UPER",
		"SQRT('a')":                 "q.sql:1:8: SQRT does not take (CHAR(1))",
		"'a' = 1":                   "q.sql:1:8: cannot compare CHAR(1) with INT by =",
		"COALESCE(1, TRUE)":         "q.sql:1:8: COALESCE cannot mix INT with BOOLEAN",
		"CAST(1 AS TIMESTAMP)":      "q.sql:1:8: cannot cast INT to TIMESTAMP(6)",
		"ARRAY[1][0]":               "q.sql:1:8: an array has no element 0",
		"2 + CAST('secret' AS INT)": "q.sql:1:12: CAST from CHAR(6) to INT: the text is not a valid value",
		"1 / 0":                     "q.sql:1:8: operator / giving INT: division by zero",
	} {
		if _, _, err := evaluate(fn.Env{Strict: true}, text); err == nil || err.Error() != want {
			t.Errorf("%s gave %v, want %s", text, err, want)
		}
	}
}
