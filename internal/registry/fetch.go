package registry

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/kballard/go-shellquote"

	"github.com/oc-runtime/oc/internal/problem"
)

// Fetched is an image that a REF names. Its layers are read when they are
// asked for, under the context that Fetch was given, and verified as they are.
type Fetched struct {
	Image v1.Image
	// Digest is that of what the REF names, which may be an index that holds Image.
	Digest v1.Hash
	// Pinned is a REF by digest, valid from any folder.
	Pinned string
}

// PlatformError says that an image exists, but not for the platform wanted.
type PlatformError struct {
	Ref       string
	Wanted    v1.Platform
	Available []string
}

func (e *PlatformError) Error() string {
	return fmt.Sprintf("%s has no image for %s, only for: %s", e.Ref, e.Wanted, strings.Join(e.Available, ", "))
}

// Fetch returns the image for a platform from any REF. The zero platform takes the first image.
func (c *Client) Fetch(ctx context.Context, ref string, platform v1.Platform) (*Fetched, error) {
	r, top, err := c.resolve(ctx, ref)
	if err != nil {
		return nil, err
	}
	image, err := r.choose(ctx, ref, top, platform)
	if err != nil {
		return nil, err
	}
	if origin, ok := r.store.(*remote); ok {
		image.kept = c.Downloads
		for _, layer := range image.parsed.Layers {
			c.origins.Store(layer.Digest, origin.repo)
		}
	}
	extended, err := image.extend()
	return &Fetched{Image: extended, Digest: top.digest, Pinned: r.place.at(top.digest.String())}, err
}

// resolve returns the manifest that a REF names, and its repository for reading.
func (c *Client) resolve(ctx context.Context, ref string) (*Repository, manifest, error) {
	at, target, err := parseRef(ref)
	if err != nil {
		return nil, manifest{}, err
	}
	if err := c.checkPlace(at); err != nil {
		return nil, manifest{}, err
	}
	r := c.open(at, transport.PullScope)
	m, err := r.require(ctx, target)
	return r, m, err
}

// require returns a manifest that the user named, or says what there is instead.
func (r *Repository) require(ctx context.Context, target string) (manifest, error) {
	m, found, err := r.lookUp(ctx, target)
	if found || err != nil {
		return m, err
	}
	missing := problem.New(problem.Refused, "there is no image %s", r.place.at(target))
	if target == "" {
		missing = problem.New(problem.Refused, "%s names no single image, since it has no tag", r)
	}
	tags, _ := r.store.tags(ctx) // only for the hint
	tags = slices.DeleteFunc(tags, isInternalTag)
	list := shellquote.Join("oc", "runtime", "list", "--repository", r.String())
	switch {
	case len(tags) == 0:
		return m, missing.Hint("check the repository's name, or publish to it with `oc runtime push`")
	case isDigest(target):
		return m, missing.Hint("see what is there with `%s`", list)
	}
	return m, missing.Hint("did you mean %s? See them all with `%s`", r.place.at(likeliestTag(target, tags)), list)
}

// likeliestTag prefers the highest version among tags that are equally near.
func likeliestTag(target string, tags []string) string {
	var versions []string
	for _, version := range versionsAmong(tags) {
		versions = append(versions, VersionTag(version.Version))
	}
	if (target == "" || target == "latest") && len(versions) > 0 {
		return versions[0]
	}
	return problem.Nearest(target, slices.Concat(versions, tags))
}

func (r *Repository) choose(ctx context.Context, ref string, top manifest, wanted v1.Platform) (*storedImage, error) {
	entries, err := top.images()
	if err != nil {
		return nil, err
	}
	mismatch := &PlatformError{Ref: ref, Wanted: wanted}
	for _, entry := range entries {
		platform := entry.Platform
		if platform == nil || runsOn(*platform, wanted) {
			image, err := r.image(ctx, top, entry)
			if err != nil {
				return nil, err
			}
			if platform = image.config.Platform(); platform == nil || runsOn(*platform, wanted) {
				return image, nil
			}
		}
		mismatch.Available = append(mismatch.Available, platform.String())
	}
	return nil, problem.New(problem.Local, "%w", mismatch).Hint("use an image that was built for %s, or ask for one of those", wanted)
}

// runsOn lets an image that names no variant stand for any.
func runsOn(image, wanted v1.Platform) bool {
	if image.Variant == "" {
		wanted.Variant = ""
	}
	return image.Satisfies(wanted)
}

// images lists the images in an index, or else the manifest itself.
func (m manifest) images() ([]v1.Descriptor, error) {
	if !m.mediaType.IsIndex() {
		return []v1.Descriptor{m.descriptor()}, nil
	}
	var index v1.IndexManifest
	if err := m.decode(&index); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(index.Manifests, func(entry v1.Descriptor) bool {
		// BuildKit files its attestations as images for the platform unknown/unknown.
		return !entry.MediaType.IsImage() || entry.Platform != nil && entry.Platform.OS == "unknown"
	}), nil
}
