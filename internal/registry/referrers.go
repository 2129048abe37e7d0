package registry

import (
	"context"
	"errors"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// referrers is what refers to a digest.
type referrers struct {
	subject v1.Hash
	entries []v1.Descriptor
	// tag is where the list is kept, or empty if the registry keeps it.
	tag string
}

func (r *Repository) referrers(ctx context.Context, subject v1.Hash) (list referrers, err error) {
	list.subject = subject
	list.entries, err = r.store.referrers(ctx, subject)
	byTag := errors.Is(err, errNoReferrers)
	// A registry that gained the API later may not have taken in the old tags.
	if !byTag && (err != nil || len(list.entries) > 0) {
		return list, err
	}
	tag := referrersTag(subject)
	m, found, err := r.lookUp(ctx, tag)
	// GitLab may read that tag as the digest itself.
	if found && m.digest == subject {
		tag += spareSuffix
		m, found, err = r.lookUp(ctx, tag)
	}
	if byTag {
		list.tag = tag
	}
	if !found {
		return list, err
	}
	var index v1.IndexManifest
	err = m.decode(&index)
	list.entries = index.Manifests
	return list, err
}

// addReferrers extends the list, and stores it if the registry does not keep it.
func (r *Repository) addReferrers(ctx context.Context, list *referrers, added []v1.Descriptor) error {
	list.entries = slices.Concat(list.entries, added)
	if list.tag == "" || len(added) == 0 {
		return nil
	}
	index, err := encodeManifest(types.OCIImageIndex, v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: list.entries})
	if err != nil {
		return err
	}
	return r.putManifest(ctx, list.tag, index)
}
