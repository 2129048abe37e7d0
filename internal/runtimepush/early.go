package runtimepush

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/oc-runtime/oc/internal/cache"
)

// earlyUpload sends layers while others are packed and the checks run. Until begin it only collects them.
type earlyUpload struct {
	send func(layers []cache.Blob) error
	// cancel ends send.
	cancel context.CancelFunc
	worker errgroup.Group

	mu      sync.Mutex
	waiting []cache.Blob
	// busy stays set after a failure, so that nothing more is sent.
	begun, busy, packed bool
}

func (p *push) newEarlyUpload(ctx context.Context) *earlyUpload {
	ctx, cancel := context.WithCancel(ctx)
	u := &earlyUpload{cancel: cancel}
	u.send = func(layers []cache.Blob) error {
		return p.repository.SendLayers(ctx, p.Cache, layers, func(done, total int64) {
			u.mu.Lock()
			defer u.mu.Unlock()
			if u.packed {
				p.Observer.Progress(Uploading, done, total)
			}
		})
	}
	return u
}

func (u *earlyUpload) begin() { u.update(func() { u.begun = true }) }

func (u *earlyUpload) add(layer cache.Blob) {
	u.update(func() { u.waiting = append(u.waiting, layer) })
}

// addRest adds the layers that were not packed just now. One that has been sent is not sent again.
func (u *earlyUpload) addRest(built *Built) {
	u.update(func() {
		u.packed = true
		for _, layer := range built.Layers() {
			u.waiting = append(u.waiting, layer.Blob)
		}
	})
}

func (u *earlyUpload) update(change func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if change(); u.begun && !u.busy {
		u.busy = true
		u.worker.Go(u.drain)
	}
}

func (u *earlyUpload) drain() error {
	for {
		u.mu.Lock()
		layers := u.waiting
		u.waiting, u.busy = nil, len(layers) > 0
		u.mu.Unlock()
		if len(layers) == 0 {
			return nil
		}
		if err := u.send(layers); err != nil {
			return err
		}
	}
}

func (u *earlyUpload) wait() error { return u.worker.Wait() }

func (u *earlyUpload) stop() {
	u.cancel()
	_ = u.wait() // the push has ended, with its own error if it has one
}
