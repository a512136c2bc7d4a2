package fn

import (
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"github.com/frazil-dev/frazil/internal/value"
)

func init() {
	register(stringCategory, Function{
		Name: "PARSE_URL", Syntax: "PARSE_URL(url, part [, key])",
		Doc: "Returns a part of a URL, still encoded, or NULL if it has none. The part is " + urlPartNames +
			". With QUERY and a key, it returns that parameter's value.",
		Examples: []Example{
			{"PARSE_URL('https://example.com:8443/a?x=1', 'HOST')", "example.com"},
			{"PARSE_URL('https://example.com/a?x=1&y=2', 'QUERY', 'y')", "2"},
		},
		Overloads: []Overload{{Params: []Param{AString, AString, AString}, Optional: 1, Result: stringType, Nulls: Possible, Bind: bindParseURL}},
	}, Function{
		Name: "URL_ENCODE", Syntax: "URL_ENCODE(s)", Doc: "Escapes s as a form does (application/x-www-form-urlencoded).",
		Examples:  []Example{{"URL_ENCODE('a b&é')", "a+b%26%C3%A9"}},
		Overloads: []Overload{{Params: []Param{AString}, Result: stringType, Nulls: Possible, Kernel: BytesToBytes(appendFormEncoded)}},
	}, Function{
		Name: "URL_DECODE", Syntax: "URL_DECODE(s)", Doc: "Undoes URL_ENCODE.", Examples: []Example{{"URL_DECODE('a+b%26%C3%A9')", "a b&é"}},
		Overloads: []Overload{{Params: []Param{AString}, Result: stringType, Nulls: Possible, Bind: bindURLDecode}},
	})
}

const urlPartNames = "PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF"

var (
	errURL       = errors.New("the text is not an absolute URL")
	errURLPart   = errors.New("the part of a URL must be " + urlPartNames + ", and only QUERY takes a key")
	errURLEscape = errors.New("the text has a % that two hexadecimal digits do not follow")
)

func appendFormEncoded(dst, s []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, b := range s {
		switch {
		case isASCIILetter(b), b-'0' <= 9, b == '-', b == '_', b == '.', b == '*':
			dst = append(dst, b)
		case b == ' ':
			dst = append(dst, '+')
		default:
			dst = append(dst, '%', digits[b>>4], digits[b&15])
		}
	}
	return dst
}

func bindURLDecode(c *Call) error {
	c.Kernel = BytesRows(func(dst []byte, args []Input, row int) (_ []byte, err error) {
		s, start := args[0].Bytes(row), len(dst)
		for i := 0; i < len(s); i++ {
			switch s[i] {
			case '+':
				dst = append(dst, ' ')
			case '%':
				if dst, err = hex.AppendDecode(dst, s[i+1:min(i+3, len(s))]); err != nil || i+1 == len(s) {
					return nil, c.unreadable(errURLEscape)
				}
				i += 2
			default:
				dst = append(dst, s[i])
			}
		}
		dst, valid := repairUTF8(dst, start)
		if !valid {
			return dst, c.madeUp(errNotDecodable)
		}
		return dst, nil
	})
	return nil
}

// The parts of a URL, in the order of urlParts.
const (
	urlProtocol = iota
	urlAuthority
	urlUserInfo
	urlHost
	urlFile
	urlPath
	urlQuery
	urlRef
)

var (
	urlParts = []string{"PROTOCOL", "AUTHORITY", "USERINFO", "HOST", "FILE", "PATH", "QUERY", "REF"}
	// javaProtocols are the only ones that Flink reads.
	javaProtocols = []string{"http", "https", "ftp", "file", "jar", "mailto", "jrt", "jmod"}
)

// A splitURL is a URL taken apart as java.net.URL does it: unlike net/url, it neither decodes nor
// allocates, and takes the stray spaces and percent signs that real URLs have.
type splitURL struct {
	text    [urlRef + 1]string
	present [urlRef + 1]bool
}

func (u *splitURL) parse(s string) bool {
	u.present[urlProtocol], u.present[urlHost], u.present[urlFile], u.present[urlPath] = true, true, true, true
	protocol, s, ok := strings.Cut(s, ":")
	const protocolChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-."
	if !ok || protocol == "" || !isASCIILetter(protocol[0]) || strings.TrimLeft(protocol, protocolChars) != "" {
		return false
	}
	u.text[urlProtocol] = protocol
	s, u.text[urlRef], u.present[urlRef] = strings.Cut(s, "#")
	if strings.HasPrefix(s, "//") && !strings.HasPrefix(s, "////") {
		end := strings.IndexAny(s[2:], "/?")
		if end < 0 {
			end = len(s) - 2
		}
		if !u.parseAuthority(s[2 : 2+end]) {
			return false
		}
		s = s[2+end:]
	}
	u.text[urlFile] = s
	u.text[urlPath], u.text[urlQuery], u.present[urlQuery] = strings.Cut(s, "?")
	return true
}

func (u *splitURL) parseAuthority(s string) bool {
	u.text[urlAuthority], u.present[urlAuthority] = s, true
	if user, rest, ok := strings.Cut(s, "@"); ok {
		if strings.Contains(rest, "@") {
			return true
		}
		u.text[urlUserInfo], u.present[urlUserInfo], s = user, true, rest
	}
	port := ""
	if i := strings.LastIndexByte(s, ':'); i > strings.LastIndexByte(s, ']') {
		s, port = s[:i], s[i+1:]
	}
	u.text[urlHost] = s
	return strings.TrimLeft(port, "0123456789") == "" && (strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") || !strings.ContainsAny(s, ":["))
}

func (u *splitURL) isJavaProtocol() bool {
	return slices.ContainsFunc(javaProtocols, func(p string) bool { return strings.EqualFold(p, u.text[urlProtocol]) })
}

func bindParseURL(c *Call) error {
	parts, err := prepare(c, 1, "", c.unreadable(errURLPart), func(name string) (int, error) {
		if part := slices.Index(urlParts, name); part == urlQuery || part >= 0 && len(c.Args) == 2 {
			return part, nil
		}
		return 0, errURLPart
	})
	c.NewKernel = bytesWith(parts, func(dst []byte, part int, args []Input, row int) ([]byte, error) {
		var u splitURL
		switch s := view(value.TrimControls(args[0].Bytes(row))); {
		case s == "":
			return nil, ErrNull
		case !u.parse(s), !c.Strict && !u.isJavaProtocol():
			return nil, c.unreadable(errURL)
		case !u.present[part]:
			return nil, ErrNull
		case len(args) > 2:
			return appendParameter(dst, u.text[urlQuery], args[2].Text(row))
		case part == urlProtocol:
			for i := range len(u.text[part]) {
				dst = append(dst, u.text[part][i]|0x20) // the digits and signs have that bit already
			}
			return dst, nil
		}
		return append(dst, u.text[part]...), nil
	})
	return err
}

func appendParameter(dst []byte, query, key string) ([]byte, error) {
	for pair := range strings.SplitSeq(query, "&") {
		if rest, ok := strings.CutPrefix(pair, key); ok && strings.HasPrefix(rest, "=") {
			return append(dst, rest[1:]...), nil
		}
	}
	return nil, ErrNull
}
