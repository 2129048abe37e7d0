package tree

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/project"
)

// Source is what an image takes from a project's context.
type Source struct {
	Tree
	// Needs are the folders of the local packages that the project cannot do without.
	Needs []string

	// parts has the rules of each file or folder that was listed.
	parts map[string]*project.Ignore
}

// WalkProject lists the project's folder by rules, and from the rest of its context the
// folders in needs and whatever its command or a link leads to, each by its own .ocignore.
func WalkProject(ctx context.Context, p *project.Project, rules Rules, needs []string) (*Source, error) {
	s := &Source{Needs: needs, parts: map[string]*project.Ignore{}}
	rules.Start = p.Place()
	queue, err := s.add(ctx, p, rules)
	for _, word := range p.CommandWords() {
		if strings.HasPrefix(word, "../") {
			queue = append(queue, path.Join(p.Place(), word))
		}
	}
	for _, setting := range p.RunTimeSettings() {
		if name := path.Join(path.Dir(setting.From), setting.Specifier); strings.HasPrefix(setting.Specifier, ".") {
			queue = append(queue, name, name+".json")
		}
	}
	for queue = slices.Concat(needs, queue); len(queue) > 0 && err == nil; queue = queue[1:] {
		if rules.Start = queue[0]; !s.lacks(p, rules) {
			continue
		}
		var linked []string
		if rules.Ignore, err = project.LoadPartIgnore(filepath.Join(p.Context(), rules.Start)); err == nil {
			linked, err = s.add(ctx, p, rules)
			queue = append(queue, linked...)
		}
	}
	return s, err
}

// lacks reports whether rules.Start is still to be listed, and may be.
func (s *Source) lacks(p *project.Project, rules Rules) bool {
	_, err := os.Lstat(filepath.Join(p.Context(), rules.Start))
	_, listed := s.partOf(rules.Start)
	return err == nil && !listed && filepath.IsLocal(rules.Start) && !project.LeftOutByDefault(rules.Start) && !isDependency(rules.Start) &&
		!slices.ContainsFunc(rules.Omit, func(omitted string) bool { return fsutil.Within(rules.Start, omitted) })
}

// add returns the targets of the links that it found.
func (s *Source) add(ctx context.Context, p *project.Project, rules Rules) (linked []string, err error) {
	for part := range s.parts {
		rules.Omit = append(slices.Clip(rules.Omit), part)
	}
	found, err := Walk(ctx, p.Context(), rules)
	if err != nil {
		return nil, err
	}
	s.parts[rules.Start] = rules.Ignore
	s.Entries = Merge(s.Entries, found.Entries)
	s.Defaults, s.Images, s.Special = append(s.Defaults, found.Defaults...), append(s.Images, found.Images...), append(s.Special, found.Special...)
	for _, entry := range found.Entries {
		if entry.Mode.Type() == fs.ModeSymlink && !entry.Escapes {
			linked = append(linked, path.Join(path.Dir(entry.Path), entry.Link))
		}
	}
	return linked, nil
}

func (s *Source) partOf(name string) (string, bool) {
	for ; ; name = path.Dir(name) {
		if _, listed := s.parts[name]; listed || name == path.Dir(name) {
			return name, listed
		}
	}
}

// RulesFor returns the ignore rules that decide on a path, or nil, and the path as they see it.
func (s *Source) RulesFor(name string) (rules *project.Ignore, folder, inner string) {
	folder, _ = s.partOf(name)
	return s.parts[folder], folder, strings.TrimPrefix(name, folder+"/")
}
