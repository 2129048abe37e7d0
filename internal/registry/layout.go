package registry

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/ctxio"
)

// layout is a store in a folder, in the OCI image layout. Every file appears
// whole or not at all, so readers need no lock.
type layout struct {
	dir string
	// mode is for folders, before the umask. Files get it without the x bits.
	mode fs.FileMode
	// choose starts a hint that goes on "a folder that".
	choose string

	creation sync.Mutex
	created  bool

	reading   sync.Mutex
	lastIndex *layoutIndex
}

// sharedLayout is one that the user has named, and whose modes are left to their umask.
func sharedLayout(dir string) *layout { return &layout{dir: dir, mode: 0o777, choose: "name"} }

func (l *layout) blobPath(digest v1.Hash) string {
	return filepath.Join(l.dir, "blobs", digest.Algorithm, digest.Hex)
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

// digest reads the manifest, since a tag whose file is lost or damaged names nothing.
func (l *layout) digest(ctx context.Context, target string) (v1.Hash, error) {
	m, err := l.manifest(ctx, target)
	return m.digest, err
}

func (l *layout) resolve(target string) (v1.Hash, error) {
	if isDigest(target) {
		return v1.NewHash(target)
	}
	index, err := l.index()
	if err != nil {
		return v1.Hash{}, err
	}
	if digest, found := index.tagged[target]; found {
		return digest, nil
	}
	if target == "" && len(index.Manifests) == 1 {
		return index.Manifests[0].Digest, nil
	}
	return v1.Hash{}, errNotFound
}

// putManifest must be called inside exclusively when target is a tag.
func (l *layout) putManifest(ctx context.Context, target string, m manifest) error {
	if err := l.writeBlob(ctx, newBlob(m.raw)); err != nil || isDigest(target) {
		return err
	}
	return l.tag(target, m.descriptor())
}

func (l *layout) tags(context.Context) ([]string, error) {
	index, err := l.index()
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(l.dir); errors.Is(err, fs.ErrNotExist) {
		return nil, errNotFound
	} else if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(index.tagged)), nil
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
	return verify(file, digest), nil
}

func (l *layout) putBlob(ctx context.Context, b blob) error {
	// What cannot be seen is written again, which reports any fault.
	if info, err := os.Stat(l.blobPath(b.digest)); err == nil && info.Size() == b.size {
		return nil
	}
	return l.writeBlob(ctx, b)
}

func (l *layout) writeBlob(ctx context.Context, b blob) error {
	if err := l.create(ctx); err != nil {
		return err
	}
	content, err := b.open()
	if err != nil {
		return err
	}
	defer content.Close()
	return l.write(ctxio.Reader(ctx, verify(content, b.digest)), l.blobPath(b.digest))
}
