// Package deps gives a build a project's production dependencies, whichever
// package manager has them. Each of those has a package under this one.
package deps

import (
	"context"

	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/npm"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// Installer installs one project's dependencies for one platform, in a folder
// of their own, so that the project's are left alone.
type Installer interface {
	// Key changes when the installed files may.
	Key() (string, error)
	// Install fills an empty folder.
	Install(ctx context.Context, dir string) error
	// Files lists what goes from that folder into the image.
	Files(ctx context.Context, dir string) (tree.Entries, error)
	// WithInstallScripts names the packages in that folder that have install scripts.
	WithInstallScripts(dir string) []string
	// Replaces lists the project's own folders that the install takes the place of.
	Replaces() []string
}

// For returns the installer that image.dependencies names, or nil for a project
// that is packed as it is. environ is the caller's, with the manager's settings and credentials.
func For(p *project.Project, platform scan.Platform, environ []string) (Installer, error) {
	scripts := p.Image.InstallScripts != nil && *p.Image.InstallScripts
	if p.Image.Dependencies == project.DependenciesNPM {
		return npm.New(p.Dir, platform, scripts, environ)
	}
	return nil, nil
}
