package imagebox

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/oc-runtime/oc/internal/fsutil"
	"github.com/oc-runtime/oc/internal/localrun/brain"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
)

// OnHost returns a launcher for a machine with no Engine. It runs the image's
// /app as if that were source: with the host's programs, and with no isolation.
func OnHost(image *Image, config project.Config, environ []string) brain.Launcher {
	return hostLauncher{Image: image, config: config, environ: environ}
}

type hostLauncher struct {
	*Image
	config  project.Config
	environ []string
}

func (hostLauncher) Isolated() bool { return false }

// Launch gives the brain a copy, since nothing would keep it from writing to the cache.
func (h hostLauncher) Launch(ctx context.Context, options brain.LaunchOptions) (*brain.Launched, error) {
	dir := filepath.Join(filepath.Dir(options.Home), store.ScratchName, "app")
	release := func() { _ = fsutil.RemoveAll(dir) } // the next launch tries again
	if err := h.copyApp(dir); err != nil {
		release()
		return nil, fmt.Errorf("copying the image's %s: %w", project.AppDir, err)
	}
	app := &project.Project{Dir: filepath.Join(dir, strings.TrimPrefix(filepath.Clean(h.command.Dir), project.AppDir)), Config: h.config}
	app.Command = slices.Clone(app.Command)
	for i, word := range app.Command {
		if rest, ok := strings.CutPrefix(word, project.AppDir+"/"); ok {
			app.Command[i] = filepath.Join(dir, rest)
		}
	}
	// Plug'n'Play's resolver is named there.
	if options := proc.Getenv(h.command.Env, "NODE_OPTIONS"); strings.Contains(options, project.PnPName) {
		app.Env = map[string]string{}
		maps.Copy(app.Env, h.config.Env)
		app.Env["NODE_OPTIONS"] = strings.NewReplacer(`"`+project.AppDir+"/", `"`+dir+"/", "//"+project.AppDir+"/", "//"+(&url.URL{Path: dir}).EscapedPath()+"/").Replace(options)
	}
	launched, err := brain.FromSource{Project: app, Environ: h.environ}.Launch(ctx, options)
	if err != nil {
		release()
		return nil, err
	}
	launched.Release = release
	return launched, nil
}

func (h hostLauncher) copyApp(to string) error {
	if err := fsutil.RemoveAll(to); err != nil {
		return err
	}
	root, err := os.OpenRoot(h.root)
	if err != nil {
		return err
	}
	defer root.Close()
	app, err := root.OpenRoot(strings.TrimPrefix(project.AppDir, "/"))
	if err != nil {
		return err
	}
	defer app.Close()
	return os.CopyFS(to, app.FS())
}
