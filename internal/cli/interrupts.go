package cli

import (
	"os"
	"sync/atomic"
	"time"
)

// lastGrace is how long a command gets to end in order, from a second signal.
const lastGrace = time.Second

// interrupts turns signals into the end of the command's context.
type interrupts struct {
	diverted atomic.Pointer[func() bool]
}

// await returns the command's exit code, and calls cancel at each signal that
// is not diverted. It gives up on a command that a second signal does not end:
// no context frees one that is blocked on a pipe, or inside a parser.
func (i *interrupts) await(exit <-chan int, signals <-chan os.Signal, cancel func()) (code int, ended bool) {
	var giveUp <-chan time.Time
	for count := 1; ; count++ {
		select {
		case code := <-exit:
			return code, true
		case <-giveUp:
			return exitInterrupted, false
		case signal := <-signals:
			if handle := i.diverted.Swap(nil); handle != nil && signal == os.Interrupt && (*handle)() {
				continue
			}
			if cancel(); count > 1 && giveUp == nil {
				giveUp = time.After(lastGrace)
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
