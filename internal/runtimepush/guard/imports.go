package guard

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// maxCodeBytes is how much of one file is searched for imports.
const maxCodeBytes = 32 << 20

// Imports is what came of following them from the command, through the project's own JavaScript and TypeScript.
type Imports struct {
	// Followed says that the command names such a file.
	Followed bool
	Lost     []Lost
}

// Lost is an import that works here, and would not in the image.
type Lost struct {
	// Name is a package's, or a path.
	Name, What, Fix string
	// Fatal says that the brain could not start without it.
	Fatal bool
}

func (i Image) checkImports(warn func(string)) error {
	imports, err := i.FollowImports()
	for _, lost := range imports.Lost {
		if lost.Fatal {
			return problem.New(problem.Local, "%s", lost.What).Hint("%s; to build all the same, list %s under image.allow.dependencies", lost.Fix, lost.Name)
		}
		warn(fmt.Sprintf("%s; %s, or if it is never used there, list %s under image.allow.dependencies", lost.What, lost.Fix, lost.Name))
	}
	return err
}

// FollowImports needs no Findings.
func (i Image) FollowImports() (Imports, error) {
	f := &follower{Image: i, seen: map[string]bool{}}
	f.manifest, _ = monorepo.ReadManifest(i.Project.Dir) // with none, nothing is declared
	words := i.Project.CommandWords()
	for n, word := range words {
		if n > 0 && preloads(words[n-1]) {
			f.follow("the command", i.Project.Place(), scan.Import{Specifier: word, Static: true})
		} else if file := f.inImage(word); file != nil && !strings.HasPrefix(word, "-") {
			f.Followed = f.read(file, true) || f.Followed
		}
	}
	return f.Imports, f.err
}

type follower struct {
	Image
	Imports
	manifest monorepo.Manifest
	// seen says of each file that has been read whether the brain surely loads it.
	seen map[string]bool
	err  error
}

// read follows a file's imports, and reports whether it is code of the project's.
func (f *follower) read(file *tree.Entry, surely bool) bool {
	extension := path.Ext(file.Path)
	if _, dependency := tree.PackageOf(file.Path); dependency || !slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}, extension) {
		return false
	}
	if wasSure, seen := f.seen[file.Path]; seen && (wasSure || !surely) {
		return true
	}
	f.seen[file.Path] = surely
	var code []byte
	f.err = cmp.Or(f.err, file.Read(func(file *os.File) (err error) {
		code, err = io.ReadAll(io.LimitReader(file, maxCodeBytes))
		return err
	}))
	for _, found := range scan.Imports(code) {
		// TypeScript drops an import that only types come from.
		found.Static = found.Static && surely && strings.HasSuffix(extension, "js")
		f.follow(file.Path, path.Dir(file.Path), found)
	}
	return true
}

func (f *follower) follow(importer, folder string, found scan.Import) {
	if name := scan.PackageName(found.Specifier); name != "" {
		f.followPackage(importer, folder, name, found)
	} else if strings.HasPrefix(found.Specifier, ".") {
		f.followFile(importer, found.Static, path.Join(folder, found.Specifier))
	}
}

// followFile takes the first of the paths that names a module.
func (f *follower) followFile(importer string, static bool, names ...string) {
	for _, name := range names {
		for _, candidate := range moduleFiles(name) {
			if file := f.inImage(project.AppDir + "/" + candidate); file != nil {
				f.read(file, static)
				return
			}
			if info := f.onDisk(candidate); info != nil && !info.IsDir() {
				why, fix := f.whyAbsent(candidate)
				if !filepath.IsLocal(candidate) {
					why, fix = "is outside the project", "set image.context to a folder that holds both"
				}
				f.lose(Lost{candidate, fmt.Sprintf("%s imports %s, which %s", importer, candidate, why), fix, static})
				return
			}
		}
	}
}

// moduleFiles are those that Node or a TypeScript runner may take a path for.
func moduleFiles(name string) []string {
	return []string{name, name + ".js", name + ".json", name + ".ts", strings.TrimSuffix(name, "js") + "ts", name + "/index.js", name + "/index.ts"}
}

func (f *follower) followPackage(importer, folder, name string, found scan.Import) {
	for above := folder; ; above = path.Dir(above) {
		if home, ours := inApp(f.resolve(path.Join(project.AppDir, above, "node_modules", name)) + "/"); ours && f.holds(path.Clean(home)) {
			if _, dependency := tree.PackageOf(home); !dependency {
				f.followFile(importer, false, f.entriesOf(path.Clean(home), found.Specifier[len(name):])...)
			}
			return
		}
		if above == "." {
			break
		}
	}
	_, declared := f.manifest.Dependencies[name]
	_, optional := f.manifest.OptionalDependencies[name]
	_, forDevelopment := f.manifest.DevDependencies[name]
	root, _ := f.Project.InContext(f.Project.Root())
	packedAsIs := f.Project.Image.Dependencies == project.DependenciesNone
	lost := Lost{Name: name, What: fmt.Sprintf("%s imports %s, which is not in the image", importer, name), Fatal: found.Static && !packedAsIs}
	switch installed := monorepo.FindPackage(filepath.Join(f.Project.Context(), folder), name) != ""; {
	case optional && !found.Static, !installed && !declared && !forDevelopment, name == f.manifest.Name:
		return
	// Plug'n'Play has no folders to look in, and gives a package all that it declares.
	case f.Files.Holds(path.Join(root, project.PnPName)) && (declared || optional || !forDevelopment || !f.isOwn(folder)):
		return
	case packedAsIs:
		lost.Fix = "set image.dependencies to the project's package manager"
	case forDevelopment && !declared:
		lost.Fix = "move it from devDependencies to dependencies"
	default:
		lost.Fix = "add it to the dependencies in package.json"
	}
	f.lose(lost)
}

func (f *follower) isOwn(folder string) bool {
	_, part, _ := f.Source.RulesFor(folder)
	return part == f.Project.Place()
}

// entriesOf lists the files that an import of a local package, or of a path in it, may load.
func (f *follower) entriesOf(folder, subpath string) (files []string) {
	manifest, _ := monorepo.ReadManifest(filepath.Join(f.Project.Context(), folder)) // with none, it has an index.js
	exported := manifest.Exports
	if byPath, ok := exported.(map[string]any); ok && (subpath != "" || byPath["."] != nil) {
		exported = byPath["."+subpath]
	}
	for _, file := range append(monorepo.Strings(exported), cmp.Or(subpath, manifest.Main)) {
		if !strings.Contains(file, ".d.") {
			files = append(files, path.Join(folder, file))
		}
	}
	// A condition that names the source is for development.
	slices.SortStableFunc(files, func(a, b string) int {
		return cmp.Compare(strings.Count(path.Ext(a), "ts"), strings.Count(path.Ext(b), "ts"))
	})
	return files
}

func (f *follower) inImage(name string) *tree.Entry {
	if file := f.appFile(f.resolve(name)); file != nil && file.Mode.IsRegular() {
		return file
	}
	return nil
}

func (f *follower) lose(lost Lost) {
	known := func(other Lost) bool { return other.Name == lost.Name && (other.Fatal || !lost.Fatal) }
	if !f.Project.Image.Allow.Dependencies.Match(lost.Name) && !slices.ContainsFunc(f.Lost, known) {
		f.Lost = append(f.Lost, lost)
	}
}
