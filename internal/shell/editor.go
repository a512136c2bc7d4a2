package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"
	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

const (
	// makeRoom scrolls, if need be, so that two rows are free below the cursor.
	makeRoom = "\x1bD\x1bD\x1b[2A"
	// endEditing shows the cursor, and turns bracketed paste off.
	endEditing = "\x1b[?25h\x1b[?2004l\r\n"
	indent     = "  "
)

var editorOptions = map[string]any{
	"enable-bracketed-paste":       true,
	"completion-ignore-case":       true,
	"menu-complete-display-prefix": true,
	"multiline-column":             false,
	"convert-meta":                 false,
	"input-meta":                   true,
	"output-meta":                  true,
	// The probe throws away keys that arrive along with the terminal's answer.
	"cursor-position-probe": false,
}

var editorKeys = map[string]string{
	`\M-[A`: "up-line-or-history", `\M-OA`: "up-line-or-history",
	`\M-[B`: "down-line-or-history", `\M-OB`: "down-line-or-history",
	`\C-i`: "complete-or-indent",
	`\C-c`: "discard",
	`\C-m`: "accept-line", `\C-j`: "accept-line",
}

// An editor edits a whole statement at a time.
type editor struct {
	*readline.Shell
	console *Console
	cooked  *term.State
}

func newEditor(ctx context.Context, sh *shell) (_ *editor, err error) {
	e := &editor{Shell: readline.NewShell(inputrc.WithApp("frazil")), console: sh.Console}
	if e.cooked, err = term.GetState(int(os.Stdin.Fd())); err != nil {
		return nil, err
	}
	for name, value := range editorOptions {
		err = errors.Join(err, e.Config.Set(name, value))
	}
	for keys, action := range editorKeys {
		err = errors.Join(err, e.Config.Bind("emacs", inputrc.Unescape(keys), action, false))
	}
	e.Prompt.Primary(func() string { return prompt })
	e.AcceptMultiline = func(line []rune) bool { return entered(string(line)) }
	e.SyntaxHighlighter = e.beforeDrawing
	e.History.Add("history", openHistory(sh.History, sh.Session.Log))

	complete := func(line []rune, cursor int) (string, []string) {
		return completions(ctx, sh.session, string(line[:cursor]), string(line[cursor:]))
	}
	e.Completer = func(line []rune, cursor int) readline.Completions {
		typed, candidates := complete(line, cursor)
		offered := readline.CompleteValues(candidates...).NoSpace()
		offered.PREFIX = typed
		return offered
	}
	e.Keymap.Register(map[string]func(){
		"complete-or-indent": func() { e.completeOrIndent(complete) },
		"discard":            e.discard,
	})
	return e, err
}

// discard ends the read with nothing. The library's own abort would also swallow the next key.
func (e *editor) discard() {
	e.Display.AcceptLine()
	e.History.Accept(false, false, readline.ErrInterrupt)
}

func (e *editor) completeOrIndent(complete func([]rune, int) (string, []string)) {
	line, cursor := e.Line(), e.Cursor()
	before := string((*line)[:cursor.Pos()])
	// Keys that are already waiting mean a paste, in a terminal that does not mark one.
	if strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]) == "" || !e.Keys.Empty() {
		cursor.InsertAt([]rune(indent)...)
		return
	}
	typed, candidates := complete(*line, cursor.Pos())
	if len(candidates) != 1 {
		e.Keymap.Commands()["complete"]()
		return
	}
	// The library would not put `value` in the place of val.
	start := cursor.Pos() - len([]rune(typed))
	line.Cut(start, cursor.Pos())
	cursor.Set(start)
	cursor.InsertAt([]rune(candidates[0])...)
}

// beforeDrawing tells the console where the cursor will be. It also keeps the text off the bottom
// row, on which the library cannot draw without its probe.
func (e *editor) beforeDrawing(line []rune) string {
	width, _ := e.console.Size()
	row := -1
	for text := range strings.SplitSeq(string(line[:min(len(line), e.Cursor().Pos())]), "\n") {
		row += 1 + (len(prompt)+uniseg.StringWidth(text))/width
	}
	e.console.setCursorRow(row)
	return string(line) + makeRoom
}

func (e *editor) read() (string, error) {
	e.console.setEditing(e.Keys.RequestRefresh)
	defer e.console.setEditing(nil)
	text, err := e.Readline()
	if errors.Is(err, readline.ErrInterrupt) {
		return "", nil
	}
	return text, err
}

func (e *editor) close() {
	e.console.setEditing(nil)
	_ = term.Restore(int(os.Stdin.Fd()), e.cooked) // After a hang-up there is no terminal to restore.
	fmt.Fprint(e.console, endEditing)
}
