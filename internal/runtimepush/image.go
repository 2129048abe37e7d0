package runtimepush

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/project"
)

// assemble puts the packed layers on top of the base.
func (j *job) assemble(config *v1.ConfigFile, base *base, layers []*plannedLayer) (image Image, err error) {
	descriptors := slices.Clone(base.Layers)
	for _, inherited := range base.Layers {
		image.Layers = append(image.Layers, Layer{Blob: blobOf(inherited), Name: "base", Cached: base.cached})
	}
	for _, layer := range layers {
		image.Layers = append(image.Layers, Layer{Blob: layer.Blob, Name: layer.name, Cached: layer.cached})
		descriptors = append(descriptors, v1.Descriptor{MediaType: types.OCILayer, Digest: layer.Blob.Digest, Size: layer.Blob.Size})
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, layer.DiffID)
		config.History = append(config.History, v1.History{Created: epoch(), CreatedBy: "oc runtime build: " + layer.name})
	}
	if image.Image, err = newImage(j.Cache, config, descriptors); err != nil {
		return Image{}, err
	}
	image.runnable = withInstalledFiles(image.Image, layers)
	image.Digest, err = image.Image.Digest()
	return image, err
}

func newIndex(images []Image, source string) v1.ImageIndex {
	entries := make([]mutate.IndexAddendum, len(images))
	for i, image := range images {
		entries[i].Add = image.Image
		entries[i].Platform = &v1.Platform{OS: image.Target.OS, Architecture: image.Target.Arch}
	}
	index := mutate.AppendManifests(mutate.IndexMediaType(empty.Index, types.OCIImageIndex), entries...)
	if source == "" {
		return index
	}
	// An index has no labels.
	return mutate.Annotations(index, map[string]string{project.LabelSource: source}).(v1.ImageIndex)
}

// cachedImage is the core of an OCI image whose layers are in the cache.
type cachedImage struct {
	cache                  *cache.Cache
	manifest               v1.Manifest
	diffIDs                []v1.Hash
	rawManifest, rawConfig []byte
}

func newImage(blobs *cache.Cache, config *v1.ConfigFile, layers []v1.Descriptor) (v1.Image, error) {
	rawConfig, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	digest, size, err := v1.SHA256(bytes.NewReader(rawConfig))
	if err != nil {
		return nil, err
	}
	image := &cachedImage{cache: blobs, diffIDs: config.RootFS.DiffIDs, rawConfig: rawConfig, manifest: v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		Config:        v1.Descriptor{MediaType: types.OCIConfigJSON, Digest: digest, Size: size},
		Layers:        layers,
	}}
	if image.rawManifest, err = json.Marshal(image.manifest); err != nil {
		return nil, err
	}
	return partial.CompressedToImage(image)
}

func (i *cachedImage) MediaType() (types.MediaType, error) { return i.manifest.MediaType, nil }
func (i *cachedImage) RawManifest() ([]byte, error)        { return i.rawManifest, nil }
func (i *cachedImage) RawConfigFile() ([]byte, error)      { return i.rawConfig, nil }

func (i *cachedImage) LayerByDigest(digest v1.Hash) (partial.CompressedLayer, error) {
	if digest == i.manifest.Config.Digest {
		return static.NewLayer(i.rawConfig, types.OCIConfigJSON), nil
	}
	at := slices.IndexFunc(i.manifest.Layers, func(layer v1.Descriptor) bool { return layer.Digest == digest })
	if at < 0 {
		return nil, fmt.Errorf("the image has no layer %s", digest)
	}
	return cachedLayer{cache: i.cache, descriptor: i.manifest.Layers[at], diffID: i.diffIDs[at]}, nil
}

type cachedLayer struct {
	cache      *cache.Cache
	descriptor v1.Descriptor
	diffID     v1.Hash
}

func (l cachedLayer) Compressed() (io.ReadCloser, error) {
	return l.cache.OpenBlob(blobOf(l.descriptor))
}
func (l cachedLayer) Digest() (v1.Hash, error)            { return l.descriptor.Digest, nil }
func (l cachedLayer) DiffID() (v1.Hash, error)            { return l.diffID, nil }
func (l cachedLayer) MediaType() (types.MediaType, error) { return l.descriptor.MediaType, nil }
func (l cachedLayer) Size() (int64, error)                { return l.descriptor.Size, nil }

func blobOf(layer v1.Descriptor) cache.Blob {
	return cache.Blob{Digest: layer.Digest, Size: layer.Size}
}
