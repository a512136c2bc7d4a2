package kafka

import (
	"fmt"
	"slices"

	"github.com/frazil-dev/frazil/connector"
	"github.com/frazil-dev/frazil/internal/format"
	"github.com/frazil-dev/frazil/vec"
)

// An assembler makes rows of the keys, values and metadata of records, for one worker.
type assembler struct {
	*layout
	keyDecoder, valueDecoder format.Decoder
	keys, values             *format.Decoded
	// own has the metadata columns, and the others when they cannot be the decoders' own.
	own *vec.Batch
	out vec.Batch
	bad []vec.RowError
	// keyRows and valueRows say which decoded rows make each row. A key row of -1 is NULL.
	keyRows, valueRows []int32
}

func (l *layout) newAssembler() *assembler {
	a := &assembler{layout: l, valueDecoder: l.value.newDecoder(), values: format.NewDecoded(l.value.read), own: vec.NewBatch(l.row)}
	if l.key != nil {
		a.keyDecoder, a.keys = l.key.newDecoder(), format.NewDecoded(l.key.read)
	}
	return a
}

func (a *assembler) needsDetails() bool { return a.key != nil || len(a.metadata) > 0 }

// assemble fills in the chunk's rows and faults. An error is no record's fault, and ends the job.
func (a *assembler) assemble(r *records, chunk *connector.Chunk) error {
	if a.valueDecoder.Decode(r.values, a.values); a.values.Fatal != nil {
		return a.values.Fatal
	}
	chunk.Rows, chunk.Bad, chunk.Ignored = a.values.Rows, a.values.Bad, a.values.Ignored
	if !a.needsDetails() {
		return nil
	}
	if a.key != nil {
		if a.keyDecoder.Decode(r.keys, a.keys); a.keys.Fatal != nil {
			return a.keys.Fatal
		}
		// A format counts an empty record as skipped, but one with no key is kept when strict.
		skipped := a.keys.Ignored
		for i := 0; a.strict && skipped > 0 && i < len(r.keys); i++ {
			if len(r.keys[i]) == 0 {
				skipped--
			}
		}
		chunk.Ignored += skipped
	}
	a.collectFaults(r)
	a.own.Reset()
	columns := append(a.out.Columns[:0], a.own.Columns...)
	a.out = *a.values.Rows
	a.out.Columns = columns
	if len(a.bad) == len(a.values.Bad) && (a.key == nil || oneRowEach(a.keys.Rows, r) && oneRowEach(a.values.Rows, r)) {
		a.borrowColumns()
	} else {
		a.pairRows(r)
		a.copyColumns()
	}
	origins := a.out.Origins
	if len(origins) == 0 {
		origins = vec.FirstRows(a.out.Len)
	}
	for i, column := range a.metadata {
		column.fill(a.out.Columns[len(a.row.Fields)-len(a.metadata)+i], r, origins)
	}
	chunk.Rows, chunk.Bad = &a.out, a.bad
	return nil
}

func oneRowEach(rows *vec.Batch, r *records) bool {
	return rows.Len == r.Len() && len(rows.Origins) == 0
}

// collectFaults lists the bad records, each with its first fault.
func (a *assembler) collectFaults(r *records) {
	a.bad = append(a.bad[:0], a.values.Bad...)
	if a.key != nil {
		for _, bad := range a.keys.Bad {
			a.bad = append(a.bad, vec.RowError{Row: bad.Row, Err: fmt.Errorf("in the key: %w", bad.Err)})
		}
	}
	for _, column := range a.metadata {
		for i := 0; column.check != nil && i < len(r.details); i++ {
			if err := column.check(&r.details[i]); err != nil {
				a.bad = append(a.bad, vec.RowError{Row: int32(i), Err: err})
			}
		}
	}
	slices.SortStableFunc(a.bad, func(x, y vec.RowError) int { return int(x.Row - y.Row) })
	a.bad = slices.CompactFunc(a.bad, func(x, y vec.RowError) bool { return x.Row == y.Row })
}

// borrowColumns uses the decoders' columns as they are. The value wins a column that both have.
func (a *assembler) borrowColumns() {
	if a.key != nil {
		for i, column := range a.key.columns {
			a.out.Columns[column] = a.keys.Rows.Columns[i]
		}
	}
	for i, column := range a.value.columns {
		a.out.Columns[column] = a.values.Rows.Columns[i]
	}
}

// pairRows joins each row of a good record's value with each row of its key. Flink drops a record
// that has no key without a word, so when strict it is kept, with NULL for the key's columns.
func (a *assembler) pairRows(r *records) {
	a.keyRows, a.valueRows = a.keyRows[:0], a.valueRows[:0]
	values, bad := a.values.Rows, a.bad
	var firstKey int32
	for row := range int32(values.Len) {
		record := values.Origin(row)
		for len(bad) > 0 && bad[0].Row < record {
			bad = bad[1:]
		}
		if len(bad) > 0 && bad[0].Row == record {
			continue
		}
		before := len(a.keyRows)
		if a.key != nil {
			keys := a.keys.Rows
			for int(firstKey) < keys.Len && keys.Origin(firstKey) < record {
				firstKey++
			}
			for key := firstKey; int(key) < keys.Len && keys.Origin(key) == record; key++ {
				a.keyRows = append(a.keyRows, key)
			}
		}
		if len(a.keyRows) == before && (a.key == nil || a.strict && len(r.keys[record]) == 0) {
			a.keyRows = append(a.keyRows, -1)
		}
		for range a.keyRows[before:] {
			a.valueRows, a.own.Origins = append(a.valueRows, row), append(a.own.Origins, record)
			if len(values.Kinds) > 0 {
				a.own.Kinds = append(a.own.Kinds, values.Kinds[row])
			}
		}
	}
	a.out.Len, a.out.Origins, a.out.Kinds = len(a.valueRows), a.own.Origins, a.own.Kinds
}

// copyColumns builds the columns of the paired rows.
func (a *assembler) copyColumns() {
	for i, column := range a.value.columns {
		a.out.Columns[column].AppendRows(a.values.Rows.Columns[i], a.valueRows)
	}
	if a.key == nil {
		return
	}
	for i, column := range a.key.columns {
		if slices.Contains(a.value.columns, column) {
			continue
		}
		for _, row := range a.keyRows {
			if row < 0 {
				a.out.Columns[column].AppendNull()
			} else {
				a.out.Columns[column].AppendRange(a.keys.Rows.Columns[i], int(row), int(row)+1)
			}
		}
	}
}
