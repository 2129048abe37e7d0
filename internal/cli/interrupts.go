package cli

import (
	"context"
	"os"
	"sync/atomic"
)

// interrupts turns signals into the end of the command's context.
type interrupts struct {
	diverted atomic.Pointer[func() bool]
}

// watch calls cancel at the first signal that is not diverted, or returns when ctx ends.
func (i *interrupts) watch(ctx context.Context, signals <-chan os.Signal, cancel func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case signal := <-signals:
			if handle := i.diverted.Swap(nil); handle == nil || signal != os.Interrupt || !(*handle)() {
				cancel()
			}
		}
	}
}

// divert sends the next Ctrl-C to handle, until restore is called. If handle
// has no use for it, it ends the command after all.
func (i *interrupts) divert(handle func() (handled bool)) (restore func()) {
	i.diverted.Store(&handle)
	return func() { i.diverted.Store(nil) }
}
