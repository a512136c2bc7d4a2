package session_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The first and last are outside the range of nanoseconds in an int64.
const ancient, recent, remote = "0001-01-01 00:00:00.000000001", "2024-02-29 12:30:45.123456789", "9999-12-31 23:59:59.999999999"

// moments declares t, which has each of those as a TIMESTAMP(9) and as a TIMESTAMP_LTZ(9).
func (w *world) moments() string {
	path := filepath.Join(w.TempDir(), "t.csv")
	w.check(os.WriteFile(path, fmt.Appendf(nil, "3,%[3]s,%[3]sZ\n1,%[1]s,%[1]sZ\n2,%[2]s,%[2]sZ\n", ancient, recent, remote), 0o600))
	return fmt.Sprintf(`SET 'execution.runtime-mode' = 'batch';
		CREATE TABLE t (id INT, ts TIMESTAMP(9), lt TIMESTAMP_LTZ(9)) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '%s');`, path)
}

// wantColumn checks the one column, x, of a query.
func (w *world) wantColumn(script string, want ...string) {
	w.Helper()
	got := w.query(script)
	for i, line := range got {
		got[i] = strings.Trim(strings.TrimPrefix(line, `{"x":`), `"}`)
	}
	w.wantLines(got, want...)
}

func TestLongTimestampsInExpressions(t *testing.T) {
	same := []string{ancient, recent, remote}
	for expression, want := range map[string][]string{
		"CAST(ts AS STRING)":                             same,
		"CAST(CAST(lt AS STRING) AS TIMESTAMP(9))":       same,
		"CAST(lt AS TIMESTAMP(9))":                       same,
		"CAST(ts AS TIMESTAMP_LTZ(9))":                   {ancient + "Z", recent + "Z", remote + "Z"},
		"CAST(ts AS TIMESTAMP(7))":                       {"0001-01-01 00:00:00", recent[:27], remote[:27]},
		"CAST(CAST(ts AS TIMESTAMP(3)) AS TIMESTAMP(9))": {"0001-01-01 00:00:00", recent[:23], remote[:23]},
		"CAST(CAST(ts AS DATE) AS TIMESTAMP(9))":         {"0001-01-01 00:00:00", "2024-02-29 00:00:00", "9999-12-31 00:00:00"},
		"CAST(ts AS TIME)":                               {"00:00:00", "12:30:45", "23:59:59"},
		"ts < TIMESTAMP '2024-02-29 12:30:45.12345679'":  {"true", "true", "false"},
		"ts > TIMESTAMP '2024-02-29 12:30:45.123'":       {"false", "true", "true"},
		"ts = lt": {"true", "true", "true"},
		"ts IN (TIMESTAMP '" + ancient + "', '" + remote + "', TIMESTAMP '2024-02-29 12:30:45')": {"true", "false", "true"},
		"CASE WHEN id = 2 THEN TIMESTAMP '2000-01-01 00:00:00' ELSE ts END":                      {ancient, "2000-01-01 00:00:00", remote},
		"COALESCE(NULLIF(ts, TIMESTAMP '" + recent + "'), TIMESTAMP '" + remote + "')":           {ancient, remote, remote},
		"GREATEST(ts, TIMESTAMP '2000-01-01 00:00:00')":                                          {"2000-01-01 00:00:00", recent, remote},
		"ts - INTERVAL '0.002' SECOND":                                                           {"0000-12-31 23:59:59.998000001", "2024-02-29 12:30:45.121456789", "9999-12-31 23:59:59.997999999"},
		"ts - INTERVAL '1' YEAR":                                                                 {"0000" + ancient[4:], "2023-02-28" + recent[10:], "9998" + remote[4:]},
		"TIMESTAMPADD(DAY, -1, ts)":                                                              {"0000-12-31" + ancient[10:], "2024-02-28" + recent[10:], "9999-12-30" + remote[10:]},
		"TIMESTAMPDIFF(YEAR, TIMESTAMP '" + ancient + "', ts)":                                   {"0", "2023", "9998"},
		"EXTRACT(NANOSECOND FROM lt)":                                                            {"1", "123456789", "999999999"},
		"YEAR(ts)":                                                                               {"1", "2024", "9999"},
		"FLOOR(ts TO HOUR)":                                                                      {"0001-01-01 00:00:00", "2024-02-29 12:00:00", "9999-12-31 23:00:00"},
		"FLOOR(lt TO MONTH)":                                                                     {"0001-01-01 00:00:00Z", "2024-02-01 00:00:00Z", "9999-12-01 00:00:00Z"},
		"DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm:ss.SSSSSSSSS')":                                       same,
		"ARRAY_MAX(ARRAY[ts, TIMESTAMP '" + recent + "'])":                                       {recent, recent, remote},
		"MAP[ts, ts][ts]":                                                                        same,
	} {
		t.Run(expression, func(t *testing.T) {
			w := world{}.withNewTables(t)
			w.wantColumn(w.moments()+"SELECT "+expression+" AS x FROM t ORDER BY id", want...)
		})
	}
}

func TestLongTimestampsInOperators(t *testing.T) {
	for query, want := range map[string][]string{
		"SELECT ts AS x FROM t ORDER BY ts DESC":                                                    {remote, recent, ancient},
		"SELECT ts AS x FROM (SELECT ts FROM t UNION ALL SELECT ts FROM t) GROUP BY ts ORDER BY ts": {ancient, recent, remote},
		"SELECT MIN(ts) AS x FROM t":                                                                {ancient},
		"SELECT MAX(ts) AS x FROM t":                                                                {remote},
		"SELECT b.ts AS x FROM t a JOIN t b ON a.ts = b.ts ORDER BY a.id":                           {ancient, recent, remote},
		"SELECT x FROM t, UNNEST(ARRAY[ts]) AS u(x) ORDER BY id":                                    {ancient, recent, remote},
		"SELECT window_start AS x FROM TABLE(TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR)) ORDER BY id": {
			"0001-01-01 00:00:00", "2024-02-29 12:00:00", "9999-12-31 23:00:00",
		},
	} {
		t.Run(query, func(t *testing.T) {
			w := world{}.withNewTables(t)
			w.wantColumn(w.moments()+query, want...)
		})
	}
}

func TestLongTimestampsInFiles(t *testing.T) {
	for options, want := range map[string][]string{
		"'json'":    {ancient, recent, remote},
		"'csv'":     {ancient, recent, remote},
		"'parquet'": {ancient, recent, remote},
		"'parquet', 'parquet.write.int64.timestamp' = 'true'": {"0001-01-01 00:00:00", recent[:26], remote[:26]},
	} {
		t.Run(options, func(t *testing.T) {
			w := world{}.withNewTables(t)
			w.wantColumn(w.moments()+fmt.Sprintf(`
				CREATE TABLE f (ts TIMESTAMP(9), lt TIMESTAMP_LTZ(9)) WITH ('connector' = 'filesystem', 'path' = '%s', 'format' = %s);
				INSERT INTO f SELECT ts, lt FROM t;
				SELECT ts AS x FROM f WHERE ts = lt ORDER BY ts`, filepath.Join(w.warehouse, "f"), options), want...)
		})
	}
}

func TestLongTimestampsArePrinted(t *testing.T) {
	w := world{}.withNewTables(t)
	printed := w.run(w.moments() + "CREATE TABLE p (ts TIMESTAMP(9)) WITH ('connector' = 'print'); INSERT INTO p SELECT ts FROM t").output.String()
	for _, want := range []string{ancient, recent, remote} {
		if !strings.Contains(printed, strings.Replace(want, " ", "T", 1)) {
			t.Errorf("%s is not in:\n%s", want, printed)
		}
	}
}

func TestTimestampsThatIcebergCannotHoldAreBadRecords(t *testing.T) {
	const first, last = "1677-09-21 00:12:43.145224192", "2262-04-11 23:47:16.854775807"
	w := newWorld(t)
	for _, ts := range []string{ancient, "1677-09-21 00:12:43.145224191", first, recent, last, "2262-04-11 23:47:16.854775808", remote} {
		w.sendTo(0, fmt.Sprintf(`{"ts":"%s"}`, ts), fmt.Sprintf(`{"deep":[{"lt":"%sZ"}]}`, ts))
	}
	const columns = "ts TIMESTAMP(9), deep ARRAY<ROW<lt TIMESTAMP_LTZ(9)>>"
	tables := w.source("events", columns, untilLatest) +
		"CREATE TABLE IF NOT EXISTS sink (" + columns + ") PARTITIONED BY (ts) WITH ('format-version' = '3');"
	w.run(tables + "INSERT INTO sink SELECT * FROM events")
	w.wantColumn(tables+"SELECT ts AS x FROM sink WHERE ts IS NOT NULL ORDER BY ts", first, recent, last)
	w.wantColumn(tables+"SELECT deep[1].lt AS x FROM sink WHERE ts IS NULL ORDER BY x", first+"Z", recent+"Z", last+"Z")
	w.wantLines(w.query(tables+countRejects+" WHERE reason LIKE '%2262%'"), `{"n":8}`)
}
