package project

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	lockfileNames = `package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock deno.lock go.sum
		requirements.txt uv.lock poetry.lock Pipfile.lock Cargo.lock Gemfile.lock composer.lock`
	// manifestPatterns match the other files that decide what a package manager installs.
	manifestPatterns = `package.json .npmrc pnpm-workspace.yaml .pnpmfile.?js .yarnrc .yarnrc.yml .yarn/patches/*.patch patches/*.patch
		pyproject.toml setup.py setup.cfg *requirements*.txt requirements/*.txt constraints*.txt .python-version uv.toml`
)

// fingerprint changes when setup has to run again.
type fingerprint struct {
	// own is of the command, the project's lockfiles, and whether the folders that it installs into exist.
	own string
	// wider is of the manifests, and of the workspace's root and the siblings. newest is when one of those last changed.
	wider  string
	newest time.Time
}

func (f fingerprint) String() string { return f.own + "\n" + f.wider }

// matches also takes the stamp of an earlier oc, which has only the first line. A
// needless setup could change the digest of a project whose packages are packed as they are.
func (f fingerprint) matches(stamp string) bool {
	last, readErr := os.ReadFile(stamp)
	info, statErr := os.Stat(stamp)
	return readErr == nil && statErr == nil && (string(last) == f.String() || string(last) == f.own && !f.newest.After(info.ModTime()))
}

func (p *Project) setupFingerprint() (f fingerprint, err error) {
	own, wider := fmt.Appendf(nil, "%q", p.Setup), fmt.Append(nil, exists(p.Root(), "node_modules"), exists(p.Root(), PnPName), exists(p.Root(), VenvName))
	add := func(to []byte, dir, name string) []byte {
		content, readErr := os.ReadFile(filepath.Join(dir, name))
		if !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
		return fmt.Appendf(to, "%s %x", name, sha256.Sum256(content))
	}
	for name := range strings.FieldsSeq(lockfileNames) {
		own = add(own, p.Dir, name)
	}
	for _, name := range []string{"node_modules", VenvName, "vendor"} {
		own = fmt.Append(own, exists(p.Dir, name))
	}
	for _, dir := range append(slices.Compact([]string{p.Dir, p.Root()}), p.Siblings()...) {
		patterns := manifestPatterns
		if dir != p.Dir {
			patterns += " " + lockfileNames
		}
		for pattern := range strings.FieldsSeq(patterns) {
			names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
			for _, name := range names {
				wider = add(wider, dir, name)
				if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.ModTime().After(f.newest) {
					f.newest = info.ModTime()
				}
			}
		}
	}
	f.own, f.wider = fmt.Sprintf("v1 %x", sha256.Sum256(own)), fmt.Sprintf("%x", sha256.Sum256(wider))
	return f, err
}
