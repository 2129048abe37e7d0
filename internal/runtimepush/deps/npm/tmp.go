package npm

import (
	"context"

	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

func New(_ context.Context, r install.Request) (Installer, error) {
	return open(r.Project.Dir, r.Platform, r.Project.Image.InstallScripts != nil && *r.Project.Image.InstallScripts, r.Environ)
}
func (i Installer) Needs() []string      { return nil }
func (i Installer) Replaces() tree.Rules { return tree.Rules{Omit: i.lockfile.moduleFolders()} }
func (i Installer) Files(ctx context.Context, dir string, _ *install.Drift) (tree.Entries, error) {
	return i.files(ctx, dir)
}
