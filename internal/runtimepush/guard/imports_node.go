package guard

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// bundleBytes is more than people write in one file.
const bundleBytes = 100 << 10

func (f *follower) followNode() {
	words := f.Project.CommandWords()
	for n, word := range words {
		if n > 0 && preloads(words[n-1]) {
			f.follow("the command", f.Project.Place(), scan.Import{Specifier: word, Static: true})
		} else if file := f.inImage(word); file != nil && !strings.HasPrefix(word, "-") {
			f.Followed = f.read(file, true) || f.Followed
		}
	}
	for _, setting := range f.Project.RunTimeSettings() {
		f.follow(setting.From, path.Dir(setting.From), scan.Import{Specifier: setting.Specifier})
	}
}

// read follows a file's imports, and reports whether it is code of the project's.
func (f *follower) read(file *tree.Entry, surely bool) bool {
	extension := path.Ext(file.Path)
	if _, dependency := tree.PackageOf(file.Path); dependency || !slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}, extension) {
		return false
	}
	if !f.isNews(file, surely) {
		return true
	}
	for _, found := range scan.Imports(f.code(file)) {
		// A bundle holds its libraries' tries at optional packages.
		if _, declared := f.manifest.Dependencies[scan.PackageName(found.Specifier)]; file.Size > bundleBytes && !found.Static && !declared && !strings.HasPrefix(found.Specifier, ".") {
			continue
		}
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

func (f *follower) followFile(importer string, static bool, name string) {
	for _, candidate := range moduleFiles(name) {
		if file := f.inImage(project.AppDir + "/" + candidate); file != nil {
			f.read(file, static)
			return
		}
		if info := f.onDisk(candidate); info != nil && !info.IsDir() {
			f.loseFile(importer, candidate, static)
			return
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
				f.followFile(importer, found.Static, f.entryOf(path.Clean(home), found.Specifier[len(name):], found.Required))
			} else {
				f.checkVersion(importer, folder, name, home, found.Static)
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
	f.NeedsPackages = f.NeedsPackages || declared || found.Static
	f.lose(lost)
}

func (f *follower) isOwn(folder string) bool {
	_, part, _ := f.Source.RulesFor(folder)
	return part == f.Project.Place()
}

// checkVersion is for a package that is not declared, and so is whichever one the install put within reach.
func (f *follower) checkVersion(importer, folder, name, home string, static bool) {
	here, manifest := monorepo.FindPackage(filepath.Join(f.Project.Context(), folder), name), f.Files.Find(path.Join(home, monorepo.ManifestName))
	if here == "" || manifest == nil {
		return
	}
	ran, _ := monorepo.ReadManifest(here)                           // without one, it has no version
	packed, _ := monorepo.ReadManifest(path.Dir(manifest.Source())) // nor has this
	if ran.Version != packed.Version {
		what := fmt.Sprintf("%s imports %s, which is version %s here, but would be %s in the image", importer, name, ran.Version, packed.Version)
		f.lose(Lost{name, what, "add it to the dependencies in package.json", static})
	}
}

// entryOf returns the file that an import of a local package, or of a path in it, loads.
func (f *follower) entryOf(folder, subpath string, required bool) string {
	manifest, _ := monorepo.ReadManifest(filepath.Join(f.Project.Context(), folder)) // with none, it has an index.js
	form := map[bool]string{false: "import", true: "require"}[required]
	for exported := manifest.Exports; exported != nil; {
		if file, ok := exported.(string); ok {
			return path.Join(folder, file)
		}
		choices, _ := exported.(map[string]any)
		exported = nil
		for _, key := range []string{"default", "import", form, "node", "." + subpath} {
			if choices[key] != nil {
				exported = choices[key]
			}
		}
	}
	return path.Join(folder, cmp.Or(subpath, manifest.Main))
}
