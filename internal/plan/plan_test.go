package plan

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// A testSession is a catalog in memory that carries out statements as far as planning them.
type testSession struct {
	Planner
	objects map[Path]Object
	plans   []Node // of the last statement, before Optimize
}

func newSession() *testSession {
	s := &testSession{objects: map[Path]Object{}}
	s.Planner = Planner{Catalog: s, CurrentCatalog: "c", CurrentDatabase: "d"}
	return s
}

func (s *testSession) Lookup(p Path) (Object, error) { return s.objects[p], nil }

func (s *testSession) Names(_, _ string) []string {
	names := map[string]bool{}
	for p := range s.objects {
		names[p.Name] = true
	}
	return sortedKeys(names)
}

func (s *testSession) Metadata(*Table) ([]types.Field, error) {
	return []types.Field{
		{Name: "offset", Type: types.Of(types.BigInt).Required()},
		{Name: "timestamp", Type: types.Sized(types.TimestampLTZ, 3).Required()},
	}, nil
}

// run returns what the last statement of a script defines or plans.
func (s *testSession) run(script string) (object Object, err error) {
	statements, err := sql.Parse(&diag.Source{Name: "q.sql", Text: script})
	for _, statement := range statements {
		s.plans = nil
		if object, err = s.execute(statement); err != nil {
			break
		}
	}
	return object, err
}

func (s *testSession) execute(statement sql.Statement) (Object, error) {
	switch statement := statement.(type) {
	case sql.Query:
		n, err := s.Query(statement)
		s.plans = append(s.plans, n)
		return nil, err
	case *sql.Insert:
		n, err := s.Insert(statement)
		s.plans = append(s.plans, n)
		return nil, err
	case *sql.StatementSet:
		for _, insert := range statement.Inserts {
			if _, err := s.execute(insert); err != nil {
				return nil, err
			}
		}
	case *sql.CreateTable:
		t, insert, err := s.CreateTable(statement)
		if insert != nil {
			s.plans = append(s.plans, insert)
		}
		return s.store(statement.Name, t, err)
	case *sql.CreateView:
		v, err := s.CreateView(statement)
		return s.store(statement.Name, v, err)
	case *sql.AlterTable:
		t, err := s.Table(statement.Name)
		if err == nil {
			t, err = s.AlterTable(t, statement)
		}
		return s.store(statement.Name, t, err)
	case *sql.Use:
		s.CurrentDatabase = statement.Name.String()
	}
	return nil, nil
}

func (s *testSession) store(name sql.Name, object Object, err error) (Object, error) {
	if err == nil {
		s.objects[s.Path(name)] = object
	}
	return object, err
}

func (s *testSession) mustRun(t testing.TB, script string) {
	t.Helper()
	if _, err := s.run(script); err != nil {
		t.Fatalf("%.200s: %v", script, err)
	}
}

func (s *testSession) outcome(script string) (text string) {
	object, err := s.run(script)
	if e, ok := errors.AsType[*diag.Error](err); ok {
		return strings.TrimSuffix(e.Error()+"\nhint: "+e.Hint, "\nhint: ")
	}
	if object != nil {
		text = object.DDL() + "\n"
	}
	plans := Optimize(s.plans...)
	if len(plans) == 1 {
		text += strings.ReplaceAll(plans[0].Type().String(), "`", "") + "\n"
	}
	return strings.TrimSpace(text + strings.ReplaceAll(Explain(plans...), "\n\n", "\n"))
}

// TestScripts reads cases from testdata, with blank lines between them. A case is SQL,
// then a line of dashes, then what its last statement gives. One file shares a catalog.
func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		s, cases := newSession(), readCases(t, file)
		for i, c := range cases {
			script, want, _ := strings.Cut(c, "\n----\n")
			got := s.outcome(script)
			if cases[i] = script + "\n----\n" + got; got != want && !*update {
				t.Errorf("%s:\n%s\ngot:\n%s\nwant:\n%s", file, script, got, want)
			}
		}
		if *update {
			if err := os.WriteFile(file, []byte(strings.Join(cases, "\n\n")+"\n"), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func readCases(t testing.TB, file string) []string {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(data)), "\n\n")
}

func TestDDLReadsBack(t *testing.T) {
	s := newSession()
	for _, c := range readCases(t, "testdata/ddl.txt") {
		script, _, _ := strings.Cut(c, "\n----\n")
		if object, err := s.run(script); err == nil && object != nil {
			if again, err := s.run(object.DDL()); err != nil || again.DDL() != object.DDL() {
				t.Errorf("%s\ndoes not read back: %v", object.DDL(), err)
			}
		}
	}
}

func TestFilters(t *testing.T) {
	filters := func(script string) string {
		s := newSession()
		s.mustRun(t, "CREATE TABLE t (a INT, b INT, xs ARRAY<INT>); CREATE TABLE u LIKE t;"+script)
		return Filters(s.plans[0])
	}
	// Scripts in one group filter alike, and no two groups do.
	seen := map[string]string{}
	for _, group := range [][]string{
		{"SELECT a FROM t", "SELECT b FROM t WHERE TRUE UNION ALL SELECT 1"},
		{
			"SELECT a FROM t WHERE a > 1 AND b + 1 < 5",
			"select *, 1 from t x where (x.b+1 < 5) and a>1 -- c",
			"CREATE VIEW v AS SELECT b + 1 AS a, a AS b FROM t WHERE a > 1; SELECT 1 FROM v WHERE a < 5",
			"ALTER TABLE t ADD (z STRING FIRST, next_b AS b + 1); SELECT z FROM t WHERE a > 1 AND next_b < 5",
		},
		{"SELECT a FROM t WHERE a > 2 AND b + 1 < 5"},
		{"SELECT a FROM t WHERE b > 1 AND a + 1 < 5"},
		{"SELECT a FROM t WHERE a > 1 UNION ALL SELECT a FROM u", "SELECT b FROM u UNION ALL SELECT b FROM t WHERE a > 1"},
		{"SELECT a FROM t UNION ALL SELECT a FROM u WHERE a > 1"},
		{"SELECT a FROM t, UNNEST(xs) AS n (x) WHERE x > 1", "SELECT y FROM t JOIN UNNEST(t.xs) AS m (y) ON y > 1"},
	} {
		want := filters(group[0])
		if other, ok := seen[want]; ok || (want == "") != (len(seen) == 0) {
			t.Errorf("%s and %s both give %q", group[0], other, want)
		}
		seen[want] = group[0]
		for _, script := range group[1:] {
			if got := filters(script); got != want {
				t.Errorf("%s: got %q, want %q", script, got, want)
			}
		}
	}
}

func TestLargePlans(t *testing.T) {
	// stack returns common tables of which each is step applied to the one before.
	stack := func(levels int, step string) string {
		var b strings.Builder
		b.WriteString("WITH v0 AS (SELECT a FROM t)")
		for i := range levels {
			fmt.Fprintf(&b, ", v%d AS (%s)", i+1, strings.ReplaceAll(step, "$", fmt.Sprint("v", i)))
		}
		return fmt.Sprintf("%s SELECT * FROM v%d WHERE a IS NOT NULL", b.String(), levels)
	}
	for script, limit := range map[string]string{
		stack(200, "SELECT a + a AS a FROM $ WHERE a <> a * 2"):             "",
		"SELECT a FROM t WHERE a > 0" + strings.Repeat(" AND a > 0", 20000): "",
		"SELECT a FROM t" + strings.Repeat(" UNION ALL VALUES 1", 5000):     "",
		"VALUES 1" + strings.Repeat(" UNION ALL VALUES 1", 100_000):         "operators",
		stack(100, "SELECT a FROM $ UNION ALL SELECT a FROM $"):             "operators",
		stack(100, "SELECT ROW(a, a) AS a FROM $"):                          "parts",
		stack(2000, "SELECT a FROM $"):                                      "levels",
	} {
		s := newSession()
		s.mustRun(t, "CREATE TABLE t (a INT)")
		_, err := s.run(script)
		if err == nil && limit == "" {
			if text := Explain(Optimize(s.plans...)...) + Filters(s.plans[0]); len(text) > 4<<20 {
				t.Errorf("%.80s: the plan takes %d bytes", script, len(text))
			}
		} else if err == nil || limit == "" || !strings.HasSuffix(err.Error(), limit) {
			t.Errorf("%.80s: got %v, want the limit %q", script, err, limit)
		}
	}
}

// FuzzPlan checks that whatever parses is either planned or refused with an error.
func FuzzPlan(f *testing.F) {
	cases := readCases(f, "testdata/queries.txt")
	tables, _, _ := strings.Cut(cases[0], "\n----\n")
	for _, file := range []string{"queries", "errors", "ddl"} {
		for _, c := range readCases(f, "testdata/"+file+".txt") {
			script, _, _ := strings.Cut(c, "\n----\n")
			f.Add(script)
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		s := newSession()
		s.mustRun(t, tables)
		if _, err := s.run(script); err != nil {
			diag.Render(err)
			return
		}
		for i, n := range Optimize(s.plans...) {
			if Filters(s.plans[i]); !n.Type().Equal(s.plans[i].Type()) {
				t.Fatalf("the type changed:\n%s", Explain(s.plans[i], n))
			}
		}
	})
}
