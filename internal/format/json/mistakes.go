package json

import (
	"bytes"
	"errors"
)

var (
	errComment        = errors.New("the record is a comment or a Markdown fence, and not JSON; remove the line")
	errCarriageReturn = errors.New("the lines end in a carriage return alone; convert the file, such as with: tr '\\r' '\\n'")
	errBareNonNumber  = errors.New(`JSON has no NaN or Infinity; write null, or put the word in quotes`)
	errLastComma      = errors.New("JSON allows no comma before a closing bracket")
)

// recordMistake names a common reason for a fault in a record as a whole.
func recordMistake(record []byte, fault error) error {
	switch {
	case errors.Is(fault, errNotRecord) && startsWithAny(bytes.TrimSpace(record), "#", "//", "/*", "```"):
		return errComment
	case errors.Is(fault, errTrailing) && bytes.Contains(record, []byte("}\r{")):
		return errCarriageReturn
	}
	return fault
}

// syntaxMistake names a common reason for malformed JSON at a place in a record.
func syntaxMistake(record []byte, at int, fault error) error {
	switch {
	case startsWithAny(record[at:], "NaN", "Infinity", "-Infinity"):
		return errBareNonNumber
	case startsWithAny(record[at:], "}", "]") && bytes.HasSuffix(bytes.TrimSpace(record[:at]), []byte(",")):
		return errLastComma
	}
	return fault
}

func startsWithAny(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if bytes.HasPrefix(text, []byte(prefix)) {
			return true
		}
	}
	return false
}
