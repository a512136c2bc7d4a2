package fn

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os"
	"regexp"
	"strings"
	"unicode"

	"github.com/frazil-dev/frazil/internal/diag"
)

func init() {
	register("Masking", Function{
		Name: "MASK_HMAC", Syntax: "MASK_HMAC(value, key)", Masking: true,
		Doc: "Returns the HMAC-SHA256 of a string, binary or integer value in hexadecimal: a stand-in that still joins and " +
			"counts, and that nobody without the key can test guesses against. The key is a constant. Write it as " +
			"'${NAME}' to read it from the environment and keep it out of the script.",
		Examples: []Example{{"LEFT(MASK_HMAC('what do ya want for nothing?', 'Jefe'), 16)", "5bdcc146bf60754e"}},
		Overloads: []Overload{
			{Params: []Param{anyBytes, AString}, Bind: bindHMAC},
			{Params: []Param{As(stringType, AnInteger), AString}, Bind: bindHMAC},
		},
	}, Function{
		Name: "MASK_KEEP_LAST", Syntax: "MASK_KEEP_LAST(s, n)", Masking: true,
		Doc:       "Puts a star for each character but the last n. A value of n characters or fewer is all stars, so that none is shown whole.",
		Examples:  []Example{{"MASK_KEEP_LAST('4111222233334444', 4)", "************4444"}, {"MASK_KEEP_LAST('123', 4)", "***"}},
		Overloads: []Overload{{Params: []Param{AString, AsBigInt}, Result: stringType, Kernel: BytesRows(keepLast)}},
	}, Function{
		Name: "MASK_EMAIL", Syntax: "MASK_EMAIL(s)", Masking: true,
		Doc: "Keeps an address's domain, and its first character if more follow, with three stars for the rest. " +
			"Text that is not one plain address becomes three stars.",
		Examples:  []Example{{"MASK_EMAIL('billing@example.com')", "b***@example.com"}, {"MASK_EMAIL('call 555 0134')", "***"}},
		Overloads: []Overload{{Params: []Param{AString}, Result: stringType, Kernel: BytesToBytes(appendMaskedAddress)}},
	})
}

var environmentName = regexp.MustCompile(`^\$\{(\w+)\}$`)

func bindHMAC(c *Call) error {
	key, _ := c.Args[1].Text()
	switch name := environmentName.FindStringSubmatch(key); {
	case name != nil:
		if key = os.Getenv(name[1]); key == "" {
			return fmt.Errorf("the environment variable %s, which holds the key of MASK_HMAC, is not set or is empty", name[1])
		}
	case strings.Contains(key, "${"):
		return errors.New("a key of MASK_HMAC that comes from the environment must be exactly '${NAME}'")
	case key == "":
		return diag.Newf("the key of MASK_HMAC must be a constant that is not empty").Hintf("write '${NAME}' to read it from the environment")
	default:
		c.Args[1].Secret = true
	}
	return bindDigest(c, func() hash.Hash { return hmac.New(sha256.New, []byte(key)) })
}

func keepLast(dst []byte, args []Input, row int) ([]byte, error) {
	s, kept := args[0].Bytes(row), args[1].Int(row)
	hidden := countChars(s)
	if kept > 0 && kept < int64(hidden) {
		hidden -= int(kept)
	}
	return append(insertBytes(dst, len(dst), '*', hidden), s[charOffset(s, int64(hidden)):]...), nil
}

func appendMaskedAddress(dst, s []byte) []byte {
	local, domain, _ := bytes.Cut(bytes.TrimSpace(s), []byte("@"))
	if len(local) == 0 || len(domain) == 0 || bytes.ContainsFunc(domain, outsideDomain) {
		return append(dst, "***"...)
	}
	if first := charOffset(local, 1); first < len(local) {
		dst = append(dst, local[:first]...)
	}
	return append(append(dst, "***@"...), domain...)
}

func outsideDomain(c rune) bool {
	return c != '.' && c != '-' && !unicode.IsLetter(c) && !unicode.IsDigit(c)
}
