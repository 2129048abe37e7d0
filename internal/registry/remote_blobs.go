package registry

import (
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	ggcr "github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/oc-runtime/oc/internal/problem"
)

// outgoing is a blob as the library takes it.
type outgoing struct{ blob }

func (o outgoing) Digest() (v1.Hash, error)           { return o.digest, nil }
func (o outgoing) Size() (int64, error)               { return o.size, nil }
func (o outgoing) Compressed() (io.ReadCloser, error) { return o.open() }
func (outgoing) MediaType() (types.MediaType, error)  { return types.OCILayer, nil }

// putBlob mounts a blob that was fetched from another repository of this registry.
func (s *remote) putBlob(ctx context.Context, b blob) error {
	layer, err := partial.CompressedToLayer(outgoing{b})
	if err != nil {
		return err
	}
	known, _ := s.client.origins.Load(b.digest)
	if origin, ok := known.(name.Repository); ok && origin.RegistryStr() == s.repo.RegistryStr() {
		layer = &ggcr.MountableLayer{Layer: layer, Reference: origin.Digest(b.digest.String())}
	}
	err = s.retry(ctx, s.pushing(), func() error { return s.pusher.Upload(ctx, s.repo, layer) })
	if hasCode(err, transport.DigestInvalidErrorCode) {
		return damaged(b.digest.String())
	}
	return err
}

// checkAccess starts an upload, as nothing else tells whether one is allowed. The library's check cannot be interrupted.
func (s *remote) checkAccess(ctx context.Context) error {
	return s.retry(ctx, s.pushing(), func() error {
		started, err := s.do(ctx, http.MethodPost, s.path("blobs/uploads/"), nil, nil)
		if err != nil {
			return err
		}
		if upload, err := started.from.Parse(started.header.Get("Location")); err == nil {
			_, _ = s.do(ctx, http.MethodDelete, upload.String(), nil, nil) // not every registry allows this, and the upload expires
		}
		return nil
	})
}

func (s *remote) openBlob(ctx context.Context, digest v1.Hash) (content io.ReadCloser, err error) {
	layer, err := s.puller.Layer(ctx, s.repo.Digest(digest.String()))
	if err != nil {
		return nil, err
	}
	err = s.retry(ctx, s.reading(), func() (err error) {
		content, err = layer.Compressed()
		return err
	})
	return incoming{ReadCloser: content, ctx: ctx, digest: digest}, err
}

// incoming is a blob that the library verifies.
type incoming struct {
	io.ReadCloser
	ctx    context.Context
	digest v1.Hash
}

func (i incoming) Read(p []byte) (int, error) {
	n, err := i.ReadCloser.Read(p)
	// A download explains its own failures, so any other is the library's verdict.
	if err != nil && !errors.Is(err, io.EOF) && !is[*problem.Error](err) && i.ctx.Err() == nil {
		err = damaged(i.digest.String())
	}
	return n, err
}

func (s *remote) keptBlob(ctx context.Context, digest v1.Hash) ([]byte, bool) {
	content, ok := s.kept.Load(digest)
	if ok {
		_, err := s.do(ctx, http.MethodHead, s.path("blobs/"+digest.String()), nil, nil)
		ok = err == nil
	}
	return content, ok
}
