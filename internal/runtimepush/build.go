// Package runtimepush turns a project into an OCI image and publishes it, with
// no daemon. The same source gives the same digest.
package runtimepush

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/once"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/runtimepush/deps"
	"github.com/oc-runtime/oc/internal/runtimepush/deps/install"
	"github.com/oc-runtime/oc/internal/runtimepush/guard"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
)

// Builder builds images. What it returns can be read until Cache is closed.
type Builder struct {
	Cache    *cache.Cache
	Registry *registry.Client
	// Preparer also gives OC_HOME, and the environment for npm and git.
	Preparer project.Preparer
	Observer Observer
}

// Observer is told what a build does. It may be called from several goroutines.
type Observer interface {
	// Step names slow work that is starting.
	Step(text string)
	// Notice and Warn say what the user should know of the result.
	Notice(text string)
	Warn(text string)
	// Progress counts the bytes of an activity.
	Progress(activity Activity, done, total int64)
}

// Activity is work that is measured in bytes.
type Activity string

// Uploading is told of only once Packing is over.
const (
	Packing   Activity = "packing"
	Uploading Activity = "uploading"
)

// Options say what to build.
type Options struct {
	Project *project.Project
	// Targets has at least one.
	Targets []project.Target
	// RefreshBase looks the base up again, whatever runtime.lock says.
	RefreshBase bool
	// Outputs are paths that are never packed, should they be in the project.
	Outputs []string
}

// Built is an image for each target.
type Built struct {
	// Artifact is the image, or with several targets their index.
	Artifact registry.Artifact
	Digest   v1.Hash
	Images   []Image

	base project.Lock
}

// Image is the build for one target.
type Image struct {
	v1.Image
	Target project.Target
	Digest v1.Hash
	Layers []Layer

	packages []scan.Package
	// runnable is the same image, which is quicker to unpack.
	runnable v1.Image
}

// Layer describes a layer of an Image.
type Layer struct {
	cache.Blob
	// Name says what is in it.
	Name string `json:"name"`
	// Cached says that an earlier build packed it.
	Cached bool `json:"cached"`
}

// HostImage returns the image for this machine's architecture, or nil.
func (b *Built) HostImage() v1.Image {
	for _, image := range b.Images {
		if image.Target.Arch == runtime.GOARCH {
			return image.runnable
		}
	}
	return nil
}

// Layers lists the layers of every image, a shared one once.
func (b *Built) Layers() []Layer {
	var layers []Layer
	for _, image := range b.Images {
		for _, layer := range image.Layers {
			if !slices.ContainsFunc(layers, func(other Layer) bool { return other.Digest == layer.Digest }) {
				layers = append(layers, layer)
			}
		}
	}
	return layers
}

// Size is the compressed size of the layers.
func (b *Built) Size() (total int64) {
	for _, layer := range b.Layers() {
		total += layer.Size
	}
	return total
}

// Build runs the project's setup and build for each target, and packs the result.
func (b *Builder) Build(ctx context.Context, options Options) (*Built, error) {
	return b.build(ctx, options, nil)
}

// job is one call of Build.
type job struct {
	*Builder
	Options
	// What holds for every target is not said for each.
	notices, warnings *once.Messages
	packed            func(cache.Blob)
}

// build tells packed, if it is set, of layers as they are packed, but of none until every target has passed the guards.
func (b *Builder) build(ctx context.Context, options Options, packed func(cache.Blob)) (*Built, error) {
	j := &job{Builder: b, Options: options, notices: once.New(b.Observer.Notice), warnings: once.New(b.Observer.Warn)}
	bases, pin, err := j.resolveBases(ctx)
	if err != nil {
		return nil, err
	}
	built := &Built{base: pin, Images: make([]Image, len(j.Targets))}
	for i, target := range j.Targets {
		if i == len(j.Targets)-1 {
			j.packed = packed
		}
		if built.Images[i], err = j.prepareAndBuild(ctx, target, bases[i]); err != nil {
			return nil, err
		}
	}
	if len(built.Images) == 1 {
		built.Artifact, built.Digest = built.Images[0].Image, built.Images[0].Digest
		return built, nil
	}
	index := newIndex(built.Images, j.Project.Image.Source)
	built.Artifact = index
	built.Digest, err = index.Digest()
	return built, err
}

// prepareAndBuild installs the image's dependencies beside a setup that has to run, since neither fills two cores.
func (j *job) prepareAndBuild(ctx context.Context, target project.Target, base *base) (image Image, err error) {
	var early sync.WaitGroup
	defer early.Wait()
	earlyCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	request, preparer := j.installRequest(target, base), j.Preparer
	preparer.OnSetup = func() {
		early.Go(func() { deps.InstallEarly(earlyCtx, request, j.announcing(request)) })
	}
	err = preparer.Prepare(ctx, j.Project, target, func() (err error) {
		early.Wait()
		image, err = j.buildImage(ctx, target, base)
		return err
	})
	return image, err
}

func (j *job) installRequest(target project.Target, base *base) install.Request {
	platform := scan.Platform{OS: target.OS, Arch: target.Arch, Libc: scan.LibcOf(slices.Collect(maps.Keys(base.Programs)))}
	return install.Request{Project: j.Project, Platform: platform, Python: base.python(j.Project), Environ: j.Preparer.Environ, Cache: j.Cache}
}

func (j *job) buildImage(ctx context.Context, target project.Target, base *base) (Image, error) {
	request := j.installRequest(target, base)
	files, err := j.listFiles(ctx, request)
	if err != nil {
		return Image{}, err
	}
	config := newConfig(j.Project, target, base, files.entries)
	planned := guard.Image{
		Project: j.Project, Source: files.source, Files: files.entries, Findings: scan.Findings{Secrets: files.secrets}, Platform: request.Platform,
		Base: base.name, BaseFiles: base.Programs, Python: request.Python, Path: searchPath(config),
	}
	if changed, err := j.reconsiderManager(planned); err != nil {
		return Image{}, err
	} else if changed {
		return j.buildImage(ctx, target, base)
	}
	j.reportLeftOut(files.source)
	layers, err := j.surveyLayers(ctx, files, base)
	if err != nil {
		return Image{}, err
	}
	for _, layer := range layers {
		planned.Findings.Add(layer.Findings)
	}
	if err := planned.Check(j.warnings.Say); err != nil {
		return Image{}, err
	}
	if err := j.packLayers(ctx, layers); err != nil {
		return Image{}, err
	}
	image, err := j.assemble(config, base, layers)
	image.Target, image.packages = target, planned.Findings.Packages
	return image, err
}
