package hands

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
)

// A view translates the paths that the model uses to those that bash sees.
type view interface {
	command(text string) string
	path(name string) (string, error)
	release()
}

// mounted is the view of an engine in which /workspace is real.
type mounted struct{}

func (mounted) command(text string) string { return text }

func (mounted) path(name string) (string, error) { return name, nil }

func (mounted) release() {}

// mapped is the view of the host engine, which can only pretend.
type mapped struct {
	workspace string
	// alias leads to workspace, and means the same in or out of shell quotes.
	alias string
	// aliasFolder is nil if the alias is the workspace itself.
	aliasFolder *fsutil.Temp
}

var (
	plainPath     = regexp.MustCompile(`^[\pL\pN/._-]+$`)
	workspaceWord = regexp.MustCompile(`(^|[\s"'=:<>(;|&]|\s-\pL)/workspace($|[^\pL\pN._-])`)
)

func newMapped(workspace string) (mapped, error) {
	if plainPath.MatchString(workspace) {
		return mapped{workspace: workspace, alias: workspace}, nil
	}
	folder, err := fsutil.NewTemp("/tmp", "oc-hands-")
	if err != nil {
		return mapped{}, err
	}
	m := mapped{workspace: workspace, alias: filepath.Join(folder.Dir, "workspace"), aliasFolder: folder}
	if err := os.Symlink(workspace, m.alias); err != nil {
		return mapped{}, errors.Join(err, folder.Remove())
	}
	return m, nil
}

func (m mapped) release() {
	if m.aliasFolder != nil {
		_ = m.aliasFolder.Remove() // the next one sweeps what is left
	}
}

func (m mapped) command(text string) string {
	// One character may both end a match and be needed to start the next.
	var out strings.Builder
	for {
		match := workspaceWord.FindStringSubmatchIndex(text)
		if match == nil {
			return out.String() + text
		}
		out.WriteString(text[:match[3]] + m.alias)
		text = text[match[4]:]
		if strings.HasPrefix(text, "/") {
			out.WriteByte('/')
			text = strings.TrimLeft(text, "/")
		}
	}
}

func (m mapped) path(name string) (string, error) {
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.workspace, path)
	} else if within(Workspace, path) && !within(m.workspace, path) {
		path = filepath.Join(m.workspace, strings.TrimPrefix(filepath.Clean(path), Workspace))
	}
	resolved, err := resolveExisting(filepath.Clean(path))
	if err != nil || !within(m.workspace, resolved) {
		return "", fmt.Errorf("the path does not lead to a place in %s", Workspace)
	}
	return resolved, nil
}

// resolveExisting follows the links in as much of a path as exists. A link
// that leads nowhere is an error.
func resolveExisting(path string) (string, error) {
	if _, err := os.Lstat(path); err == nil || errors.Is(err, fs.ErrPermission) {
		return filepath.EvalSymlinks(path)
	}
	parent, err := resolveExisting(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// within reports whether path is the folder or lies under it, going by names alone.
func within(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
