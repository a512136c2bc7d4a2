package raw

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// A transcoder converts between UTF-8 and another character set. A result is good until the next call.
type transcoder struct {
	decoder *encoding.Decoder
	encoder *encoding.Encoder
	// lossless refuses what the character set lacks, in place of a substitute.
	lossless bool
	buffer   []byte
}

func newTranscoder(charset encoding.Encoding, lossless bool) transcoder {
	return transcoder{decoder: charset.NewDecoder(), encoder: charset.NewEncoder(), lossless: lossless}
}

func (t *transcoder) toUTF8(text []byte) (_ []byte, err error) {
	t.buffer, _, err = transform.Append(t.decoder, t.buffer[:0], text)
	if err != nil || t.lossless && bytes.Contains(t.buffer, []byte(string(utf8.RuneError))) {
		return nil, errCharset
	}
	return t.buffer, nil
}

func (t *transcoder) fromUTF8(text []byte) ([]byte, error) {
	t.buffer = t.buffer[:0]
	for {
		var done int
		var err error
		if t.buffer, done, err = transform.Append(t.encoder, t.buffer, text); err == nil {
			return t.buffer, nil
		} else if t.lossless {
			return nil, errUnmapped
		}
		_, size := utf8.DecodeRune(text[done:])
		t.buffer, text = append(t.buffer, '?'), text[done+size:]
	}
}
