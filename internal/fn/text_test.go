package fn_test

import (
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/value"
	"github.com/frazil-dev/frazil/types"
	"github.com/frazil-dev/frazil/vec"
)

func TestStrictModeOnTextAndTime(t *testing.T) {
	const fails = "an error"
	for text, want := range map[string]struct{ flink, strict string }{
		"TO_TIMESTAMP('private')":                                                  {"NULL", fails},
		"TO_TIMESTAMP('2023-02-30', 'yyyy-MM-dd')":                                 {"2023-02-28 00:00:00.000", fails},
		"TO_TIMESTAMP('2024-03-05 02:07', 'yyyy-MM-dd hh:mm')":                     {"2024-03-05 00:07:00.000", fails},
		"TO_TIMESTAMP('2024-03-05T14:07:09')":                                      {"NULL", "2024-03-05 14:07:09.000"},
		"TO_TIMESTAMP('2024-03-05T14:07:09+02:00')":                                {"NULL", fails},
		"TO_TIMESTAMP_LTZ('14 +02', 'HH X')":                                       {"1970-01-01 14:00:00.000", "1970-01-01 12:00:00.000"},
		"TO_TIMESTAMP_LTZ(1720000000123, 0)":                                       {"NULL", fails},
		"TO_TIMESTAMP('2024-03-05 14:07:09Z', 'yyyy')":                             {"NULL", fails},
		"TO_DATE('2023-02-30')":                                                    {"NULL", fails},
		"TO_DATE('30/02/2023', 'dd/MM/yyyy')":                                      {"2023-03-02", fails},
		"UNIX_TIMESTAMP('private')":                                                {"-9223372036854775808", fails},
		"UNIX_TIMESTAMP('1970-01-01 02:00:00+01:00')":                              {"7200", "3600"},
		"CONVERT_TZ('2024-01-01 00:00:00', 'UTC', 'Mars')":                         {"2024-01-01 00:00:00", fails},
		"CONVERT_TZ('2024-01-01 00:00:00', 'UTC', '+08:00')":                       {"2024-01-01 00:00:00", "2024-01-01 08:00:00"},
		"CEIL(TIMESTAMP '2024-12-01 12:00:00' TO MONTH)":                           {"2024-12-01 00:00:00", "2025-01-01 00:00:00"},
		"CEIL(DATE '2024-10-01' TO QUARTER)":                                       {"2025-01-01", "2024-10-01"},
		"TIMESTAMPDIFF(SECOND, DATE '1900-01-01', DATE '2000-01-01')":              {"-1139293696", fails},
		"TIMESTAMPDIFF(MONTH, TIMESTAMP '2024-01-01 10:00:00', DATE '2024-01-01')": {"-1", "0"},
		"TIMESTAMPADD(YEAR, 9000000000000, DATE '2024-01-01')":                     {fails, fails},
		"ASCII('é')":                                         {"-61", "233"},
		"LPAD('😀', 1, 'x')":                                  {"?", fails},
		"OVERLAY('abc' PLACING 'X' FROM 2 FOR 0)":            {"aX", "aXbc"},
		"DECODE(ENCODE('é', 'US-ASCII'), 'UTF-8')":           {"?", fails},
		"FROM_BASE64('/w==')":                                {"\uFFFD", fails},
		"UNHEX('private')":                                   {"NULL", fails},
		"URL_DECODE('private%')":                             {"NULL", fails},
		"PARSE_URL('private', 'HOST')":                       {"NULL", fails},
		"PARSE_URL('s3://bucket/key', 'HOST')":               {"NULL", "bucket"},
		"PARSE_URL('http://example.com', 'QUERY')":           {"NULL", "NULL"},
		"PRINTF('%d', 'private')":                            {"NULL", fails},
		"PRINTF('%.1f', 0.25)":                               {"NULL", "0.3"},
		"REGEXP('private', '(')":                             {"FALSE", fails},
		"REGEXP_REPLACE('private', '(', '')":                 {"NULL", fails},
		"REGEXP_EXTRACT('private', '(p)', 2)":                {"NULL", fails},
		`REGEXP_COUNT('private', '\p{InGreek}')`:             {fails, fails},
		"REPEAT('private', 9223372036854775807)":             {fails, fails},
		"RPAD('private', 2147483647, 'x')":                   {fails, fails},
		"REPLACE(REPEAT('a', 5000), 'a', REPEAT('b', 5000))": {fails, fails},
	} {
		for strict, want := range map[bool]string{false: want.flink, true: want.strict} {
			_, got, err := evaluate(fn.Env{Strict: strict}, text)
			if err != nil {
				if got = fails; strings.Contains(err.Error(), "private") {
					t.Errorf("the error of %s quotes the value: %v", text, err)
				}
			}
			if got != want {
				t.Errorf("%s gave %q, %v with strict = %v; want %q", text, got, err, strict, want)
			}
		}
	}
}

func TestInstantsWhenClocksChange(t *testing.T) {
	zone, err := value.Zone("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for text, wantInUTC := range map[string]string{
		"FLOOR(TO_TIMESTAMP_LTZ('2024-03-10 12:00:00') TO DAY)":  "2024-03-10 05:00:00.000",
		"CEIL(TO_TIMESTAMP_LTZ('2024-11-03 05:00:00') TO DAY)":   "2024-11-04 05:00:00.000",
		"FLOOR(TO_TIMESTAMP_LTZ('2024-11-03 06:30:00') TO HOUR)": "2024-11-03 06:00:00.000",
		"CEIL(TO_TIMESTAMP_LTZ('2024-11-03 05:30:00') TO HOUR)":  "2024-11-03 06:00:00.000",
		"EXTRACT(EPOCH FROM TO_TIMESTAMP_LTZ(60, 0))":            "60",
	} {
		if _, got, err := evaluate(fn.Env{Strict: true, Zone: zone}, text); err != nil || got != wantInUTC {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, wantInUTC)
		}
	}
}

func TestMaskingKeys(t *testing.T) {
	t.Setenv("TEST_KEY", "first-key")
	masked := func(key string) *expr.Expr {
		e, err := expr.Builder{}.Call(diag.Span{}, "MASK_HMAC", expr.Column(diag.Span{}, 0, types.Of(types.VarChar)), expr.String(diag.Span{}, key))
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	if shown := masked("first-key").String() + masked("${TEST_KEY}").String(); strings.Contains(shown, "first-key") {
		t.Errorf("a plan shows the key: %s", shown)
	}
	if expr.Equal(masked("first-key"), masked("other-key")) {
		t.Error("calls with different keys count as one")
	}
	if _, got, err := evaluate(fn.Env{}, "MASK_HMAC(7, '${TEST_KEY}') = MASK_HMAC('7', 'first-key')"); got != "TRUE" {
		t.Errorf("the environment's key gave %s, %v", got, err)
	}
	for _, key := range []string{"''", "NULL", "UUID()", "'${TEST_UNSET_KEY}'", "'x${TEST_KEY}'"} {
		if _, got, err := evaluate(fn.Env{}, "MASK_HMAC('a', "+key+")"); err == nil {
			t.Errorf("the key %s gave %s", key, got)
		}
	}
}

// A textCall applies a function to a column of texts, and to constants.
type textCall struct {
	name, column string
	rest         []any
}

var textCalls = []textCall{
	{"TO_TIMESTAMP", "2024-03-05 14:07:09", nil},
	{"TO_TIMESTAMP_LTZ", "05/Mar/2024 14:07", []any{"dd/MMM/yyyy HH:mm", "Europe/Oslo"}},
	{"UNIX_TIMESTAMP", "2024-03-05 14:07:09", nil},
	{"DATE_FORMAT", "2024-03-05 14:07:09", []any{"yyyyMMdd"}},
	{"CONVERT_TZ", "2024-03-05 14:07:09", []any{"UTC", "Asia/Tokyo"}},
	{"SUBSTRING", "a naïve piece of text", []any{3, 9}},
	{"LPAD", "naïve", []any{12, "-"}},
	{"REPLACE", "a plain piece of text", []any{"e", "ee"}},
	{"TRANSLATE", "a naïve piece of text", []any{"ïe", "iE"}},
	{"BTRIM", "  a plain piece of text ", nil},
	{"SPLIT", "a,b,c,d", []any{","}},
	{"SPLIT_INDEX", "a,b,c,d", []any{44, 2}},
	{"STR_TO_MAP", "a=1,b=2,a=3", nil},
	{"PARSE_URL", "https://example.com/a/b?x=1&y=2", []any{"QUERY", "y"}},
	{"URL_DECODE", "a+b%26%C3%A9", nil},
	{"ENCODE", "naïve 😀", []any{"UTF-16"}},
	{"FROM_BASE64", "aGVsbG8gd29ybGQ=", nil},
	{"PRINTF", "%8S %,d", []any{"ice", 12000}},
	{"SHA2", "a plain piece of text", []any{256}},
	{"MASK_HMAC", "billing@example.com", []any{"key"}},
	{"MASK_EMAIL", "billing@example.com", nil},
	{"MASK_KEEP_LAST", "4111222233334444", []any{4}},
}

const textRows = 1024

// runner returns what evaluates the call over one batch.
func (c textCall) runner(t testing.TB) func() {
	column := vec.New(types.Of(types.VarChar))
	for range textRows {
		column.AppendString(c.column)
	}
	args := []*expr.Expr{expr.Column(diag.Span{}, 0, column.Type)}
	for _, arg := range c.rest {
		if n, ok := arg.(int); ok {
			args = append(args, expr.Fixed(diag.Span{}, types.Of(types.Int), int32(n)))
		} else {
			args = append(args, expr.String(diag.Span{}, arg.(string)))
		}
	}
	e, err := expr.Builder{Env: fn.Env{Strict: true}}.Call(diag.Span{}, c.name, args...)
	if err != nil {
		t.Fatal(err)
	}
	program, batch := expr.Compile(nil, []*expr.Expr{e}), &vec.Batch{Len: textRows, Columns: []*vec.Vector{column}}
	return func() {
		if _, errs := program.Run(batch); len(errs) > 0 {
			t.Fatal(errs[0].Err)
		}
	}
}

func TestTextFunctionsDoNotAllocate(t *testing.T) {
	for _, c := range textCalls {
		if n := testing.AllocsPerRun(3, c.runner(t)); n > 0 {
			t.Errorf("%s allocates %v times for a batch", c.name, n)
		}
	}
}

func BenchmarkTextFunctions(b *testing.B) {
	for _, c := range append(textCalls,
		textCall{"REGEXP_EXTRACT", "order-1234-eu", []any{`-(\d+)-`, 1}},
		textCall{"REGEXP_REPLACE", "4111222233334444", []any{`\d(?=\d{4})`, "*"}},
	) {
		b.Run(c.name, func(b *testing.B) {
			run := c.runner(b)
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*textRows), "ns/row")
		})
	}
}
