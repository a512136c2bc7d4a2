package diag

import (
	"regexp"
	"strings"
)

// urlPassword matches a URL up to its host; group 1 is the password, which may be badly escaped.
var urlPassword = regexp.MustCompile(`://[^\s'/:@]*:([^\s',]+)@`)

// hideURLPasswords returns text with a star for each byte of a password in a URL.
func hideURLPasswords(text string) string {
	return urlPassword.ReplaceAllStringFunc(text, func(url string) string {
		password := urlPassword.FindStringSubmatchIndex(url)
		return url[:password[2]] + strings.Repeat("*", password[3]-password[2]) + "@"
	})
}
