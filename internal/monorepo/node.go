package monorepo

import (
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/textfile"
)

// Node's package managers, and the file in which pnpm lists a workspace's members.
const (
	NPM  = "npm"
	PNPM = "pnpm"
	Yarn = "yarn"

	PNPMWorkspace = "pnpm-workspace.yaml"
)

// Lockfiles returns the names that a package manager's lockfile may have. The first that exists counts.
func Lockfiles(manager string) []string {
	return map[string][]string{NPM: {"npm-shrinkwrap.json", "package-lock.json"}, PNPM: {"pnpm-lock.yaml"}, Yarn: {"yarn.lock"}}[manager]
}

// Lockfile returns the name of the one that dir has, if it has one.
func Lockfile(manager, dir string) string {
	for _, name := range Lockfiles(manager) {
		if has(dir, name) {
			return name
		}
	}
	return ""
}

// NodeManager names the package manager of the project or workspace in root, if anything there tells.
func NodeManager(root string) string {
	manifest, _ := ReadManifest(root) // the lockfile may still tell
	if named, _, _ := strings.Cut(manifest.PackageManager, "@"); Lockfiles(named) != nil {
		return named
	}
	if manager := lockedBy(root); manager != "" || !has(root, PNPMWorkspace) {
		return manager
	}
	return PNPM
}

func lockedBy(dir string) string {
	for _, manager := range []string{NPM, PNPM, Yarn} {
		if Lockfile(manager, dir) != "" {
			return manager
		}
	}
	return ""
}

// IsBerry reports whether the Yarn of the project in root is of version 2 or later.
func IsBerry(root string) bool {
	if lock, _ := textfile.ReadLoose(filepath.Join(root, "yarn.lock"), MaxFileBytes); lock != "" { // with none, the settings tell
		return strings.Contains("\n"+lock, "\n__metadata:")
	}
	manifest, _ := ReadManifest(root) // its settings file may still tell
	version, named := strings.CutPrefix(manifest.PackageManager, "yarn@")
	return named && !strings.HasPrefix(version, "1.") || has(root, ".yarnrc.yml")
}

// NodeRoot returns the root of the workspace that dir is a member of, or else dir.
// A folder with a lockfile of its own is installed from that.
func NodeRoot(dir string) string {
	if !has(dir, ManifestName) || lockedBy(dir) != "" {
		return dir
	}
	for root, member := range above(dir) {
		if selects(memberPatterns(root), member) {
			// Yarn lets a member have members.
			return NodeRoot(root)
		}
	}
	return dir
}

func memberPatterns(root string) []string {
	var pnpm struct{ Packages []string }
	if text, err := textfile.ReadLoose(filepath.Join(root, PNPMWorkspace), MaxFileBytes); err == nil && yaml.Unmarshal([]byte(text), &pnpm) == nil && pnpm.Packages != nil {
		return pnpm.Packages
	}
	manifest, _ := ReadManifest(root) // a folder with no readable manifest has no members
	if object, ok := manifest.Workspaces.(map[string]any); ok {
		return Strings(object["packages"])
	}
	return Strings(manifest.Workspaces)
}
