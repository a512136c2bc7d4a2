package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/conformance"
	"github.com/frazil-dev/frazil/types"
)

// An outcome is the two engines' answers to an expression, with their values spelt alike.
type outcome struct {
	*expression
	table         *table
	frazil, flink answer
	typ           types.Type // Frazil's
	// inputs holds the outcomes of the arguments, once a disagreement has been traced.
	inputs []*outcome
}

func (o *outcome) bothFail() bool { return o.frazil.Error != "" && o.flink.Error != "" }
func (o *outcome) bothRun() bool  { return o.frazil.Error == "" && o.flink.Error == "" }

func (o *outcome) agrees() bool {
	return o.bothFail() || o.bothRun() && o.frazil.Type == o.flink.Type && len(o.differingRows()) == 0
}

func (o *outcome) differingRows() (rows []int) {
	for row := range rowsPerTable {
		if o.bothRun() && o.frazil.Values[row] != o.flink.Values[row] {
			rows = append(rows, row)
		}
	}
	return rows
}

// causes returns the innermost parts of a traced expression on which the engines disagree.
func (o *outcome) causes() (causes []*outcome) {
	for _, input := range o.inputs {
		causes = append(causes, input.causes()...)
	}
	if len(causes) == 0 && !o.agrees() {
		return []*outcome{o}
	}
	return causes
}

// inputsAt lists the values of the arguments in a row.
func (o *outcome) inputsAt(row int) string {
	var values []string
	for _, input := range o.inputs {
		if input.frazil.Error == "" {
			values = append(values, input.frazil.Values[row])
		}
	}
	return strings.Join(values, ", ")
}

func (o *outcome) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n    in %s, as %s", o.sql, o.table.zone, o.form)
	for _, input := range o.inputs {
		fmt.Fprintf(&text, "; %s", input.frazil.Type)
	}
	if o.frazil.Type != o.flink.Type {
		fmt.Fprintf(&text, "\n    Frazil: %s\n    Flink:  %s", o.frazil.Type+o.frazil.Error, o.flink.Type+o.flink.Error)
	}
	rows := o.differingRows()
	for _, row := range rows[:min(len(rows), 2)] {
		fmt.Fprintf(&text, "\n    row %d (%s): Frazil %s, Flink %s", row+1, o.inputsAt(row), o.frazil.Values[row], o.flink.Values[row])
	}
	return text.String()
}

// A job puts expressions over one table to both engines.
type job struct {
	table    *table
	dir      string
	flink    *flink
	outcomes map[string]*outcome
}

func newJob(t *table, dir string, f *flink) (*job, error) {
	return &job{t, dir, f, map[string]*outcome{}}, os.WriteFile(filepath.Join(dir, "t.jsonl"), []byte(t.rows), 0o644)
}

// evaluate finds the outcomes of the expressions.
func (j *job) evaluate(ctx context.Context, expressions []*expression) error {
	var fresh []string
	for _, e := range expressions {
		if j.outcomes[e.sql] != nil {
			continue
		}
		o := &outcome{expression: e, table: j.table}
		j.outcomes[e.sql], fresh = o, append(fresh, e.sql)
		result, err := conformance.Run(ctx, j.table.setup+"SELECT "+e.sql+" AS c FROM t", j.dir, false)
		if err != nil {
			o.frazil.Error = err.Error()
			continue
		}
		o.typ = result.Type.Fields[0].Type
		o.frazil.Type = o.typ.String()
		if o.frazil.Values, err = column(result.Rows, "c"); err != nil {
			return err
		}
	}
	answers, err := j.flink.answers(j.table, j.dir, fresh, j.expectedToFail)
	if err != nil {
		return err
	}
	for _, sql := range fresh {
		o := j.outcomes[sql]
		o.flink = answers[sql]
		for _, a := range []answer{o.frazil, o.flink} {
			if a.Error == "" && len(a.Values) != rowsPerTable {
				return fmt.Errorf("%s gave %d rows of %d", sql, len(a.Values), rowsPerTable)
			}
			for i, value := range a.Values {
				if a.Values[i], err = conformance.Canonical(value, o.typ); err != nil {
					return fmt.Errorf("%s: %w", sql, err)
				}
			}
		}
	}
	return nil
}

// expectedToFail picks the expressions that would probably cost a job its other answers. It only
// saves time: a wrong guess changes no answer.
func (j *job) expectedToFail(sql string) bool {
	likely := j.outcomes[sql].frazil.Error != "" || oftenFailsFlink.MatchString(sql)
	j.outcomes[sql].walk(func(e *expression) {
		for _, arg := range e.args {
			likely = likely || slices.Contains(crashesFlink[arg.class], e.name())
		}
	})
	return likely
}

var (
	oftenFailsFlink = regexp.MustCompile(`[^'\d.][\d.]{20}|SIGN\(i(8|16)|MAP\[[^]]*\bi(8|16)[],]`)
	crashesFlink    = map[string][]string{"dec": {"GREATEST", "LEAST", "ATAN2"}, "ints": {"ARRAY_CONCAT"}}
)

// flinkFault matches the errors that name their own cause, and so need no tracing.
var flinkFault = regexp.MustCompile(`^(NullPointer|Compile|CodeGen)Exception|Numeric literal '.*' out of range`)

// compare returns the outcomes of the expressions. Where the engines disagree, it evaluates every
// part of the expression as well, so that the cause can be named.
func (j *job) compare(ctx context.Context, expressions []*expression) ([]*outcome, error) {
	if err := j.evaluate(ctx, expressions); err != nil {
		return nil, err
	}
	var outcomes []*outcome
	var parts []*expression
	for _, e := range expressions {
		o := j.outcomes[e.sql]
		if outcomes = append(outcomes, o); !o.agrees() && !flinkFault.MatchString(o.flink.Error) {
			e.walk(func(part *expression) { parts = append(parts, part) })
		}
	}
	if err := j.evaluate(ctx, parts); err != nil {
		return nil, err
	}
	for _, part := range parts {
		o := j.outcomes[part.sql]
		o.expression, o.inputs = part, nil
		for _, arg := range part.args {
			o.inputs = append(o.inputs, j.outcomes[arg.sql])
		}
	}
	return outcomes, nil
}
