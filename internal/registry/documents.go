package registry

import (
	"cmp"
	"context"
	"maps"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/problem"
)

const (
	// kindAnnotation repeats the artifact type, which some registries refuse, and others get wrong in their lists.
	kindAnnotation = "dev.opencomputer.runtime.attachment"
	// contentAnnotation has the document's digest, which spares a reader the manifest.
	contentAnnotation = "dev.opencomputer.runtime.content"

	emptyConfigType = "application/vnd.oci.empty.v1+json"
)

// document is one JSON file, to be stored as an OCI artifact.
type document struct {
	artifactType string
	content      []byte
	annotations  map[string]string
	subject      *v1.Descriptor
}

// putDocument stores a document under a tag, or else its digest, and returns its entry for a list of referrers.
func (r *Repository) putDocument(ctx context.Context, tag string, d document) (v1.Descriptor, error) {
	config, content := newBlob([]byte("{}")), newBlob(d.content)
	if err := r.upload(ctx, []blob{config, content}, nil); err != nil {
		return v1.Descriptor{}, err
	}
	annotations := map[string]string{kindAnnotation: d.artifactType, contentAnnotation: content.digest.String()}
	maps.Copy(annotations, d.annotations)
	put := func(artifactType string, configType, layerType types.MediaType) (v1.Descriptor, error) {
		m, err := encodeManifest(types.OCIManifestSchema1, v1.Manifest{
			SchemaVersion: 2, MediaType: types.OCIManifestSchema1, ArtifactType: artifactType, Annotations: annotations, Subject: d.subject,
			Config: v1.Descriptor{MediaType: configType, Digest: config.digest, Size: config.size},
			Layers: []v1.Descriptor{{MediaType: layerType, Digest: content.digest, Size: content.size}},
		})
		if err != nil {
			return v1.Descriptor{}, err
		}
		entry := m.descriptor()
		entry.ArtifactType, entry.Annotations = cmp.Or(artifactType, string(configType)), annotations
		return entry, r.putManifest(ctx, cmp.Or(tag, m.digest.String()), m)
	}
	entry, err := put(d.artifactType, emptyConfigType, types.MediaType(d.artifactType))
	if problem.KindOf(err) == problem.Refused {
		// GitLab and others take only the media types on a list of theirs, and each refuses in its own words.
		return put("", types.OCIConfigJSON, "application/octet-stream")
	}
	return entry, err
}

// readListed returns the document of an entry in a list of referrers, or nil if it has been removed.
func (r *Repository) readListed(ctx context.Context, entry v1.Descriptor) ([]byte, error) {
	if content, err := v1.NewHash(entry.Annotations[contentAnnotation]); err == nil {
		if _, found, err := r.digestAt(ctx, entry.Digest.String()); !found {
			return nil, err
		}
		return r.readBlob(ctx, content)
	}
	m, found, err := r.lookUp(ctx, entry.Digest.String())
	if !found {
		return nil, err
	}
	return r.readDocument(ctx, m)
}

func (r *Repository) readDocument(ctx context.Context, m manifest) ([]byte, error) {
	var parsed v1.Manifest
	if err := m.decode(&parsed); err != nil {
		return nil, err
	}
	if len(parsed.Layers) == 0 {
		return nil, problem.New(problem.Local, "%s holds no document", r.place.at(m.digest.String())).Hint("remove it from the registry")
	}
	return r.readBlob(ctx, parsed.Layers[0].Digest)
}
