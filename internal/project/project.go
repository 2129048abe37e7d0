// Package project reads a runtime's source folder: its runtime.yaml, its
// ignore rules, and the commands that make it ready to run.
package project

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/skills"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

// ConfigName is the file that makes a folder a project.
const ConfigName = "runtime.yaml"

const misspeltConfig = "runtime.yml"

const maxConfigBytes = 1 << 20

// Project is a folder with a valid runtime.yaml.
type Project struct {
	// Dir is absolute and free of symlinks.
	Dir string
	Config
	// Unstated says that runtime.yaml has no image.dependencies, so that it has its default.
	Unstated bool

	root, context string
}

// Load reads and checks the runtime.yaml in dir.
func Load(dir string) (*Project, error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, problem.New(problem.Local, "there is no folder %s", dir).
			Hint("check the path, or start a runtime there with `oc runtime init`")
	} else if err == nil && !info.IsDir() {
		return nil, problem.New(problem.Local, "%s is not a folder", dir).Hint("name the folder that holds %s", ConfigName)
	}
	config := unset()
	file, err := yamlfile.Read(filepath.Join(dir, ConfigName), maxConfigBytes, &config)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missingConfig(dir)
	} else if err != nil {
		return nil, err
	}
	config.fillDefaults()
	config.Image.fillDefaults()
	if err := config.check(file); err != nil {
		return nil, err
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return nil, err
	}
	p := &Project{Dir: dir, Config: config}
	if err := p.locate(file); err != nil {
		return nil, err
	}
	return p, nil
}

// SkillsDir is the real path of the folder that agent.skills names, or empty.
func (p *Project) SkillsDir() string {
	switch dir := p.Agent.Skills; {
	case dir == "":
		return ""
	case filepath.IsAbs(dir):
		return fsutil.RealPath(dir)
	default:
		return fsutil.RealPath(filepath.Join(p.Dir, dir))
	}
}

// LoadSkills reads that folder. It returns nil if none is named.
func (p *Project) LoadSkills() (*skills.Bundle, error) {
	if p.Agent.Skills == "" {
		return nil, nil
	}
	return skills.Load(p.SkillsDir(), p.Agent.Skills)
}

// Exists reports whether dir has a runtime.yaml, valid or not.
func Exists(dir string) bool { return exists(dir, ConfigName) }

// Around returns the nearest folder that is meant to be a project, from dir upwards, or "".
func Around(dir string) string {
	if Exists(dir) || exists(dir, misspeltConfig) {
		return dir
	}
	for dir = fsutil.RealPath(dir); dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		// A folder above that cannot be examined is not this user's project.
		if _, err := os.Stat(filepath.Join(dir, ConfigName)); err == nil {
			return dir
		}
	}
	return ""
}

func missingConfig(dir string) error {
	place := dir
	if dir == "." {
		place = "this folder"
	}
	err := problem.New(problem.Local, "there is no %s in %s", ConfigName, place)
	if exists(dir, misspeltConfig) {
		return err.Hint("rename runtime.yml to %s", ConfigName)
	}
	return err.Hint("run `oc runtime init` to write one, or name your project's folder")
}

// exists counts what cannot be examined as there, so that whoever reads it reports why.
func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}
