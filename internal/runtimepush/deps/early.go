package deps

import (
	"context"
	"errors"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
)

// InstallEarly fills the cache for Gather while the project's setup runs. onInstall is as for Gather.
//
// It does so only where setup cannot matter to the install. Any other command may log in or add a
// compiler, for want of which npm would silently leave an optional package out. And two runs of
// Yarn 1 at once damage the cache that they share.
func InstallEarly(ctx context.Context, r install.Request, onInstall func()) {
	image := r.Project.Image
	if r.Project.Setup != "npm ci" || image.Dependencies != project.DependenciesNPM || image.InstallScripts != nil && *image.InstallScripts {
		return
	}
	installer, key, err := keyed(ctx, r)
	if err != nil {
		return
	}
	_, _ = r.Cache.Install(key, func(dir string) error { // Gather meets a failure again, and reports it
		onInstall()
		if err := installer.Install(ctx, dir); err != nil {
			return err
		}
		// The project's own install scripts may have changed a file between its hashing and its use.
		if _, now, err := keyed(ctx, r); err != nil || now != key {
			return errors.New("what decides the install has changed")
		}
		return nil
	})
}

func keyed(ctx context.Context, r install.Request) (installer Installer, key string, err error) {
	if installer, err = For(ctx, r); err == nil {
		key, err = installer.Key()
	}
	return installer, key, err
}
