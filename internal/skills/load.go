package skills

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
)

// Load reads the skills in dir, each a folder of its own. Errors call dir by the given name.
func Load(dir, name string) (*Bundle, error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, problem.New(problem.Local, "agent.skills names %s, and there is no such folder", name).
			Hint("make it, with a folder in it for each skill, as in %s", filepath.Join(name, "review", ManifestName))
	}
	l := &loader{tree: os.DirFS(dir), name: name, bundle: &Bundle{}}
	if err := fs.WalkDir(l.tree, ".", l.visit); err != nil {
		return nil, err
	}
	return l.bundle, nil
}

type loader struct {
	tree   fs.FS
	name   string
	bundle *Bundle
	size   int
}

func (l *loader) visit(path string, entry fs.DirEntry, err error) error {
	shown, atTop := filepath.Join(l.name, path), !strings.Contains(path, "/")
	switch {
	case err != nil:
		return problem.New(problem.Local, "cannot read %s: %w", shown, errors.Unwrap(err))
	case path == ".":
	case isLitter(entry.Name()) && entry.IsDir():
		return fs.SkipDir
	case isLitter(entry.Name()):
	case !utf8.ValidString(path):
		return problem.New(problem.Local, "the name %q is not UTF-8", shown).Hint("rename it")
	case !entry.IsDir() && !entry.Type().IsRegular():
		return problem.New(problem.Local, "%s is a link or a special file, and a bundle of skills holds only plain ones", shown).Hint("put a copy in its place")
	case atTop && entry.IsDir():
		return l.checkHasManifest(path)
	case atTop && l.looksLikeSkill(path):
		return problem.New(problem.Local, "%s is not in a skill's folder", shown).
			Hint("move it to %s; agent.skills names the folder that holds each skill's folder", filepath.Join(l.name, "NAME", ManifestName))
	case !atTop && !entry.IsDir():
		return l.add(path, shown)
	}
	return nil
}

// looksLikeSkill tells one that lacks its folder from a note such as README.md.
func (l *loader) looksLikeSkill(path string) bool {
	file, _ := l.read(path) // what cannot be read is left out too
	return strings.EqualFold(path, ManifestName) || filepath.Ext(path) == ".md" && strings.HasPrefix(strings.TrimPrefix(file.Text, "\uFEFF"), "---")
}

// isLitter is true of what editors, file managers and Python leave in a folder.
func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") ||
		slices.Contains([]string{"__pycache__", "Thumbs.db"}, name)
}

// checkHasManifest goes by the listing, since some file systems would open skill.md for SKILL.md.
func (l *loader) checkHasManifest(skill string) error {
	entries, err := fs.ReadDir(l.tree, skill)
	if err != nil {
		return nil // the walk meets it next, and reports it
	}
	hint := "write one, with a name and a description, or move the folder out of " + l.name
	for _, entry := range entries {
		if entry.Name() == ManifestName && !entry.IsDir() {
			return nil
		} else if strings.EqualFold(entry.Name(), ManifestName) && !entry.IsDir() {
			hint = "rename " + entry.Name() + " to " + ManifestName
		}
	}
	return problem.New(problem.Local, "%s has no %s", filepath.Join(l.name, skill), ManifestName).Hint("%s", hint)
}

func (l *loader) add(path, shown string) error {
	if len(l.bundle.Files) == MaxFiles {
		return problem.New(problem.Local, "%s is file %d of the skills, and the platform takes %d", shown, MaxFiles+1, MaxFiles).Hint("join or remove some")
	}
	file, err := l.read(path)
	if err != nil {
		return problem.New(problem.Local, "cannot read %s: %w", shown, errors.Unwrap(err))
	}
	if l.size += len(file.Text); l.size > MaxBytes {
		return problem.New(problem.Local, "%s takes the skills past the platform's limit of %d KiB in all", shown, MaxBytes>>10).
			Hint("shorten them, and have the agent fetch bulky data in hands")
	}
	if err := textfile.Check(shown, 1, file.Text); err != nil {
		return problem.New(problem.Local, "%w", err).Hint("a skill holds only text: remove the file, or %s", problem.HintOf(err))
	}
	if file.isManifest() {
		if _, err := file.readManifest(shown); err != nil {
			return err
		}
	}
	l.bundle.Files = append(l.bundle.Files, file)
	return nil
}

// read keeps a file's bytes as they are, since the platform would. It stops just past the limit.
func (l *loader) read(path string) (File, error) {
	file, err := l.tree.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close() // it is only read
	info, err := file.Stat()
	if err != nil {
		return File{}, err
	}
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	return File{Path: path, Executable: info.Mode()&0o100 != 0, Text: string(content)}, err
}
