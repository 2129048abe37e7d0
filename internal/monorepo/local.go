package monorepo

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/bmatcuk/doublestar/v4"
)

// Package is a Node package whose source is on this disk.
type Package struct {
	Dir string
	Manifest
}

// Workspace is a root package and its members. A project on its own is one with no members.
type Workspace struct {
	Root Package
	// Members are in order of their folders.
	Members []Package
}

// ReadWorkspace reads the manifests of the workspace in root.
func ReadWorkspace(root string) (*Workspace, error) {
	manifest, err := ReadManifest(root)
	// pnpm's root needs no package.json.
	if err != nil && has(root, ManifestName) {
		return nil, err
	}
	w := &Workspace{Root: Package{root, manifest}}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(memberFolders(root)))) {
		if manifest, err = ReadManifest(dir); err != nil {
			return nil, err
		}
		w.Members = append(w.Members, Package{dir, manifest})
	}
	return w, nil
}

func memberFolders(root string) (dirs []string) {
	patterns := memberPatterns(root)
	for _, pattern := range patterns {
		found, _ := doublestar.Glob(withoutModules{os.DirFS(root)}, path.Join(pattern, ManifestName), doublestar.WithNoHidden()) // a malformed pattern selects nothing
		for _, manifest := range found {
			if member := path.Dir(manifest); member != "." && selects(patterns, member) {
				dirs = append(append(dirs, filepath.Join(root, member)), memberFolders(filepath.Join(root, member))...)
			}
		}
	}
	return dirs
}

// withoutModules keeps a "**" out of node_modules.
type withoutModules struct{ fs.FS }

func (w withoutModules) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == "node_modules" }), err
}

// Use is one package's dependency on a local one.
type Use struct {
	Package
	// As is the name that it is imported by.
	As string
	// ByFile says that it is named by "file:" or a bare path, which most package managers copy rather than link.
	ByFile bool
}

// Uses returns the local packages that those in dirs need at run time, directly or not. Each comes after those that it needs.
func (w *Workspace) Uses(dirs ...string) (uses []Use) {
	type form struct {
		dir    string
		byFile bool
	}
	seen := map[form]bool{}
	var visit func(dir string)
	visit = func(dir string) {
		manifest, _ := ReadManifest(dir) // "link:" may name a folder that has none
		needs := manifest.Production()
		for _, name := range slices.Sorted(maps.Keys(needs)) {
			if use, local := w.Resolve(dir, name, needs[name]); local && !seen[form{use.Dir, use.ByFile}] {
				seen[form{use.Dir, use.ByFile}] = true
				visit(use.Dir)
				uses = append(uses, use)
			}
		}
	}
	for _, dir := range dirs {
		visit(dir)
	}
	return uses
}

// Resolve finds the folder, if there is one, that the package in from means by a dependency.
func (w *Workspace) Resolve(from, name, address string) (Use, bool) {
	protocol, rest, found := strings.Cut(address, ":")
	if !found {
		protocol, rest = "", address
	}
	if isPath := strings.HasPrefix(rest, ".") || filepath.IsAbs(rest); slices.Contains([]string{"file", "link", "portal"}, protocol) || isPath {
		if !filepath.IsAbs(rest) {
			rest = filepath.Join(from, rest)
		}
		info, err := os.Stat(rest)
		manifest, _ := ReadManifest(rest) // "link:" may name a folder that has none
		return Use{Package{rest, manifest}, name, protocol == "file" || protocol == ""}, err == nil && info.IsDir()
	}
	wanted := name
	if at := strings.LastIndex(rest, "@"); protocol == "workspace" && at > 0 {
		wanted = rest[:at]
	}
	for _, member := range append([]Package{w.Root}, w.Members...) {
		if member.Name == wanted && (protocol == "workspace" || protocol == "" && member.Dir != w.Root.Dir && allows(rest, member.Version)) {
			return Use{Package: member, As: name}, true
		}
	}
	return Use{}, false
}

// allows is false only if the member is surely not the version that is meant.
func allows(versions, version string) bool {
	constraint, rangeErr := semver.NewConstraint(versions)
	parsed, versionErr := semver.NewVersion(version)
	return versions == "*" || rangeErr != nil || versionErr != nil || constraint.Check(parsed)
}

// FindPackage returns the real folder that Node gives code in dir for a package's name, or "".
func FindPackage(dir, name string) string {
	for ; ; dir = filepath.Dir(dir) {
		if found, err := filepath.EvalSymlinks(filepath.Join(dir, "node_modules", name)); err == nil {
			return found
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}
