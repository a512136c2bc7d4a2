package fn

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/frazil-dev/frazil/types"
)

var anyBytes = OfKind(types.VarChar, types.Char, types.VarBinary, types.Binary)

func init() {
	register(stringCategory, Function{
		Name: "TO_BASE64", Syntax: "TO_BASE64(s)", Doc: "Returns a string or binary value in base 64.",
		Examples:  []Example{{"TO_BASE64('ice')", "aWNl"}},
		Overloads: []Overload{{Params: []Param{anyBytes}, Result: stringType, Kernel: BytesToBytes(base64.StdEncoding.AppendEncode)}},
	}, Function{
		Name: "FROM_BASE64", Syntax: "FROM_BASE64(s)", Doc: "Returns the text that s holds in base 64. The padding may be left out.",
		Examples:  []Example{{"FROM_BASE64('aGk')", "hi"}},
		Overloads: []Overload{{Params: []Param{anyBytes}, Result: stringType, Bind: bindFromBase64}},
	}, Function{
		Name: "UNHEX", Syntax: "UNHEX(s)", Doc: "Returns the bytes that s holds in hexadecimal.",
		Examples:  []Example{{"DECODE(UNHEX('696365'), 'UTF-8')", "ice"}},
		Overloads: []Overload{{Params: []Param{AString}, Result: bytesType, Nulls: Possible, Bind: bindUnhex}},
	}, Function{
		Name: "ENCODE", Syntax: "ENCODE(s, charset)", Doc: "Returns the bytes of s in " + charsetNames + ".",
		Examples:  []Example{{"TO_BASE64(ENCODE('é', 'ISO-8859-1'))", "6Q=="}},
		Overloads: []Overload{{Params: []Param{AString, AString}, Result: bytesType, Bind: bindCharset(charset.encode, errNotEncodable)}},
	}, Function{
		Name: "DECODE", Syntax: "DECODE(bytes, charset)", Doc: "Reads bytes as text, in the same character sets as ENCODE.",
		Examples:  []Example{{"DECODE(x'00e9', 'UTF-16BE')", "é"}},
		Overloads: []Overload{{Params: []Param{ABinary, AString}, Result: stringType, Bind: bindCharset(charset.decode, errNotDecodable)}},
	})
}

const charsetNames = "UTF-8, UTF-16, UTF-16BE, UTF-16LE, ISO-8859-1 or US-ASCII"

var (
	errBase64       = errors.New("the text is not valid base 64")
	errHex          = errors.New("the text is not pairs of hexadecimal digits")
	errCharset      = errors.New("the character set must be " + charsetNames)
	errNotEncodable = errors.New("the character set lacks one of the text's characters")
	errNotDecodable = errors.New("the bytes are not valid text in their character set")
)

func bindFromBase64(c *Call) error {
	c.Kernel = BytesRows(func(dst []byte, args []Input, row int) ([]byte, error) {
		s, encoding := args[0].Bytes(row), base64.RawStdEncoding
		if bytes.IndexByte(s, '=') >= 0 {
			encoding = base64.StdEncoding
		}
		out, err := encoding.AppendDecode(dst, s)
		if err != nil {
			return nil, errBase64
		}
		out, valid := repairUTF8(out, len(dst))
		if !valid {
			return out, c.madeUp(errNotDecodable)
		}
		return out, nil
	})
	return nil
}

func bindUnhex(c *Call) error {
	c.Kernel = BytesRows(func(dst []byte, args []Input, row int) (_ []byte, err error) {
		s := args[0].Bytes(row)
		if len(s)%2 == 1 && !c.Strict && unicode.Is(unicode.ASCII_Hex_Digit, rune(s[0])) {
			dst, s = append(dst, 0), s[1:] // Flink takes an odd first digit as 0
		}
		if dst, err = hex.AppendDecode(dst, s); err != nil {
			return nil, c.unreadable(errHex)
		}
		return dst, nil
	})
	return nil
}

// A charset has one byte for each character up to last, or is UTF-16 in some order, or else is UTF-8.
type charset struct {
	last   rune
	order  byteOrder
	marked bool // text starts with a byte order mark
}

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

func charsetNamed(name string) (charset, error) {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToUpper(name)) {
	case "UTF8":
		return charset{}, nil
	case "UTF16":
		return charset{order: binary.BigEndian, marked: true}, nil
	case "UTF16BE":
		return charset{order: binary.BigEndian}, nil
	case "UTF16LE":
		return charset{order: binary.LittleEndian}, nil
	case "ISO88591", "LATIN1":
		return charset{last: unicode.MaxLatin1}, nil
	case "USASCII", "ASCII":
		return charset{last: unicode.MaxASCII}, nil
	}
	return charset{}, fmt.Errorf("%w, not %s", errCharset, name)
}

func bindCharset(convert func(cs charset, dst, s []byte) ([]byte, bool), lossy error) func(*Call) error {
	return func(c *Call) error {
		charsets, err := prepare(c, 1, "", errCharset, charsetNamed)
		c.NewKernel = bytesWith(charsets, func(dst []byte, cs charset, args []Input, row int) ([]byte, error) {
			dst, exact := convert(cs, dst, args[0].Bytes(row))
			if !exact {
				return dst, c.madeUp(lossy)
			}
			return dst, nil
		})
		return err
	}
}

const byteOrderMark = 0xfeff

// encode puts a question mark for a character that the set lacks.
func (cs charset) encode(dst, s []byte) (_ []byte, exact bool) {
	if cs.order == nil && (cs.last == 0 || asciiPrefix(s) == len(s)) {
		return append(dst, s...), true
	}
	if cs.marked && len(s) > 0 {
		dst = cs.order.AppendUint16(dst, byteOrderMark)
	}
	exact = true
	for _, c := range view(s) {
		switch {
		case cs.order != nil:
			var units [2]uint16
			for _, unit := range utf16.AppendRune(units[:0], c) {
				dst = cs.order.AppendUint16(dst, unit)
			}
		case c <= cs.last:
			dst = append(dst, byte(c))
		default:
			dst, exact = append(dst, '?'), false
		}
	}
	return dst, exact
}

// decode puts U+FFFD for bytes that are not a character.
func (cs charset) decode(dst, s []byte) (_ []byte, exact bool) {
	switch {
	case cs.order != nil:
		return cs.decodeUTF16(dst, s)
	case cs.last == 0:
		return repairUTF8(append(dst, s...), len(dst))
	}
	exact = true
	for _, b := range s {
		c := rune(b)
		if c > cs.last {
			c, exact = utf8.RuneError, false
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst, exact
}

// repairUTF8 puts U+FFFD for what is not valid in dst[from:].
func repairUTF8(dst []byte, from int) (_ []byte, wasValid bool) {
	if utf8.Valid(dst[from:]) {
		return dst, true
	}
	repaired, _ := textunicode.UTF8.NewDecoder().Bytes(dst[from:]) // it replaces, and never fails
	return append(dst[:from], repaired...), false
}

func (cs charset) decodeUTF16(dst, s []byte) (_ []byte, exact bool) {
	if cs.marked && len(s) >= 2 {
		if binary.LittleEndian.Uint16(s) == byteOrderMark {
			cs.order = binary.LittleEndian
		}
		if cs.order.Uint16(s) == byteOrderMark {
			s = s[2:]
		}
	}
	for exact = true; len(s) > 0; {
		c, size := utf8.RuneError, len(s)
		if len(s) >= 2 {
			c, size = rune(cs.order.Uint16(s)), 2
		}
		if isHigh := c>>10 == 0xd800>>10; isHigh && len(s) >= 4 {
			c, size = utf16.DecodeRune(c, rune(cs.order.Uint16(s[2:]))), 4
		}
		exact = exact && !utf16.IsSurrogate(c) && (c != utf8.RuneError || size == 2)
		dst, s = utf8.AppendRune(dst, c), s[size:]
	}
	return dst, exact
}
