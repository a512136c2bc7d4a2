package changelog

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"

	"github.com/frazil-dev/frazil/internal/format/json"
	"github.com/frazil-dev/frazil/types"
)

var (
	errBinaryDecimal = errors.New("the value looks like a decimal in Debezium's Base64 encoding, which is not read; " +
		"set decimal.handling.mode=string in Debezium")
	errNumericTime = errors.New("the value is a number in a unit that depends on the source column, which is not read; " +
		"set time.precision.mode=isostring in Debezium, or declare the column as BIGINT and convert it")
	errUnavailable = errors.New("the value is Debezium's placeholder for one that it did not capture, such as an " +
		"unchanged TOAST value; for PostgreSQL, run ALTER TABLE ... REPLICA IDENTITY FULL, or add Debezium's " +
		"ReselectColumnsPostProcessor")
)

// Check names the encodings of Debezium that a column cannot read. If strict, it also refuses those
// that would pass for another value.
func (d *debezium) Check(t types.Type) json.Check {
	switch {
	case t.IsNumeric():
		return d.checkNumber
	case t.Kind == types.Date || t.Kind == types.Time || t.IsTimestamp():
		return checkTime
	case d.strict && (t.IsString() || t.IsBinary() || t.Kind == types.Array):
		return checkAvailable
	}
	return nil
}

func checkTime(value []byte, refused bool) error {
	if refused && (value[0] == '-' || value[0]-'0' <= 9) {
		return errNumericTime
	}
	return nil
}

func (d *debezium) checkNumber(value []byte, refused bool) error {
	switch {
	case value[0] == '{' && bytes.Contains(value, []byte(`"scale"`)):
		return errBinaryDecimal
	case value[0] != '"' || !refused && !d.strict:
		return nil
	case string(value) == unavailableText:
		return errUnavailable
	}
	// A few numbers, such as "1234", are Base64 too. Only the record's schema can tell.
	text := value[1 : len(value)-1]
	if isBase64(text) && (refused && !isDigits(text) || d.decimals.areBinary()) {
		return errBinaryDecimal
	}
	return nil
}

func isBase64(text []byte) bool {
	var decoded [48]byte // more than any DECIMAL needs
	if len(text) == 0 || len(text)%4 != 0 || base64.StdEncoding.DecodedLen(len(text)) > len(decoded) || bytes.IndexByte(text, '.') >= 0 {
		return false
	}
	_, err := base64.StdEncoding.Decode(decoded[:], text)
	return err == nil
}

func isDigits(text []byte) bool { return len(bytes.TrimLeft(text, "0123456789")) == 0 }

// A decimalEvidence searches a record, at most once, for a schema that declares binary decimals.
type decimalEvidence struct {
	record          []byte
	searched, found bool
}

func (e *decimalEvidence) areBinary() bool {
	if !e.searched {
		e.searched, e.found = true, bytes.Contains(e.record, []byte(`"org.apache.kafka.connect.data.Decimal"`))
	}
	return e.found
}

// The default of unavailable.value.placeholder, and its JSON for each type of column.
const (
	unavailable       = "__debezium_unavailable_value"
	unavailableText   = `"` + unavailable + `"`
	unavailableHstore = `"{\"` + unavailable + `\":\"` + unavailable + `\"}"`
	unavailableBase64 = `"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="`
	unavailableHex    = `"5f5f646562657a69756d5f756e617661696c61626c655f76616c7565"`
	unavailableUUID   = `"b68a35a7-17ad-35b3-af2a-ae46edb4545a"`
)

func checkAvailable(value []byte, _ bool) error {
	if len(value) >= len(unavailableText) && isUnavailable(value) {
		return errUnavailable
	}
	return nil
}

func isUnavailable(value []byte) bool {
	switch value[0] {
	case '{':
		return bytes.Contains(value, []byte(unavailableText))
	case '[':
		items := bytes.TrimSpace(value[1 : len(value)-1])
		return isUnavailableString(items) || spellsUnavailable(items)
	}
	return isUnavailableString(value)
}

func isUnavailableString(value []byte) bool {
	switch string(value) {
	case unavailableText, unavailableHstore, unavailableBase64, unavailableHex, unavailableUUID:
		return true
	}
	return false
}

// spellsUnavailable reports whether the items of an array are the placeholder's bytes, as numbers.
func spellsUnavailable(items []byte) bool {
	for i := range len(unavailable) {
		var item []byte
		item, items, _ = bytes.Cut(items, []byte(","))
		whole, _, _ := bytes.Cut(bytes.Trim(item, ` "`), []byte("."))
		var digits [3]byte
		if !bytes.Equal(whole, strconv.AppendInt(digits[:0], int64(unavailable[i]), 10)) {
			return false
		}
	}
	return len(items) == 0
}
