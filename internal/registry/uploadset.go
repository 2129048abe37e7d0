package registry

import (
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Artifact is a v1.Image or a v1.ImageIndex.
type Artifact interface {
	MediaType() (types.MediaType, error)
	RawManifest() ([]byte, error)
}

// uploadSet is content to be stored, in the order in which a registry must get it.
type uploadSet struct {
	blobs []blob
	// manifests each come after those that they list.
	manifests []manifest
}

// add returns the artifact's own manifest. It reads no layer.
func (u *uploadSet) add(artifact Artifact) (manifest, error) {
	mediaType, err := artifact.MediaType()
	if err != nil {
		return manifest{}, err
	}
	raw, err := artifact.RawManifest()
	if err != nil {
		return manifest{}, err
	}
	m := newManifest(mediaType, raw)
	switch artifact := artifact.(type) {
	case v1.Image:
		err = u.addBlobs(artifact, m)
	case v1.ImageIndex:
		err = u.addImages(artifact, m)
	default:
		err = fmt.Errorf("cannot publish a %T", artifact)
	}
	u.manifests = append(u.manifests, m)
	return m, err
}

func (u *uploadSet) addBlobs(image v1.Image, m manifest) error {
	var parsed v1.Manifest
	if err := m.decode(&parsed); err != nil {
		return err
	}
	config, err := image.RawConfigFile()
	if err != nil {
		return err
	}
	u.blobs = append(u.blobs, newBlob(config))
	for _, entry := range parsed.Layers {
		u.blobs = append(u.blobs, blob{digest: entry.Digest, size: entry.Size, open: func() (io.ReadCloser, error) {
			layer, err := image.LayerByDigest(entry.Digest)
			if err != nil {
				return nil, err
			}
			return layer.Compressed()
		}})
	}
	return nil
}

func (u *uploadSet) addImages(index v1.ImageIndex, m manifest) error {
	var parsed v1.IndexManifest
	if err := m.decode(&parsed); err != nil {
		return err
	}
	for _, entry := range parsed.Manifests {
		image, err := index.Image(entry.Digest)
		if err != nil {
			return err
		}
		if _, err := u.add(image); err != nil {
			return err
		}
	}
	return nil
}
