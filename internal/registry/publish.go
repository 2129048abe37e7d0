package registry

import (
	"context"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/oc-runtime/oc/internal/cache"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/registry/cosign"
)

// Release is an image and what goes with it, to be published under a version.
type Release struct {
	Version     string
	Artifact    Artifact
	Attachments []Attachment
	// Signer, if set, signs the image, and attests the report and the SBOM among those.
	Signer *cosign.Signer
	// Progress, if set, is told the bytes of blobs sent so far, SendLayers'
	// included, and to be sent in all. Calls do not overlap.
	Progress func(done, total int64)
}

// Published is the outcome of Publish.
type Published struct {
	Digest v1.Hash
	// Reference is repository@digest, which is a REF.
	Reference string
	// Unchanged says that the version already held this content.
	Unchanged     bool
	UploadedBytes int64
}

// CheckAccess reports whether this user may publish to the repository. It stores nothing.
func (r *Repository) CheckAccess(ctx context.Context) error { return r.store.checkAccess(ctx) }

// IsRemote reports whether the repository is in a registry, rather than a layout.
func (r *Repository) IsRemote() bool { return r.place.local == "" && r.place.path == "" }

// SendLayers uploads layers from a cache ahead of Publish. progress is as in Release.
func (r *Repository) SendLayers(ctx context.Context, from *cache.Cache, layers []cache.Blob, progress func(done, total int64)) error {
	blobs := make([]blob, len(layers))
	for i, layer := range layers {
		blobs[i] = blob{digest: layer.Digest, size: layer.Size, open: func() (io.ReadCloser, error) { return from.OpenBlob(layer) }}
	}
	return r.upload(ctx, blobs, progress)
}

// Version returns the digest that a version holds.
func (r *Repository) Version(ctx context.Context, version string) (digest v1.Hash, found bool, err error) {
	if err := project.CheckVersion(version); err != nil {
		return v1.Hash{}, false, err
	}
	return r.digestAt(ctx, VersionTag(version))
}

// CheckFree returns a conflict if a version holds other content than digest,
// and otherwise says whether it is published already.
func (r *Repository) CheckFree(ctx context.Context, version string, digest v1.Hash) (published bool, err error) {
	held, found, err := r.Version(ctx, version)
	if found && held != digest {
		return false, problem.New(problem.Conflict, "version %s of %s is already published with other content (%.19s, and this is %.19s)", version, r, held, digest).
			Hint("a version never changes: raise `version` in runtime.yaml, or pass --version")
	}
	return found, err
}

// Publish stores a release. The version's tag is written last, so it never
// stands on less than the whole release, and an interrupted call can be made
// again. If the version already holds this content, only the blobs that it has
// lost, the attachments that it lacks and any signature are added.
func (r *Repository) Publish(ctx context.Context, release Release) (Published, error) {
	var content uploadSet
	top, err := content.add(release.Artifact)
	if err != nil {
		return Published{}, err
	}
	unchanged, err := r.CheckFree(ctx, release.Version, top.digest)
	if err != nil {
		return Published{}, err
	}
	if unchanged {
		content.manifests = nil
	}
	if err := r.send(ctx, content, release.Progress); err != nil {
		return Published{}, err
	}
	if err := r.finish(ctx, release, top, unchanged); err != nil {
		return Published{}, err
	}
	return Published{Digest: top.digest, Reference: r.place.at(top.digest.String()), Unchanged: unchanged, UploadedBytes: r.uploaded.Load()}, nil
}

// finish attaches, signs and tags an image that is stored.
func (r *Repository) finish(ctx context.Context, release Release, top manifest, tagged bool) error {
	// With nothing to add, a layout need not even be writable.
	if tagged && release.Signer == nil {
		list, err := r.referrers(ctx, top.digest)
		if err != nil {
			return err
		}
		if release.Attachments, err = r.lacking(ctx, list, release.Attachments); len(release.Attachments) == 0 {
			return err
		}
	}
	return r.store.exclusively(ctx, func() error {
		list, err := r.attach(ctx, top, release.Attachments)
		if err == nil && release.Signer != nil {
			err = r.sign(ctx, release.Signer, list, release.Attachments)
		}
		if err != nil || tagged {
			return err
		}
		return r.tagVersion(ctx, release.Version, top)
	})
}

// OpenAt returns, for writing, the repository of a REF by digest, and that digest.
func (c *Client) OpenAt(pinned string) (*Repository, string, error) {
	at, digest, err := parseRef(pinned)
	if err != nil {
		return nil, "", err
	}
	return c.open(at, transport.PushScope), digest, c.checkPlace(at)
}

// AddReport gives a stored image another report. signer may be nil.
func (r *Repository) AddReport(ctx context.Context, digest string, report []byte, signer *cosign.Signer) error {
	top, err := r.require(ctx, digest)
	if err != nil {
		return err
	}
	return r.finish(ctx, Release{Attachments: []Attachment{{Kind: Report, Content: report}}, Signer: signer}, top, true)
}

// send stores content by its digests, and moves no tag. progress may be nil.
func (r *Repository) send(ctx context.Context, content uploadSet, progress func(done, total int64)) error {
	if err := r.upload(ctx, content.blobs, progress); err != nil {
		return err
	}
	for _, m := range content.manifests {
		if err := r.putManifest(ctx, m.digest.String(), m); err != nil {
			return err
		}
	}
	return nil
}

// tagVersion looks again before it writes, since the upload took time. What
// the tag then holds decides the outcome, whatever the registry said: one with
// immutable tags refuses in its own words, and an answer can be lost.
func (r *Repository) tagVersion(ctx context.Context, version string, top manifest) error {
	if published, err := r.CheckFree(ctx, version, top.digest); published || err != nil {
		return err
	}
	writeErr := r.putManifest(ctx, VersionTag(version), top)
	published, err := r.CheckFree(ctx, version, top.digest)
	switch {
	case published || problem.KindOf(err) == problem.Conflict:
		return err
	case writeErr != nil:
		return writeErr
	case err != nil:
		return err
	}
	return problem.New(problem.Transient, "%s took version %s, but does not show it yet", r, version).Hint("run the command again to make sure of it")
}
