package registry

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/problem"
)

// delivery is a blob on its way to a repository, which several calls of upload may want.
type delivery struct {
	// turn is held by whoever is sending it, and guards stored.
	turn   chan struct{}
	stored bool
	// left is the bytes that are still to go. Repository.counting guards it.
	left int64
}

// upload stores the blobs that the repository lacks. Calls may overlap, and
// each blob is sent and counted once. progress may be nil.
func (r *Repository) upload(ctx context.Context, blobs []blob, progress func(done, total int64)) error {
	// The largest finishes last, so it starts first.
	blobs = slices.SortedFunc(slices.Values(blobs), func(a, b blob) int {
		return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.digest.Hex, b.digest.Hex))
	})
	blobs = slices.CompactFunc(blobs, func(a, b blob) bool { return a.digest == b.digest })
	deliveries := make([]*delivery, len(blobs))
	for i, b := range blobs {
		known, _ := r.deliveries.LoadOrStore(b.digest, &delivery{turn: make(chan struct{}, 1), left: b.size})
		deliveries[i] = known.(*delivery)
	}
	report := func(change func()) {
		r.counting.Lock()
		defer r.counting.Unlock()
		change()
		if done, left := r.uploaded.Load(), int64(0); progress != nil && done > 0 {
			for _, d := range deliveries {
				left += d.left
			}
			progress(done, done+left)
		}
	}
	// net/http may go on reading a body after its request has failed.
	defer report(func() { progress = nil })
	return each(ctx, blobs, func(ctx context.Context, i int, b blob) error { return r.deliver(ctx, b, deliveries[i], report) })
}

func (r *Repository) deliver(ctx context.Context, b blob, d *delivery, report func(change func())) error {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// What a second transmission repeats is not counted again.
	reached := func(offset int64) {
		report(func() {
			further := max(0, d.left-(b.size-offset))
			d.left -= further
			r.uploaded.Add(further)
		})
	}
	metered := b
	metered.open = func() (io.ReadCloser, error) { return &transmission{open: b.open, reached: reached}, nil }
	if !d.stored {
		if err := r.store.putBlob(ctx, metered); err != nil {
			return err
		}
	}
	d.stored = true
	report(func() { d.left = 0 })
	return nil
}

// transmission is one reading of a blob. It is opened by its first Read, since a request's body may go unused.
type transmission struct {
	open    func() (io.ReadCloser, error)
	reached func(offset int64)

	opening sync.Once
	content io.ReadCloser
	err     error
	offset  int64
}

func (t *transmission) Read(p []byte) (n int, err error) {
	t.opening.Do(func() { t.content, t.err = t.open() })
	if err = t.err; err == nil {
		n, err = t.content.Read(p)
		t.offset += int64(n)
		t.reached(t.offset)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		// A fault of the source must not be taken for one of the network.
		err = problem.New(problem.KindOf(err), "cannot read a layer: %w", err)
	}
	return n, err
}

func (t *transmission) Close() error {
	if t.opening.Do(func() { t.err = os.ErrClosed }); t.err != nil {
		return nil // nothing was opened
	}
	return t.content.Close()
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
