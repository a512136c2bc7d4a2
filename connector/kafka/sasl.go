package kafka

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/frazil-dev/frazil/connector"
)

// readSASL returns the way to log in, or nil if there is none.
func readSASL(properties connector.Options, protocol string) sasl.Mechanism {
	const mechanismKey, jaasKey = "sasl.mechanism", "sasl.jaas.config"
	properties.Accept(mechanismKey, jaasKey)
	if !strings.HasPrefix(protocol, "SASL_") {
		for _, key := range []string{jaasKey, mechanismKey} {
			if properties.String(key, "") != "" {
				properties.Fail(key, "has no effect, as '%s' is %s; set that to SASL_SSL or SASL_PLAINTEXT",
					properties.Key("security.protocol"), protocol)
			}
		}
		return nil
	}
	name := strings.ToUpper(strings.TrimSpace(properties.String(mechanismKey, "")))
	if name != "PLAIN" && name != "SCRAM-SHA-256" && name != "SCRAM-SHA-512" {
		if name == "" {
			name = "GSSAPI by default"
		} else {
			// The mechanism's own settings would otherwise be reported first, as misspellings.
			properties.Under("sasl.").All()
		}
		properties.Fail(mechanismKey, "is %s, which is not supported; the mechanisms are PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512", name)
		return nil
	}
	login, err := parseJAAS(properties.Required(jaasKey))
	if err != nil {
		properties.Fail(jaasKey, `%v; write it like org.apache.kafka.common.security.plain.PlainLoginModule required username="…" password="…";`, err)
		return nil
	}
	auth := scram.Auth{User: login["username"], Pass: login["password"], IsToken: strings.EqualFold(login["tokenauth"], "true")}
	switch name {
	case "SCRAM-SHA-256":
		return auth.AsSha256Mechanism()
	case "SCRAM-SHA-512":
		return auth.AsSha512Mechanism()
	}
	return plain.Auth{User: auth.User, Pass: auth.Pass}.AsMechanism()
}

const jaasGap = `(?:\s|//[^\n]*|/\*(?s:.*?)\*/)*`

var (
	// A shaded class has another package, so only the class's own name counts.
	jaasModule = regexp.MustCompile(`^` + jaasGap + `[\w.$]*\b(?:Plain|Scram)LoginModule\s+(?i:required|requisite|sufficient|optional)\b`)
	jaasOption = regexp.MustCompile(`^` + jaasGap + `([\w.$-]+)\s*=\s*("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[^\s"';=]+)`)
	jaasEnd    = regexp.MustCompile(`^` + jaasGap + `;?` + jaasGap + `$`)
	jaasEscape = regexp.MustCompile(`\\(?:[0-3][0-7]{2}|[0-7]{1,2}|.)`)
)

// parseJAAS returns the options of a JAAS entry. Its errors hold no part of the text.
func parseJAAS(text string) (map[string]string, error) {
	module := jaasModule.FindString(text)
	if module == "" {
		return nil, errors.New("must start with PlainLoginModule or ScramLoginModule and 'required'")
	}
	login := map[string]string{}
	for text = text[len(module):]; !jaasEnd.MatchString(text); {
		match := jaasOption.FindStringSubmatch(text)
		if match == nil {
			return nil, errors.New("has an unclosed quote, or text that is not name=value")
		}
		value := match[2]
		if value[0] == '"' || value[0] == '\'' {
			value = jaasEscape.ReplaceAllStringFunc(value[1:len(value)-1], unescapeJAAS)
		}
		login[match[1]], text = value, text[len(match[0]):]
	}
	if login["username"] == "" || login["password"] == "" {
		return nil, errors.New("needs a username and a password")
	}
	return login, nil
}

// unescapeJAAS reads a backslash escape as java.io.StreamTokenizer does.
func unescapeJAAS(escape string) string {
	if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
		return string(rune(code))
	}
	if i := strings.Index("abfnrtv", escape[1:]); i >= 0 {
		return "\a\b\f\n\r\t\v"[i : i+1]
	}
	return escape[1:]
}
