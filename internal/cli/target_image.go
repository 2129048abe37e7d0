package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/imagebox"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
)

// targetImage is the part of a target that only an image has.
type targetImage struct {
	v1.Image
	// engine stays nil if the brain is to run on the host.
	engine *imagebox.Engine
	// cache is open from the unpacking on, which keeps the files from being pruned.
	cache *cache.Cache
}

// namesImage lets a folder win over a REF that is spelt the same.
func namesImage(argument string) bool {
	info, err := os.Stat(argument)
	return (err != nil || !info.IsDir()) && registry.IsRef(argument)
}

// fetchTarget resolves a tag once. All that follows goes by digest.
func (a *app) fetchTarget(ctx context.Context, home, ref string) (*target, error) {
	fetched, err := registry.NewClient(home, a.environ).Fetch(ctx, ref, imagebox.Platform())
	if err != nil {
		return nil, err
	}
	t, err := imageTarget(fetched.Image, fetched.Pinned)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	// The user may never have seen the runtime.yaml that opened these doors.
	if network := t.Config.Hands.Network; network != nil && *network {
		a.ui.Noticef("this image gives hands your machine's network")
	}
	if hosts := t.Config.Gateway.AllowHosts; len(hosts) > 0 {
		a.ui.Noticef("this image lets its brain reach %s", strings.Join(hosts, ", "))
	}
	return t, nil
}

func imageTarget(image v1.Image, pinned string) (*target, error) {
	file, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	config, err := project.FromLabels(file.Config.Labels)
	if err != nil {
		return nil, err
	}
	return &target{
		Runtime: localrun.Runtime{Config: config},
		origin:  store.Origin{Name: config.Name, Version: config.Version, SDK: config.SDK, Image: pinned},
		image:   &targetImage{Image: image},
	}, nil
}

// chooseImageEngine goes without one only if the user has asked for the host.
func (a *app) chooseImageEngine(ctx context.Context, image *targetImage, sandbox hands.Engine) (err error) {
	if image.engine != nil {
		return nil
	}
	engine, err := imagebox.FindEngine(ctx, a.environ)
	switch {
	case err == nil:
		image.engine = engine
	case ctx.Err() != nil:
		return ctx.Err()
	case sandbox != hands.Host:
		return problem.New(problem.Local, "an image needs a sandbox: %w", err).
			Hint("Do one of these:\n- %s\n- Pass --sandbox host to run the image's %s on this machine with no isolation.", problem.HintOf(err), project.AppDir)
	default:
		a.ui.Noticef("The brain runs from the image's %s on the host, not isolated: %v", project.AppDir, err)
	}
	return nil
}

// unpackTarget gives an image's target its launcher.
func (a *app) unpackTarget(ctx context.Context, home string, t *target) (err error) {
	if t.image.cache, err = cache.Open(ctx, home); err != nil {
		return err
	}
	stop := a.ui.Live(func(spinner string) []string { return []string{spinner} })
	defer stop()
	announce := sync.OnceFunc(func() { a.ui.Progressf("unpacking %s %s", t.Config.Name, t.Config.Version) })
	unpacked, err := imagebox.Unpack(ctx, t.image.cache, t.image.Image, announce)
	switch {
	case err != nil:
		return err
	case t.image.engine == nil:
		t.Launcher = imagebox.OnHost(unpacked, t.Config, a.environ)
	default:
		t.Launcher = t.image.engine.Launcher(unpacked)
	}
	return nil
}
