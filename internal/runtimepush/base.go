package runtimepush

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/proc"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry"
	"github.com/oc-runtime/oc/internal/runtimepush/guard"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
)

// base is a base image for one platform, as the cache records it.
type base struct {
	Config v1.ConfigFile `json:"config"`
	// Layers have OCI media types, whatever the base had.
	Layers   []v1.Descriptor `json:"layers"`
	Programs guard.Programs  `json:"programs"`
	// Versions is nil in a record that an earlier oc wrote.
	Versions scan.Versions `json:"versions"`

	name   string
	cached bool
	// pythonLayers is as in runtime.lock.
	pythonLayers bool
}

// python is the interpreter that the project gets.
func (b *base) python(p *project.Project) scan.Python {
	search := proc.Getenv(environment(b.Config.Config.Env, p, nil), "PATH")
	return guard.Image{Project: p, BaseFiles: b.Programs, Path: search}.FindPython(b.Versions)
}

// resolveBases returns the base for each target, and pins it if it was not.
func (j *job) resolveBases(ctx context.Context) ([]*base, project.Lock, error) {
	name, err := j.Project.BaseImage()
	if err != nil {
		return nil, project.Lock{}, err
	}
	if name == project.Scratch {
		return slices.Repeat([]*base{{name: name}}, len(j.Targets)), project.Lock{}, nil
	}
	written, err := j.Project.ReadLock()
	if err != nil && (!j.RefreshBase || !errors.Is(err, project.ErrDamagedLock)) {
		return nil, project.Lock{}, err
	}
	pin := written
	anew := j.RefreshBase || pin.Base != name
	if anew {
		pin = project.Lock{Base: name}
	}
	bases := make([]*base, len(j.Targets))
	for i, target := range j.Targets {
		if bases[i], err = j.resolveBase(ctx, &pin, target); err != nil {
			return nil, project.Lock{}, err
		}
		hasPython := len(bases[i].Programs.Pythons()) > 0
		if hasPython && bases[i].Versions == nil {
			if err := j.surveyBase(ctx, bases[i], baseKey(pin, target)); err != nil {
				return nil, project.Lock{}, fmt.Errorf("reading the base image %s: %w", name, err)
			}
		}
		// Other layers are another digest, which only a new pin may bring.
		pin.PythonLayers = pin.PythonLayers || anew && hasPython
	}
	for _, base := range bases {
		base.name, base.pythonLayers = name, pin.PythonLayers
	}
	if pin != written {
		if err := j.Project.WriteLock(pin); err != nil {
			return nil, project.Lock{}, err
		}
		j.Observer.Notice(fmt.Sprintf("pinned %s at %s in %s", name, pin.Digest, project.LockName))
	}
	return bases, pin, nil
}

// resolveBase fills in the pin's digest if it has none.
func (j *job) resolveBase(ctx context.Context, pin *project.Lock, target project.Target) (*base, error) {
	if cached, ok := j.recallBase(*pin, target); ok {
		return cached, nil
	}
	ref := registry.Anchor(pin.Base, j.Project.Dir)
	if pin.Digest != "" && !strings.HasSuffix(ref, "@"+pin.Digest) {
		ref, _, _ = strings.Cut(ref, "@sha256:")
		ref += "@" + pin.Digest
	}
	j.Observer.Step(fmt.Sprintf("fetching the base %s for %s/%s", pin.Base, target.OS, target.Arch))
	fetched, err := j.Registry.Fetch(ctx, ref, v1.Platform{OS: target.OS, Architecture: target.Arch})
	if err != nil {
		return nil, explainBase(err, *pin)
	}
	pin.Digest = fetched.Digest.String()
	if cached, ok := j.recallBase(*pin, target); ok {
		return cached, nil
	}
	downloaded, err := j.download(fetched.Image)
	if err == nil {
		err = j.surveyBase(ctx, downloaded, baseKey(*pin, target))
	}
	if err != nil {
		return nil, fmt.Errorf("fetching the base image %s: %w", pin.Base, err)
	}
	return downloaded, nil
}

func explainBase(err error, pin project.Lock) error {
	explained := problem.New(problem.KindOf(err), "fetching the base image %s: %w", pin.Base, err)
	if pin.Digest != "" && problem.KindOf(err) == problem.Refused {
		return explained.Hint("if the digest in %s is gone, pin the base anew with --refresh-base; otherwise %s", project.LockName, problem.HintOf(err))
	}
	if problem.KindOf(err) == problem.Transient {
		return explained.Hint("%s; with no network, image.base can be a layout on disk, as oci:PATH:TAG", problem.HintOf(err))
	}
	return explained
}

func baseKey(pin project.Lock, target project.Target) string {
	return strings.TrimPrefix(pin.Digest, "sha256:") + "-" + target.Arch
}

func (j *job) recallBase(pin project.Lock, target project.Target) (*base, bool) {
	cached := &base{cached: true}
	return cached, pin.Digest != "" && j.Cache.Load(cache.Bases, baseKey(pin, target), cached) &&
		!slices.ContainsFunc(cached.Layers, func(layer v1.Descriptor) bool { return !j.Cache.Has(blobOf(layer)) })
}

func (j *job) download(image v1.Image) (*base, error) {
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	downloaded := &base{Config: *config}
	var group errgroup.Group
	group.SetLimit(layersAtOnce)
	for _, layer := range manifest.Layers {
		downloaded.Layers = append(downloaded.Layers, v1.Descriptor{MediaType: ociLayerType(layer.MediaType), Digest: layer.Digest, Size: layer.Size})
		if !j.Cache.Has(blobOf(layer)) {
			group.Go(func() error { return j.downloadLayer(image, layer.Digest) })
		}
	}
	return downloaded, group.Wait()
}

// surveyBase reads the cached layers, and records what is in them.
func (j *job) surveyBase(ctx context.Context, b *base, key string) error {
	local, err := newImage(j.Cache, &b.Config, b.Layers)
	if err != nil {
		return err
	}
	b.Versions = scan.Versions{}
	if b.Programs, err = listPrograms(ctx, local, b.Versions); err != nil {
		return err
	}
	return j.Cache.Store(cache.Bases, key, b)
}

func (j *job) downloadLayer(image v1.Image, digest v1.Hash) error {
	layer, err := image.LayerByDigest(digest)
	if err != nil {
		return err
	}
	content, err := layer.Compressed()
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = j.Cache.WriteBlob(func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
	return err
}

// ociLayerType renames Docker's types, since some tools refuse a manifest that mixes the two families.
func ociLayerType(mediaType types.MediaType) types.MediaType {
	switch mediaType {
	case types.DockerLayer, types.DockerForeignLayer:
		return types.OCILayer
	case types.DockerUncompressedLayer:
		return types.OCIUncompressedLayer
	default:
		return mediaType
	}
}

func listPrograms(ctx context.Context, image v1.Image, versions scan.Versions) (guard.Programs, error) {
	flattened := mutate.Extract(image)
	defer flattened.Close()
	programs := guard.Programs{}
	for archive := tar.NewReader(flattened); ctx.Err() == nil; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			// Extract ends the archive properly even when it fails, and tells only a reader who goes on.
			_, err := io.Copy(io.Discard, flattened)
			return programs, err
		case err != nil:
			return nil, err
		case header.Typeflag == tar.TypeSymlink:
			programs[path.Join("/", header.Name)] = header.Linkname
		case header.Typeflag == tar.TypeLink || header.Typeflag == tar.TypeReg && header.Mode&0o111 != 0:
			programs[path.Join("/", header.Name)] = ""
		}
		if err := versions.Read(path.Join("/", header.Name), archive); err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}
