// Package deps gives a build the dependencies that ran under dev, for the image's
// platform and without the development ones. It makes a clean install, and then
// holds that to the project's own. Each language has a package under this one.
package deps

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/node"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/python"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Installer installs one project's dependencies for one platform, in a folder
// of their own, so that the project's are left alone. That folder stands for
// /app, and every path here starts there.
type Installer interface {
	// Key changes when the installed files may.
	Key() (string, error)
	// Install fills an empty folder, which is then moved.
	Install(ctx context.Context, dir string) error
	// Files lists what goes from that folder into the image, and notes how the project's own install differs.
	Files(ctx context.Context, dir string, drift *install.Drift) (tree.Entries, error)
	// Needs lists the folders of the local packages that what Files gave leads to.
	Needs() []string
	// Replaces says what of the project's own files the install takes the place of.
	Replaces() tree.Rules
}

// For returns the installer that image.dependencies names, or nil for a project that is packed as it is.
func For(ctx context.Context, r install.Request) (Installer, error) {
	if r.Project.Image.Dependencies.IsNode() {
		return node.New(ctx, r)
	}
	if r.Project.Image.Dependencies.IsPython() {
		return python.New(ctx, r)
	}
	return nil, nil
}

// Gathered is what an image gets from its package manager.
type Gathered struct {
	Files tree.Entries
	// Changed names the packages that are not as published, because they are not under dev.
	Changed  []string
	Notices  []string
	Warnings []string
	// Secrets are in the files that came from the project's own install.
	Secrets []scan.Secret
	// Listed is a moment after the install, and before any file was looked at.
	Listed time.Time
}

// Gather installs, unless the cache has that install, in which case onInstall is not called.
func Gather(ctx context.Context, installer Installer, r install.Request, onInstall func()) (Gathered, error) {
	key, err := installer.Key()
	if err != nil {
		return Gathered{}, err
	}
	dir, err := r.Cache.Install(key, func(dir string) error {
		onInstall()
		return installer.Install(ctx, dir)
	})
	if err != nil {
		return Gathered{}, err
	}
	drift := &install.Drift{Allow: r.Project.Image.Allow.Dependencies, StillSame: map[string]bool{}, Began: time.Now()}
	record := fmt.Sprintf("%x", sha256.Sum256([]byte(key+r.Project.Dir)))
	r.Cache.Load(cache.Comparisons, record, &drift.Same)
	files, err := installer.Files(ctx, dir, drift)
	if err != nil {
		return Gathered{}, err
	}
	if err := refuse(drift.Refusals); err != nil {
		return Gathered{}, err
	}
	if !maps.Equal(drift.Same, drift.StillSame) {
		if err := r.Cache.Store(cache.Comparisons, record, drift.StillSame); err != nil {
			return Gathered{}, err
		}
	}
	secrets, err := secretsIn(drift.Carried)
	if err != nil {
		return Gathered{}, err
	}
	files, err = amend(ctx, files, drift, r.Project.Context(), r.Cache)
	slices.Sort(drift.Changed)
	return Gathered{Files: files, Changed: slices.Compact(drift.Changed), Notices: drift.Notices, Warnings: drift.Warnings, Secrets: secrets, Listed: drift.Began}, err
}
