package registry

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/ctxio"
	"github.com/oc-runtime/oc/internal/problem"
)

const (
	indexFile     = "index.json"
	tagAnnotation = "org.opencontainers.image.ref.name"
)

// layout is a store in a folder, in the OCI image layout. Every file appears
// whole or not at all, so readers need no lock.
type layout struct {
	dir string
	// mode is for folders, before the umask. Files get it without the x bits.
	mode fs.FileMode

	creation sync.Mutex
	created  bool
}

// sharedLayout is one that the user has named, and whose modes are left to their umask.
func sharedLayout(dir string) *layout { return &layout{dir: dir, mode: 0o777} }

func (l *layout) blobPath(digest v1.Hash) string {
	return filepath.Join(l.dir, "blobs", digest.Algorithm, digest.Hex)
}

func (l *layout) index() (v1.IndexManifest, error) {
	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{}}
	if err := l.checkFolder(); err != nil {
		return index, err
	}
	path := filepath.Join(l.dir, indexFile)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return index, nil
	} else if err != nil {
		return index, err
	}
	defer file.Close()
	raw, err := readAll(file, maxDocumentBytes, path)
	if err != nil {
		return index, err
	}
	if err := json.Unmarshal(raw, &index); err != nil {
		return index, problem.New(problem.Local, "%s is damaged: %w", path, err).Hint("restore it, or move the folder away and try again")
	}
	return index, nil
}

// manifest takes an empty target to mean the only image there, as skopeo does.
func (l *layout) manifest(ctx context.Context, target string) (manifest, error) {
	digest, err := l.resolve(target)
	if err != nil {
		return manifest{}, err
	}
	file, err := l.openBlob(ctx, digest)
	if err != nil {
		return manifest{}, err
	}
	defer file.Close()
	return readManifest(file, digest.String())
}

func (l *layout) resolve(target string) (v1.Hash, error) {
	if isDigest(target) {
		return v1.NewHash(target)
	}
	index, err := l.index()
	if err != nil {
		return v1.Hash{}, err
	}
	for _, entry := range index.Manifests {
		if target == "" && len(index.Manifests) == 1 || target != "" && entry.Annotations[tagAnnotation] == target {
			return entry.Digest, nil
		}
	}
	return v1.Hash{}, errNotFound
}

// putManifest must be called inside exclusively when target is a tag.
func (l *layout) putManifest(ctx context.Context, target string, m manifest) error {
	if err := l.putBlob(ctx, newBlob(m.raw)); err != nil || isDigest(target) {
		return err
	}
	index, err := l.index()
	if err != nil {
		return err
	}
	entry := m.descriptor()
	entry.Annotations = map[string]string{tagAnnotation: target}
	index.Manifests = slices.DeleteFunc(index.Manifests, func(old v1.Descriptor) bool { return old.Annotations[tagAnnotation] == target })
	index.Manifests = append(index.Manifests, entry)
	return l.writeJSON(indexFile, index)
}

func (l *layout) tags(context.Context) ([]string, error) {
	index, err := l.index()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(l.dir); err != nil {
		return nil, errNotFound
	}
	var tags []string
	for _, entry := range index.Manifests {
		if tag := entry.Annotations[tagAnnotation]; tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags, nil
}

func (*layout) referrers(context.Context, v1.Hash) ([]v1.Descriptor, error) {
	return nil, errNoReferrers
}

func (l *layout) openBlob(_ context.Context, digest v1.Hash) (io.ReadCloser, error) {
	file, err := os.Open(l.blobPath(digest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errNotFound
	} else if err != nil {
		return nil, err
	}
	return file, nil
}

func (l *layout) hasBlob(_ context.Context, b blob) (bool, error) {
	info, err := os.Stat(l.blobPath(b.digest))
	return err == nil && info.Size() == b.size, nil
}

func (l *layout) putBlob(ctx context.Context, b blob) error {
	content, err := b.open()
	if err != nil {
		return err
	}
	defer content.Close()
	return l.streamBlob(ctx, verify(content, b.digest), func() (v1.Hash, error) { return b.digest, nil })
}

func (l *layout) streamBlob(ctx context.Context, content io.Reader, digest func() (v1.Hash, error)) error {
	if err := l.create(ctx); err != nil {
		return err
	}
	return l.write(ctxio.Reader(ctx, content), func() (string, error) {
		hash, err := digest()
		return l.blobPath(hash), err
	})
}
