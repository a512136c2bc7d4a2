package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/types"
)

// surveyedLines is how many lines at the start of a file may hold its header.
const surveyedLines = 100

// errFieldCount is replaced with a fuller message by explain.
var errFieldCount = errors.New("the record has the wrong number of fields")

var errSpacedOut = errors.New("the header has a space after each delimiter, which may or may not belong to the values; " +
	"set 'csv.trim-spaces' to 'true' to drop such spaces, or to 'false' to keep them")

// commonDelimiters are spelt as the option's values.
var commonDelimiters = []string{",", ";", `\t`, "|"}

// A headerMatcher compares fields with the names of the columns.
type headerMatcher struct {
	names []string
	// folded holds the names without case and the separators of words.
	folded []string
}

func newHeaderMatcher(row types.Type) headerMatcher {
	m := headerMatcher{names: row.FieldNames()}
	for _, name := range m.names {
		m.folded = append(m.folded, fold(name))
	}
	return m
}

func fold(name string) string {
	folded := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-.\ufeff", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
	if folded == "" {
		return strings.TrimSpace(name)
	}
	return folded
}

// A headerMatch says how much a record looks like a header.
type headerMatch uint8

const (
	noHeader headerMatch = iota
	exactHeader
	// partialHeader has some of the names, each in its place.
	partialHeader
	// misplacedHeader has a name in the place of another.
	misplacedHeader
)

// match compares a record with the columns. The error describes a header that is not exact.
func (m headerMatcher) match(fields [][]byte) (headerMatch, error) {
	if n := len(m.names); len(fields) == n+1 && len(bytes.TrimSpace(fields[n])) == 0 {
		fields = fields[:n]
	}
	var found int
	var unknown, misplaced error
	for i, field := range fields {
		name := fold(string(field))
		switch column := slices.Index(m.folded, name); {
		case i < len(m.folded) && m.folded[i] == name:
			found++
		case column >= 0:
			if found++; misplaced == nil {
				misplaced = fmt.Errorf("the header has %s as field %d, but that is column %d of the table; "+
					"CSV is read by position, so declare the columns in the header's order", types.QuoteName(m.names[column]), i+1, column+1)
			}
		case unknown == nil && i < len(m.names):
			unknown = fmt.Errorf("the header has another name than %s as field %d; "+
				"name the columns as the header does, or remove the header", types.QuoteName(m.names[i]), i+1)
		}
	}
	switch {
	case found == len(m.names) && len(fields) == found && misplaced == nil:
		return exactHeader, nil
	case found < 2 || 2*found < min(len(fields), len(m.names)):
		return noHeader, nil
	case misplaced != nil && len(fields) != len(m.names):
		return misplacedHeader, m.countMismatch(fields)
	case misplaced != nil:
		return misplacedHeader, misplaced
	case unknown != nil:
		return partialHeader, unknown
	}
	return partialHeader, m.countMismatch(fields)
}

func (m headerMatcher) countMismatch(fields [][]byte) error {
	return fmt.Errorf("the header has %d fields, but the table has %d columns; CSV is read by position, so declare a column for each field, in order",
		len(fields), len(m.names))
}

// Preamble implements format.Framer. It skips a byte order mark and, if strict, a header.
func (d *decoder) Preamble(start []byte, complete bool) (int, error) {
	text := bytes.TrimPrefix(start, []byte(format.ByteOrderMark))
	skip := len(start) - len(text)
	if !d.strict {
		return skip, nil
	}
	// titled is set once a line has been seen that cannot be a row, and foreign says why, if known.
	var titled bool
	var foreign error
	mark, next := skip, int32(0)
	for _, span := range d.Frame(nil, text, surveyedLines, complete) {
		from := next
		if next = span.Next; span.End == format.Skipped {
			continue
		}
		record := text[from:span.End]
		if from == 0 && string(record) == "sep="+string(d.delimiter) { // Excel's note of the delimiter
			skip = mark + int(next)
			continue
		}
		err := d.split(record)
		match, mismatch := d.header.match(d.fields)
		switch {
		case match != noHeader && titled:
			return 0, fmt.Errorf("the header is on line %d, below a title or other text; remove the lines above it, "+
				"or start them with # and set 'csv.allow-comments' to 'true'", bytes.Count(text[:from], lineFeed)+1)
		case match == exactHeader && d.isSpacedOut():
			return 0, errSpacedOut
		case match == exactHeader:
			return mark + int(next), nil
		case match == misplacedHeader, match == partialHeader && !d.ignoreErrors:
			return 0, mismatch
		case err == nil && len(d.fields) == len(d.row.Fields) && !isTitle(d.fields):
			return skip, nil
		case foreign == nil:
			foreign = d.otherDelimiter(record)
		}
		titled = true
	}
	return skip, foreign
}

// isSpacedOut reports whether the fields of a header follow spaces, which strings would keep.
func (d *decoder) isSpacedOut() bool {
	return !slices.ContainsFunc(d.fields[1:], func(name []byte) bool { return !bytes.HasPrefix(name, []byte(" ")) }) &&
		slices.ContainsFunc(d.row.Fields[1:], func(f types.Field) bool { return f.Type.IsString() }) && !d.keepsSpaces
}

// isTitle reports whether only the first of several fields has text, as in a spreadsheet's heading.
func isTitle(fields [][]byte) bool {
	return len(fields) > 1 && !slices.ContainsFunc(fields[1:], func(field []byte) bool { return len(field) > 0 })
}

// otherDelimiter returns an error if another delimiter gives a record the table's fields.
func (d *decoder) otherDelimiter(record []byte) error {
	other := splitter{settings: d.settings, maxFields: d.maxFields}
	for _, spelling := range commonDelimiters {
		other.delimiter = []byte(unescapeJava(spelling))
		if len(d.row.Fields) > 1 && !bytes.Equal(other.delimiter, d.delimiter) && other.split(record) == nil && len(other.fields) == len(d.row.Fields) {
			return fmt.Errorf("the fields are separated by %q and not by %q; set 'csv.field-delimiter' to '%s'", other.delimiter, d.delimiter, spelling)
		}
	}
	return nil
}

// explain looks for the cause behind the fault of the record that was just decoded.
func (d *decoder) explain(record []byte, fault error) error {
	switch match, mismatch := d.header.match(d.fields); {
	case match == exactHeader && d.strict:
		return errNothing // as in a topic that was filled from a file, or in files that were joined
	case match == exactHeader:
		return fmt.Errorf("%w; the record is a header, which is skipped only under 'frazil.strict'", fault)
	case mismatch != nil:
		return mismatch
	case len(d.fields) > 1 && len(d.fields) == len(d.row.Fields) && !bytes.ContainsAny(record, "0123456789") && !errors.Is(fault, errAllEmpty):
		return fmt.Errorf("%w; if this is a header, note that only one line that has the columns' names is skipped", fault)
	case !errors.Is(fault, errFieldCount) && !errors.Is(fault, errAfterQuote):
		return fault
	}
	if err := d.otherDelimiter(record); err != nil {
		return err
	} else if errors.Is(fault, errAfterQuote) {
		return fault
	}
	have, want := len(d.fields), len(d.row.Fields)
	count, hint := fmt.Sprintf("%d fields", have), "every row needs a field for each column; remove any title, note or total"
	switch {
	case have == d.maxFields:
		count += " or more"
	case bytes.HasPrefix(record, []byte("#")):
		hint = "if it is a comment, set 'csv.allow-comments' to 'true'"
	case have > want:
		hint = fmt.Sprintf("a value that holds %q, such as a number with a decimal comma, needs quotes, and every field needs a column", d.delimiter)
	}
	if have == 1 {
		count = "1 field"
	}
	return fmt.Errorf("the record has %s, but the table has %d columns; %s", count, want, hint)
}
