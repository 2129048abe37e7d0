package content

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// installation is one copy of a package.
type installation struct {
	kind, name, version string
	// place is its folder, or the program that a Go module is part of.
	place string
	// changed has those of its files that the other image lacks or has
	// otherwise, by paths that stay the same when the package moves.
	changed map[string]*Entry
}

// inventory has the installations in a listing.
type inventory struct {
	*listing
	byFolder map[string]*installation
	modules  []*installation
}

// foldIntoPackages returns the packages that differ, and the files that they do not account for.
func foldIntoPackages(files []File, listA, listB *listing) ([]Package, []File) {
	a, b := newInventory(listA), newInventory(listB)
	files = slices.DeleteFunc(files, func(file File) bool {
		inA, inB := a.claim(file.Path, file.A), b.claim(file.Path, file.B)
		return inA || inB
	})
	packages := changedPackages(a.all(), b.all())
	if slices.ContainsFunc(packages, func(p Package) bool { return p.Kind == scan.NPM }) {
		files = slices.DeleteFunc(files, isBookkeeping)
	}
	return packages, files
}

func newInventory(l *listing) *inventory {
	found := &inventory{listing: l, byFolder: map[string]*installation{}}
	for file, packages := range l.declared {
		for _, p := range packages {
			// An empty version would read as a package that is not there.
			installed := &installation{kind: p.Type, name: p.Name, version: cmp.Or(p.Version, "unknown"), place: file}
			if p.Type == scan.Go {
				found.modules = append(found.modules, installed)
				continue
			}
			installed.place, installed.changed = path.Dir(file), map[string]*Entry{}
			found.byFolder[installed.place] = installed
		}
	}
	return found
}

func (i *inventory) all() []*installation {
	return slices.AppendSeq(slices.Clone(i.modules), maps.Values(i.byFolder))
}

// claim gives a changed file to its package, if it has one whose manifest was read.
func (i *inventory) claim(name string, entry *Entry) bool {
	folder, _ := tree.PackageOf(name)
	owner := cmp.Or(i.byFolder[folder], i.byFolder[i.installedBy[name]], i.byFolder[i.installedBy[tree.PythonSource(name)]])
	if owner == nil || entry == nil {
		return false
	}
	inner, inside := strings.CutPrefix(name, owner.place+"/")
	if !inside {
		inner = "../" + strings.TrimPrefix(name, path.Dir(owner.place)+"/")
	}
	owner.changed[inner] = entry
	return true
}

// isBookkeeping is true of what a package manager rewrites along with any
// package. Other files in node_modules, such as a generated client, are news.
func isBookkeeping(file File) bool {
	folder, dependency := tree.PackageOf(file.Path)
	if !dependency {
		return false
	}
	if cmp.Or(file.B, file.A).is(Symlink) && folder == file.Path || path.Base(path.Dir(file.Path)) == ".bin" {
		return true
	}
	return slices.ContainsFunc([]string{".package-lock.json", ".modules.yaml", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml"},
		func(state string) bool { return strings.HasSuffix(file.Path, "node_modules/"+state) })
}
