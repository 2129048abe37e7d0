package store

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
)

// Log yields the lines of the brain's log, which sessions of every format have, and whose files are of a bounded size.
func (r *Reader) Log() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var text strings.Builder
		for _, name := range []string{OlderLogName, LogName} {
			content, err := os.ReadFile(filepath.Join(r.Dir, name))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				yield("", err)
				return
			}
			text.Write(content)
		}
		for line := range strings.Lines(text.String()) {
			if !yield(strings.TrimRight(line, "\r\n"), nil) {
				return
			}
		}
	}
}
