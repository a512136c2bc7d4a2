package diag

import "regexp"

const secretWords = `(?:password|secret|token|credential|jaas|keystore\.key|user[-.]info|authorization|api-key)`

var (
	secretKey = regexp.MustCompile(`(?i)` + secretWords)
	// secretOption matches a quoted option that holds a secret; group 1 is its value.
	secretOption = regexp.MustCompile(`(?i)'[\w.-]*` + secretWords + `[\w.-]*'\s*=?\s*'((?:[^']|'')*)`)
	// secretSetting matches the same in a SET without quotes.
	secretSetting = regexp.MustCompile(`(?i)\bSET\s+'?[\w.-]*` + secretWords + `[\w.-]*'?\s*=\s*('(?:[^']|'')*|[^\s;]*)`)
)

// HideSecret returns the value of an option, or stars if its key suggests a secret.
func HideSecret(key, value string) string {
	if secretKey.MatchString(key) {
		return "******"
	}
	return hideURLPasswords(value)
}

// HideSecrets returns SQL with a star for each byte of a masking key, and of an option's value
// that may be a secret.
func HideSecrets(sql string) string {
	text := []byte(hideURLPasswords(HideKeys(sql)))
	for _, match := range append(secretOption.FindAllSubmatchIndex(text, -1), secretSetting.FindAllSubmatchIndex(text, -1)...) {
		if match[2] < match[3] && text[match[2]] == '\'' && text[match[2]-1] != '\'' {
			match[2]++
		}
		for i := match[2]; i < match[3]; i++ {
			if text[i] != '\n' {
				text[i] = '*'
			}
		}
	}
	return string(text)
}
