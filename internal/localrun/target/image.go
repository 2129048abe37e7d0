package target

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/localrun"
	"github.com/oc-runtime/oc/internal/localrun/feed"
	"github.com/oc-runtime/oc/internal/localrun/hands"
	"github.com/oc-runtime/oc/internal/localrun/imagebox"
	"github.com/oc-runtime/oc/internal/localrun/store"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
)

// image is the part of a target that only an image has.
type image struct {
	v1.Image
	// engine stays nil if the brain is to run on the host.
	engine *imagebox.Engine
	// cache is open from the unpacking on, which keeps the files from being pruned. It is nil if the Loader has one.
	cache *cache.Cache
	// source is the project that it has just been built from, if it has.
	source *project.Project
}

// Image is nil for source. It needs no Build, and fetches a layer only when that is read.
func (t *Target) Image() v1.Image {
	if t.image == nil {
		return nil
	}
	return t.image.Image
}

// namesImage lets a folder win over a REF that is spelt the same.
func namesImage(argument string) bool {
	info, err := os.Stat(argument)
	return (err != nil || !info.IsDir()) && registry.IsRef(argument)
}

// fetch resolves a tag once. All that follows goes by digest.
func (l Loader) fetch(ctx context.Context, ref string) (*Target, error) {
	if err := registry.CheckRuntimeRef(ref); err != nil {
		return nil, err
	}
	client := registry.NewClient(l.Home, l.Environ)
	client.Downloads, client.Notify = l.Cache, func(notice string) { l.noticef("%s", notice) }
	fetched, err := client.Fetch(ctx, ref, imagebox.Platform())
	if err != nil {
		return nil, err
	}
	t, err := fromImage(fetched.Image, fetched.Pinned)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ref, err)
	}
	// The user may never have seen the runtime.yaml that opened these doors.
	if network := t.Config.Hands.Network; network != nil && *network {
		l.noticef("this image gives hands your machine's network")
	}
	if hosts := slices.DeleteFunc(slices.Clone(t.Config.Gateway.AllowHosts), func(host string) bool { return outOfReach(host) != nil }); len(hosts) > 0 {
		l.noticef("this image lets its brain reach %s", strings.Join(hosts, ", "))
	}
	return t, nil
}

func outOfReach(host string) error {
	_, err := imagebox.TunnelPort(host)
	return err
}

func fromImage(content v1.Image, pinned string) (*Target, error) {
	file, err := content.ConfigFile()
	if err != nil {
		return nil, err
	}
	config, err := project.FromLabels(file.Config.Labels)
	if err != nil {
		return nil, err
	}
	return &Target{
		Runtime: localrun.Runtime{Config: config},
		Origin:  store.Origin{Name: config.Name, Version: config.Version, SDK: config.SDK, Image: pinned},
		image:   &image{Image: content},
	}, nil
}

// Built is the target for a fresh build: its image, which may be nil, if this machine
// can run that, and else the source. An image that fails is never swapped for a
// source that might pass.
func (l Loader) Built(ctx context.Context, p *project.Project, built v1.Image) (*Target, error) {
	engine, obstacle := imagebox.FindEngine(ctx, l.Environ)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if built == nil {
		obstacle = fmt.Errorf("the build is not for %s", imagebox.Platform())
	}
	if obstacle != nil {
		l.noticef("validating the source, since the image cannot run here: %v", obstacle)
		return l.Source(p), nil
	}
	t, err := fromImage(built, "")
	if err == nil {
		t.image.engine, t.image.source = engine, p
	}
	return t, err
}

// chooseImageEngine goes without one only if the user has asked for the host.
func (l Loader) chooseImageEngine(ctx context.Context, packed *image, sandbox hands.Engine) (err error) {
	if packed.engine != nil {
		return nil
	}
	engine, err := imagebox.FindEngine(ctx, l.Environ)
	switch {
	case err == nil:
		packed.engine = engine
	case ctx.Err() != nil:
		return ctx.Err()
	case sandbox != hands.Host:
		return problem.New(problem.Local, "an image needs a sandbox: %w", err).
			Hint("Do one of these:\n- %s\n- Pass --sandbox host to run the image's %s on this machine with no isolation.", problem.HintOf(err), project.AppDir)
	default:
		l.noticef("The brain runs from the image's %s on the host, not isolated: %v", project.AppDir, err)
	}
	return nil
}

// unpack gives an image's target its launcher.
func (l Loader) unpack(ctx context.Context, t *Target) (err error) {
	if l.Cache == nil {
		if t.image.cache, err = cache.Open(ctx, l.Home, l.Environ); err != nil {
			return err
		}
	}
	l.Tell(feed.Busy{})
	defer l.Tell(feed.Idle{})
	announce := sync.OnceFunc(func() { l.Tell(feed.Step("unpacking " + t.Config.Name + " " + t.Config.Version)) })
	unpacked, err := imagebox.Unpack(ctx, cmp.Or(l.Cache, t.image.cache), t.image.Image, announce)
	switch {
	case err != nil:
		return err
	case t.image.engine == nil:
		t.Launcher = imagebox.OnHost(unpacked, t.Config, l.Environ)
	default:
		for _, host := range t.Config.Gateway.AllowHosts {
			if err := outOfReach(host); err != nil {
				l.Tell(feed.Warning(fmt.Sprintf("%s in gateway.allow_hosts is refused: %v", host, err)))
			}
		}
		t.Launcher = t.image.engine.Launcher(unpacked, t.Config.Gateway.AllowHosts)
	}
	return nil
}
