package project

import (
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2"
	"gopkg.in/yaml.v3"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/yamlfile"
)

// LockName is the file that pins the base image.
const LockName = "runtime.lock"

const (
	lockFormat = 1
	lockHeader = "# Written by oc. Commit this file; refresh it with `oc runtime build --refresh-base`.\n"
)

var digestPattern = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// Lock is the content of runtime.lock.
type Lock struct {
	// Base is image.base as it was written when Digest was looked up.
	Base   string `yaml:"base"`
	Digest string `yaml:"digest"`
	// PythonLayers has Python's packages layered as such, wherever they lie.
	PythonLayers bool `yaml:"python_layers,omitempty"`
}

// ErrDamagedLock marks a runtime.lock that holds nothing worth keeping.
var ErrDamagedLock = errors.New(LockName + " is damaged")

// ReadLock returns the project's pin, which is empty if there is no runtime.lock.
func (p *Project) ReadLock() (Lock, error) {
	// A map, because a newer format may have other keys.
	var content map[string]any
	_, err := yamlfile.Read(filepath.Join(p.Dir, LockName), maxConfigBytes, &content)
	if errors.Is(err, fs.ErrNotExist) {
		return Lock{}, nil
	}
	if errors.As(err, new(*fs.PathError)) {
		return Lock{}, problem.New(problem.Local, "cannot read the base image's pin: %w", err).Hint("make %s a file that you can read", LockName)
	}
	format, _ := content["format"].(int)
	base, _ := content["base"].(string)
	digest, _ := content["digest"].(string)
	pythonLayers, _ := content["python_layers"].(bool)
	if format > lockFormat {
		return Lock{}, problem.New(problem.Local, "%s has format %d, and this oc reads only format %d", LockName, format, lockFormat).Hint("upgrade oc")
	}
	if err == nil && (format < 1 || base == "" || !digestPattern.MatchString(digest)) {
		err = errors.New("it needs a format, a base and a sha256 digest")
	}
	if err != nil {
		return Lock{}, problem.New(problem.Local, "%w: %w", ErrDamagedLock, err).
			Hint("restore it from version control, or pin the base anew with --refresh-base")
	}
	return Lock{Base: base, Digest: digest, PythonLayers: pythonLayers}, nil
}

// WriteLock replaces runtime.lock in one step.
func (p *Project) WriteLock(lock Lock) error {
	content, err := yaml.Marshal(struct {
		Format int
		Lock   `yaml:",inline"`
	}{lockFormat, lock})
	if err != nil {
		return err
	}
	content = append([]byte(lockHeader), content...)
	if err := fsutil.ReplaceWith(filepath.Join(p.Dir, LockName), content, renameio.WithPermissions(0o644), renameio.WithExistingPermissions()); err != nil {
		return problem.New(problem.Local, "cannot pin the base image in %s: %w", LockName, err).
			Hint("make the project's folder writable for one build, and commit the file")
	}
	return nil
}
