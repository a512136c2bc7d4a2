package plan

import (
	"slices"

	"github.com/frazil-dev/frazil/internal/diag"
	"github.com/frazil-dev/frazil/internal/expr"
	"github.com/frazil-dev/frazil/internal/fn"
	"github.com/frazil-dev/frazil/internal/sql"
	"github.com/frazil-dev/frazil/types"
)

// scan plans a read of all the columns of t.
func (b *binder) scan(t *Table, ref *sql.TableRef) (Node, error) {
	options, err := hintedOptions(t, ref.Hints)
	if err != nil {
		return nil, err
	}
	metadata, err := b.metadata(t)
	if err != nil {
		return nil, diag.At(ref.Name.Span, err)
	}
	bound, err := b.tableColumns(t, metadata)
	if err != nil {
		return nil, diag.At(ref.Name.Span, err)
	}
	scan := &Scan{
		Span: ref.Name.Span, Table: t, Options: options, Read: t.Row(), Metadata: metadata,
		Rowtime: bound.rowtime, Watermark: bound.watermark, Changes: b.isChangelog != nil && b.isChangelog(options),
	}
	n := bound.columns.over(scan, nil)
	if scan.Changes && t.PrimaryKey != nil {
		return &Normalize{scan.Span, n, mapped(t.PrimaryKey, t.columnIndex), !b.repeatedChanges}, nil
	}
	return n, nil
}

// declaredMetadata returns the key and declared type of each metadata column.
func (t *Table) declaredMetadata() (fields []types.Field) {
	for _, c := range t.Columns {
		if c.Metadata != "" {
			fields = append(fields, types.Field{Name: c.Metadata, Type: c.Type})
		}
	}
	return fields
}

// metadata returns the connector's entry for each metadata column.
func (b *binder) metadata(t *Table) (fields []types.Field, err error) {
	if t.declaredMetadata() == nil {
		return nil, nil
	}
	all, err := b.catalog.Metadata(t)
	if err != nil {
		return nil, err
	}
	offered := types.RowOf(all...)
	for _, c := range t.Columns {
		if c.Metadata == "" {
			continue
		}
		i := offered.FieldIndex(c.Metadata)
		if i < 0 {
			err := diag.Errorf(c.Span, "the connector of table %s has no metadata %s", t.Path.Name, sql.QuoteString(c.Metadata))
			if len(all) > 0 {
				err = err.Hintf("it has %s", joinMapped(offered.FieldNames(), ", ", sql.QuoteString))
			}
			return nil, err.Suggest(c.Metadata, offered.FieldNames())
		}
		if !fn.CanCast(all[i].Type, c.Type) {
			return nil, diag.Errorf(c.Span, "the metadata %s is %s, which cannot be cast to %s",
				sql.QuoteString(c.Metadata), all[i].Type.Nullable(), c.Type.Nullable())
		}
		fields = append(fields, all[i])
	}
	return fields, nil
}

// A boundTable holds a table's expressions, over its physical columns followed by its metadata.
type boundTable struct {
	columns            *projection
	rowtime, watermark *expr.Expr
}

func (b *binder) tableColumns(t *Table, metadata []types.Field) (bound boundTable, err error) {
	// First come the columns that are read, as declared. Computed columns see only these.
	physical, keys := t.Row(), 0
	read := keep(t.Span, physical)
	for _, c := range t.Columns {
		if c.Metadata == "" {
			continue
		}
		e, err := b.Cast(c.Span, expr.Column(c.Span, len(read.exprs), metadata[keys].Type), c.Type)
		if err != nil {
			return bound, err
		}
		i := read.add(c.Name, e)
		read.fields[i].Type.NotNull = c.Type.NotNull && e.Type().NotNull
		keys++
	}
	s, all := scopeOf(read.row(), "a computed column"), &projection{}
	for _, c := range t.Columns {
		var e *expr.Expr
		if c.Expr == nil {
			e = s.tables[0].column(c.Span, s.tables[0].byName[c.Name][0])
		} else {
			e, err = b.computed(s, t, c)
		}
		if err != nil {
			return bound, err
		}
		i := all.add(c.Name, e)
		all.exprs[i] = expr.Substitute(e, read.exprs)
	}
	bound.columns = all
	if t.Watermark != nil {
		bound.rowtime, bound.watermark, err = b.watermark(t, all)
	}
	return bound, err
}

func (b *binder) computed(s scope, t *Table, c Column) (*expr.Expr, error) {
	e, err := b.scalar(s, c.Expr)
	if err != nil {
		for _, other := range t.Columns {
			if other.Expr != nil && mentions(c.Expr, other.Name) {
				return nil, diag.Errorf(c.Expr.Pos(), "computed column %s cannot use the computed column %s", c.Name, other.Name).
					Hintf("repeat its expression, or use a view")
			}
		}
		return nil, err
	}
	if e.Type().Kind == types.Null {
		return nil, diag.Errorf(c.Expr.Pos(), "a bare NULL has no type").Hintf("write CAST(NULL AS type)")
	}
	return e, nil
}

func (b *binder) watermark(t *Table, columns *projection) (rowtime, watermark *expr.Expr, err error) {
	w := t.Watermark
	i, err := t.column(sql.Ident{At: sql.At{Span: w.Expr.Pos()}, Name: w.Column})
	if err != nil {
		return nil, nil, err
	}
	rowtime = columns.exprs[i]
	if !rowtime.Type().IsTimestamp() {
		return nil, nil, diag.Errorf(w.Expr.Pos(), "a watermark needs a TIMESTAMP or TIMESTAMP_LTZ column, but %s is %s", w.Column, rowtime.Type().Nullable()).
			Hintf("add a computed column, such as ts AS TO_TIMESTAMP_LTZ(millis, 3), and use that")
	}
	if call, ok := t.Columns[i].Expr.(*sql.Call); ok && call.Name == "PROCTIME" {
		return nil, nil, diag.Errorf(w.Expr.Pos(), "%s is processing time, which has no watermark", w.Column)
	}
	if watermark, err = b.scalar(scopeOf(columns.row(), "WATERMARK"), w.Expr); err != nil {
		return nil, nil, err
	}
	if watermark.Type().Kind != rowtime.Type().Kind {
		return nil, nil, diag.Errorf(w.Expr.Pos(), "the watermark is %s, but %s is %s", watermark.Type().Nullable(), w.Column, rowtime.Type().Nullable())
	}
	return rowtime, expr.Substitute(watermark, columns.exprs), nil
}

// queryHints are Flink's hints on a SELECT. They tune joins and state, and never change a result.
var queryHints = []string{"BROADCAST", "SHUFFLE_HASH", "SHUFFLE_MERGE", "NEST_LOOP", "LOOKUP", "STATE_TTL", "MULTI_JOIN"}

func checkQueryHints(hints []sql.Hint) error {
	for _, h := range hints {
		if h.Name == "OPTIONS" {
			return diag.Errorf(h.Span, "an OPTIONS hint goes after the name of a table")
		}
		if !slices.Contains(queryHints, h.Name) {
			return diag.Errorf(h.Span, "unknown hint %s", h.Text()).Suggest(h.Name, queryHints)
		}
	}
	return nil
}

func hintedOptions(t *Table, hints []sql.Hint) (Options, error) {
	var options []sql.Option
	for _, h := range hints {
		if h.Name != "OPTIONS" {
			return nil, diag.Errorf(h.Span, "%s is not a hint for a table", h.Text()).Suggest(h.Name, []string{"OPTIONS"})
		}
		if h.Options == nil {
			return nil, diag.Errorf(h.Span, "OPTIONS needs 'key' = 'value' pairs")
		}
		options = append(options, h.Options...)
	}
	if options == nil {
		return t.Options, nil
	}
	return t.Options.With(options...), nil
}
