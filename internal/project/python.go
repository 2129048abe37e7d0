package project

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/oc-runtime/oc/internal/monorepo"
	"github.com/oc-runtime/oc/internal/textfile"
)

// pinnedPython matches 3.13, 3.13.1 and cpython@3.13, but not a range or another interpreter.
var pinnedPython = regexp.MustCompile(`(?m)^\s*(?:c?python[@-]?)?(3\.\d+)`)

// PythonBase is the default base of the Python project in dir, whose workspace's root, or dir again, is root.
func PythonBase(dir, root string) string {
	for _, folder := range []string{dir, root} {
		pin, _ := textfile.ReadLoose(filepath.Join(folder, ".python-version"), maxConfigBytes) // most projects have none
		if match := pinnedPython.FindStringSubmatch(pin); match != nil {
			return "python:" + match[1] + "-slim"
		}
	}
	// The order is fixed, since another would change the digest of an unchanged project.
	versions := []string{"3.13", "3.14", "3.12", "3.11", "3.10", "3.15", "3.9"}
	requires := cmp.Or(monorepo.RequiresPython(dir), monorepo.RequiresPython(root))
	allowed := slices.IndexFunc(versions, func(version string) bool { return monorepo.AllowsPython(requires, version) })
	return "python:" + versions[max(allowed, 0)] + "-slim"
}
