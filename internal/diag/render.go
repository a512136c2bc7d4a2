package diag

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// excerptReach is the most characters shown on each side of an error's start.
const excerptReach = 60

// Render spells an error for a person: its message, the line that it points at, and its hint.
func Render(err error) string {
	var excerpt, hint string
	for e, ok := errors.AsType[*Error](err); ok; e, ok = errors.AsType[*Error](e.Err) {
		if excerpt == "" && e.Span.Source != nil {
			excerpt = e.Span.excerpt()
		}
		if hint == "" && e.Hint != "" {
			hint = "\nhint: " + e.Hint
		}
	}
	return HideKeys(err.Error()) + excerpt + HideKeys(hint)
}

// excerpt shows the span's line with secrets hidden, since errors end up in logs.
func (s Span) excerpt() string {
	beforeText, afterText := Span{&Source{Text: HideSecrets(s.Source.Text)}, s.Start, s.End}.lineAround()
	marked := utf8.RuneCountInString(afterText[:min(len(afterText), s.End-s.Start)])
	before, after := []rune(beforeText), []rune(afterText)
	before = before[max(0, len(before)-excerptReach):]
	after = after[:min(len(after), excerptReach)]

	line, _ := s.LineColumn()
	number := strconv.Itoa(line)
	return fmt.Sprintf("\n  %s | %s\n  %*s | %*s%s", number,
		strings.ReplaceAll(string(before)+string(after), "\t", " "),
		len(number), "", len(before), "", strings.Repeat("^", max(1, min(marked, len(after)))))
}
