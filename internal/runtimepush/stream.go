package runtimepush

import (
	"context"
	"io"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/oc-runtime/oc/internal/cache"
)

// uploader sends a blob while it is being packed. It need not read to the end.
type uploader func(ctx context.Context, content io.Reader) error

// along gives the uploader, if there is one, what produce writes. A failed
// upload is no failure here: publishing sends the blob from the cache.
func (upload uploader) along(ctx context.Context, produce func(io.Writer) (cache.Blob, error)) (cache.Blob, error) {
	if upload == nil {
		return produce(io.Discard)
	}
	reader, writer := io.Pipe()
	content := &streamedBlob{Reader: reader}
	var sending sync.WaitGroup
	sending.Go(func() { reader.CloseWithError(upload(ctx, content)) })
	blob, err := produce(bestEffort{writer})
	content.digest = blob.Digest
	writer.CloseWithError(err)
	sending.Wait()
	return blob, err
}

// streamedBlob knows its digest once it has ended, so the uploader need not hash it again.
type streamedBlob struct {
	io.Reader
	digest v1.Hash
}

func (b *streamedBlob) Digest() (v1.Hash, error) { return b.digest, nil }

type bestEffort struct{ w io.Writer }

func (b bestEffort) Write(p []byte) (int, error) {
	_, _ = b.w.Write(p) // publishing sends the blob from the cache instead
	return len(p), nil
}
