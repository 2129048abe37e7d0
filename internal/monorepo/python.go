package monorepo

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/oc-runtime/oc/internal/textfile"
)

// UVLock is the name of uv's lockfile.
const UVLock = "uv.lock"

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
		if readTOML(filepath.Join(root, "pyproject.toml"), &file) != nil {
			continue
		}
		if workspace := file.Tool.UV.Workspace; has(dir, "pyproject.toml") && selects(workspace.Members, member) && !selects(workspace.Exclude, member) {
			return root
		}
		break // uv looks no further than the nearest project
	}
	return dir
}

type uvPackage struct {
	Name         string
	Source       struct{ Editable, Directory, Virtual string }
	Dependencies []struct{ Name string }
	Extras       map[string][]struct{ Name string } `toml:"optional-dependencies"`
}

// UVSiblings returns the folders of the local packages that the lockfile in
// root lets the project in dir use, on any platform and with any extra.
func UVSiblings(root, dir string) (folders []string) {
	var lock struct{ Package []uvPackage }
	if readTOML(filepath.Join(root, UVLock), &lock) != nil {
		return nil
	}
	var visit func(wanted func(name, folder string) bool)
	visit = func(wanted func(name, folder string) bool) {
		for _, p := range lock.Package {
			source := cmp.Or(p.Source.Editable, p.Source.Directory, p.Source.Virtual)
			folder := filepath.Join(root, source)
			if source == "" || !wanted(p.Name, folder) || slices.Contains(folders, folder) {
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
