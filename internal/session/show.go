package session

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/plan"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// printRows prints a small result whose cells are strings, booleans or nil. A column named
// "null" holds the booleans.
func (p *pass) printRows(columns []string, rows [][]any) error {
	values := &plan.Values{Row: types.RowOf()}
	for _, name := range columns {
		kind := types.VarChar
		if name == "null" {
			kind = types.Boolean
		}
		values.Row.Fields = append(values.Row.Fields, types.Field{Name: name, Type: types.Of(kind)})
	}
	for _, row := range rows {
		cells := make([]*expr.Expr, len(row))
		for i, cell := range row {
			switch cell := cell.(type) {
			case string:
				cells[i] = expr.String(diag.Span{}, cell)
			case bool:
				cells[i] = expr.Bool(diag.Span{}, cell)
			default:
				// As in Flink's client, a person sees a blank for what does not apply.
				if cells[i] = expr.String(diag.Span{}, ""); !p.config.PlainText {
					cells[i] = expr.Null(diag.Span{}, values.Row.Fields[i].Type)
				}
			}
		}
		values.Rows = append(values.Rows, cells)
	}
	return p.runQuery(values)
}

// printText prints lines for a person as they are, or as one row for a program.
func (p *pass) printText(text string) error {
	if !p.config.PlainText {
		return p.printRows([]string{"result"}, [][]any{{text}})
	}
	if p.pretend != nil {
		return nil
	}
	_, err := fmt.Fprintln(p.config.Stdout, strings.TrimRight(text, "\n"))
	return err
}

func (p *pass) show(s *sql.Show) (err error) {
	db := database{p.catalog, p.database}
	var names []string
	switch s.What {
	case "CURRENT CATALOG":
		names = []string{p.catalog}
	case "CURRENT DATABASE":
		names = []string{p.database}
	case "CATALOGS":
		names = slices.Sorted(maps.Keys(p.catalogs))
	case "FUNCTIONS":
		names = FunctionNames()
	case "DATABASES":
		if s.In != nil {
			db.catalog = s.In.Parts[0].Name
		}
		names, err = p.databases(db.catalog)
	case "COLUMNS":
		return p.describeColumns(*s.In, s.Filter)
	default:
		if s.In != nil {
			db = p.databaseNamed(*s.In)
			if err := p.requireDatabase(s.In.Span, db); err != nil {
				return err
			}
		}
		names, err = p.objectNames(db)
	}
	if err != nil {
		return err
	}
	var rows [][]any
	matches := matcher(s.Filter)
	for _, name := range names {
		path := plan.Path{Catalog: db.catalog, Database: db.name, Name: name}
		_, isView := cmp.Or(p.temporary[path], p.declared[path]).(*plan.View)
		if matches(name) && (isView || s.What != "VIEWS") {
			rows = append(rows, []any{name})
		}
	}
	return p.printRows([]string{strings.TrimSuffix(strings.ToLower(s.What), "s") + " name"}, rows)
}

// matcher returns the test of a LIKE clause, which may be nil.
func matcher(filter *sql.ShowFilter) func(string) bool {
	if filter == nil {
		return func(string) bool { return true }
	}
	pattern := strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(filter.Pattern))
	if filter.IgnoreCase {
		pattern = "(?i)" + pattern
	}
	compiled := regexp.MustCompile("(?s)^" + pattern + "$")
	return func(name string) bool { return compiled.MatchString(name) != filter.Not }
}

func (p *pass) describe(s *sql.Describe) error {
	switch s.Kind {
	case sql.Table:
		return p.describeColumns(s.Name, nil)
	case sql.Catalog:
		return p.describeCatalog(s)
	default:
		return fmt.Errorf("DESCRIBE %s is not supported", s.Kind)
	}
}

// catalogDefinition returns a catalog's comment, and its options with their secrets hidden.
func (p *pass) catalogDefinition(name sql.Ident) (comment string, options map[string]string, err error) {
	entry, err := p.catalogNamed(name.Name)
	if err != nil {
		return "", nil, diag.At(name.Span, err)
	}
	if entry.created == nil {
		return "The embedded catalog", map[string]string{"type": icebergConnector, "default-database": defaultDatabase}, nil
	}
	options = map[string]string{}
	for _, option := range entry.created.Options {
		options[option.Key] = diag.HideSecret(option.Key, option.Value)
	}
	return entry.created.Comment, options, nil
}

func (p *pass) describeCatalog(s *sql.Describe) error {
	comment, options, err := p.catalogDefinition(s.Name.Parts[0])
	if err != nil {
		return err
	}
	rows := [][]any{{"name", s.Name.Parts[0].Name}, {"type", options["type"]}, {"comment", comment}}
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if s.Extended && key != "type" {
			rows = append(rows, []any{"option:" + key, options[key]})
		}
	}
	return p.printRows([]string{"info name", "info value"}, rows)
}

func (p *pass) showCreateCatalog(name sql.Ident) error {
	comment, options, err := p.catalogDefinition(name)
	if err != nil {
		return err
	}
	if name.Name == defaultCatalog && p.catalogs[name.Name].created == nil {
		return diag.Errorf(name.Span, "%s is built in, and no statement creates it", name.Name)
	}
	if comment != "" {
		comment = "COMMENT " + sql.QuoteString(comment) + "\n"
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		lines = append(lines, "  "+sql.QuoteString(key)+" = "+sql.QuoteString(options[key]))
	}
	return p.printText(fmt.Sprintf("CREATE CATALOG %s\n%sWITH (\n%s\n)\n", types.QuoteName(name.Name), comment, strings.Join(lines, ",\n")))
}

func (p *pass) describeColumns(name sql.Name, filter *sql.ShowFilter) error {
	object, err := p.planner().Object(name)
	if err != nil {
		return err
	}
	t := asTable(object)
	headings := []string{"name", "type", "null", "key", "extras", "watermark"}
	if slices.ContainsFunc(t.Columns, func(c plan.Column) bool { return c.Comment != "" }) {
		headings = append(headings, "comment")
	}
	var rows [][]any
	matches := matcher(filter)
	for _, c := range t.Columns {
		var key, watermark string
		typeName := c.Type.Nullable().String()
		if call, ok := c.Expr.(*sql.Call); ok && call.Name == "PROCTIME" {
			typeName += " *PROCTIME*"
		}
		if slices.Contains(t.PrimaryKey, c.Name) {
			key = "PRI(" + strings.Join(t.PrimaryKey, ", ") + ")"
		}
		if t.Watermark != nil && t.Watermark.Column == c.Name {
			watermark, typeName = t.Watermark.Expr.Text(), typeName+" *ROWTIME*"
		}
		row := []any{c.Name, typeName, !c.Type.NotNull, orNil(key), orNil(diag.HideKeys(c.Extras())), orNil(watermark), orNil(c.Comment)}
		if matches(c.Name) {
			rows = append(rows, row[:len(headings)])
		}
	}
	return p.printRows(headings, rows)
}

func columnsOf(row types.Type) (columns []plan.Column) {
	for _, field := range row.Fields {
		columns = append(columns, plan.Column{Name: field.Name, Type: field.Type, Comment: field.Comment})
	}
	return columns
}

func orNil(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (p *pass) showCreate(s *sql.ShowCreate) error {
	if s.Kind == sql.Catalog {
		return p.showCreateCatalog(s.Name.Parts[0])
	}
	object, err := p.planner().Object(s.Name)
	if err != nil {
		return err
	}
	kind := sql.Table
	if _, isView := object.(*plan.View); isView {
		kind = sql.View
	}
	if kind != s.Kind {
		return diag.Errorf(s.Name.Span, "%s is a %s", s.Name, strings.ToLower(string(kind))).Hintf("use SHOW CREATE %s", kind)
	}
	return p.printText(diag.HideSecrets(object.DDL()))
}

func (p *pass) explain(s *sql.Explain) error {
	var inserts []*plan.Insert
	var err error
	switch statement := s.Statement.(type) {
	case sql.Query:
		root, err := p.planner().Query(statement)
		if err != nil {
			return err
		}
		return p.printText(plan.Explain(plan.Optimize(root)...))
	case *sql.Insert:
		inserts, err = p.planInserts([]*sql.Insert{statement})
	case *sql.StatementSet:
		inserts, err = p.planInserts(statement.Inserts)
	case *sql.CreateTable:
		inserts = make([]*plan.Insert, 1)
		_, inserts[0], err = p.planner().CreateTable(statement)
	}
	if err != nil {
		return err
	}
	return p.printText(plan.Explain(optimize(inserts)...))
}
