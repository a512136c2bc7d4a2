package scalar

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/frazil-dev/frazil/internal/value"
)

var (
	errEmpty = errors.New("the value is empty")
	errComma = errors.New("the number has a comma, which could be a decimal comma or separate thousands; " +
		"write it as in 1234.5, or declare the column as STRING and convert it with REPLACE and CAST")
	errDecorated = errors.New("the number has a unit, separators or an unusual sign; " +
		"write it as in -1234.5, or declare the column as STRING and convert it with REGEXP_REPLACE and CAST")
	errPlaceholder = errors.New("the value is a word or sign for a missing value; " +
		"name it in 'csv.null-literal', or write null in JSON")
	errDayOrder = errors.New("the date does not start with its year, so the order of day and month is ambiguous; " +
		"write it as in 2024-01-31, or declare the column as STRING and convert it with TO_DATE or TO_TIMESTAMP and a pattern")
	errDateLayout = errors.New("the date is not written as in 2024-01-31; " +
		"declare the column as STRING and convert it with TO_DATE or TO_TIMESTAMP and a pattern")

	placeholder = regexp.MustCompile(`(?i)^(#?n/?a|#[\w/]+[!?]|null|none|nil|nan|\\N|[-–—?.])$`)
	withComma   = regexp.MustCompile(`^[-+]?[\d. ]*,[\d,.]+$`)
	decorated   = regexp.MustCompile(`^[^\d\pL]{0,3}\d[\d.,'’_ \x{a0}\x{202f}]*\D{0,4}$`)
	yearLast    = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
	otherLayout = regexp.MustCompile(`^\d{4}([/.]\d|-\d-|-\d\d-\d\b)|\pL{3}.*\d`)
)

// longestExplained bounds the text that is searched for a cause.
const longestExplained = 64

// notNumber explains text that is not a number.
func notNumber(text []byte, otherwise error) error {
	switch text = value.TrimControls(text); {
	case len(text) == 0:
		return errEmpty
	case len(text) > longestExplained:
	case placeholder.Match(text):
		return errPlaceholder
	case withComma.Match(text):
		return errComma
	case bytes.Count(text, []byte(".")) > 1 && decorated.Match(text), bytes.HasSuffix(text, []byte("-")),
		decorated.Match(text) && len(bytes.Trim(text, "+-.0123456789")) > 0:
		return errDecorated
	}
	return otherwise
}

// notDate explains text that does not start with a date.
func notDate(text []byte, otherwise error) error {
	switch _, err := value.ParseFloating(text, 64); {
	case len(text) > longestExplained:
	case placeholder.Match(text):
		return errPlaceholder
	case err == nil:
		return errEpoch
	case yearLast.Match(text):
		return errDayOrder
	case otherLayout.Match(text):
		return errDateLayout
	}
	return otherwise
}
