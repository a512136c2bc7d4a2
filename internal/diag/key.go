package diag

import (
	"regexp"
	"strings"
)

var (
	keyedCall = regexp.MustCompile(`(?i)\bMASK_HMAC\b`)
	// callToken matches what decides where a call's arguments are: quotes, comments and punctuation.
	callToken = regexp.MustCompile("(?s)'(?:[^']|'')*'?|\"[^\"]*\"?|--[^\n]*|/\\*.*?(?:\\*/|$)|[(\\[,\\]);]")
	keyByName = regexp.MustCompile(`^'\$\{\w+\}'$`)
)

// HideKeys returns SQL with a star for each byte of a key that is written out in a call of
// MASK_HMAC. A key that is given as '${NAME}' is no secret, and stays.
func HideKeys(sql string) string {
	text := []byte(sql)
	for at := 0; ; {
		name := keyedCall.FindStringIndex(sql[at:])
		if name == nil {
			return string(text)
		}
		if at += name[1]; opensCall.MatchString(sql[at:]) {
			at += hideKeysOfCall(text[at:], sql[at:])
		}
	}
}

var opensCall = regexp.MustCompile("^(?s:[`\\s]|--[^\n]*\n|/\\*.*?\\*/)*\\(")

// hideKeysOfCall stars, in text, the quoted text after the first argument of the call that sql
// starts with, and of such calls within it. It returns the call's length.
func hideKeysOfCall(text []byte, sql string) (at int) {
	type level struct{ keyed, inKey bool }
	var open []level
	for keyed := true; ; {
		span := callToken.FindStringIndex(sql[at:])
		if span == nil {
			return len(sql)
		}
		from, to := at+span[0], at+span[1]
		keyed, at = keyed || keyedCall.MatchString(sql[at:from]), to
		top := len(open) - 1
		switch c := sql[from]; {
		case c == '(', c == '[':
			open, keyed = append(open, level{keyed, top >= 0 && open[top].inKey}), false
		case c == '-', c == '/':
		case c == ';', top < 0, top == 0 && (c == ')' || c == ']'):
			return at
		case c == ')', c == ']':
			open = open[:top]
		case c == ',':
			open[top].inKey = open[top].inKey || open[top].keyed
		case keyByName.MatchString(sql[from:to]):
		case open[top].inKey, open[top].keyed && misplacedKey(sql[:from], sql[to:]):
			for i := range len(strings.TrimSuffix(sql[from+1:to], string(c))) {
				if text[from+1+i] != '\n' {
					text[from+1+i] = '*'
				}
			}
		}
	}
}

// misplacedKey reports whether quoted text in the first argument may be the key after all, because
// the arguments are swapped or the comma is missing.
func misplacedKey(before, after string) bool {
	before, after = strings.TrimSpace(before), strings.TrimSpace(after)
	return strings.HasPrefix(after, ")") || strings.HasSuffix(before, "(") && strings.HasPrefix(after, ",")
}
