package scenario

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/problem"
)

// FolderName is where a project keeps its scenarios.
const FolderName = "scenarios"

// Name is that of the scenario's file, without its extension.
func (s Scenario) Name() string {
	return strings.TrimSuffix(filepath.Base(s.Path), filepath.Ext(s.Path))
}

// LoadProject loads the scenarios of the project in dir, which need not have any.
func LoadProject(dir string) ([]*Scenario, error) {
	folder := filepath.Join(dir, FolderName)
	if here, err := os.Getwd(); err == nil {
		// Failures name the file, for an editor or a CI system to open.
		if relative, err := filepath.Rel(here, folder); err == nil {
			folder = relative
		}
	}
	all, err := loadFolder(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return all, err
}

// LoadPath loads a file, or the scenarios of a folder. There must be one.
func LoadPath(path string) ([]*Scenario, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		one, err := Load(path)
		return []*Scenario{one}, err
	}
	all, err := loadFolder(path)
	if err == nil && len(all) == 0 {
		return nil, problem.New(problem.Local, "the folder %s holds no scenario", path).Hint("give the folder that has the .yaml files; those below it are not searched")
	}
	return all, err
}

// LoadChosen loads those at path, or without one, those of the project in dir, unless that is empty too.
func LoadChosen(path, dir string) ([]*Scenario, error) {
	switch {
	case path != "":
		return LoadPath(path)
	case dir != "":
		return LoadProject(dir)
	}
	return nil, nil
}

// loadFolder leaves out the folders inside, which may hold fixtures.
func loadFolder(dir string) ([]*Scenario, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var all []*Scenario
	for _, entry := range entries {
		if !isScenarioFile(entry.Name()) {
			continue
		}
		s, err := Load(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(all, func(other *Scenario) bool { return other.Name() == s.Name() }) {
			return nil, problem.New(problem.Local, "two scenarios would both be the check scenario.%s", s.Name()).Hint("rename %s", s.Path)
		}
		all = append(all, s)
	}
	return all, nil
}

func isScenarioFile(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return (extension == ".yaml" || extension == ".yml") && !strings.HasPrefix(name, ".")
}
