package shell

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/session"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// completionTimeout keeps a slow catalog from holding the keyboard.
const completionTimeout = 2 * time.Second

var keywords = strings.Fields(`
	ADD ALL ALTER AND ARRAY AS ASC BEGIN BETWEEN BIGINT BOOLEAN BY BYTES CASCADE CASE CAST CATALOG CATALOGS CLEAR
	COLUMNS COMMENT CREATE CROSS CURRENT DATABASE DATABASES DATE DAY DECIMAL DESC DESCRIBE DISTINCT DOUBLE DROP
	ELSE END ENFORCED EXCLUDING EXECUTE EXISTS EXIT EXPLAIN FALSE FILTER FLOAT FOR FROM FUNCTIONS GROUP HAVING HELP HOUR
	IF IN INCLUDING INSERT INT INTERVAL INTO IS JOB JOBS JOIN KEY LEFT LIKE LIMIT MAP METADATA MINUTE MODIFY
	MONTH NOT NULL OFFSET ON OPTIONS OR ORDER PARTITION PARTITIONED PRIMARY QUIT RENAME RESET ROW SECOND SELECT SET SHOW
	SMALLINT STATEMENT STOP STRING TABLE TABLES TEMPORARY THEN TIME TIMESTAMP TIMESTAMP_LTZ TINYINT TO TRUE TRY_CAST
	UNION UNNEST USE VALUES VARCHAR VIEW VIEWS VIRTUAL WATERMARK WHEN WHERE WITH YEAR`)

// A statement that is half typed does not parse, so these patterns find its names.
const (
	part         = "(?:[\\pL\\pN_$]+|`[^`\n]+`)"
	beforeObject = `(?i)\b(?:FROM|JOIN|INTO|OVERWRITE|TABLE|VIEW|DESCRIBE|USE|DATABASE|CATALOG)\s+`
)

var (
	// typedName matches the qualifier, and the start of the last part, of a name that ends the text.
	typedName   = regexp.MustCompile("((?:" + part + `\.)*)` + "(`?[\\pL\\pN_$]*)$")
	wantsObject = regexp.MustCompile(beforeObject + `$|(?i)^\s*DESC\s+$`)
	namedObject = regexp.MustCompile(beforeObject + "(" + part + `(?:\.` + part + ")*)")
	wordLike    = regexp.MustCompile(`^[A-Z]\w*$`)
)

// A catalog knows the names in a session.
type catalog interface {
	NamesUnder(ctx context.Context, qualifier ...string) []string
	ColumnsOf(ctx context.Context, name sql.Name) []string
}

// completions returns the name that ends at the cursor, and the sorted texts that may replace it.
func completions(ctx context.Context, names catalog, before, after string) (typed string, candidates []string) {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	match := typedName.FindStringSubmatch(before)
	typed, qualifier, start := match[0], match[1], strings.ToUpper(strings.TrimPrefix(match[2], "`"))
	quoted := strings.HasPrefix(match[2], "`")
	offer := func(options []string, spell func(string) string) {
		for _, option := range options {
			if strings.HasPrefix(strings.ToUpper(option), start) {
				candidates = append(candidates, qualifier+spell(option))
			}
		}
	}
	spellName := func(name string) string {
		if parsed, err := parseName(name); quoted || err != nil || parsed.Parts[0].Name != name {
			return types.QuoteName(name)
		}
		return name
	}

	isObject := wantsObject.MatchString(strings.TrimSuffix(before, typed))
	if isObject {
		within, _ := parseName(strings.TrimSuffix(qualifier, ".")) // With no qualifier it has no parts.
		offer(names.NamesUnder(ctx, within.Strings()...), spellName)
	} else {
		offer(columnsInReach(ctx, names, before+after), spellName)
	}
	if (!isObject || len(candidates) == 0) && qualifier == "" && !quoted && start != "" {
		spellWord := strings.ToUpper
		if typed == strings.ToLower(typed) {
			spellWord = strings.ToLower
		}
		offer(keywords, spellWord)
		offer(slices.DeleteFunc(session.FunctionNames(), func(name string) bool { return !wordLike.MatchString(name) }), spellWord)
	}
	slices.Sort(candidates)
	return typed, slices.Compact(candidates)
}

// columnsInReach returns the columns of the tables that a statement names. Until it names any, as
// in a select list, they are those of the current database's first tables.
func columnsInReach(ctx context.Context, names catalog, statement string) (columns []string) {
	const mostTables = 50
	var tables []string
	for _, match := range namedObject.FindAllStringSubmatch(statement, mostTables) {
		tables = append(tables, match[1])
	}
	if tables == nil && strings.Contains(strings.ToUpper(statement), "SELECT ") {
		all := names.NamesUnder(ctx)
		for _, name := range all[:min(len(all), mostTables)] {
			tables = append(tables, types.QuoteName(name))
		}
	}
	for _, table := range tables {
		if name, err := parseName(table); err == nil && len(name.Parts) <= 3 {
			columns = append(columns, names.ColumnsOf(ctx, name)...)
		}
	}
	return columns
}

func parseName(text string) (sql.Name, error) { return sql.ParseName(&diag.Source{Text: text}) }
