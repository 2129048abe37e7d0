package registry

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"

	"github.com/dustin/go-humanize"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/problem"
)

const (
	// maxManifestBytes is what the OCI specification expects every registry to accept.
	maxManifestBytes = 4 << 20
	// maxDocumentBytes bounds whatever else is read into memory.
	maxDocumentBytes = 32 << 20
	// parallelism is the number of requests, or of files being copied, at one time.
	parallelism = 8
)

var (
	errNotFound    = errors.New("not found")
	errNoReferrers = errors.New("there is no referrers API")
)

// store is what a registry and a layout have in common. What is absent is
// reported with an error that matches errNotFound.
type store interface {
	// manifest returns what a tag or a digest names.
	manifest(ctx context.Context, target string) (manifest, error)
	// digest returns the digest of what a tag or a digest names, without reading it where that can be had.
	digest(ctx context.Context, target string) (v1.Hash, error)
	// putManifest stores m under a tag or under its own digest.
	putManifest(ctx context.Context, target string, m manifest) error
	tags(ctx context.Context) ([]string, error)
	// referrers returns errNoReferrers where they must be kept under a tag.
	referrers(ctx context.Context, subject v1.Hash) ([]v1.Descriptor, error)

	// openBlob's content fails at its end if it does not have the digest.
	openBlob(ctx context.Context, digest v1.Hash) (io.ReadCloser, error)
	// putBlob stores b unless it is there. It may open b any number of times.
	putBlob(ctx context.Context, b blob) error

	checkAccess(ctx context.Context) error
	// exclusively runs change while no other oc moves a tag, where that can be had.
	exclusively(ctx context.Context, change func() error) error
}

// manifest is an image manifest or an index, byte for byte.
type manifest struct {
	mediaType types.MediaType
	digest    v1.Hash
	raw       []byte
}

func newManifest(mediaType types.MediaType, raw []byte) manifest {
	return manifest{mediaType: mediaType, digest: digestOf(raw), raw: raw}
}

func encodeManifest(mediaType types.MediaType, value any) (manifest, error) {
	raw, err := json.Marshal(value)
	return newManifest(mediaType, raw), err
}

// readManifest takes the media type from the content, where it is optional, or else from its shape.
func readManifest(content io.Reader, target string) (manifest, error) {
	raw, err := readAll(content, maxManifestBytes, "the manifest "+target)
	if err != nil {
		return manifest{}, err
	}
	var shape struct {
		MediaType types.MediaType `json:"mediaType"`
		Manifests json.RawMessage `json:"manifests"`
	}
	if err := json.Unmarshal(raw, &shape); err != nil {
		return manifest{}, problem.New(problem.Local, "%s is not an image manifest: %w", target, err).
			Hint("check that the name is that of an image in an OCI registry or layout")
	}
	implied := types.OCIManifestSchema1
	if shape.Manifests != nil {
		implied = types.OCIImageIndex
	}
	m := newManifest(cmp.Or(shape.MediaType, implied), raw)
	if isDigest(target) && target != m.digest.String() {
		return manifest{}, damaged(target)
	}
	return m, nil
}

func (m manifest) descriptor() v1.Descriptor {
	return v1.Descriptor{MediaType: m.mediaType, Digest: m.digest, Size: int64(len(m.raw))}
}

func (m manifest) decode(into any) error {
	if err := json.Unmarshal(m.raw, into); err != nil {
		return problem.New(problem.Local, "the manifest %s is malformed: %w", m.digest, err).Hint("publish the image again")
	}
	return nil
}

// blob is content that can be read more than once.
type blob struct {
	digest v1.Hash
	size   int64
	open   func() (io.ReadCloser, error)
}

func newBlob(content []byte) blob {
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	return blob{digest: digestOf(content), size: int64(len(content)), open: open}
}

func digestOf(content []byte) v1.Hash {
	hasher := sha256.New()
	hasher.Write(content)
	return sum(hasher)
}

func sum(hasher hash.Hash) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(hasher.Sum(nil))}
}

func readAll(content io.Reader, limit int64, what string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(content, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, problem.New(problem.Local, "%s is larger than %s", what, humanize.IBytes(uint64(limit))).
			Hint("oc reads no more than that; check that the name is right")
	}
	return data, err
}

func damaged(digest string) error {
	return problem.New(problem.Local, "the content of %s does not match its digest", digest).
		Hint("the stored copy is damaged; remove it, and publish or build the image again")
}

// verified fails at the end of content that does not have the digest.
type verified struct {
	io.ReadCloser
	digest v1.Hash
	hasher hash.Hash
}

func verify(content io.ReadCloser, digest v1.Hash) io.ReadCloser {
	return &verified{ReadCloser: content, digest: digest, hasher: sha256.New()}
}

func (v *verified) Read(p []byte) (int, error) {
	n, err := v.ReadCloser.Read(p)
	v.hasher.Write(p[:n])
	if err == io.EOF && sum(v.hasher) != v.digest {
		return n, damaged(v.digest.String())
	}
	return n, err
}

func (r *Repository) openBlob(ctx context.Context, digest v1.Hash) (io.ReadCloser, error) {
	content, err := r.store.openBlob(ctx, digest)
	if errors.Is(err, errNotFound) {
		return nil, problem.New(problem.Refused, "%s has lost the blob %s", r, digest).Hint("publish the image again")
	}
	return content, err
}

func (r *Repository) readBlob(ctx context.Context, digest v1.Hash) (whole []byte, err error) {
	if from, ok := r.store.(*remote); ok {
		if whole, ok = from.keptBlob(ctx, digest); ok {
			return whole, nil
		}
		defer func() {
			if err == nil {
				from.kept.Store(whole)
			}
		}()
	}
	content, err := r.openBlob(ctx, digest)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return readAll(content, maxDocumentBytes, fmt.Sprintf("the blob %s", digest))
}

// lookUp is store.manifest for a caller to whom absence is an answer.
func (r *Repository) lookUp(ctx context.Context, target string) (m manifest, found bool, err error) {
	m, err = r.store.manifest(ctx, target)
	if errors.Is(err, errNotFound) {
		return manifest{}, false, nil
	}
	return m, err == nil, err
}

// digestAt is lookUp for a caller who needs no more than the digest. Docker Hub does not count that as a pull.
func (r *Repository) digestAt(ctx context.Context, target string) (digest v1.Hash, found bool, err error) {
	digest, err = r.store.digest(ctx, target)
	if errors.Is(err, errNotFound) {
		return v1.Hash{}, false, nil
	}
	return digest, err == nil, err
}
