package content

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/ctxio"
	"github.com/oc-runtime/oc/internal/problem"
	"github.com/oc-runtime/oc/internal/project"
	"github.com/oc-runtime/oc/internal/runtimepush/scan"
	"github.com/oc-runtime/oc/internal/runtimepush/tree"
)

// A listing is charged for its text, and itemBytes for each item, up to maxListingBytes.
const (
	maxListingBytes = 256 << 20
	itemBytes       = 200
)

// listing is what the layers that were read of one image hold. Its keys are as File.Path.
type listing struct {
	entries map[string]*Entry
	// parents are the folders that are not empty.
	parents map[string]bool
	// deleted are the paths that have a whiteout.
	deleted map[string]bool
	// declared has the packages that a manifest or a Go program names.
	declared map[string][]scan.Package
	// installedBy leads from a file to the dist-info folder of its Python package.
	installedBy map[string]string

	bytes  int
	buffer []byte
}

func newListing() *listing {
	return &listing{
		entries: map[string]*Entry{}, parents: map[string]bool{}, deleted: map[string]bool{},
		declared: map[string][]scan.Package{}, installedBy: map[string]string{}, buffer: make([]byte, 128<<10),
	}
}

func (l *listing) readLayers(ctx context.Context, image v1.Image, digests []v1.Hash) error {
	for _, digest := range digests {
		if err := l.readLayer(ctx, image, digest); err != nil {
			return fmt.Errorf("reading the layer %s: %w", digest, err)
		}
	}
	return ctx.Err()
}

func (l *listing) readLayer(ctx context.Context, image v1.Image, digest v1.Hash) error {
	layer, err := image.LayerByDigest(digest)
	if err != nil {
		return err
	}
	content, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer content.Close()
	stream := ctxio.Reader(ctx, content)
	for archive := tar.NewReader(stream); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); errors.Is(err, io.EOF) {
			// A layer is checked against its digest only at its very end.
			_, err := io.Copy(io.Discard, stream)
			return err
		} else if err == nil {
			// The holes of a sparse file come from no read of the stream.
			err = l.add(header, ctxio.Reader(ctx, archive))
		}
	}
	return err
}

func (l *listing) add(header *tar.Header, content io.Reader) error {
	name := strings.TrimPrefix(path.Join("/", header.Name), project.AppDir+"/")
	if err := l.charge(name, header.Linkname); err != nil {
		return err
	}
	folder, base := path.Split(name)
	l.parents[path.Clean(folder)] = true
	hidden, whiteout := strings.CutPrefix(base, ".wh.")
	if whiteout {
		name = folder + hidden
	}
	delete(l.entries, name)
	delete(l.declared, name)
	if whiteout {
		l.deleted[name] = true
		return nil
	}
	entry := newEntry(header)
	l.entries[name] = entry
	if entry.Type != Regular {
		return nil
	}
	hash := sha256.New()
	if err := l.readPackages(name, io.TeeReader(content, hash)); err != nil {
		return err
	}
	_, err := io.CopyBuffer(hash, content, l.buffer)
	hash.Sum(entry.sum[:0])
	return err
}

func (l *listing) readPackages(name string, content io.Reader) error {
	if tree.IsRecord(name) {
		return l.readPythonRecord(name, content)
	}
	packages, err := scan.StreamPackages(name, content)
	if err != nil {
		return err
	}
	for _, found := range packages {
		if err := l.charge(found.Name, found.Version, found.License); err != nil {
			return err
		}
		l.declared[name] = append(l.declared[name], found)
	}
	return nil
}

func (l *listing) charge(texts ...string) error {
	l.bytes += itemBytes
	for _, text := range texts {
		l.bytes += len(text)
	}
	if l.bytes > maxListingBytes {
		return problem.New(problem.Local, "the layers that differ hold too many files to compare: their list takes over %d MiB", maxListingBytes>>20).
			Hint("compare two builds that have more in common")
	}
	return nil
}
