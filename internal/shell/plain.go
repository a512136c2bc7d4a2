package shell

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// A plainReader leaves editing to the terminal, for when the screen cannot be drawn on.
type plainReader struct {
	lines   *bufio.Reader
	prompts io.Writer
}

func newPlainReader(input io.Reader, prompts io.Writer) plainReader {
	return plainReader{bufio.NewReader(input), prompts}
}

func (r plainReader) read() (string, error) {
	var text strings.Builder
	for fmt.Fprint(r.prompts, prompt); ; fmt.Fprintf(r.prompts, "%*s", len(prompt), "> ") {
		line, err := r.lines.ReadString('\n')
		if text.WriteString(line); err != nil || entered(text.String()) {
			return text.String(), err
		}
	}
}

func (plainReader) close() {}
