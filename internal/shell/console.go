package shell

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/frazil-dev/frazil/internal/result"
)

// A Console is standard error. On a terminal, what is written to it goes above a status, or above
// the statement that is being typed. It is safe for concurrent use.
type Console struct {
	file *os.File
	live bool

	mu     sync.Mutex
	status string
	// redraw is set while the editor has the terminal, with its cursor cursorRow rows below the prompt.
	redraw    func()
	cursorRow int
}

// NewConsole returns a console on a file, which need not be a terminal.
func NewConsole(file *os.File) *Console {
	return &Console{file: file, live: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

// Live reports whether the console can show a status.
func (c *Console) Live() bool { return c.live }

// Size returns the terminal's columns and rows.
func (c *Console) Size() (width, height int) {
	width, height, err := term.GetSize(int(c.file.Fd()))
	if err != nil || width == 0 || height == 0 {
		return 80, 24
	}
	return width, height
}

func (c *Console) Write(p []byte) (int, error) { return c.Above(c.file).Write(p) }

// Above returns a writer to w that keeps each write whole, and clear of the status.
func (c *Console) Above(w io.Writer) io.Writer { return consoleWriter{c, w} }

// SetStatus replaces the lines at the foot of the terminal. Those that are too wide are cut.
func (c *Console) SetStatus(status string) {
	if !c.live {
		return
	}
	width, _ := c.Size()
	lines := strings.Split(status, "\n")
	for i, line := range lines {
		lines[i] = result.Shorten(line, width-1)
	}
	status = strings.Join(lines, "\n")
	c.mu.Lock()
	defer c.mu.Unlock()
	if status != c.status {
		fmt.Fprint(c.file, eraseFrom(strings.Count(c.status, "\n"))+status)
		c.status = status
	}
}

func (c *Console) setEditing(redraw func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.redraw, c.cursorRow = redraw, 0
}

func (c *Console) setCursorRow(row int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cursorRow = row
}

// eraseFrom clears the screen from the start of the row that is so many above the cursor.
func eraseFrom(rows int) string {
	// Clearing from the first column of the top row would push the screen into some terminals' history.
	return strings.Repeat("\x1b[A", rows) + "\r \x1b[J\r"
}

type consoleWriter struct {
	console *Console
	w       io.Writer
}

func (cw consoleWriter) Write(p []byte) (int, error) {
	c := cw.console
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.redraw != nil:
		// The terminal is raw, and the editor climbs back to its prompt before it draws.
		defer c.redraw()
		text := bytes.ReplaceAll(p, []byte("\n"), []byte("\r\n"))
		_, err := fmt.Fprintf(cw.w, "%s%s%s", eraseFrom(c.cursorRow), text, strings.Repeat("\r\n", c.cursorRow))
		return len(p), err
	case c.status != "":
		fmt.Fprint(c.file, eraseFrom(strings.Count(c.status, "\n")))
		defer fmt.Fprint(c.file, c.status)
	}
	return cw.w.Write(p)
}
