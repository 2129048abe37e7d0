package ui

import (
	"errors"
	"io"
	"os"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
)

const (
	historyLength = 1000
	historyTitle  = "# oc prompt history, format "
	historyHeader = historyTitle + "1\n"
)

// History is a prompt's earlier lines, kept in a file between runs. A line that
// cannot be saved is not worth an error, but no failure harms the saved ones.
type History struct {
	// path is empty if the file must be left alone.
	path  string
	lines []string
}

// LoadHistory reads the history at path, which need not exist.
func LoadHistory(path string) *History {
	content, err := os.ReadFile(path)
	text := strings.TrimPrefix(string(content), historyHeader)
	newer := len(text) == len(content) && strings.HasPrefix(text, historyTitle)
	if newer || err != nil && !errors.Is(err, os.ErrNotExist) {
		return &History{}
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	h := &History{path: path, lines: lines[max(0, len(lines)-historyLength):]}
	if len(lines) > 2*historyLength {
		kept := historyHeader + strings.Join(h.lines, "\n") + "\n"
		_ = fsutil.ReplaceWith(fsutil.RealPath(path), []byte(kept)) // the long file stays whole, and the next run tries again
	}
	return h
}

// Add implements term.History.
func (h *History) Add(line string) {
	if strings.TrimSpace(line) == "" || h.Len() > 0 && h.At(0) == line {
		return
	}
	h.lines = append(h.lines, line)
	if h.path != "" {
		_ = h.save(line + "\n") // this run still has the line
	}
}

// save appends, so that several sessions can share the file.
func (h *History) save(text string) (err error) {
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	} else if end == 0 {
		text = historyHeader + text
	}
	n, err := file.WriteString(text)
	if err != nil && n > 0 {
		// Half a command would be recalled as if it were whole.
		return errors.Join(err, file.Truncate(end))
	}
	return err
}

// Len implements term.History.
func (h *History) Len() int { return len(h.lines) }

// At implements term.History: 0 is the newest line.
func (h *History) At(i int) string { return h.lines[len(h.lines)-1-i] }
