package registry

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"os"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/ctxio"
	"github.com/oc-runtime/oc/internal/problem"
)

// StreamBlob uploads a blob while it is being produced. It is best effort,
// since Publish uploads what is missing: if the upload fails, content is still
// read to its end, so that its producer is never left waiting.
//
// If content has a method Digest() (v1.Hash, error), that is called after its
// end, and the content is not hashed a second time.
func (r *Repository) StreamBlob(ctx context.Context, content io.Reader) error {
	source := content
	var digest func() (v1.Hash, error)
	if hashed, ok := content.(interface{ Digest() (v1.Hash, error) }); ok {
		digest = hashed.Digest
	} else {
		hasher := sha256.New()
		source, digest = io.TeeReader(content, hasher), func() (v1.Hash, error) { return sum(hasher), nil }
	}
	metered := &meter{source: io.NopCloser(source), count: func(n int64) { r.uploaded.Add(n) }}
	digest = sync.OnceValues(digest)
	err := r.store.streamBlob(ctx, metered, func() (v1.Hash, error) {
		if !metered.ended() {
			return v1.Hash{}, errNoStreaming
		}
		return digest()
	})
	if err != nil {
		metered.undo()
		_, _ = io.Copy(io.Discard, ctxio.Reader(ctx, content)) // the producer knows of its own failure
		return err
	}
	stored, err := digest()
	r.present.Store(stored, true)
	return err
}

// meter counts what is read of a blob. net/http may go on reading a body after
// its request has failed, hence the lock.
type meter struct {
	mu     sync.Mutex
	source io.ReadCloser
	count  func(n int64)
	read   int64
	// end is io.EOF, or why no more can be read.
	end error
}

func (m *meter) Read(p []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.end != nil {
		return 0, m.end
	}
	n, err := m.source.Read(p)
	m.read += int64(n)
	m.count(int64(n))
	if m.end = err; err != nil && err != io.EOF {
		m.end = unreadable(err)
	}
	return n, m.end
}

func (m *meter) Close() error { return m.source.Close() }

func (m *meter) ended() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.end == io.EOF //nolint:errorlint // Read stores it bare
}

// undo takes back the count of a transmission that failed, and ends it.
func (m *meter) undo() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.count(-m.read)
	m.read, m.end = 0, os.ErrClosed
}

// unreadable keeps a fault of a blob's source from being taken for one of the network.
func unreadable(err error) error {
	return problem.New(problem.KindOf(err), "cannot read a layer: %w", err)
}

// upload stores the blobs that the repository lacks. progress may be nil.
func (r *Repository) upload(ctx context.Context, blobs []blob, progress func(done, total int64)) error {
	missing, err := r.missing(ctx, blobs)
	if err != nil {
		return err
	}
	var mu sync.Mutex
	total := r.uploaded.Load()
	for _, b := range missing {
		total += b.size
	}
	advance := func(sent, spared int64) {
		mu.Lock()
		defer mu.Unlock()
		total -= spared
		if done := r.uploaded.Add(sent); progress != nil {
			progress(done, total)
		}
	}
	return each(ctx, missing, func(ctx context.Context, _ int, b blob) error { return r.uploadOne(ctx, b, advance) })
}

func (r *Repository) uploadOne(ctx context.Context, b blob, advance func(sent, spared int64)) error {
	var last *meter
	open := b.open
	b.open = func() (io.ReadCloser, error) {
		if last != nil {
			last.undo()
		}
		content, err := open()
		if err != nil {
			return nil, unreadable(err)
		}
		last = &meter{source: content, count: func(n int64) { advance(n, 0) }}
		return last, nil
	}
	if err := r.store.putBlob(ctx, b); err != nil {
		if last != nil {
			last.undo()
		}
		return err
	}
	if last == nil {
		advance(0, b.size) // it was mounted
	}
	r.present.Store(b.digest, true)
	return nil
}

// missing returns each absent blob once, and the largest first, as that finishes last.
func (r *Repository) missing(ctx context.Context, blobs []blob) ([]blob, error) {
	blobs = slices.SortedFunc(slices.Values(blobs), func(a, b blob) int {
		return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.digest.Hex, b.digest.Hex))
	})
	blobs = slices.CompactFunc(blobs, func(a, b blob) bool { return a.digest == b.digest })
	isPresent := func(b blob) bool {
		_, ok := r.present.Load(b.digest)
		return ok
	}
	blobs = slices.DeleteFunc(blobs, isPresent)
	err := each(ctx, blobs, func(ctx context.Context, _ int, b blob) error {
		has, err := r.store.hasBlob(ctx, b)
		if has {
			r.present.Store(b.digest, true)
		}
		return err
	})
	return slices.DeleteFunc(blobs, isPresent), err
}

// each does a job for several items at a time, and stops at the first error.
func each[T any](ctx context.Context, items []T, job func(ctx context.Context, i int, item T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return job(ctx, i, item)
		})
	}
	return group.Wait()
}

func (r *Repository) putManifest(ctx context.Context, target string, m manifest) error {
	err := r.store.putManifest(ctx, target, m)
	if err == nil {
		r.uploaded.Add(int64(len(m.raw)))
	}
	return err
}
