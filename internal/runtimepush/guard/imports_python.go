package guard

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// pythonFollower has Python's path, in the context.
type pythonFollower struct {
	*follower
	// folders have the project's own modules.
	folders []string
	// site has the image's packages.
	site string
}

// followPython starts at a script, a module after -m, a server's module:attribute, and a command of .venv.
func (f *follower) followPython() {
	root, _ := f.Project.InContext(f.Project.Root())
	venv, place := path.Join(root, project.VenvName), f.Project.Place()
	p := &pythonFollower{follower: f, site: path.Join(venv, "lib", "python"+f.Python.Minor(), "site-packages")}
	p.findFolders()
	words := f.Project.CommandWords()
	if script := f.Files.Find(path.Join(venv, "bin", words[0])); script != nil && script.Mode.IsRegular() {
		p.read(script, true)
	}
	for n, word := range words[1:] {
		module, _, isAttribute := strings.Cut(word, ":")
		if script := f.inImage(word); script != nil && path.Ext(word) == ".py" {
			p.folders = append([]string{path.Dir(script.Path)}, p.folders...)
			p.read(script, true)
		} else if words[n] == "-m" || isAttribute && module != "" {
			p.folders = append([]string{place}, p.folders...)
			p.follow("the command", scan.Import{Specifier: module + ".__main__", Static: true})
		}
	}
}

func (p *pythonFollower) findFolders() {
	for folder := range strings.SplitSeq(p.Project.Env["PYTHONPATH"], ":") {
		if folder != "" {
			p.folders = append(p.folders, path.Join(p.Project.Place(), folder))
		}
	}
	// An editable package is named in a .pth file, or else lies in a folder that is needed.
	for _, file := range p.Files.Under(p.site) {
		if path.Dir(file.Path) == p.site && path.Ext(file.Path) == ".pth" && file.Mode.IsRegular() {
			for line := range strings.Lines(string(p.code(file))) {
				if folder, ours := inApp(strings.TrimSpace(line) + "/"); ours {
					p.folders = append(p.folders, path.Clean(folder))
				}
			}
		}
	}
	p.folders = append(p.folders, p.Source.Needs...)
}

func (p *pythonFollower) read(file *tree.Entry, surely bool) {
	if !p.isNews(file, surely) {
		return
	}
	for _, found := range scan.PythonImports(string(p.code(file))) {
		if found.Static = found.Static && surely; !found.Guarded {
			p.follow(file.Path, found.Import)
		}
	}
}

func (p *pythonFollower) follow(importer string, found scan.Import) {
	module := strings.TrimLeft(found.Specifier, ".")
	parts, folders := strings.Split(module, "."), p.folders
	if dots := len(found.Specifier) - len(module); dots > 0 {
		folders = []string{path.Join(importer, strings.Repeat("../", dots))}
	}
	for _, folder := range folders {
		if p.followIn(folder, parts, importer, found.Static) {
			return
		}
	}
	if name := parts[0]; module == found.Specifier && p.Project.Image.Dependencies.IsPython() && p.isOnlyHere(name) {
		p.lose(Lost{name, fmt.Sprintf("%s imports %s, which is not in the image", importer, name), "declare its package among the project's production dependencies", found.Static})
	}
}

// followIn reads each package on the way to a module, and reports whether the folder has any.
func (p *pythonFollower) followIn(folder string, parts []string, importer string, static bool) (found bool) {
	for _, part := range parts {
		folder = path.Join(folder, part)
		for _, name := range []string{folder + "/__init__.py", folder + ".py"} {
			if p.onDisk(name) == nil {
				continue
			}
			if file := p.inImage(project.AppDir + "/" + name); file == nil {
				p.loseFile(importer, name, static)
				return true
			} else if !file.IsDependency() {
				p.read(file, static)
			}
			found = true
			break
		}
	}
	return found
}

// isOnlyHere reports whether the project's .venv has a top-level module that the image's lacks.
func (p *pythonFollower) isOnlyHere(name string) bool {
	if name == "" || strings.ContainsAny(name, `*?[\/`) || p.Files.Holds(path.Join(p.site, name)) || p.Files.Holds(path.Join(p.site, name+".py")) {
		return false
	}
	const site = "lib/python3*/site-packages"
	venv := os.DirFS(path.Join(p.Project.Root(), project.VenvName))
	packages, _ := fs.Glob(venv, path.Join(site, name))      // the pattern is valid
	modules, _ := fs.Glob(venv, path.Join(site, name+".py")) // as is this
	return len(packages)+len(modules) > 0
}
