package project

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/moby/patternmatcher/ignorefile"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
)

// IgnoreName is oc's own file of ignore rules.
const IgnoreName = ".ocignore"

// IgnoreNames are the files that may hold the rules. Only the first that exists is read.
func IgnoreNames() []string { return []string{IgnoreName, ".dockerignore"} }

const maxIgnoreBytes = 1 << 20

// LoadIgnore reads the project's ignore rules.
func (p *Project) LoadIgnore() (*Ignore, error) { return loadIgnore(p.Dir, IgnoreNames()...) }

// LoadPartIgnore reads those of another part of its context. A .dockerignore there
// is for another image, and often leaves out the build's output.
func LoadPartIgnore(dir string) (*Ignore, error) { return loadIgnore(dir, IgnoreName) }

func loadIgnore(dir string, names ...string) (*Ignore, error) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		// A link that leads nowhere is not an absent file: what it was to leave out would be published.
		if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
			continue
		}
		patterns, err := readIgnoreFile(path)
		if err != nil && problem.HintOf(err) == "" {
			return nil, problem.New(problem.Local, "cannot read %s: %w", name, err).Hint("make it a text file with one pattern a line")
		} else if err != nil {
			return nil, err
		}
		return newIgnore(name, patterns)
	}
	return newIgnore("", nil)
}

func readIgnoreFile(path string) ([]string, error) {
	text, err := textfile.ReadLoose(path, maxIgnoreBytes)
	if err != nil {
		return nil, err
	}
	// The usual rules for macOS have a CR in brackets, for the file "Icon\r".
	lines := strings.Split(strings.ReplaceAll(text, "[\n]", "[\r]"), "\n")
	for i, line := range lines {
		// Joining files and pasting leave these, and a pattern with one would match nothing.
		if lines[i] = strings.Trim(line, "\uFEFF\u200B\x1a"); isComment(lines[i]) {
			lines[i] = ""
		}
		if len(lines[i]) >= bufio.MaxScanTokenSize {
			return nil, fmt.Errorf("line %d is too long for a pattern", i+1)
		}
		if err := textfile.Check(path, i+1, lines[i]); err != nil {
			return nil, err
		}
	}
	return ignorefile.ReadAll(strings.NewReader(strings.Join(lines, "\n")))
}

// isComment lets one be of any length and encoding. An indented "#" starts a pattern, as for Docker, unless it is not text.
func isComment(line string) bool {
	return strings.HasPrefix(line, "#") || strings.HasPrefix(strings.TrimSpace(line), "#") && !utf8.ValidString(line)
}
