// Package feed tells front ends what happens in a session. Each follows at its
// own pace, so one that has stopped reading holds up neither a turn nor the others.
package feed

import (
	"slices"
	"sync"

	"github.com/oc-runtime/oc/internal/localrun/store"
)

// Update is a committed contract.Event, or one of the types below.
type Update any

type (
	// Step names slow work that is starting, such as a build.
	Step string
	// Notice is what oc does on its own, such as a restart.
	Notice string
	// Warning is what the author should fix or know.
	Warning string
	// Log is a line of the brain's log.
	Log string
	// Failure is an error that no caller is waiting for. The session goes on.
	Failure struct{ Err error }
	// Saved means that the source has changed, and is about to be built again.
	Saved struct{}
	// Busy begins a wait, which Idle ends. What may be empty.
	Busy struct{ What string }
	// Idle ends the wait that Busy began.
	Idle struct{}
)

// Feed is safe for concurrent use.
type Feed struct {
	sessions store.Store

	mu        sync.Mutex
	observers []*Observer
}

// New returns a feed for sessions that are kept in the store.
func New(sessions store.Store) *Feed { return &Feed{sessions: sessions} }

// Publish never waits for an observer, so it may be called under a lock. On a nil Feed it does nothing.
func (f *Feed) Publish(update Update) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, o := range f.observers {
		o.add(update)
	}
}

// Observe gives handle each update from now on, in order, on a goroutine of its
// own. The caller must Close the observer.
func (f *Feed) Observe(handle func(Update)) *Observer {
	o := &Observer{feed: f, handle: handle, wake: make(chan struct{}, 1)}
	o.delivering.Go(o.deliver)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.observers = append(f.observers, o)
	return o
}

func (f *Feed) remove(o *Observer) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.observers = slices.DeleteFunc(f.observers, func(other *Observer) bool { return other == o })
}
