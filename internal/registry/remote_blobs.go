package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/oc-runtime/oc/internal/problem"
)

func (s *remote) hasBlob(ctx context.Context, b blob) (bool, error) {
	err := s.retry(ctx, s.pushing(), func() error {
		_, err := s.exchange(ctx, s.request(http.MethodHead, "blobs/"+b.digest.String()))
		return err
	})
	if errors.Is(err, errNotFound) {
		return false, nil
	}
	return err == nil, err
}

// putBlob sends a blob in one piece, which every registry takes.
func (s *remote) putBlob(ctx context.Context, b blob) error {
	return s.retry(ctx, s.pushing(), func() error {
		upload, mounted := s.mount(ctx, b.digest)
		if mounted {
			return nil
		}
		if upload == nil {
			var err error
			if upload, err = s.startUpload(ctx); err != nil {
				return err
			}
		}
		return s.finishUpload(ctx, upload, b)
	})
}

// mount asks for a blob that was fetched from another repository of this
// registry. A registry that declines may start an upload instead.
func (s *remote) mount(ctx context.Context, digest v1.Hash) (upload *url.URL, mounted bool) {
	known, _ := s.origins.Load(digest)
	origin, ok := known.(name.Repository)
	if !ok || origin.RegistryStr() != s.repo.RegistryStr() {
		return nil, false
	}
	post := s.request(http.MethodPost, "blobs/uploads/?"+url.Values{"mount": {digest.String()}, "from": {origin.RepositoryStr()}}.Encode())
	post.scopes = append(post.scopes, origin.Scope(transport.PullScope))
	got, _ := s.exchange(ctx, post) // on any failure, an upload will do
	return got.location, got.status == http.StatusCreated
}

func (s *remote) startUpload(ctx context.Context) (*url.URL, error) {
	return s.continueUpload(ctx, s.request(http.MethodPost, "blobs/uploads/"))
}

// continueUpload returns where the upload's next request goes.
func (s *remote) continueUpload(ctx context.Context, r request) (*url.URL, error) {
	got, err := s.exchange(ctx, r)
	if err == nil && got.location == nil {
		return nil, errors.New("the registry gave no address for the upload")
	}
	return got.location, err
}

// finishUpload sends the rest of the content, if there is any, and commits it.
func (s *remote) finishUpload(ctx context.Context, upload *url.URL, rest blob) error {
	// The registry's own query may be signed, so it is not encoded again.
	separator := "&"
	if upload.RawQuery == "" {
		separator = "?"
	}
	_, err := s.exchange(ctx, s.contentRequest(http.MethodPut, upload.String()+separator+"digest="+url.QueryEscape(rest.digest.String()), rest))
	if refusal, ok := errors.AsType[*transport.Error](err); ok && hasCode(refusal, transport.DigestInvalidErrorCode) {
		return damaged(rest.digest.String())
	}
	return err
}

func (s *remote) contentRequest(method, address string, content blob) request {
	return request{
		method: method, url: address, scopes: []string{s.scope},
		header: http.Header{"Content-Type": {"application/octet-stream"}},
		body:   content.open, size: content.size,
	}
}

func (s *remote) streamBlob(ctx context.Context, content io.Reader, digest func() (v1.Hash, error)) error {
	if s.noStreaming.Load() {
		return errNoStreaming
	}
	var upload *url.URL
	err := s.retry(ctx, s.pushing(), func() (err error) {
		upload, err = s.startUpload(ctx)
		return err
	})
	if err != nil {
		return err
	}
	opened := false
	once := func() (io.ReadCloser, error) {
		if opened {
			return nil, errors.New("a stream cannot be sent twice")
		}
		opened = true
		return io.NopCloser(content), nil
	}
	if upload, err = s.continueUpload(ctx, s.contentRequest(http.MethodPatch, upload.String(), blob{size: -1, open: once})); err != nil {
		if statusOf(err) != 0 {
			s.noStreaming.Store(true)
		}
		return s.explain(err, s.pushing())
	}
	hash, err := digest()
	if err != nil {
		return err
	}
	return s.retry(ctx, s.pushing(), func() error { return s.finishUpload(ctx, upload, blob{digest: hash}) })
}

// checkAccess starts an upload, as nothing else tells whether one is allowed.
func (s *remote) checkAccess(ctx context.Context) error {
	return s.retry(ctx, s.pushing(), func() error {
		upload, err := s.startUpload(ctx)
		if err == nil {
			// Not every registry allows this.
			_, _ = s.exchange(ctx, request{method: http.MethodDelete, url: upload.String(), scopes: []string{s.repo.Scope("pull,push,delete")}}) // an upload that is not cancelled expires
		}
		return err
	})
}

func (s *remote) openBlob(ctx context.Context, digest v1.Hash) (io.ReadCloser, error) {
	d := &download{ctx: ctx, from: s, digest: digest}
	return d, s.retry(ctx, s.reading(), d.resume)
}

// download reads a blob, and takes up where it was if the connection breaks.
type download struct {
	ctx    context.Context
	from   *remote
	digest v1.Hash

	body   io.ReadCloser
	offset int64
	breaks int
}

func (d *download) resume() error {
	get := d.from.request(http.MethodGet, "blobs/"+d.digest.String())
	if d.offset > 0 {
		get.header = http.Header{"Range": {fmt.Sprintf("bytes=%d-", d.offset)}}
	}
	response, err := d.from.send(d.ctx, get) //nolint:bodyclose // Read and Close do
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		// Ranges are optional for a registry.
		get.header = nil
		response, err = d.from.send(d.ctx, get) //nolint:bodyclose // as above
	}
	if err != nil {
		return err
	}
	d.body = response.Body
	if response.StatusCode != http.StatusPartialContent {
		if _, err = io.CopyN(io.Discard, d.body, d.offset); err != nil {
			d.body.Close()
		}
	}
	return err
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	d.offset += int64(n)
	if err == nil || err == io.EOF {
		return n, err
	}
	d.body.Close()
	if d.breaks++; d.breaks == maxAttempts {
		return n, problem.New(problem.Transient, "the download of %s from %s keeps breaking: %w", d.digest, d.from.repo, err).
			Hint("check your network, and run the command again")
	}
	return n, d.from.retry(d.ctx, d.from.reading(), d.resume)
}

func (d *download) Close() error { return d.body.Close() }
