package npm

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/textfile"
)

const (
	lockfileName = "package-lock.json"
	// maxJSONBytes is for the lockfile and for each package.json.
	maxJSONBytes = 256 << 20
)

// lockfile is a project's package-lock.json.
type lockfile struct {
	dir, text string
	// packages are keyed by folder. The project's own is "".
	packages map[string]lockedPackage
}

type lockedPackage struct {
	Resolved         string            `json:"resolved"`
	Link             bool              `json:"link"`
	Dev              bool              `json:"dev"`
	Optional         bool              `json:"optional"`
	HasInstallScript bool              `json:"hasInstallScript"`
	Bin              map[string]string `json:"bin"`
}

// readLockfile reads the lockfile of the project in dir.
func readLockfile(dir string) (*lockfile, error) {
	text, err := textfile.ReadLoose(filepath.Join(dir, lockfileName), maxJSONBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.Local, "`dependencies: npm` needs a %s, and there is none", lockfileName).
			Hint("run `npm install` to write one, or set image.dependencies to none to pack the files as they are")
	} else if err != nil {
		return nil, err
	}
	var file struct {
		Packages map[string]lockedPackage `json:"packages"`
	}
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return nil, problem.New(problem.Local, "%s is not valid: %w", lockfileName, err).Hint("run `npm install` to write it again")
	}
	if file.Packages == nil {
		return nil, problem.New(problem.Local, "%s is in the format of npm 6, or lists no packages", lockfileName).
			Hint("run `npm install` with npm 10 or later to bring it up to date")
	}
	l := &lockfile{dir: dir, text: text, packages: file.Packages}
	return l, l.checkLocal()
}

func (l *lockfile) checkLocal() error {
	for _, folder := range slices.Sorted(maps.Keys(l.packages)) {
		locked := l.packages[folder]
		source, onDisk := strings.CutPrefix(locked.Resolved, "file:")
		if (onDisk || locked.Link) && !filepath.IsLocal(path.Clean(source)) && !locked.Dev && !l.packages[source].Dev {
			return problem.New(problem.Local, "%s takes %s from %s, which is outside the project", lockfileName, folder, source).
				Hint("move it into the project, or depend on a published version")
		}
	}
	return nil
}

// localPackages are the project's own folder, and those of its workspaces and linked packages.
func (l *lockfile) localPackages() []string {
	folders := []string{"."}
	for folder := range l.packages {
		if filepath.IsLocal(folder) && !slices.Contains(strings.Split(folder, "/"), "node_modules") {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders
}

// moduleFolders are the node_modules folders that an install provides, in place of the project's.
func (l *lockfile) moduleFolders() []string {
	folders := l.localPackages()
	for i, folder := range folders {
		folders[i] = path.Join(folder, "node_modules")
	}
	return folders
}

// inputs are the project's files that npm reads to install. Some may not exist.
func (l *lockfile) inputs() []string {
	files := []string{lockfileName, ".npmrc"}
	for _, folder := range l.localPackages() {
		files = append(files, path.Join(folder, "package.json"))
	}
	for _, locked := range l.packages {
		if tarball, ok := strings.CutPrefix(locked.Resolved, "file:"); ok && filepath.IsLocal(tarball) {
			files = append(files, path.Clean(tarball))
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// localPrograms are the bin files of local packages. npm links to one only if it exists.
func (l *lockfile) localPrograms() []string {
	var files []string
	for _, folder := range l.localPackages() {
		for _, program := range l.packages[folder].Bin {
			if filepath.IsLocal(program) {
				files = append(files, path.Join(folder, program))
			}
		}
	}
	return files
}

// withInstallScripts lists the folders of the packages in an install that have install scripts.
func (l *lockfile) withInstallScripts(installed string) []string {
	var folders []string
	for folder, locked := range l.packages {
		if !locked.HasInstallScript || !strings.Contains(folder, "node_modules/") {
			continue
		}
		if _, err := os.Stat(filepath.Join(installed, folder)); !errors.Is(err, fs.ErrNotExist) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return folders
}
