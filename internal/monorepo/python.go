package monorepo

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/oc-runtime/oc/internal/textfile"
)

// The names of a Python project's manifest, and of uv's lockfile.
const (
	Pyproject = "pyproject.toml"
	UVLock    = "uv.lock"
)

// UVRoot returns the root of the uv workspace that dir is a member of, or else dir.
func UVRoot(dir string) string {
	for root, member := range above(dir) {
		var file struct {
			Tool struct {
				UV struct {
					Workspace struct{ Members, Exclude []string }
				}
			}
		}
		if readTOML(filepath.Join(root, Pyproject), &file) != nil {
			continue
		}
		if workspace := file.Tool.UV.Workspace; has(dir, Pyproject) && selects(workspace.Members, member) && !selects(workspace.Exclude, member) {
			return root
		}
		break // uv looks no further than the nearest project
	}
	return dir
}

// UVPackage is an entry of uv.lock.
type UVPackage struct {
	Name, Version string
	Source        struct{ Editable, Directory, Virtual string }
	Dependencies  []UVDependency
	Extras        map[string][]UVDependency `toml:"optional-dependencies"`
	Groups        map[string][]UVDependency `toml:"dev-dependencies"`
}

// UVDependency leads from one UVPackage to another.
type UVDependency struct{ Name string }

// Folder is where a local package of the lockfile in root is. It is empty for any other.
func (p UVPackage) Folder(root string) string {
	source := cmp.Or(p.Source.Editable, p.Source.Directory, p.Source.Virtual)
	if source == "" || filepath.IsAbs(source) {
		return source
	}
	return filepath.Join(root, source)
}

// ReadUVLock returns the packages of the lockfile in root.
func ReadUVLock(root string) ([]UVPackage, error) {
	var lock struct{ Package []UVPackage }
	err := readTOML(filepath.Join(root, UVLock), &lock)
	return lock.Package, err
}

// UVSiblings returns the folders of the local packages that the lockfile in
// root lets the project in dir use, on any platform and with any extra.
func UVSiblings(root, dir string) (folders []string) {
	packages, _ := ReadUVLock(root) // uv reports a broken one
	var visit func(wanted func(name, folder string) bool)
	visit = func(wanted func(name, folder string) bool) {
		for _, p := range packages {
			folder := p.Folder(root)
			if folder == "" || !wanted(p.Name, folder) || slices.Contains(folders, folder) {
				continue
			}
			folders = append(folders, folder)
			for _, extra := range p.Extras {
				p.Dependencies = slices.Concat(p.Dependencies, extra)
			}
			for _, dependency := range p.Dependencies {
				visit(func(name, _ string) bool { return name == dependency.Name })
			}
		}
	}
	visit(func(_, folder string) bool { return folder == dir })
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == dir })
}

func readTOML(path string, into any) error {
	text, err := textfile.ReadLoose(path, MaxFileBytes)
	if err != nil {
		return err
	}
	return toml.Unmarshal([]byte(text), into)
}
