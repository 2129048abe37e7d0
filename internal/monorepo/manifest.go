package monorepo

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
)

// ManifestName is the file that makes a folder a Node package.
const ManifestName = "package.json"

// Manifest is the part of a package.json that decides what is installed.
type Manifest struct {
	Name, Version, Main, PackageManager string
	Exports                             any
	Scripts                             map[string]string
	// Bin is a path, or has one for each name.
	Bin any
	// Gypfile is false if a binding.gyp is not to be built.
	Gypfile any
	// Workspaces is a list, or has one under "packages".
	Workspaces any
	// OS, CPU and Libc are each a name or a list of them.
	OS, CPU, Libc any

	Dependencies, OptionalDependencies, PeerDependencies, DevDependencies map[string]string
	PeerDependenciesMeta                                                  map[string]struct{ Optional bool }
}

// ReadManifest reads the package.json in dir. Like the package managers, it passes over a field of the wrong type.
func ReadManifest(dir string) (manifest Manifest, err error) {
	name := filepath.Join(dir, ManifestName)
	text, err := textfile.ReadLoose(name, MaxFileBytes)
	if err != nil {
		return manifest, err
	}
	if err := json.Unmarshal([]byte(text), &manifest); err != nil && !errors.As(err, new(*json.UnmarshalTypeError)) {
		return manifest, problem.New(problem.Local, "%s is not valid JSON: %w", name, err).Hint("correct it")
	}
	return manifest, nil
}

// Production maps each package that may be needed at run time to its version or address.
func (m Manifest) Production() map[string]string {
	all := map[string]string{}
	for _, section := range []map[string]string{m.PeerDependencies, m.Dependencies, m.OptionalDependencies} {
		maps.Copy(all, section)
	}
	return all
}

// HasScript reports whether it has any of these scripts.
func (m Manifest) HasScript(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return m.Scripts[name] != "" })
}

// Strings lists the texts in a value of JSON or YAML, at any depth, and without the keys.
func Strings(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, Strings(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			all = append(all, Strings(value[key])...)
		}
	}
	return all
}
