package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/frazil-dev/frazil/internal/diag"
)

// historySize is how many entries are recalled. The file is cut back once it has twice as many.
const historySize = 1000

var fromEnvironment = regexp.MustCompile(`'\$\{\w+\}'`)

// A history keeps what was entered, with a quoted line in its file for each entry that has no secret.
type history struct {
	path    string
	log     *slog.Logger
	entries []string
}

// openHistory never fails: the shell is of use without its history.
func openHistory(path string, log *slog.Logger) *history {
	h := &history{path: path, log: log}
	if err := h.load(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		h.giveUp(err)
	}
	return h
}

func (h *history) giveUp(err error) {
	h.log.Warn("the history will not be saved", "error", err)
	h.path = ""
}

func (h *history) load() error {
	text, err := os.ReadFile(h.path)
	if err != nil {
		return err
	}
	lines := strings.SplitAfter(string(text), "\n")
	newest := lines[max(0, len(lines)-1-historySize):]
	for _, line := range newest {
		if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			h.entries = append(h.entries, entry)
		}
	}
	if len(lines) > 2*historySize {
		return os.WriteFile(h.path, []byte(strings.Join(newest, "")), 0o600)
	}
	return nil
}

func holdsSecret(text string) bool {
	text = fromEnvironment.ReplaceAllString(text, "''")
	return diag.HideSecrets(text) != text
}

func (h *history) save(entry string) error {
	if err := os.MkdirAll(filepath.Dir(h.path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, strconv.Quote(entry))
	return errors.Join(err, file.Close())
}

// Write, GetLine, Len and Dump implement readline.History.

func (h *history) Write(entry string) (int, error) {
	if entry = strings.TrimSpace(entry); commandOf(entry) != "" {
		return h.Len(), nil
	}
	h.entries = append(h.entries, entry)
	if h.path != "" && !holdsSecret(entry) {
		if err := h.save(entry); err != nil {
			h.giveUp(err)
		}
	}
	return h.Len(), nil
}

func (h *history) GetLine(i int) (string, error) {
	if i < 0 || i >= len(h.entries) {
		return "", errors.New("no such entry in the history")
	}
	return h.entries[i], nil
}

func (h *history) Len() int  { return len(h.entries) }
func (h *history) Dump() any { return h.entries }
