package cli

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

const eraseLine = "\r\x1b[K"

// A console is standard error. On a terminal it keeps a status line below everything else.
type console struct {
	file *os.File
	live bool

	mu     sync.Mutex
	status string
}

func newConsole(file *os.File) *console {
	return &console{file: file, live: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (c *console) Write(p []byte) (int, error) { return c.above(c.file).Write(p) }

// above returns a writer to w that keeps each write whole, and clear of the status line.
func (c *console) above(w io.Writer) io.Writer { return consoleWriter{c, w} }

func (c *console) setStatus(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.live || status == c.status {
		return
	}
	if width, _, err := term.GetSize(int(c.file.Fd())); err == nil && width > 0 {
		status = status[:min(len(status), width-1)]
	}
	c.status = status
	fmt.Fprint(c.file, eraseLine, status)
}

type consoleWriter struct {
	console *console
	w       io.Writer
}

func (cw consoleWriter) Write(p []byte) (int, error) {
	c := cw.console
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.status != "" {
		fmt.Fprint(c.file, eraseLine)
		defer fmt.Fprint(c.file, c.status)
	}
	return cw.w.Write(p)
}
