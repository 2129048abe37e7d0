package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
)

var errNotImage = errors.New("not a container image")

// storedImage is the core of a v1.Image whose layers stay in a repository.
type storedImage struct {
	manifest  manifest
	parsed    v1.Manifest
	rawConfig []byte
	config    v1.ConfigFile
	openBlob  func(v1.Hash) (io.ReadCloser, error)
	// kept, if set, holds each blob that has been read.
	kept *cache.Cache
}

// image loads one of top.images().
func (r *Repository) image(ctx context.Context, top manifest, entry v1.Descriptor) (_ *storedImage, err error) {
	image := &storedImage{manifest: top, openBlob: func(digest v1.Hash) (io.ReadCloser, error) { return r.openBlob(ctx, digest) }}
	if entry.Digest != top.digest {
		if image.manifest, err = r.require(ctx, entry.Digest.String()); err != nil {
			return nil, err
		}
	}
	if err := image.manifest.decode(&image.parsed); err != nil {
		return nil, err
	}
	notImage := problem.New(problem.Local, "%s is %w", r.place.at(entry.Digest.String()), errNotImage).Hint("name an image, not another kind of artifact")
	if !image.parsed.Config.MediaType.IsConfig() {
		return nil, notImage
	}
	if image.rawConfig, err = r.readBlob(ctx, image.parsed.Config.Digest); err != nil {
		return nil, err
	}
	if json.Unmarshal(image.rawConfig, &image.config) != nil || len(image.config.RootFS.DiffIDs) != len(image.parsed.Layers) {
		return nil, notImage
	}
	return image, nil
}

func (i *storedImage) extend() (v1.Image, error) { return partial.CompressedToImage(i) }

func (i *storedImage) MediaType() (types.MediaType, error) { return i.manifest.mediaType, nil }
func (i *storedImage) RawManifest() ([]byte, error)        { return i.manifest.raw, nil }
func (i *storedImage) RawConfigFile() ([]byte, error)      { return i.rawConfig, nil }

func (i *storedImage) LayerByDigest(digest v1.Hash) (partial.CompressedLayer, error) {
	if digest == i.parsed.Config.Digest {
		return storedLayer{image: i, descriptor: i.parsed.Config, diffID: digest}, nil
	}
	for position, layer := range i.parsed.Layers {
		if layer.Digest == digest {
			return storedLayer{image: i, descriptor: layer, diffID: i.config.RootFS.DiffIDs[position]}, nil
		}
	}
	return nil, fmt.Errorf("the image %s has no layer %s", i.manifest.digest, digest)
}

// storedLayer knows its DiffID, which would otherwise take a download to compute.
type storedLayer struct {
	image      *storedImage
	descriptor v1.Descriptor
	diffID     v1.Hash
}

func (l storedLayer) Digest() (v1.Hash, error)            { return l.descriptor.Digest, nil }
func (l storedLayer) DiffID() (v1.Hash, error)            { return l.diffID, nil }
func (l storedLayer) Size() (int64, error)                { return l.descriptor.Size, nil }
func (l storedLayer) MediaType() (types.MediaType, error) { return l.descriptor.MediaType, nil }
func (l storedLayer) Compressed() (io.ReadCloser, error) {
	open := func() (io.ReadCloser, error) { return l.image.openBlob(l.descriptor.Digest) }
	if l.image.kept == nil {
		return open()
	}
	blob := cache.Blob{Digest: l.descriptor.Digest, Size: l.descriptor.Size}
	if err := l.image.kept.KeepBlob(blob, open); err != nil {
		return nil, err
	}
	return l.image.kept.OpenBlob(blob)
}
